//! The same requests on a repo, and on one ten times its size.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::generate::{FOUR_FOLDERS, Wiki, word};
use crate::load::{WRITERS, while_writing};
use crate::measure::{Bench, median, median_of, read, time};
use crate::reader::Reader;
use crate::support::{git, stdout_of};

const SAMPLES: usize = 300;

/// The nth sample of some read.
type Route = fn(&Size, usize) -> String;

struct Size {
    pages: usize,
    source: PathBuf,
    wiki: Wiki,
    bench: Bench,
}

pub fn run() {
    let long = generated(1000, 100_000);
    let mut sizes = [1000, 10_000].map(|pages| Size {
        pages,
        source: generated(pages, 10 * pages),
        wiki: Wiki::new(pages, FOUR_FOLDERS),
        bench: Bench::start(),
    });
    println!(
        "| | 1,000 pages, 10,000 commits | 10,000 pages, 100,000 commits | Ratio |\n|---|--:|--:|--:|"
    );
    let row = |name, [small, large]: [Duration; 2]| {
        println!("| {name} | {small:.2?} | {large:.2?} | {:.2} |", large.div_duration_f64(small))
    };
    // Beside a running server, an import would pause for its pushes.
    sizes.iter_mut().for_each(|size| size.bench.server.stop());
    let imports = sizes.each_ref().map(|size| time(|| size.bench.import(&size.source, "r")));
    row("Import", imports);
    let mut bench = Bench::start();
    bench.server.stop();
    row("Import, if only the commits grow", [imports[0], time(|| bench.import(&long, "r"))]);
    drop(bench);
    let list_changes = |size: &Size| time(|| drop(git(&size.source, &["log", "--raw"])));
    row("`git log --raw` over the source", sizes.each_ref().map(list_changes));
    row(
        "Reindex",
        sizes
            .each_ref()
            .map(|size| time(|| drop(stdout_of(&mut size.bench.server.ctxd(&["reindex"]))))),
    );
    row(
        "Start-up to the first answer",
        sizes.each_mut().map(|size| median((0..9).map(|_| size.start_up()))),
    );
    let idle = sizes.each_ref().map(|size| size.bench.server.memory_mib("VmRSS"));

    // Each sample is of another page, so none is cached. The sizes take turns, to share any noise.
    let reads: [(&str, Route); 5] = [
        ("History, first", |size, n| format!("history/{}", size.sample(n))),
        ("Sections, first", |size, n| format!("sections/{}", size.sample(n))),
        ("Diff, first", |size, n| format!("diff/{}", size.sample(n))),
        ("Diff with blame, first", |size, n| {
            format!("diff/{}?blame=true", size.sample(SAMPLES + n))
        }),
        ("Search, two words, first", |_, n| {
            format!("search?q={}+{}", word(20 + n), word(400 + 7 * n))
        }),
    ];
    let repos = sizes.each_ref().map(|size| size.bench.repo("r"));
    let mut readers = repos.clone().map(Reader::new);
    for (name, route) in reads {
        row(name, in_turns(|size, n| readers[size].read(&route(&sizes[size], n))));
    }
    row("`grep -ri`, one word", sizes.each_ref().map(|size| median_of(9, || grep(&size.source))));
    let samples: Vec<_> = (0..SAMPLES)
        .map(|n| {
            [0, 1].map(|size| {
                let (repo, since) = (&repos[size], repos[size].shas("timeline?limit=1").remove(0));
                let (path, text) = (sizes[size].wiki.path(n), sizes[size].wiki.edit(n));
                (
                    time(|| drop(repo.save(&path, &text))),
                    readers[size].read(&format!("sync/pull?since={since}")),
                )
            })
        })
        .collect();
    row("Pull of one page, first", in_turns(|size, n| samples[n][size].1));
    row("Push, into a folder of a quarter of the pages", in_turns(|size, n| samples[n][size].0));
    row(
        "Push, into a small folder",
        in_turns(|size, n| time(|| drop(repos[size].save("notes/a.md", &format!("## A\n{n}"))))),
    );

    let peak = sizes.each_ref().map(Size::peak_under_load);
    println!("| Memory, idle | {} MiB | {} MiB | |", idle[0], idle[1]);
    println!("| Memory, peak under load | {} MiB | {} MiB | |", peak[0], peak[1]);
}

fn in_turns(mut sample: impl FnMut(usize, usize) -> Duration) -> [Duration; 2] {
    let samples: Vec<_> = (0..SAMPLES).map(|n| [sample(0, n), sample(1, n)]).collect();
    [0, 1].map(|size| median(samples.iter().map(|pair| pair[size])))
}

/// Kept between runs, since the large one takes minutes to make.
pub fn generated(pages: usize, commits: usize) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("wiki-{pages}-{commits}"));
    if !folder.join("wiki").exists() {
        let _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
        git(&folder, &["init", "--initial-branch=main"]);
        Wiki::new(pages, FOUR_FOLDERS).commit_into(&folder, commits);
    }
    folder
}

fn grep(folder: &Path) {
    stdout_of(Command::new("grep").args(["-ri", &word(400), "wiki", "raw"]).current_dir(folder));
}

impl Size {
    fn sample(&self, n: usize) -> String {
        self.wiki.path(n * (self.pages / (2 * SAMPLES)))
    }

    fn start_up(&mut self) -> Duration {
        self.bench.server.kill();
        time(|| {
            self.bench.server.restart();
            read(&self.bench.repo("r"), "timeline?limit=1");
        })
    }

    /// Eight writers, while four readers each pull everything and read their share of all evolutions.
    fn peak_under_load(&self) -> u64 {
        let reader = |first: usize| {
            let repo = self.bench.repo("r");
            read(&repo, "sync/pull");
            for page in (first..self.pages).step_by(4) {
                read(&repo, &format!("evolution/{}?blame=true", self.wiki.path(page)));
            }
        };
        while_writing(&self.bench.repo("r"), WRITERS, || {
            std::thread::scope(|scope| (0..4).for_each(|n| drop(scope.spawn(move || reader(n)))))
        });
        self.bench.server.memory_mib("VmHWM")
    }
}
