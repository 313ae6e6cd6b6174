//! Each request beside the git processes that Contexo runs for it.

use std::time::Duration;

use serde_json::json;

use crate::generate::Wiki;
use crate::measure::{Bench, median, median_of, time};
use crate::reader::Reader;
use crate::support::{WorkTree, corpus};

/// It has 309 revisions, the last of which moved it away.
pub const BUSY: &str = "content/docs/instrumenting/exporters.md";
pub const LAST_TEXT: &str = "7e48d8b";
const OTHER: &str = "README.md";
const ENTRIES: usize = 10;
const SAMPLES: usize = 51;

pub fn run() {
    let (plain, padded) = (corpus(), corpus());
    let mut wiki = Wiki::new(950, &["wiki/concepts"]);
    wiki.commit_into(padded.path(), 4500);
    let mut bench = Bench::start();
    for (id, source) in [("plain", &plain), ("padded", &padded)] {
        source.git(&["commit-graph", "write", "--reachable", "--changed-paths"]);
        bench.import(source.path(), id);
    }
    println!("| Request | git | First | | Repeated | |\n|---|--:|--:|--:|--:|--:|");
    let mut row = |name, id, route: &str, baseline: Duration| {
        let first = median((0..SAMPLES).map(|_| Reader::new(bench.afresh(id, OTHER)).read(route)));
        let mut reader = Reader::new(bench.repo(id));
        let repeated = median((0..301).map(|_| reader.read(route)));
        println!(
            "| {name} | {baseline:.1?} | {} | {} |",
            beside(baseline, first),
            beside(baseline, repeated)
        );
    };

    let git = Baseline(&padded);
    row(
        "History, 50",
        "padded",
        &format!("history/{BUSY}"),
        median_of(SAMPLES, || drop(git.log(50, "main", BUSY))),
    );
    row(
        "Sections (git: that history)",
        "padded",
        "sections/docs/instrumenting/exporters.md",
        median_of(SAMPLES, || drop(git.log(50, "main", BUSY))),
    );
    let typical = "docs/concepts/data_model.md";
    row(
        "Diff",
        "padded",
        &format!("diff/{typical}"),
        median_of(SAMPLES, || git.diff("main", typical)),
    );
    let evolving = "content/docs/introduction/faq.md";
    let route = format!("evolution/{evolving}?limit={ENTRIES}");
    row(
        "Evolution, 10 entries",
        "padded",
        &route,
        median_of(9, || git.evolution("main", evolving, || {})),
    );

    let git = Baseline(&plain);
    let with_blame = || {
        git.diff(LAST_TEXT, BUSY);
        git.blame();
    };
    row(
        "Diff with blame",
        "plain",
        &format!("diff/{BUSY}?to={LAST_TEXT}&blame=true"),
        median_of(5, with_blame),
    );
    let route = format!("evolution/{BUSY}?limit={ENTRIES}&blame=true");
    row(
        "Evolution with blame, 10 entries",
        "plain",
        &route,
        median_of(3, || git.evolution(LAST_TEXT, BUSY, || git.blame())),
    );
    row("Full pull, 138 pages", "plain", "sync/pull", median_of(5, || git.pull()));

    let repo = bench.repo("padded");
    let mut baseline = Vec::new();
    let pushes = (0..101).map(|page| {
        let (path, text) = (wiki.path(page), wiki.edit(page));
        baseline.push(time(|| Baseline(&padded).push(&path, &text)));
        // Untimed. Each commit that the graph lacks would slow the next `git log` down.
        padded.git(&["commit-graph", "write", "--reachable", "--changed-paths", "--split"]);
        let files = json!([{"path": path, "content": text, "parent_sha": repo.sha_of(&path)}]);
        time(|| assert_eq!(repo.push(files).status, 200))
    });
    let (ours, baseline) = (median(pushes), median(baseline));
    println!("| Push of one page among 950 | {baseline:.1?} | {} | | |", beside(baseline, ours));
}

fn beside(baseline: Duration, ours: Duration) -> String {
    let ratio = baseline.div_duration_f64(ours);
    format!(
        "{:.2} ms | {ratio:.decimals$}x",
        ours.as_secs_f64() * 1000.0,
        decimals = usize::from(ratio < 10.0)
    )
}

struct Baseline<'a>(&'a WorkTree);

impl Baseline<'_> {
    /// The shas of a page's commits.
    fn log(&self, limit: usize, from: &str, path: &str) -> Vec<String> {
        let log = self.0.git(&[
            "log",
            &format!("-n{limit}"),
            "--format=%H%x00%an%x00%ae%x00%at%x00%s",
            from,
            "--",
            path,
        ]);
        log.lines().map(|line| line[..40].to_owned()).collect()
    }

    fn show(&self, sha: &str, path: &str) {
        self.0.git(&["show", &format!("{sha}:{path}")]);
    }

    fn verify_and_show(&self, sha: &str, path: &str) {
        self.0.git(&["rev-parse", "--verify", sha]);
        self.show(sha, path);
    }

    fn diff(&self, from: &str, path: &str) {
        self.diff_to(&self.log(1, from, path)[0], path);
    }

    fn diff_to(&self, to: &str, path: &str) {
        let pair = self.log(2, to, path);
        assert_eq!(pair.len(), 2);
        pair.iter().for_each(|sha| self.verify_and_show(sha, path));
    }

    fn evolution(&self, from: &str, path: &str, also: impl Fn()) {
        // The newest of these commits may have moved the page away, leaving nothing to show.
        for sha in &self.log(ENTRIES + 1, from, path)[1..=ENTRIES] {
            self.diff_to(sha, path);
            also();
        }
    }

    fn blame(&self) {
        let shas = self.log(200, LAST_TEXT, BUSY);
        assert_eq!(shas.len(), 200);
        shas.iter().for_each(|sha| self.verify_and_show(sha, BUSY));
    }

    fn pull(&self) {
        for path in self.0.git(&["ls-files"]).lines() {
            self.show(&self.log(1, "main", path)[0], path);
        }
    }

    fn push(&self, path: &str, text: &str) {
        self.show(&self.log(1, "main", path)[0], path);
        self.0.write(path, text).git(&["add", "--", path]);
        self.0.git(&["commit", "--quiet", "--message", "ctx push"]);
        self.0.git(&["rev-parse", "HEAD"]);
    }
}
