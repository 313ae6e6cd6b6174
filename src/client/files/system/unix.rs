//! Linux and macOS.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use cap_std::fs::{Dir, DirEntry, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::{RenameFlags, renameat_with};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

/// Whether an open file or folder keeps others from replacing or removing it.
pub const OPEN_FILES_ARE_IN_THE_WAY: bool = false;
/// Whether [`fault_in_name`] never finds one, so that a path need not be taken apart for it.
pub const TAKES_ANY_NAME: bool = true;
/// Whether a folder can be locked and synced as a file can.
pub const FOLDERS_ARE_FILES: bool = true;
/// Whether a file must be open for writing to be synced.
pub const SYNC_IS_A_WRITE: bool = false;
/// Whether there is always a screen, but for someone who came by SSH.
pub const HAS_DESKTOP: bool = cfg!(target_os = "macos");

/// Why no file or folder can have this name here.
pub fn fault_in_name(_: &str) -> Option<&'static str> {
    None
}

/// Why `ctx` cannot keep its own files in this folder.
pub fn fault_in_folder(_: &Path) -> Option<&'static str> {
    None
}

/// A path as a host or an agent's shell wrote it. `None` if it is not to be looked at.
pub fn path_from_host(path: &str) -> Option<PathBuf> {
    Some(path.into())
}

/// The name that is really meant by a path in git's index, which may be an alias.
pub fn unaliased<'p>(_top: &Path, path: &'p [u8]) -> Cow<'p, [u8]> {
    path.into()
}

/// The file's number, if a listing of its folder gives that. Otherwise 0.
pub fn listed_number(file: &Metadata) -> u64 {
    file.ino()
}

/// When the file was made or last changed in any way, in seconds and nanoseconds. A copy has its own.
pub fn changed_at(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

/// The file, if it must be open to tell its number and its last change.
pub fn open_for_stamp(_: &DirEntry) -> Option<File> {
    None
}

/// An open file's last change in nanoseconds, if that is not in its metadata.
pub fn change_of_open(_: &File) -> Option<i64> {
    None
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Keeps other users out of a folder.
pub fn make_private(folder: &Dir, _: &Path) -> io::Result<()> {
    folder.open(".")?.into_std().set_permissions(fs::Permissions::from_mode(0o700))
}

/// A new file that no other user can read. `path` is the same file's whole path.
pub fn create_private_file(folder: &Dir, name: &str, _path: &Path) -> io::Result<File> {
    create_with_mode(folder, name, 0o600)
}

/// A new file that is as open to others as `model` is.
pub fn create_file_like(folder: &Dir, name: &str, model: &Metadata) -> io::Result<File> {
    create_with_mode(folder, name, model.mode())
}

fn create_with_mode(folder: &Dir, name: &str, mode: u32) -> io::Result<File> {
    let file =
        folder.open_with(name, OpenOptions::new().write(true).create_new(true).mode(mode))?;
    let file = file.into_std();
    // Creation is subject to the umask.
    file.set_permissions(fs::Permissions::from_mode(mode)).map(|()| file)
}

/// Replaces any file that has the new name.
pub fn rename(source: &Dir, old: &OsStr, target: &Dir, new: &OsStr) -> io::Result<()> {
    source.rename(old, target, new)
}

/// Fails with `AlreadyExists` if the new name is taken, or with `Unsupported`.
pub fn rename_new(source: &Dir, old: &OsStr, target: &Dir, new: &OsStr) -> io::Result<()> {
    renameat_with(source, old, target, new, RenameFlags::NOREPLACE).map_err(as_unsupported)
}

/// Swaps two files, or fails with `Unsupported`.
pub fn exchange(source: &Dir, old: &OsStr, target: &Dir, new: &OsStr) -> io::Result<()> {
    renameat_with(source, old, target, new, RenameFlags::EXCHANGE).map_err(as_unsupported)
}

fn as_unsupported(errno: Errno) -> io::Error {
    let is_unsupported = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP].contains(&errno);
    if is_unsupported { ErrorKind::Unsupported.into() } else { errno.into() }
}

/// Gives a file's bytes to the drive. On macOS they may wait in its cache until the next
/// `File::sync_all` of any file there, which empties that cache and is far slower.
pub fn hand_to_drive(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

/// Waits until all of the folder's file system is on the disk. `None` if that cannot be done.
pub fn sync_file_system(_folder: &Dir) -> Option<io::Result<()>> {
    #[cfg(target_os = "linux")]
    return Some(_folder.open(".").and_then(|folder| Ok(rustix::fs::syncfs(folder)?)));
    #[cfg(not(target_os = "linux"))]
    None
}

/// The user's own git, and never one that a project has committed.
pub fn git() -> io::Result<Command> {
    Ok(Command::new("git"))
}

/// Makes a process outlive this one, with nothing left for our parent to wait for.
pub fn set_apart(command: &mut Command) {
    command.process_group(0);
}

/// The process id of the agent's host, which is the parent of this hook or MCP server. Where `sh`
/// is dash, that shell may stand in between.
pub fn host_process() -> u32 {
    let parent = parent_id();
    let facts = fs::read_to_string(format!("/proc/{parent}/stat")).unwrap_or_default();
    match Vec::from_iter(facts.split(' '))[..] {
        [_, "(sh)" | "(dash)", _, above, ..] => above.parse().unwrap_or(parent),
        _ => parent,
    }
}

pub fn is_running(process: u32) -> bool {
    process.try_into().ok().and_then(Pid::from_raw).is_some_and(|it| test_kill_process(it).is_ok())
}

pub fn machine_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Runs the program with 8 MiB of stack.
pub fn with_full_stack(main: fn() -> ExitCode) -> ExitCode {
    main()
}
