//! Pushes to one repo, from one writer and from eight.

use std::thread;
use std::time::Duration;

use crate::generate::{FOUR_FOLDERS, Wiki};
use crate::load::{WRITERS, while_writing};
use crate::measure::Bench;
use crate::support::corpus;

const ROUNDS: usize = 5;

pub fn run() {
    let (bench, source) = (Bench::start(), corpus());
    Wiki::new(1000, FOUR_FOLDERS).commit_into(source.path(), 1000);
    bench.import(source.path(), "docs");
    let rate = |writers| {
        while_writing(&bench.repo("docs"), writers, || thread::sleep(Duration::from_secs(2))).1
    };
    let rounds = [(); ROUNDS].map(|()| [1, WRITERS].map(rate));
    let [one, many] = [0, 1].map(|side| {
        let mut rates = rounds.map(|round| round[side]);
        rates.sort_by(f64::total_cmp);
        rates[ROUNDS / 2]
    });
    println!("| One writer, pushes per second | {WRITERS} writers | |\n|--:|--:|--:|");
    println!("| {one:.0} | {many:.0} | {:.1}x |", many / one);
}
