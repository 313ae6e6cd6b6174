use super::*;
use crate::model::link::Link;

fn cited(markdown: &str) -> Vec<String> {
    let citations = Mentions::of(markdown, 0).citations.into_iter();
    citations.map(|citation| citation.tail().to_owned()).collect()
}

fn only(markdown: &str) -> Citation {
    Mentions::of(markdown, 0).citations.remove(0)
}

#[test]
fn a_path_is_cited_with_or_without_a_line_or_a_name() {
    for markdown in [
        "`src/a.rs`",
        "`./src/a.rs:12`",
        "`src/a.rs:12-40`",
        "`src/a.rs#L12`",
        "`src/a.rs::retry`",
        r"`src\a.rs`",
        "`` src/a.rs ``",
        "src/a.rs",
        "See @src/a.rs.",
        "It is (in ./src/a.rs:12), **twice**.",
        "|_src/a.rs_|\"and/or\"|",
        "见src/a.rs。",
        "[it](../../src/a.rs#L3)",
        "[it](/src/a.rs:3)",
        "[it](<src/a.rs> \"title\")",
        "[it][1]\n\n[1]: src/a.rs?plain=1",
        "<https://github.com/acme/shop/blob/main/src/a.rs#L1-L9>",
    ] {
        assert_eq!(cited(markdown), ["src/a.rs"], "{markdown}");
        let written = &markdown[only(markdown).span];
        assert!(written.ends_with("a.rs") && !written.contains("github"), "{markdown}");
    }
    assert_eq!(cited("@README.md, _a/__init__.py's"), ["README.md", "_a/__init__.py"]);
    assert_eq!(cited("`app/(shop)/[id]/page.tsx`"), ["app/(shop)/[id]/page.tsx"]);
    assert_eq!(cited("[it](my%20code/é.rs) `Makefile`"), ["my code/é.rs", "Makefile"]);
}

#[test]
fn examples_routes_and_links_that_cannot_age_cite_nothing() {
    for markdown in [
        "```\n`src/a.rs`\n```",
        "    src/a.rs\n\n<!-- src/a.rs -->\n\n![src/a.png](src/a.png) <img src=\"src/a.png\">",
        "Node.js and/or TCP/IP, 1/2.5 of @ann's, @scope/kit, a@b.co, /etc/a.conf, ~/x/a.md, src/*.rs",
        "https://example.com/src/a.rs?to=src/a.rs git@host:acme/a.git [src/a.rs](https://a.b/c)",
        "`/api/users` `1.5` `a/../../b.rs` `https://example.com/a.rs`",
        "[it](https://example.com/src/a.rs) [it](mailto:a@b.c) [it](other.md)",
        "[it](https://github.com/acme/shop/blob/4f2a9c1/src/a.rs)",
        "[it](https://github.com/acme/shop/blob/v1.2/src/a.rs)",
    ] {
        assert_eq!(cited(markdown), [""; 0], "{markdown}");
    }
}

#[test]
fn a_code_name_stands_in_backticks_or_after_a_path() {
    let markdown = "`Queue::drain()` `fn retry(n)` `a.py:40:charge` [x](b.go#Serve) `MAX_TRIES` \
        `a.rs#L100` `cargo test` `retry_worker.py` `self.max_wait` `id` plain_word";
    let names = Vec::from_iter(Mentions::of(markdown, 0).names);
    assert_eq!(names, ["MAX_TRIES", "Queue", "Serve", "charge", "drain", "max_wait", "retry"]);
}

#[test]
fn sources_are_the_preambles_citations() {
    let text = "\u{feff}---\r\nsources:\r\n  - a-session\r\n  - \"src/a.rs:9\"\r\n---\r\n## A\r\n`b.rs`\r\n";
    let claims = Claim::all_in(text);
    let written = claims.iter().flat_map(|claim| {
        claim.mentions.citations.iter().map(|it| (claim.heading.as_str(), &text[it.span.clone()]))
    });
    assert_eq!(Vec::from_iter(written), [("_preamble", "src/a.rs"), ("## A", "b.rs")]);
}

#[test]
fn a_section_cites_through_a_link_that_another_defines() {
    let claims = Claim::all_in("## A\nSee [the code][Pay].\n## Links\n[pay]: src/a.rs\n");
    assert_eq!(claims[1].mentions.citations[0].path, "src/a.rs");
}

#[test]
fn a_moved_path_is_rewritten_in_the_form_that_it_had() {
    for (markdown, from, to, prefix, expected) in [
        ("`src/a.rs`", "src/a.rs", "lib/b.rs", "", "lib/b.rs"),
        ("`./src/a.rs`", "app/src/a.rs", "app/lib/b.rs", "app/", "./lib/b.rs"),
        ("`a.rs`", "src/a.rs", "src/b.rs", "", "b.rs"),
        ("`a.rs`", "src/a.rs", "lib/b.rs", "", "lib/b.rs"),
        ("[x](../src/a.rs)", "src/a.rs", "my lib/b.rs", "", "../my%20lib/b.rs"),
        ("[x](a.rs)", "docs/dev/a.rs", "docs/b.rs", "", "../b.rs"),
    ] {
        assert_eq!(only(markdown).rewritten(from, to, prefix).unwrap(), expected, "{markdown}");
    }
    let listed =
        Claim::all_in("---\nsources: [a.rs]\n---\n").remove(0).mentions.citations.remove(0);
    assert_eq!(listed.rewritten("a.rs", "[id]/a.rs", ""), None);
    assert_eq!(only("`sh a.rs`").rewritten("a.rs", "my a.rs", ""), None);
    assert_eq!(only("[a.rs](a.rs \"a.rs\")").span, 7..11);
}

#[test]
fn a_link_finds_a_page_and_a_heading_however_its_tool_spells_them() {
    let paths = ["docs/a.md", "x/y/b.md"].map(|path| path.parse().unwrap());
    let text = "---\naliases: [Bee]\n---\n## What's `next`?\n## Notes {#own}\n<a name=\"old\"></a> ^id 1\nx";
    let targets = ["", text].map(Targets::of);
    let all = Destinations::new(paths.iter().zip(&targets), &[]);
    for link in [Link::wiki("bee"), Link::wiki("y/b\\"), Link::url("../x/y/b.md?plain=1")] {
        assert_eq!(all.page(&link, "docs/a.md"), Some("x/y/b.md"), "{}", link.page);
    }
    assert_eq!(all.page(&Link::url("b.md"), "docs/a.md"), None);
    for (fragment, is_there) in
        [("whats-next", true), ("What's next?", true), ("whats-next-1", true), ("own", true)]
            .into_iter()
            .chain([("old", true), ("L10-L12", true), ("next", false), ("^block", false)])
            .chain([("^id 1", true)])
    {
        assert_eq!(all.has_fragment("x/y/b.md", fragment), is_there, "{fragment}");
    }
}

#[test]
fn in_any_text_a_citation_is_placed_where_its_path_is_written() {
    let pieces = [
        "`",
        "``",
        "[",
        "]",
        "](",
        ")",
        "]: ",
        "[[",
        "]]",
        " ",
        "\n",
        "\r\n",
        "\n## ",
        "é",
        "src/",
        "a.rs",
        "../",
        "#",
        ":",
        "\"",
        "<",
        ">",
        "---\nsources: ",
        "\n---\n",
        "https://h/o/r/blob/main/",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5000 {
        let text =
            String::from_iter((0..random.usize(..24)).map(|_| random.choice(pieces).unwrap()));
        for citation in Claim::all_in(&text).iter().flat_map(|claim| &claim.mentions.citations) {
            let written = &text[citation.span.clone()];
            assert!(written.is_empty() || written == citation.path, "{text:?}: {written:?}");
            citation.rewritten(citation.tail(), "é/b.rs", "é/");
        }
    }
}

#[test]
fn prose_names_neither_a_file_by_its_backup_nor_one_above_a_wiki_page() {
    let files = |text: &str, page: &str| {
        let paths = super::in_prose::paths(text).into_iter();
        let cited =
            paths.map(|span| Citation { path: text[span.clone()].into(), span, form: Form::Prose });
        Vec::from_iter(cited.flat_map(|it| it.candidates(page, "")))
    };
    let wiki = "wiki/concepts/a.md";
    assert!(!files("src/pay.rs~.", wiki).contains(&"src/pay.rs".into()));
    assert_eq!(files("~~src/pay.rs.~~ and ../lib/index.js", wiki), ["src/pay.rs"]);
    assert_eq!(files("../lib/index.js", "web/docs/a.md"), ["web/lib/index.js"]);
}
