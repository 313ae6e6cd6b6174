//! Sections that were written on work which the reader's code may lack.

use serde_json::json;

use super::*;
use crate::agent::Agent;
use crate::support::stdout_of;

const NOTE: &str = "## Retries\nA declined card is retried twice, in `src/pay.rs`.\n";
const PAY: &str = "src/pay.rs";
const MARKED: [&str; 1] = ["work src/pay.rs"];

impl Workspace {
    fn edit_pay(&self, old: &str, new: &str) {
        let text = std::fs::read_to_string(self.root().join(PAY)).unwrap();
        assert!(text.contains(old), "{text}");
        self.write(PAY, text.replace(old, new));
    }

    fn commit_edit(&self, old: &str, new: &str) {
        self.edit_pay(old, new);
        self.commit_code();
    }

    fn squash(&self) {
        self.git(&["merge", "--squash", "work"]);
        self.commit_code();
        self.git(&["branch", "-D", "work"]);
    }

    /// Each as its branch and its file.
    fn lacks(&self) -> Vec<String> {
        let checked = self.json(&["check"]);
        let line = |it: &serde_json::Value| {
            Some(format!("{} {}", it["branch"].as_str()?, it["target"].as_str()?))
        };
        checked["findings"].as_array().unwrap().iter().filter_map(line).collect()
    }
}

fn on_branch(server: &Server) -> Workspace {
    let ann = project_without_pages(server);
    ann.git(&["switch", "--create", "work"]);
    ann
}

/// Still on the branch, with the note pushed.
fn noted(server: &Server) -> Workspace {
    let ann = on_branch(server);
    ann.commit_edit("// SECRET_SAUCE", "retry(TWICE_OVER);");
    ann.share(NOTE);
    ann
}

#[test]
fn every_way_of_reading_names_the_branch_to_those_who_lack_its_work() {
    let server = Server::start();
    let ann = noted(&server);
    let message = git(&server.git_dir("acme"), &["log", "-1", "--format=%B"]);
    assert!(!message.contains("TWICE_OVER") && !message.contains("SECRET_SAUCE"), "{message}");
    assert_eq!(ann.findings(), NONE);
    ann.git(&["switch", "--create", "more"]);
    ann.commit_edit("TWICE_OVER", "3");
    assert_eq!(ann.lacks(), NONE);

    let bo = ann.cloned(&server, &[]);
    let mut agent = Agent::start(&bo);
    for told in [
        agent.call("ctx_read_page", json!({"slug": "billing"})),
        agent.call("ctx_search", json!({"query": "declined"})),
        bo.prompted("1", "Is a declined card retried?"),
        bo.ok(&["blame", "billing"]),
        bo.ok(&["check", "--hints", "--exit-code"]),
    ] {
        assert!(told.contains("true of branch work, whose change to src/pay.rs"), "{told}");
        assert!(!told.contains("may be stale"), "{told}");
    }
}

#[test]
fn the_mark_goes_however_the_work_arrives_and_does_not_come_back() {
    let rebase = |ann: &Workspace| {
        ann.git(&["rebase", "main", "work"]);
        ann.git(&["switch", "main"]);
        ann.git(&["merge", "work"]);
    };
    let merge = |ann: &Workspace| drop(ann.git(&["merge", "--no-edit", "work"]));
    for land in [merge, Workspace::squash, rebase] {
        let server = Server::start();
        let ann = noted(&server);
        ann.commit_edit("fn charge", "// Later.\nfn charge");
        ann.git(&["switch", "main"]);
        ann.commit_edit("fn audit()", "fn audit(all)");
        assert_eq!(ann.lacks(), MARKED);
        assert_eq!(ann.cloned(&server, &["--depth=1"]).lacks(), MARKED);
        land(&ann);
        assert_eq!(ann.cloned(&server, &["--depth=1"]).lacks(), NONE);
        ann.commit_edit("retry(TWICE_OVER);", "give_up();");
        assert_eq!(ann.cloned(&server, &[]).lacks(), NONE);
    }
}

#[test]
fn work_that_the_branch_rewrote_is_known_by_its_later_commits_or_by_the_squashs_message() {
    let server = Server::start();
    let ann = noted(&server);
    ann.commit_edit("TWICE_OVER", "2");
    ann.git(&["switch", "main"]);
    ann.git(&["merge", "--squash", "work"]);
    ann.git(&["commit", "--no-edit"]);
    ann.git(&["branch", "-D", "work"]);
    assert_eq!(ann.cloned(&server, &[]).lacks(), NONE);
    ann.git(&["commit", "--amend", "--message", "Retry"]);
    assert_eq!(ann.lacks(), NONE);
}

#[test]
fn another_change_to_the_same_line_or_only_the_earlier_work_is_not_the_work() {
    let server = Server::start();
    let ann = noted(&server);
    ann.git(&["branch", "early"]);
    ann.commit_edit("fn audit()", "fn audit(retries)");
    ann.ok(&["confirm", "billing"]);
    ann.git(&["switch", "early"]);
    assert_eq!(ann.lacks(), MARKED);
    ann.git(&["switch", "main"]);
    ann.commit_edit("// SECRET_SAUCE", "retry(9);");
    assert_eq!(ann.lacks(), MARKED);
}

#[test]
fn removed_lines_and_a_return_to_an_old_version_are_work_too() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.commit_edit("fn refund", "fn extra() {}\nfn refund");
    ann.git(&["switch", "--create", "work"]);
    ann.commit_edit("fn extra() {}\n", "");
    ann.share(NOTE);
    ann.git(&["switch", "main"]);
    ann.commit_edit("fn charge()", "fn charge(card)");
    assert_eq!(ann.lacks(), MARKED);
    ann.squash();
    ann.write(
        PAY,
        format!("\u{feff}{}", ann.git(&["show", "HEAD:src/pay.rs"]).replace('\n', "\r\n")),
    );
    ann.commit_code();
    assert_eq!(ann.cloned(&server, &["--depth=1"]).lacks(), NONE);
}

#[test]
fn files_that_are_changed_added_or_deleted_count_before_they_are_committed() {
    let server = Server::start();
    let ann = on_branch(&server);
    ann.edit_pay("refund", "repay");
    ann.write("docs/new.md", "New.\n");
    ann.write(".git/info/exclude", "local.toml\n");
    ann.write("local.toml", "mine");
    std::fs::remove_file(ann.root().join("src/mail.rs")).unwrap();
    ann.share("## A\n`src/pay.rs`, [new](../../../docs/new.md), `local.toml`, and no `mail.rs`.\n");
    let bo = ann.cloned(&server, &[]);
    let files = ["docs/new.md", "src/mail.rs", PAY];
    assert_eq!(bo.findings(), files.map(|file| format!("on_branch ## A {file}")));
    ann.commit_code();
    ann.git(&["switch", "main"]);
    ann.squash();
    assert_eq!(ann.cloned(&server, &[]).lacks(), NONE);
}

#[test]
fn an_edit_from_main_keeps_the_mark_and_a_confirmation_there_ends_it() {
    let server = Server::start();
    let ann = noted(&server);
    let bo = ann.cloned(&server, &[]);
    bo.share(&NOTE.replace("twice", "two times"));
    assert_eq!(bo.lacks(), MARKED);
    ann.ok(&["pull"]);
    assert_eq!(ann.findings(), NONE);
    bo.ok(&["confirm", "billing"]);
    assert_eq!(bo.findings(), NONE);
}

#[test]
fn a_new_heading_keeps_the_mark() {
    let server = Server::start();
    let bo = noted(&server).cloned(&server, &[]);
    bo.ok(&["pull"]);
    bo.share(&NOTE.replace("## Retries", "## Declined cards"));
    assert_eq!(bo.lacks(), MARKED);
}

#[test]
fn the_mark_does_not_hide_that_main_has_lost_the_file() {
    let server = Server::start();
    let ann = noted(&server);
    ann.git(&["switch", "main"]);
    ann.git(&["rm", PAY]);
    ann.commit_code();
    assert!(ann.run(&["check", "--exit-code"]).code == 2, "{}", ann.ok(&["check"]));
    assert_eq!(ann.lacks(), MARKED);
}

#[test]
fn a_detached_head_is_named_as_well_as_it_can_be() {
    let server = Server::start();
    let ann = noted(&server);
    let bo = ann.cloned(&server, &[]);
    let named = |variables: &[(&str, &str)]| {
        stdout_of(ann.command(&["confirm", "billing"]).envs(variables.iter().copied()));
        bo.lacks().concat()
    };
    ann.git(&["switch", "--detach"]);
    assert_eq!(named(&[]), "work src/pay.rs");
    ann.git(&["branch", "-D", "work"]);
    assert!(named(&[]).starts_with("(detached at "));
    assert_eq!(named(&[("CI", "true"), ("GITHUB_HEAD_REF", "fix")]), "fix src/pay.rs");
    assert_eq!(named(&[("CONTEXO_MAIN_BRANCH", "unknown")]), "");
}

#[test]
fn a_branchs_name_stays_text_and_keeps_no_secret() {
    let server = Server::start();
    let ann = noted(&server);
    let bo = ann.cloned(&server, &[]);
    let key = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    ann.git(&["branch", "--move", &format!("修正/$(x)\u{202e}/{key}")]);
    ann.ok(&["confirm", "billing"]);
    assert!(!git(&server.git_dir("acme"), &["log", "--format=%B"]).contains(&key));
    let told = bo.ok(&["check", "--hints"]);
    assert!(told.contains("修正/$(x)") && !told.contains('\u{202e}'), "{told}");
    assert_eq!(ann.findings(), NONE);
}
