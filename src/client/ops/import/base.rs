//! The text that an original and its page both descend from.
//!
//! That is the original as it was last imported, with those edits of the team's that exports have
//! brought into it since. Nothing notes an export, so they are looked for in the page's history.

use std::collections::{HashMap, HashSet};

use super::entry::Entry;
use super::known::IMPORT_SUBJECT;
use super::record::{Record, in_form_of};
use crate::client::error::Result;
use crate::client::remote::Remote;
use crate::model::api::{Commit, HistoryQuery, PulledFile};
use crate::model::diff::{alike_texts, line_edits};
use crate::model::lines::lines_and_ends;
use crate::model::merge::{Side, merge_with};
use crate::model::{Sha, split_bom};

/// How many of a page's last versions are searched.
const MAX_VERSIONS: usize = 50;
const UNCLEAR: &str = "the original has an edit of the team's in part, or in other words";

pub struct Base {
    sure: String,
    /// Also with the edits that the original has only in part, or in other words.
    likely: String,
    /// Whether the original has taken in any.
    pub has_team_edits: bool,
    /// The oldest version that was searched.
    pub since: Option<Sha>,
}

impl Base {
    pub fn of(remote: &Remote, page: &PulledFile, last: &Record, file: &str) -> Result<Self> {
        let file = in_form_of(&last.text, file);
        let (since, versions) = if file == last.text {
            (last.since, Vec::new())
        } else {
            versions(remote, page, last)?
        };
        let [sure, likely] = [false, true].map(|guesses| {
            let take = |base: String, version: &String| take_in(&base, version, &file, guesses);
            versions.iter().fold(last.text.clone(), take)
        });
        Ok(Self { has_team_edits: sure != last.text || likely != last.text, sure, likely, since })
    }

    pub fn in_form_of(self, model: &str) -> Self {
        let [sure, likely] = [&self.sure, &self.likely].map(|text| in_form_of(model, text));
        Self { sure, likely, ..self }
    }

    /// The edits of both, or why that cannot be. The file's side is `Mine`.
    pub fn merge(&self, page: &str, file: &str, forced: Option<Side>) -> Result<String, String> {
        let from = |base| merge_with(base, page, file, |_| forced).map_err(Entry::clash_reason);
        match forced {
            Some(Side::Mine) => from(&self.likely),
            None if self.sure != self.likely && from(&self.sure)? != from(&self.likely)? => {
                Err(UNCLEAR.into())
            }
            _ => from(&self.sure),
        }
    }
}

/// What an export may have written, oldest first, and the commit of the first. Each is brought up to
/// the last import, so it differs from that only by the team's edits.
fn versions(
    remote: &Remote,
    page: &PulledFile,
    last: &Record,
) -> Result<(Option<Sha>, Vec<String>)> {
    let is_import = |commit: &Commit| commit.message.starts_with(IMPORT_SUBJECT);
    let query = HistoryQuery { limit: Some(MAX_VERSIONS), before: None, follow: true };
    let mut commits = remote.history(&page.path, &query)?;
    let first = commits.iter().position(|commit| match last.since {
        Some(since) => commit.shas().any(|sha| sha == since),
        None => is_import(commit),
    });
    commits.truncate(first.map_or(MAX_VERSIONS, |at| at + 1));
    if commits.iter().rev().skip(1).all(is_import) {
        return Ok((page.sha, vec![last.edited_as(&page.content)]));
    }
    let (mut since, mut versions) = (None, Vec::<String>::new());
    for commit in commits.iter().rev() {
        let Some(then) = remote.page(&page.path, Some(commit.sha.into()), None)? else { continue };
        let text = last.edited_as(&then.text);
        if let Some(before) = versions.pop_if(|_| is_import(commit)) {
            for version in &mut versions {
                let merged = merge_with(&before, &text, version, |_| Some(Side::Theirs));
                *version = merged.unwrap_or_else(|_| text.clone());
            }
        }
        // An import that changed no page is not in its history.
        if last.since.is_none() && text == last.text && !versions.contains(&text) {
            (since, versions) = (None, Vec::new());
        }
        since.get_or_insert(commit.sha);
        versions.push(text);
    }
    Ok((since, versions))
}

/// `base` with those changes of `version` that `file` has too. Each is judged by itself, since a
/// review may keep one and drop another.
fn take_in(base: &str, version: &str, file: &str, guesses: bool) -> String {
    let texts = [base, version, file].map(|text| Vec::from_iter(lines_and_ends(split_bom(text).1)));
    let [old, new, own] = texts.each_ref().map(|it| Vec::from_iter(it.iter().map(|line| line.0)));
    let is_reordering = || {
        gains(&old, &new).is_empty()
            && merge_with(base, version, file, |_| None).is_ok_and(|merged| merged == file)
    };
    if new == own || is_reordering() {
        return version.to_owned();
    }
    let (mut wanted, own_edits) = (gains(&old, &own), line_edits(&old, &own));
    let reworded = if guesses { alike_lines(&gains(&old, &new), &wanted) } else { HashSet::new() };
    let known = HashSet::<_>::from_iter(&old);
    let (mut lines, mut done) = (Vec::new(), 0);
    for (from, to) in line_edits(&old, &new).into_iter().map(|it| (it.old, it.new)) {
        let change = gains(&old[from.clone()], &new[to.clone()]);
        let is_wanted = |(line, gain): &(&&str, &isize)| {
            wanted.get(*line).is_some_and(|wanted| wanted / **gain > 0)
        };
        let shared = change.iter().filter(is_wanted).count();
        let next = own_edits.get(own_edits.partition_point(|it| it.old.end < from.start));
        let in_place = next.filter(|it| it.old.start <= from.end);
        let is_reworded = in_place.is_some() && change.keys().any(|line| reworded.contains(line));
        let (is_sure, is_likely) = if change.values().any(|gain| *gain > 0) {
            // A line that is new to the file can be recognised wherever the review has put it.
            let is_new = from.is_empty() && change.keys().any(|line| !known.contains(line));
            let is_sure = shared == change.len() && (in_place.is_some() || is_new);
            (is_sure, 2 * shared > change.len() || is_reworded)
        } else {
            // To write a line anew is not to remove it.
            let only_removes = in_place
                .is_some_and(|it| own[it.new.clone()].iter().all(|line| line.trim().is_empty()));
            let is_likely = shared > 0 && in_place.is_some() && !is_reworded;
            (shared > 0 && shared == change.len() && only_removes, is_likely)
        };
        if is_sure || guesses && is_likely {
            change.iter().for_each(|(line, gain)| *wanted.entry(line).or_default() -= gain);
            lines.extend(texts[0][done..from.start].iter().chain(&texts[1][to]));
            done = from.end;
        }
    }
    lines.extend(&texts[0][done..]);
    // A last line with no end may have got a successor.
    let count = lines.len();
    let lines = lines.into_iter().enumerate().flat_map(|(at, &(line, end))| {
        [line, if end.is_empty() && at + 1 < count { "\n" } else { end }]
    });
    split_bom(base).0.to_owned() + &String::from_iter(lines)
}

/// How many more times `new` has each line than `old`. Blank lines do not count.
fn gains<'t>(old: &[&'t str], new: &[&'t str]) -> HashMap<&'t str, isize> {
    let mut gains = HashMap::new();
    for (lines, gain) in [(old, -1), (new, 1)] {
        lines.iter().for_each(|line| *gains.entry(*line).or_default() += gain);
    }
    gains.retain(|line, gain| *gain != 0 && !line.trim().is_empty());
    gains
}

/// The lines that `one` gains or loses, and that `other` gains in much the same words.
fn alike_lines<'t>(
    one: &HashMap<&'t str, isize>,
    other: &HashMap<&'t str, isize>,
) -> HashSet<&'t str> {
    let [one, other] = [(one, isize::MIN), (other, 1)].map(|(gains, least)| {
        let mut lines = Vec::from_iter(gains.iter().filter(|it| *it.1 >= least).map(|it| *it.0));
        lines.sort_unstable();
        lines
    });
    alike_texts(&one, &other).into_iter().map(|(at, _)| one[at]).collect()
}
