//! Drops a checkout's copies of texts that were purged on the server.
//!
//! A file and its base lose the text alike, so what was an edit stays one, and nothing else becomes one.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{Checkout, Step, TextId, Tracked, catalog, disk};
use crate::client::error::{IoContext, Result};
use crate::client::files;
use crate::model::secret::{Purged, redact, redact_text};

impl Checkout {
    /// Returns the pages whose files changed.
    pub fn redact(&mut self, purged: &[Purged]) -> Result<BTreeSet<String>> {
        let mut files =
            BTreeSet::from_iter(self.project.page_files(&self.state, &mut Vec::new())?.into_keys());
        let (mut steps, mut changed) = (Vec::new(), BTreeSet::new());
        for (path, mut entry) in self.state.entries.clone() {
            let (before, file) = (entry.clone(), entry.file(&path).to_owned());
            self.redact_entry(&mut entry, purged)?;
            let write = if files.remove(&file) { self.redact_file(&file, purged)? } else { None };
            if let (Some(theirs), Some((_, [old, new]))) = (&mut entry.conflict, &write)
                && theirs.mine == *old
            {
                theirs.mine = *new;
            }
            changed.extend(write.is_some().then_some(file));
            if write.is_some() || entry != before {
                let step = write.map(|(step, _)| step).unwrap_or_default();
                steps.push(step.track(&path, Tracked { stamp: None, ..entry }));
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

        files::remove(&self.project.sync_file(catalog::CACHE))?;
        self.drop_stray_objects();
        redact_folder(&self.project.sync_file(disk::KEPT), purged)?;
        self.catalog()?;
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
        let mut texts = vec![&mut entry.base, &mut entry.sent];
        if let Some(theirs) = &mut entry.conflict {
            theirs.parts.retain(|name, _| is_clean(name));
            theirs.takes_theirs.retain(|name, _| is_clean(name));
            texts.push(&mut theirs.text);
        }
        for digest in texts.into_iter().flatten() {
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
                let moved_to = entry.moved_to.as_deref().map(name);
                step = step
                    .untrack(origin)
                    .track(&name(origin), Tracked { moved_to, stamp: None, ..entry.clone() });
            }
            steps.push(step);
        }
        self.apply(steps)?.into_iter().collect::<Result<()>>()?;
        for left in &mut self.state.departures {
            (left.from, left.to) = (name(&left.from), left.to.as_deref().map(name));
        }
        self.save()
    }
}

fn redact_folder(folder: &Path, purged: &[Purged]) -> Result<()> {
    for item in fs::read_dir(folder).into_iter().flatten() {
        let item = item.cannot("list", folder)?;
        let path = item.path();
        if path.is_dir() {
            redact_folder(&path, purged)?;
            continue;
        }
        if let Some(bytes) = files::read(&path)?.and_then(|bytes| redact(purged, &bytes)) {
            files::overwrite(&path, &bytes)?;
        }
        if let Some(name) = redact_text(purged, &item.file_name().to_string_lossy()) {
            fs::rename(&path, folder.join(name)).cannot("move", &path)?;
        }
    }
    Ok(())
}
