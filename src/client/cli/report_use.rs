//! The hidden command by which a hook or a read tells the server of its use, after it has ended.

use super::Ui;
use crate::client::checkout::Project;
use crate::client::error::Result;
use crate::client::files::system;
use crate::client::ops::read::uses;

pub fn run(ui: &Ui) -> Result<()> {
    uses::report(&Project::require(&ui.start)?)
}

pub fn start_apart(project: &Project) {
    if !project.repos_with_uses().is_empty() {
        system::start_apart(|ctx| ctx.arg("report-use").current_dir(&project.root)).ok();
    }
}
