//! A check as GitHub Actions shows it.
//!
//! The runner obeys `##[` anywhere in a plain line of output. So what others wrote is printed only
//! inside a command, where it is data.

use std::collections::{BTreeMap, HashSet};

use super::freshness::{advice, parts, total};
use crate::client::ops::freshness::check::Checked;
use crate::model::api::{Finding, FindingKind};
use crate::model::render::{self, lines, one_line, place};

/// GitHub shows this many of a step's annotations of each level. The log has the others.
const SHOWN: usize = 10;
/// Of each of a summary's parts. GitHub drops a summary of more than 1 MiB.
const PART_BYTES: usize = 120_000;

/// `fails` says that a stale section fails the job.
pub fn annotations(checked: &Checked, fails: bool) -> String {
    let (level, stale) = (if fails { "error" } else { "warning" }, checked.stale());
    let mut text = String::from_iter(stale.iter().map(|finding| {
        let message = [place(&finding.path, &finding.heading), render::finding(finding)];
        command(level, "Stale page", spot(checked, finding), [message.join(": ")])
    }));
    for gap in &checked.not_checked {
        text += &command("notice", "Not checked", None, [gap.clone()]);
    }
    let told = HashSet::<_>::from_iter(stale.iter().map(|it| (&it.path, &it.heading)));
    let touched = checked.change.iter().flat_map(|change| &change.touched);
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for section in touched.filter(|it| !told.contains(&(&it.path, &it.heading))).take(SHOWN) {
        for file in section.files.iter().take(1) {
            by_file.entry(file).or_default().push(place(&section.path, &section.heading));
        }
    }
    for (file, sections) in by_file {
        text += &command("notice", "Sections about this file", Some((file, None)), sections);
    }
    text + &lines([total(checked)])
}

/// The code that the finding is about if that is still there, or else the page's original.
fn spot<'c>(checked: &'c Checked, finding: &'c Finding) -> Option<(&'c String, Option<usize>)> {
    let Finding { kind, path, heading, target, to, file, .. } = finding;
    let original = checked.lines.get(&(path.clone(), heading.clone()));
    (to.as_ref().or(file.as_ref()).map(|file| (file, None)))
        .or(original.map(|line| (&line.file, Some(line.number))))
        .or((*kind == FindingKind::FileGone).then_some((target, None)))
}

fn command(
    level: &str,
    title: &str,
    spot: Option<(&String, Option<usize>)>,
    message: impl IntoIterator<Item = String>,
) -> String {
    let data = |text: &str| one_line(text).replace('%', "%25");
    let spot = spot.map_or(String::new(), |(file, line)| {
        let file = data(file).replace(':', "%3A").replace(',', "%2C");
        format!("file={file},line={},", line.unwrap_or(1))
    });
    let message = Vec::from_iter(message.into_iter().map(|line| data(&line))).join("%0A");
    format!("::{level} {spot}title={title}::{message}\n")
}

/// Markdown, in which what others wrote is in blocks of code. Those are indented, so no text can
/// close one, and nothing in one is a link, a mention or markup.
pub fn summary(checked: &Checked, lists_hints: bool) -> String {
    let mut text = format!("\n## ctx check\n\n{}\n", total(checked));
    let gaps = ("Not checked", lines(checked.not_checked.iter().cloned()));
    for (title, part) in parts(checked, lists_hints, usize::MAX).into_iter().chain([gaps]) {
        if !part.is_empty() {
            text += &format!("\n### {title}\n\n");
            let (end, mut rest) = (text.len() + PART_BYTES, part.lines().peekable());
            while let Some(line) = rest.next_if(|line| text.len() + line.len() < end) {
                text += &format!("    {line}\n");
            }
            text.extend(rest.next().map(|_| format!("\nAnd {} more line(s).\n", rest.count() + 1)));
        }
    }
    text + &String::from_iter(advice(checked, lists_hints).map(|line| format!("\n{line}\n")))
}
