//! Writing a page, or one section of it.

use std::collections::HashSet;

use chrono::{SecondsFormat, Utc};
use serde::Deserialize;

use super::{
    guard::{self, Displaced},
    reads::Reads,
};
use crate::{
    client::{
        checkout::{Checkout, Named, PageType, Project, Step, slug_of},
        error::{Error, Result},
    },
    model::{
        api::MAX_PAGE_BYTES,
        edit::{self, EditError, FieldValue, SectionEdit},
        merge::merge,
        page::{Frontmatter, Page},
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
#[derive(Default)]
pub struct Written {
    pub path: String,
    pub is_new: bool,
    /// For a new page, where the one that had its name is now.
    pub namesake: Option<String>,
    /// For a new page, whether one that the writer read under its name has been deleted.
    pub revives: bool,
    /// Whether the writer had read the page.
    pub was_read: bool,
    /// Whether the file also holds what has come in since then.
    pub merged: bool,
    pub displaced: Displaced,
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        match error {
            EditError::NoSection { .. } => Self::not_found(error),
            _ => Self::refused(error),
        }
    }
}

/// Keeps what has come into the page since the writer read it. `as_sent` gives the body that the
/// writer meant, knowing the text that they read.
pub fn write(
    project: &Project,
    mut draft: Draft,
    reads: &Reads,
    as_sent: fn(&str, &str) -> String,
) -> Result<Written> {
    if opens_with_frontmatter(&draft.body) {
        return Err(Error::usage("the body starts with frontmatter")
            .hint("leave it out, and give tags and the like as arguments"));
    }
    let mut checkout = Checkout::open(project)?;
    reads.check_name(project, &checkout.state, &draft.slug, Some(draft.kind))?;
    let (path, namesake) = match project.look_up(&draft.slug, Some(draft.kind))? {
        Some(Named { path, former: None }) => (path, None),
        moved => (project.place_for(&draft.slug, draft.kind)?, moved.map(|named| named.path)),
    };
    let Some(file) = project.page(&path)? else {
        let text = checked(draft.create(&path, &project.settings()?.credentials.user_name)?)?;
        let revives = reads.is_deleted(&checkout.state, &path);
        save(&mut checkout, Step::write(&path, None, text.clone()))?;
        reads.note(&checkout.state, &path, &path, text);
        return Ok(Written { path, is_new: true, namesake, revives, ..Written::default() });
    };
    let (current, read) = (file.text()?, reads.text_of(&checkout.state, &path));
    let seen = read.as_deref().unwrap_or(current);
    draft.body = as_sent(&draft.body, seen);
    let intended = draft.revise(seen)?;
    let text = checked(merge(seen, current, &intended).map_err(|_| changed_since_read(&path))?)?;
    let merged = text != intended;
    let (step, displaced) = guard::replace(&checkout, &file, Some(text))?;
    save(&mut checkout, step)?;
    reads.note(&checkout.state, &path, &path, intended);
    Ok(Written { path, was_read: read.is_some(), merged, displaced, ..Written::default() })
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

/// Will not replace or remove a section that has changed since the writer read it, nor go by a
/// heading that now stands over other text.
pub fn edit_section(
    project: &Project,
    slug: &str,
    kind: Option<PageType>,
    heading: &str,
    change: SectionEdit,
    reads: &Reads,
) -> Result<Written> {
    let mut checkout = Checkout::open(project)?;
    reads.check_name(project, &checkout.state, slug, kind)?;
    let path = project.resolve(slug, kind)?.present()?;
    let (file, read) = (project.existing_page(&path)?, reads.text_of(&checkout.state, &path));
    let current = file.text()?;
    let edited = checked(edit::edit_section(current, heading, change)?)?;
    let replaces = matches!(change, SectionEdit::Replace(_) | SectionEdit::Remove);
    let is_stale = |seen: &String| match change {
        _ if replaces => {
            edit::section_body(seen, heading).ok() != edit::section_body(current, heading).ok()
        }
        SectionEdit::Add { after, .. } => {
            after.is_some_and(|after| names_other_text(after, seen, current))
        }
        _ => names_other_text(heading, seen, current),
    };
    if read.as_ref().is_some_and(is_stale) {
        return Err(changed_since_read(&path));
    }
    let (step, displaced) = if replaces {
        guard::replace(&checkout, &file, Some(edited))?
    } else {
        (Step::write(&path, Some(file.digest), edited), Displaced::default())
    };
    save(&mut checkout, step)?;
    if let Some(seen) =
        read.as_ref().and_then(|seen| edit::edit_section(seen, heading, change).ok())
    {
        reads.note(&checkout.state, &path, &path, seen);
    }
    Ok(Written { path, was_read: read.is_some(), displaced, ..Written::default() })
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
