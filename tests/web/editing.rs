//! Correcting pages in the browser.

use serde_json::json;

use crate::browser::{Browser, all, first, team, unescaped, words};
use crate::support::Reply;

const TEXT: &str = "# Billing\n\n## Plan\nmonthly\n\n## Tax\nnone\n";

pub fn in_box(html: &str) -> String {
    unescaped(&first("(?s)<textarea[^>]*>\n(.*)</textarea>", html))
}

/// The form for a part of `a.md`, reached by its link.
pub fn form_for(browser: &Browser, part: usize) -> String {
    let links = all(r#"href="([^"]*/edit/[^"]*part=\d+)""#, &browser.read("/r/acme/pages/a.md"));
    browser.read(links.iter().find(|link| link.ends_with(&format!("={part}"))).unwrap())
}

fn send(browser: &Browser, form: &str, text: &str, more: &[(&str, &str)]) -> Reply {
    browser.submit(form, "textarea", &[&[("text", &*text.replace('\n', "\r\n"))], more].concat())
}

/// Presses "Save mine over theirs".
fn over(browser: &Browser, conflict: &Reply, text: &str) -> Reply {
    assert!(conflict.text().contains(">Save mine over theirs<"));
    send(browser, conflict.text(), text, &[])
}

#[test]
fn an_edit_of_one_section_merges_with_a_teammates_and_keeps_every_other_byte() {
    let (_server, repo, ann) = team();
    for (bom, end) in [("\u{feff}", "\r\n"), ("", "\n")] {
        let saved = |text: &str| format!("{bom}{}", text.replace('\n', end));
        repo.save("a.md", &saved(TEXT));
        let form = form_for(&ann, 1);
        assert_eq!(in_box(&form).replace('\r', ""), "## Plan\nmonthly");
        let before = repo.by("bo").save("a.md", &saved(&TEXT.replace("none", "VAT  ")));

        let preview = send(&ann, &form, "## Plan\n*yearly*", &[("preview", "true")]);
        assert!(preview.text().contains("<em>yearly</em>") && repo.sha_of("a.md") == before);
        for _ in 0..2 {
            let reply =
                send(&ann, preview.text(), "## Plan\nyearly", &[("reason", "Finance asked")]);
            assert_eq!(reply.header("location"), "/r/acme/pages/a.md#s-plan");
        }
        assert_eq!(
            repo.read("a.md"),
            saved(&TEXT.replace("none", "VAT  ").replace("monthly", "yearly"))
        );
        let commits = repo.get("history/a.md").ok()["commits"].clone();
        assert_eq!(
            [&commits[0]["author"], &commits[0]["message"], &commits[1]["sha"]],
            ["ann", "Finance asked", &before]
        );
    }
}

#[test]
fn a_conflict_shows_both_texts_and_is_overridden_only_as_it_was_seen() {
    let (_server, repo, ann) = team();
    repo.save("a.md", TEXT);
    let form = form_for(&ann, 1);
    repo.by("bo").save("a.md", &TEXT.replace("monthly", "weekly"));
    let over = |conflict: &Reply| over(&ann, conflict, "## Plan\nyearly");

    let conflict = send(&ann, &form, "## Plan\nyearly", &[]);
    assert_eq!((conflict.status, in_box(conflict.text())), (409, "## Plan\nyearly".into()));
    let shown = words(conflict.text());
    assert!(shown.contains("weekly Yours") && shown.contains("yearly"), "{shown}");

    repo.by("bo").save("a.md", &TEXT.replace("monthly", "daily").replace("none", "VAT"));
    let again = over(&conflict);
    assert!(again.status == 409 && again.text().contains("daily"));
    assert_eq!(over(&again).status, 303);
    assert_eq!(repo.read("a.md"), TEXT.replace("monthly", "yearly").replace("none", "VAT"));
}

#[test]
fn no_text_is_replaced_that_was_not_shown() {
    let (_server, repo, ann) = team();
    let base = repo.save("a.md", TEXT);
    let pinned = ann.get("/r/acme/edit/a.md").header("location").to_owned();
    assert!(pinned.ends_with(&format!("?at={}", &base[..12])));
    let form = ann.read(&pinned);
    let theirs =
        repo.by("bo").save("a.md", &TEXT.replace("monthly", "weekly").replace("none", "VAT"));

    assert!(send(&ann, &form, TEXT, &[]).text().contains("that you began from"));
    let conflict = send(&ann, &form, &TEXT.replace("monthly", "yearly"), &[]);
    assert_eq!(repo.sha_of("a.md"), theirs);

    let both = TEXT.replace("monthly", "yearly").replace("none", "VAT");
    assert_eq!(in_box(conflict.text()), both.trim_end());
    assert_eq!(over(&ann, &conflict, &both).status, 303);
    assert_eq!(repo.read("a.md"), both);
}

#[test]
fn what_the_form_shows_after_a_conflict_is_what_is_saved() {
    let list = |lines: &str| format!("## Plan\n- {}", lines.replace(' ', "\n- "));
    let (base, mine) = (list("monthly a b kept c d"), list("yearly a b kept c d"));
    let page = |plan: &str| format!("{plan}\n\n## Tax\nnone");
    for is_whole_page in [false, true] {
        let (_server, repo, ann) = team();
        let sha = repo.save("a.md", &page(&base));
        let part = if is_whole_page { "" } else { "&part=1" };
        let form = ann.read(&format!("/r/acme/edit/a.md?at={sha}{part}"));
        let with_new = |plan: &str| format!("## New\nfirst\n\n{}", page(plan));
        repo.by("bo").save("a.md", &with_new(&list("weekly a b c d copied")));

        let conflict =
            send(&ann, &form, &if is_whole_page { page(&mine) } else { mine.clone() }, &[]);
        let shown = in_box(conflict.text()).replace('\r', "");
        let both = list("yearly a b c d copied");
        assert_eq!(shown, if is_whole_page { with_new(&both) } else { both });
        assert_eq!(over(&ann, &conflict, &shown.replace("- a\n", "- a\n- kept\n")).status, 303);
        assert_eq!(repo.read("a.md"), with_new(&list("yearly a kept b c d copied")));
        assert_eq!(repo.column("sections/a.md", "sections", "standing")[1], "contested");
    }
}

#[test]
fn their_new_section_by_the_same_heading_is_kept() {
    let (_server, repo, ann) = team();
    repo.save("a.md", "## A\na\n\n## B\none\ntwo\nthree\n");
    let form = form_for(&ann, 2);
    repo.by("bo").save("a.md", "## B\nnew\n\n## A\na\n\n## B\none\ntwo\ntheirs\n");
    let conflict = send(&ann, &form, "## B\none\ntwo\nmine", &[]);
    over(&ann, &conflict, &in_box(conflict.text()).replace('\r', ""));
    assert_eq!(repo.read("a.md").trim_end(), "## B\nnew\n\n## A\na\n\n## B\none\ntwo\nmine");
}

#[test]
fn a_section_that_they_removed_is_shown_in_its_page() {
    let (_server, repo, ann) = team();
    repo.save("a.md", TEXT);
    let form = form_for(&ann, 1);
    repo.by("bo").save("a.md", "# Billing\n\n## Tax\nVAT\n");
    let conflict = send(&ann, &form, "## Plan\nyearly", &[]);
    assert!(words(conflict.text()).contains("Theirs Deleted, or renamed and rewritten"));
    over(&ann, &conflict, &in_box(conflict.text()).replace('\r', ""));
    assert_eq!(repo.read("a.md"), TEXT.replace("monthly", "yearly").replace("none", "VAT"));
}

#[test]
fn a_form_saves_once_and_to_its_own_page() {
    let (_server, repo, ann) = team();
    let text = "## A\none\n## A\ntwo\n";
    let sha = [" a.md", "a.md"].map(|path| repo.save(path, text));
    let form = ann.read(&format!("/r/acme/edit/%20a.md?at={}&part=2", sha[1]));
    let save = || send(&ann, &form, "## A\n2", &[]).header("location").to_owned();
    assert_eq!(save(), "/r/acme/pages/%20a.md#s-a_2");
    assert_eq!([repo.read(" a.md"), repo.read("a.md")], [&text.replace("two", "2"), text]);
    let put_back = repo.by("bo").save(" a.md", text);
    save();
    assert_eq!(repo.sha_of(" a.md"), put_back);
}

#[test]
fn an_edit_follows_a_move_and_revives_a_deleted_page_only_when_told() {
    let (_server, repo, ann) = team();
    repo.save("a.md", TEXT);
    let (plan, tax) = (form_for(&ann, 1), form_for(&ann, 2));
    repo.rename("a.md", "b.md");
    repo.save("a.md", "Another page.");
    assert_eq!(
        send(&ann, &plan, "## Plan\nyearly", &[]).header("location"),
        "/r/acme/pages/b.md#s-plan"
    );
    assert_eq!(
        [repo.read("a.md"), repo.read("b.md")],
        ["Another page.", &TEXT.replace("monthly", "yearly")]
    );

    repo.remove("a.md");
    repo.remove("b.md");
    let conflict = send(&ann, &tax, "## Tax\nVAT", &[]);
    assert!(conflict.status == 409 && words(conflict.text()).contains("Theirs Deleted"));
    assert!(repo.paths().is_empty());

    repo.save("a.md", "A third page.");
    let conflict = send(&ann, &tax, "## Tax\nVAT", &[]);
    assert!(words(conflict.text()).contains("Theirs A third page."));
    over(&ann, &conflict, &in_box(conflict.text()).replace('\r', ""));
    assert_eq!(repo.read("a.md"), TEXT.replace("none\n", "VAT"));
}

#[test]
fn a_new_page_replaces_none_and_no_refusal_loses_what_was_typed() {
    let (server, repo, ann) = team();
    let form = ann.read("/r/acme/new");
    assert_eq!(send(&ann, &form, "## A\none", &[("path", "notes/a")]).status, 303);
    assert_eq!(repo.read("notes/a.md"), "## A\none\n");

    let key = format!("key ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let signed_out = Browser::new(&server.url);
    for (browser, path, text, status) in [
        (&ann, "notes/a.md", "mine", 409),
        (&ann, "b.md", " \u{200b}", 400),
        (&ann, "../a.md", "</textarea> &amp; mine", 400),
        (&ann, "b.md", &key, 403),
        (&signed_out, "b.md", "mine", 401),
    ] {
        let reply = send(browser, &form, text, &[("path", path)]);
        assert_eq!((reply.status, in_box(reply.text())), (status, text.into()));
        assert!(!reply.text().contains("over theirs"));
        assert_eq!(reply.header("cache-control") == "no-store", text == key);
    }
    assert_eq!(
        (repo.paths(), repo.read("notes/a.md")),
        (vec!["notes/a.md".into()], "## A\none\n".into())
    );
}

#[test]
fn readers_and_protected_pages_have_no_form() {
    let (server, repo, ann) = team();
    let sha = repo.save("a.md", TEXT);
    let form = form_for(&ann, 1);
    assert_eq!(repo.api.send("PUT", &repo.target("protected/a.md"), &[], b"").status, 200);
    for role in ["reader", "member"] {
        let browser = Browser::signed_in(&server.add_user(role));
        server.add_member("acme", role, role);
        assert!(!browser.read("/r/acme/pages/a.md").contains("/edit/"));
        assert!(!browser.read(&format!("/r/acme/commits/{sha}")).contains("/undo"));
        assert_eq!(browser.read("/r/acme").contains("/new"), role == "member");
        assert_eq!(browser.get("/r/acme/edit/a.md").status, 403);
        assert_eq!(send(&browser, &form, "mine", &[]).status, 403);
        assert_eq!(browser.post(&format!("/r/acme/commits/{sha}/undo"), &[]).status, 403);
    }
    assert_eq!(repo.sha_of("a.md"), sha);
    assert_eq!(send(&ann, &form, "## Plan\nyearly", &[]).status, 303);
}

#[test]
fn the_preview_is_the_whole_page_as_it_is_then_saved() {
    let (_server, repo, ann) = team();
    let text = "---\ntitle: Our *bills*\ntags: [money]\nreasoning_summary: How we bill\n---\n\
        ## Plan\nmonthly\n\n## Tax\nnone\n\n[bank]: b.md\n\n[^why]: Finance asked.\n";
    repo.save("b.md", "The bank.");
    repo.save("a.md", text);
    let form = form_for(&ann, 1);
    let before = repo.by("bo").save("a.md", &text.replace("none", "VAT"));
    let typed = "## Plan\nyearly[^why], by [the bank][bank]";
    let preview = send(&ann, &form, typed, &[("preview", "true")]);
    assert_eq!(
        (in_box(preview.text()).replace('\r', ""), repo.sha_of("a.md")),
        (typed.into(), before)
    );

    assert_eq!(send(&ann, preview.text(), typed, &[]).status, 303);
    let drawn = |html: &str| {
        let title = all("<h1[^>]*>(.*?)</h1>", html).pop();
        let article = first("(?s)<article>(.*)</article>", html).replace("target=\"_blank\" ", "");
        let margins = regex::Regex::new(r#"(?s)<aside.*?</aside>|<a href="[^"]*/edit/.*?</a>|\s"#);
        (title, margins.unwrap().replace_all(&article, "").into_owned())
    };
    assert_eq!(drawn(preview.text()), drawn(&ann.read("/r/acme/pages/a.md")));
    for shown in ["How we bill", "VAT", "Finance asked.", r#"href="/r/acme/pages/b.md""#] {
        assert!(preview.text().contains(shown), "{shown}");
    }
    for link in all("(<a [^>]*>)", &first("(?s)<article>(.*)</article>", preview.text())) {
        assert_ne!(link.contains("_blank"), link.contains("href=\"#"), "{link}");
    }
}

#[test]
fn a_refused_keys_line_is_counted_in_the_form() {
    let (_server, repo, ann) = team();
    let [old, new] = ["a1B2c3D4e5F6", "g7H8i9J0k1L2"].map(|it| format!("ghp_{}", it.repeat(3)));
    let text = format!("---\ntags: [a]\n---\n{TEXT}{old}\n");
    for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
        repo.save("a.md", &text);
        let section = form_for(&ann, 2);
        let whole = ann.read(ann.get("/r/acme/edit/a.md").header("location"));
        let theirs = repo.by("bo").save("a.md", &text.replace("monthly", "monthly\nor\nweekly"));
        for (form, line) in [(&section, 4), (&whole, 12)] {
            let typed = format!("{}\n{new}", in_box(form).replace('\r', ""));
            let reply = send(&ann, form, &typed, &[]);
            let alert = words(&first(r#"(?s)role="alert">(.*?)</p>"#, reply.text()));
            assert!(alert.contains(&format!("text below, line {line} seems")), "{alert}");
            assert_eq!(in_box(reply.text()).lines().nth(line - 1), Some(&*new));
        }
        let reply = send(&ann, &section, "## Tax\nVAT", &[("reason", &new)]);
        assert!(reply.text().contains("The reason seems") && repo.sha_of("a.md") == theirs);
    }
}

#[test]
fn a_conflict_names_who_changed_each_part_and_marks_the_words() {
    let (_server, repo, ann) = team();
    let text = "## Plan\nWe bill monthly in euros.\n\n## Tax\nnone\n";
    repo.save("a.md", text);
    let form = form_for(&ann, 1);
    let weekly = text.replace("monthly", "weekly");
    let file = json!([{"path": "a.md", "content": weekly, "force": true}]);
    repo.by("bo").push_with(file, json!({"message": "Cash is short", "agent": "codex"})).ok();
    let sha = repo.sha_of("a.md");
    repo.by("cy").save("a.md", &weekly.replace("none", "VAT"));
    repo.rename("a.md", "b.md");

    let conflict = send(&ann, &form, "## Plan\nWe bill yearly in euros.", &[]);
    let changes = all(r#"(?s)<li class="byline">(.*?)</li>"#, conflict.text());
    assert_eq!(changes.len(), 1, "{changes:?}");
    assert!(
        words(&changes[0]).ends_with("bo with codex changed Plan , just now : Cash is short"),
        "{}",
        words(&changes[0])
    );
    assert!(changes[0].contains(&format!("/commits/{}", &sha[..12])));
    assert_eq!(all("<mark>(.*?)</mark>", conflict.text()), ["weekly", "yearly"]);

    // A preview in between does not lose the choice.
    let mine = "## Plan\nWe bill daily in euros.";
    over(&ann, &send(&ann, conflict.text(), mine, &[("preview", "true")]), mine);
    assert_eq!(repo.read("b.md"), format!("{mine}\n\n## Tax\nVAT\n"));
    assert_eq!(repo.column("sections/b.md", "sections", "standing")[0], "contested");
}

#[test]
fn saving_over_theirs_replaces_only_the_lines_that_clash() {
    let steps = String::from_iter((0..30).map(|number| format!("Step {number}.\n")));
    let text = format!("## Deploy\nUse blue.\n{steps}\n### Rollback\nCall Sam.\n\n## Tax\nnone\n");
    for (bom, end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let (_server, repo, ann) = team();
        let saved = |text: &str| format!("{bom}{}", text.replace('\n', end));
        repo.save("a.md", &saved(&text));
        let (form, mut theirs) = (form_for(&ann, 1), text.clone());
        let mut push = |who: &str, old: &str, new: &str| {
            theirs = theirs.replace(old, new);
            repo.by(who).save("a.md", &saved(&theirs));
        };
        let expect_clash = |reply: &Reply, colour: &str| {
            assert_eq!(all("<mark>(.*?)</mark>", reply.text()), [colour, "red"]);
            assert_eq!(reply.text().matches("<del>").count(), 1);
            assert_eq!(changers(reply), ["di changed Release"]);
            in_box(reply.text()).replace('\r', "")
        };
        push("di", "blue.\nStep 0.", "green.\nStep zero.");
        push("ed", "Call Sam.", "Call Kim.\nNever roll back migrations.");
        push("cy", "Step 9.\n", "");
        push("cy", "## Deploy", "## Release");
        let typed = in_box(&form).replace('\r', "").replace("blue", "red").replace("p 20", "p XX");
        let conflict = send(&ann, &form, &typed, &[]);
        let shown = expect_clash(&conflict, "green");

        push("di", "green", "teal");
        push("ed", "Step 5.", "Step five.");
        let again = over(&ann, &conflict, &shown);
        assert_eq!(over(&ann, &again, &expect_clash(&again, "teal")).status, 303);
        let both = theirs.replace("teal", "red").replace("p 20", "p XX");
        assert_eq!(repo.read("a.md"), saved(&both));
        assert_eq!(repo.column("sections/a.md", "sections", "standing")[0], "contested");
    }
}

/// Who a conflict says did what.
fn changers(conflict: &Reply) -> Vec<String> {
    let lines = all(r#"(?s)<li class="byline">(.*?)</li>"#, conflict.text());
    lines.iter().map(|line| first(r"(\w+ changed \w+)", &words(line))).collect()
}

#[test]
fn a_conflict_names_only_those_who_changed_the_lines_that_clash() {
    for (text, name) in [
        ("# One\nfirst\n\n### S\nsmall\n\n# Two\nsecond\n", "Two"),
        ("## Notes\nfirst\none\nmore\n\n## Notes\nsecond\ntwo\nstill\n", "Notes"),
    ] {
        let (_server, repo, ann) = team();
        let form = ann.read(&format!("/r/acme/edit/a.md?at={}", repo.save("a.md", text)));
        for (who, old, new) in [("di", "second", "2"), ("cy", "first", "1"), ("ed", "2", "II")] {
            repo.by(who).save("a.md", &repo.read("a.md").replace(old, new));
        }
        let conflict = send(&ann, &form, &text.replace("second", "mine"), &[]);
        assert_eq!(changers(&conflict), ["ed", "di"].map(|who| format!("{who} changed {name}")));
    }
}
