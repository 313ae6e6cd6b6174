//! Footnotes and links that are defined in one section and used in others.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{ended, map::Map};
use crate::model::page::{OutlineLine, Role, definition_label};

/// The definitions among the lines that go which the rest of the page, or `new`, still needs.
pub fn still_needed(map: &Map, going: Range<usize>, new: &str) -> String {
    let staying = [map.slice(0..going.start), new, map.slice(going.end..map.lines.len())];
    let redefined: HashSet<_> = new.lines().filter_map(definition_label).collect();
    let mut defined = HashMap::new();
    for at in going.clone().rev().filter(|&at| map.lines[at].role == Role::Text) {
        if let Some(label) =
            definition_label(map.lines[at].text).filter(|label| !redefined.contains(label))
        {
            defined.insert(label, at..at + 1 + further_lines(&map.lines[at..going.end]));
        }
    }
    let (mut users, mut needed) = (Vec::from(staying), Vec::new());
    while let Some(text) = users.pop() {
        for lines in labels(text).filter_map(|label| defined.remove(&label)) {
            users.push(map.slice(lines.clone()));
            needed.push(lines);
        }
    }
    needed.sort_by_key(|lines| lines.start);
    needed.into_iter().map(|lines| ended(map.slice(lines))).collect()
}

fn labels(text: &str) -> impl Iterator<Item = String> {
    text.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0.to_lowercase()))
}

/// A link's title may have a line of its own. A footnote runs on, and may have indented paragraphs.
fn further_lines(lines: &[OutlineLine]) -> usize {
    let is_footnote = lines[0].text.trim_start().starts_with("[^");
    let mut last = 0;
    for (at, line) in
        lines.iter().enumerate().skip(1).filter(|(_, line)| !line.text.trim().is_empty())
    {
        let is_indented = line.text.starts_with([' ', '\t']);
        let runs_on = at == last + 1 && line.role == Role::Text && (is_footnote || is_indented);
        if definition_label(line.text).is_some() || !(runs_on || is_footnote && is_indented) {
            break;
        }
        last = at;
    }
    last
}
