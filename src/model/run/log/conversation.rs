//! What the transcript formats have in common: calls and their results, the user's messages, and
//! what the agent says.

use std::collections::{BTreeMap, HashSet};
use std::mem;
use std::num::NonZeroUsize;

use super::calls::OpenCalls;
use super::recorder::Recorder;
use super::turns::Turns;
use super::{LogError, Omission, Packed, Result};
use crate::model::run::host::{self, UserMessage};
use crate::model::run::json::Json;
use crate::model::run::manifest::{Ended, Piece, Prompt, Reply, Said};
use crate::model::run::{BRIEFING_MARK, Digest, Manifest, Step, rewinds};

/// The name of the one output.
const RESPONSE: &str = "response";
/// Models past this many in one conversation are not listed.
const MAX_MODELS: usize = 16;
/// What the agent says between two prompts is one text, or from this size on several.
const REPLY_BYTES: usize = 1 << 20;

pub struct Conversation<'k> {
    pub recorder: Recorder<'k>,
    run: Manifest,
    open_calls: OpenCalls,
    instructions: Vec<String>,
    project_instructions: Vec<String>,
    models: Vec<String>,
    /// The agent's latest message, and those before it that are not yet recorded.
    last: SpokenText,
    earlier: SpokenText,
    last_message_id: Json,
    task_endings: HashSet<Digest>,
    /// Our hook has asked the agent for something, and nothing else has set it to work since.
    is_answering_ask: bool,
    pub turns: Turns,
    /// The records now come from subagents' own files.
    pub is_subagents: bool,
    pub settings: BTreeMap<&'static str, Json>,
    pub runtime: String,
}

#[derive(Default)]
pub struct SpokenText {
    /// How many prompts came before it.
    prompts: usize,
    pub text: String,
    pieces: Vec<Piece>,
}

impl SpokenText {
    /// `step` is how many steps came before it.
    pub fn at(step: usize, text: String) -> Self {
        let piece = Piece { step, lines: text.split('\n').count(), endings: None };
        Self { prompts: 0, pieces: vec![piece], text }
    }

    /// On a new line, unless nothing has been said yet.
    pub fn append(&mut self, more: Self) {
        self.text.extend([if self.pieces.is_empty() { "" } else { "\n" }, &more.text]);
        for piece in more.pieces {
            match self.pieces.last_mut() {
                Some(last) if (last.step, last.endings) == (piece.step, piece.endings) => {
                    last.lines += piece.lines
                }
                _ => self.pieces.push(piece),
            }
        }
    }
}

pub struct Call {
    pub id: Json,
    pub tool: Json,
    pub parameters: Json,
    pub time: Json,
    pub failed: bool,
}

pub struct Answer {
    pub id: Json,
    pub tool: Json,
    pub result: Json,
    pub failed: bool,
}

/// What a host put a command's or a skill's text in the place of.
#[derive(Clone, Copy)]
pub enum Expanded {
    LatestPrompt,
    Step(usize),
}

impl<'k> Conversation<'k> {
    pub fn new(recorder: Recorder<'k>) -> Self {
        Self {
            recorder,
            run: Manifest::default(),
            open_calls: OpenCalls::default(),
            instructions: Vec::new(),
            project_instructions: Vec::new(),
            models: Vec::new(),
            last: SpokenText::default(),
            earlier: SpokenText::default(),
            last_message_id: Json::Null,
            task_endings: HashSet::new(),
            is_answering_ask: false,
            turns: Turns::default(),
            is_subagents: false,
            settings: BTreeMap::new(),
            runtime: String::new(),
        }
    }

    pub fn steps(&self) -> &[Step] {
        &self.run.steps
    }

    pub fn prompts(&mut self) -> &mut Vec<Prompt> {
        &mut self.run.prompts
    }

    pub fn note_replay(&mut self) {
        self.run.replayed = true;
    }

    /// Only the first folder counts. Were paths made relative to wherever the agent had gone since,
    /// files in two folders would pass for one.
    pub fn work_in(&mut self, folder: Option<&str>) {
        if self.run.folder.is_empty() {
            self.run.folder = folder.unwrap_or_default().into();
        }
    }

    pub fn expand(&mut self, what: Expanded, text: &str) -> Result<()> {
        let expansions = match what {
            Expanded::LatestPrompt => self.run.prompts.last_mut().map(|it| &mut it.expansions),
            Expanded::Step(step) => self.run.steps.get_mut(step).map(|it| &mut it.expansions),
        };
        if let Some(expansions) = expansions {
            expansions.push(self.recorder.notice(text)?);
        }
        Ok(())
    }

    /// Takes note of our hook's ask, if a message in the user's name is one. Says whether it is.
    pub fn hear_ask(&mut self, message: &str) -> bool {
        let is_ask = host::is_ask(message);
        self.is_answering_ask |= is_ask;
        is_ask
    }

    /// Records the endings of tasks in a message that a host sent in the user's name.
    pub fn end_tasks(&mut self, message: &str) -> Result<()> {
        host::task_endings(message).try_for_each(|notice| self.end_task(notice))
    }

    /// A host may log one notice as it is queued and again as it is delivered.
    pub fn end_task(&mut self, notice: &str) -> Result<()> {
        let notice = self.recorder.notice(notice)?;
        self.is_answering_ask = false;
        if self.task_endings.insert(notice) {
            self.run.task_endings.push(notice);
            self.run
                .ended
                .push(Ended { step: self.run.steps.len(), prompts: self.run.prompts.len() });
        }
        Ok(())
    }

    /// Flags a call whose result is still to come.
    pub fn fail(&mut self, id: &str) {
        if let Some(step) = self.open_calls.waiting(id) {
            self.run.steps[step].failed = true;
        }
    }

    /// Flags the script that is running, one of whose calls has failed.
    pub fn fail_script(&mut self) {
        let is_running =
            |step: &&mut Step| step.tool.starts_with("exec(") && step.output_ref.is_none();
        if let Some(script) = self.run.steps.last_mut().filter(is_running) {
            script.failed = true;
        }
    }

    pub fn instruct(&mut self, text: String) {
        let is_briefing = text.starts_with(BRIEFING_MARK);
        if !text.is_empty() && !is_briefing && self.instructions.last() != Some(&text) {
            self.instructions.push(text);
        }
    }

    pub fn prompt(&mut self, role: Json, text: String, indirect: bool) -> Result<()> {
        let prompt = self.recorder.prompt(role, Json::String(text))?;
        self.run.prompts.push(Prompt { step: Some(self.run.steps.len()), indirect, ..prompt });
        self.is_answering_ask = false;
        self.open_calls.close_batch();
        Ok(())
    }

    /// What a person typed of a message that a host sent in their name.
    pub fn typed(&mut self, text: &str) -> Option<String> {
        let UserMessage { typed, instructions } = UserMessage::of(text);
        self.project_instructions.extend(instructions.map(str::to_owned));
        typed
    }

    /// Parts of one message add up. What it says to our hook is no reply to the user.
    pub fn say(&mut self, message_id: Json, text: String) -> Result<()> {
        self.say_among_calls(message_id, SpokenText::at(self.run.steps.len(), text))
    }

    /// For a message whose calls have been recorded already.
    pub fn say_among_calls(&mut self, message_id: Json, mut spoken: SpokenText) -> Result<()> {
        let endings = NonZeroUsize::new(self.run.task_endings.len());
        spoken.pieces.iter_mut().for_each(|piece| piece.endings = endings);
        if spoken.text.trim().is_empty() || self.is_answering_ask {
            return Ok(());
        } else if !message_id.is_null() && message_id == self.last_message_id {
            self.last.append(spoken);
            return Ok(());
        }
        self.last_message_id = message_id;
        let before =
            mem::replace(&mut self.last, SpokenText { prompts: self.run.prompts.len(), ..spoken });
        if before.prompts != self.earlier.prompts || self.earlier.text.len() >= REPLY_BYTES {
            self.record_reply()?;
        }
        self.earlier.prompts = before.prompts;
        self.earlier.append(before);
        Ok(())
    }

    pub fn use_model(&mut self, model: &Json) {
        if let Some(model) = model.as_str().filter(|model| !model.is_empty())
            && self.models.len() < MAX_MODELS
            && !self.models.iter().any(|known| known == model)
        {
            self.models.push(model.into());
        }
    }

    pub fn call(&mut self, Call { id, tool, parameters, time, failed }: Call) -> Result<()> {
        let name = tool.as_str().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| LogError::new("a tool call has no name"))?;
        let tool = host::tool_name(name, &parameters).map_or(tool, Json::String);
        let step = self.recorder.step(self.run.steps.len(), tool, parameters, time)?;
        self.open_calls.add(id.into_text(), &step);
        let asked = self.is_answering_ask && !self.is_subagents;
        self.run.steps.push(Step { subagent: self.is_subagents, failed, asked, ..step });
        Ok(())
    }

    /// For a call that may hold its own result.
    pub fn answered_call(&mut self, call: Call, result: Json) -> Result<()> {
        let (id, tool) = (call.id.clone(), call.tool.clone());
        self.call(call)?;
        if !result.is_null() {
            self.answer(Answer { id, tool, result, failed: false })?;
        }
        Ok(())
    }

    /// Returns the step that it belongs to. A result without a call is dropped.
    pub fn answer(&mut self, Answer { id, tool, result, failed }: Answer) -> Result<Option<usize>> {
        let Some(step) =
            self.open_calls.answer(&id.into_text(), tool.as_str(), &mut self.run.steps)
        else {
            return Ok(None);
        };
        let result = if is_blocks(&result) { Json::String(text_of(result)) } else { result };
        step.output_ref = Some(self.recorder.content(result)?);
        step.failed |= failed;
        Ok(Some(step.index))
    }

    /// `order` has each step's present number. No result may follow.
    pub fn reorder(&mut self, order: &[usize]) {
        let own = self.run.steps.iter().filter(|step| !step.subagent).count();
        for (place, &step) in order.iter().enumerate() {
            self.run.steps[step].index = place;
        }
        let said = self.run.said.iter_mut().map(|said| &mut said.pieces);
        let pieces = said.chain([&mut self.earlier.pieces, &mut self.last.pieces]).flatten();
        let prompts = self.run.prompts.iter_mut().filter_map(|prompt| prompt.step.as_mut());
        let endings = self.run.ended.iter_mut().map(|ended| &mut ended.step);
        for before in prompts.chain(endings).chain(pieces.map(|piece| &mut piece.step)) {
            *before = if *before < own { self.run.steps[*before].index } else { order.len() };
        }
        self.run.steps.sort_unstable_by_key(|step| step.index);
    }

    pub fn finish(mut self, omissions: Vec<Omission>) -> Result<Packed> {
        self.record_reply()?;
        let Self { mut run, mut recorder, .. } = self;
        let system = host::system_prompt(self.instructions, &self.project_instructions);
        run.system_prompt = recorder.optional_content(Json::String(system))?;
        run.model.identifier = recorder.inline(Json::String(self.models.join(", ")));
        let settings = self.settings.into_iter().filter(|(_, value)| !value.is_null());
        let settings = settings.map(|(name, value)| (name.into(), value)).collect();
        run.model.parameters = recorder.parameters(Json::Object(settings));
        run.environment.runtime = recorder.inline(Json::String(self.runtime));
        if !self.last.text.is_empty() {
            let (name, text) = (Json::String(RESPONSE.into()), Json::String(self.last.text));
            let response = recorder.artifact(name, text)?;
            let (prompts, content_ref) = (self.last.prompts, response.content_ref);
            run.said.push(Said { prompts, content_ref, pieces: self.last.pieces });
            run.outputs.push(response);
        }
        run.folder = recorder.inline(Json::String(run.folder));
        let is_rewound = self.turns.rewound(run.prompts.len());
        rewinds::set_aside(&mut run, &is_rewound, self.last.prompts);
        Ok(recorder.finish(run, omissions))
    }

    fn record_reply(&mut self) -> Result<()> {
        let SpokenText { prompts, text, pieces } = mem::take(&mut self.earlier);
        let content = self.recorder.optional_content(Json::String(text))?;
        self.run.replies.extend(content.map(|content_ref| Reply { prompts, content_ref }));
        self.run.said.extend(content.map(|content_ref| Said { prompts, content_ref, pieces }));
        Ok(())
    }
}

/// Arguments come as JSON in a string. What a model got wrong stays the string that it wrote.
pub fn arguments(value: Json) -> Json {
    match value {
        Json::String(text) if text.trim().is_empty() => Json::Null,
        Json::String(text) => Json::parse(&text).unwrap_or(Json::String(text)),
        parsed => parsed,
    }
}

/// Tells content blocks from a tool's own list of things that have a `type`.
fn is_blocks(value: &Json) -> bool {
    let is_block = |block: &Json| match block.get("type").as_str() {
        Some("text" | "input_text" | "output_text") => block.get("text").as_str().is_some(),
        Some("image" | "input_image" | "image_url") => {
            ["source", "image_url", "data"].iter().any(|key| !block.get(key).is_null())
        }
        _ => false,
    };
    matches!(value, Json::Array(blocks) if !blocks.is_empty() && blocks.iter().all(is_block))
}

/// The text of a message's content, which is a string or a list of blocks.
pub fn text_of(content: Json) -> String {
    match content {
        Json::Array(blocks) => blocks.into_iter().map(block_text).collect::<Vec<_>>().join("\n"),
        other => block_text(other),
    }
}

/// An image or a file stands as its hash: enough to tell that it changed.
pub fn block_text(mut block: Json) -> String {
    if block.get("text").as_str().is_some() {
        return block.take("text").into_text();
    }
    match block.get("type").as_str().map(str::to_owned) {
        Some(kind) => format!("[{kind} {}]", Digest::of(block.into_text()).short()),
        None => block.into_text(),
    }
}
