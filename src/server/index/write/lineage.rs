//! Reads the sections that a run of commits could change, and writes what it made of them.

use std::collections::{BTreeSet, HashSet};

use serde_json::json;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::blocks::RemovedTexts;
use super::slices::{Slices, no_text, portions};
use crate::model::lineage::{Fate, Fates, Ledger, RECENT_REVISIONS, SectionDeed, SectionLife};
use crate::server::index::{Result, from_json};

/// Each repo has a range of its own, since another may write between two slices.
const LAST_ID: &str =
    "SELECT coalesce(max(id), ?1 << 32) FROM sections WHERE id > ?1 << 32 AND id < (?1 + 1) << 32";

/// The live sections of some pages, and those of their removed ones that had one of some bodies.
const SECTIONS: &str = "
    SELECT s.id, page, heading, digest, introduced_seq, edited_seq, removed_seq, edits, reverts,
           former_headings, authors
    FROM json_each(?) wanted CROSS JOIN sections s ON s.page = wanted.value
    WHERE removed_seq IS NULL OR digest IN (SELECT value FROM json_each(?))";

const KNOWN_BODIES: &str = "
    SELECT value ->> 0 AS section, value ->> 1 AS body FROM json_each(?) WHERE EXISTS (
        SELECT 1 FROM section_events INDEXED BY section_bodies
        WHERE section = value ->> 0 AND digest = value ->> 1
    )";

pub async fn read<'f>(
    db: &mut Slices<'_>,
    repo: i64,
    pages: Vec<i64>,
    revisions: Vec<&Fates>,
) -> Result<Ledger<'f>> {
    let fates = revisions.into_iter().flat_map(|fates| &fates.present);
    let new_bodies = Vec::from_iter(fates.filter_map(|fate| match fate {
        Fate::New { body, .. } => Some(*body),
        Fate::Same { .. } | Fate::Changed { .. } => None,
    }));
    let (db, mut last_id) = (db.spend(0).await?, 0);
    if !new_bodies.is_empty() {
        last_id = sqlx::query_scalar(LAST_ID).bind(repo).fetch_one(&mut *db).await?;
    }
    let query =
        sqlx::query(SECTIONS).bind(json!(pages).to_string()).bind(json!(new_bodies).to_string());
    Ok(Ledger::new(query.try_map(life).fetch_all(db).await?.into_iter().collect(), last_id))
}

fn life<'f>(row: SqliteRow) -> sqlx::Result<(i64, SectionLife<'f>)> {
    let life = SectionLife {
        page: row.try_get("page")?,
        heading: row.try_get("heading")?,
        body: row.try_get("digest")?,
        introduced_seq: row.try_get("introduced_seq")?,
        edited_seq: row.try_get("edited_seq")?,
        removed_seq: row.try_get("removed_seq")?,
        // A section that changes is live afterwards, or was removed by this run.
        removed_text: None,
        edits: row.try_get("edits")?,
        reverts: row.try_get("reverts")?,
        former_headings: from_json(row.try_get("former_headings")?)?,
        authors: from_json(row.try_get("authors")?)?,
    };
    Ok((row.try_get("id")?, life))
}

pub async fn write(
    db: &mut Slices<'_>,
    mut ledger: Ledger<'_>,
    removed: &RemovedTexts<'_>,
) -> Result<()> {
    let (bodies, mut had) = (ledger.bodies(), HashSet::new());
    for (bodies, cost) in portions(&bodies, no_text) {
        let query = sqlx::query(KNOWN_BODIES).bind(json!(bodies).to_string());
        for row in query.fetch_all(db.spend(cost).await?).await? {
            had.insert((row.try_get("section")?, row.try_get("body")?));
        }
    }
    ledger.find_reverts(had);

    let sql = "
        INSERT INTO sections (id, page, heading, digest, introduced_seq, edited_seq, removed_seq,
            block, start, edits, reverts, former_headings, authors) VALUES ...
        ON CONFLICT DO UPDATE SET heading = excluded.heading, digest = excluded.digest,
            edited_seq = excluded.edited_seq, removed_seq = excluded.removed_seq,
            block = excluded.block, start = excluded.start, edits = excluded.edits, reverts = excluded.reverts,
            former_headings = excluded.former_headings, authors = excluded.authors";
    let changed = BTreeSet::from_iter(ledger.deeds.iter().map(|deed| deed.section));
    let bytes = |id: &i64| {
        let SectionLife { heading, former_headings, .. } = &ledger.lives[id];
        let former = former_headings.iter().map(String::len).sum::<usize>();
        heading.len() + former
    };
    db.write_rows(sql, &Vec::from_iter(changed), bytes, |row, id| {
        let life = &ledger.lives[id];
        row.push_bind(id).push_bind(life.page).push_bind(&life.heading).push_bind(life.body);
        row.push_bind(life.introduced_seq).push_bind(life.edited_seq);
        let removal = life.removed_seq.zip(life.removed_text);
        let (block, start) =
            removal.map(|(seq, text)| removed.address_of_section(seq, text)).unzip();
        row.push_bind(life.removed_seq).push_bind(block).push_bind(start);
        row.push_bind(life.edits).push_bind(life.reverts);
        row.push_bind(json!(life.former_headings).to_string());
        row.push_bind(json!(life.authors).to_string());
    })
    .await?;

    let sql = "
        INSERT INTO section_events (section, ordinal, seq, mark, anchor, digest, is_rewrite, is_revert,
                                    is_override, undoes)
        VALUES ...";
    let bytes = |deed: &SectionDeed<'_>| deed.name.anchor.len();
    db.write_rows(sql, &ledger.deeds, bytes, |row, deed| {
        row.push_bind(deed.section).push_bind(deed.at.ordinal).push_bind(deed.at.seq);
        row.push_bind(deed.mark).push_bind(&deed.name.anchor).push_bind(deed.body);
        row.push_bind(deed.is_rewrite).push_bind(deed.is_revert);
        // Older commits have no bearing on a section's standing.
        let undoes = Vec::from_iter(deed.by.intent.undoes.iter().take(RECENT_REVISIONS as usize));
        row.push_bind(deed.is_override()).push_bind(json!(undoes).to_string());
    })
    .await
}
