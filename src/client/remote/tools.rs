//! A repo's own tools, which the server offers over MCP.

use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::Remote;
use crate::client::error::{Error, Result};
use crate::model::api::VERSION;
use crate::tools::Declared;

pub struct ToolReply {
    pub text: String,
    pub is_error: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Message {
    Answered { result: Answer },
    Refused { error: Fault },
}

#[derive(Deserialize)]
struct Answer {
    content: Vec<Block>,
    #[serde(default, rename = "isError")]
    is_error: bool,
}

#[derive(Deserialize)]
struct Block {
    text: String,
}

#[derive(Deserialize)]
struct Fault {
    message: String,
}

impl Remote {
    /// The server keeps no session, so one message is the whole exchange.
    pub fn call_tool(
        &self,
        name: &str,
        arguments: &JsonObject,
        Declared { agent, run }: &Declared,
    ) -> Result<ToolReply> {
        let client = json!({"name": agent, "version": VERSION});
        let meta = json!({"io.modelcontextprotocol/clientInfo": client, "sessionId": run});
        let params = json!({"name": name, "arguments": arguments, "_meta": meta});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        // The protocol's own errors may come with this status.
        match self.call("call tool", Method::POST, "mcp").body(&request)?.accept(400).json()? {
            Message::Answered { result: Answer { content, is_error } } => {
                Ok(ToolReply { text: content.into_iter().map(|it| it.text).collect(), is_error })
            }
            Message::Refused { error } => Err(Error::refused(error.message)),
        }
    }
}
