//! A checkout as the store of a write, by a tool or a command. The change is local until it is pushed.

use std::sync::Arc;

use super::arrange;
use crate::client::checkout::{Checkout, Project, Step, Working};
use crate::client::ops::read::reads::Reads;
use crate::client::ops::{connect, others, read};
use crate::model::api::{Commit, EvolutionEntry, EvolutionQuery, HistoryQuery};
use crate::model::{CommitName, PageName, PagePath, Sha, file_name_of, fold};
use crate::tools::store::{Action, Loaded, Named, PageStore, Plan, Purpose, Stored};
use crate::tools::{Error, Result};

/// Holds the checkout's lock until it is dropped.
pub struct CheckoutStore {
    checkout: Checkout,
    reads: Arc<Reads>,
    /// The file as it was loaded. If it has changed since, it is left alone.
    file: Option<Working>,
    renews_catalog: bool,
}

impl CheckoutStore {
    /// For a person's command, which rests on no read.
    pub fn open(project: &Project) -> Result<Self> {
        Checkout::open(project).map(Self::for_person)
    }

    /// The same for a command that changes only the text of this page.
    pub fn open_narrow(project: &Project, page: &PageName) -> Result<Self> {
        let file = || Some(vec![project.resolve(&page.slug, page.kind).ok()?.path]);
        Checkout::open_narrow(project, file).map(Self::for_person)
    }

    fn for_person(checkout: Checkout) -> Self {
        Self { checkout, reads: Arc::default(), file: None, renews_catalog: true }
    }

    /// For an agent that means to change `page`. Its call must end with [`after_write`].
    pub fn for_agent(project: &Project, reads: Arc<Reads>, page: &PageName) -> Result<Self> {
        let checkout = Checkout::open(project)?;
        reads.check_name(project, &checkout.state, page)?;
        Ok(Self { checkout, reads, file: None, renews_catalog: false })
    }

    fn project(&self) -> &Project {
        &self.checkout.project
    }
}

/// Renews the catalog and the copies of unpushed pages, and returns those pages.
pub fn after_write(project: &Project) -> Result<Vec<[(PagePath, String); 2]>> {
    let mut checkout = Checkout::open_to_scan(project)?;
    let scan = checkout.scan()?;
    // The page is written all the same, and the next pull says what is wrong.
    project.renew_catalog(&scan).ok();
    read::search::unpushed_in(project, &checkout.state, &scan)
}

impl PageStore for CheckoutStore {
    fn user(&self) -> Result<(String, String)> {
        let author = self.project().settings()?.author();
        Ok((author.user_name, author.user_email))
    }

    fn look_up(&self, page: &PageName) -> Result<Option<Named>> {
        self.project().look_up(&page.slug, page.kind)
    }

    fn locate(&self, page: &PageName, at: Option<&str>) -> Result<Named> {
        match at {
            Some(at) => read::find_at(self.project(), page, at),
            None => self.project().resolve(&page.slug, page.kind),
        }
    }

    fn place(&self, name: &PageName, from: Option<&str>) -> Result<String> {
        if others::split(self.project(), name)?.is_some() {
            return Err(others::no_move_between_repos());
        }
        let known = self.project().page_name(&name.slug, name.kind);
        let path = known.place_from(from, |folder| self.checkout.state.has_pages_in(folder))?;
        // Where case is ignored, a new spelling of the file's name leads to the page that is moved.
        let typed = name.slug.rsplit(['/', '\\']).next().unwrap_or_default();
        let own = file_name_of(&path);
        let is_respelt = from == Some(&path) && fold(typed) == fold(own);
        Ok(if is_respelt { format!("{}{typed}", &path[..path.len() - own.len()]) } else { path })
    }

    fn load(&mut self, path: &str, purpose: Purpose) -> Result<Loaded> {
        let file = self.file.insert(self.checkout.project.existing_page(path)?);
        if purpose == Purpose::Replace {
            self.reads.elsewhere.check_not_mistaken(path)?;
        }
        Ok(Loaded {
            bytes: file.bytes.clone(),
            seen: self.reads.seen_of(&self.checkout.state, path),
        })
    }

    fn store(&mut self, Plan { path, action, known, .. }: Plan) -> Result<Stored> {
        let (checkout, reads, file) = (&mut self.checkout, &self.reads, self.file.as_ref());
        let (old, mut stored) = (file.map(|file| file.digest), Stored::default());
        let mut new_path = path.to_owned();
        match action {
            Action::Create(text) => {
                reads.elsewhere.note_own(path);
                stored.revives = reads.is_deleted(&checkout.state, path);
                checkout.apply_one(Step::write(path, None, text))?;
            }
            Action::Add(text) => checkout.apply_one(Step::write(path, old, text))?,
            Action::Replace(text) => {
                stored.kept = checkout.keep_unpushed(file, Some(&text))?;
                checkout.apply_one(Step::write(path, old, text))?;
            }
            Action::Restore(text, intent) => {
                stored.kept = arrange::restore(checkout, path, file, text, intent)?;
                if file.is_none() {
                    reads.release(path, None);
                }
            }
            Action::Delete => {
                stored.kept = arrange::remove(checkout, &[(path, file)])?.pop().flatten();
                reads.release(path, None);
            }
            Action::Move { to, text } => {
                arrange::rename(checkout, path, &to)?;
                let renamed_fields = text.map(|text| Step::write(&to, old, text));
                checkout.apply_one(renamed_fields.unwrap_or_default())?;
                reads.release(path, Some(&to));
                new_path = to;
            }
        }
        reads.writer.claim(checkout, &new_path);
        if let Some(known) = known {
            reads.note(&checkout.state, path, path, known);
        }
        if self.renews_catalog {
            checkout.renew_catalog()?;
        }
        Ok(stored)
    }

    fn past_version(&self, path: &str, at: Option<&str>) -> Result<(String, Option<Sha>)> {
        let state = &self.checkout.state;
        // The entry at this path may be that of a page which has been moved away.
        if at.is_none() && state.owner_of(path).is_none() {
            return Err(Error::not_found(format!("{path} has never been synced")));
        }
        let page = read::version(self.project(), state.path_on_server(path), at.unwrap_or("base"))?;
        let names_commit = at.is_some_and(|at| CommitName::from(at).is_well_formed());
        Ok((page.text, names_commit.then_some(page.sha)))
    }

    fn history(&self, path: &str, query: &HistoryQuery) -> Result<Vec<Commit>> {
        let path = self.checkout.state.path_on_server(path);
        connect::remote(self.project())?.history(path, query)
    }

    fn evolution(
        &self,
        path: &str,
        query: &EvolutionQuery,
        take: &mut dyn FnMut(Vec<EvolutionEntry>),
    ) -> Result<()> {
        let path = self.checkout.state.path_on_server(path);
        take(connect::remote(self.project())?.evolution(path, query)?.entries);
        Ok(())
    }
}
