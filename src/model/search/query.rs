//! A query as people type it.

use super::terms::{Analyser, words};

/// Terms past this many are ignored.
const MAX_TERMS: usize = 32;
const SNIPPET_CHARS: usize = 240;
/// How far before its first matching word a snippet of a long line begins.
const LEAD_CHARS: usize = 60;

/// The words that make a question of a topic. They count only in a query that has nothing else.
const FILLER: &[&str] = &[
    "a", "about", "already", "an", "and", "any", "anyone", "are", "as", "at", "be", "been", "by",
    "can", "did", "do", "does", "ever", "for", "from", "has", "have", "how", "i", "in", "is", "it",
    "md", "of", "on", "or", "our", "s", "should", "that", "the", "this", "to", "tried", "try",
    "was", "we", "were", "what", "when", "where", "which", "who", "why", "with",
];

pub struct Query {
    terms: Vec<String>,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let is_filler = |word: &str| FILLER.iter().any(|filler| filler.eq_ignore_ascii_case(word));
        let all_filler = words(text).all(|(_, word)| is_filler(word));
        let (mut analyser, mut terms) = (Analyser::new(false), Vec::<String>::new());
        for (_, word) in words(text).filter(|(_, word)| all_filler || !is_filler(word)) {
            analyser.terms(word, &mut |term| {
                if terms.len() < MAX_TERMS && !terms.iter().any(|known| known == term) {
                    terms.push(term.to_owned());
                }
            });
        }
        Self { terms }
    }

    /// Distinct, and made of letters and digits only.
    pub fn terms(&self) -> &[String] {
        &self.terms
    }

    /// Calls `found` with the offset of each word of `text` that matches, and its term's index.
    pub fn for_each_match(&self, text: &str, mut found: impl FnMut(usize, usize)) {
        let mut analyser = Analyser::new(true);
        // Stemming is the cost here, and never changes a word's first letter.
        let may_match = |word: &str| {
            !word.is_ascii()
                || self
                    .terms
                    .iter()
                    .any(|term| term.as_bytes()[0] == word.as_bytes()[0].to_ascii_lowercase())
        };
        for (offset, word) in words(text).filter(|(_, word)| may_match(word)) {
            analyser.terms(word, &mut |term| {
                if let Some(index) = self.terms.iter().position(|wanted| wanted == term) {
                    // Unspaced text is one long word, so look for the place within it.
                    found(
                        offset + if word.is_ascii() { 0 } else { word.find(term).unwrap_or(0) },
                        index,
                    );
                }
            });
        }
    }

    /// One line of text that starts where `text` matches best.
    pub fn snippet(&self, text: &str) -> String {
        let (mut best, mut most, mut line_start) = ((0, 0), 0, 0);
        for line in text.split_inclusive('\n') {
            let (mut first, mut seen) = (None, 0_u64);
            self.for_each_match(line, |offset, term| {
                first.get_or_insert(offset);
                seen |= 1 << term;
            });
            if seen.count_ones() > most {
                (best, most) = ((line_start, first.unwrap_or(0)), seen.count_ones());
            }
            line_start += line.len();
        }
        let (line_start, first) = best;
        let lead = text[line_start..line_start + first]
            .char_indices()
            .nth_back(LEAD_CHARS)
            .map(|(at, _)| at);
        let rest = &text[line_start + lead.unwrap_or(0)..];
        let end = rest.char_indices().nth(SNIPPET_CHARS).map(|(at, _)| at);
        let shown =
            rest[..end.unwrap_or(rest.len())].split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{}{shown}{}", lead.map_or("", |_| "…"), end.map_or("", |_| "…"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(query: &str, text: &str) -> bool {
        let query = Query::parse(query);
        let mut missing = vec![true; query.terms().len()];
        query.for_each_match(text, |_, term| missing[term] = false);
        !missing.is_empty() && !missing.contains(&true)
    }

    #[test]
    fn a_query_matches_other_spellings_of_its_words() {
        for (query, text) in [
            ("did we already try Kafka?", "kafka"),
            ("retrying webhook", "Webhooks are retried"),
            ("cafe STRASSE", "Cafe\u{301} an der Straße"),
            ("очередь", "в очереди"),
            ("\"src/sum.py AND (", "see src/sum.py"),
            ("缓存", "我们使用Redis缓存数据"),
            ("redis 存", "我们使用Redis缓存数据"),
            ("ｶﾀｶﾅ", "これはカタカナです"),
            ("the who", "The Who"),
        ] {
            assert!(finds(query, text), "{query}");
        }
        assert!(!finds("缓存", "缓慢存在") && !finds("cat", "category") && !finds("?!", "?!"));
    }

    #[test]
    fn a_snippet_starts_at_the_line_with_the_most_words() {
        let query = Query::parse("kafka jobs");
        assert_eq!(
            query.snippet("jobs\nKafka ran\tour jobs.\nIt broke."),
            "Kafka ran our jobs. It broke."
        );
        let long = query.snippet(&format!("{0} kafka {0}", "é".repeat(500)));
        assert!(long.starts_with("…é") && long.contains(" kafka ") && long.ends_with("é…"));
    }
}
