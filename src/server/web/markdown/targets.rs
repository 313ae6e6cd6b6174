//! Where a link in a page leads.

use pulldown_cmark::LinkType;

use crate::model::anchor;
use crate::model::link::{Link, Linkable};
use crate::server::web::links::Links;

const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub enum Target {
    /// A page of this repo.
    Here(String),
    Elsewhere(String),
    Nowhere,
}

pub struct Targets<'a> {
    pub links: &'a Links,
    /// The page that has the links.
    pub from: &'a str,
    pub pages: Linkable<'a>,
}

/// All but the known schemes stays in the repo: a link must not aim at the server's other routes.
pub fn within_repo(kind: LinkType, url: &str) -> Option<Link> {
    let has =
        |scheme: &&str| url.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
    match kind {
        LinkType::WikiLink { .. } => Some(Link::wiki(url)),
        _ if kind == LinkType::Email || SCHEMES.iter().any(has) => None,
        _ => Some(Link::url(url)),
    }
}

impl Targets<'_> {
    pub fn of(&self, kind: LinkType, url: &str) -> Target {
        if let Some(hash) = url.strip_prefix("ctx://") {
            let is_hash = hash.len() >= 4 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
            return if is_hash { Target::Here(self.links.run(hash)) } else { Target::Nowhere };
        }
        let Some(link) = within_repo(kind, url) else {
            let scheme = if kind == LinkType::Email { "mailto:" } else { "" };
            return Target::Elsewhere(format!("{scheme}{url}"));
        };
        // Obsidian writes `A#B` for a heading within another, and `^id` for a block.
        let heading =
            link.heading.rsplit('#').next().filter(|it| !it.is_empty() && !it.starts_with('^'));
        let fragment = heading.map(|heading| format!("#{}", anchor(heading))).unwrap_or_default();
        match self.pages.find(&link, self.from) {
            _ if link.page.is_empty() && !url.is_empty() => {
                Target::Here(if fragment.is_empty() { "#main".into() } else { fragment })
            }
            Some(path) => Target::Here(self.links.page(path) + &fragment),
            None => Target::Nowhere,
        }
    }
}
