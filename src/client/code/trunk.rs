//! The project's main branch, which tells code that everyone has from code on one branch.

use super::WorkTree;
use crate::client::error::Result;
use crate::model::api::Trunk;
use crate::model::citation::name_hash;

const NAMES: [&str; 5] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
];

impl WorkTree {
    /// Its newest commit that this tree has. `None` if no branch has a usual name.
    pub fn trunk(&self) -> Option<(String, Trunk)> {
        let base = |name: &&str| self.git.text(&["merge-base", "HEAD", name], "").ok();
        let commit = NAMES.iter().find_map(base)?.trim().to_owned();
        let trunk = Trunk { project: self.project(), time: self.time(&commit).ok()? };
        Some((commit, trunk))
    }

    /// Whether this is a shallow clone of that project, from after that commit. What the trunk had
    /// then, this tree has had too.
    pub fn is_cut_off_from(&self, trunk: &Trunk) -> bool {
        self.is_shallow && {
            let (project, time) = self.identity();
            *time >= trunk.time && (trunk.project.is_none() || trunk.project == *project)
        }
    }

    /// The hash of its project's name, and the time of its last commit.
    pub fn identity(&self) -> &(Option<String>, i64) {
        self.identity.get_or_init(|| (self.project(), self.time("HEAD").unwrap_or(0)))
    }

    /// A fork, and any way of reaching a host, gives the same.
    fn project(&self) -> Option<String> {
        let url = self.git.text(&["remote", "get-url", "origin"], "").ok()?.to_lowercase();
        let url = url.trim().trim_end_matches(".git").trim_end_matches('/');
        url.rsplit(['/', ':']).next().map(name_hash)
    }

    fn time(&self, commit: &str) -> Result<i64> {
        let line = self.git.text(&["rev-list", "--timestamp", "-1", commit, "--"], "")?;
        Ok(line.split(' ').next().and_then(|time| time.parse().ok()).unwrap_or(0))
    }
}
