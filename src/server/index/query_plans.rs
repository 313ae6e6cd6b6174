use sqlx::Row;

use super::{Index, catalogue, commits, integrity, lineage, revisions, write};

#[tokio::test]
async fn no_lookup_scans_a_table_or_sorts() {
    let folder = tempfile::tempdir().unwrap();
    let index = Index::open(&folder.path().join("index.db")).await.unwrap();
    let lookups = [
        commits::HEAD,
        commits::BY_SHA,
        commits::BY_PUSH_ID,
        commits::TIMELINE,
        revisions::HISTORY,
        revisions::REVISIONS,
        revisions::NEXT_REVISION,
        revisions::LAST_REVISIONS,
        revisions::CHANGED,
        revisions::PULLED,
        revisions::LIVE_PAGES,
        integrity::GAPS,
        catalogue::PAGE_COUNT,
        catalogue::NEAR_FOLDED,
        revisions::FIRST_HEADINGS,
        revisions::LAST_ARRIVAL,
        commits::BEFORE_TIME,
        commits::RESUMPTION,
        catalogue::CATALOGUE,
        lineage::LIVE,
        lineage::REMOVED,
        lineage::NAMES,
        lineage::EVENTS,
    ];
    for sql in lookups.into_iter().chain(write::LOOKUPS) {
        let explain = sqlx::raw_sql(sqlx::AssertSqlSafe(format!("EXPLAIN QUERY PLAN {sql}")));
        let plan: Vec<String> = explain
            .fetch_all(&mut *index.db.reader().await.unwrap())
            .await
            .unwrap()
            .iter()
            .map(|row| row.get("detail"))
            .collect();
        // The only thing scanned is the JSON list that a query is given.
        let scans = |step: &String| step.starts_with("SCAN") && !step.contains("VIRTUAL TABLE");
        let builds = |step: &String| step.contains("TEMP B-TREE") || step.contains("AUTOMATIC");
        assert!(plan.iter().any(|step| step.starts_with("SEARCH")), "{sql}\n{plan:#?}");
        assert!(!plan.iter().any(|step| scans(step) || builds(step)), "{sql}\n{plan:#?}");
    }
}
