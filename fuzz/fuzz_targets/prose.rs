//! What is read from a page's words: citations, links, names, prompts and keys; and its HTML.
#![no_main]

use ctx_sync_fuzz::{
    model::{
        PageName,
        citation::{Claim, Destinations, Mentions, Targets, sources},
        page::Page,
        prose, readable,
        search::Prompt,
        secret::{Leak, Purged, holds_key, mask, redact_text},
    },
    server::web::harmless::assert_harmless,
    texts,
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [text, name] = texts(input);
    let (path, targets) = ("docs/a.md".parse().unwrap(), Targets::of(&text));
    let destinations = Destinations::new([(&path, &targets)], &[]);
    let mentions = Mentions::of(&text, 0);
    for link in mentions.links.iter().map(|written| &written.link) {
        destinations.page(link, "b.md");
        destinations.has_fragment("docs/a.md", &link.heading);
    }
    for citation in mentions.citations.iter().chain(&sources(&Page::parse(&text)).citations) {
        citation.candidates("docs/a.md", "app/");
        citation.rewritten(citation.tail(), &name, "");
    }
    Claim::all_in(&text);
    prose(&text);
    assert_harmless(&text);
    readable(&name);
    Prompt::parse(&text);
    PageName { slug: name.clone(), kind: None }.paths();

    Leak::within(&text);
    assert!(!holds_key(&mask(&text)));
    if name.len() >= 8 {
        assert!(redact_text(&[Purged::new(&name, 1)], &format!("{text}{name}")).is_some());
    }
});
