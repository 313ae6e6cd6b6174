//! What one revision did to a page's sections, and which of its text it dropped.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
};

use crate::model::{
    diff::{PREAMBLE_HEADING, Pairing, line_edits, pair_sections},
    page::{Page, Section},
    search::{MAX_SECTIONS, for_each_term},
};

/// A section that lost more separate stretches than this at once reports them as one.
const MAX_STRETCHES: usize = 20;

/// Two versions of a page, with their sections paired.
pub struct Step<'p> {
    pub old: &'p [Section<'p>],
    pub new: &'p [Section<'p>],
    pub pairing: Pairing,
    /// For each of `new`, whether it lost or changed a line, rather than only gained some.
    pub rewritten: Vec<bool>,
    lost: Vec<Lost<'p>>,
    /// Stretches of lines that `new` has and `old` did not.
    gained: Vec<Vec<&'p str>>,
    text: &'p str,
}

struct Lost<'p> {
    heading: &'p str,
    /// The heading went too.
    whole: bool,
    stretches: Vec<Vec<&'p str>>,
}

/// Text that a commit deleted, and that it did not put anywhere else.
pub struct Dropped {
    pub heading: String,
    pub text: String,
    /// Those of its terms that nothing written by the same commit has.
    pub vanished: Vec<String>,
}

impl<'p> Step<'p> {
    pub fn between(old_page: &'p Page<'p>, new_page: &'p Page<'p>) -> Self {
        let [old, new] = [old_page, new_page]
            .map(|page| &page.sections[..page.sections.len().min(MAX_SECTIONS)]);
        let pairing = pair_sections(old, new);
        let mut step = Self {
            old,
            new,
            pairing,
            rewritten: Vec::new(),
            lost: Vec::new(),
            gained: Vec::new(),
            text: new_page.text,
        };
        step.compare(PREAMBLE_HEADING, &old_page.preamble.text, &new_page.preamble.text);
        for (section, origin) in new.iter().zip(step.pairing.origins.clone()) {
            let before = origin.map(|at| &old[at]);
            if before.is_none_or(|before| before.heading != section.heading) {
                step.gained.push(vec![section.heading]);
            }
            let rewritten = step.compare(
                section.heading,
                before.map_or("", |before| &before.body.text),
                &section.body.text,
            );
            step.rewritten.push(rewritten);
        }
        let removed = step.pairing.removed.iter().map(|&at| &old[at]);
        let whole = |section: &'p Section<'p>| Lost {
            heading: section.heading,
            whole: true,
            stretches: vec![section.body.text.lines().collect()],
        };
        step.lost.extend(removed.map(whole));
        step
    }

    /// Says whether any line was lost.
    fn compare(&mut self, heading: &'p str, old: &'p str, new: &'p str) -> bool {
        if old == new {
            return false;
        }
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let mut stretches = Vec::new();
        for edit in line_edits(&old, &new) {
            stretches.extend((!edit.old.is_empty()).then(|| old[edit.old].to_vec()));
            self.gained.extend((!edit.new.is_empty()).then(|| new[edit.new].to_vec()));
        }
        if stretches.len() > MAX_STRETCHES {
            stretches = vec![stretches.concat()];
        }
        let any = !stretches.is_empty();
        self.lost.extend(any.then_some(Lost { heading, whole: false, stretches }));
        any
    }
}

/// What each of one commit's steps dropped. Text that only moved, to another page too, or that was
/// only wrapped anew, is not dropped.
pub fn dropped(steps: &[Step<'_>]) -> Vec<Vec<Dropped>> {
    let mut written = Written::default();
    if steps.iter().any(|step| !step.lost.is_empty()) {
        steps.iter().flat_map(|step| &step.gained).for_each(|stretch| written.add(stretch));
    }
    let of_step = |step: &Step<'_>| {
        let still_there: HashSet<_> = if step.lost.is_empty() {
            HashSet::new()
        } else {
            step.text.lines().map(str::trim).collect()
        };
        let is_gone = |line: &str| !still_there.contains(line.trim()) && !written.has_phrase(line);
        let mut found = Vec::new();
        for Lost { heading, whole, stretches } in &step.lost {
            for stretch in stretches {
                let gone: Vec<_> = stretch.iter().map(|line| is_gone(line)).collect();
                let Some((first, last)) =
                    gone.iter().position(|&gone| gone).zip(gone.iter().rposition(|&gone| gone))
                else {
                    continue;
                };
                // Blank lines, fences and the like stay, so that the text reads as it did.
                let kept = (first..=last)
                    .filter(|&at| gone[at] || !stretch[at].contains(char::is_alphanumeric));
                let text = kept.map(|at| stretch[at]).collect::<Vec<_>>().join("\n");
                let vanished = written.lacks(&[if *whole { heading } else { "" }, &text]);
                found.push(Dropped { heading: (*heading).to_owned(), text, vanished });
            }
        }
        found
    };
    steps.iter().map(of_step).collect()
}

/// The terms that a commit wrote, and each pair of neighbours among them, as hashes.
#[derive(Default)]
struct Written {
    hasher: RandomState,
    seen: HashSet<u64>,
}

impl Written {
    /// The hash of each term, and of each term with the one before it.
    fn for_each_hash(hasher: &RandomState, lines: &[&str], mut found: impl FnMut(u64)) {
        let mut previous = None;
        for line in lines {
            for_each_term(line, |term| {
                let hash = hasher.hash_one(term);
                found(hash);
                previous
                    .replace(hash)
                    .into_iter()
                    .for_each(|previous| found(hasher.hash_one((previous, hash))));
            });
        }
    }

    fn add(&mut self, stretch: &[&str]) {
        Self::for_each_hash(&self.hasher, stretch, |hash| {
            self.seen.insert(hash);
        });
    }

    fn has_phrase(&self, line: &str) -> bool {
        let mut has = true;
        Self::for_each_hash(&self.hasher, &[line], |hash| has &= self.seen.contains(&hash));
        has
    }

    fn lacks(&self, texts: &[&str]) -> Vec<String> {
        let (mut listed, mut terms) = (HashSet::new(), Vec::new());
        for text in texts {
            for_each_term(text, |term| {
                let hash = self.hasher.hash_one(term);
                if !self.seen.contains(&hash) && listed.insert(hash) {
                    terms.push(term.to_owned());
                }
            });
        }
        terms
    }
}
