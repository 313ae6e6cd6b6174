use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::snippet::snippet;
use super::*;
use crate::model::PagePath;
use crate::model::api::{SearchQuery, SearchReply};

fn request(words: &str) -> SearchQuery {
    SearchQuery { q: words.into(), ..Default::default() }
}

fn search(words: &str, pages: &[(&str, &str)]) -> SearchReply {
    let pages = pages.iter().map(|(path, text)| (path.parse().unwrap(), text.to_string()));
    search_both_ways(&request(words), &Vec::from_iter(pages), None).0
}

/// The plain way, which scores every passage of every page.
fn search_every_page(request: &SearchQuery, pages: &[(PagePath, String)]) -> SearchReply {
    let query = Query::parse(&request.q);
    let weigh =
        |(path, text): &(_, String)| local::weigh(request, &query, path, text, &HashSet::new());
    let mut found = Vec::from_iter(pages.iter().flat_map(weigh));
    let total = found.len();
    found.retain(|(evidence, _)| evidence.has != 0);
    let holders = |term: usize| found.iter().filter(|(it, _)| it.has & 1 << term != 0).count();
    let rarities =
        Vec::from_iter((0..query.terms().len()).map(|it| score::rarity(holders(it), total)));
    let mut absent = query.absent(found.iter().map(|(evidence, _)| evidence.has));
    absent.retain(|_| request.labels() == [None, None]);
    let reply = rank::reply(&query, &rarities, &found, absent, request.most_hits());
    SearchReply { passages: Some(total), ..reply }
}

fn vocabularies(pages: &[(PagePath, String)]) -> Vec<Vec<u8>> {
    pages.iter().map(|(path, text)| vocabulary(path, text)).collect()
}

/// Checks that vocabularies give the plain way's reply. Also says how many pages were read.
fn search_both_ways(
    request: &SearchQuery,
    pages: &[(PagePath, String)],
    known: Option<&[Vec<u8>]>,
) -> (SearchReply, usize) {
    let (words, reads) =
        (known.map_or_else(|| vocabularies(pages), Vec::from), AtomicUsize::new(0));
    let read = |path: &PagePath| {
        reads.fetch_add(1, Ordering::Relaxed);
        pages.iter().find(|page| page.0 == *path).map(|page| page.1.clone()).ok_or(())
    };
    let listed = pages.iter().zip(&words).map(|((path, _), words)| (path, &words[..]));
    let reply = search_pages(request, &Vec::from_iter(listed), read).unwrap();
    let plain = search_every_page(request, pages);
    assert_eq!(format!("{reply:?}"), format!("{plain:?}"), "{}", request.q);
    (reply, reads.into_inner())
}

#[test]
fn the_pages_that_are_left_unread_would_change_no_reply() {
    const WORDS: &str = "retry queue the of Retries worker queues RetryWorker configuration dying \
        die configura E4012 xE4012 éE4012 E40<!---->12 db.pool pool.size очередь очереди Café cafe \
        缓存数据 缓存 ½ `src/pay.rs` [it](lib/p%61y.rs) pay.rs Node.js parseHTTPReply http URLs";
    let (words, mut random) = (Vec::from_iter(WORDS.split(' ')), fastrand::Rng::with_seed(7));
    // The later a word is in the list, the rarer it is.
    let text = |random: &mut fastrand::Rng, most: usize| {
        let picks = (0..random.usize(1..=most)).map(|_| {
            let word = words[(random.f32().powi(5) * words.len() as f32) as usize];
            format!("{word}{}", [" ", " ", " ", ". ", "\n"][random.usize(..5)])
        });
        String::from_iter(picks)
    };
    let (mut read, mut listed) = (0, 0);
    for count in [1, 2, 3, 20, 40, 90, 90, 90] {
        let pages = Vec::from_iter((0..count).map(|number| {
            let mut page =
                format!("---\ntags: [t{}]\n---\n# {}\n", number % 3, text(&mut random, 2));
            for _ in 0..random.usize(..if number == 0 { 15 } else { 4 }) {
                let (marks, length) =
                    (["##", "###"][random.usize(..2)], if number == 1 { 900 } else { 12 });
                page +=
                    &format!("{marks} {}\n{}\n", text(&mut random, 2), text(&mut random, length));
            }
            (format!("p{number}.md").parse().unwrap(), page)
        }));
        let known = vocabularies(&pages);
        for round in 0..2 * words.len() {
            let more = if round < words.len() { String::new() } else { text(&mut random, 3) };
            let request = SearchQuery {
                tag: (round % 7 == 0).then(|| "t1".into()),
                limit: Some([1, 2, 3, 10][random.usize(..4)]),
                ..request(format!("{more}{}", words[round % words.len()]).trim())
            };
            read += search_both_ways(&request, &pages, Some(&known)).1;
            listed += pages.len();
        }
    }
    assert!(2 * read < listed, "{read} of {listed}");
}

#[test]
fn a_rare_name_or_a_citation_is_found_on_a_page_that_scores_least() {
    let filler = |n| {
        (format!("p{n}.md"), format!("## Db pool, pay rs\n{}", "db pool pay rs src ".repeat(n)))
    };
    let mut pages = Vec::from_iter((1..60).map(filler));
    let padding = "words ".repeat(500);
    pages.push(("named.md".into(), format!("{padding} édb.pool")));
    pages.push(("citing.md".into(), format!("{padding} [it](src/p%61y.rs)")));
    let pages = Vec::from_iter(pages.into_iter().map(|(path, text)| (path.parse().unwrap(), text)));
    for (words, page) in [("the db.pool", "named.md"), ("src/pay.rs", "citing.md")] {
        assert_eq!(search_both_ways(&request(words), &pages, None).0.hits[0].path.as_str(), page);
    }
    assert!(search_both_ways(&request("words"), &pages, None).1 <= 2);
}

fn finds(words: &str, text: &str) -> bool {
    search(words, &[("p.md", text)]).hits.iter().any(|hit| hit.missing.is_empty())
}

fn places(reply: &SearchReply) -> Vec<String> {
    let place = |hit: &crate::model::api::Hit| {
        format!("{} {}", hit.path, hit.subsection.as_ref().unwrap_or(&hit.heading))
    };
    reply.hits.iter().map(place).collect()
}

#[test]
fn a_query_matches_other_spellings_of_its_words() {
    for (query, text) in [
        ("did we already try Kafka?", "kafka"),
        ("retrying webhook", "Webhooks are retried"),
        ("cafe STRASSE", "Cafe\u{301} an der Straße"),
        ("мы уже пробовали очередь?", "в очереди"),
        ("\"src/sum.py AND (", "see src/sum.py"),
        ("缓存", "我们使用Redis缓存数据"),
        ("redis 存", "我们使用Redis缓存数据"),
        ("ｶﾀｶﾅ", "これはカタカナです"),
        ("the who", "The Who"),
        ("support", "Ask support."),
        ("what happened in May?", "In May we moved."),
        ("ridley scott", "---\ndirector: \"[[Ridley Scott]]\"\n---\n"),
        ("wiki/concepts/p.md", "Anything."),
    ] {
        assert!(finds(query, text), "{query}");
    }
    assert!(!finds("缓存", "缓慢存在") && !finds("?!", "?!"));
}

#[test]
fn a_code_name_is_found_by_its_words_and_finds_them() {
    for (query, text) in [
        ("http reply", "Call parseHTTPReply first."),
        ("orderretryworker", "OrderRetryWorker"),
        ("OrderRetryWorker", "order_retry_worker"),
        ("ec2 instance", "EC2Instance"),
        ("max retries", "MAX_RETRIES"),
        ("graphql oauth2", "useGraphQLClient, OAuth2Client"),
        ("sha256", "sha256sum"),
    ] {
        assert!(finds(query, text), "{query}");
    }
    let reply = search("have we used GraphQL?", &[("p.md", "A graph of the jobs.")]);
    assert!(reply.hits.is_empty() && reply.absent == ["GraphQL"]);
}

#[test]
fn every_start_of_a_word_finds_it() {
    for word in ["Kubernetes", "configuration", "deployment", "idempotency", "reconciliation"] {
        for end in 3..=word.len() {
            assert!(finds(&word[..end], word), "{}", &word[..end]);
        }
    }
    let reply = search("cat", &[("a.md", "category"), ("b.md", "cat"), ("c.md", "concat")]);
    assert_eq!(places(&reply), ["b.md _preamble", "a.md _preamble"]);
}

#[test]
fn a_page_is_found_once_by_any_of_its_names() {
    let head = "---\naliases: [Ledger]\ntags: #money/tax\ndescription: About invoices\n---\n";
    let page = format!("{head}# Accounting\n## A\none\n## B\ntwo\n");
    for words in ["ledger", "tax", "invoices", "accounting", "books", "finance/books.md"] {
        let reply = search(words, &[("finance/books.md", &page)]);
        assert_eq!(places(&reply), ["finance/books.md _preamble"], "{words}");
        assert_eq!(reply.hits[0].title.as_deref(), Some("Accounting"));
    }
}

#[test]
fn a_question_finds_what_its_topic_finds() {
    let pages = [("a.md", "We tried Mesos."), ("b.md", "We looked at it before, and used it.")];
    for question in ["have we ever looked at using X before?", "why didn't X work out for us"] {
        assert_eq!(places(&search(&question.replace('X', "mesos"), &pages)), ["a.md _preamble"]);
        let reply = search(&question.replace('X', "bazooka"), &pages);
        assert!(reply.hits.is_empty() && reply.absent == ["bazooka"]);
    }
}

#[test]
fn a_hit_lacks_only_what_its_whole_subsection_lacks() {
    let page =
        format!("## Birds\n### Waders\nheron\n{}egret\n### Others\nstork\n", "word\n".repeat(3000));
    let reply = search("heron egret stork birds", &[("p.md", &page)]);
    let waders = reply.hits.iter().find(|hit| hit.subsection.as_deref() == Some("### Waders"));
    assert_eq!(waders.unwrap().missing, ["stork"]);
    assert_eq!((reply.hits.len(), reply.absent.len()), (3, 0));
}

#[test]
fn one_page_fills_the_list_only_if_no_other_matches() {
    let many: String = (0..20).map(|n| format!("## Redis {n}\nredis\n")).collect();
    assert_eq!(search("redis", &[("a.md", &many)]).hits.len(), 10);
    let reply = search("redis", &[("a.md", &many), ("b.md", "Not much on redis here.")]);
    assert_eq!(reply.hits.iter().filter(|hit| &*hit.path == "a.md").count(), 5);
    assert_eq!(reply.hits.len(), 6);
}

#[test]
fn only_the_parts_that_differ_from_the_base_count_as_unpushed() {
    let base = "## A\nheron\n## B\nstork\n";
    let shared = search("heron egret", &[("p.md", base)]);
    let own = [[base.to_owned(), format!("{base}heron, egret\n")]
        .map(|text| ("p.md".parse().unwrap(), text))];
    let reply = with_unpushed(&request("heron egret"), shared, &own);
    assert_eq!(places(&reply), ["p.md ## B", "p.md ## A"]);
    assert!(reply.hits[0].unpushed && !reply.hits[1].unpushed && reply.absent.is_empty());
}

#[test]
fn a_hit_by_meaning_goes_when_its_text_is_replaced_here() {
    let base = "## A\nHerons wade.\n";
    let mut shared = search("heron", &[("p.md", base)]);
    shared.hits[0].missing = vec!["tall".into(), "birds".into()];
    let own =
        [[base, "## A\nLunch is at noon.\n"]
            .map(|text| ("p.md".parse().unwrap(), text.to_owned()))];
    assert!(with_unpushed(&request("tall birds"), shared, &own).hits.is_empty());
}

#[test]
fn a_rare_code_comes_before_text_that_has_more_of_the_words() {
    let pages = [
        ("a.md", "## Label printing\nE4013 is for heavy parcels."),
        ("b.md", "## DHL\nE4012: no street."),
    ];
    assert_eq!(
        places(&search("label printing gives E4012", &pages)),
        ["b.md ## DHL", "a.md ## Label printing"]
    );
}

#[test]
fn a_snippet_starts_near_the_most_words() {
    let query = Query::parse("kafka jobs");
    let shown = |text: &str| snippet(&query, text, &crate::model::prose(text), 0);
    let text = "jobs\n\nThen\n**Kafka** ran\tour [jobs](jobs.md)\\.\nIt broke.";
    assert_eq!(shown(text), "Then Kafka ran our jobs. It broke.");
    assert_eq!(shown("See [this](kafka.md)."), "See [this](kafka.md).");
    assert_eq!(shown(&format!("{}. We had Kafka.", "word ".repeat(50))), "We had Kafka.");
    let long = shown(&format!("{0}kafka {0}", "ééé ".repeat(500)));
    assert!(long.starts_with("…ééé ") && long.contains(" kafka ") && long.ends_with(" ééé…"));
}

#[test]
fn under_a_heading_that_asks_the_question_the_snippet_is_the_start() {
    let reply = search(
        "is it highly available?",
        &[("p.md", "## Highly available?\nYes.\n\nAlerts are highly available.")],
    );
    assert!(reply.hits[0].snippet.starts_with("Yes."));
}

proptest::proptest! {
    #[test]
    fn words_are_the_runs_of_letters_digits_and_marks(text in "[a-cA-C1 _.é\u{301}—日\n]{0,30}") {
        use unicode_normalization::char::is_combining_mark;
        let plain = text.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c));
        let plain = plain.filter(|word| !word.is_empty());
        let plain = plain.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word));
        assert_eq!(Vec::from_iter(terms::words(&text)), Vec::from_iter(plain));
    }
}
