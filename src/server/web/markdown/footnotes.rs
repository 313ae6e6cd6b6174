//! Footnotes, numbered in the order of their first use. Each stays in the section that defines it.
//!
//! Sections by different writers may each have a `[^1]`, so a label means its own section's note if
//! there is one, and else the page's first.

use std::collections::{BTreeSet, HashMap};

use pulldown_cmark::{Event, HeadingLevel, Tag};

use super::pieces::{Piece, Spanned};

#[derive(Default)]
struct Note {
    number: usize,
    uses: usize,
    uses_written: usize,
    is_written: bool,
}

#[derive(Default)]
pub struct Footnotes {
    /// Where each section starts.
    sections: Vec<usize>,
    /// Each label, with each section that defines it.
    defined: BTreeSet<Key>,
    notes: HashMap<Key, Note>,
}

type Key = (String, usize);

impl Footnotes {
    pub fn of(pieces: &[Spanned<Piece>]) -> Self {
        let mut all = Self::default();
        for (piece, span) in pieces {
            match piece {
                Piece::Markdown(Event::Start(Tag::Heading { level: HeadingLevel::H2, .. })) => {
                    all.sections.push(span.start);
                }
                Piece::Markdown(Event::Start(Tag::FootnoteDefinition(label))) => {
                    all.defined.insert((label.to_lowercase(), all.sections.len()));
                }
                _ => {}
            }
        }
        for (piece, span) in pieces {
            if let Piece::Markdown(Event::FootnoteReference(label)) = piece {
                all.note(label, span.start).uses += 1;
            }
        }
        all
    }

    /// The one that a label means at a byte of the page.
    fn note(&mut self, label: &str, at: usize) -> &mut Note {
        let own = (label.to_lowercase(), self.sections.partition_point(|&start| start <= at));
        let first = || self.defined.range((own.0.clone(), 0)..).next().filter(|it| it.0 == own.0);
        let key = self.defined.get(&own).or_else(first).unwrap_or(&own).clone();
        let number = self.notes.len() + 1;
        self.notes.entry(key).or_insert(Note { number, ..Note::default() })
    }

    pub fn reference(&mut self, label: &str, at: usize, is_in_link: bool) -> String {
        let note = self.note(label, at);
        note.uses_written += 1;
        let (number, nth) = (note.number, note.uses_written);
        let mark = match is_in_link {
            true => number.to_string(),
            false => {
                format!("<a href=\"#fn-{number}\" aria-label=\"Footnote {number}\">{number}</a>")
            }
        };
        format!("<sup id=\"fn-{number}-use-{nth}\">{mark}</sup>")
    }

    /// What goes before a note's text, and its links back to each use.
    pub fn definition(&mut self, label: &str, at: usize) -> [String; 2] {
        let note = self.note(label, at);
        let (number, is_first) = (note.number, !std::mem::replace(&mut note.is_written, true));
        let (id, uses) =
            if is_first { (format!(" id=\"fn-{number}\""), note.uses) } else { Default::default() };
        let back = |nth| {
            let name = format!("Back to use {nth} of footnote {number}");
            format!(" <a href=\"#fn-{number}-use-{nth}\" aria-label=\"{name}\">↩\u{fe0e}</a>")
        };
        [
            format!("<ol class=\"footnote\" start=\"{number}\"><li{id}>"),
            (1..=uses).map(back).collect(),
        ]
    }
}
