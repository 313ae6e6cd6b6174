//! What an agent's host adds to a run. Both packing and comparing go by these rules, so that a
//! pack from before them can still be compared.

mod notices;
mod scripts;
mod stamps;

pub use notices::{UserMessage, system_prompt};
pub use scripts::tool_name;
pub use stamps::{Handles, unstamped_instructions, without_stamps};
