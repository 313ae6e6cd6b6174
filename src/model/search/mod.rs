//! Search by section: what a page offers, what a query means, and what a hit shows.
//!
//! The server's index and the client's offline search share all of this, and so agree on what
//! matches.

mod local;
mod query;
mod terms;

pub use local::search_pages;
pub use query::Query;
pub use terms::for_each_term;

use std::borrow::Cow;

use crate::model::PageType;
use crate::model::api::Labels;
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::page::Page;

/// Sections past this many on one page are neither searched nor traced.
pub const MAX_SECTIONS: usize = 5000;

/// How much a word counts in a heading and in a page's path, against 1 in the text.
pub const HEADING_WEIGHT: f64 = 4.0;
pub const PATH_WEIGHT: f64 = 2.0;

impl Labels {
    pub fn of(path: &str, page: &Page<'_>) -> Self {
        // A page's place says what it is, whatever its frontmatter claims.
        let claimed = || page.frontmatter.text("type").map(str::to_lowercase);
        let kind = PageType::of(path).map(|kind| kind.to_string()).or_else(claimed);
        let tags = page.frontmatter.strings("tags").into_iter().map(str::to_lowercase).collect();
        Self { kind, tags }
    }
}

/// Each `(heading, text)` that a search can find. The preamble's has the fields that are prose.
pub fn passages<'p>(page: &'p Page<'_>) -> impl Iterator<Item = (&'p str, Cow<'p, str>)> {
    let fields =
        ["title", "reasoning_summary", "tags"].map(|name| page.frontmatter.strings(name).join(" "));
    let parts = fields
        .iter()
        .map(String::as_str)
        .chain([&*page.preamble.text])
        .filter(|part| !part.is_empty());
    let preamble = Some(parts.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty());
    let sections = page
        .sections
        .iter()
        .take(MAX_SECTIONS)
        .map(|section| (section.heading, Cow::from(&*section.body.text)));
    preamble.map(|text| (PREAMBLE_HEADING, text.into())).into_iter().chain(sections)
}

/// The words of a heading that are its author's.
pub fn title(heading: &str) -> &str {
    heading.strip_prefix("## ").unwrap_or_default()
}
