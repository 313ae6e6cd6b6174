//! Where a picture lives in a repo.

use std::str::FromStr;
use std::sync::LazyLock;

use derive_more::{Deref, Display};
use regex::Regex;
use utoipa::ToSchema;

use crate::model::page_path::fault_in_any_path;
use crate::model::text::serde_as_text;
use crate::model::{InvalidPath, extension, fold, without_leading_marks};

const ENDINGS: [&str; 7] = ["png", "jpg", "jpeg", "gif", "webp", "avif", "svg"];

/// As a page's path, but for its ending. Pictures are kept apart, so the two never clash.
#[derive(Clone, Debug, Deref, Display, PartialEq, Eq, ToSchema)]
#[schema(value_type = String)]
#[deref(forward)]
pub struct PicturePath(String);

serde_as_text!(PicturePath);

impl FromStr for PicturePath {
    type Err = InvalidPath;

    fn from_str(path: &str) -> Result<Self, Self::Err> {
        match fault_in_any_path(path) {
            Some(reason) => Err(InvalidPath::new(path, reason)),
            None if has_picture_ending(path) => Ok(Self(path.into())),
            None => {
                let rule = format!("a picture's name ends in one of .{}", ENDINGS.join(", ."));
                Err(InvalidPath::new(path, rule))
            }
        }
    }
}

pub fn has_picture_ending(path: &str) -> bool {
    extension(path).is_some_and(|own| ENDINGS.iter().any(|it| it.eq_ignore_ascii_case(own)))
}

/// Whether a text has a picture's ending anywhere.
pub fn may_name_picture(text: &str) -> bool {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?i-u)\.(?:{})", ENDINGS.join("|"))).expect("a valid pattern")
    });
    ENDING.is_match(text)
}

/// Equal for all spellings of one picture's path, and for the path of the file that it came from.
/// It runs backwards, as in `a.png/img/docs/`, so the keys of paths that end alike start alike.
pub fn key_of(path: &str) -> String {
    fold(&without_leading_marks(path)).rsplit('/').flat_map(|name| [name, "/"]).collect()
}
