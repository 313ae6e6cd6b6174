use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use crate::load::{self, REPO};
use crate::support::{Database, Server};

/// Waits a little for the instant at which upkeep moves packs in and out.
fn await_pack_swap(work_folder: &Path) {
    let started = Instant::now();
    let holds_a_pack = || {
        let mut files = fs::read_dir(work_folder).into_iter().flatten().flatten();
        files.any(|file| file.path().extension().is_some_and(|extension| extension == "pack"))
    };
    while !holds_a_pack() && started.elapsed() < Duration::from_secs(2) {
        thread::sleep(Duration::from_micros(200));
    }
}

/// `CTX_KILLS=200` is the long form.
#[test]
fn no_kill_loses_misattributes_or_halves_a_push() {
    let mut server = Server::start_with(&[("CTXD_UPKEEP_SECONDS", "0.02")]);
    let mut writers = load::writers(&server, 8);
    let (kills, mut during_upkeep) = (load::size("CTX_KILLS", 12), 0);
    let work_folder = server.git_dir(REPO).join("upkeep.tmp");
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..kills {
        let (url, answered) = (&server.url.clone(), &AtomicUsize::new(0));
        thread::scope(|scope| {
            for writer in &mut writers {
                scope.spawn(move || {
                    while writer.write(url) {
                        answered.fetch_add(1, Relaxed);
                    }
                });
            }
            // Counted in pushes, so that a slow machine tests as much as a fast one.
            let (pushes, started) = (random.usize(0..24), Instant::now());
            while answered.load(Relaxed) < pushes && started.elapsed() < Duration::from_secs(60) {
                thread::sleep(Duration::from_millis(1));
            }
            thread::sleep(Duration::from_micros(random.u64(0..20_000)));
            if round % 4 == 3 {
                await_pack_swap(&work_folder);
                thread::sleep(Duration::from_micros(random.u64(0..3000)));
            }
            server.kill();
        });
        during_upkeep += usize::from(work_folder.exists());
        server.restart();
    }
    assert!(writers.iter_mut().all(|writer| writer.write(&server.url)));
    let commits = load::audit(&server, &writers);
    let acknowledged: usize = writers.iter().map(|writer| writer.acknowledged.len()).sum();
    let log = server.log();
    assert!(!log.contains("ERROR"), "{:?}", log.lines().find(|line| line.contains("ERROR")));
    println!(
        "{kills} kills ({during_upkeep} in upkeep, which finished {} passes): \
         {acknowledged} pushes acknowledged, {commits} stored",
        log.matches("\"packed\"").count()
    );
}

#[test]
fn with_a_locked_index_pushes_fail_clearly_and_then_resume() {
    let server = Server::start();
    let repo = server.repo("r");
    let first = repo.save("a.md", "1");
    let mut other_process = Database::open(&server.root().join("index.db"));
    other_process.run("BEGIN IMMEDIATE");
    for reply in [repo.push(json!([{"path": "a.md", "content": "2"}])), repo.api.get("/health")] {
        assert!(reply.refusal(503, "storage_unavailable").contains("locked by another process"));
    }
    assert_eq!((repo.read("a.md"), repo.shas("timeline")), ("1".into(), vec![first]));
    other_process.run("ROLLBACK");
    repo.api.get("/health").ok();
    repo.save("a.md", "2");
    server.run(&["check"]);
}

#[test]
fn with_locked_accounts_members_work_on_and_their_activity_is_kept() {
    let server = Server::start();
    let repo = server.add_user("ann").repo("r");
    repo.save("a.md", "1");
    let mut other_process = Database::open(&server.root().join("accounts.db"));
    other_process.run("BEGIN IMMEDIATE");
    repo.save("a.md", "2");
    let first_push = repo.api.repo("new").push(json!([{"path": "a.md", "content": "1"}]));
    for reply in [first_push, repo.api.get("/health")] {
        assert!(reply.refusal(503, "storage_unavailable").contains("locked by another process"));
    }
    other_process.run("ROLLBACK");
    assert_eq!(repo.get("activity").ok()["total"], 2);
    repo.api.repo("new").save("a.md", "1");
}

/// `.ci/checks/full-disk.sh` fills a real disk.
#[test]
fn below_the_reserve_pushes_are_refused_and_tokens_can_still_be_managed() {
    let server = Server::start_with(&[("CTXD_MIN_FREE_BYTES", &(u64::MAX / 2).to_string())]);
    let ann = server.add_user("ann");
    for reply in [ann.repo("r").push(json!([{"path": "a.md", "content": "1"}])), ann.get("/health")]
    {
        assert!(reply.refusal(503, "storage_unavailable").contains("disk is full"));
    }
    ann.post("/v1/pats", &json!({})).expect(201);
}
