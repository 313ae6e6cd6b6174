//! Chat messages, with calls beside their content or among its blocks.

use super::calls::is_failure;
use super::conversation::{Answer, Call, Conversation, SpokenText, arguments, text_of};
use super::{LogError, Result, blocks, codex};
use crate::model::run::json::Json;

/// The fields under which an object may hold its messages.
pub const LISTS: [&str; 3] = ["messages", "traj", "contents"];

const SETTINGS: [&str; 9] = [
    "temperature",
    "top_p",
    "top_k",
    "seed",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
    "generationConfig",
    "inferenceConfig",
];

pub fn message(talk: &mut Conversation, mut message: Json) -> Result<()> {
    let role = match message.take("role") {
        Json::String(role) => role.trim().to_ascii_lowercase(),
        // Gemini's default.
        _ if !message.get("parts").is_null() => "user".into(),
        _ if codex::is_bare_item(&message) => {
            return codex::call_or_result(talk, message, Json::Null);
        }
        _ if LISTS.iter().any(|list| !message.get(list).is_null()) => {
            return Err(LogError::new("this is a list of runs; pack them one at a time"));
        }
        _ => return Err(LogError::new("expected a message with a \"role\"")),
    };
    let has_parts = !message.get("parts").is_null();
    let (content, time) =
        (message.take_any(&["parts", "content", "text", "message"]), message.take("timestamp"));
    let (calls, id) = (calls(&mut message)?, message.take_any(&["tool_call_id", "toolCallId"]));
    // The SDK repeats these in the parts, where there are any.
    let invocations =
        Some(message.take("toolInvocations")).filter(|_| !has_parts).unwrap_or_default();

    // Frameworks name the roles in their own ways, but no call or result may be lost for that.
    match role.as_str() {
        _ if !calls.is_empty() => {}
        _ if id.as_str().is_some_and(|id| !id.is_empty())
            || ["tool", "function"].contains(&role.as_str()) =>
        {
            if blocks::are_results(&content) {
                return blocks::read(talk, content, &time).map(drop);
            }
            let tool = message.take_any(&["name", "tool_name"]);
            let answer = Answer { id, tool, result: content, failed: is_failure(&message) };
            return talk.answer(answer).map(drop);
        }
        "system" | "developer" => {
            talk.instruct(text_of(content));
            return Ok(());
        }
        "assistant" | "ai" | "model" | "agent" => {}
        other => {
            let is_user = ["user", "human"].contains(&other);
            let role = if is_user { Json::Null } else { Json::String(other.into()) };
            check_understood(&message, content.is_null())?;
            let text = blocks::read(talk, content, &time)?.text();
            return text.map_or(Ok(()), |text| talk.prompt(role, text, !is_user));
        }
    }
    check_understood(&message, content.is_null() && calls.is_empty() && invocations.is_null())?;
    talk.use_model(message.get("model"));
    let mut spoken = blocks::read(talk, content, &time)?.spoken.unwrap_or_default();
    if !invocations.is_null() {
        // The SDK adds the answer to the message that has the calls, once they have their results.
        blocks::read(talk, invocations, &time)?;
        spoken = SpokenText::at(talk.steps().len(), spoken.text);
    }
    talk.say_among_calls(Json::Null, spoken)?;
    record_calls(talk, calls, &time)
}

/// Refuses a message whose calls, or whose only text, are among the fields that were not taken.
fn check_understood(rest: &Json, is_empty: bool) -> Result<()> {
    const LABELS: [&str; 9] = [
        "id",
        "type",
        "name",
        "model",
        "status",
        "finish_reason",
        "stop_reason",
        "reasoning",
        "reasoning_content",
    ];
    let Json::Object(fields) = rest else { return Ok(()) };
    for (key, value) in fields {
        let is_filled = matches!(value, Json::Array(items) if items.iter().any(Json::is_object))
            || matches!(value, Json::Object(fields) if !fields.is_empty());
        if is_filled && blocks::is_about_calls(key) && key != "tools" {
            return Err(blocks::not_understood(key));
        } else if is_empty
            && !LABELS.contains(&key.as_str())
            && (is_filled || value.as_str().is_some_and(|text| !text.is_empty()))
        {
            return Err(LogError::new(format!(
                "a message has no \"content\", but has {:?}",
                format!("{key:.40}")
            )));
        }
    }
    Ok(())
}

/// A log with none of the known lists would be packed as empty.
pub fn refuse_unread_list(log: &Json) -> Result<()> {
    let Json::Object(fields) = log else { return Ok(()) };
    let is_list =
        |value: &Json| matches!(value, Json::Array(items) if items.iter().any(Json::is_object));
    match fields.iter().find(|(key, value)| key != "tools" && is_list(value)) {
        Some((key, _)) => Err(LogError::new(format!(
            "$: found no \"steps\" and no \"messages\", but {:?}",
            format!("{key:.40}")
        ))),
        None => Ok(()),
    }
}

pub fn calls(message: &mut Json) -> Result<Vec<Json>> {
    // LangChain keeps the provider's own form there, and in `tool_calls` may have a copy or nothing.
    let mut original = message.take("additional_kwargs");
    let own = own_calls(message)?;
    if own.is_empty() { own_calls(&mut original) } else { Ok(own) }
}

fn own_calls(message: &mut Json) -> Result<Vec<Json>> {
    match (message.take_any(&["tool_calls", "toolCalls"]), message.take("function_call")) {
        (Json::Array(calls), _) if !calls.is_empty() => Ok(calls),
        (Json::Null | Json::Array(_), Json::Null) => Ok(Vec::new()),
        (Json::Null | Json::Array(_), only) => Ok(vec![only]),
        _ => Err(LogError::new("expected a list in \"tool_calls\"")),
    }
}

pub fn record_calls(talk: &mut Conversation, calls: Vec<Json>, time: &Json) -> Result<()> {
    for mut call in calls {
        let failed = is_failure(&call);
        let (id, result) = (call.take_any(&["id", "toolCallId"]), call.take("result"));
        let inner = call.take_any(&["function", "custom"]);
        let mut function = if inner.is_object() { inner } else { call };
        let parameters =
            arguments(function.take_any(&["arguments", "args", "input", "parameters"]));
        let tool = function.take_any(&["name", "toolName"]);
        talk.answered_call(Call { id, tool, parameters, time: time.clone(), failed }, result)?;
    }
    Ok(())
}

/// Takes what a saved request says beside its messages, and the reply if that was saved with it.
pub fn request(talk: &mut Conversation, mut request: Json) -> Result<()> {
    const SYSTEM: [&str; 5] =
        ["system", "system_prompt", "systemInstruction", "system_instruction", "instructions"];
    if let Json::Array(choices) = request.take("choices") {
        let reply = choices.into_iter().next().map(|mut choice| choice.take("message"));
        reply.filter(Json::is_object).map_or(Ok(()), |reply| message(talk, reply))?;
    }
    talk.use_model(&request.take_any(&["model", "modelId"]));
    let mut system = match request.take_any(&SYSTEM) {
        Json::Null => request.take("config").take_any(&SYSTEM),
        system => system,
    };
    talk.instruct(text_of(if system.get("parts").is_null() {
        system
    } else {
        system.take("parts")
    }));
    talk.settings.extend(SETTINGS.map(|name| (name, request.take(name))));
    Ok(())
}
