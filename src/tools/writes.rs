//! The five writes. Each finds its page, loads it, plans the change and has it stored.
//!
//! They serve the tools over both transports, and `ctx mv` and `ctx restore`.

use super::edits::{self, Draft, name_taken, text_of};
use super::error::{Kind, Result};
use super::seen::Seen;
use super::store::{Action, Loaded, Named, PageStore, Plan, Purpose, Stored};
use crate::model::api::{Addition, Commit, EvolutionQuery, HistoryQuery, MAX_UNDONE_COMMITS};
use crate::model::edit::{self, SectionEdit};
use crate::model::outcome::{Arranged, Displaced, LaterWork};
use crate::model::undo::dropped_work;
use crate::model::{PageName, Sha};

/// The result of writing a page or a section, from which the reply is worded.
#[derive(Default)]
pub(super) struct Written {
    pub path: String,
    pub is_new: bool,
    /// For a new page, where the one that had its name is now.
    pub namesake: Option<String>,
    pub was_read: bool,
    pub displaced: Displaced,
    pub additions: Vec<Addition>,
    /// The page before and after.
    pub texts: [String; 2],
    /// The `##` heading of the section that it changed, if it was an edit of one.
    pub section: Option<String>,
    pub stored: Stored,
}

pub(super) fn write_page(pages: &mut dyn PageStore, draft: &Draft) -> Result<Written> {
    let (path, namesake) = match pages.look_up(&draft.page())? {
        Some(Named { path, former: None }) => (path, None),
        moved => (pages.place(&draft.page(), None)?, moved.map(|named| named.path)),
    };
    let Some(page) = load_if_present(pages, &path)? else {
        return Ok(Written { namesake, ..create(pages, path, draft)? });
    };
    let (old, was_read) = (text_of(&path, &page.bytes)?, page.seen.is_some());
    let seen = page.seen.unwrap_or_else(|| Seen::all_of(old.to_owned()));
    let intended = draft.write_over(&path, &seen)?;
    let text = edits::merge_since_read(&path, &seen, old, &intended)?;
    let (displaced, additions) = (Displaced::between(old, &text), Addition::between(old, &text));
    let (merged, texts) = (text != intended, [old.to_owned(), text.clone()]);
    let mut stored = pages.store(Plan {
        known: Some(Seen::all_of(intended)),
        authored: (!merged).then_some(0..text.len()),
        ..Plan::new(&path, Action::Replace(text), format!("Write {path}"))
    })?;
    stored.merged |= merged;
    let displaced = Displaced { kept: stored.kept.take(), ..displaced };
    Ok(Written { path, was_read, displaced, additions, texts, stored, ..Written::default() })
}

fn create(pages: &mut dyn PageStore, path: String, draft: &Draft) -> Result<Written> {
    let (user_name, _) = pages.user()?;
    let text = draft.create(&path, &user_name)?;
    let (additions, texts) = (Addition::between("", &text), [String::new(), text.clone()]);
    let stored = pages.store(Plan {
        known: Some(Seen::all_of(text.clone())),
        authored: Some(0..text.len()),
        ..Plan::new(&path, Action::Create(text), format!("Create {path}"))
    })?;
    Ok(Written { path, is_new: true, additions, texts, stored, ..Written::default() })
}

pub(super) fn edit_section(
    pages: &mut dyn PageStore,
    name: &PageName,
    heading: &str,
    edit: SectionEdit,
) -> Result<Written> {
    let path = pages.locate(name, None)?.present()?;
    let page = pages.load(&path, if edit.replaces() { Purpose::Replace } else { Purpose::Add })?;
    let (old, was_read) = (text_of(&path, &page.bytes)?, page.seen.is_some());
    let (text, known) = edits::edit_section(&path, page.seen.as_ref(), old, heading, edit)?;
    let (additions, texts) = (Addition::between(old, &text), [old.to_owned(), text.clone()]);
    let section = edits::first_changed_section(old, &text);
    let authored = edits::authored_section(&text, heading, edit);
    let (displaced, action) = if edit.replaces() {
        (Displaced::between(old, &text), Action::Replace(text))
    } else {
        (Displaced::default(), Action::Add(text))
    };
    let summary = format!("Edit {heading:.100} in {path}");
    let mut stored = pages.store(Plan { path: &path, action, summary, known, authored })?;
    let displaced = Displaced { kept: stored.kept.take(), ..displaced };
    Ok(Written {
        path,
        was_read,
        displaced,
        additions,
        texts,
        section,
        stored,
        ..Written::default()
    })
}

/// `to` is a slug, under its type or else the page's own, or a path.
pub fn move_page(pages: &mut dyn PageStore, name: &PageName, to: &PageName) -> Result<Arranged> {
    let from = pages.locate(name, None)?.present()?;
    let page = pages.load(&from, Purpose::Move)?;
    let path = pages.place(to, Some(&from))?;
    if path == from {
        return Err(name_taken(&path));
    }
    let stored = pages.store(Plan::moving(&from, &path, &page.bytes))?;
    Ok(Arranged { moved_from: Some(from), ..arranged(path, Displaced::default(), stored) })
}

pub fn delete_page(pages: &mut dyn PageStore, name: &PageName) -> Result<Arranged> {
    let path = pages.locate(name, None)?.present()?;
    // A checkout can delete a synced page whose file is already gone.
    let displaced = match load_if_present(pages, &path)? {
        Some(page) => {
            // Whoever read all of the page has still not seen what came in since.
            let old = String::from_utf8_lossy(&page.bytes).into_owned();
            let seen = page.seen.map(|seen| seen.in_version(old));
            permitted_loss(&path, &Loaded { seen, ..page }, "")?
        }
        None => Displaced::default(),
    };
    let stored = pages.store(Plan::deleting(&path))?;
    Ok(arranged(path, displaced, stored))
}

/// Brings back a page, or one section, as of a commit. In a checkout, by default as last synced.
pub fn restore(
    pages: &mut dyn PageStore,
    name: &PageName,
    at: Option<&str>,
    section: Option<&str>,
) -> Result<Arranged> {
    let path = pages.locate(name, at)?.present()?;
    let (past, commit) = pages.past_version(&path, at)?;
    let at = at.unwrap_or("the last sync");
    let (page, text) = if let Some(heading) = section {
        let page = pages.load(&path, Purpose::Replace)?;
        let text = edit::restore_section(text_of(&path, &page.bytes)?, &past, heading)?;
        (page, text)
    } else if let Some(page) = load_if_present(pages, &path)? {
        (page, past)
    } else {
        let stored = pages.store(Plan::restoring(&path, at, past, &[], false))?;
        return Ok(arranged(path, Displaced::default(), stored));
    };
    let displaced = permitted_loss(&path, &page, &text)?;
    let old = String::from_utf8_lossy(&page.bytes);
    let later = commit.map_or(Ok(Vec::new()), |commit| commits_after(pages, &path, commit))?;
    let dropped = teammates_work_lost(pages, &path, &later, &old, &text)?;
    let stored = pages.store(Plan {
        known: page.seen.and_then(|seen| seen.after_restore(&old, &text)),
        ..Plan::restoring(&path, at, text, &later, section.is_some())
    })?;
    Ok(Arranged { dropped, ..arranged(path, displaced, stored) })
}

fn load_if_present(pages: &mut dyn PageStore, path: &str) -> Result<Option<Loaded>> {
    match pages.load(path, Purpose::Replace) {
        Err(error) if error.kind == Kind::NotFound => Ok(None),
        loaded => loaded.map(Some),
    }
}

/// What a page loses by becoming `new`. An agent that read only part of it may lose only that part.
fn permitted_loss(path: &str, page: &Loaded, new: &str) -> Result<Displaced> {
    let old = String::from_utf8_lossy(&page.bytes);
    if let Some(seen) = page.seen.as_ref().filter(|seen| !seen.is_whole()) {
        seen.in_version(old.to_string()).permit(path, new)?;
    }
    Ok(Displaced::between(&old, new))
}

/// A page's commits that are newer than one of them, the newest first.
fn commits_after(pages: &dyn PageStore, path: &str, commit: Sha) -> Result<Vec<Commit>> {
    let query = HistoryQuery { limit: Some(MAX_UNDONE_COMMITS), before: None, follow: true };
    Ok(pages.history(path, &query)?.into_iter().take_while(|it| it.sha != commit).collect())
}

/// What others wrote in a page's newest commits, `later`, that `old` has and `new` lacks.
fn teammates_work_lost(
    pages: &dyn PageStore,
    path: &str,
    later: &[Commit],
    old: &str,
    new: &str,
) -> Result<Vec<LaterWork>> {
    let mut lost = Vec::new();
    let (_, own_email) = pages.user()?;
    let is_teammates = |commit: &Commit| !commit.email.eq_ignore_ascii_case(&own_email);
    let Some(oldest) = later.iter().rposition(is_teammates) else { return Ok(lost) };
    let limit = Some(oldest + 1);
    let query = EvolutionQuery { limit, follow: true, by_section: true, ..Default::default() };
    pages.evolution(path, &query, &mut |mut entries| {
        entries.retain(|entry| is_teammates(&entry.commit));
        lost.extend(dropped_work(&entries, old, new));
    })?;
    Ok(lost)
}

fn arranged(path: String, displaced: Displaced, Stored { landing, kept, .. }: Stored) -> Arranged {
    Arranged { path, displaced: Displaced { kept, ..displaced }, landing, ..Arranged::default() }
}
