use std::{thread, time::Duration};

use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    model::RepoId,
    server::{error::Result, index::Index, service::catch_up, store::GitRepo},
};

/// SQLite keeps no queue for its write lock: a process that waits looks again up to 100 ms later.
const SERVERS_TURN: Duration = Duration::from_millis(110);

#[derive(PartialEq)]
pub enum Pace {
    Full,
    /// Pauses between batches, so that no push waits for more than one.
    BesideServer,
}

/// Indexes a repo, with a progress bar if there is a terminal, and says what it then holds.
pub async fn index_repo(index: &Index, id: &RepoId, git: &GitRepo, pace: Pace) -> Result<String> {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} commits, {eta} left");
    let bar = ProgressBar::no_length()
        .with_style(style.expect("the template is valid"))
        .with_prefix(id.to_string());
    let indexed = catch_up(index, id, git, |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        if pace == Pace::BesideServer && done < total {
            thread::sleep(SERVERS_TURN);
        }
    })
    .await;
    bar.finish_and_clear();
    let (rows, head) = indexed?;
    Ok(format!(
        "{id}: {} commit(s), {} page(s)",
        head.map_or(0, |head| head.seq),
        rows.page_count().await?
    ))
}
