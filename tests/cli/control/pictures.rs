//! What holds for pages holds for pictures, and those who know only pages never meet one.

use std::fs;
use std::path::Path;

use super::holding;
use super::purge::purge;
use crate::pages::assert_has;
use crate::support::{SHARED_KEY, SVG, Server, WorkTree, eventually, git, png};
use crate::workspace::Workspace;

const SECRET: &str = "Zq81xTvwSecret";

#[test]
fn a_commit_of_pictures_is_no_news_and_is_in_the_way_of_no_page_or_undo() {
    let server = Server::start();
    let (repo, ann) = (server.repo("acme"), Workspace::of(&server, "ann"));
    repo.save("a.md", "## One\nfirst\n");
    let edit = repo.save("a.md", "## One\nsecond\n");
    let routes = ["pages", "sync/pull", "timeline", "changes", "search?q=zebra", "originals"];
    let answers = || (routes.map(|route| repo.get(route).ok()), repo.api.get("/v1/repos").ok());
    let before = answers();
    for path in ["zebra.png", "a.md/zebra.png", "b.md/zebra.png"] {
        repo.put_picture(path, &png(path)).ok();
    }
    assert_eq!(answers(), before);
    let hidden = git(&server.git_dir("acme"), &["rev-parse", "main"]);
    assert_eq!(repo.get(&format!("commits/{}", hidden.trim())).ok()["total"], 0);

    ann.ok(&["pull"]);
    ann.ok(&["revert", hidden.trim()]);
    assert_eq!(repo.sha_of("a.md"), edit);
    ann.ok(&["revert", &edit]);
    ann.ok(&["push", "-y"]);
    assert_eq!(repo.read("a.md"), "## One\nfirst\n");
    ["b.md", "zebra.png/c.md"].iter().for_each(|page| _ = repo.save(page, "text"));
    assert_eq!(repo.pictures().len(), 3);
    server.run(&["check"]);
}

#[test]
fn a_backup_and_a_clone_have_them_and_an_erasure_takes_them() {
    let server = Server::start_with_git(&[]);
    let repo = server.repo("acme");
    repo.save("a.md", "text");
    let path = format!("img/{SECRET}.png");
    let first = repo.put_picture(&path, &png("first")).string(200, "blob");
    repo.put_picture(&path, &png("second")).ok();

    let restored = server.restored_copy();
    assert_eq!(restored.repo("acme").get(&format!("pictures/{path}")).body, png("second"));
    assert_eq!(
        restored.repo("acme").get(&format!("pictures/{path}?blob={first}")).body,
        png("first")
    );
    let address = server.url.replace("://", &format!("://me:{SHARED_KEY}@")) + "/r/acme.git";
    let clone = WorkTree::clone_of(Path::new(&address), &["--config", "http.proxy="]);
    assert_eq!(fs::read(clone.path().join(".ctx-pictures").join(&path)).unwrap(), png("second"));
    clone.git(&["fsck", "--strict"]);

    repo.api.delete("/v1/repos/acme?confirm=acme&keep_days=0").ok();
    eventually("it is erased", || {
        !server.git_dir("acme").exists() && holding(&server.root(), SECRET).is_empty()
    });
    repo.get(&format!("pictures/{path}")).refusal(410, "repo_deleted");
}

#[test]
fn a_purge_of_a_text_masks_an_svg_and_breaks_no_binary_picture() {
    let mut server = Server::start();
    let repo = server.repo("acme");
    repo.save("a.md", "text");
    let drawn = SVG.replace("Hello", SECRET);
    repo.put_picture("a.svg", drawn.as_bytes()).ok();
    repo.put_picture("clean.png", &png("clean")).ok();
    repo.put_picture("only/tagged.png", &png(SECRET)).ok();

    let said = purge(&mut server, SECRET, &[]);
    assert_has(&said, &["1 version(s)", "a.svg", "only/tagged.png has it among its bytes"]);
    let repo = server.repo("acme");
    assert_eq!(repo.pictures(), ["a.svg", "clean.png"]);
    assert_eq!(repo.get("pictures/a.svg").text(), SVG.replace("Hello", "[REDACTED]"));
    assert_eq!(repo.get("pictures/clean.png").body, png("clean"));
    assert_eq!(repo.shas("timeline").len(), 2);
    repo.put_picture("b.svg", drawn.as_bytes()).refusal(403, "purged_text");
    repo.put_picture(&format!("{SECRET}.png"), &png("clean")).refusal(403, "purged_text");
}

#[test]
fn a_purged_picture_leaves_all_history_and_cannot_come_back() {
    let (mut server, source) = (Server::start(), WorkTree::init());
    source.write("a.md", "![](img/shot.png)").write("img/shot.png", png("a key")).commit("Start");
    server.import(source.path(), "acme");
    let blob = server.repo("acme").put_picture("copy.png", &png("a key")).string(200, "blob");
    server.repo("acme").put_picture("copy.png", &png("blurred")).ok();
    server.stop();

    let [shot, page] =
        ["img/shot.png", "a.md"].map(|it| source.path().join(it).display().to_string());
    let command = |file| ["purge", "--repo", "acme", "--picture-file", file];
    let is_in_git = |server: &Server| {
        git(&server.git_dir("acme"), &["cat-file", "--batch-all-objects", "--batch-check"])
            .contains(&blob)
    };
    assert_has(&server.fail(&command(&page)), &["it is no PNG"]);
    assert_has(&server.run(&[&command(&shot)[..], &["--dry-run"]].concat()), &["Would take"]);
    assert!(is_in_git(&server));
    assert_has(&server.run(&command(&shot)), &["  img/shot.png", "copy.png", "caches of browsers"]);
    assert!(!is_in_git(&server));
    git(&server.git_dir("acme"), &["fsck", "--strict"]);
    server.run(&["check"]);
    assert_has(&server.run(&command(&shot)), &["history is unchanged"]);

    server.restart();
    let repo = server.repo("acme");
    assert_eq!((repo.paths(), repo.pictures()), (vec!["a.md".into()], vec!["copy.png".into()]));
    assert_eq!(repo.get("pictures/copy.png").body, png("blurred"));
    repo.get(&format!("pictures/copy.png?blob={blob}")).refusal(404, "picture_not_found");
    repo.put_picture("again.png", &png("a key")).refusal(403, "purged_text");
    repo.put_picture("img/shot.png", &png("blurred")).ok();
}
