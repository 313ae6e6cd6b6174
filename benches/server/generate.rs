//! Made-up histories from a seed, shaped like a team's notes.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use fastrand::Rng;

use crate::support::git;

pub const FOUR_FOLDERS: &[&str] =
    &["wiki/concepts", "wiki/entities", "wiki/analyses", "raw/sessions"];
const VOCABULARY: f64 = 30_000.0;

pub struct Wiki {
    random: Rng,
    folders: &'static [&'static str],
    /// Each page's sections, as a heading and lines.
    pages: Vec<Vec<(String, Vec<String>)>>,
    edits: usize,
}

/// The word of this rank. They are pronounceable, so that stemming has real work.
pub fn word(rank: usize) -> String {
    const SYLLABLES: [&str; 24] = [
        "ba", "ce", "di", "fo", "gu", "ha", "je", "ki", "lo", "mu", "na", "pe", "qui", "ro", "su",
        "ta", "ve", "wi", "xo", "zu", "an", "er", "in", "ol",
    ];
    let digits = std::iter::successors(Some(rank + SYLLABLES.len()), |n| {
        Some(n / SYLLABLES.len()).filter(|&n| n > 0)
    });
    digits.map(|n| SYLLABLES[n % SYLLABLES.len()]).collect()
}

impl Wiki {
    pub fn new(pages: usize, folders: &'static [&'static str]) -> Self {
        let mut wiki = Self { random: Rng::with_seed(1), folders, pages: Vec::new(), edits: 0 };
        wiki.pages = (0..pages)
            .map(|_| (0..wiki.random.usize(3..8)).map(|_| wiki.section()).collect())
            .collect();
        wiki
    }

    /// Word frequencies follow Zipf's law, as in prose.
    fn words(&mut self, count: usize) -> String {
        (0..count)
            .map(|_| word(VOCABULARY.powf(self.random.f64()) as usize))
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn section(&mut self) -> (String, Vec<String>) {
        (self.words(2), (0..self.random.usize(3..10)).map(|_| self.words(12)).collect())
    }

    pub fn path(&self, page: usize) -> String {
        format!("{}/{}-{page}.md", self.folders[page % self.folders.len()], word(page))
    }

    pub fn text(&self, page: usize) -> String {
        let sections = self.pages[page]
            .iter()
            .map(|(heading, lines)| format!("\n## {heading}\n{}\n", lines.join("\n")));
        let updated = chrono::DateTime::from_timestamp(self.now(), 0).unwrap().to_rfc3339();
        let head = format!(
            "schema: ctx.page.v1\nslug: page-{page}\nupdated: {updated}\ntags: [{}]",
            word(page % 40)
        );
        format!("---\n{head}\n---\n{}", sections.collect::<String>())
    }

    fn now(&self) -> i64 {
        1_790_000_000 + 60 * self.edits as i64
    }

    /// Mostly rewrites or adds a line; sometimes adds, renames or removes a section.
    pub fn edit(&mut self, page: usize) -> String {
        let (new, line) = (self.section(), self.words(12));
        let sections = &mut self.pages[page];
        let at = self.random.usize(..sections.len());
        match self.random.u8(..20) {
            0 if sections.len() < 10 => sections.push(new),
            1 if sections.len() > 3 => drop(sections.remove(at)),
            2 => sections[at].0 = new.0,
            3..8 if sections[at].1.len() < 15 => sections[at].1.push(line),
            _ => *self.random.choice(sections[at].1.iter_mut()).unwrap() = line,
        }
        self.edits += 1;
        self.text(page)
    }

    /// Adds commits to a repository's `main`: one to make each page, then edits of random pages.
    pub fn commit_into(&mut self, repository: &Path, commits: usize) {
        let parent =
            git(repository, &["for-each-ref", "--format=from %(objectname)", "refs/heads/main"]);
        let mut command = Command::new("git");
        let mut importer = command
            .args(["fast-import", "--quiet"])
            .current_dir(repository)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stream = BufWriter::new(importer.stdin.take().unwrap());
        for commit in 0..commits {
            let page = if commit < self.pages.len() {
                commit
            } else {
                self.random.usize(..self.pages.len())
            };
            let (text, author) = (self.edit(page), format!("agent-{}", self.random.u8(..20)));
            writeln!(
                stream,
                "commit refs/heads/main\ncommitter {author} <{author}@example.com> {} +0000",
                self.now()
            )
            .unwrap();
            write!(stream, "data 9\nctx push\n{}", if commit == 0 { &parent } else { "" }).unwrap();
            write!(stream, "M 644 inline {}\ndata {}\n{text}\n", self.path(page), text.len())
                .unwrap();
        }
        drop(stream);
        assert!(importer.wait().unwrap().success());
        git(repository, &["reset", "--hard", "--quiet", "main"]);
    }
}
