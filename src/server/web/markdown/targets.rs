//! Where a link in a page leads.

use pulldown_cmark::LinkType;

use super::cost;
use crate::model::anchor;
use crate::model::link::{Link, Resolver, is_external};
use crate::model::page::Page;
use crate::model::picture::{Reference, may_name_picture, picture_urls};
use crate::server::service::ShownPictures;
use crate::server::web::links::Links;

const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub enum Target {
    /// A page of this repo.
    Here(String),
    External(String),
    Nowhere,
}

pub struct Targets<'a> {
    pub links: &'a Links,
    /// The page that has the links.
    pub from: &'a str,
    pub pages: Resolver<'a>,
    pub pictures: &'a ShownPictures,
}

/// `None` for a link to a scheme or a host.
pub fn within_repo(kind: LinkType, url: &str) -> Option<Link> {
    match kind {
        LinkType::WikiLink { .. } => Some(Link::wiki(url)),
        _ if kind == LinkType::Email || is_external(url) => None,
        _ => Some(Link::url(url)),
    }
}

/// Only the known schemes are followed: a link must not run a script, or aim at the server's routes.
fn outside_repo(kind: LinkType, url: &str) -> Target {
    let url = if kind == LinkType::Email { format!("mailto:{url}") } else { url.to_owned() };
    let has =
        |scheme: &&str| url.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
    if SCHEMES.iter().any(has) { Target::External(url) } else { Target::Nowhere }
}

impl Targets<'_> {
    /// Where this server has the picture that the page means by `url`.
    pub fn picture(&self, url: &str, is_wiki: bool) -> Option<String> {
        let picture = self.pictures.get(&Reference::to(url, is_wiki)?)?;
        Some(self.links.picture(&picture.path, picture.blob))
    }

    pub fn of(&self, kind: LinkType, url: &str) -> Target {
        if let Some(hash) = url.strip_prefix("ctx://") {
            let is_hash = hash.len() >= 4 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
            return if is_hash { Target::Here(self.links.run(hash)) } else { Target::Nowhere };
        }
        let Some(link) = within_repo(kind, url) else { return outside_repo(kind, url) };
        // Obsidian writes `^id` for a block, which has no id here.
        let heading =
            Some(link.innermost_heading()).filter(|it| !it.is_empty() && !it.starts_with('^'));
        let fragment = heading.map(|heading| format!("#{}", anchor(heading))).unwrap_or_default();
        match self.pages.find(&link, self.from) {
            _ if link.page.is_empty() && !url.is_empty() => {
                Target::Here(if fragment.is_empty() { "#main".into() } else { fragment })
            }
            Some(path) => Target::Here(self.links.page(path) + &fragment),
            None => self.picture(url, link.is_wiki).map_or(Target::Nowhere, Target::Here),
        }
    }
}

/// What rendering a page may ask [`Targets::picture`] about.
pub fn pictures(page: &Page<'_>) -> Vec<Reference> {
    // Most pages have none, and need not be parsed for them.
    let is_wanted =
        may_name_picture(page.text) && !cost::is_too_high(&page.text[page.head_span.end..]);
    let urls = if is_wanted { picture_urls(page) } else { Default::default() };
    urls.iter().filter_map(|url| url.reference()).collect()
}
