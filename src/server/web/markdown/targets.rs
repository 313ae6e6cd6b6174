//! Where a link in a page leads.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use crate::server::web::{
    links::{Links, anchor},
    text::{folder, stem},
};

const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub enum Target {
    /// A page of this repo.
    Here(String),
    Elsewhere(String),
    Nowhere,
}

/// The pages that one page can link to, by their names in lower case and without `.md`.
pub struct Targets<'a> {
    links: &'a Links,
    folder: &'a str,
    by_path: HashMap<String, &'a str>,
    by_stem: HashMap<String, &'a str>,
}

impl<'a> Targets<'a> {
    pub fn new(links: &'a Links, from: &'a str, pages: impl Iterator<Item = &'a str>) -> Self {
        let (mut by_path, mut by_stem) = (HashMap::new(), HashMap::new());
        for path in pages {
            by_path.insert(key(path), path);
            by_stem.entry(key(stem(path))).or_insert(path);
        }
        Self { links, folder: folder(from), by_path, by_stem }
    }

    /// `[[name]]` is a page beside this one, or else a path, or else a page of that name anywhere.
    pub fn wiki(&self, link: &str) -> Target {
        let (name, heading) = link.split_once('#').unwrap_or((link, ""));
        let found = [key(name), key(name).replace(' ', "-")].into_iter().find_map(|name| {
            let by_path = || self.by_path.get(&name).or_else(|| self.by_stem.get(&name)).copied();
            self.at(&name).or_else(by_path)
        });
        self.here(name, found, heading)
    }

    /// Only known schemes and this repo's pages: a link must not aim at the server's other routes.
    pub fn url(&self, url: &str) -> Target {
        let has = |scheme: &&str| {
            url.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
        };
        if SCHEMES.iter().any(has) {
            return Target::Elsewhere(url.to_owned());
        }
        let (path, heading) = url.split_once('#').unwrap_or((url, ""));
        let [path, heading] =
            [path, heading].map(|part| percent_decode_str(part).decode_utf8_lossy());
        self.here(&path, self.at(&path), &heading)
    }

    /// The page at a path that starts at this page's folder, or with a slash at the repo's top.
    fn at(&self, path: &str) -> Option<&'a str> {
        let start = if path.starts_with('/') { "" } else { self.folder };
        let mut segments = Vec::new();
        for segment in start.split('/').chain(path.split('/')) {
            match segment {
                "" | "." => {}
                ".." => drop(segments.pop()?),
                name => segments.push(name),
            }
        }
        let name = key(&segments.join("/"));
        self.by_path.get(&name).or_else(|| self.by_path.get(&format!("{name}/index"))).copied()
    }

    fn here(&self, name: &str, found: Option<&str>, heading: &str) -> Target {
        let fragment =
            if heading.is_empty() { String::new() } else { format!("#{}", anchor(heading)) };
        match found {
            _ if name.is_empty() && !fragment.is_empty() => Target::Here(fragment),
            Some(path) => Target::Here(self.links.page(path) + &fragment),
            None => Target::Nowhere,
        }
    }
}

fn key(name: &str) -> String {
    let name = name.trim();
    name.strip_suffix(".md").unwrap_or(name).to_lowercase()
}
