//! Files whose parent is stale: merged if the sender asked for that, and otherwise described.

use std::future::ready;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::TryStreamExt;

use super::judge::{Stale, Verdict};
use super::validate::{Action, ValidFile, ValidPush};
use crate::model::Sha;
use crate::model::api::{Code, Conflict, MAX_PAGE_BYTES};
use crate::model::merge::{Part, merge};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::service::batches::batches;
use crate::server::service::{Batches, View};
use crate::server::store::{Body, GitRepo, Handle};

/// The merged texts of one push are in memory together, so they may outgrow what was sent by only
/// this much. The files that are left then conflict, and the sender can merge them.
const MERGE_GROWTH_BYTES: usize = 32 << 20;

/// The files of a push that conflict. Their texts may be far larger than the push, so they are read
/// only as they are sent.
pub struct Conflicts {
    git: GitRepo,
    files: Vec<(ValidFile, Stale)>,
}

impl Conflicts {
    pub(super) fn among(view: &View, push: &ValidPush, verdicts: &[Verdict]) -> Self {
        let files = stale_files(push, verdicts)
            .map(|(_, file, stale)| (ValidFile { content: None, ..file }, stale));
        Self { git: view.git.clone(), files: files.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Fails if describing them would. A push that has landed must not end in an error.
    pub(super) async fn check(&self) -> Result<()> {
        self.describe().try_for_each(|_| ready(Ok(()))).await
    }

    pub fn describe(&self) -> Batches<Conflict> {
        batches(&self.git, self.files.clone(), |git, (file, stale)| {
            let conflict = describe(git, file, stale)?;
            let ancestor = conflict.ancestor_content.as_ref().map_or(0, String::len);
            let bytes = conflict.path.len() + conflict.current_content.len() + ancestor;
            Ok((conflict, bytes))
        })
    }
}

/// Replaces each conflict that merges cleanly. The caller holds the repo's write lock, so racing
/// writers each merge with what the one before them left, and none has to retry.
pub async fn merge_all(view: &View, push: &ValidPush, verdicts: &mut [Verdict]) -> Result<()> {
    let (git, files) = (view.git.clone(), Vec::from_iter(stale_files(push, verdicts)));
    if files.is_empty() {
        return Ok(());
    }
    let merge_each = move |git: &Handle| -> Result<Vec<_>> {
        let (mut merged, mut growth) = (Vec::new(), 0);
        for (at, file, stale) in files {
            let sent = file.bytes();
            let verdict = try_merge(git, file, stale)?;
            growth += match &verdict {
                Verdict::Write { content: Body::Text(text), .. } => text.len().saturating_sub(sent),
                Verdict::AlreadyThere { merged: Some(text), .. } => text.len().saturating_sub(sent),
                _ => 0,
            };
            if growth > MERGE_GROWTH_BYTES {
                break;
            }
            merged.push((at, verdict));
        }
        Ok(merged)
    };
    for (at, verdict) in blocking::write_of(push.bytes(), move || git.with(merge_each)).await? {
        verdicts[at] = verdict;
    }
    Ok(())
}

/// Each with its place in the push.
fn stale_files(
    push: &ValidPush,
    verdicts: &[Verdict],
) -> impl Iterator<Item = (usize, ValidFile, Stale)> {
    verdicts.iter().enumerate().filter_map(|(at, verdict)| match verdict {
        Verdict::Conflict(stale) => Some((at, push.files[at].clone(), Stale::clone(stale))),
        _ => None,
    })
}

fn try_merge(git: &Handle, file: ValidFile, stale: Stale) -> Result<Verdict> {
    if stale.is_replaced {
        return Ok(Verdict::Conflict(stale.into()));
    }
    // Text that is not UTF-8 would not come back byte for byte, so it is never merged.
    let text = |blob: Option<Sha>| {
        blob.map_or(Ok(None), |blob| git.blob(blob).map(|bytes| String::from_utf8(bytes).ok()))
    };
    let (Some(base), Some(theirs), Action::Put | Action::MoveFrom(_)) =
        (text(stale.ancestor)?, text(stale.current.blob)?, &file.action)
    else {
        return Ok(Verdict::Conflict(stale.into()));
    };
    let mine = file.content.as_ref().map_or(&base, |content| &content.text);
    let moved_from = (stale.current.path != file.path).then(|| stale.current.path.clone());
    Ok(match merge(&base, &theirs, mine) {
        Ok(text) if text.len() > MAX_PAGE_BYTES => {
            let message =
                format!("merged, {} would be over the limit of {MAX_PAGE_BYTES} bytes", file.path);
            return Err(Code::PageTooLarge.error(message).about(file.path));
        }
        Ok(text) if text == theirs && moved_from.is_none() => {
            Verdict::AlreadyThere { sha: stale.current.commit.sha, merged: Some(text) }
        }
        Ok(text) => Verdict::Write {
            content: Body::Text(Arc::new(text)),
            is_new: moved_from.is_some(),
            moved_from,
            merged: true,
        },
        Err(clashes) => {
            let clashes = Some(clashes.into_iter().map(|clash| clash.part).collect());
            Verdict::Conflict(Stale { clashes, ..stale }.into())
        }
    })
}

fn describe(
    git: &Handle,
    file: ValidFile,
    Stale { current, ancestor, is_replaced, clashes }: Stale,
) -> Result<Conflict> {
    let encoded = |blob: Option<Sha>| {
        blob.map(|blob| git.blob(blob).map(|bytes| BASE64_STANDARD.encode(bytes))).transpose()
    };
    let (mut sections, mut fields) = (Vec::new(), Vec::new());
    for part in clashes.iter().flatten().cloned() {
        match part {
            Part::Section(heading) => sections.push(heading),
            Part::Field(name) => fields.push(name),
        }
    }
    Ok(Conflict {
        path: file.path.clone(),
        current_sha: Some(current.commit.sha),
        current_content: encoded(current.blob)?.unwrap_or_default(),
        expected_parent_sha: file.parent,
        // Two different pages have no common ancestor to merge from.
        ancestor_content: encoded(ancestor.filter(|_| !is_replaced))?,
        replaced: is_replaced,
        moved_from: (current.path != file.path).then_some(current.path),
        deleted: current.blob.is_none(),
        moved_to: current.moved_to,
        sections: clashes.is_some().then_some(sections),
        fields: clashes.is_some().then_some(fields),
    })
}
