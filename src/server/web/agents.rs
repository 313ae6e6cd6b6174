//! Where the name of the agent behind a commit leads.

use std::collections::{BTreeSet, HashMap};

use super::links::Links;
use crate::model::api::Commit;
use crate::server::service::RepoAccess;

/// How many runs' packs one view looks for.
const MAX_RUNS: usize = 200;

/// The URL of each run that has been shared, by its id.
#[derive(Default)]
pub struct SharedRuns(HashMap<String, String>);

impl SharedRuns {
    pub async fn of(repo: &RepoAccess, to: &Links, commits: Vec<&Commit>) -> Self {
        let runs = BTreeSet::from_iter(commits.iter().filter_map(|it| it.provenance.run.as_ref()));
        let mut urls = HashMap::new();
        for run in runs.into_iter().take(MAX_RUNS) {
            urls.extend(
                repo.pack_of_run(run).await.map(|pack| (run.clone(), to.run(&pack.short()))),
            );
        }
        Self(urls)
    }

    pub fn url(&self, commit: &Commit) -> Option<&String> {
        self.0.get(commit.provenance.run.as_ref()?)
    }
}
