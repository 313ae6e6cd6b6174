//! The environment's settings.

use std::env;

/// `None` if it is unset or blank.
pub fn variable(name: &str) -> Option<String> {
    not_blank(&env::var(name).ok()?)
}

/// For a variable that turns something off.
pub fn is_set(name: &str) -> bool {
    env::var(name).is_ok_and(|value| means_yes(&value))
}

/// Whether such a variable counts as set with this value.
pub fn means_yes(value: &str) -> bool {
    !["", "0", "false"].contains(&value.trim())
}

pub(super) fn not_blank(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}
