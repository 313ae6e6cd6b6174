//! What an agent's host adds to a run. Both packing and comparing go by these rules, so that a
//! pack from before them can still be compared.

mod exits;
mod folder;
mod notices;
mod scripts;
mod stamps;

pub use exits::{ShellResult, is_failing};
pub use folder::Folder;
pub use notices::{
    UserMessage, ending_summary, is_ask, is_command, skills, stated_folder, system_prompt,
    task_ending, task_endings,
};
pub use scripts::{commands_in_script, tool_name};
pub use stamps::{Handles, unstamped_ending, unstamped_instructions, without_stamps};

/// What a person wrote of a message in their name; `None` if it is all the host's.
pub fn typed_prompt(message: &str) -> Option<String> {
    notices::UserMessage::of(message).typed
}
