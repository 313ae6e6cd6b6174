//! Search, of what stands and of what was removed.

use actix_web::{HttpRequest, HttpResponse, get};
use askama::Template;

use crate::model::api::{Hit, Scope, SearchQuery, SearchReply};
use crate::model::lineage::Mark;
use crate::model::search::Query as Words;
use crate::model::{Heading, anchor, title_prose};
use crate::server::error::Result;
use crate::server::http::extract::Query;
use crate::server::http::hang_up::while_wanted;
use crate::server::service::RepoAccess;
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
    scopes: [(&'static str, &'static str, bool); 3],
    found: Vec<Found>,
    absent: Vec<String>,
    is_cut_short: bool,
}

struct Found {
    hit: Hit,
    name: String,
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
    let SearchReply { mut hits, absent, .. } = while_wanted(&request, repo.search(&query)).await?;
    repo.stale().await?.mark(&mut hits);
    let scopes = [
        ("all", "Everything", scope == Scope::All),
        ("current", "Current text", scope == Scope::Current),
        ("removed", "Removed text", scope == Scope::Removed),
    ];
    show(move || {
        let words = Words::parse(&query.q);
        let present = |hit: Hit| {
            let subsection =
                hit.subsection.as_deref().map(|it| title_prose(Heading::parse(it).title));
            let url = match hit.sha.zip(hit.removed_by.as_ref()) {
                Some((last, removal)) => {
                    let asked = [
                        ("removed_by", removal.sha.to_string()),
                        ("near", text::clip(&hit.snippet, 100)),
                    ];
                    links::with_query(&frame.to.version(&hit.path, &last), &asked) + "#removed"
                }
                None => format!(
                    "{}#{}",
                    frame.to.page(&hit.path),
                    anchor(subsection.as_deref().unwrap_or(&hit.heading))
                ),
            };
            let name = subsection.unwrap_or_else(|| text::heading(&hit.heading)).into_owned();
            Found { name, url, snippet: highlighted(&hit.snippet, &words), hit }
        };
        let found: Vec<_> = hits.into_iter().map(present).collect();
        SearchPage { is_cut_short: found.len() == HITS, frame, query, scopes, found, absent }
    })
    .await
}

fn highlighted(snippet: &str, words: &Words) -> Vec<Piece> {
    let mut marks = Vec::new();
    words.for_each_match(snippet, |found| marks.push(found.span));
    marks.sort_by_key(|mark| mark.start);
    pieces(snippet, 0, &marks)
}
