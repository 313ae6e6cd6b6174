use std::os::unix::fs::symlink;

use serde_json::json;

use super::lead;
use crate::mock::{Mock, Response};
use crate::pages::assert_has;
use crate::support::{SVG, Server, WorkTree, git, png};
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
