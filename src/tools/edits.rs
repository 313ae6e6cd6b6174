//! What an agent's write does to a page, and when it is refused.

use std::collections::HashSet;
use std::ops::Range;

use chrono::{SecondsFormat, Utc};
use schemars::JsonSchema;
use serde::Deserialize;

use super::blocks::with_original_lines;
use super::error::{Error, Result};
use super::seen::Seen;
use crate::model::api::MAX_PAGE_BYTES;
use crate::model::edit::{self, Contents, FieldValue, SectionEdit};
use crate::model::lines::lines_of;
use crate::model::merge::merge;
use crate::model::page::{Frontmatter, Page};
use crate::model::search::parts;
use crate::model::{PageName, PageType, slug_of};

#[derive(Deserialize, JsonSchema)]
pub struct Draft {
    /// Such as 'stripe-subscription', or a page's path
    pub slug: String,
    /// For a new page. concept (default): an idea or decision; entity: a system; analysis: an investigation; source: raw notes
    #[serde(rename = "type")]
    pub kind: Option<PageType>,
    /// All of the page's markdown, in ## sections, without frontmatter
    pub body: String,
    /// Replaces the page's tags
    pub tags: Option<Vec<String>>,
    /// Replaces the slugs of related pages
    pub related: Option<Vec<String>>,
    /// Replaces the slugs of its source pages
    pub sources: Option<Vec<String>>,
    /// One sentence for the index
    pub reasoning_summary: Option<String>,
    /// The signed-in user by default
    pub author: Option<String>,
    /// Your name as an agent
    pub agent: Option<String>,
}

impl Draft {
    pub(super) fn check(&self) -> Result<()> {
        if opens_with_frontmatter(&self.body) {
            return Err(Error::refused("the body starts with frontmatter")
                .hint("leave it out, and give tags and the like as arguments"));
        }
        Ok(())
    }

    pub(super) fn page(&self) -> PageName {
        PageName { slug: self.slug.clone(), kind: self.kind }
    }

    /// The version that the agent has `seen`, with this draft in it.
    pub(super) fn write_over(&self, path: &str, seen: &Seen) -> Result<String> {
        // A whole body could put back what a teammate has removed.
        if seen.has_missed_a_change() {
            return Err(changed_since_read(path));
        }
        let intended = self.revise(&seen.text)?;
        seen.permit(path, &intended)?;
        Ok(intended)
    }

    /// The text of a new page.
    pub(super) fn create(&self, path: &str, user: &str) -> Result<String> {
        // Outside the types' folders a page is plain markdown, as its neighbours are.
        let Some(kind) = PageType::of(path) else { return checked(self.fill("")?) };
        let identity = [
            ("schema", "ctx.page.v1"),
            ("slug", slug_of(path)),
            ("type", kind.name()),
            (
                "author",
                self.author.as_deref().unwrap_or(if user.is_empty() { "unknown" } else { user }),
            ),
            ("agent", self.agent.as_deref().unwrap_or("unknown")),
            ("created", &now()),
            ("updated", &now()),
            ("parent_sha", ""),
        ];
        let head = identity.into_iter().try_fold(String::new(), |text, (name, value)| {
            edit::set_field(&text, name, FieldValue::Text(value))
        })?;
        checked(self.fill(&head)?)
    }

    /// Fills a page in, and if that changes it, sets its `updated` field to the present.
    fn revise(&self, text: &str) -> Result<String> {
        let revised = self.fill(text)?;
        if revised == text || Page::parse(&revised).frontmatter.field("updated").is_none() {
            return Ok(revised);
        }
        Ok(edit::set_field(&revised, "updated", FieldValue::Text(&now())).unwrap_or(revised))
    }

    /// Sets what the draft gives, and nothing else.
    fn fill(&self, text: &str) -> Result<String> {
        let fields = [
            ("author", self.author.as_deref().map(FieldValue::Text)),
            ("agent", self.agent.as_deref().map(FieldValue::Text)),
            ("sources", self.sources.as_deref().map(FieldValue::List)),
            ("related", self.related.as_deref().map(FieldValue::List)),
            ("tags", self.tags.as_deref().map(FieldValue::List)),
            ("reasoning_summary", self.reasoning_summary.as_deref().map(FieldValue::Text)),
        ];
        let mut given = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let text = given
            .try_fold(text.to_owned(), |text, (name, value)| edit::set_field(&text, name, value))?;
        Ok(edit::replace_body(&text, &with_original_lines(&self.body, &text)))
    }
}

fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Whether a body starts with frontmatter, valid or not. A `---` with no field below it is a rule.
fn opens_with_frontmatter(body: &str) -> bool {
    match Page::parse(body).frontmatter {
        Frontmatter::Missing => false,
        Frontmatter::Parsed(_) => true,
        Frontmatter::Malformed(_) => {
            lines_of(body.trim_start()).nth(1).is_some_and(|line| line.contains(':'))
        }
    }
}

/// Adds to the page as the agent `intended` it whatever has come into `current` since it was `seen`.
pub(super) fn merge_since_read(
    path: &str,
    seen: &Seen,
    current: &str,
    intended: &str,
) -> Result<String> {
    checked(merge(&seen.text, current, intended).map_err(|_| changed_since_read(path))?)
}

/// The page with one section edited, and what the agent then knows of it.
///
/// It refuses to replace or remove a section that the agent was not sent all of, or that has changed
/// since. It also refuses a heading that now stands over other text than the agent saw.
pub(super) fn edit_section(
    path: &str,
    seen: Option<&Seen>,
    current: &str,
    heading: &str,
    change: SectionEdit,
) -> Result<(String, Option<Seen>)> {
    let body;
    let change = match change {
        SectionEdit::Replace(shown) => {
            body = with_original_lines(shown, current);
            SectionEdit::Replace(&body)
        }
        other => other,
    };
    let edited = checked(edit::edit_section(current, heading, change)?)?;
    let is_stale = |seen| match change {
        SectionEdit::Replace(_) | SectionEdit::Remove => {
            edit::section_body(seen, heading).ok() != edit::section_body(current, heading).ok()
        }
        SectionEdit::Add { after, .. } => {
            after.is_some_and(|after| names_other_text(after, seen, current))
        }
        _ => names_other_text(heading, seen, current),
    };
    let Some(seen) = seen else { return Ok((edited, None)) };
    if is_stale(&seen.text) {
        return Err(changed_since_read(path));
    }
    let known = edit::edit_section(&seen.text, heading, change).ok();
    if change.replaces() {
        seen.permit(path, known.as_deref().unwrap_or_default())?;
    }
    Ok((edited, known.map(|text| seen.after_own_change(text))))
}

/// Where an edited page has the section, if the agent gave all of its body.
pub(super) fn authored_section(
    text: &str,
    heading: &str,
    change: SectionEdit,
) -> Option<Range<usize>> {
    let (SectionEdit::Replace(body) | SectionEdit::Add { body, .. }) = change else { return None };
    let is_as_given = edit::section_body(text, heading).ok()?.trim() == body.trim();
    Contents::of(text).find(heading).ok().filter(|_| is_as_given)
}

/// The `##` heading over the first text that is new, as a search would name it.
pub(super) fn first_changed_section(old: &str, new: &str) -> Option<String> {
    let [old, new] = [old, new].map(|text| parts("", &Page::parse(text)));
    let old: HashSet<_> = old.iter().map(|part| (&part.heading, &part.text)).collect();
    let changed = new.iter().find(|part| !old.contains(&(&part.heading, &part.text)));
    changed.map(|part| part.heading.clone())
}

/// Whether the lines that were under a heading are all gone, or some are now under another.
fn names_other_text(heading: &str, seen: &str, current: &str) -> bool {
    let [Ok(before), Ok(after)] = [seen, current].map(|text| edit::section_body(text, heading))
    else {
        return false;
    };
    let [before, after, everywhere] = [&before, &after, current].map(|text| {
        lines_of(text).map(str::trim).filter(|line| !line.is_empty()).collect::<HashSet<_>>()
    });
    !before.is_empty() && before.is_disjoint(&after)
        || before.difference(&after).any(|line| everywhere.contains(line))
}

pub fn changed_since_read(path: &str) -> Error {
    Error::refused(format!("{path} has changed since you read it, in a part that you are changing"))
        .hint("read it again, then write")
}

pub fn name_taken(path: &str) -> Error {
    Error::refused(format!("the name {path} is taken")).hint("choose another")
}

/// A page's bytes as text that can be edited.
pub fn text_of<'b>(path: &str, bytes: &'b [u8]) -> Result<&'b str> {
    str::from_utf8(bytes).map_err(|cause| {
        let line = 1 + memchr::memchr_iter(b'\n', &bytes[..cause.valid_up_to()]).count();
        Error::refused(format!("{path} is not UTF-8 (line {line})")).hint("save it as UTF-8")
    })
}

/// Refuses a text that is too long for a page.
fn checked(text: String) -> Result<String> {
    if text.len() > MAX_PAGE_BYTES {
        return Err(
            Error::refused(format!("a page is at most {MAX_PAGE_BYTES} bytes")).hint("split it")
        );
    }
    Ok(text)
}
