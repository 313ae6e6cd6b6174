use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::progress::index_repo;
use crate::{
    model::RepoId,
    server::{accounts::Accounts, data_root::DataRoot, index::Index, service, store::Store},
};

#[derive(clap::Args)]
pub struct Args {
    /// A git repository, bare or not; it is only read
    dir: PathBuf,
    /// The new repo's id
    #[arg(long, value_name = "ID")]
    repo: RepoId,
    /// The user who will own it; without one, only administrators and the shared key reach it
    #[arg(long, value_name = "EMAIL")]
    owner: Option<String>,
}

pub async fn run(args: Args, root: &DataRoot) -> Result<()> {
    let accounts = Accounts::open(root).await?;
    let directory = accounts.directory().await?;
    let owner =
        args.owner.as_deref().map(|email| super::find_user(&directory, email)).transpose()?;
    if let Some(taken) =
        directory.repos().find(|id| id.as_str().eq_ignore_ascii_case(args.repo.as_str()))
    {
        bail!("repo already exists: {taken}");
    }
    let store = Store::new(root.clone());
    let staged = store.stage_copy(&args.dir)?;
    // An index that a running server has open is that server's to replace.
    let index = match root.lock() {
        Ok(_no_server) => Index::open(&root.index()).await?,
        Err(_) => Index::open_as_is(&root.index()).await?,
    };
    // Indexing reads every page, so a source with missing objects fails before anyone sees it.
    let summary = index_repo(&index, &args.repo, &staged.repo()).await;
    if summary.is_err() {
        index.forget(&args.repo).await?;
    }
    let summary =
        summary.with_context(|| format!("cannot read the history of {}", args.dir.display()))?;
    service::register(&accounts, &store, staged, &args.repo, owner).await?;
    index.close().await;
    accounts.close().await;
    println!("Imported {summary}");
    Ok(())
}
