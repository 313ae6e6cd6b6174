//! Every statement in this folder's source is put to SQLite's planner.

use std::fs;
use std::path::Path;

use regex::Regex;
use sqlx::Row;

use super::Index;

/// The first reads all of a repo on purpose, and the second is this file.
const NOT_LOOKUPS: [&str; 2] = ["fingerprint.rs", "query_plans.rs"];

fn sources(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|item| item.unwrap().path());
    let wanted = paths.filter(|path| !NOT_LOOKUPS.iter().any(|name| path.ends_with(name)));
    wanted
        .map(|path| if path.is_dir() { sources(&path) } else { fs::read_to_string(path).unwrap() })
        .collect()
}

/// A statement that was put together from parts would not compile here, so it cannot slip by.
fn statements(source: &str) -> Vec<String> {
    let literal =
        Regex::new(r#"(?i)"\s*((?:SELECT|WITH|INSERT|REPLACE|UPDATE|DELETE)\s[^"]*)""#).unwrap();
    let whole = literal.captures_iter(source).map(|found| found[1].to_owned());
    let single = whole.flat_map(|sql| Vec::from_iter(sql.split(';').map(with_one_row)));
    single.collect()
}

/// As many values as the statement's first list has columns, and one more if that is an update's key.
fn with_one_row(sql: &str) -> String {
    let columns = sql.split(')').next().unwrap().split(',').count();
    let values = columns + usize::from(sql.starts_with("UPDATE"));
    sql.replace("VALUES ...", &format!("VALUES ({})", vec!["?"; values].join(", ")))
}

#[tokio::test]
async fn no_statement_scans_a_table_or_sorts() {
    let folder = tempfile::tempdir().unwrap();
    let index = Index::open(&folder.path().join("index.db")).await.unwrap();
    let all = statements(&sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/server/index")));
    assert!(all.iter().any(|sql| sql == super::commits::HEAD), "{all:#?}");
    for sql in all {
        let explain = sqlx::raw_sql(sqlx::AssertSqlSafe(format!("EXPLAIN QUERY PLAN {sql}")));
        let plan = explain.fetch_all(&mut *index.db.reader().await.unwrap()).await;
        let plan = plan.unwrap_or_else(|error| panic!("{error} in {sql}"));
        let steps = Vec::from_iter(plan.iter().map(|row| row.get::<&str, _>("detail")));
        // What a statement is given or has just made is no table, and `parser` has one row.
        let is_small = |step: &str| {
            ["VIRTUAL TABLE", "CONSTANT ROW", "(subquery", "SCAN ranked", "SCAN parser"]
                .iter()
                .any(|it| step.contains(it))
        };
        let scans =
            |step: &str| step.starts_with("SCAN") && !is_small(step) || step.contains("AUTOMATIC");
        let sorts = |step: &str| step.contains("TEMP B-TREE") && !sql.contains("-- Sorts:");
        assert!(!steps.iter().any(|step| scans(step) || sorts(step)), "{sql}\n{steps:#?}");
    }
}
