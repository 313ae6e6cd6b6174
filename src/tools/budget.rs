//! How long a reply may be. Hosts cut a longer one without a word.

/// Codex cuts at 10,000 tokens, and Claude Code at about 50,000 characters.
const HOSTS_TOKENS: usize = 8000;
/// JSON with shas and escapes in it takes more tokens than prose does.
const BYTES_PER_TOKEN: usize = 3;
/// Below this, a reply could not even say what it leaves out.
const LEAST_BYTES: usize = 600;

/// How the names begin that agents' hosts give themselves.
const HOSTS: [&str; 11] = [
    "claude",
    "cline",
    "codex",
    "copilot",
    "cursor",
    "gemini",
    "goose",
    "opencode",
    "visual studio code",
    "windsurf",
    "zed",
];

#[derive(Clone, Copy)]
pub struct Budget {
    /// `None` is no limit.
    bytes: Option<usize>,
}

impl Budget {
    /// Zero is no limit.
    pub fn of_tokens(tokens: usize) -> Self {
        Self { bytes: (tokens > 0).then(|| tokens.saturating_mul(BYTES_PER_TOKEN)) }
    }

    /// Any other client may be a program that was written for whole replies.
    pub fn of_client(name: &str) -> Self {
        let is_host = HOSTS.iter().any(|host| name.to_lowercase().starts_with(host));
        Self::of_tokens(if is_host { HOSTS_TOKENS } else { 0 })
    }

    pub(super) fn is_limited(self) -> bool {
        self.bytes.is_some()
    }

    pub(super) fn bytes(self) -> usize {
        self.bytes.map_or(usize::MAX, |bytes| bytes.max(LEAST_BYTES))
    }

    /// As `max_tokens` for a text that these many bytes will be added to.
    pub(super) fn tokens_beside(self, bytes: usize) -> usize {
        ((self.bytes().saturating_sub(bytes)) / BYTES_PER_TOKEN).clamp(1, i32::MAX as usize)
    }

    pub(super) fn fits(self, text: &str) -> bool {
        self.bytes.is_none_or(|bytes| text.len() <= bytes)
    }

    /// The start of a text that does not fit, and a line that says so.
    pub fn cut(self, text: String) -> String {
        self.cut_before(text, 0)
    }

    /// The same, but with its last lines too, where a report has its verdict.
    pub(super) fn cut_middle(self, text: String) -> String {
        self.cut_before(text, self.bytes() / 8)
    }

    fn cut_before(self, text: String, end_bytes: usize) -> String {
        const NOTE_BYTES: usize = 120;
        let most = self.bytes();
        if text.len() <= most {
            return text;
        }
        let end = &text[text.ceil_char_boundary(text.len() - end_bytes)..];
        let end = end.split_once('\n').map_or("", |(_, whole_lines)| whole_lines);
        let start = &text[..text.floor_char_boundary(most - end.len() - NOTE_BYTES)];
        let start =
            &start[..start.rfind('\n').filter(|&at| at > start.len() / 2).unwrap_or(start.len())];
        let left_out = text.len() - start.len() - end.len();
        format!(
            "{start}\n[{left_out} bytes are left out here, to fit max_tokens. Ask for less, or raise it.]\n{end}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_text_fits_and_says_so() {
        let budget = Budget::of_tokens(300);
        for line in ["é", "a line\n"] {
            let text = line.repeat(1000) + "\nDone\n";
            let (start, both) = (budget.cut(text.clone()), budget.cut_middle(text));
            assert!(
                budget.fits(&start) && start.starts_with(line) && start.ends_with("raise it.]\n")
            );
            assert!(budget.fits(&both) && both.contains("left out") && both.ends_with("\nDone\n"));
        }
    }
}
