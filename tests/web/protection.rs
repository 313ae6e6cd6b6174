//! Protecting pages in the browser, and who is offered and allowed what.

use serde_json::json;

use crate::browser::{Browser, all, team, unescaped, words};

const PAGE: &str = "/r/acme/pages/law/eu/a.md";

#[test]
fn an_owner_protects_a_page_or_its_folder_once_and_with_a_reason() {
    let (_server, repo, ann) = team();
    repo.save("law/eu/a.md", "## A\none\n");
    let protected = || repo.get("protected").ok()["paths"].clone();
    let form = ann.read("/r/acme/protect/law/eu/a.md");
    assert_eq!(all(r#"name="rule" value="([^"]+)"#, &form), ["law/eu/a.md", "law/eu/", "law/"]);
    let send =
        |form: &str, rule, reason| ann.submit(form, "is_on", &[("rule", rule), ("reason", reason)]);
    let key = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    assert_eq!((send(&form, "law/", &key).status, protected()), (403, json!([])));
    for rule in ["law/", "law/eu/a.md"] {
        assert!(
            ann.read(send(&form, rule, "Signed <off>").header("location"))
                .contains("now protected")
        );
    }
    assert_eq!(protected(), json!(["law/", "law/eu/a.md"]));
    assert!(
        unescaped(&words(&ann.read("/r/acme/team"))).contains("protected law/ ( Signed <off> )")
    );

    let lifting = ann.read("/r/acme/protect/law/eu/a.md");
    for (rule, news) in
        [("law/eu/a.md", "another covers"), ("law/", "no longer"), ("law/", "no longer")]
    {
        assert!(ann.read(send(&lifting, rule, "").header("location")).contains(news), "{rule}");
    }
    assert_eq!((send(&form, "law/", "Signed <off>").status, protected()), (303, json!([])));
    let actions = repo.column("activity", "events", "action");
    assert_eq!(actions, ["unprotect", "unprotect", "protect", "protect"]);
}

#[test]
fn everyone_sees_a_folders_protection_and_only_those_who_may_act_are_offered_it() {
    let (server, repo, ann) = team();
    let old = repo.save("law/eu/a.md", "## A\none\n");
    let sha = repo.save("law/eu/a.md", "## A\ntwo\n");
    let open = repo.save("open.md", "## A\none\n");
    repo.save("law/gone.md", "Gone.");
    repo.remove("law/gone.md");
    assert_eq!(repo.api.send("PUT", &repo.target("protected/Law/"), &[], b"").status, 200);
    let offers = |browser: &Browser, url: &str| {
        all(r#"href="/r/acme/(move|delete|restore|protect)/"#, &browser.read(url))
    };
    assert_eq!(offers(&ann, PAGE), ["move", "delete", "protect"]);
    assert_eq!(offers(&ann, "/r/acme/deleted"), ["restore"]);
    assert!(ann.read(&format!("/r/acme/edit/law/eu/a.md?at={sha}")).contains(">protected<"));

    for role in ["reader", "member"] {
        let browser = Browser::signed_in(&server.add_user(role));
        server.add_member("acme", role, role);
        let shown = words(&browser.read(PAGE));
        assert!(
            shown.contains("protected As part of Law/") && shown.contains("agent: ann"),
            "{shown}"
        );
        assert_eq!(browser.read("/r/acme").matches(">protected<").count(), 1);
        for url in [PAGE, &format!("{PAGE}?at={old}"), "/r/acme/deleted"] {
            assert!(offers(&browser, url).is_empty(), "{role} {url}");
        }
        let expected: &[&str] = if role == "member" { &["move", "delete"] } else { &[] };
        assert_eq!(offers(&browser, "/r/acme/pages/open.md"), expected);

        let fields = [("seen", &*sha), ("at", &old), ("to", "b"), ("rule", "Law/")];
        for verb in ["move", "delete", "restore", "protect"] {
            let url = format!("/r/acme/{verb}/law/eu/a.md");
            assert_eq!(
                [browser.get(&url).status, browser.post(&url, &fields).status],
                [403; 2],
                "{url}"
            );
        }
        let moving_in = [("seen", &*open), ("to", "law/new")];
        assert_eq!(browser.post("/r/acme/move/open.md", &moving_in).status, 403);
        let protecting = [("rule", "open.md"), ("is_on", "true")];
        assert_eq!(browser.post("/r/acme/protect/open.md", &protecting).status, 403);
        if role == "member" {
            assert!(words(&browser.read("/r/acme/new")).contains("put a page in Law/ . Ask ann"));
            assert!(browser.get("/r/acme/edit/law/eu/a.md").text().contains("ask ann"));
        } else {
            assert_eq!(browser.post("/r/acme/delete/open.md", &moving_in).status, 403);
        }
    }
    assert_eq!(
        (repo.paths(), repo.sha_of("law/eu/a.md")),
        (vec!["law/eu/a.md".into(), "open.md".into()], sha)
    );
    assert_eq!(repo.get("protected").ok()["paths"], json!(["Law/"]));
}

#[test]
fn a_name_that_the_page_has_left_is_not_protected_in_its_place() {
    let (_server, repo, ann) = team();
    repo.save("pm.md", "## A\none\n");
    let form = ann.read("/r/acme/protect/pm.md");
    repo.by("bo").rename("pm.md", "pm2.md");
    assert_eq!(ann.get("/r/acme/protect/pm.md").status, 303);
    for _ in 0..2 {
        let reply = ann.submit(&form, "is_on", &[("rule", "pm.md")]);
        let shown = words(reply.text());
        assert!(
            shown.contains("Changed meanwhile") && shown.contains("bo moved the page to pm2.md")
        );
        assert_eq!((reply.status, &repo.get("protected").ok()["paths"]), (409, &json!([])));
        repo.save("pm.md", "A newcomer.");
    }
}
