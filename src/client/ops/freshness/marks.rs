//! The warnings that travel with text. None is worth a long wait or a failure.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use super::judge::judge;
use super::locate::locate;
use super::subject::Subject;
use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::remote::Remote;
use crate::model::api::{Finding, Freshness, Hit};
use crate::model::citation::{Citation, Claim};
use crate::model::outcome::Caution;
use crate::model::{PagePath, fold_spaced, prose, together};

/// A read as a whole is to take under a second, whatever the server does.
pub const PATIENCE: Duration = Duration::from_millis(900);

pub struct Marker<'a> {
    project: &'a Project,
    /// Without one, only the project's history is gone by.
    remote: Option<&'a Remote>,
    /// For the server's answers.
    deadline: Instant,
    tree: OnceCell<Option<WorkTree>>,
}

impl<'a> Marker<'a> {
    pub fn new(project: &'a Project, remote: Option<&'a Remote>, patience: Duration) -> Self {
        Self { project, remote, deadline: Instant::now() + patience, tree: OnceCell::new() }
    }

    /// The stale and the contested sections of a page that the server has at `path`.
    pub fn cautions(&self, path: &str, text: &str) -> Vec<Caution> {
        let (claims, known) = (Claim::all_in(text), self.known(path.parse().into_iter().collect()));
        let subjects = Vec::from_iter(claims.iter().map(|claim| Subject::new(path, claim, &known)));
        let stale = claims.iter().zip(self.findings(&subjects));
        stale
            .filter_map(|(claim, stale)| Caution::of(claim, stale, known.pages.get(path)))
            .collect()
    }

    /// Says of each hit of current text what is stale in its section. Another repo's hits cite other code.
    pub fn mark(&self, hits: &mut [Hit]) {
        let is_judged = |hit: &&mut Hit| hit.removed_by.is_none() && hit.repo.is_none();
        let mut hits = Vec::from_iter(hits.iter_mut().filter(is_judged));
        let mut pages = BTreeMap::new();
        for hit in &hits {
            pages.entry(hit.path.clone()).or_insert_with(|| self.local_page(&hit.path));
        }
        hits.retain(|hit| hit.cites.is_some() || section_of(&pages, hit).is_none_or(Claim::cites));
        let Some(tree) = (!hits.is_empty()).then(|| self.tree()).flatten() else { return };
        // Git lists the files while the server is asked.
        let paths = hits.iter().map(|hit| hit.path.clone()).collect();
        let (known, ()) = together(|| self.known(paths), || drop(tree.tracked_files()));
        // A hit from the server is of its text, which may be newer than the file.
        for hit in hits.iter().filter(|hit| !hit.unpushed) {
            if let Some((remote, record)) = self.remote.zip(known.pages.get(hit.path.as_str()))
                && section_of(&pages, hit).is_none_or(|claim| record.section(claim).is_none())
            {
                let newer = remote.page(&hit.path, None, Some(self.time_left())).ok().flatten();
                pages.insert(hit.path.clone(), Parsed::of(newer.map(|page| page.text)));
            }
        }
        let subject = |hit: &Hit| {
            let (path, _) = pages.get_key_value(&hit.path)?;
            Some(Subject::new(path, section_of(&pages, hit)?, &known))
        };
        let (hits, subjects): (Vec<_>, Vec<_>) =
            hits.into_iter().filter_map(|hit| subject(hit).map(|subject| (hit, subject))).unzip();
        for (hit, findings) in hits.into_iter().zip(self.findings(&subjects)) {
            hit.stale = findings;
        }
    }

    /// Whether a hit cites this file of the project or a folder above it, and no other whose path ends alike.
    pub fn cites(&self, hit: &Hit, file: &str) -> bool {
        let Some(cited) = hit.cites.as_deref() else { return false };
        let meant = |tree: &WorkTree| {
            let path = locate(tree, &hit.path, &Citation::plain(cited, 0)?.0, &[]).ok()?.present?;
            Some(Path::new(file).starts_with(path.strip_prefix(&tree.prefix)?))
        };
        let by_name = || Path::new(file).ends_with(cited);
        Path::new(file).starts_with(cited)
            || self.tree().map_or_else(by_name, |tree| meant(tree).unwrap_or(false))
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn local_page(&self, path: &str) -> Parsed {
        Parsed::of(self.project.page(path).ok().flatten().map(|file| file.lossy_text()))
    }

    fn tree(&self) -> Option<&WorkTree> {
        self.tree.get_or_init(|| WorkTree::around(&self.project.root, Some(PATIENCE)).ok()).as_ref()
    }

    fn known(&self, pages: Vec<PagePath>) -> Freshness {
        self.remote.and_then(|it| it.freshness(&pages, self.time_left()).ok()).unwrap_or_default()
    }

    /// One list for each subject.
    fn findings(&self, subjects: &[Subject]) -> Vec<Vec<Finding>> {
        let may_be_marked = |it: &Subject| it.claim.cites() || !it.branch_work().is_empty();
        let tree = subjects.iter().any(may_be_marked).then(|| self.tree()).flatten();
        match tree.and_then(|tree| judge(tree, subjects).ok()) {
            Some(verdicts) => verdicts.into_iter().map(|verdict| verdict.findings).collect(),
            None => vec![Vec::new(); subjects.len()],
        }
    }
}

struct Parsed {
    text: String,
    claims: Vec<Claim>,
}

impl Parsed {
    fn of(text: Option<String>) -> Self {
        let text = text.unwrap_or_default();
        Self { claims: Claim::all_in(&text), text }
    }
}

/// Of several sections with a hit's heading, it is in the one that reads as its snippet does.
fn section_of<'p>(pages: &'p BTreeMap<PagePath, Parsed>, hit: &Hit) -> Option<&'p Claim> {
    let Parsed { text, claims } = pages.get(&hit.path)?;
    let named = Vec::from_iter(claims.iter().filter(|claim| claim.heading == hit.heading));
    let snippet = fold_spaced(hit.snippet.trim_matches('…'));
    let has_snippet = |it: &&Claim| fold_spaced(&prose(&text[it.span.clone()])).contains(&snippet);
    named.iter().copied().find(|claim| named.len() == 1 || has_snippet(claim))
}
