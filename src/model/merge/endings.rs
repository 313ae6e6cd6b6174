//! Line ends, which a merge keeps as the two sides have them.

use super::Three;

/// A line less its line end.
pub fn bare(line: &str) -> &str {
    line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}

/// Appends lines, first ending the last one there if it was the end of its file.
pub fn append(text: &mut String, lines: &str) {
    if !(lines.is_empty() || text.is_empty() || text.ends_with('\n')) {
        let crlf = text.rfind('\n').map_or(lines.contains("\r\n"), |at| text[..at].ends_with('\r'));
        text.push_str(if crlf { "\r\n" } else { "\n" });
    }
    text.push_str(lines);
}

/// If one side converted the whole file's line ends, the other's new lines are converted too.
pub fn made_alike(merged: String, texts: Three<&str>) -> String {
    let uses_crlf = |text: &str| match text.matches("\r\n").count() {
        0 => Some(false),
        count => (count == text.matches('\n').count()).then_some(true),
    };
    match texts.map(uses_crlf).all().map(Three::either) {
        Some(true) => merged.replace("\r\n", "\n").replace('\n', "\r\n"),
        Some(false) => merged.replace("\r\n", "\n"),
        None => merged,
    }
}
