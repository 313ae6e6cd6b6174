//! Random edits on both sides.

use std::collections::HashSet;

use fastrand::Rng;

use super::*;

/// A made-up page in which every line is unique.
#[derive(Clone)]
struct Draft(Vec<(String, Vec<String>)>);

impl Draft {
    fn line(random: &mut Rng) -> String {
        format!("{}w{}", ["", "- ", "| "][random.usize(..3)], random.u64(..))
    }

    fn section(random: &mut Rng) -> (String, Vec<String>) {
        (
            format!("## h{}", random.u64(..)),
            (0..random.usize(1..6)).map(|_| Self::line(random)).collect(),
        )
    }

    fn new(random: &mut Rng) -> Self {
        Self((0..random.usize(2..6)).map(|_| Self::section(random)).collect())
    }

    fn edit_lines(&mut self, section: usize, random: &mut Rng) {
        let lines = &mut self.0[section].1;
        match random.u8(..3) {
            0 if lines.len() > 1 => drop(lines.remove(random.usize(..lines.len()))),
            1 if !lines.is_empty() => {
                *random.choice(lines.iter_mut()).unwrap() = Self::line(random)
            }
            _ => lines.insert(random.usize(..=lines.len()), Self::line(random)),
        }
    }

    fn edited(&self, random: &mut Rng) -> Self {
        let mut draft = self.clone();
        for _ in 0..random.usize(1..4) {
            let (at, to) = (random.usize(..draft.0.len()), random.usize(..draft.0.len()));
            match random.u8(..9) {
                0 => draft.0.insert(at, Self::section(random)),
                1 if draft.0.len() > 1 => drop(draft.0.remove(at)),
                2 => draft.0[at].0 = Self::section(random).0,
                3 => draft.0.swap(at, to),
                4 => {
                    let line = draft.0[at].1.pop();
                    draft.0[to].1.splice(..0, line);
                }
                _ => draft.edit_lines(at, random),
            }
        }
        draft
    }

    fn text(&self, line_end: &str) -> String {
        let sections =
            self.0.iter().map(|(heading, lines)| format!("{heading}\n{}\n", lines.join("\n")));
        format!("---\nk: v # kept\n---\n{}", sections.collect::<Vec<_>>().join("\n"))
            .replace('\n', line_end)
    }
}

fn seeds(count: u64) -> impl Iterator<Item = Rng> {
    (0..count).map(Rng::with_seed)
}

#[test]
fn edits_to_different_sections_always_merge_to_the_text_with_both() {
    for mut random in seeds(500) {
        let base = Draft::new(&mut random);
        let (mut sides, mut both) = ([base.clone(), base.clone()], base.clone());
        for section in 0..base.0.len() {
            let side = &mut sides[random.usize(..2)];
            match random.u8(..4) {
                0 => side.0[section].0 = Draft::section(&mut random).0,
                edits => (0..edits).for_each(|_| side.edit_lines(section, &mut random)),
            }
            both.0[section] = side.0[section].clone();
        }
        let end = ["\n", "\r\n"][random.usize(..2)];
        assert_eq!(
            merged(&base.text(end), &sides[0].text(end), &sides[1].text(end)),
            both.text(end)
        );
    }
}

#[test]
fn a_clean_merge_neither_drops_an_added_line_nor_revives_a_removed_one() {
    let mut clean = 0;
    for mut random in seeds(3000) {
        let base = Draft::new(&mut random);
        let [theirs, mine, base] = [base.edited(&mut random), base.edited(&mut random), base]
            .map(|draft| draft.text("\n"));
        let Ok(result) = merge(&base, &theirs, &mine) else { continue };
        let body = |text: &str| {
            text.lines().filter(|line| line.contains('w')).map(str::to_owned).collect::<Vec<_>>()
        };
        let [b, t, m] =
            [&base, &theirs, &mine].map(|text| HashSet::<String>::from_iter(body(text)));
        let mut expected: Vec<_> = t
            .union(&m)
            .filter(|&line| !b.contains(line) || (t.contains(line) && m.contains(line)))
            .cloned()
            .collect();
        let mut found = body(&result);
        expected.sort();
        found.sort();
        assert_eq!(found, expected, "{base}\n{theirs}\n{mine}\n{result}");
        clean += 1;
    }
    assert!(clean > 1500, "{clean}");
}

#[test]
fn any_three_texts_merge_or_clash_and_an_unchanged_side_changes_nothing() {
    const BITS: &[&str] = &[
        "---\n",
        "---\r\n",
        "## A\n",
        "## B",
        "\n",
        "\r\n",
        "\r",
        " ",
        "- x\n",
        "- y\n",
        "  - z\n",
        "t:\n",
        "t: [a, b]\n",
        "t: [\n",
        "]\n",
        "'",
        "k: 1\n",
        "k: 2 # c\n",
        "```\n",
        "é",
        "\u{feff}",
        "|r|\n",
        "\u{a0}",
    ];
    for mut random in seeds(4000) {
        let mut base = vec!["---\n", "t:\n", "- x\n", "k: 1\n", "---\n"];
        base.extend((0..random.usize(..8)).map(|_| BITS[random.usize(..BITS.len())]));
        let [theirs, mine] = [(); 2].map(|()| {
            let mut bits = base.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bits.len());
                bits.splice(
                    at..at + random.usize(..2),
                    random.bool().then(|| BITS[random.usize(..BITS.len())]),
                );
            }
            bits.concat()
        });
        let base = base.concat();
        assert_eq!(
            (merged(&base, &base, &mine), merged(&base, &theirs, &base)),
            (mine.clone(), theirs.clone())
        );
        for side in [Side::Theirs, Side::Mine] {
            let settled = merge_with(&base, &theirs, &mine, |_| Some(side)).unwrap();
            assert!(merge(&base, &theirs, &mine).ok().is_none_or(|clean| clean == settled));
        }
    }
}
