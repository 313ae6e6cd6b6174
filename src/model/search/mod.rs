//! Search by subsection: what a page offers, what a query means, and what a hit shows.
//!
//! The server's index only makes a shortlist. The passages on it are scored here, from their text,
//! as are a checkout's when it searches by itself. So the two agree.

mod across;
mod answered;
mod bearing;
mod citing;
mod duplicates;
mod echo;
mod errors;
mod filler;
mod local;
mod meaning;
mod neighbours;
mod offline;
mod passage;
mod query;
mod rank;
mod reasons;
mod retired;
mod score;
mod shortlist;
mod snippet;
mod stretches;
mod terms;
#[cfg(test)]
mod tests;
mod vocabulary;
mod whole;

pub use across::{across_repos, briefing_across_repos, by_turns};
pub use bearing::Prompt;
pub use citing::link_term;
pub use duplicates::{Duplicates, Sketch};
pub use echo::NewText;
pub use errors::{error_stretches, pattern};
pub use local::{as_edited, covers, with_unpushed};
pub use meaning::{EMBEDDED_TEXT_VERSION, Nearness, lifted_by_page};
pub use offline::search_pages;
pub use passage::{FRONTMATTER_PLACE, Passage, SearchableText, parts, section_name};
pub use query::Query;
pub use rank::{Candidate, Removal, by_merit, rank, side_by_side};
pub use reasons::rank_reasons;
pub use retired::{
    StandIns, after_successors, only_named, stand_in, successors_of, without_retired_text,
};
pub use shortlist::{Holders, Lookup, Shortlist};
pub use stretches::prompt_stretches;
pub use terms::for_each_term;
pub use vocabulary::vocabulary;
pub use whole::whole_page;

use crate::model::PageType;
use crate::model::api::{Labels, SearchQuery};
use crate::model::page::Page;

impl Labels {
    pub fn of(path: &str, page: &Page<'_>) -> Self {
        // A page's place says what it is, whatever its frontmatter claims.
        let claimed = || page.frontmatter.text("type").map(str::to_lowercase);
        let kind = PageType::of(path).map(|kind| kind.to_string()).or_else(claimed);
        // No more than a list shows.
        let short = |text: &str| text[..text.floor_char_boundary(256)].to_owned();
        Self {
            kind,
            tags: page.tags().into_iter().map(str::to_lowercase).collect(),
            title: page.title().map(|title| short(&title)),
            aliases: page.link_aliases(),
        }
    }

    /// A tag as someone asks for it, in the form in which tags are kept.
    pub fn tag(typed: &str) -> String {
        typed.trim().trim_start_matches('#').to_lowercase()
    }

    /// Whether it has the type and the tag that a search is narrowed to.
    fn fit(&self, request: &SearchQuery) -> bool {
        let [kind, tag] = request.labels();
        (kind.is_none() || self.kind == kind) && tag.is_none_or(|tag| self.has_tag(&tag))
    }

    /// `a/b` is a kind of `a`.
    pub fn has_tag(&self, typed: &str) -> bool {
        let wanted = Self::tag(typed) + "/";
        self.tags.iter().any(|tag| format!("{tag}/").starts_with(&wanted))
    }
}

/// The words of a heading that are its author's.
pub fn title(heading: &str) -> &str {
    heading.strip_prefix("## ").unwrap_or_default()
}
