//! The review list, for a terminal and for Slack.

use serde_json::{Value, json};

use super::freshness::place;
use super::{lines, one_line};
use crate::model::api::{ChangedPage, Changes, Review, ReviewItem};
use crate::model::secret::mask;

pub const NOT_CHECKED: &str = "No code has been checked against these pages yet. Run 'ctx check --report' on the main branch.";

/// Slack takes 3,000 characters in a block, and an escape makes five of one.
const SLACK_LINE_CHARS: usize = 180;

pub fn review(Review { total, is_checked, items }: &Review) -> String {
    let item = |item: &ReviewItem| {
        let uses = item.path.as_ref().map(|_| format!("  used {} time(s)", item.uses));
        let uses = uses.filter(|_| item.uses > 0).unwrap_or_default();
        let head = format!("{:<10} {}  [{}]{uses}", item.kind.to_string(), subject(item), item.id);
        lines([head, format!("    {}", item.why), format!("    {}", item.action)])
    };
    let count = match (total, items.len()) {
        (0, _) => "Nothing needs review.".to_owned(),
        (total, shown) => {
            format!("{shown} of {total} item(s). 'ctx review --dismiss ID' hides one.")
        }
    };
    let unchecked = (!is_checked).then(|| NOT_CHECKED.to_owned());
    items.iter().map(item).collect::<String>() + &lines([count].into_iter().chain(unchecked))
}

fn subject(item: &ReviewItem) -> String {
    match (&item.path, &item.heading) {
        (Some(path), Some(heading)) => place(path, heading),
        (Some(path), None) => path.to_string(),
        (None, _) => format!("\"{}\"", item.query.as_deref().unwrap_or_default()),
    }
}

/// A message for an incoming webhook. All that people wrote is masked, and is plain text, in
/// which Slack finds no mention and no markup. `url` is that of the list in the web view.
pub fn slack(repo: &str, url: &str, week: &Changes, review: &Review) -> Value {
    let title = format!(
        "{repo}: {} page(s) changed this week, and {} item(s) need review",
        week.total, review.total
    );
    let change = |ChangedPage { path, status, authors, last_commit, .. }: &ChangedPage| {
        let head = format!("{path}: {status} by {}", authors.join(", "));
        paragraph(&[head, last_commit.message.lines().next().unwrap_or_default().to_owned()])
    };
    let item = |item: &ReviewItem| {
        let head = format!("{}: {}", item.kind, subject(item));
        paragraph(&[head, item.why.clone(), item.action.clone()])
    };
    let mut blocks = vec![paragraph(std::slice::from_ref(&title))];
    blocks.extend(list("Changed this week", week.pages.iter().map(change).collect(), week.total));
    blocks.extend(list("To review", review.items.iter().map(item).collect(), review.total));
    blocks.extend((!review.is_checked).then(|| paragraph(&[NOT_CHECKED.to_owned()])));
    let link = format!("<{}|Open the list>", escaped(url));
    blocks.push(
        json!({"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": true}}),
    );
    json!({"text": escaped(&title), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "blocks": blocks})
}

fn list(name: &str, mut blocks: Vec<Value>, total: usize) -> Vec<Value> {
    let rest = total.saturating_sub(blocks.len());
    blocks.extend((rest > 0).then(|| paragraph(&[format!("and {rest} more")])));
    if !blocks.is_empty() {
        blocks.insert(0, json!({"type": "header", "text": {"type": "plain_text", "text": name}}));
    }
    blocks
}

fn paragraph(lines: &[String]) -> Value {
    // A cut could split a secret, which would then no longer be known for one.
    let shown = |line: &String| format!("{:.SLACK_LINE_CHARS$}", mask(&one_line(line)));
    let lines = lines.iter().map(|line| escaped(&shown(line)));
    let text = Vec::from_iter(lines).join("\n");
    json!({"type": "section", "text": {"type": "plain_text", "text": text.trim_end(), "emoji": false}})
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
