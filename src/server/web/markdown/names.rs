//! The ids that a link can name: a heading's own, and those that other tools would give it.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::page::{Page, headings_in};
use crate::model::{Anchors, anchor};

#[derive(Default)]
pub struct Names {
    pub anchors: Anchors,
    /// How many headings have had each of GitHub's fragments.
    fragments: HashMap<String, usize>,
    /// Each with its heading's first line, in order.
    reserved: Vec<(Range<usize>, String)>,
}

impl Names {
    /// Gives their ids to the subsections from `start` on, as search does. A heading in a quote, a
    /// list or HTML is none, and must not take the id of one below it.
    pub fn reserve(&mut self, page: &Page<'_>, start: usize) {
        let lines = page.outline();
        for heading in headings_in(&lines) {
            let line = lines[heading.lines.start].span.clone();
            let section =
                page.sections.binary_search_by_key(&line.start, |it| it.heading_span.start);
            if line.start >= start && section.is_err() {
                self.reserved.push((line, self.anchors.take(&heading.words())));
            }
        }
    }

    /// For a heading with these words. `at` is where it starts, if it is markdown.
    pub fn of_heading(&mut self, words: &str, at: Option<usize>) -> String {
        let reserved = at.and_then(|at| {
            let next = self.reserved.partition_point(|(line, _)| line.end <= at);
            self.reserved.get(next).filter(|(line, _)| line.contains(&at))
        });
        reserved.map_or_else(|| self.anchors.take(words), |(_, id)| id.clone())
    }

    /// GitHub drops punctuation where we take it for a space, and numbers a repeated heading from 1.
    pub fn other_places(&mut self, words: &str) -> String {
        let kept = words.trim().replace(|c: char| !c.is_alphanumeric() && !" _-".contains(c), "");
        let earlier =
            *self.fragments.entry(kept.to_lowercase()).and_modify(|count| *count += 1).or_default();
        self.place(words)
            + &self.place(&if earlier == 0 { kept } else { format!("{kept}-{earlier}") })
    }

    /// An empty element with this fragment's id, unless that is taken.
    pub fn place(&mut self, fragment: &str) -> String {
        let id = anchor(fragment);
        if self.anchors.claim(&id) { format!("<span id=\"{id}\"></span>") } else { String::new() }
    }
}
