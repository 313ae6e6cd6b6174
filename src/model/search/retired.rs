//! The hits of retired pages step aside for their successors.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};

use super::local::weigh;
use super::query::Query;
use super::rank::{Candidate, hit};
use super::score::Evidence;
use crate::model::api::{Hit, SearchQuery};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::{Heading, PagePath, fold, text_hash};

/// For each successor, the hit that speaks for it if it has none of its own.
pub type StandIns = HashMap<PagePath, Hit>;

/// Each successor of the hits' pages, with the first hit that leads to it.
pub fn successors_of(hits: &[Hit]) -> Vec<(&PagePath, &Hit)> {
    let mut seen = HashSet::new();
    let all = hits.iter().filter_map(|hit| Some((hit.retired.as_ref()?.successor.as_ref()?, hit)));
    all.filter(|(successor, _)| seen.insert(*successor)).collect()
}

/// The passage of a successor to give for a hit of the `old` page: its decision, or else what has
/// most of the query's words. `None` if the request's filters leave the page out.
pub fn stand_in(request: &SearchQuery, old: &Hit, path: &PagePath, text: &str) -> Option<Hit> {
    let query = Query::parse(&request.q);
    let found = weigh(request, &query, path, text, &HashSet::new());
    let worth = |(evidence, it): &&(Evidence, Candidate)| {
        let part = &it.passage.part;
        let name = fold(Heading::parse(part.subsection.as_ref().unwrap_or(&part.heading)).title);
        let name = name.trim_matches(|c: char| !c.is_alphabetic());
        // The lines on top, and the status, name the old page and so have its words.
        let says_something = name != "status" && part.heading != PREAMBLE_HEADING;
        (
            !part.text.is_empty(),
            evidence.cites.is_some(),
            ["decision", "decision outcome"].contains(&name),
            says_something,
            evidence.has_itself.count_ones(),
            part.heading == old.heading,
        )
    };
    let (evidence, candidate) = found.iter().min_by_key(|it| Reverse(worth(it)))?;
    Some(Hit { replaces: Some(old.path.clone()), ..hit(&query, old.score, evidence, candidate) })
}

/// Puts a hit of each later page before the first of a retired one. It takes that one's score, so
/// that the scores stay in order. Removed text keeps its place.
pub fn after_successors(hits: Vec<Hit>, mut stand_ins: StandIns) -> Vec<Hit> {
    let (mut waiting, mut placed) = (VecDeque::from(hits), Vec::<Hit>::new());
    while let Some(hit) = waiting.pop_front() {
        let retirement = hit.retired.iter().filter(|_| hit.removed_by.is_none());
        for page in retirement.flat_map(|it| it.later_pages().rev()) {
            let is_of_page = |it: &Hit| it.path == *page && it.removed_by.is_none();
            if !placed.iter().any(is_of_page) {
                let own = waiting.iter().position(is_of_page).and_then(|at| waiting.remove(at));
                let later = own.or_else(|| stand_ins.remove(page));
                placed.extend(later.map(|later| Hit { score: hit.score, ..later }));
            }
        }
        placed.push(hit);
    }
    placed
}

/// The same for a briefing, which only names a retired page. A successor's stand-in is told beside
/// its own hits, since those may say no more than what it supersedes.
pub fn without_retired_text(hits: Vec<Hit>, mut stand_ins: StandIns) -> Vec<Hit> {
    for hit in hits.iter().filter(|hit| hit.removed_by.is_none()) {
        let is_same = |it: &Hit| (&it.heading, &it.subsection) == (&hit.heading, &hit.subsection);
        if stand_ins.get(&hit.path).is_some_and(is_same) {
            stand_ins.remove(&hit.path);
        }
    }
    let (mut told, mut named) = (Vec::new(), HashSet::new());
    for hit in hits {
        let Some(retirement) = &hit.retired else {
            told.push(hit);
            continue;
        };
        let stand_in = retirement.successor.as_ref().and_then(|page| stand_ins.remove(page));
        told.extend(stand_in.map(|it| Hit { missing: Vec::new(), ..it }));
        if named.insert((hit.path.clone(), hit.cites.clone(), hit.only_lists)) {
            told.push(only_named(hit));
        }
    }
    after_successors(told, StandIns::new())
}

/// With its page's mark in place of its text.
pub fn only_named(hit: Hit) -> Hit {
    let mark = hit.retired.as_ref().map(ToString::to_string).unwrap_or_default();
    Hit {
        heading: PREAMBLE_HEADING.into(),
        subsection: None,
        text_hash: format!("{:016x}", text_hash("", &mark)),
        snippet: mark,
        removed_by: None,
        reworded: false,
        ..hit
    }
}
