use std::fs;

use super::*;
use crate::workspace::Outcome;

#[test]
fn a_changed_file_is_a_hint_until_its_section_is_written_or_confirmed() {
    let server = Server::start();
    let ann = project(&server);
    assert_eq!(ann.findings(), NONE);
    ann.write("src/pay.rs", format!("{CODE}// more\n"));
    ann.write("src/mail.rs", "fn send(to) {}\n");
    let [pay, mail] = ["code_changed ## Charging src/pay.rs", "code_changed ## Mail src/mail.rs"];
    assert_eq!(ann.findings(), [pay, mail]);
    ann.ok(&["check", "--exit-code"]);
    ann.share(&TEXT.replace("See", "Read"));
    assert_eq!(ann.findings(), [pay]);
    ann.ok(&["confirm", "billing", "--section", "charging"]);
    assert_eq!(ann.findings(), NONE);
}

#[test]
fn a_file_that_is_gone_fails_the_gate_and_an_example_does_not() {
    let server = Server::start();
    let ann = project(&server);
    fs::remove_file(ann.root().join("src/mail.rs")).unwrap();
    assert_eq!(ann.findings(), ["file_gone ## Mail src/mail.rs"]);
    ann.commit_code();
    assert!(ann.fails(2, &["check", "--exit-code"]).contains("src/mail.rs is gone"));
    assert_eq!(ann.json(&["check"])["findings"][0]["path"], "wiki/concepts/billing.md");
}

#[test]
fn a_move_is_followed_whether_it_is_untracked_staged_or_committed_twice() {
    let server = Server::start();
    let ann = project(&server);
    fs::rename(ann.root().join("src/pay.rs"), ann.root().join("src/b.rs")).unwrap();
    assert_eq!(ann.findings(), ["file_moved ## Charging src/pay.rs src/b.rs"]);
    ann.write("src/b.rs", format!("{CODE}// more\n"));
    ann.git(&["add", "--all"]);
    assert_eq!(ann.findings(), ["file_moved ## Charging src/pay.rs src/b.rs"]);
    ann.commit_code();
    ann.git(&["mv", "src", "my lib"]);
    ann.commit_code();
    let moved = ["## Charging src/pay.rs my lib/b.rs", "## Mail src/mail.rs my lib/mail.rs"];
    assert_eq!(ann.findings(), moved.map(|it| format!("file_moved {it}")));
}

#[test]
fn a_fix_changes_the_moved_paths_and_no_other_byte() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    let text = "\u{feff}---\r\nsources: [src/pay.rs]\r\n---\r\n## Café\r\n`./src/pay.rs:3`, \
        [it](../../../src/pay.rs#L3), `old/src/pay.rs.bak`\r\n```\r\nsrc/pay.rs\r\n```\r\n";
    ann.share(text);
    ann.git(&["mv", "src/pay.rs", "src/money.rs"]);
    assert_eq!(ann.json(&["check", "--fix", "--exit-code"])["fixed"].as_array().unwrap().len(), 2);
    assert_eq!(ann.read(PAGE), text.replacen("src/pay.rs", "src/money.rs", 3));
    assert_eq!(server.repo("acme").read("wiki/concepts/billing.md"), text);
}

#[test]
fn a_check_of_one_page_finds_what_a_check_of_all_does() {
    let server = Server::start();
    let ann = project(&server);
    // Of so many paths, git is asked for its whole log.
    let many = String::from_iter((0..50).map(|n| format!("`src/{n}.rs` ")));
    ann.write(".contexo/wiki/concepts/many.md", format!("## Many\n{many}\n"));
    ann.git(&["mv", "src/pay.rs", "src/money.rs"]);
    ann.commit_code();
    ann.write("src/money.rs", CODE.replace("audit", "inspect"));
    ann.commit_code();
    std::fs::rename(ann.root().join("src/money.rs"), ann.root().join("src/cash.rs")).unwrap();
    assert_eq!(ann.findings(), ["file_moved ## Charging src/pay.rs src/cash.rs"]);
    for name in ["billing", PAGE] {
        assert_eq!(ann.json(&["check", name]), ann.json(&["check"]));
    }
}

#[test]
fn a_fix_rewrites_each_page_from_its_own_text() {
    let server = Server::start();
    let ann = project(&server);
    let other = ".contexo/wiki/concepts/fees.md";
    ann.write(other, "## Fees\nSee `src/pay.rs`.\n");
    ann.git(&["mv", "src/pay.rs", "src/money.rs"]);
    ann.ok(&["check", "--fix", "--exit-code"]);
    assert_eq!(ann.read(PAGE), TEXT.replace("pay.rs", "money.rs"));
    assert_eq!(ann.read(other), "## Fees\nSee `src/money.rs`.\n");
}

#[test]
fn a_name_is_gone_only_if_its_file_had_it_and_no_cited_file_has() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.share("## A\n`charge`, `refund()` and `never_there` in `src/pay.rs`, `src/mail.rs`.\n");
    ann.write("src/pay.rs", "fn charge_card() {}\n");
    ann.write("src/mail.rs", "fn send() {}\nfn refund() {}\n");
    let expected = ["name_gone ## A charge", "code_changed ## A src/mail.rs"];
    assert_eq!(ann.findings(), expected);
    ann.commit_code();
    ann.share(&ann.read(PAGE).replace(" and ", " or "));
    assert_eq!(ann.findings(), expected[..1], "an edit of other words does not hide it");
}

#[test]
fn a_fix_hides_no_other_finding_and_undoes_no_confirmation() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("src/old.rs", "fn old() {}\n");
    ann.commit_code();
    ann.share(
        "## A\n`charge()` is in `src/pay.rs`.\n## B\n`src/old.rs` was first. See `src/mail.rs`.\n",
    );
    ann.git(&["mv", "src/old.rs", "src/new.rs"]);
    ann.ok(&["confirm", "billing", "--section", "B", "--gone"]);
    ann.git(&["mv", "src/mail.rs", "src/post.rs"]);
    ann.git(&["mv", "src/pay.rs", "src/b.rs"]);
    ann.write("src/b.rs", CODE.replace("charge", "bill"));
    ann.commit_code();
    ann.fails(2, &["check", "--fix", "--exit-code"]);
    assert_eq!(ann.findings(), ["name_gone ## A charge"]);
    ann.ok(&["push", "-y"]);
    assert_eq!(ann.findings(), ["name_gone ## A charge"]);
}

#[test]
fn a_move_leads_past_a_new_file_by_the_same_name_and_not_to_a_backup() {
    let server = Server::start();
    let ann = project(&server);
    for (from, to) in [("src/pay.rs", "src/b.rs"), ("src/b.rs", "src/c.rs")] {
        ann.git(&["mv", from, to]);
        ann.commit_code();
    }
    ann.write("src/b.rs", "unrelated\n");
    ann.commit_code();
    fs::rename(ann.root().join("src/mail.rs"), ann.root().join("src/mail.rs.bak")).unwrap();
    let expected = ["file_moved ## Charging src/pay.rs src/c.rs", "file_gone ## Mail src/mail.rs"];
    assert_eq!(ann.findings(), expected);
}

#[test]
fn a_file_that_went_before_the_text_is_not_meant_if_another_fits_or_git_ignores_it() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("pay.rs", "older");
    ann.write(".env", "A=1");
    ann.commit_code();
    ann.git(&["rm", "pay.rs", ".env"]);
    ann.write(".gitignore", ".contexo/\n.env\n");
    ann.commit_code();
    ann.share("## A\n`pay.rs` reads `.env`.\n");
    assert_eq!(ann.findings(), NONE);
    ann.write("tests/pay.rs", "another");
    ann.git(&["rm", "src/pay.rs"]);
    ann.commit_code();
    ann.share("## A\nStill, `pay.rs` reads `.env`.\n");
    assert_eq!(ann.findings(), ["file_gone ## A src/pay.rs"]);
}

#[test]
fn a_fix_leaves_an_ignored_path_and_a_section_that_tells_of_the_move() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("conf.yml", "port: 1\n");
    ann.commit_code();
    let kept = "## A\nEdit `conf.yml`.\n## B\n`src/pay.rs` becomes `lib/pay.rs`.\n";
    ann.share(&format!("{kept}## C\n`pay.rs` is `src/pay.rs`.\n"));
    ann.git(&["mv", "conf.yml", "conf.yml.example"]);
    ann.git(&["mv", "src", "lib"]);
    ann.write(".gitignore", ".contexo/\nconf.yml\n");
    ann.commit_code();
    assert_eq!(ann.findings(), ["file_moved ## C src/pay.rs lib/pay.rs"]);
    ann.ok(&["check", "--fix", "--exit-code"]);
    assert_eq!(ann.read(PAGE), format!("{kept}## C\n`pay.rs` is `lib/pay.rs`.\n"));
}

#[test]
fn a_folders_name_and_a_label_are_no_lost_names() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("lib/audit/log.rs", "fn log() {}\n");
    ann.commit_code();
    ann.share("## A\n`charge` is in `src/pay.rs`. See `audit`. Start a title with `refund:`.\n");
    ann.write("src/pay.rs", "fn bill() {}\n");
    assert_eq!(ann.findings(), ["name_gone ## A charge"]);
}

#[test]
fn a_folder_that_went_before_a_page_was_begun_may_be_anothers_module() {
    let (server, source) = (Server::start(), crate::support::WorkTree::init());
    let text = "## Module\nWe use `x/upgrade`.\n## Folder\nSee `x/upgrade/`.\n";
    source.write("x/upgrade/a.go", "package a").write("old.md", text).commit_on("2020-01-01");
    fs::remove_dir_all(source.path().join("x")).unwrap();
    source.commit_on("2021-01-01");
    source.write("new.md", text).commit_on("2022-01-01");
    server.import(source.path(), "acme");
    let ann = Workspace::empty();
    ann.git(&["clone", &source.path().display().to_string(), "."]);
    ann.connect(&server.url, SHARED_KEY, "ann");
    ann.ok(&["pull"]);
    let [folder, module] = ["file_gone ## Folder x/upgrade", "file_gone ## Module x/upgrade"];
    assert_eq!(ann.findings(), [folder, module, folder]);
}

#[test]
fn a_short_path_in_a_package_is_not_the_one_that_the_top_has_lost() {
    let (server, source) = (Server::start(), crate::support::WorkTree::init());
    let text = |heading| format!("## {heading}\nSee `app/db/` and `src/index.ts`.\n");
    source.write("app/db/a.py", "a = 1").write("src/index.ts", "let a");
    source.write("docs/db.md", text("Package")).write("old.md", text("Before"));
    source.commit_on("2020-01-01");
    for folder in ["app", "src"] {
        fs::remove_dir_all(source.path().join(folder)).unwrap();
    }
    fs::remove_file(source.path().join("docs/db.md")).unwrap();
    source.write("api/docs/db.md", text("Package"));
    source.write("api/app/db/b.py", "b = 2").write("api/src/index.ts", "export {}");
    source.write("web/src/index.ts", "import 'x'").commit_on("2021-01-01");
    source.write("old.md", text("Before").replace("See", "Read"));
    source.write("new.md", text("After")).commit_on("2022-01-01");
    server.import(source.path(), "acme");
    let ann = Workspace::empty();
    ann.git(&["clone", &source.path().display().to_string(), "."]);
    ann.connect(&server.url, SHARED_KEY, "ann");
    ann.ok(&["pull"]);
    assert_eq!(ann.findings(), ["file_gone ## Before app/db", "file_gone ## Before src/index.ts"]);
}

#[test]
fn a_word_that_leaves_a_document_is_no_lost_name() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("GUIDE.md", "We share code.");
    ann.commit_code();
    ann.share("## A\nThe command `share` reads `GUIDE.md`.\n");
    ann.write("GUIDE.md", "We write code.");
    assert_eq!(ann.findings(), ["code_changed ## A GUIDE.md"]);
}

#[test]
fn a_short_path_means_the_one_file_that_ends_in_it() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.share("## A\nSee `pay.rs` and the folder `src/`.\n");
    ann.git(&["mv", "src", "lib"]);
    ann.commit_code();
    assert_eq!(ann.findings(), ["file_gone ## A src"]);
    ann.git(&["rm", "lib/pay.rs"]);
    assert_eq!(ann.findings(), ["file_gone ## A src", "file_gone ## A src/pay.rs"]);
}

#[test]
fn a_page_that_recorded_nothing_is_judged_by_the_history() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    server.repo("acme").save("docs/old.md", &TEXT.replace("../../../", "../"));
    ann.ok(&["pull"]);
    assert_eq!(ann.findings(), NONE);
    ann.write("src/pay.rs", CODE.replace("charge", "bill"));
    ann.write("src/mail.rs", "fn send(to) {}\n");
    ann.commit_code();
    assert_eq!(
        ann.findings(),
        ["name_gone ## Charging charge", "code_changed ## Mail src/mail.rs"]
    );
}

#[test]
fn a_link_is_dead_if_no_page_heading_or_file_is_at_its_end() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("README.md", "Hello");
    ann.write(".contexo/wiki/entities/db.md", "## What's next?\n");
    ann.share(
        "## A\n[[db#What's next?]] [x](../entities/db.md#whats-next) [x](#a) [x](../../../README.md)\n\
         [[nope]] [[db#Nope]] [x](gone.md) [x](#b) `[[in code]]` [x](https://example.com/a.md)\n",
    );
    let dead = ["nope", "db#Nope", "gone.md", "#b"].map(|link| format!("dead_link ## A {link}"));
    assert_eq!(ann.findings(), dead);
}

#[test]
fn a_link_to_a_folder_is_checked_against_its_readme() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    server.repo("acme").save("wiki/ops/README.md", "## Start\n");
    ann.ok(&["pull"]);
    ann.share("## A\n[x](../ops) [x](../ops/#start) [x](../ops/#nope)\n");
    assert_eq!(ann.findings(), ["dead_link ## A ../ops/#nope"]);
}

#[test]
fn a_link_follows_a_moved_page_in_every_checkout() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write(".contexo/wiki/concepts/old.md", "## Plan\n");
    ann.share("## A\n[[old]] [x](old.md#plan) [[concepts/old]] [[old#Nope]] [[logo.png]]\n");
    let dead = ["dead_link ## A old#Nope"];
    for (from, to) in [("old", "newer"), ("newer", "newest")] {
        ann.ok(&["mv", from, to]);
        assert_eq!(ann.findings(), dead);
        ann.ok(&["push", "-y"]);
        assert_eq!(ann.findings(), dead);
        assert_eq!(ann.cloned(&server, &[]).findings(), dead);
    }
    ann.ok(&["rm", "newest"]);
    assert_eq!(ann.findings().len(), 4);
}

#[test]
fn a_project_in_a_folder_of_a_larger_tree_cites_from_that_folder() {
    let server = Server::start();
    let ann = Workspace::of(&server, "ann");
    let top = ann.root().join("..");
    git(&top, &["init"]);
    ann.write("src/pay.rs", CODE);
    git(&top, &["add", "project/src"]);
    git(&top, &["commit", "--message", "code"]);
    ann.share(TEXT);
    ann.git(&["mv", "src/pay.rs", "src/b.rs"]);
    ann.ok(&["check", "--fix", "--exit-code"]);
    assert_eq!(ann.read(PAGE), TEXT.replace("src/pay.rs", "src/b.rs"));
}

#[test]
fn without_git_a_push_works_and_the_check_says_what_it_did_not_do() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write(PAGE, format!("{TEXT}[[nope]]\n"));
    let without_git = |arguments| Outcome::of(ann.command(arguments).env("PATH", ann.home()), b"");
    assert_eq!(without_git(&["push"]).code, 0);
    let said = without_git(&["check"]).stdout;
    assert!(
        said.contains("nothing was checked against the code") && said.contains("nope"),
        "{said}"
    );
    assert_eq!(without_git(&["confirm", "billing"]).code, 5);
}

#[test]
fn a_path_in_prose_is_cited_only_if_git_has_or_had_the_file() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("lib/Node.js", "x");
    ann.write("lib/deep/a.js", "y");
    ann.commit_code();
    let text = "## Paths\nSee @src/pay.rs and/or src/mail.rs, in Node.js, deep/a.js, \
        examples/never.rs or https://example.com/lib/Node.js.\n";
    ann.share(text);
    ann.git(&["rm", "-r", "lib", "src/mail.rs"]);
    ann.git(&["mv", "src/pay.rs", "src/money.rs"]);
    ann.commit_code();
    assert_eq!(
        ann.findings(),
        ["file_gone ## Paths src/mail.rs", "file_moved ## Paths src/pay.rs src/money.rs"]
    );
    ann.ok(&["check", "--fix"]);
    assert_eq!(ann.read(PAGE), text.replace("pay.rs", "money.rs"));
}

#[test]
fn a_changed_file_is_reported_for_each_of_hundreds_of_pages() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    // Long names make each half of the pages take two requests.
    let pages = Vec::from_iter((0..601).map(|n| format!("wiki/concepts/{n:0>150}.md")));
    for (n, page) in pages.iter().enumerate() {
        ann.write(&format!(".contexo/{page}"), format!("## Rule {n}\nSee `src/pay.rs`.\n"));
    }
    ann.ok(&["push", "-y"]);
    assert_eq!(ann.findings(), NONE);
    ann.write("src/pay.rs", format!("{CODE}fn more() {{}}\n"));
    let changed = (0..pages.len()).map(|n| format!("code_changed ## Rule {n} src/pay.rs"));
    assert_eq!(ann.findings(), Vec::from_iter(changed));
}
