//! The requests that travel as query strings.

use std::fmt::Display;
use std::num::IntErrorKind;
use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, de};
use utoipa::{IntoParams, ToSchema};

use super::{Commit, Labels, Scope, is_false};
use crate::model::diff::Detail;
use crate::model::run::drift::{DriftType, Match, ParamPath};
use crate::model::{CommitName, fold};

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct HistoryQuery {
    /// How many commits at most; 50 by default.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Only commits older than this one.
    pub before: Option<CommitName>,
    /// Go on through the page's moves.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub follow: bool,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct DiffQuery {
    /// The old side; by default the page's revision before `to`.
    pub from: Option<CommitName>,
    /// The new side; by default the page's last commit.
    pub to: Option<CommitName>,
    /// Name the commit where each heading first appeared. `/sections` follows a section through renames.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub blame: bool,
    /// Go on through the page's moves.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub follow: bool,
    /// `full` (the default), `changes` or `summary`.
    pub detail: Option<Detail>,
    /// Only the section with this heading, on either side.
    pub section: Option<String>,
    /// Compare pages by section even if they have no sound frontmatter, as `section` does.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub by_section: bool,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct EvolutionQuery {
    /// How many entries at most; 20 by default.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Only commits older than this one.
    pub before: Option<CommitName>,
    /// Name the commit where each heading first appeared. `/sections` follows a section through renames.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub blame: bool,
    /// Go on through the page's moves.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub follow: bool,
    /// `full` (the default), `changes` or `summary`.
    pub detail: Option<Detail>,
    /// Only the commits that changed this section, through its renames and the page's moves.
    pub section: Option<String>,
    /// Compare pages by section even if they have no sound frontmatter, as `section` does.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub by_section: bool,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[serde(default)]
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
pub struct SearchQuery {
    /// Words, as people type them.
    pub q: String,
    /// Only pages of this type.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Only pages with this tag.
    pub tag: Option<String>,
    /// `current` (the default), `removed`, `reasons` for the messages of commits, or `all`.
    pub scope: Option<Scope>,
    /// How many hits at most; 10 by default, and never over 100.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Count no hit as found, and do not keep the search if it finds nothing good.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub uncounted: bool,
}

impl SearchQuery {
    pub fn most_hits(&self) -> usize {
        self.limit.filter(|&limit| limit > 0).unwrap_or(10).min(100)
    }

    /// The type and the tag, as labels are kept.
    pub fn labels(&self) -> [Option<String>; 2] {
        [self.kind.as_deref().map(str::to_lowercase), self.tag.as_deref().map(Labels::tag)]
    }
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct ChangesQuery {
    /// A sha, a date (midnight UTC) or an RFC 3339 time; by default the repo's beginning.
    pub since: Option<Since>,
    /// `summary` (the default), `changes` or `full`.
    pub detail: Option<Detail>,
    /// Compare pages by section even if they have no sound frontmatter, and pair the sections as
    /// their lineage does.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub by_section: bool,
    /// How many pages at most; 200 by default.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// How many of the first pages to leave out.
    #[serde(deserialize_with = "limit")]
    pub skip: Option<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct CommitQuery {
    /// `changes` (the default), `summary` or `full`.
    pub detail: Option<Detail>,
    /// How many pages at most; 200 by default.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// How many of the first pages to leave out.
    #[serde(deserialize_with = "limit")]
    pub skip: Option<usize>,
}

/// A commit must fit all that is given. Names fit in any case, whole or by one of their words.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct CommitFilter {
    /// Only commits by this name or email.
    pub author: Option<String>,
    /// Only commits made through this agent, or with `*` through any.
    pub agent: Option<String>,
    /// Only commits of this run.
    pub run: Option<String>,
}

impl CommitFilter {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn admits(&self, Commit { author, email, provenance, .. }: &Commit) -> bool {
        let is_author = |wanted: &String| {
            let mailbox = email.split('@').next().unwrap_or_default();
            is_called(author, wanted) || [email, mailbox].map(fold).contains(&fold(wanted))
        };
        let is_agent = |wanted: &String| {
            provenance.agent.as_ref().is_some_and(|name| wanted == "*" || is_called(name, wanted))
        };
        self.author.as_ref().is_none_or(is_author)
            && self.agent.as_ref().is_none_or(is_agent)
            && (self.run.is_none() || self.run == provenance.run)
    }
}

fn is_called(name: &str, wanted: &str) -> bool {
    let [name, wanted] = [name, wanted].map(fold);
    name == wanted || name.split(|c: char| !c.is_alphanumeric()).any(|word| word == wanted)
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct PageQuery {
    /// Read the page as of this commit.
    pub at: Option<CommitName>,
    /// With `at`, find the page under the name that it had then.
    #[serde(deserialize_with = "flag", skip_serializing_if = "is_false")]
    pub follow: bool,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct PullQuery {
    /// Only pages that changed after this commit.
    pub since: Option<CommitName>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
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
pub struct PackListQuery {
    /// How many packs at most; 50 by default, and never over 1000.
    #[serde(deserialize_with = "limit")]
    pub limit: Option<usize>,
    /// Only packs older than this one.
    pub before: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct UploadQuery {
    /// A label to move to the pack.
    pub label: Option<String>,
}

#[derive(Clone, Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct DriftQuery {
    /// The reference pack: a hash, a prefix of one, or a label.
    pub a: String,
    /// The pack to compare with it.
    pub b: String,
    /// Compare step N with step N.
    #[serde(deserialize_with = "flag")]
    pub positional: bool,
    /// Allow the calls in any order, and with `subset` fewer in B or with `superset` more.
    #[serde(rename = "match")]
    #[param(inline)]
    pub matching: Option<Match>,
    /// Add the diff of each text that differs.
    #[serde(deserialize_with = "flag")]
    pub verbose: bool,
    /// Drift types to leave out, with commas between them.
    #[serde(deserialize_with = "list")]
    #[param(value_type = String)]
    pub ignore: Vec<DriftType>,
    /// Parameter paths to leave out, with commas between them.
    #[serde(deserialize_with = "list")]
    #[param(value_type = String)]
    pub ignore_param: Vec<ParamPath>,
}

/// The oldest and the newest of a page's versions to tell of, if not all.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StoryQuery {
    pub first: Option<CommitName>,
    pub last: Option<CommitName>,
}

/// A commit or a time. As with a [`CommitName`], the use case says what is wrong with other text.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Since(pub String);

pub enum Point {
    Commit(CommitName),
    Time(DateTime<Utc>),
}

#[derive(Debug, thiserror::Error)]
#[error("invalid date {0:?}: write 2026-07-28 or 2026-07-28T09:00:00Z")]
pub struct InvalidDate(String);

impl Since {
    pub fn point(&self) -> Result<Point, InvalidDate> {
        let Self(text) = self;
        if !text.contains('-') {
            return Ok(Point::Commit(text.as_str().into()));
        }
        let midnight = text.parse().map(|day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc());
        midnight.or_else(|_| text.parse()).map(Point::Time).map_err(|_| InvalidDate(text.clone()))
    }
}

/// An empty argument is a missing one, since forms and templates send those.
pub fn parse_query<T: DeserializeOwned>(query: &str) -> Result<T, serde_urlencoded::de::Error> {
    let given =
        query.split('&').filter(|pair| pair.split_once('=').is_some_and(|(_, it)| !it.is_empty()));
    serde_urlencoded::from_str(&Vec::from_iter(given).join("&"))
}

/// Zero and less mean the default.
pub fn limit_of(given: Option<i64>) -> Option<usize> {
    usize::try_from(given?).ok().filter(|&limit| limit > 0)
}

/// Zero, a negative number and anything that is not a number all mean "the default".
pub(super) fn limit<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    Ok(match String::deserialize(deserializer)?.trim().parse::<usize>() {
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Some(usize::MAX),
        number => number.ok().filter(|&number| number > 0),
    })
}

fn list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(from: D) -> Result<Vec<T>, D::Error> {
    let text = String::deserialize(from)?;
    let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| item.parse().map_err(de::Error::custom)).collect()
}

fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(text == "1" || text.eq_ignore_ascii_case("true"))
}
