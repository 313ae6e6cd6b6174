use sqlx::SqliteConnection;

use crate::server::index::{
    Result, Seq,
    parse::{Digest, ParsedRevision, SectionFate},
    write::PageState,
};

/// The revision that is being recorded.
pub struct Moment<'a> {
    pub page: i64,
    pub seq: Seq,
    pub ordinal: i64,
    pub author: &'a str,
}

#[derive(Default)]
struct Event {
    section: i64,
    body: Option<Digest>,
    is_rewrite: bool,
    is_revert: bool,
}

/// Returns the ids of the revision's sections, in page order.
pub(in crate::server::index) async fn record(
    db: &mut SqliteConnection,
    now: &Moment<'_>,
    before: &PageState,
    parsed: &ParsedRevision,
) -> Result<Vec<i64>> {
    let id_at = |place: usize| {
        let id = before.section_ids.get(place).copied();
        id.ok_or_else(|| {
            sqlx::Error::Decode("a page has fewer sections in the index than in git".into())
        })
    };
    let (mut ids, mut events) = (Vec::new(), Vec::new());
    for fate in &parsed.sections {
        let (section, new_body, is_rewrite) = match fate {
            SectionFate::New { heading, body } => {
                match restore(db, now, before, heading, *body).await? {
                    Some(section) => (section, Some(*body), false),
                    None => {
                        let section = begin(db, now, heading, *body).await?;
                        events.push(Event { section, body: Some(*body), ..Event::default() });
                        (section, None, false)
                    }
                }
            }
            SectionFate::Kept { origin, new_heading, new_body, is_rewrite } => {
                let section = id_at(*origin)?;
                if let Some(heading) = new_heading {
                    rename(db, section, heading).await?;
                    events
                        .extend(new_body.is_none().then(|| Event { section, ..Event::default() }));
                }
                (section, *new_body, *is_rewrite)
            }
        };
        if let Some(body) = new_body {
            events.push(Event {
                section,
                body: new_body,
                is_rewrite,
                is_revert: edit(db, now, section, body).await?,
            });
        }
        ids.push(section);
    }
    for (place, text) in &parsed.removed {
        let section = id_at(*place)?;
        let remove =
            sqlx::query("UPDATE sections SET removed_seq = ?, removed_text = ? WHERE id = ?");
        remove.bind(now.seq).bind(text).bind(section).execute(&mut *db).await?;
        events.push(Event { section, ..Event::default() });
    }
    insert_events(db, now, &events).await?;
    Ok(ids)
}

async fn begin(
    db: &mut SqliteConnection,
    now: &Moment<'_>,
    heading: &str,
    body: Digest,
) -> Result<i64> {
    let insert = sqlx::query(
        "INSERT INTO sections (page, heading, digest, introduced_seq, edited_seq, authors)
         VALUES (?1, ?2, ?3, ?4, ?4, json_array(?5))",
    );
    Ok(insert
        .bind(now.page)
        .bind(heading)
        .bind(body)
        .bind(now.seq)
        .bind(now.author)
        .execute(db)
        .await?
        .last_insert_rowid())
}

/// A section that comes back just as it was removed is that section again.
async fn restore(
    db: &mut SqliteConnection,
    now: &Moment<'_>,
    before: &PageState,
    heading: &str,
    body: Digest,
) -> Result<Option<i64>> {
    if before.ordinal == 0 {
        return Ok(None);
    }
    let update = sqlx::query_scalar(
        "UPDATE sections SET removed_seq = NULL, removed_text = NULL WHERE id = (
             SELECT max(id) FROM sections WHERE page = ? AND removed_seq > 0 AND heading = ? AND digest = ?
         ) RETURNING id",
    );
    Ok(update.bind(now.page).bind(heading).bind(body).fetch_all(db).await?.pop())
}

async fn rename(db: &mut SqliteConnection, section: i64, heading: &str) -> Result<()> {
    let update = sqlx::query(
        "UPDATE sections SET heading = ?2, former_headings = json_insert(
             (SELECT json_group_array(value) FROM json_each(former_headings) WHERE value != ?2), '$[#]', heading
         ) WHERE id = ?1",
    );
    update.bind(section).bind(heading).execute(db).await?;
    Ok(())
}

/// Says whether the section had this body before.
async fn edit(
    db: &mut SqliteConnection,
    now: &Moment<'_>,
    section: i64,
    body: Digest,
) -> Result<bool> {
    macro_rules! is_revert {
        () => {
            "EXISTS (SELECT 1 FROM section_events e WHERE e.section = ?1 AND e.digest = ?2)"
        };
    }
    let update = sqlx::query_scalar(concat!(
        "UPDATE sections SET digest = ?2, edited_seq = ?3, edits = edits + 1, reverts = reverts + ",
        is_revert!(),
        ", authors = iif(?4 IN (SELECT value FROM json_each(authors)), authors, json_insert(authors, '$[#]', ?4))
         WHERE id = ?1 RETURNING ",
        is_revert!()
    ));
    Ok(update.bind(section).bind(body).bind(now.seq).bind(now.author).fetch_one(db).await?)
}

async fn insert_events(
    db: &mut SqliteConnection,
    now: &Moment<'_>,
    events: &[Event],
) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let rows =
        events.iter().map(|e| serde_json::json!([e.section, e.body, e.is_rewrite, e.is_revert]));
    let insert = sqlx::query(
        "INSERT INTO section_events (section, ordinal, seq, digest, is_rewrite, is_revert)
         SELECT value ->> 0, ?, ?, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?)",
    );
    insert
        .bind(now.ordinal)
        .bind(now.seq)
        .bind(serde_json::Value::from_iter(rows).to_string())
        .execute(db)
        .await?;
    Ok(())
}
