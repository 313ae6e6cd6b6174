use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{IgnoredAny, SeqAccess, Visitor},
};
use utoipa::ToSchema;

use super::{is_false, null_as_default};

pub const MAX_PAGE_BYTES: usize = 4 << 20;
pub const MAX_PUSH_FILES: usize = 50_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct PushRequest {
    #[serde(default, deserialize_with = "null_as_default")]
    pub author_name: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub author_email: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub message: String,
    #[serde(deserialize_with = "up_to_one_too_many")]
    pub files: Vec<PushFile>,
    /// Write nothing if any file conflicts.
    #[serde(default, skip_serializing_if = "is_false")]
    pub atomic: bool,
    /// Merge a file whose parent is stale, where the two edits do not clash.
    #[serde(default, skip_serializing_if = "is_false")]
    pub merge: bool,
    /// A random name for this push, by which to ask for its outcome if the reply is lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub push_id: Option<String>,
}

/// Enough to refuse the push. An entry takes ten times the memory of its shortest JSON.
fn up_to_one_too_many<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<PushFile>, D::Error> {
    struct Files;

    impl<'de> Visitor<'de> for Files {
        type Value = Vec<PushFile>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of files")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut files = Vec::new();
            while let Some(file) = list.next_element()? {
                files.push(file);
                if files.len() > MAX_PUSH_FILES {
                    IgnoredAny.visit_seq(list)?;
                    break;
                }
            }
            Ok(files)
        }
    }
    list.deserialize_any(Files)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct PushFile {
    pub path: String,
    /// Needed unless the file is deleted, or moved unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// A commit at which the sender saw the version that it edited.
    #[serde(
        default,
        deserialize_with = "null_as_default",
        skip_serializing_if = "String::is_empty"
    )]
    pub parent_sha: String,
    /// Conflict if the page exists.
    #[serde(default, skip_serializing_if = "is_false")]
    pub expect_absent: bool,
    /// With no parent, replace the page even if someone else changed it last.
    #[serde(default, skip_serializing_if = "is_false")]
    pub force: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub delete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct PushReply {
    pub new_head: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub pushed: Vec<Pushed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
    // Last, so that it can be streamed.
    #[serde(default, deserialize_with = "null_as_default")]
    pub conflicts: Vec<Conflict>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Pushed {
    pub path: String,
    /// The page's last commit.
    pub sha: String,
    /// The page is now `content`, which the sender must take in place of what it sent.
    #[serde(default, skip_serializing_if = "is_false")]
    pub merged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Conflict {
    pub path: String,
    pub current_sha: String,
    /// Base64.
    #[serde(deserialize_with = "null_as_default")]
    pub current_content: String,
    pub expected_parent_sha: String,
    /// Base64: the page as of `expected_parent_sha`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ancestor_content: Option<String>,
    /// Set when a move conflicts at its source, which the other fields then describe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The page is gone; `current_sha` removed it.
    #[serde(skip_serializing_if = "is_false")]
    pub deleted: bool,
    /// Where `current_sha` moved the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
    /// The page that the sender saw was moved or deleted, and this is another by its name.
    #[serde(skip_serializing_if = "is_false")]
    pub replaced: bool,
    /// After a failed merge, the headings of the sections that clash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sections: Option<Vec<String>>,
    /// After a failed merge, the frontmatter fields that clash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<String>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct PullReply {
    pub new_head: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub deleted: Vec<DeletedFile>,
    /// Last, so that the server can stream it.
    #[serde(default, deserialize_with = "null_as_default")]
    pub files: Vec<PulledFile>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PulledFile {
    pub path: String,
    pub content: String,
    pub sha: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DeletedFile {
    pub path: String,
    pub sha: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct OutcomeRequest {
    pub push_id: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TraceRequest {
    pub pages: Vec<SeenPage>,
    /// Follow them as far as this commit; by default, the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

/// The page that had a path at a commit.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SeenPage {
    pub path: String,
    pub sha: String,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct TraceReply {
    /// Those that no longer have their paths. `moved_to` is where the last of the moves led.
    pub departed: Vec<DeletedFile>,
}
