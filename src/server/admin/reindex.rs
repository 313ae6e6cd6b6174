use anstream::println;
use anyhow::{Result, ensure};

use super::progress::index_repo;
use crate::server::data_root::DataRoot;
use crate::server::index::Index;
use crate::server::store::Store;

pub async fn run(root: &DataRoot) -> Result<()> {
    let failed = rebuild(root).await?;
    ensure!(
        failed.is_empty(),
        "cannot index all of {}; the other repos are done",
        failed.join(", ")
    );
    Ok(())
}

/// Returns the repos that could not be indexed.
pub async fn rebuild(root: &DataRoot) -> Result<Vec<String>> {
    let _lock = root.lock()?;
    let (store, index) = (Store::new(root.clone()), Index::create(&root.index()).await?.alone());
    let (mut repos, mut failed) = (store.list()?, Vec::new());
    repos.sort();
    for id in &repos {
        match index_repo(&index, id, &store.repo(id)).await {
            Ok(summary) => println!("Indexed {summary}"),
            Err(error) => {
                println!("FAILED  {id}: {error}");
                failed.push(id.to_string());
            }
        }
    }
    index.compact().await;
    index.close().await;
    Ok(failed)
}
