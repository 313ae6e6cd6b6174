//! When a person's words set the agent right for good, and not only for the task in hand.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::search::{Prompt, pattern};

/// A longer prompt is a new task, a plan or a paste.
const MAX_PROMPT_BYTES: usize = 600;

/// A sentence that lays down a rule.
static RULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:^|[,:;-] |\b(?:please|we|you|(?:we|you) (?:should|must)) )(?:always|never) ",
        r"(?:add|ask|call|check|commit|create|delete|deploy|do|edit|follow|import|keep|log|make|merge",
        r"|mock|modify|prefer|push|put|rebase|run|skip|store|touch|try|update|use|write)\b",
        r"|^(?:no[,.]? |please )?(?:don'?t use|do not use|stop using) |^keep in mind\b",
        r"|(?:^|[,:;] |\b(?:and|but) )from now on\b|^(?:please|use) (?u:.*)from now on\b",
        r"|^(?:next time|in (?:the )?future|going forward)\b|\b(?:don'?t|do not) ever\b",
        r"|\bi(?: have|'ve)?(?: already)? told you\b|\bhave to tell you\b|\bour convention\b",
    ))
});
/// How a prompt begins that objects to what the agent did.
static OBJECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:no+|nope|wrong|stop|wait|actually)[,.!: ]|^(?:don'?t|do not) |^(?:that|this)(?:'s| is) (?:wrong|not )",
    )
});
/// With an objection, a sentence that says how things are done here.
static CUSTOM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\bwe (?:only |don'?t |do not )?(?:use|prefer)\b|\buse [!-~]+(?: here)?,? (?:not|never) \w",
        r"|\bth(?:is|e) (?:repo|repository|project|codebase|team) (?:only )?(?:uses|requires)\b",
        r"|\b(?:in|on) (?:this|our) (?:repo|repository|project|codebase|team)\b",
    ))
});

/// The whole prompt, if it is a correction.
pub fn in_prompt(prompt: &str) -> Option<String> {
    let prompt = prompt.trim();
    // A numbered list answers the agent's questions.
    if prompt.len() > MAX_PROMPT_BYTES || prompt.starts_with('/') || prompt.starts_with("1.") {
        return None;
    }
    let plain =
        prompt.replace('’', "'").replace(". ", ".\n").replace("! ", "!\n").replace("? ", "?\n");
    let objects = OBJECTION.is_match(&plain);
    let is_said = |sentence: &&str| !sentence.ends_with('?') && !sentence.starts_with('>');
    let mut sentences = plain.lines().map(str::trim).filter(is_said);
    let corrects = sentences.any(|it| RULE.is_match(it) || objects && CUSTOM.is_match(it));
    (corrects && Prompt::parse(prompt).is_some()).then(|| prompt.to_owned())
}
