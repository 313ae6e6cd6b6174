//! Four people and their agents edit, push, pull, move and delete at random. There are few names,
//! so they are used again. The line loses pushes and replies, and the server is once restored.

mod ledger;
mod member;

use std::env;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;

use self::ledger::{Ledger, Pages};
use self::member::Member;
use crate::mock::Mock;
use crate::support::Server;

const STEPS: usize = 180;
const BACKUP_AT: usize = 50;
const RESTORE_AT: usize = 80;

#[derive(Clone, Copy, PartialEq)]
enum Loss {
    None,
    Push,
    Reply,
}

/// Where the line leads, and what it does to a push.
struct Line {
    url: String,
    loss: Loss,
}

/// `CTX_SIMULATIONS` sets how many seeds to run.
#[test]
fn no_line_is_lost_revived_or_on_two_pages() {
    let seeds = env::var("CTX_SIMULATIONS").map_or(3, |count| count.parse().unwrap());
    (0..seeds).for_each(simulate);
}

fn simulate(seed: u64) {
    println!("seed {seed}");
    let (mut server, mut backup) = (Server::start(), None);
    let line = Arc::new(Mutex::new(Line { url: server.url.clone(), loss: Loss::None }));
    let proxy = proxy(line.clone());
    let mut team: Vec<_> = (0..4).map(|n| Member::new(&proxy, n)).collect();
    let (mut random, mut ledger) = (Rng::with_seed(seed), Ledger::default());
    team[0].found_repo(&mut ledger);
    team.iter().for_each(|member| _ = member.checkout.pull());

    for step in 0..env::var("CTX_SIMULATION_STEPS").map_or(STEPS, |count| count.parse().unwrap()) {
        if step == BACKUP_AT {
            backup = Some(server.restored_copy());
        } else if let Some(restored) = backup.take_if(|_| step == RESTORE_AT) {
            // An agent may be reporting its reads, so the line moves before the old server stops.
            line.lock().url.clone_from(&restored.url);
            server = restored;
            ledger.note_restore();
        }
        line.lock().loss = match random.u8(..10) {
            0 | 1 => Loss::Reply,
            2 => Loss::Push,
            _ => Loss::None,
        };
        random.choice(&mut team).unwrap().step(&mut random, &mut ledger);
        ledger.check(&pages_on(&server));
    }

    line.lock().loss = Loss::None;
    for member in &mut team {
        member.finish(&mut random, &mut ledger);
        ledger.check(&pages_on(&server));
    }
    let pages = pages_on(&server);
    for member in &team {
        member.checkout.ok(&["pull", "--full"]);
        assert_eq!(member.pages(), pages);
    }
    ledger.close(&pages);
}

fn proxy(line: Arc<Mutex<Line>>) -> Mock {
    Mock::start(move |request| {
        let line = line.lock();
        let loss = if request.is_push() { line.loss } else { Loss::None };
        (loss != Loss::Push).then(|| request.forward(&line.url)).filter(|_| loss != Loss::Reply)
    })
}

fn pages_on(server: &Server) -> Pages {
    let pulled = server.repo("acme").get("sync/pull").ok();
    let page = |file: &serde_json::Value| {
        let slug = file["path"].as_str().unwrap().trim_start_matches("wiki/concepts/");
        (slug.trim_end_matches(".md").to_owned(), file["content"].as_str().unwrap().to_owned())
    };
    pulled["files"].as_array().unwrap().iter().map(page).collect()
}
