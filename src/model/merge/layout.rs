//! One version's markdown, as the merge sees it: lines under headings.
//!
//! Blank lines are not lines here. They come and go with their neighbours, and never clash.

use std::iter::successors;
use std::ops::Range;

use derive_more::Deref;

use crate::model::diff::word_set;
use crate::model::page::{Role, outline};

/// The first and the last are empty lines of level 0, which stand for the two ends of the text.
#[derive(Deref)]
pub struct Layout<'a>(Vec<Line<'a>>);

pub struct Line<'a> {
    /// With its line end.
    pub raw: &'a str,
    /// Where it starts in the text.
    pub start: usize,
    /// The blank lines above it.
    pub gap: &'a str,
    /// Set for a heading.
    pub level: Option<u8>,
    pub is_verbatim: bool,
    /// The heading that it stands under.
    pub parent: usize,
}

impl<'a> Line<'a> {
    /// What is compared.
    pub fn text(&self) -> &'a str {
        self.raw.trim_ascii_end()
    }

    /// What it is recognised by: a numbered item stays itself when its number changes.
    pub fn content(&self) -> &'a str {
        self.number().map_or(self.text(), |number| &self.text().trim_start()[number.len()..])
    }

    /// The number of a numbered item.
    pub fn number(&self) -> Option<&'a str> {
        let text = self.text().trim_start();
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_item =
            rest.strip_prefix(['.', ')']).is_some_and(|rest| rest.starts_with([' ', '\t']));
        Some(&text[..text.len() - rest.len()])
            .filter(|digits| is_item && !digits.is_empty() && !self.is_verbatim)
    }

    pub fn is_heading(&self) -> bool {
        self.level.is_some()
    }

    /// Its distinct words, less any marker of a heading, an item or a quote.
    pub fn words(&self) -> Box<[u64]> {
        word_set(self.content().trim_start_matches(|c: char| !c.is_alphanumeric()))
    }
}

impl<'a> Layout<'a> {
    pub fn of_markdown(text: &'a str) -> Self {
        Self::new(text, |role| role)
    }

    /// For YAML, in which `#` starts no heading.
    pub fn of_plain_text(text: &'a str) -> Self {
        Self::new(text, |_| Role::Text)
    }

    fn new(text: &'a str, role_of: fn(Role) -> Role) -> Self {
        let edge =
            |gap| Line { raw: "", start: 0, gap, level: Some(0), is_verbatim: false, parent: 0 };
        let (mut lines, mut heading, mut end) = (vec![edge("")], 0, 0);
        for line in outline(text, 0).iter().filter(|line| !line.text.trim_ascii().is_empty()) {
            let role = role_of(line.role);
            let (mut parent, mut level) = (heading, None);
            if let Role::Heading(own) = role {
                (heading, level) = (lines.len(), Some(own));
                while lines[parent].level >= level {
                    parent = lines[parent].parent;
                }
            }
            let (gap, raw) = (&text[end..line.span.start], &text[line.span.clone()]);
            let (start, is_verbatim) = (line.span.start, role == Role::Verbatim);
            lines.push(Line { raw, start, gap, level, is_verbatim, parent });
            end = line.span.end;
        }
        lines.push(edge(&text[end..]));
        Self(lines)
    }

    /// The line that stands for the end of the text.
    pub fn end(&self) -> usize {
        self.len() - 1
    }

    /// The real headings.
    pub fn headings(&self) -> impl Iterator<Item = usize> + Clone {
        (1..self.end()).filter(|&at| self[at].is_heading())
    }

    /// The first heading, if it is of the first level.
    pub fn title(&self) -> Option<usize> {
        self.headings().next().filter(|&first| self[first].level == Some(1))
    }

    /// The real headings over a line, nearest first.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        successors(Some(self[at].parent), |&at| Some(self[at].parent)).take_while(|&at| at != 0)
    }

    /// The lines from below this one to the next heading of any level.
    pub fn body(&self, heading: usize) -> Range<usize> {
        let rest = self[heading + 1..].iter();
        heading + 1..heading + 1 + rest.take_while(|line| !line.is_heading()).count()
    }

    /// As [`Self::body`], with the deeper headings and their text.
    pub fn descendants(&self, heading: usize) -> Range<usize> {
        let rest = self[heading + 1..].iter();
        heading + 1..heading + 1 + rest.take_while(|line| line.parent >= heading).count()
    }

    pub fn texts(&self, lines: Range<usize>) -> impl Iterator<Item = &'a str> + Clone {
        self[lines].iter().map(Line::text)
    }

    /// Cuts a range before each line that `starts` a new piece.
    pub fn split(
        &self,
        lines: Range<usize>,
        mut starts: impl FnMut(&Line<'a>) -> bool,
    ) -> Vec<Range<usize>> {
        let mut pieces = Vec::<Range<usize>>::new();
        for at in lines {
            match (starts(&self[at]), pieces.last_mut()) {
                (false, Some(piece)) => piece.end += 1,
                _ => pieces.push(at..at + 1),
            }
        }
        pieces
    }

    pub fn paragraphs(&self, lines: Range<usize>) -> Vec<Range<usize>> {
        self.split(lines, |line| !line.gap.is_empty())
    }
}
