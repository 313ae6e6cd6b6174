//! `index.md` and `tags.md`, generated from the pages, and the lists by which briefings go.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::layout::segments;
use super::{Checkout, Project, Scan, Working};
use crate::client::error::{Error, Result};
use crate::model::page::{Audience, Page, RetiredAs};
use crate::model::render::one_line;
use crate::model::{PagePath, PageType, file_name_of, folder_of, slug_of};

/// A [`Row`] on each line. As a cache, it has its version in its name, and what is unreadable in it
/// is made again.
pub(super) const CACHE: &str = "catalog-5.tsv";
/// They have text of the pages, which a purge would no longer reach.
const FORMER_CACHES: [&str; 3] = ["catalog-2.json", "catalog-3.json", "catalog-4.json"];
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
    pub title: String,
    pub summary: Option<String>,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub retired: Option<RetiredAs>,
}

/// A page's share of each generated file, ready to be joined with the others'. No part has a tab
/// or a line end.
struct Row<'a> {
    path: &'a str,
    /// Of the text that the row was made from.
    digest: &'a str,
    /// As JSON.
    listing: &'a str,
    /// As JSON, with the path. Empty unless the page is pinned or names paths.
    audience: &'a str,
    index_line: &'a str,
    /// Its line in `tags.md`, and then each tag, with tabs between them.
    tagging: &'a str,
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
        let cache = self.cached_rows();
        if cache.is_empty() {
            for former in FORMER_CACHES {
                self.sync_file(former).remove()?;
            }
        }
        let mut cached = rows_in(&cache).peekable();
        let (mut lines, mut is_as_cached) = (Vec::new(), true);
        for (path, digest) in scan.pages.iter().filter_map(|it| Some((&*it.path, it.digest?))) {
            while cached.next_if(|(_, row)| row.path < path).is_some() {
                is_as_cached = false;
            }
            match cached.next_if(|(_, row)| row.path == path && digest.is_written_as(row.digest)) {
                Some((line, _)) => lines.push(Cow::Borrowed(line)),
                None => {
                    is_as_cached = false;
                    lines.extend(
                        self.page(path)?.map(|it| Row::line_of(&it).map(Cow::Owned)).transpose()?,
                    );
                }
            }
        }
        if !is_as_cached || cached.next().is_some() {
            self.sync_file(CACHE).replace_unsynced(lines.concat())?;
        }
        let rows = Vec::from_iter(lines.iter().filter_map(|line| Row::parse(line)));
        let audiences =
            Vec::from_iter(rows.iter().map(|row| row.audience).filter(|it| !it.is_empty()));
        let audiences = format!("[{}]", audiences.join(","));
        let catalog = Catalog { index: index(&rows), tags: tags(&rows) };
        for (file, text) in [
            (self.own_file("index.md"), &catalog.index),
            (self.own_file("tags.md"), &catalog.tags),
            (self.sync_file(AUDIENCES), &audiences),
        ] {
            if file.read().ok().flatten().as_deref() != Some(text.as_bytes()) {
                file.replace(text)?;
            }
        }
        Ok(catalog)
    }

    /// Each page as it was last listed. This neither waits for the lock nor looks at any page.
    pub fn listings(&self) -> BTreeMap<String, Listing> {
        let listing =
            |row: Row| Some((row.path.to_owned(), serde_json::from_str(row.listing).ok()?));
        rows_in(&self.cached_rows()).filter_map(|(_, row)| listing(row)).collect()
    }

    /// The same for the pages that are pinned or name paths.
    pub fn audiences(&self) -> Vec<(PagePath, Audience)> {
        self.sync_file(AUDIENCES).read_json().unwrap_or_default()
    }

    /// A power cut can leave zeros in place of what was written.
    fn cached_rows(&self) -> String {
        self.sync_file(CACHE).text().filter(|text| !text.contains('\0')).unwrap_or_default()
    }
}

impl Listing {
    fn of(path: &str, page: &Page) -> Self {
        let short = |summary: String| match summary.char_indices().nth(MAX_SUMMARY_CHARS) {
            Some((end, _)) => format!("{}…", &summary[..end]),
            None => summary,
        };
        Self {
            title: page.title().unwrap_or_else(|| title_case(name_of(path))),
            summary: page.summary().map(short),
            tags: page.tags().into_iter().map(one_line).collect(),
            aliases: page.link_aliases(),
            retired: page.retirement().map(|retirement| retirement.status),
        }
    }

    /// What follows its name if it is retired.
    pub fn mark(&self) -> String {
        self.retired.map(|status| format!(" [{status}]")).unwrap_or_default()
    }

    fn index_line(&self, path: &str, page: &Page) -> String {
        let mut line = format!("- {}{}", link(&self.title, path), self.mark());
        line.extend(self.summary.iter().map(|summary| format!(" — {summary}")));
        if !self.tags.is_empty() {
            line += &format!(" | tags: {}", self.tags.join(","));
        }
        let fields = &page.frontmatter;
        let updated = fields.field("updated").and_then(|field| field.value.as_instant());
        let date = updated.map(|time| time.format("%Y-%m-%d").to_string());
        let credit =
            Vec::from_iter(fields.text("author").into_iter().chain(date.as_deref())).join(" ");
        if !credit.is_empty() {
            line += &format!(" | {credit}");
        }
        one_line(&line)
    }
}

impl<'a> Row<'a> {
    fn line_of(file: &Working) -> Result<String> {
        let (path, text) = (&file.path, file.lossy_text());
        let page = Page::parse(&text);
        let (listing, audience) = (Listing::of(path, &page), Audience::of(&page));
        let audience =
            (audience != Audience::default()).then(|| serde_json::to_string(&(path, audience)));
        let mut fields = vec![
            path.clone(),
            file.digest.hex(),
            serde_json::to_string(&listing).map_err(Error::internal)?,
            audience.transpose().map_err(Error::internal)?.unwrap_or_default(),
            listing.index_line(path, &page),
            match listing.tags.is_empty() {
                true => String::new(),
                false => format!("- {}{}", link(slug_of(path), path), listing.mark()),
            },
        ];
        fields.extend(listing.tags);
        Ok(fields.join("\t") + "\n")
    }

    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.strip_suffix('\n')?.splitn(6, '\t');
        let [path, digest, listing, audience, index_line, tagging] =
            [(); 6].map(|()| fields.next());
        Some(Self {
            path: path?,
            digest: digest?,
            listing: listing?,
            audience: audience?,
            index_line: index_line?,
            tagging: tagging?,
        })
    }
}

/// Each with its line, in order of path.
fn rows_in(cache: &str) -> impl Iterator<Item = (&str, Row<'_>)> {
    cache.split_inclusive('\n').filter_map(|line| Some((line, Row::parse(line)?)))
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

fn index(rows: &[Row]) -> String {
    let mut text =
        "# Knowledge Index\n\nOne line per page of the team's knowledge; open the ones you need. \
        ctx generates this file.\n\n"
            .to_owned();
    let mut add = |heading: &str, lines: &[&str]| {
        text.extend(["## ", heading, "\n"]);
        text.extend(lines.iter().flat_map(|&line| [line, "\n"]));
        text += if lines.is_empty() { "(none yet)\n\n" } else { "\n" };
    };
    for (kind, heading) in
        PageType::ALL.into_iter().zip(["Concepts", "Entities", "Analyses", "Sources"])
    {
        let of_kind = rows.iter().filter(|row| PageType::of(row.path) == Some(kind));
        add(heading, &Vec::from_iter(of_kind.map(|row| row.index_line)));
    }
    let mut others = BTreeMap::<_, Vec<_>>::new();
    for row in rows.iter().filter(|row| PageType::of(row.path).is_none()) {
        others.entry(folder_of(row.path)).or_default().push(row.index_line);
    }
    others.iter().for_each(|(folder, lines)| add(&format!("{folder}/"), lines));
    text
}

fn tags(rows: &[Row]) -> String {
    let mut tagged: BTreeMap<&str, String> = BTreeMap::new();
    for (line, tags) in rows.iter().filter_map(|row| row.tagging.split_once('\t')) {
        tags.split('\t').for_each(|tag| tagged.entry(tag).or_default().extend([line, "\n"]));
    }
    let lists: String = tagged.iter().map(|(tag, list)| format!("## {tag}\n{list}\n")).collect();
    format!("# Tags\n\n{lists}")
}
