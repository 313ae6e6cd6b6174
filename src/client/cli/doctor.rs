use serde_json::json;

use super::{Ui, hook};
use crate::client::doctor::{self, Check, Status};
use crate::client::error::Result;
use crate::model::render::lines;

pub fn run(ui: &mut Ui) -> Result<()> {
    let checks = ui.busy("Checking", |_| doctor::examine(&ui.start, hook::patience()));
    let failures = Vec::from_iter(checks.iter().filter_map(Check::failure));
    ui.exit_code = failures.first().map_or(0, |&kind| kind as u8);
    let summary = match failures.len() {
        0 => "No check failed.".to_owned(),
        count => format!("{count} check(s) failed."),
    };
    ui.report(&json!({"healthy": failures.is_empty(), "checks": checks}), |_| {
        lines(checks.iter().flat_map(describe).chain([String::new(), summary]))
    })
}

fn describe(check: &Check) -> Vec<String> {
    let status = match check.status {
        Status::Ok => "ok",
        Status::Skipped => "skipped",
        Status::Warning => "warning",
        Status::Failed => "FAILED",
    };
    let first = format!("{status:<8}{:<14}{}", check.name, check.detail);
    let fix = check.fix.iter().map(|fix| format!("{:<22}fix: {fix}", ""));
    let commands = check.commands.iter().map(|command| format!("{:<22}  {command}", ""));
    [first].into_iter().chain(fix).chain(commands).collect()
}
