//! Moving, deleting and restoring pages in the browser.

use serde_json::json;

use crate::browser::{Browser, all, first, team, words};
use crate::support::{Reply, RepoApi, encode};

const TEXT: &str = "## Plan\nmonthly\n\n## Tax\nnone\n";

/// The form behind a link on a page.
fn form(browser: &Browser, page: &str, link: &str) -> String {
    let html = browser.read(&format!("/r/acme/{page}"));
    browser.read(&first(&format!(r#"href="([^"]+)"[^>]*>{link}</a>"#), &html))
}

fn send(browser: &Browser, form: &str, typed: &[(&str, &str)]) -> Reply {
    browser.submit(form, r#"name="seen""#, typed)
}

fn messages(repo: &RepoApi, path: &str) -> Vec<String> {
    repo.column(&format!("history/{path}?follow=true"), "commits", "message")
}

#[test]
fn a_move_takes_the_history_and_a_teammates_edit_along_and_the_old_address_follows() {
    let (_server, repo, ann) = team();
    let (from, to) = ("wiki/concepts/bills.md", "wiki/entities/счёт 50%.md");
    let text =
        format!("\u{feff}---\nslug: bills\ntype: concept\n---\n{TEXT}").replace('\n', "\r\n");
    repo.save(from, &text);
    repo.save("guide.md", "See [[bills]].");
    let form = form(&ann, &format!("pages/{from}"), "Rename or move");
    assert!(words(&form).contains("linked from 1 page") && form.contains("/pages/guide.md"));
    repo.by("bo").save(from, &text.replace("none", "VAT"));

    let typed = [("to", " wiki/entities/счёт 50% "), ("reason", "It is a system")];
    let [place, again] = [(); 2].map(|()| send(&ann, &form, &typed).header("location").to_owned());
    assert!(place == again && ann.read(&place).contains("Moved."));
    let moved =
        text.replace("none", "VAT").replace("bills", "счёт 50%").replace("concept", "entity");
    assert_eq!(repo.read(to), moved);
    let history = messages(&repo, &encode(to));
    assert_eq!((history.len(), &*history[0]), (3, "It is a system"));

    let address = place.split('?').next().unwrap();
    assert_eq!(ann.get(&format!("/r/acme/pages/{from}")).header("location"), address);
    assert!(
        ann.get(&format!("/r/acme/edit/{from}"))
            .header("location")
            .contains("/edit/wiki/entities/")
    );
    assert_eq!(ann.get(&format!("/r/acme/delete/{from}")).status, 303);
    assert!(ann.read("/r/acme/pages/guide.md").contains(address));
    assert!(ann.read("/r/acme/deleted").contains("no deleted pages"));
}

#[test]
fn a_refused_move_keeps_what_was_typed_and_touches_no_other_page() {
    let (_server, repo, ann) = team();
    repo.save("a.md", TEXT);
    repo.save("b.md", "Another page.");
    let form = form(&ann, "pages/a.md", "Rename or move");
    for (to, status) in [("b", 409), ("a.md", 409), ("B.md", 400), ("../c", 400), ("", 400)] {
        let reply = send(&ann, &form, &[("to", to), ("reason", "My reason")]);
        assert_eq!(reply.status, status, "{to}");
        assert!(
            reply.text().contains(&format!(r#"value="{to}""#))
                && reply.text().contains("My reason")
        );
    }
    assert!(send(&ann, &form, &[("to", " ")]).text().contains("Give the page a new name"));
    repo.by("bo").rename("a.md", "c.md");
    repo.save("a.md", "A newcomer.");
    let reply = send(&ann, &form, &[("to", "d")]);
    assert!(reply.status == 409 && words(reply.text()).contains("bo moved the page to c.md"));
    assert!(!reply.text().contains(r#"name="seen""#));
    assert_eq!(repo.paths(), ["a.md", "b.md", "c.md"]);
}

#[test]
fn a_deletion_names_the_links_drops_no_unseen_edit_and_can_be_taken_back() {
    let (_server, repo, ann) = team();
    repo.save("a.md", TEXT);
    repo.save("guide.md", "See [the plan](a.md).");
    let deleting = form(&ann, "pages/a.md", "Delete");
    assert!(deleting.contains("lead nowhere") && deleting.contains("/pages/guide.md"));
    let theirs = TEXT.replace("none", "VAT");
    repo.by("bo").save("a.md", &theirs);

    let refused = send(&ann, &deleting, &[("reason", "Outdated")]);
    assert!(refused.status == 409 && words(refused.text()).contains("bo changed Tax"));
    assert_eq!(repo.read("a.md"), theirs);
    let delete = || send(&ann, refused.text(), &[("reason", "Outdated")]);
    assert!(words(&ann.read(delete().header("location"))).contains("was deleted by ann"));
    assert!(words(&ann.read("/r/acme/deleted")).contains("ann deleted it , just now : Outdated"));

    let restoring = form(&ann, "deleted", "Restore");
    for _ in 0..2 {
        let reply = send(&ann, &restoring, &[("reason", "Still needed")]);
        assert!(ann.read(reply.header("location")).contains("Restored"));
    }
    assert_eq!(delete().status, 303);
    assert_eq!(repo.read("a.md"), theirs);
    assert_eq!(messages(&repo, "a.md")[..2], ["Still needed", "Outdated"]);
    assert!(ann.read("/r/acme/deleted").contains("no deleted pages"));
}

#[test]
fn restoring_a_deleted_page_replaces_no_newcomer_unseen() {
    let (_server, repo, ann) = team();
    repo.save("a.md", TEXT);
    repo.remove("a.md");
    let form = form(&ann, "pages/a.md", "Restore this version");
    repo.by("bo").save("a.md", "A newcomer.\n");
    let reply = send(&ann, &form, &[]);
    assert_eq!((reply.status, repo.read("a.md")), (409, "A newcomer.\n".into()));
    assert!(words(&first("(?s)<del>(.*?)</del>", reply.text())).contains("newcomer"));
}

#[test]
fn an_earlier_version_is_restored_over_only_what_the_form_showed() {
    let (_server, repo, ann) = team();
    let (old, path) = ("wiki/concepts/old.md", "wiki/concepts/new.md");
    let text = format!("---\nslug: old\n---\n{TEXT}");
    let version = repo.save(old, &text);
    let edit = repo.by("bo").save(old, &text.replace("monthly", "weekly"));
    repo.rename(old, path);
    let form = form(&ann, &format!("pages/{path}?at={version}"), "Restore this version");
    assert!(words(&form).contains("bo changed Plan") && form.contains("<mark>weekly</mark>"));
    assert!(!form.contains("moved the page"));

    let theirs = repo.by("cy").save(path, &repo.read(path).replace("none", "VAT"));
    let refused = send(&ann, &form, &[]);
    assert!(refused.status == 409 && refused.text().contains("VAT") && repo.sha_of(path) == theirs);
    assert_eq!(send(&ann, refused.text(), &[]).status, 303);
    assert_eq!(repo.read(path), text.replace("old", "new"));
    assert_eq!(messages(&repo, path)[0], format!("Restore {path} as of {}", &version[..7]));
    assert!(ann.read(&format!("/r/acme/commits/{edit}")).contains("has been undone"));

    let again = send(&ann, &ann.read(&format!("/r/acme/restore/{path}?at={version}")), &[]);
    assert!(again.status == 409 && again.text().contains("has that text already"));
}

#[test]
fn every_deleted_page_is_listed_however_many_went_at_once() {
    let (_server, repo, ann) = team();
    let paths = Vec::from_iter((0..501).map(|number| format!("{number:03}.md")));
    repo.push(paths.iter().map(|path| json!({"path": path, "content": path})).collect()).ok();
    let sha = repo.sha_of("000.md");
    repo.push(
        paths.iter().map(|path| json!({"path": path, "delete": true, "parent_sha": sha})).collect(),
    )
    .ok();
    let html = ann.read("/r/acme/deleted");
    let rest = ann.read(&first(r#"href="([^"]+)" rel="next""#, &html));
    let mut listed = all(r#"/restore/([^"]+)"#, &(html + &rest));
    listed.sort();
    assert!(listed == paths && !rest.contains("More pages"));
}

#[test]
fn a_moved_page_keeps_its_links_or_says_which_lead_elsewhere() {
    let (_server, repo, ann) = team();
    for path in ["g/setup.md", "g/README.md", "h/README.md"] {
        repo.save(path, path);
    }
    let old = repo.save("g/a.md", "[setup](setup.md) [r](README.md) [top](#top)");
    let links = |html: &str| all(r#"href="/r/acme/pages/([^"]+)"[^>]*>(?:setup|r)</a>"#, html);
    let moved = |from: &str, to: &str| {
        let form = form(&ann, &format!("pages/{from}"), "Rename or move");
        ann.read(send(&ann, &form, &[("to", to)]).header("location"))
    };
    let page = moved("g/a.md", "h/");
    assert_eq!(links(&page), ["g/setup.md", "h/README.md"]);
    let alert = words(&first(r#"(?s)role="alert">(.*?)</p>"#, &page));
    assert!(alert.ends_with(": README.md leads to h/README.md ."), "{alert}");
    assert!(ann.read("/r/acme/pages/g/setup.md").contains("/pages/h/a.md"));

    let page = moved("h/a.md", "/");
    assert_eq!(links(&page), ["g/setup.md", "h/README.md"]);
    assert!(!page.contains(r#"role="alert""#));
    let before = ann.read(&format!("/r/acme/pages/a.md?at={old}"));
    assert_eq!(links(&before), ["g/setup.md", "g/README.md"]);
}
