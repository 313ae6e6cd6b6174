//! An agent's write of a page, or of one section, into a checkout.

use super::guard::{self, save};
use super::reads::Reads;
use crate::client::checkout::{Checkout, Named, Project, Step};
use crate::model::edit::SectionEdit;
use crate::model::outcome::{Displaced, Written};
use crate::model::{PageName, edit};
use crate::tools::edits::Draft;
use crate::tools::{Result, edits};

pub fn write(project: &Project, draft: Draft, reads: &Reads) -> Result<Written> {
    let mut checkout = Checkout::open(project)?;
    let page = PageName { slug: draft.slug.clone(), kind: Some(draft.kind) };
    reads.check_name(project, &checkout.state, &page)?;
    let (path, namesake) = match project.look_up(&page.slug, page.kind)? {
        Some(Named { path, former: None }) => (path, None),
        moved => (project.place_for(&draft.slug, draft.kind)?, moved.map(|named| named.path)),
    };
    let Some(file) = project.page(&path)? else {
        let text = draft.create(&path, &project.settings()?.credentials.user_name)?;
        let revives = reads.is_deleted(&checkout.state, &path);
        save(&mut checkout, Step::write(&path, None, text.clone()))?;
        reads.note(&checkout.state, &path, &path, text);
        return Ok(Written { path, is_new: true, namesake, revives, ..Written::default() });
    };
    let (current, read) = (file.text()?, reads.text_of(&checkout.state, &path));
    let (intended, text) = draft.write_over(&path, read.as_deref().unwrap_or(current), current)?;
    let merged = text != intended;
    let (step, displaced) = guard::replace(&checkout, &file, Some(text))?;
    save(&mut checkout, step)?;
    reads.note(&checkout.state, &path, &path, intended);
    Ok(Written { path, was_read: read.is_some(), merged, displaced, ..Written::default() })
}

pub fn edit_section(
    project: &Project,
    page: &PageName,
    heading: &str,
    change: SectionEdit,
    reads: &Reads,
) -> Result<Written> {
    let mut checkout = Checkout::open(project)?;
    reads.check_name(project, &checkout.state, page)?;
    let path = project.resolve(&page.slug, page.kind)?.present()?;
    let (file, read) = (project.existing_page(&path)?, reads.text_of(&checkout.state, &path));
    let edited = edits::edit_section(&path, read.as_deref(), file.text()?, heading, change)?;
    let (step, displaced) = if matches!(change, SectionEdit::Replace(_) | SectionEdit::Remove) {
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
