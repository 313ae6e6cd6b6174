//! Weighs a stale section's findings by the words around them.

use super::names::{Names, among};
use crate::model::api::{Finding, StaleSection};
use crate::model::citation::Claim;
use crate::model::{extension, file_name_of, is_dated, is_record, tells_of_past};

/// Text about such a file mostly says what may be in one, and not what the project's own has.
const SETTINGS: [&str; 5] = ["json", "lock", "toml", "yaml", "yml"];

/// A paragraph, a list's item, a table's row or a heading.
struct Statement<'t> {
    text: String,
    /// The nearest heading above it, and for an item or a row, the line that introduces it.
    leads: [&'t str; 2],
}

/// A name that the project still has `elsewhere` is wrong only where the text ties it to the file
/// that it has left. `None` if no finding is left.
pub fn weigh(
    mut section: StaleSection,
    page: &str,
    claim: &Claim,
    elsewhere: &Names,
) -> Option<StaleSection> {
    let statements = statements_in(&page[claim.span.clone()]);
    let is_said_with = |finding: &Finding, test: &dyn Fn(&str) -> bool| {
        let mut about = statements.iter().filter(|it| it.names(finding));
        about.any(|it| test(&it.text) || it.leads.into_iter().any(test))
    };
    section.findings.retain(|finding| match &finding.file {
        Some(file) if elsewhere.contains(finding.target.as_str()) => {
            !extension(file).is_some_and(|it| SETTINGS.contains(&it))
                && is_said_with(finding, &|text| text.contains(file_name_of(file)))
        }
        _ => true,
    });
    section.tells_of_past = is_dated(page)
        || is_record(&claim.heading)
        || section.findings.iter().all(|finding| is_said_with(finding, &tells_of_past));
    (!section.findings.is_empty()).then_some(section)
}

impl Statement<'_> {
    fn names(&self, finding: &Finding) -> bool {
        match finding.file {
            Some(_) => !among(self.text.as_bytes(), &[finding.target.as_str()].into()).is_empty(),
            None => self.text.contains(file_name_of(&finding.target)),
        }
    }
}

fn statements_in(section: &str) -> Vec<Statement<'_>> {
    let (mut all, mut leads, mut is_open) = (Vec::<Statement>::new(), ["", ""], false);
    for line in section.lines().map(str::trim) {
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_item = ["- ", "* ", "+ ", ". ", "|"].iter().any(|it| unnumbered.starts_with(it));
        let is_heading = line.starts_with('#');
        match all.last_mut() {
            _ if line.is_empty() => {}
            Some(last) if is_open && !is_item && !is_heading => last.text.extend([" ", line]),
            _ => {
                leads[0] = if is_heading { line } else { leads[0] };
                leads[1] = if is_item { leads[1] } else { "" };
                all.push(Statement { text: line.to_owned(), leads });
            }
        }
        if !is_item && line.ends_with(':') {
            leads[1] = line;
        }
        is_open = !line.is_empty() && !is_heading;
    }
    all
}
