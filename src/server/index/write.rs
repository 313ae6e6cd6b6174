//! Adding commits to the index. A push and a rebuild both come through here, so they agree.

use serde_json::Value as Json;
use sqlx::SqliteConnection;

use super::{
    ParsedCommit, Position, RepoIndex, Result, Seq,
    lineage::{self, Moment},
    parse::ParsedRevision,
    search,
};
use crate::{
    model::PagePath,
    server::store::{CommitRecord, PageChange},
};

/// What a new revision needs of the one before it. For a move, that is under the old name.
#[derive(Default, Clone)]
pub(super) struct PageState {
    pub id: i64,
    pub seq: Seq,
    pub ordinal: i64,
    pub section_ids: Vec<i64>,
}

impl RepoIndex {
    /// Adds the commits that follow `head`, all or none, and returns the new head.
    pub async fn append(
        &self,
        mut head: Option<Position>,
        commits: &[ParsedCommit],
    ) -> Result<Option<Position>> {
        let mut tx = self.db.begin().await?;
        for ParsedCommit { record, revisions, .. } in commits {
            let seq = head.map_or(1, |head| head.seq + 1);
            self.insert_commit(&mut tx, seq, record).await?;
            // A move's target takes over the rows of its source, so the sources wait until last.
            let mut changes: Vec<_> = record.changes.iter().zip(revisions).collect();
            changes.sort_by_key(|(change, _)| change.moved_to.is_some());
            for (change, parsed) in changes {
                self.insert_revision(&mut tx, seq, &record.author, change, parsed).await?;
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

    async fn insert_revision(
        &self,
        db: &mut SqliteConnection,
        seq: Seq,
        author: &str,
        change: &PageChange,
        parsed: &ParsedRevision,
    ) -> Result<()> {
        let own = self.page_state(db, &change.path).await?;
        let mut before = own.clone();
        if let Some(source) = &change.moved_from {
            before = self.page_state(db, source).await?;
            before.ordinal = before.ordinal.max(own.ordinal);
            for hand_over in [
                "UPDATE sections SET page = ? WHERE page = ?",
                "UPDATE passages SET page = ? WHERE page = ?",
            ] {
                sqlx::query(hand_over).bind(own.id).bind(before.id).execute(&mut *db).await?;
            }
        }
        let moment = Moment { page: own.id, seq, ordinal: before.ordinal + 1, author };
        let section_ids = lineage::record(db, &moment, &before, parsed).await?;
        search::record(db, &moment, before.seq, parsed).await?;

        sqlx::query("UPDATE pages SET seq = ?, live = ?, ordinal = ?, section_ids = ?, kind = ?, tags = ? WHERE id = ?")
            .bind(seq)
            .bind(change.blob.is_some())
            .bind(moment.ordinal)
            .bind(Json::from(section_ids).to_string())
            .bind(&parsed.labels.kind)
            .bind(Json::from(parsed.labels.tags.as_slice()).to_string())
            .bind(own.id)
            .execute(&mut *db)
            .await?;
        sqlx::query("INSERT INTO revisions (page, seq, blob, prev_seq, moved_from, moved_to) VALUES (?, ?, ?, nullif(?, 0), ?, ?)")
            .bind(own.id)
            .bind(seq)
            .bind(change.blob)
            .bind(own.seq)
            .bind(&change.moved_from)
            .bind(&change.moved_to)
            .execute(&mut *db)
            .await?;
        if !parsed.new_headings.is_empty() {
            sqlx::query("INSERT OR IGNORE INTO headings (page, heading, seq) SELECT ?, value, ? FROM json_each(?)")
                .bind(own.id)
                .bind(seq)
                .bind(Json::from(parsed.new_headings.as_slice()).to_string())
                .execute(db)
                .await?;
        }
        Ok(())
    }

    /// A path that is new gets a row, at commit 0.
    async fn page_state(&self, db: &mut SqliteConnection, path: &PagePath) -> Result<PageState> {
        let (id, seq, ordinal, section_ids): (_, _, _, String) = sqlx::query_as(
            "INSERT INTO pages (repo, path, folded, seq, live) VALUES (?, ?, ?, 0, 0)
             ON CONFLICT DO UPDATE SET ordinal = ordinal RETURNING id, seq, ordinal, section_ids",
        )
        .bind(self.repo)
        .bind(path)
        .bind(path.folded())
        .fetch_one(db)
        .await?;
        Ok(PageState { id, seq, ordinal, section_ids: super::from_json(&section_ids)? })
    }
}
