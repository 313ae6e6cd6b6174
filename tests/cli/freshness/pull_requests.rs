use std::collections::BTreeSet;
use std::fs;

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use super::*;
use crate::workspace::Outcome;

fn listed(checked: &Value, field: &str) -> BTreeSet<String> {
    let line = |it: &Value| {
        let fields = ["kind", "heading", "target"].map(|field| it[field].as_str());
        Vec::from_iter(fields.into_iter().flatten()).join(" ")
    };
    checked[field].as_array().unwrap().iter().map(line).collect()
}

fn set<const N: usize>(lines: [&str; N]) -> BTreeSet<String> {
    lines.map(str::to_owned).into()
}

#[test]
fn since_gives_just_what_a_full_check_gains_whether_it_is_committed_or_not() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    ann.write("lib/old/a.rs", "fn first() {}\n");
    ann.write("lib/tax.rs", "fn rate() {}\n");
    ann.write("NOTES.md", "# Notes\n");
    ann.write(
        "docs/design.md",
        "## Refunds\n`refund()` in `src/pay.rs`, `lib/old/` and `tax.rs`.\n",
    );
    ann.commit_code();
    ann.ok(&["import", "docs"]);
    ann.share(&format!(
        "{TEXT}\n## Tax\n`rate()` in `tax.rs`, [notes](../../../NOTES.md), [[nowhere]].\n"
    ));
    let remove = |path: &str| fs::remove_file(ann.root().join(path)).unwrap();
    let steps: [(&dyn Fn(), usize); 10] = [
        (&|| ann.write("src/pay.rs", CODE.replace("refund", "repay")), 2),
        (&|| ann.write("src/new.rs", "fn other() {}\n"), 0),
        (&|| remove("src/mail.rs"), 1),
        (&|| drop(ann.git(&["mv", "src/pay.rs", "src/cards.rs"])), 2),
        (&|| drop(ann.git(&["mv", "src/cards.rs", "src/money.rs"])), 0),
        (&|| ann.write("src/money.rs", CODE.replace("charge", "bill")), 1),
        (&|| drop(ann.git(&["rm", "-r", "lib/old", "NOTES.md"])), 2),
        (&|| ann.write("src/mail.rs", "fn send() {}\n"), 0),
        (&|| remove("lib/tax.rs"), 1),
        (&|| remove("src/money.rs"), 2),
    ];
    let mut all = vec![listed(&ann.json(&["check"]), "findings")];
    for (at, (step, count)) in steps.into_iter().enumerate() {
        step();
        let mut now = BTreeSet::new();
        for base in ["HEAD", "HEAD~1"] {
            now = listed(&ann.json(&["check"]), "findings");
            let new = listed(&ann.json(&["check", "--since", base]), "findings");
            assert_eq!(new, &now - &all[at], "step {at} since {base}");
            assert_eq!(new.len(), count, "step {at}: {new:?}");
            if base == "HEAD" {
                ann.commit_code();
            }
        }
        let whole = ann.json(&["check", "--since", &format!("HEAD~{}", at + 1)]);
        assert_eq!(listed(&whole, "findings"), &now - &all[0], "up to step {at}");
        all.push(now);
    }
}

#[test]
fn a_commit_is_not_blamed_for_a_name_that_went_long_before() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    for version in 0..12 {
        ann.write("src/pay.rs", format!("{CODE}fn name_{version}() {{}}\n"));
        ann.commit_code();
    }
    let names = String::from_iter((0..11).map(|version| format!("`name_{version}` ")));
    ann.share(&format!("## Names\n{names} in `src/pay.rs`.\n"));
    for more in 0..5 {
        ann.write("src/pay.rs", format!("{CODE}// {more}\n"));
        ann.commit_code();
        let told = ann.ok(&["check", "--since", "HEAD~1", "--exit-code"]);
        assert!(!told.contains("No longer stale"), "{told}");
    }
}

#[test]
fn the_base_is_where_the_branch_left_it_and_only_new_findings_fail_or_are_fixed() {
    let server = Server::start();
    let ann = project(&server);
    ann.git(&["mv", "src/mail.rs", "src/post.rs"]);
    ann.commit_code();
    let fork = ann.git(&["rev-parse", "HEAD"]).trim().to_owned();
    ann.git(&["branch", "work"]);
    ann.git(&["rm", "src/pay.rs"]);
    ann.commit_code();
    ann.git(&["switch", "work"]);
    ann.ok(&["check", "--since", "main", "--exit-code"]);
    ann.git(&["mv", "src/pay.rs", "src/cards.rs"]);
    ann.commit_code();
    for base in ["main", &fork[..8], "main..", "main...HEAD", "main..work"] {
        let checked = ann.json(&["check", "--since", base]);
        assert_eq!(checked["base"], fork);
        assert_eq!(listed(&checked, "findings"), set(["file_moved ## Charging src/pay.rs"]));
    }
    ann.fails(2, &["check", "--since", "main", "--exit-code"]);
    for base in ["nowhere", "", "--all", "main\nmain", "work..main", "HEAD:src"] {
        let outcome = ann.run(&["check", &format!("--since={base}")]);
        assert!(
            outcome.code != 0 && outcome.stderr.contains("hint:"),
            "{base}: {}",
            outcome.stderr
        );
    }
    ann.ok(&["check", "--since", "main", "--fix", "--exit-code"]);
    assert_eq!(ann.read(PAGE), TEXT.replace("pay.rs", "cards.rs"));

    ann.git(&["mv", "src/post.rs", "src/mail.rs"]);
    let checked = ann.json(&["check", "--since", "main"]);
    assert_eq!(listed(&checked, "mended"), set(["file_moved ## Mail src/mail.rs"]));

    let bo = ann.cloned(&server, &["--depth=1"]);
    assert!(bo.run(&["check", "--since", &fork]).stderr.contains("git fetch --unshallow"));
    bo.git(&["fetch", "--unshallow"]);
    bo.git(&["branch", "--move", "job"]);
    bo.ok(&["check", "--since", "main", "--exit-code"]);
    bo.fails(2, &["check", "--since", &fork, "--exit-code"]);
}

#[test]
fn a_change_that_corrects_the_original_too_does_not_fail() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    let text = "# Design\n\n## Cards\nSee `src/pay.rs`.\n";
    ann.write(".docs/design.mdx", text);
    ann.commit_code();
    ann.ok(&["import", ".docs"]);
    ann.git(&["rm", "src/pay.rs"]);
    let gate = ["check", "--since", "main", "--exit-code", "--format", "github"];
    assert!(ann.fails(2, &gate).contains("::error file=.docs/design.mdx,line=3,title="));
    ann.write(".docs/design.mdx", text.replace("Cards", "Paying"));
    ann.fails(2, &gate);
    ann.write(".docs/design.mdx", text.replace("pay", "mail"));
    ann.ok(&gate);
    let checked = ann.json(&["check", "--since", "main"]);
    assert_eq!(listed(&checked, "findings"), set(["file_gone ## Cards src/pay.rs"]));
    assert_eq!(checked["corrected"], checked["findings"]);
}

#[test]
fn a_page_that_the_project_commits_is_part_of_the_change() {
    let server = Server::start();
    let ann = project(&server);
    ann.git(&["add", "--force", PAGE]);
    ann.commit_code();
    ann.write(PAGE, format!("{TEXT}See [[nowhere]].\n"));
    let checked = ann.json(&["check", "--since", "main"]);
    assert_eq!(listed(&checked, "findings"), set(["dead_link ## Mail nowhere"]));
}

#[test]
fn the_sections_about_a_changed_file_are_listed_and_those_that_only_name_it_are_not() {
    let server = Server::start();
    let ann = project(&server);
    let about = "## Charging\n`src/pay.rs` takes the money, and retries a declined card twice.\n";
    ann.write(".contexo/wiki/concepts/old.md", format!("---\nstatus: archived\n---\n{about}"));
    let mail = "## Mail\n`src/mail.rs` sends each receipt within the hour.\n";
    ann.share(&format!("{about}{mail}## Files\n`src/pay.rs`, `src/mail.rs`, `src/`\n"));
    ann.write("src/pay.rs", format!("{CODE}// more\n"));
    ann.write("src/mail.rs", ann.read("src/mail.rs"));
    let page = "wiki/concepts/billing.md";
    assert_eq!(
        ann.json(&["check", "--since", "main"])["touched"],
        json!([{"path": page, "heading": "## Charging", "files": ["src/pay.rs"]}])
    );
    let told = ann.ok(&["check", "--since", "main"]);
    assert!(told.contains("billing.md  ## Charging: src/pay.rs\n"), "{told}");
    assert!(told.contains("3 hint(s)") && !told.contains("has changed since"), "{told}");
    assert!(ann.ok(&["check", "--hints"]).contains("src/pay.rs has changed since"));
    assert_eq!(ann.json(&["check", "--since", "main", "src/mail.rs"])["touched"], json!([]));
}

#[test]
fn paths_narrow_a_check_to_pages_or_to_code() {
    let server = Server::start();
    let ann = project(&server);
    ann.write("docs/design.md", "## Design\n`audit()` in `src/pay.rs`.\n");
    ann.commit_code();
    ann.ok(&["import", "docs"]);
    ann.write("src/pay.rs", "fn other() {}\n");
    ann.git(&["rm", "src/mail.rs"]);
    ann.commit_code();
    let [audit, charge, mail] = [
        "name_gone ## Design audit",
        "name_gone ## Charging charge",
        "file_gone ## Mail src/mail.rs",
    ];
    for (folder, paths, expected) in [
        ("", &["billing"][..], set([charge, mail])),
        ("", &[PAGE], set([charge, mail])),
        ("", &["wiki/"], set([charge, mail])),
        ("", &["docs", "src/mail.rs"], set([audit, mail])),
        ("", &["pay.rs"], set([audit, charge])),
        ("", &["."], set([audit, charge, mail])),
        ("src", &["./mail.rs", "../docs/design.md"], set([audit, mail])),
        ("docs", &["."], set([audit])),
        ("docs", &["src"], set([audit, charge, mail])),
    ] {
        let told = ann.ok_in(&ann.root().join(folder), &[&["check", "--json"], paths].concat());
        assert_eq!(
            listed(&serde_json::from_str(&told).unwrap(), "findings"),
            expected,
            "{paths:?}"
        );
    }
    ann.ok(&["check", "--exit-code", ".gitignore"]);
    assert!(ann.run(&["check", "src/pya.rs"]).stderr.contains("src/pya.rs is no page"));
}

#[test]
fn on_github_what_others_wrote_stays_text() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    let heading =
        "## ##[error]x ::stop-commands::y %0A @team <img src=x> ``` [a](https://a.example)";
    ann.share(&format!("{heading}\n`src/pay.rs` takes the money.\n"));
    ann.git(&["mv", "src/pay.rs", "src/a,b:%\n::add-mask::c.rs"]);
    let summary = ann.home().join("summary");
    fs::write(&summary, "Earlier").unwrap();
    let mut command = ann.command(&["check", "--since", "main", "--format", "github"]);
    command.env("GITHUB_STEP_SUMMARY", &summary).env("PATH", std::env::var_os("PATH").unwrap());
    let told = Outcome::of(&mut command, b"").stdout;
    let [annotation, total] = Vec::from_iter(told.lines())[..] else { panic!("{told}") };
    let start = "::warning file=src/a%2Cb%3A%25 %3A%3Aadd-mask%3A%3Ac.rs,line=1,title=Stale page::";
    assert!(annotation.starts_with(start) && annotation.contains("%250A @team"), "{annotation}");
    assert!(total.starts_with("1 stale and 0 hint(s) in 1 page(s) since "), "{total}");

    let (summary, mut is_code) = (fs::read_to_string(summary).unwrap(), false);
    assert!(summary.starts_with("Earlier\n") && summary.contains("@team"), "{summary}");
    for event in Parser::new(&summary) {
        match event {
            Event::Start(tag) => is_code = matches!(tag, Tag::CodeBlock(_)),
            Event::Text(text) => assert!(is_code || !text.contains(['@', '<', '%']), "{summary}"),
            other => assert!(matches!(other, Event::End(_)), "{summary}"),
        }
    }
}

#[test]
fn a_long_summary_is_cut_to_what_github_takes() {
    let server = Server::start();
    let ann = project_without_pages(&server);
    let links = String::from_iter((0..3000).map(|at| format!("[[{}{at}]]\n", "x".repeat(200))));
    for page in ["a", "b"] {
        ann.write(&format!(".contexo/wiki/concepts/{page}.md"), format!("## Links\n{links}"));
    }
    let summary = ann.home().join("summary");
    let mut command = ann.command(&["check", "--format", "github"]);
    assert!(Outcome::of(command.env("GITHUB_STEP_SUMMARY", &summary), b"").stdout.len() > 1 << 20);
    let summary = fs::read_to_string(summary).unwrap();
    assert!(summary.len() < 1 << 20 && summary.contains("more line(s)"));
}
