//! One made-up merge, and the verdict on it.

use std::collections::HashSet;
use std::fmt;

use super::draft::{self, Author, Row, is_common, unnumbered, words};
use super::oracle::{Oracle, Version};
use super::readings;
use crate::model::merge::{Clash, Side, merge, merge_with};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Right,
    /// Right for another history of the same three texts.
    Ambiguous,
    Wrong(&'static str),
}

pub struct Case {
    base: Vec<Row>,
    sides: [Vec<Row>; 2],
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let mut author = Author::new(seed);
        let base = author.draft();
        Self { sides: [(); 2].map(|()| author.edited(&base).rows()), base: base.rows() }
    }

    pub fn texts(&self) -> [String; 3] {
        [&self.base, &self.sides[0], &self.sides[1]].map(|rows| draft::text(rows))
    }

    pub fn merged(&self) -> Result<String, Vec<Clash>> {
        let [base, theirs, mine] = self.texts();
        merge(&base, &theirs, &mine)
    }

    pub fn settled(&self, winner: Side) -> String {
        let [base, theirs, mine] = self.texts();
        merge_with(&base, &theirs, &mine, |_| Some(winner)).unwrap()
    }

    pub fn judge_clean(&self, merged: &str) -> Verdict {
        let base = Version::new(&self.base);
        let accepts = |theirs, mine| Oracle { base: &base, sides: [theirs, mine] }.accepts(merged);
        let [theirs, mine] = self.sides.each_ref().map(|rows| Version::new(rows));
        if accepts(&theirs, &mine) {
            return Verdict::Right;
        }
        let [theirs, mine] = [0, 1].map(|side| {
            let readings = readings::of(
                &self.base,
                &self.sides[side],
                &self.sides[1 - side],
                [10_000, 20_000][side],
            );
            Vec::from_iter(readings.iter().map(|rows| Version::new(rows)))
        });
        if theirs.iter().any(|theirs| mine.iter().any(|mine| accepts(theirs, mine))) {
            Verdict::Ambiguous
        } else {
            Verdict::Wrong("a line is lost, doubled, revived or misplaced")
        }
    }

    /// Counts each line that has words of its own in the text that `winner` settled.
    pub fn judge_settled(&self, settled: &str, winner: Side, clashes: &[Clash]) -> Verdict {
        let settled = Vec::from_iter(settled.lines().map(unnumbered));
        let (won, lost) = if winner == Side::Theirs { (0, 1) } else { (1, 0) };
        let versions =
            [&self.base, &self.sides[won], &self.sides[lost]].map(|rows| Version::new(rows));
        let given_up =
            clashes.iter().filter_map(|clash| [&clash.theirs, &clash.mine][lost].as_ref());
        let given_up: HashSet<_> = given_up.flat_map(|text| text.lines().map(unnumbered)).collect();
        let judge = |row: &Row| {
            let texts @ [was, winners, losers] =
                versions.each_ref().map(|version| version.text(row.id));
            if row.is_heading || texts.into_iter().flatten().any(is_common) {
                return Verdict::Right;
            }
            let count = settled.iter().filter(|line| texts.contains(&Some(line.as_str()))).count();
            let is_due = match (winners, losers) {
                (Some(_), _) => losers.is_some() || winners != was,
                (None, Some(new)) => was.is_none() && !given_up.contains(new),
                (None, None) => false,
            };
            let fault = match count {
                0 if is_due => "a line is lost",
                1 if was.is_some() && winners.is_none() => "a line is revived",
                0 | 1 => return Verdict::Right,
                _ => "a line is doubled",
            };
            let is_unrecognisable =
                |now: Option<&str>| was.zip(now).is_some_and(|(was, now)| is_rewritten(was, now));
            // A new line reads as a move if it is much like one that its writer took away.
            let is_like_gone = |new: &str| {
                let has_gone = |old: &&Row| {
                    let now = versions[2].text(old.id);
                    now.is_none_or(|now| is_rewritten(&unnumbered(&old.text), now))
                };
                let mut gone = self.base.iter().filter(has_gone);
                was.is_none() && gone.any(|old| !is_rewritten(&unnumbered(&old.text), new))
            };
            if is_unrecognisable(losers) || losers.is_some_and(is_like_gone) {
                Verdict::Ambiguous
            } else {
                Verdict::Wrong(fault)
            }
        };
        self.sides.iter().flatten().map(judge).max().unwrap_or(Verdict::Right)
    }
}

/// Whether over a quarter of a line's words are gone, or most of its words are new. It then reads
/// as well as a new line.
fn is_rewritten(was: &str, now: &str) -> bool {
    let [was, now] = [was, now].map(words);
    let kept = was.intersection(&now).count();
    kept * 4 < was.len() * 3 || kept * 2 < now.len()
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [base, theirs, mine] = self.texts();
        write!(f, "=== base\n{base}=== theirs\n{theirs}=== mine\n{mine}")
    }
}
