//! One person, with an agent in the same checkout.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use super::ledger::{Ledger, Pages, Words, words};
use crate::agent::Agent;
use crate::mock::Mock;
use crate::workspace::Workspace;

const NAMES: usize = 6;
const BLANK: &str = "---\ntags: [t]\n---\n## Line\nwords:\n\n## List\n- items\n\n## End\n";

pub struct Member {
    number: usize,
    agent: Agent,
    /// The slug and the text of the agent's last read, which it may write from much later.
    read: Option<(String, String)>,
    pub checkout: Workspace,
}

impl Member {
    pub fn new(line: &Mock, number: usize) -> Self {
        let checkout = line.checkout(&format!("user{number}"));
        Self { number, agent: Agent::start(&checkout), read: None, checkout }
    }

    pub fn found_repo(&self, ledger: &mut Ledger) {
        (0..3).for_each(|n| _ = self.checkout.put(&format!("p{n}"), new_page(ledger)));
        self.checkout.push();
    }

    pub fn pages(&self) -> Pages {
        let files =
            fs::read_dir(self.checkout.root().join(".contexo/wiki/concepts")).into_iter().flatten();
        let slugs = files
            .map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
        slugs.map(|slug| (slug.clone(), self.checkout.page(&slug))).collect()
    }

    pub fn step(&mut self, random: &mut Rng, ledger: &mut Ledger) {
        let (pages, name) = (self.pages(), format!("p{}", random.usize(..NAMES)));
        match (random.u8(..100), random.choice(&pages)) {
            (0..10, _) | (_, None) if !pages.contains_key(&name) => {
                self.put(&name, &new_page(ledger))
            }
            (0..24, Some((slug, text))) => {
                self.put(slug, &edited(text, &ledger.new_word(), random))
            }
            (24..32, Some((slug, text))) => {
                if let Some(word) = random.choice(words(text)) {
                    ledger.strike(&word, self.number);
                    self.put(slug, &without(text, &word));
                }
            }
            (32..44, Some((slug, _))) => self.agent_step(slug, random, ledger),
            (44..52, Some((slug, _))) => _ = self.run(&["mv", slug, &name], &[0, 6, 9]),
            (52..55, Some((slug, text))) => {
                if self.run(&["rm", slug], &[0, 6]) == 0 {
                    ledger.note_removal(text, self.number);
                }
            }
            (55..62, _) => _ = self.call("ctx_push", json!({})),
            (62..66, _) => _ = self.call("ctx_pull", json!({})),
            (roll, page) => {
                let command: &[&str] = match (roll, page) {
                    (..72, Some((slug, text))) => {
                        self.put(slug, &edited(text, &ledger.new_word(), random));
                        &["push", "-y", slug]
                    }
                    (..86, _) => &["push", "-y"],
                    _ => &["pull"],
                };
                if self.run(command, &[0, 6, 7, 9]) == 6 && random.bool() {
                    self.resolve(random, ledger);
                }
            }
        }
    }

    pub fn finish(&mut self, random: &mut Rng, ledger: &mut Ledger) {
        let is_done = (0..6).any(|_| {
            let pulled = self.run(&["pull", "--full"], &[0, 6, 9]);
            self.resolve(random, ledger);
            self.run(&["push", "-y"], &[0, 6, 9]) + pulled == 0
        });
        assert!(is_done, "{}", self.checkout.ok(&["status"]));
    }

    fn agent_step(&mut self, slug: &str, random: &mut Rng, ledger: &mut Ledger) {
        let Some((slug, text)) = self.read.take() else {
            self.call("ctx_read_page", json!({"slug": slug}));
            return self.read = Some((slug.to_owned(), self.checkout.page(slug)));
        };
        let word = ledger.new_word();
        let body = edited(&text, &word, random).split_once("\n---\n").unwrap().1.to_owned();
        // Writing a page that is gone makes a new one, which is a choice and not an accident.
        let is_done = if random.bool() && body.contains(&word) && self.pages().contains_key(&slug) {
            self.call("ctx_write_page", json!({"slug": slug, "type": "concept", "body": body}))
        } else {
            let item = format!("- {word}");
            self.call(
                "ctx_edit_section",
                json!({"slug": slug, "heading": "list", "action": "append", "body": item}),
            )
        };
        if !is_done {
            ledger.strike(&word, self.number);
        }
    }

    /// As a careful person would: taking either side, and then carrying over by hand what the other
    /// side added to the parts that clashed, or struck from them.
    fn resolve(&self, random: &mut Rng, ledger: &Ledger) {
        for conflict in
            self.checkout.json(&["status", "--offline"])["conflicts"].as_array().unwrap()
        {
            let slug = conflict["path"]
                .as_str()
                .unwrap()
                .trim_start_matches("wiki/concepts/")
                .trim_end_matches(".md");
            let parts = conflict["parts"].as_array().unwrap().iter();
            let words_of =
                |side| parts.clone().filter_map(move |it| it[side].as_str()).flat_map(words);
            let (mut struck, wanted): (Words, Words) =
                words_of("theirs").chain(words_of("mine")).partition(|word| ledger.is_struck(word));
            // A word that one side struck may also stand where it was once carried over by hand.
            struck.extend(words_of("base").filter(|word| ledger.is_struck(word)));
            self.run(&["resolve", slug, if random.bool() { "--ours" } else { "--theirs" }], &[0]);
            let text = self.pages().remove(slug).unwrap_or(BLANK.to_owned());
            let mut text = struck.iter().fold(text, |text, word| without(&text, word));
            for word in wanted.difference(&words(&text)) {
                text += &format!("\n## On {word}\n");
            }
            self.put(slug, &text);
        }
    }

    fn put(&self, slug: &str, text: &str) {
        println!("{}: {slug} = {:?}", self.number, words(text));
        self.checkout.put(slug, text);
    }

    /// Says whether it succeeded.
    fn call(&mut self, tool: &str, arguments: Value) -> bool {
        let (reply, failed) = self.agent.attempt(tool, arguments.clone());
        println!("{}: {tool} {arguments}\n{reply}", self.number);
        !failed
    }

    #[track_caller]
    fn run(&self, arguments: &[&str], codes: &[i32]) -> i32 {
        let outcome = self.checkout.run(arguments);
        println!("{}: {arguments:?} exits {}\n{}", self.number, outcome.code, outcome.stdout);
        assert!(codes.contains(&outcome.code), "{}", outcome.stderr);
        outcome.code
    }
}

fn new_page(ledger: &mut Ledger) -> String {
    BLANK.replace("- items", &format!("- items\n- {}", ledger.new_word()))
}

fn edited(text: &str, word: &str, random: &mut Rng) -> String {
    let edited = match random.u8(..4) {
        0 => text.replacen("words:", &format!("words: {word}"), 1),
        1 => text.replacen("\n## End", &format!("- {word}\n\n## End"), 1),
        2 => text.replacen("tags: [t", &format!("tags: [t, {word}"), 1),
        _ => text.to_owned(),
    };
    if edited == text { format!("{text}\n## On {word}\n") } else { edited }
}

fn without(text: &str, word: &str) -> String {
    let forms = [
        format!("\n## On {word}\n"),
        format!("- {word}\n"),
        format!(", {word}"),
        format!(" {word}"),
    ];
    forms.iter().fold(text.to_owned(), |text, form| text.replace(form, ""))
}
