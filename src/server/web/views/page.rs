//! A page as it stands or stood, with where each section came from.

use std::sync::Arc;

use actix_web::{HttpResponse, get};
use askama::Template;

use crate::model::PagePath;
use crate::model::api::{
    BrowsedPage, Commit, PageQuery, Place, RemovedSection, SectionLineage, Standing,
};
use crate::model::link::Linkable;
use crate::model::page::{Field, Frontmatter, Page, Value};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::service::{RepoAccess, View};
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::markdown::{Part, Targets};
use crate::server::web::{markdown, text};

const MAX_REMOVED: usize = 20;

#[derive(Template)]
#[template(path = "page.html")]
struct PageView {
    frame: Frame,
    path: String,
    title: String,
    commit: Commit,
    /// The commit that deleted the page, if it is gone.
    deleted_by: Option<Commit>,
    is_latest: bool,
    place: Place,
    older: Option<String>,
    newer: Option<String>,
    summary: Option<String>,
    tags: Vec<String>,
    fields: Vec<(String, String)>,
    /// What is wrong with the frontmatter, and its text.
    malformed: Option<(String, String)>,
    parts: Vec<(Part, Option<SectionLineage>)>,
    removed: Vec<RemovedSection>,
    /// Why the sections have no origins.
    no_lineage: Option<String>,
}

#[get("/r/{id}/pages/{path:.*}")]
pub async fn page(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<PageQuery>,
) -> Result<HttpResponse> {
    let read = async |view: Arc<View>| {
        let page = view.browse(&path, query.at.clone()).await?;
        let (from, content) = (path.clone(), page.content.clone());
        let names = move || {
            Ok(markdown::linked_names(&Page::parse(&String::from_utf8_lossy(&content)), &from))
        };
        Ok((page, view.pages_named(blocking::read(names).await?).await?))
    };
    let (page, linked) = repo.read(read).await?;
    if let Some(new_path) = page.last.moved_to.as_ref().filter(|_| query.at.is_none()) {
        return Ok(redirect(&frame.to.page(new_path)));
    }
    show(move || PageView::new(frame, &path, page, &linked)).await
}

impl PageView {
    fn new(frame: Frame, path: &str, browsed: BrowsedPage, linked: &[PagePath]) -> Self {
        let BrowsedPage { commit, content, place, last, lineage } = browsed;
        let content = String::from_utf8_lossy(&content);
        let parsed = Page::parse(&content);
        let (title, start) = title_of(&parsed, path);
        let is_latest = last.commit.sha == commit.sha;
        let deleted_by = (last.is_removal && last.moved_to.is_none()).then_some(last.commit);

        // The lineage is of the latest version, and would misname an earlier one's sections.
        let no_lineage = lineage.as_ref().err().cloned();
        let lineage = lineage.ok().filter(|_| is_latest);
        let (sections, mut removed) =
            lineage.map(|it| (it.sections, it.removed)).unwrap_or_default();
        removed.truncate(MAX_REMOVED);
        let mut origins: Vec<_> = sections.into_iter().map(Some).collect();
        let targets = Targets { links: &frame.to, from: path, pages: Linkable::new(linked) };
        let with_origin = |part: Part| {
            let origin = part.section.and_then(|section| origins.get_mut(section)?.take());
            (part, origin)
        };
        let front = &parsed.frontmatter;
        Self {
            parts: markdown::render(&parsed, start, &targets)
                .into_iter()
                .map(with_origin)
                .collect(),
            removed,
            no_lineage,
            older: place.older.map(|sha| frame.to.version(path, &sha)),
            newer: place.newer.map(|sha| frame.to.version(path, &sha)),
            place,
            summary: front
                .text("reasoning_summary")
                .filter(|text| !text.is_empty())
                .map(Into::into),
            tags: front.strings("tags").into_iter().map(Into::into).collect(),
            fields: front.fields().iter().map(field).collect(),
            malformed: match front {
                Frontmatter::Malformed(fault) => {
                    Some((fault.to_string(), content[parsed.head_span.clone()].to_owned()))
                }
                _ => None,
            },
            path: path.to_owned(),
            frame,
            title,
            commit,
            deleted_by,
            is_latest,
        }
    }
}

/// A page's title, and where its text begins: a first line `# Title` is not shown twice.
fn title_of(parsed: &Page<'_>, path: &str) -> (String, usize) {
    let span = parsed.preamble.span.clone();
    let preamble = parsed.text[span.clone()].trim_start();
    let first_line = preamble.lines().next().unwrap_or_default();
    let heading = first_line.strip_prefix("# ").map(str::trim);
    let title = parsed.frontmatter.text("title").or(heading).filter(|title| !title.is_empty());
    let start = if heading.is_some() && heading == title {
        span.end - preamble.len() + first_line.len()
    } else {
        span.start
    };
    (title.unwrap_or(text::stem(path)).to_owned(), start)
}

fn field(Field { name, value, .. }: &Field) -> (String, String) {
    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
    (name.clone(), items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
}
