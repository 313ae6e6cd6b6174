//! `ctx remote also`: a project that searches, reads and writes other repos of its server.

use std::path::Path;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::mock::{Mock, Response};
use crate::pages::{BILLING, assert_has, file, path};
use crate::support::{RepoApi, SHARED_KEY, Server, eventually, git, toy_model};
use crate::workspace::Workspace;

const POSTGRES: &str = "## Postgres client\n`cannot find -lpq` means that libpq-dev is missing. \
    See `src/db.rs`.\n\n## Pooling\nThe pgbouncer pool holds forty connections.\n";
const THEIRS: &str = "## Decision\nPlatform invoices go out quarterly.\n\n## Notes\nAsk finance.\n";
const LABELLED: &str = "platform:wiki/concepts/postgres.md";
const PROMPT: &str = "why does the pgbouncer pool run out of connections?";

/// Ann's project of the repo `acme`, which also uses `platform`. Both have a page `billing`.
fn start() -> (Server, Workspace, RepoApi) {
    let server = Server::start();
    let platform = server.repo("platform");
    platform.save(&path("postgres"), POSTGRES);
    platform.save(&path("billing"), THEIRS);
    server.repo("acme").save(&path("billing"), BILLING);
    let ann = member(&server, "ann", &[("acme", "member"), ("platform", "member")]);
    ann.ok(&["remote", "also", "platform"]);
    (server, ann, platform)
}

fn member(server: &Server, name: &str, roles: &[(&str, &str)]) -> Workspace {
    let (user, checkout) = (server.add_user(name), Workspace::empty());
    roles.iter().for_each(|(repo, role)| server.add_member(repo, name, role));
    git(&checkout.root(), &["init", "--initial-branch=main"]);
    checkout.write(".gitignore", ".contexo/\n");
    checkout.connect(&server.url, &user.token, name);
    checkout.pull();
    checkout
}

fn paths(found: &Value) -> Vec<&str> {
    found["hits"].as_array().unwrap().iter().map(|hit| hit["path"].as_str().unwrap()).collect()
}

fn shared(project: &Workspace) -> Value {
    serde_json::from_str(&project.read(".contexo.json")).unwrap()
}

fn replace(slug: &str, heading: &str, body: &str) -> Value {
    json!({"slug": slug, "heading": heading, "action": "replace", "body": body})
}

/// Leaving git's own files aside.
fn holds(folder: &Path, text: &str) -> bool {
    folder.read_dir().unwrap().map(|it| it.unwrap().path()).any(|it| match it.is_dir() {
        true => !it.ends_with(".git") && holds(&it, text),
        false => String::from_utf8_lossy(&std::fs::read(it).unwrap_or_default()).contains(text),
    })
}

#[test]
fn the_list_is_saved_bounded_and_kept_by_other_commands() {
    let (server, ann, _) = start();
    let saved = shared(&ann);
    ann.ok(&["remote", "set-repo", "elsewhere"]);
    ann.ok(&["remote", "set-repo", "acme"]);
    assert_has(&ann.ok(&["remote", "also", "platform"]), &["Repo:   acme\nAlso:   platform\n"]);
    let expected =
        json!({"version": 1, "repo_id": "acme", "server_url": server.url, "also": ["platform"]});
    assert!(saved == expected && shared(&ann) == expected, "{saved}");
    assert_has(&ann.fails(3, &["remote", "also", "acme"]), &["own repo"]);
    assert_has(&ann.fails(3, &["remote", "also", "../me"]), &["invalid repo id"]);
    for repo in ["a", "b", "c", "d"] {
        assert_has(&ann.run(&["remote", "also", repo]).stderr, &["cannot be searched"]);
    }
    assert_has(&ann.fails(9, &["remote", "also", "e"]), &["at most 5"]);
    for repo in ["a", "b", "c", "d", "platform"] {
        ann.ok(&["remote", "also", "--remove", repo]);
    }
    ann.fails(8, &["remote", "also", "--remove", "platform"]);
    assert!(shared(&ann).get("also").is_none() && ann.json(&["remote"]).get("also").is_none());
    assert_has(&ann.ok(&["search", "pgbouncer"]), &["No matches"]);
}

#[test]
fn a_new_clone_takes_the_committed_list_and_a_later_change_waits_for_its_user() {
    let (server, ..) = start();
    let clone = Workspace::empty();
    let commit = |also: Value| {
        let file = json!({"version": 1, "repo_id": "acme", "server_url": server.url, "also": also});
        clone.write(".contexo.json", format!("\u{feff}{file:#}").replace('\n', "\r\n"));
    };
    let run = |arguments: &[&str]| {
        let variables = [("CONTEXO_SERVER", &*server.url), ("CONTEXO_TOKEN", SHARED_KEY)];
        crate::support::stdout_of(clone.command(arguments).envs(variables))
    };
    commit(json!([7, "http://elsewhere/x", "acme", "platform", "platform"]));
    assert_eq!(run(&["search", "pgbouncer"]).matches(LABELLED).count(), 1);

    server.repo("payroll").save("salaries.md", "## Salaries\nAnn earns plenty.\n");
    commit(json!("payroll"));
    let found = run(&["search", "salaries"]);
    assert_has(&found, &["No matches", "'ctx remote also payroll'"]);
    run(&["remote", "also", "payroll"]);
    assert_has(&run(&["search", "salaries pgbouncer"]), &["payroll:salaries.md", LABELLED]);
}

#[test]
fn a_list_sends_no_token_to_a_server_that_only_the_project_names() {
    let (stranger, clone) = (Mock::start(|_| None), Workspace::empty());
    let file = json!({"repo_id": "acme", "server_url": stranger.url, "also": ["platform"]});
    clone.write(".contexo.json", file.to_string());
    for arguments in [&["search", "pool"][..], &["show", "platform:postgres"]] {
        let ran = clone.command(arguments).env("CONTEXO_TOKEN", SHARED_KEY).output().unwrap();
        assert!(!ran.status.success());
    }
    assert!(stranger.requests().is_empty());
}

#[test]
fn a_hit_is_read_by_its_name_as_printed_and_nothing_of_it_is_kept() {
    let (_server, ann, platform) = start();
    // This project has had the file that the page cites, and has deleted it.
    ann.write("src/db.rs", "fn connect() {}\n");
    git(&ann.root(), &["add", "--all"]);
    git(&ann.root(), &["commit", "--message", "code"]);
    git(&ann.root(), &["rm", "src/db.rs"]);
    git(&ann.root(), &["commit", "--message", "less"]);
    let found = ann.ok(&["search", "libpq"]);
    assert!(found.starts_with(&format!("{LABELLED}  ## Postgres client")), "{found}");
    let mut agent = Agent::start(&ann);
    for name in [LABELLED, "platform:Postgres"] {
        let shown = ann.run(&["show", name]);
        assert_eq!((&*shown.stdout, &*shown.stderr), (POSTGRES, ""));
        let read = agent.call("ctx_read_page", json!({"slug": name}));
        assert!(read.starts_with("In the repo platform") && read.ends_with(POSTGRES), "{read}");
        assert!(!(read + &found + &ann.ok(&["blame", name])).contains("stale"));
    }
    let first = platform.sha_of(&path("postgres"));
    platform.save(&path("postgres"), &POSTGRES.replace("forty", "sixty"));
    assert_has(&ann.ok(&["history", LABELLED]), &[&first[..7]]);
    assert_has(&ann.ok(&["diff", "-p", LABELLED]), &["sixty"]);
    assert_has(&agent.call("ctx_diff", json!({"slug": LABELLED})), &["sixty"]);
    assert_has(&ann.ok(&["show", &format!("platform:{first:.7}")]), &["postgres.md"]);
    platform.remove(&path("postgres"));
    assert_has(&ann.ok(&["search", "--scope=removed", "pgbouncer"]), &[LABELLED]);
    assert_eq!(ann.ok(&["show", LABELLED, "--at", &first]), POSTGRES);
    assert_has(&ann.fails(8, &["show", "platform:postgres"]), &["not found in platform"]);
    ann.fails(3, &["diff", "--local", "platform:billing"]);
    ann.pull();
    assert!(!holds(&ann.root(), "Postgres") && !holds(&ann.root(), "quarterly"));
}

#[test]
fn the_better_hit_goes_first_and_in_doubt_the_projects_own() {
    let (server, ann, platform) = start();
    let acme = server.repo("acme");
    // By its own repo's statistics, a word that all of its pages have is worth nearly nothing.
    for n in 0..6 {
        platform.save(&format!("kafka{n}.md"), &format!("## Kafka\nKafka lag, cause {n}.\n"));
    }
    acme.save("ui.md", "## Buttons\nThe buttons lag.\n");
    let found = ann.json(&["search", "kafka lag"]);
    assert_eq!((paths(&found)[0], paths(&found)[6]), ("platform:kafka0.md", "ui.md"));
    assert_eq!(found["hits"][0]["repo"], "platform");
    assert!(found.get("absent").is_none());
    assert_eq!(paths(&ann.json(&["search", "-n2", "kafka lag"])).len(), 2);

    for repo in [&acme, &platform] {
        repo.save("flags.md", "## Feature flags\nA flag is removed after a month.\n");
    }
    assert_eq!(paths(&ann.json(&["search", "feature flags"])), ["flags.md", "platform:flags.md"]);
    let told = ann.prompted("1", "when is a feature flag removed?");
    assert!(told.contains("\nflags.md") && !told.contains("platform:"), "{told}");
}

#[test]
fn nearness_in_meaning_is_compared_across_repos() {
    let model = toy_model(&["photos images", "big large", "lunch"], "");
    let server = Server::start_with(&[("CONTEXO_MODEL", model.path().to_str().unwrap())]);
    server.repo("acme").save("a.md", "## Lunch\nBig lunch.\n");
    server.repo("platform").save("b.md", "## Images\nLarge images.\n");
    let ann = Workspace::of(&server, "ann");
    ann.ok(&["remote", "also", "platform"]);
    eventually("the nearer text is first", || {
        paths(&ann.json(&["search", "big photos"])) == ["platform:b.md", "a.md"]
    });
}

#[test]
fn a_retired_page_names_its_successor_with_the_repo() {
    let (_server, ann, platform) = start();
    let old = "---\nstatus: superseded\nsuperseded_by: new\n---\n## Broker\nWe run rabbitmq.\n";
    platform.save("old.md", old);
    platform.save("new.md", "## Decision\nJobs wait in a table.\n");
    let found = ann.ok(&["search", "rabbitmq"]);
    assert_has(&found, &["replaces platform:old.md", "platform:new.md replaces this page"]);
}

#[test]
fn a_repo_that_cannot_be_searched_is_named_and_hides_nothing() {
    let (mut server, ann, _) = start();
    let bo = member(&server, "bo", &[("acme", "member")]);
    for repo in ["platform", "nowhere"] {
        bo.ok(&["remote", "also", repo]);
    }
    let found = bo.ok(&["search", "monthly pgbouncer"]);
    let [hidden, unknown] = ["platform", "nowhere"].map(|repo| {
        let lead = format!("Not searched: {repo}: ");
        found.lines().find_map(|line| line.strip_prefix(&lead)).unwrap()
    });
    assert!(hidden == unknown && found.contains("Bill monthly") && !found.contains("forty"));
    assert_eq!(bo.prompted("1", PROMPT), "");
    assert_has(&bo.fails(8, &["show", LABELLED]), &[hidden]);
    assert_has(&Agent::start(&bo).error("ctx_read_page", json!({"slug": LABELLED})), &[hidden]);

    let own = [path("billing")];
    assert_eq!(paths(&ann.json(&["search", "--offline", "monthly pgbouncer"])), own);
    server.run(&["repo", "rename", "platform", "infra"]);
    let found = ann.ok(&["search", "monthly"]);
    assert!(found.contains("renamed to infra") && !found.contains("set-repo"), "{found}");
    server.stop();
    let found = ann.ok(&["search", "monthly pgbouncer"]);
    assert!(found.contains("Bill monthly") && !found.contains("platform"), "{found}");
}

#[test]
fn a_broken_repo_is_no_outage_of_the_projects_own() {
    let (server, ann, _) = start();
    let url = server.url.clone();
    let proxy = Mock::start(move |request| match request.target.contains("/platform/") {
        true => Some(Response::json(500, json!({"error": "broken"}))),
        false => Some(request.forward(&url)),
    });
    proxy.serve(&ann, "ann");
    ann.ok(&["remote", "also", "platform"]);
    assert_has(
        &ann.ok(&["search", "monthly"]),
        &["Not searched: platform: broken", "Bill monthly"],
    );
    assert_has(&ann.prompted("1", "should billing be monthly?"), &["Bill monthly"]);
    assert!(!ann.has(".contexo/.sync/outage-1.json"));
}

#[test]
fn prompts_and_failures_are_briefed_and_counted_where_the_page_is() {
    let (server, ann, platform) = start();
    let uses = |heading: &str| {
        let route = format!("use?path={}&heading=%23%23%20{heading}", path("postgres"));
        platform.get(&route).ok()["uses"].clone()
    };
    assert_has(&ann.prompted("1", PROMPT), &[&format!("{LABELLED}  ## Pooling"), "forty"]);
    assert_eq!(ann.prompted("1", PROMPT), "");
    let failure = json!({"tool_input": {"command": "make"}, "error": "ld: cannot find -lpq"});
    assert_has(&ann.told("1", "PostToolUseFailure", failure), &["libpq-dev"]);
    ann.write("src/db.rs", "fn connect() {}\n");
    let opened = json!({"tool_input": {"file_path": "src/db.rs"}});
    assert_eq!(ann.told("2", "PostToolUse", opened), "");
    ann.ok(&["search", "pgbouncer"]);
    ann.ok(&["show", LABELLED]);
    eventually("each use is counted", || uses("Pooling") == 3 && uses("Postgres%20client") == 2);

    (0..3).for_each(|_| drop(ann.ok(&["search", "zookeeper quorum"])));
    let unanswered = |repo: &RepoApi| repo.get("use").ok()["unanswered"].clone();
    assert_eq!(unanswered(&platform), json!([]));
    assert_eq!(unanswered(&server.repo("acme"))[0]["query"], "zookeeper quorum");
}

#[test]
fn a_project_that_has_pushed_nothing_hears_from_the_others() {
    let server = Server::start();
    server.repo("platform").save(&path("postgres"), POSTGRES);
    let ann = Workspace::of(&server, "ann");
    ann.ok(&["remote", "also", "platform"]);
    assert_has(&ann.ok(&["search", "pgbouncer"]), &[LABELLED]);
    assert_has(&ann.ok(&["search", "--scope=reasons", "pgbouncer"]), &["No matches"]);
    assert_has(&ann.prompted("1", PROMPT), &[LABELLED]);
}

#[test]
fn a_write_that_names_the_repo_is_shared_there_and_drops_only_what_was_sent() {
    let (_server, ann, platform) = start();
    let mut agent = Agent::named("claude-code", ann.command(&["mcp"]).env("CONTEXO_RUN", "run.7"));
    let pooling = replace("platform:postgres", "Pooling", "Fifty connections.");
    assert_has(&agent.error("ctx_edit_section", pooling.clone()), &["In platform", "read that"]);
    agent.call("ctx_read_page", json!({"slug": LABELLED, "section": "Pooling"}));
    let whole = json!({"slug": "platform:postgres", "body": "Nothing."});
    assert_has(&agent.error("ctx_write_page", whole), &["not sent"]);
    platform.save(&path("postgres"), &POSTGRES.replace("is missing", "is not installed"));
    assert_has(&agent.call("ctx_edit_section", pooling), &["already shared", "Committed as"]);
    assert_has(&platform.read(&path("postgres")), &["Fifty", "is not installed"]);
    let commit = &platform.get("timeline?limit=1").ok()["commits"][0];
    assert_eq!(
        ["email", "agent", "run"].map(|field| commit[field].as_str().unwrap_or_default()),
        ["ann@example.com", "claude-code", "run.7"]
    );

    let new = |push| json!({"slug": "platform:dns", "body": "## TTL\nOne hour.", "push": push});
    assert_has(&agent.error("ctx_write_page", new("false")), &["shared at once"]);
    agent.call("ctx_write_page", new("true"));
    agent.call("ctx_edit_section", replace("platform:dns", "TTL", "One day."));
    agent.call("ctx_move_page", json!({"slug": "platform:dns", "to": "platform:names"}));
    assert_has(&platform.read(&path("names")), &["One day."]);
    agent.call("ctx_write_page", new("true"));
    assert!(!holds(&ann.root(), "One day") && !holds(&ann.root(), "Fifty"));
}

#[test]
fn the_other_repos_rules_hold_for_a_write() {
    let (server, ann, platform) = start();
    let append = |body| json!({"slug": "platform:billing", "heading": "Notes", "action": "append", "body": body});
    let mut agent = Agent::start(&ann);
    let key = format!("ghp_{}", "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C3");
    assert_has(&agent.error("ctx_edit_section", append(&*key)), &["secret"]);
    let owner = Workspace::of(&server, "cy");
    owner.ok(&["remote", "set-repo", "platform"]);
    owner.pull();
    owner.ok(&["protect", "billing"]);
    assert_has(&agent.error("ctx_edit_section", append("More.")), &["protected"]);
    let bo = member(&server, "bo", &[("acme", "member"), ("platform", "reader")]);
    bo.ok(&["remote", "also", "platform"]);
    assert_has(&Agent::start(&bo).error("ctx_edit_section", append("More.")), &["for a reader"]);
    assert_has(&agent.error("ctx_confirm", json!({"slug": LABELLED})), &["project's own pages"]);
    assert_eq!(platform.read(&path("billing")), THEIRS);
}

#[test]
fn a_page_is_not_taken_for_its_namesake_in_another_repo() {
    let (_server, ann, platform) = start();
    let mut agent = Agent::start(&ann);
    agent.call("ctx_read_page", json!({"slug": "billing"}));
    agent.error("ctx_write_page", json!({"slug": "platform:billing", "body": "Mine."}));
    agent.call("ctx_read_page", json!({"slug": "platform:billing"}));
    for (tool, arguments) in [
        ("ctx_write_page", json!({"slug": "billing", "body": THEIRS})),
        ("ctx_edit_section", replace("billing", "Decision", "Quarterly.")),
        ("ctx_delete_page", json!({"slug": "billing"})),
    ] {
        assert_has(&agent.error(tool, arguments), &["last saw is platform:billing"]);
    }
    let slip = json!({"slug": "platfrom:billing", "body": "Theirs."});
    assert_has(&agent.error("ctx_write_page", slip), &["platfrom is not among"]);
    assert_has(&ann.fails(8, &["show", "platfrom:billing"]), &["platfrom is not among"]);
    ann.fails(9, &["mv", "billing", "platform:fees"]);
    assert!(ann.page("billing") == BILLING && !ann.has(&file("platfrom:billing")));

    agent.call("ctx_read_page", json!({"slug": "billing"}));
    agent.call("ctx_edit_section", replace("billing", "Decision", "Bill yearly."));
    assert!(ann.page("billing").contains("yearly") && platform.read(&path("billing")) == THEIRS);
}

#[test]
fn another_repos_page_keeps_to_the_agents_budget() {
    let (_server, ann, platform) = start();
    let long = String::from_iter((0..3000).map(|n| format!("## Part {n}\nFact {n}.\n")));
    platform.save("long.md", &long);
    let read = |host: &str| {
        Agent::named(host, &mut ann.command(&["mcp"]))
            .call("ctx_read_page", json!({"slug": "platform:long"}))
    };
    let cut = read("claude-code");
    assert!(
        cut.len() <= 24_000 && cut.contains("Go on with from=") && read("script").ends_with(&long)
    );
}

#[test]
fn the_doctor_warns_of_a_repo_that_cannot_be_read_and_an_explanation_names_the_repo() {
    let (_server, ann, _) = start();
    ann.run(&["remote", "also", "closed"]);
    let report: Value = serde_json::from_str(&ann.run(&["doctor", "--json"]).stdout).unwrap();
    let checks = report["checks"].as_array().unwrap().iter().filter(|it| it["name"] == "also");
    assert_eq!(Vec::from_iter(checks.map(|it| &it["status"])), ["ok", "warning"]);
    assert_has(&ann.ok(&["brief", "--explain", PROMPT]), &[LABELLED]);
}

#[test]
fn what_was_meant_for_another_repo_never_lands_in_the_projects() {
    let (_server, ann, _) = start();
    let mut agent = Agent::named("test", &mut ann.command(&["mcp"]));
    assert_has(&agent.call("ctx_search", json!({"query": "quarterly"})), &["platform:"]);
    let refusal = agent.error("ctx_edit_section", replace("billing", "Decision", "Monthly."));
    assert_has(&refusal, &["this project's own page"]);

    ann.ok(&["remote", "also", "--remove", "platform"]);
    let write = json!({"slug": "platform:billing", "type": "concept", "body": THEIRS});
    assert_has(&agent.error("ctx_write_page", write), &["other repos"]);
    assert!(!holds(&ann.root(), "quarterly"));
}

#[test]
fn a_checkout_is_told_when_the_team_has_taken_a_repo_out() {
    let (_server, ann, _) = start();
    let mut committed = shared(&ann);
    committed.as_object_mut().unwrap().remove("also");
    ann.write(".contexo.json", committed.to_string());
    let status = ann.run(&["status"]);
    assert_has(&(status.stdout + &status.stderr), &["ctx remote also --remove platform"]);
}
