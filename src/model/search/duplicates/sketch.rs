//! What is kept of a section to tell whether another says the same.

use std::array;
use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::wording::{Term, Wording, hash, terms_of};
use crate::model::citation::{Claim, SectionRef};
use crate::model::page::Page;
use crate::model::{PagePath, file_name_of, is_dated, is_record, link, says_it_is_generated};

/// A section with fewer telling words of its own is a stub.
const LEAST_WORDS: usize = 5;
/// Below this many, two sections must have the very same words, since one word may be all that
/// each is about.
const FEW_WORDS: usize = 10;
/// The shares that two sections have in common, of all their words and of all their pairs of words.
const SHARED_WORDS: f32 = 0.55;
const SHARED_PAIRS: f32 = 0.15;
/// A copy may have drifted in this many facts, or in one of every so many.
const DRIFTED_FACTS: usize = 1;
const FACTS_PER_DRIFT: usize = 12;

/// A section has this many keys of each of two kinds.
const BANDS: usize = 16;

/// Sections that are much alike very likely have one in common, and others seldom do (MinHash).
pub(super) type Key = u32;

pub struct Sketch {
    pub(super) section: SectionRef,
    /// Its place in its page.
    place: usize,
    pub(super) is_template: bool,
    /// Those of its pairs of words, which find copies, then those of its words, which find rewordings.
    pub(super) keys: [[Key; BANDS]; 2],
    words: Set,
    pairs: Set,
    facts: Set,
    /// The terms of its page's path and title, and of its heading.
    labels: Set,
    /// Those of them that its text has as a name, or has twice.
    subjects: Set,
    /// The numbers of versions among those labels.
    versions: Set,
    /// The pages that it links to, by path and by name.
    links: Set,
}

impl Sketch {
    /// Stubs and lists of links have none, and nor has a page that nobody should edit.
    pub fn all_in(path: &PagePath, text: &str) -> Vec<Self> {
        let page = Page::parse(text);
        if page.retirement().is_some() || is_generated(&page) || is_dated(text) || is_record(path) {
            return Vec::new();
        }
        let title = page.title().unwrap_or_default();
        let names = format!("{path}\n{title:.256}");
        let bodies = [&page.preamble].into_iter().chain(page.sections.iter().map(|it| &it.body));
        let sections = Claim::outlines_in(text).into_iter().zip(bodies).enumerate();
        let sketches = sections.filter_map(|(place, (Claim { heading, digest, .. }, body))| {
            let labels = format!("{names}\n{heading}");
            let section = SectionRef { path: path.clone(), heading, digest };
            Self::new(section, place, &labels, Wording::of(&body.text))
        });
        sketches.collect()
    }

    fn new(section: SectionRef, place: usize, labels: &str, wording: Wording) -> Option<Self> {
        let words = Set::of(wording.prose.iter().copied());
        if words.len().min(wording.plain) < LEAST_WORDS || wording.is_list_of_links() {
            return None;
        }
        let pairs = Set::of(wording.prose.windows(2).map(|two| mix(two[0], two[1])));
        let (versions, labels) = (versions_in(labels), Set::of(terms_of(labels)));
        let mut said = Vec::from_iter(wording.prose.iter().filter(|&&term| labels.has(term)));
        said.sort_unstable();
        let repeated = said.windows(2).filter(|two| two[0] == two[1]).map(|two| two[0]);
        let named = wording.facts.iter().chain(&wording.capitalised).chain(repeated).copied();
        let links = wording.links.iter().flat_map(|page| {
            [Some(page_term(page)), link::join(&section.path, page).map(|it| page_term(&it))]
        });
        Some(Self {
            links: Set::of(links.flatten()),
            is_template: is_template(&section.path),
            section,
            place,
            keys: [pairs.keys(2), words.keys(4)],
            subjects: Set::of(named.filter(|&term| labels.has(term))),
            facts: Set::of(wording.facts),
            words,
            pairs,
            labels,
            versions,
        })
    }

    pub(super) fn position(&self) -> (&PagePath, usize) {
        (&self.section.path, self.place)
    }

    /// How much the two say twice, or `None` unless they say nearly the same.
    pub(super) fn likeness(&self, other: &Self) -> Option<u32> {
        let is_short = self.words.len().min(other.words.len()) < FEW_WORDS;
        let words = self.words.overlap(&other.words, if is_short { 1.0 } else { SHARED_WORDS })?;
        let pairs = self.pairs.overlap(&other.pairs, SHARED_PAIRS)?;
        let length = self.pairs.len().min(other.pairs.len());
        let is_needless = !self.is_parallel_to(other) && !self.repeats_on_purpose(other);
        is_needless.then_some((length as f32 * words * (1.0 + pairs)) as u32)
    }

    /// Each page has to stand alone, or one section already sends its reader to the other's page.
    fn repeats_on_purpose(&self, other: &Self) -> bool {
        let (here, there) = (&self.section.path, &other.section.path);
        let leads_to = |from: &Self, page: &str| {
            from.links.has(page_term(page)) || from.links.has(page_term(file_name_of(page)))
        };
        let both_stand_alone = stands_alone(here) && stands_alone(there);
        here != there && (both_stand_alone || leads_to(self, there) || leads_to(other, here))
    }

    /// Whether they say the same of different things, such as two products or two versions.
    fn is_parallel_to(&self, other: &Self) -> bool {
        let each = |test: &dyn Fn(&Self, &Self) -> bool| test(self, other) && test(other, self);
        let drift = DRIFTED_FACTS.max(self.facts.len().min(other.facts.len()) / FACTS_PER_DRIFT);
        let own_facts = |one: &Self, other: &Self| one.facts.count(|fact| !other.says(fact));
        let own = [own_facts(self, other), own_facts(other, self)];
        let differs = own != [0, 0];
        let has_own_subject = |one: &Self, other: &Self| {
            one.subjects.count(|it| !other.labels.has(it) && (differs || !other.says(it))) > 0
        };
        each(&|one, other| one.versions.count(|it| !other.versions.has(it)) > 0)
            || each(&has_own_subject)
            || own.iter().all(|&facts| facts > drift)
    }

    fn says(&self, term: Term) -> bool {
        self.words.has(term) || self.facts.has(term)
    }
}

/// Such as `v2` or `1.4`, but not the number with which a heading starts, as in `## 1.4 Limits`.
fn versions_in(labels: &str) -> Set {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?m)^## [0-9.]+ +[A-Za-z]|(?-u:\b)([vV][0-9]+(?:\.[0-9]+)*)|([0-9]+(?:\.[0-9]+)+)",
        )
        .expect("a valid pattern")
    });
    let found = VERSION.captures_iter(labels).filter_map(|it| it.get(1).or(it.get(2)));
    Set::of(found.map(|it| hash(it.as_str().trim_start_matches(['v', 'V']))))
}

/// A program that writes a page says so in a comment or a line at the top.
fn is_generated(page: &Page<'_>) -> bool {
    let comment = page.preamble.text.strip_prefix("<!--").and_then(|rest| rest.split_once("-->"));
    comment.is_some_and(|(comment, _)| comment.to_lowercase().contains("generated"))
        || says_it_is_generated(page.text)
}

/// It introduces the tool or package in its folder, to someone or some host that may read nothing else.
fn stands_alone(path: &str) -> bool {
    let names = ["README.md", "SKILL.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"];
    names.iter().any(|name| file_name_of(path).eq_ignore_ascii_case(name))
}

/// One for a page's path or name, with or without its ending.
fn page_term(page: &str) -> Term {
    hash(page.to_lowercase().trim_end_matches(".md"))
}

fn is_template(path: &PagePath) -> bool {
    let path = path.to_lowercase();
    path.ends_with("template.md") || path.split('/').any(|folder| folder.ends_with("templates"))
}

/// One hash of two.
fn mix(first: u32, second: u32) -> u32 {
    let both = (u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((both ^ both >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

/// Sorted, which takes a third of the memory of a hash table.
struct Set(Box<[Term]>);

impl Set {
    fn of(terms: impl IntoIterator<Item = Term>) -> Self {
        let mut terms = Vec::from_iter(terms);
        terms.sort_unstable();
        terms.dedup();
        Self(terms.into())
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn has(&self, term: Term) -> bool {
        self.0.binary_search(&term).is_ok()
    }

    fn count(&self, test: impl Fn(Term) -> bool) -> usize {
        self.0.iter().filter(|&&term| test(term)).count()
    }

    /// The Jaccard index, if it reaches `least`.
    fn overlap(&self, other: &Self, least: f32) -> Option<f32> {
        let (mut here, mut there, mut shared) = (0, 0, 0);
        while let (Some(one), Some(another)) = (self.0.get(here), other.0.get(there)) {
            let order = one.cmp(another);
            here += usize::from(order != Ordering::Greater);
            there += usize::from(order != Ordering::Less);
            shared += usize::from(order == Ordering::Equal);
        }
        Some(shared as f32 / (self.len() + other.len() - shared) as f32).filter(|it| *it >= least)
    }

    /// Each is made of the least term in `rows` different orders.
    fn keys(&self, rows: usize) -> [Key; BANDS] {
        let least = |order: usize| self.0.iter().map(|&term| mix(order as u32, term)).min();
        array::from_fn(|band| (band * rows..(band + 1) * rows).filter_map(least).fold(0, mix))
    }
}
