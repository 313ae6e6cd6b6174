use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};

use crate::model::RepoId;
use crate::server::index::{Gap, Index};
use crate::server::service::{Indexed, catch_up};
use crate::server::store::GitRepo;

/// Indexes a repo, with a progress bar if there is a terminal, and says what it then holds.
/// Fails if an object is damaged, though all the rest may have been indexed.
pub async fn index_repo(index: &Index, id: &RepoId, git: &GitRepo) -> Result<String> {
    index_as(index, id, id, git).await
}

/// The same, with the rows kept under `name`.
pub async fn index_as(index: &Index, name: &RepoId, id: &RepoId, git: &GitRepo) -> Result<String> {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} commits, {eta} left");
    let bar = ProgressBar::no_length()
        .with_style(style.expect("the template is valid"))
        .with_prefix(id.to_string());
    let indexed = catch_up(index, name, git, &|done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    })
    .await;
    bar.finish_and_clear();
    let Indexed { rows, head, gaps } = indexed?;
    if !gaps.is_empty() {
        bail!("{}", gaps.iter().map(describe).collect::<Vec<_>>().join("; "));
    }
    let commits = head.map_or(0, |head| head.seq);
    Ok(format!("{id}: {commits} commit(s), {} page(s)", rows.page_count().await?))
}

fn describe(Gap { object, page }: &Gap) -> String {
    match page {
        Some(page) => format!("the object {object}, a version of {page}, is damaged or missing"),
        None => {
            format!("the object {object} is damaged or missing, and hides the history before it")
        }
    }
}
