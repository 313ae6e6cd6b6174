use std::collections::HashSet;

use crate::client::ops::freshness::check::Checked;
use crate::client::ops::freshness::confirm::Confirmed;
use crate::model::api::{Finding, FindingKind};
use crate::model::render::{self, lines, place};

/// Of the sections about the files that a change touches, unless the hints are listed.
const MAX_TOUCHED: usize = 20;
const STALE: &str = "Stale";
const FIXED: &str = "Fixed";

pub fn checked(checked: &Checked, lists_hints: bool) -> String {
    let most = if lists_hints { usize::MAX } else { MAX_TOUCHED };
    let parts = parts(checked, lists_hints, most).map(|(title, part)| match title {
        STALE | FIXED => part,
        _ if part.is_empty() => part,
        _ => format!("{title}:\n{}", render::indent(&part, 2)),
    });
    let gaps = checked.not_checked.iter().map(|gap| format!("Note: {gap}"));
    let advice = advice(checked, lists_hints).map(str::to_owned);
    parts.concat() + &lines([total(checked)].into_iter().chain(gaps).chain(advice))
}

/// Each with its title. At most `most` of the sections about a change's files are listed.
pub(super) fn parts(
    checked: &Checked,
    lists_hints: bool,
    most: usize,
) -> [(&'static str, String); 5] {
    let fixed = checked.fixed.iter().map(|it| {
        format!("fixed  {}: {} -> {}", it.path, it.target, it.to.as_deref().unwrap_or_default())
    });
    let stale = HashSet::<_>::from_iter(checked.stale());
    let listed =
        checked.findings.iter().filter(|it| stale.contains(it) || lists_hints && it.is_hint());
    let (corrected, mended, touched) = match &checked.change {
        Some(change) => (&change.corrected[..], &change.mended[..], &change.touched[..]),
        None => Default::default(),
    };
    let line = |it: &Finding, what| format!("{}: {what}", place(&it.path, &it.heading));
    let about = touched.iter().take(most).map(|it| {
        let files = Vec::from_iter(it.files.iter().map(String::as_str));
        format!("{}: {}", place(&it.path, &it.heading), files.join(", "))
    });
    let more = (touched.len() > most)
        .then(|| format!("and {} more, which --hints lists", touched.len() - most));
    [
        (FIXED, lines(fixed)),
        (STALE, render::findings(&Vec::from_iter(listed.cloned()))),
        (
            "Corrected in the original, so the next import mends the page",
            lines(corrected.iter().map(|it| line(it, render::finding(it)))),
        ),
        ("No longer stale", lines(mended.iter().map(|it| line(it, it.target.clone())))),
        ("About the files that have changed", lines(about.chain(more))),
    ]
}

/// It has no text of anyone's.
pub(super) fn total(checked: &Checked) -> String {
    let hints = checked.findings.iter().filter(|finding| finding.is_hint()).count();
    let since =
        checked.change.as_ref().map_or(String::new(), |it| format!(" since {:.7}", it.base));
    format!(
        "{} stale and {hints} hint(s) in {} page(s){since}",
        checked.stale().len(),
        checked.pages
    )
}

pub(super) fn advice(checked: &Checked, lists_hints: bool) -> impl Iterator<Item = &'static str> {
    let Checked { findings, fixed, .. } = checked;
    let has_moves = checked.stale().iter().any(|it| it.kind == FindingKind::FileMoved);
    let advice = [
        (!fixed.is_empty(), "The fixes are local edits; 'ctx push' shares them."),
        (has_moves && fixed.is_empty(), "'ctx check --fix' rewrites the moved paths."),
        (!lists_hints && findings.iter().any(Finding::is_hint), "Add --hints to list the hints."),
        (
            lists_hints && findings.iter().any(|it| it.kind == FindingKind::CodeChanged),
            "If a section is still true, 'ctx confirm SLUG --section HEADING' says so.",
        ),
    ];
    advice.into_iter().filter_map(|(applies, line)| applies.then_some(line))
}

/// `option` is how its reader says that the text speaks of what is gone.
pub fn confirmed(confirmed: &Confirmed, option: &str) -> String {
    let Confirmed { path, sections, sha, findings, still_contested } = confirmed;
    let Some(sha) = sha else {
        return lines([format!(
            "Nothing there in {path} cites code or is contested, so there is nothing to record."
        )]);
    };
    let why = "it has just been changed again, or the server is older than 0.10.0";
    let open =
        still_contested.iter().map(|heading| format!("{heading} is still contested: {why}."));
    let done =
        lines([format!("Confirmed {} in {path}, as {sha:.7}", sections.join(", "))]) + &lines(open);
    if findings.is_empty() {
        return done;
    }
    let advice =
        format!("These remain. Edit the text, or if it speaks of the past, confirm with {option}.");
    done + &render::findings(findings) + &lines([advice])
}
