//! Writing a page, or one section of it.

use chrono::{SecondsFormat, Utc};
use serde::Deserialize;

use crate::{
    client::{
        checkout::{Checkout, PageType, Project, Step, slug_of},
        error::{Error, Result},
    },
    model::{
        diff::diff_pages,
        edit::{self, EditError, FieldValue, SectionEdit},
        merge::merge,
        page::{Frontmatter, Page},
        wire::MAX_PAGE_BYTES,
    },
};

#[derive(Deserialize, schemars::JsonSchema)]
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

/// A change to a page's file.
pub struct Written {
    pub path: String,
    pub is_new: bool,
    /// The page as its writer knows it, which lacks whatever was merged in.
    pub intended: String,
    pub merged: bool,
    /// The sections that were replaced or dropped, if the writer had not read the page.
    pub replaced_unread: Vec<String>,
    /// Where unpushed text that they had not read is kept.
    pub kept: Option<String>,
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        match error {
            EditError::NoSection { .. } => Self::not_found(error),
            _ => Self::refused(error),
        }
    }
}

/// `seen` gives the page as the writer last read it. What has come in since then is kept.
pub fn write(
    project: &Project,
    draft: &Draft,
    seen: impl FnOnce(&str) -> Option<String>,
) -> Result<Written> {
    let path = draft.kind.path(&draft.slug)?;
    if !Page::parse(&draft.body).frontmatter.fields().is_empty() {
        return Err(Error::usage("the body starts with frontmatter")
            .hint("leave it out, and give tags and the like as arguments"));
    }
    let mut checkout = Checkout::open(project)?;
    let file = project.page(&path)?;
    let before = file.as_ref().map(|file| file.text().map(str::to_owned)).transpose()?;
    let seen = seen(&path);
    let unread = before.as_deref().filter(|_| seen.is_none());
    let (intended, text) = match &before {
        None => {
            let text = draft.create(&path, &project.settings()?.credentials.user_name)?;
            (text.clone(), text)
        }
        Some(current) => {
            let seen = seen.unwrap_or_else(|| current.clone());
            let intended = draft.revise(&seen)?;
            let text = merge(&seen, current, &intended).map_err(|_| changed_since_read(&path))?;
            (intended, text)
        }
    };
    let (merged, text) = (text != intended, checked(text)?);
    let replaced_unread = unread.map(|old| replaced_sections(old, &text)).unwrap_or_default();
    let base = checkout.state.owner_of(&path).and_then(|(_, entry)| entry.base);
    let unpushed =
        file.as_ref().filter(|file| !replaced_unread.is_empty() && Some(file.digest) != base);
    let kept = unpushed.map(|file| project.keep_copy(&path, &file.bytes)).transpose()?;
    save(&mut checkout, Step::write(&path, file.map(|file| file.digest), text))?;
    Ok(Written { path, is_new: before.is_none(), intended, merged, replaced_unread, kept })
}

/// The headings of the parts of `old` whose text `new` no longer starts with.
fn replaced_sections(old: &str, new: &str) -> Vec<String> {
    let diff = diff_pages(old, new);
    let lost = diff
        .preamble
        .into_iter()
        .chain(diff.sections)
        .filter(|part| !part.to.starts_with(&*part.from));
    lost.map(|part| part.heading).collect()
}

/// Returns the page's path. Will not replace or remove a section that has changed since `seen`.
pub fn edit_section(
    project: &Project,
    slug: &str,
    kind: Option<PageType>,
    heading: &str,
    change: SectionEdit,
    seen: impl FnOnce(&str) -> Option<String>,
) -> Result<String> {
    let mut checkout = Checkout::open(project)?;
    let file = project.existing_page(&project.resolve(slug, kind)?)?;
    let current = file.text()?;
    let edited = checked(edit::edit_section(current, heading, change)?)?;
    let is_stale = |seen: String| {
        edit::section_body(&seen, heading).ok() != edit::section_body(current, heading).ok()
    };
    if matches!(change, SectionEdit::Replace(_) | SectionEdit::Remove)
        && seen(&file.path).is_some_and(is_stale)
    {
        return Err(changed_since_read(&file.path));
    }
    save(&mut checkout, Step::write(&file.path, Some(file.digest), edited))?;
    Ok(file.path)
}

fn changed_since_read(path: &str) -> Error {
    Error::conflict(format!(
        "{path} has changed since you read it, in a part that you are changing"
    ))
    .hint("read it again, then write")
}

pub(super) fn save(checkout: &mut Checkout, step: Step) -> Result<()> {
    checkout.apply_one(step)?;
    checkout.catalog().map(drop)
}

fn checked(text: String) -> Result<String> {
    if text.len() > MAX_PAGE_BYTES {
        return Err(
            Error::refused(format!("a page is at most {MAX_PAGE_BYTES} bytes")).hint("split it")
        );
    }
    Ok(text)
}

impl Draft {
    fn create(&self, path: &str, user: &str) -> Result<String> {
        let kind = self.kind.to_string();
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
        self.fill(&head)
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

/// What is amiss in a page, which syncs all the same.
pub(super) fn faults(path: &str, text: &str) -> Vec<String> {
    let fields = Page::parse(text).frontmatter;
    let fault = match (&fields, fields.text("slug")) {
        (Frontmatter::Missing, _) => {
            "has no frontmatter, so its diffs are by line, not by section".to_owned()
        }
        (Frontmatter::Malformed(cause), _) => {
            format!("has malformed frontmatter ({cause}), so its diffs are by line")
        }
        (_, Some(slug)) if slug != slug_of(path) => {
            format!("says `slug: {slug}`, but a page goes by its file's name")
        }
        _ => return Vec::new(),
    };
    vec![format!("{path} {fault}")]
}
