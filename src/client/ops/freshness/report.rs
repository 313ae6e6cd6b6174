//! Tells the server what a check of the main branch has found gone.

use std::collections::BTreeSet;

use super::check::Checked;
use super::names;
use super::wording::weigh;
use crate::client::checkout::{LocalChange, Project, ScannedPage};
use crate::client::code::WorkTree;
use crate::client::error::{Error, Result};
use crate::client::ops::ci::{Job, main_branch};
use crate::client::ops::{connect, declared, unmerged};
use crate::model::api::{
    Finding, FindingKind, MAX_STALE_SECTIONS, Reported, StaleReport, StaleSection,
};
use crate::model::citation::Claim;

/// A project whose code is what the whole team has.
pub struct Reporter<'p> {
    project: &'p Project,
    tree: WorkTree,
}

impl<'p> Reporter<'p> {
    /// A report replaces the last one, so it is refused wherever it could be wrong or incomplete.
    pub fn new(project: &'p Project) -> Result<Self> {
        let advice = "report from a full clone of the main branch";
        let tree = WorkTree::around(&project.root, None);
        let job = Job::current();
        let reason = unmerged::reason(&project.root, &tree, job.as_ref());
        let reason = reason.map_err(|error| error.hint(advice))?;
        let tree = tree.map_err(|error| error.hint(advice))?;
        let shallow = || tree.is_shallow.then(|| "this clone is shallow".to_owned());
        let empty = || tree.head.is_none().then(|| "this project has no commit".to_owned());
        // An import takes a person's own main branch for the team's, and a report does not.
        let unpushed = || {
            let main =
                main_branch(&tree, None).filter(|main| job.is_none() && !tree.is_on(main))?;
            Some(format!("{} does not have this commit", main.short_ref().unwrap_or(&main.name)))
        };
        match reason.or_else(shallow).or_else(empty).or_else(unpushed) {
            Some(reason) => Err(refusal(&reason).hint(advice)),
            None => Ok(Self { project, tree }),
        }
    }

    /// `checked` must be of all the pages.
    pub fn report(&self, checked: &Checked) -> Result<Reported> {
        if let Some(reason) = checked.not_checked.first() {
            return Err(refusal(reason));
        }
        let (_, scan) = self.project.scan()?;
        let is_edited =
            |it: &&ScannedPage| !matches!(it.change, LocalChange::Same | LocalChange::New);
        if let Some(page) = scan.pages.iter().find(is_edited) {
            return Err(
                refusal(&format!("{} differs from the team's", page.path)).hint("push it first")
            );
        }
        let lost =
            Vec::from_iter(checked.findings.iter().filter(|it| it.is_of_lost_code()).cloned());
        self.require_committed(&lost)?;
        let lost_names = lost.iter().filter(|it| it.kind == FindingKind::NameGone);
        let lost_names = lost_names.map(|it| it.target.as_str()).collect();
        let elsewhere = names::in_project(&self.tree, &lost_names)?;
        let mut sections = Vec::new();
        for page in lost.chunk_by(|a, b| a.path == b.path) {
            let file = self.project.existing_page(&page[0].path)?;
            let text = file.lossy_text();
            let claims = Claim::all_in(&text);
            for findings in page.chunk_by(|a, b| a.heading == b.heading) {
                for (claim, section) in in_sections(findings, &claims) {
                    sections.extend(weigh(section, &text, claim, &elsewhere));
                }
            }
        }
        sections.truncate(MAX_STALE_SECTIONS);
        let (project, time) = self.tree.span()?;
        let by_agent = declared::of_shell().agent.is_some();
        let report = StaleReport { project, time, sections, by_agent };
        connect::remote(self.project)?.report_stale(&report)
    }

    fn require_committed(&self, findings: &[Finding]) -> Result<()> {
        let changed = self.tree.changed_since("HEAD")?;
        let files = findings.iter().map(|it| it.file.as_ref().unwrap_or(&it.target).as_str());
        let files = BTreeSet::from_iter(files.filter(|file| changed.contains_key(*file)));
        let hashes = self.tree.hashes(files.iter().copied())?;
        match files.into_iter().find(|file| hashes.get(*file) != changed[*file].as_ref()) {
            Some(file) => {
                Err(refusal(&format!("{file} has uncommitted changes"))
                    .hint("commit or stash them"))
            }
            None => Ok(()),
        }
    }
}

/// Findings name only a heading, which several sections may have.
fn in_sections<'c>(findings: &[Finding], claims: &'c [Claim]) -> Vec<(&'c Claim, StaleSection)> {
    let Finding { path, heading, .. } = &findings[0];
    let Ok(path) = path.parse() else { return Vec::new() };
    let (heading, findings) = (heading.clone(), findings.to_vec());
    let all = StaleSection { path, heading, digest: String::new(), findings, tells_of_past: false };
    match Vec::from_iter(claims.iter().filter(|claim| claim.heading == all.heading))[..] {
        [only] => vec![(only, StaleSection { digest: only.digest.clone(), ..all })],
        ref named => named.iter().filter_map(|&it| Some((it, all.in_section(it)?))).collect(),
    }
}

fn refusal(reason: &str) -> Error {
    Error::refused(format!("nothing was reported: {reason}"))
}
