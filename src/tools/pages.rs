//! The tools that read and write one page: their arguments and replies.

use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::not_used;
use super::blocks::inert;
use super::edits::Draft;
use super::error::{Error, Result};
use super::excerpt;
use super::sharing::Sharing;
use super::store::Stored;
use super::tool::{Call, Effect, Tool};
use super::workspace::{Opened, Workspace};
use super::writes::{self, Written};
use crate::model::api::EchoRequest;
use crate::model::edit::SectionEdit;
use crate::model::outcome::{Arranged, Reading, Source};
use crate::model::{PageName, PageType, render};

#[derive(Deserialize, JsonSchema)]
pub struct ReadPage {
    #[serde(flatten)]
    page: PageName,
    /// Only this heading's section, of any level
    section: Option<String>,
    /// The byte at which a long reply said to go on
    from: Option<usize>,
    /// An older or newer commit's version
    at: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct EditSection {
    #[serde(flatten)]
    page: PageName,
    /// Of any level; _preamble is the text before the first
    heading: String,
    /// What to do with it
    action: Action,
    /// For replace, append and add: markdown, without the heading line
    body: Option<String>,
    /// For rename
    new_heading: Option<String>,
    /// For add: the section to put it after; by default the last
    after: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Replace,
    Append,
    Add,
    Rename,
    Remove,
}

#[derive(Deserialize, JsonSchema)]
pub struct MovePage {
    #[serde(flatten)]
    page: PageName,
    /// The new slug
    to: String,
    /// The new type; by default the same
    to_type: Option<PageType>,
}

#[derive(Deserialize, JsonSchema)]
pub struct DeletePage {
    #[serde(flatten)]
    page: PageName,
}

#[derive(Deserialize, JsonSchema)]
pub struct Restore {
    #[serde(flatten)]
    page: PageName,
    /// The commit; in a checkout, by default as last synced
    at: Option<String>,
    /// Only the section with this heading
    section: Option<String>,
}

impl Tool for ReadPage {
    const NAME: &str = "ctx_read_page";
    const ABOUT: &str = "Read a page, or one section. A long one comes as its outline and its \
        start. The slug 'index' lists all pages.";
    const EFFECT: Effect = Effect::Reads;
    const IS_CORE: bool = true;
    const SELDOM: &[&str] = &["type"];

    fn call(self, Call { workspace, budget, .. }: Call) -> Result<String> {
        let Self { page, section, from, at } = self;
        // Models fill in a zero for what they mean to leave out.
        let (section, from) = (section.as_deref(), from.filter(|&from| from > 0));
        let opened = match workspace.open(&page, at.as_deref()) {
            Err(_) if page.slug == "index" => {
                let index = inert(&workspace.index()?);
                if budget.fits(&index) && section.is_none() && from.is_none() {
                    return Ok(index);
                }
                Opened {
                    reading: Reading::new("index", index, Source::Present),
                    note_sent: Box::new(|_| None),
                }
            }
            opened => opened?,
        };
        let is_behind = opened.reading.drift.is_some();
        // A search also finds the sections that a teammate has added since the last pull.
        excerpt::page(opened, section, from, budget).or_else(|error| {
            let newer = is_behind.then(|| workspace.open(&page, Some("server")).ok()).flatten();
            newer.and_then(|newer| excerpt::page(newer, section, from, budget).ok()).ok_or(error)
        })
    }
}

impl Tool for Draft {
    const NAME: &str = "ctx_write_page";
    const ABOUT: &str = "Create a page, or replace its whole body. Keep what teammates would \
        otherwise work out again: a decision and why, a trap and its fix. Not progress notes, \
        secrets, or what the code says. Fields not given stay. For part of a page, use \
        ctx_edit_section.";
    const EFFECT: Effect = Effect::Replaces;
    const IS_CORE: bool = true;
    const SELDOM: &[&str] = &["related", "sources", "author", "agent"];

    fn call(self, call: Call) -> Result<String> {
        self.check()?;
        let written = call.write(&self.page(), |pages| writes::write_page(pages, &self))?;
        let verb = if written.is_new { "Created" } else { "Wrote" };
        Ok(finish(verb, written, &call))
    }
}

fn finish(verb: &str, written: Written, call: &Call) -> String {
    let Sharing { conflicts, outcome } = call.share(&written.path, written.stored.landing);
    let report = report(verb, &written, &outcome) + &unknown_files(call.workspace, &written);
    conflicts + &report + &echoes(call.workspace, written)
}

fn unknown_files(workspace: &dyn Workspace, Written { path, texts, .. }: &Written) -> String {
    let [old, new] = texts;
    let files = workspace.unknown_files(path, old, new);
    let note = |file| format!("\n{}", render::one_line(&render::unknown_file(file)));
    inert(&String::from_iter(files.iter().map(note)))
}

fn report(
    verb: &str,
    Written { path, namesake, was_read, displaced, stored, .. }: &Written,
    outcome: &str,
) -> String {
    let Stored { merged, revives, base, .. } = stored;
    let note = if *merged { ", keeping what came in since you read it" } else { "" };
    let mut text = format!("{verb} {path}{note}. {outcome}");
    if let Some(moved) = namesake {
        text += &format!("\nThis is a new page. The one that had its name has moved to {moved}.");
    }
    if *revives {
        text += "\nThe page that you read has since been deleted, and this brings it back. If it should stay gone, call ctx_delete_page.";
    }
    let losses = render::displaced(displaced);
    if !losses.is_empty() {
        let unread = if *was_read { "" } else { "You had not read the page. " };
        text += &format!("\n{losses}{unread}ctx_restore brings back text that was pushed.");
    }
    text.extend(base.iter().map(|base| format!("\nbase: {base}")));
    inert(&text)
}

/// A note of the text that a write brings back, or is close to. If the search for that fails,
/// the write still stands.
fn echoes(workspace: &dyn Workspace, Written { path, additions, section, .. }: Written) -> String {
    let request = path.parse().ok().filter(|_| !additions.is_empty());
    let request = request.map(|path| EchoRequest { path, additions, section });
    match request.and_then(|request| workspace.echoes(&request).ok()).unwrap_or_default() {
        echoes if echoes.is_empty() => String::new(),
        echoes => inert(&format!("\n{}", render::echoes(&echoes).trim_end())),
    }
}

impl Tool for EditSection {
    const NAME: &str = "ctx_edit_section";
    const ABOUT: &str = "Change one section of a page and nothing else. The best way to update \
        one: it merges with teammates' edits.";
    const EFFECT: Effect = Effect::Replaces;
    const IS_CORE: bool = true;
    const SELDOM: &[&str] = &["type"];

    fn call(self, call: Call) -> Result<String> {
        let missing = |name| Error::refused(format!("this action needs `{name}`"));
        let body = self.body.as_deref().ok_or_else(|| missing("body"));
        let edit = match self.action {
            Action::Replace => SectionEdit::Replace(body?),
            Action::Append => SectionEdit::Append(body?),
            Action::Add => SectionEdit::Add { body: body?, after: self.after.as_deref() },
            Action::Rename => SectionEdit::Rename(
                self.new_heading.as_deref().ok_or_else(|| missing("new_heading"))?,
            ),
            Action::Remove => SectionEdit::Remove,
        };
        let unused = match self.action {
            Action::Rename => self.body.as_ref().filter(|body| !body.is_empty()).map(|_| "body"),
            _ => self.new_heading.as_ref().map(|_| "new_heading"),
        };
        // A search also finds pages that have not been pulled, and an edit cannot mean a new page.
        call.workspace.pull_if_absent(&self.page)?;
        let written = call.write(&self.page, |pages| {
            writes::edit_section(pages, &self.page, &self.heading, edit)
        })?;
        Ok(finish("Edited", written, &call) + &not_used(unused))
    }
}

impl Tool for MovePage {
    const NAME: &str = "ctx_move_page";
    const ABOUT: &str = "Rename a page or change its type. Its history follows it.";
    const EFFECT: Effect = Effect::Adds;

    fn call(self, call: Call) -> Result<String> {
        let to = PageName { slug: self.to, kind: self.to_type };
        let moved = call.write(&self.page, |pages| writes::move_page(pages, &self.page, &to))?;
        Ok(done("Moved", &moved, &call))
    }
}

impl Tool for DeletePage {
    const NAME: &str = "ctx_delete_page";
    const ABOUT: &str = "Remove a page for everyone. Its history stays, and ctx_restore can \
        bring it back.";
    const EFFECT: Effect = Effect::Replaces;

    fn call(self, call: Call) -> Result<String> {
        let removed = call.write(&self.page, |pages| writes::delete_page(pages, &self.page))?;
        Ok(done("Removed", &removed, &call))
    }
}

impl Tool for Restore {
    const NAME: &str = "ctx_restore";
    const ABOUT: &str = "Bring back a page, or one section, as it was at a commit.";
    const EFFECT: Effect = Effect::Replaces;
    const IS_STRICT: bool = true;

    fn call(self, call: Call) -> Result<String> {
        let (page, at, section) = (&self.page, self.at.as_deref(), self.section.as_deref());
        let restored = call.write(page, |pages| writes::restore(pages, page, at, section))?;
        Ok(done("Restored", &restored, &call))
    }
}

fn done(verb: &str, arranged: &Arranged, call: &Call) -> String {
    let Sharing { conflicts, outcome } = call.share(&arranged.path, arranged.landing);
    conflicts + &inert(&(render::arranged(verb, arranged) + &outcome))
}
