//! Why a section may no longer be true.

use super::history::{by, reason};
use super::lines;
use crate::model::api::{Dispute, Finding, FindingKind};
use crate::model::diff::PREAMBLE_HEADING;
use crate::model::outcome::UnknownFile;
use crate::model::readable;

/// A mark names this many findings, and counts the rest.
const NAMED: usize = 3;

/// What a reader should know of a section: a label such as `stale`, and why, in one line.
pub fn caution(stale: &[Finding], dispute: Option<&Dispute>) -> Option<(String, String)> {
    let has = |kind| stale.iter().any(|finding| finding.kind == kind);
    let is_stale = !stale.iter().all(Finding::is_hint);
    let labels = [
        (has(FindingKind::OnBranch), "on a branch"),
        (is_stale, "stale"),
        (!is_stale && has(FindingKind::CodeChanged), "may be stale"),
        (dispute.is_some(), "contested"),
    ];
    let labels = labels.into_iter().filter_map(|(applies, label)| applies.then_some(label));
    let mut facts = Vec::from_iter(stale.iter().take(NAMED).map(finding));
    facts.extend((stale.len() > NAMED).then(|| format!("and {} more", stale.len() - NAMED)));
    facts.extend(dispute.map(|Dispute { reverts, rewrites, overrides, last_changed_by: last }| {
        let overridden = if *overrides > 0 { ", one side of a conflict overridden" } else { "" };
        format!(
            "{rewrites} recent rewrite(s), {reverts} revert(s){overridden}; last by {}: {:.120}",
            by(last),
            reason(last)
        )
    }));
    (!facts.is_empty()).then(|| (Vec::from_iter(labels).join(", "), facts.join("; ")))
}

/// Why a section is stale, in one line.
pub fn staleness(findings: &[Finding]) -> String {
    caution(findings, None).unwrap_or_default().1
}

pub fn finding(Finding { kind, target, to, file, branch, .. }: &Finding) -> String {
    let other = [to, file, branch].into_iter().find_map(Option::as_deref).unwrap_or_default();
    match kind {
        FindingKind::OnBranch => {
            format!("true of branch {other:.100}, whose change to {target} your code lacks")
        }
        FindingKind::FileGone => format!("{target} is gone"),
        FindingKind::FileMoved => format!("{target} has moved to {other}"),
        FindingKind::NameGone => format!("`{target}` is no longer in {other}"),
        FindingKind::DeadLink => format!("the link to {target} leads nowhere"),
        FindingKind::CodeChanged => format!("{target} has changed since this was written"),
    }
}

pub fn unknown_file(UnknownFile { page, path, near }: &UnknownFile) -> String {
    let near = near.as_ref().map_or(String::new(), |near| format!(" Did you mean {near}?"));
    format!("{page} cites {path}, which this project has never had.{near}")
}

/// Under a line for each section.
pub fn findings(findings: &[Finding]) -> String {
    let of_section = |own: &[Finding]| {
        let line = |it: &Finding| {
            let label = match it.kind {
                FindingKind::OnBranch => "branch",
                FindingKind::CodeChanged => "hint",
                _ => "stale",
            };
            format!("    {label:<6} {}", finding(it))
        };
        lines([place(&own[0].path, &own[0].heading)].into_iter().chain(own.iter().map(line)))
    };
    findings
        .chunk_by(|a, b| (&a.path, &a.heading) == (&b.path, &b.heading))
        .map(of_section)
        .collect()
}

pub fn place(path: &str, heading: &str) -> String {
    match heading {
        PREAMBLE_HEADING => path.to_owned(),
        _ => format!("{path}  {}", readable(heading)),
    }
}
