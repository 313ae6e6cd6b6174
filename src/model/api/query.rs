//! The requests that travel as query strings.

use std::num::IntErrorKind;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, IntoDeserializer},
};
use utoipa::IntoParams;

use super::{Scope, is_false};
use crate::model::diff::Detail;

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct HistoryQuery {
    /// How many commits at most; 50 by default.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Only commits older than this one.
    #[serde(deserialize_with = "text")]
    pub before: Option<String>,
    /// Go on through the page's moves.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub follow: bool,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// The old side; by default the page's revision before `to`.
    #[serde(deserialize_with = "text")]
    pub from: Option<String>,
    /// The new side; by default the page's last commit.
    #[serde(deserialize_with = "text")]
    pub to: Option<String>,
    /// Name the commit that introduced each heading.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub blame: bool,
    /// Go on through the page's moves.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub follow: bool,
    /// `full` (the default), `changes` or `summary`.
    #[serde(deserialize_with = "choice")]
    #[param(value_type = Option<String>, pattern = "^(full|changes|summary)$")]
    pub detail: Option<Detail>,
    /// Only the section with this heading, on either side.
    #[serde(deserialize_with = "text")]
    pub section: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct EvolutionQuery {
    /// How many entries at most; 20 by default.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Only commits older than this one.
    #[serde(deserialize_with = "text")]
    pub before: Option<String>,
    /// Name the commit that introduced each heading.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub blame: bool,
    /// Go on through the page's moves.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub follow: bool,
    /// `full` (the default), `changes` or `summary`.
    #[serde(deserialize_with = "choice")]
    #[param(value_type = Option<String>, pattern = "^(full|changes|summary)$")]
    pub detail: Option<Detail>,
    /// Only the commits that changed this section, through its renames and the page's moves.
    #[serde(deserialize_with = "text")]
    pub section: Option<String>,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct SectionsQuery {
    /// Give the last text of each removed section; true by default.
    #[serde(deserialize_with = "flag")]
    pub text: bool,
}

impl Default for SectionsQuery {
    fn default() -> Self {
        Self { text: true }
    }
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// Words, as people type them.
    pub q: String,
    /// Only pages of this type.
    #[serde(rename = "type", deserialize_with = "text")]
    pub kind: Option<String>,
    /// Only pages with this tag.
    #[serde(deserialize_with = "text")]
    pub tag: Option<String>,
    /// `current` (the default), `removed` or `all`.
    #[serde(deserialize_with = "choice")]
    pub scope: Option<Scope>,
    /// How many hits at most; 10 by default, and never over 100.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ChangesQuery {
    /// A sha, a date (midnight UTC) or an RFC 3339 time; by default the repo's beginning.
    #[serde(deserialize_with = "text")]
    pub since: Option<String>,
    /// `summary` (the default), `changes` or `full`.
    #[serde(deserialize_with = "choice")]
    #[param(value_type = Option<String>, pattern = "^(full|changes|summary)$")]
    pub detail: Option<Detail>,
    /// How many pages at most; 200 by default.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    /// Read the page as of this commit.
    #[serde(deserialize_with = "text")]
    pub at: Option<String>,
    /// With `at`, find the page under the name that it had then.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub follow: bool,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct PullQuery {
    /// Only pages that changed after this commit.
    #[serde(deserialize_with = "text")]
    pub since: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ActivityQuery {
    /// How many events at most; 50 by default, and never over 500.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// How many of the newest events to leave out.
    #[serde(deserialize_with = "limit")]
    pub offset: Option<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct PackListQuery {
    /// How many packs at most; 50 by default, and never over 1000.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Only packs older than this one.
    #[serde(deserialize_with = "text")]
    pub before: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct UploadQuery {
    /// A label to move to the pack.
    #[serde(deserialize_with = "text")]
    pub label: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct DriftQuery {
    /// The reference pack: a hash, a prefix of one, or a label.
    pub a: String,
    /// The pack to compare with it.
    pub b: String,
    /// Compare step N with step N.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub positional: bool,
    /// Add the diff of each text that differs.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub verbose: bool,
    /// Drift types to leave out, with commas between them.
    pub ignore: String,
    /// Parameter paths to leave out, with commas between them.
    pub ignore_param: String,
}

/// Zero, a negative number and anything that is not a number all mean "the default".
fn limit<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    Ok(match String::deserialize(deserializer)?.trim().parse::<usize>() {
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Some(usize::MAX),
        number => number.ok().filter(|&number| number > 0),
    })
}

/// An empty argument is a missing one.
fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Some(String::deserialize(deserializer)?).filter(|text| !text.is_empty()))
}

fn choice<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    text(deserializer)?.map(|name| T::deserialize(name.into_deserializer())).transpose()
}

fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(text == "1" || text.eq_ignore_ascii_case("true"))
}
