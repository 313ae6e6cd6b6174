//! When a person's words set the agent right for good, and not only for the task in hand.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::search::{Prompt, pattern};

/// A longer prompt is a new task, a plan or a paste.
const MAX_PROMPT_BYTES: usize = 600;
/// What comes after this many sentences is a detail of some new request.
const MAX_SENTENCES: usize = 3;

/// An order with "always" or "never", and its verb.
static ORDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[,:;-] |\b(?:please|we|(?:we|you) (?:should|must)) )(?:always|never(?: ever)?) ([a-z]+) ",
    )
});
/// Where an order has its verb, these tell of what happened or of what a feature is to do, or are
/// no verb at all.
static NO_ORDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:\w+(?:[a-df-z]ed|[a-rt-z]s|[a-qs-z]ing)|mind|a|an|the|in|on|at|with|be|been|did|got|had|have|get",
        r"|made|ran|said|saw|see|seen|heard|knew|know|thought|went|true|false|null|empty",
        r"|want|need|require|show|display|return)$",
    ))
});
/// Any other sentence that lays down a rule.
static RULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:^|[,:;] |\b(?:and|but) )from now on\b|^(?:please|use) (?u:.*)from now on\b",
        r"|^(?:next time|in (?:the )?future|going forward|for future reference)\b",
        r"|\b(?:don'?t|do not) ever\b|\bour (?:convention|policy|rule)\b|\bnot how we\b",
        r"|\b(?:told|tell) you(?: \w+)?[,:]? (?:not to|never|to (?:always|never|use)|we)\b",
        r"|\b(?:keep in mind|remember)\b(?u:.*)\b(?:always|never|must|you (?:need|have) to)\b",
        r"|\bwe (?:only |don'?t |do not )?use (?u:.*)(?:\bhere\b|, not |\bin this (?:repo|project|codebase))",
    ))
});
/// What is to come is no rule.
static FORECAST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:i|we|you|it)(?:'ll| will| might| may| could)\b"));
/// How a prompt begins that objects to what the agent did.
static OBJECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:no+|nope|nah|wrong|incorrect|stop|wait|hold on|actually|not quite|correction)\b",
        r"|^(?:please |you )?(?:don'?t|do not|shouldn'?t|should not|must not|can'?t) ",
        r"|^(?:that|this|you)(?:'?s| is|'re| are) (?:wrong|incorrect|not )|^(?:that|this) isn'?t ",
        r"|^you(?:'ve)? (?:used|forgot|edited|broke)\b",
    ))
});
/// With an objection, a sentence that says how things are done here.
static CUSTOM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\bwe (?:only |don'?t |do not )?(?:use|prefer|keep|store|deploy|run|commit|push|mock|edit|allow)\b",
        r"|\b(?:use|run) [!-~]+(?: [!-~]+){0,3},? (?:not|never|instead|rather than)\b",
        r"|^(?:no[,.]? |please )?(?:don'?t use|do not use|stop using) ",
        r"|\b(?:th(?:is|e)|our) (?:repo|repository|project|codebase|team) (?:only )?(?:uses|requires|is on)\b",
        r"|\b(?:in|on|for) (?:this|our) (?:repo|repository|project|codebase|team)\b",
        r"|\b(?:is|are) (?:auto-?)?generated\b|\bby hand\b|\bmust (?:always|never|go|use|run)\b",
        r"|\b(?:are|lives?|go(?:es)?|belongs?|runs?|stored|kept) (?:in|on|under|through) (?u:.*), (?:not|never) ",
    ))
});

pub struct Correction {
    pub prompt: String,
    /// The sentence that says how things are done.
    pub rule: String,
}

pub fn in_prompt(prompt: &str) -> Option<Correction> {
    let prompt = prompt.trim();
    // A numbered list answers the agent's questions.
    if prompt.len() > MAX_PROMPT_BYTES || prompt.starts_with('/') || prompt.starts_with("1.") {
        return None;
    }
    let plain =
        prompt.replace('’', "'").replace(". ", ".\n").replace("! ", "!\n").replace("? ", "?\n");
    let objects = OBJECTION.is_match(&plain);
    let is_said = |sentence: &&str| !sentence.ends_with('?') && !sentence.starts_with(['>', '"']);
    let sentences = plain.lines().map(str::trim).filter(|it| !it.is_empty()).take(MAX_SENTENCES);
    let rule =
        sentences.filter(is_said).find(|it| is_rule(it) || objects && CUSTOM.is_match(it))?;
    Prompt::parse(prompt).map(|_| Correction { prompt: prompt.to_owned(), rule: rule.to_owned() })
}

fn is_rule(sentence: &str) -> bool {
    ORDER.captures_iter(sentence).any(|order| !NO_ORDER.is_match(&order[1]))
        || RULE.is_match(sentence) && !FORECAST.is_match(sentence)
}
