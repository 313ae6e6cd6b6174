use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::not_used;
use super::blocks;
use super::blocks::inert;
use super::edits::Draft;
use super::error::{Error, Result};
use super::tool::{Effect, Tool};
use super::workspace::Workspace;
use crate::model::edit::SectionEdit;
use crate::model::outcome::{Arranged, Written};
use crate::model::{PageName, PageType, render};

const THEN_PUSH: &str = "Call ctx_push to share it.";

#[derive(Deserialize, JsonSchema)]
pub struct ReadPage {
    #[serde(flatten)]
    page: PageName,
}

#[derive(Deserialize, JsonSchema)]
pub struct EditSection {
    #[serde(flatten)]
    page: PageName,
    /// The section's heading of any level, with or without its # marks; _preamble is the text before the first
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
    /// The commit to take it from; by default, the page as last synced
    at: Option<String>,
    /// Only the section with this heading
    section: Option<String>,
}

impl Tool for ReadPage {
    const NAME: &str = "ctx_read_page";
    const ABOUT: &str = "Read a page. A DRIFT_NOTICE comes first if the server has a newer version. The \
        slug 'index' lists all pages.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        match workspace.read(&self.page) {
            Err(_) if self.page.slug == "index" => Ok(inert(&workspace.index()?)),
            reading => Ok(blocks::page(&reading?)),
        }
    }
}

impl Tool for Draft {
    const NAME: &str = "ctx_write_page";
    const ABOUT: &str = "Create a page, or replace a page's whole body, in the local checkout. Use it to \
        record a decision or a finding that teammates would otherwise have to work out again. \
        Frontmatter that you do not give stays as it is. To change part of a page, use ctx_edit_section.";
    const EFFECT: Effect = Effect::Replaces;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        self.check()?;
        let written = workspace.write(self)?;
        Ok(report(if written.is_new { "Created" } else { "Wrote" }, &written))
    }
}

fn report(
    verb: &str,
    Written { path, namesake, revives, was_read, merged, displaced, .. }: &Written,
) -> String {
    let note = if *merged { ", keeping what came in since you read it" } else { "" };
    let mut text = format!("{verb} {path}{note}. {THEN_PUSH}");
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
    inert(&text)
}

impl Tool for EditSection {
    const NAME: &str = "ctx_edit_section";
    const ABOUT: &str = "Replace, append to, add, rename or remove one section or subsection of a local page, leaving \
        every other byte alone. The best way to update a page: it is short, and merges with teammates' \
        edits elsewhere.";
    const EFFECT: Effect = Effect::Replaces;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        let missing = |name| Error::new(format!("this action needs `{name}`"));
        let body = self.body.as_deref().ok_or_else(|| missing("body"));
        let change = match self.action {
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
        let written = workspace.edit_section(&self.page, &self.heading, change)?;
        Ok(report("Edited", &written) + &not_used(unused))
    }
}

impl Tool for MovePage {
    const NAME: &str = "ctx_move_page";
    const ABOUT: &str =
        "Rename a page or change its type. Its history and teammates' unpushed edits follow it.";
    const EFFECT: Effect = Effect::Adds;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        Ok(done("Moved", &workspace.rename(&self.page, &self.to, self.to_type)?))
    }
}

impl Tool for DeletePage {
    const NAME: &str = "ctx_delete_page";
    const ABOUT: &str = "Remove a page that is wrong or no longer of use; the next push deletes it for \
        everyone. Its history stays under its full path, and ctx_restore can bring it back from a commit there.";
    const EFFECT: Effect = Effect::Replaces;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        Ok(done("Removed", &workspace.remove(&self.page)?))
    }
}

impl Tool for Restore {
    const NAME: &str = "ctx_restore";
    const ABOUT: &str = "Bring back a page, or one section of it, as it was at a commit, as a local edit. \
        Use it to undo a mistaken change or removal.";
    const EFFECT: Effect = Effect::Replaces;
    const IS_STRICT: bool = true;

    fn call(self, workspace: &dyn Workspace) -> Result<String> {
        let Self { page, at, section } = self;
        Ok(done("Restored", &workspace.restore(&page, at.as_deref(), section.as_deref())?))
    }
}

fn done(verb: &str, arranged: &Arranged) -> String {
    inert(&(render::arranged(verb, arranged) + THEN_PUSH))
}
