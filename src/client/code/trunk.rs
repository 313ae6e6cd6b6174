//! The project's main branch, which tells code that everyone has from code on one branch.

use super::WorkTree;
use crate::client::error::Result;
use crate::model::api::Trunk;
use crate::model::citation::name_hash;

/// What a main branch is called, if nothing names it.
pub const USUAL_MAIN_BRANCHES: [&str; 2] = ["main", "master"];

pub struct MainBranch {
    pub name: String,
    /// `None` if this clone has not fetched it.
    full_ref: Option<String>,
}

impl MainBranch {
    /// This clone's own branch by that name, which may be ahead of the remote's.
    pub fn local(&self) -> Self {
        Self { name: self.name.clone(), full_ref: Some(format!("refs/heads/{}", self.name)) }
    }

    /// Whether that is its name, with or without its remote's.
    pub fn is_called(&self, name: &str) -> bool {
        let remote = self.full_ref.as_ref().and_then(|it| it.strip_prefix("refs/remotes/"));
        self.name == name || remote.and_then(|it| it.split_once('/')).is_some_and(|it| it.1 == name)
    }

    /// As in `origin/main`.
    pub fn short_ref(&self) -> Option<&str> {
        self.full_ref.as_ref()?.splitn(3, '/').nth(2)
    }
}

impl WorkTree {
    /// The branch that is `named`, or else the remote's default, or else one with a usual name.
    ///
    /// The remote's copy is the one that everyone has, so a local one counts only for want of that.
    /// In a CI job's clone it never does, since a job may give any commit a local name.
    pub fn main_branch(&self, named: Option<String>, is_in_ci: bool) -> Option<MainBranch> {
        let remotes = self.git.text(&["remote"], "").ok()?;
        let remote = remotes.lines().min_by_key(|&name| (name != "origin", name != "upstream"));
        let shared = remote.map(|remote| format!("refs/remotes/{remote}/"));
        let default = || {
            let shared = shared.as_ref()?;
            let target = self.git.text(&["symbolic-ref", &format!("{shared}HEAD")], "").ok()?;
            target.trim().strip_prefix(shared).map(str::to_owned)
        };
        let named = named.or_else(default);
        let names = named.as_deref().map_or(USUAL_MAIN_BRANCHES.to_vec(), |name| vec![name]);

        let local = (remote.is_none() || !is_in_ci).then_some("refs/heads/");
        // The second is for a name such as `upstream/main`.
        let prefixes = [shared.as_deref(), Some("refs/remotes/"), local].into_iter().flatten();
        let refs =
            prefixes.flat_map(|at| names.iter().map(move |&name| (name, format!("{at}{name}"))));
        let refs = Vec::from_iter(refs);
        let mut question = vec!["for-each-ref", "--format=%(refname)"];
        question.extend(refs.iter().map(|(_, full_ref)| full_ref.as_str()));
        let there = self.git.text(&question, "").unwrap_or_default();
        if let Some((name, full_ref)) =
            refs.iter().find(|it| there.lines().any(|line| line == it.1))
        {
            return Some(MainBranch { name: (*name).into(), full_ref: Some(full_ref.clone()) });
        }
        named.map(|name| MainBranch { name, full_ref: None })
    }

    /// Whether the main branch has this tree's commit.
    pub fn is_on(&self, main: &MainBranch) -> bool {
        self.last_shared_with(main).is_some_and(|commit| Some(commit) == self.head)
    }

    /// The main branch's newest commit that this tree has.
    pub fn trunk(&self, main: &MainBranch) -> Option<(String, Trunk)> {
        let commit = self.last_shared_with(main)?;
        let trunk = Trunk { project: self.project(), time: self.time(&commit).ok()? };
        Some((commit, trunk))
    }

    /// Whether this is a shallow clone of that project, from after that commit. What the trunk had
    /// then, this tree has had too.
    pub fn is_cut_off_from(&self, trunk: &Trunk) -> bool {
        self.is_shallow && self.identity().1 >= trunk.time && self.may_be_of(trunk)
    }

    /// Whether nothing says that the trunk is another project's.
    pub fn may_be_of(&self, trunk: &Trunk) -> bool {
        trunk.project.is_none() || trunk.project == self.identity().0
    }

    /// The hash of its project's name, and the time of its last commit.
    pub fn identity(&self) -> &(Option<String>, i64) {
        self.identity.get_or_init(|| (self.project(), self.time(self.revision()).unwrap_or(0)))
    }

    /// The id of its first commit, which no renaming changes, and the time of its newest. That is
    /// never earlier than an ancestor's, whatever a committer's clock said.
    pub fn span(&self) -> Result<(String, i64)> {
        let log =
            self.git.text(&["rev-list", "--first-parent", "--timestamp", "HEAD", "--"], "")?;
        let commits = || log.lines().filter_map(|line| line.split_once(' '));
        let newest = commits().filter_map(|(time, _)| time.parse().ok()).max();
        Ok((commits().next_back().unwrap_or_default().1.to_owned(), newest.unwrap_or(0)))
    }

    /// `None` if the clone does not reach back to it.
    pub fn first_commit(&self) -> Option<&str> {
        let ask = || (!self.is_shallow).then(|| self.span().ok())?.map(|(first, _)| first);
        self.first_commit.get_or_init(ask).as_deref()
    }

    fn last_shared_with(&self, main: &MainBranch) -> Option<String> {
        self.fork(self.revision(), main.full_ref.as_ref()?)
    }

    /// A fork, and any way of reaching a host, gives the same.
    fn project(&self) -> Option<String> {
        let url = self.git.text(&["remote", "get-url", "origin"], "").ok()?.to_lowercase();
        let url = url.trim().trim_end_matches(".git").trim_end_matches('/');
        url.rsplit(['/', ':']).next().map(name_hash)
    }

    /// In Unix seconds.
    pub fn time(&self, commit: &str) -> Result<i64> {
        Ok(self.time_after(commit, 0)?.unwrap_or(0))
    }

    /// The time of the next commit in a commit's log, once this many are skipped. `None` if it has no more.
    pub(super) fn time_after(&self, commit: &str, skipped: usize) -> Result<Option<i64>> {
        let skip = format!("--skip={skipped}");
        let line = self.git.text(&["rev-list", "--timestamp", "-1", &skip, commit, "--"], "")?;
        Ok(line.split(' ').next().and_then(|time| time.parse().ok()))
    }
}
