//! What checks of the code have reported, and which items of the review list were dismissed.

use std::collections::HashMap;

use serde_json::json;

use super::{Accounts, now};
use crate::model::RepoId;
use crate::model::api::{Code, StaleSection};
use crate::server::error::Result;

/// Of a repo. The oldest give way.
const MAX_PROJECTS: u32 = 20;
const MAX_DISMISSALS: u32 = 20_000;

impl Accounts {
    /// Replaces a project's last report, but for the sections of it that are `kept`.
    pub async fn store_report(
        &self,
        repo: &RepoId,
        (project, time): (&str, i64),
        mut sections: Vec<StaleSection>,
        is_kept: impl Fn(&StaleSection) -> bool,
    ) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let check = sqlx::query(
            "INSERT INTO checks VALUES (?, ?, ?)
             ON CONFLICT DO UPDATE SET time = excluded.time WHERE excluded.time >= time",
        );
        // A time in the future would shut out every later report.
        let check = check.bind(repo).bind(project).bind(now().min(time));
        if check.execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(Code::Overtaken.error("a later commit of this project has been reported"));
        }
        let old = sqlx::query_scalar::<_, String>(
            "DELETE FROM stale_sections WHERE repo_id = ? AND project = ? RETURNING section",
        );
        let old = old.bind(repo).bind(project).fetch_all(&mut *tx).await?;
        sections.extend(parsed(old).filter(is_kept));
        let replace = sqlx::query(
            "INSERT INTO stale_sections SELECT ?1, ?2, value FROM json_each(?3);
             DELETE FROM checks WHERE repo_id = ?1 AND project NOT IN
                 (SELECT project FROM checks WHERE repo_id = ?1 ORDER BY time DESC LIMIT ?4);
             DELETE FROM stale_sections WHERE repo_id = ?1 AND project NOT IN
                 (SELECT project FROM checks WHERE repo_id = ?1)",
        );
        let replace = replace.bind(repo).bind(project).bind(json!(sections).to_string());
        replace.bind(MAX_PROJECTS).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }

    /// `None` if no project has reported.
    pub async fn stale_sections(&self, repo: &RepoId) -> Result<Option<Vec<StaleSection>>> {
        let query = sqlx::query_scalar::<_, Option<String>>(
            "SELECT section FROM checks LEFT JOIN stale_sections USING (repo_id, project)
             WHERE repo_id = ? ORDER BY stale_sections.rowid",
        );
        let rows = query.bind(repo).fetch_all(&mut *self.db.reader().await?).await?;
        Ok((!rows.is_empty()).then(|| parsed(rows.into_iter().flatten()).collect()))
    }

    pub async fn dismiss(&self, repo: &RepoId, items: &[String], by_owner: bool) -> Result<()> {
        let insert = sqlx::query(
            "INSERT OR REPLACE INTO dismissals SELECT ?1, value, ?3 FROM json_each(?2);
             DELETE FROM dismissals WHERE rowid IN
                 (SELECT rowid FROM dismissals WHERE repo_id = ?1 ORDER BY rowid DESC LIMIT -1 OFFSET ?4)",
        );
        let insert = insert.bind(repo).bind(json!(items).to_string()).bind(by_owner);
        self.db.write(insert.bind(MAX_DISMISSALS)).await?;
        Ok(())
    }

    /// Each item's id, and whether an owner dismissed it.
    pub async fn dismissals(&self, repo: &RepoId) -> Result<HashMap<String, bool>> {
        let query = sqlx::query_as("SELECT item, by_owner FROM dismissals WHERE repo_id = ?");
        let rows = query.bind(repo).fetch_all(&mut *self.db.reader().await?).await?;
        Ok(rows.into_iter().collect())
    }
}

/// A purge may have left a row with a path that no page can have.
fn parsed(rows: impl IntoIterator<Item = String>) -> impl Iterator<Item = StaleSection> {
    rows.into_iter().filter_map(|row| serde_json::from_str(&row).ok())
}
