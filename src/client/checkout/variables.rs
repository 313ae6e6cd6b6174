//! The environment's settings.

use std::env;

/// `None` if it is unset or blank.
pub fn variable(name: &str) -> Option<String> {
    not_blank(&env::var(name).ok()?)
}

/// For a variable that turns something off.
pub fn is_set(name: &str) -> bool {
    variable(name).is_some_and(|value| !["0", "false"].contains(&value.as_str()))
}

pub(super) fn not_blank(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}
