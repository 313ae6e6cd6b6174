use anyhow::{Context, Result};

use super::progress::{Pace, index_repo};
use crate::server::{data_root::DataRoot, index::Index, store::Store};

pub async fn run(root: &DataRoot) -> Result<()> {
    let _lock = root.lock()?;
    let (store, index) = (Store::new(root.clone()), Index::create(&root.index()).await?);
    let mut repos = store.list()?;
    repos.sort();
    for id in &repos {
        let summary = index_repo(&index, id, &store.repo(id), Pace::Full)
            .await
            .with_context(|| format!("cannot index {id}"))?;
        println!("Indexed {summary}");
    }
    index.close().await;
    Ok(())
}
