//! What an agent's write does to a page, and when it is refused.

use std::collections::HashSet;

use chrono::{SecondsFormat, Utc};
use schemars::JsonSchema;
use serde::Deserialize;

use super::blocks::with_original_lines;
use super::error::{Error, Result};
use crate::model::api::MAX_PAGE_BYTES;
use crate::model::edit::{self, FieldValue, SectionEdit};
use crate::model::merge::merge;
use crate::model::page::{Frontmatter, Page};
use crate::model::{PageType, slug_of};

#[derive(Deserialize, JsonSchema)]
pub struct Draft {
    /// The page's name, such as 'stripe-subscription'
    pub slug: String,
    /// concept: an idea or decision; entity: a system or service; analysis: a comparison or investigation; source: raw notes of a session
    #[serde(rename = "type")]
    pub kind: PageType,
    /// All of the page's markdown, in ## sections, without frontmatter
    pub body: String,
    /// Replaces the page's tags
    pub tags: Option<Vec<String>>,
    /// Replaces the slugs of related pages
    pub related: Option<Vec<String>>,
    /// Replaces the slugs of the source pages that this one draws on
    pub sources: Option<Vec<String>>,
    /// One sentence for the index
    pub reasoning_summary: Option<String>,
    /// For a new page, the signed-in user by default
    pub author: Option<String>,
    /// The name of the agent that is writing
    pub agent: Option<String>,
}

impl Draft {
    pub(super) fn check(&self) -> Result<()> {
        if opens_with_frontmatter(&self.body) {
            return Err(Error::new("the body starts with frontmatter")
                .hint("leave it out, and give tags and the like as arguments"));
        }
        Ok(())
    }

    /// The page as the writer meant it, who had `seen` it, and the same with what has come in since.
    pub fn write_over(mut self, path: &str, seen: &str, current: &str) -> Result<(String, String)> {
        self.body = with_original_lines(&self.body, seen);
        let intended = self.revise(seen)?;
        let merged = merge(seen, current, &intended).map_err(|_| changed_since_read(path))?;
        Ok((intended, checked(merged)?))
    }

    pub fn create(&self, path: &str, user: &str) -> Result<String> {
        let kind = PageType::of(path).unwrap_or(self.kind).to_string();
        let identity = [
            ("schema", "ctx.page.v1"),
            ("slug", slug_of(path)),
            ("type", &kind),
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
        Ok(edit::replace_body(&text, &self.body))
    }
}

fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Valid or not. A rule with a blank line below it is only a rule.
fn opens_with_frontmatter(body: &str) -> bool {
    match Page::parse(body).frontmatter {
        Frontmatter::Missing => false,
        Frontmatter::Parsed(_) => true,
        Frontmatter::Malformed(_) => {
            body.trim_start().lines().nth(1).is_some_and(|line| line.contains(':'))
        }
    }
}

/// Will not replace or remove a section that has changed since the writer had `seen` it, nor go by a
/// heading that now stands over other text.
pub fn edit_section(
    path: &str,
    seen: Option<&str>,
    current: &str,
    heading: &str,
    change: SectionEdit,
) -> Result<String> {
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
    if seen.is_some_and(is_stale) { Err(changed_since_read(path)) } else { Ok(edited) }
}

/// Whether the lines that were under a heading are all gone, or some are now under another.
fn names_other_text(heading: &str, seen: &str, current: &str) -> bool {
    let [Ok(before), Ok(after)] = [seen, current].map(|text| edit::section_body(text, heading))
    else {
        return false;
    };
    let [before, after, everywhere] = [&before, &after, current].map(|text| {
        text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<HashSet<_>>()
    });
    !before.is_empty() && before.is_disjoint(&after)
        || before.difference(&after).any(|line| everywhere.contains(line))
}

fn changed_since_read(path: &str) -> Error {
    Error::new(format!("{path} has changed since you read it, in a part that you are changing"))
        .hint("read it again, then write")
}

fn checked(text: String) -> Result<String> {
    if text.len() > MAX_PAGE_BYTES {
        return Err(
            Error::new(format!("a page is at most {MAX_PAGE_BYTES} bytes")).hint("split it")
        );
    }
    Ok(text)
}
