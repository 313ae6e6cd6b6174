use std::path::Path;
use std::time::{Duration, Instant};

use crate::support::{RepoApi, Server};

pub fn time(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

pub fn median(samples: impl IntoIterator<Item = Duration>) -> Duration {
    let mut samples = Vec::from_iter(samples);
    samples.sort();
    samples[samples.len() / 2]
}

pub fn median_of(runs: usize, mut work: impl FnMut()) -> Duration {
    median((0..runs).map(|_| time(&mut work)))
}

/// One read, to the last byte of its reply.
pub fn read(repo: &RepoApi, route: &str) -> Duration {
    time(|| assert_eq!(repo.get(route).status, 200, "{route}"))
}

/// A server, and a user who owns all that is imported through this.
pub struct Bench {
    pub server: Server,
    token: String,
}

impl Bench {
    pub fn start() -> Self {
        let server = Server::start();
        Self { token: server.add_user("bench").token, server }
    }

    pub fn import(&self, source: &Path, id: &str) {
        self.server.import(source, id);
        self.server.add_member(id, "bench", "owner");
    }

    pub fn repo(&self, id: &str) -> RepoApi {
        self.server.with_token(&self.token).repo(id)
    }

    /// Empties the server's caches. Reads of the page `other` then open its files and connection.
    pub fn afresh(&mut self, id: &str, other: &str) -> RepoApi {
        self.server.stop();
        self.server.restart();
        let repo = self.repo(id);
        for limit in 1..=8 {
            for route in ["history", "evolution", "sections"] {
                read(&repo, &format!("{route}/{other}?limit={limit}&blame=true"));
            }
            read(&repo, &format!("pages/{other}?at={}", repo.sha_of(other)));
        }
        repo
    }
}
