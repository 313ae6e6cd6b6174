use super::*;
use crate::model::page::Page;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

#[test]
fn the_bytes_decide_what_is_a_picture() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let drawn = "<?xml version='1.0'?>\r\n<!-- by hand -->\r\n\
        <!DOCTYPE svg [<!ENTITY ns 'http://x'>]>\r\n<svg xmlns='&ns;'><g/></svg>";
    for svg in
        ["<svg/>".into(), drawn.into(), format!("\u{feff}{drawn}").into(), wide("\u{feff}<svg/>")]
    {
        assert_eq!(Kind::of(&svg), Ok(Kind::Svg));
    }
    assert_eq!(Kind::of(PNG), Ok(Kind::Png));
    assert_eq!(Kind::of(b"\xff\xd8\xff\xe0\0\x10JFIF"), Ok(Kind::Jpeg));
    assert_eq!(Kind::of(b"GIF89a\x01\0\x01\0"), Ok(Kind::Gif));
    assert_eq!(Kind::of(b"RIFF\x24\0\0\0WEBPVP8 "), Ok(Kind::Webp));
    assert_eq!(Kind::of(b"\0\0\0\x10ftypavif\0\0\0\0"), Ok(Kind::Avif));
    for other in ["", "GIFT=1", "<html><svg/></html>", "KEY=1\n<svg/>", "<!-- <svg/>", "%PDF-1.4\0"]
    {
        assert!(Kind::of(other.as_bytes()).unwrap_err().contains("no PNG"), "{other}");
    }
    assert!(Kind::of(&[PNG, &vec![0; MAX_PICTURE_BYTES]].concat()).unwrap_err().contains("10 MiB"));
}

#[test]
fn a_page_gives_its_pictures_in_every_form_but_not_in_code_or_comments() {
    let text = "---\ncover: '![](no.png)'\n---\n![a](a.png) ![b][b] [big](c.png) [page](x.md)\n\
        ![[d e.png|200]] ![[A note]] <IMG SRC=f.png> ![](https://h/g)\n\n\
        <p>\n<a href='h.png'><img alt='>'\n src=\"i&amp;j.png\"></a><!-- <img src=no.png> -->\n</p>\n\n\
        `![](no.png)`\n\n[b]: <b b.png>\n[unused]: no.png\n\n```\n![](no.png)\n\n## Next\n![](k.png)\n";
    let expected = [
        "a.png",
        "b b.png",
        "c.png",
        "d e.png",
        "f.png",
        "h.png",
        "https://h/g",
        "i&j.png",
        "k.png",
    ];
    for text in
        [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r")]
    {
        assert_eq!(
            Vec::from_iter(picture_urls(&Page::parse(&text)).into_iter().map(|it| it.text)),
            expected
        );
    }
}

#[test]
fn a_whole_path_goes_first_and_an_ending_must_leave_no_doubt() {
    let paths = "a.png docs/a.png old/a.png public/assets/b.png .github/Café.PNG \
        web/public/c.png api/public/c.png web/img/d.png web/static/img/d.png";
    let pictures = Pictures::from_iter(paths.split(' ').map(|path| (path.to_owned(), path)));
    for (url, page, expected) in [
        ("a.png", "docs/x.md", Some("docs/a.png")),
        ("./a.png?raw=true#dark", "docs/x.md", Some("docs/a.png")),
        ("a.png", "docs/deep/x.md", None),
        ("assets/b.png", "docs/x.md", None),
        ("../../a.png", "docs/x.md", None),
        ("/../a.png", "docs/x.md", None),
        ("[[a.png", "docs/x.md", Some("docs/a.png")),
        ("[[a.png", "web/x.md", Some("a.png")),
        ("[[b.png", "docs/x.md", Some("public/assets/b.png")),
        ("[[./b.png", "docs/x.md", None),
        ("/a.png", "docs/x.md", Some("a.png")),
        ("..\\old\\a.png", "docs/x.md", Some("old/a.png")),
        ("/assets/b.png", "docs/x.md", Some("public/assets/b.png")),
        ("../../../assets/b.png", "docs/x.md", None),
        ("/sets/b.png", "docs/x.md", None),
        ("../.github/cafe%CC%81.png", "docs/x.md", Some(".github/Café.PNG")),
        ("/c.png", "api/docs/x.md", Some("api/public/c.png")),
        ("/c.png", "docs/x.md", None),
        ("/img/d.png", "web/docs/x.md", Some("web/img/d.png")),
        ("//host/a.png", "x.md", None),
        ("https://host/a.png", "x.md", None),
    ] {
        let reference = Reference::to(url.trim_start_matches('['), url.starts_with('['));
        let found = reference.and_then(|it| pictures.find(&it, page).copied());
        assert_eq!(found, expected, "{url} in {page:?}");
    }
}
