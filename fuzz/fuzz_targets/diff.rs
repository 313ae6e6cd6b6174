//! The page parser, the differ, and what the index reads from a revision.
#![no_main]

use ctx_sync_fuzz::{
    model::{
        api::SearchQuery,
        diff::{Detail, diff_pages},
        lineage::{Step, dropped},
        page::Page,
        search::{Query, search_pages, vocabulary},
    },
    texts,
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [old, new, query] = texts(input);
    let mut diff = diff_pages(&old, &new, !query.is_empty());
    for part in diff.preamble.iter().chain(&diff.sections).filter(|part| !part.line_diff.is_empty())
    {
        let side = |other: char| {
            let lines = part.line_diff.split('\n').filter(|line| !line.starts_with(other));
            lines.map(|line| &line[2..]).collect::<Vec<_>>().join("\n")
        };
        assert_eq!([side('+'), side('-')], [&*part.from, &*part.to]);
    }
    serde_json::to_vec(&diff).unwrap();
    diff.reduce(Detail::Changes);
    dropped(&[Step::between(&Page::parse(&old), &Page::parse(&new))], None);

    let request = SearchQuery { q: query, ..Default::default() };
    let query = Query::parse(&request.q);
    assert!(
        query
            .terms()
            .iter()
            .flat_map(|term| term.start.iter().chain([&term.stem]))
            .all(|term| !term.is_empty() && !term.contains(['"', ' ', '\0']))
    );
    let (path, words) = ("a.md".parse().unwrap(), vocabulary("a.md", &old));
    search_pages(&request, &[(&path, &words)], |_| Ok::<_, ()>(old.clone())).unwrap();
});
