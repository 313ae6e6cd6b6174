//! Text for people and agents to read.

mod clean;
mod connect;
mod diff;
mod echoes;
mod freshness;
mod history;
mod invites;
mod likeness;
mod lineage;
mod outcome;
mod packs;
mod patch;
mod review;
mod words;

pub use clean::{clean, clean_json, lines, one_line, reorders};
pub use connect::{FIRST_PAGE, REMOTE_NAME, mcp_url, remote_agents};
pub use diff::{DiffStyle, changed_parts, diff, indent, summary};
pub use echoes::echoes;
pub use freshness::{caution, finding, findings, place, staleness, unknown_file};
pub use history::{
    commit_line, commits_for_agent, date, evolution, evolution_title, moment, short,
};
pub use invites::{ended_invites, invite};
pub use likeness::realigned;
pub use lineage::{changes, commit, found, hit, sections, undone_by};
pub use outcome::{arranged, caution_line, displaced};
pub use packs::{NoSuchStep, packs, run};
pub use patch::patch;
pub use review::{NOT_CHECKED, review, slack};
pub use words::highlights;

use anstyle::Style;

/// Text in a style, if there is colour.
fn paint(text: &str, style: Style, colour: bool) -> String {
    if colour && !text.is_empty() { format!("{style}{text}{style:#}") } else { text.to_owned() }
}
