//! The other repos that a project also reads. They are on the project's own server, and have no
//! checkout here: `ctx` keeps none of their text.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::connect;
use crate::client::checkout::{Project, SHARED_FILE};
use crate::client::error::{Error, Kind, Result};
use crate::client::remote::{Remote, ServerPage};
use crate::model::api::{Code, Use};
use crate::model::{PageName, PagePath, RepoId};

const FINDING_PATIENCE: Duration = Duration::from_secs(10);

/// A page that is named as `REPO:NAME`.
pub struct OtherPage {
    pub remote: Remote,
    /// Without the repo.
    pub name: PageName,
}

impl OtherPage {
    /// `None` if the name is one for the project's own repo.
    pub fn named(project: &Project, page: &PageName) -> Result<Option<Self>> {
        let Some((repo, slug)) = split(project, page)? else { return Ok(None) };
        let remote = Remote { server: connect::server(&project.settings()?)?, repo };
        Ok(Some(Self { remote, name: PageName { slug: slug.into(), kind: page.kind } }))
    }

    /// The path of the page that has the name now.
    pub fn live_path(&self) -> Result<Option<String>> {
        let ([likely, _], remote) = (self.name.paths(), &self.remote);
        // A hit gives the whole path, which needs no list of the pages.
        if let [path] = &likely[..]
            && self.explained(remote.page(path, None, Some(FINDING_PATIENCE)))?.is_some()
        {
            return Ok(Some(path.clone()));
        }
        let pages = self.explained(remote.pages(None, FINDING_PATIENCE))?.pages;
        Ok(self.name.find(pages.iter().map(|page| page.path.as_str()))?)
    }

    /// A page that has been deleted goes by its whole path.
    pub fn path(&self) -> Result<PagePath> {
        let path = self.live_path()?.unwrap_or_else(|| self.name.slug.clone());
        path.parse().map_err(|_| self.not_found())
    }

    /// Its path with the repo, and its text now or as of a commit.
    pub fn show(&self, project: &Project, at: Option<&str>) -> Result<(PagePath, String)> {
        let (path, at) = (self.path()?, at.filter(|at| *at != "server"));
        let page = self.explained(self.remote.page(&path, at.map(Into::into), None))?;
        let ServerPage { text, .. } = page.ok_or_else(|| self.not_found())?;
        if at.is_none() {
            project.note_use_of(Some(&self.remote.repo), &Use::read_whole(path.clone()));
        }
        Ok((path.in_repo(&self.remote.repo), text))
    }

    fn not_found(&self) -> Error {
        Error::not_found(format!("{:?} not found in {}", self.name.slug, self.remote.repo))
            .hint("check the spelling, or search for the page")
    }

    fn explained<T>(&self, answer: Result<T>) -> Result<T> {
        answer.map_err(|error| explained(&self.remote.repo, error))
    }
}

/// The other repo that a name starts with, and the rest of it.
///
/// A page's name may have a colon too. But once a project has other repos, a name that only looks
/// like one of theirs is refused, or a slip would put text that was meant for another repo in this one.
pub fn split<'p>(project: &Project, page: &'p PageName) -> Result<Option<(RepoId, &'p str)>> {
    let parts = page.slug.split_once(':').filter(|(_, rest)| !rest.starts_with(' '));
    let Some((Ok(repo), rest)) = parts.map(|(repo, rest)| (repo.parse::<RepoId>(), rest)) else {
        return Ok(None);
    };
    let (used, unused) = (project.settings()?.other_repos(), unused(project));
    if used.contains(&repo) {
        return Ok(Some((repo, rest)));
    } else if used.is_empty() && unused.is_empty()
        || project.look_up(&page.slug, page.kind)?.is_some()
    {
        return Ok(None);
    }
    Err(Error::not_found(format!("{repo} is not among this checkout's other repos"))
        .hint("'ctx remote also' lists them; the project's own pages are named without a repo"))
}

pub fn no_move_between_repos() -> Error {
    Error::refused("a page cannot move to another repo").hint("write it there, then delete it")
}

/// Those that the committed file names, and that this checkout does not use. As with its own repo,
/// it keeps to those that it began with: a branch could otherwise have any of the person's repos read.
pub fn unused(project: &Project) -> Vec<RepoId> {
    let mut named =
        project.shared_config().ok().and_then(|it| it.other_repos()).unwrap_or_default();
    if let Some(Ok(settings)) = (!named.is_empty()).then(|| project.settings()) {
        let (own, used) = (settings.repo_id(), settings.other_repos());
        named.retain(|repo| own.as_deref() != Some(repo.as_str()) && !used.contains(repo));
    }
    named
}

/// How this checkout's list differs from the committed one, and what to do about it.
pub fn reminders(project: &Project) -> Vec<String> {
    let used = project.settings().map(|it| it.other_repos()).unwrap_or_default();
    let named = project.shared_config().ok().and_then(|it| it.other_repos()).unwrap_or_default();
    let dropped = used.iter().filter(|repo| !named.contains(repo)).map(|repo| {
        format!("{SHARED_FILE} no longer names {repo}; run 'ctx remote also --remove {repo}'")
    });
    unused(project).iter().map(how_to_use).chain(dropped).collect()
}

/// What to say of one that is unused.
pub fn how_to_use(repo: &RepoId) -> String {
    format!(
        "{SHARED_FILE} also names {repo}, which this checkout uses after 'ctx remote also {repo}'"
    )
}

/// In the server's own words, less the advice that fits only the project's own repo.
pub fn explained(repo: &RepoId, error: Error) -> Error {
    let is_renamed = error.has_code(Code::RepoRenamed);
    let error = error.in_plain_words();
    let cause = error.message.split("; run 'ctx remote").next().unwrap_or_default();
    let hint = error.hint.clone().filter(|_| error.kind != Kind::NotFound && !is_renamed);
    Error { message: format!("{repo}: {cause}"), hint, ..error }
}

/// One question to each of the other repos, on threads of their own, while the caller asks the project's.
pub struct Asking<T> {
    repos: Vec<RepoId>,
    answers: mpsc::Receiver<(usize, Result<T>)>,
    started: Instant,
    patience: Duration,
}

impl<T: Send + 'static> Asking<T> {
    /// `own` is the project's repo, whose server and token are the only ones used. Without it,
    /// nobody is asked.
    pub fn start(
        project: &Project,
        own: Option<&Remote>,
        patience: Duration,
        ask: impl Fn(&Remote) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let repos = own.and_then(|_| Some(project.settings().ok()?.other_repos()));
        let (repos, ask, (sender, answers)) =
            (repos.unwrap_or_default(), Arc::new(ask), mpsc::channel());
        let remotes = repos
            .iter()
            .filter_map(|repo| Some(Remote { server: own?.server.clone(), repo: repo.clone() }));
        for (place, remote) in remotes.enumerate() {
            let (ask, sender) = (ask.clone(), sender.clone());
            thread::spawn(move || sender.send((place, ask(&remote))).ok());
        }
        Self { repos, answers, started: Instant::now(), patience }
    }

    /// The answers in the order of the list, and why each that is missing is so. The caller has the
    /// project's own answer by now, so a repo that is slow gets only a part of the time that is left.
    pub fn finish(self) -> (Vec<(RepoId, T)>, Vec<Error>) {
        let deadline = (self.started + self.patience).min(Instant::now() + self.patience / 4);
        let late = || Err(Error::network("no answer in time"));
        let mut outcomes = Vec::from_iter(self.repos.iter().map(|_| late()));
        let time_left = || deadline.saturating_duration_since(Instant::now());
        while let Ok((place, outcome)) = self.answers.recv_timeout(time_left()) {
            outcomes[place] = outcome;
        }
        let (mut answers, mut failures) = (Vec::new(), Vec::new());
        for (repo, outcome) in self.repos.into_iter().zip(outcomes) {
            match outcome {
                Ok(answer) => answers.push((repo, answer)),
                Err(error) => failures.push(explained(&repo, error)),
            }
        }
        (answers, failures)
    }
}
