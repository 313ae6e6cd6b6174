//! Adding a picture in the editor.

use crate::browser::{Browser, first, team, words};
use crate::editing::{form_for, in_box};

const TEXT: &str = "## Plan\nmonthly\n\n## Tax\nnone\n";
const TYPED: &str = "## Plan\r\nyearly, für 100%";
const SVG: &[u8] = br#"<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>"#;
const NO_FILE: (&str, &[u8]) = ("", b"");

#[test]
fn whichever_button_is_pressed_a_chosen_picture_is_stored_once_and_put_into_the_text() {
    let (_server, repo, ann) = team();
    let sha = repo.save("a.md", TEXT);
    let form = form_for(&ann, 1);
    let replies = [&[("add_picture", "true")][..], &[("preview", "true")], &[]].map(|button| {
        let typed = [&[("text", TYPED), ("reason", "My reason")], button].concat();
        ann.upload(&form, &typed, ("Flow [v2].svg", SVG))
    });
    for reply in &replies {
        let text = in_box(reply.text());
        assert!(text.starts_with(&format!("{TYPED}\r\n\r\n![Flow v2](/Flow-v2-")), "{text}");
        assert!(reply.text().contains("My reason") && reply.text().contains("is stored"));
        let shown = first(r#"<img[^>]* src="(/r/acme/pictures/[^"]+)"#, reply.text());
        assert_eq!(ann.get(&shown).body, SVG);
    }
    assert_eq!((repo.sha_of("a.md"), repo.column("pictures", "pictures", "path").len()), (sha, 1));

    let (form, text) = (replies[0].text(), in_box(replies[0].text()));
    assert_eq!(ann.upload(form, &[("text", &text)], NO_FILE).status, 303);
    let saved = TEXT.replace("## Plan\nmonthly", &text.replace('\r', ""));
    assert_eq!(repo.read("a.md"), saved);
    let theirs = repo.by("bo").save("a.md", TEXT);
    ann.upload(form, &[("text", &text)], NO_FILE);
    assert_eq!(repo.sha_of("a.md"), theirs);
    repo.save("else/where.md", &text);
    assert!(ann.read("/r/acme/pages/else/where.md").contains("src=\"/r/acme/pictures/Flow-v2-"));
}

#[test]
fn a_refused_file_is_named_stores_nothing_and_costs_no_typed_text() {
    let (server, repo, ann) = team();
    repo.save("a.md", TEXT);
    let form = form_for(&ann, 1);
    let reader = Browser::signed_in(&server.add_user("rae"));
    server.add_member("acme", "rae", "reader");
    let signed_out = Browser::new(&server.url);
    let padded = |mib: usize| [SVG, &vec![b' '; mib << 20]].concat();
    for (browser, bytes, status, why) in [
        (&ann, b"Not a picture".to_vec(), 400, "PNG"),
        (&ann, Vec::new(), 400, ""),
        (&ann, padded(10), 413, "at most 10 MiB"),
        (&ann, padded(70), 413, "at most 10 MiB"),
        (&reader, SVG.to_vec(), 403, "only read"),
        (&signed_out, padded(20), 401, "session has ended"),
    ] {
        let reply = browser.upload(&form, &[("text", TYPED)], ("<b>.svg", &bytes));
        assert_eq!((reply.status, in_box(reply.text())), (status, TYPED.into()), "{why}");
        let alert = words(&first(r#"(?s)role="alert">(.*?)</p>"#, reply.text()));
        assert!(alert.contains(why) && alert.contains("&#60;b&#62;.svg was not stored"), "{alert}");
    }
    let reply = ann.upload(&form, &[("text", TYPED), ("add_picture", "true")], NO_FILE);
    assert!(reply.text().contains("Choose a file") && in_box(reply.text()) == TYPED);
    let new = ann.read("/r/acme/new");
    let reply = ann.upload(&new, &[("path", "../notes/"), ("text", TYPED)], ("a.svg", SVG));
    assert!(reply.status == 400 && reply.text().contains("was not stored"));
    assert!(repo.column("pictures", "pictures", "path").is_empty() && repo.read("a.md") == TEXT);

    let kind = [("Origin", &*server.url), ("Content-Type", "multipart/form-data; boundary=x")];
    assert_eq!(ann.post_with("/r/acme/edit", &kind, &[("text", "no parts")]).status, 400);
}

#[test]
fn a_new_page_needs_a_name_only_to_be_saved() {
    let (_server, repo, ann) = team();
    let (form, typed) = (ann.read("/r/acme/new"), [("path", "notes/"), ("text", TYPED)]);
    let preview = ann.upload(&form, &[typed[0], typed[1], ("preview", "true")], NO_FILE);
    assert!(preview.status == 200 && preview.text().contains("<article>"));
    let refusal = ann.upload(&form, &typed, NO_FILE);
    assert!(refusal.status == 400 && refusal.text().contains("Give the page a name"));

    let added = ann.upload(&form, &[typed[0], typed[1], ("add_picture", "true")], ("a.svg", SVG));
    assert!(added.text().contains(r#"name="path" value="notes/""#) && repo.paths().is_empty());
    let named = [("path", "other/a"), ("text", &*in_box(added.text()))];
    let saved = ann.upload(added.text(), &named, NO_FILE);
    assert!(ann.read(saved.header("location")).contains("/r/acme/pictures/notes/a-"));
}
