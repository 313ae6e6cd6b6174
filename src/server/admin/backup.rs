//! A backup is a folder laid out like a data root, less the index, plus a file that marks it whole.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anstream::println;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{check, reindex};
use crate::server::accounts::{Accounts, folders_in};
use crate::server::data_root::{
    BACKUP_MARKER, DataRoot, UNFINISHED_MARKER, sync_folder, write_private,
};
use crate::server::sqlite;
use crate::server::store::Store;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    #[serde(default)]
    taken_at: String,
    #[serde(default)]
    repos: Vec<String>,
    /// What is wrong with each repo that is not whole here, or is not here at all.
    #[serde(default, skip_serializing_if = "Faults::is_empty")]
    damaged: Faults,
}

type Faults = BTreeMap<String, String>;

pub async fn take(root: &DataRoot, target: &Path) -> Result<()> {
    ensure!(root.accounts().exists(), "there is no data in {}", root.path().display());
    let target = std::path::absolute(target)?;
    ensure!(is_empty(&target)?, "{} is not empty; name a new folder", target.display());
    let taken_at = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    let backup = begin(target)?;
    let (repos, mut damaged) = {
        let _no_upkeep = root.pause_upkeep()?;
        copy(root, &backup).await?
    };
    for id in folders_in(&backup.accounts()).await? {
        if !repos.contains(&id) {
            damaged.entry(id).or_insert_with_key(|id| format!("{id} has lost its folder"));
        }
    }
    // A backup is read again only when it is too late to take another.
    let (store, mut whole) = (Store::new(backup.clone()), 0);
    for id in store.list()? {
        match store.repo(&id).with(|git| git.verify()) {
            Ok(_) => whole += 1,
            Err(error) => {
                damaged.insert(id.to_string(), format!("{id} is damaged: {error}"));
            }
        }
    }
    let manifest = Manifest { format: FORMAT, taken_at, repos, damaged };
    let text = serde_json::to_string_pretty(&manifest)?;
    write_private(&backup.path().join(BACKUP_MARKER), &format!("{text}\n"))?;
    finish(&backup)?;
    println!("Backed up {whole} repo(s) and the accounts to {}", backup.path().display());
    name_faults(&manifest.damaged)
}

pub async fn restore(source: &Path, target: PathBuf) -> Result<()> {
    let manifest = fs::read(source.join(BACKUP_MARKER)).with_context(|| {
        format!("{} is not a finished backup: cannot read {BACKUP_MARKER}", source.display())
    })?;
    let Manifest { format, taken_at, repos, damaged } =
        serde_json::from_slice(&manifest).with_context(|| format!("{BACKUP_MARKER} is damaged"))?;
    if format > FORMAT {
        bail!("the backup has format {format}, and this ctxd knows only {FORMAT}; upgrade ctxd");
    }
    ensure!(
        is_empty(&target)?,
        "the data root {} is not empty; move it aside, or set CONTEXO_DATA_ROOT to a new folder",
        target.display()
    );
    let backup = DataRoot::read_only(std::path::absolute(source)?)?;
    let root = begin(target)?;
    let (copied, faults) = copy(&backup, &root).await?;
    // Only what was known to be damaged when the backup was taken may be so now.
    if let Some((_, fault)) = faults.iter().find(|(id, _)| !damaged.contains_key(*id)) {
        bail!("{fault}");
    }
    if let Some(lost) = repos.iter().find(|id| !copied.contains(id)) {
        bail!("the backup has lost the repo {lost}");
    }
    let failed = [reindex::rebuild(&root).await?, check::failures(&root).await?].concat();
    if let Some(name) = failed.iter().find(|name| !damaged.contains_key(*name)) {
        bail!("the backup's {name} is damaged");
    }
    // One that was revoked since would come back, and those in use have newer tokens anyway.
    let accounts = Accounts::open(&root).await?;
    accounts.end_all_grants().await?;
    accounts.close().await;
    finish(&root)?;
    println!("Restored the backup of {taken_at} to {}", root.path().display());
    name_faults(&damaged)
}

fn name_faults(faults: &Faults) -> Result<()> {
    let lines: String = faults.values().map(|fault| format!("\n  {fault}")).collect();
    ensure!(faults.is_empty(), "{} repo(s) are not whole in the backup:{lines}", faults.len());
    Ok(())
}

/// Returns the ids of the repos that were copied, and why the others were not.
async fn copy(from: &DataRoot, to: &DataRoot) -> Result<(Vec<String>, Faults)> {
    // The accounts first: every repo that they name is on disk by then.
    if from.path().join(BACKUP_MARKER).exists() {
        fs::copy(from.accounts(), to.accounts()).context("cannot copy the accounts")?;
    } else {
        sqlite::snapshot(&from.accounts(), &to.accounts())
            .await
            .context("cannot copy the accounts")?;
    }
    fs::File::open(to.accounts())?.sync_all()?;
    for (secret, copy) in std::iter::zip(from.secrets(), to.secrets()) {
        if secret.exists() {
            write_private(&copy, &fs::read_to_string(secret)?)?;
        }
    }
    let (source, target) = (Store::new(from.clone()), Store::new(to.clone()));
    let mut repos = source.list()?;
    repos.sort();
    let (mut copied, mut faults) = (Vec::new(), Faults::new());
    for id in &repos {
        match target.stage_mirror(&source.repo(id)) {
            Ok(staged) => {
                target.publish(staged, id)?;
                copied.push(id.to_string());
            }
            Err(error) => {
                faults.insert(id.to_string(), format!("cannot copy {id}: {error}"));
            }
        }
    }
    Ok((copied, faults))
}

/// Marks a new folder, so that no server starts on half a copy.
fn begin(path: PathBuf) -> Result<DataRoot> {
    let root = DataRoot::open(path)?;
    write_private(&root.path().join(UNFINISHED_MARKER), "")?;
    Ok(root)
}

fn finish(root: &DataRoot) -> Result<()> {
    fs::remove_file(root.path().join(UNFINISHED_MARKER))?;
    sync_folder(root.path())?;
    Ok(root.path().parent().map_or(Ok(()), sync_folder)?)
}

fn is_empty(folder: &Path) -> Result<bool> {
    if !folder.exists() {
        return Ok(true);
    }
    let mut entries =
        folder.read_dir().with_context(|| format!("cannot use {}", folder.display()))?;
    // A new ext4 volume comes with this one.
    Ok(entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == "lost+found")))
}
