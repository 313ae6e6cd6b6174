use crate::client::checkout::LocalChange;
use crate::client::ops::sync::conflicts::Resolution;
use crate::client::ops::sync::pull::Pulled;
use crate::client::ops::sync::push::{Item, Outcome, Plan};
use crate::client::ops::sync::{Effect, PageEffect};
use crate::model::outcome::{Cause, Conflict};
use crate::model::render;
use crate::model::render::{displaced, lines, short};

/// Past this many, pages that need no attention are counted rather than listed.
const MAX_LISTED: usize = 20;

/// `detail` gives what goes under an item's line.
pub fn plan(plan: &Plan, detail: impl Fn(&Item) -> String) -> String {
    let mut text = lines(plan.creates_repo.iter().filter(|_| !plan.items.is_empty()).map(|repo| {
        format!("The server has no repo {repo} that you can see; this push creates it.")
    }));
    for item in &plan.items {
        let (path, summary) =
            (&item.page.path, item.diff_by_section().map(render::summary).unwrap_or_default());
        text += &lines([match item.page.change {
            LocalChange::New => format!("[NEW]  {path}"),
            LocalChange::Deleted => format!("[DELETE] {path}"),
            LocalChange::Moved => format!("[MOVE] {} -> {path}  {summary}", item.page.origin()),
            _ => format!("[EDIT] {path}  {summary}"),
        }]);
        text += &detail(item);
    }
    text += &match plan.same.len() {
        0..=MAX_LISTED => lines(plan.same.iter().map(|path| format!("[SAME] {path}"))),
        count => format!("[SAME] {count} pages\n"),
    };
    text += &lines(plan.conflicted.iter().map(|path| format!("[CONFLICT] {path}")));
    text += &lines(plan.left_out.iter().map(|it| format!("[LEFT OUT] {}  {}", it.path, it.reason)));
    let advice = "stays on the server; 'ctx rm' deletes it, 'ctx restore' brings it back";
    text + &lines(plan.missing.iter().map(|path| format!("[MISSING] {path}  {advice}")))
}

pub fn pushed(outcome: &Outcome) -> String {
    let mut text = lines(outcome.taken.iter().filter_map(taken));
    text += &lines(
        outcome
            .refused
            .iter()
            .map(|refused| format!("  refused   {}: {}", refused.path, refused.reason)),
    );
    text += &lines(outcome.conflicts.iter().map(conflict_line));
    let is_clean = outcome.conflicts.is_empty() && outcome.refused.is_empty();
    text + &match outcome.pushed.len() {
        0 if is_clean => "Nothing to push\n".to_owned(),
        0 => "Nothing was pushed\n".to_owned(),
        count => format!("Pushed {count} page(s); HEAD={}\n", short(outcome.head, 8)),
    }
}

pub fn pulled(pulled: &Pulled) -> String {
    let is_routine = |page: &&PageEffect| matches!(page.effect, Effect::Added | Effect::Updated);
    let (routine, notable): (Vec<_>, Vec<_>) = pulled.pages.iter().partition(is_routine);
    // A page leaves its name before another takes it.
    let (departed, notable): (Vec<_>, Vec<_>) = notable
        .into_iter()
        .partition(|page| matches!(page.effect, Effect::Deleted | Effect::Moved { .. }));
    let mut text = lines(departed.into_iter().filter_map(taken));
    text += &lines(routine.iter().take(MAX_LISTED).filter_map(|page| taken(page)));
    if routine.len() > MAX_LISTED {
        text += &format!("  and {} more\n", routine.len() - MAX_LISTED);
    }
    text += &lines(notable.into_iter().filter_map(taken));
    text += &lines(pulled.conflicts.iter().map(conflict_line));
    let is_clean = pulled.conflicts.is_empty() && !pulled.pages.iter().any(PageEffect::failed);
    text + &match pulled.count() {
        0 if is_clean => "Already up to date\n".to_owned(),
        count => format!("Pulled {count} page(s); HEAD={}\n", short(pulled.head, 8)),
    }
}

fn taken(PageEffect { path, effect }: &PageEffect) -> Option<String> {
    Some(match effect {
        Effect::Added => format!("  added     {path}"),
        Effect::Updated => format!("  updated   {path}"),
        Effect::Merged => format!("  merged    {path}"),
        Effect::Moved { from } => format!("  moved     {from} -> {path}"),
        Effect::Deleted => format!("  deleted   {path}"),
        Effect::Revived => {
            format!("  kept      {path}: it has changed on the server, so your removal is undone")
        }
        Effect::Unmoved { from } => format!(
            "  kept      {path}: the server has another page at {from}, so yours is here instead"
        ),
        Effect::Redacted => format!("  redacted  {path}: a text in it was purged on the server"),
        Effect::Skipped { reason } => format!("  skipped   {path}: {reason}"),
        Effect::Failed { reason } => format!("  failed    {path}: {reason}"),
        // Listed with what clashes, by the caller.
        Effect::Conflict => return None,
    })
}

pub fn conflict_line(conflict: &Conflict) -> String {
    let names: Vec<_> = conflict.parts.iter().map(|part| part.name.as_str()).collect();
    let what = match conflict.cause {
        Cause::BothEdited if names.is_empty() => {
            "nothing clashes now; pull or push to merge it".to_owned()
        }
        Cause::BothEdited => names.join(", "),
        Cause::NoCommonVersion => "the server has another page by this name".to_owned(),
        Cause::DeletedOnServer => "edited here, deleted on the server".to_owned(),
    };
    format!("  conflict  {}: {what}", conflict.path)
}

pub fn resolution(Resolution { path, remaining, displaced: gone }: &Resolution) -> String {
    let line = match remaining.as_slice() {
        [] => format!("Resolved {path}"),
        _ => format!("Noted. Still in conflict in {path}: {}", remaining.join(", ")),
    };
    lines([line]) + &displaced(gone)
}
