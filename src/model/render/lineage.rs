//! Lineage, search hits and a repo's changes.

use super::freshness::caution;
use super::history::{by, reason};
use super::{DiffStyle, changed_parts, diff, indent, lines, short};
use crate::model::api::{
    ChangedPage, Changes, Commit, CommitDetail, CommitHit, Hit, PageLineage, Provenance, Scope,
    SectionLineage, Standing, UndoneCommit, WholeLineage,
};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::outcome::Found;
use crate::model::readable;

pub fn sections(page: &PageLineage) -> String {
    let mut text = lines([format!("Sections of {} at {:.7}:", page.path, page.sha), String::new()]);
    text += &lines(
        page.moved_to
            .iter()
            .map(|path| format!("The page has moved to {path}; pull to follow it.")),
    );
    text += &lines(page.sections.iter().flat_map(section));
    if let Some(WholeLineage { introduced_by, last_changed_by }) = &page.whole {
        text += &lines([
            "The whole page, which has no ## section".to_owned(),
            format!("    begun by {}", by(introduced_by)),
        ]);
        if last_changed_by.sha != introduced_by.sha {
            text += &lines([format!("    last changed by {}", by(last_changed_by))]);
        }
    }
    if !page.removed.is_empty() {
        text += "\nRemoved:\n";
    }
    for gone in &page.removed {
        let story = format!(
            "    begun by {}; removed by {}: {}",
            by(&gone.introduced_by),
            by(&gone.removed_by),
            reason(&gone.removed_by)
        );
        text += &lines([gone.heading.clone(), story]);
        text += &lines(
            gone.text.iter().flat_map(|text| text.lines()).map(|line| format!("    | {line}")),
        );
    }
    text
}

fn section(section: &SectionLineage) -> Vec<String> {
    let stale = caution(&section.stale, None);
    let standing = match (&stale, section.standing) {
        (Some((label, _)), Standing::Contested) => &format!("{label}, contested"),
        (Some((label, _)), Standing::Settled) => label,
        (None, Standing::Contested) => "contested",
        (None, Standing::Settled) => "settled",
    };
    let mut lines = vec![format!("{}  [{standing}]", section.heading)];
    lines.extend(stale.iter().map(|(_, why)| format!("    {why}")));
    lines.push(format!("    begun by {}", by(&section.introduced_by)));
    if !section.former_headings.is_empty() {
        lines.push(format!("    formerly {}", section.former_headings.join(", ")));
    }
    if section.edits > 0 {
        lines.push(format!("    last changed by {}", by(&section.last_changed_by)));
        lines.push(format!(
            "    {} edit(s), {} revert(s); authors: {}",
            section.edits,
            section.reverts,
            few(&section.authors)
        ));
    }
    lines
}

fn few(names: &[String]) -> String {
    match names.split_at_checked(5) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

pub fn found(found: &Found) -> String {
    let Found { hits, commits, absent, only_removed, scope, local_because, .. } = found;
    let local = local_because.iter().map(|why| match found.also.is_empty() {
        true => format!("Searched this checkout only, and no removed text ({why})."),
        false => format!("Of this project's repo, searched only the checkout's pages ({why})."),
    });
    let local = local.chain(found.passed_over.iter().map(|why| format!("Not searched: {why}")));
    let none = (hits.is_empty() && commits.is_empty()).then(|| "No matches".to_owned());
    let (dropped, nowhere): (Vec<_>, Vec<_>) = absent
        .iter()
        .map(String::as_str)
        .partition(|word| only_removed.iter().any(|it| it == word));
    let lacking = match scope {
        Scope::Removed => "In no removed text",
        Scope::Reasons => "In no commit's message",
        Scope::Current | Scope::All => "Found nowhere",
    };
    let notes =
        [(lacking, nowhere), ("Only in removed text, which the scope 'removed' searches", dropped)];
    let notes = notes.iter().filter(|(_, words)| !words.is_empty());
    let notes = notes.map(|(what, words)| format!("{what}: {}", words.join(", ")));
    let hits = hits.iter().flat_map(hit).chain(commits.iter().flat_map(commit_hit));
    lines(local.chain(none).chain(notes).chain(hits))
}

fn commit_hit(CommitHit { commit, repo, snippet, missing, .. }: &CommitHit) -> Vec<String> {
    let name = String::from_iter(repo.iter().map(|repo| format!(" {repo}:{:.7}", commit.sha)));
    let mut lines = vec![format!("commit{name} by {}: {:.200}", by(commit), commit.message)];
    lines.extend((!snippet.is_empty()).then(|| format!("    {snippet}")));
    lines.extend((!missing.is_empty()).then(|| format!("    lacks: {}", missing.join(", "))));
    lines
}

pub fn hit(hit: &Hit) -> Vec<String> {
    let section = Some(&hit.heading).filter(|heading| *heading != PREAMBLE_HEADING);
    let place = Vec::from_iter(section.into_iter().chain(&hit.subsection).map(|it| readable(it)));
    let mut first = format!("{}  {}", hit.path, place.join(" > ")).trim_end().to_owned();
    first.extend(hit.title.iter().map(|title| format!("  ({title})")));
    if hit.unpushed {
        first += "  [not pushed]";
    }
    let mut lines = vec![first, format!("    {}", hit.snippet)];
    match hit.retired.as_ref().map(ToString::to_string) {
        // A briefing gives the mark in place of the text.
        Some(mark) if mark == hit.snippet => return lines,
        mark => lines.extend(mark.map(|mark| format!("    {mark}"))),
    }
    lines.extend(hit.replaces.iter().map(|old| format!("    replaces {old}")));
    if !hit.missing.is_empty() {
        lines.push(format!("    lacks: {}", hit.missing.join(", ")));
    }
    let caution = caution(&hit.stale, hit.contested.as_ref());
    lines.extend(caution.map(|(label, why)| format!("    [{label}] {why}")));
    if let Some(commit) = &hit.removed_by {
        let verb = if hit.reworded { "reworded" } else { "removed" };
        let (by, last) = (by(commit), short(hit.sha, 7));
        lines.push(format!("    {verb} by {by}: {}; last there at {last}", reason(commit)));
    }
    lines
}

/// Given a style, each page's whole diff in place of its changed parts.
pub fn changes(changes: &Changes, style: Option<DiffStyle>) -> String {
    let since = changes.since.map_or("the beginning".into(), |sha| sha.short(7));
    if changes.total == 0 {
        return lines([format!("No changes since {since}")]);
    }
    let title = lines([format!(
        "{} page(s) changed since {since}; HEAD={}",
        changes.total,
        short(changes.head, 8)
    )]);
    title + "\n" + &changed_pages(&changes.pages, changes.total, style, last_reason)
}

/// A commit's whole message and where it came from, and then what it did.
pub fn commit(detail: &CommitDetail, style: DiffStyle) -> String {
    let CommitDetail { commit, undone, total, pages } = detail;
    let Commit { sha, author, email, time, message, provenance } = commit;
    let Provenance { body, agent, run, code, formerly, .. } = provenance;
    let facts = [
        ("Commit:", Some(sha.to_string())),
        ("Was:", formerly.last().map(|sha| format!("{sha}, before a purge"))),
        ("Author:", Some(format!("{author} <{email}>"))),
        ("Date:", Some(time.format("%Y-%m-%d %H:%M:%S UTC").to_string())),
        ("Agent:", agent.clone()),
        ("Run:", run.clone()),
        ("Code:", code.clone()),
        ("Undone:", undone.as_ref().map(undone_by)),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some(format!("{name:<8}{}", value?)));
    let message = format!("\n{message}\n\n{body}");
    let message = lines(message.trim_end().lines().map(|line| format!("    {line}")));
    lines(facts) + &message + "\n" + &changed_pages(pages, *total, Some(style), |_| None)
}

/// The words that follow "undone".
pub fn undone_by(undone: &UndoneCommit) -> String {
    let commits = Vec::from_iter(undone.by.iter().map(by)).join(", ");
    format!("{}by {commits}", if undone.partly { "in part, " } else { "" })
}

fn last_reason(page: &ChangedPage) -> Option<String> {
    let which = if page.commits > 1 { "last reason" } else { "reason" };
    Some(format!("    {which}: {:.300}", reason(&page.last_commit.as_listed())))
}

/// `note` is a line after each page's changes.
fn changed_pages(
    pages: &[ChangedPage],
    total: usize,
    style: Option<DiffStyle>,
    note: fn(&ChangedPage) -> Option<String>,
) -> String {
    let mut text = String::new();
    for page in pages {
        text += &lines([changed_page(page)]);
        text += &indent(
            &style.map_or_else(
                || lines(changed_parts(&page.diff)),
                |style| diff(&page.diff, None, style),
            ),
            4,
        );
        text += &lines(note(page));
    }
    match total.saturating_sub(pages.len()) {
        0 => text,
        more => format!("{text}and {more} more; raise the limit to see them\n"),
    }
}

fn changed_page(page: &ChangedPage) -> String {
    let status = page.status.to_string();
    let from = page.moved_from.as_ref().map(|from| format!("{from} -> ")).unwrap_or_default();
    let agents =
        if page.agents.is_empty() { "".into() } else { format!(", via {}", few(&page.agents)) };
    format!(
        "{status:<9} {from}{}  ({} commit(s) by {}{agents})",
        page.path,
        page.commits,
        few(&page.authors)
    )
}
