//! What of a run is compared. That is never what its host stamped on it, and beside a pack of an
//! earlier format, only what both formats hold.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::run::host::{self, Handles, UserMessage, unstamped_instructions};
use crate::model::run::json::Json;
use crate::model::run::manifest::{NAMESPACE, Prompt, Reply};
use crate::model::run::{Canonical, Digest, Manifest, Step};

pub struct View<'m> {
    pub run: &'m Manifest,
    /// Each of these hashes is of the text that counts.
    pub system_prompt: Digest,
    pub prompts: Vec<(&'m Prompt, Digest)>,
    pub steps: Vec<StepView<'m>>,
    pub replies: &'m [Reply],
}

pub struct StepView<'m> {
    /// Its place in the manifest.
    pub number: usize,
    pub step: &'m Step,
    pub name: String,
    pub parameters: Canonical,
    pub result: Option<Digest>,
}

/// What two packs have in common.
#[derive(Default)]
pub struct Ground<'m> {
    is_earlier: bool,
    /// Calls may come in any order, so a process is known by the call that started it.
    is_unordered: bool,
    /// The earlier pack may have some records twice, and which cannot be told.
    has_replays: bool,
    /// The tools whose results the earlier pack may have given to other calls.
    mispaired: HashSet<&'m str>,
    /// What the later pack has that is passed over.
    pub uncounted: BTreeSet<&'static str>,
}

impl<'m> Ground<'m> {
    pub fn of(runs: [&'m Manifest; 2], is_unordered: bool) -> Self {
        if !runs.iter().any(|run| run.is_of_earlier_format()) {
            return Self { is_unordered, ..Self::default() };
        }
        let steps = runs.iter().flat_map(|run| &run.steps);
        let mispaired =
            HashSet::from_iter(steps.clone().filter(|step| step.paired_by_order).map(Step::name));
        let has_replays = runs.iter().any(|run| run.replayed);
        let lacking = [
            ("the agent's replies before its last", runs.iter().any(|run| !run.replies.is_empty())),
            ("subagents' steps", steps.clone().any(|step| step.subagent)),
            (
                "queued prompts and the like",
                runs.iter().flat_map(|run| &run.prompts).any(|it| it.indirect),
            ),
            ("results that have no id", !mispaired.is_empty()),
            ("repeated prompts", has_replays),
        ];
        let uncounted =
            lacking.into_iter().filter(|(_, is_there)| *is_there).map(|(what, _)| what).collect();
        Self { is_earlier: true, is_unordered, has_replays, mispaired, uncounted }
    }

    pub fn view<E>(
        &self,
        run: &'m Manifest,
        mut read: impl FnMut(Digest) -> Result<String, E>,
    ) -> Result<View<'m>, E> {
        let (mut prompts, mut instructions, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for prompt in &run.prompts {
            if !self.is_earlier {
                prompts.push((prompt, prompt.content_ref));
            } else if !prompt.indirect {
                let text = read(prompt.content_ref)?;
                let message = UserMessage::of(&text);
                instructions.extend(message.instructions.map(str::to_owned));
                let typed = message
                    .typed
                    .map(Digest::of)
                    .filter(|&hash| !self.has_replays || seen.insert(hash));
                prompts.extend(typed.map(|hash| (prompt, hash)));
            }
        }
        let system = Vec::from_iter(run.system_prompt.map(&mut read).transpose()?);
        let system_prompt = Digest::of(
            unstamped_instructions(&host::system_prompt(system, &instructions)).as_bytes(),
        );
        let replies = if self.is_earlier { &[] } else { &run.replies[..] };
        Ok(View { run, system_prompt, prompts, steps: self.steps(run, read)?, replies })
    }

    fn steps<E>(
        &self,
        run: &'m Manifest,
        mut read: impl FnMut(Digest) -> Result<String, E>,
    ) -> Result<Vec<StepView<'m>>, E> {
        let (mut steps, mut seen) = (Vec::new(), HashSet::new());
        let (mut handles, mut results) = (Handles::default(), HashMap::new());
        for (number, step) in run.steps.iter().enumerate() {
            let is_repeat = self.has_replays
                && !seen.insert((&step.timestamp, &step.tool, step.parameters.as_str()));
            if is_repeat || self.is_earlier && step.subagent {
                continue;
            }
            let parameters = match handles.numbered(step.parameters.as_str()) {
                same if same == step.parameters.as_str() => None,
                numbered => Json::parse(&numbered).ok().map(Canonical::from),
            };
            let stored = step.output_ref.filter(|_| !self.mispaired.contains(step.name()));
            let origin = if self.is_unordered { step.parameters.as_str() } else { "" };
            let unstamped = |hash| match results.entry((hash, &step.tool)) {
                Entry::Occupied(known) => Ok(*known.get()),
                Entry::Vacant(place) => Ok(*place.insert(Digest::of(handles.unstamped(
                    &step.tool,
                    origin,
                    &read(hash)?,
                )))),
            };
            let result = stored.map(unstamped).transpose()?;
            let name = step
                .name()
                .rsplit_once(NAMESPACE)
                .filter(|_| self.is_earlier)
                .map_or(step.name(), |(_, name)| name);
            let script = (step.tool == "exec")
                .then(|| host::tool_name(&step.tool, &step.parameters.to_json()));
            steps.push(StepView {
                number,
                step,
                name: script.flatten().unwrap_or_else(|| name.to_owned()),
                parameters: parameters.unwrap_or_else(|| step.parameters.clone()),
                result,
            });
        }
        Ok(steps)
    }
}
