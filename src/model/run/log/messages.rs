//! Chat messages, with calls as `tool_calls` or as `tool_use` blocks.

use super::conversation::{Call, Conversation, arguments, text_of};
use super::recorder::Recorder;
use super::{LogError, Result};
use crate::model::run::json::Json;

/// The fields under which an object may hold its messages.
pub const LISTS: [&str; 2] = ["messages", "traj"];

const SETTINGS: [&str; 7] = [
    "temperature",
    "top_p",
    "top_k",
    "seed",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
];

pub fn message(talk: &mut Conversation, recorder: &mut Recorder, mut message: Json) -> Result<()> {
    let Json::String(role) = message.take("role") else {
        let is_run = LISTS.iter().any(|list| !message.get(list).is_null());
        return Err(LogError::new(if is_run {
            "this is a list of runs; pack them one at a time"
        } else {
            "expected a message with a \"role\""
        }));
    };
    let (content, time) = (message.take("content"), message.take("timestamp"));
    // Frameworks name the roles in their own ways, but no call or result may be lost for that.
    let role = match (message.get("tool_calls"), message.get("tool_call_id")) {
        (Json::Array(calls), _) if !calls.is_empty() => "assistant".into(),
        (_, Json::String(id)) if !id.is_empty() => "tool".into(),
        _ => role.trim().to_ascii_lowercase(),
    };
    match role.as_str() {
        "system" | "developer" => talk.instruct(text_of(content)),
        "user" | "human" => {
            if let Some(text) = blocks(talk, recorder, content, &time)? {
                talk.prompt(recorder, text)?;
            }
        }
        "assistant" | "ai" | "model" | "agent" => {
            talk.use_model(message.get("model"));
            let text = blocks(talk, recorder, content, &time)?;
            talk.say(Json::Null, text.unwrap_or_default());
            for call in calls(&mut message)? {
                talk.call(recorder, function_call(call, time.clone()))?;
            }
        }
        "tool" | "function" => talk.answer(recorder, message.take("tool_call_id"), content)?,
        _ => {}
    }
    Ok(())
}

fn calls(message: &mut Json) -> Result<Vec<Json>> {
    match (message.take("tool_calls"), message.take("function_call")) {
        (Json::Array(calls), _) if !calls.is_empty() => Ok(calls),
        (Json::Null | Json::Array(_), Json::Null) => Ok(Vec::new()),
        (Json::Null | Json::Array(_), only) => Ok(vec![only]),
        _ => Err(LogError::new("expected a list in \"tool_calls\"")),
    }
}

fn function_call(mut call: Json, time: Json) -> Call {
    let id = call.take("id");
    let inner = call.take_any(&["function", "custom"]);
    let mut function = if inner.is_object() { inner } else { call };
    let parameters = arguments(function.take_any(&["arguments", "args", "input"]));
    Call { id, tool: function.take("name"), parameters, time }
}

/// Records the calls and results among a message's blocks, and returns the text of the rest.
pub fn blocks(
    talk: &mut Conversation,
    recorder: &mut Recorder,
    content: Json,
    time: &Json,
) -> Result<Option<String>> {
    let blocks = match content {
        Json::Null => Vec::new(),
        Json::Array(blocks) => blocks,
        only => vec![only],
    };
    let mut rest = Vec::new();
    for mut block in blocks {
        match block.get("type").as_str().unwrap_or_default() {
            kind if kind.ends_with("tool_use") => {
                let (id, tool) = (block.take("id"), block.take("name"));
                let call = Call { id, tool, parameters: block.take("input"), time: time.clone() };
                talk.call(recorder, call)?;
            }
            kind if kind.ends_with("tool_result") => {
                talk.answer(recorder, block.take("tool_use_id"), block.take("content"))?;
            }
            "thinking" | "redacted_thinking" | "reasoning" => {}
            _ => rest.push(block),
        }
    }
    Ok((!rest.is_empty()).then(|| text_of(Json::Array(rest))))
}

/// Takes what a saved request says beside its messages.
pub fn request(talk: &mut Conversation, mut request: Json) {
    talk.use_model(request.get("model"));
    talk.instruct(text_of(request.take_any(&["system", "system_prompt"])));
    talk.settings.extend(SETTINGS.map(|name| (name, request.take(name))));
}
