//! A page's text as it is drawn, whether it has been saved or not. `article.html` has the markup.

use super::markdown::{self, Removed, RenderedSection, Targets};
use super::text;
use crate::model::lines::lines_of;
use crate::model::page::{Field, Frontmatter, Page, Value};
use crate::model::title_prose;

pub struct Article {
    pub title: String,
    pub front: Front,
    pub parts: Vec<RenderedSection>,
}

pub struct Front {
    pub summary: Option<String>,
    pub tags: Vec<String>,
    pub fields: Vec<(String, String)>,
    /// What is wrong with the frontmatter, and its text.
    pub malformed: Option<(String, String)>,
}

impl Article {
    pub fn new(page: &Page<'_>, targets: &Targets<'_>, removed: &Removed) -> Self {
        let (title, start) = title_of(page, targets.from);
        Self {
            title: title_prose(&title).into_owned(),
            front: Front::of(page),
            parts: markdown::render(page, start, targets, removed),
        }
    }
}

impl Front {
    fn of(page: &Page<'_>) -> Self {
        let front = &page.frontmatter;
        Self {
            summary: front
                .text("reasoning_summary")
                .filter(|text| !text.is_empty())
                .map(Into::into),
            tags: page.tags().into_iter().map(Into::into).collect(),
            fields: front.fields().iter().map(field).collect(),
            malformed: match front {
                Frontmatter::Malformed(fault) => {
                    Some((fault.to_string(), page.text[page.head_span.clone()].to_owned()))
                }
                _ => None,
            },
        }
    }
}

/// A page's title, and where its text begins: a first line `# Title` is not shown twice.
fn title_of(parsed: &Page<'_>, path: &str) -> (String, usize) {
    let span = parsed.preamble.span.clone();
    let preamble = parsed.text[span.clone()].trim_start();
    let first_line = lines_of(preamble).next().unwrap_or_default();
    let heading = first_line.strip_prefix("# ").map(str::trim);
    let title = parsed.frontmatter.text("title").or(heading).filter(|title| !title.is_empty());
    let start = if heading.is_some() && heading == title {
        span.end - preamble.len() + first_line.len()
    } else {
        span.start
    };
    (title.unwrap_or(text::stem(path)).to_owned(), start)
}

fn field(Field { name, value, .. }: &Field) -> (String, String) {
    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
    (name.clone(), items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
}
