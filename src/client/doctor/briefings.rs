//! What the hook has noted of its last runs.

use chrono::{DateTime, Utc};

use super::check::Check;
use crate::client::checkout::{HookOutcome, HookRun, Outage, Project, server_url};
use crate::client::ops::read::brief::{OFF_SWITCH, is_turned_off};
use crate::model::render::moment;

const NAME: &str = "briefings";

/// A failure is past, so it is only a warning: the other checks say whether its cause remains.
pub fn check(project: &Project, is_connected: bool) -> Vec<Check> {
    let runs = project.hook_runs();
    let last = |outcome| runs.iter().find(|run| run.outcome == outcome);
    let mut facts = vec![match last(HookOutcome::Told) {
        Some(run) => format!("the last one arrived {}", when(run.at)),
        None => "none has arrived in this checkout yet".to_owned(),
    }];
    let failure = |run: &HookRun| format!("the last failure was {}: {}", when(run.at), run.reason);
    let latest = runs.first().filter(|run| run.outcome == HookOutcome::Silent);
    facts.extend(latest.map(|run| format!("the hook last ran {}", when(run.at))));
    facts.extend(last(HookOutcome::Failed).map(failure));
    let (detail, outage) = (facts.join("; "), outage(project));

    let history = match runs.first() {
        Some(run) if run.outcome == HookOutcome::TurnedOff && !is_turned_off() => Check::warning(
            NAME,
            format!("{detail}; {OFF_SWITCH} was set when the hook ran {}", when(run.at)),
            "start the agent again without it",
        ),
        Some(run) if run.outcome == HookOutcome::Failed || outage.is_some() => {
            Check::warning(NAME, detail, "mend whatever fails above, and try a briefing")
                .run("ctx brief --explain \"a prompt\"")
        }
        _ => Check::ok(NAME, detail),
    };
    // While the server cannot be used, the pause is no fault of its own.
    let pause = outage.filter(|it| is_connected && it.is_paused()).map(|outage| {
        let detail =
            format!("the hooks leave the server alone for now, after this: {}", outage.error);
        Check::failed(NAME, detail, "end the pause").run("ctx status")
    });
    [history].into_iter().chain(pause).collect()
}

fn outage(project: &Project) -> Option<Outage> {
    project.outage(&server_url(&project.settings().ok()?.server_url()?).ok()?)
}

fn when(time: DateTime<Utc>) -> String {
    format!("at {}", moment(time.timestamp()))
}
