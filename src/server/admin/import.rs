use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{progress::index_repo, takeover};
use crate::{
    model::RepoId,
    server::{
        accounts::{Accounts, User},
        data_root::DataRoot,
        index::Index,
        service,
        store::{Source, StagedRepo, Store},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// A Contexo data root, or with --repo a git repository; it is only read
    dir: PathBuf,
    /// The id that the git repository gets
    #[arg(long, value_name = "ID")]
    repo: Option<RepoId>,
    /// The user who will own it; without one, only administrators and the shared key reach it
    #[arg(long, value_name = "EMAIL", requires = "repo")]
    owner: Option<String>,
}

pub async fn run(args: Args, root: &DataRoot) -> Result<()> {
    let accounts = Accounts::open(root).await?;
    let no_server = root.lock().ok();
    // An index that a running server has open is that server's to replace.
    let index = match no_server {
        Some(_) => Index::open(&root.index()).await?,
        None => Index::open_as_is(&root.index()).await?,
    };
    let imported = match &args.repo {
        Some(id) => one_repo(&args.dir, id, args.owner.as_deref(), root, &accounts, &index).await,
        None => takeover::run(&args.dir, root, &accounts, &index, no_server.is_some()).await,
    };
    index.close().await;
    accounts.close().await;
    imported
}

async fn one_repo(
    from: &Path,
    id: &RepoId,
    owner: Option<&str>,
    root: &DataRoot,
    accounts: &Accounts,
    index: &Index,
) -> Result<()> {
    let directory = accounts.directory().await?;
    let owner = owner.map(|email| super::find_user(&directory, email)).transpose()?;
    if let Some(taken) =
        directory.repos().find(|other| other.as_str().eq_ignore_ascii_case(id.as_str()))
    {
        bail!("repo already exists: {taken}");
    }
    let store = Store::new(root.clone());
    let staged = store.stage_copy(&Source::open(from)?)?;
    println!("Imported {}", adopt(accounts, &store, index, staged, id, owner).await?);
    Ok(())
}

/// Indexes a copy and makes it a repo, and says what it holds.
pub async fn adopt(
    accounts: &Accounts,
    store: &Store,
    index: &Index,
    staged: StagedRepo,
    id: &RepoId,
    owner: Option<&User>,
) -> Result<String> {
    // Indexing reads every page, so a source with missing objects fails before anyone sees it.
    let summary = index_repo(index, id, &staged.repo()).await;
    if summary.is_err() {
        index.forget(id).await?;
    }
    let summary = summary.with_context(|| format!("cannot read the history of {id}"))?;
    service::register(accounts, store, staged, id, owner).await?;
    Ok(summary)
}
