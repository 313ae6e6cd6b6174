//! Rewrites the paths of moved files, as a local edit.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::judge::Verdict;
use crate::client::checkout::{Checkout, Project, Step, TextId};
use crate::client::error::Result;
use crate::model::api::Finding;
use crate::model::citation::Claim;

/// By page.
#[derive(Default)]
pub struct Fixes<'p>(BTreeMap<&'p str, Fix>);

struct Fix {
    /// Of the page as it was checked.
    digest: TextId,
    /// By where each starts: a moved path's bytes, and what to put there.
    paths: BTreeMap<usize, (Range<usize>, String)>,
    findings: Vec<Finding>,
}

impl<'p> Fixes<'p> {
    pub fn add(
        &mut self,
        (page, digest): (&'p str, TextId),
        claim: &Claim,
        verdict: &Verdict,
        prefix: &str,
    ) {
        let moves =
            verdict.findings.iter().filter_map(|it| Some((&it.target, (it, it.to.as_ref()?))));
        let moves = HashMap::<_, _>::from_iter(moves);
        let mut whole = moves.clone();
        for (citation, path) in claim.mentions.citations.iter().zip(&verdict.paths) {
            let Some((from, (_, to))) = path.as_ref().and_then(|it| moves.get_key_value(it)) else {
                continue;
            };
            match citation.rewritten(from, to, prefix).filter(|_| !citation.span.is_empty()) {
                Some(new) => {
                    let empty = || Fix { digest, paths: BTreeMap::new(), findings: Vec::new() };
                    let fix = self.0.entry(page).or_insert_with(empty);
                    fix.paths.entry(citation.span.start).or_insert((citation.span.clone(), new));
                }
                None => {
                    whole.remove(from);
                }
            }
        }
        if let Some(fix) = self.0.get_mut(page) {
            fix.findings.extend(whole.into_values().map(|(finding, _)| finding.clone()));
        }
    }

    /// Gives the findings that it has put right.
    pub fn apply(self, project: &Project) -> Result<Vec<Finding>> {
        let mut checkout = Checkout::open(project)?;
        let (mut steps, mut fixed) = (Vec::new(), Vec::new());
        for (page, Fix { digest, paths, findings }) in self.0 {
            let Some(file) = project.page(page)?.filter(|it| it.digest == digest) else { continue };
            let Ok(text) = str::from_utf8(&file.bytes) else { continue };
            let (mut new, mut done) = (String::new(), 0);
            for (span, path) in paths.values() {
                // A path with spaces in it is cited as a whole, and by its last word.
                if let Some(between) = text.get(done..span.start) {
                    new.extend([between, path]);
                    done = span.end;
                }
            }
            steps.push(Step::write(page, Some(file.digest), new + &text[done..]));
            fixed.extend(findings);
        }
        checkout.apply(steps)?.into_iter().collect::<Result<()>>()?;
        checkout.renew_catalog()?;
        Ok(fixed)
    }
}
