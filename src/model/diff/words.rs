//! The words by which two bodies are judged alike.

use std::hash::{DefaultHasher, Hasher};

/// The share of their words that two pieces need in common.
const ALIKE: f32 = 0.3;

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

/// The pairs that do not cross and whose likeness adds up to the most.
pub fn alike_in_order(old: &[Box<[u64]>], new: &[Box<[u64]>]) -> Vec<(usize, usize)> {
    let mut best = vec![vec![0.0_f32; new.len() + 1]; old.len() + 1];
    for from in (0..old.len()).rev() {
        for to in (0..new.len()).rev() {
            let shared = old[from].iter().filter(|it| new[to].binary_search(it).is_ok()).count();
            let likeness = 2.0 * shared as f32 / (old[from].len() + new[to].len()).max(1) as f32;
            let paired = if likeness >= ALIKE { likeness + best[from + 1][to + 1] } else { 0.0 };
            best[from][to] = paired.max(best[from + 1][to]).max(best[from][to + 1]);
        }
    }
    let (mut pairs, mut from, mut to) = (Vec::new(), 0, 0);
    while best[from][to] > 0.0 {
        if best[from][to] == best[from + 1][to] {
            from += 1;
        } else if best[from][to] == best[from][to + 1] {
            to += 1;
        } else {
            pairs.push((from, to));
            (from, to) = (from + 1, to + 1);
        }
    }
    pairs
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
