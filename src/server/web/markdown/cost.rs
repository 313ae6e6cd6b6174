//! Tells whether markdown is too costly to render, and whether its HTML is too costly to sanitise.

use crate::model::lines::lines_of;

/// An element takes a few hundred bytes on its way to HTML.
const MAX_ELEMENTS: usize = 250_000;
/// The sanitiser's work: a unit for each node and each element around it.
const MAX_SANITISING: usize = 150_000;

/// Asked before parsing, since the parser builds its whole tree before it yields anything.
/// An element needs a mark or a line of its own, but for the cells that fill up a short row.
pub fn is_too_high(text: &str) -> bool {
    let (mut elements, mut columns) = (0, 0);
    for line in lines_of(text) {
        let count = |marks: &[u8]| line.bytes().filter(|byte| marks.contains(byte)).count();
        if line.trim_matches([' ', '\t']).is_empty() {
            columns = 0;
        } else if line.contains('-') && line.bytes().all(|byte| b"|-:> \t\x0b\x0c".contains(&byte))
        {
            columns = count(b"|").max(columns);
        }
        // Containers nest at the start of a line, each with a mark.
        let indent = line.bytes().take_while(|byte| b"-+*>.) \t0123456789".contains(byte));
        elements +=
            1 + columns + count(b"*_~`[]<&\\") + indent.filter(u8::is_ascii_punctuation).count();
    }
    elements > MAX_ELEMENTS
}

/// What a text's bytes leave of the sanitiser's work, unless that is too little for its events.
pub fn allowance_for_html(text: &str, events: usize) -> Option<usize> {
    // For each of these bytes, its writer searches all the text up to the next tag.
    let searches = memchr::memchr2_iter(b'&', 0xc2, text.as_bytes()).count();
    let left = MAX_SANITISING.checked_sub(text.len() / 32 + searches * (text.len() / 25_000))?;
    (events <= left).then_some(left)
}

/// The units of an element with a tag of this length, which a parser may copy into each child.
pub fn load_of(tag_bytes: usize) -> usize {
    1 + tag_bytes / 64
}

/// A bare URL becomes a link, which is as much work as several nodes.
pub fn nodes_in(text: &str) -> usize {
    1 + 4 * text.matches("://").count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_makes_many_elements_is_too_costly_and_long_prose_is_not() {
        let table =
            format!("{}|\n{}|\n{}\n", "|a".repeat(300), "|-".repeat(300), "a\n".repeat(800));
        let costly = [table.repeat(2), table.repeat(2).replace('\n', "\r")];
        for text in costly.into_iter().chain(["*a", "- ", ">", "a\n"].map(|s| s.repeat(300_000))) {
            assert!(is_too_high(&text), "{}", &text[..20]);
        }
        let prose = "Invoices are drafted *nightly*, checked by finance, and sent an hour later.\n";
        assert!(!is_too_high(&prose.repeat(50_000)));
    }
}
