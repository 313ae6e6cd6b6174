//! What an import notes of an original, for the next import and for an export.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::archiving::unarchived;
use crate::client::code::WorkTree;
use crate::model::lines::{line_ends, lines_and_ends, with_line_end};
use crate::model::{Sha, is_note, split_bom};

/// Fields that an older `ctx` may pass over need no new one.
pub const VERSION: u32 = 1;

/// It is stored as a line of JSON, and then the original's text. Any member can write one.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub version: u32,
    pub file: String,
    /// The folder that its page was put under. 0.9.0 did not note that.
    pub into: Option<String>,
    /// The hash of the name of the git project that the file is in.
    pub project: Option<String>,
    /// The time of that project's last commit. An import from a branch stores the time that was
    /// there before, so that the main branch never seems older than it.
    pub time: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The main branch did not have that commit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unmerged: bool,
    /// The last commit of the remote's main branch that the project had, and its time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<(String, i64)>,
    /// The page's oldest version whose edits an export may still bring into the original.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Sha>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted: Option<Deleted>,
    /// The ids of the records that the page left at its former paths, which other pages may take.
    /// For a picture, see [`crate::model::picture::Origin`], which the server reads of a record.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub replaces: BTreeSet<String>,
    #[serde(skip)]
    pub text: String,
}

/// The work tree that an import ran in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    pub commit: String,
    pub time: i64,
    /// The project's folder in it.
    pub prefix: String,
    /// Its first commit, which tells projects apart that have no remote. 0.9.0 did not note it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first: Option<String>,
}

/// What an import did when it found the original deleted.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deleted {
    ArchivedPage,
    /// The page was archived already.
    LeftPage,
}

impl Record {
    pub fn new(file: &str, text: &str, into: &str, tree: Option<&WorkTree>) -> Self {
        let (project, time) = tree.map(|tree| tree.identity().clone()).unzip();
        let source = tree.zip(time).and_then(|(tree, time)| {
            let first = tree.first_commit().map(Into::into);
            Some(Source { commit: tree.head.clone()?, time, prefix: tree.prefix.clone(), first })
        });
        Self {
            version: VERSION,
            file: file.into(),
            into: Some(into.into()),
            project: project.flatten(),
            time,
            source,
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn stored(&self) -> String {
        format!("{}\n{}", serde_json::json!(self), self.text)
    }

    /// One that makes no sense counts as none.
    pub fn read(stored: &str) -> Option<Self> {
        let (head, text) = stored.split_once('\n')?;
        Some(Self { text: text.into(), ..serde_json::from_str(head).ok()? })
    }

    /// Whether `file` is a note's path that leads only downwards.
    pub fn names_a_note(&self) -> bool {
        is_note(Path::new(&self.file))
            && !self.file.contains(char::is_control)
            && self.file.split('/').all(|part| !["", ".", ".."].contains(&part))
    }

    /// The original with the team's edits, given its page.
    pub fn edited_as(&self, page: &str) -> String {
        in_form_of(&self.text, &unarchived(page, &self.text))
    }
}

/// `text` with the byte order mark and the line ends of `model`.
pub fn in_form_of(model: &str, text: &str) -> String {
    let ((bom, model), text) = (split_bom(model), split_bom(text).1);
    let [wanted, own] = [model, text].map(|text| BTreeSet::from_iter(line_ends(text)));
    let lines = match (wanted.first(), wanted.len(), own.len()) {
        (Some(end), 1, _) => with_line_end(text, end),
        // An editor has made mixed ones alike, so each old line gets its own back.
        (Some(_), _, 1) => {
            let mut ends = HashMap::<_, VecDeque<_>>::new();
            for (line, end) in lines_and_ends(model).filter(|(_, end)| !end.is_empty()) {
                ends.entry(line).or_default().push_back(end);
            }
            String::from_iter(lines_and_ends(text).flat_map(|(line, own)| {
                let old = ends.get_mut(line).and_then(VecDeque::pop_front);
                [line, old.filter(|_| !own.is_empty()).unwrap_or(own)]
            }))
        }
        _ => text.to_owned(),
    };
    format!("{bom}{lines}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mixed_line_ends_outlast_an_editor_that_makes_them_alike() {
        assert_eq!(in_form_of("a\r\n\nb\r\n\r\n", "a\n\nnew\nb\n\n"), "a\r\n\nnew\nb\r\n\r\n");
    }
}
