//! Removing, moving and restoring pages. Each is a local change until it is pushed.

use serde::Serialize;

use super::{bases, pages::save};
use crate::{
    client::{
        checkout::{Checkout, Entry, PageType, Project, Step, slug_of},
        error::{Error, Kind, Result},
    },
    model::{
        PagePath,
        edit::{self, EditError, FieldValue, SectionEdit},
        page::Page,
    },
};

#[derive(Serialize)]
pub struct Arranged {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// Where the unpushed text that gave way is kept.
    pub kept: Option<String>,
}

pub fn remove(project: &Project, slug: &str, kind: Option<PageType>) -> Result<Arranged> {
    let mut checkout = Checkout::open(project)?;
    let path = tracked_or_present(&checkout, slug, kind)?;
    let shared = shared_page(&mut checkout, &path, "push.delete", "delete pages")?;
    let file =
        if shared.is_some() { project.page(&path)? } else { Some(project.existing_page(&path)?) };
    let base = shared.as_ref().and_then(|(_, entry)| entry.base);
    let unpushed = file.as_ref().filter(|file| Some(file.digest) != base);
    let kept = unpushed.map(|file| project.keep_copy(&path, &file.bytes)).transpose()?;
    let mut step = file.as_ref().map(Step::remove).unwrap_or_default();
    if let Some((origin, entry)) = shared {
        step = step.track(&origin, Entry { removed: true, moved_to: None, stamp: None, ..entry });
    }
    save(&mut checkout, step)?;
    Ok(Arranged { path, moved_from: None, kept })
}

/// `to` is a slug, under `new_kind` or else the page's own type, or a path.
pub fn rename(
    project: &Project,
    slug: &str,
    kind: Option<PageType>,
    to: &str,
    new_kind: Option<PageType>,
) -> Result<Arranged> {
    let mut checkout = Checkout::open(project)?;
    let from = project.existing_page(&project.resolve(slug, kind)?)?.path;
    let to = to.rsplit(".contexo/").next().unwrap_or(to);
    let new_kind =
        PageType::of(to).or(new_kind).or(PageType::of(&from)).unwrap_or(PageType::Concept);
    let to = new_kind.path(slug_of(to))?;
    let shared = shared_page(&mut checkout, &from, "push.move", "move pages")?;
    let origin = shared.as_ref().map(|(origin, _)| origin.as_str());

    let folded = |path: &str| path.parse::<PagePath>().ok().map(|path| path.folded());
    let wanted = folded(&to);
    let scan = checkout.scan()?;
    let others = scan.pages.iter().filter(|page| page.path != from || from == to);
    if let Some(other) = others
        .flat_map(|page| [page.path.as_str(), page.origin()])
        .find(|path| folded(path) == wanted)
    {
        return Err(Error::refused(format!("the name {other} is taken"))
            .hint("choose another, or remove that page and push first"));
    }
    let mut step = Step::rename(&from, &to);
    if let Some((origin, entry)) = origin.zip(shared.as_ref().map(|(_, entry)| entry.clone())) {
        let moved_to = (origin != to).then(|| to.clone());
        step = step.track(origin, Entry { moved_to, stamp: None, ..entry });
    }
    checkout.apply_one(step)?;

    // Contexo's clients take a page's name from these fields.
    let file = project.existing_page(&to)?;
    let mut step = Step::default();
    if let Ok(text) = file.text() {
        let fields = [("slug", slug_of(&to)), ("type", &new_kind.to_string())];
        let renamed = fields.into_iter().fold(text.to_owned(), |text, (name, value)| {
            let is_there = Page::parse(&text).frontmatter.field(name).is_some();
            is_there
                .then(|| edit::set_field(&text, name, FieldValue::Text(value)).ok())
                .flatten()
                .unwrap_or(text)
        });
        step = Step::write(&to, Some(file.digest), renamed);
    }
    save(&mut checkout, step)?;
    Ok(Arranged { path: to, moved_from: Some(from), kept: None })
}

/// Brings back a page or one section as of a commit, or with none given, as it was last synced.
pub fn restore(
    project: &Project,
    slug: &str,
    kind: Option<PageType>,
    at: Option<&str>,
    section: Option<&str>,
) -> Result<Arranged> {
    let mut checkout = Checkout::open(project)?;
    let path = match (tracked_or_present(&checkout, slug, kind), at) {
        (Err(error), Some(_)) if error.kind == Kind::NotFound => {
            let remote = project.remote()?;
            project.resolve_among(slug, kind, |path| Ok(remote.page(path, at, None)?.is_some()))?
        }
        (found, _) => found?,
    };
    let owner = checkout.state.owner_of(&path);
    let origin = owner.map_or(path.as_str(), |(origin, _)| origin);
    let old = super::read::version(project, origin, at.unwrap_or("base"))?;
    let file = project.page(&path)?;
    let text = match section {
        None => old,
        Some(heading) => with_section(project.existing_page(&path)?.text()?, &old, heading)?,
    };
    let base = owner.and_then(|(_, entry)| entry.base);
    let unpushed =
        file.as_ref().filter(|file| Some(file.digest) != base && file.bytes != text.as_bytes());
    let kept = unpushed.map(|file| project.keep_copy(&path, &file.bytes)).transpose()?;
    let mut step = Step::write(&path, file.map(|file| file.digest), text);
    if let Some((origin, entry)) = owner {
        step = step.track(origin, Entry { removed: false, ..entry.clone() });
    }
    save(&mut checkout, step)?;
    Ok(Arranged { path, moved_from: None, kept })
}

/// `current` with one section as `old` has it, placed as it was there if it is gone.
fn with_section(current: &str, old: &str, heading: &str) -> Result<String> {
    let body = edit::section_body(old, heading)?;
    match edit::edit_section(current, heading, SectionEdit::Replace(&body)) {
        Err(EditError::NoSection { heading, present }) => {
            let old = Page::parse(old);
            let before = old
                .sections
                .iter()
                .map(|section| section.heading)
                .take_while(|name| *name != heading);
            let after = before
                .filter(|name| present.iter().filter(|each| each == name).count() == 1)
                .last();
            let after = Some(after.unwrap_or(crate::model::diff::PREAMBLE_HEADING));
            Ok(edit::edit_section(current, &heading, SectionEdit::Add { body: &body, after })?)
        }
        replaced => Ok(replaced?),
    }
}

fn tracked_or_present(checkout: &Checkout, slug: &str, kind: Option<PageType>) -> Result<String> {
    checkout.project.resolve_among(slug, kind, |path| Ok(checkout.state.owner_of(path).is_some()))
}

/// The server's path and the entry of a file, unless it was never pushed. Refuses what a push
/// could never carry out; offline, the push is left to find that out.
fn shared_page(
    checkout: &mut Checkout,
    file: &str,
    capability: &str,
    what: &str,
) -> Result<Option<(String, Entry)>> {
    let is_shared = checkout.state.owner_of(file).is_some_and(|(_, entry)| !entry.sha.is_empty());
    if let Some(remote) = checkout.project.remote().ok().filter(|_| is_shared) {
        match remote.server.require(capability, what).and_then(|()| bases::adopt(checkout, &remote))
        {
            Err(error) if error.kind == Kind::Unsupported => return Err(error),
            _ => {}
        }
    }
    match checkout.state.owner_of(file) {
        Some((_, entry)) if entry.conflict.is_some() => {
            Err(Error::conflict(format!("{file} has a conflict"))
                .hint("run 'ctx resolve' on it first"))
        }
        owner => Ok(owner
            .filter(|(_, entry)| !entry.sha.is_empty())
            .map(|(origin, entry)| (origin.to_owned(), entry.clone()))),
    }
}
