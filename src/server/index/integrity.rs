//! How far a repo's rows can be relied on.

use super::{RepoIndex, Result};
use crate::model::{PagePath, Sha};
use crate::server::sqlite::from_row;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Whole = 0,
    /// Some rows are of a commit that is not in the index yet.
    Growing = 1,
    Dropping = 2,
}

/// An object that git could not supply when it was indexed.
pub struct Gap {
    pub object: Sha,
    /// The page that it is a version of; `None` if it hides the start of the history.
    pub page: Option<PagePath>,
}

from_row!(Gap { object, page });

const GAPS: &str = "
    SELECT unreadable AS object, NULL AS page FROM commits WHERE repo = ?1 AND seq = 1 AND unreadable IS NOT NULL
    UNION ALL
    SELECT unreadable, path FROM pages INDEXED BY pages_with_gaps WHERE repo = ?1 AND unreadable IS NOT NULL";

impl RepoIndex {
    pub async fn state(&self) -> Result<State> {
        let query = sqlx::query_scalar("SELECT state FROM repos WHERE id = ?").bind(self.repo);
        let stored: Option<i64> = query.fetch_optional(&mut *self.reader().await?).await?;
        let known =
            [State::Whole, State::Growing].into_iter().find(|&it| stored == Some(it as i64));
        Ok(known.unwrap_or(State::Dropping))
    }

    pub async fn gaps(&self) -> Result<Vec<Gap>> {
        Ok(sqlx::query_as(GAPS).bind(self.repo).fetch_all(&mut *self.reader().await?).await?)
    }
}
