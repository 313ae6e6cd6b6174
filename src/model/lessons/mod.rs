//! The signs in a run that its agent has learned something worth a page. Asking it to write one
//! costs a model's turn, so each rule would rather miss a lesson than see one too many.

mod commands;
mod corrections;
mod failures;
mod shell;

use corrections::Correction;
pub use failures::Failure;

use super::run::{Digest, Manifest, Step};

const WRITING_TOOLS: [&str; 2] = ["ctx_write_page", "ctx_edit_section"];
/// Where agents keep what they have learned, with or without us.
const NOTES: [&str; 5] = [".contexo/", "CLAUDE.md", "AGENTS.md", "GEMINI.md", "/memory/"];

/// The latest first, in each list.
#[derive(Default)]
pub struct Lessons {
    pub failures: Vec<Failure>,
    pub corrections: Vec<Correction>,
}

impl Lessons {
    /// What came before the agent last wrote a page or a note is no lesson any more: it has had its
    /// chance to be in there.
    pub fn of<E>(
        run: &Manifest,
        mut read: impl FnMut(Digest) -> Result<String, E>,
    ) -> Result<Self, E> {
        let unnoted = run.steps.iter().rposition(writes_note).map_or(0, |step| step + 1);
        let commands = commands::among(&run.steps[unnoted..], &mut read)?;
        let mut corrections = Vec::new();
        // The first prompt sets the task, and can correct nothing.
        for prompt in run.prompts.iter().skip(1).rev() {
            if prompt.step.is_some_and(|step| step >= unnoted) {
                corrections.extend(corrections::in_prompt(&read(prompt.content_ref)?));
            }
        }
        Ok(Self { failures: failures::among(&commands), corrections })
    }
}

fn writes_note(step: &Step) -> bool {
    let parameters = step.parameters.as_str();
    let writes = WRITING_TOOLS.iter().any(|tool| step.tool.contains(tool))
        || NOTES.iter().any(|note| parameters.contains(note))
            && commands::edited_files(step)
                .iter()
                .any(|it| NOTES.iter().any(|note| it.contains(note)));
    writes && !step.failed
}
