//! A line in `steps/`, which is `MARK WAY WORDS [<< INPUT] [>> PATTERN]`.
//!
//! | Mark | The step |
//! |---|---|
//! | `+` | Is timed |
//! | `*` | Is timed, and its job is the whole repo |
//! | `1` | The same, but it is so slow that only the first round runs it |
//! | `-` | Only prepares others |
//! | `!` | Is left out, for the reason that its input gives |
//!
//! | Way | Words, and input |
//! |---|---|
//! | `ctx`, `new` | Arguments, and standard input. The first runs in the owner's checkout, the second in a new project |
//! | `git`, `append` | Arguments; a file and its new text. Both are in the owner's project |
//! | `tool`, `http` | A tool and its arguments, in the checkout and over HTTP |
//! | `api`, `api:NAME` | A method and a target, and a body. It has the owner's token, or the value `NAME` |
//! | `web`, `guest` | The same with a form, in the owner's browser or in one that has no cookie |
//!
//! `{name}` stands for one of the site's values. A step must succeed, or if it has a pattern, its
//! reply must match that. The pattern's named groups become values.

use std::fs;
use std::process::Command;
use std::time::Instant;

use regex::Regex;

use crate::browser::Browser;
use crate::site::Site;
use crate::support::{Reply, git};
use crate::workspace::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Timed,
    Whole,
    Once,
    Untimed,
    LeftOut,
}

pub struct Step {
    pub kind: Kind,
    /// The way and its words.
    pub request: &'static str,
    pub input: &'static str,
    pattern: Option<Regex>,
}

/// Gives whether it succeeded, and its reply.
type Work<'a> = Box<dyn FnOnce() -> (bool, String) + 'a>;

impl Step {
    /// `None` for a blank line or a comment.
    pub fn parse(line: &'static str) -> Option<Self> {
        let (mark, rest) = line.split_once(' ')?;
        let kind = match mark {
            "#" => return None,
            "+" => Kind::Timed,
            "*" => Kind::Whole,
            "1" => Kind::Once,
            "-" => Kind::Untimed,
            "!" if rest.contains(" << ") => Kind::LeftOut,
            _ => panic!("this is no step: {line}"),
        };
        let (rest, pattern) = rest.split_once(" >> ").map_or((rest, None), |(a, b)| (a, Some(b)));
        let (request, input) = rest.split_once(" << ").unwrap_or((rest, ""));
        Some(Self { kind, request, input, pattern: pattern.map(|it| Regex::new(it).unwrap()) })
    }

    pub fn is_timed(&self) -> bool {
        matches!(self.kind, Kind::Timed | Kind::Whole | Kind::Once)
    }

    pub fn is_in(&self, round: usize) -> bool {
        self.kind != Kind::LeftOut && (self.kind != Kind::Once || round == 0)
    }

    pub fn name(&self) -> String {
        format!("{:.90}", format!("{} {}", self.request, self.input).trim_end())
    }

    /// Its milliseconds, or the reply if that is wrong.
    pub fn run(&self, site: &mut Site) -> Result<f64, String> {
        let work = self.prepare(site)?;
        let started = Instant::now();
        let (succeeded, reply) = work();
        let ms = started.elapsed().as_secs_f64() * 1e3;
        let Some(pattern) = &self.pattern else {
            return if succeeded { Ok(ms) } else { Err(reply) };
        };
        let found = pattern.captures(&reply).ok_or_else(|| reply.clone())?;
        for name in pattern.capture_names().flatten() {
            site.set(name, &found[name]);
        }
        Ok(ms)
    }

    fn prepare<'a>(&self, site: &'a mut Site) -> Result<Work<'a>, String> {
        let (way, words) = self.request.split_once(' ').unwrap();
        let words: Vec<_> = words.split(' ').map(|it| site.fill(it)).collect::<Result<_, _>>()?;
        let input = site.fill(self.input)?;
        Ok(match way.split_once(':').unwrap_or((way, "owner_token")) {
            ("ctx", _) => process(site.checkout.command(&borrowed(&words)), input),
            ("new", _) => process(site.newcomer.command(&borrowed(&words)), input),
            ("git", _) => Box::new(move || (true, git(&site.checkout.root(), &borrowed(&words)))),
            ("append", _) => Box::new(move || {
                let old = fs::read_to_string(site.checkout.root().join(&words[0]));
                let text = old.unwrap_or_default() + &input.replace(r"\n", "\n") + "\n";
                site.checkout.write(&words[0], text);
                (true, String::new())
            }),
            ("tool" | "http", _) => {
                let agent = &mut site.agents[usize::from(way == "http")];
                let arguments = serde_json::from_str(&input).unwrap();
                Box::new(move || {
                    let (text, failed) = agent.attempt(&words[0], arguments);
                    (!failed, text)
                })
            }
            ("api", token) => {
                let mut api = site.owner.clone();
                api.token = site.fill(&format!("{{{token}}}"))?;
                Box::new(move || outcome(api.send(&words[0], &words[1], &[], input.as_bytes())))
            }
            ("web", _) => browse(&site.browser, words, self.form(site)?),
            ("guest", _) => browse(&site.guest, words, self.form(site)?),
            _ => panic!("this is no way: {way}"),
        })
    }

    fn form(&self, site: &Site) -> Result<Vec<(&'static str, String)>, String> {
        let fields = self.input.split('&').filter_map(|field| field.split_once('='));
        fields.map(|(name, value)| Ok((name, site.fill(value)?))).collect()
    }
}

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

fn process<'a>(mut command: Command, input: String) -> Work<'a> {
    Box::new(move || {
        let Outcome { code, stdout, stderr } = Outcome::of(&mut command, (input + "\n").as_bytes());
        (code == 0, stdout + &stderr)
    })
}

fn browse<'a>(browser: &'a Browser, words: Vec<String>, form: Vec<(&'a str, String)>) -> Work<'a> {
    Box::new(move || {
        let form = Vec::from_iter(form.iter().map(|(name, value)| (*name, value.as_str())));
        outcome(match words[0].as_str() {
            "GET" => browser.get(&words[1]),
            _ => browser.post(&words[1], &form),
        })
    })
}

/// The reply starts with its status and where it leads.
fn outcome(Reply { status, headers, body }: Reply) -> (bool, String) {
    let location = headers.get("location").map_or("", |it| it.to_str().unwrap());
    let succeeded = status < 400 && !location.starts_with("/sign-in?next");
    (succeeded, format!("{status} {location}\n{}", String::from_utf8_lossy(&body)))
}
