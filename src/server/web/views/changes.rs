//! What happened lately in a whole repo.

use std::collections::HashMap;
use std::sync::Arc;

use actix_web::{HttpResponse, get};
use askama::Template;
use chrono::{Days, Utc};
use futures_util::TryStreamExt;
use serde::Deserialize;

use crate::model::api::{
    ChangedPage, ChangesQuery, Commit, CommitFilter, HistoryQuery, PageStatus, Since,
};
use crate::model::diff::{Detail, FrontmatterDiff};
use crate::model::lineage::Mark;
use crate::model::{Anchors, PagePath};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::service::{RepoAccess, Retirements, View};
use crate::server::web::frame::{Frame, show};
use crate::server::web::links::Links;
use crate::server::web::{links, text};

/// How far back the view looks unless it is told.
const COMMITS: usize = 20;
const MAX_PAGES: usize = 100;
const MAX_PARTS: usize = 12;
const MAX_NAME_CHARS: usize = 200;

#[derive(Template)]
#[template(path = "changes.html")]
struct ChangesPage {
    frame: Frame,
    asked: Parameters,
    total: usize,
    entries: Vec<PageRow>,
    titles: HashMap<PagePath, String>,
    retirements: Arc<Retirements>,
    commits: Vec<Commit>,
    has_older_commits: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Parameters {
    since: String,
    author: String,
    agent: String,
    run: String,
    skip: usize,
    /// The commits are those before this one.
    before: String,
}

struct PageRow {
    page: ChangedPage,
    mark: Mark,
    status: &'static str,
    url: String,
    parts: Vec<ChangedSection>,
    more_parts: usize,
}

struct ChangedSection {
    name: String,
    anchor: String,
    mark: Mark,
    /// What the mark stands for.
    word: &'static str,
    lines: [usize; 2],
}

#[get("/r/{id}/changes")]
pub async fn changes(
    frame: Frame,
    repo: RepoAccess,
    Query(asked): Query<Parameters>,
) -> Result<HttpResponse> {
    let given = |text: &String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let filter = CommitFilter {
        author: given(&asked.author),
        agent: given(&asked.agent),
        run: given(&asked.run),
    };
    let read = async |view: Arc<View>| {
        let before = given(&asked.before).map(|sha| sha.as_str().into());
        let list = async |before| {
            let query = HistoryQuery { limit: Some(COMMITS + 1), before, follow: false };
            view.timeline(&query, &filter).await?.try_concat().await
        };
        let latest = list(None).await?;
        let since =
            given(&asked.since).or_else(|| Some(latest.get(COMMITS)?.sha.to_string())).map(Since);
        let query = ChangesQuery {
            since,
            detail: Some(Detail::Summary),
            limit: Some(MAX_PAGES),
            skip: Some(asked.skip),
            by_section: true,
        };
        let (changes, pages) = view.changes(&query, &filter).await?;
        Ok((if before.is_some() { list(before).await? } else { latest }, changes.total, pages))
    };
    let (mut commits, total, mut pages) = repo.read(read).await?;
    let mut entries = Vec::new();
    while let Some(batch) = pages.try_next().await? {
        let to = frame.to.clone();
        let shorten =
            move || Ok(Vec::from_iter(batch.into_iter().map(|page| PageRow::new(&to, page))));
        entries.extend(blocking::read(shorten).await?);
    }
    let has_older_commits = commits.drain(COMMITS.min(commits.len())..).count() > 0;
    let paths = Vec::from_iter(entries.iter().map(|entry: &PageRow| &entry.page.path));
    let titles = repo.read(async |view| view.titles(&paths).await).await?;
    let retirements = repo.read(async |view| view.retirements().await).await?;
    show(move || ChangesPage {
        frame,
        asked,
        total,
        entries,
        titles,
        retirements,
        commits,
        has_older_commits,
    })
    .await
}

impl ChangesPage {
    /// This view, with one argument changed.
    fn with(&self, name: &str, value: &str) -> String {
        let Parameters { since, author, agent, run, .. } = &self.asked;
        let kept =
            [("since", since), ("author", author), ("agent", agent), ("run", run)].into_iter();
        let kept =
            kept.map(|(name, value)| (name, value.as_str())).filter(|(other, _)| *other != name);
        links::with_query(
            &self.frame.to.section("changes"),
            &Vec::from_iter(kept.chain([(name, value)])),
        )
    }

    /// Each one's name, and its `since`.
    fn spans(&self) -> [(String, String); 4] {
        let back = |days| (Utc::now() - Days::new(days)).date_naive().to_string();
        [
            (format!("Last {COMMITS} commits"), String::new()),
            ("Today".into(), back(0)),
            ("7 days".into(), back(7)),
            ("30 days".into(), back(30)),
        ]
    }

    fn title(&self, page: &ChangedPage) -> String {
        text::title(&page.path, self.titles.get(&page.path))
    }

    fn is_filtered(&self) -> bool {
        [&self.asked.author, &self.asked.agent, &self.asked.run].iter().any(|it| !it.is_empty())
    }

    /// How many pages there are up to the last that is shown.
    fn shown(&self) -> usize {
        self.asked.skip.saturating_add(self.entries.len())
    }
}

pub fn status_of(page: &ChangedPage) -> (Mark, &'static str) {
    match page.status {
        PageStatus::Added => (Mark::Added, "new"),
        PageStatus::Modified => (Mark::Edited, "edited"),
        PageStatus::Moved => (Mark::Renamed, "moved"),
        PageStatus::Removed => (Mark::Removed, "deleted"),
    }
}

impl PageRow {
    /// Keeps little of the diff, which may be large.
    fn new(to: &Links, mut page: ChangedPage) -> Self {
        let (mark, status) = status_of(&page);
        let diff = std::mem::take(&mut page.diff);
        let (mut parts, mut anchors) = (Vec::new(), Anchors::default());
        if diff.frontmatter != FrontmatterDiff::default() {
            let (name, anchor) = ("Frontmatter".into(), "frontmatter".into());
            parts.push(ChangedSection {
                name,
                anchor,
                mark: Mark::Edited,
                word: "edited",
                lines: [0, 0],
            });
        }
        for change in diff.preamble.iter().chain(&diff.sections) {
            let anchor = anchors.take(&change.heading);
            let name = if diff.parse_fallback {
                "Whole file".into()
            } else {
                text::listed_heading(&change.heading)
            };
            let lines = [change.lines_added, change.lines_removed].map(Option::unwrap_or_default);
            let moved = change.moved.as_ref().map(|_| (Mark::Renamed, "moved"));
            let mark = Mark::of(change.status).map(|mark| (mark, mark.word())).or(moved);
            parts.extend(mark.map(|(mark, word)| ChangedSection {
                name: text::clip(&name, MAX_NAME_CHARS),
                anchor,
                mark,
                word,
                lines,
            }));
        }
        // Of a new or a deleted page, every part would say the same.
        if matches!(mark, Mark::Added | Mark::Removed) {
            parts.clear();
        }
        let more_parts = parts.len().saturating_sub(MAX_PARTS);
        parts.truncate(MAX_PARTS);
        parts.shrink_to_fit();
        let url = match mark {
            Mark::Added => to.creation(&page.path, diff.to_sha),
            _ => to.diff(&page.path, diff.from_sha, diff.to_sha),
        };
        Self { page, mark, status, url, parts, more_parts }
    }
}
