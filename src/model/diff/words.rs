//! The words by which two bodies are judged alike.

use std::hash::{DefaultHasher, Hasher};

/// The distinct words of a body as sorted hashes, which take far less room than the words.
pub fn set_of(body: &str) -> Box<[u64]> {
    let lower = body.to_lowercase();
    let mut words = Vec::new();
    for mut token in lower.split_whitespace() {
        while !token.is_empty() {
            let (spaced, rest) = token.split_at(token.find(is_unspaced).unwrap_or(token.len()));
            let (run, rest) = rest.split_at(rest.find(|c| !is_unspaced(c)).unwrap_or(rest.len()));
            let word = Some(spaced.trim_matches(is_punctuation)).filter(|word| !word.is_empty());
            words.extend(word.into_iter().chain(character_pairs(run)).map(hash));
            token = rest;
        }
    }
    words.sort_unstable();
    words.dedup();
    words.into()
}

/// Each two neighbouring characters. A character on its own stands for itself.
fn character_pairs(run: &str) -> impl Iterator<Item = &str> {
    let starts = run.char_indices().map(|(start, _)| start);
    let ends = starts.clone().skip(2).chain([run.len()]);
    starts.zip(ends).map(|(start, end)| &run[start..end])
}

fn hash(word: &str) -> u64 {
    // Fixed keys: the same pages must give the same diff every time.
    let mut hasher = DefaultHasher::new();
    hasher.write(word.as_bytes());
    hasher.finish()
}

fn is_punctuation(character: char) -> bool {
    !character.is_ascii_alphanumeric()
        && ".,;:!?\"'()[]{}。、，；：！？（）「」『』【】".contains(character)
}

/// Whether the character is from a script in which spaces do not mark off single words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0e00}'..='\u{0eff}' // Thai, Lao
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{3007}' // ideographic marks
        | '\u{3040}'..='\u{30ff}' // kana
        | '\u{3400}'..='\u{9fff}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
        | '\u{f900}'..='\u{faff}' // compatibility Han
        | '\u{ff66}'..='\u{ff9f}' // half-width kana
        | '\u{20000}'..='\u{3ffff}' // rarer Han
    )
}
