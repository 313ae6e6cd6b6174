//! Five checkouts edit, push, pull, move and delete at random, over a line that loses replies.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use fastrand::Rng;

use crate::{mock::Mock, support::Server, workspace::Workspace};

const STEPS: usize = 150;
const NAMES: usize = 9;
const BLANK: &str = "---\ntags: [t]\n---\n## Line\nwords:\n\n## List\n- items\n\n## End\n";

/// Every edit adds a word of its own, which must survive unless someone who saw it deleted it.
struct World {
    random: Rng,
    written: usize,
    deleted: BTreeSet<String>,
}

/// `CTX_SIMULATIONS` sets how many seeds to run.
#[test]
fn five_checkouts_end_up_equal_with_no_edit_lost() {
    let seeds = env::var("CTX_SIMULATIONS").map_or(1, |count| count.parse().unwrap());
    (0..seeds).for_each(simulate);
}

fn simulate(seed: u64) {
    let server = Server::start();
    let lose_reply = Arc::new(AtomicBool::new(false));
    let (url, lose) = (server.url.clone(), lose_reply.clone());
    let line = Mock::start(move |request| {
        Some(request.forward(&url)).filter(|_| !(request.is_push() && lose.load(Ordering::SeqCst)))
    });
    let team: Vec<_> = (0..5).map(|n| line.checkout(&format!("user{n}"))).collect();
    team[0].put("p0", BLANK).put("p1", BLANK).put("p2", BLANK).push();
    team.iter().for_each(|member| drop(member.pull()));

    let mut world = World { random: Rng::with_seed(seed), written: 0, deleted: BTreeSet::new() };
    for _ in 0..STEPS {
        lose_reply.store(world.random.u8(..8) == 0, Ordering::SeqCst);
        let member = &team[world.random.usize(..team.len())];
        world.step(member);
    }
    lose_reply.store(false, Ordering::SeqCst);
    for member in &team {
        let is_done = (0..5).any(|_| {
            run(member, &["pull", "--full"], &[0, 6]);
            world.resolve(member);
            run(member, &["push", "-y"], &[0, 6]) == 0
        });
        assert!(is_done, "seed {seed}: {}", member.ok(&["status"]));
    }

    let fresh = line.checkout("fresh");
    fresh.pull();
    for member in &team {
        member.pull();
        assert_eq!(pages(member), pages(&fresh), "seed {seed}: {}", member.ok(&["status"]));
    }
    let mut accounted: BTreeSet<_> = pages(&fresh).values().flat_map(|text| words(text)).collect();
    println!("seed {seed}: {} of {} edits are live", accounted.len(), world.written);
    accounted.extend(world.deleted);
    let lost: Vec<_> = (1..=world.written)
        .map(|n| format!("w{n}x"))
        .filter(|word| !accounted.contains(word))
        .collect();
    assert!(lost.is_empty(), "seed {seed} lost {lost:?}");
}

impl World {
    fn step(&mut self, member: &Workspace) {
        let pages = pages(member);
        let name = format!("p{}", self.random.usize(..NAMES));
        let chosen = self.random.choice(&pages);
        match (self.random.u8(..100), chosen) {
            (0..6, _) | (_, None) if !pages.contains_key(&name) => {
                _ = member.put(&name, self.edited(BLANK))
            }
            (0..45, Some((slug, text))) => _ = member.put(slug, self.edited(text)),
            (45..53, Some((slug, _))) => _ = run(member, &["mv", slug, &name], &[0, 6, 9]),
            (53..56, Some((slug, text))) => {
                if run(member, &["rm", slug], &[0, 6]) == 0 {
                    self.deleted.extend(words(text));
                }
            }
            (roll, _) => {
                let command: &[&str] = if roll < 80 { &["push", "-y"] } else { &["pull"] };
                if run(member, command, &[0, 6, 7]) == 6 && self.random.bool() {
                    self.resolve(member);
                }
            }
        }
    }

    fn edited(&mut self, text: &str) -> String {
        self.written += 1;
        let word = format!("w{}x", self.written);
        let edited = match self.random.u8(..4) {
            0 => text.replacen("words:", &format!("words: {word}"), 1),
            1 => text.replacen("\n## End", &format!("- {word}\n\n## End"), 1),
            2 => text.replacen("tags: [t", &format!("tags: [t, {word}"), 1),
            _ => text.to_owned(),
        };
        if edited == text { format!("{text}\n## On {word}\n{word}\n") } else { edited }
    }

    /// As a careful person would: keeping their own side, with the other's words added below.
    fn resolve(&mut self, member: &Workspace) {
        for conflict in member.json(&["status", "--offline"])["conflicts"].as_array().unwrap() {
            let file = format!(".contexo/{}", conflict["path"].as_str().unwrap());
            let parts = conflict["parts"].as_array().unwrap().iter();
            let theirs: Vec<_> =
                parts.flat_map(|part| words(part["theirs"].as_str().unwrap_or_default())).collect();
            let heading = self.random.u64(..);
            member.write(
                &file,
                format!(
                    "{}\n## Merged {heading}\n{heading} {}\n",
                    member.read(&file),
                    theirs.join(" ")
                ),
            );
            member.ok(&["resolve", &file, "--ours"]);
        }
    }
}

#[track_caller]
fn run(member: &Workspace, arguments: &[&str], codes: &[i32]) -> i32 {
    let outcome = member.run(arguments);
    assert!(codes.contains(&outcome.code), "{arguments:?}: {outcome:?}");
    outcome.code
}

fn pages(member: &Workspace) -> BTreeMap<String, String> {
    let files = fs::read_dir(member.root().join(".contexo/wiki/concepts")).into_iter().flatten();
    let slugs =
        files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    slugs.map(|slug| (slug.clone(), member.page(&slug))).collect()
}

fn words(text: &str) -> Vec<String> {
    let all = text.split(|c: char| !c.is_alphanumeric());
    all.filter(|word| word.starts_with('w') && word.ends_with('x')).map(str::to_owned).collect()
}
