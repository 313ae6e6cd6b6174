use chrono::{SecondsFormat, TimeDelta, Utc};

use super::Ui;
use super::options::{Limit, one_of};
use crate::client::error::Result;
use crate::client::ops::declared;
use crate::client::ops::read::uses;
use crate::model::api::{ChangesQuery, CommitFilter, Dismissal, ReviewKind, ReviewQuery, Since};
use crate::model::diff::Detail;
use crate::model::render;

/// Of each of a message's two lists. Slack takes 50 blocks.
const SLACK_ITEMS: usize = 10;
const MAX_SLACK_ITEMS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Only the items of this kind
    #[arg(long, value_parser = one_of::<ReviewKind>(&["stale", "contested", "unanswered", "duplicate", "unused"]))]
    kind: Option<ReviewKind>,
    #[command(flatten)]
    limit: Limit,
    /// Print the week's changes and the list as a message for a webhook
    #[arg(long, value_parser = ["slack"])]
    format: Option<String>,
    /// Take these items off the list, until their text changes
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with_all = ["kind", "limit", "format"])]
    dismiss: Vec<String>,
}

pub fn run(Args { kind, limit, format, dismiss }: Args, ui: &Ui) -> Result<()> {
    let remote = ui.remote()?;
    // So that the order takes in what this checkout has just read.
    uses::report(&ui.bare_project()?).ok();
    if !dismiss.is_empty() {
        let dismissal = Dismissal { ids: dismiss, by_agent: declared::of_shell().agent.is_some() };
        remote.dismiss(&dismissal)?;
        return ui.report(&dismissal, |it| format!("Dismissed {} item(s)\n", it.ids.len()));
    } else if format.is_none() {
        let review = remote.review(&ReviewQuery { limit: limit.get(), kind })?;
        return ui.report(&review, render::review);
    }
    let limit = Some(limit.get().unwrap_or(SLACK_ITEMS).min(MAX_SLACK_ITEMS));
    let since = (Utc::now() - TimeDelta::weeks(1)).to_rfc3339_opts(SecondsFormat::Secs, true);
    let (since, detail) = (Some(Since(since)), Some(Detail::Summary));
    let query = ChangesQuery { since, limit, detail, ..ChangesQuery::default() };
    let week = remote.changes(&query, &CommitFilter::default(), None)?;
    let review = remote.review(&ReviewQuery { limit, kind })?;
    ui.print_json(&render::slack(remote.repo.as_str(), &remote.review_page(), &week, &review))
}
