use std::path::{Path, PathBuf};

use anstream::{eprintln, println};
use anyhow::{Result, bail};

use super::takeover;
use super::target::Target;
use crate::model::RepoId;
use crate::model::render::one_line;
use crate::server::accounts::Accounts;
use crate::server::data_root::DataRoot;
use crate::server::index::Index;
use crate::server::store::{ShownFiles, Source, Store};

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
        Some(_) => Index::open(&root.index()).await?.alone(),
        None => Index::open_as_is(&root.index()).await?.beside_server(),
    };
    let store = Store::new(root.clone());
    let target = Target { root, store, accounts, index, alone: no_server.is_some() };
    let index_bytes = || root.index().metadata().map_or(0, |file| file.len());
    let bytes_before = index_bytes();
    let imported = match &args.repo {
        Some(id) => one_repo(&args.dir, id, args.owner.as_deref(), &target).await,
        None => takeover::run(&args.dir, &target).await,
    };
    // Only then does it cost no more than the import, and keep no push waiting.
    if target.alone && index_bytes() > 2 * bytes_before {
        target.index.compact().await;
    }
    target.index.close().await;
    target.accounts.close().await;
    imported
}

async fn one_repo(from: &Path, id: &RepoId, owner: Option<&str>, into: &Target<'_>) -> Result<()> {
    let directory = into.accounts.directory().await?;
    let owner = owner.map(|email| super::find_user(&directory, email)).transpose()?;
    if let Some((taken, _)) =
        directory.records().find(|(other, _)| other.as_str().eq_ignore_ascii_case(id.as_str()))
    {
        bail!("repo already exists: {taken}");
    }
    let source = Source::open(from)?;
    let staged = into.store.stage_copy(&source)?;
    let others = source.others();
    if let Ok(others) = &others {
        others.add_pages_to(&staged.repo())?;
    }
    let pictures = staged.repo().add_shown_files();
    println!("Imported {}", into.adopt(staged, id, owner).await?);
    match others {
        Ok(others) => {
            others.left_out.iter().for_each(|fault| println!("  left out: {fault}"));
            let copied = pictures.as_ref().map_or(0, |pictures| pictures.copied.len());
            if let count @ 1.. = others.not_markdown.saturating_sub(copied) {
                println!("  left out: {count} file(s) that are not markdown");
            }
            if let count @ 1.. = others.notes.len() {
                println!("  one commit was added, with pages for {count} .mdx and .mdc file(s)");
            }
        }
        Err(error) => eprintln!("warning: cannot list the files that are not pages: {error}"),
    }
    match pictures {
        Ok(pictures) => report_pictures(&pictures),
        Err(error) => eprintln!("warning: cannot bring in the pictures: {error}"),
    }
    eprintln!(
        "warning: the data root now holds the whole history of {}, with its code and its other branches. Members see only the pages and their pictures, but with every old version. 'ctx import' takes just the present text.",
        from.display()
    );
    Ok(())
}

fn report_pictures(ShownFiles { count, unfit, unfound, .. }: &ShownFiles) {
    for (name, why) in unfit.iter().chain(&unfound.missing) {
        println!("  left out: the picture {}: {}", one_line(name), one_line(why));
    }
    if let count @ 1.. = unfound.elsewhere.len() {
        println!("  left out: {count} picture(s) on other hosts");
    }
    if *count > 0 {
        println!("  {count} picture(s) came with the pages");
    }
}
