//! What an import does to each page. Nothing is written here.

use std::collections::{HashMap, HashSet};

use super::archiving::{archived, unarchived};
use super::base::Base;
use super::entry::{Entry, Fate};
use super::here::Here;
use super::known::{Known, Last};
use super::missing::{self, Missing, Whereabouts};
use super::originals::{Found, Original};
use super::record::{Deleted, Record};
use crate::client::error::{Error, Result};
use crate::client::ops::sync::push::SECRET_ADVICE;
use crate::client::remote::Remote;
use crate::model::api::{PulledFile, PushFile};
use crate::model::fold;
use crate::model::merge::Side;
use crate::model::secret::{Leak, leaks};

const DELETED_BY_TEAM: &str = "the team has deleted its page; --force brings it back";
pub const FROM_LATER_COMMIT: &str =
    "it was last imported from a later commit; pull, or pass --force";
const MISTAKABLE: &str = "it may be another document now than the one whose page the team edited";

pub struct Planner<'a> {
    pub remote: &'a Remote,
    pub known: &'a Known,
    pub here: &'a Here<'a>,
    pub found: &'a Found<'a>,
    /// The main branch does not have the project's commit.
    pub is_unmerged: bool,
    pub allows_secrets: bool,
    pub force: bool,
}

pub type Step = (Entry, Option<PushFile>);

impl<'a> Planner<'a> {
    /// A page leaves its path before another takes that.
    pub fn steps(&self) -> Result<Vec<Step>> {
        let Self { known, found, .. } = *self;
        let claimed = HashSet::<_>::from_iter(found.originals.iter().map(|it| it.path.folded()));
        // A page that has moved on to another original leaves its old name free.
        let page_of = |Original { file, path, .. }: &Original| {
            let page = known.page_of(found.into, file, path)?;
            let place = fold(&page.path);
            (place == path.folded() || !claimed.contains(&place)).then_some(page)
        };
        let is_newcomer = |original: &&Original| {
            let last = page_of(original).and_then(|page| known.last_of(&page.path));
            last.is_none_or(|last| last.record.file != original.file)
        };
        let newcomers = Vec::from_iter(found.originals.iter().filter(is_newcomer));
        let missing = missing::find(self.here, known, found, &newcomers)?;

        let by_file = HashMap::<_, _>::from_iter(found.originals.iter().map(|it| (&it.file, it)));
        let (mut steps, mut moved) = (Vec::new(), HashSet::new());
        // The records that are dealt with, and those of them that are another file's from now on.
        let (mut done, mut left) = (HashSet::new(), HashSet::new());
        let last_of = |page: &PulledFile| known.last_of(&page.path);
        let is_in =
            |ids: &HashSet<&String>, page| last_of(page).is_some_and(|it| ids.contains(&it.id));
        // One move may make room for another, so they are tried until none is added.
        let (mut waiting, mut tried) = (Vec::from_iter(&missing), None);
        while tried.replace(steps.len()) != Some(steps.len()) {
            for it in std::mem::take(&mut waiting) {
                let Whereabouts::Moved(to) = &it.whereabouts else { continue };
                // A file that the user did not name is not read. Its page only follows it.
                let unnamed = found.unread(to, &it.last.record.text).filter(|_| it.is_named);
                let Some(heir) = by_file.get(to).copied().or(unnamed.as_ref()) else { continue };
                let is_free = page_of(heir)
                    .is_none_or(|at| is_same(at, it.page) || is_in(&left, at))
                    && (by_file.contains_key(to) || !claimed.contains(&heir.path.folded()));
                if !is_free || it.page.is_none() && self.force || !moved.insert(heir.path.folded())
                {
                    waiting.push(it);
                    continue;
                }
                let step = match it.page {
                    Some(page) => self.update(heir, Some(page), true)?,
                    None => verdict(to, &heir.path, Fate::LeftOut, DELETED_BY_TEAM),
                };
                left.extend(step.1.as_ref().map(|_| &it.last.id));
                done.insert(&it.last.id);
                steps.push(step);
            }
            // A folder that is renumbered frees its names from either end.
            waiting.reverse();
        }

        let lasts = found.originals.iter().map(|it| (it, page_of(it).and_then(last_of)));
        let changed =
            lasts.filter(|(it, last)| last.is_none_or(|last| last.record.text != it.text));
        let mistakable = missing::mistakable(changed.collect(), &missing);
        for original in found.originals.iter().filter(|it| !moved.contains(&it.path.folded())) {
            let page = page_of(original).filter(|page| !is_in(&left, page));
            let last = page.and_then(last_of);
            let is_edited = |(page, Last { record, .. }): (&PulledFile, &Last)| {
                record.file == original.file && record.edited_as(&page.content) != record.text
            };
            let is_at_risk = !self.force
                && mistakable.contains(original.file.as_str())
                && page.zip(last).is_some_and(is_edited);
            let is_taken = last.is_some_and(|last| !done.insert(&last.id));
            let (entry, write) = self.update(original, page, false)?;
            steps.push(
                if write.is_some() && (is_taken || is_at_risk && entry.fate != Fate::Same) {
                    verdict(&entry.file, &entry.path, Fate::Conflict, MISTAKABLE)
                } else {
                    (entry, write)
                },
            );
        }
        let is_left = |it: &&Missing| it.is_named && !it.is_replaced && !done.contains(&it.last.id);
        for it in missing.iter().filter(is_left) {
            let page = it.page.filter(|_| it.last.record.deleted.is_none());
            steps.extend(page.map(|page| self.without_original(it, page)));
        }
        Ok(steps)
    }

    /// With `has_moved`, the page was imported from this original under another name.
    fn update(
        &self,
        original: &Original,
        page: Option<&PulledFile>,
        has_moved: bool,
    ) -> Result<Step> {
        let Original { file, text, .. } = original;
        let last = page.and_then(|page| self.known.last_of(&page.path));
        let former = last.map(|last| &last.record.file).filter(|_| has_moved);
        // A page that the team has put somewhere else stays there.
        let follows = |page: &&PulledFile| {
            let paths = former.map(|file| self.found.paths_for(file));
            paths.is_some_and(|paths| paths.iter().any(|it| fold(it) == fold(&page.path)))
        };
        let path = page.filter(|page| !follows(page)).map_or(&*original.path, |page| &page.path);
        let stop = |fate, reason: &str| {
            Ok(verdict(file, page.map_or(path, |page| &page.path), fate, reason))
        };
        let mut record = self.record(file, text, original.is_in_project, last, path);

        let is_behind = |last: &Last| {
            let Last { record, .. } = last;
            let counts = original.is_in_project && !self.force && !self.here.is_foreign(record);
            let lacks_removal =
                || Ok::<_, Error>(!has_moved && self.here.lacks_removal(record, file)?);
            Ok::<_, Error>(counts && (self.here.is_behind(record) || lacks_removal()?))
        };
        // A branch's record gives way to the main branch's, though the text is the same.
        let is_recorded = |last: &Record| {
            (&last.file, &last.text, last.deleted) == (file, text, None)
                && (record.is_unmerged || !last.is_unmerged)
        };
        // Unless the two are merged, nothing that the page said before is the original's.
        record.since = page.and_then(|page| page.sha);
        let (fate, content) = match (page, last) {
            (None, _) if self.known.was_deleted(path) && !self.force => {
                return stop(Fate::LeftOut, DELETED_BY_TEAM);
            }
            // Its page may have followed it to a name that it has in a later commit.
            (None, _) => {
                match self.known.follow(path).and_then(|it| self.known.last_of(&it.1.path)) {
                    Some(last) if is_behind(last)? => {
                        return stop(Fate::LeftOut, FROM_LATER_COMMIT);
                    }
                    _ => (Fate::New, text.clone()),
                }
            }
            (Some(_), Some(last)) if is_recorded(&last.record) => return stop(Fate::Same, ""),
            (Some(_), Some(last)) if is_behind(last)? => {
                return stop(Fate::LeftOut, FROM_LATER_COMMIT);
            }
            (Some(page), _) => match (stranger(self.here, last, original, has_moved), last) {
                (Some(_), _) if page.content == *text => (Fate::Same, text.clone()),
                (Some(_), _) if self.force => (Fate::Updated, text.clone()),
                (None, Some(last)) => {
                    match self.merge(original, page, &last.record, &mut record)? {
                        Ok(merged)
                            if merged == page.content
                                && record.stored() == last.record.stored() =>
                        {
                            return stop(Fate::Same, "");
                        }
                        Ok(merged) if merged == page.content => (Fate::Same, merged),
                        Ok(merged) if merged == *text => (Fate::Updated, merged),
                        Ok(merged) => (Fate::Merged, merged),
                        Err(reason) => return stop(Fate::Conflict, &reason),
                    }
                }
                (whose, _) => {
                    let whose = whose.unwrap_or_default();
                    return stop(
                        Fate::Conflict,
                        &format!("its page {whose}; see --into and --force"),
                    );
                }
            },
        };
        if !self.allows_secrets {
            let shared =
                page.map(|it| &it.content).into_iter().chain(last.map(|it| &it.record.text));
            let shared = || Ok::<_, Error>(Vec::from_iter(shared.cloned()).join("\n"));
            if let Some(leak) = leaks(text, shared)?.or_else(|| Leak::within(path)) {
                return stop(Fate::Refused, &format!("{leak}; {SECRET_ADVICE}"));
            }
        }
        let (fate, reason) = match (former, last.and_then(|last| last.record.deleted)) {
            (Some(former), _) => (Fate::Moved, format!("it was {former}")),
            (None, Some(_)) if fate != Fate::Same => (Fate::Restored, "it is back".to_owned()),
            _ => (fate, String::new()),
        };
        Ok((Entry::new(file, path, fate, &reason), Some(write(path, page, content, &record))))
    }

    /// The page with what has changed in its original, or why that cannot be. `next` is told how far
    /// the original has taken in the team's edits.
    fn merge(
        &self,
        Original { file, text, is_in_project, .. }: &Original,
        page: &PulledFile,
        last: &Record,
        next: &mut Record,
    ) -> Result<Result<String, String>> {
        let base = Base::of(self.remote, page, last, text)?;
        let is_provisional = || {
            let is_local = self.here.is_provisional([&last.file, file])?;
            Ok::<_, Error>(*is_in_project && (self.is_unmerged || is_local))
        };
        next.since = base.since;
        // An export can still be dropped, and that must not look like a change to the original.
        if base.has_team_edits && is_provisional()? {
            next.text.clone_from(&last.text);
        } else if base.has_team_edits {
            next.since = page.sha;
        }
        let content = match last.deleted {
            Some(Deleted::ArchivedPage) => unarchived(&page.content, &last.text),
            _ => page.content.clone(),
        };
        // An export has brought the original to this.
        if last.edited_as(&content) == *text {
            return Ok(Ok(content));
        }
        Ok(base.merge(&content, text, self.force.then_some(Side::Mine)))
    }

    fn without_original(&self, missing: &Missing, page: &PulledFile) -> Step {
        let (last, path) = (missing.last, &page.path);
        let Record { file, text, .. } = &last.record;
        let stays = |reason: &str| verdict("", path, Fate::NoOriginal, reason);
        let reason = match &missing.whereabouts {
            Whereabouts::Deleted => "its original was deleted".to_owned(),
            Whereabouts::PutAway(to) => format!("its original is now {to}, which is passed over"),
            Whereabouts::Moved(to) if self.has_page(to) => {
                format!("its original is now {to}, which has a page of its own")
            }
            Whereabouts::Moved(to) => {
                return stays(&format!("its original is now {to}, whose page it cannot become"));
            }
            Whereabouts::Uncommitted => {
                return stays("the deletion of its original is not committed");
            }
            Whereabouts::Unknown if self.here.tree.as_ref().is_some_and(|it| it.is_shallow) => {
                return stays("a shallow clone cannot show whether its original was deleted");
            }
            Whereabouts::Unknown => {
                return stays("its original is not here, and git shows no deletion of it");
            }
        };
        let Some(content) = archived(&page.content) else {
            return stays(&format!("{reason}; add 'status: archived' to its frontmatter"));
        };
        let deleted =
            if content == page.content { Deleted::LeftPage } else { Deleted::ArchivedPage };
        let record =
            Record { deleted: Some(deleted), ..self.record(file, text, true, Some(last), path) };
        (
            Entry::new(file, path, Fate::Retired, &reason),
            Some(write(path, Some(page), content, &record)),
        )
    }

    /// Whether an earlier import made a page of this file.
    fn has_page(&self, file: &str) -> bool {
        let [path, _] = self.found.paths_for(file);
        let page = self.known.page_of(self.found.into, file, &path);
        page.and_then(|it| self.known.last_of(&it.path)).is_some_and(|it| it.record.file == file)
    }

    /// The one that follows `last`, for the page at `path`.
    pub fn record(
        &self,
        file: &str,
        text: &str,
        is_in_project: bool,
        last: Option<&Last>,
        path: &str,
    ) -> Record {
        let tree = self.here.tree.as_ref().filter(|_| is_in_project);
        let mut record = Record::new(file, text, self.found.into, tree);
        record.shared = tree.and(self.here.shared.clone());
        if self.is_unmerged {
            record.shared = last.and_then(|last| last.record.shared.clone());
            (record.is_unmerged, record.time) = (true, last.and_then(|last| last.record.time));
        }
        if let Some(last) = last {
            record.since = last.record.since;
            record.replaces.clone_from(&last.record.replaces);
            record.replaces.extend((last.path != path).then(|| last.id.clone()));
        }
        record
    }
}

/// What shows that a page is not this original's, if anything does.
fn stranger(here: &Here, last: Option<&Last>, now: &Original, has_moved: bool) -> Option<String> {
    let Some(Last { record: last, moves, .. }) = last else {
        return Some("was not imported, and says something else".into());
    };
    // An original may have been renamed along with its page.
    if fold(&last.file) != fold(&now.file) && *moves == 0 && !has_moved {
        return Some(format!("came from {}", last.file));
    }
    (now.is_in_project && here.is_of_another_project(last))
        .then(|| "came from another project".into())
}

fn is_same(page: &PulledFile, other: Option<&PulledFile>) -> bool {
    other.is_some_and(|other| other.path == page.path)
}

fn verdict(file: &str, path: &str, fate: Fate, reason: &str) -> Step {
    (Entry::new(file, path, fate, reason), None)
}

/// Puts `page` at `path`, or makes one there.
fn write(path: &str, page: Option<&PulledFile>, content: String, record: &Record) -> PushFile {
    PushFile {
        path: path.to_owned(),
        content: Some(content),
        parent_sha: page.and_then(|page| page.sha).map(Into::into),
        expect_absent: page.is_none(),
        moved_from: page.map(|page| page.path.clone()).filter(|from| from != path),
        original: Some(record.stored()),
        ..PushFile::default()
    }
}
