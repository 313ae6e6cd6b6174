//! The briefing on files: the rules for their paths, and the sections that cite them.

use std::cmp::Reverse;
use std::path::Path;

use super::Briefer;
use super::text::{Briefing, section, shorten};
use crate::client::checkout::Briefed;
use crate::client::error::Result;
use crate::client::ops::connect;
use crate::client::ops::freshness::marks::Marker;
use crate::model::api::{BriefRequest, Hit};
use crate::model::page::{Audience, Page};
use crate::model::search::{Query, whole_page};

/// For all of one session's briefings on files.
const SESSION_BYTES: usize = 8000;
/// No briefing fits in less, so the server is no longer asked.
const LEAST_BYTES: usize = 300;
/// Of the sections that only list a file. They are told only in the first half of the budget.
const MOST_LISTS: usize = 2;
/// Of the pages whose patterns fit, this many of the closest are read.
const MOST_RULES: usize = 10;
const RULE_SECTION_BYTES: usize = 500;
/// This many sections of rules go first, so that a long page of rules does not hide all else.
const LEADING_RULES: usize = 2;

impl Briefer<'_> {
    /// Each file is named from the project's folder.
    pub fn on_files(&self, files: Vec<String>) -> Result<Option<String>> {
        if files.is_empty()
            || self.project.briefed(self.session)?.spent() + LEAST_BYTES > SESSION_BYTES
        {
            return Ok(None);
        }
        let request = BriefRequest { files, uncounted: true, ..BriefRequest::default() };
        // Rules are in the checkout, and are told without a server too. `ask` notes its failure.
        let answer = connect::remote(self.project).ok().and_then(|remote| {
            Some((self.ask(&remote, || remote.brief(&request, self.patience)).ok()?.hits, remote))
        });
        let (found, remote) = answer.unzip();
        let marker = Marker::new(self.project, remote.as_ref(), self.patience);
        let [about, lists] = self.citing(found.unwrap_or_default(), &request.files, &marker);
        let mut hits = self.rules_for(&request.files);
        // The server may know that a rule has been retired since the last pull.
        let retired = Vec::from_iter(about.iter().chain(&lists).filter(|it| it.retired.is_some()));
        hits.retain(|hit| hit.retired.is_some() || retired.iter().all(|it| it.path != hit.path));

        let mut briefed = self.project.briefed(self.session)?;
        let spent = briefed.spent();
        hits.retain(|hit| self.is_news(hit, &briefed));
        let later_rules = hits.split_off(hits.len().min(LEADING_RULES));
        let lists = lists.into_iter().filter(|_| spent < SESSION_BYTES / 2);
        let others = about.into_iter().chain(later_rules).chain(lists);
        hits.extend(others.filter(|hit| self.is_news(hit, &briefed)));
        marker.mark(&mut hits);
        let mut text = Briefing::new(
            "These bear on code that you have just read or changed. ctx_read_page gives a whole section.",
        );
        text.allow(text.room().min(SESSION_BYTES.saturating_sub(spent + text.size())));
        for hit in &hits {
            // One that was added a moment ago may have made it a repeat.
            if self.is_news(hit, &briefed) && text.add_hit(hit, &mut briefed) {
                briefed.add(&wording(hit), "");
            }
        }
        let size = text.size();
        Ok(text.finish(self.project).inspect(|_| briefed.spend(size)))
    }

    /// The sections that are about the files, then about their folders, and those that list them.
    fn citing(&self, found: Vec<Hit>, files: &[String], marker: &Marker) -> [Vec<Hit>; 2] {
        let here = |hit: Hit| {
            let file = files.iter().find(|file| marker.cites(&hit, file))?;
            self.as_it_is_here(hit, [Query::citing(file)])
        };
        let (stand_ins, found): (Vec<_>, _) =
            found.into_iter().partition(|it| it.replaces.is_some());
        let mut hits = Vec::from_iter(found.into_iter().filter_map(here));
        hits.sort_by_key(|hit| {
            let name = hit.cites.as_ref().and_then(|cited| Path::new(cited).file_name());
            files.iter().all(|file| Path::new(file).file_name() != name)
        });
        let (lists, about): (Vec<_>, _) = hits.into_iter().partition(|hit| hit.only_lists);
        [about, lists.into_iter().take(MOST_LISTS).collect()]
            .map(|hits| self.in_force(hits, &stand_ins, &files.join(" ")))
    }

    /// The sections of the pages whose patterns fit any of the files, the closest first.
    fn rules_for(&self, files: &[String]) -> Vec<Hit> {
        let closeness = |it: &Audience| files.iter().filter_map(|file| it.closeness_to(file)).max();
        let audiences = self.project.audiences().into_iter();
        let mut pages = Vec::from_iter(
            audiences.filter_map(|(path, it)| Some((Reverse(closeness(&it)?), path))),
        );
        pages.sort();
        let read = |(_, path): &(_, _)| self.sections_of(path, |it| closeness(it).is_some());
        let mut hits = Vec::from_iter(pages.iter().take(MOST_RULES).flat_map(read));
        for hit in &mut hits {
            shorten(&mut hit.snippet, RULE_SECTION_BYTES);
        }
        hits
    }

    /// A copy of a text that was told is no news, and nor is another passage of a section that was.
    fn is_news(&self, hit: &Hit, briefed: &Briefed) -> bool {
        let place = section(hit);
        if !briefed.has(&place) {
            return !briefed.has(&wording(hit));
        }
        let is_sibling = || {
            let text = self.project.page(&hit.path).ok().flatten().map(|file| file.lossy_text());
            let mut passages = whole_page(&hit.path, &Page::parse(&text.unwrap_or_default()));
            passages.retain(|passage| section(passage) == place);
            passages.iter().any(|passage| passage.text_hash == hit.text_hash)
                && passages.iter().any(|passage| briefed.knows(&place, &passage.text_hash))
        };
        !briefed.knows(&place, &hit.text_hash) && !is_sibling()
    }
}

/// Names what a hit says, whichever page says it.
fn wording(hit: &Hit) -> String {
    let named = hit.retired.as_ref().map(|_| &hit.path);
    format!("{:?}", (&hit.heading, &hit.subsection, &hit.snippet, named))
}
