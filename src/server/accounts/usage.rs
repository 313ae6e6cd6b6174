//! The stored counts of use. Changes to them wait in memory, as activity does.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sqlx::{Connection, SqliteConnection};

use super::{Accounts, now};
use crate::model::RepoId;
use crate::server::blocking::to_completion;
use crate::server::error::Result;

pub const DAY_SECONDS: i64 = 24 * 60 * 60;
/// Before today.
pub const KEPT_DAYS: i64 = 90;
/// Of one repo's counts. Past it, the oldest days go.
const MAX_ROWS: i64 = 500_000;
/// Past this many changes, new counts are dropped while the database cannot take them.
const MAX_WAITING: usize = 200_000;
/// In one transaction, for which other writes wait.
const CHANGES_AT_ONCE: usize = 500;

/// Days since 1970, in UTC.
pub type Day = i64;

pub fn today() -> Day {
    now() / DAY_SECONDS
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub briefed: u32,
    pub found: u32,
    pub read: u32,
}

impl Counts {
    pub fn add(&mut self, more: Self) {
        self.briefed = self.briefed.saturating_add(more.briefed);
        self.found = self.found.saturating_add(more.found);
        self.read = self.read.saturating_add(more.read);
    }

    pub fn total(self) -> u32 {
        self.briefed.saturating_add(self.found).saturating_add(self.read)
    }
}

#[derive(Clone)]
pub enum UseChange {
    /// An empty heading stands for the page.
    Counted {
        path: String,
        heading: String,
        counts: Counts,
    },
    /// So many briefings, searches and reads happened.
    Happened(Counts),
    /// What a deleted page has left under the new path goes.
    Moved {
        from: String,
        to: String,
    },
    Renamed {
        path: String,
        from: String,
        to: String,
    },
    /// The moves and renames up to this commit have been made.
    NamedAt(i64),
    Searched {
        text: String,
        times: u32,
    },
    Forgot {
        text: String,
    },
}

/// One repo's sums over the days that are kept.
#[derive(Default)]
pub struct StoredUse {
    /// The day on which counting began, if it has gone on since and nothing has been dropped.
    pub since: Option<Day>,
    pub named_at: Option<i64>,
    pub counts: Vec<(String, String, u32, u32, u32)>,
    /// Each with how often it was made, and when last.
    pub searches: Vec<(String, u32, Day)>,
    /// Briefings and reads.
    pub days: Vec<(Day, u32, u32)>,
}

#[derive(Default)]
pub(super) struct Unsaved {
    changes: Mutex<Vec<(RepoId, Day, UseChange)>>,
    /// The day on which old counts were last dropped. It is held while changes are stored.
    tidied_on: tokio::sync::Mutex<Day>,
}

impl Accounts {
    /// Notes from when on nothing has gone uncounted.
    pub async fn set_counting(&self, is_on: bool) -> Result<()> {
        let query = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM use_counting)");
        let was_on: bool = query.fetch_one(&mut *self.db.reader().await?).await?;
        if was_on != is_on {
            let change = sqlx::query(
                "DELETE FROM use_counting; INSERT INTO use_counting SELECT ?1 WHERE ?2",
            );
            self.db.write(change.bind(today()).bind(is_on)).await?;
        }
        Ok(())
    }

    /// A repo is named by its folder, here and below.
    pub fn change_use(&self, folder: &RepoId, day: Day, changes: Vec<UseChange>) {
        let mut waiting = self.uses.changes.lock();
        for change in changes {
            use UseChange::{Counted, Happened, Searched};
            let only_adds = matches!(change, Counted { .. } | Happened(_) | Searched { .. });
            if !only_adds || waiting.len() < MAX_WAITING {
                waiting.push((folder.clone(), day, change));
            }
        }
    }

    /// Stores the changes made so far. After a failure they wait for the next try.
    pub async fn flush_use(self: &Arc<Self>) -> Result<()> {
        let accounts = self.clone();
        // A task of its own: cancelled after a commit, it would store the same counts again.
        to_completion(async move { accounts.store_use().await }).await
    }

    async fn store_use(&self) -> Result<()> {
        let mut tidied_on = self.uses.tidied_on.lock().await;
        let mut left = self.uses.changes.lock().len();
        while left > 0 {
            let changes = self.uses.changes.lock()[..left.min(CHANGES_AT_ONCE)].to_vec();
            let (mut tx, mut erased) = (self.db.begin().await?, HashMap::new());
            for (folder, day, change) in &changes {
                if !erased.contains_key(folder) {
                    erased.insert(folder, is_erased(&mut tx, folder).await?);
                }
                if !erased[folder] {
                    store(&mut tx, folder, *day, change).await?;
                }
            }
            tx.commit().await?;
            self.uses.changes.lock().drain(..changes.len());
            left -= changes.len();
        }
        if *tidied_on != today() {
            self.drop_old_use(MAX_ROWS).await?;
            *tidied_on = today();
        }
        Ok(())
    }

    async fn drop_old_use(&self, max_rows: i64) -> Result<()> {
        let tidy = sqlx::query(
            "INSERT INTO use_repos (folder, first_day)
             SELECT folder, max(day) + 1 FROM (
                 SELECT folder, day, sum(count(*)) OVER (PARTITION BY folder ORDER BY day DESC) AS total
                 FROM use_counts WHERE day >= ?1 GROUP BY folder, day
             ) WHERE total > ?2 GROUP BY folder ON CONFLICT DO UPDATE SET first_day = excluded.first_day;
             DELETE FROM use_counts
             WHERE day < ?1 OR day < (SELECT first_day FROM use_repos r WHERE r.folder = use_counts.folder);
             DELETE FROM use_days WHERE day < ?1;
             DELETE FROM use_searches WHERE day < ?1",
        );
        self.db.write(tidy.bind(today() - KEPT_DAYS).bind(max_rows)).await?;
        Ok(())
    }

    /// Leaves out the changes that are still waiting.
    pub async fn stored_use(&self, folder: &RepoId) -> Result<StoredUse> {
        let (mut reader, first) = (self.db.reader().await?, today() - KEPT_DAYS);
        let mut tx = reader.begin().await?;
        let state = sqlx::query_as(
            "SELECT max((SELECT since_day FROM use_counting), coalesce(u.first_day, 0), r.created_at / ?2),
                    u.named_at
             FROM repos r LEFT JOIN use_repos u ON u.folder = ?1 WHERE r.id = ?1",
        );
        let state = state.bind(folder).bind(DAY_SECONDS).fetch_optional(&mut *tx).await?;
        let (since, named_at) = state.unwrap_or_default();
        let counts = sqlx::query_as(
            "SELECT path, heading, min(sum(briefed), ?3), min(sum(found), ?3), min(sum(read), ?3)
             FROM use_counts WHERE folder = ?1 AND day >= ?2 GROUP BY path, heading",
        );
        let counts = counts.bind(folder).bind(first).bind(u32::MAX).fetch_all(&mut *tx).await?;
        let searches = sqlx::query_as(
            "SELECT text, min(sum(times), ?3), max(day) FROM use_searches
             WHERE folder = ?1 AND day >= ?2 GROUP BY text",
        );
        let searches = searches.bind(folder).bind(first).bind(u32::MAX).fetch_all(&mut *tx).await?;
        let days = sqlx::query_as(
            "SELECT day, min(briefings, ?2), min(reads, ?2) FROM use_days WHERE folder = ?1",
        );
        let days = days.bind(folder).bind(u32::MAX).fetch_all(&mut *tx).await?;
        tx.rollback().await?;
        Ok(StoredUse { since, named_at, counts, searches, days })
    }
}

async fn is_erased(db: &mut SqliteConnection, folder: &RepoId) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT EXISTS (SELECT 1 FROM repos old JOIN repos r ON r.id = coalesce(old.renamed_to, old.id)
                        WHERE old.id = ? AND r.erased)",
    );
    query.bind(folder).fetch_one(db).await
}

/// For a repo that is being erased, by its present id.
pub(super) async fn erase(db: &mut SqliteConnection, id: &RepoId) -> sqlx::Result<()> {
    let folder = sqlx::query_scalar("SELECT coalesce(folder, id) FROM repos WHERE id = ?");
    let folder: String = folder.bind(id).fetch_one(&mut *db).await?;
    let erase = sqlx::query(
        "DELETE FROM use_repos WHERE folder = ?1; DELETE FROM use_counts WHERE folder = ?1;
         DELETE FROM use_days WHERE folder = ?1; DELETE FROM use_searches WHERE folder = ?1",
    );
    erase.bind(folder).execute(db).await.map(drop)
}

async fn store(
    db: &mut SqliteConnection,
    folder: &RepoId,
    day: Day,
    change: &UseChange,
) -> sqlx::Result<()> {
    let query = |sql: &'static str| sqlx::query(sql).bind(folder).bind(day);
    let query = match change {
        UseChange::Counted { path, heading, counts } => query(
            "INSERT INTO use_counts VALUES (?1, ?3, ?4, ?2, ?5, ?6, ?7) ON CONFLICT DO UPDATE
             SET briefed = briefed + ?5, found = found + ?6, read = read + ?7",
        )
        .bind(path)
        .bind(heading)
        .bind(counts.briefed)
        .bind(counts.found)
        .bind(counts.read),
        UseChange::Happened(counts) => query(
            "INSERT INTO use_days VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
             SET briefings = briefings + ?3, reads = reads + ?4",
        )
        .bind(counts.briefed)
        .bind(counts.read),
        UseChange::Moved { from, to } => query(
            "DELETE FROM use_counts WHERE folder = ?1 AND path = ?4;
             UPDATE use_counts SET path = ?4 WHERE folder = ?1 AND path = ?3",
        )
        .bind(from)
        .bind(to),
        UseChange::Renamed { path, from, to } => query(
            "UPDATE OR REPLACE use_counts SET heading = ?5 WHERE folder = ?1 AND path = ?3 AND heading = ?4",
        )
        .bind(path)
        .bind(from)
        .bind(to),
        UseChange::NamedAt(seq) => query(
            "INSERT INTO use_repos (folder, named_at) VALUES (?1, ?3) ON CONFLICT DO UPDATE SET named_at = ?3",
        )
        .bind(seq),
        UseChange::Searched { text, times } => query(
            "INSERT INTO use_searches VALUES (?1, ?3, ?2, ?4) ON CONFLICT DO UPDATE SET times = times + ?4",
        )
        .bind(text)
        .bind(times),
        UseChange::Forgot { text } => {
            query("DELETE FROM use_searches WHERE folder = ?1 AND text = ?3").bind(text)
        }
    };
    query.execute(db).await.map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::data_root::DataRoot;

    #[tokio::test]
    async fn a_repo_with_too_many_counts_loses_its_oldest_days_and_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let root = DataRoot::open(folder.path().join("data")).unwrap();
        let accounts = Arc::new(Accounts::open(&root).await.unwrap());
        let [big, small] = ["big", "small"].map(|id| id.parse::<RepoId>().unwrap());
        for (repo, days) in [(&big, 5), (&small, 3)] {
            accounts.add_repo(repo, None, None, async { Ok(()) }).await.unwrap();
            for age in 0..days {
                let counts = Counts { read: 1, ..Counts::default() };
                let read = UseChange::Counted { path: "a.md".into(), heading: "".into(), counts };
                accounts.change_use(repo, today() - age, vec![read]);
            }
        }
        let long_ago = "UPDATE repos SET created_at = 0; INSERT INTO use_counting VALUES (0)";
        accounts.db.write(sqlx::query(long_ago)).await.unwrap();
        accounts.flush_use().await.unwrap();
        accounts.drop_old_use(3).await.unwrap();
        for (repo, since) in [(&big, today() - 2), (&small, 0)] {
            let stored = accounts.stored_use(repo).await.unwrap();
            assert_eq!((stored.counts[0].4, stored.since), (3, Some(since)));
        }
    }
}
