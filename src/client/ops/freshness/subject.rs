use std::collections::HashSet;

use crate::client::code::{History, WorkTree};
use crate::model::api::{Branch, BranchChange, Freshness, SeenFile, Sighting};
use crate::model::citation::{Citation, Claim, tails};

/// What a branch did to one file.
pub type Work<'a> = (&'a Branch, &'a BranchChange);

/// A section, with what the server knows of it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub page: &'a str,
    pub claim: &'a Claim,
    /// When this very text was, in Unix seconds.
    pub written: Option<i64>,
    /// It may be of an earlier text, and then still tells what code there was.
    pub sighting: Option<&'a Sighting>,
}

impl<'a> Subject<'a> {
    pub fn new(page: &'a str, claim: &'a Claim, known: &'a Freshness) -> Self {
        let record = known.pages.get(page);
        let written = record.and_then(|it| it.section(claim)).map(|it| it.written.timestamp());
        Self { page, claim, written, sighting: record.and_then(|it| it.sighting(claim)) }
    }

    pub fn seen_files(&self) -> &'a [SeenFile] {
        self.sighting.map_or(&[], |sighting| &sighting.files)
    }

    pub fn seen(&self, path: &str) -> Option<&'a SeenFile> {
        self.seen_files().iter().find(|file| file.path == path)
    }

    /// The file's hash when this very text was written or confirmed.
    pub fn seen_hash(&self, path: &str) -> Option<&'a str> {
        self.sighting.filter(|sighting| sighting.digest == self.claim.digest)?;
        Some(&self.seen(path)?.hash)
    }

    /// Tells whether the text gives a path, or its end.
    pub fn cited(&self) -> impl Fn(&str) -> bool {
        let citations = self.claim.mentions.citations.iter().chain(linked_files(self.claim));
        let cited = HashSet::<_>::from_iter(citations.map(Citation::tail));
        move |path| tails(path).any(|tail| cited.contains(tail))
    }

    /// The unmerged work that it was written on, in the files that it still cites.
    pub fn branch_work(&self) -> Vec<Work<'a>> {
        let Some(sighting) = self.sighting.filter(|it| !it.branches.is_empty()) else {
            return Vec::new();
        };
        let (is_same_text, is_cited) = (sighting.digest == self.claim.digest, self.cited());
        let branches = sighting.branches.iter().filter(|branch| branch.is_well_formed());
        let work = branches.flat_map(|branch| branch.changes.iter().map(move |it| (branch, it)));
        work.filter(|(_, change)| is_same_text || is_cited(&change.path)).collect()
    }

    /// Whether the tree must have had what the trunk had, though its history cannot show it.
    pub fn trunk_counts_in(&self, tree: &WorkTree) -> bool {
        self.sighting.and_then(|it| it.trunk.as_ref()).is_some_and(|it| tree.is_cut_off_from(it))
    }

    /// From when on a file's history counts for what the trunk lacked. If the writer had a version
    /// that this tree never had, that branch may have brought back something long gone.
    pub fn history_counts_since(&self, history: &History, path: &str) -> i64 {
        let is_foreign =
            self.seen(path).is_some_and(|it| history.version(path, &it.hash).is_none());
        let trunk = self.sighting.and_then(|sighting| sighting.trunk.as_ref());
        trunk.filter(|_| is_foreign).map_or(0, |trunk| trunk.time.saturating_add(1))
    }
}

/// Its links that could be to pages, but may climb out of those to the project's documents.
pub fn linked_files(claim: &Claim) -> impl Iterator<Item = &Citation> {
    let files = claim.mentions.links.iter().filter_map(|link| link.file.as_ref());
    files.filter(|file| file.path.starts_with("../"))
}
