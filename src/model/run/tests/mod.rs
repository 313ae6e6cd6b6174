mod chats;
mod drift;
mod hosts;
mod json;
mod lessons;
mod logs;
mod mask;
mod order;
mod outcomes;

use std::collections::HashMap;

use serde_json::Value;

use super::drift::{Drift, Options, compare};
use super::{Digest, Omission, Pack, pack};

/// A log, packed and read back.
struct Run {
    pack: Pack,
    contents: HashMap<Digest, String>,
    omissions: Vec<Omission>,
}

impl Run {
    #[track_caller]
    fn of(log: impl AsRef<[u8]>) -> Self {
        let mut contents = HashMap::new();
        let packed = pack(log.as_ref(), &(), |hash, text| {
            contents.insert(hash, text);
            Ok(())
        })
        .unwrap();
        let mut bytes = Vec::new();
        let hash = packed.manifest.write(&mut bytes).unwrap();
        Self { pack: Pack::read(hash, &bytes).unwrap(), contents, omissions: packed.omissions }
    }

    fn drift_to(&self, other: &Self, options: &Options) -> Drift {
        let read = |side: usize, hash| [self, other][side].contents.get(&hash).cloned().ok_or(hash);
        compare([&self.pack, &other.pack], options, read).unwrap()
    }

    /// The descriptions of the entries.
    fn differences(&self, other: &Self) -> Vec<String> {
        self.drift_to(other, &Options::default())
            .report
            .entries
            .into_iter()
            .map(|entry| entry.description)
            .collect()
    }

    /// A line for each part of the run, with its texts.
    fn outline(&self) -> String {
        let run = &self.pack.manifest;
        let text =
            |hash: Option<Digest>| hash.map_or("-".into(), |h| format!("{:?}", self.contents[&h]));
        let (model, runtime) = (&run.model, &run.environment.runtime);
        let mut lines = vec![
            format!("model {:?} {} on {runtime:?}", model.identifier, model.parameters.as_str()),
            format!("system {}", text(run.system_prompt)),
        ];
        lines.extend(
            run.prompts.iter().map(|p| format!("{} {}", p.role, text(Some(p.content_ref)))),
        );
        lines.extend(run.steps.iter().map(|step| {
            format!("step {} {} {}", step.name(), step.parameters.as_str(), text(step.output_ref))
        }));
        lines.extend(
            run.outputs.iter().map(|o| format!("{} {}", o.name, text(Some(o.content_ref)))),
        );
        lines.join("\n")
    }
}

#[track_caller]
fn refusal(log: impl AsRef<[u8]>) -> String {
    let error =
        pack(log.as_ref(), &(), |_, _| Ok(())).err().expect("the log is refused").to_string();
    let tried = " (formats tried: execution log, chat messages, Claude Code, Codex, Copilot CLI)";
    error.strip_suffix(tried).expect("the formats are named").to_owned()
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(5);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
