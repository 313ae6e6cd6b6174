//! Adding commits to the index. A push and a rebuild both come through here, so they agree.

use sqlx::SqliteConnection;

use super::{Position, RepoIndex, Result, Seq};
use crate::server::store::{CommitRecord, PageChange};

/// A commit together with what was read from its pages.
pub struct ParsedCommit {
    pub record: CommitRecord,
    /// The headings of each of the record's changes.
    pub headings: Vec<Vec<String>>,
}

impl RepoIndex {
    /// Adds the commits that follow `head`, all or none, and returns the new head.
    pub async fn append(
        &self,
        mut head: Option<Position>,
        commits: &[ParsedCommit],
    ) -> Result<Option<Position>> {
        let mut tx = self.db.begin().await?;
        for ParsedCommit { record, headings } in commits {
            let seq = head.map_or(1, |head| head.seq + 1);
            self.insert_commit(&mut tx, seq, record).await?;
            for (change, headings) in record.changes.iter().zip(headings) {
                let page = self.insert_revision(&mut tx, seq, change).await?;
                insert_headings(&mut tx, page, seq, headings).await?;
            }
            head = Some(Position { seq, sha: record.sha });
        }
        tx.commit().await?;
        Ok(head)
    }

    async fn insert_commit(
        &self,
        db: &mut SqliteConnection,
        seq: Seq,
        commit: &CommitRecord,
    ) -> Result<()> {
        sqlx::query("INSERT INTO commits (repo, seq, sha, author, email, time, subject) VALUES (?, ?, ?, ?, ?, ?, ?)")
            .bind(self.repo)
            .bind(seq)
            .bind(commit.sha)
            .bind(&commit.author)
            .bind(&commit.email)
            .bind(commit.time)
            .bind(&commit.subject)
            .execute(db)
            .await?;
        Ok(())
    }

    /// Returns the page's id.
    async fn insert_revision(
        &self,
        db: &mut SqliteConnection,
        seq: Seq,
        change: &PageChange,
    ) -> Result<i64> {
        let page = sqlx::query_scalar(
            "INSERT INTO pages (repo, path, folded, seq, live) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET seq = excluded.seq, live = excluded.live RETURNING id",
        )
        .bind(self.repo)
        .bind(&change.path)
        .bind(change.path.folded())
        .bind(seq)
        .bind(change.blob.is_some())
        .fetch_one(&mut *db)
        .await?;
        sqlx::query(
            "INSERT INTO revisions (page, seq, blob, prev_seq, moved_from, moved_to)
             VALUES (?1, ?2, ?3, (SELECT max(seq) FROM revisions WHERE page = ?1), ?4, ?5)",
        )
        .bind(page)
        .bind(seq)
        .bind(change.blob)
        .bind(&change.moved_from)
        .bind(&change.moved_to)
        .execute(db)
        .await?;
        Ok(page)
    }
}

async fn insert_headings(
    db: &mut SqliteConnection,
    page: i64,
    seq: Seq,
    headings: &[String],
) -> Result<()> {
    if !headings.is_empty() {
        sqlx::query("INSERT OR IGNORE INTO headings (page, heading, seq) SELECT ?, value, ? FROM json_each(?)")
            .bind(page)
            .bind(seq)
            .bind(serde_json::Value::from(headings).to_string())
            .execute(db)
            .await?;
    }
    Ok(())
}
