//! Copilot CLI's session log, `events.jsonl`.

use std::collections::HashMap;

use super::Result;
use super::calls::is_failure;
use super::conversation::{Answer, Call, Conversation, Expanded, arguments};
use crate::model::run::BRIEFING_MARK;
use crate::model::run::json::Json;
use crate::model::{TextHash, text_hash};

#[derive(Default)]
pub struct Reader {
    /// For the event of each prompt, the turn before it. A rewind names such an event.
    turn_before: HashMap<TextHash, Option<usize>>,
    /// The skills that the user has named. They are logged before the prompt that names them.
    named_skills: Vec<String>,
}

pub fn recognizes(record: &Json) -> bool {
    let kind = record.get("type").as_str();
    matches!(kind, Some("session.start" | "session.resume" | "user.message" | "assistant.message"))
        && record.get("data").is_object()
}

impl Reader {
    pub fn record(&mut self, talk: &mut Conversation, mut record: Json) -> Result<()> {
        let mut data = record.take("data");
        // A subagent's calls are steps of the run, but it talks to the agent and not to the user.
        let aside = !record.get("agentId").is_null() || !data.get("parentToolCallId").is_null();
        let text = data.take("content").into_text();
        let time = record.take("timestamp");
        match record.get("type").as_str().unwrap_or_default() {
            "session.start" | "session.resume" => {
                if let Some(version) = data.get("copilotVersion").as_str() {
                    talk.runtime = format!("copilot {version}");
                }
                talk.work_in(data.get("context").get("cwd").as_str());
                talk.use_model(data.get("selectedModel"));
                talk.settings.insert("reasoning_effort", data.take("reasoningEffort"));
            }
            "system.message" if !aside => talk.instruct(text),
            "user.message" if talk.hear_ask(&text) => {}
            "user.message" if !aside && is_typed(&data, &text) => {
                self.turn_before.insert(event_id(record.take("id")), talk.turns.current);
                let prompt = talk.prompts().len();
                talk.turns.begin(prompt);
                let is_queued = data.get("delivery").as_str() == Some("steering");
                talk.prompt(Json::Null, text, is_queued)?;
                for skill in self.named_skills.drain(..) {
                    talk.expand(Expanded::LatestPrompt, &skill)?;
                }
            }
            "assistant.message" => {
                if !aside {
                    talk.use_model(data.get("model"));
                    talk.say(data.take("messageId"), text)?;
                }
                if let Json::Array(requests) = data.take("toolRequests") {
                    for request in requests {
                        talk.call(call(request, &time))?;
                    }
                }
            }
            "tool.execution_complete" => drop(talk.answer(answer(data))?),
            "skill.invoked" if data.get("trigger").as_str() == Some("user-invoked") => {
                self.named_skills.push(text);
            }
            "skill.invoked" => {
                let invoker = invoker(talk);
                talk.expand(invoker, &text)?;
            }
            "system.notification" if has_ended(data.get("kind")) => {
                talk.end_task(&format!("{text}\n{}", data.take("kind").into_text()))?;
            }
            "session.snapshot_rewind" => {
                if let Some(&turn) = self.turn_before.get(&event_id(data.take("upToEventId"))) {
                    talk.turns.current = turn;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn event_id(id: Json) -> TextHash {
    text_hash("", &id.into_text())
}

/// The host names a `source` for what it says in the user's name.
fn is_typed(message: &Json, text: &str) -> bool {
    message.get("source").as_str().is_none_or(|source| source == "user")
        && !message.get("isAutopilotContinuation").is_true()
        && !text.starts_with(BRIEFING_MARK)
}

fn call(mut request: Json, time: &Json) -> Call {
    let (id, tool) = (request.take("toolCallId"), request.take("name"));
    let parameters = arguments(request.take("arguments"));
    Call { id, tool, parameters, time: time.clone(), failed: false }
}

fn answer(mut data: Json) -> Answer {
    let failed = is_failure(&data);
    let result = match data.take("result").take("content") {
        Json::Null => data.take("error").take("message"),
        content => content,
    };
    Answer { id: data.take("toolCallId"), tool: Json::Null, result, failed }
}

/// A skill is loaded by a call of the agent's, or named in a prompt.
fn invoker(talk: &mut Conversation) -> Expanded {
    /// The call is among those just made.
    const NEARBY_STEPS: usize = 64;
    let turn_start = talk.prompts().last().and_then(|prompt| prompt.step).unwrap_or(0);
    let mut latest = talk.steps()[turn_start..].iter().rev().take(NEARBY_STEPS);
    let waiting = latest.rfind(|step| step.tool == "skill" && step.expansions.is_empty());
    waiting.map_or(Expanded::LatestPrompt, |step| Expanded::Step(step.index))
}

fn has_ended(kind: &Json) -> bool {
    kind.get("type").as_str().is_some_and(|name| name.ends_with("_completed"))
}
