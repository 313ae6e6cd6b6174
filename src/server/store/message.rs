//! The trailers that end every commit message written by ctxd.
//!
//! ```text
//! the user's message
//!
//! Ctx-Format: 1
//! Ctx-Push: 9f2c41d07be5
//! Ctx-Agent: claude-code
//! Ctx-Run: 0b6f3c1e-52d4-4a7b-9c8e-1f2a3b4c5d6e
//! Ctx-Code: 4f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39
//! Ctx-Moved: ["wiki/old.md","wiki/new.md"]
//! Ctx-Intent: ["wiki/new.md",{"overrides":["## Retries"]}]
//! Ctx-Sighting: {"page":"wiki/new.md","heading":"## Retries",…}
//! ```
//!
//! The last paragraph is always ours and only it is read, so a message cannot forge a move.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::api::{Intent, MAX_MESSAGE_BYTES, Provenance, Sighting};
use crate::model::secret::Purged;
use crate::model::{PagePath, Sha};
use crate::server::error::{Error, Result};

pub const COMMITTER_NAME: &str = "ctxd";
pub const COMMITTER_EMAIL: &str = "ctxd@ctx-sync.invalid";

const FORMAT: u32 = 1;
const FORMAT_KEY: &str = "Ctx-Format: ";
const PUSH_KEY: &str = "Ctx-Push: ";
const AGENT_KEY: &str = "Ctx-Agent: ";
const RUN_KEY: &str = "Ctx-Run: ";
const CODE_KEY: &str = "Ctx-Code: ";
const MOVED_KEY: &str = "Ctx-Moved: ";
const INTENT_KEY: &str = "Ctx-Intent: ";
const PICTURES_KEY: &str = "Ctx-Pictures: ";
const PURGE_KEY: &str = "Ctx-Purge: ";
const SIGHTING_KEY: &str = "Ctx-Sighting: ";

/// A header of a commit that a purge rewrote, with a sha that it had. Git passes over it.
pub const FORMER_HEADER: &str = "ctx-formerly";

/// From where, to where.
pub type Move = (PagePath, PagePath);

#[derive(Default)]
pub struct Trailers {
    pub push_id: Option<String>,
    pub agent: Option<String>,
    pub run: Option<String>,
    /// The commit of the writer's project.
    pub code: Option<String>,
    pub moves: Vec<Move>,
    pub intents: Vec<(PagePath, Intent)>,
    pub sightings: Vec<Sighting>,
    pub purge: Option<Purge>,
    pub pictures: Option<PictureNote>,
}

/// Marks a commit that was made to store pictures, also once a purge has taken them out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PictureNote {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

/// The record of a purge.
#[derive(Clone, Serialize, Deserialize)]
pub struct Purge {
    pub text: Purged,
    /// Those whose latest text it changed.
    pub pages: Vec<PagePath>,
}

pub fn compose(message: &str, trailers: &Trailers) -> String {
    let Trailers { push_id, agent, run, code, moves, intents, sightings, purge, pictures } =
        trailers;
    let mut text = format!("{message}\n\n{FORMAT_KEY}{FORMAT}\n");
    for (key, value) in [(PUSH_KEY, push_id), (AGENT_KEY, agent), (RUN_KEY, run), (CODE_KEY, code)]
    {
        text.extend(value.iter().map(|value| format!("{key}{value}\n")));
    }
    text.extend(moves.iter().map(|it| format!("{MOVED_KEY}{}\n", json!(it))));
    text.extend(intents.iter().map(|it| format!("{INTENT_KEY}{}\n", json!(it))));
    text.extend(purge.iter().map(|it| format!("{PURGE_KEY}{}\n", json!(it))));
    text.extend(pictures.iter().map(|it| format!("{PICTURES_KEY}{}\n", json!(it))));
    text.extend(sightings.iter().map(|it| format!("{SIGHTING_KEY}{}\n", json!(it))));
    text
}

/// `None` if ctxd did not write the commit.
pub fn trailers(commit: &git2::Commit<'_>) -> Result<Option<Trailers>> {
    if commit.committer().email_bytes() != COMMITTER_EMAIL.as_bytes() {
        return Ok(None);
    }
    let message = String::from_utf8_lossy(commit.message_bytes());
    let mut trailers = message.rsplit("\n\n").next().unwrap_or_default().lines();
    match trailers.next().and_then(|line| line.strip_prefix(FORMAT_KEY)?.parse::<u32>().ok()) {
        None => Ok(None),
        Some(format) if format > FORMAT => Err(Error::internal(anyhow::anyhow!(
            "commit {} has format {format}, and this ctxd knows only format {FORMAT}; upgrade ctxd",
            commit.id()
        ))),
        Some(_) => {
            let values = |key| trailers.clone().filter_map(move |line| line.strip_prefix(key));
            Ok(Some(Trailers {
                push_id: values(PUSH_KEY).next().map(str::to_owned),
                agent: values(AGENT_KEY).next().map(str::to_owned),
                run: values(RUN_KEY).next().map(str::to_owned),
                code: values(CODE_KEY).next().map(str::to_owned),
                moves: values(MOVED_KEY).flat_map(serde_json::from_str).collect(),
                intents: values(INTENT_KEY).flat_map(serde_json::from_str).collect(),
                purge: values(PURGE_KEY).next().map(serde_json::from_str).transpose()?,
                pictures: values(PICTURES_KEY)
                    .next()
                    .map(|it| serde_json::from_str(it).unwrap_or_default()),
                sightings: values(SIGHTING_KEY).flat_map(serde_json::from_str).collect(),
            }))
        }
    }
}

pub fn subject(commit: &git2::Commit<'_>) -> String {
    String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned()
}

/// `trailers` are the commit's own.
pub fn provenance(commit: &git2::Commit<'_>, trailers: Option<&Trailers>) -> Provenance {
    let rest = String::from_utf8_lossy(commit.body_bytes().unwrap_or_default());
    let body = match trailers {
        Some(_) => rest.rsplit_once("\n\n").unwrap_or_default().0,
        None => &rest,
    };
    // An imported one may be of any length.
    let body = body[..body.floor_char_boundary(MAX_MESSAGE_BYTES)].trim_end().to_owned();
    let declared = trailers.map(|it| (it.agent.clone(), it.run.clone(), it.code.clone()));
    let (agent, run, code) = declared.unwrap_or_default();
    let headers = String::from_utf8_lossy(commit.raw_header_bytes());
    let formerly =
        headers.lines().filter_map(|line| line.strip_prefix(FORMER_HEADER)?.trim().parse().ok());
    Provenance { body, agent, run, code, formerly: formerly.collect(), removed_secret: false }
}

/// Whether a text is part of what every commit must go on saying.
pub fn is_structure(text: &str) -> bool {
    let format = format!("{FORMAT_KEY}{FORMAT}");
    let keys =
        [PUSH_KEY, AGENT_KEY, RUN_KEY, CODE_KEY, MOVED_KEY, INTENT_KEY, PURGE_KEY, SIGHTING_KEY];
    keys.into_iter()
        .chain([PICTURES_KEY, &format, COMMITTER_EMAIL])
        .any(|fixed| fixed.contains(text) || text.contains(fixed))
}

/// A message whose trailers name the commits that it undoes by their new shas.
pub fn with_new_shas(message: &[u8], new: impl Fn(Sha) -> Sha) -> Vec<u8> {
    let line = |line: &[u8]| {
        let json = line.strip_prefix(INTENT_KEY.as_bytes())?;
        let (page, mut intent): (String, Intent) = serde_json::from_slice(json).ok()?;
        intent.undoes.iter_mut().for_each(|sha| *sha = new(*sha));
        Some(format!("{INTENT_KEY}{}\n", json!((page, intent))).into_bytes())
    };
    message
        .split_inclusive(|&byte| byte == b'\n')
        .flat_map(|old| line(old).unwrap_or_else(|| old.to_vec()))
        .collect()
}
