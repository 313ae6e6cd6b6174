use std::fs::OpenOptions;
use std::io::Write;

use super::Ui;
use crate::client::checkout::variable;
use crate::client::error::{Error, Result};
use crate::client::files::PathExt;
use crate::client::ops::freshness::check::{Checked, Options, check};
use crate::client::ops::freshness::report::Reporter;
use crate::client::ops::sync::pull::pull;
use crate::client::text::{self, github};
use crate::model::api::Reported;

#[derive(clap::Args)]
pub struct Args {
    /// Only these pages, and what is said of these files. A folder stands for all that is in it
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Only what has gone stale since you left this branch or commit, and the sections about the files that have changed
    #[arg(long, value_name = "BASE")]
    since: Option<String>,
    /// List the hints, which are otherwise counted
    #[arg(long)]
    hints: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    format: Format,
    /// Exit with 2 if a file, a name or a link is gone. A file that has only changed does not count
    #[arg(long)]
    exit_code: bool,
    /// Rewrite the paths of moved files, as a local edit
    #[arg(long)]
    fix: bool,
    /// Pull, and then tell the server what is gone, for the review list. Run it on the main branch
    #[arg(long, conflicts_with_all = ["fix", "since", "paths"])]
    report: bool,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Format {
    /// For a person
    Text,
    /// Annotations and a job summary for GitHub Actions
    Github,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<()> {
    if args.format == Format::Github && ui.json {
        return Err(Error::usage("--format github cannot be used with --json"));
    }
    let (project, folder) = (ui.project()?, ui.start.real().ok());
    let (since, folder) = (args.since.as_deref(), folder.as_deref());
    let wants_lines = args.format == Format::Github;
    let options = Options { fix: args.fix, since, paths: &args.paths, wants_lines, folder };
    let reporter = args.report.then(|| Reporter::new(&project)).transpose()?;
    if args.report {
        ui.busy("Pulling", |progress| pull(&project, false, progress))?;
    }
    let checked = ui.busy("Checking", |_| check(&project, &options))?;
    if args.exit_code && !checked.stale().is_empty() {
        ui.exit_code = 2;
    }
    show(&checked, &args, ui)?;
    let Some(reporter) = reporter else { return Ok(()) };
    let Reported { sections, protected } = reporter.report(&checked)?;
    for path in protected {
        ui.warn(format_args!("{path} is protected, so only an owner may report on it"));
    }
    ui.note(format_args!("Reported {sections} stale section(s)"))
}

fn show(checked: &Checked, args: &Args, ui: &Ui) -> Result<()> {
    if args.format == Format::Text {
        return ui.report(checked, |checked| text::checked(checked, args.hints));
    }
    ui.print(github::annotations(checked, args.exit_code))?;
    if let Some(path) = variable("GITHUB_STEP_SUMMARY") {
        let summary = github::summary(checked, args.hints);
        let file = OpenOptions::new().create(true).append(true).open(&path);
        if let Err(cause) = file.and_then(|mut file| file.write_all(summary.as_bytes())) {
            ui.warn(format_args!("cannot write the job summary to {path}: {cause}"));
        }
    }
    Ok(())
}
