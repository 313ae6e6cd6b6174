//! Codex's rollouts. Their `event_msg` records only repeat the `response_item`s.

use super::Result;
use super::conversation::{Call, Conversation, arguments, text_of};
use super::recorder::Recorder;
use crate::model::run::json::Json;

/// Begins a message that Codex sends in the user's name, with the date and the folder.
const ENVIRONMENT_NOTICE: &str = "<environment_context>";

pub fn recognizes(record: &Json) -> bool {
    let kind = record.get("type").as_str();
    matches!(kind, Some("session_meta" | "turn_context" | "response_item"))
        && record.get("payload").is_object()
}

pub fn record(talk: &mut Conversation, recorder: &mut Recorder, mut record: Json) -> Result<()> {
    let mut payload = record.take("payload");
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
        Some("response_item") => item(talk, recorder, payload, record.take("timestamp"))?,
        _ => {}
    }
    Ok(())
}

fn item(
    talk: &mut Conversation,
    recorder: &mut Recorder,
    mut item: Json,
    time: Json,
) -> Result<()> {
    let kind = item.take("type").into_text();
    if let Some(built_in) = kind.strip_suffix("_call") {
        let tool = match item.take("name") {
            Json::Null => Json::String(built_in.into()),
            name => name,
        };
        let parameters = match item.take_any(&["input", "action"]) {
            Json::Null => arguments(item.take("arguments")),
            text @ Json::String(_) => Json::Object(vec![("input".into(), text)]),
            action => action,
        };
        talk.call(
            recorder,
            Call { id: item.take_any(&["call_id", "id"]), tool, parameters, time },
        )?;
    } else if kind.ends_with("_output") {
        talk.answer(recorder, item.take("call_id"), item.take_any(&["output", "tools"]))?;
    } else if kind == "message" {
        let text = text_of(item.take("content"));
        match item.get("role").as_str() {
            Some("user") if !text.starts_with(ENVIRONMENT_NOTICE) => talk.prompt(recorder, text)?,
            Some("assistant") => talk.say(Json::Null, text),
            Some("system" | "developer") => talk.instruct(text),
            _ => {}
        }
    }
    Ok(())
}
