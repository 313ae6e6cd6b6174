//! What one change does to the pages: they are checked at its base too, and the two are compared.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::iter::zip;

use serde::Serialize;

use super::names::{self, Names};
use super::originals::Originals;
use super::scope::Scope;
use super::section::{Judged, Section, with_git};
use super::survey::{self, Survey, destinations};
use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::model::PagePath;
use crate::model::api::{Finding, FindingKind, Freshness};
use crate::model::page::Page;
use crate::model::search::parts;

#[derive(Serialize)]
pub struct Change {
    /// The commit that it starts from.
    pub base: String,
    /// Those of its findings that it also corrects in the page's original. The page follows at
    /// the next import.
    pub corrected: Vec<Finding>,
    /// What was stale at the base, and no longer is.
    pub mended: Vec<Finding>,
    /// Those with the most to do with it come first.
    pub touched: Vec<Touched>,
}

/// A section that is about files which the change touches.
#[derive(Serialize)]
pub struct Touched {
    pub path: String,
    pub heading: String,
    pub files: BTreeSet<String>,
}

pub struct Comparison<'a> {
    pub project: &'a Project,
    pub tree: &'a WorkTree,
    pub base: &'a WorkTree,
    pub pages: &'a [Survey<'a>],
    pub departures: &'a [(&'a str, Option<&'a str>)],
    pub known: &'a Freshness,
    pub scope: &'a Scope,
}

/// The pages that were different at the base, each with its text if it was there.
type Texts = BTreeMap<PagePath, Option<String>>;

/// What a finding is about. A file that had moved and moves again is the same finding.
fn matter<'f>(section: &Section, finding: &'f Finding) -> (&'f str, &'f str, u32, &'f str) {
    (&finding.path, &finding.heading, section.claim.namesakes, &finding.target)
}

fn findings<'j>(judged: &'j [Judged]) -> impl Iterator<Item = (&'j Section<'j>, &'j Finding)> {
    judged.iter().flat_map(|(section, it)| it.findings.iter().map(move |it| (*section, it)))
}

impl Comparison<'_> {
    /// Takes the findings that the base has too out of `now`.
    pub fn keep_new(&self, now: &mut [Judged]) -> Result<Change> {
        let texts = self.texts_at_base();
        let changed = texts.iter().filter_map(|(path, it)| Some((path.clone(), it.clone()?)));
        let changed = survey::of_texts(changed);
        let changed = Survey::all_in(&changed)?;
        let same = self.pages.iter().filter(|page| !texts.contains_key(page.path));
        let mut pages = Vec::from_iter(same.chain(&changed));
        pages.sort_by_key(|page| page.path);
        let sections = Section::all_in(&pages, &destinations(pages.clone(), self.departures))?;
        let before = with_git(self.base, &sections, self.known)?;
        let (mended, touched) = (self.mended(&before, now), self.touched(&before, now, &texts)?);
        let old = findings(&before).map(|(section, it)| (it.kind, matter(section, it)));
        let old = HashSet::<_>::from_iter(old);
        for (section, verdict) in &mut *now {
            verdict.findings.retain(|it| !old.contains(&(it.kind, matter(section, it))));
        }
        let corrected = self.corrected(now)?;
        Ok(Change { base: self.base.revision().to_owned(), corrected, mended, touched })
    }

    /// Pages are the same as now, unless the project's git tracks them.
    fn texts_at_base(&self) -> Texts {
        let folder = format!("{}.contexo/", self.tree.prefix);
        let text =
            |file: &str| Some((file.strip_prefix(&folder)?.parse().ok()?, self.base.text(file)));
        self.base.changed_later().filter_map(text).collect()
    }

    fn mended(&self, before: &[Judged], now: &[Judged]) -> Vec<Finding> {
        let stale = findings(now).filter(|(_, finding)| !finding.is_hint());
        let stale = HashSet::<_>::from_iter(stale.map(|(section, it)| matter(section, it)));
        // A name is also no longer reported once its whole file has gone.
        let is_back = |Finding { target, file, .. }: &Finding| {
            let code = file.as_ref().and_then(|file| self.tree.code(file)).unwrap_or_default();
            !names::among(&code, &Names::from([target.as_str()])).is_empty()
        };
        let mended = findings(before).filter(|(section, it)| {
            !it.is_hint()
                && self.scope.has(it)
                && !stale.contains(&matter(section, it))
                && (it.kind != FindingKind::NameGone || is_back(it))
        });
        mended.map(|(_, finding)| finding.clone()).collect()
    }

    /// The findings that a page's original would have had too, if the change had not edited it.
    fn corrected(&self, new: &[Judged]) -> Result<Vec<Finding>> {
        let stale = findings(new).filter(|(_, it)| !it.is_hint() && self.scope.has(it));
        let stale = Vec::from_iter(stale);
        let (originals, changed) =
            (Originals::in_tree(self.base)?, HashSet::<_>::from_iter(self.base.changed_later()));
        let edited = stale.iter().filter_map(|(it, _)| Some((it.page, originals.file(it.page)?)));
        let edited = BTreeMap::from_iter(edited.filter(|(_, file)| changed.contains(file)));
        if edited.is_empty() {
            return Ok(Vec::new());
        }
        let gone = edited.values().copied().filter(|file| !self.tree.is_file(file));
        let gone = BTreeSet::from_iter(gone);
        let history = self.tree.history(&gone)?;
        let moves =
            self.tree.moves(&gone.iter().map(|&it| (it.into(), None)).collect(), &history)?;

        let findings_in = |text_of: &dyn Fn(&str) -> Option<String>| -> Result<Vec<Finding>> {
            let texts = edited
                .iter()
                .map(|(&page, file)| (page.clone(), text_of(file).unwrap_or_default()));
            let surveyed = survey::of_texts(texts);
            let pages = Survey::all_in(&surveyed)?;
            let all = destinations(self.pages, self.departures);
            let sections = Section::all_in(&Vec::from_iter(&pages), &all)?;
            let judged = with_git(self.tree, &sections, self.known)?;
            let found = judged.into_iter().flat_map(|(_, verdict)| verdict.findings);
            Ok(found.filter(|finding| !finding.is_hint()).collect())
        };
        let had = findings_in(&|file| self.base.text(file))?;
        let has = findings_in(&|file| self.tree.text(moves.get(file).map_or(file, |to| to)))?;
        let (had, has) = (HashSet::<_>::from_iter(&had), HashSet::<_>::from_iter(&has));
        // The text may only have come under another heading.
        let elsewhere = has.difference(&had).map(|it| (&it.path, &it.target));
        let elsewhere = HashSet::<_>::from_iter(elsewhere);
        let corrected = stale.into_iter().map(|(_, finding)| finding).filter(|it| {
            had.contains(it) && !has.contains(it) && !elsewhere.contains(&(&it.path, &it.target))
        });
        Ok(corrected.cloned().collect())
    }

    /// Only the base can tell which deleted file a short path meant.
    fn touched(&self, before: &[Judged], now: &[Judged], at_base: &Texts) -> Result<Vec<Touched>> {
        let cited = before.iter().chain(now).flat_map(|(_, it)| it.paths.iter().flatten());
        let changed = self.changed_among(cited.map(String::as_str).collect())?;
        let present = now.iter().map(|(section, _)| (section.page, &section.claim.heading));
        let (present, originals) =
            (HashSet::<_>::from_iter(present), Originals::in_tree(self.base)?);
        let (mut topics, mut about) = (HashMap::new(), BTreeMap::<_, BTreeSet<_>>::new());
        let sections =
            before.iter().map(|it| (it, at_base.get(it.0.page).and_then(Option::as_ref)));
        for ((Section { page, claim, .. }, verdict), old) in
            sections.chain(now.iter().map(|it| (it, None)))
        {
            let here = || Some(self.project.page(page).ok()??.lossy_text());
            let text = || old.cloned().or_else(here).unwrap_or_default();
            for (citation, file) in zip(&claim.mentions.citations, &verdict.paths) {
                if let Some(file) = file.as_deref().filter(|file| changed.contains(file))
                    && (self.scope.has_page(page) || self.scope.has_file(file))
                    && present.contains(&(page, &claim.heading))
                    && originals.file(page) != Some(file)
                    && (topics.entry(page).or_insert_with(|| topics_of(page, &text())))
                        .contains(&(claim.heading.clone(), citation.tail().to_owned()))
                {
                    about.entry((page, &claim.heading)).or_default().insert(file.to_owned());
                }
            }
        }
        let mut touched = Vec::from_iter(about.into_iter().map(|((page, heading), files)| {
            Touched { path: page.to_string(), heading: heading.clone(), files }
        }));
        // A file that many sections speak of, as they may of a README, counts for less in each.
        let mut counts = HashMap::<_, usize>::new();
        for file in touched.iter().flat_map(|section| &section.files) {
            *counts.entry(file.clone()).or_default() += 1;
        }
        let weight = |it: &Touched| it.files.iter().map(|file| 1000 / counts[file]).sum::<usize>();
        touched.sort_by_cached_key(|section| Reverse(weight(section)));
        Ok(touched)
    }

    /// Git also lists a file that was saved with the contents that it had.
    fn changed_among<'p>(&self, mut changed: HashSet<&'p str>) -> Result<HashSet<&'p str>> {
        let listed = HashSet::<_>::from_iter(self.base.changed_later());
        changed.retain(|path| listed.contains(path));
        let (then, now) = (self.base.hashes(changed.clone())?, self.tree.hashes(changed.clone())?);
        changed.retain(|path| then.get(path) != now.get(path));
        Ok(changed)
    }
}

/// Each heading, with each path that its section is about. A retired page is about nothing.
fn topics_of(path: &str, text: &str) -> HashSet<(String, String)> {
    let (page, mut topics) = (Page::parse(text), HashSet::new());
    for part in if page.retirement().is_none() { parts(path, &page) } else { Vec::new() } {
        topics.extend(part.paths_it_is_about().map(|path| (part.heading.clone(), path)));
    }
    topics
}
