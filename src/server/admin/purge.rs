use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::reindex;
use crate::model::render::one_line;
use crate::model::secret::{MASK, Purged, redact};
use crate::model::{RepoId, decode};
use crate::server::accounts::Accounts;
use crate::server::data_root::DataRoot;
use crate::server::index::Index;
use crate::server::store::{Redaction, Store};

/// A shorter text would be found where it is no secret.
const MIN_CHARS: usize = 8;
const MAX_BYTES: usize = 64 << 10;
const LISTED_PATHS: usize = 20;

const OUT_OF_REACH: &str = "\
This does not reach:
  - backups, snapshots and the disk's free blocks; take a new backup, and destroy the older ones
  - git clones and mirrors; clone again
  - checkouts until their next pull, and the runs in their .ctx/ folders
  - whoever has read it; rotate the key";

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_name = "ID")]
    repo: RepoId,
    /// A file with the text and nothing else; a line end after it does not count
    #[arg(long, value_name = "FILE")]
    text_file: PathBuf,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, root: &DataRoot) -> Result<()> {
    let text = read_text(&args.text_file)
        .with_context(|| format!("cannot use {}", args.text_file.display()))?;
    let purged = Purged::new(&text, getrandom::u32()?);
    let alone = (
        root.lock()?,
        root.try_upkeep()?.context("a backup or a check is running; let it end first")?,
    );
    let (accounts, store) = (Accounts::open(root).await?, Store::new(root.clone()));
    let directory = accounts.directory().await?;
    let record = super::find_repo(&directory, &args.repo)?;

    let git = store.repo(&record.folder);
    let is_found = git.with(|git| git.holds(&purged))?;
    if is_found {
        let (staged, found) = store.stage_purged(&git, &text, &purged)?;
        if !args.dry_run {
            // All else comes first, so that a repo which is free of the text means the work is done.
            for (old, new) in &found.packs {
                if let Some(&erase_at) = record.deleted_packs.get(old) {
                    accounts.delete_pack(&args.repo, *new, Some(erase_at)).await?;
                }
            }
            accounts.scrub(std::slice::from_ref(&purged)).await?;
            Index::create(&root.index()).await?.close().await;
            store.clear_staging_but(&staged)?;
            store.replace(&record.folder, staged)?;
        }
        report(&args, &found);
    } else {
        println!("Nothing in {} holds that text, so nothing was changed.", args.repo);
    }
    accounts.close().await;

    for (id, other) in
        directory.records().filter(|(id, other)| other.has_data() && **id != args.repo)
    {
        match store.repo(&other.folder).with(|git| git.holds(&purged)) {
            Ok(false) => {}
            Ok(true) => println!("The repo {id} holds it too; purge that one as well."),
            Err(error) => println!("The repo {id} could not be searched: {error}"),
        }
    }
    drop(alone);
    if is_found && !args.dry_run {
        reindex::rebuild(root).await?;
        if redact(&[purged], &fs::read(root.accounts())?).is_some() {
            println!("The accounts still hold it, as the name or the address of a user or a repo.");
        }
    }
    println!("{OUT_OF_REACH}");
    Ok(())
}

fn read_text(file: &Path) -> Result<String> {
    let bytes = fs::read(file)?;
    let text = decode(&bytes)?;
    let text = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text);
    ensure!(
        text.trim().chars().count() >= MIN_CHARS,
        "the text must have at least {MIN_CHARS} characters"
    );
    ensure!(text.len() <= MAX_BYTES, "the text must have at most {MAX_BYTES} bytes");
    Ok(text.to_owned())
}

fn report(args: &Args, Redaction { versions, paths, messages, commits, packs }: &Redaction) {
    let verb = if args.dry_run { "Would put" } else { "Put" };
    println!(
        "{verb} {MASK} in {versions} version(s) of {} file(s), {messages} message(s) and {} pack(s) of {}:",
        paths.len(),
        packs.len(),
        args.repo
    );
    for path in paths.iter().take(LISTED_PATHS) {
        println!("  {}", one_line(path));
    }
    if paths.len() > LISTED_PATHS {
        println!("  and {} more", paths.len() - LISTED_PATHS);
    }
    for (old, new) in packs {
        println!("  pack {} becomes {}", old.short(), new.short());
    }
    println!(
        "That gives {commits} commit(s) new shas, beside their old ones, and drops the objects that no commit leads to."
    );
}
