//! The bodies of the pack routes.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::run::{Digest, Manifest, Pack, PackObject};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PackStored {
    pub hash: Digest,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PackList {
    pub packs: Vec<PackSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PackSummary {
    pub hash: Digest,
    /// When this store first got the pack.
    pub created: DateTime<Utc>,
    pub model: String,
    pub steps: usize,
    /// The start of its first prompt.
    #[serde(default)]
    pub prompt: String,
    /// Who uploaded it; empty in a local store.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub author: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

impl PackSummary {
    pub fn of<E>(
        pack: &Pack,
        created: DateTime<Utc>,
        read: impl FnMut(Digest) -> Result<String, E>,
    ) -> Result<Self, E> {
        const PROMPT_CHARS: usize = 200;
        Ok(Self {
            prompt: pack.manifest.first_prompt(read)?.trim().chars().take(PROMPT_CHARS).collect(),
            hash: pack.hash,
            created,
            model: pack.manifest.model.identifier.clone(),
            steps: pack.manifest.steps.len(),
            author: String::new(),
            labels: Vec::new(),
        })
    }
}

/// A manifest with the two facts that its hash cannot cover.
#[derive(Serialize)]
pub struct PackDetail<'m> {
    pub hash: Digest,
    pub created: DateTime<Utc>,
    #[serde(flatten)]
    pub manifest: &'m Manifest,
}

/// A whole pack, as it travels in either direction.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct PackBundle {
    /// The manifest's exact text, which the pack's hash is of.
    pub manifest: String,
    pub objects: Vec<PackObject>,
}
