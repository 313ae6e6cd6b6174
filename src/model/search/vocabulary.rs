//! A page's words with the passages that have them, in bytes that are searched as they are.
//!
//! A [`Head`] is followed by an entry for each word: [`ENTRY`], its text, its [`Kind`], and pairs of
//! numbers. A pair is how far a slot is from the last, and how often that slot has the word. Each
//! passage has [`SLOTS`] of them.

use std::borrow::Cow;
use std::iter::zip;

use foldhash::HashMap;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::passage::{Passage, parts};
use super::query::Query;
use super::score::{Evidence, START_WEIGHT, Tally};
use super::terms::{Analyser, all_words};
use crate::model::api::{Labels, SearchQuery};
use crate::model::file_name_of;
use crate::model::page::Page;

/// No text and no number has this byte.
const ENTRY: u8 = 0xff;
/// One for each of a passage's fields, and the last for its nearest heading.
const SLOTS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    /// In ASCII and in lower case. It is stemmed only once a query has one that begins alike.
    Word = 1,
    /// Of any other word.
    Term,
    /// Some ASCII within such a word, which an exact name may end in.
    Piece,
    /// The name of a file that is cited.
    Cited,
}

#[derive(Serialize, Deserialize)]
struct Head {
    kind: Option<String>,
    tags: Vec<String>,
    /// The length of each one's text, and whether it is the page's first.
    passages: Vec<(usize, bool)>,
}

pub fn vocabulary(path: &str, text: &str) -> Vec<u8> {
    let page = Page::parse(text);
    let passages = Vec::from_iter(parts(path, &page).into_iter().flat_map(|it| it.passages(None)));
    let (mut entries, mut analyser) = (Entries::default(), Analyser::new(true));
    for (first_slot, passage) in zip((0..).step_by(SLOTS), &passages) {
        let texts = passage.fields().map(|(_, text)| text).into_iter();
        for (slot, text) in zip(first_slot.., texts.chain([passage.nearest_heading()])) {
            all_words(text).for_each(|(_, word)| entries.add_word(word, slot, &mut analyser));
        }
        for (path, _) in passage.part.cited() {
            entries.add(file_name_of(&path).to_owned().into(), Kind::Cited, first_slot);
        }
    }
    let Labels { kind, tags, .. } = Labels::of(path, &page);
    let shape = |Passage { part, .. }: &Passage| (part.text.len(), part.is_first);
    let head = Head { kind, tags, passages: passages.iter().map(shape).collect() };
    entries.after(postcard::to_allocvec(&head).expect("plain data"))
}

#[derive(Default)]
struct Entries<'t> {
    /// In the order of their first use.
    texts: Vec<(Cow<'t, str>, Kind)>,
    numbers: HashMap<(Cow<'t, str>, Kind), usize>,
    /// Each use of an entry: its number in the upper half, and the slot in the lower.
    uses: Vec<u64>,
}

impl<'t> Entries<'t> {
    fn add_word(&mut self, word: &'t str, slot: u32, analyser: &mut Analyser) {
        let lower = |word: &'t str| match word.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => word.to_ascii_lowercase().into(),
            false => word.into(),
        };
        if word.is_ascii() {
            return self.add(lower(word), Kind::Word, slot);
        }
        analyser.terms(word, &mut |term| self.add(term.to_owned().into(), Kind::Term, slot));
        ascii_runs(word).for_each(|run| self.add(lower(run), Kind::Piece, slot));
    }

    fn add(&mut self, text: Cow<'t, str>, kind: Kind, slot: u32) {
        let number = *self.numbers.entry((text, kind)).or_insert_with_key(|key| {
            self.texts.push(key.clone());
            self.texts.len() - 1
        });
        self.uses.push((number as u64) << 32 | u64::from(slot));
    }

    fn after(mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        self.uses.sort_unstable();
        for ((text, kind), uses) in zip(self.texts, self.uses.chunk_by(|a, b| a >> 32 == b >> 32)) {
            bytes.push(ENTRY);
            bytes.extend(text.as_bytes());
            bytes.push(kind as u8);
            let mut last = 0;
            for in_slot in uses.chunk_by(u64::eq) {
                let slot = in_slot[0] as u32;
                write_number(&mut bytes, slot - last);
                write_number(&mut bytes, in_slot.len() as u32);
                last = slot;
            }
        }
        bytes
    }
}

fn ascii_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty())
}

/// The low bits go first, and only six to a byte that is not the last, so that none is [`ENTRY`].
fn write_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(0x80 | number as u8 & 0x3f);
        number >>= 6;
    }
    bytes.push(number as u8);
}

/// Up to the next entry.
fn read_numbers(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let numbers = bytes.split_inclusive(|&byte| byte < 0x80 || byte == ENTRY);
    let numbers = numbers.take_while(|bytes| bytes.last() != Some(&ENTRY));
    numbers.map(|it| it.iter().rfold(0, |high, byte| high << 6 | usize::from(byte & 0x7f)))
}

/// A query, as it is looked for in vocabularies.
pub(super) struct Probe<'q> {
    query: &'q Query,
    /// How the entries begin that may match. No entry begins in two of these ways.
    leads: Vec<Finder<'static>>,
    cited: Option<Finder<'static>>,
}

/// The entries of one page.
pub(super) struct Vocabulary<'v> {
    entries: &'v [u8],
    passages: Vec<(usize, bool)>,
}

impl<'q> Probe<'q> {
    pub fn new(query: &'q Query) -> Self {
        let entry = |start: &[u8]| Finder::new(&[&[ENTRY], start].concat()).into_owned();
        let mut leads = Vec::from_iter(query.terms().iter().map(|term| &term.lead));
        leads.sort();
        leads.dedup_by(|next, kept| next.starts_with(kept));
        let cited = |name: &str| entry(&[name.as_bytes(), &[Kind::Cited as u8]].concat());
        let cited = query.file.as_ref().map(|file| cited(file.name()));
        Self { query, leads: leads.into_iter().map(|lead| entry(lead)).collect(), cited }
    }
}

impl<'v> Vocabulary<'v> {
    /// `None` if the request is narrowed to other pages.
    pub fn open(bytes: &'v [u8], request: &SearchQuery) -> Option<Self> {
        let (Head { kind, tags, passages }, entries) = postcard::take_from_bytes(bytes).ok()?;
        let labels = Labels { kind, tags, title: None, aliases: Vec::new() };
        labels.fit(request).then_some(Self { entries, passages })
    }

    pub fn passages(&self) -> usize {
        self.passages.len()
    }

    /// For each passage that has a term: which it has, and the most that they could be worth.
    pub fn evidence(&self, Probe { query, leads, .. }: &Probe) -> Vec<Evidence> {
        let (terms, mut analyser) = (query.terms().len(), Analyser::new(true));
        let mut tallies = vec![Tally::default(); self.passages.len() * terms];
        for start in leads.iter().flat_map(|lead| lead.find_iter(self.entries)) {
            let entry = &self.entries[start + 1..];
            let Some(end) = entry.iter().position(|&byte| byte <= Kind::Cited as u8) else { break };
            let Ok(text) = str::from_utf8(&entry[..end]) else { break };
            let mut count = |stem: &str| {
                for (term, is_whole) in query.terms_matching(stem) {
                    let (mut numbers, mut slot) = (read_numbers(&entry[end + 1..]), 0_usize);
                    while let Some((step, times)) = numbers.next().zip(numbers.next()) {
                        slot = slot.wrapping_add(step);
                        let Some(own) = tallies.chunks_mut(terms).nth(slot / SLOTS) else { break };
                        own[term].add(slot % SLOTS, times as f32, is_whole);
                    }
                }
            };
            if entry[end] == Kind::Word as u8 {
                query.for_each_stem(text, &mut analyser, &mut count);
            } else if entry[end] == Kind::Term as u8 {
                count(text);
            }
        }
        let passages = zip(&self.passages, tallies.chunks(terms.max(1)));
        passages.filter_map(|(&shape, tallies)| Evidence::at_best(query, shape, tallies)).collect()
    }

    /// False only if no passage cites the query's file.
    pub fn may_cite(&self, probe: &Probe) -> bool {
        probe.cited.as_ref().is_some_and(|cited| cited.find(self.entries).is_some())
    }

    /// False only if no passage has this very text.
    pub fn may_have(&self, name: &str) -> bool {
        let has = |run: &str| memchr::memmem::find(self.entries, run.as_bytes()).is_some();
        ascii_runs(&name.to_ascii_lowercase()).all(has)
    }
}

impl Tally {
    fn add(&mut self, slot: usize, times: f32, is_whole: bool) {
        if slot == SLOTS - 1 {
            self.is_in_heading |= is_whole;
        } else {
            self.counts[slot] += times * if is_whole { 1.0 } else { START_WEIGHT };
            self.matches += times;
            self.is_whole |= is_whole;
        }
    }
}
