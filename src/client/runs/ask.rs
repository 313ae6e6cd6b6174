//! What an agent is asked at the end of a turn: to save what it has learned, and to push what it
//! has written. Each is asked once in a conversation.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::client::checkout::{Briefed, Project, variable};
use crate::client::error::{Error, Result};
use crate::client::ops::read::brief::Briefer;
use crate::client::ops::read::search::unpushed;
use crate::model::lessons::{Failure, Lessons};
use crate::model::render::one_line;
use crate::model::run::ASK_MARK;
use crate::model::secret::mask;
use crate::tools::blocks::inert;

const SETTING: &str = "CONTEXO_ASK";
/// A command that has failed this often has failed repeatedly.
const REPEATEDLY: usize = 2;
/// Of each kind of lesson, only this many of the latest are looked up or remembered.
const MOST_LESSONS: usize = 10;
const MOST_NAMED_PAGES: usize = 5;
const MAX_QUOTE_CHARS: usize = 300;

/// What a list has noted.
const ASKED: &str = "asked";
const REMINDED: &str = "reminded";
const FIRST_SESSION: &str = "first session";
const FIRST_TIME: &str = "first time";

/// No host escapes any of this in its transcript.
const SAVE_OPENING: &str = "If that taught you something which";
const SAVE: &str = "a teammate's agent would need, and which the \
    code and its docs do not say, save it now: one call of ctx_write_page with push: true, or of \
    ctx_edit_section if a page on the matter exists. Keep it to a few lines: any error's own words, \
    the cause, and what to do. If it was a slip, or holds only for this task, save nothing.";
const PUSH: &str = "Your team cannot see that yet. Share it with ctx_push, unless it is unfinished or \
    the user wanted it kept here.";
const CLOSING: &str = "Do no other work, and answer in one line.";

#[derive(Clone, Copy, PartialEq)]
pub enum Asking {
    Off,
    WhenAttended,
    Always,
}

impl Asking {
    pub fn chosen() -> Result<Self> {
        match variable(SETTING).map(|value| value.to_lowercase()).as_deref() {
            Some("off" | "0" | "false") => Ok(Self::Off),
            None | Some("default" | "on" | "1" | "true") => Ok(Self::WhenAttended),
            Some("always") => Ok(Self::Always),
            Some(other) => Err(Error::config(format!(
                "{SETTING} is {other:?}, and not off, default or always"
            ))),
        }
    }
}

pub struct Asker<'a> {
    pub project: &'a Project,
    pub session: &'a str,
    pub transcript: Option<&'a Path>,
    /// Whether the host has told `ctx mcp` this conversation's id.
    pub is_known_to_tools: bool,
    /// Tells whether a page covers a lesson.
    pub briefer: Briefer<'a>,
}

/// A lesson that may be worth asking for.
struct Evidence<'l> {
    /// What a page about it would say.
    matter: &'l str,
    is_error: bool,
    told: String,
}

impl Asker<'_> {
    /// Remembers this conversation's failures, so that a later one can tell that they recur.
    pub fn note_failures(&self, lessons: &Lessons) -> Result<()> {
        for failure in lessons.failures.iter().take(MOST_LESSONS) {
            let mut met = self.history_of(&failure.error)?;
            if !met.has(FIRST_SESSION) {
                met.add(FIRST_SESSION, self.session);
                met.add(FIRST_TIME, failure.time.as_deref().unwrap_or(self.session));
            }
        }
        Ok(())
    }

    pub fn ask(&self, lessons: &Lessons) -> Result<Option<String>> {
        // A list of its own, since compaction clears that of the briefings.
        let mut asked = self.project.briefed(Some(&format!("asks\n{}", self.session)))?;
        let mut parts = Vec::from_iter(self.reminder(&mut asked)?);
        match self.lesson(lessons, &mut asked) {
            Ok(lesson) => parts.extend(lesson),
            Err(error) if parts.is_empty() => return Err(error),
            // The reminder has been noted as given, and the next turn's end tries the lesson again.
            Err(_) => {}
        }
        Ok((!parts.is_empty()).then(|| format!("{ASK_MARK}\n{}\n{CLOSING}", parts.join("\n"))))
    }

    fn reminder(&self, asked: &mut Briefed) -> Result<Option<String>> {
        let drafts = self.project.drafts_for_hook(self.session, self.is_known_to_tools)?;
        if asked.has(REMINDED) || drafts.is_empty() {
            return Ok(None);
        }
        // One that has been put back as it was is no draft.
        let pages = unpushed(self.project)?.into_iter().map(|[_, (path, _)]| path);
        let pages = Vec::from_iter(pages.filter(|path| drafts.contains(path.as_str())));
        if pages.is_empty() {
            return Ok(None);
        }
        asked.add(REMINDED, "");
        let mut named = Vec::from_iter(pages.iter().take(MOST_NAMED_PAGES).map(|it| quoted(it)));
        named.extend(
            (pages.len() > named.len()).then(|| format!("{} more", pages.len() - named.len())),
        );
        Ok(Some(format!("You wrote and have not pushed: {}. {PUSH}", named.join(", "))))
    }

    fn lesson(&self, lessons: &Lessons, asked: &mut Briefed) -> Result<Option<String>> {
        if asked.has(ASKED) {
            return Ok(None);
        }
        let mut all = Vec::from_iter(lessons.corrections.iter().take(MOST_LESSONS).map(|it| {
            let told = format!("The user corrected you: {}", quoted(&it.prompt));
            Evidence { matter: &it.rule, is_error: false, told }
        }));
        for failure in lessons.failures.iter().filter(|it| it.is_overcome).take(MOST_LESSONS) {
            all.extend(self.evidence_of(failure)?);
        }
        if !all.is_empty() && self.transcript.is_some_and(has_ask) {
            asked.add(ASKED, "");
            return Ok(None);
        }
        for Evidence { matter, is_error, told } in all {
            let covered = format!("covered {matter}");
            if asked.has(&covered) {
                continue;
            } else if self.briefer.has_page_on(matter, is_error)? {
                asked.add(&covered, "");
                continue;
            }
            if is_error {
                self.history_of(matter)?.add(ASKED, "");
            }
            asked.add(ASKED, "");
            return Ok(Some(format!("{told}\n{SAVE_OPENING} {SAVE}")));
        }
        Ok(None)
    }

    fn evidence_of<'l>(&self, failure: &'l Failure) -> Result<Option<Evidence<'l>>> {
        let met = self.history_of(&failure.error)?;
        // A conversation that is forked from another begins with a copy of its steps.
        let is_copy = failure.time.as_ref().is_some_and(|time| met.knows(FIRST_TIME, time));
        let recurs = met.has(FIRST_SESSION) && !met.knows(FIRST_SESSION, self.session) && !is_copy;
        let (command, error) = (quoted(&failure.command), quoted(&failure.error));
        let told = match failure.times {
            times @ REPEATEDLY.. => {
                format!("{command} passed after {times} failures with {error}.")
            }
            times if times + failure.other_times >= REPEATEDLY => format!(
                "{command} passed after {} failures, the last with {error}.",
                times + failure.other_times
            ),
            // If an agent saw nothing to save in it, the next need not be asked again.
            _ if recurs && !met.has(ASKED) => format!(
                "{command} passed after failing with {error}, which an earlier conversation here also met."
            ),
            _ => return Ok(None),
        };
        Ok(Some(Evidence { matter: &failure.error, is_error: true, told }))
    }

    fn history_of(&self, error: &str) -> Result<Briefed> {
        self.project.briefed(Some(&format!("failure\n{error}")))
    }
}

/// A conversation that is forked or resumed may get a new id, but its transcript still has the ask.
fn has_ask(transcript: &Path) -> bool {
    let Some(Ok(file)) = transcript.is_file().then(|| File::open(transcript)) else { return false };
    BufReader::new(file).split(b'\n').map_while(std::io::Result::ok).any(|record| {
        let record = String::from_utf8_lossy(&record);
        record.contains(ASK_MARK) && record.contains(SAVE_OPENING)
    })
}

/// Masked, on one line, and with no way out of its quotation marks.
fn quoted(text: &str) -> String {
    let line = mask(&one_line(text)).into_owned();
    let cut = if line.chars().count() > MAX_QUOTE_CHARS { "…" } else { "" };
    inert(&serde_json::json!(format!("{line:.MAX_QUOTE_CHARS$}{cut}")).to_string())
}
