//! A whole page as hits, for when it is wanted whatever its words are.

use super::passage::{Passage, SearchableText, parts};
use crate::model::api::Hit;
use crate::model::page::Page;
use crate::model::{PagePath, text_hash};

/// Each passage that has text, in order, with all of that text for its snippet.
pub fn whole_page(path: &PagePath, page: &Page<'_>) -> Vec<Hit> {
    let fields = page.other_fields();
    let is_fields = |text: &str| !fields.is_empty() && text.starts_with(fields.trim());
    let mut parts = parts(path, page);
    parts.retain(|part| !part.text.is_empty() && !is_fields(&part.text));
    let hit = |Passage { part, .. }| {
        let SearchableText { title, heading, subsection, place, text, .. } = part;
        Hit {
            path: path.clone(),
            repo: None,
            title,
            heading,
            subsection,
            place,
            missing: Vec::new(),
            score: 0.0,
            nearness: None,
            snippet: Vec::from_iter(text.split_whitespace()).join(" "),
            text_hash: format!("{:016x}", text_hash("", &text)),
            sha: None,
            removed_by: None,
            reworded: false,
            unpushed: false,
            cites: None,
            only_lists: false,
            retired: None,
            replaces: None,
            contested: None,
            stale: Vec::new(),
        }
    };
    parts.into_iter().flat_map(|part| part.passages(None)).map(hit).collect()
}
