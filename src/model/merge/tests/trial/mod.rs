//! Both sides restructure a page whose lines have identities, and an oracle checks each line.

mod case;
mod draft;
mod oracle;
mod readings;

use std::collections::BTreeMap;

use super::*;
use case::{Case, Verdict};

#[test]
fn every_line_lands_in_its_place_or_clashes() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |n| n.parse::<u64>().unwrap());
    let (first, cases) = (setting("CTX_SEED", 0), setting("CTX_MERGES", 1500));
    let (mut counts, mut wrong) = (BTreeMap::<_, u64>::new(), Vec::new());
    for seed in first..first + cases {
        let case = Case::new(seed);
        let outcomes = match case.merged() {
            Ok(text) => vec![("clean", case.judge_clean(&text), text)],
            Err(clashes) => Vec::from(Side::BOTH.map(|winner| {
                let text = case.settled(winner);
                ("settled", case.judge_settled(&text, winner, &clashes), text)
            })),
        };
        for (kind, verdict, text) in outcomes {
            *counts.entry((kind, verdict)).or_default() += 1;
            if let Verdict::Wrong(fault) = verdict {
                wrong.push(format!("seed {seed}: {fault}\n{case}=== {kind}\n{text}"));
            }
        }
    }
    println!("{counts:?}");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    // A merge that always clashed would pass the test above.
    assert!(counts[&("clean", Verdict::Right)] * 2 > cases);
}

/// Each of these seeds shows a rare way in which a line or a heading can be taken for another.
#[test]
fn a_line_that_could_be_taken_for_another_does_not_merge_wrongly() {
    let seeds = [
        9006041, 9012334, 9032165, 9097265, 9134918, 9151083, 10009388, 10031839, 10071176,
        10237209, 10335484, 20013625, 20020145, 20063052, 20098245, 20107914, 20169386, 20175068,
        30046971, 30052019, 30156469, 30176035, 30243253, 30371645, 30099841, 100090565,
    ];
    for case in seeds.map(Case::new) {
        let verdict = case.merged().map(|text| case.judge_clean(&text));
        assert!(!matches!(verdict, Ok(Verdict::Wrong(_))), "{case}");
    }
}

#[test]
fn the_oracle_notices_a_line_that_is_lost_doubled_or_misplaced() {
    for case in (0..40).map(Case::new) {
        let Ok(text) = case.merged() else { continue };
        let lines = Vec::from_iter(text.lines());
        let is_text = |line: &&str| !line.starts_with('#') && !draft::is_common(line);
        let Some(at) = lines.iter().position(is_text) else { continue };
        let rest = [&lines[..at], &lines[at + 1..]].concat().join("\n");
        let line = lines[at];
        for spoiled in [format!("{text}{line}"), format!("{line}\n{rest}"), rest] {
            assert!(matches!(case.judge_clean(&spoiled), Verdict::Wrong(_)), "{case}\n{spoiled}");
        }
    }
}
