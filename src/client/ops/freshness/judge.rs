//! Compares sections with the work tree.
//!
//! Something is gone only if this tree once had it. Its history shows that, or where the history
//! is cut off, a sighting on the trunk. So what only the writer's branch has is gone for nobody.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter::zip;

use super::lacking::lacking;
use super::locate::{Place, locate};
use super::names::{self, Names, Source};
use super::subject::{Subject, Work};
use crate::client::code::{History, WorkTree};
use crate::client::error::Result;
use crate::model::api::{Finding, FindingKind};
use crate::model::citation::{Citation, tails};
use crate::model::in_parallel;

/// What became of what one section cites.
#[derive(Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// For each citation, the file or folder that it means or meant.
    pub paths: Vec<Option<String>>,
}

struct Case<'a> {
    subject: Subject<'a>,
    /// One for each citation.
    places: Vec<Place>,
    /// Where the project has the page itself, if it was imported.
    original: String,
    /// The names that the files which are there do not have.
    lacked: Names<'a>,
    verdict: Verdict,
}

/// One for each subject.
pub fn judge(tree: &WorkTree, subjects: &[Subject]) -> Result<Vec<Verdict>> {
    let cases = in_parallel(subjects, |&subject| Case::open(tree, subject));
    let mut cases = cases.into_iter().collect::<Result<Vec<_>>>()?;
    let history = tree.history(&cases.iter().flat_map(|it| it.open_questions(tree)).collect())?;
    add_lost_files(tree, &history, &mut cases)?;
    add_lost_names(tree, &history, &mut cases)?;
    add_changes(tree, &history, &mut cases)?;
    add_branches(tree, &mut cases)?;
    Ok(cases.into_iter().map(Case::close).collect())
}

impl<'a> Case<'a> {
    fn open(tree: &WorkTree, subject: Subject<'a>) -> Result<Self> {
        let citations = subject.claim.mentions.citations.iter();
        let places = citations.map(|it| locate(tree, subject.page, it, subject.seen_files()));
        let places = places.collect::<Result<Vec<_>>>()?;
        let lacked =
            names::lacked(tree, &subject, places.iter().flat_map(|it| it.present.as_deref()));
        let original = format!("{}{}", tree.prefix, subject.page);
        Ok(Self { subject, places, original, lacked, verdict: Verdict::default() })
    }

    /// The paths of which the files and the sighting do not tell enough.
    fn open_questions(&self, tree: &WorkTree) -> impl Iterator<Item = &str> {
        let Self { subject, places, lacked, .. } = self;
        let is_undated =
            |path: &str| subject.written.is_some() && subject.seen_hash(path).is_none();
        let present = places.iter().flat_map(|place| &place.present);
        let present = present.filter(move |path| !lacked.is_empty() || is_undated(path));
        // A folder that is there has no versions to compare, and its log may be most of the project's.
        let present = present.filter(|it| tree.is_tracked(it).unwrap_or(true) || tree.is_file(it));
        // A file that turns out to have moved may lack names too.
        let may_lack = !lacked.is_empty() || places.iter().any(|place| !place.absent.is_empty());
        let seen = subject.seen_files().iter().map(|file| &file.path).filter(move |_| may_lack);
        let may_be_foreign =
            self.cited().any(|(it, at)| it.may_be_short() && !at.absent.is_empty());
        let absent = places.iter().flat_map(|place| &place.absent);
        let original = may_be_foreign.then_some(&self.original);
        absent.chain(present).chain(seen).chain(original).map(String::as_str)
    }

    fn cited(&self) -> impl Iterator<Item = (&Citation, &Place)> {
        zip(&self.subject.claim.mentions.citations, &self.places)
    }

    fn first_lost<'p>(
        &self,
        tree: &WorkTree,
        history: &History,
        (citation, place): (&Citation, &'p Place),
    ) -> Result<Option<&'p str>> {
        let subject = &self.subject;
        for path in &place.absent {
            let since = match subject.seen(path) {
                Some(file) if file.on_trunk.is_some() && subject.trunk_counts_in(tree) => {
                    return Ok(Some(path));
                }
                Some(file) if file.on_trunk.is_some() => 0,
                Some(_) => subject.history_counts_since(history, path),
                None if history.last_touched(path).is_none() => 0,
                None => self.meant_if_gone_since(tree, history, (citation, place))?,
            };
            if history.last_touched(path).is_some_and(|it| it >= since) || tree.is_tracked(path)? {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// For text with no sighting. A path that went before this time is not the one that it means.
    fn meant_if_gone_since(
        &self,
        tree: &WorkTree,
        history: &History,
        (citation, place): (&Citation, &Place),
    ) -> Result<i64> {
        let begun = history.changes(&self.original).last().map_or(0, |first| first.time);
        let since = match place.present {
            // Another file fits.
            Some(_) => self.subject.written.unwrap_or(i64::MAX),
            None if citation.may_be_module() => begun,
            None => 0,
        };
        // Paths may be given from a package's folder, and the page may have moved there with them.
        let is_short = citation.may_be_short() && tree.has_ending(citation.tail())?;
        Ok(if is_short { since.max(begun + 1) } else { since })
    }

    fn add(&mut self, kind: FindingKind, target: &str) -> &mut Finding {
        self.verdict.findings.push_mut(self.subject.claim.finding(kind, self.subject.page, target))
    }

    fn close(self) -> Verdict {
        let Verdict { mut findings, paths } = self.verdict;
        if let Some(sighting) = self.subject.sighting {
            findings.retain(|it| it.is_hint() || !sighting.known_gone.contains(&it.target));
        }
        findings
            .sort_by(|a, b| (a.kind, &a.branch, &a.target).cmp(&(b.kind, &b.branch, &b.target)));
        findings.dedup();
        Verdict { findings, paths }
    }
}

fn add_lost_files(tree: &WorkTree, history: &History, cases: &mut [Case]) -> Result<()> {
    let (mut lost, mut gone) = (Vec::new(), HashMap::new());
    for case in &*cases {
        let own = case.cited().map(|cited| case.first_lost(tree, history, cited));
        let own = own.map(|path| Ok(path?.map(str::to_owned))).collect::<Result<Vec<_>>>()?;
        for path in own.iter().flatten() {
            let hash = gone.entry(path.clone()).or_insert(None);
            *hash = hash.or(case.subject.seen(path).map(|file| file.hash.as_str()));
        }
        lost.push(own);
    }
    let (moves, ignored) = (tree.moves(&gone, history)?, tree.ignored(gone.keys()));
    for (case, lost) in zip(cases, lost) {
        let mut present = HashMap::<_, Vec<_>>::new();
        for (citation, place) in zip(&case.subject.claim.mentions.citations, &case.places) {
            present.entry(place.present.clone()).or_default().push(citation.tail());
        }
        // It gives the new path too, and not just an end that the old one shares.
        let tells_of_move = |from: &str, to: &String| {
            let mut written = present.get(&Some(to.clone())).into_iter().flatten();
            written.any(|it| it == to || tails(from).all(|tail| tail != *it))
        };
        for (place, lost) in zip(std::mem::take(&mut case.places), lost) {
            let to = lost.as_ref().and_then(|path| moves.get(path));
            // What git ignores is made on each machine. A short path may still lead to its file.
            let lost = lost.filter(|path| {
                let is_followed = |to| place.is_short && place.present.as_ref() == Some(to);
                !ignored.contains(path)
                    && !to.is_some_and(|to| is_followed(to) || tells_of_move(path, to))
            });
            if let Some(path) = &lost {
                let kind =
                    if to.is_some() { FindingKind::FileMoved } else { FindingKind::FileGone };
                case.add(kind, path).to = to.cloned();
            }
            case.verdict.paths.push(lost.or(place.present));
        }
    }
    Ok(())
}

fn add_lost_names(tree: &WorkTree, history: &History, cases: &mut [Case]) -> Result<()> {
    let mut sections = Vec::new();
    for Case { subject, lacked, verdict, .. } in &mut *cases {
        let gone =
            HashMap::<_, _>::from_iter(verdict.findings.iter().map(|it| (&it.target, &it.to)));
        let cited = BTreeSet::from_iter(verdict.paths.iter().flatten());
        let source = |&path: &&String| {
            let now = gone.get(path).map_or(Some(path), |to| to.as_ref())?;
            Some(Source { cited: path.clone(), now: now.clone() })
        };
        let mut sources = Vec::from_iter(cited.iter().filter_map(source));
        if gone.values().any(|to| to.is_some()) {
            *lacked = names::lacked(tree, subject, sources.iter().map(|it| it.now.as_str()));
        }
        sources.retain(|source| !lacked.is_empty() && tree.is_code(&source.now));
        // An earlier text cited such a file where it was before it moved.
        for file in subject.seen_files().iter().filter(|file| !cited.contains(&file.path)) {
            if let Some(first) = sources.first()
                && !tree.has(&file.path)?
            {
                let now = if cited.len() == 1 { &first.now } else { &file.path };
                sources.push(Source { cited: file.path.clone(), now: now.clone() });
            }
        }
        sections.push((*subject, std::mem::take(lacked), sources));
    }
    let lost = names::lost(tree, history, &sections)?;
    let folders = names::of_folders(tree, lost.iter().flat_map(|it| it.keys().copied()).collect())?;
    for (case, lost) in zip(cases, lost) {
        for (name, file) in lost.into_iter().filter(|(name, _)| !folders.contains(name)) {
            case.add(FindingKind::NameGone, name).file = Some(file);
        }
    }
    Ok(())
}

fn add_changes(tree: &WorkTree, history: &History, cases: &mut [Case]) -> Result<()> {
    let mut baselines = Vec::new();
    for (at, Case { subject, verdict, .. }) in cases.iter().enumerate() {
        // A file that more is said of needs no hint.
        let named = verdict.findings.iter().map(|it| it.file.as_ref().unwrap_or(&it.target));
        let named = HashSet::<_>::from_iter(named);
        for path in verdict.paths.iter().flatten().filter(|path| !named.contains(path)) {
            let then =
                subject.seen_hash(path).or_else(|| history.version_at(path, subject.written?));
            baselines.extend(then.map(|hash| (at, path.clone(), hash)));
        }
    }
    let now = tree.hashes(baselines.iter().map(|(_, path, _)| path.as_str()))?;
    for (at, path, then) in &baselines {
        if now.get(path.as_str()).is_some_and(|now| now != then) {
            cases[*at].add(FindingKind::CodeChanged, path);
        }
    }
    Ok(())
}

/// Where the tree lacks a branch's work on a file, it is no news that the file differs. What the
/// tree has lost of a file that was there before the branch is still a finding.
fn add_branches(tree: &WorkTree, cases: &mut [Case]) -> Result<()> {
    let findings = cases.iter().flat_map(|case| &case.verdict.findings);
    let moves = findings.filter_map(|it| Some((it.target.clone(), it.to.clone()?))).collect();
    let subjects = Vec::from_iter(cases.iter().map(|case| case.subject));
    for (case, work) in zip(cases, lacking(tree, &subjects, &moves)?) {
        let files = HashSet::<_>::from_iter(work.iter().map(|(_, change)| &change.path));
        let moved = HashSet::<_>::from_iter(files.iter().filter_map(|&file| moves.get(file)));
        case.verdict.findings.retain(|finding| {
            let file = finding.file.as_ref().unwrap_or(&finding.target);
            let is_added = |(_, change): &Work| change.path == *file && change.before.is_none();
            let is_branchs = finding.is_hint() || work.iter().any(is_added);
            !is_branchs || !files.contains(file) && !moved.contains(file)
        });
        // A link to a file that only the branch has is not dead.
        let ends = work.iter().flat_map(|(_, it)| tails(&it.path).map(|tail| (tail, &it.path)));
        let ends = HashMap::<_, _>::from_iter(ends);
        for (citation, path) in zip(&case.subject.claim.mentions.citations, &mut case.verdict.paths)
        {
            *path = path.take().or_else(|| ends.get(citation.tail()).map(|&it| it.clone()));
        }
        for (branch, change) in work {
            case.add(FindingKind::OnBranch, &change.path).branch = Some(branch.name.clone());
        }
    }
    Ok(())
}
