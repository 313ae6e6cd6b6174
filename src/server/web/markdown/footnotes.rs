//! Footnotes, numbered in the order of their first use. Each stays in the section that defines it.

use std::collections::HashMap;

use pulldown_cmark::Event;

use super::pieces::{Piece, Spanned};

#[derive(Default)]
struct Note {
    number: usize,
    uses: usize,
    uses_written: usize,
    is_written: bool,
}

#[derive(Default)]
pub struct Footnotes(HashMap<String, Note>);

impl Footnotes {
    pub fn of(pieces: &[Spanned<Piece>]) -> Self {
        let mut notes = Self::default();
        for (piece, _) in pieces {
            if let Piece::Markdown(Event::FootnoteReference(label)) = piece {
                notes.note(label).uses += 1;
            }
        }
        notes
    }

    fn note(&mut self, label: &str) -> &mut Note {
        let number = self.0.len() + 1;
        self.0.entry(label.to_lowercase()).or_insert(Note { number, ..Note::default() })
    }

    pub fn reference(&mut self, label: &str, is_in_link: bool) -> String {
        let note = self.note(label);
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
    pub fn definition(&mut self, label: &str) -> [String; 2] {
        let note = self.note(label);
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
