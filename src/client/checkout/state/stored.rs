//! The state as `.sync/state.json` has it.
//!
//! The file is JSON with a line for each page, below a first line that has all the rest. A command
//! about one page parses only the first line and the lines that name that page.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::sync::Arc;

use memchr::memmem;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Base, Departure, Location, Phase, Sent, State, Theirs, Tracked};
use crate::client::checkout::{Project, TextId, is_page};
use crate::client::error::{Error, Result};
use crate::client::files::{self, Stamp, system};
use crate::model::api::Intent;
use crate::model::{Sha, blank, decode};

const FILE: &str = "state.json";
const VERSION: u32 = 2;
const FIRST_LINE_END: &str = ",\"pages\":{\n";

#[derive(Default, Deserialize)]
#[serde(default)]
struct StateFile {
    ctx: Header,
    pages: BTreeMap<String, StoredEntry>,
    /// Version 1 had these two here, where Contexo keeps them.
    last_pull_sha: Option<String>,
    page_shas: Option<BTreeMap<String, String>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Header {
    version: u32,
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

impl StateFile {
    /// Brings Contexo's state, or version 1, into the present form. The next save keeps that.
    fn migrate(&mut self) {
        self.pages = std::mem::take(&mut self.ctx.pages);
        for (path, sha) in self.page_shas.take().unwrap_or_default() {
            self.pages.entry(path).or_default().sha = sha.parse().ok();
        }
        self.ctx.last_pull = self.last_pull_sha.take().and_then(|sha| sha.parse().ok());
        self.ctx.needs_full_pull = self.ctx.last_pull.is_some() && !self.ctx.has_pulled_elsewhere;
    }

    fn into_state(mut self) -> State {
        if self.ctx.version < VERSION {
            self.migrate();
        }
        let Header { repo, last_pull, needs_full_pull, newest, departures, mut claimed, .. } =
            self.ctx;
        claimed.retain(|path| is_page(path));
        let pages = self.pages.into_iter().filter(|(path, _)| is_page(path));
        let entries = pages.map(|(path, entry)| (path, entry.into())).collect();
        let mut state =
            State { last_pull, needs_full_pull, newest, departures, entries, claimed, repo };
        state.claim_synced_files();
        state
    }
}

impl Project {
    /// The state as last saved. To change it, open a `Checkout`.
    pub fn state(&self) -> Result<State> {
        self.read_state(|json| json.into())
    }

    /// The same with only the entries of the page, or of the file, that has this path.
    pub fn state_about(&self, path: &str) -> Result<State> {
        self.read_state(|json| lines_about(json, path).map_or(json.into(), Cow::Owned))
    }

    pub fn last_pull(&self) -> Result<Option<Sha>> {
        Ok(self.state_about("")?.last_pull)
    }

    /// The whole state, for a process that asks often. It is parsed again only once its file is another.
    pub fn shared_state(&self) -> Result<Arc<State>> {
        // The file stays open, so that no later one can have its inode. NTFS gives none out twice.
        type Known = (Option<File>, Stamp, Arc<State>);
        static LAST: Mutex<Option<Known>> = Mutex::new(None);
        let stamped = |file: File| Some((Stamp::of_open(&file)?, file));
        let Some((stamp, file)) = self.sync_file(FILE).open()?.and_then(stamped) else {
            return self.state().map(Arc::new);
        };
        let file = (!system::OPEN_FILES_ARE_IN_THE_WAY).then_some(file);
        let mut last = LAST.lock();
        match &*last {
            Some((_, known, state)) if *known == stamp => Ok(state.clone()),
            _ => Ok(last.insert((file, stamp, Arc::new(self.state()?))).2.clone()),
        }
    }

    fn read_state(&self, select: impl FnOnce(&str) -> Cow<'_, str>) -> Result<State> {
        let file = self.sync_file(FILE);
        let bytes = file.read()?.unwrap_or_default();
        if files::is_tracked(&self.sync_folder().path())? {
            return Err(Error::conflict("git has just written over the checkout's sync state")
                .hint("run the command again"));
        }
        let damaged = |cause: &dyn std::fmt::Display| {
            files::unreadable(&file.path(), cause)
                .hint("delete it and run 'ctx pull', which overwrites no page that differs")
        };
        let text = decode(&bytes).map_err(|cause| damaged(&cause))?;
        let json = if text.trim().is_empty() { "{}".into() } else { select(&text) };
        let stored = serde_json::from_str::<StateFile>(&json);
        let version = stored.as_ref().map_or_else(|_| version_in(&json), |it| it.ctx.version);
        files::check_version(&file.path(), version, VERSION)?;
        Ok(stored.map_err(|cause| damaged(&cause))?.into_state())
    }

    pub(in crate::client::checkout) fn save_state(&self, state: &State) -> Result<()> {
        self.sync_file(FILE).replace(to_json(state).map_err(Error::internal)?)
    }
}

fn to_json(state: &State) -> serde_json::Result<Vec<u8>> {
    let is_implied = |file: &String| {
        state.entries.get(file).is_some_and(|it| it.sha().is_some() && it.moved_to().is_none())
    };
    let header = Header {
        version: VERSION,
        repo: state.repo.clone(),
        last_pull: state.last_pull,
        needs_full_pull: state.needs_full_pull,
        newest: state.newest,
        departures: state.departures.clone(),
        claimed: state.claimed.iter().filter(|file| !is_implied(file)).cloned().collect(),
        ..Header::default()
    };
    let header = serde_json::to_string(&header)?;
    let mut json = format!("{{\"ctx\":{header}{FIRST_LINE_END}").into_bytes();
    for (number, (path, entry)) in state.entries.iter().enumerate() {
        json.extend(if number > 0 { ",\n" } else { "" }.as_bytes());
        serde_json::to_writer(&mut json, path)?;
        json.push(b':');
        serde_json::to_writer(&mut json, &StoredEntry::from(entry))?;
    }
    json.extend(b"\n}}\n");
    Ok(json)
}

/// The JSON without the pages' lines that do not name `path`. `None` if it is laid out otherwise.
fn lines_about(json: &str, path: &str) -> Option<String> {
    let first_line = json.split_inclusive('\n').next().filter(|it| it.ends_with(FIRST_LINE_END))?;
    let pages = &json[first_line.len()..];
    let line_around = |at: usize| {
        let start = pages[..at].rfind('\n').map_or(0, |end| end + 1);
        pages[start..].lines().next().map(|line| line.trim_end_matches(','))
    };
    let name = json!(path).to_string();
    let lines = Vec::from_iter(memmem::find_iter(pages.as_bytes(), &name).filter_map(line_around));
    Some(format!("{first_line}{}}}}}", lines.join(",")))
}

/// The version of a state that cannot be read, or 0.
fn version_in(json: &str) -> u32 {
    let state = serde_json::from_str::<serde_json::Value>(json).unwrap_or_default();
    state["ctx"]["version"].as_u64().map_or(0, |version| version.try_into().unwrap_or(u32::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As release 0.9.0 wrote it, with a page in each of its states.
    fn version_1() -> State {
        let (sha, text) = ("1".repeat(40), "a".repeat(32));
        let pages = json!({
            "adr/moved.md": {"base": text, "moved_to": "adr/new \"name\".md"},
            "clash.md": {"base": text, "conflict": {"sha": sha, "text": null, "mine": text}},
            "gone.md": {"base": text, "removed": true, "intent": {"undoes": [sha]}},
            "sent.md": {"sent": text, "sent_in": {"push_id": "7", "path": "sent.md"}},
        });
        let file = json!({
            "last_pull_sha": sha,
            "page_shas": {"adr/moved.md": sha, "clash.md": sha, "gone.md": sha, "old.md": sha},
            "ctx": {"version": 1, "repo": "acme", "newest": "", "elsewhere": ["draft.md"],
                "has_pulled_elsewhere": true, "pages": pages},
        });
        parse(&file.to_string())
    }

    fn parse(json: &str) -> State {
        serde_json::from_str::<StateFile>(json).unwrap().into_state()
    }

    #[test]
    fn version_1_is_read_whole_and_survives_being_saved() {
        let state = version_1();
        let entry = |path: &str| &state.entries[path];
        assert_eq!(entry("adr/moved.md").moved_to(), Some("adr/new \"name\".md"));
        assert_eq!(entry("clash.md").conflict().unwrap().text, None);
        assert!(entry("gone.md").is_removed() && entry("gone.md").intent.undoes.len() == 1);
        assert_eq!(entry("sent.md").sent().unwrap().push_id, "7");
        assert_eq!(entry("old.md").base, Base::Commit(state.last_pull.unwrap()));
        assert!(state.claimed.contains("draft.md"));
        assert_eq!(parse(str::from_utf8(&to_json(&state).unwrap()).unwrap()), state);
    }

    #[test]
    fn one_page_is_found_by_its_path_or_its_file_without_the_others() {
        let state = version_1();
        let json = String::from_utf8(to_json(&state).unwrap()).unwrap();
        for (path, entry) in &state.entries {
            for name in [path, entry.file(path)] {
                let about = parse(&lines_about(&json, name).unwrap());
                assert_eq!(Vec::from_iter(&about.entries), [(path, entry)]);
                assert_eq!(about.last_pull, state.last_pull);
            }
        }
        assert!(parse(&lines_about(&json, "moved.md").unwrap()).entries.is_empty());
    }
}
