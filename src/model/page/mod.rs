//! Reads a page as frontmatter, a preamble and `##` sections.
//!
//! Every part keeps its byte span in the original text, so a page can be edited in place. The
//! head, the preamble and the sections, in that order, cover the text with no gap.

mod audience;
mod blocks;
mod frontmatter;
mod labels;
mod outline;
mod retirement;
mod scalar;
mod scanner;
#[cfg(test)]
mod tests;
mod value;
mod yaml;

use std::borrow::Cow;
use std::ops::Range;

pub use audience::Audience;
pub use frontmatter::{Field, Frontmatter};
pub use outline::{OutlineHeading, OutlineLine, Role, headings_in, outline};
pub use retirement::{RetiredAs, Retirement};
pub use value::Value;

use super::split_bom;
use crate::model::lines::{self, with_lf};

/// Sections past this many on one page are neither searched nor traced. Subsections past as many
/// count as text.
pub const MAX_SECTIONS: usize = 5000;
/// Past this many, a heading of another level divides nothing.
const MAX_DIVISIONS: usize = 1000;
/// A diff takes about a kilobyte of memory for each section, however short.
const MAX_DIFFED_SECTIONS: usize = 50_000;

/// A parsed view of a page's text.
#[derive(Debug, Clone)]
pub struct Page<'a> {
    /// The text as given, which all spans index.
    pub text: &'a str,
    /// All that precedes the preamble: a BOM, and a closed `---` block with any blank lines
    /// before it.
    pub head_span: Range<usize>,
    /// The lines between the two `---`, if there are two, whether or not they are valid YAML.
    pub yaml_span: Option<Range<usize>>,
    pub frontmatter: Frontmatter,
    /// What stands before the first section.
    pub preamble: Body<'a>,
    pub sections: Vec<Section<'a>>,
    /// The offsets of the `## ` lines that a comment or other verbatim HTML hides.
    hidden_headings: Vec<usize>,
}

/// A `##` heading and everything up to the next one.
#[derive(Debug, Clone)]
pub struct Section<'a> {
    /// The heading line with its `##`, less trailing spaces.
    pub heading: &'a str,
    /// The heading line with its line end.
    pub heading_span: Range<usize>,
    pub body: Body<'a>,
}

/// The text of a section or of the preamble.
#[derive(Debug, Clone)]
pub struct Body<'a> {
    /// The text to compare: LF line ends, no leading empty lines, no trailing white space.
    pub text: Cow<'a, str>,
    /// The untrimmed bytes.
    pub span: Range<usize>,
}

impl<'a> Page<'a> {
    /// Any text is a page; [`Page::frontmatter`] tells whether it is a well-formed one.
    pub fn parse(text: &'a str) -> Self {
        let head = frontmatter::read(text);
        let (starts, hidden_headings) = outline::section_starts(text, head.end);
        let (preamble, sections) = split(text, head.end, &starts);
        Self {
            text,
            head_span: 0..head.end,
            yaml_span: head.yaml_span,
            frontmatter: head.frontmatter,
            preamble,
            sections,
            hidden_headings,
        }
    }

    /// The page as the protocol's diff divides it, where only a fence hides a heading: a `## ` line
    /// in a comment starts a section too.
    pub fn for_protocol(&self) -> Cow<'_, Self> {
        if self.hidden_headings.is_empty() {
            return Cow::Borrowed(self);
        }
        let shown = self.sections.iter().map(|section| section.heading_span.start);
        let mut starts = Vec::from_iter(shown.chain(self.hidden_headings.iter().copied()));
        starts.sort_unstable();
        let (preamble, sections) = split(self.text, self.head_span.end, &starts);
        Cow::Owned(Self { preamble, sections, hidden_headings: Vec::new(), ..self.clone() })
    }

    /// The page with a section for each heading of any level that starts before `end`, but its title.
    pub fn divided(&self, end: usize) -> Self {
        let (lines, title_end) = (outline(&self.text[..end], self.head_span.end), self.title_end());
        let is_other = |line: &&OutlineLine| {
            matches!(line.role, Role::Heading(_))
                && !line.starts_section()
                && line.span.start >= title_end
        };
        let others = lines.iter().filter(is_other).map(|line| line.span.start).take(MAX_DIVISIONS);
        let own = self.sections.iter().map(|section| section.heading_span.start);
        let mut starts = Vec::from_iter(others.chain(own));
        starts.sort_unstable();
        starts.dedup();
        let (preamble, sections) = split(self.text, self.head_span.end, &starts);
        let (head_span, yaml_span) = (self.head_span.clone(), self.yaml_span.clone());
        let (text, frontmatter) = (self.text, self.frontmatter.clone());
        Self {
            text,
            head_span,
            yaml_span,
            frontmatter,
            preamble,
            sections,
            hidden_headings: Vec::new(),
        }
    }

    /// Where the preamble goes on after a first line `# Title`, or else where it starts.
    pub fn title_end(&self) -> usize {
        let span = self.preamble.span.clone();
        let first = lines::within(self.text, span.clone()).find(|line| !line.is_blank());
        first.filter(|line| line.text.starts_with("# ")).map_or(span.start, |line| line.span.end)
    }

    /// Each line below the frontmatter, with its role.
    pub fn outline(&self) -> Vec<OutlineLine<'a>> {
        outline(self.text, self.head_span.end)
    }

    /// Whether a diff must treat the page as plain lines. A blank text is a valid empty page.
    pub fn falls_back(&self) -> bool {
        match self.frontmatter {
            Frontmatter::Parsed(_) => self.is_unwieldy(),
            Frontmatter::Missing => !(self.preamble.text.is_empty() && self.sections.is_empty()),
            Frontmatter::Malformed(_) => true,
        }
    }

    /// Whether it has too many sections to be compared by them.
    pub fn is_unwieldy(&self) -> bool {
        self.sections.len() > MAX_DIFFED_SECTIONS
    }

    /// All that precedes the first section, as a body's text.
    pub fn head_and_preamble(&self) -> Cow<'a, str> {
        Body::at(self.text, split_bom(self.text).0.len()..self.preamble.span.end).text
    }

    /// The whole text with LF line ends and no BOM.
    pub fn plain_text(&self) -> Cow<'a, str> {
        with_lf(split_bom(self.text).1)
    }
}

impl<'a> Section<'a> {
    fn at(text: &'a str, span: Range<usize>) -> Self {
        let line = lines::first(text, span.clone());
        Self {
            heading: line.text.trim_ascii_end(),
            body: Body::at(text, line.span.end..span.end),
            heading_span: line.span,
        }
    }
}

impl<'a> Body<'a> {
    pub fn at(text: &'a str, span: Range<usize>) -> Self {
        let body = text[span.clone()].trim_end().trim_start_matches(['\r', '\n']);
        Self { text: with_lf(body), span }
    }
}

/// The preamble that begins at `from`, and the sections that begin at `starts`.
fn split<'a>(text: &'a str, from: usize, starts: &[usize]) -> (Body<'a>, Vec<Section<'a>>) {
    let end_before = |section: usize| starts.get(section).copied().unwrap_or(text.len());
    let section = |at: usize| Section::at(text, starts[at]..end_before(at + 1));
    (Body::at(text, from..end_before(0)), (0..starts.len()).map(section).collect())
}
