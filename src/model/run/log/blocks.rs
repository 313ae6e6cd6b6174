//! The parts of a message, in the shapes of Anthropic, Vercel's AI SDK, Gemini and Bedrock.

use super::calls::is_failure;
use super::conversation::{Answer, Call, Conversation, SpokenText, arguments, block_text};
use super::{LogError, Result};
use crate::model::run::json::Json;

const ID: [&str; 4] = ["tool_use_id", "toolUseId", "toolCallId", "id"];
const NAME: [&str; 2] = ["toolName", "name"];
const RESULT_WRAPPERS: [&str; 3] = ["toolResult", "functionResponse", "function_response"];

#[derive(Default)]
pub struct Content {
    /// Of all but the calls and results.
    pub spoken: Option<SpokenText>,
    /// The last step that got a result.
    pub answered: Option<usize>,
}

impl Content {
    pub fn text(self) -> Option<String> {
        self.spoken.map(|spoken| spoken.text)
    }
}

/// What one block of a message's content is.
enum BlockKind {
    Call,
    Result,
    /// A call that may have its result in it.
    Both,
    Unspoken,
    Other,
}

/// Records the calls and results among a message's blocks.
pub fn read(talk: &mut Conversation, content: Json, time: &Json) -> Result<Content> {
    let blocks = match content {
        Json::Null => Vec::new(),
        Json::Array(blocks) => blocks,
        only => vec![only],
    };
    let (mut spoken, mut answered) = (None::<SpokenText>, None);
    for block in blocks {
        let (part, mut block) = classify(block)?;
        if matches!(part, BlockKind::Other | BlockKind::Unspoken) {
            if matches!(part, BlockKind::Other) {
                let text = SpokenText::at(talk.steps().len(), block_text(block));
                spoken.get_or_insert_default().append(text);
            }
            continue;
        }
        let failed = is_failure(&block);
        let (id, tool) = (block.take_any(&ID), block.take_any(&NAME));
        if !matches!(part, BlockKind::Result) {
            let parameters = match block.take("input") {
                Json::Null => arguments(block.take_any(&["args", "arguments"])),
                input => input,
            };
            talk.call(Call {
                id: id.clone(),
                tool: tool.clone(),
                parameters,
                time: time.clone(),
                failed,
            })?;
        }
        let result =
            block.take_any(&["content", "output", "result", "response", "errorText", "error"]);
        if matches!(part, BlockKind::Result) || matches!(part, BlockKind::Both) && !result.is_null()
        {
            answered = talk.answer(Answer { id, tool, result, failed })?.or(answered);
        }
    }
    Ok(Content { spoken, answered })
}

/// Whether a tool's message holds results in blocks, rather than being one result.
pub fn are_results(content: &Json) -> bool {
    let is_result = |block: &Json| {
        matches!(
            block.get("type").as_str(),
            Some("tool-result" | "tool-error" | "tool-approval-response" | "tool_result")
        ) || RESULT_WRAPPERS.iter().any(|key| block.get(key).is_object())
    };
    matches!(content, Json::Array(blocks) if blocks.iter().any(is_result))
}

/// What a block is, and the object that has its fields.
fn classify(mut block: Json) -> Result<(BlockKind, Json)> {
    let wrappers = [
        (BlockKind::Call, &["toolUse", "functionCall", "function_call"][..]),
        (BlockKind::Result, &RESULT_WRAPPERS),
        (BlockKind::Both, &["toolInvocation"]),
        (BlockKind::Unspoken, &["reasoningContent", "cachePoint"]),
    ];
    for (part, keys) in wrappers {
        if keys.iter().any(|key| block.get(key).is_object()) {
            return Ok((part, block.take_any(keys)));
        }
    }
    let kind = block.get("type").as_str().unwrap_or_default().to_owned();
    let part = match kind.as_str() {
        "tool-call" | "tool_call" | "function_call" => BlockKind::Call,
        "tool-result" | "tool-error" => BlockKind::Result,
        "dynamic-tool" => BlockKind::Both,
        "thinking"
        | "redacted_thinking"
        | "reasoning"
        | "step-start"
        | "tool-approval-request"
        | "tool-approval-response" => BlockKind::Unspoken,
        _ if kind.ends_with("tool_use") => BlockKind::Call,
        _ if kind.ends_with("tool_result") => BlockKind::Result,
        _ if block.get("thought").is_true() => BlockKind::Unspoken,
        _ if block.get("text").as_str().is_some() => BlockKind::Other,
        // The SDK's own chats name the tool in the type.
        _ if let (Some(name), Json::Object(fields)) = (kind.strip_prefix("tool-"), &mut block) => {
            fields.push(("toolName".into(), Json::String(name.into())));
            BlockKind::Both
        }
        "" if !block.get("toolCallId").is_null() => BlockKind::Both,
        _ if is_about_calls(&kind) && kind != "tool_reference" => {
            return Err(not_understood(&kind));
        }
        _ => BlockKind::Other,
    };
    Ok((part, block))
}

pub fn is_about_calls(name: &str) -> bool {
    ["tool", "function", "call"].iter().any(|word| name.to_lowercase().contains(word))
}

pub fn not_understood(name: &str) -> LogError {
    LogError::new(format!(
        "{:?} seems to hold tool calls, in a shape that is not known",
        format!("{name:.40}")
    ))
}
