//! What `ctx brief --explain` prints.

use crate::client::ops::read::brief::OFF_SWITCH;
use crate::client::ops::read::brief::explain::{Candidate, Explanation, Fate, Verdict};
use crate::model::api::{BearingRule, Weighed};
use crate::model::render::{lines, place};

pub fn explanation(explained: &Explanation) -> String {
    let Explanation { stretches, candidates, .. } = explained;
    let mut blocks = vec![lines(stretches.iter().flat_map(|it| {
        let terms = if it.terms.is_empty() { "(none)".into() } else { it.terms.join(", ") };
        [format!("Looked up: {:.200}", it.text), format!("Terms:     {terms}")]
    }))];
    blocks.push(lines(candidates.iter().flat_map(candidate)));
    if explained.is_server_too_old {
        blocks.push("The server is too old to say why, or what it left out.\n".into());
    }
    blocks.push(conclusion(explained));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn conclusion(Explanation { verdict, briefing, error, .. }: &Explanation) -> String {
    let [briefing, error] = [briefing, error].map(|text| text.as_deref().unwrap_or_default());
    let why = match verdict {
        Verdict::Told => return format!("A new session would be told:\n\n{briefing}\n"),
        Verdict::NoProject => "this folder is in no project; run 'ctx init'".into(),
        Verdict::TurnedOff => format!("{OFF_SWITCH} turns briefings off"),
        Verdict::NotConnected => format!("{error}; run 'ctx doctor'"),
        Verdict::Failed => format!("the server gave no briefing: {error}; run 'ctx doctor'"),
        Verdict::NotAPrompt => "this is empty, or a notice that hosts send by themselves".into(),
        Verdict::NoTerms => {
            "the prompt is too short: none of its words says what it is about".into()
        }
        Verdict::NothingBears => "no text that holds here clearly bears on the prompt".into(),
    };
    lines([format!("Nothing would be told: {why}.")])
}

fn candidate(it: &Candidate) -> [String; 2] {
    let mut name = place(&it.path, &it.heading);
    name.extend(it.subsection.iter().map(|heading| format!(" > {heading}")));
    let removed = if it.is_removed { "  (removed text)" } else { "" };
    let rule = it.weighed.as_ref().map(|weighed| rule(weighed.rule));
    let why = match (it.fate, &it.replaces) {
        (Fate::Told, Some(old)) => format!("its page replaces {old}"),
        (Fate::Told | Fate::DoesNotBear, _) => rule.unwrap_or("the server chose it").into(),
        (Fate::Retired, _) => "its page is retired, and is only named".into(),
        (Fate::NoRoom, _) => "it bears, but the briefing is full".into(),
        (Fate::EditedHere, _) => "you have edited, moved or removed it in this checkout".into(),
        (Fate::PassedOver, _) if it.is_removed => {
            "it bears, but was only reworded, or others come first".into()
        }
        (Fate::PassedOver, _) => "it bears, but others come first".into(),
    };
    let label = if it.fate == Fate::Told { "told" } else { "left out" };
    let evidence = it.weighed.as_ref().map(evidence).unwrap_or_default();
    [format!("{label:<11}{name}{removed}"), format!("{:11}{why}{evidence}", "")]
}

fn rule(rule: BearingRule) -> &'static str {
    match rule {
        BearingRule::Words => "it has enough of the terms",
        BearingRule::Meaning => "it is close in meaning",
        BearingRule::RunnerUp => "it comes close behind the best",
        BearingRule::TooWeak => "too weak",
        BearingRule::PromptTooShort => "the prompt is too short: one common term is not enough",
        BearingRule::Reworded => "its section still says this in other words",
        BearingRule::Unknown => "by a rule that this ctx does not know",
    }
}

fn evidence(Weighed { has, covered, nearness, .. }: &Weighed) -> String {
    let terms = match has.is_empty() {
        true => "has no term".to_owned(),
        false => format!("has {}: {:.0}% of the terms' worth", has.join(", "), covered * 100.0),
    };
    let meaning = nearness.map(|nearness| format!("; nearness {nearness:.2}"));
    format!(" ({terms}{})", meaning.unwrap_or_default())
}
