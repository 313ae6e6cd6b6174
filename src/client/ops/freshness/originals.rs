//! The project's own documents that pages were imported from, as far as their names tell.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::client::code::WorkTree;
use crate::client::error::Result;
use crate::model::api::Finding;
use crate::model::citation::Claim;
use crate::model::{is_note, paths_for_note};

pub struct Line {
    pub file: String,
    /// From 1.
    pub number: usize,
}

pub struct Originals<'t> {
    tree: &'t WorkTree,
    by_page: HashMap<String, &'t str>,
}

impl<'t> Originals<'t> {
    pub fn in_tree(tree: &'t WorkTree) -> Result<Self> {
        let mut by_page = HashMap::new();
        for file in tree.tracked_files()?.filter(|file| is_note(Path::new(file))) {
            let Some(name) = file.strip_prefix(&tree.prefix) else { continue };
            for page in paths_for_note(name) {
                // The file with the page's very name goes first.
                if page == name || !by_page.contains_key(&page) {
                    by_page.insert(page, file);
                }
            }
        }
        Ok(Self { tree, by_page })
    }

    pub fn file(&self, page: &str) -> Option<&'t str> {
        self.by_page.get(page).copied()
    }

    /// By page and heading, where each section of the findings' pages starts.
    pub fn lines(&self, findings: &[&Finding]) -> HashMap<(String, String), Line> {
        let mut lines = HashMap::new();
        for page in BTreeSet::from_iter(findings.iter().map(|finding| &finding.path)) {
            let Some(file) = self.file(page) else { continue };
            let Some(text) = self.tree.text(file) else { continue };
            let (mut number, mut counted) = (1, 0);
            for Claim { heading, span, .. } in Claim::outlines_in(&text) {
                number += text[counted..span.start].matches('\n').count();
                counted = span.start;
                lines.entry((page.clone(), heading)).or_insert(Line { file: file.into(), number });
            }
        }
        lines
    }
}
