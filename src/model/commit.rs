use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Sha;
use super::secret::{Cue, MASK, cue_in, mask_removed};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    pub sha: Sha,
    pub author: String,
    pub email: String,
    pub time: DateTime<Utc>,
    /// The subject only.
    pub message: String,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// Why and how a commit was made. Its writer declares the first four, and nobody checks them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Provenance {
    /// The rest of the message.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// The name of the MCP client, or of the agent whose shell it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// That agent's conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The commit that the writer's project was at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The shas that it had before purges.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub formerly: Vec<Sha>,
    /// It took something like a secret out of a page, so its message may name that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removed_secret: bool,
}

impl Commit {
    /// Every sha that names it.
    pub fn shas(&self) -> impl Iterator<Item = Sha> {
        std::iter::once(self.sha).chain(self.provenance.formerly.iter().copied())
    }

    /// What its message says of the secrets that it may have removed.
    pub fn cue(&self) -> Option<Cue> {
        cue_in(&self.message).max(cue_in(&self.provenance.body))
    }

    /// As it is quoted beside the text that it removed, which is masked already. If that had a
    /// secret, the message may name it with no word such as "password".
    pub fn masked(&self, removed: &[&str]) -> Self {
        self.masked_if(removed.iter().any(|text| text.contains(MASK)))
    }

    fn masked_if(&self, removed_secret: bool) -> Self {
        let [message, body] =
            Self::masked_message(&self.message, &self.provenance.body, removed_secret);
        Self { message, provenance: Provenance { body, ..self.provenance.clone() }, ..self.clone() }
    }

    /// As a list of changes or a search gives it.
    pub fn as_listed(&self) -> Self {
        self.masked_if(self.provenance.removed_secret)
    }

    /// A subject and a body, as [`Self::as_listed`] gives them.
    pub fn masked_message(subject: &str, body: &str, removed_secret: bool) -> [String; 2] {
        let whole = format!("{subject}\n{body}");
        let whole = mask_removed(&whole, removed_secret.then_some(Cue::Password));
        let (subject, body) = whole.split_once('\n').unwrap_or((&whole, ""));
        [subject.into(), body.into()]
    }

    /// The body with a line for each paragraph, less those that give no reason, as `Signed-off-by: Ann`.
    pub fn explanation(&self) -> String {
        let is_credit = |key: &str| key.to_ascii_lowercase().ends_with("-by") && !key.contains(' ');
        let says_why = |line: &&str| {
            line.contains(char::is_alphanumeric)
                && !line.split_once(": ").is_some_and(|(key, _)| is_credit(key))
        };
        let unwrapped =
            |text: &str| Vec::from_iter(text.lines().map(str::trim).filter(says_why)).join(" ");
        let paragraphs = self.provenance.body.split("\n\n").map(unwrapped);
        Vec::from_iter(paragraphs.filter(|it| !it.is_empty())).join("\n")
    }

    /// The bytes of its message.
    pub fn weight(&self) -> usize {
        self.message.len() + self.provenance.body.len()
    }
}
