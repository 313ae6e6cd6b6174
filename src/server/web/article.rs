//! A page's text as it is drawn, whether it has been saved or not. `article.html` has the markup.

use std::ops::Range;

use super::markdown::{self, Removed, RenderedSection, Targets};
use super::text;
use crate::model::lines::lines_of;
use crate::model::page::{Field, Frontmatter, Page, Value};
use crate::model::title_prose;

pub struct Article {
    pub title: String,
    pub front: Front,
    pub parts: Vec<RenderedSection>,
    /// How many headings come before the first `##`. The parts count each as a section.
    pub early: usize,
}

pub struct Front {
    pub summary: Option<String>,
    pub tags: Vec<String>,
    /// Each with whether it is marked as removed.
    pub fields: Vec<(String, String, bool)>,
    /// The removed text to start at is here.
    pub has_focus: bool,
    /// What is wrong with the frontmatter, and its text.
    pub malformed: Option<(String, String)>,
}

impl Article {
    pub fn new(page: &Page<'_>, targets: &Targets<'_>, removed: &Removed) -> Self {
        let (title, mut start) = title_of(page, targets.from);
        // A title that was removed is shown again, to be marked.
        if removed.spans.iter().any(|line| (page.preamble.span.start..start).contains(&line.start))
        {
            start = page.preamble.span.start;
        }
        let divided = page.divided(page.preamble.span.end);
        let front = Front::of(page, removed);
        let focus = removed.focus.filter(|_| !front.has_focus);
        Self {
            title: title_prose(&title).into_owned(),
            front,
            early: divided.sections.len() - page.sections.len(),
            parts: markdown::render(
                &divided,
                start,
                targets,
                &Removed { spans: removed.spans.clone(), focus },
            ),
        }
    }
}

impl Front {
    fn of(page: &Page<'_>, removed: &Removed) -> Self {
        let front = &page.frontmatter;
        Self {
            summary: front
                .text("reasoning_summary")
                .filter(|text| !text.is_empty())
                .map(Into::into),
            tags: page.tags().into_iter().map(Into::into).collect(),
            fields: front.fields().iter().map(|it| field(it, &removed.spans)).collect(),
            has_focus: removed
                .focus
                .is_some_and(|at| at < page.head_span.end && !front.fields().is_empty()),
            malformed: match front {
                Frontmatter::Malformed(fault) => {
                    Some((fault.to_string(), page.text[page.head_span.clone()].to_owned()))
                }
                _ => None,
            },
        }
    }
}

/// A page's title, and where its text begins. A first line `# Title` is not shown twice, unless it
/// has a link. Its pictures, which are often badges, begin the text.
fn title_of(parsed: &Page<'_>, path: &str) -> (String, usize) {
    let span = parsed.preamble.span.clone();
    let preamble = parsed.text[span.clone()].trim_start();
    let first_line = lines_of(preamble).next().unwrap_or_default();
    let before_code = first_line.split('`').next().unwrap_or_default();
    let pictures = ["[![", "![", "<img "].iter().filter_map(|mark| before_code.find(mark)).min();
    let words = &first_line[..pictures.filter(|&at| at > "# ".len()).unwrap_or(first_line.len())];
    let heading = words.strip_prefix("# ").map(str::trim);
    let title = parsed.frontmatter.text("title").or(heading).filter(|title| !title.is_empty());
    let is_plain = !["](", "][", "href=", "src="].iter().any(|mark| words.contains(mark));
    let start = if heading.is_some() && heading == title && is_plain {
        span.end - preamble.len() + words.len()
    } else {
        span.start
    };
    (title.unwrap_or(text::stem(path)).to_owned(), start)
}

fn field(Field { name, value, span }: &Field, removed: &[Range<usize>]) -> (String, String, bool) {
    let is_removed = span.as_ref().is_some_and(|span| {
        let next = removed.get(removed.partition_point(|line| line.end <= span.start));
        next.is_some_and(|line| line.start < span.end)
    });
    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
    (name.clone(), items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "), is_removed)
}
