//! The user's browser.

use crate::client::checkout::variable;
use crate::client::files::system::HAS_DESKTOP;

/// Says whether one was started. Only a web address is opened, whatever a server has sent.
pub fn open(link: &str) -> bool {
    is_in_sight() && webbrowser::open(link).is_ok()
}

/// A desktop's opener also starts where there is no screen, and then fails unseen.
fn is_in_sight() -> bool {
    let signs = ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"];
    signs.into_iter().any(|name| variable(name).is_some())
        || HAS_DESKTOP && variable("SSH_CONNECTION").is_none()
}
