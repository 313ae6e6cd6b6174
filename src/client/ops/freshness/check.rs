//! Compares all of a checkout's pages with the project, and with each other.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::PATIENCE;
use super::fix::Fixes;
use super::originals::{Line, Originals};
use super::scope::Scope;
use super::section::{Section, with_git, without_git};
use super::since::{Change, Comparison};
use super::survey::{self, Survey, destinations};
use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::ops::{connect, together};
use crate::model::PagePath;
use crate::model::api::{Finding, Freshness};

/// By default, all findings of all pages are given, and nothing is changed.
#[derive(Default)]
pub struct Options<'a> {
    /// Rewrite the moved paths among the findings.
    pub fix: bool,
    /// Only what has gone stale since the work tree left this branch or commit.
    pub since: Option<&'a str>,
    /// Only these pages, files and folders.
    pub paths: &'a [String],
    /// Also find where the project's own files have the stale sections.
    pub wants_lines: bool,
    /// Where the paths were typed. By default, the project's folder.
    pub folder: Option<&'a Path>,
}

#[derive(Default, Serialize)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// The moves whose paths were rewritten.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<Finding>,
    #[serde(flatten)]
    pub change: Option<Change>,
    /// What could not be looked at, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_checked: Vec<String>,
    #[serde(skip)]
    pub pages: usize,
    /// By page and heading, where the project's own files have the sections that are stale.
    #[serde(skip)]
    pub lines: HashMap<(String, String), Line>,
}

impl Checked {
    /// The findings that are no hints, and that are still for someone to mend.
    pub fn stale(&self) -> Vec<&Finding> {
        let corrected = HashSet::<_>::from_iter(self.change.iter().flat_map(|it| &it.corrected));
        self.findings.iter().filter(|it| !it.is_hint() && !corrected.contains(it)).collect()
    }
}

pub fn check(project: &Project, options: &Options) -> Result<Checked> {
    let open_tree = || {
        // Git lists the files while the pages are looked at.
        WorkTree::around(&project.root, None).inspect(|tree| drop(tree.tracked_files()))
    };
    let (surveyed, tree) = together(|| survey::of_checkout(project), open_tree);
    let surveyed = surveyed?;
    let pages = Survey::all_in(&surveyed)?;
    let paths = Vec::from_iter(pages.iter().map(|page| page.path.clone()));
    let mut checked = Checked { pages: paths.len(), ..Checked::default() };
    let tree = match tree {
        Err(error) if options.since.is_none() => {
            checked.not_checked.push(format!("nothing was checked against the code: {error}"));
            None
        }
        tree => Some(tree?),
    };
    let base = tree.as_ref().zip(options.since).map(|(tree, it)| tree.at(&tree.fork_from(it)?));
    let (base, folder) = (base.transpose()?, options.folder.unwrap_or(&project.root));
    let scope = Scope::of(project, tree.as_ref(), &paths, folder, options.paths)?;

    let state = project.state()?;
    let departures =
        Vec::from_iter(state.departures.iter().map(|it| (&*it.from, it.to.as_deref())));
    let is_wanted = |page: &&Survey| base.is_some() || scope.may_concern(page.path);
    let wanted = Vec::from_iter(pages.iter().filter(is_wanted));
    let citing = wanted.iter().filter(|it| tree.is_some() && it.claims.iter().any(|it| it.cites));
    let citing = Vec::from_iter(citing.map(|page| page.path));
    let (sections, asked) = together(
        || Section::all_in(&wanted, &destinations(&pages, &departures)),
        || ask_about(project, &citing),
    );
    let sections = sections?;
    let mut judged = Vec::new();
    if let Some(tree) = &tree {
        // A link that leads to no page may cite a file too.
        let mut linking =
            Vec::from_iter(sections.iter().filter(|it| it.claim.cites()).map(|it| it.page));
        linking.dedup();
        linking.retain(|page| citing.binary_search(page).is_err());
        let known = asked.and_then(|mut known| {
            known.pages.extend(ask_about(project, &linking)?.pages);
            Ok(known)
        });
        let known = &known.unwrap_or_else(|error| {
            let unknown = "changed files and confirmations are not known without the server";
            checked.not_checked.push(format!("{unknown}: {error}"));
            Freshness::default()
        });
        if tree.is_shallow && citing.len() + linking.len() > 0 {
            let limit = "a shallow clone shows only the loss of what the main branch had when a section was written";
            checked.not_checked.push(limit.into());
        }
        judged = with_git(tree, &sections, known)?;
        if let Some(base) = &base {
            let (pages, departures, scope) = (&pages, &departures, &scope);
            let comparison = Comparison { project, tree, base, pages, departures, known, scope };
            checked.change = Some(comparison.keep_new(&mut judged)?);
        }
    } else {
        judged.extend(sections.iter().map(|section| without_git(project, section)));
    }

    let (mut fixes, prefix) = (Fixes::default(), tree.as_ref().map_or("", |it| &it.prefix));
    for (section, mut verdict) in judged {
        verdict.findings.retain(|finding| scope.has(finding));
        if options.fix {
            fixes.add((section.page, section.digest), &section.claim, &verdict, prefix);
        }
        checked.findings.extend(verdict.findings);
    }
    if options.fix {
        let fixed = HashSet::<_>::from_iter(fixes.apply(project)?);
        checked.fixed = checked.findings.extract_if(.., |it| fixed.contains(it)).collect();
        checked.change.iter_mut().for_each(|it| it.corrected.retain(|it| !fixed.contains(it)));
    }
    if let Some(tree) = tree.as_ref().filter(|_| options.wants_lines) {
        checked.lines = Originals::in_tree(tree)?.lines(&checked.stale());
    }
    Ok(checked)
}

/// What the server knows of these pages' sections.
fn ask_about(project: &Project, pages: &[&PagePath]) -> Result<Freshness> {
    if pages.is_empty() {
        return Ok(Freshness::default());
    }
    // The server has a page under its old name until its move is pushed.
    let state = project.state()?;
    let moves = state.entries.iter().filter_map(|(origin, it)| Some((it.moved_to()?, origin)));
    let moves = HashMap::<_, _>::from_iter(moves);
    let origin =
        |page: &PagePath| moves.get(page.as_str()).map_or(Ok(page.clone()), |it| it.parse());
    let origins = Vec::from_iter(pages.iter().flat_map(|page| origin(page)));
    let mut known = connect::remote(project)?.freshness(&origins, PATIENCE)?;
    let moved =
        moves.iter().filter_map(|(to, from)| Some((to.to_string(), known.pages.remove(*from)?)));
    let moved = Vec::from_iter(moved);
    known.pages.extend(moved);
    Ok(known)
}
