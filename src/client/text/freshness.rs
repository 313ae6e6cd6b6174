use crate::client::ops::freshness::check::Checked;
use crate::client::ops::freshness::confirm::Confirmed;
use crate::model::api::FindingKind;
use crate::model::render::{self, lines};

pub fn checked(Checked { findings, fixed, not_checked, pages }: &Checked) -> String {
    let rewritten = fixed.iter().map(|it| {
        format!("fixed  {}: {} -> {}", it.path, it.target, it.to.as_deref().unwrap_or_default())
    });
    let hints = findings.iter().filter(|finding| finding.is_hint()).count();
    let has = |kind| findings.iter().any(|finding| finding.kind == kind);
    let has_moves = has(FindingKind::FileMoved);
    let advice = [
        (!fixed.is_empty(), "The fixes are local edits; 'ctx push' shares them."),
        (has_moves && fixed.is_empty(), "'ctx check --fix' rewrites the moved paths."),
        (
            has(FindingKind::CodeChanged),
            "If a section is still true, 'ctx confirm SLUG --section HEADING' says so.",
        ),
    ];
    let advice = advice.into_iter().filter(|(applies, _)| *applies).map(|(_, it)| it.to_owned());
    let total = format!("{} stale and {hints} hint(s) in {pages} page(s)", findings.len() - hints);
    let gaps = not_checked.iter().map(|gap| format!("Note: {gap}"));
    lines(rewritten)
        + &render::findings(findings)
        + &lines([total].into_iter().chain(gaps).chain(advice))
}

/// `option` is how its reader says that the text speaks of what is gone.
pub fn confirmed(Confirmed { path, sections, sha, findings }: &Confirmed, option: &str) -> String {
    let Some(sha) = sha else {
        return lines([format!(
            "Nothing there in {path} cites code, so there is nothing to record."
        )]);
    };
    let done = lines([format!("Confirmed {} in {path}, as {sha:.7}", sections.join(", "))]);
    if findings.is_empty() {
        return done;
    }
    let advice =
        format!("These remain. Edit the text, or if it speaks of the past, confirm with {option}.");
    done + &render::findings(findings) + &lines([advice])
}
