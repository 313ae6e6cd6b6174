//! The state as JSON, with a line for each page, in order of path, below a first line that has all
//! the rest.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};

use super::{Base, Departure, Location, Phase, Sent, State, Theirs, Tracked};
use crate::client::checkout::{TextId, is_page};
use crate::client::files::Stamp;
use crate::model::api::Intent;
use crate::model::{Sha, blank};

pub(super) const VERSION: u32 = 2;
pub(super) const FIRST_LINE_END: &str = ",\"pages\":{\n";
pub(super) const LAST_LINE: &str = "}}\n";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StateFile {
    ctx: Header,
    pub pages: BTreeMap<String, Tracked>,
    /// Version 1 had these two here, where Contexo keeps them.
    last_pull_sha: Option<String>,
    page_shas: Option<BTreeMap<String, String>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Header {
    version: u32,
    /// Each whole state has a new one, which its changes repeat.
    id: Option<String>,
    repo: String,
    last_pull: Option<Sha>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needs_full_pull: bool,
    /// Version 1 noted the opposite.
    #[serde(skip_serializing)]
    has_pulled_elsewhere: bool,
    #[serde(with = "blank")]
    newest: Option<Sha>,
    departures: Vec<Departure>,
    /// The claimed files that no entry accounts for.
    #[serde(alias = "elsewhere")]
    claimed: BTreeSet<String>,
    /// For each file that `ctx mv` has moved, its page's path on the server.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    origins: BTreeMap<String, String>,
    /// Whether [`Tracked::is_at_rest`] holds for every entry.
    is_at_rest: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    spare_texts: BTreeSet<TextId>,
    /// In a file of changes, the pages that have no entry any longer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    forgotten: Vec<String>,
    /// Where version 1 had its entries.
    #[serde(skip_serializing)]
    pages: BTreeMap<String, StoredEntry>,
}

/// A [`Tracked`] with only the fields that apply.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredEntry {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha: Option<Sha>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<TextId>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_orphan: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_to: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    removed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stamp: Option<Stamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sent: Option<TextId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sent_in: Option<SentIn>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conflict: Option<Box<Theirs>>,
    #[serde(skip_serializing_if = "Intent::is_empty")]
    intent: Intent,
}

#[derive(Serialize, Deserialize)]
struct SentIn {
    push_id: String,
    path: String,
}

impl From<&Tracked> for StoredEntry {
    fn from(entry: &Tracked) -> Self {
        let sent_in = |it: &Sent| SentIn { push_id: it.push_id.clone(), path: it.path.clone() };
        Self {
            sha: entry.sha(),
            base: entry.base_text(),
            is_orphan: entry.base == Base::Orphaned,
            moved_to: entry.moved_to().map(str::to_owned),
            removed: entry.is_removed(),
            stamp: if let Phase::Unedited(stamp) = entry.phase { Some(stamp) } else { None },
            sent: entry.sent_text(),
            sent_in: entry.sent().map(sent_in),
            conflict: entry.conflict().cloned().map(Box::new),
            intent: entry.intent.clone(),
        }
    }
}

impl From<StoredEntry> for Tracked {
    fn from(stored: StoredEntry) -> Self {
        let base = match (stored.sha, stored.base) {
            (Some(sha), Some(text)) => Base::Version(sha, text),
            (Some(sha), None) => Base::Commit(sha),
            (None, _) if stored.is_orphan => Base::Orphaned,
            (None, _) => Base::Unshared,
        };
        let location = match stored.moved_to {
            Some(file) => Location::Moved(file),
            None if stored.removed => Location::Removed,
            None => Location::Home,
        };
        let phase = match (stored.conflict, stored.sent_in) {
            (Some(theirs), _) => Phase::Conflict(theirs),
            (_, Some(SentIn { push_id, path })) => {
                Phase::Sent(Sent { push_id, path, text: stored.sent })
            }
            _ => stored.stamp.map_or(Phase::Idle, Phase::Unedited),
        };
        Self { base, location, phase, intent: stored.intent }
    }
}

impl<'d> Deserialize<'d> for Tracked {
    fn deserialize<D: Deserializer<'d>>(from: D) -> Result<Self, D::Error> {
        StoredEntry::deserialize(from).map(Self::from)
    }
}

impl StateFile {
    pub fn version(&self) -> u32 {
        self.ctx.version
    }

    pub fn id(&self) -> Option<&str> {
        self.ctx.id.as_deref().filter(|_| self.ctx.version == VERSION)
    }

    /// The server's path of the page whose file has been moved to this one.
    pub fn origin_of(&self, file: &str) -> Option<&String> {
        self.ctx.origins.get(file)
    }

    pub fn is_at_rest(&self) -> bool {
        self.ctx.is_at_rest
    }

    /// The pages that it says something of.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.pages.keys().chain(&self.ctx.forgotten)
    }

    pub fn into_state(mut self, changes: Option<Self>) -> State {
        if self.ctx.version < VERSION {
            self.migrate();
        }
        let (mut header, mut entries) = (self.ctx, self.pages);
        if let Some(changes) = changes {
            header = changes.ctx;
            header.forgotten.iter().for_each(|path| drop(entries.remove(path)));
            entries.extend(changes.pages);
        }
        header.claimed.retain(|path| is_page(path));
        entries.retain(|path, _| is_page(path));
        let mut state = State {
            last_pull: header.last_pull,
            needs_full_pull: header.needs_full_pull,
            newest: header.newest,
            departures: header.departures,
            entries: entries.into(),
            claimed: header.claimed,
            spare_texts: header.spare_texts,
            repo: header.repo,
        };
        state.claim_synced_files();
        state
    }

    /// Brings Contexo's state, or version 1, into the present form. The next save keeps that.
    fn migrate(&mut self) {
        let mut pages = std::mem::take(&mut self.ctx.pages);
        for (path, sha) in self.page_shas.take().unwrap_or_default() {
            pages.entry(path).or_default().sha = sha.parse().ok();
        }
        self.pages = pages.into_iter().map(|(path, entry)| (path, entry.into())).collect();
        self.ctx.last_pull = self.last_pull_sha.take().and_then(|sha| sha.parse().ok());
        self.ctx.needs_full_pull = self.ctx.last_pull.is_some() && !self.ctx.has_pulled_elsewhere;
    }
}

/// Of the pages, it has all or only those that have `changed`.
pub(super) fn to_json(
    state: &State,
    id: &str,
    changed: Option<&BTreeSet<&str>>,
) -> serde_json::Result<Vec<u8>> {
    let is_implied = |file: &String| {
        state.entries.get(file).is_some_and(|it| it.sha().is_some() && it.moved_to().is_none())
    };
    // In reverse, so that of two with one file the first counts, as in `State::owner_of`.
    let moved = state.entries.iter().rev().filter_map(|(path, it)| Some((it.moved_to()?, path)));
    let forgotten = changed.into_iter().flatten().filter(|it| !state.entries.contains_key(**it));
    let header = Header {
        version: VERSION,
        id: Some(id.to_owned()),
        repo: state.repo.clone(),
        last_pull: state.last_pull,
        needs_full_pull: state.needs_full_pull,
        newest: state.newest,
        departures: state.departures.clone(),
        claimed: state.claimed.iter().filter(|file| !is_implied(file)).cloned().collect(),
        origins: moved.map(|(file, path)| (file.to_owned(), path.clone())).collect(),
        is_at_rest: state.entries.values().all(Tracked::is_at_rest),
        spare_texts: state.spare_texts.clone(),
        forgotten: forgotten.map(|&path| path.to_owned()).collect(),
        ..Header::default()
    };
    let pages = match changed {
        Some(paths) => {
            Vec::from_iter(paths.iter().filter_map(|&it| state.entries.get_key_value(it)))
        }
        None => Vec::from_iter(state.entries.iter()),
    };
    let header = serde_json::to_string(&header)?;
    let mut json = format!("{{\"ctx\":{header}{FIRST_LINE_END}").into_bytes();
    for (number, (path, entry)) in pages.into_iter().enumerate() {
        json.extend(if number > 0 { ",\n" } else { "" }.as_bytes());
        serde_json::to_writer(&mut json, path)?;
        json.push(b':');
        serde_json::to_writer(&mut json, &StoredEntry::from(entry))?;
    }
    json.push(b'\n');
    json.extend(LAST_LINE.as_bytes());
    Ok(json)
}

/// The version of a state that cannot be read, or 0.
pub(super) fn version_in(json: &str) -> u32 {
    let state = serde_json::from_str::<serde_json::Value>(json).unwrap_or_default();
    state["ctx"]["version"].as_u64().map_or(0, |version| version.try_into().unwrap_or(u32::MAX))
}
