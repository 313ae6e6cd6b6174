//! What changed between two versions of a page, section by section.

use std::collections::HashSet;

use actix_web::{HttpResponse, get};
use askama::Template;

use crate::model::api::{Code, Commit, DiffQuery, NamedVersion, PageQuery};
use crate::model::diff::SectionDiff;
use crate::model::lineage::diff_by_lineage;
use crate::model::page::Retirement;
use crate::model::{CommitName, PagePath, Sha};
use crate::server::error::{Error, Result};
use crate::server::http::extract::Query;
use crate::server::service::{RepoAccess, View};
use crate::server::web::frame::{Frame, show};
use crate::server::web::links::FROM_NOTHING;
use crate::server::web::patch::Allowance;
use crate::server::web::sections::Sections;
use crate::server::web::text;

/// How many versions on each side of the shown ones the menus offer.
const MENU_REACH: usize = 500;

#[derive(Template)]
#[template(path = "diff.html")]
struct DiffPage {
    frame: Frame,
    path: String,
    title: String,
    /// `None` if the page did not exist.
    from: Option<Sha>,
    to: Option<Sha>,
    was_reversed: bool,
    menu: Vec<Commit>,
    /// Those that made the difference, newest first.
    commits: Vec<Commit>,
    /// The page's names on the two sides, if they differ.
    moved: Option<[String; 2]>,
    older: Option<String>,
    newer: Option<String>,
    /// The new side, if the page exists there.
    readable: Option<Sha>,
    sections: Sections,
    retired: Option<Retirement>,
}

struct Source {
    title: String,
    versions: Vec<NamedVersion>,
    /// `None` if there is nothing on the old side.
    diff: Option<SectionDiff>,
    /// Among the versions, the one that each side has.
    ends: [Option<usize>; 2],
    was_reversed: bool,
    new_content: Vec<u8>,
    retired: Option<Retirement>,
}

#[get("/r/{id}/diff/{path:.*}")]
pub async fn diff(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    Query(DiffQuery { from, to, .. }): Query<DiffQuery>,
) -> Result<HttpResponse> {
    let source =
        repo.read(async |view| read(&view, &path, [from.clone(), to.clone()]).await).await?;
    show(move || DiffPage::new(frame, path.as_str(), source)).await
}

async fn read(
    view: &View,
    path: &PagePath,
    [mut from, mut to]: [Option<CommitName>; 2],
) -> Result<Source> {
    let place = async |name: Option<CommitName>| match name {
        Some(name) => view.described(&name).await.map(|(seq, _)| Some(seq)),
        None => Ok(None),
    };
    let is_from_nothing = from.take_if(|name| *name == FROM_NOTHING.into()).is_some();
    let was_reversed = place(from.clone())
        .await?
        .zip(place(to.clone()).await?)
        .is_some_and(|(from, to)| from > to);
    if was_reversed {
        (from, to) = (to, from);
    }
    let changes = match is_from_nothing {
        true => None,
        false => match view.diff_by_lineage(path, [from, to.clone()]).await {
            Err(error) if error.code == Code::NoParent => None,
            changes => Some(changes?),
        },
    };
    let at = changes.as_ref().and_then(|changes| changes.to_sha).map(Into::into).or(to);
    let new_content = match view.find_page(path, &PageQuery { at: at.clone(), follow: true }).await
    {
        Err(Error { code: Code::ShaNotFound, .. }) if changes.is_some() => Vec::new(),
        version => view.content(&version?).await?,
    };

    let mut versions = view.versions(path).await?;
    let before = changes.as_ref().and_then(|changes| changes.from_sha).map(Into::into);
    let places = [place(before).await?.unwrap_or(0), place(at).await?.unwrap_or(i64::MAX)];
    let mut ends = places.map(|seq| versions.iter().position(|version| version.seq <= seq));
    if let Some(last) = ends[1].filter(|_| is_from_nothing) {
        // Another page may have had this path before.
        ends[0] = (last..versions.len()).find(|&at| versions[at].is_removal);
    }
    // The versions of a page that left this path before are offered only if one was asked for.
    let older = ends[1].map_or(0, |last| last + 1)..versions.len();
    if let Some(left) = older.into_iter().find(|&at| versions[at].moved_to.is_some())
        && ends[0].is_none_or(|from| from <= left)
    {
        versions.truncate(left);
        ends[0] = ends[0].filter(|&from| from < left);
    }
    // A version has only the start of a long reason.
    if let Some(last) = ends[1].map(|at| &mut versions[at].commit) {
        *last = view.described(&last.sha.into()).await?.1;
    }
    let title = text::title(path, view.titles(&[path]).await?.get(path));
    let retired = view.retirements().await?.get(path).cloned();
    Ok(Source { title, versions, diff: changes, ends, was_reversed, new_content, retired })
}

impl DiffPage {
    fn new(frame: Frame, path: &str, source: Source) -> Self {
        let Source {
            title,
            versions,
            diff: changes,
            ends: [from, to],
            was_reversed,
            new_content,
            retired,
        } = source;
        let content = String::from_utf8_lossy(&new_content);
        let changes = changes.unwrap_or_else(|| SectionDiff {
            to_sha: to.map(|at| versions[at].commit.sha),
            ..diff_by_lineage("", &content)
        });
        let step = |at: Option<usize>| Some(frame.to.change(path, &versions.get(at?)?.commit.sha));
        let is_near =
            |at: &usize| [from, to].iter().flatten().any(|end| end.abs_diff(*at) <= MENU_REACH);
        let names =
            from.zip(to).map(|ends| <[_; 2]>::from(ends).map(|at| versions[at].path.to_string()));
        let commit = |at: usize| versions[at].commit.clone();
        let [oldest, newest] = [from, to].map(|end| end.unwrap_or(versions.len()));
        Self {
            sections: Sections::new(&changes, Some(&content), &mut Allowance::default()),
            readable: changes.to_sha.filter(|_| to.is_some_and(|at| !versions[at].is_removal)),
            menu: (0..versions.len()).filter(is_near).map(commit).collect(),
            commits: (newest..oldest).map(commit).collect(),
            moved: names.filter(|[old, new]| old != new),
            older: step(to.map(|at| at + 1)),
            newer: step(to.and_then(|at| at.checked_sub(1))),
            from: changes.from_sha,
            to: changes.to_sha,
            was_reversed,
            path: path.to_owned(),
            title,
            retired,
            frame,
        }
    }

    /// Each side's argument, label and sha.
    fn sides(&self) -> [(&str, &str, Option<Sha>); 2] {
        [("from", "From", self.from), ("to", "To", self.to)]
    }

    fn offers(&self, sha: &Sha) -> bool {
        self.menu.iter().any(|commit| commit.sha == *sha)
    }

    fn authors(&self) -> String {
        let mut seen = HashSet::new();
        let authors = self.commits.iter().map(|commit| commit.author.as_str());
        Vec::from_iter(authors.filter(|author| seen.insert(*author))).join(", ")
    }
}
