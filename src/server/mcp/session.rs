//! A repo on the server as the tools' workspace.

use std::collections::BTreeMap;

use super::base;
use super::repo::{Repo, Version};
use super::writes::RepoStore;
use crate::model::api::{
    Changes, ChangesQuery, Commit, CommitFilter, DiffQuery, Echo, EchoRequest, Evolution,
    EvolutionQuery, HistoryQuery, ListedPage, PackDetail, PackListQuery, PackSummary, PageLineage,
    SearchQuery, SectionsQuery, Use,
};
use crate::model::diff::SectionDiff;
use crate::model::outcome::{Found, Reading, Source};
use crate::model::run::drift::{Options, Report};
use crate::model::{PageName, folder_of, render};
use crate::server::service::packs::StoredPack;
use crate::server::service::{HitOrder, Located};
use crate::tools::store::PageStore;
use crate::tools::{CommitOptions, Opened, Result, Workspace};

impl Workspace for Repo {
    fn index(&self) -> Result<String> {
        let pages = self.view(async |view| view.catalogue().await)?;
        let retirements = self.view(async |view| view.retirements().await)?;
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for ListedPage { path, labels, last_commit, .. } in &pages {
            let tags = if labels.tags.is_empty() { "" } else { " | tags: " };
            let (author, date) = (&last_commit.author, render::date(last_commit));
            let mark =
                retirements.get(path).map(|it| format!(" [{}]", it.status)).unwrap_or_default();
            let line = format!("- {path}{mark}{tags}{} | {author} {date}", labels.tags.join(","));
            folders.entry(folder_of(path)).or_default().push(line);
        }
        let list = |(folder, lines)| format!("\n## {folder}/\n{}", render::lines(lines));
        Ok("# Knowledge Index\n".to_owned() + &folders.into_iter().map(list).collect::<String>())
    }

    fn search(&self, query: &SearchQuery) -> Result<Found> {
        let mut reply = self.wait(self.access.search(query, HitOrder::CurrentFirst))?;
        self.wait(self.access.stale())?.mark(&mut reply.hits);
        Ok(Found::of(query, reply))
    }

    fn open(&self, page: &PageName, at: Option<&str>) -> Result<Opened<'_>> {
        let Located { path, former } = self.locate(page)?;
        let at = at.filter(|at| *at != "server");
        let Version { sha, bytes } = self.existing(&path, at)?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let (former, copy) = (former.map(|path| path.to_string()), text.clone());
        let cautions = if at.is_none() { self.cautions(&path, &text)? } else { Vec::new() };
        let retired = self.view(async |view| view.retirements().await)?.get(&path).cloned();
        let reading = Reading {
            retired,
            former,
            cautions,
            ..Reading::new(&path, text, at.map_or(Source::Present, Source::past))
        };
        let is_present = at.is_none();
        let note_sent = move |sent| {
            is_present.then(|| {
                self.access.count(Use::read(path, &copy, &sent));
                base::of(sha, &copy, &sent)
            })
        };
        Ok(Opened { reading, note_sent: Box::new(note_sent) })
    }

    fn history(&self, page: &PageName, query: HistoryQuery) -> Result<(String, Vec<Commit>)> {
        let path = self.locate(page)?.path;
        Ok((path.to_string(), self.commits(&path, &query)?))
    }

    fn diff(&self, page: &PageName, query: DiffQuery) -> Result<(String, SectionDiff)> {
        let path = self.locate(page)?.path;
        Ok((path.to_string(), self.view(async |view| view.diff(&path, &query).await)?))
    }

    fn evolution(&self, page: &PageName, query: EvolutionQuery) -> Result<Evolution> {
        let path = self.locate(page)?.path;
        let entries = self.view(async |view| view.evolution(&path, &query).await)?;
        let entries = self.collect(entries, |entry| entry.commit.weight() + entry.diff.weight())?;
        Ok(Evolution { path, entries })
    }

    fn sections(&self, page: &PageName, query: SectionsQuery) -> Result<PageLineage> {
        let path = self.locate(page)?.path;
        let mut lineage = self.view(async |view| view.sections(&path, &query).await)?;
        let stale = self.wait(self.access.stale())?;
        for section in &mut lineage.sections {
            section.stale = stale.of_heading(&path, &section.heading);
        }
        Ok(lineage)
    }

    fn changes(&self, query: ChangesQuery) -> Result<Changes> {
        let (frame, pages) =
            self.view(async |view| view.changes(&query, &CommitFilter::default()).await)?;
        let pages = self.collect(pages, |page| page.last_commit.weight() + page.diff.weight())?;
        Ok(Changes { pages, ..frame })
    }

    fn echoes(&self, request: &EchoRequest) -> Result<Vec<Echo>> {
        Ok(self.view(async |view| view.echoes(request).await)?.echoes)
    }

    fn page_store<'w>(
        &'w self,
        _: &PageName,
        options: &'w CommitOptions,
    ) -> Result<Box<dyn PageStore + 'w>> {
        Ok(Box::new(RepoStore::new(self, options)))
    }

    fn packs(&self, limit: usize) -> Result<(Vec<PackSummary>, Result<Vec<PackSummary>>)> {
        let query = PackListQuery { limit: Some(limit), before: None };
        Ok((self.wait(self.access.list_packs(&query))?.packs, Ok(Vec::new())))
    }

    fn run(&self, name: &str, step: Option<usize>) -> Result<String> {
        let StoredPack { summary, pack } = self.wait(self.access.pack(name))?;
        let detail =
            PackDetail { hash: pack.hash, created: summary.created, manifest: &pack.manifest };
        render::run(&detail, step, |hash| {
            self.wait(self.access.pack_content(&pack.hash.hex(), hash))
        })
    }

    fn drift(&self, packs: [&str; 2], options: &Options, verbose: bool) -> Result<Report> {
        Ok(self.wait(self.access.drift(packs, options.clone(), verbose))?.drift.report)
    }
}
