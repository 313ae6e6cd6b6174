use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Server, corpus, encode};

/// The lines of a `line_diff` that do not start with `other_side`.
fn side(line_diff: &str, other_side: &str) -> String {
    let lines = line_diff.split('\n').filter(|line| !line.starts_with(other_side));
    lines.map(|line| &line[2..]).collect::<Vec<_>>().join("\n")
}

fn text<'v>(value: &'v Value, field: &str) -> &'v str {
    value[field].as_str().unwrap_or_default()
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn history_equals_git_log_and_every_line_diff_rebuilds_both_bodies() {
    let (source, server) = (corpus(), Server::start());
    server.import(source.path(), "docs");
    let repo = server.repo("docs");
    let listed = source.git(&["log", "--format=", "--name-only", "--no-renames"]);
    let paths: BTreeSet<_> =
        listed.lines().filter(|path| !path.is_empty() && !path.starts_with('.')).collect();
    assert_eq!(repo.paths(), source.git(&["ls-files", "--", ":!.*"]).lines().collect::<Vec<_>>());

    let mut rebuilt = 0;
    for path in &paths {
        let history = repo.get(&format!("history/{}?limit=9999", encode(path))).ok();
        let ours = history["commits"].as_array().unwrap().iter().map(|commit| {
            let time =
                chrono::DateTime::parse_from_rfc3339(text(commit, "time")).unwrap().timestamp();
            format!(
                "{} {time}\n",
                ["sha", "author", "email", "message"].map(|field| text(commit, field)).join(" ")
            )
        });
        let log = source.git(&["log", "--first-parent", "--format=%H %an %ae %s %at", "--", path]);
        assert_eq!(ours.collect::<String>(), log, "{path}");

        for entry in repo.get(&format!("evolution/{}?limit=9999", encode(path))).ok()["entries"]
            .as_array()
            .unwrap()
        {
            let diff = &entry["diff"];
            for part in diff["sections"].as_array().unwrap().iter().chain(diff.get("preamble")) {
                let Some(lines) = part["line_diff"].as_str() else {
                    assert_ne!(part["status"], "modified", "{path}");
                    continue;
                };
                assert_eq!(
                    [side(lines, "+"), side(lines, "-")],
                    [text(part, "from"), text(part, "to")],
                    "{path}"
                );
                rebuilt += 1;
            }
        }
    }
    println!("{} paths, {rebuilt} line diffs", paths.len());
    assert!(paths.len() > 138 && rebuilt > 2000);
}
