//! A checkout as the tools' workspace.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::client::checkout::{Checkout, Project};
use crate::client::ops::freshness::confirm::confirm;
use crate::client::ops::freshness::unknown::unknown_files;
use crate::client::ops::read::history::PageHistory;
use crate::client::ops::read::reads::Reads;
use crate::client::ops::read::search;
use crate::client::ops::sync::pull::{pull, pull_page};
use crate::client::ops::sync::push::{Message, Selection};
use crate::client::ops::sync::status::status;
use crate::client::ops::sync::{conflicts, push};
use crate::client::ops::write::store::{CheckoutStore, after_write};
use crate::client::ops::{declared, read};
use crate::client::packs::Store;
use crate::client::runs::compare::{compare, describe};
use crate::client::runs::team;
use crate::client::text;
use crate::model::api::{
    Changes, ChangesQuery, Commit, CommitFilter, DiffQuery, Echo, EchoRequest, Evolution,
    EvolutionQuery, HistoryQuery, PackSummary, PageLineage, SearchQuery, SectionsQuery,
};
use crate::model::diff::SectionDiff;
use crate::model::outcome::{Found, Take, UnknownFile};
use crate::model::run::drift::{Options, Report};
use crate::model::{PageName, render};
use crate::tools::store::PageStore;
use crate::tools::{
    CommitOptions, Declared, Error, Opened, Push, Result, Synced, Syncing, Workspace,
};

pub struct Session {
    pub project: Project,
    pub reads: Arc<Reads>,
    pub declared: Declared,
    /// The roots of the checkouts in other work trees, which the agent has worked in and left.
    pub left: Vec<PathBuf>,
    /// Whether a write has left the catalog and the copies to be renewed. That takes a scan of all
    /// files, and so does looking for a write's neighbours, so one scan serves both.
    pub is_renewal_due: AtomicBool,
}

impl Session {
    /// Renews the catalog and the copies before the reply, unless the call has done so.
    pub fn finish_call(&self) {
        if self.is_renewal_due.load(Relaxed) {
            after_write(&self.project).ok();
        }
    }

    /// Pulls a page that the agent read from the server, so that it can be changed.
    fn pull_if_read(&self, page: &PageName) -> Result<()> {
        self.reads.fetch_unpulled(&self.project, page, |path| pull_page(&self.project, path))
    }

    /// Makes sure that a page is here, and is the one that the agent knows by this name.
    fn prepare(&self, page: &PageName) -> Result<()> {
        self.pull_if_read(page)?;
        self.reads.check_name(&self.project, &*self.project.state()?, page)
    }

    /// Warnings of the pages that the agent wrote in another work tree, and that no push here sends.
    fn left_behind(&self) -> Vec<String> {
        let run = self.declared.run.as_deref().unwrap_or_default();
        let warning = |root: &PathBuf| {
            let drafts = Project::at(root).own_drafts(run).ok().filter(|it| !it.is_empty())?;
            let (drafts, root) = (Vec::from_iter(drafts).join(", "), root.display());
            Some(format!(
                "you wrote {drafts} in {root}, which you have left; 'ctx push' there shares that"
            ))
        };
        self.left.iter().filter_map(warning).collect()
    }
}

impl Workspace for Session {
    fn index(&self) -> Result<String> {
        Ok(Checkout::open(&self.project)?.catalog()?.index)
    }

    fn search(&self, query: &SearchQuery) -> Result<Found> {
        let found = search::search(&self.project, query, false)?;
        self.reads.elsewhere.note_hits(&found.hits);
        Ok(found)
    }

    fn open(&self, page: &PageName, at: Option<&str>) -> Result<Opened<'_>> {
        read::open(&self.project, page, at, &self.reads)
    }

    fn history(&self, page: &PageName, query: HistoryQuery) -> Result<(String, Vec<Commit>)> {
        let PageHistory { path, remote, .. } = PageHistory::of(&self.project, page)?;
        remote.history(&path, &query).map(|commits| (path, commits))
    }

    fn diff(&self, page: &PageName, query: DiffQuery) -> Result<(String, SectionDiff)> {
        let PageHistory { path, remote, .. } = PageHistory::of(&self.project, page)?;
        remote.diff(&path, &query).map(|diff| (path, diff))
    }

    fn evolution(&self, page: &PageName, query: EvolutionQuery) -> Result<Evolution> {
        let PageHistory { path, remote, .. } = PageHistory::of(&self.project, page)?;
        remote.evolution(&path, &query)
    }

    fn sections(&self, page: &PageName, query: SectionsQuery) -> Result<PageLineage> {
        PageHistory::of(&self.project, page)?.sections(&query)
    }

    fn changes(&self, query: ChangesQuery) -> Result<Changes> {
        search::changes(&self.project, query, &CommitFilter::default())
    }

    fn echoes(&self, request: &EchoRequest) -> Result<Vec<Echo>> {
        self.is_renewal_due.store(false, Relaxed);
        read::echoes::echoes(&self.project, request, || after_write(&self.project))
    }

    fn unknown_files(&self, page: &str, old: &str, new: &str) -> Vec<UnknownFile> {
        unknown_files(&self.project, [(page, new, || old.to_owned())])
    }

    fn page_store(&self, page: &PageName, _: &CommitOptions) -> Result<Box<dyn PageStore>> {
        self.pull_if_read(page)?;
        self.is_renewal_due.store(true, Relaxed);
        Ok(Box::new(CheckoutStore::for_agent(&self.project, self.reads.clone(), page)?))
    }

    fn pull_if_absent(&self, page: &PageName) -> Result<()> {
        if self.project.look_up(&page.slug, page.kind)?.is_none() {
            let path = read::find(&self.project, page)?.path;
            pull_page(&self.project, &path).ok();
        }
        Ok(())
    }

    fn packs(&self, limit: usize) -> Result<(Vec<PackSummary>, Result<Vec<PackSummary>>)> {
        let store = Store::near(&self.project.root)?;
        Ok((store.list(limit)?.0, team::list(&store, limit)))
    }

    fn run(&self, name: &str, step: Option<usize>) -> Result<String> {
        describe(&Store::near(&self.project.root)?, name, step)
    }

    fn drift(&self, packs: [&str; 2], options: &Options, verbose: bool) -> Result<Report> {
        compare(&Store::near(&self.project.root)?, packs, options, verbose)
    }

    fn checkout(&self) -> Result<&dyn Syncing> {
        Ok(self)
    }
}

impl Syncing for Session {
    fn status(&self) -> Result<String> {
        let status = status(&self.project, false)?;
        Ok(text::status(&status) + &warnings(&[status.warnings, self.left_behind()].concat()))
    }

    fn pull(&self, full: bool) -> Result<Synced> {
        let pulled = pull(&self.project, full, &|_| {})?;
        Ok(Synced { report: text::pulled(&pulled), conflicts: pulled.conflicts })
    }

    fn push(&self, push: Push) -> Result<Synced> {
        let Push { feature, tag, kind, message, resolved, page, .. } = push;
        let agent = declared::pusher(&self.declared, true);
        let selection = Selection { file: page, feature, tag, kind, agent, ..Selection::default() };
        let mut push = push::Push::prepare(&self.project, &selection, &resolved, false)?;
        if let Some(left_out) = push.plan.left_out.first().filter(|_| selection.file.is_some()) {
            return Err(Error::refused(left_out.reason.clone()));
        }
        push.plan.same.clear();
        push.plan.warnings.extend(self.left_behind());
        let preview = warnings(&push.plan.warnings) + &text::plan(&push.plan, |_| String::new());
        let outcome = push.send(
            Message { given: message.as_deref(), surface: "agent", declared: &self.declared },
            &|_| {},
        )?;
        let report = preview + &text::pushed(&outcome);
        if outcome.conflicts.is_empty() && !outcome.refused.is_empty() {
            return Err(Error::refused(format!("some pages could not be pushed\n{report}")));
        }
        Ok(Synced { report, conflicts: outcome.conflicts })
    }

    fn resolve(&self, page: &PageName, take: Take, parts: &[String]) -> Result<String> {
        self.prepare(page)?;
        Ok(text::resolution(&conflicts::resolve(&self.project, page, take, parts)?))
    }

    fn confirm(&self, page: &PageName, section: Option<&str>, gone: bool) -> Result<String> {
        self.prepare(page)?;
        Ok(text::confirmed(
            &confirm(&self.project, page, section, gone, self.declared.clone())?,
            "gone=true",
        ))
    }
}

fn warnings(warnings: &[String]) -> String {
    render::lines(warnings.iter().map(|warning| format!("warning: {warning}")))
}
