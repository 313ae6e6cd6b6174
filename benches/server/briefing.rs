//! A prompt's briefing from the guides, on an idle server and while others keep the same repo busy.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::generate::{FOUR_FOLDERS, Wiki};
use crate::measure::{Bench, median, read, time};
use crate::support::{RepoApi, encode, guides, questions};

const CLIENTS: usize = 18;

#[derive(Clone, Copy)]
enum Work {
    Search,
    Read,
    Push,
    Brief,
}

/// What the clients do. They share the kinds of work out evenly.
const LOADS: [(&str, &[Work]); 3] = [
    ("Search", &[Work::Search]),
    ("Search, read and push", &[Work::Search, Work::Read, Work::Push]),
    ("Those, and ask for briefings", &[Work::Search, Work::Read, Work::Push, Work::Brief]),
];

pub fn run() {
    let (source, bench) = (guides(1), Bench::start());
    bench.import(source.path(), "guides");
    let (repo, questions) = (bench.repo("guides"), questions());
    let briefings = || median(questions.iter().map(|(prompt, _)| brief(&repo, prompt)));
    briefings();
    println!("| {CLIENTS} clients | Their requests per second | Idle | Busy | |");
    println!("|---|--:|--:|--:|--:|");
    for (name, kinds) in LOADS {
        let idle = briefings();
        let (stop, done, started) = (AtomicBool::new(false), AtomicUsize::new(0), Instant::now());
        let keep_busy = |client: usize| {
            let (repo, mut wiki) = (bench.repo("guides"), Wiki::new(CLIENTS, FOUR_FOLDERS));
            while !stop.load(Relaxed) {
                // Each URL has another number, so that no reply comes from the cache.
                let number = done.fetch_add(1, Relaxed);
                let (question, page) = &questions[number % questions.len()];
                match kinds[client % kinds.len()] {
                    Work::Search => {
                        _ = read(&repo, &format!("search?q={}&n={number}", encode(question)));
                    }
                    Work::Read => _ = read(&repo, &format!("pages/{page}")),
                    Work::Push => _ = repo.save(&wiki.path(client), &wiki.edit(client)),
                    Work::Brief => _ = brief(&repo, question),
                }
            }
        };
        let busy = thread::scope(|scope| {
            (0..CLIENTS).for_each(|client| drop(scope.spawn(move || keep_busy(client))));
            thread::sleep(Duration::from_millis(200));
            let busy = scope.spawn(briefings).join();
            stop.store(true, Relaxed);
            busy.unwrap()
        });
        let rate = done.into_inner() as f64 / started.elapsed().as_secs_f64();
        let ratio = busy.div_duration_f64(idle);
        println!("| {name} | {rate:.0} | {idle:.1?} | {busy:.1?} | {ratio:.1}x |");
    }
}

/// The request that `ctx brief` makes for a prompt. Its reply is never cached.
fn brief(repo: &RepoApi, prompt: &str) -> Duration {
    let request = json!({"prompt": prompt, "files": [], "uncounted": true});
    time(|| assert_eq!(repo.api.post(&repo.target("brief"), &request).status, 200))
}
