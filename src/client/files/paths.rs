//! Between the system's paths and those of git, pages and people, which have `/` everywhere.

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::system;

pub trait PathExt {
    /// With every link resolved. Unlike `canonicalize`, this gives `C:\work` and not `\\?\C:\work`,
    /// which git does not take and which equals no path that git or a host gives.
    fn real(&self) -> io::Result<PathBuf>;

    /// With `/` between its names.
    fn slashed(&self) -> String;

    /// What a path from a page or a server names in this folder. If that would be a device, a
    /// stream or another machine, it is the empty path, at which there is nothing.
    fn below(&self, path: &str) -> PathBuf;
}

impl PathExt for Path {
    fn real(&self) -> io::Result<PathBuf> {
        dunce::canonicalize(self)
    }

    fn slashed(&self) -> String {
        self.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    fn below(&self, path: &str) -> PathBuf {
        let is_fit = fault_in_path(path).is_none() && system::path_from_host(path).is_some();
        if is_fit { self.join(path) } else { PathBuf::new() }
    }
}

/// Why no file can have this path on this system.
pub fn fault_in_path(path: &str) -> Option<&'static str> {
    if system::TAKES_ANY_NAME {
        return None;
    }
    path.split('/').filter(|name| ![".", ".."].contains(name)).find_map(system::fault_in_name)
}
