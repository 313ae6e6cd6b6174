//! Fits a diff or an evolution into the tokens that an agent can spare.

use serde::Serialize;

use super::blocks::{inert, inert_json};
use super::budget::Budget;
use super::error::{Error, Result};
use crate::model::api::{Evolution, EvolutionEntry};
use crate::model::diff::{Detail, SectionChange, SectionDiff};
use crate::model::render::{evolution_title, one_line};

const SECTIONS_PER_COMMIT: usize = 20;

#[derive(Clone, Copy)]
pub struct Fitting {
    pub budget: Budget,
    /// The most that was asked for.
    pub detail: Option<Detail>,
}

impl Fitting {
    pub fn diff(self, path: &str, mut diff: SectionDiff) -> Result<String> {
        let title = one_line(&format!("Diff for {path} ({}):", diff.span()));
        if let Some(text) = self.with_less_detail(&title, &mut diff, SectionDiff::reduce)? {
            return Ok(text);
        }
        diff.sections.retain(SectionChange::is_changed);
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
        let reduce = |entries: &mut Vec<EvolutionEntry>, level| {
            entries.iter_mut().for_each(|entry| entry.diff.reduce(level));
        };
        if let Some(text) = self.with_less_detail(&title, &mut entries, reduce)? {
            return Ok(text);
        }
        let mut clipped = String::new();
        for EvolutionEntry { diff, .. } in &mut entries {
            diff.sections.retain(SectionChange::is_changed);
            // One commit that changed every section must not crowd out all the others.
            if diff.sections.len() > SECTIONS_PER_COMMIT {
                diff.sections.truncate(SECTIONS_PER_COMMIT);
                clipped = format!(", any past {SECTIONS_PER_COMMIT} in a commit,");
            }
        }
        self.longest(entries.len(), |count| {
            let (shown, older) = entries.split_at(count);
            let more = match shown.last().filter(|_| !older.is_empty()) {
                Some(last) => format!("Go on with before={:.12}.", last.commit.sha),
                None => "Use ctx_diff for one commit, or ctx_sections.".to_owned(),
            };
            let note = format!(
                "left out all text, unchanged sections{clipped} and {} older commit(s). {more}",
                older.len()
            );
            self.framed(&evolution_title(&path, count), &shown, &note)
        })
    }

    /// The reply at the highest level of detail that fits, if any does. It leaves `value` at that level.
    fn with_less_detail<T: Serialize>(
        self,
        title: &str,
        value: &mut T,
        reduce: impl Fn(&mut T, Detail),
    ) -> Result<Option<String>> {
        let changes = "gave detail=changes, leaving out unchanged lines and sections. For them, narrow it with section=.";
        let summary = "gave detail=summary, leaving out all text. For it, use section=, ctx_diff on one commit, or ctx_read_page with at=.";
        let mut text = self.framed(title, value, "")?;
        for (level, note) in [(Detail::Changes, changes), (Detail::Summary, summary)] {
            if Some(level) > self.detail && !self.budget.fits(&text) {
                reduce(value, level);
                text = self.framed(title, value, note)?;
            }
        }
        Ok(self.budget.fits(&text).then_some(text))
    }

    /// The reply with the most items that fits, or else the one with none.
    fn longest(self, items: usize, reply: impl Fn(usize) -> Result<String>) -> Result<String> {
        let counts: Vec<_> = (1..=items).collect();
        reply(
            counts.partition_point(|&count| reply(count).is_ok_and(|text| self.budget.fits(&text))),
        )
    }

    fn framed(self, title: &str, value: &impl Serialize, note: &str) -> Result<String> {
        let is_frugal = self.budget.is_limited() || self.detail.is_some();
        let json = if is_frugal {
            serde_json::to_string(value)
        } else {
            serde_json::to_string_pretty(value)
        };
        let note =
            if note.is_empty() { String::new() } else { format!("To fit max_tokens, {note}\n") };
        Ok(inert(&format!("{}\n{note}\n", title.trim_end()))
            + &inert_json(&json.map_err(Error::refused)?))
    }
}
