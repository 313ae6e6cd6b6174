mod harmless;

use harmless::{assert_harmless, rendered};
use proptest::prelude::*;

use super::Removed;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "<x-y z=1>", "<script>", "</script>", "](a.png)", "<style>", "<svg>", "<form>", "<textarea>", "<!--", "-->",
    "<a name=\"", "<a href=\"", "<a href=a.md>", "</a>", "<img src=\"", "<img src=a.png alt=\"", "\">",
    "<div class=\"badge\" id=main>", "</div>", "</section>", "<p align=center>", "</p>", "<b>", "</b>",
    "<details>", "</details>", "<summary>", "</summary>", "<table>", "</table>", "<tr>", "<td>", "</td>",
    "<li>", "</li>", "<h1>", "</h1>", "<pre>", "</pre>", "<br>", "<abbr title=\"&lt;a \">", "</abbr>",
    "ctx://abcd", "javascript:x", "data:image/svg+xml;base64,AA", "https://h/", "//h/", "/sign-out",
    "a.md", "a.png", "\" onclick=\"", "\" style=\"", "&quot;", "&lt;", "\"", "'", "[", "]", "](", ")", "![", "[[",
    "]]", "|", "<", ">", "\n", "\n\n", "\n\n", "\n## ", "\n# ", "\n```", "\n```json\n", "`", "[^a]",
    "\n[^a]: ", "]: ", "\\", "\n|a|\n|-:|\n", "é", " ", "\r\n", "> ", "\n> [!TIP]\n", "* ", "*", "[x] ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(3000)
    })]

    #[test]
    fn any_text_is_harmless(
        fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..40),
    ) {
        assert_harmless(&fragments.concat());
    }
}

/// With a bar between sections, and no line ends.
fn html(text: &str) -> String {
    let parts = rendered(text, &Removed::default()).into_iter();
    Vec::from_iter(parts.map(|part| part.heading_html + &part.html)).join("|").replace('\n', "")
}

#[test]
fn harmless_html_is_live_with_only_its_harmless_attributes() {
    for (text, expected) in [
        ("a<br/>b</br><KBD>c</KBD><!-- d -->", "<p>a<br>b<br><kbd>c</kbd></p>"),
        ("<sub class=badge style='x' onclick=y>*a*</sub>", "<p><sub><em>a</em></sub></p>"),
        (
            "<p ALIGN=Center id=main>a &amp; b",
            "<span id=\"s-main\"></span><p class=\"center\">a &amp; b</p>",
        ),
        ("<div align=right>\n\na\n\n</div>\n</div>", "<span class=\"block right\"><p>a</p></span>"),
        ("<ol type=a><li>b</ol>", "<ol type=\"a\"><li>b</li></ol>"),
        ("<!-- a -->b &amp; c", "<p>b &amp; c</p>"),
        (
            "[a](https://münchen.de/)<br>",
            "<p><a class=\"link\" href=\"https://münchen.de/\" rel=\"noreferrer nofollow\">a</a><br></p>",
        ),
        ("<h1>A</h1>", "<h2 id=\"s-a\">A</h2>"),
        (
            "<a href='a.md#B'>a</a>",
            "<p><a class=\"link\" href=\"/r/acme/pages/a.md#s-b\">a</a></p>",
        ),
        (
            "<a href=/sign-out>a</a>",
            "<p><span class=\"link dead\" title=\"Not in this repo: /sign-out\">a</span></p>",
        ),
        (
            "<img src=\"https://h/?a&amp;b\" alt=c>",
            "<a class=\"image\" href=\"https://h/?a&amp;b\" rel=\"noreferrer nofollow\">c</a>",
        ),
        ("a <ul><li>b<li>c", "<p>a </p><ul><li>b</li><li>c</li></ul><p></p>"),
        (
            "<table><tr><td colspan=2>a<td>Vec<B><tr><td>\n\n*c*\n\n</table>",
            "<table tabindex=\"0\"><tbody><tr><td colspan=\"2\">a</td><td>Vec&lt;B&gt;</td></tr>\
            <tr><td><p><em>c</em></p></td></tr></tbody></table>",
        ),
    ] {
        assert_eq!(html(text), expected);
    }
}

#[test]
fn a_picture_of_the_repo_is_an_image_however_it_is_written() {
    let src = format!("/r/acme/pictures/a.png?blob={}", "a".repeat(40));
    for (text, attributes) in [
        ("![A *b* ![c](d.png)](a.png)", "alt=\"A b c\""),
        ("![](a.png)", "alt=\"a.png\""),
        ("![[a.png|300]]", "alt=\"a.png\" width=\"300\""),
        ("<IMG SRC=a.png alt='\"b' width=50% height=x onerror=y>", "alt=\"&quot;b\" width=\"50%\""),
    ] {
        let image = format!("<img class=\"picture\" src=\"{src}\" {attributes} loading=\"lazy\">");
        assert_eq!(html(&format!("{text} end")), format!("<p>{image} end</p>"));
    }
}

#[test]
fn what_its_author_did_not_mean_as_html_stays_as_typed() {
    for text in
        ["Vec<String> or Box<B>", "drop <table> from <source>, <img> or <a>", "a </b> <x>y</x>"]
    {
        let typed = text.replace('<', "&lt;").replace('>', "&gt;");
        assert_eq!(html(&format!("{text}<br>")), format!("<p>{typed}<br></p>"));
    }
    assert_eq!(
        html("<script>\nrun() <!-- a -->\n</script>"),
        "<pre tabindex=\"0\"><code>&lt;script&gt;run() &lt;/script&gt;</code></pre>"
    );
    assert!(html("<!-- never closed\n\nkept").contains("kept"));
}

#[test]
fn only_a_details_that_ends_goes_on_past_a_heading() {
    let text = "## A\n<details open><summary>s</summary>\n\n## B\n*b*\n</details>\n\n## C\n";
    assert_eq!(
        html(text),
        "<h2>A</h2><details open=\"\"><summary>s</summary><span id=\"s-b\"></span><h2>B</h2>\
        <p><em>b</em></p></details>|<h2>C</h2>"
    );
    let parts = rendered(text, &Removed::default());
    assert_eq!(
        Vec::from_iter(parts.iter().map(|it| (it.section, it.folded))),
        [(Some(0), 1), (Some(2), 0)]
    );
    assert_eq!(html("<details>\n\na\n## B\n"), "<details><p>a</p></details>|<h2>B</h2>");
    assert_eq!(
        html("<center>\n\n## B\n</center>"),
        "<span class=\"block center\"></span>|<h2>B</h2>"
    );
}

#[test]
fn html_that_would_cost_too_much_is_text_but_keeps_its_places() {
    let deep = format!("{}a{}", "<b>".repeat(2000), "</b>".repeat(2000));
    let long_link = format!("[{}](https://h/{})", "<p>a</p>".repeat(500), "a".repeat(50_000));
    for text in [deep, long_link, "©".repeat(200_000), "a<br>".repeat(60_000)] {
        let html = html(&format!("{text}\n\n<i>a</i><!-- unseen --><a name=here></a>"));
        assert!(html.ends_with("<p>&lt;i&gt;a&lt;/i&gt;<span id=\"s-here\"></span></p>"));
    }
}

#[test]
fn removed_words_are_marked_within_html() {
    let text = "<table>\n<tr><td>kept</td></tr>\n<tr><td>lost</td></tr>\n</table>\n";
    let line = text.rfind("<tr>").unwrap()..text.find("</table>").unwrap();
    let html = &rendered(text, &Removed { focus: Some(line.start), spans: vec![line] })[0].html;
    assert!(html.contains("<td>kept</td>"), "{html}");
    assert!(html.contains("<td><del class=\"gone\" id=\"removed\">lost</del></td>"), "{html}");
}

#[test]
fn a_footnote_is_its_own_sections_before_it_is_anothers() {
    let shown = html("## A\na[^1]\n\n[^1]: One\n## B\n[^1]: Two\n\nb[^1]\n## C\nc[^1]\n");
    let marks = shown.split("aria-label=\"Footnote ").skip(1).map(|rest| &rest[..1]);
    assert_eq!(Vec::from_iter(marks), ["1", "2", "1"]);
    assert!(shown.contains("<li id=\"fn-2\"><p>Two"), "{shown}");
}

#[test]
fn double_brackets_that_name_no_page_stay() {
    assert!(html("if [[ -f x ]]").contains(">[[ -f x ]]</span>"));
}
