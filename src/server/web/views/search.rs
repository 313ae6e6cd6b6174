//! Search, of what stands, of what was removed, and of why.

use actix_web::{HttpRequest, HttpResponse, get};
use askama::Template;

use crate::model::api::{CommitHit, Hit, Scope, SearchQuery, SearchReply};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::lineage::Mark;
use crate::model::search::{FRONTMATTER_PLACE, Query as Words};
use crate::model::{Heading, anchor, title_prose};
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::http::hang_up::while_wanted;
use crate::server::service::{HitOrder, RepoAccess};
use crate::server::web::frame::{Frame, show};
use crate::server::web::patch::{Piece, pieces};
use crate::server::web::{links, text};

const HITS: usize = 50;

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage {
    frame: Frame,
    query: SearchQuery,
    /// Each one's value and name, and whether it is chosen.
    scopes: [(&'static str, &'static str, bool); 4],
    found: Vec<Found>,
    /// Each with its subject and its snippet.
    commits: Vec<(CommitHit, [Vec<Piece>; 2])>,
    absent: Vec<String>,
    is_cut_short: bool,
}

struct Found {
    hit: Hit,
    name: String,
    /// The section around a subsection.
    above: Option<String>,
    url: String,
    snippet: Vec<Piece>,
}

#[get("/r/{id}/search")]
pub async fn search(
    request: HttpRequest,
    frame: Frame,
    repo: RepoAccess,
    Query(mut query): Query<SearchQuery>,
) -> Result<HttpResponse> {
    let scope = *query.scope.get_or_insert(Scope::All);
    query.limit = Some(HITS);
    if scope == Scope::Reasons {
        (query.kind, query.tag) = (None, None);
    }
    let SearchReply { mut hits, commits, absent, .. } =
        while_wanted(&request, repo.search(&query, HitOrder::ByMerit)).await?;
    repo.stale().await?.mark(&mut hits);
    let scopes = [
        ("all", "Everything", scope == Scope::All),
        ("current", "Current text", scope == Scope::Current),
        ("removed", "Removed text", scope == Scope::Removed),
        ("reasons", "Commits’ reasons", scope == Scope::Reasons),
    ];
    show(move || {
        let words = Words::parse(&query.q);
        let present = |hit: Hit| {
            let subsection =
                hit.subsection.as_deref().map(|it| title_prose(Heading::parse(it).title));
            let url = match hit.sha.zip(hit.removed_by.as_ref()) {
                Some((last, removal)) => {
                    let mut matched = Vec::new();
                    words.for_each_match(&hit.snippet, |it| matched.push(&hit.snippet[it.span]));
                    matched.sort_unstable();
                    matched.dedup();
                    let asked = [
                        ("removed_by", removal.sha.to_string()),
                        ("place", hit.place.clone()),
                        ("near", text::clip(&matched.join(" "), 100)),
                    ];
                    links::with_query(&frame.to.version(&hit.path, &last), &asked) + "#removed"
                }
                None if hit.place.is_empty() => {
                    format!("{}#{}", frame.to.page(&hit.path), anchor(PREAMBLE_HEADING))
                }
                None => format!("{}#{}", frame.to.page(&hit.path), hit.place),
            };
            let section = text::heading(&hit.heading);
            let above = subsection
                .as_ref()
                .filter(|_| hit.heading != PREAMBLE_HEADING)
                .map(|_| section.to_string());
            let name = if hit.place == FRONTMATTER_PLACE {
                "Summary".into()
            } else {
                subsection.unwrap_or(section).into_owned()
            };
            Found { name, above, url, snippet: highlighted(&hit.snippet, &words), hit }
        };
        let found: Vec<_> = hits.into_iter().map(present).collect();
        let with_marks = |hit: CommitHit| {
            let texts = [&text::clip(&hit.commit.message, 200), &hit.snippet]
                .map(|it| highlighted(it, &words));
            (hit, texts)
        };
        let commits = Vec::from_iter(commits.into_iter().map(with_marks));
        let is_cut_short = found.len().max(commits.len()) == HITS;
        SearchPage { is_cut_short, frame, query, scopes, found, commits, absent }
    })
    .await
}

impl SearchPage {
    /// Where all the commits that fit are, unless that is here.
    fn more_commits(&self) -> Option<String> {
        let asked = [("q", self.query.q.as_str()), ("scope", "reasons")];
        let url = links::with_query(&self.frame.to.section("search"), &asked);
        (self.query.scope != Some(Scope::Reasons)).then_some(url)
    }
}

fn highlighted(snippet: &str, words: &Words) -> Vec<Piece> {
    let mut marks = Vec::new();
    words.for_each_match(snippet, |found| marks.push(found.span));
    marks.sort_by_key(|mark| mark.start);
    pieces(snippet, 0, &marks)
}
