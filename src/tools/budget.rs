//! Fits a diff or an evolution into the tokens that an agent can spare.

use serde::Serialize;

use super::blocks::{inert, inert_json};
use super::error::{Error, Result};
use crate::model::api::Evolution;
use crate::model::diff::{Detail, SectionDiff, Status};
use crate::model::render::{evolution_title, one_line};

/// JSON with shas and escapes in it takes more tokens than prose does.
const BYTES_PER_TOKEN: usize = 3;

#[derive(Clone, Copy)]
pub struct Budget {
    pub max_tokens: Option<usize>,
    pub detail: Option<Detail>,
}

impl Budget {
    pub fn diff(self, path: &str, mut diff: SectionDiff) -> Result<String> {
        let title = one_line(&format!("Diff for {path} ({}):", diff.span()));
        let mut text = self.framed(&title, &diff, "")?;
        for (level, note) in self.fallbacks() {
            if !self.fits(&text) {
                diff.reduce(level);
                text = self.framed(&title, &diff, note)?;
            }
        }
        if self.fits(&text) {
            return Ok(text);
        }
        diff.sections.retain(|section| section.status != Status::Unchanged);
        let sections = std::mem::take(&mut diff.sections);
        let total = sections.len();
        self.longest(total, |count| {
            let shown = SectionDiff { sections: sections[..count].to_vec(), frontmatter: Default::default(), ..diff.clone() };
            let note = format!("left out all text, the frontmatter and {} of {total} changed sections. Ask for one with section=.", total - count);
            self.framed(&title, &shown, &note)
        })
    }

    pub fn evolution(self, Evolution { path, mut entries }: Evolution) -> Result<String> {
        let title = evolution_title(&path, entries.len());
        let mut text = self.framed(&title, &entries, "")?;
        for (level, note) in self.fallbacks() {
            if !self.fits(&text) {
                entries.iter_mut().for_each(|entry| entry.diff.reduce(level));
                text = self.framed(&title, &entries, note)?;
            }
        }
        if self.fits(&text) {
            return Ok(text);
        }
        for entry in &mut entries {
            entry.diff.sections.retain(|section| section.status != Status::Unchanged);
        }
        self.longest(entries.len(), |count| {
            let (shown, older) = entries.split_at(count);
            let more = match shown.last().filter(|_| !older.is_empty()) {
                Some(last) => format!("Go on with before={:.12}.", last.commit.sha),
                None => "Use ctx_diff for one commit, or ctx_sections.".to_owned(),
            };
            let note = format!(
                "left out all text, unchanged sections and {} older commit(s). {more}",
                older.len()
            );
            self.framed(&evolution_title(&path, count), &shown, &note)
        })
    }

    /// The levels below the one asked for, each with what it leaves out.
    fn fallbacks(self) -> impl Iterator<Item = (Detail, &'static str)> {
        let changes = "gave detail=changes, leaving out unchanged lines and sections. For them, narrow it with section=.";
        let summary = "gave detail=summary, leaving out all text. For it, use section=, or ctx_diff on one commit.";
        let levels = [(Detail::Changes, changes), (Detail::Summary, summary)];
        levels.into_iter().filter(move |&(level, _)| Some(level) > self.detail)
    }

    /// The reply with the most items that fits, or else the one with none.
    fn longest(self, items: usize, reply: impl Fn(usize) -> Result<String>) -> Result<String> {
        let counts: Vec<_> = (1..=items).collect();
        reply(counts.partition_point(|&count| reply(count).is_ok_and(|text| self.fits(&text))))
    }

    fn fits(self, text: &str) -> bool {
        self.max_tokens
            .is_none_or(|tokens| tokens == 0 || text.len().div_ceil(BYTES_PER_TOKEN) <= tokens)
    }

    fn framed(self, title: &str, value: &impl Serialize, note: &str) -> Result<String> {
        let is_frugal = self.max_tokens.is_some() || self.detail.is_some();
        let json = if is_frugal {
            serde_json::to_string(value)
        } else {
            serde_json::to_string_pretty(value)
        };
        let note =
            if note.is_empty() { String::new() } else { format!("To fit max_tokens, {note}\n") };
        Ok(inert(&format!("{}\n{note}\n", title.trim_end()))
            + &inert_json(&json.map_err(Error::new)?))
    }
}
