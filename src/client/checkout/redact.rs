//! Drops a checkout's copies of texts that were purged on the server.
//!
//! A file and its base lose the text alike, so what was an edit stays one, and nothing else becomes one.

use std::collections::BTreeSet;

use super::{Base, Checkout, Location, Phase, Project, Step, TextId, Tracked, catalog, disk, uses};
use crate::client::error::Result;
use crate::model::secret::{Purged, redact, redact_text};

const PURGED: &str = "purged.json";

impl Project {
    /// What is known of the texts that have been purged from the repo.
    pub fn purged(&self) -> Result<Vec<Purged>> {
        self.sync_file(PURGED).read_json()
    }
}

impl Checkout {
    /// Returns the pages whose files changed.
    pub fn redact(&mut self, purged: &[Purged]) -> Result<BTreeSet<String>> {
        self.project.sync_file(PURGED).replace_json(&purged)?;
        let mut files = BTreeSet::from_iter(self.project.page_files(&self.state)?.into_keys());
        let (mut steps, mut changed) = (Vec::new(), BTreeSet::new());
        for (path, mut entry) in (*self.state.entries).clone() {
            let (before, file) = (entry.clone(), entry.file(&path).to_owned());
            self.redact_entry(&mut entry, purged)?;
            let write = if files.remove(&file) { self.redact_file(&file, purged)? } else { None };
            if let (Phase::Conflict(theirs), Some((_, [old, new]))) = (&mut entry.phase, &write)
                && theirs.mine == *old
            {
                theirs.mine = *new;
            }
            changed.extend(write.is_some().then_some(file));
            if write.is_some() || entry != before {
                let step = write.map(|(step, _)| step).unwrap_or_default();
                steps.push(step.track(&path, entry));
            }
        }
        for file in files {
            if let Some((step, _)) = self.redact_file(&file, purged)? {
                steps.push(step);
                changed.insert(file);
            }
        }
        self.apply(steps)?.into_iter().collect::<Result<()>>()?;
        self.redact_names(purged)?;

        self.project.sync_file(catalog::CACHE).remove()?;
        self.project.forget_derived()?;
        self.project.folder().remove_unfinished_files()?;
        self.project.sync_folder().remove_unfinished_files()?;
        self.project.sync_file(uses::FOLDER).remove_all()?;
        self.drop_stray_objects();
        self.project.sync_file(disk::KEPT).redact_all(purged)?;
        for abandoned in self
            .project
            .sync_folders()
            .iter()
            .filter(|it| it.path() != self.project.sync_folder().path())
        {
            abandoned.redact_all(purged)?;
        }
        self.renew_catalog()?;
        self.project.redact_copies(purged)?;
        Ok(changed.into_iter().map(|path| redact_text(purged, &path).unwrap_or(path)).collect())
    }

    /// With the file's digest before and after.
    fn redact_file(&self, path: &str, purged: &[Purged]) -> Result<Option<(Step, [TextId; 2])>> {
        let Some(file) = self.project.page(path)? else { return Ok(None) };
        Ok(redact(purged, &file.bytes).map(|text| {
            let digests = [file.digest, TextId::of(&text)];
            (Step::write(path, Some(file.digest), text), digests)
        }))
    }

    fn redact_entry(&mut self, entry: &mut Tracked, purged: &[Purged]) -> Result<()> {
        let is_clean = |name: &String| redact_text(purged, name).is_none();
        entry.intent.overrides.retain(is_clean);
        let mut texts = Vec::new();
        if let Base::Version(_, text) = &mut entry.base {
            texts.push(text);
        }
        match &mut entry.phase {
            Phase::Sent(sent) => texts.extend(&mut sent.text),
            Phase::Conflict(theirs) => {
                theirs.parts.retain(|name, _| is_clean(name));
                theirs.takes_theirs.retain(|name, _| is_clean(name));
                texts.extend(&mut theirs.text);
            }
            Phase::Idle | Phase::Unedited(_) => {}
        }
        for digest in texts {
            if let Some(text) =
                self.project.object(*digest).and_then(|text| redact_text(purged, &text))
            {
                *digest = self.store(&text)?;
            }
        }
        Ok(())
    }

    fn redact_names(&mut self, purged: &[Purged]) -> Result<()> {
        let name = |path: &str| redact_text(purged, path).unwrap_or_else(|| path.to_owned());
        let mut steps = Vec::new();
        for page in self.scan()?.pages {
            let (origin, file) = (page.origin(), name(&page.path));
            let mut step = if file != page.path && page.digest.is_some() {
                Step::rename(&page.path, &file)
            } else {
                Step::default()
            };
            if let Some(entry) = self
                .state
                .entries
                .get(origin)
                .filter(|_| name(origin) != origin || file != page.path)
            {
                let moved = entry.moved_to().map(|to| Location::Moved(name(to)));
                let entry = entry.clone().at(moved.unwrap_or(entry.location.clone()));
                step = step.untrack(origin).track(&name(origin), entry);
            }
            steps.push(step);
        }
        self.apply(steps)?.into_iter().collect::<Result<()>>()?;
        for left in &mut self.state.departures {
            (left.from, left.to) = (name(&left.from), left.to.as_deref().map(name));
        }
        self.save()?;
        self.saved.save_whole(&self.project, &self.state)
    }
}
