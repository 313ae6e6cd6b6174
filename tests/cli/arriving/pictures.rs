use std::os::unix::fs::symlink;

use serde_json::json;

use super::lead;
use crate::browser::{Browser, all};
use crate::mock::{Mock, Response};
use crate::pages::assert_has;
use crate::support::{SVG, Server, WorkTree, git, git_at, png};
use crate::workspace::Workspace;

const GUIDE: &str = "![a](img/a%20b.png?raw=true) ![b][b] ![[c.png|200]] [big](../.github/d.png)\n\n\
    <p>\n<img src='/assets/e.svg#dark'>\n</p>\n\n![](gone.png) ![](fake.png) ![](link.png) \
    ![](https://example.com/badge.svg)\n\n[b]: b.PNG\n";
const SHOWN: [&str; 5] =
    ["docs/img/a b.png", "docs/b.PNG", "attachments/c.png", "github/d.png", "public/assets/e.svg"];

fn site(root: &std::path::Path, write: impl Fn(&str, &[u8])) {
    write("docs/guide.mdx", GUIDE.as_bytes());
    for file in
        ["docs/img/a b.png", "docs/b.PNG", "attachments/c.png", ".github/d.png", "unused.png"]
    {
        write(file, &png(file));
    }
    write("public/assets/e.svg", SVG.as_bytes());
    write("docs/fake.png", b"PASSWORD=1");
    symlink("../unused.png", root.join("docs/link.png")).unwrap();
}

fn commit(ann: &Workspace) {
    git(&ann.root(), &["add", "--all"]);
    git(&ann.root(), &["commit", "--message", "Work"]);
}

/// Gives the bytes of each picture in the web view of a page.
fn viewer(server: &Server) -> impl Fn(&str) -> Vec<Vec<u8>> {
    let added = server.run(&["user", "add", "vi@example.com", "--name", "vi", "--admin"]);
    let browser = Browser::signed_in(&server.with_token(added.lines().last().unwrap()));
    move |page| {
        let html = browser.read(&format!("/r/acme/pages/{page}"));
        let urls = all(r#"src="(/r/acme/pictures/[^"]+)"#, &html);
        urls.iter().map(|url| browser.get(url).body).collect()
    }
}

/// Each picture is made from its name.
fn draw(ann: &Workspace, files: &[&str]) {
    files.iter().for_each(|file| ann.write(file, png(file)));
}

fn head(server: &Server) -> String {
    git(&server.git_dir("acme"), &["rev-parse", "main"])
}

#[test]
fn ctx_import_brings_what_the_pages_show_and_again_only_what_changed() {
    let server = Server::start();
    let (ann, repo) = (lead(&server), server.repo("acme"));
    site(&ann.root(), |file, bytes| ann.write(file, bytes));
    commit(&ann);
    let total = "Pictures: 5 new, 0 updated, 0 unchanged, 3 left out, 1 on other hosts";
    assert_has(&ann.ok(&["import", "docs", "--dry-run"]), &[total]);
    assert_eq!(repo.pictures(), [""; 0]);
    let reasons = [
        "gone.png: docs/guide.mdx shows it, but no file",
        "docs/fake.png: it is no PNG",
        "docs/link.png: a symbolic link",
    ];
    let said = ann.ok(&["import", "docs"]);
    assert_has(
        &said,
        &[&reasons[..], &[total, "1 new, 0 updated, 0 merged, 0 unchanged, 0 left"]].concat(),
    );
    assert_eq!(repo.pictures(), SHOWN);
    assert_eq!(repo.get("pictures/github/d.png").body, png(".github/d.png"));
    assert!(!ann.has(".contexo/docs/b.PNG") && !ann.ok(&["log"]).contains("picture"));

    let before = head(&server);
    assert_has(&ann.ok(&["import", "docs"]), &["Pictures: 0 new, 0 updated, 5 unchanged"]);
    assert_eq!(head(&server), before);
    ann.write("docs/b.PNG", png("redrawn"));
    assert_has(&ann.ok(&["import", "docs"]), &["updated   docs/b.PNG", "1 updated, 4 unchanged"]);
    assert_eq!(repo.get("pictures/docs/b.PNG").body, png("redrawn"));

    ann.ok(&["import", "docs", "--into", "web"]);
    assert!(repo.pictures().contains(&"web/public/assets/e.svg".into()));
}

#[test]
fn ctxd_import_brings_what_the_pages_show_and_serves_no_other_file() {
    let (server, source) = (Server::start(), WorkTree::init());
    site(source.path(), |file, bytes| _ = source.write(file, bytes));
    source.commit("Start");
    let said = server.import(source.path(), "acme");
    let reasons =
        ["gone.png: docs/guide.md shows", "fake.png: it is no PNG", "link.png: it is no regular"];
    assert_has(&said, &[&reasons[..], &["5 picture(s) came", "1 picture(s) on other"]].concat());
    let repo = server.repo("acme");
    assert_eq!(repo.pictures(), SHOWN);
    let unused = source.git(&["rev-parse", "HEAD:unused.png"]);
    for route in ["unused.png".into(), format!("docs/b.PNG?blob={}", unused.trim())] {
        repo.get(&format!("pictures/{route}")).refusal(404, "picture_not_found");
    }

    // A copy of one of our repos has its pictures already.
    assert_has(&server.import(&server.git_dir("acme"), "copy"), &["5 picture(s) came"]);
    assert_eq!(
        git(&server.git_dir("copy"), &["log", "--format=%s"]).matches("pictures").count(),
        1
    );
    assert_eq!(server.repo("copy").pictures(), SHOWN);

    let planted = WorkTree::init();
    planted.write(".ctx-pictures/a.svg", "<html><script/></html>").commit("Start");
    server.import(planted.path(), "planted");
    server.repo("planted").get("pictures/a.svg").refusal(404, "picture_not_found");
}

#[test]
fn a_page_leads_an_import_to_no_private_file_unless_that_is_named() {
    let server = Server::start();
    let (ann, repo) = (lead(&server), server.repo("acme"));
    let private =
        ["built/a.png", ".cache/b.png", "../home/c.png", "nested/d.png", "../vault/e.png"];
    private.iter().for_each(|file| ann.write(file, png(file)));
    git(&ann.root().join("nested"), &["init"]);
    symlink(ann.home(), ann.root().join("home")).unwrap();
    ann.write(".gitignore", ".contexo/\nbuilt/\n");
    ann.write("key.svg", format!("<svg><text>{}</text></svg>", crate::control::key(1)));
    ann.write("huge.png", [png(""), vec![0; 10 << 20]].concat());
    let absolute = ann.home().join("c.png").display().to_string();
    let short =
        ["a.png", "b.png", "c.png", "d.png", "home/c.png", "key.svg", "huge.png", &absolute];
    ann.write(
        "a.md",
        String::from_iter(private.iter().chain(&short).map(|it| format!("![]({it})\n"))),
    );
    ann.write("../vault/note.md", "![[e.png]]");

    assert_has(
        &ann.ok(&["import", "a.md", "../vault/note.md"]),
        &[
            "Pictures: 0 new",
            "built/a.png: it is hidden, ignored by git",
            "home/c.png: a symbolic link",
            "e.png: it is outside the project",
            "key.svg: line 1 seems to hold a secret key",
            "huge.png: a picture has at most 10 MiB",
        ],
    );
    assert_eq!(repo.pictures(), [""; 0]);
    ann.ok(&["import", "a.md", "built/a.png", "../vault"]);
    assert_eq!(repo.pictures(), ["built/a.png", "vault/e.png"]);
}

#[test]
fn outside_git_the_pictures_of_the_whole_project_are_found() {
    let server = Server::start();
    let ann = Workspace::of(&server, "ann");
    ann.write("notes/a.md", "![[a.png]] ![[b.png]]");
    ["attachments/a.png", ".trash/b.png"].iter().for_each(|file| ann.write(file, png(file)));
    ann.ok(&["import", "notes"]);
    assert_eq!(server.repo("acme").pictures(), ["attachments/a.png"]);
}

#[test]
fn no_old_commit_branch_or_import_of_another_picture_replaces_one() {
    let server = Server::start();
    let (ann, repo) = (lead(&server), server.repo("acme"));
    let shown = || repo.get("pictures/a.png").body;
    ann.write("a.md", "![](a.png) ![](b.png)");
    ann.write("b.png", png("the project's"));
    repo.put_picture("b.png", &png("the team's")).ok();
    for version in ["old", "new"] {
        ann.write("a.png", png(version));
        commit(&ann);
        assert_has(&ann.ok(&["import", "a.md"]), &["b.png: the repo has another picture"]);
    }
    git(&ann.root(), &["checkout", "HEAD~"]);
    assert_has(&ann.ok(&["import", "a.md"]), &["a.png: it was last imported from a later commit"]);
    git(&ann.root(), &["checkout", "-b", "idea", "main"]);
    ann.write("a.png", png("proposed"));
    commit(&ann);
    assert_has(&ann.ok(&["import", "a.md"]), &["held back a.png"]);
    assert_eq!(shown(), png("new"));

    ann.ok(&["import", "a.md", "--from-branch"]);
    assert_eq!(shown(), png("proposed"));
    git(&ann.root(), &["checkout", "main"]);
    ann.ok(&["import", "a.md"]);
    assert_eq!(shown(), png("new"));
    ann.ok(&["import", "a.md", "--force"]);
    assert_eq!(repo.get("pictures/b.png").body, png("the project's"));
}

#[test]
fn a_server_that_keeps_no_pictures_still_takes_the_pages() {
    let server = Server::start();
    let url = server.url.clone();
    let old = Mock::start(move |request| match request.target.contains("/pictures") {
        true => Some(
            Response::json(404, json!({"error": "no such route", "code": "route_not_found"}))
                .with("x-contexo-capabilities", "originals"),
        ),
        false => Some(request.forward(&url)),
    });
    let ann = old.checkout("ann");
    ann.write("a.md", "![](a.png)");
    ann.write("a.png", png("a"));
    assert_has(&ann.ok(&["import", "a.md"]), &["a.png: the server is too old"]);
    assert_eq!(server.repo("acme").paths(), ["a.md"]);
}

#[test]
fn no_guess_sends_an_untracked_file_and_a_relative_url_is_not_guessed_at() {
    let server = Server::start();
    let shown = viewer(&server);
    let ann = lead(&server);
    draw(&ann, &["other/missing.png", "outside.png", "big.png", "img/big.png"]);
    commit(&ann);
    draw(&ann, &["private/scan.png", "top.png", "docs/fresh.png"]);
    ann.write("docs/big.png", [png(""), vec![0; 10 << 20]].concat());
    ann.write("a.md", "![](big.png) ![](img/big.png)");
    ann.write("../vault/n.md", "![[missing.png]] ![](../outside.png)");
    ann.write(
        "docs/p.md",
        "![](scan.png) ![](/scan.png) ![[scan.png]] ![[top.png]] ![](./missing.png) \
        ![](../../outside.png) ![](big.png) ![](fresh.png)",
    );
    let said = ann.ok(&["import", "a.md", "docs/p.md", "../vault"]);
    assert_has(
        &said,
        &["top.png: git does not track it", "./missing.png: docs/p.md shows it, but"],
    );
    assert_eq!(server.repo("acme").pictures(), ["big.png", "img/big.png", "docs/fresh.png"]);
    assert_eq!(shown("docs/p.md"), [png("docs/fresh.png")]);
}

#[test]
fn an_imported_page_shows_what_lies_beside_its_original_wherever_either_moves() {
    let server = Server::start();
    let shown = viewer(&server);
    let ann = lead(&server);
    let import = || {
        commit(&ann);
        ann.ok(&["import", "docs"]);
    };
    draw(&ann, &["docs/c/img/d.png", "docs/b/img/d.png", "docs/c/e.png", "docs/b/e.png"]);
    ann.write("docs/c/x.md", "The first page.\n\n![](img/d.png)\n");
    ann.write("docs/b/y.md", "![](img/d.png) ![](e.png)\n");
    import();
    ann.ok(&["mv", "docs/c/x.md", "docs/b/x.md"]);
    ann.ok(&["push", "-y"]);
    assert_eq!(shown("docs/b/x.md"), [png("docs/c/img/d.png")]);
    ann.write("docs/c/x.md", "The first page.\n\n![](img/d.png)\n![](e.png)\n");
    import();
    assert_eq!(shown("docs/b/x.md"), ["docs/c/img/d.png", "docs/c/e.png"].map(png));

    git(&ann.root(), &["mv", "docs/b", "docs/n"]);
    git(&ann.root(), &["mv", "docs/c", "docs/m"]);
    draw(&ann, &["docs/n/e.png", "docs/m/e.png"]);
    import();
    assert_eq!(shown("docs/n/y.md"), ["docs/b/img/d.png", "docs/n/e.png"].map(png));
    assert_eq!(shown("docs/b/x.md"), ["docs/c/img/d.png", "docs/m/e.png"].map(png));
}

#[test]
fn a_page_that_moved_in_an_imported_history_shows_what_lies_beside_it_now() {
    let (server, source) = (Server::start(), WorkTree::init());
    let shown = viewer(&server);
    source.write("1/x.md", "![](d.png)").write("1/d.png", png("x")).commit("Start");
    source.git(&["mv", "1", "2"]);
    source.commit("Renumber");
    source.write("1/y.md", "![](d.png)").write("1/d.png", png("y")).commit("Add");
    server.import(source.path(), "acme");
    assert_eq!(shown("2/x.md"), [png("x")]);
}

#[test]
fn both_imports_leave_out_files_that_would_be_one_picture() {
    let server = Server::start();
    let shown = viewer(&server);
    let ann = lead(&server);
    let files = [".github/s.png", "github/s.png", ".hid.png", "hid.png"];
    draw(&ann, &[&files[..], &[".one.png", "one.png", "unused.png"]].concat());
    ann.write("a.md", String::from_iter(files.map(|it| format!("![]({it})"))) + "![](one.png)");
    commit(&ann);
    let said = ann.ok(&["import", "."]);
    assert_has(&said, &["unused.png: no page that was imported shows it"]);
    for (said, repo) in [(said, "acme"), (server.import(&ann.root(), "copy"), "copy")] {
        let clashes = [" hid.png: it would be the same picture as .hid.png", "as github/s.png"];
        assert_has(&said, &clashes);
        assert_eq!(server.repo(repo).pictures(), ["one.png"]);
        assert_eq!(server.repo(repo).get("pictures/one.png").body, png("one.png"));
    }
    ann.write("b.md", "![](.one.png)");
    assert_has(&ann.ok(&["import", "b.md"]), &["as one.png", "b.md shows the repo's one.png"]);
    assert_eq!(shown("a.md"), [png("one.png")]);
}

#[test]
fn a_picture_whose_file_has_moved_gives_way_to_the_new_one() {
    let server = Server::start();
    let shown = viewer(&server);
    let ann = lead(&server);
    ann.write("docs/a.md", "![](/assets/l.png)");
    draw(&ann, &["static/assets/l.png"]);
    commit(&ann);
    ann.ok(&["import", "docs"]);
    for (from, to, version) in [
        ("static", "public", "static/assets/l.png"),
        ("public", "site", "redrawn"),
        ("site", "static", "again"),
    ] {
        git(&ann.root(), &["mv", from, to]);
        ann.write(&format!("{to}/assets/l.png"), png(version));
        commit(&ann);
        ann.ok(&["import", "docs"]);
        assert_eq!(shown("docs/a.md"), [png(version)], "in {to}");
    }
}

#[test]
fn projects_with_no_remote_are_told_apart_by_their_first_commits() {
    let server = Server::start();
    let shown = viewer(&server);
    let [one, two] = ["one", "two"].map(|name| {
        let ann = Workspace::of(&server, "ann");
        git(&ann.root(), &["init", "--initial-branch=main"]);
        ann.write(".gitignore", ".contexo/");
        ann.write("docs/same.md", name);
        ann.write(&format!("docs/{name}.md"), "![](arch.png) ![](/docs/arch.png)");
        ann.write("docs/arch.png", png(name));
        commit(&ann);
        ann
    });
    one.ok(&["import", "docs"]);
    assert_has(
        &two.run(&["import", "docs"]).stdout,
        &[
            "docs/same.md: its page came from another project",
            "docs/two.md shows another project's docs/arch.png in its place",
        ],
    );
    assert_eq!(server.repo("acme").read("docs/same.md"), "one");
    two.ok(&["import", "docs", "--into", "two"]);
    assert_eq!(shown("two/docs/two.md"), ["two"; 2].map(png));
    assert_eq!(shown("docs/one.md"), ["one"; 2].map(png));

    // A new first commit makes no new project, and no older one if it is of the same second.
    one.write("docs/same.md", "amended");
    let time = git(&one.root(), &["log", "--format=%cI"]);
    git_at(time.trim(), &one.root(), &["commit", "--all", "--amend", "--no-edit"]);
    assert_has(&one.ok(&["import", "docs"]), &["updated   docs/same.md"]);
}
