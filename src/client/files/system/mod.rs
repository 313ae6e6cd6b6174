//! All that `ctx` does in one way on Unix and in another on Windows. The two files have the same
//! items, and the comments on what each is for are in `unix`.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
