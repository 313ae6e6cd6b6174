//! The list of what needs work: what comes on it, and what takes an item off.

use serde_json::{Value, json};

use super::*;
use crate::agent::Agent;
use crate::pages::assert_has;
use crate::support::{Database, WorkTree, stdout_of};

const PATH: &str = "wiki/concepts/billing.md";
const BOTH: [&str; 2] = ["stale ## Charging", "stale ## Mail"];

impl Workspace {
    fn items(&self) -> Vec<Value> {
        self.json(&["review"])["items"].as_array().unwrap().clone()
    }

    /// Each as its kind and its heading.
    fn listed(&self) -> Vec<String> {
        let line = |it: &Value| {
            let name =
                [&it["heading"], &it["query"], &it["path"]].into_iter().find_map(Value::as_str);
            format!("{} {}", it["kind"].as_str().unwrap(), name.unwrap())
        };
        self.items().iter().map(line).collect()
    }

    fn first_id(&self) -> String {
        self.items()[0]["id"].as_str().unwrap().to_owned()
    }
}

/// Both sections cite a file that main has lost, and that has been reported.
fn reported(server: &Server) -> Workspace {
    let ann = project(server);
    ann.git(&["rm", "src/pay.rs", "src/mail.rs"]);
    ann.commit_code();
    assert_has(&ann.ok(&["review"]), &["Nothing needs review", "ctx check --report"]);
    assert_has(&ann.ok(&["check", "--report"]), &["Reported 2 stale section(s)"]);
    ann
}

#[test]
fn a_report_lists_stale_text_and_marks_it_for_agents_with_no_checkout() {
    let server = Server::start();
    let ann = reported(&server);
    assert_eq!(ann.listed(), BOTH);
    assert_has(&ann.ok(&["review", "-n", "1"]), &["src/pay.rs is gone", "Correct or", "1 of 2"]);
    let mut agent = Agent::over_http(&server.repo("acme"));
    for told in [
        agent.call("ctx_read_page", json!({"slug": "billing"})),
        agent.call("ctx_search", json!({"query": "money"})),
        agent.call("ctx_sections", json!({"slug": "billing"})),
    ] {
        assert_has(&told, &["stale", "src/pay.rs is gone"]);
    }
}

#[test]
fn an_item_follows_its_text_and_leaves_only_when_that_is_mended() {
    let server = Server::start();
    let ann = reported(&server);
    ann.share(&TEXT.replace("takes the", "collects the").replace("See", "Read"));
    assert_eq!(ann.listed(), BOTH);
    ann.share(&ann.read(PAGE).replace("## Mail", "## Post"));
    ann.ok(&["check", "--report"]);
    ann.share(&ann.read(PAGE).replace("## Post", "## Letters"));
    ann.ok(&["mv", "billing", "money"]);
    ann.ok(&["push", "-y"]);
    assert_eq!(ann.listed(), ["stale ## Charging", "stale ## Letters"]);
    assert_eq!(ann.items()[0]["path"], "wiki/concepts/money.md");

    ann.ok(&["confirm", "money", "--section", "Letters", "--gone"]);
    assert_eq!(ann.listed(), ["stale ## Charging"]);
    ann.edit("money", " in `src/pay.rs:1`", "");
    ann.ok(&["push", "-y"]);
    assert_eq!(ann.listed(), NONE);
}

#[test]
fn the_next_report_replaces_the_last_but_an_older_one_does_not() {
    let server = Server::start();
    let ann = reported(&server);
    let project = ann.git(&["rev-list", "--max-parents=0", "HEAD"]);
    let older = json!({"project": project.trim(), "time": 1, "sections": []}).to_string();
    let reply =
        server.repo("acme").api.send("PUT", "/v1/repos/acme/review/stale", &[], older.as_bytes());
    assert_eq!((reply.status, ann.listed()), (409, BOTH.map(String::from).to_vec()));
    ann.git(&["revert", "--no-edit", "HEAD"]);
    // Neither a new remote nor a wrong clock makes it another project, or an older commit.
    ann.git(&["remote", "add", "origin", "https://example.com/renamed.git"]);
    let mut amend = std::process::Command::new("git");
    amend.args([
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@example.com",
        "commit",
        "--amend",
        "--no-edit",
    ]);
    stdout_of(amend.current_dir(ann.root()).env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z"));
    ann.ok(&["check", "--report"]);
    assert_eq!(ann.listed(), NONE);
}

#[test]
fn only_what_the_main_branch_has_lost_is_reported() {
    let server = Server::start();
    let ann = project(&server);
    let refusal = |who: &Workspace| who.fails(9, &["check", "--report"]);
    assert_has(&refusal(&ann.cloned(&server, &["--depth=1"])), &["shallow"]);
    ann.write(PAGE, "## Charging\nNothing is cited.");
    assert_has(&refusal(&ann), &["billing.md differs"]);
    ann.write(PAGE, TEXT);
    ann.git(&["rm", "src/pay.rs"]);
    assert_has(&refusal(&ann), &["src/pay.rs has uncommitted changes"]);
    ann.git(&["switch", "--create", "work"]);
    ann.commit_code();
    assert_has(&refusal(&ann), &["main does not have this commit"]);
    assert_eq!(ann.json(&["review"])["is_checked"], false);
}

#[test]
fn a_dismissal_holds_through_a_move_and_a_restart_until_the_text_changes() {
    let mut server = Server::start();
    let ann = reported(&server);
    assert_has(&ann.fails(8, &["review", "--dismiss", &ann.first_id(), "0123"]), &["no item 0123"]);
    assert_eq!(ann.listed(), BOTH);
    ann.ok(&["review", "--dismiss", &ann.first_id()]);
    ann.ok(&["mv", "billing", "money"]);
    ann.ok(&["push", "-y"]);
    server.restart();
    ann.connect(&server.url, SHARED_KEY, "ann");
    ann.ok(&["check", "--report"]);
    assert_eq!(ann.listed(), ["stale ## Mail"]);
    ann.edit("money", "takes the", "collects the");
    ann.ok(&["push", "-y"]);
    assert_eq!(ann.listed(), BOTH);
}

#[test]
fn on_a_protected_page_only_an_owner_in_person_reports_and_dismisses() {
    let server = Server::start();
    let ann = reported(&server);
    let (bo, id) = (ann.cloned(&server, &[]), ann.first_id());
    bo.connect(&server.url, &server.add_user("bo").token, "bo");
    server.add_member("acme", "bo", "member");
    bo.ok(&["review", "--dismiss", &id]);
    ann.ok(&["protect", "billing"]);
    assert_eq!(ann.listed(), BOTH);
    assert_has(&bo.fails(9, &["review", "--dismiss", &id]), &["protected"]);
    let mut as_agent = ann.command(&["review", "--dismiss", &id]);
    assert!(!as_agent.env("CONTEXO_AGENT", "bot").output().unwrap().status.success());

    bo.git(&["revert", "--no-edit", "HEAD"]);
    assert_has(&bo.fails(9, &["check", "--report"]), &["origin/main does not have this commit"]);
    bo.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    bo.ok(&["check", "--report"]);
    assert_eq!(ann.listed(), BOTH);
    ann.ok(&["review", "--dismiss", &id]);
    assert_eq!(ann.listed(), ["stale ## Mail"]);
}

#[test]
fn a_report_goes_through_a_backup_a_rename_and_a_purge() {
    let mut server = Server::start();
    let (ann, secret) = (project(&server), r#"pass"word\Zq81xTvw"#);
    ann.share(&TEXT.replace("Charging", secret));
    ann.git(&["rm", "src/pay.rs", "src/mail.rs"]);
    ann.commit_code();
    ann.ok(&["check", "--report"]);
    crate::control::purge::purge(&mut server, secret, &[(&ann, "ann")]);
    assert_eq!(ann.listed().len(), 2);
    ann.ok(&["review", "--dismiss", &ann.first_id()]);
    ann.ok(&["repo", "rename", "shop"]);
    let copy = server.restored_copy();
    assert_eq!(copy.repo("shop").get("review").ok()["items"][0]["heading"], "## Mail");
}

#[test]
fn what_is_used_most_comes_first_and_each_kind_leaves_when_it_is_mended() {
    let retries = "The payment worker retries a declined card twice, waits an hour between \
        attempts, and then mails the customer a link to update their details.";
    let (mut server, source) = (Server::start(), WorkTree::init());
    source.write("old.md", "## Fax\nOrders come by fax.\n").commit_on("2020-01-01");
    server.import(source.path(), "acme");
    server.stop();
    Database::open(&server.root().join("accounts.db"))
        .run("UPDATE use_counting SET since_day = since_day - 91; UPDATE repos SET created_at = 0");
    server.restart();
    let (ann, repo) = (Workspace::of(&server, "ann"), server.repo("acme"));
    for wait in ["Ten", "Five", "Ten"] {
        ann.put("wait", format!("## Wait\n{wait} seconds.\n")).push();
    }
    ann.put("a", format!("## Retries\n{retries}\n"))
        .put("b", format!("## Cards\n{retries}\n"))
        .push();
    ann.pull();
    assert_eq!(ann.listed(), ["contested ## Wait", "duplicate ## Retries", "unused old.md"]);
    (0..3).for_each(|_| drop(repo.get("search?q=zeppelin+mooring").ok()));
    (0..4).for_each(|_| drop(repo.read("wiki/concepts/b.md")));
    let by_use = [
        "duplicate ## Retries",
        "unanswered zeppelin mooring",
        "contested ## Wait",
        "unused old.md",
    ];
    assert_eq!(ann.listed(), by_use);
    assert_eq!(ann.json(&["review", "--kind", "unused"])["total"], 1);

    ann.put("b", "## Zeppelin mooring\nUse the north mast.\n").push();
    ann.ok(&["confirm", "wait"]);
    repo.read("old.md");
    assert_eq!(ann.listed(), NONE);
}

#[test]
fn a_contested_section_is_listed_and_a_stale_record_is_not() {
    let server = Server::start();
    let (ann, bo) = (project_without_pages(&server), Workspace::of(&server, "bo"));
    ann.put("adr-7", "## Mail\nIt is in `src/mail.rs`.\n").push();
    for (writer, wait) in [(&ann, "One"), (&bo, "Two"), (&ann, "Six"), (&bo, "Ten")] {
        writer.pull();
        writer.put("wait", format!("## Wait\n{wait} seconds.\n")).push();
    }
    ann.git(&["rm", "src/mail.rs"]);
    ann.commit_code();
    ann.ok(&["check", "--report"]);
    assert_eq!(ann.findings(), ["file_gone ## Mail src/mail.rs"]);
    assert_eq!(ann.listed(), ["contested ## Wait"]);
}

#[test]
fn a_lost_file_comes_before_a_lost_name() {
    let server = Server::start();
    let ann = project(&server);
    ann.write("src/pay.rs", "fn bill() {}\n");
    ann.git(&["rm", "src/mail.rs"]);
    ann.commit_code();
    ann.ok(&["check", "--report"]);
    assert_eq!(ann.listed(), ["stale ## Mail", "stale ## Charging"]);
}

#[test]
fn a_name_that_other_code_still_has_is_listed_only_beside_its_old_file() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("app.toml", "charge = true\n");
    ann.commit_code();
    ann.share(
        "## Setting\nPut `charge` in your `app.toml`.\n\
         ## Beside\n`charge()` is in `src/pay.rs`.\n## Apart\nSee `src/pay.rs`.\n\nCall `charge()`.\n\
         ## Wrapped\n`charge()` is in\r\n`src/pay.rs`.\n## Listed\n`src/pay.rs` has:\n\n- `charge()`\n\
         ## Headed\n### `src/pay.rs`\n1. `charge()`\n## Rows\n- `src/pay.rs`\n- `charge()`\n\
         ## Lost\nSee `src/pay.rs`.\n\nCall `refund()`.\n",
    );
    ann.write("src/pay.rs", "fn audit() {}\n");
    ann.write("src/cards.rs", "fn charge() {}\n");
    ann.write("app.toml", "");
    ann.write("NOTES.md", "There was a refund.\n");
    ann.commit_code();
    ann.ok(&["check", "--report"]);
    let listed = ["Beside", "Wrapped", "Listed", "Headed", "Lost"];
    assert_eq!(ann.listed(), listed.map(|heading| format!("stale ## {heading}")));
}

#[test]
fn what_may_tell_of_the_past_comes_last_and_pages_take_turns() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("src/old.rs", "fn wait() {}\n");
    ann.commit_code();
    ann.put("a", "## Past\nThe **legacy** mailer in\n`src/mail.rs` was slow.\n");
    ann.put("a2", "---\ndate: 2026-03-01\n---\n## Dated\nSee `src/mail.rs`.\n");
    ann.put("b-fix-summary", "## Note\nWe sped `src/mail.rs` up.\n");
    ann.put("c", "## First\nSee `src/pay.rs`.\n## Second\nSee `src/mail.rs`.\n");
    ann.put("d", "## Other\nSee src/old.rs and `old`.\n").push();
    ann.git(&["rm", "-r", "src"]);
    ann.commit_code();
    ann.ok(&["check", "--report"]);
    let order = ["First", "Other", "Second", "Past", "Dated", "Note"];
    assert_eq!(ann.listed(), order.map(|heading| format!("stale ## {heading}")));
}

#[test]
fn a_copy_of_a_folder_is_one_item() {
    let (server, source) = (Server::start(), WorkTree::init());
    let cards = "## Cards\nThe payment worker retries a declined card twice, an hour apart.\n";
    let deploys = "## Deploys\nDeploys leave every weekday morning, once smoke tests pass.\n";
    for folder in ["docs", "skill"] {
        source.write(&format!("{folder}/a.md"), cards).write(&format!("{folder}/x/b.md"), deploys);
    }
    source.commit_on("2026-01-01");
    server.import(source.path(), "acme");
    let review = server.repo("acme").get("review?kind=duplicate").ok();
    assert_eq!(review["total"], 1);
    assert_eq!(review["items"][0]["others"].as_array().unwrap().len(), 3);
}

#[test]
fn nothing_on_a_retired_page_needs_work() {
    let server = Server::start();
    let ann = reported(&server);
    ann.share(&format!("---\nstatus: archived\n---\n{TEXT}"));
    assert_eq!(ann.listed(), NONE);
}

#[test]
fn in_a_message_for_slack_what_people_wrote_is_plain_text() {
    let server = Server::start();
    let ann = reported(&server);
    let loud = format!("<!channel> @here <@U1> <https://a.example|b> {}", "&".repeat(4000));
    ann.write(PAGE, TEXT.replace("Charging", &loud));
    ann.ok(&["push", "-y", "-m", &format!("password=Hunter2Hunter2! {loud}")]);
    let printed = ann.ok(&["review", "--format", "slack"]);
    let message: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(message["text"], "acme: 1 page(s) changed this week, and 2 item(s) need review");
    assert_has(&printed, &[PATH, "src/mail.rs is gone", "&lt;!channel&gt;"]);
    assert!(!printed.contains("Hunter2"), "{printed}");
    let (link, blocks) = message["blocks"].as_array().unwrap().split_last().unwrap();
    assert_eq!(link["text"]["text"], format!("<{}/r/acme/review|Open the list>", server.url));
    for block in blocks {
        let text = block["text"]["text"].as_str().unwrap();
        assert!(block["text"]["type"] == "plain_text" && !text.contains('<'), "{block}");
        assert!((1..3000).contains(&text.chars().count()), "{block}");
    }
}
