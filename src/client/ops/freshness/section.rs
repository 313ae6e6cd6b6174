//! The sections of a checkout's pages that can go stale, each with its links.

use std::collections::HashSet;
use std::iter::zip;

use super::judge::{Verdict, judge};
use super::subject::Subject;
use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::files::PathExt;
use crate::model::PagePath;
use crate::model::api::{FindingKind, Freshness};
use crate::model::citation::{Citation, Claim, Destinations, PageLink};

pub struct Section<'p> {
    pub page: &'p PagePath,
    /// Of the whole page.
    pub text: &'p str,
    pub claim: Claim,
    /// The links that lead to no page, each with the citation that may yet explain it.
    doubtful: Vec<(String, Option<usize>)>,
}

/// A section, and what became of what it cites and links to.
pub type Judged<'s> = (&'s Section<'s>, Verdict);

impl<'p> Section<'p> {
    pub fn all_in(
        pages: impl IntoIterator<Item = (&'p PagePath, &'p String)>,
        all: &Destinations<'p>,
    ) -> Vec<Self> {
        let mut sections = Vec::new();
        for (page, text) in pages {
            let claims = Claim::all_in(text).into_iter();
            sections.extend(claims.map(|claim| Self::of(page, text, claim, all)));
        }
        sections.retain(|section| section.claim.cites() || !section.doubtful.is_empty());
        sections
    }

    fn of(page: &'p PagePath, text: &'p str, mut claim: Claim, all: &Destinations<'p>) -> Self {
        let mut doubtful = Vec::new();
        for PageLink { link, written, file } in std::mem::take(&mut claim.mentions.links) {
            let citations = &mut claim.mentions.citations;
            match all.page(&link, page) {
                Some(target) if all.has_fragment(target, link.innermost_heading()) => {}
                Some(_) => doubtful.push((written, None)),
                None => {
                    let citation = file.is_some().then_some(citations.len());
                    citations.extend(file);
                    doubtful.extend(link.must_be_page().then_some((written, citation)));
                }
            }
        }
        Self { page, text, claim, doubtful }
    }

    fn with_dead_links(&self, mut verdict: Verdict) -> Judged<'_> {
        let mut listed = HashSet::new();
        let dead = self.doubtful.iter().filter(|(link, citation)| {
            citation.is_none_or(|at| verdict.paths[at].is_none()) && listed.insert(link)
        });
        let dead = dead.map(|(link, _)| self.claim.finding(FindingKind::DeadLink, self.page, link));
        verdict.findings.extend(dead);
        (self, verdict)
    }
}

pub fn with_git<'s>(
    tree: &WorkTree,
    sections: &'s [Section],
    known: &Freshness,
) -> Result<Vec<Judged<'s>>> {
    let subjects =
        Vec::from_iter(sections.iter().map(|it| Subject::new(it.page, &it.claim, known)));
    let verdicts = zip(sections, judge(tree, &subjects)?);
    Ok(verdicts.map(|(section, verdict)| section.with_dead_links(verdict)).collect())
}

/// A link to a file that is there is not dead, with git or without.
pub fn without_git<'s>(project: &Project, section: &'s Section) -> Judged<'s> {
    let find = |citation: &Citation| {
        let mut candidates = citation.candidates(section.page, "").into_iter();
        candidates.find(|path| project.root.below(path).exists())
    };
    let paths = section.claim.mentions.citations.iter().map(find).collect();
    section.with_dead_links(Verdict { findings: Vec::new(), paths })
}
