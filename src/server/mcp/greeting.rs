//! An older client names itself only in `initialize`. So it gets a session id that holds its name
//! and a name for its run, and sends that with every request. The server keeps nothing.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::server::http::body::SMALL_BODY_BYTES;
use crate::server::secret;
use crate::tools::Declared;

/// `None` unless the message is an `initialize`.
pub fn session_for(message: &[u8]) -> Option<String> {
    let message: Value =
        serde_json::from_slice(message.get(..message.len().min(SMALL_BODY_BYTES))?).ok()?;
    let name = message["params"]["clientInfo"]["name"]
        .as_str()
        .filter(|_| message["method"] == "initialize")?;
    let name = format!("{name:.100}");
    Some(format!("run-{}.{}", secret::random_hex(6), utf8_percent_encode(&name, NON_ALPHANUMERIC)))
}

pub fn recall(session: &str) -> Declared {
    let Some((run, name)) = session.split_once('.') else { return Declared::default() };
    let name = percent_decode_str(name).decode_utf8_lossy().into_owned();
    Declared { agent: Some(name).filter(|name| !name.trim().is_empty()), run: Some(run.into()) }
}
