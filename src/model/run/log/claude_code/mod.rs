//! Claude Code's transcripts. Cursor's have the same shape, with `role` in place of `type`.

mod queue;
mod replays;

use std::collections::VecDeque;

use queue::Queue;
use replays::Replays;

use super::conversation::Conversation;
use super::recorder::Recorder;
use super::{Result, blocks, messages};
use crate::model::run::json::Json;

/// The model named on notices that the client wrote in the agent's place.
const NO_MODEL: &str = "<synthetic>";

#[derive(Default)]
pub struct Reader {
    /// Whether the transcript is a subagent's own, as its first message tells.
    of_subagent: Option<bool>,
    replays: Replays,
    queue: Queue,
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
    pub fn record(
        &mut self,
        talk: &mut Conversation,
        recorder: &mut Recorder,
        mut record: Json,
    ) -> Result<()> {
        if self.replays.is_known(&record) {
            talk.note_replay();
            return Ok(());
        }
        // A subagent's calls are steps of the run, but it talks to the agent and not to the user.
        let sidechain = record.get("isSidechain").is_true();
        let aside = talk.is_subagents
            || !record.get("parent_tool_use_id").is_null()
            || sidechain && self.of_subagent == Some(false);
        let Some(from_user) = is_from_user(&record) else {
            let queued = (!aside).then(|| self.queue.delivered(record)).flatten();
            return queued.map_or(Ok(()), |text| prompt(talk, recorder, &text, true));
        };
        self.of_subagent.get_or_insert(sidechain);
        if let Some(version) = record.get("version").as_str().filter(|_| !talk.is_subagents) {
            talk.runtime = format!("claude-code {version}");
        }

        let mut message = record.take("message");
        let content =
            blocks::read(talk, recorder, message.take("content"), record.get("timestamp"))?;
        messages::record_calls(
            talk,
            recorder,
            messages::calls(&mut message)?,
            record.get("timestamp"),
        )?;
        let subagent = record.get("toolUseResult").get("agentId").as_str();
        self.subagents.extend(subagent.map(str::to_owned).zip(content.answered));

        let by_client = ["isMeta", "isCompactSummary"].iter().any(|key| record.get(key).is_true())
            || message.get("model").as_str() == Some(NO_MODEL);
        if aside || by_client {
            return Ok(());
        }
        talk.use_model(message.get("model"));
        match content.text {
            Some(text) if from_user => prompt(talk, recorder, &text, false),
            Some(text) => talk.say(recorder, message.take("id"), text),
            None => Ok(()),
        }
    }
}

fn prompt(
    talk: &mut Conversation,
    recorder: &mut Recorder,
    text: &str,
    indirect: bool,
) -> Result<()> {
    talk.typed(text).map_or(Ok(()), |typed| talk.prompt(recorder, Json::Null, typed, indirect))
}
