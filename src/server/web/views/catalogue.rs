//! A user's repos, and a repo's pages by type and tag.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use actix_web::{HttpRequest, HttpResponse, get};
use askama::Template;
use serde::Deserialize;

use crate::model::api::{ListedPage, RepoSummary};
use crate::server::error::Result;
use crate::server::http::extract::{Query, service};
use crate::server::service::{Caller, RepoAccess, Retirements};
use crate::server::web::frame::{Frame, redirect, show};
use crate::server::web::{links, text};

const PAGES_AT_ONCE: usize = 500;
const MAX_FACETS: usize = 40;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    #[serde(rename = "type")]
    kind: String,
    tag: String,
    skip: usize,
    /// List every type and tag, and not only the commonest.
    all_labels: bool,
}

#[derive(Template)]
#[template(path = "repos.html")]
struct ReposPage {
    frame: Frame,
    repos: Vec<RepoSummary>,
    notice: Option<String>,
}

#[derive(Template)]
#[template(path = "catalogue.html")]
struct CataloguePage {
    frame: Frame,
    filter: Filter,
    total: usize,
    matching: usize,
    kinds: Vec<(String, usize)>,
    tags: Vec<(String, usize)>,
    /// Each with how many pages it has in all.
    groups: Vec<(String, usize, Vec<ListedPage>)>,
    more: Option<String>,
    retirements: Arc<Retirements>,
    repo: RepoAccess,
}

#[get("/")]
pub async fn repos(request: HttpRequest, frame: Frame, caller: Caller) -> Result<HttpResponse> {
    let repos = service(&request).list_repos(&caller).await?.repos;
    let notice = service(&request).take_notice(&caller, "/");
    show(|| ReposPage { frame, repos, notice }).await
}

#[get("/r/{id}")]
pub async fn pages(
    frame: Frame,
    repo: RepoAccess,
    Query(filter): Query<Filter>,
) -> Result<HttpResponse> {
    let pages = repo.read(async |view| view.catalogue().await).await?;
    let retirements = repo.read(async |view| view.retirements().await).await?;
    show(|| CataloguePage::new(frame, repo, filter, pages, retirements)).await
}

#[get("/r/{id}/")]
pub async fn with_slash(frame: Frame, _: RepoAccess) -> HttpResponse {
    redirect(&frame.to.section(""))
}

impl CataloguePage {
    fn facets(&self) -> usize {
        if self.filter.all_labels { usize::MAX } else { MAX_FACETS }
    }

    fn with_all_labels(&self) -> String {
        links::with_query(
            &self.frame.to.catalogue(&self.filter.kind, &self.filter.tag),
            &[("all_labels", "true")],
        )
    }

    fn new(
        frame: Frame,
        repo: RepoAccess,
        mut filter: Filter,
        mut listed: Vec<ListedPage>,
        retirements: Arc<Retirements>,
    ) -> Self {
        (filter.kind, filter.tag) = (filter.kind.to_lowercase(), filter.tag.to_lowercase());
        let is_of_kind = |page: &ListedPage| {
            filter.kind.is_empty() || page.labels.kind.as_ref() == Some(&filter.kind)
        };
        let has_tag = |page: &ListedPage| filter.tag.is_empty() || page.labels.has_tag(&filter.tag);
        let kinds =
            tally(listed.iter().filter(|page| has_tag(page)).flat_map(|page| &page.labels.kind));
        let tags =
            tally(listed.iter().filter(|page| is_of_kind(page)).flat_map(|page| &page.labels.tags));
        let total = listed.len();
        listed.retain(|page| is_of_kind(page) && has_tag(page));
        listed.sort_by_cached_key(|page| (page.labels.kind.is_none(), group_of(page).to_owned()));

        let (matching, next) = (listed.len(), filter.skip.saturating_add(PAGES_AT_ONCE));
        let sizes = listed.chunk_by(|a, b| group_of(a) == group_of(b));
        let sizes =
            BTreeMap::from_iter(sizes.map(|group| (group_of(&group[0]).to_owned(), group.len())));
        let mut groups: Vec<(String, usize, Vec<_>)> = Vec::new();
        for page in listed.into_iter().skip(filter.skip).take(PAGES_AT_ONCE) {
            match groups.last_mut() {
                Some((name, _, group)) if name == group_of(&page) => group.push(page),
                _ => groups.push((group_of(&page).to_owned(), sizes[group_of(&page)], vec![page])),
            }
        }
        let here = frame.to.catalogue(&filter.kind, &filter.tag);
        let more =
            (next < matching).then(|| links::with_query(&here, &[("skip", &next.to_string())]));
        Self { frame, filter, total, matching, kinds, tags, groups, more, retirements, repo }
    }
}

/// A page's type, or without one its folder.
fn group_of(page: &ListedPage) -> &str {
    match (&page.labels.kind, text::folder(&page.path)) {
        (Some(kind), _) => kind,
        (None, "") => "Top folder",
        (None, folder) => folder,
    }
}

/// The commonest labels first.
fn tally<'p>(labels: impl Iterator<Item = &'p String>) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::<_, usize>::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.into_iter().map(|(label, count)| (label.clone(), count)).collect()
}
