//! What happened lately in a whole repo.

use actix_web::{HttpResponse, get};
use askama::Template;
use chrono::{Days, Utc};
use futures_util::TryStreamExt;

use crate::model::Anchors;
use crate::model::api::{
    ChangedPage, ChangesQuery, Commit, CommitFilter, HistoryQuery, PageStatus, Since,
};
use crate::model::diff::{Detail, FrontmatterDiff};
use crate::model::lineage::Mark;
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::service::RepoAccess;
use crate::server::web::frame::{Frame, show};
use crate::server::web::links::Links;
use crate::server::web::text;

/// How far back the view looks unless it is told.
const COMMITS: usize = 20;
const MAX_PAGES: usize = 100;
const MAX_PARTS: usize = 12;
const MAX_NAME_CHARS: usize = 200;

#[derive(Template)]
#[template(path = "changes.html")]
struct ChangesPage {
    frame: Frame,
    since: String,
    /// Each one's name, and its `since`.
    spans: [(String, String); 4],
    total: usize,
    entries: Vec<PageRow>,
    commits: Vec<Commit>,
}

struct PageRow {
    page: ChangedPage,
    mark: Mark,
    status: &'static str,
    url: String,
    parts: Vec<Part>,
    more_parts: usize,
}

struct Part {
    name: String,
    anchor: String,
    mark: Mark,
    lines: [usize; 2],
}

#[get("/r/{id}/changes")]
pub async fn changes(
    frame: Frame,
    repo: RepoAccess,
    Query(asked): Query<ChangesQuery>,
) -> Result<HttpResponse> {
    let (mut commits, total, mut pages) = repo
        .read(async |view| {
            let latest = HistoryQuery { limit: Some(COMMITS + 1), ..HistoryQuery::default() };
            let commits =
                view.timeline(&latest, &CommitFilter::default()).await?.try_concat().await?;
            let since =
                asked.since.clone().or_else(|| Some(Since(commits.get(COMMITS)?.sha.to_string())));
            let query = ChangesQuery {
                since,
                detail: Some(Detail::Summary),
                limit: Some(MAX_PAGES),
                by_section: true,
            };
            let (changes, pages) = view.changes(&query, &CommitFilter::default()).await?;
            Ok((commits, changes.total, pages))
        })
        .await?;
    let mut entries = Vec::new();
    while let Some(batch) = pages.try_next().await? {
        let to = frame.to.clone();
        let shorten =
            move || Ok(Vec::from_iter(batch.into_iter().map(|page| PageRow::new(&to, page))));
        entries.extend(blocking::read(shorten).await?);
    }
    commits.truncate(COMMITS);
    let back = |days| (Utc::now() - Days::new(days)).date_naive().to_string();
    let spans = [
        (format!("Last {COMMITS} commits"), String::new()),
        ("Today".into(), back(0)),
        ("7 days".into(), back(7)),
        ("30 days".into(), back(30)),
    ];
    show(move || ChangesPage {
        frame,
        since: asked.since.map(|Since(text)| text).unwrap_or_default(),
        spans,
        total,
        entries,
        commits,
    })
    .await
}

impl PageRow {
    /// Keeps little of the diff, which may be large.
    fn new(to: &Links, mut page: ChangedPage) -> Self {
        let (mark, status) = match page.status {
            PageStatus::Added => (Mark::Added, "new"),
            PageStatus::Modified => (Mark::Edited, "edited"),
            PageStatus::Moved => (Mark::Renamed, "moved"),
            PageStatus::Removed => (Mark::Removed, "deleted"),
        };
        let diff = std::mem::take(&mut page.diff);
        let (mut parts, mut anchors) = (Vec::new(), Anchors::default());
        if diff.frontmatter != FrontmatterDiff::default() {
            let (name, anchor) = ("Frontmatter".into(), "frontmatter".into());
            parts.push(Part { name, anchor, mark: Mark::Edited, lines: [0, 0] });
        }
        for change in diff.preamble.iter().chain(&diff.sections) {
            let anchor = anchors.take(&change.heading);
            let name =
                if diff.parse_fallback { "Whole file" } else { text::heading(&change.heading) };
            let lines = [change.lines_added, change.lines_removed].map(Option::unwrap_or_default);
            parts.extend(Mark::of(change.status).map(|mark| Part {
                name: text::clip(name, MAX_NAME_CHARS),
                anchor,
                mark,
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
            Mark::Added => to.page(&page.path),
            _ => to.diff(&page.path, diff.from_sha, diff.to_sha),
        };
        Self { page, mark, status, url, parts, more_parts }
    }
}
