//! The paths that prose gives with no markup around them.

use std::ops::Range;

use crate::model::{extension, file_name_of};

/// From here on come the scripts that put no space around a word.
const UNSPACED: char = '\u{2e80}';

/// Where a text has words such as `src/pay.rs` and `@README.md`, less the `@` and any punctuation.
/// A word needs a folder or an `@`, and a file's name, so "Node.js" and "and/or" are none.
pub fn paths(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut done) = (Vec::new(), 0);
    for at in memchr::memchr2_iter(b'/', b'@', text.as_bytes()) {
        if at >= done {
            let start = text[..at].trim_end_matches(is_in_word).len();
            done = text.len() - text[at..].trim_start_matches(is_in_word).len();
            found.extend(path_in(&text[start..done]).map(|path| {
                let start = path.as_ptr().addr() - text.as_ptr().addr();
                start..start + path.len()
            }));
        }
    }
    found
}

/// Whether it may be part of such a word, or of a URL that must not be taken for one.
pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() && c < UNSPACED || "/._-@+~$%=?&#:\\()[]".contains(c)
}

fn path_in(word: &str) -> Option<&str> {
    const PUNCTUATION: [char; 5] = ['.', ':', '?', ')', ']'];
    // Two tildes strike a word out, but one ends the name of a backup.
    let word = word.trim_end_matches(PUNCTUATION).trim_end_matches("~~");
    let word = word.trim_end_matches(PUNCTUATION);
    let word = word.trim_start_matches(['(', '[']).trim_start_matches("~~");
    // Underscores on both sides are emphasis, but `_posts` is a folder.
    let word = if word.ends_with('_') { word.trim_matches('_') } else { word };
    let (is_mention, word) = word.strip_prefix('@').map_or((false, word), |rest| (true, rest));
    let path = word.split([':', '#']).next()?;
    let name = file_name_of(path);
    let is_file = extension(name).is_some() || is_well_known(name);
    let is_elsewhere = path.starts_with(['/', '~', '$']) || path.contains(['\\', '=', '?']);
    (is_file && !is_elsewhere && (is_mention || path.contains('/'))).then_some(word)
}

/// As `Makefile` is, though it has no extension.
pub fn is_well_known(name: &str) -> bool {
    name.ends_with("file") && name.starts_with(char::is_uppercase)
}
