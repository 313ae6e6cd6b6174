use crate::client::cli::Ui;
use crate::client::cli::options::one_of;
use crate::client::error::Result;
use crate::client::packs::Store;
use crate::client::runs::compare::compare;
use crate::model::run::drift::{DriftType, Match, Options, ParamPath};

/// The options of `ctx diff A B`.
#[derive(clap::Args)]
#[group(id = "packs")]
#[command(next_help_heading = "Options for two packs")]
pub struct Args {
    /// Print a summary in place of JSON
    #[arg(long, conflicts_with = "json")]
    human: bool,
    /// Show what differs: the text diff of a prompt or output, and the parameters
    #[arg(short, long)]
    verbose: bool,
    /// Compare step N with step N, without aligning them
    #[arg(long)]
    positional: bool,
    /// Allow the calls in any order; with subset B may also have fewer than A, and with superset more
    #[arg(long = "match", value_name = "HOW", conflicts_with = "positional", value_parser = one_of::<Match>(["unordered", "subset", "superset"]))]
    matching: Option<Match>,
    /// Leave out a drift type, such as reasoning_drift
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    ignore: Vec<DriftType>,
    /// Leave out a step parameter, such as request_id or items[*].time
    #[arg(long, value_name = "PATH")]
    ignore_param: Vec<ParamPath>,
}

/// Returns whether the packs differ.
pub fn run(names: [&str; 2], args: Args, ui: &Ui) -> Result<bool> {
    let Args { human, verbose, positional, matching, ignore, ignore_param: ignore_params } = args;
    let options = Options { positional, matching, ignore, ignore_params };
    let report = compare(&Store::near(&ui.start)?, names, &options, verbose)?;
    report.caveat().iter().for_each(|caveat| ui.warn(caveat));
    if human { ui.print(report.human(verbose)) } else { ui.print_json(&report) }?;
    Ok(report.has_drift)
}
