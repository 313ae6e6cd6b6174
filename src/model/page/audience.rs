//! When a page asks to be told to an agent: at every start, or with some files.

use fast_glob::glob_match;
use serde::{Deserialize, Serialize};

use super::{Frontmatter, Page};
use crate::model::lines::lines_of;

/// Claude Code's name for the field, and then Cursor's, Copilot's and Kiro's.
const PATH_FIELDS: [&str; 4] = ["paths", "globs", "applyTo", "fileMatchPattern"];
const MAX_PATTERNS: usize = 64;
const MAX_PATTERN_BYTES: usize = 256;
/// Each way to choose among a pattern's braces is tried in turn.
const MAX_CHOICES: usize = 256;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audience {
    pub is_pinned: bool,
    /// Patterns for files, as they were written.
    paths: Vec<String>,
}

impl Audience {
    pub fn of(page: &Page<'_>) -> Self {
        let is_yes = |it: &&str| ["true", "yes"].iter().any(|yes| it.eq_ignore_ascii_case(yes));
        let paths = PATH_FIELDS.iter().flat_map(|name| items(page, name));
        let paths = paths.filter(|pattern| is_cheap(pattern)).take(MAX_PATTERNS);
        Self {
            is_pinned: items(page, "pinned").iter().any(is_yes),
            paths: paths.map(str::to_owned).collect(),
        }
    }

    /// If the page is for this file, how closely: the length of the pattern that says so, less its
    /// stars. The file is named from the project's folder.
    pub fn closeness_to(&self, file: &str) -> Option<usize> {
        let mut excluded = self.paths.iter().filter_map(|pattern| pattern.strip_prefix('!'));
        let fitting = self.paths.iter().filter(|it| !it.starts_with('!') && fits(it, file));
        let closest = fitting.map(|pattern| pattern.replace(['*', '/'], "").len()).max();
        closest.filter(|_| !excluded.any(|pattern| fits(pattern, file)))
    }
}

/// As in `.gitignore`, a bare name fits at any depth, and a folder stands for all that is in it.
fn fits(pattern: &str, file: &str) -> bool {
    let pattern = pattern.trim_end_matches('/');
    let depth = if pattern.contains('/') { "" } else { "**/" };
    // Both start with `./`, so that no `!` in the pattern can come first and negate it.
    let pattern = format!("./{depth}{}", pattern.trim_start_matches("./").trim_start_matches('/'));
    let file = format!("./{file}");
    let fits = |glob: &str| glob_match(glob, &file) || glob_match(format!("{glob}/**"), &file);
    // In `app/[id]/*.tsx`, the brackets are part of a folder's name.
    fits(&pattern) || pattern.contains('[') && fits(&pattern.replace('[', "\\["))
}

fn is_cheap(pattern: &str) -> bool {
    let groups = pattern.split('{').skip(1).map(|group| group.matches(',').count() + 1);
    pattern.len() <= MAX_PATTERN_BYTES && groups.fold(1, usize::saturating_mul) <= MAX_CHOICES
}

/// A field's values, from a list or with commas between them.
fn items<'p>(page: &'p Page<'_>, name: &str) -> Vec<&'p str> {
    let values = match (&page.frontmatter, page.yaml_span.clone()) {
        (Frontmatter::Malformed(_), Some(span)) => as_typed(&page.text[span], name),
        _ => page.frontmatter.strings(name),
    };
    let mut depth = 0_usize;
    let mut is_separator = |c: char| {
        depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
        c == ',' && depth == 0
    };
    let mut items = Vec::new();
    for value in values {
        let split = value.split(&mut is_separator);
        items.extend(split.map(|item| item.trim().trim_matches(['"', '\''])));
    }
    items.retain(|item| !item.is_empty());
    items
}

/// Reads a field by its lines. An unquoted `*.ts` is no YAML, but it is what Cursor writes.
pub(super) fn as_typed<'t>(yaml: &'t str, name: &str) -> Vec<&'t str> {
    let mut lines = lines_of(yaml).map(|line| line.split(" #").next().unwrap_or(line).trim_end());
    let Some(first) = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(':')) else {
        return Vec::new();
    };
    let below = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-']));
    let values = [first].into_iter().chain(below).map(str::trim);
    if first.trim_start().starts_with('[') {
        values.map(|line| line.trim_matches(['[', ']'])).collect()
    } else {
        values.map(|line| line.trim_start_matches("- ")).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn audience(fields: &str) -> Audience {
        Audience::of(&Page::parse(&format!("---\n{fields}\n---\n")))
    }

    #[test]
    fn patterns_are_read_however_they_were_typed() {
        for typed in [
            "paths: ['*.ts', 'src/*.{rs,go}']",
            "paths:\r\n  - *.ts # web\r\n  - \"src/*.{rs,go}\"\r\ntags:\r\n  - a",
            "globs: *.ts,src/*.{rs,go}\nalwaysApply: false",
            "globs: [*.ts,\n  'src/*.{rs,go}']",
            "applyTo: \"*.ts, src/*.{rs,go}\"",
            "description: a: b\nfileMatchPattern: \"*.ts, src/*.{rs,go}\"",
        ] {
            assert_eq!(audience(typed).paths, ["*.ts", "src/*.{rs,go}"], "{typed}");
        }
        assert!(audience("globs: *.ts\npinned: True").is_pinned);
        assert!(!audience("pinned: false").is_pinned);
    }

    #[test]
    fn a_pattern_fits_as_in_gitignore() {
        for (patterns, inside, outside) in [
            ("*.ts", "web/a.ts", "web/a.tsx"),
            ("src/*.rs", "src/a.rs", "src/deep/a.rs"),
            ("./src/**/*.{rs,go}", "src/a.go", "lib/src/a.go"),
            ("/db/", "db/old/1.sql", "lib/db/1.sql"),
            ("src/**, !**/*_test.go", "src/a.go", "src/a_test.go"),
            ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/new/page.tsx"),
        ] {
            let audience = audience(&format!("paths: '{patterns}'"));
            assert!(audience.closeness_to(inside).is_some(), "{patterns}");
            assert!(audience.closeness_to(outside).is_none(), "{patterns}");
        }
        assert!(audience(&format!("paths: '{}'", "{*,*}".repeat(9))).paths.is_empty());
    }

    proptest! {
        #[test]
        fn no_pattern_fits_a_file_that_lacks_its_first_letter(rest in r"[a/*?{},\[\]!\\é]{0,40}") {
            let audience = Audience { is_pinned: false, paths: vec![format!("/!*z{rest}"), format!("*z{rest}")] };
            prop_assert_eq!(audience.closeness_to("a/aé/a"), None);
        }
    }
}
