//! Which existing sections are so close to new text that its writer should look at them.

use std::collections::HashSet;
use std::sync::Arc;

use super::echo::Vocabulary;
use super::local::weigh;
use super::meaning::NEAR;
use super::passage::parts;
use super::query::Query;
use super::rank::{Candidate, hit};
use super::score::Evidence;
use super::shortlist::Shortlist;
use crate::model::api::{EchoRequest, Hit, SearchQuery};
use crate::model::page::Page;
use crate::model::{PagePath, prose};

/// How many of a write's sections are looked up, the longest first.
const MOST_SECTIONS: usize = 6;
const MOST_NEIGHBOURS: usize = 3;
/// Fewer terms say too little to be like anything.
const LEAST_TERMS: usize = 3;
/// Closeness is the share of all terms that both texts have, plus half the share of the new text's
/// rarity that the old one has, plus how far the old one stands out in meaning.
const CLOSE: f32 = 0.4;
/// In a repo on one subject all texts are near each other. So a text stands out by how much nearer
/// it is than the one in this place, or than [`NEAR`] if that is more.
const ORDINARY_PLACE: usize = 10;
/// A neighbour up to this long is shown whole. Of a longer one, the closest part is.
const WHOLE_BYTES: usize = 700;

/// What a write adds to one section.
pub struct NewSection {
    pub query: Arc<Query>,
    terms: Vocabulary,
}

impl EchoRequest {
    pub fn new_sections(&self) -> Vec<NewSection> {
        let mut texts = Vec::from_iter(self.additions.iter().map(|it| prose(&it.text)));
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        let sections = texts.iter().take(MOST_SECTIONS).map(|text| NewSection {
            query: Arc::new(Query::parse(text)),
            terms: Vocabulary::of(text),
        });
        sections.filter(|section| section.terms.count() >= LEAST_TERMS).collect()
    }

    /// The closest of these hits, but for the text that is being written.
    pub fn closest(&self, mut hits: Vec<Hit>) -> Vec<Hit> {
        hits.retain(|hit| {
            hit.path != self.path || self.section.as_ref().is_some_and(|own| *own != hit.heading)
        });
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.path.cmp(&b.path)));
        let mut seen = HashSet::new();
        hits.retain(|it| seen.insert((it.path.clone(), it.heading.clone(), it.subsection.clone())));
        hits.truncate(MOST_NEIGHBOURS);
        hits
    }
}

impl NewSection {
    /// Those of a search's candidates that are close to it. Each hit's score is its closeness.
    pub fn neighbours(&self, list: &Shortlist, found: &[Candidate]) -> Vec<Hit> {
        let mut nearnesses = Vec::from_iter(found.iter().filter_map(|it| it.nearness));
        nearnesses.sort_by(|a, b| b.total_cmp(a));
        let ordinary = nearnesses.get(ORDINARY_PLACE - 1).map_or(NEAR, |it| it.max(NEAR));
        let close = |it: &Candidate| {
            let lead = it.nearness.map_or(0.0, |nearness| nearness - ordinary);
            self.neighbour(&Evidence::of(&self.query, &it.passage), it, &list.rarities, lead)
        };
        found.iter().filter_map(close).collect()
    }

    /// The same among a page's parts that only a checkout has. The page comes as the server had
    /// it, and as it is there.
    pub fn unpushed_neighbours(&self, page: &[(PagePath, String); 2]) -> Vec<Hit> {
        let [(_, old), (path, text)] = page;
        let known = HashSet::from_iter(parts(path, &Page::parse(old)));
        let found = weigh(&SearchQuery::default(), &self.query, path, text, &known);
        let rarities = vec![1.0; self.query.terms().len()];
        let close = found.iter().filter_map(|(has, it)| self.neighbour(has, it, &rarities, 0.0));
        close.map(|hit| Hit { unpushed: true, ..hit }).collect()
    }

    fn neighbour(
        &self,
        has: &Evidence,
        it: &Candidate,
        rarities: &[f32],
        lead: f32,
    ) -> Option<Hit> {
        let part = &it.passage.part;
        let (heading, text) =
            (part.subsection.as_ref().unwrap_or(&part.heading), prose(&part.text));
        let closeness = lead
            + self.terms.share_in_common(&Vocabulary::of(&format!("{heading} {text}")))
            + has.covered(&self.query, rarities) / 2.0;
        (closeness >= CLOSE && !text.trim().is_empty()).then(|| {
            let hit = Hit { missing: Vec::new(), ..hit(&self.query, closeness, has, it) };
            let whole = Vec::from_iter(text.split_whitespace()).join(" ");
            if whole.len() <= WHOLE_BYTES { Hit { snippet: whole, ..hit } } else { hit }
        })
    }
}
