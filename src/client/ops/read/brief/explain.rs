//! What a prompt would be told, and why. The hook's own code runs, and notes what it does.

use std::cell::RefCell;
use std::time::Duration;

use serde::Serialize;

use super::{Briefer, is_turned_off};
use crate::client::checkout::{Project, leave_spares_alone};
use crate::client::ops::connect;
use crate::model::PagePath;
use crate::model::api::{BearingRule, Hit, Weighed};
use crate::model::search::Prompt;

const MOST_CANDIDATES: usize = 15;

/// What a [`Briefer`] did with one prompt.
#[derive(Default)]
pub struct Trace {
    pub(super) stretches: Vec<String>,
    /// The server's hits.
    sent: Vec<Hit>,
    weighed: Vec<Weighed>,
    is_server_too_old: bool,
    /// The hits as they are in this checkout, each with whether it fitted.
    pub(super) offered: Vec<(Hit, bool)>,
}

#[derive(Serialize)]
pub struct Explanation {
    pub verdict: Verdict,
    /// What a session that has been told nothing yet would get.
    pub briefing: Option<String>,
    pub error: Option<String>,
    /// The parts of the prompt that are looked up.
    pub stretches: Vec<Stretch>,
    pub candidates: Vec<Candidate>,
    /// It names only its hits, and no rules.
    pub is_server_too_old: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Told,
    NoProject,
    TurnedOff,
    /// A setting or the token is missing.
    NotConnected,
    /// The server was not reached, or refused.
    Failed,
    /// The text is empty, or is one that hosts send by themselves.
    NotAPrompt,
    NoTerms,
    NothingBears,
}

#[derive(Serialize)]
pub struct Stretch {
    pub text: String,
    pub terms: Vec<String>,
}

#[derive(Serialize)]
pub struct Candidate {
    pub path: PagePath,
    pub heading: String,
    pub subsection: Option<String>,
    pub is_removed: bool,
    pub fate: Fate,
    /// The retired page for which it speaks.
    pub replaces: Option<PagePath>,
    /// How the server weighed it, if that says so.
    pub weighed: Option<Weighed>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Told,
    /// Its page is only named.
    Retired,
    NoRoom,
    /// It no longer fits the prompt as this checkout has it.
    EditedHere,
    /// It bears on the prompt, but the server chose others.
    PassedOver,
    DoesNotBear,
}

/// A page, a heading, a subsection, and whether the text was removed.
type Spot<'a> = (&'a PagePath, &'a String, &'a Option<String>, bool);

/// Changes nothing, here or on the server.
pub fn explain(project: Option<&Project>, prompt: &str, patience: Duration) -> Explanation {
    leave_spares_alone();
    let cell = RefCell::default();
    let ran = project.filter(|_| !is_turned_off()).map(|project| {
        let briefer = Briefer { project, session: None, patience, trace: Some(&cell) };
        (briefer.on_prompt(prompt), connect::remote(project).err())
    });
    let trace: Trace = cell.into_inner();
    let stretches = trace.stretches.iter().filter(|text| !text.trim().is_empty());
    let stretches = Vec::from_iter(stretches.map(|text| Stretch {
        text: text.clone(),
        terms: Prompt::parse(text).map(|prompt| prompt.terms()).unwrap_or_default(),
    }));
    let (verdict, briefing, error) = match ran {
        None if project.is_none() => (Verdict::NoProject, None, None),
        None => (Verdict::TurnedOff, None, None),
        Some((Ok(Some(text)), _)) => (Verdict::Told, Some(text), None),
        Some((Err(error), _)) => (Verdict::Failed, None, Some(error)),
        Some((_, Some(error))) => (Verdict::NotConnected, None, Some(error)),
        _ if stretches.is_empty() => (Verdict::NotAPrompt, None, None),
        _ if stretches.iter().all(|it| it.terms.is_empty()) => (Verdict::NoTerms, None, None),
        _ => (Verdict::NothingBears, None, None),
    };
    Explanation {
        verdict,
        briefing,
        error: error.map(|error| error.in_plain_words().message),
        stretches,
        candidates: trace.candidates(),
        is_server_too_old: trace.is_server_too_old,
    }
}

impl Briefer<'_> {
    pub(super) fn note(&self, note: impl FnOnce(&mut Trace)) {
        if let Some(trace) = self.trace {
            note(&mut trace.borrow_mut());
        }
    }
}

impl Trace {
    pub(super) fn answered(&mut self, hits: &[Hit], weighed: Option<Vec<Weighed>>) {
        self.sent.extend_from_slice(hits);
        self.is_server_too_old = weighed.is_none();
        self.weighed.extend(weighed.into_iter().flatten());
    }

    /// Each text that any step has seen, those that are told first.
    fn candidates(&self) -> Vec<Candidate> {
        // The hit that names a retired page stands for those of its sections that were weighed.
        let is_stood_for = |hit: &&Hit| {
            hit.retired.is_some()
                && self.weighed.iter().any(|it| it.path == hit.path && it.rule.lets_in())
        };
        let hits = self.hits().filter(|hit| !is_stood_for(hit)).map(spot_of);
        let mut spots = Vec::new();
        for spot in hits.chain(self.weighed.iter().map(spot_of_weighed)) {
            if !spots.contains(&spot) {
                spots.push(spot);
            }
        }
        let mut candidates = Vec::from_iter(spots.into_iter().map(|spot| self.candidate(spot)));
        candidates.sort_by_key(|it| it.fate);
        candidates.truncate(MOST_CANDIDATES);
        candidates
    }

    fn hits(&self) -> impl Iterator<Item = &Hit> {
        self.offered.iter().map(|(hit, _)| hit).chain(&self.sent)
    }

    fn candidate(&self, spot: Spot) -> Candidate {
        let (path, heading, subsection, is_removed) = spot;
        // One stretch may let in what another keeps out.
        let weighed = self.weighed.iter().filter(|it| spot_of_weighed(it) == spot);
        let weighed = weighed.min_by_key(|it| !it.rule.lets_in());
        let bears = weighed.is_none_or(|it| it.rule.lets_in() || it.rule == BearingRule::Unknown);
        let offered = self.offered.iter().filter(|(hit, _)| spot_of(hit) == spot);
        let is_retired =
            self.offered.iter().any(|(it, _)| it.path == *path && it.retired.is_some());
        let fate = match offered.map(|&(_, is_told)| is_told).max() {
            _ if is_retired && bears => Fate::Retired,
            Some(true) => Fate::Told,
            Some(false) => Fate::NoRoom,
            None if self.sent.iter().any(|it| spot_of(it) == spot && it.replaces.is_none()) => {
                Fate::EditedHere
            }
            None if bears => Fate::PassedOver,
            None => Fate::DoesNotBear,
        };
        let stand_ins = self.offered.iter().filter(|(hit, _)| spot_of(hit) == spot);
        Candidate {
            path: path.clone(),
            heading: heading.clone(),
            subsection: subsection.clone(),
            is_removed,
            fate,
            replaces: stand_ins.filter_map(|(hit, _)| hit.replaces.clone()).next(),
            weighed: weighed.cloned(),
        }
    }
}

fn spot_of(hit: &Hit) -> Spot<'_> {
    (&hit.path, &hit.heading, &hit.subsection, hit.removed_by.is_some())
}

fn spot_of_weighed(weighed: &Weighed) -> Spot<'_> {
    (&weighed.path, &weighed.heading, &weighed.subsection, weighed.is_removed)
}
