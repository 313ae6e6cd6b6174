//! Looking up a repo's commits.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::sqlite::SqliteRow;
use sqlx::{Decode, Row, Sqlite, Type};

use super::{Position, RepoIndex, Result, Seq, from_json};
use crate::model::api::{Commit, CommitFilter, Provenance};
use crate::model::{Sha, fold};
use crate::server::sqlite::from_row;
use crate::server::store::Purge;

pub const HEAD: &str = "SELECT seq, sha FROM commits WHERE repo = ? ORDER BY seq DESC LIMIT 1";

const BY_SHA: &str = "
    SELECT seq, sha FROM commits WHERE repo = ?1 AND sha BETWEEN ?2 AND ?3
    UNION ALL
    SELECT c.seq, c.sha FROM former_shas f CROSS JOIN commits c ON c.repo = ?1 AND c.seq = f.seq
    WHERE f.repo = ?1 AND f.sha BETWEEN ?2 AND ?3 LIMIT 2";
const PURGES: &str =
    "SELECT seq, purge FROM commits INDEXED BY purges WHERE repo = ? AND purge IS NOT NULL";
const FOREIGN: &str =
    "SELECT 1 FROM commits INDEXED BY foreign_commits WHERE repo = ? AND is_foreign LIMIT 1";

const BY_PUSH_ID: &str = "
    SELECT seq, sha FROM commits INDEXED BY commits_by_push_id WHERE repo = ? AND push_id = ? LIMIT 1";

// Times need not rise, so this is the commit before the earliest that is recent enough, but for those
// whose clock was ahead: see `RESUMPTION`. One that was authored after it was committed goes by the next.
const BEFORE_TIME: &str = "
    SELECT seq, sha FROM commits WHERE repo = ?1 AND seq < coalesce((
        SELECT min(seq) FROM commits c INDEXED BY commits_by_time
        WHERE repo = ?1 AND time >= ?2 AND (seq > ?3 OR time <= ?4) AND (time <= committed OR NOT EXISTS (
            SELECT 1 FROM commits WHERE repo = ?1 AND seq = c.seq + 1 AND +time < ?2
        ))
    ), 1 << 62) ORDER BY seq DESC LIMIT 1";

// The commit made most shortly before a time, and when the history next reaches that time. A commit
// that comes before the first and claims to be later than the second had a clock that was ahead.
const RESUMPTION: &str = "
    SELECT seq, coalesce((
        SELECT committed FROM commits WHERE repo = ?1 AND seq > c.seq AND +committed >= ?2 ORDER BY seq LIMIT 1
    ), unixepoch()) AS resumed
    FROM commits c INDEXED BY commits_by_committed WHERE repo = ?1 AND committed < ?2
    ORDER BY committed DESC, seq DESC LIMIT 1";

// SQLite folds only ASCII, so any other name passes.
const TIMELINE: &str = "
    SELECT sha, author, email, time, subject, provenance, seq FROM commits
    WHERE repo = ?1 AND seq BETWEEN ?2 AND ?3 AND NOT only_pictures
      AND (?5 IS NULL OR instr(lower(author || ' ' || email), ?5) OR author || email GLOB '*[^ -~]*')
      AND (?6 IS NULL OR instr(lower(provenance ->> 'agent'), ?6) OR provenance ->> 'agent' GLOB '*[^ -~]*')
      AND (?7 IS NULL OR provenance ->> 'run' = ?7)
    ORDER BY seq DESC LIMIT ?4";

const LAST_LISTED: &str = "
    SELECT seq, sha FROM commits WHERE repo = ? AND seq <= ? AND NOT only_pictures ORDER BY seq DESC LIMIT 1";

const AT_SEQ: &str = "SELECT sha, author, email, time, subject, provenance, seq FROM commits WHERE repo = ? AND seq = ?";

from_row!(Position { seq, sha });

impl RepoIndex {
    /// The commit that the index has reached.
    pub async fn head(&self) -> Result<Option<Position>> {
        Ok(sqlx::query_as(HEAD).bind(self.repo).fetch_optional(&mut *self.reader().await?).await?)
    }

    /// At most two commits in a range of shas: enough to tell that a prefix is ambiguous.
    pub async fn commits_in(&self, shas: RangeInclusive<Sha>) -> Result<Vec<Position>> {
        let query = sqlx::query_as(BY_SHA).bind(self.repo).bind(shas.start()).bind(shas.end());
        Ok(query.fetch_all(&mut *self.reader().await?).await?)
    }

    pub async fn purges(&self) -> Result<Vec<(Seq, Purge)>> {
        let read = |row: SqliteRow| Ok((row.try_get("seq")?, from_json(row.try_get("purge")?)?));
        Ok(sqlx::query(PURGES)
            .bind(self.repo)
            .try_map(read)
            .fetch_all(&mut *self.reader().await?)
            .await?)
    }

    pub async fn has_foreign_commits(&self) -> Result<bool> {
        Ok(sqlx::query(FOREIGN)
            .bind(self.repo)
            .fetch_optional(&mut *self.reader().await?)
            .await?
            .is_some())
    }

    pub async fn commit_of_push(&self, push_id: &str) -> Result<Option<Position>> {
        let query = sqlx::query_as(BY_PUSH_ID).bind(self.repo).bind(push_id);
        Ok(query.fetch_optional(&mut *self.reader().await?).await?)
    }

    /// The last commit before all those made at or after a Unix time.
    pub async fn last_commit_before(&self, time: i64) -> Result<Option<Position>> {
        let mut reader = self.reader().await?;
        let query = sqlx::query_as(RESUMPTION).bind(self.repo).bind(time);
        let (last, resumed): (Seq, i64) =
            query.fetch_optional(&mut *reader).await?.unwrap_or_default();
        let query = sqlx::query_as(BEFORE_TIME).bind(self.repo).bind(time).bind(last).bind(resumed);
        Ok(query.fetch_optional(&mut *reader).await?)
    }

    pub async fn commit_at(&self, seq: Seq) -> Result<Option<(Seq, Commit)>> {
        let query = sqlx::query(AT_SEQ).bind(self.repo).bind(seq).try_map(keyed_commit("seq"));
        Ok(query.fetch_optional(&mut *self.reader().await?).await?)
    }

    /// The first commit of [`Self::timeline`].
    pub async fn last_listed(&self, up_to: Seq) -> Result<Option<Position>> {
        let query = sqlx::query_as(LAST_LISTED).bind(self.repo).bind(up_to);
        Ok(query.fetch_optional(&mut *self.reader().await?).await?)
    }

    /// Newest first, less the commits that hold only pictures.
    pub async fn timeline(&self, up_to: Seq, limit: usize) -> Result<Vec<(Seq, Commit)>> {
        self.sifted_timeline(0..=up_to, limit, &CommitFilter::default()).await
    }

    /// The same, less most of those that the filter would not admit.
    pub async fn sifted_timeline(
        &self,
        among: RangeInclusive<Seq>,
        limit: usize,
        CommitFilter { author, agent, run }: &CommitFilter,
    ) -> Result<Vec<(Seq, Commit)>> {
        let agent = agent.as_deref().map(|name| if name == "*" { "" } else { name });
        let query = sqlx::query(TIMELINE).bind(self.repo).bind(among.start()).bind(among.end());
        let query = query.bind(sql_limit(limit)).bind(author.as_deref().map(fold));
        let query = query.bind(agent.map(fold)).bind(run);
        Ok(query.try_map(keyed_commit("seq")).fetch_all(&mut *self.reader().await?).await?)
    }
}

pub(super) fn sql_limit(limit: usize) -> i64 {
    limit.try_into().unwrap_or(i64::MAX)
}

pub(super) fn commit_in(row: &SqliteRow) -> sqlx::Result<Commit> {
    read_commit(row, ["sha", "author", "email", "time", "subject", "provenance"])
}

/// For a row that has two commits.
pub(super) fn first_commit_in(row: &SqliteRow) -> sqlx::Result<Commit> {
    read_commit(
        row,
        [
            "first_sha",
            "first_author",
            "first_email",
            "first_time",
            "first_subject",
            "first_provenance",
        ],
    )
}

/// Git accepts any number as a time; RFC 3339 ends with the year 9999.
pub(super) fn time_at(seconds: i64) -> DateTime<Utc> {
    const LAST_SECOND: i64 = 253_402_300_799;
    DateTime::from_timestamp(seconds.clamp(0, LAST_SECOND), 0).unwrap_or_default()
}

fn read_commit(
    row: &SqliteRow,
    [sha, author, email, time, subject, provenance]: [&str; 6],
) -> sqlx::Result<Commit> {
    Ok(Commit {
        sha: row.try_get(sha)?,
        author: row.try_get(author)?,
        email: row.try_get(email)?,
        time: time_at(row.try_get(time)?),
        message: row.try_get(subject)?,
        provenance: row
            .try_get::<Option<_>, _>(provenance)?
            .map(from_json)
            .transpose()?
            .unwrap_or_default(),
    })
}

/// Reads a commit and one more column.
pub(super) fn keyed_commit<K>(key: &str) -> impl Fn(SqliteRow) -> sqlx::Result<(K, Commit)>
where
    K: for<'r> Decode<'r, Sqlite> + Type<Sqlite>,
{
    move |row| Ok((row.try_get(key)?, commit_in(&row)?))
}

pub(super) fn bytes_of(commit: &Commit) -> usize {
    commit.author.len() + commit.email.len() + commit.weight()
}

pub(super) fn provenance_column(provenance: &Provenance) -> Option<String> {
    (*provenance != Provenance::default()).then(|| json!(provenance).to_string())
}
