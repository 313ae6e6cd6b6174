//! A section's row gives way to each later sighting of it, and a confirmation ends its dispute.

use serde_json::{Value as Json, json};

use super::slices::{Slices, portions};
use crate::model::api::Sighting;
use crate::server::index::{Result, Seq};

/// Oldest first.
pub async fn write(db: &mut Slices<'_>, repo: i64, sightings: Vec<&Sighting>) -> Result<()> {
    let rows = Vec::from_iter(sightings.into_iter().map(|sighting| json!(sighting).to_string()));
    for (rows, cost) in portions(&rows, String::len) {
        let query = sqlx::query(
            "REPLACE INTO sightings (page, heading, namesakes, sighting)
             SELECT p.id, value ->> 'heading', value ->> 'namesakes', value
             FROM json_each(?2) CROSS JOIN pages p ON p.repo = ?1 AND p.path = value ->> 'page'",
        );
        query.bind(repo).bind(Json::from(rows).to_string()).execute(db.spend(cost).await?).await?;
    }
    Ok(())
}

/// A section is confirmed only if it has the very text that was seen.
pub async fn confirm(db: &mut Slices<'_>, repo: i64, seq: Seq, seen: &[Sighting]) -> Result<()> {
    for (seen, cost) in portions(seen, |it| it.heading.len()) {
        let query = sqlx::query(
            "UPDATE sections SET confirmed_seq = ?2 WHERE id IN (
                 SELECT s.id FROM json_each(?3) CROSS JOIN pages p ON p.repo = ?1 AND p.path = value ->> 0
                 CROSS JOIN sections s ON s.page = p.id AND s.removed_seq IS NULL
                 WHERE s.heading = value ->> 1 AND printf('%016x', s.digest) = value ->> 2
             )",
        );
        let seen = Json::from_iter(seen.iter().map(|it| json!([it.page, it.heading, it.digest])));
        query.bind(repo).bind(seq).bind(seen.to_string()).execute(db.spend(cost).await?).await?;
    }
    Ok(())
}
