use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, slice};

use anstream::println;
use anyhow::{Context, Result, ensure};

use super::reindex;
use crate::model::picture::{Kind, purge_text};
use crate::model::render::one_line;
use crate::model::secret::{MASK, Purged};
use crate::model::{RepoId, decode};
use crate::server::accounts::{Accounts, Directory};
use crate::server::data_root::DataRoot;
use crate::server::index::Index;
use crate::server::meaning::remove_vectors;
use crate::server::store::{Redaction, Store, blob_id};

/// A shorter text would be found where it is no secret.
const MIN_CHARS: usize = 8;
const MAX_BYTES: usize = 64 << 10;
const LISTED_PATHS: usize = 20;

const OUT_OF_REACH: &str = "\
This does not reach:
  - backups, snapshots and the disk's free blocks; take a new backup, and destroy the older ones
  - git clones and mirrors; clone again
  - checkouts until their next pull, and the transcripts that agents' hosts keep
  - the text in another letter case or encoding, such as base64; purge that too
  - whoever has read it; rotate the key";

const PICTURE_OUT_OF_REACH: &str = "\
This does not reach:
  - backups, snapshots and the disk's free blocks; take a new backup, and destroy the older ones
  - git clones and mirrors, the project that it was imported from, and the caches of browsers
  - other versions of the picture, which have other bytes; purge those too
  - whoever has seen it; rotate the key";

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_name = "ID")]
    repo: RepoId,
    /// A file with the text and nothing else; a line end after it does not count
    #[arg(long, value_name = "FILE", required_unless_present = "picture_file")]
    text_file: Option<PathBuf>,
    /// A copy of a picture, to take that out of every commit instead
    #[arg(long, value_name = "FILE", conflicts_with = "text_file")]
    picture_file: Option<PathBuf>,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, root: &DataRoot) -> Result<()> {
    let is_picture = args.picture_file.is_some();
    let file = args.picture_file.as_ref().or(args.text_file.as_ref()).context("name a file")?;
    let text = if is_picture { read_picture(file) } else { read_text(file) };
    let text = text.with_context(|| format!("cannot use {}", file.display()))?;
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
    let copy = is_found.then(|| store.stage_purged(&git, &text, &purged)).transpose()?;
    let (staged, found) = copy.unzip();
    if !args.dry_run {
        // Git goes last, and these are done whatever it holds: they may have what was deleted from it.
        accounts.scrub(&args.repo, slice::from_ref(&purged)).await?;
        Index::create(&root.index()).await?.close().await;
        remove_vectors(&root.vectors(&record.folder))?;
        store.clear_staging_but(staged.as_ref())?;
        let packs = found.iter().flat_map(|found| &found.packs);
        let deleted =
            Vec::from_iter(packs.filter(|(old, _)| record.deleted_packs.contains_key(old)));
        for (old, new) in &deleted {
            accounts.delete_pack(&args.repo, **new, Some(record.deleted_packs[old])).await?;
        }
        staged.map_or(Ok(()), |staged| store.replace(&record.folder, staged))?;
        for (old, _) in deleted {
            accounts.delete_pack(&args.repo, *old, None).await?;
        }
    }
    accounts.close().await;
    match &found {
        Some(found) => report(&args, found),
        None if is_picture => {
            println!("No file of {} has those very bytes, so its history is unchanged.", args.repo);
        }
        None => {
            println!(
                "No file, message or pack of {} holds that text, so its history is unchanged.",
                args.repo
            );
            if text.trim() != text {
                println!(
                    "The text starts or ends with a space or a blank line. If that is no part of it, take it out and try again."
                );
            }
        }
    }

    let is_elsewhere = name_other_holders(&directory, &args.repo, &store, &purged);
    drop(alone);
    if !args.dry_run {
        reindex::rebuild(root).await?;
        let is_left =
            !is_elsewhere && (has(&root.accounts(), &text)? || has(&root.index(), &text)?);
        ensure!(
            !is_left,
            "the databases still hold the text, as a user's or a repo's name, or as a path of several \
         folders; for a path, purge what stands between two of its slashes\n{OUT_OF_REACH}"
        );
    }
    println!("{}", if is_picture { PICTURE_OUT_OF_REACH } else { OUT_OF_REACH });
    Ok(())
}

/// Says whether there is one.
fn name_other_holders(directory: &Directory, own: &RepoId, store: &Store, purged: &Purged) -> bool {
    let mut has_named = false;
    for (id, other) in directory.records().filter(|(id, other)| other.has_data() && *id != own) {
        match store.repo(&other.folder).with(|git| git.holds(purged)) {
            Ok(false) => continue,
            Ok(true) => println!("The repo {id} holds it too; purge that one as well."),
            Err(error) => println!("The repo {id} could not be searched: {error}"),
        }
        has_named = true;
    }
    has_named
}

/// The index can be larger than memory.
fn has(file: &Path, text: &str) -> io::Result<bool> {
    let (mut file, mut window) = (fs::File::open(file)?, Vec::new());
    while file.by_ref().take(8 << 20).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, text.as_bytes()).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(text.len()));
    }
    Ok(false)
}

/// The text that stands for it.
fn read_picture(file: &Path) -> Result<String> {
    let bytes = fs::read(file)?;
    // An imported history may have one that is too large to be served.
    Kind::binary(&bytes).map_or_else(|| Kind::of(&bytes), Ok).map_err(anyhow::Error::msg)?;
    Ok(purge_text(blob_id(&bytes)?))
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

fn report(args: &Args, found: &Redaction) {
    let Redaction { is_of_picture, versions, paths, pictures, messages, commits, packs, malformed } =
        found;
    let [put, took] = if args.dry_run { ["Would put", "Would take"] } else { ["Put", "Took"] };
    match is_of_picture {
        true => println!("{took} the picture out of every commit of {}:", args.repo),
        false => println!(
            "{put} {MASK} in {versions} version(s) of {} file(s), {messages} message(s) and {} pack(s) of {}:",
            paths.len(),
            packs.len(),
            args.repo
        ),
    }
    for path in paths.iter().take(LISTED_PATHS) {
        println!("  {}", one_line(path));
    }
    if paths.len() > LISTED_PATHS {
        println!("  and {} more", paths.len() - LISTED_PATHS);
    }
    for path in pictures {
        let why =
            if *is_of_picture { "" } else { " has it among its bytes, so that version goes whole" };
        println!("  {}{why}", one_line(path));
    }
    for path in malformed {
        println!(
            "  the frontmatter of {} is no longer valid YAML; quote the redacted value",
            one_line(path)
        );
    }
    for (old, new) in packs {
        println!("  pack {} becomes {}", old.short(), new.short());
    }
    println!(
        "That gives {commits} commit(s) new shas, beside their old ones, and drops the objects that no commit leads to."
    );
}
