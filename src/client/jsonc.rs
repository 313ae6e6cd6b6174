//! Edits an agent's JSON settings, and keeps their comments, order and layout.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};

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
    let (settings, written) = (root.object_value_or_create(), comments(root.children()));
    let changed = change(&settings.ok_or_else(|| files::unreadable(path, "it is not an object"))?)?;
    let (mut text, mut kept) = (root.to_string(), comments(root.children()).into_iter().peekable());
    // A comment in or beside what was removed is still the user's, and moves to the end.
    for comment in written.iter().filter(|comment| kept.next_if_eq(*comment).is_none()) {
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        text = [text.trim_end(), comment, ""].join(line_end);
    }
    if changed && text.split_whitespace().collect::<String>() == "{}" && !path.is_symlink() {
        files::remove(path)?;
    } else if changed {
        files::write(path, text.as_bytes())?;
    }
    Ok(changed)
}

/// What the file says, which is nothing if it is missing.
pub fn read(path: &Path) -> Result<serde_json::Value> {
    let mut value = None;
    edit(path, |settings| {
        value = settings.to_serde_value();
        Ok(false)
    })?;
    Ok(value.unwrap_or_default())
}

fn comments(nodes: Vec<CstNode>) -> Vec<String> {
    let within = |node: CstNode| {
        if node.is_comment() { vec![node.to_string()] } else { comments(node.children()) }
    };
    nodes.into_iter().flat_map(within).collect()
}

/// Of several with one name, agents read the last.
pub fn named(object: &CstObject, name: &str) -> Vec<CstObjectProp> {
    let properties = object.properties().into_iter();
    properties.filter(|it| it.decoded_name().as_deref() == Some(name)).collect()
}

pub fn get_or_add(object: &CstObject, name: &str, empty: CstInputValue) -> CstObjectProp {
    named(object, name).pop().unwrap_or_else(|| object.append(name, empty))
}

/// Removes a group of settings that has none left, unless it holds a comment or hides a namesake.
pub fn remove_if_empty(settings: &CstObject, name: &str) {
    let is_empty = |it: CstObject| it.properties().is_empty() && comments(it.children()).is_empty();
    if let [group] = &named(settings, name)[..]
        && group.object_value().is_some_and(is_empty)
    {
        group.clone().remove();
    }
}
