//! What counting adds to warm reads: the same requests, in turn, to a server that counts and to
//! one that does not.

use std::time::Duration;

use crate::generate::{FOUR_FOLDERS, Wiki, word};
use crate::growth::generated;
use crate::measure::{median, median_of, read};
use crate::reader::Reader;
use crate::support::Server;

const PAGES: usize = 10_000;
/// Of each kind. All are asked for once beforehand.
const TARGETS: usize = 200;
/// One process can be faster than another by chance, so both start anew for each round.
const ROUNDS: usize = 9;
/// In a round. Together they last some seconds, so the storing of counts falls among them.
const SAMPLES: usize = 20_000;

pub fn run() {
    let (source, wiki) = (generated(PAGES, 10 * PAGES), Wiki::new(PAGES, FOUR_FOLDERS));
    let mut servers = ["0", "1"].map(|on| Server::start_with(&[("CTXD_COUNT_USE", on)]));
    for server in &mut servers {
        server.stop();
        server.import(&source, "r");
    }
    let page = |n: usize| format!("pages/{}", wiki.path(n * (PAGES / TARGETS)));
    let search = |n: usize| format!("search?q={}+{}", word(100 + n), word(500 + n));
    println!("| Warm, at {PAGES} pages | Not counting | Counting | Slower by |\n|---|--:|--:|--:|");
    for (name, route) in [("A page", &page as &dyn Fn(_) -> _), ("A search", &search)] {
        let routes = Vec::from_iter((0..TARGETS).map(route));
        let rounds = Vec::from_iter((0..ROUNDS).map(|_| round(&mut servers, &routes)));
        let [off, on] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
        let slower = 100.0 * (on.div_duration_f64(off) - 1.0);
        println!("| {name} | {off:.1?} | {on:.1?} | {slower:.1}% |");
    }
    servers[1].restart();
    let repo = servers[1].repo("r");
    (0..PAGES).for_each(|n| _ = read(&repo, &format!("pages/{}", wiki.path(n))));
    let asking = median_of(51, || _ = read(&repo, "use"));
    println!("\n`GET /use`, once every page has been read: {asking:.1?}");
}

/// The mean time of a read from each server.
fn round(servers: &mut [Server; 2], routes: &[String]) -> [Duration; 2] {
    servers.iter_mut().for_each(Server::restart);
    let mut readers = servers.each_ref().map(|server| Reader::new(server.repo("r")));
    for reader in &mut readers {
        routes.iter().for_each(|route| _ = reader.read(route));
    }
    let mut totals = [Duration::ZERO; 2];
    for (sample, route) in routes.iter().cycle().take(SAMPLES).enumerate() {
        for side in [sample % 2, 1 - sample % 2] {
            totals[side] += readers[side].read(route);
        }
    }
    drop(readers);
    servers.iter_mut().for_each(Server::stop);
    totals.map(|total| total / SAMPLES as u32)
}
