//! Windows. `unix` says what each item is for.

#![expect(
    unsafe_code,
    reason = "std has no access lists, change times, parent processes or exclusive rename"
)]

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Component, Path, PathBuf, Prefix};
use std::process::{self, Command, ExitCode};
use std::ptr::{null, null_mut};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, thread};

use cap_std::fs::{Dir, DirEntry, Metadata, OpenOptions, OpenOptionsExt};
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, HANDLE_FLAG_INHERIT, INVALID_HANDLE_VALUE,
    SetHandleInformation,
};
use windows_sys::Win32::Security::Authorization::{SE_FILE_OBJECT, SetNamedSecurityInfoW};
use windows_sys::Win32::Security::{
    ACL, ACL_REVISION, AddAccessAllowedAceEx, CONTAINER_INHERIT_ACE, DACL_SECURITY_INFORMATION,
    GetTokenInformation, InitializeAcl, InitializeSecurityDescriptor, OBJECT_INHERIT_ACE,
    PROTECTED_DACL_SECURITY_INFORMATION, SE_DACL_PROTECTED, SECURITY_DESCRIPTOR, SetFileSecurityW,
    SetSecurityDescriptorControl, SetSecurityDescriptorDacl, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ALL_ACCESS, FILE_BASIC_INFO, FILE_READ_ATTRIBUTES, FileBasicInfo,
    GetFileInformationByHandleEx, GetFinalPathNameByHandleW, GetLongPathNameW, MoveFileExW,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetCurrentProcess, OpenProcessToken,
};

use crate::model::fault_on_windows;

pub const OPEN_FILES_ARE_IN_THE_WAY: bool = true;
pub const TAKES_ANY_NAME: bool = false;
pub const FOLDERS_ARE_FILES: bool = false;
pub const SYNC_IS_A_WRITE: bool = true;
pub const HAS_DESKTOP: bool = true;

/// What may stand between a host and its hook, since Windows has no `exec`.
const SHELLS: [&str; 5] = ["bash.exe", "sh.exe", "cmd.exe", "powershell.exe", "pwsh.exe"];
const SECURITY_DESCRIPTOR_REVISION: u32 = 1;
/// In UTF-16 units.
const LONGEST_PATH: u32 = 32 << 10;

pub fn fault_in_name(name: &str) -> Option<&'static str> {
    fault_on_windows(name)
}

/// cap-std takes the path of a folder on a share for a relative one.
pub fn fault_in_folder(path: &Path) -> Option<&'static str> {
    let target = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
    is_off_the_drives(target.as_deref().unwrap_or(path))
        .then_some("it is on a network share, and ctx keeps its files only on a local drive")
}

fn is_off_the_drives(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(start))
        if !matches!(start.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

/// Git Bash writes `/c/work`, and Cursor `/c:/work`. A mere look at `//host/share` would sign in there.
pub fn path_from_host(path: &str) -> Option<PathBuf> {
    let path = match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => PathBuf::from(&path[1..]),
        [b'/', drive, b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("{}:{}", &path[1..2], &path[2..]).into()
        }
        _ => path.into(),
    };
    (!is_off_the_drives(&path)).then_some(path)
}

/// Git writes a committed `CONTEX~1/config.json` into `.contexo`, if that is its short name.
pub fn unaliased<'p>(top: &Path, path: &'p [u8]) -> Cow<'p, [u8]> {
    let long_name = || {
        let short = wide(&top.join(str::from_utf8(path).ok()?.replace('/', "\\")));
        // SAFETY: the name ends in a zero, and the buffer has room for `size` units.
        let long = filled(|long, size| unsafe { GetLongPathNameW(short.as_ptr(), long, size) });
        Some(Path::new(&long.ok()?).strip_prefix(top).ok()?.to_str()?.replace('\\', "/"))
    };
    let long = path.contains(&b'~').then(long_name).flatten();
    long.map_or(path.into(), |long| long.into_bytes().into())
}

pub fn listed_number(_: &Metadata) -> u64 {
    0
}

pub fn changed_at(file: &Metadata) -> (i64, i64) {
    let latest = file.created().ok().max(file.modified().ok());
    let since = latest.and_then(|it| it.into_std().duration_since(UNIX_EPOCH).ok());
    since.map_or((0, 0), |it| (it.as_secs().cast_signed(), it.subsec_nanos().into()))
}

pub fn open_for_stamp(item: &DirEntry) -> Option<File> {
    let file = item.open_with(OpenOptions::new().read(true).access_mode(FILE_READ_ATTRIBUTES));
    file.ok().map(|file| file.into_std())
}

pub fn change_of_open(file: &File) -> Option<i64> {
    /// In the 100 nanoseconds since 1601 that Windows counts.
    const YEAR_1970: i64 = 116_444_736_000_000_000;
    let (mut times, size) = (FILE_BASIC_INFO::default(), size_of::<FILE_BASIC_INFO>() as u32);
    let (handle, buffer) = (file.as_raw_handle(), (&raw mut times).cast());
    // SAFETY: the file is open, and the buffer has the size that is given.
    succeeded(unsafe { GetFileInformationByHandleEx(handle, FileBasicInfo, buffer, size) }).ok()?;
    // FAT keeps no such time.
    times.ChangeTime.checked_sub(YEAR_1970).filter(|since| *since > 0)?.checked_mul(100)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    allow_only_this_user(path, false)
}

pub fn make_private(_: &Dir, path: &Path) -> io::Result<()> {
    allow_only_this_user(path, true)
}

pub fn create_private_file(folder: &Dir, name: &str, path: &Path) -> io::Result<File> {
    // Unshared, so that nobody opens it before it has its access list.
    let mut options = OpenOptions::new();
    let file = folder.open_with(name, options.write(true).create_new(true).share_mode(0))?;
    allow_only_this_user(path, false).map(|()| file.into_std())
}

/// It gets its folder's access list.
pub fn create_file_like(folder: &Dir, name: &str, _: &Metadata) -> io::Result<File> {
    Ok(folder.open_with(name, OpenOptions::new().write(true).create_new(true))?.into_std())
}

/// Gives a file, or a folder and what it holds, an access list that inherits nothing.
fn allow_only_this_user(path: &Path, has_contents: bool) -> io::Result<()> {
    let inherited = if path.is_dir() { OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE } else { 0 };
    // Either holds one user's id, which has at most 68 bytes, and is aligned for a pointer.
    const ROOM: u32 = 256;
    let (mut user, mut list) = ([0_u64; ROOM as usize / 8], [0_u64; ROOM as usize / 8]);
    let (user, list) = (user.as_mut_ptr().cast::<TOKEN_USER>(), list.as_mut_ptr().cast::<ACL>());
    let (path, mut token, mut used) = (wide(&path.canonicalize()?), null_mut(), 0);
    let mut rights = SECURITY_DESCRIPTOR::default();
    let rights = (&raw mut rights).cast();
    // SAFETY: each buffer has the size that is given, and is read only once a call has filled it.
    let code = unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let _closing = OwnedHandle::from_raw_handle(token);
        succeeded(GetTokenInformation(token, TokenUser, user.cast(), ROOM, &mut used))?;
        succeeded(InitializeAcl(list, ROOM, ACL_REVISION))?;
        let id = (*user).User.Sid;
        succeeded(AddAccessAllowedAceEx(list, ACL_REVISION, inherited, FILE_ALL_ACCESS, id))?;
        succeeded(InitializeSecurityDescriptor(rights, SECURITY_DESCRIPTOR_REVISION))?;
        succeeded(SetSecurityDescriptorDacl(rights, 1, list, 0))?;
        succeeded(SetSecurityDescriptorControl(rights, SE_DACL_PROTECTED, SE_DACL_PROTECTED))?;
        succeeded(SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, rights))?;
        if !has_contents {
            return Ok(());
        }
        // Only this call hands the list down to what is there already.
        let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        let same = null_mut();
        SetNamedSecurityInfoW(path.as_ptr(), SE_FILE_OBJECT, what, same, same, list, null())
    };
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}

pub fn rename(source: &Dir, old: &OsStr, target: &Dir, new: &OsStr) -> io::Result<()> {
    // This would be refused in the same words as a file that is in use.
    if target.symlink_metadata(new).is_ok_and(|it| it.is_dir()) {
        return Err(ErrorKind::AlreadyExists.into());
    }
    once_unused(|| source.rename(old, target, new))
}

pub fn rename_new(source: &Dir, old: &OsStr, target: &Dir, new: &OsStr) -> io::Result<()> {
    let (old, new) = (wide(&path_of(source)?.join(old)), wide(&path_of(target)?.join(new)));
    // SAFETY: both names end in a zero.
    once_unused(|| succeeded(unsafe { MoveFileExW(old.as_ptr(), new.as_ptr(), 0) }))
}

pub fn exchange(_: &Dir, _: &OsStr, _: &Dir, _: &OsStr) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// Tries for a second. A virus scanner, or another `ctx` that reads it, holds a file for a moment.
fn once_unused(act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let in_use = [ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION].map(|it| Some(it.cast_signed()));
    for pause in (0..10).map(|attempt| Duration::from_millis(1 << attempt)) {
        match act() {
            Err(error) if in_use.contains(&error.raw_os_error()) => thread::sleep(pause),
            done => return done,
        }
    }
    act()
}

pub fn hand_to_drive(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub fn sync_file_system(_: &Dir) -> Option<io::Result<()>> {
    None
}

/// By its whole path, since a relative folder in `PATH` would be one of the project's.
pub fn git() -> io::Result<Command> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let found = folders.map(|folder| folder.join("git.exe")).find(|git| git.is_file());
    let mut git = Command::new(found.ok_or_else(|| io::Error::other("it is not on the path"))?);
    // Nor may what git starts be looked for there.
    git.env("NoDefaultCurrentDirectoryInExePath", "1");
    Ok(git)
}

pub fn set_apart(command: &mut Command) {
    // A child would also get our own pipes, and the host reads those until nobody has them.
    let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
    for pipe in [input.as_raw_handle(), output.as_raw_handle(), errors.as_raw_handle()] {
        // SAFETY: this only clears a flag, and fails if the handle is none.
        unsafe { SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

pub fn host_process() -> u32 {
    let all = processes();
    let find = |id| all.iter().find(|it| it.th32ProcessID == id);
    let is_shell = |it: &&PROCESSENTRY32W| {
        let name = it.szExeFile.split(|&unit| unit == 0).next().unwrap_or_default();
        SHELLS.contains(&String::from_utf16_lossy(name).to_lowercase().as_str())
    };
    let child = |it: &&PROCESSENTRY32W| find(it.th32ParentProcessID).filter(is_shell);
    // Ids are used again, so the chain of parents can be a ring.
    let topmost = std::iter::successors(find(process::id()), child).take(all.len()).last();
    topmost.map_or(0, |it| it.th32ParentProcessID)
}

pub fn is_running(process: u32) -> bool {
    process != 0 && processes().iter().any(|it| it.th32ProcessID == process)
}

fn processes() -> Vec<PROCESSENTRY32W> {
    let size = size_of::<PROCESSENTRY32W>() as u32;
    let (mut all, mut next) = (Vec::new(), PROCESSENTRY32W { dwSize: size, ..Default::default() });
    // SAFETY: the handle is ours and is valid, and the entry states its own size.
    unsafe {
        let list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        if list == INVALID_HANDLE_VALUE {
            return all;
        }
        let _closing = OwnedHandle::from_raw_handle(list);
        let mut found = Process32FirstW(list, &mut next);
        while found != 0 {
            all.push(next);
            found = Process32NextW(list, &mut next);
        }
    }
    all
}

pub fn machine_name() -> String {
    env::var("COMPUTERNAME").unwrap_or_else(|_| "Windows".into())
}

/// The first thread may have as little as 1 MiB.
pub fn with_full_stack(main: fn() -> ExitCode) -> ExitCode {
    match thread::Builder::new().stack_size(8 << 20).spawn(main) {
        Ok(running) => running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => main(),
    }
}

fn path_of(folder: &Dir) -> io::Result<PathBuf> {
    let handle = folder.as_raw_handle();
    // SAFETY: the folder is open, and the buffer has room for `size` units.
    filled(|path, size| unsafe { GetFinalPathNameByHandleW(handle, path, size, 0) }).map(Into::into)
}

/// The path that a call writes, which returns its length.
fn filled(call: impl FnOnce(*mut u16, u32) -> u32) -> io::Result<String> {
    let mut units = vec![0; LONGEST_PATH as usize];
    match call(units.as_mut_ptr(), LONGEST_PATH) {
        length @ 1..LONGEST_PATH => {
            String::from_utf16(&units[..length as usize]).map_err(io::Error::other)
        }
        _ => Err(io::Error::last_os_error()),
    }
}

fn wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
