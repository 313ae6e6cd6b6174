//! A page line by line, with its headings of every level and form.
//!
//! Sections, search, edits, merges and links all take their headings from here.

use std::ops::Range;

use memchr::memmem;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::blocks::{Reading, may_hide_headings};
use super::scanner::Scanner;
use crate::model::lines::{self, Line};
use crate::model::{Heading, title_prose};

/// How the line of a section's heading begins. Any other heading is within a section.
const SECTION_MARK: &str = "## ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Blank,
    Text,
    /// Code, a comment, or HTML that is taken as it stands. It may be empty.
    Verbatim,
    /// The first line of a heading of this level, outside any list or quote.
    Heading(u8),
    /// A further line of an underlined heading.
    HeadingRest,
}

pub struct OutlineLine<'a> {
    /// Without its line end.
    pub text: &'a str,
    /// With its line end.
    pub span: Range<usize>,
    pub role: Role,
}

impl OutlineLine<'_> {
    pub fn starts_section(&self) -> bool {
        self.role == Role::Heading(2) && self.text.starts_with(SECTION_MARK)
    }
}

/// A heading, and where it is among an outline's lines.
pub struct OutlineHeading {
    pub level: u8,
    pub title: String,
    /// Several, if it is underlined.
    pub lines: Range<usize>,
}

impl OutlineHeading {
    pub fn heading(&self) -> Heading<'_> {
        Heading { level: Some(self.level), title: &self.title }
    }

    /// Its title as it is shown, without markup or an id of its own at the end.
    pub fn words(&self) -> String {
        let title = title_prose(&self.title);
        let stated = title.rfind("{#").filter(|_| title.ends_with('}'));
        title[..stated.unwrap_or(title.len())].to_owned()
    }

    pub fn name(&self) -> String {
        format!("{} {}", "#".repeat(self.level.into()), self.title)
    }
}

pub fn headings_in(lines: &[OutlineLine]) -> Vec<OutlineHeading> {
    let mut headings = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let Role::Heading(level) = line.role else { continue };
        let more = lines[at + 1..].iter().take_while(|line| line.role == Role::HeadingRest).count();
        let title = match more {
            0 => Heading::parse(line.text).title.to_owned(),
            _ => Vec::from_iter(lines[at..at + more].iter().map(|line| line.text.trim())).join(" "),
        };
        headings.push(OutlineHeading { level, title, lines: at..at + more + 1 });
    }
    headings
}

/// The lines of the markdown that begins at `from`.
pub fn outline(text: &str, from: usize) -> Vec<OutlineLine<'_>> {
    let (mut outline, mut paragraph) = (Vec::<OutlineLine>::new(), 0);
    for (line, reading) in Scanner::new(text, from) {
        if reading == Reading::Paragraph {
            paragraph = outline.len();
        }
        let role = match reading {
            Reading::Fence(_) | Reading::Html { .. } => {
                let verbatim =
                    |Line { text, span }| OutlineLine { text, span, role: Role::Verbatim };
                outline.extend(lines::within(text, line.span).map(verbatim));
                continue;
            }
            Reading::Verbatim => Role::Verbatim,
            Reading::Heading(level) => Role::Heading(level),
            Reading::Underline(level)
                if is_heading(&text[outline[paragraph].span.start..line.span.end]) =>
            {
                outline[paragraph..].iter_mut().for_each(|line| line.role = Role::HeadingRest);
                outline[paragraph].role = Role::Heading(level);
                Role::HeadingRest
            }
            _ if line.is_blank() => Role::Blank,
            _ => Role::Text,
        };
        outline.push(OutlineLine { text: line.text, span: line.span, role });
    }
    outline
}

/// The offsets of the lines that start a section, and then of those that would but for a comment
/// or other verbatim HTML around them. It is the outline's answer, without the cost of its lines.
pub(super) fn section_starts(text: &str, from: usize) -> (Vec<usize>, Vec<usize>) {
    let mut marked = marked_lines(text, from..text.len()).peekable();
    if marked.peek().is_none() || !may_hide_headings(&text.as_bytes()[from..]) {
        return (marked.collect(), Vec::new());
    }
    let (mut starts, mut in_html) = (Vec::new(), Vec::new());
    for (line, reading) in Scanner::new(text, from) {
        match reading {
            Reading::Heading(2) if line.text.starts_with(SECTION_MARK) => {
                starts.push(line.span.start)
            }
            Reading::Html { .. } => in_html.extend(marked_lines(text, line.span)),
            _ => {}
        }
    }
    (starts, in_html)
}

/// The offsets of the lines that begin with [`SECTION_MARK`].
fn marked_lines(text: &str, span: Range<usize>) -> impl Iterator<Item = usize> {
    let markdown = &text.as_bytes()[span.clone()];
    let starts_line = move |&at: &usize| at == 0 || matches!(markdown[at - 1], b'\n' | b'\r');
    memmem::find_iter(markdown, SECTION_MARK).filter(starts_line).map(move |at| span.start + at)
}

/// A rule under a table, a tag or a link's definition only looks like an underline.
fn is_heading(underlined: &str) -> bool {
    let underlined = lines::lone_cr_as_lf(underlined);
    let first = Parser::new_ext(&underlined, Options::ENABLE_TABLES).next();
    matches!(first, Some(Event::Start(Tag::Heading { .. })))
}
