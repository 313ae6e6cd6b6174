//! A section diff, in full or as one line.

use anstyle::{AnsiColor, Style};
use serde_json::Value as Json;

use super::{one_line, paint, patch};
use crate::model::diff::{FormChange, FrontmatterDiff, SectionChange, SectionDiff, Status};

const SUMMARY_PARTS: usize = 4;
/// Stands for `=` before a section that only changed places.
const MOVED: &str = "<>";

#[derive(Clone, Copy, Default)]
pub struct DiffStyle {
    /// Show the changed lines, not only their number.
    pub patch: bool,
    pub colour: bool,
}

pub fn diff(diff: &SectionDiff, slug: Option<&str>, style: DiffStyle) -> String {
    let name = slug.map(|slug| format!("{slug}   ")).unwrap_or_default();
    let title = one_line(&format!("diff: {name}{}", diff.span()));
    let preamble = diff.preamble.iter().filter(|change| change.status != Status::Unchanged);
    let whole = if diff.parse_fallback {
        "Whole page (its frontmatter is missing or malformed)"
    } else {
        "Preamble"
    };
    let blocks = [
        ("Frontmatter", fields(&diff.frontmatter, style.colour)),
        (whole, preamble.map(|change| section(change, preamble_name(diff), style)).collect()),
        (
            "Sections",
            diff.sections.iter().map(|change| section(change, &change.heading, style)).collect(),
        ),
        ("Form", diff.form.iter().map(|change| form(change, style)).collect()),
    ];
    let bold = |text| paint(text, Style::new().bold(), style.colour);
    let blocks = blocks.iter().filter(|(_, lines)| !lines.is_empty());
    let body: String =
        blocks.map(|(heading, lines)| format!("\n{}\n{lines}", bold(heading))).collect();
    format!("{}\n{}", bold(&title), if body.is_empty() { "\n(no changes)\n" } else { &body })
}

/// `frontmatter, ~ Concepts, + Webhooks`, cut short after four parts.
pub fn summary(diff: &SectionDiff) -> String {
    let mut parts: Vec<_> =
        changed_parts(diff).iter().map(|part| part.replacen(" ## ", " ", 1)).collect();
    if parts.is_empty() {
        parts.extend(diff.form.iter().map(|change| change.kind.to_string()));
    }
    if parts.len() > SUMMARY_PARTS {
        let rest = parts.split_off(SUMMARY_PARTS);
        parts.push(format!("+{} more", rest.len()));
    }
    if parts.is_empty() { "(no changes)".to_owned() } else { parts.join(", ") }
}

/// `frontmatter` if any field changed, then a marker and a heading for each section that did.
pub fn changed_parts(diff: &SectionDiff) -> Vec<String> {
    let frontmatter =
        (diff.frontmatter != FrontmatterDiff::default()).then(|| "frontmatter".to_owned());
    let preamble = diff.preamble.iter().map(|change| (change, preamble_name(diff).into()));
    let sections = diff.sections.iter().map(|change| (change, change.listed_heading()));
    let changed = preamble.chain(sections).filter(|(change, _)| change.is_changed());
    frontmatter
        .into_iter()
        .chain(changed.map(|(change, name)| one_line(&format!("{} {name}", marker_of(change).0))))
        .collect()
}

/// Every line ended, and all but the empty ones moved right.
pub fn indent(text: &str, spaces: usize) -> String {
    let pad = |line: &str| if line.is_empty() { 0 } else { spaces };
    text.lines().map(|line| format!("{}{line}\n", " ".repeat(pad(line)))).collect()
}

fn preamble_name(diff: &SectionDiff) -> &'static str {
    if diff.parse_fallback { "whole page" } else { "preamble" }
}

fn marker(status: Status) -> (&'static str, Style) {
    match status {
        Status::Unchanged => ("=", Style::new().dimmed()),
        Status::Added => ("+", AnsiColor::Green.on_default()),
        Status::Removed => ("-", AnsiColor::Red.on_default()),
        Status::Modified => ("~", AnsiColor::Yellow.on_default()),
        Status::Renamed => ("~>", AnsiColor::Cyan.on_default()),
    }
}

fn marker_of(change: &SectionChange) -> (&'static str, Style) {
    match change.status {
        Status::Unchanged if change.moved.is_some() => (MOVED, AnsiColor::Cyan.on_default()),
        status => marker(status),
    }
}

fn form(change: &FormChange, style: DiffStyle) -> String {
    let line = marked(2, marker(Status::Modified), &change.kind.to_string(), style.colour);
    if style.patch { line + &indent(&patch(&change.line_diff, style.colour), 6) } else { line }
}

fn marked(spaces: usize, (marker, style): (&str, Style), text: &str, colour: bool) -> String {
    indent(&paint(one_line(&format!("{marker} {text}")).trim_end(), style, colour), spaces)
}

fn fields(diff: &FrontmatterDiff, colour: bool) -> String {
    let mut lines = String::new();
    for change in &diff.changed {
        lines += &marked(2, marker(Status::Modified), &change.field, colour);
        lines += &marked(6, marker(Status::Removed), &value(&change.from), colour);
        lines += &marked(6, marker(Status::Added), &value(&change.to), colour);
    }
    let added = diff.added.iter().map(|added| (Status::Added, &added.field, &added.to));
    let removed =
        diff.removed.iter().map(|removed| (Status::Removed, &removed.field, &removed.from));
    for (status, field, json) in added.chain(removed) {
        lines += &marked(2, marker(status), &format!("{field}: {}", value(json)), colour);
    }
    lines
}

fn value(json: &Json) -> String {
    match json {
        Json::String(text) => text.clone(),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(value).collect::<Vec<_>>().join(" "))
        }
        other => other.to_string(),
    }
}

fn section(change: &SectionChange, name: &str, style: DiffStyle) -> String {
    let lines = change.marked_lines();
    let stated =
        change.lines_added.zip(change.lines_removed).map(|(added, removed)| added + removed);
    let count =
        stated.unwrap_or_else(|| lines.lines().filter(|line| line.starts_with(['+', '-'])).count());
    let note = match change.status {
        Status::Unchanged => String::new(),
        Status::Added => format!(" ({count} lines added)"),
        Status::Removed => format!(" ({count} lines removed)"),
        Status::Modified => format!(" ({count} lines changed)"),
        Status::Renamed => {
            let changed =
                if count > 0 { format!(", {count} lines changed") } else { String::new() };
            format!(
                "  (renamed from \"{}\"{changed})",
                change.old_heading.as_deref().unwrap_or_default()
            )
        }
    };
    let moved = change.moved.iter().map(|moved| moved.words());
    let moved =
        String::from_iter(moved.map(|(side, other)| format!(" (moved {side} \"{other}\")")));
    let commit = change.introduced_by.as_ref().filter(|_| change.status != Status::Removed);
    let blame =
        commit.map(|commit| format!(" — introduced by {} at {:.7}", commit.author, commit.sha));
    let line = marked(
        2,
        marker_of(change),
        &format!("{name}{note}{moved}{}", blame.unwrap_or_default()),
        style.colour,
    );
    if style.patch { line + &indent(&patch(&lines, style.colour), 6) } else { line }
}
