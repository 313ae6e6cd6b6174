//! Reads commits from git in batches of a bounded size. A large commit spans several.

use std::collections::{HashMap, VecDeque};

use crate::model::Sha;
use crate::model::lines::lone_cr_as_lf;
use crate::server::blocking::spread;
use crate::server::error::Result;
use crate::server::index::{ParsedCommit, RepoIndex, Texts};
use crate::server::store::{CommitRecord, Handle, PageChange};

const BATCH_COMMITS: usize = 1000;
/// A commit is cut by its own weight alone, so that a push and a rebuild cut it alike.
const BATCH_WEIGHT: usize = 4 << 20;
/// What a page, a section or two values of frontmatter take in memory, beside its text.
const ROW_WEIGHT: usize = 256;

pub struct Feed {
    rows: RepoIndex,
    commits: VecDeque<Sha>,
    /// The object that keeps the first commit from being compared with its parent.
    cut_by: Option<Sha>,
    /// A commit of which these changes are still to be read.
    begun: Option<(CommitRecord, VecDeque<PageChange>)>,
}

impl Feed {
    pub fn new(rows: &RepoIndex, commits: Vec<Sha>, cut_by: Option<Sha>) -> Self {
        Self { rows: rows.clone(), commits: commits.into(), cut_by, begun: None }
    }

    /// The commits that have not been read to their end.
    pub fn left(&self) -> usize {
        self.commits.len() + usize::from(self.begun.is_some())
    }

    /// Empty at the end. Only the last of a batch can be a commit that goes on in the next.
    pub fn next_batch(&mut self, git: &Handle) -> Result<Vec<ParsedCommit>> {
        let (mut reader, mut batch, mut weight) = (git.commit_reader(), Vec::new(), 0);
        while weight < BATCH_WEIGHT && batch.len() < BATCH_COMMITS {
            let (mut record, mut unread) = match self.begun.take() {
                Some(begun) => begun,
                None => {
                    let Some(commit) = self.commits.pop_front() else { break };
                    split(match self.cut_by.take() {
                        Some(object) => reader.describe_as_first(commit, object)?,
                        None => reader.describe(commit)?,
                    })
                }
            };
            let (changes, texts, part_weight) = read_part(git, &mut unread)?;
            weight += record.subject.len() + record.provenance.body.len() + part_weight;
            let is_last_part = unread.is_empty();
            self.begun = (!is_last_part).then(|| (record.clone(), unread));
            record.changes = changes;
            batch.push((record, texts, is_last_part));
        }
        Ok(spread(weight, batch, |(record, texts, is_last)| {
            self.rows.parse(record, &texts, is_last)
        }))
    }
}

/// Takes a commit's changes out, with the source of each move directly after its target.
fn split(mut record: CommitRecord) -> (CommitRecord, VecDeque<PageChange>) {
    let (sources, others): (Vec<_>, Vec<_>) =
        std::mem::take(&mut record.changes).into_iter().partition(|it| it.moved_to.is_some());
    let mut sources: HashMap<_, _> = sources.into_iter().map(|it| (it.path.clone(), it)).collect();
    let with_source = |change: PageChange| {
        let source = change.moved_from.as_ref().and_then(|path| sources.remove(path));
        std::iter::once(change).chain(source)
    };
    (record, others.into_iter().flat_map(with_source).collect())
}

/// The first changes that fill a batch, their texts and their weight. No move is cut in two.
fn read_part(
    git: &Handle,
    unread: &mut VecDeque<PageChange>,
) -> Result<(Vec<PageChange>, Vec<Texts>, usize)> {
    let (mut changes, mut all_texts, mut weight) = (Vec::new(), Vec::new(), 0);
    while let Some(change) =
        unread.pop_front_if(|next| weight < BATCH_WEIGHT || next.moved_to.is_some())
    {
        let old_blob = match (&change.moved_from, &change.moved_to) {
            (Some(_), _) => unread.front().and_then(|source| source.old_blob),
            (_, Some(_)) => None,
            _ => change.old_blob,
        };
        let texts = read_texts(git, [old_blob, change.blob])?;
        weight += texts.sides.iter().map(|text| weigh(text)).sum::<usize>();
        changes.push(change);
        all_texts.push(texts);
    }
    Ok((changes, all_texts, weight))
}

fn read_texts(git: &Handle, blobs: [Option<Sha>; 2]) -> Result<Texts> {
    let mut texts = Texts::default();
    for (side, blob) in texts.sides.iter_mut().zip(blobs) {
        match git.text(blob) {
            Ok(text) => *side = text,
            Err(error) if error.damaged_object().is_some() => texts.unreadable = blob,
            Err(error) => return Err(error),
        }
    }
    Ok(texts)
}

fn weigh(text: &str) -> usize {
    let text = lone_cr_as_lf(text);
    let frontmatter = text.split_once("\n---").map_or("", |(head, _)| head);
    let values = frontmatter.matches([',', '\n']).count();
    text.len() + ROW_WEIGHT * (1 + text.matches("\n## ").count() + values / 2)
}
