//! Repeated reads under wrk: beside the most that actix can do, and beside eight writers.

use std::net::TcpListener;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Instant;

use actix_web::{App, HttpServer, web};
use bytes::Bytes;

use crate::beside_git::{BUSY, LAST_TEXT};
use crate::generate::{FOUR_FOLDERS, Wiki};
use crate::measure::Bench;
use crate::support::{Api, RepoApi, corpus};
use crate::wrk::wrk;

pub const WRITERS: usize = 8;

pub fn run() {
    let bench = Bench::start();
    bench.import(corpus().path(), "docs");
    let repo = bench.repo("docs");
    println!(
        "| Read | Bytes | Fixed bytes, per second | ctxd | Share | p99 | p99 with {WRITERS} writers | Pushes per second |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let reads = [
        ("History", format!("history/{BUSY}")),
        ("Diff", "diff/docs/concepts/data_model.md".to_owned()),
        ("Diff of the busiest page", format!("diff/{BUSY}?to={LAST_TEXT}")),
    ];
    for (name, route) in reads {
        let (url, token) = (format!("{}{}", repo.api.url, repo.target(&route)), &repo.api.token);
        let body = repo.get(&route).body;
        let (bytes, fixed, idle) =
            (body.len(), wrk(&serve_fixed(body.into()), token), wrk(&url, token));
        let (busy, pushes) = while_writing(&repo, WRITERS, || wrk(&url, token));
        println!(
            "| {name} | {bytes} | {:.0} | {:.0} | {:.0}% | {:.2?} | {:.2?} ({:.1}x) | {pushes:.0} |",
            fixed.per_second,
            idle.per_second,
            100.0 * idle.per_second / fixed.per_second,
            idle.p99,
            busy.p99,
            busy.p99.div_duration_f64(idle.p99),
        );
    }
}

/// The URL of a bare actix server with no routing, access check or log. It lives until we exit.
fn serve_fixed(body: Bytes) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let app = move || {
        let body = body.clone();
        App::new().default_service(web::to(move || std::future::ready(body.clone())))
    };
    let serve = async || {
        HttpServer::new(app).disable_signals().tcp_nodelay(true).listen(listener)?.run().await
    };
    thread::spawn(|| actix_web::rt::System::new().block_on(serve()));
    url
}

/// Runs `work` while each writer pushes edits as fast as it can, and counts pushes per second.
pub fn while_writing<T>(repo: &RepoApi, writers: usize, work: impl FnOnce() -> T) -> (T, f64) {
    let (stop, pushes, started) = (AtomicBool::new(false), AtomicUsize::new(0), Instant::now());
    let write = |writer: usize| {
        let (mut wiki, repo) = (
            Wiki::new(WRITERS, FOUR_FOLDERS),
            Api::new(&repo.api.url, &repo.api.token).repo(&repo.id),
        );
        while !stop.load(Relaxed) {
            repo.save(&wiki.path(writer), &wiki.edit(writer));
            pushes.fetch_add(1, Relaxed);
        }
    };
    let result = thread::scope(|scope| {
        (0..writers).for_each(|writer| drop(scope.spawn(move || write(writer))));
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        stop.store(true, Relaxed);
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    (result, pushes.into_inner() as f64 / started.elapsed().as_secs_f64())
}
