//! The briefings that go by words: a prompt's, or those of a failed command's error.

use super::text::{Briefing, section};
use super::{Briefer, is_turned_off};
use crate::client::error::{Kind, Result};
use crate::client::ops::connect;
use crate::client::ops::freshness::marks::Marker;
use crate::client::ops::others::Asking;
use crate::client::remote::Remote;
use crate::model::api::{Brief, BriefRequest, Hit};
use crate::model::render::clean;
use crate::model::run::typed_prompt;
use crate::model::search::{
    Query, briefing_across_repos, covers, error_stretches, prompt_stretches,
};
use crate::model::secret::mask;

impl Briefer<'_> {
    pub fn on_prompt(&self, prompt: &str) -> Result<Option<String>> {
        let Some(prompt) = typed_prompt(prompt) else { return Ok(None) };
        self.look_up("These may bear on the request.", prompt_stretches(&masked(&prompt)), false)
    }

    pub fn on_failure(&self, output: &str) -> Result<Option<String>> {
        self.look_up("These may bear on the error.", error_stretches(&masked(output)), true)
    }

    /// Whether a page says something of an error or a sentence today, be it pushed or not.
    pub fn has_page_on(&self, matter: &str, is_error: bool) -> Result<bool> {
        let pages = self.project.all_pages()?;
        let is_here = pages.iter().any(|(path, text)| covers(path, text, matter));
        if is_here || is_turned_off() {
            return Ok(is_here);
        }
        let hits = self.hits(&connect::remote(self.project)?, vec![masked(matter)], is_error);
        match hits {
            // A new repo has no pages.
            Err(error) if error.kind == Kind::NotFound => Ok(false),
            hits => Ok(hits?.iter().any(|hit| hit.removed_by.is_none() && hit.retired.is_none())),
        }
    }

    /// What the server has on these stretches, as it is in this checkout, and in the other repos.
    fn hits(
        &self,
        remote: &Remote,
        mut stretches: Vec<String>,
        is_error: bool,
    ) -> Result<Vec<Hit>> {
        let prompt = stretches.remove(0);
        let (files, explain) = (Vec::new(), self.trace.is_some());
        let request =
            BriefRequest { prompt, more: stretches, is_error, files, uncounted: true, explain };
        let mut others = None;
        let own = self.ask(remote, || {
            let (copy, patience) = (request.clone(), self.patience);
            let ask = move |other: &Remote| Ok(other.brief(&copy, patience)?.hits);
            others = Some(Asking::start(self.project, Some(remote), patience, ask));
            remote.brief(&request, patience)
        });
        let own = own.map(|Brief { hits, weighed }| {
            self.note(|trace| trace.answered(&hits, weighed));
            hits
        });
        let others = others.map(|asking| asking.finish().0).unwrap_or_default();
        // Before its first push a project has no repo, and may well have others.
        let has_others = others.iter().any(|(_, hits)| !hits.is_empty());
        let hits = if has_others { own.unwrap_or_default() } else { own? };
        let here = |hit| self.as_it_is_here(hit, request.stretches().map(|it| Query::parse(it)));
        let (stand_ins, hits): (Vec<_>, _) = hits.into_iter().partition(|it| it.replaces.is_some());
        let hits = hits.into_iter().filter_map(here).collect();
        Ok(briefing_across_repos(self.in_force(hits, &stand_ins, &request.prompt), others))
    }

    fn look_up(
        &self,
        lead: &str,
        stretches: Vec<String>,
        is_error: bool,
    ) -> Result<Option<String>> {
        self.note(|trace| trace.stretches.clone_from(&stretches));
        if stretches.is_empty() {
            return Ok(None);
        }
        let Ok(remote) = connect::remote(self.project) else { return Ok(None) };
        let marker = Marker::new(self.project, Some(&remote), self.patience);
        let mut hits = self.hits(&remote, stretches, is_error)?;
        let mut briefed = self.project.briefed(self.session)?;
        hits.retain(|hit| !briefed.knows(&section(hit), &hit.text_hash));
        marker.mark(&mut hits);
        // What was dropped is what an agent cannot find out by reading the pages. After an error,
        // the fix that holds today matters more.
        hits.sort_by_key(|hit| hit.removed_by.is_some() == is_error);
        let mut text = Briefing::new(&format!("{lead} ctx_read_page gives a whole section."));
        for hit in &hits {
            let is_told = text.add_hit(hit, &mut briefed);
            self.note(|trace| trace.offered.push((hit.clone(), is_told)));
        }
        Ok(if self.trace.is_some() { text.uncounted() } else { text.finish(self.project) })
    }
}

/// This comes before any cut, since a key is no longer known for one if a cut or a colour splits it.
fn masked(text: &str) -> String {
    mask(&clean(text)).into_owned()
}
