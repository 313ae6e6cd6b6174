//! What each item of the review list says, and for how long a reported finding holds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use chrono::NaiveDate;

use super::api::{
    Dispute, Finding, FindingKind, Hit, ReviewItem, ReviewKind, SectionName, StaleSection,
};
use super::citation::{Citation, Claim, SectionRef, digest_of, tails};
use super::{PagePath, file_name_of, folder_of, is_record, may_be_record, render, text_hash};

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
            is_doubtful: false,
        }
    }

    fn at(self, SectionName { path, heading }: SectionName) -> Self {
        Self { path: Some(path), heading: Some(heading), ..self }
    }

    pub fn stale(section: StaleSection) -> Self {
        let StaleSection { path, heading, digest, findings, tells_of_past } = section;
        let is_weak = |it: &Finding| it.may_be_readers() || is_record(&it.target);
        let is_doubtful = tells_of_past || may_be_record(&path) || findings.iter().all(is_weak);
        let targets = findings.iter().map(|finding| finding.target.as_str());
        let about = Vec::from_iter(targets.chain([digest.as_str()])).join("\n");
        let action = if findings.iter().all(|finding| finding.kind == FindingKind::FileMoved) {
            "Run 'ctx check --fix', and push."
        } else {
            "Correct or remove the text. If it tells of the past on purpose, run 'ctx confirm --gone'."
        };
        let why = render::staleness(&findings);
        let item = Self::new(ReviewKind::Stale, &about, why, action);
        Self { findings, is_doubtful, ..item.at(SectionName { path, heading }) }
    }

    pub fn contested(section: SectionName, digest: &str, dispute: &Dispute) -> Self {
        // The line cuts the commit's message, and may be posted outside the team's server.
        let last_changed_by = dispute.last_changed_by.masked(&[]);
        let dispute = Dispute { last_changed_by, ..dispute.clone() };
        let why = render::caution(&[], Some(&dispute)).unwrap_or_default().1;
        let action = "Settle what is true with those who changed it, and run 'ctx confirm'.";
        // Several people may rewrite a section in turn and still agree.
        let is_doubtful = dispute.reverts == 0 && dispute.overrides == 0;
        Self { is_doubtful, ..Self::new(ReviewKind::Contested, digest, why, action).at(section) }
    }

    /// One for each job, in the order of the groups.
    pub fn duplicates(groups: &[Vec<SectionRef>]) -> Vec<Self> {
        let mut jobs = HashMap::<_, (usize, Vec<_>)>::new();
        for (at, group) in groups.iter().enumerate() {
            jobs.entry(job_of(group)).or_insert((at, Vec::new())).1.push(&group[..]);
        }
        let jobs = BTreeMap::from_iter(jobs.into_values());
        jobs.values().filter_map(|groups| Self::duplicate(groups)).collect()
    }

    fn duplicate(groups: &[&[SectionRef]]) -> Option<Self> {
        let ((_, copies), further) = (groups.first()?.split_first()?, groups.len() - 1);
        let named = copies.iter().take(NAMED).map(|it| render::place(&it.path, &it.heading));
        let rest = (copies.len() > NAMED).then(|| format!("{} more", copies.len() - NAMED));
        let named = Vec::from_iter(named.chain(rest)).join(" and ");
        let mut why = format!("says nearly the same as {named}");
        if further > 0 {
            why += &format!("; these pages or their folders repeat {further} more section(s)");
        }
        let sections = groups.iter().copied().flatten();
        let mut digests = Vec::from_iter(sections.clone().map(|it| it.digest.as_str()));
        digests.sort_unstable();
        let action = "Keep one, and replace the others with a link to it.";
        let item = Self::new(ReviewKind::Duplicate, &digests.join("\n"), why, action);
        let mut names =
            sections.map(|it| SectionName { path: it.path.clone(), heading: it.heading.clone() });
        let item = item.at(names.next()?);
        Some(Self { others: names.collect(), ..item })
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
        let item = Self::new(ReviewKind::Unused, version, why, action);
        Self { path: Some(path), is_doubtful: true, ..item }
    }

    /// Each of its pages, with the section unless it is about all of the page.
    pub fn places(&self) -> impl Iterator<Item = (&PagePath, Option<&str>)> {
        let own = self.path.iter().map(|path| (path, self.heading.as_deref()));
        own.chain(self.others.iter().map(|other| (&other.path, Some(other.heading.as_str()))))
    }
}

/// The pages of some duplicates, or if one folder copies another's files, those folders.
fn job_of(group: &[SectionRef]) -> BTreeSet<&str> {
    // `deploy.md` and `deploy/SKILL.md` have one name.
    let endings = ["/SKILL.md", "/README.md", "/index.md", ".md"];
    let named = group.iter().map(|it| it.path.as_str());
    let named =
        named.map(|path| endings.iter().find_map(|it| path.strip_suffix(it)).unwrap_or(path));
    let mut places = BTreeSet::from_iter(named);
    while places.len() > 1
        && BTreeSet::from_iter(places.iter().map(|it| file_name_of(it))).len() == 1
    {
        places = places.into_iter().map(folder_of).collect();
    }
    places
}

impl Finding {
    /// A file at the top or in a tool's hidden folder may have a namesake in the reader's project.
    fn may_be_readers(&self) -> bool {
        let is_common = !self.target.contains('/') || self.target.starts_with('.');
        self.kind != FindingKind::NameGone && is_common
    }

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

/// The items that a repo's pages give, before use and dismissals are taken into account.
pub struct ReviewCandidates {
    pub stale: Arc<StalePages>,
    /// Each page that was last changed before this day is among the items, as if it were unused.
    pub unused_before: Option<NaiveDate>,
    pub items: Vec<Arc<ReviewItem>>,
}

impl ReviewCandidates {
    pub fn items(&self) -> impl Iterator<Item = &ReviewItem> {
        self.items.iter().map(Arc::as_ref)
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
    /// Lost files come before lost names. Pages and findings take turns, so that one does not fill
    /// the top of the list. A record keeps its marks, but is not to be corrected.
    pub fn items(&self) -> impl Iterator<Item = ReviewItem> {
        let working = self.pages.iter().filter(|(path, _)| !is_record(path));
        let mut met = HashMap::<&str, usize>::new();
        let mut meet = |name| *met.entry(name).and_modify(|times| *times += 1).or_default();
        let mut ranked = Vec::new();
        for section in working.flat_map(|(_, sections)| sections) {
            let is_of_names = section.findings.iter().all(|it| it.kind == FindingKind::NameGone);
            let repeats = section.findings.iter().map(|it| meet(&it.target)).min().unwrap_or(0);
            ranked.push(((is_of_names, repeats.max(meet(&section.path))), section));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, section)| ReviewItem::stale(section.clone()))
    }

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
