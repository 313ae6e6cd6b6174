use crate::browser::{Browser, all, team};
use crate::support::{SVG, png};

/// The bytes of each picture that a view leads to.
fn shown(browser: &Browser, view: &str) -> Vec<Vec<u8>> {
    let urls = all(r#"(?:src|href)="(/r/acme/pictures/[^"]+)"#, &browser.read(view));
    urls.iter().map(|url| browser.get(url).body).collect()
}

#[test]
fn only_an_image_is_stored_and_it_is_served_so_that_nothing_runs() {
    let (server, repo, ann) = team();
    repo.put_picture("a.svg", b"<html><script/></html>").refusal(400, "invalid_picture");
    for path in ["a.md", "a.html", ".git/a.png", "a//b.png"] {
        repo.put_picture(path, &png("a")).refusal(400, "invalid_path");
    }
    let full = [png(""), vec![0; 10 << 20]].concat();
    repo.put_picture("full.png", &full[..10 << 20]).ok();
    let blob = repo.put_picture("Ü 50%.png", SVG.as_bytes()).string(200, "blob");
    assert_eq!(repo.put_picture("ü 50%.PNG", SVG.as_bytes()).string(200, "path"), "Ü 50%.png");

    let url = format!("/r/acme/pictures/%C3%9C%2050%25.png?blob={blob}");
    for reply in [ann.get(&url), repo.api.get(&url.replace("/r/", "/v1/repos/"))] {
        assert_eq!((reply.header("content-type"), reply.text()), ("image/svg+xml", SVG));
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
        assert_eq!(reply.header("cache-control"), "private, max-age=31536000, immutable");
        assert_eq!(
            reply.header("content-security-policy"),
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; \
             form-action 'none'; base-uri 'none'; frame-ancestors 'none'; sandbox"
        );
    }
    assert_eq!(ann.get(url.split('?').next().unwrap()).header("cache-control"), "no-store");
    assert_eq!(Browser::signed_in(&server.add_user("eve")).get(&url).status, 404);
    assert_eq!(Browser::new(&server.url).get(&url).status, 303);
}

#[test]
fn a_version_of_a_page_has_the_pictures_that_it_last_showed() {
    let (_server, repo, ann) = team();
    let first = repo.save("docs/a.md", "[one](/assets/a.png?raw=true) [gone](b.png)");
    repo.put_picture("public/assets/a.png", &png("first")).ok();
    let second = repo.save("docs/a.md", "[two](/assets/a.png) [[late.png]]");
    repo.put_picture("public/assets/a.png", &png("second")).ok();
    repo.save("docs/a.md", "[three](/assets/a.png) [elsewhere](https://h/assets/a.png)");
    repo.put_picture("public/assets/a.png", &png("third")).ok();
    repo.put_picture("late.png", &png("late")).ok();
    let at = |query: &str| shown(&ann, &format!("/r/acme/pages/docs/a.md?{query}"));
    assert_eq!(at(&format!("at={first}")), [png("first")]);
    assert_eq!(at(&format!("at={second}")), [png("second"), png("late")]);
    assert_eq!(at(""), [png("third")]);
}

#[test]
fn a_reference_means_the_picture_beside_the_page_where_it_was_written() {
    let (_server, repo, ann) = team();
    for path in ["a/img/x.png", "b/img/x.png", "a/new.png", "b/new.png", "b/lost.png", "lost.png"] {
        repo.put_picture(path, &png(path)).ok();
    }
    let text = "[x](img/x.png) [lost](lost.png)";
    repo.save("a/page.md", text);
    repo.rename("a/page.md", "b/page.md");
    assert_eq!(shown(&ann, "/r/acme/pages/b/page.md"), [png("a/img/x.png")]);
    repo.save("b/page.md", &format!("{text} [new](new.png)"));
    repo.rename("b/page.md", "a/again.md");
    assert_eq!(shown(&ann, "/r/acme/pages/a/again.md"), ["a/img/x.png", "b/new.png"].map(png));
    repo.save("c/copy.md", text);
    assert!(shown(&ann, "/r/acme/pages/c/copy.md").is_empty());
}

#[test]
fn each_way_to_write_a_picture_shows_it() {
    let (_server, repo, ann) = team();
    let paths = ["docs/a b.png", "docs/b&c.png", "files/d e.png", "github/f.png"];
    paths.iter().for_each(|path| _ = repo.put_picture(path, &png(path)).ok());
    let text = "![a](a%20b.png#dark) <img src='b&amp;c.png'> ![[d e.png|200]] ![f][f]\n\n\
        [f]: ../.github/f.png\n";
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        repo.save("docs/a.md", &text);
        let urls = all(r#"<img[^>]* src="(/r/[^"]+)"#, &ann.read("/r/acme/pages/docs/a.md"));
        assert_eq!(Vec::from_iter(urls.iter().map(|url| ann.get(url).body)), paths.map(png));
    }
}
