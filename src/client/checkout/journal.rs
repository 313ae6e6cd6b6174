//! Changes page files and their entries together.
//!
//! New texts are staged and the steps are written to a journal. Each step is then one rename, so
//! after a crash the staging folder shows which of them happened. Editors do not take our lock:
//! a step that finds its file changed since it was read leaves that file alone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::step::{Action, Step};
use super::{Checkout, Project, TextId, disk};
use crate::client::error::{Error, Result};
use crate::client::files::{self, Place};

const JOURNAL: &str = "journal.json";
const VERSION: u32 = 1;
const STAGING: &str = "staging";

#[derive(Default, Serialize, Deserialize)]
struct Journal {
    version: u32,
    steps: Vec<Step>,
}

impl Project {
    /// Whether steps are under way, or a crash has interrupted some.
    pub(super) fn has_journal(&self) -> bool {
        self.sync_file(JOURNAL).exists()
    }
}

impl Checkout {
    /// Takes the steps and saves the state. Says of each step whether it was taken.
    pub fn apply(&mut self, steps: Vec<Step>) -> Result<Vec<Result<()>>> {
        if steps.iter().all(|step| matches!(step.action, Action::Keep)) {
            let outcomes = steps.iter().map(|_| Ok(())).collect();
            steps.into_iter().for_each(|step| self.record(step));
            return self.save().map(|()| outcomes);
        }
        // What has been listed so far is about to change.
        self.walk = None;
        self.stage(&steps)?;
        let journal = Journal { version: VERSION, steps };
        let json = serde_json::to_vec(&journal).map_err(Error::internal)?;
        self.project.sync_file(JOURNAL).replace(json)?;
        let steps = journal.steps.iter().enumerate();
        let outcomes: Vec<_> =
            steps.map(|(n, step)| self.take(&step.action, &self.staged(n))).collect();
        self.finish(journal.steps, outcomes.iter().map(Result::is_ok).collect())?;
        Ok(outcomes)
    }

    pub fn apply_one(&mut self, step: Step) -> Result<()> {
        self.apply(vec![step])?.into_iter().collect()
    }

    pub(super) fn recover(&mut self) -> Result<()> {
        let file = self.project.sync_file(JOURNAL);
        let journal: Journal = file.read_json()?;
        files::check_version(&file.path(), journal.version, VERSION)?;
        if journal.steps.is_empty() {
            return Ok(());
        }
        let steps = journal.steps.iter().enumerate();
        let taken = steps.map(|(n, step)| self.was_taken(&step.action, &self.staged(n)));
        let taken = taken.collect::<Result<_>>()?;
        self.finish(journal.steps, taken)
    }

    fn staged(&self, step: usize) -> Place {
        self.project.sync_file(STAGING).join(step.to_string())
    }

    fn stage(&mut self, steps: &[Step]) -> Result<()> {
        let folder = self.project.sync_file(STAGING);
        folder.remove_all()?;
        folder.create_folder()?;
        for (n, step) in steps.iter().enumerate() {
            let Action::Write { path, .. } = &step.action else { continue };
            let staged = self.staged(n);
            staged.write_like(&self.project.file(path), &step.text)?;
            self.unsynced.push(staged);
        }
        self.sync_written()
    }

    fn take(&self, action: &Action, staged: &Place) -> Result<()> {
        let (path, done) = match action {
            Action::Keep => return Ok(()),
            Action::Write { path, old: None, .. } => {
                (path, staged.rename_new(&self.project.page_file(path)?)?)
            }
            Action::Write { path, old: Some(old), .. } => {
                (path, replace(&self.project.page_file(path)?, *old, staged)?)
            }
            Action::Remove { path, old } => {
                (path, remove(&self.project.page_file(path)?, *old, staged)?)
            }
            Action::Rename { from, to } => {
                let (source, target) = (self.project.page_file(from)?, self.project.page_file(to)?);
                if self.project.is_alias(from, to) {
                    return source.rename(&target);
                }
                (to, source.rename_new(&target)?)
            }
        };
        done.then_some(()).ok_or_else(|| {
            Error::conflict(format!(
                "{path} changed while ctx was working on it, and was left alone"
            ))
            .hint("run the command again")
        })
    }

    fn was_taken(&self, action: &Action, staged: &Place) -> Result<bool> {
        Ok(match action {
            Action::Keep => true,
            Action::Write { new, .. } => disk::digest_of(staged)? != Some(*new),
            Action::Remove { .. } => staged.exists(),
            Action::Rename { from, to } => {
                !self.project.file(from).exists() && self.project.file(to).exists()
            }
        })
    }

    fn finish(&mut self, steps: Vec<Step>, taken: Vec<bool>) -> Result<()> {
        let mut folders = BTreeMap::new();
        for (n, (step, taken)) in steps.into_iter().zip(taken).enumerate() {
            self.rescue(&step.action, &self.staged(n))?;
            if taken {
                let files = step.action.paths().into_iter().map(|path| self.project.file(path));
                folders.extend(files.map(|file| (file.parent().path(), file.parent())));
                if let Action::Rename { from, to } = &step.action {
                    self.project.move_draft(from, to).ok();
                }
                self.record(step);
            }
        }
        self.unsynced.extend(folders.into_values().filter(Place::exists));
        self.save()?;
        self.project.sync_file(JOURNAL).remove()?;
        // A journal that outlived its staging folder would read as if every step were taken.
        self.project.sync_folder().sync()?;
        self.project.sync_file(STAGING).remove_all().ok();
        Ok(())
    }

    /// Keeps a staged file that is neither text of its step: a save that raced with the rename.
    fn rescue(&self, action: &Action, staged: &Place) -> Result<()> {
        let (path, known) = match action {
            Action::Write { path, old, new } => (path, [*old, Some(*new)]),
            Action::Remove { path, old } => (path, [Some(*old), None]),
            Action::Keep | Action::Rename { .. } => return Ok(()),
        };
        match disk::read(staged)? {
            Some(bytes) if !known.contains(&Some(TextId::of(&bytes))) => {
                self.project.keep_copy(path, &bytes).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn record(&mut self, step: Step) {
        match &step.action {
            Action::Write { path, .. } => self.state.claim(path),
            Action::Rename { from, to } if self.state.has_claimed(from) => self.state.claim(to),
            _ => {}
        }
        self.state.departures.extend(step.departure);
        for (path, entry) in step.entries {
            match entry {
                Some(entry) => self.state.entries_mut().insert(path, entry),
                None => self.state.entries_mut().remove(&path),
            };
        }
    }
}

fn replace(file: &Place, old: TextId, staged: &Place) -> Result<bool> {
    if disk::digest_of(file)? != Some(old) {
        return Ok(false);
    }
    staged.exchange(file)?;
    if disk::digest_of(staged)?.is_none_or(|replaced| replaced == old) {
        return Ok(true);
    }
    staged.exchange(file).map(|()| false)
}

fn remove(file: &Place, old: TextId, staged: &Place) -> Result<bool> {
    if disk::digest_of(file)? != Some(old) {
        return Ok(false);
    }
    file.rename(staged)?;
    if disk::digest_of(staged)? == Some(old) {
        return Ok(true);
    }
    staged.rename_new(file).map(|_| false)
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::client::checkout::{Base, Tracked};

    const PATHS: [&str; 4] =
        ["wiki/concepts/a.md", "wiki/concepts/b.md", "wiki/concepts/c.md", "wiki/concepts/d.md"];

    fn version(digit: &str, text: &str) -> Tracked {
        Base::Version(digit.repeat(40).parse().unwrap(), TextId::of(text)).into()
    }

    fn checkout_with(files: &[&str]) -> (TempDir, Checkout) {
        let folder = TempDir::new().unwrap();
        let mut checkout = Checkout::open(&Project::at(folder.path())).unwrap();
        for path in files {
            let entry = version("1", "old");
            checkout.apply_one(Step::write(path, None, "old").track(path, entry)).unwrap();
        }
        (folder, checkout)
    }

    #[test]
    fn after_a_crash_at_any_step_each_entry_matches_its_file_even_if_that_was_edited() {
        let [a, b, c, d] = PATHS;
        for crash_after in 0..=3 {
            let (_folder, mut checkout) = checkout_with(&[a, b, c]);
            let project = checkout.project.clone();
            let new = || version("2", "new");
            let steps = vec![
                Step::write(a, Some(TextId::of("old")), "new").track(a, new()),
                Step::remove(&project.existing_page(b).unwrap()).untrack(b),
                Step::rename(c, d).untrack(c).track(d, new()),
            ];
            checkout.stage(&steps).unwrap();
            for (n, step) in steps.iter().enumerate().take(crash_after) {
                checkout.take(&step.action, &checkout.staged(n)).unwrap();
            }
            project.sync_file(JOURNAL).replace_json(&Journal { version: 1, steps }).unwrap();
            drop(checkout);
            project.file(a).write("edited").unwrap();

            let entries = Checkout::open(&project).unwrap().state.entries;
            assert_eq!(entries[a], if crash_after > 0 { new() } else { version("1", "old") });
            for path in PATHS {
                assert_eq!(entries.contains_key(path), project.file(path).exists(), "{path}");
            }
            assert_eq!(project.file(a).text().unwrap(), "edited");
        }
    }

    #[test]
    fn a_file_saved_since_it_was_read_is_neither_replaced_nor_removed() {
        let [a, b, c, _] = PATHS;
        let (_folder, mut checkout) = checkout_with(&[a, b]);
        let steps = vec![
            Step::write(a, Some(TextId::of("old")), "new").untrack(a),
            Step::remove(&checkout.project.existing_page(b).unwrap()).untrack(b),
            Step::write(c, None, "new").track(c, Tracked::default()),
        ];
        for path in [a, b, c] {
            checkout.project.file(path).write("saved").unwrap();
        }
        assert!(checkout.apply(steps).unwrap().iter().all(Result::is_err));
        assert_eq!(Vec::from_iter(checkout.state.entries.keys()), [a, b]);
        for path in [a, b, c] {
            assert_eq!(checkout.project.file(path).text().unwrap(), "saved");
        }
    }
}
