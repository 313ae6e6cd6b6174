//! What of a run is compared. That is never what its host stamped on it, or where its folder lies.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::formats::CommonFormat;
use super::texts::{Text, Texts};
use crate::model::run::host::{self, Folder, Handles, UserMessage};
use crate::model::run::json::Json;
use crate::model::run::manifest::{Artifact, NAMESPACE, Prompt};
use crate::model::run::rewinds::Dialogue;
use crate::model::run::{Canonical, Digest, Manifest, Step};

pub struct View<'m> {
    pub run: &'m Manifest,
    pub folder: Folder,
    pub settings: Canonical,
    pub system_prompt: Text,
    pub prompts: Vec<PromptView>,
    pub steps: Vec<StepView<'m>>,
    /// How the tasks ended that no step is known to have started.
    pub other_endings: Vec<Text>,
    /// Each with the number of prompts before it.
    pub replies: Vec<(usize, Text)>,
    pub inputs: Vec<(String, Text)>,
    pub outputs: Vec<(String, Text)>,
}

pub struct PromptView {
    pub prompt: Prompt,
    pub text: Text,
    pub expansions: Vec<Text>,
}

pub struct StepView<'m> {
    /// Its place in the manifest.
    pub number: usize,
    pub step: &'m Step,
    pub name: String,
    pub parameters: Canonical,
    pub outcome: Outcome,
}

/// All that came of a call.
#[derive(Default, PartialEq)]
pub struct Outcome {
    pub result: Option<Text>,
    pub failed: bool,
    pub rewound: bool,
    pub expansions: Vec<Text>,
    /// How the background task that it started ended.
    pub endings: Vec<Text>,
}

pub struct Viewer<'m, 'f, R> {
    pub run: &'m Manifest,
    pub format: &'f CommonFormat<'m>,
    pub texts: Texts<R>,
    /// Calls may come in any order, so a process is known by the call that started it.
    pub is_unordered: bool,
}

impl<'m, E, R: FnMut(Digest) -> Result<String, E>> Viewer<'m, '_, R> {
    pub fn view(mut self) -> Result<View<'m>, E> {
        let (run, format) = (self.run, self.format);
        let Dialogue { prompts, replies, outputs } =
            if format.has_outcomes { Dialogue::kept(run) } else { Dialogue::with_rewound(run) };
        let mut instructions = Vec::new();
        let prompts = if format.has_replies {
            self.prompts(prompts)?
        } else {
            self.prompts_without_notices(prompts, &mut instructions)?
        };
        let replies = replies.iter().filter(|_| format.has_replies);
        let replies = replies.map(|it| Ok((it.prompts, self.texts.whole(it.content_ref)?)));
        let replies = replies.collect::<Result<_, E>>()?;
        let mut handles = Handles::default();
        let mut steps = self.steps(&mut handles)?;
        Ok(View {
            run,
            settings: self.texts.masked(&run.model.parameters),
            system_prompt: self.system_prompt(&instructions)?,
            prompts,
            other_endings: self.place_endings(&mut steps, &handles)?,
            steps,
            replies,
            inputs: self.files(&run.inputs)?,
            outputs: self.files(&outputs)?,
            folder: self.texts.folder,
        })
    }

    fn prompts(&mut self, prompts: Vec<Prompt>) -> Result<Vec<PromptView>, E> {
        let view = |prompt: Prompt| {
            let text = self.texts.whole(prompt.content_ref)?;
            Ok(PromptView { text, expansions: self.expansions(&prompt.expansions)?, prompt })
        };
        prompts.into_iter().map(view).collect()
    }

    /// Beside a format that took a host's notices, and the project's instructions, for prompts.
    fn prompts_without_notices(
        &mut self,
        prompts: Vec<Prompt>,
        instructions: &mut Vec<String>,
    ) -> Result<Vec<PromptView>, E> {
        let (mut views, mut seen) = (Vec::new(), HashSet::new());
        for prompt in prompts.into_iter().filter(|prompt| !prompt.indirect) {
            let text = self.texts.read(prompt.content_ref)?;
            let message = UserMessage::of(&text);
            instructions.extend(message.instructions.map(str::to_owned));
            let text = message.typed.map(|typed| self.texts.part(prompt.content_ref, &typed));
            let text = text.filter(|text| !self.format.has_replays || seen.insert(text.relative));
            views.extend(text.map(|text| PromptView { prompt, text, expansions: Vec::new() }));
        }
        Ok(views)
    }

    fn system_prompt(&mut self, instructions: &[String]) -> Result<Text, E> {
        let stored = self.run.system_prompt;
        let own = Vec::from_iter(stored.map(|hash| self.texts.read(hash)).transpose()?);
        let whole = host::system_prompt(own, instructions);
        Ok(self.texts.part(stored.unwrap_or(Digest::of("")), &host::unstamped_instructions(&whole)))
    }

    fn expansions(&mut self, stored: &[Digest]) -> Result<Vec<Text>, E> {
        if self.format.has_outcomes { self.texts.all(stored) } else { Ok(Vec::new()) }
    }

    fn files(&mut self, files: &[Artifact]) -> Result<Vec<(String, Text)>, E> {
        let view = |file: &Artifact| {
            let name = self.texts.folder.relative(&file.name).into_owned();
            Ok((name, self.texts.whole(file.content_ref)?))
        };
        files.iter().map(view).collect()
    }

    fn steps(&mut self, handles: &mut Handles) -> Result<Vec<StepView<'m>>, E> {
        let format = self.format;
        let (mut steps, mut seen, mut results) = (Vec::new(), HashSet::new(), HashMap::new());
        for (number, step) in self.run.steps.iter().enumerate() {
            let is_repeat = format.has_replays
                && !seen.insert((&step.timestamp, &step.tool, step.parameters.as_str()));
            if is_repeat
                || !format.has_replies && step.subagent
                || format.has_outcomes && step.asked
            {
                continue;
            }
            let parameters = self.parameters(step, handles);
            let origin = if self.is_unordered { parameters.as_str() } else { "" };
            let unstamped = |hash| match results.entry((hash, &step.tool)) {
                Entry::Occupied(known) => Ok(*known.get()),
                Entry::Vacant(place) => {
                    let text = self.texts.read(hash)?;
                    let text = handles.unstamped(number, &step.tool, origin, &text);
                    Ok(*place.insert(self.texts.part(hash, &text)))
                }
            };
            let stored = step.output_ref.filter(|_| !format.mispaired.contains(step.name()));
            let outcome = Outcome {
                result: stored.map(unstamped).transpose()?,
                failed: format.has_outcomes && step.failed,
                rewound: format.has_outcomes && step.rewound,
                expansions: self.expansions(&step.expansions)?,
                endings: Vec::new(),
            };
            steps.push(StepView { number, step, name: self.name(step), parameters, outcome });
        }
        Ok(steps)
    }

    fn parameters(&self, step: &Step, handles: &Handles) -> Canonical {
        let masked = self.texts.masked(&step.parameters);
        let numbered = handles.numbered(masked.as_str());
        if numbered == masked.as_str() && !self.texts.folder.is_known() {
            return masked;
        }
        let value = Json::parse(&numbered).unwrap_or_else(|_| masked.to_json());
        self.texts.folder.relative_json(value).into()
    }

    fn name(&self, step: &Step) -> String {
        let bare = step.name().rsplit_once(NAMESPACE).filter(|_| !self.format.has_replies);
        let script =
            (step.tool == "exec").then(|| host::tool_name(&step.tool, &step.parameters.to_json()));
        script.flatten().unwrap_or_else(|| bare.map_or(step.name(), |(_, name)| name).to_owned())
    }

    /// Gives each task's ending to the step that started it, and returns the others. They are
    /// sorted, since which task ends first is chance.
    fn place_endings(&mut self, steps: &mut [StepView], handles: &Handles) -> Result<Vec<Text>, E> {
        let mut others = Vec::new();
        for &stored in self.run.task_endings.iter().filter(|_| self.format.has_outcomes) {
            let notice = self.texts.read(stored)?;
            let ending = self.texts.part(stored, &host::unstamped_ending(&notice));
            let place = |number| steps.binary_search_by_key(&number, |step| step.number).ok();
            match handles.step_of(&notice).and_then(place) {
                Some(place) => steps[place].outcome.endings.push(ending),
                None => others.push(ending),
            }
        }
        others.sort_by_key(|ending| ending.relative);
        Ok(others)
    }
}
