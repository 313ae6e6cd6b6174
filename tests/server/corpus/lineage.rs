use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;

use super::{chunks, heading, revisions};
use crate::support::{RepoApi, Server, corpus, stdout_of};

fn words(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 3)
        .map(str::to_lowercase)
        .collect()
}

/// Of 100 texts drawn with a fixed seed, how many a query of their three rarest words puts in the
/// top five. `is_it` gets the text's index and a hit.
fn recall(
    repo: &RepoApi,
    texts: &[&str],
    scope: &str,
    is_it: impl Fn(usize, &serde_json::Value) -> bool,
) -> usize {
    let mut holders = HashMap::<String, usize>::new();
    texts
        .iter()
        .flat_map(|text| words(text))
        .for_each(|word| *holders.entry(word).or_default() += 1);
    let mut drawn: Vec<_> = (0..texts.len()).filter(|&at| words(texts[at]).len() >= 3).collect();
    Rng::with_seed(1).shuffle(&mut drawn);
    let is_found = |&&at: &&usize| {
        let mut rarest = Vec::from_iter(words(texts[at]));
        rarest.sort_by_key(|word| holders[word]);
        let query = crate::support::encode(&rarest[..3].join(" "));
        let reply = repo.get(&format!("search?q={query}&scope={scope}&limit=5")).ok();
        let found = reply["hits"].as_array().unwrap().iter().any(|hit| is_it(at, hit));
        if !found {
            println!("missed: {query}");
        }
        found
    };
    drawn[..100].iter().filter(is_found).count()
}

#[test]
#[ignore = "needs CTX_FIXTURES"]
fn the_busiest_page_has_short_answers_and_search_finds_what_is_asked() {
    let (source, mut server) = (corpus(), Server::start());
    server.import(source.path(), "docs");
    let repo = server.repo("docs");
    let size =
        |route: &str| Some(repo.get(route)).filter(|reply| reply.status == 200).unwrap().body.len();
    let evolution = "evolution/content/docs/instrumenting/exporters.md";
    let (full, changes) = (size(evolution), size(&format!("{evolution}?detail=changes")));
    let sections = "sections/docs/instrumenting/exporters.md?text=false";
    println!(
        "evolution: {full} bytes, {changes} with detail=changes; sections: {} bytes",
        size(sections)
    );
    assert!(changes * 10 <= full && size(sections) < 10_000);
    let before_move =
        repo.shas("history/content/docs/instrumenting/exporters.md?limit=999").split_off(1);
    for section in repo.get(sections).ok()["sections"].as_array().unwrap() {
        assert!(before_move.iter().any(|sha| section["introduced_by"]["sha"] == *sha), "{section}");
    }

    let pages = revisions(&source);
    let live = pages.iter().flat_map(|(path, texts)| {
        chunks(texts.last().unwrap()).into_iter().skip(1).map(move |chunk| (path, chunk))
    });
    let (paths, texts): (Vec<_>, Vec<_>) = live.unzip();
    let current = recall(&repo, &texts, "current", |at, hit| {
        hit["path"] == **paths[at] && hit["heading"] == heading(texts[at])
    });

    let deleted = deleted_passages(&source, &texts.concat());
    let texts: Vec<_> = deleted.iter().map(|(_, text)| text.as_str()).collect();
    let removed =
        recall(&repo, &texts, "removed", |at, hit| hit["removed_by"]["sha"] == deleted[at].0);
    println!("in the top five: {current} of 100 sections, {removed} of 100 deleted passages");
    assert!(current >= 95 && removed >= 95);

    let routes = [sections, "search?q=scrape+interval&scope=all&limit=50", "changes?limit=999"];
    let before = routes.map(|route| repo.get(route).ok());
    server.stop();
    stdout_of(&mut server.ctxd(&["reindex"]));
    server.restart();
    assert!(routes.map(|route| server.repo("docs").get(route).ok()) == before);
}

/// Each run of lines that `git log -p` shows deleted and no page has today, with its commit. Words
/// that the same commit added somewhere may only have moved, so they are left out.
fn deleted_passages(source: &crate::support::WorkTree, today: &str) -> Vec<(String, String)> {
    let mut passages = Vec::new();
    for commit in
        source.git(&["log", "-p", "-U0", "--format=%x00%H", "--", ":!.*"]).split('\0').skip(1)
    {
        let marked = |hunk: &str, mark: char| {
            let lines =
                hunk.lines().filter(|line| !line.starts_with("--- ") && !line.starts_with("+++ "));
            lines.filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n")
        };
        let added = words(&marked(commit, '+'));
        for text in
            commit.split("\n@@ ").skip(1).map(|hunk| marked(hunk.split_once('\n').unwrap().1, '-'))
        {
            // A passage lies within one section, and frontmatter is not text.
            let text = chunks(text.rsplit("---\n").next().unwrap())
                .into_iter()
                .max_by_key(|chunk| chunk.len())
                .unwrap();
            if !today.contains(text) {
                let gone: Vec<_> = words(text).difference(&added).cloned().collect();
                passages.push((commit[..40].to_owned(), gone.join(" ")));
            }
        }
    }
    passages
}
