//! Small wordings that the templates share.

use std::borrow::Cow;
use std::fmt::Display;

use chrono::{DateTime, Utc};

use crate::model::api::Commit;
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::merge::{WHOLE_FRONTMATTER, WHOLE_PAGE};
use crate::model::secret::mask_removed;
use crate::model::title_prose;
use crate::model::{Sha, search};
use crate::server::service::LaterChange;

const HUES: u32 = 8;
const REASON_CHARS: usize = 240;

pub fn sha(sha: &Sha) -> String {
    sha.short(7)
}

pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn date(time: &DateTime<Utc>) -> String {
    time.format("%-d %b %Y").to_string()
}

pub fn moment(time: &DateTime<Utc>) -> String {
    time.format("%-d %b %Y, %H:%M UTC").to_string()
}

/// How long ago, or the date once that says more.
pub fn ago(time: &DateTime<Utc>) -> String {
    let age = Utc::now() - *time;
    match age.num_minutes() {
        0 => "just now".into(),
        1..60 => format!("{} ago", count(age.num_minutes(), "minute")),
        60..1440 => format!("{} ago", count(age.num_hours(), "hour")),
        1440..20_160 => format!("{} ago", count(age.num_days(), "day")),
        _ => date(time),
    }
}

pub fn unix(seconds: &i64) -> DateTime<Utc> {
    DateTime::from_timestamp(*seconds, 0).unwrap_or_default()
}

/// For a list of changes, in which a heading may be one that was dropped for its secret.
pub fn listed_heading(name: &str) -> String {
    heading(&mask_removed(name, None)).into_owned()
}

/// A section's name as people would say it.
pub fn heading(heading: &str) -> Cow<'_, str> {
    match title_prose(heading.strip_prefix("# ").unwrap_or(search::title(heading)).trim()) {
        _ if heading == PREAMBLE_HEADING => "Introduction".into(),
        _ if heading == WHOLE_FRONTMATTER => "Frontmatter".into(),
        _ if heading == WHOLE_PAGE => "The whole page".into(),
        title if title.is_empty() => heading.into(),
        title => title,
    }
}

/// For a view that is not about the commit. Its message may name a secret that it removed.
pub fn message(commit: &Commit) -> String {
    commit.as_listed().message
}

/// The start of a message's body, for a list of changes.
pub fn reason(commit: &Commit) -> String {
    clip(&commit.as_listed().explanation(), REASON_CHARS)
}

/// What a commit did to a page, as in `changed Plan, Tax`.
pub fn deeds(change: &LaterChange) -> String {
    const NAMED: usize = 6;
    let mut parts =
        Vec::from_iter(change.parts.iter().take(NAMED).map(|part| listed_heading(part)));
    if change.parts.len() > NAMED {
        parts.push(format!("and {} more", change.parts.len() - NAMED));
    }
    let moved = change.moved_to.as_ref().map(|path| format!("moved the page to {path}"));
    let changed = (!parts.is_empty()).then(|| format!("changed {}", parts.join(", ")));
    match Vec::from_iter(moved.into_iter().chain(changed)).join(", and ") {
        _ if change.is_deletion => "deleted the page".into(),
        deeds if deeds.is_empty() => "changed the page".into(),
        deeds => deeds,
    }
}

/// A page's title, or without one its file's name.
pub fn title(path: &str, title: Option<&String>) -> String {
    title.map_or(stem(path).into(), |title| title_prose(title).into_owned())
}

/// A page's folder with its slash, or nothing.
pub fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

pub fn stem(path: &str) -> &str {
    let name = &path[folder(path).len()..];
    name.strip_suffix(".md").unwrap_or(name)
}

pub fn initials(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric());
    words.filter_map(|word| word.chars().next()).take(2).flat_map(char::to_uppercase).collect()
}

/// The same name always gets the same one of the style sheet's hues.
pub fn hue(name: &str) -> u32 {
    name.bytes().fold(0, |hash, byte| (hash * 33 + u32::from(byte)) % 65_521) % HUES
}

/// The service's messages are lower-case phrases. A name at the start of one stays as it is.
pub fn sentence(message: &str) -> String {
    let clause = message.split([':', ';', ',']).next().unwrap_or_default();
    let verb = [" is ", " has "].iter().filter_map(|verb| clause.find(verb)).min();
    let subject = &clause[..verb.or(clause.find(' ')).unwrap_or(clause.len())];
    let is_lone_noun = verb.is_some()
        && !subject.contains(' ')
        && !["it", "that", "this", "there", "nothing"].contains(&subject);
    if is_lone_noun || subject.contains(['.', '/', '@']) && !subject.starts_with("the ") {
        return format!("{message}.");
    }
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

pub fn clip(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_alters_no_name() {
        for kept in ["par.md has 9 bytes", "my par.md is taken", "acme has been deleted", "a/ went"]
        {
            assert_eq!(sentence(kept), format!("{kept}."));
        }
        for phrase in ["the page a.md is protected", "a page has the name a.md", "it is gone"] {
            assert!(sentence(phrase).starts_with(char::is_uppercase), "{phrase}");
        }
    }
}
