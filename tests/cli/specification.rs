//! The transcripts and error texts that Contexo's users know, to the byte.

use insta::assert_snapshot;
use regex::Regex;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::pages::path;
use crate::support::Server;
use crate::workspace::Workspace;

const SLUG: &str = "stripe-subscription";
const FIRST: &str = "---\nschema: ctx.page.v1\nslug: stripe-subscription\ntype: concept\nauthor: dev\nagent: claude\n\
    created: 2026-07-20T10:04:00Z\nupdated: 2026-07-20T10:04:00Z\nparent_sha: \"\"\nrelated: [webhook-retries]\n\
    tags: [stripe, billing]\nreasoning_summary: How trials, proration and webhooks fit together in acme-api.\n---\n\
    ## Concepts\nA trial has an end.\nIt is free.\n\n## Agent Reasoning\none\ntwo\nthree\n\n## Open Questions\nDowngrades?\n";

struct Story {
    server: Server,
    dev: Workspace,
}

impl Story {
    /// The first version is pushed, and the second is a local edit.
    fn edited() -> Self {
        let server = Server::start();
        let dev = Workspace::of(&server, "dev");
        dev.put(SLUG, FIRST).push();
        dev.edit(SLUG, "updated: 2026-07-20T10:04", "updated: 2026-07-24T16:31")
            .edit(SLUG, "billing]", "billing, proration]")
            .edit(SLUG, "an end.", "an end, in UTC.")
            .edit(SLUG, "## Agent", "## Webhooks\nPaid comes first.\nRetries are safe.\n\n## Agent")
            .edit(SLUG, "\n## Open Questions\nDowngrades?\n", "");
        Self { server, dev }
    }

    fn pushed() -> Self {
        let story = Self::edited();
        story.dev.push();
        story
    }

    /// With fixed shas and commit times in place of the real ones.
    fn fixed(&self, text: String) -> String {
        let commits = self.server.repo("acme").get("timeline").ok();
        let mut text = text;
        for (commit, name) in
            commits["commits"].as_array().unwrap().iter().rev().zip(["a4b2c1d3", "b7e9f204"])
        {
            let (sha, time) = (commit["sha"].as_str().unwrap(), commit["time"].as_str().unwrap());
            text = text
                .replace(sha, &format!("{name}…"))
                .replace(&sha[..8], name)
                .replace(&sha[..7], &name[..7]);
            text = text.replace(time, "2026-07-28T09:12:44Z");
        }
        Regex::new(r"  \d{4}-\d\d-\d\d  ")
            .unwrap()
            .replace_all(&text, "  2026-07-28  ")
            .into_owned()
    }

    fn ctx(&self, command: &str, flags: &[&str]) -> String {
        self.fixed(self.dev.ok(&[&[command, SLUG], flags].concat()))
    }

    fn tool(&self, name: &str, arguments: Value) -> String {
        self.fixed(Agent::start(&self.dev).call(name, arguments))
    }
}

const FRONTMATTER: &str = "\nFrontmatter\n  ~ updated\n      - 2026-07-20T10:04:00Z\n      + 2026-07-24T16:31:00Z\n  + tags: proration\n\nSections\n";
const SECTIONS: &str = "  ~ ## Concepts (2 lines changed)\n  + ## Webhooks (2 lines added)\n  = ## Agent Reasoning\n  - ## Open Questions (1 lines removed)\n";

#[test]
fn history_lists_commits_in_both_forms() {
    let story = Story::pushed();
    assert_eq!(
        story.ctx("history", &[]),
        "b7e9f204  2026-07-28  dev           ctx push (1 pages)\na4b2c1d3  2026-07-28  dev           ctx push (1 pages)\n"
    );
    assert_eq!(story.ctx("history", &["--limit", "-1"]), story.ctx("history", &[]));
    assert_eq!(
        story.tool("ctx_history", json!({"slug": SLUG, "limit": 10})),
        "Commits for wiki/concepts/stripe-subscription.md (newest first):\n\n\
         b7e9f20  2026-07-28  dev — ctx push (1 pages)\na4b2c1d  2026-07-28  dev — ctx push (1 pages)\n"
    );
}

#[test]
fn diff_shows_fields_and_sections_locally_on_the_server_and_with_blame() {
    let story = Story::edited();
    assert_eq!(
        story.ctx("diff", &["--local"]),
        format!("diff: {SLUG}   a4b2c1d..local\n{FRONTMATTER}{SECTIONS}")
    );
    story.dev.push();
    let title = format!("diff: {SLUG}   a4b2c1d..b7e9f20\n{FRONTMATTER}");
    assert_eq!(story.ctx("diff", &[]), format!("{title}{SECTIONS}"));
    let blamed = "  ~ ## Concepts (2 lines changed) — introduced by dev at a4b2c1d\n  \
        + ## Webhooks (2 lines added) — introduced by dev at b7e9f20\n  \
        = ## Agent Reasoning — introduced by dev at a4b2c1d\n  - ## Open Questions (1 lines removed)\n";
    assert_eq!(story.ctx("diff", &["--blame"]), title + blamed);
    assert_snapshot!(story.ctx("diff", &["--patch", "--section", "Concepts"]), @r"
    diff: stripe-subscription   a4b2c1d..b7e9f20

    Sections
      ~ ## Concepts (2 lines changed)
          - A trial has an end.
          + A trial has an end, in UTC.
            It is free.
    ");
    story.dev.fails(2, &["diff", SLUG, "--exit-code"]);
    story.dev.ok(&["diff", SLUG, "--local", "--exit-code"]);
}

#[test]
fn the_tools_frame_the_raw_json() {
    let story = Story::pushed();
    let diff = story.tool("ctx_diff", json!({"slug": SLUG}));
    let json =
        diff.strip_prefix("Diff for wiki/concepts/stripe-subscription.md (a4b2c1d..b7e9f20):\n\n");
    let expected = json!({
        "from_sha": "a4b2c1d3…", "to_sha": "b7e9f204…",
        "frontmatter": {
            "changed": [{"field": "updated", "from": "2026-07-20T10:04:00Z", "to": "2026-07-24T16:31:00Z"}],
            "added": [{"field": "tags", "to": "proration"}]},
        "sections": [
            {"heading": "## Concepts", "status": "modified", "from": "A trial has an end.\nIt is free.",
             "to": "A trial has an end, in UTC.\nIt is free.",
             "line_diff": "- A trial has an end.\n+ A trial has an end, in UTC.\n  It is free."},
            {"heading": "## Webhooks", "status": "added", "to": "Paid comes first.\nRetries are safe."},
            {"heading": "## Agent Reasoning", "status": "unchanged"},
            {"heading": "## Open Questions", "status": "removed", "from": "Downgrades?"}]});
    assert_eq!(serde_json::from_str::<Value>(json.unwrap()).unwrap(), expected);

    let evolution = story.tool("ctx_evolution", json!({"slug": SLUG, "limit": 5}));
    let json = evolution.strip_prefix(
        "Evolution of wiki/concepts/stripe-subscription.md (2 commits, newest first):\n\n",
    );
    let entries: Value = serde_json::from_str(json.unwrap()).unwrap();
    let commit = json!({"sha": "b7e9f204…", "author": "dev", "email": "dev@example.com",
        "time": "2026-07-28T09:12:44Z", "message": "ctx push (1 pages)"});
    assert_eq!(entries[0], json!({"commit": commit, "diff": expected}));
    assert_eq!(entries[1]["diff"]["from_sha"], "");
    let blamed = story.tool("ctx_diff", json!({"slug": SLUG, "blame": true}));
    let blamed: Value = serde_json::from_str(blamed.split_once("\n\n").unwrap().1).unwrap();
    assert_eq!(blamed["sections"][1]["introduced_by"], commit);
}

#[test]
fn evolution_shows_summaries_or_whole_diffs() {
    let story = Story::pushed();
    assert_snapshot!(story.ctx("evolution", &[]), @r"
    Evolution of wiki/concepts/stripe-subscription.md (2 commits, newest first):

    b7e9f204  2026-07-28  dev           ctx push (1 pages)
        frontmatter, ~ Concepts, + Webhooks, - Open Questions
    a4b2c1d3  2026-07-28  dev           ctx push (1 pages)
        frontmatter, + Concepts, + Agent Reasoning, + Open Questions
    ");
    assert_snapshot!(story.ctx("evolution", &["--show-diff"]), @r"
    Evolution of wiki/concepts/stripe-subscription.md (2 commits, newest first):

    b7e9f204  2026-07-28  dev           ctx push (1 pages)
        diff: a4b2c1d..b7e9f20

        Frontmatter
          ~ updated
              - 2026-07-20T10:04:00Z
              + 2026-07-24T16:31:00Z
          + tags: proration

        Sections
          ~ ## Concepts (2 lines changed)
          + ## Webhooks (2 lines added)
          = ## Agent Reasoning
          - ## Open Questions (1 lines removed)

    a4b2c1d3  2026-07-28  dev           ctx push (1 pages)
        diff: ..a4b2c1d

        Frontmatter
          + agent: claude
          + author: dev
          + created: 2026-07-20T10:04:00Z
          + parent_sha:
          + reasoning_summary: How trials, proration and webhooks fit together in acme-api.
          + related: [webhook-retries]
          + schema: ctx.page.v1
          + slug: stripe-subscription
          + tags: [stripe billing]
          + type: concept
          + updated: 2026-07-20T10:04:00Z

        Sections
          + ## Concepts (2 lines added)
          + ## Agent Reasoning (3 lines added)
          + ## Open Questions (1 lines added)
    ");
}

#[test]
fn a_rename_is_one_entry_and_a_long_summary_is_cut() {
    let story = Story::pushed();
    story
        .dev
        .edit(SLUG, "## Webhooks", "## Hooks")
        .edit(SLUG, "three\n", "three\n## A\na\n## B\nb\n## C\nc\n## D\nd\n")
        .push();
    assert!(story.ctx("diff", &[]).contains("\n  ~> ## Hooks  (renamed from \"## Webhooks\")\n"));
    assert!(story.ctx("evolution", &[]).contains("\n    ~> Hooks, + A, + B, + C, +1 more\n"));
}

#[test]
fn the_tools_errors_are_exact() {
    let Story { server, dev } = Story::edited();
    let first = server.repo("acme").sha_of(&path(SLUG));
    dev.put("later", FIRST).ok(&["push", "later"]);
    dev.put("unpushed", FIRST).put("twin", FIRST).write(".contexo/wiki/entities/twin.md", FIRST);
    let mut agent = Agent::start(&dev);
    assert_eq!(
        agent.call("ctx_history", json!({"slug": "unpushed"})),
        "No commits found for wiki/concepts/unpushed.md"
    );
    agent.call("ctx_history", json!({"slug": "twin", "type": "entity"}));
    let errors = [
        ("ctx_diff", json!({"slug": SLUG})),
        ("ctx_diff", json!({"slug": SLUG, "from": "abcd1234"})),
        ("ctx_diff", json!({"slug": "unpushed"})),
        ("ctx_diff", json!({"slug": "later", "from": first, "to": first})),
        ("ctx_evolution", json!({"slug": "unpushed"})),
    ];
    assert_snapshot!(errors.map(|(tool, arguments)| agent.error(tool, arguments)).join("\n"), @r#"
    ctx_diff: sync: page diff (400): {"error":"no parent commit for this path; pass ?from explicitly"}
    ctx_diff: sync: page diff (400): {"error":"unknown sha: abcd1234"}
    ctx_diff: sync: page diff (404): {"error":"path not present in repo"}
    ctx_diff: sync: page diff (404): {"error":"path not present at either sha"}
    ctx_evolution: sync: page evolution (404): {"error":"path not present in repo"}
    "#);
    let tools = ["ctx_history", "ctx_diff", "ctx_evolution"];
    for tool in tools {
        assert_eq!(
            agent.error(tool, json!({"slug": "nope"})),
            format!(
                "{tool}: slug \"nope\" not found under .contexo/ (looked in wiki/{{concepts,entities,analyses}}/ and raw/sessions/)"
            )
        );
        assert_eq!(
            agent.error(tool, json!({"slug": "twin"})),
            format!(
                "{tool}: slug \"twin\" is ambiguous (matches [wiki/concepts/twin.md wiki/entities/twin.md]); pass type to disambiguate"
            )
        );
    }
    dev.ok(&["remote", "set-repo", "other"]);
    let error = agent.error("ctx_history", json!({"slug": SLUG}));
    assert!(error.starts_with("ctx_history: sync: page history (404): {\"error\":"), "{error}");
    dev.write(".contexo/credentials.json", "{}");
    for tool in tools {
        assert_eq!(
            agent.error(tool, json!({"slug": SLUG})),
            format!(
                "{tool}: server not configured (run 'ctx remote set <url>', 'ctx remote set-repo <id>', 'ctx auth login')"
            )
        );
    }
}
