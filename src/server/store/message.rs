//! The trailers that end every commit message written by ctxd.
//!
//! ```text
//! the user's message
//!
//! Ctx-Format: 1
//! Ctx-Push: 9f2c41d07be5
//! Ctx-Moved: ["wiki/old.md","wiki/new.md"]
//! ```
//!
//! The last paragraph is always ours and only it is read, so a message cannot forge a move.

use crate::model::PagePath;
use crate::server::error::{Error, Result};

pub const COMMITTER_NAME: &str = "ctxd";
pub const COMMITTER_EMAIL: &str = "ctxd@ctx-sync.invalid";

const FORMAT: u32 = 1;
const FORMAT_KEY: &str = "Ctx-Format: ";
const PUSH_KEY: &str = "Ctx-Push: ";
const MOVED_KEY: &str = "Ctx-Moved: ";

/// From where, to where.
pub type Move = (PagePath, PagePath);

pub struct Trailers {
    pub push_id: Option<String>,
    pub moves: Vec<Move>,
}

pub fn compose<'a>(
    message: &str,
    push_id: Option<&str>,
    moves: impl Iterator<Item = (&'a PagePath, &'a PagePath)>,
) -> String {
    let mut text = format!("{message}\n\n{FORMAT_KEY}{FORMAT}\n");
    text.extend(push_id.map(|id| format!("{PUSH_KEY}{id}\n")));
    for (from, to) in moves {
        text += &format!("{MOVED_KEY}{}\n", serde_json::json!([from.as_str(), to.as_str()]));
    }
    text
}

/// `None` if ctxd did not write the commit.
pub fn trailers(commit: &git2::Commit<'_>) -> Result<Option<Trailers>> {
    if commit.committer().email_bytes() != COMMITTER_EMAIL.as_bytes() {
        return Ok(None);
    }
    let message = String::from_utf8_lossy(commit.message_bytes());
    let mut trailers = message.rsplit("\n\n").next().unwrap_or_default().lines();
    match trailers.next().and_then(|line| line.strip_prefix(FORMAT_KEY)?.parse::<u32>().ok()) {
        None => Ok(None),
        Some(format) if format > FORMAT => Err(Error::internal(anyhow::anyhow!(
            "commit {} has format {format}, and this ctxd knows only format {FORMAT}; upgrade ctxd",
            commit.id()
        ))),
        Some(_) => Ok(Some(Trailers {
            push_id: trailers
                .clone()
                .find_map(|line| line.strip_prefix(PUSH_KEY))
                .map(str::to_owned),
            moves: trailers.filter_map(parse_move).collect(),
        })),
    }
}

fn parse_move(line: &str) -> Option<Move> {
    let (from, to): (String, String) = serde_json::from_str(line.strip_prefix(MOVED_KEY)?).ok()?;
    Some((from.parse().ok()?, to.parse().ok()?))
}
