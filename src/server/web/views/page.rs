//! A page as it stands or stood, with where each section came from.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use actix_web::{HttpResponse, get};
use askama::Template;
use serde::Deserialize;

use super::controls::{Controls, Deed};
use crate::model::api::{
    BrowsedPage, Commit, Finding, Origin, PageQuery, Place, RemovedSection, Standing, Use,
};
use crate::model::citation::Claim;
use crate::model::diff::{PREAMBLE_HEADING, line_edits};
use crate::model::lines::lines_of;
use crate::model::page::{Page, Retirement};
use crate::model::picture::Reference;
use crate::model::review::StalePages;
use crate::model::search::FRONTMATTER_PLACE;
use crate::model::secret::mask_removed;
use crate::model::{CommitName, PagePath, Sha, anchor};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::service::{LinkTargets, PageUse, RepoAccess, View};
use crate::server::web::agents::SharedRuns;
use crate::server::web::article::{Article, Front};
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::markdown::{Removed, RenderedSection, Targets};
use crate::server::web::{markdown, text};

const MAX_DROPPED: usize = 1000;

/// A section with its anchors in the diff that began it, and in the one that last changed it.
type Anchored<T> = (T, [String; 2]);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    at: Option<CommitName>,
    /// Mark what this later commit removed.
    removed_by: Option<CommitName>,
    /// Where a search found the removed text to start at, and the words that it matched.
    place: String,
    near: String,
    done: Option<Deed>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct PageView {
    frame: Frame,
    path: String,
    title: String,
    commit: Commit,
    /// The commit that deleted the page, if it is gone.
    deleted_by: Option<Commit>,
    retired: Option<Retirement>,
    /// The commit whose removals are marked.
    marked_by: Option<Commit>,
    is_latest: bool,
    may_edit: bool,
    controls: Controls,
    /// After a move, the links that lead to another page than before, each with that page.
    diverted: BTreeSet<(String, PagePath)>,
    place: Place,
    older: Option<String>,
    newer: Option<String>,
    front: Front,
    parts: Vec<(RenderedSection, Option<Origin>)>,
    /// What a check of the code has found, for the preamble and then for each section.
    stale: Vec<Vec<Finding>>,
    dropped: Vec<Anchored<RemovedSection>>,
    omitted_dropped: usize,
    /// Why the sections have no origins.
    no_lineage: Option<String>,
    /// Each page that links here, with its title.
    backlinks: Vec<(PagePath, String)>,
    has_more_backlinks: bool,
    /// Of the latest version, if the server counts.
    uses: Option<PageUse>,
    runs: SharedRuns,
}

struct Source {
    browsed: BrowsedPage,
    targets: (PagePath, LinkTargets),
    diverted: BTreeSet<(String, PagePath)>,
    backlinks: (Vec<PagePath>, bool),
    titles: HashMap<PagePath, String>,
    /// A commit that removed text, and the page as it left it.
    removal: Option<(Commit, Vec<u8>)>,
    retired: Option<Retirement>,
}

#[get("/r/{id}/pages/{path:.*}")]
pub async fn page(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    Query(asked): Query<Parameters>,
) -> Result<HttpResponse> {
    let source = repo.read(async |view: Arc<View>| read(&view, &path, &asked).await).await?;
    if let Some(new_path) = source.browsed.last.moved_to.as_ref().filter(|_| asked.at.is_none()) {
        return Ok(redirect(&frame.to.page(new_path)));
    }
    if let Some(new_path) = &source.browsed.belongs_to {
        return Ok(redirect(&frame.to.version(new_path, &source.browsed.commit.sha)));
    }
    let (controls, stale) = (Controls::new(&repo, &path, asked.done), repo.stale().await?);
    let is_latest = source.browsed.last.commit.sha == source.browsed.commit.sha;
    let uses = if is_latest { repo.use_of_page(&path).await } else { None };
    if is_latest {
        repo.count(Use::read_whole(path.clone()));
    }
    let runs = SharedRuns::of(&repo, &frame.to, writers(&source.browsed)).await;
    show(move || PageView {
        uses,
        runs,
        ..PageView::new(frame, &path, source, &asked, controls, &stale)
    })
    .await
}

async fn read(view: &View, path: &PagePath, asked: &Parameters) -> Result<Source> {
    let browsed = view.browse(path, asked.at.clone()).await?;
    let text = String::from_utf8_lossy(&browsed.content).into_owned();
    let mut diverted = BTreeSet::new();
    if asked.done == Some(Deed::Move) {
        let text = text.clone();
        let links = blocking::read(move || Ok(markdown::links(&Page::parse(&text)))).await?;
        diverted = view.diverted(path, links).await?;
    }
    let targets = link_targets(view, path, text, browsed.place.newer).await?;
    let backlinks = view.backlinks(path).await?;
    let titles = view.titles(&Vec::from_iter(&backlinks.0)).await?;
    let mut removal = None;
    if let Some(name) = &asked.removed_by {
        let after =
            match view.find_page(path, &PageQuery { at: Some(name.clone()), follow: true }).await {
                Err(error) if error.code.status() == 404 => Vec::new(),
                version => view.content(&version?).await?,
            };
        removal = Some((view.described(name).await?.1, after));
    }
    let retired = view.retirements().await?.get(path).cloned();
    Ok(Source { browsed, targets, diverted, backlinks, titles, removal, retired })
}

/// The commits that the page and its margin name.
fn writers(BrowsedPage { commit, origins, .. }: &BrowsedPage) -> Vec<&Commit> {
    let parts = origins.preamble.iter().flatten().chain(&origins.sections).map(|it| &it.lineage);
    parts.flat_map(|it| [&it.introduced_by, &it.last_changed_by]).chain([commit]).collect()
}

/// For the links and pictures in a text of the page at `path`, which the commit `until` replaced.
/// They come with the path that the page had then, at which its links start.
pub async fn link_targets(
    view: &View,
    path: &PagePath,
    text: String,
    until: Option<Sha>,
) -> Result<(PagePath, LinkTargets)> {
    let found = blocking::read(move || {
        let parsed = Page::parse(&text);
        Ok((markdown::links(&parsed), markdown::pictures(&parsed)))
    });
    let (mut links, references) = found.await?;
    let read = |text: &str| markdown::pictures(&Page::parse(text));
    let pictures = view.shown_pictures(path, references, until, read).await?;
    // A link that leads to no page is the costliest to look up.
    links.retain(|link| {
        Reference::to(&link.page, link.is_wiki).is_none_or(|it| !pictures.contains_key(&it))
    });
    let from = view.path_before(path, until).await?;
    let links = Vec::from_iter(links.into_iter().map(|link| (from.clone(), link)));
    let mut targets = view.link_targets(&links).await?;
    targets.pictures = pictures;
    Ok((from, targets))
}

impl PageView {
    fn new(
        frame: Frame,
        path: &str,
        source: Source,
        asked: &Parameters,
        controls: Controls,
        stale: &StalePages,
    ) -> Self {
        let Source {
            browsed,
            targets: (from, targets),
            diverted,
            backlinks: (backlinks, has_more_backlinks),
            titles,
            removal,
            retired,
        } = source;
        let BrowsedPage { commit, content, place, last, no_lineage, origins, mut dropped, .. } =
            browsed;
        let is_latest = last.commit.sha == commit.sha;
        let deleted_by = (last.is_removal && last.moved_to.is_none()).then_some(last.commit);
        let whole = String::from_utf8_lossy(&content);
        // Only whoever asks for a version is shown a secret that went with the page.
        let content = match deleted_by.as_ref().filter(|_| asked.at.is_none()) {
            Some(deletion) => mask_removed(&whole, deletion.cue()),
            None => whole,
        };
        let deleted_by = deleted_by.map(|deletion| deletion.masked(&[&content]));
        let parsed = Page::parse(&content);

        let mut preamble = origins.preamble;
        let mut origins = Vec::from_iter(origins.sections.into_iter().map(Some));
        let targets = Targets {
            links: &frame.to,
            from: &from,
            pages: targets.resolver(),
            pictures: &targets.pictures,
        };
        let marked = removal
            .as_ref()
            .map(|(_, after)| removed_lines(&content, &String::from_utf8_lossy(after), asked));
        let Article { title, front, parts, early } =
            Article::new(&parsed, &targets, &marked.unwrap_or_default());
        // Each heading before the first section has a margin of its own, but stays in the preamble.
        let with_origin = |part: RenderedSection| {
            let section = part.section.and_then(|at| at.checked_sub(early));
            let origin = match section {
                Some(section) => origins.get_mut(section).and_then(Option::take),
                None => preamble
                    .get_mut(part.section.map_or(0, |at| at + 1))
                    .and_then(Option::take)
                    .filter(|_| !part.html.is_empty()),
            };
            let own = part.section.map_or(0, |at| at + 1);
            let folded = (own + part.folded).saturating_sub(early.max(own));
            (RenderedSection { section, folded, ..part }, origin)
        };
        let with_title = |path: PagePath| {
            let title = text::title(&path, titles.get(&path));
            (path, title)
        };
        let claims = stale.pages.contains_key(path).then(|| Claim::outlines_in(&content));
        Self {
            stale: claims.iter().flatten().map(|claim| stale.of_claim(path, claim)).collect(),
            parts: parts.into_iter().map(with_origin).collect(),
            omitted_dropped: dropped.drain(MAX_DROPPED.min(dropped.len())..).count(),
            dropped,
            no_lineage,
            older: place.older.map(|sha| frame.to.version(path, &sha)),
            newer: place.newer.map(|sha| frame.to.version(path, &sha)),
            place,
            front,
            backlinks: backlinks.into_iter().map(with_title).collect(),
            has_more_backlinks,
            uses: None,
            runs: SharedRuns::default(),
            marked_by: removal.map(|(commit, _)| commit),
            may_edit: controls.may_edit && is_latest,
            controls,
            diverted,
            path: path.to_owned(),
            frame,
            title,
            commit,
            deleted_by,
            retired,
            is_latest,
        }
    }

    /// What was found in the preamble is told once, on its first part.
    fn stale_in(&self, part: &RenderedSection) -> Vec<Finding> {
        let own = part.section.map_or(0, |section| section + 1);
        let is_told = part.section.is_none() && self.parts[0].0.anchor != part.anchor;
        let held = self.stale.iter().skip(own).take(1 + part.folded);
        held.skip(is_told.into()).flatten().cloned().collect()
    }

    /// How much a section, or with `None` the page, has been used.
    fn use_of(&self, heading: Option<&str>) -> Option<String> {
        let counts = self.uses.as_ref()?.of(heading);
        let (briefed, found, read) = (counts.briefed, counts.found, counts.read);
        Some(format!("Last 90 days: briefed {briefed}, found {found}, read {read}"))
    }

    /// At this version, since a later one may have other sections.
    fn edit_url(&self, part: &RenderedSection) -> String {
        let number = part.section.map_or(0, |section| section + 1);
        self.frame.to.edit(&self.path, &number.to_string(), Some(self.commit.sha))
    }
}

/// The lines of `old` that `new` lacks. The focus is on the one at the `place` that has most of the
/// words `near`.
fn removed_lines(old: &str, new: &str, Parameters { place, near, .. }: &Parameters) -> Removed {
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(lines_of(text)));
    let lines =
        line_edits(&old_lines, &new_lines).into_iter().flat_map(|edit| &old_lines[edit.old]);
    let span = |line: &&str| {
        let start = line.as_ptr().addr() - old.as_ptr().addr();
        start..start + line.len()
    };
    let spans = Vec::from_iter(lines.filter(|line| !line.trim().is_empty()).map(span));
    let words = Vec::from_iter(near.split_whitespace().take(16));
    let is_summary = place == FRONTMATTER_PLACE;
    let start_of = |line: &str| Some(span(old_lines.get(line.parse::<usize>().ok()?)?).start);
    let place =
        place.split_once('-').and_then(|(first, last)| Some(start_of(first)?..=start_of(last)?));
    let there =
        spans.iter().filter(|span| place.as_ref().is_none_or(|it| it.contains(&span.start)));
    let best = there.rev().max_by_key(|span| {
        words.iter().filter(|word| old[span.start..span.end].contains(**word)).count()
    });
    Removed { focus: if is_summary { Some(0) } else { best.map(|span| span.start) }, spans }
}
