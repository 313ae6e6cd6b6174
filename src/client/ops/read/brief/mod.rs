//! What an agent is told without asking: little, once, and only what is true in this checkout.

pub mod explain;
mod files;
mod overview;
mod start;
mod text;
mod words;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use self::explain::Trace;
use super::retired::{find_successors, restate, retirement};
use super::search::edited_here;
use crate::client::checkout::{Project, is_set};
use crate::client::error::{Error, Kind, Result};
use crate::client::remote::Remote;
use crate::model::PagePath;
use crate::model::api::{Hit, SearchQuery};
use crate::model::page::{Audience, Page};
use crate::model::search::{
    Query, as_edited, only_named, stand_in, successors_of, whole_page, without_retired_text,
};

/// More of one page's sections than any budget holds.
const MOST_SECTIONS: usize = 60;
pub const OFF_SWITCH: &str = "CONTEXO_BRIEF_DISABLE";

/// If so, no prompt and no error may go to the server.
pub fn is_turned_off() -> bool {
    is_set(OFF_SWITCH)
}

pub struct Briefer<'a> {
    pub project: &'a Project,
    pub session: Option<&'a str>,
    pub patience: Duration,
    /// Set if the briefing is only to be explained. It then leaves no mark in the checkout.
    pub trace: Option<&'a RefCell<Trace>>,
}

impl Briefer<'_> {
    /// A hit of the server's as this checkout has it, if that still fits one of the queries.
    fn as_it_is_here(&self, mut hit: Hit, queries: impl IntoIterator<Item = Query>) -> Option<Hit> {
        let (edited, is_only_named) = (edited_here(self.project, &hit.path), hit.retired.is_some());
        restate(self.project, &mut hit, edited.as_ref());
        match edited.filter(|_| hit.removed_by.is_none()) {
            _ if is_only_named => Some(hit).filter(|hit| hit.retired.is_some()),
            Some(page) => queries.into_iter().find_map(|it| as_edited(hit.clone(), &it, &page)),
            None => Some(hit),
        }
    }

    /// Gives the successors' text in place of that of retired pages. `sent` has the server's
    /// stand-ins, and `words` are what was looked up.
    fn in_force(&self, mut hits: Vec<Hit>, sent: &[Hit], words: &str) -> Vec<Hit> {
        let is_edited = |path: &PagePath| edited_here(self.project, path).is_some();
        find_successors(self.project, &mut hits, is_edited);
        let request = SearchQuery { q: words.to_owned(), ..SearchQuery::default() };
        let here = |(path, old): (&PagePath, &Hit)| {
            let sent = sent.iter().find(|hit| hit.path == *path && !is_edited(path)).cloned();
            let own = || {
                let (text, unpushed) = self.teams_text(path)?;
                Some(Hit { unpushed, ..stand_in(&request, old, path, &text)? })
            };
            Some((path.clone(), sent.or_else(own)?))
        };
        let stand_ins = successors_of(&hits).into_iter().filter_map(here).collect();
        without_retired_text(hits, stand_ins)
    }

    /// The sections of a page's file, or if it is retired, its successor's and then its name. It
    /// has none if it is no longer `wanted`, as may happen between two catalogs.
    fn sections_of(&self, path: &PagePath, wanted: impl Fn(&Audience) -> bool) -> Vec<Hit> {
        let sections = |path: &PagePath, (text, unpushed): &(String, bool)| {
            let hits = whole_page(path, &Page::parse(text)).into_iter().take(MOST_SECTIONS);
            Vec::from_iter(hits.map(|hit| Hit { unpushed: *unpushed, ..hit }))
        };
        let is_wanted = |(text, _): &(String, _)| wanted(&Audience::of(&Page::parse(text)));
        let Some(file) = self.teams_text(path).filter(is_wanted) else { return Vec::new() };
        let (own, retired) = (sections(path, &file), retirement(self.project, path, &file.0));
        let Some(retired) = retired else { return own };
        let later = |path: &PagePath| Some(sections(path, &self.teams_text(path)?));
        let mut hits = retired.successor.as_ref().and_then(later).unwrap_or_default();
        let first = own.into_iter().next();
        hits.extend(first.map(|hit| only_named(Hit { retired: Some(retired), ..hit })));
        hits
    }

    /// The text of a page's file, and whether that is unpushed.
    fn teams_text(&self, path: &PagePath) -> Option<(String, bool)> {
        let file = self.project.page(path).ok()??;
        let state = self.project.state_about(path).ok();
        let base = state.and_then(|state| state.entries.get(path.as_str())?.base_text());
        let unpushed = base != Some(file.digest);
        // What only the project has committed is a stranger's, and not the team's.
        let is_committed = || self.project.tracked_pages().map_or(true, |it| it.has(path));
        (!(unpushed && is_committed())).then(|| (file.lossy_text(), unpushed))
    }

    /// Makes a request, unless the server has lately kept a hook waiting in vain.
    fn ask<T>(&self, remote: &Remote, request: impl FnOnce() -> Result<T>) -> Result<T> {
        let (server, started) = (&remote.server.url, Instant::now());
        if let Some(outage) = self.project.outage(server).filter(|outage| outage.is_paused()) {
            return Err(Error::network(format!("paused, after this: {}", outage.error)));
        }
        let answer = request();
        match &answer {
            _ if self.trace.is_some() => {}
            // A new repo has nothing to tell, and a restored one may not know our last commit.
            Err(error) if !matches!(error.kind, Kind::NotFound | Kind::Usage) => {
                let has_waited = started.elapsed() > self.patience / 2;
                self.project.note_failed_briefing(server, &error.message, has_waited);
                self.project.note_hook_failure(error);
            }
            _ => self.project.note_answered_briefing(),
        }
        answer
    }
}
