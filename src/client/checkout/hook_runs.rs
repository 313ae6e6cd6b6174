//! When the hook that briefs last had each outcome, for `ctx doctor`.
//!
//! Each outcome has one small file, which a rename replaces. So hooks that run at once need no
//! lock, and none waits for the disk.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Project;
use crate::client::error::Error;
use crate::client::files::Place;
use crate::model::secret::mask;

/// A cache, so its version is in its name.
const FOLDER: &str = "hook-runs-1";
const MAX_REASON_CHARS: usize = 300;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookOutcome {
    Told,
    Silent,
    Failed,
    TurnedOff,
}

#[derive(Serialize, Deserialize)]
pub struct HookRun {
    pub outcome: HookOutcome,
    pub at: DateTime<Utc>,
    /// Why it failed.
    pub reason: String,
}

impl Project {
    pub fn note_hook_run(&self, outcome: HookOutcome) {
        self.save_hook_run(outcome, String::new());
    }

    pub fn note_hook_failure(&self, error: &Error) {
        let reason = match &error.refusal {
            // Its words are left out, since they may quote the prompt.
            Some(refusal) => {
                let code = json!(refusal.code).as_str().unwrap_or_default().replace('_', " ");
                format!("the server answered {} {code}", refusal.status).trim_end().to_owned()
            }
            None => format!("{:.MAX_REASON_CHARS$}", mask(&error.message)),
        };
        self.save_hook_run(HookOutcome::Failed, reason);
    }

    /// The last run with each outcome, the latest first.
    pub fn hook_runs(&self) -> Vec<HookRun> {
        use HookOutcome::*;
        let read = |outcome| self.hook_run_file(outcome).read_json::<Option<HookRun>>().ok()?;
        let mut runs =
            Vec::from_iter([Told, Silent, Failed, TurnedOff].into_iter().filter_map(read));
        runs.sort_by_key(|run| Reverse(run.at));
        runs
    }

    /// A failure only loses the note.
    fn save_hook_run(&self, outcome: HookOutcome, reason: String) {
        // Making that folder would make a new checkout pass for one that is set up.
        if self.sync_folder().exists() {
            let run = json!(HookRun { outcome, at: Utc::now(), reason });
            self.hook_run_file(outcome).replace_unsynced(run.to_string()).ok();
        }
    }

    fn hook_run_file(&self, outcome: HookOutcome) -> Place {
        self.sync_file(FOLDER).join(json!(outcome).as_str().unwrap_or_default())
    }
}
