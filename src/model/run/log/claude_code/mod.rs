//! Claude Code's transcripts. Cursor's have the same shape, with `role` in place of `type`.

mod ancestry;
mod queue;
mod replays;

use std::collections::VecDeque;

use ancestry::Ancestry;
use queue::Queue;
use replays::Replays;

use super::conversation::{Conversation, Expanded, text_of};
use super::{Result, blocks, messages};
use crate::model::run::host::{self, UserMessage};
use crate::model::run::json::Json;

/// The model named on notices that the client wrote in the agent's place.
const NO_MODEL: &str = "<synthetic>";
/// The tools whose result is followed by the text that they expand to.
const EXPANDING_TOOLS: [&str; 2] = ["Skill", "SlashCommand"];

#[derive(Default)]
pub struct Reader {
    /// Whether the transcript is a subagent's own, as its first message tells.
    of_subagent: Option<bool>,
    replays: Replays,
    queue: Queue,
    ancestry: Ancestry,
    /// What the client's next messages are the expansion of.
    expanding: Option<Expanded>,
    /// Each subagent that has been named, with the step that started it.
    pub subagents: VecDeque<(String, usize)>,
}

pub fn recognizes(record: &Json) -> bool {
    record.get("message").is_object() && is_from_user(record).is_some()
}

fn is_from_user(record: &Json) -> Option<bool> {
    match record.get("type").as_str().or(record.get("role").as_str())? {
        "user" => Some(true),
        "assistant" => Some(false),
        _ => None,
    }
}

impl Reader {
    pub fn record(&mut self, talk: &mut Conversation, mut record: Json) -> Result<()> {
        if self.replays.is_known(&record) {
            talk.note_replay();
            return Ok(());
        }
        // A subagent's calls are steps of the run, but it talks to the agent and not to the user.
        let sidechain = record.get("isSidechain").is_true();
        let aside = talk.is_subagents
            || !record.get("parent_tool_use_id").is_null()
            || sidechain && self.of_subagent == Some(false);
        let is_prompt = self.read(talk, &mut record, aside)?;
        if is_prompt && !sidechain {
            let prompt = talk.prompts().len() - 1;
            self.ancestry.add_prompt(&record, prompt, &mut talk.turns);
        } else if !aside {
            self.ancestry.add(&record, &talk.turns);
        }
        Ok(())
    }

    /// Says whether the record was a prompt that begins a turn.
    fn read(&mut self, talk: &mut Conversation, record: &mut Json, aside: bool) -> Result<bool> {
        let Some(from_user) = is_from_user(record) else {
            talk.end_tasks(&notice(record))?;
            if let Some(text) = (!aside).then(|| self.queue.delivered(record)).flatten() {
                prompt(talk, &text, true)?;
            }
            return Ok(false);
        };
        self.of_subagent.get_or_insert(record.get("isSidechain").is_true());
        if let Some(version) = record.get("version").as_str().filter(|_| !talk.is_subagents) {
            talk.runtime = format!("claude-code {version}");
        }

        let mut message = record.take("message");
        let time = record.get("timestamp");
        let content = blocks::read(talk, message.take("content"), time)?;
        messages::record_calls(talk, messages::calls(&mut message)?, time)?;
        let subagent = record.get("toolUseResult").get("agentId").as_str();
        self.subagents.extend(subagent.map(str::to_owned).zip(content.answered));

        let expands = |&step: &usize| EXPANDING_TOOLS.contains(&talk.steps()[step].name());
        if let Some(step) = content.answered.filter(expands) {
            self.expanding = Some(Expanded::Step(step));
        } else if !from_user {
            self.expanding = None;
        }
        if let Some(text) = content.spoken.as_ref().map(|it| &it.text).filter(|_| from_user) {
            talk.end_tasks(text)?;
            talk.hear_ask(text);
            if let Some(expanded) = self.expanding
                && record.get("isMeta").is_true()
                && UserMessage::of(text).typed.is_some()
            {
                talk.expand(expanded, text)?;
            }
        }

        let by_client = ["isMeta", "isCompactSummary"].iter().any(|key| record.get(key).is_true())
            || message.get("model").as_str() == Some(NO_MODEL);
        if aside || by_client {
            return Ok(false);
        }
        talk.use_model(message.get("model"));
        match content.spoken {
            Some(spoken) if from_user => {
                let text = spoken.text;
                let is_prompt = prompt(talk, &text, false)?;
                if is_prompt {
                    self.expanding = host::is_command(&text).then_some(Expanded::LatestPrompt);
                }
                Ok(is_prompt)
            }
            Some(spoken) => talk.say_among_calls(message.take("id"), spoken).map(|()| false),
            None => Ok(false),
        }
    }
}

/// The text of a record that is no message. A task's ending is queued, attached, or both.
fn notice(record: &Json) -> String {
    if record.get("subtype").as_str() == Some("task_notification") {
        // The streamed output has the same notice in fields.
        let field = |key| record.get(key).as_str().unwrap_or_default();
        return host::task_ending(field("task_id"), field("status"), field("summary"));
    }
    let queued = record.get("operation").as_str().map(|_| record.get("content"));
    text_of(queued.unwrap_or(record.get("attachment").get("prompt")).clone())
}

/// Says whether a person typed any of the text.
fn prompt(talk: &mut Conversation, text: &str, indirect: bool) -> Result<bool> {
    let Some(typed) = talk.typed(text) else { return Ok(false) };
    talk.prompt(Json::Null, typed, indirect).map(|()| true)
}
