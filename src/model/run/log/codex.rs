//! Codex's rollouts.

use super::Result;
use super::calls::is_failure;
use super::conversation::{Answer, Call, Conversation, Expanded, arguments, text_of};
use crate::model::run::host;
use crate::model::run::json::Json;
use crate::model::run::manifest::NAMESPACE;

/// A prompt is written as a message, as an event, or as both in either order.
#[derive(Default)]
pub struct Reader {
    /// Since the agent last did anything, how many more were messages than events.
    unmatched: isize,
}

pub fn recognizes(record: &Json) -> bool {
    let kind = record.get("type").as_str();
    matches!(kind, Some("session_meta" | "turn_context" | "response_item" | "event_msg"))
        && record.get("payload").is_object()
        || !record.get("record_type").is_null()
}

/// OpenAI's Responses API lists these among the messages.
pub fn is_bare_item(record: &Json) -> bool {
    let kind = record.get("type").as_str().unwrap_or_default();
    kind == "reasoning" || kind.ends_with("_call") || kind.ends_with("_call_output")
}

impl Reader {
    pub fn record(&mut self, talk: &mut Conversation, mut record: Json) -> Result<()> {
        let (mut payload, time) = (record.take("payload"), record.take("timestamp"));
        if matches!(record.get("type").as_str(), Some("session_meta" | "turn_context")) {
            talk.work_in(payload.get("cwd").as_str());
        }
        match record.get("type").as_str() {
            Some("session_meta") => {
                if let Some(version) = payload.get("cli_version").as_str() {
                    talk.runtime = format!("codex {version}");
                }
                talk.instruct(text_of(payload.take_any(&["base_instructions", "instructions"])));
            }
            Some("turn_context") => {
                talk.use_model(payload.get("model"));
                talk.settings.insert("reasoning_effort", payload.take("effort"));
            }
            Some("event_msg") => self.event(talk, payload)?,
            Some("response_item") => self.item(talk, payload, time)?,
            // The first rollouts had their items in no wrapper.
            Some(_) if payload.is_null() => self.item(talk, record, time)?,
            _ => {}
        }
        Ok(())
    }

    fn event(&mut self, talk: &mut Conversation, mut event: Json) -> Result<()> {
        match event.take("type").as_str() {
            Some("user_message") => {
                self.prompt(talk, &event.take("message").into_text(), true)?;
            }
            Some("thread_rolled_back") => {
                self.unmatched = 0;
                talk.turns.roll_back(event.take("num_turns").into_text().parse().unwrap_or(0));
            }
            // A result has no error flag, but the event that comes before it has.
            Some("exec_command_end" | "patch_apply_end" | "mcp_tool_call_end") => {
                let result = event.get("result");
                if is_failure(&event)
                    || is_failure(result.get("Ok"))
                    || !result.get("Err").is_null()
                {
                    talk.fail(&event.take("call_id").into_text());
                }
            }
            Some("item_completed") if is_failure(event.get("item")) => {
                match event.take("item").take("id").into_text() {
                    // A call that a script makes has an id of its own.
                    id if id.starts_with("exec-") => talk.fail_script(),
                    id => talk.fail(&id),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn item(&mut self, talk: &mut Conversation, mut item: Json, time: Json) -> Result<()> {
        if item.get("type").as_str() != Some("message") {
            self.unmatched = 0;
            return call_or_result(talk, item, time);
        }
        let text = text_of(item.take("content"));
        match item.get("role").as_str() {
            Some("user") => {
                self.prompt(talk, &text, false)?;
                talk.work_in(host::stated_folder(&text));
                talk.end_tasks(&text)?;
                talk.hear_ask(&text);
                for skill in host::skills(&text) {
                    talk.expand(Expanded::LatestPrompt, skill)?;
                }
            }
            Some("assistant") => {
                self.unmatched = 0;
                talk.say(Json::Null, text)?;
            }
            Some("system" | "developer") => talk.instruct(text),
            _ => {}
        }
        Ok(())
    }

    fn prompt(&mut self, talk: &mut Conversation, text: &str, is_event: bool) -> Result<()> {
        let Some(typed) = talk.typed(text) else { return Ok(()) };
        let unmatched = self.unmatched;
        self.unmatched += if is_event { -1 } else { 1 };
        if is_event && unmatched > 0 {
            return Ok(());
        }
        talk.prompt(Json::Null, typed, is_event || text.starts_with("<environment_context>"))?;
        if !is_event && unmatched < 0 {
            // The message takes its event's place, since it also has the images.
            let prompts = talk.prompts();
            prompts.swap_remove(prompts.len() - 1 - unmatched.unsigned_abs());
        } else {
            let prompt = talk.prompts().len() - 1;
            talk.turns.begin(prompt);
        }
        Ok(())
    }
}

pub fn call_or_result(talk: &mut Conversation, mut item: Json, time: Json) -> Result<()> {
    let (failed, kind) = (is_failure(&item), item.take("type").into_text());
    if let Some(built_in) = kind.strip_suffix("_call") {
        let name = item.take("name").as_str().unwrap_or(built_in).to_owned();
        let tool = Json::String(match item.take_any(&["namespace", "server_label"]).as_str() {
            None | Some("" | "functions") => name,
            Some(namespace) => format!("{namespace}{NAMESPACE}{name}"),
        });
        let parameters =
            match item.take_any(&["input", "action", "actions", "operation", "code", "queries"]) {
                Json::Null => arguments(item.take("arguments")),
                action if action.is_object() => action,
                other => Json::Object(vec![("input".into(), other)]),
            };
        let id = item.take_any(&["call_id", "id"]);
        let result = item.take_any(&["output", "outputs", "results", "error"]);
        talk.answered_call(Call { id, tool, parameters, time, failed }, result)?;
    } else if kind.ends_with("_output") {
        let (id, result) = (item.take("call_id"), item.take_any(&["output", "tools"]));
        talk.answer(Answer { id, tool: item.take("name"), result, failed })?;
    }
    Ok(())
}
