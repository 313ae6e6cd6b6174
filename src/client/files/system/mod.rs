//! All that `ctx` does in one way on Unix and in another on Windows. The two files have the same
//! items, and the comments on what each is for are in `unix`.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::process::{Child, Command, Stdio};

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Starts `ctx` in a process that outlives this one, and that an agent's host does not wait for.
pub fn start_apart(set_up: impl FnOnce(&mut Command) -> &mut Command) -> io::Result<Child> {
    let mut ctx = Command::new(std::env::current_exe()?);
    set_apart(&mut ctx);
    ctx.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    set_up(&mut ctx).spawn()
}
