//! The commits in which a work tree differs from the kept commit, with which the kept log is adjusted.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::client::code::WorkTree;
use crate::client::code::log::Log;
use crate::client::files::git::Git;
use crate::model::folders_above;

/// Past this many, the kept log saves little.
const MAX_COMMITS: usize = 2000;

#[derive(Default)]
pub struct Difference {
    /// The kept commit.
    pub from: String,
    /// The commits that only the kept one has.
    dropped: HashSet<String>,
    /// What the commits that only the tree has did to all files.
    added: Log,
    /// Past a merge, git may walk commits in another order if their times are equal or out of order.
    has_merges: bool,
}

impl Difference {
    /// `None` if the two are far apart, or git no longer has the kept commit. A caller with no time
    /// limit, such as a check, needs git's exact order, and so also gets `None` past a merge.
    pub fn between(kept: &str, tree: &WorkTree) -> Option<Self> {
        let mut difference = Self { from: kept.to_owned(), ..Self::default() };
        if kept == tree.revision() {
            return Some(difference);
        }
        let (range, most) = (format!("{kept}...{}", tree.revision()), format!("-{MAX_COMMITS}"));
        let question = ["rev-list", "--left-right", "--parents", &most, &range, "--"];
        // Git lists a small difference quickly. If it does not, the reader needs the time for the log.
        let patience = tree.git.patience.map(|it| it / 4 + tree.time_to_start * 4);
        let git = Git { folder: tree.git.folder.clone(), patience };
        let (commits, is_cut) = git.start_of(&question).ok()?;
        if is_cut || commits.lines().count() == MAX_COMMITS {
            return None;
        }
        // Each line has a commit, marked with its side, and then its parents.
        let ids = commits.lines().filter_map(|line| line.strip_prefix('<')?.split(' ').next());
        difference.dropped = ids.map(str::to_owned).collect();
        difference.has_merges = commits.lines().any(|line| line.split(' ').count() > 2);
        if difference.has_merges && tree.git.patience.is_none() {
            return None;
        }
        difference.added = tree.timed_log(&[], &[&format!("^{kept}"), tree.revision()]).ok()?;
        difference.added.cut_at.is_none().then_some(difference)
    }

    /// Adjusts the kept log of these files and folders. `None` if a merge brought a change that is no
    /// newer than the file's last kept one, since only git's own walk gives their order.
    pub fn apply(&self, mut log: Log, paths: &BTreeSet<&str>) -> Option<Log> {
        log.retain(|change| !self.dropped.contains(&change.commit));
        let is_named = |path: &str| folders_above(path).chain([path]).any(|it| paths.contains(it));
        for (path, added) in self.added.files.iter().filter(|(path, _)| is_named(path)) {
            let kept = log.files.entry(path.clone()).or_default();
            let ends = kept.first().zip(added.last());
            if self.has_merges && ends.is_some_and(|(kept, added)| kept.time >= added.time) {
                return None;
            }
            kept.splice(..0, added.iter().cloned());
        }
        Some(log)
    }
}
