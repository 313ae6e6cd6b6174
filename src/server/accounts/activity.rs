//! Who pushed, pulled and protected. Events wait in memory, so that recording one costs a request no I/O.

use std::sync::Arc;

use serde_json::json;
use sqlx::sqlite::SqliteRow;
use sqlx::{Connection, Row};

use super::{Accounts, User, now};
use crate::model::RepoId;
use crate::model::api::{Activity, Event, EventDetail};
use crate::server::blocking::to_completion;
use crate::server::error::Result;

/// Events past this many are dropped while the database cannot take them.
const MAX_WAITING: usize = 10_000;

#[derive(Clone, Copy)]
pub enum Action {
    Push,
    Pull,
    Protect,
    Unprotect,
}

pub(super) struct Waiting {
    repo: RepoId,
    user_id: String,
    action: Action,
    detail: Option<EventDetail>,
    at: i64,
}

impl Accounts {
    pub fn record(&self, repo: &RepoId, user: &User, action: Action, detail: Option<EventDetail>) {
        // A storm of pulls must not crowd the pushes out.
        let room = if matches!(action, Action::Pull) { MAX_WAITING / 10 } else { MAX_WAITING };
        let mut waiting = self.events.lock();
        if waiting.len() < room {
            let (repo, user_id) = (repo.clone(), user.id.clone());
            waiting.push(Waiting { repo, user_id, action, detail, at: now() });
        }
    }

    /// Stores the events recorded so far. After a failure they wait for the next try.
    pub async fn flush_activity(self: &Arc<Self>) -> Result<()> {
        let accounts = self.clone();
        // A task of its own: cancelled after the commit, it would store the same events again.
        to_completion(async move { accounts.store_waiting().await }).await
    }

    async fn store_waiting(&self) -> Result<()> {
        let _flushing = self.flushing.lock().await;
        let row = |event: &Waiting| {
            let action = match event.action {
                Action::Push => "push",
                Action::Pull => "pull",
                Action::Protect => "protect",
                Action::Unprotect => "unprotect",
            };
            json!([event.repo.as_str(), event.user_id, action, event.detail, event.at])
        };
        let rows: Vec<_> = self.events.lock().iter().map(row).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let insert = sqlx::query("INSERT INTO activity (repo_id, user_id, action, detail, created_at)
             SELECT coalesce(renamed_to, repos.id), value ->> 1, value ->> 2, value ->> 3, value ->> 4
                     FROM json_each(?) CROSS JOIN repos ON repos.id = value ->> 0 WHERE NOT erased");
        self.db.write(insert.bind(serde_json::to_string(&rows)?)).await?;
        self.events.lock().drain(..rows.len());
        Ok(())
    }

    /// Newest first.
    pub async fn activity(
        self: &Arc<Self>,
        repo: &RepoId,
        limit: u32,
        offset: u32,
    ) -> Result<Activity> {
        self.flush_activity().await?;
        let mut reader = self.db.reader().await?;
        let mut tx = reader.begin().await?;
        let query = sqlx::query(
            "SELECT a.user_id, u.email, a.action, a.detail, a.created_at FROM activity a
             JOIN users u ON u.id = a.user_id WHERE a.repo_id = ?
             ORDER BY a.created_at DESC, a.id DESC LIMIT ? OFFSET ?",
        );
        let query = query.bind(repo).bind(limit).bind(offset).try_map(event);
        let events = query.fetch_all(&mut *tx).await?;
        let count = sqlx::query_scalar("SELECT count(*) FROM activity WHERE repo_id = ?");
        let total = count.bind(repo).fetch_one(&mut *tx).await?;
        tx.rollback().await?;
        Ok(Activity { events, total })
    }
}

fn event(row: SqliteRow) -> sqlx::Result<Event> {
    let detail: Option<&str> = row.try_get("detail")?;
    Ok(Event {
        user_id: row.try_get("user_id")?,
        email: row.try_get("email")?,
        action: row.try_get("action")?,
        detail: detail.and_then(|json| serde_json::from_str(json).ok()),
        created_at: row.try_get("created_at")?,
    })
}
