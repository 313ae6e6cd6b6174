//! Searching pages in hand, with no index.

use std::collections::HashSet;

use super::bearing::Prompt;
use super::passage::{SearchableText, parts};
use super::query::Query;
use super::rank::{Candidate, hit, reply};
use super::score::Evidence;
use crate::model::PagePath;
use crate::model::api::{Hit, Labels, SearchQuery, SearchReply};
use crate::model::page::Page;

/// A server's reply as it would be after a push. Each page comes as the server had it, and as it is here.
pub fn with_unpushed(
    request: &SearchQuery,
    mut shared: SearchReply,
    pages: &[[(PagePath, String); 2]],
) -> SearchReply {
    let (query, mut outdated, mut found) = (Query::parse(&request.q), Vec::new(), Vec::new());
    for [(old_path, old), (path, text)] in pages {
        let known = |path: &PagePath, text| HashSet::from_iter(parts(path, &Page::parse(text)));
        outdated.extend(weigh(request, &query, old_path, old, &known(path, text)));
        found.extend(weigh(request, &query, path, text, &known(old_path, old)));
    }
    let rarity = |stem: &String| shared.rarities.get(stem).copied().unwrap_or(1.0);
    let rarities = Vec::from_iter(query.terms().iter().map(|term| rarity(&term.stem)));
    let absent = query.absent(found.iter().map(|(evidence, _)| evidence.has));
    for words in [&mut shared.absent, &mut shared.only_removed] {
        words.retain(|word| absent.contains(word));
    }

    let is_current = |hit: &Hit| hit.removed_by.is_none();
    // The server may have a newer text by now, which then reads otherwise.
    let is_outdated = |shown: &Hit| {
        let on_page = outdated
            .iter()
            .filter(|(_, it)| it.path == shown.path && it.passage.part.heading == shown.heading);
        on_page
            .map(|(evidence, it)| hit(&query, 0.0, evidence, it))
            .any(|it| it.snippet == shown.snippet && it.subsection == shown.subsection)
    };
    shared.hits.retain(|hit| !is_current(hit) || !is_outdated(hit));
    for own in reply(&query, &rarities, &found, absent, request.most_hits()).hits {
        let at = shared.hits.partition_point(|hit| is_current(hit) && hit.score > own.score);
        shared.hits.insert(at, Hit { unpushed: true, ..own });
    }
    if query.wants_only_citing(shared.hits.iter().any(|hit| hit.cites.is_some())) {
        shared.hits.retain(|hit| hit.cites.is_some() || hit.replaces.is_some());
    }
    shared.hits.truncate(request.most_hits());
    shared
}

/// A hit of the server's text, as a checkout has that subsection now; `None` if it has nothing there
/// that fits the query. The page comes as the server had it, and as it is here.
pub fn as_edited(shown: Hit, query: &Query, page: &[(PagePath, String); 2]) -> Option<Hit> {
    let [(_, old), (path, text)] = page;
    let is_there =
        |it: &SearchableText| it.heading == shown.heading && it.subsection == shown.subsection;
    let [old, new] = [old, text].map(|text| {
        let there = parts(path, &Page::parse(text)).into_iter().filter(is_there);
        Vec::from_iter(there.map(|part| part.text))
    });
    if old.iter().all(|text| new.contains(text)) {
        return Some(Hit { path: path.clone(), ..shown });
    }
    let mut found = weigh(&SearchQuery::default(), query, path, text, &HashSet::new());
    found.retain(|(_, candidate)| {
        let part = &candidate.passage.part;
        is_there(part) && !part.text.trim().is_empty()
    });
    let own = reply(query, &vec![1.0; query.terms().len()], &found, Vec::new(), 1).hits.pop()?;
    (own.cites.is_some() == shown.cites.is_some()).then_some(Hit {
        unpushed: true,
        missing: Vec::new(),
        contested: shown.contested,
        retired: shown.retired,
        ..own
    })
}

/// Whether one passage of a page quotes this error or sentence, or has most of its telling words.
pub fn covers(path: &PagePath, text: &str, matter: &str) -> bool {
    let Some(prompt) = Prompt::parse(matter) else { return false };
    let passages = weigh(&SearchQuery::default(), &prompt.query, path, text, &HashSet::new());
    let says = |(evidence, it): &(Evidence, Candidate)| {
        prompt.is_mostly_in(evidence.has) || it.passage.quotes(matter)
    };
    passages.iter().any(says) && Page::parse(text).retirement().is_none()
}

/// A page's passages, but for its `known` parts.
pub(super) fn weigh(
    request: &SearchQuery,
    query: &Query,
    path: &PagePath,
    text: &str,
    known: &HashSet<SearchableText>,
) -> Vec<(Evidence, Candidate)> {
    let page = Page::parse(text);
    if !Labels::of(path, &page).fit(request) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (number, part) in (0..).zip(parts(path, &page)).filter(|(_, part)| !known.contains(part)) {
        let weighed = part.passages(None).into_iter().map(|it| (Evidence::of(query, &it), it));
        let weighed = Vec::from_iter(weighed);
        let sibling_terms = weighed.iter().fold(0, |set, (evidence, _)| set | evidence.has);
        for (evidence, passage) in weighed {
            let path = path.clone();
            let (nearness, sha, removal) = (None, None, None);
            let candidate =
                Candidate { path, part: number, passage, sibling_terms, nearness, sha, removal };
            found.push((evidence, candidate));
        }
    }
    found
}
