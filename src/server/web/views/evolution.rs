//! How a page came to be: the grid, and the commits behind it.

use std::collections::HashMap;

use actix_web::{HttpResponse, get};
use askama::Template;
use futures_util::TryStreamExt;
use serde::Deserialize;

use crate::{
    model::{
        PagePath,
        api::{Commit, EvolutionQuery, PageLineage, SectionsQuery, Standing},
    },
    server::{
        blocking,
        error::{Error, Result},
        http::extract::Query,
        service::{NamedVersion, RepoAccess, View},
        web::{
            frame::{Frame, show},
            grid::{Grid, Mark, Sheet, Trace},
            text,
        },
    },
};

const MAX_REVISIONS: usize = 1000;

/// The oldest and the newest commit to show, if not all.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Stretch {
    first: String,
    last: String,
}

#[derive(Template)]
#[template(path = "evolution.html")]
struct EvolutionPage {
    frame: Frame,
    path: String,
    moved_to: Option<String>,
    grid: Grid,
    /// Those in the grid, newest first, each with the name that it moved the page from.
    commits: Vec<(Commit, Option<String>)>,
    authors: usize,
    total: usize,
    older: Option<String>,
}

struct Source {
    versions: Vec<NamedVersion>,
    lineage: PageLineage,
    trace: Trace,
    /// The newest and the oldest of the traced revisions to show.
    ends: [usize; 2],
}

#[get("/r/{id}/evolution/{path:.*}")]
pub async fn evolution(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    Query(stretch): Query<Stretch>,
) -> Result<HttpResponse> {
    let source = repo.read(async |view| read(view, &path, &stretch).await).await?;
    show(move || EvolutionPage::new(frame, path.as_str(), source)).await
}

async fn read(view: &View, path: &PagePath, stretch: &Stretch) -> Result<Source> {
    let lineage = view.sections(path, &SectionsQuery { text: false }).await?;
    let mut versions = view.versions(path).await?;
    versions.retain(|version| !version.is_removal);
    let [last, first] = [&stretch.last, &stretch.first]
        .map(|sha| find(versions.iter().map(|version| &version.commit), sha));
    let (last, first) = (last?.unwrap_or(0), first?.unwrap_or(0));

    // A stretch is traced with what came after it, so that its sections keep their present names.
    let newer = last
        .checked_sub(1)
        .filter(|_| last.max(first) >= MAX_REVISIONS || stretch.first.is_empty());
    let before = newer.map(|newer| versions[newer].commit.sha.clone());
    let query =
        EvolutionQuery { before, limit: Some(MAX_REVISIONS), follow: true, ..Default::default() };
    let (mut batches, mut trace) = (view.evolution(path, &query).await?, Trace::new());
    while let Some(batch) = batches.try_next().await? {
        trace = blocking::read(move || {
            batch.into_iter().for_each(|entry| trace.add(entry));
            Ok(trace)
        })
        .await?;
    }
    let oldest = trace.revisions.len().checked_sub(1).ok_or_else(Error::page_not_found)?;
    let place = |sha| find(trace.revisions.iter().map(|one| &one.commit), sha).ok().flatten();
    let mut ends = [place(&stretch.last).unwrap_or(0), place(&stretch.first).unwrap_or(oldest)];
    ends.sort_unstable();
    Ok(Source { versions, lineage, trace, ends })
}

fn find<'c>(mut commits: impl Iterator<Item = &'c Commit>, sha: &str) -> Result<Option<usize>> {
    if sha.is_empty() {
        return Ok(None);
    }
    let unknown = || Error::not_found("sha_not_found", format!("this page has no version {sha}"));
    commits.position(|commit| commit.sha.starts_with(sha)).map(Some).ok_or_else(unknown)
}

impl EvolutionPage {
    fn new(frame: Frame, path: &str, source: Source) -> Self {
        let Source { versions, lineage, mut trace, ends: [newest, oldest] } = source;
        trace.finish();
        let moves: HashMap<_, _> = (versions.windows(2))
            .filter(|pair| pair[0].path != pair[1].path)
            .map(|pair| (pair[0].commit.sha.as_str(), pair[1].path.as_str()))
            .collect();
        let shown = trace.revisions[newest..=oldest].iter().map(|revision| &revision.commit);
        let with_move =
            |commit: &Commit| (commit.clone(), moves.get(&*commit.sha).map(|&from| from.into()));
        let commits: Vec<_> = shown.clone().map(with_move).collect();
        let authors =
            shown.map(|commit| &commit.author).collect::<std::collections::HashSet<_>>().len();
        let older = (versions.windows(2))
            .find(|pair| pair[0].commit == trace.revisions[oldest].commit)
            .map(|pair| frame.to.stretch(path, "", &pair[1].commit.sha));
        let contested = lineage.sections.iter().filter(|one| one.standing == Standing::Contested);
        let contested = contested.map(|section| section.heading.as_str()).collect();
        let range = newest..=oldest;
        let grid = Sheet { trace: &trace, to: &frame.to, path, range, moves, contested }.draw();
        let (path, moved_to, total) = (path.to_owned(), lineage.moved_to, versions.len());
        Self { frame, path, moved_to, grid, commits, authors, total, older }
    }
}
