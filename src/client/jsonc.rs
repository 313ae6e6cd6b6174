//! Edits an agent's JSON settings, and keeps their comments, order and layout.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};

use super::error::Result;
use super::files;

/// No more than agents' own parsers allow.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Saves the file if `change` says that it changed it, and passes that on. A file with nothing left
/// in it is removed, unless it is a link.
pub fn edit(path: &Path, change: impl FnOnce(&CstObject) -> Result<bool>) -> Result<bool> {
    let text = files::read_text(path)?;
    let root = CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { &text }, &SYNTAX);
    let root = root.map_err(|cause| files::unreadable(path, cause))?;
    let settings = root.object_value_or_create();
    let changed = change(&settings.ok_or_else(|| files::unreadable(path, "it is not an object"))?)?;
    let text = root.to_string();
    if changed && text.split_whitespace().collect::<String>() == "{}" && !path.is_symlink() {
        files::remove(path)?;
    } else if changed {
        files::write(path, text.as_bytes())?;
    }
    Ok(changed)
}

/// Removes a group of settings that has none left, unless a comment would go with it.
pub fn remove_if_empty(settings: &CstObject, name: &str) {
    let is_empty = |group: CstObject| {
        group.children().iter().all(|it| !it.is_comment()) && group.properties().is_empty()
    };
    if let Some(group) =
        settings.get(name).filter(|group| group.object_value().is_some_and(is_empty))
    {
        group.remove();
    }
}
