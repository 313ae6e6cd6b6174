//! What the team's pages are about, in the room that a briefing has left.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::text::shorten;
use crate::client::checkout::Listing;
use crate::model::folder_of;

/// With less than this for each page, or for each topic, its line would say too little.
const PAGE_BYTES: usize = 90;
const TOPIC_BYTES: usize = 140;
const TITLE_BYTES: usize = 60;
/// For the first line, and for the ends of the others.
const SPARE_BYTES: usize = 120;

/// A line for each page if they are few, and otherwise for each of the largest topics.
pub fn overview(pages: &BTreeMap<String, Listing>, room: usize) -> Vec<String> {
    let room = room.saturating_sub(SPARE_BYTES);
    let Some(share) = room.checked_div(pages.len()) else { return Vec::new() };
    let (lead, lines) = match share >= PAGE_BYTES {
        true => ("", pages.iter().map(|(path, page)| page_line(path, page, share)).collect()),
        false => (", on these topics", topic_lines(pages, room)),
    };
    [format!("The team has {} page(s){lead}:", pages.len())].into_iter().chain(lines).collect()
}

fn page_line(path: &str, page: &Listing, bytes: usize) -> String {
    let mut line = format!("- {path} ({})", page.title);
    let summary = page.summary.iter().filter(|_| page.retired.is_none());
    line.extend(summary.map(|summary| format!(": {summary}")));
    marked(line, page, bytes)
}

/// Cuts a text about a page to these many bytes, but never its mark.
fn marked(mut text: String, page: &Listing, bytes: usize) -> String {
    let mark = page.mark();
    shorten(&mut text, bytes.saturating_sub(mark.len()));
    text + &mark
}

fn topic_lines(pages: &BTreeMap<String, Listing>, room: usize) -> Vec<String> {
    let mut topics = topics(pages);
    let count = (room / TOPIC_BYTES).clamp(1, topics.len());
    // If not all have a line, the last one names the others.
    let others = topics.split_off(if count < topics.len() { count - 1 } else { count });
    let share = room / count;
    let mut lines = Vec::from_iter(topics.iter().map(|(name, pages)| {
        let mut line = format!("- {name:.40} ({}):", pages.len());
        // Neighbours in a list are alike, so the titles are taken from all over it.
        let usual =
            pages.iter().map(|it| it.title.len().min(TITLE_BYTES) + 2).sum::<usize>() / pages.len();
        for page in pages.iter().step_by(pages.len().div_ceil((share / usual).max(1))) {
            let title = marked(page.title.clone(), page, TITLE_BYTES);
            if line.len() + title.len() + 2 <= share {
                line += &format!(" {title};");
            }
        }
        line.trim_end_matches([';', ':']).to_owned()
    }));
    if !others.is_empty() {
        let names = Vec::from_iter(others.iter().map(|&(name, _)| name)).join(", ");
        let mut line = format!("- {} more: {names}", others.len());
        shorten(&mut line, share);
        lines.push(line);
    }
    lines
}

/// Each topic with its pages, the largest first. A page goes under its most used tag, or
/// with none, under its folder. A tag that most pages have tells them apart least, and comes last.
fn topics(pages: &BTreeMap<String, Listing>) -> Vec<(&str, Vec<&Listing>)> {
    let mut uses = BTreeMap::<&str, usize>::new();
    for tag in pages.values().flat_map(|page| &page.tags) {
        *uses.entry(tag).or_default() += 1;
    }
    let mut topics = BTreeMap::<&str, Vec<&Listing>>::new();
    for (path, page) in pages {
        let tags = page.tags.iter().map(String::as_str);
        let tag = tags.min_by_key(|tag| (2 * uses[tag] > pages.len(), Reverse(uses[tag])));
        let folder = Some(folder_of(path)).filter(|folder| !folder.is_empty());
        topics.entry(tag.or(folder).unwrap_or("other")).or_default().push(page);
    }
    let mut topics = Vec::from_iter(topics);
    topics.sort_by_key(|(_, pages)| Reverse(pages.len()));
    topics
}
