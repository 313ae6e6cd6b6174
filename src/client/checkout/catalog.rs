//! `index.md` and `tags.md`, generated from the pages, and the lists by which briefings go.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::layout::segments;
use super::{Checkout, Project, Scan, TextId};
use crate::client::error::{Error, Result};
use crate::model::page::{Audience, Page, RetiredAs};
use crate::model::render::one_line;
use crate::model::{PagePath, PageType, file_name_of, folder_of, slug_of};

/// A cache, so its version is in its name, and anything unreadable in it is made again.
pub(super) const CACHE: &str = "catalog-4.json";
/// They have text of the pages, which a purge would no longer reach.
const FORMER_CACHES: [&str; 2] = ["catalog-2.json", "catalog-3.json"];
/// The pages that are pinned or name paths. A hook reads this after each tool, so it is kept apart.
const AUDIENCES: &str = "audiences-1.json";
const MAX_SUMMARY_CHARS: usize = 160;

pub struct Catalog {
    pub index: String,
    pub tags: String,
}

/// What the catalog knows of one page.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    digest: TextId,
    pub title: String,
    pub summary: Option<String>,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub retired: Option<RetiredAs>,
    /// The author and the date, if the page gives either.
    credit: String,
    audience: Option<Audience>,
}

impl Checkout {
    /// Brings the two files up to date.
    pub fn catalog(&mut self) -> Result<Catalog> {
        let scan = self.scan()?;
        self.project.catalog_of(&scan)
    }
}

impl Project {
    /// Only for the holder of the checkout's lock.
    pub fn catalog_of(&self, scan: &Scan) -> Result<Catalog> {
        let mut cached: BTreeMap<String, Listing> = self.listings();
        if cached.is_empty() {
            for former in FORMER_CACHES {
                self.sync_file(former).remove()?;
            }
        }
        let (mut rows, mut changed) = (BTreeMap::new(), false);
        for page in scan.pages.iter().filter(|page| page.digest.is_some()) {
            if let Some(row) =
                cached.remove(&page.path).filter(|row| Some(row.digest) == page.digest)
            {
                rows.insert(page.path.as_str(), row);
            } else if let Some(file) = self.page(&page.path)? {
                changed = true;
                rows.insert(&page.path, Listing::of(&page.path, file.digest, &file.lossy_text()));
            }
        }
        if changed || !cached.is_empty() {
            self.sync_file(CACHE).write(serde_json::to_vec(&rows).map_err(Error::internal)?)?;
        }
        let audiences = rows.iter().filter_map(|(path, row)| Some((path, row.audience.as_ref()?)));
        let audiences =
            serde_json::to_string(&Vec::from_iter(audiences)).map_err(Error::internal)?;
        let catalog = Catalog { index: index(&rows), tags: tags(&rows) };
        for (file, text) in [
            (self.own_file("index.md"), &catalog.index),
            (self.own_file("tags.md"), &catalog.tags),
            (self.sync_file(AUDIENCES), &audiences),
        ] {
            if file.text().as_ref() != Some(text) {
                file.replace(text)?;
            }
        }
        Ok(catalog)
    }

    /// Each page as it was last listed. This neither waits for the lock nor looks at any page.
    pub fn listings(&self) -> BTreeMap<String, Listing> {
        self.sync_file(CACHE).read_json().unwrap_or_default()
    }

    /// The same for the pages that are pinned or name paths.
    pub fn audiences(&self) -> Vec<(PagePath, Audience)> {
        self.sync_file(AUDIENCES).read_json().unwrap_or_default()
    }
}

impl Listing {
    fn of(path: &str, digest: TextId, text: &str) -> Self {
        let page = Page::parse(text);
        let fields = &page.frontmatter;
        let short = |summary: String| match summary.char_indices().nth(MAX_SUMMARY_CHARS) {
            Some((end, _)) => format!("{}…", &summary[..end]),
            None => summary,
        };
        let updated = fields.field("updated").and_then(|field| field.value.as_instant());
        let date = updated.map(|time| time.format("%Y-%m-%d").to_string());
        Self {
            digest,
            title: page.title().unwrap_or_else(|| title_case(name_of(path))),
            summary: page.summary().map(short),
            tags: page.tags().into_iter().map(one_line).collect(),
            aliases: page.link_aliases(),
            retired: page.retirement().map(|retirement| retirement.status),
            credit: Vec::from_iter(fields.text("author").into_iter().chain(date.as_deref()))
                .join(" "),
            audience: Some(Audience::of(&page)).filter(|it| *it != Audience::default()),
        }
    }

    /// What follows its name if it is retired.
    pub fn mark(&self) -> String {
        self.retired.map(|status| format!(" [{status}]")).unwrap_or_default()
    }

    /// Its line in `index.md`.
    fn line(&self, path: &str) -> String {
        let mut line = format!("- {}{}", link(&self.title, path), self.mark());
        line.extend(self.summary.iter().map(|summary| format!(" — {summary}")));
        if !self.tags.is_empty() {
            line += &format!(" | tags: {}", self.tags.join(","));
        }
        if !self.credit.is_empty() {
            line += &format!(" | {}", self.credit);
        }
        one_line(&line)
    }
}

/// A slug, but outside the four folders only the file's name.
fn name_of(path: &str) -> &str {
    let slug = slug_of(path);
    if PageType::of(path).is_some() { slug } else { file_name_of(slug) }
}

fn title_case(slug: &str) -> String {
    let capitalised = slug.split('-').map(|word| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    });
    capitalised.collect::<Vec<_>>().join(" ")
}

fn link(text: &str, path: &str) -> String {
    let text = text.replace('[', "\\[").replace(']', "\\]");
    let path = Vec::from_iter(segments(path)).join("/");
    if path.contains([' ', '(', ')']) {
        format!("[{text}](<{path}>)")
    } else {
        format!("[{text}]({path})")
    }
}

fn index(rows: &BTreeMap<&str, Listing>) -> String {
    let mut text =
        "# Knowledge Index\n\nOne line per page of the team's knowledge; open the ones you need. \
        ctx generates this file.\n\n"
            .to_owned();
    for (kind, heading) in
        PageType::ALL.into_iter().zip(["Concepts", "Entities", "Analyses", "Sources"])
    {
        let of_kind = rows.iter().filter(|(path, _)| PageType::of(path) == Some(kind));
        let lines: Vec<_> = of_kind.map(|(path, row)| row.line(path)).collect();
        let list = if lines.is_empty() { "(none yet)".to_owned() } else { lines.join("\n") };
        text += &format!("## {heading}\n{list}\n\n");
    }
    let mut others = BTreeMap::<_, Vec<_>>::new();
    for (path, row) in rows.iter().filter(|(path, _)| PageType::of(path).is_none()) {
        others.entry(folder_of(path)).or_default().push(row.line(path));
    }
    for (folder, lines) in others {
        text += &format!("## {folder}/\n{}\n\n", lines.join("\n"));
    }
    text
}

fn tags(rows: &BTreeMap<&str, Listing>) -> String {
    let mut tagged: BTreeMap<&str, String> = BTreeMap::new();
    for (path, row) in rows {
        for tag in &row.tags {
            *tagged.entry(tag).or_default() +=
                &format!("- {}{}\n", link(slug_of(path), path), row.mark());
        }
    }
    let lists: String = tagged.iter().map(|(tag, list)| format!("## {tag}\n{list}\n")).collect();
    format!("# Tags\n\n{lists}")
}
