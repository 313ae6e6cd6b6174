use serde_json::{Value, json};

use crate::support::{RepoApi, Server, encode, page};

fn hits(repo: &RepoApi, words: &str, more: &str) -> Vec<Value> {
    repo.get(&format!("search?q={}{more}", encode(words))).ok()["hits"].as_array().unwrap().clone()
}

fn places(repo: &RepoApi, words: &str, more: &str) -> Vec<String> {
    let place = |hit: &Value| {
        format!("{} {}", hit["path"].as_str().unwrap(), hit["heading"].as_str().unwrap())
    };
    hits(repo, words, more).iter().map(place).collect()
}

#[test]
fn deleted_text_is_found_with_who_dropped_it() {
    let server = Server::start();
    let repo = server.repo("r");
    let held = repo.by("ann").save("a.md", &page("## Queue\nIntro.\nKafka carries the jobs.\n"));
    let dropped = repo.by("bo").save("a.md", &page("## Queue\nIntro.\nRedis carries the jobs.\n"));
    repo.rename("a.md", "b.md");
    assert!(hits(&repo, "did we already try Kafka?", "").is_empty());
    let hit = &hits(&repo, "did we already try Kafka?", "&scope=removed")[0];
    let told = [
        &hit["path"],
        &hit["heading"],
        &hit["snippet"],
        &hit["sha"],
        &hit["removed_by"]["sha"],
        &hit["removed_by"]["author"],
    ];
    assert_eq!(told, ["b.md", "## Queue", "Kafka carries the jobs.", &held, &dropped, "bo"]);
    assert_eq!(hit.get("reworded"), None);
    assert_eq!(hits(&repo, "jobs", "&scope=removed")[0]["reworded"], true);
    assert_eq!(hits(&repo, "jobs", "&scope=all").len(), 2);

    repo.save("b.md", &page("## Queue\nIntro.\nKafka carries the jobs.\n"));
    assert!(hits(&repo, "kafka", "&scope=removed").is_empty(), "it was put back");
    repo.remove("b.md");
    assert!(
        hits(&repo, "kafka", "").is_empty() && !hits(&repo, "intro", "&scope=removed").is_empty()
    );
}

#[test]
fn text_that_only_moved_is_not_deleted() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.save("a.md", "## A\nalpha one\nbeta two\ngamma three delta four\n## B\nb\n");
    repo.save("a.md", "## A\nbeta two\ngamma three\ndelta four\n## B\nb\nalpha one\n");
    repo.push(json!([{"path": "a.md", "content": "## B\nb\nalpha one\n"}, {"path": "c.md", "content": "beta two gamma three delta four"}])).ok();
    repo.rename("c.md", "d.md");
    assert_eq!(hits(&repo, "alpha beta gamma delta", "&scope=removed"), [] as [Value; 0]);
    assert_eq!(places(&repo, "beta", ""), ["d.md _preamble"]);
}

#[test]
fn a_query_is_words_and_never_syntax() {
    let server = Server::start();
    let repo = server.repo("r");
    repo.save(
        "wiki/concepts/web-hooks.md",
        &page("## Café\nWebhooks are retried; see src/sum.py.\n## 缓存\n我们使用缓存数据\n"),
    );
    for words in [
        "retrying webhook",
        "CAFE",
        "src/sum.py",
        "\"webhooks",
        "NEAR(webhooks* OR -x) ^y:",
        "'; DROP TABLE retried --",
        "web-hooks.md café",
    ] {
        assert_eq!(places(&repo, words, ""), ["wiki/concepts/web-hooks.md ## Café"], "{words}");
    }
    assert_eq!(places(&repo, "数据", ""), ["wiki/concepts/web-hooks.md ## 缓存"]);
    for words in ["", "\"", "*", "\0", "zebra", &"long ".repeat(2000)] {
        assert!(hits(&repo, words, "&scope=all").is_empty());
    }
    repo.get("search?q=x&scope=old").refusal(400, "invalid_query");
}

#[test]
fn hits_are_ranked_filtered_and_of_one_repo() {
    let server = Server::start();
    let repo = server.repo("r");
    server.repo("other").save("secret.md", "## Refunds\nrefunds\n");
    repo.save(
        "wiki/concepts/a.md",
        "---\ntags: [Billing]\n---\n## Notes\nOne word on refunds, and one on tax.\n",
    );
    repo.save("wiki/entities/b.md", &page("## Refunds\nThey take five days.\n"));
    let (notes, refunds) = ("wiki/concepts/a.md ## Notes", "wiki/entities/b.md ## Refunds");
    assert_eq!(places(&repo, "refund", "&scope=all"), [refunds, notes]);
    assert_eq!(places(&repo, "refund", "&limit=1"), [refunds]);
    for narrowed in [
        places(&repo, "tax refund", ""),
        places(&repo, "refund", "&type=concept"),
        places(&repo, "refund", "&tag=billing"),
    ] {
        assert_eq!(narrowed, [notes]);
    }

    // A page's folder says what it is, also from above; elsewhere its frontmatter does.
    let claims_entity = "---\ntype: Entity\n---\n## Fees\nsurcharge\n";
    repo.save("wiki/concepts/deep/c.md", claims_entity);
    repo.save("wiki/concepts-old/d.md", claims_entity);
    assert_eq!(places(&repo, "surcharge", "&type=concept"), ["wiki/concepts/deep/c.md ## Fees"]);
    assert_eq!(places(&repo, "surcharge", "&type=entity"), ["wiki/concepts-old/d.md ## Fees"]);
}
