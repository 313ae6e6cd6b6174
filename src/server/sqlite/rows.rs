//! Reading rows by name, and writing many with few statements: each is a trip to another thread.

use sqlx::query_builder::Separated;
use sqlx::{QueryBuilder, Sqlite, SqliteConnection};

/// With up to 32 columns, this stays within SQLite's limit on bound values.
const ROWS_PER_STATEMENT: usize = 1000;
/// Statements of more rows than this seldom recur, and would only fill the cache.
const CACHED_ROWS: usize = 4;

/// One row's values.
pub type Values<'q> = Separated<'q, Sqlite, &'static str>;

/// Runs `sql` with `rows` in place of its `VALUES ...`, and does nothing if there are none.
pub async fn write_rows<T>(
    db: &mut SqliteConnection,
    sql: &'static str,
    rows: &[T],
    mut bind: impl FnMut(&mut Values<'_>, &T),
) -> sqlx::Result<()> {
    let (before, after) = sql.split_once("VALUES ...").expect("the statement has a place for rows");
    for rows in rows.chunks(ROWS_PER_STATEMENT) {
        let mut query = QueryBuilder::new(before);
        query.push_values(rows, |mut values, row| bind(&mut values, row)).push(after);
        query.build().persistent(rows.len() <= CACHED_ROWS).execute(&mut *db).await?;
    }
    Ok(())
}

/// Reads each of these fields from the column of its name.
macro_rules! from_row {
    ($type:ident { $($field:ident),* }) => {
        impl sqlx::FromRow<'_, sqlx::sqlite::SqliteRow> for $type {
            fn from_row(row: &sqlx::sqlite::SqliteRow) -> sqlx::Result<Self> {
                Ok(Self { $($field: sqlx::Row::try_get(row, stringify!($field))?),* })
            }
        }
    };
}
pub(crate) use from_row;
