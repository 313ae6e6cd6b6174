//! One page's share of each generated file, and how those are joined.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::client::checkout::Working;
use crate::client::checkout::layout::segments;
use crate::client::error::{Error, Result};
use crate::model::page::{Audience, Page, RetiredAs};
use crate::model::render::one_line;
use crate::model::{PageType, file_name_of, folder_of, slug_of};

const MAX_SUMMARY_CHARS: usize = 160;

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
pub(super) struct Row<'a> {
    pub path: &'a str,
    /// As JSON.
    pub listing: &'a str,
    /// As JSON, with the path. Empty unless the page is pinned or names paths.
    audience: &'a str,
    index_line: &'a str,
    /// Its line in `tags.md`, and then each tag, with tabs between them.
    tagging: &'a str,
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
    pub fn line_of(file: &Working) -> Result<String> {
        let (path, text) = (&file.path, file.lossy_text());
        let page = Page::parse(&text);
        let (listing, audience) = (Listing::of(path, &page), Audience::of(&page));
        let audience =
            (audience != Audience::default()).then(|| serde_json::to_string(&(path, audience)));
        let mut fields = vec![
            path.clone(),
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

    pub fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.strip_suffix('\n')?.splitn(5, '\t');
        let [path, listing, audience, index_line, tagging] = [(); 5].map(|()| fields.next());
        Some(Self {
            path: path?,
            listing: listing?,
            audience: audience?,
            index_line: index_line?,
            tagging: tagging?,
        })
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

pub(super) fn index(rows: &[Row]) -> String {
    let mut text =
        "# Knowledge Index\n\nOne line per page of the team's knowledge; open the ones you need. \
        ctx generates this file.\n\n"
            .to_owned();
    text.reserve(rows.iter().map(|row| row.index_line.len() + 2).sum());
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

pub(super) fn tags(rows: &[Row]) -> String {
    let mut tagged: BTreeMap<&str, String> = BTreeMap::new();
    for (line, tags) in rows.iter().filter_map(|row| row.tagging.split_once('\t')) {
        tags.split('\t').for_each(|tag| tagged.entry(tag).or_default().extend([line, "\n"]));
    }
    let lists: String = tagged.iter().map(|(tag, list)| format!("## {tag}\n{list}\n")).collect();
    format!("# Tags\n\n{lists}")
}

/// As JSON.
pub(super) fn audiences(rows: &[Row]) -> String {
    let all = Vec::from_iter(rows.iter().map(|row| row.audience).filter(|it| !it.is_empty()));
    format!("[{}]", all.join(","))
}
