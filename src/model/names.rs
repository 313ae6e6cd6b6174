//! When two spellings are one name.

use unicode_normalization::UnicodeNormalization;

use super::diff::PREAMBLE_HEADING;
use super::render::clean;
use super::title_prose;

/// Equal for two texts that differ only in letter case or Unicode form.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Going through upper case joins the forms that lower-casing leaves apart, such as σ and ς.
    text.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}

/// Whether `text` folds to `folded`, without making a copy of a plain one.
pub fn folds_to(text: &str, folded: &str) -> bool {
    if text.is_ascii() { text.eq_ignore_ascii_case(folded) } else { fold(text) == folded }
}

/// As [`fold`], with all white space alike.
pub fn fold_spaced(text: &str) -> String {
    Vec::from_iter(fold(text).split_whitespace()).join(" ")
}

/// A heading, as a page has it or as someone typed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading<'a> {
    /// `None` if it came without its `#` marks.
    pub level: Option<u8>,
    pub title: &'a str,
}

impl<'a> Heading<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let rest = text.trim_start_matches('#');
        let level = text.len() - rest.len();
        if !(1..=6).contains(&level) || rest.starts_with(|c: char| !c.is_whitespace()) {
            return Self { level: None, title: text };
        }
        let unclosed = Some(rest.trim_end_matches('#')).filter(|rest| rest.ends_with([' ', '\t']));
        Self { level: Some(level as u8), title: unclosed.unwrap_or(rest).trim() }
    }

    pub fn is_preamble(self) -> bool {
        self == Heading { level: None, title: PREAMBLE_HEADING }
    }

    /// The places of the headings that this one, as typed, stands for.
    ///
    /// With no level given, `##` goes before deeper ones, and a `#`, which may span the page, is
    /// never meant. Then exact spellings go before those in another case, Unicode form or spacing.
    /// If there is none, a heading counts as it reads, without its markup or hidden characters.
    pub fn find<'h>(self, among: impl IntoIterator<Item = Heading<'h>>) -> Vec<usize> {
        let among = Vec::from_iter(among);
        let found = self.find_as(&among, |title| fold_spaced(title.trim_start_matches('#')));
        if !found.is_empty() {
            return found;
        }
        self.find_as(&among, |title| fold_spaced(&clean(&title_prose(title))))
    }

    fn find_as(self, among: &[Heading], loose: fn(&str) -> String) -> Vec<usize> {
        let wanted = loose(self.title);
        let rank = |heading: &Heading| {
            let is_of_level =
                self.level.map_or(heading.level != Some(1), |_| self.level == heading.level);
            (is_of_level && loose(heading.title) == wanted)
                .then(|| (heading.level > Some(2), heading.title != self.title))
        };
        let ranks: Vec<_> = among.iter().map(rank).collect();
        let best = ranks.iter().flatten().min();
        (0..ranks.len()).filter(|&at| best.is_some() && ranks[at].as_ref() == best).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: [&str; 8] = [
        "# Plan",
        "## Notes",
        "### Notes",
        "## notes",
        "## Café  au lait ##",
        "### C#",
        "_preamble",
        "## The `run` step<a name=\"run\"></a>",
    ];

    #[test]
    fn a_typed_heading_finds_its_closest_match() {
        for (typed, expected) in [
            ("Notes", &[1][..]),
            ("notes", &[3]),
            ("NOTES", &[1, 3]),
            ("### notes", &[2]),
            ("##Notes", &[1, 3]),
            (" cafe\u{301} au lait", &[4]),
            ("c#", &[5]),
            ("_preamble", &[6]),
            ("# Plan", &[0]),
            ("Plan", &[]),
            ("## C#", &[]),
            ("the run step", &[7]),
        ] {
            assert_eq!(Heading::parse(typed).find(PAGE.map(Heading::parse)), expected, "{typed}");
        }
    }
}
