//! What each item of the review list says, and for how long a reported finding holds.

use std::collections::{BTreeMap, HashSet};

use super::api::{
    Dispute, Finding, FindingKind, Hit, ReviewItem, ReviewKind, SectionName, StaleSection,
};
use super::citation::{Citation, Claim, digest_of, tails};
use super::{PagePath, render, text_hash};

/// Of an item's id.
const ID_DIGITS: usize = 10;
/// A duplicate's line names this many of its other places.
const NAMED: usize = 2;

impl ReviewItem {
    /// `about` is the text that it concerns, or digests of that. Names are no part of it, so that a
    /// dismissal outlasts a move.
    fn new(kind: ReviewKind, about: &str, why: String, action: &str) -> Self {
        Self {
            id: digest_of(text_hash(&kind.to_string(), about))[..ID_DIGITS].to_owned(),
            kind,
            path: None,
            heading: None,
            others: Vec::new(),
            query: None,
            findings: Vec::new(),
            uses: 0,
            why,
            action: action.to_owned(),
        }
    }

    fn at(self, SectionName { path, heading }: SectionName) -> Self {
        Self { path: Some(path), heading: Some(heading), ..self }
    }

    pub fn stale(StaleSection { path, heading, digest, findings }: StaleSection) -> Self {
        let targets = findings.iter().map(|finding| finding.target.as_str());
        let about = Vec::from_iter(targets.chain([digest.as_str()])).join("\n");
        let action = if findings.iter().all(|finding| finding.kind == FindingKind::FileMoved) {
            "Run 'ctx check --fix', and push."
        } else {
            "Correct or remove the text. If it tells of the past on purpose, run 'ctx confirm --gone'."
        };
        let why = render::staleness(&findings);
        let item = Self::new(ReviewKind::Stale, &about, why, action);
        Self { findings, ..item.at(SectionName { path, heading }) }
    }

    pub fn contested(section: SectionName, digest: &str, dispute: &Dispute) -> Self {
        let why = render::caution(&[], Some(dispute)).unwrap_or_default().1;
        let action = "Settle what is true with those who changed it, and run 'ctx confirm'.";
        Self::new(ReviewKind::Contested, digest, why, action).at(section)
    }

    pub fn duplicate(section: SectionName, others: Vec<SectionName>, digests: &mut [&str]) -> Self {
        let named = others.iter().take(NAMED).map(|it| render::place(&it.path, &it.heading));
        let rest = (others.len() > NAMED).then(|| format!("{} more", others.len() - NAMED));
        let named = Vec::from_iter(named.chain(rest)).join(" and ");
        let action = "Keep one, and replace the others with a link to it.";
        digests.sort_unstable();
        let why = format!("says nearly the same as {named}");
        let item = Self::new(ReviewKind::Duplicate, &digests.join("\n"), why, action);
        Self { others, ..item.at(section) }
    }

    pub fn unanswered(query: &str, times: u32) -> Self {
        let why = format!("searched for {times} times, with no good answer");
        let action = "Write a page that answers it, or add these words to the page that does.";
        let item = Self::new(ReviewKind::Unanswered, query, why, action);
        Self { query: Some(query.to_owned()), uses: times, ..item }
    }

    /// `version` tells this text of the page from any other.
    pub fn unused(path: PagePath, version: &str) -> Self {
        let why = "not read, found or briefed in 90 days".to_owned();
        let action = "If it is no longer needed, remove it or set 'status: archived'.";
        Self { path: Some(path), ..Self::new(ReviewKind::Unused, version, why, action) }
    }

    /// Each of its pages, with the section unless it is about all of the page.
    pub fn places(&self) -> impl Iterator<Item = (&PagePath, Option<&str>)> {
        let own = self.path.iter().map(|path| (path, self.heading.as_deref()));
        own.chain(self.others.iter().map(|other| (&other.path, Some(other.heading.as_str()))))
    }
}

impl Finding {
    /// A dead link is stale too, but it can be mended on another page, unseen by a report.
    pub fn is_of_lost_code(&self) -> bool {
        matches!(self.kind, FindingKind::FileGone | FindingKind::FileMoved | FindingKind::NameGone)
    }
}

impl StaleSection {
    /// What is left of it in a later text of its page: the findings whose files and names its
    /// section still cites. So an edit of some other word hides nothing.
    pub fn in_text(self, claims: &[Claim]) -> Option<Self> {
        if let Some(same) = claims.iter().find(|claim| claim.digest == self.digest) {
            return Some(Self { heading: same.heading.clone(), ..self });
        }
        let mut named = claims.iter().filter(|claim| claim.heading == self.heading);
        named.find_map(|claim| self.in_section(claim))
    }

    /// Those of its findings whose files and names this section cites, if there are any.
    pub fn in_section(&self, Claim { mentions, digest, .. }: &Claim) -> Option<Self> {
        let linked = mentions.links.iter().filter_map(|link| link.file.as_ref());
        let cited =
            HashSet::<_>::from_iter(mentions.citations.iter().chain(linked).map(Citation::tail));
        let is_cited = |file: &str| tails(file).any(|tail| cited.contains(tail));
        let holds = |finding: &&Finding| match &finding.file {
            Some(file) => is_cited(file) && mentions.names.contains(&finding.target),
            None => is_cited(&finding.target),
        };
        let findings = Vec::from_iter(self.findings.iter().filter(holds).cloned());
        (!findings.is_empty()).then(|| Self { digest: digest.clone(), findings, ..self.clone() })
    }
}

/// The reported findings that hold today.
#[derive(Default)]
pub struct StalePages {
    /// Whether any project has reported.
    pub is_checked: bool,
    /// Under the names that pages and sections have now.
    pub pages: BTreeMap<PagePath, Vec<StaleSection>>,
}

impl StalePages {
    pub fn of_claim(&self, page: &str, claim: &Claim) -> Vec<Finding> {
        self.findings(page, |it| it.heading == claim.heading && it.digest == claim.digest)
    }

    /// Of all the page's sections with this heading.
    pub fn of_heading(&self, page: &str, heading: &str) -> Vec<Finding> {
        self.findings(page, |it| it.heading == heading)
    }

    fn findings(&self, page: &str, is_wanted: impl Fn(&&StaleSection) -> bool) -> Vec<Finding> {
        let sections = self.pages.get(page).into_iter().flatten();
        sections.filter(is_wanted).flat_map(|it| it.findings.clone()).collect()
    }

    pub fn mark(&self, hits: &mut [Hit]) {
        for hit in hits.iter_mut().filter(|hit| hit.removed_by.is_none()) {
            hit.stale = self.of_heading(&hit.path, &hit.heading);
        }
    }
}
