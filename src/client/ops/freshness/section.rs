//! The sections of a checkout's pages that can go stale, each with its links.

use std::collections::HashSet;
use std::iter::zip;

use super::judge::{Verdict, judge};
use super::subject::Subject;
use super::survey::{PackedClaim, Survey};
use crate::client::checkout::{Project, TextId};
use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::client::files::PathExt;
use crate::model::api::{FindingKind, Freshness};
use crate::model::citation::{Citation, Claim, Destinations, PageLink};
use crate::model::{PagePath, in_parallel};

pub struct Section<'p> {
    pub page: &'p PagePath,
    /// Of the whole page.
    pub digest: TextId,
    pub claim: Claim,
    /// The links that lead to no page, each with the citation that may yet explain it.
    doubtful: Vec<(String, Option<usize>)>,
}

/// A section, and what became of what it cites and links to.
pub type Judged<'s> = (&'s Section<'s>, Verdict);

impl<'p> Section<'p> {
    pub fn all_in(pages: &[&'p Survey<'p>], all: &Destinations<'p>) -> Result<Vec<Self>> {
        let of_page = |&page: &&'p Survey<'p>| {
            Vec::from_iter(page.claims.iter().filter_map(|it| Self::of(page, it, all).transpose()))
        };
        in_parallel(pages, of_page).into_iter().flatten().collect()
    }

    /// `None` if nothing in it can go stale.
    fn of(
        survey: &Survey<'p>,
        packed: &PackedClaim,
        all: &Destinations<'p>,
    ) -> Result<Option<Self>> {
        let (page, digest, mut doubtful) = (survey.path, survey.digest, Vec::new());
        let is_sound = |&(path, fragment): &(Option<&str>, _)| {
            path.is_some_and(|it| all.has(it, fragment, page))
        };
        let links = if packed.aims.iter().all(is_sound) { Vec::new() } else { packed.links()? };
        if links.is_empty() && !packed.cites {
            return Ok(None);
        }
        let mut claim = packed.claim()?;
        for PageLink { link, written, file } in links {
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
        Ok((claim.cites() || !doubtful.is_empty()).then_some(Self {
            page,
            digest,
            claim,
            doubtful,
        }))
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
