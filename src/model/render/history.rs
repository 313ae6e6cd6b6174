//! Commits, and a page's evolution.

use chrono::DateTime;

use super::{DiffStyle, diff, indent, one_line, summary};
use crate::model::Sha;
use crate::model::api::{Commit, Evolution};

/// The first digits of a sha, or nothing.
pub fn short(sha: Option<Sha>, digits: usize) -> String {
    sha.map(|sha| sha.short(digits)).unwrap_or_default()
}

pub fn date(commit: &Commit) -> String {
    commit.time.format("%Y-%m-%d").to_string()
}

/// Unix seconds, to the minute.
pub fn moment(seconds: i64) -> String {
    DateTime::from_timestamp(seconds, 0)
        .unwrap_or_default()
        .format("%Y-%m-%d %H:%M UTC")
        .to_string()
}

pub fn commit_line(commit: &Commit) -> String {
    let Commit { sha, author, message, .. } = commit;
    let (author, via) = (one_line(author), via(commit));
    one_line(&format!("{sha:.8}  {}  {author:<12}  {message}{via}", date(commit))) + "\n"
}

pub fn commits_for_agent(path: &str, commits: &[Commit]) -> String {
    let line = |commit: &Commit| {
        let Commit { sha, author, message, .. } = commit;
        one_line(&format!("{sha:.7}  {}  {author} — {message}", date(commit))) + "\n"
    };
    format!(
        "Commits for {path} (newest first):\n\n{}",
        commits.iter().map(line).collect::<String>()
    )
}

pub fn evolution_title(path: &str, commits: usize) -> String {
    format!("Evolution of {} ({commits} commits, newest first):\n\n", one_line(path))
}

/// A summary line under each commit, or given a style, its whole diff.
pub fn evolution(evolution: &Evolution, style: Option<DiffStyle>) -> String {
    let entries = evolution.entries.iter().map(|entry| {
        let change =
            style.map_or_else(|| summary(&entry.diff), |style| diff(&entry.diff, None, style));
        commit_line(&entry.commit) + &indent(&change, 4)
    });
    let entries = entries.collect::<Vec<_>>().join(if style.is_some() { "\n" } else { "" });
    evolution_title(&evolution.path, evolution.entries.len()) + &entries
}

pub(super) fn by(commit: &Commit) -> String {
    format!("{}{} at {:.7} ({})", commit.author, via(commit), commit.sha, date(commit))
}

fn via(commit: &Commit) -> String {
    commit.provenance.agent.iter().map(|agent| format!(" (via {agent})")).collect()
}

/// The subject, and the start of the body, where the reason often is.
pub(super) fn reason(Commit { message, provenance, .. }: &Commit) -> String {
    match provenance.body.split("\n\n").next().unwrap_or_default() {
        "" => message.clone(),
        body => format!("{message} — {body:.200}"),
    }
}
