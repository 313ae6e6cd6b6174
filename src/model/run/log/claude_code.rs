//! Claude Code's transcripts. Cursor's have the same shape, with `role` in place of `type`.

use super::conversation::Conversation;
use super::recorder::Recorder;
use super::{Result, messages};
use crate::model::run::json::Json;

/// The model named on notices that the client wrote in the agent's place.
const NO_MODEL: &str = "<synthetic>";

#[derive(Default)]
pub struct Reader {
    /// Whether the transcript is a subagent's own, as its first message tells.
    of_subagent: Option<bool>,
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
        let Some(from_user) = is_from_user(&record) else { return Ok(()) };
        if let Some(version) = record.get("version").as_str() {
            talk.runtime = format!("claude-code {version}");
        }
        let mut message = record.take("message");
        let text =
            messages::blocks(talk, recorder, message.take("content"), record.get("timestamp"))?;

        // A subagent's calls are steps of the run, but it talks to the agent and not to the user.
        let sidechain = record.get("isSidechain").is_true();
        let aside = sidechain != *self.of_subagent.get_or_insert(sidechain) && sidechain;
        let by_client = ["isMeta", "isCompactSummary"].iter().any(|key| record.get(key).is_true())
            || message.get("model").as_str() == Some(NO_MODEL);
        if aside || by_client {
            return Ok(());
        }
        talk.use_model(message.get("model"));
        match text {
            Some(text) if from_user => talk.prompt(recorder, text)?,
            Some(text) => talk.say(message.take("id"), text),
            None => {}
        }
        Ok(())
    }
}
