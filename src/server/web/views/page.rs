//! A page as it stands or stood, with where each section came from.

use actix_web::{HttpResponse, get};
use askama::Template;

use crate::{
    model::{
        PagePath,
        api::{
            Commit, PageLineage, PageQuery, RemovedSection, SectionLineage, SectionsQuery, Standing,
        },
        page::{Field, Frontmatter, Page, Value},
    },
    server::{
        error::{Error, Kind, Result},
        http::extract::Query,
        index::catalogue::ListedPage,
        service::{NamedVersion, RepoAccess, View},
        web::{
            frame::{Frame, redirect, show},
            links,
            markdown::{self, Part, Targets},
            text,
        },
    },
};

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
    /// Which version this is, counted from 1, and of how many.
    place: [usize; 2],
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

struct Source {
    commit: Commit,
    content: Vec<u8>,
    versions: Vec<NamedVersion>,
    moved_to: Option<PagePath>,
    lineage: Result<PageLineage, String>,
    pages: Vec<ListedPage>,
}

#[get("/r/{id}/pages/{path:.*}")]
pub async fn page(
    frame: Frame,
    repo: RepoAccess,
    path: PagePath,
    Query(query): Query<PageQuery>,
) -> Result<HttpResponse> {
    let source = repo.read(async |view| read(view, &path, query.at.clone()).await).await?;
    if let Some(new_path) = source.moved_to.as_ref().filter(|_| query.at.is_none()) {
        return Ok(redirect(&frame.to.page(new_path.as_str())));
    }
    show(move || PageView::new(frame, path.as_str(), source)).await
}

/// A deleted page is shown as it last was.
async fn read(view: &View, path: &PagePath, at: Option<String>) -> Result<Source> {
    let versions = view.versions(path).await?;
    let last =
        versions.iter().find(|version| !version.is_removal).ok_or_else(Error::page_not_found)?;
    let at = at.or_else(|| Some(last.commit.sha.clone()));
    let version = view.find_page(path, &PageQuery { at, follow: true }).await?;
    let lineage = match view.sections(path, &SectionsQuery { text: false }).await {
        Err(error) if error.kind == Kind::TooLarge || error.damaged_object().is_some() => {
            Err(error.message)
        }
        lineage => Ok(lineage?),
    };
    Ok(Source {
        content: view.content(&version).await?,
        commit: version.commit,
        moved_to: versions.first().and_then(|last| last.moved_to.clone()),
        versions,
        lineage,
        pages: view.catalogue().await?,
    })
}

impl PageView {
    fn new(frame: Frame, path: &str, source: Source) -> Self {
        let Source { commit, content, mut versions, moved_to, lineage, pages } = source;
        let content = String::from_utf8_lossy(&content);
        let parsed = Page::parse(&content);
        let (title, start) = title_of(&parsed, path);

        let is_latest = versions.first().is_some_and(|last| last.commit.sha == commit.sha);
        let is_deleted = |last: &&NamedVersion| last.is_removal && moved_to.is_none();
        let deleted_by = versions.first().filter(is_deleted).map(|last| last.commit.clone());
        versions.retain(|version| !version.is_removal);
        let at = versions.iter().position(|one| one.commit.sha == commit.sha).unwrap_or_default();
        let link = |at: Option<usize>| Some(frame.to.version(path, &versions.get(at?)?.commit.sha));

        // The lineage is of the latest version, and would misname an earlier one's sections.
        let no_lineage = lineage.as_ref().err().cloned();
        let lineage = lineage.ok().filter(|_| is_latest);
        let (sections, mut removed) =
            lineage.map(|it| (it.sections, it.removed)).unwrap_or_default();
        removed.truncate(MAX_REMOVED);
        let mut origins: Vec<_> = sections.into_iter().map(Some).collect();
        let targets =
            Targets::new(&frame.to, path, pages.iter().map(|listed| listed.path.as_str()));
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
            place: [versions.len() - at, versions.len()],
            older: link(Some(at + 1)),
            newer: link(at.checked_sub(1)),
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
