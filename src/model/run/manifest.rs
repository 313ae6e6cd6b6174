//! The manifest: all of a run but its long texts, which it names by hash. Its own hash is the
//! pack's name. Fields are written in this order, so any change here changes every new hash.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::ops::Not;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::digest::Hashing;
use super::host::UserMessage;
use super::{Canonical, Digest};
use crate::model::blank;
use crate::model::blank::null_as_default;

pub(super) const VERSION: &str = "0.4";
/// The last format without a folder, error flags, expansions, tasks' endings and rewinds.
pub(super) const VERSION_WITHOUT_OUTCOMES: &str = "0.3";
/// The last format that has no replies, and takes a host's notices for prompts.
pub(super) const VERSION_WITHOUT_REPLIES: &str = "0.2";
/// ContextSubstrate's, which holds the time of packing and is not masked.
const FOREIGN_VERSION: &str = "0.1";
/// Oldest first.
const VERSIONS: [&str; 4] =
    [FOREIGN_VERSION, VERSION_WITHOUT_REPLIES, VERSION_WITHOUT_OUTCOMES, VERSION];

/// Stands between a tool's namespace, which earlier formats lack, and its name.
pub(super) const NAMESPACE: &str = "::";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub version: String,
    #[serde(skip_serializing)]
    pub created: Option<DateTime<Utc>>,
    pub model: Model,
    #[serde(with = "blank")]
    pub system_prompt: Option<Digest>,
    #[serde(deserialize_with = "null_as_default")]
    pub prompts: Vec<Prompt>,
    #[serde(deserialize_with = "null_as_default")]
    pub inputs: Vec<Artifact>,
    #[serde(deserialize_with = "null_as_default")]
    pub steps: Vec<Step>,
    #[serde(deserialize_with = "null_as_default")]
    pub outputs: Vec<Artifact>,
    pub environment: Environment,
    /// What the agent said on the way, which is all but its last text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Reply>,
    /// Whether the log repeats records, which count once.
    #[serde(skip_serializing_if = "Not::not")]
    pub replayed: bool,
    /// The folder in which the run began.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// The host's notices of how background tasks ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub task_endings: Vec<Digest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rewound: Vec<RewoundPrompt>,
    /// Where each of the agent's texts stands among the steps, its last and rewound ones too. It is
    /// for reading, and is not compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub said: Vec<Said>,
    /// Likewise, where each of `task_endings` stands.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ended: Vec<Ended>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Model {
    pub identifier: String,
    pub parameters: Canonical,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prompt {
    pub role: String,
    pub content_ref: Digest,
    /// In a conversation, how many steps came before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// It was no plain message of the user's, but queued, say. Earlier formats lack these.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub indirect: bool,
    /// The texts that its slash command or its skills expanded to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expansions: Vec<Digest>,
}

/// A prompt that the user took back, with what the agent said to it.
#[derive(Debug, Serialize, Deserialize)]
pub struct RewoundPrompt {
    /// How many prompts came before it, rewound or not.
    pub place: usize,
    pub prompt: Prompt,
    pub replies: Vec<Digest>,
    /// The agent's last text, if it was said to this prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<Artifact>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    /// How many prompts came before it.
    pub prompts: usize,
    pub content_ref: Digest,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Said {
    /// How many prompts came before it, rewound or not.
    pub prompts: usize,
    /// That of a reply or of the response.
    pub content_ref: Digest,
    pub pieces: Vec<Piece>,
}

/// The next lines of a text, which were said with no call or task's ending in between.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece {
    /// How many steps came before them.
    pub step: usize,
    pub lines: usize,
    /// How many tasks had ended before them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endings: Option<NonZeroUsize>,
}

/// How many steps and prompts, rewound or not, came before a task's ending.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ended {
    pub step: usize,
    pub prompts: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Artifact {
    pub name: String,
    pub content_ref: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Step {
    pub index: usize,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub tool: String,
    #[serde(default)]
    pub parameters: Canonical,
    /// `None` if no result arrived.
    #[serde(default, with = "blank")]
    pub output_ref: Option<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deterministic: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    /// It is from a subagent's own file. Earlier formats lack these.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub subagent: bool,
    /// Its result had no id, and could have been another's. Earlier formats paired these wrongly.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub paired_by_order: bool,
    /// The log flags its result as an error.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub failed: bool,
    /// It ran in a turn that the user then took back.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub rewound: bool,
    /// It ran because our hook asked the agent to save or push a page, and is not compared.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub asked: bool,
    /// The texts that the skill or command which it called expanded to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expansions: Vec<Digest>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    pub os: String,
    pub runtime: String,
    #[serde(deserialize_with = "null_as_default")]
    pub tool_versions: BTreeMap<String, String>,
}

impl Reply {
    pub fn when(&self) -> String {
        after_prompts(self.prompts)
    }
}

pub(super) fn after_prompts(count: usize) -> String {
    count
        .checked_sub(1)
        .map_or("before the first prompt".into(), |last| format!("after prompt {last}"))
}

impl Step {
    /// Its tool, or for a step without one its type.
    pub fn name(&self) -> &str {
        if self.tool.is_empty() { &self.kind } else { &self.tool }
    }

    /// The words that are shown beside its name.
    pub fn marks(&self) -> Vec<&'static str> {
        let marks = [
            ("subagent", self.subagent),
            ("rewound", self.rewound),
            ("asked", self.asked),
            ("failed", self.failed),
        ];
        marks.into_iter().filter_map(|(word, applies)| applies.then_some(word)).collect()
    }
}

impl Manifest {
    /// Writes the manifest as it is stored, and returns the pack's hash.
    pub fn write(&self, out: impl Write) -> io::Result<Digest> {
        let mut out = BufWriter::with_capacity(64 << 10, Hashing::new(out));
        serde_json::to_writer(&mut out, self)?;
        out.flush()?;
        Ok(out.get_ref().digest())
    }

    /// Every content that the manifest names.
    pub fn contents(&self) -> BTreeSet<Digest> {
        let mut contents = BTreeSet::from_iter(self.system_prompt);
        for prompt in self.prompts.iter().chain(self.rewound.iter().map(|turn| &turn.prompt)) {
            contents.extend(prompt.expansions.iter().chain([&prompt.content_ref]));
        }
        for turn in &self.rewound {
            contents
                .extend(turn.replies.iter().chain(turn.response.iter().map(|it| &it.content_ref)));
        }
        for step in &self.steps {
            contents.extend(step.expansions.iter().chain(&step.output_ref));
        }
        contents.extend(self.inputs.iter().chain(&self.outputs).map(|file| file.content_ref));
        contents.extend(self.replies.iter().map(|reply| reply.content_ref));
        contents.extend(&self.task_endings);
        contents
    }

    /// Whether its format is this one or an older one.
    pub(super) fn is_at_most(&self, version: &str) -> bool {
        let age = |version: &str| VERSIONS.iter().position(|known| *known == version);
        age(&self.version) <= age(version)
    }

    /// The first thing that a person asked, to know the run by.
    pub fn first_prompt<E>(
        &self,
        mut read: impl FnMut(Digest) -> Result<String, E>,
    ) -> Result<String, E> {
        for prompt in &self.prompts {
            if let Some(typed) = UserMessage::of(&read(prompt.content_ref)?).typed {
                return Ok(typed);
            }
        }
        Ok(String::new())
    }

    pub fn is_masked(&self) -> bool {
        self.version != FOREIGN_VERSION
    }
}

/// A manifest, checked against its hash.
#[derive(Debug)]
pub struct Pack {
    pub hash: Digest,
    pub manifest: Manifest,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidPack {
    #[error("the manifest {expected} is damaged: its content hashes to {found}")]
    Damaged { expected: Digest, found: Digest },
    #[error("the pack {0} has format {1:?}, and this version reads up to {VERSION}; upgrade it")]
    Newer(Digest, String),
    #[error("{0} is not a pack's manifest: {1:.300}")]
    Malformed(Digest, String),
    #[error("the object {0} {1}")]
    Object(Digest, &'static str),
}

impl Pack {
    pub fn read(hash: Digest, bytes: &[u8]) -> Result<Self, InvalidPack> {
        #[derive(Deserialize)]
        struct Versioned {
            version: String,
        }
        let found = Digest::of(bytes);
        if found != hash {
            return Err(InvalidPack::Damaged { expected: hash, found });
        }
        let malformed = |error: serde_json::Error| InvalidPack::Malformed(hash, error.to_string());
        let Versioned { version } = serde_json::from_slice(bytes).map_err(malformed)?;
        if !VERSIONS.contains(&version.as_str()) {
            return Err(InvalidPack::Newer(hash, version));
        }
        Ok(Self { hash, manifest: serde_json::from_slice(bytes).map_err(malformed)? })
    }

    /// Like [`Self::read`], checking too that `objects` are exactly the manifest's contents.
    pub fn with_contents(
        hash: Digest,
        bytes: &[u8],
        objects: Vec<PackObject>,
    ) -> Result<(Self, BTreeMap<Digest, String>), InvalidPack> {
        let pack = Self::read(hash, bytes)?;
        let (named, mut contents) = (pack.manifest.contents(), BTreeMap::new());
        for PackObject { hash, content } in objects {
            if Digest::of(&content) != hash {
                return Err(InvalidPack::Object(hash, "does not match its hash"));
            } else if !named.contains(&hash) {
                return Err(InvalidPack::Object(hash, "is not in the manifest"));
            }
            contents.insert(hash, content);
        }
        match named.into_iter().find(|hash| !contents.contains_key(hash)) {
            Some(hash) => Err(InvalidPack::Object(hash, "is missing")),
            None => Ok((pack, contents)),
        }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PackObject {
    pub hash: Digest,
    pub content: String,
}
