//! The part of a hook at a turn's end that may make the agent go on, to save or push a page.

use std::path::Path;

use super::Ui;
use super::hook::{self, Event};
use crate::client::checkout::Project;
use crate::client::error::Result;
use crate::client::hosts;
use crate::client::ops::ci::Job;
use crate::client::ops::connect;
use crate::client::ops::read::brief::Briefer;
use crate::client::runs::ask::{Asker, Asking};
use crate::model::lessons::Lessons;

/// `lessons` reads the conversation's run, and is called only if that is needed.
pub fn run(
    event: &Event,
    project: &Project,
    ui: &Ui,
    lessons: impl FnOnce() -> Result<Lessons>,
) -> Result<()> {
    let Some(session) = event.session().filter(|_| event.is_agents_own_stop()) else {
        return Ok(());
    };
    let asking = Asking::chosen()?;
    // With no server, there is nobody to share with.
    if asking == Asking::Off || connect::remote(project).is_err() {
        return Ok(());
    }
    let briefer = Briefer { project, session: None, patience: hook::patience(), trace: None };
    // Gemini CLI's event.
    let is_known_to_tools = event.text("hook_event_name") != Some("AfterAgent");
    let transcript = event.text("transcript_path").map(Path::new);
    let asker = Asker { project, session, transcript, is_known_to_tools, briefer };
    let lessons = lessons()?;
    asker.note_failures(&lessons)?;
    let is_unattended =
        || Job::current().is_some() || hosts::says_unattended(event.text("transcript_path"));
    if asking == Asking::WhenAttended && is_unattended() {
        return Ok(());
    }
    asker.ask(&lessons)?.map_or(Ok(()), |text| ui.line(event.go_on(&text)))
}
