use proptest::prelude::*;

use crate::model::page::Page;

/// The status, and then the names for the successor.
fn read(text: &str) -> Option<String> {
    let retirement = Page::parse(text).retirement()?;
    Some([vec![retirement.status.to_string()], retirement.named].concat().join(" "))
}

fn section(status: &str) -> String {
    format!("# 4. Queue\n\nDate: 2020-01-01\n\n## Status\n\n{status}\n\n## Context\nJobs wait.\n")
}

fn head(lines: &str) -> String {
    format!("# Queue\n\n{lines}\n\n## Context\nJobs wait.\n")
}

fn fields(yaml: &str) -> String {
    format!("---\n{yaml}\n---\n# Queue\n")
}

#[test]
fn a_status_is_read_as_the_common_templates_write_it() {
    let mut faults = Vec::new();
    for (text, expected) in [
        (fields("status: archived"), "archived"),
        (fields("Status: 'Withdrawn'"), "rejected"),
        (fields("deprecated: true"), "deprecated"),
        (fields("status: superseded by ADR-0012"), "superseded ADR-0012"),
        (fields("status: superseded by [ADR-12](12-a.md)"), "superseded ./12-a.md ADR-12"),
        (fields("status: accepted\nsuperseded_by: jobs-table"), "superseded jobs-table"),
        (fields("status: deprecated\nsupersededBy: [0012]"), "deprecated 0012"),
        (fields("superseded-by: [[Jobs table]]"), "superseded Jobs table"),
        (fields("superseded_by: [the table](a/b.md)"), "superseded ./a/b.md"),
        (fields("title: a: b\nstatus: obsolete\nreplaced_by: docs/b.md"), "deprecated docs/b.md"),
        (section("Superceded by [12. Partial indexes](0012-b.md)"), "superseded ./0012-b.md 12"),
        (section("Accepted\n\nSuperseded by [[b]]\n\nSupersedes [[z]]"), "superseded b"),
        (section("~~Accepted~~ **Deprecated**, see [b](b.md#why)"), "deprecated ./b.md"),
        (section("Accepted, superseded by ADR 7."), "superseded ADR 7"),
        (
            section("Partially implemented\n\nPartly superseded by 5\n\nSuperseded by 7"),
            "superseded 7",
        ),
        (section("Proposed → Accepted → Deprecated"), "deprecated"),
        (section("- 2021-05-01: Deprecated\n- 2020-01-01: Accepted"), "deprecated"),
        (
            section(
                "| Date | Status |\n|--|--|\n| 2020-01-01 | Accepted |\n| 2021-01-01 | Rejected |",
            ),
            "rejected",
        ),
        (section("- [ ] Accepted\n- [x] Rejected\n- [ ] Superseded"), "rejected"),
        (section("❌ Rejected by the board, see [the minutes](m.md)"), "rejected"),
        (section("Rejected in favour of ADR-3"), "rejected ADR-3"),
        (section("Superseded by:\n\n- [b][next]\n\n[next]: ../b.md"), "superseded ../b.md"),
        (section("Superseded on 2021-03-04 by 0012-jobs"), "superseded 0012-jobs 0012"),
        (section("[Superseded](b.md)"), "superseded ./b.md"),
        (
            section("This decision has been superseded by the new queue."),
            "superseded the new queue",
        ),
        (section("Superseded. Supersedes ADR-2."), "superseded"),
        (
            head("* Status: superseded by [b](b.md) <!-- optional -->\n* Date: 2020"),
            "superseded ./b.md",
        ),
        (head("**Date:** 2020-01-01 · **Status:** SUPERSEDED — historical only"), "superseded"),
        (head("__Status__: _Rejected_"), "rejected"),
        (
            head("| | |\n|--|--|\n| **Status** | Approved |\n| Superseded by: | ADR-9 |"),
            "superseded ADR-9",
        ),
        (head("| Status | Date |\n|--|--|\n| Deprecated | 2020-01-01 |"), "deprecated"),
        (head("> **Note:** This ADR is superseded by [b](b.md)."), "superseded ./b.md"),
        (head("## Status: Rejected"), "rejected"),
        (head("## Metadata\n- Status: archived"), "archived"),
        ("# [Superseded by [b](b.md)] Queue\n".into(), "superseded ./b.md"),
        (head("## Superseded by\n- [[b]]"), "superseded b"),
        ("# DEPRECATED: Kafka\n".into(), "deprecated"),
        (section("Superseded ADR-3"), "superseded ADR-3"),
        ("# [DEPRECATED] Очередь\n".into(), "deprecated"),
        ("Queue\n=====\n\nStatus\n------\nRejected\n".into(), "rejected"),
        ("# Status\nRejected\n# Context\nJobs wait.".into(), "rejected"),
    ] {
        for text in
            [format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r"), text]
        {
            let found = read(&text);
            faults.extend((found.as_deref() != Some(expected)).then_some((text, found)));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn what_only_looks_like_a_retirement_is_none() {
    let texts = [
        fields("status: accepted\nsupersedes: ADR-1\nsuperseded_by:\ndeprecated: false"),
        fields("superseded_by: []\nreplaced_by: null\nobsoleted_by: N/A # none yet"),
        fields("superseded_by: ~\nticket:\n  status: rejected"),
        fields("superseded_by: # when it is"),
        fields("status: \"{proposed | rejected | accepted | superseded by ADR-0123}\""),
        fields("status: partially superseded\nsuperseded_by: ADR-2"),
        fields("superseded_by: ADR-XXXX"),
        section("Accepted\n\nSupersedes [2. Old](0002-old.md)\n\nAmended by [5. New](0005-new.md)"),
        section("Accepted\n\nReplaced [ADR-3](0003-x.md)"),
        section("Accepted\n\nSuperseded ADR-3"),
        section("Partly superseded\n\nSuperseded by [b](b.md)"),
        section("Superseded in part by ADR-3"),
        section("Superseded by [b](b.md) (partially)"),
        section("Accepted; superseded by ADR-3 for mobile clients"),
        section("Accepted (the cache is superseded by ADR-3). Rejected: Kafka."),
        section("Accepted. We weighed Kafka, which was\nrejected in 2020."),
        section("~~Superseded by ADR-3~~\n\nAccepted"),
        section("Rejected 2020-01-01\n\nAccepted 2021-01-01"),
        section("Superseded by ADR-3\n\nReinstated"),
        section("Rejected | Accepted | Deprecated"),
        section("- Proposed\n- Accepted\n- Deprecated\n- Superseded"),
        section("- `rejected`: the bank said no\n- `paid`: it said yes"),
        section("Deprecated calls are logged."),
        section("Accepted\n<!--\nRejected\n-->"),
        head("- Status: [proposed | rejected | superseded by [ADR-5](5-example.md)]"),
        head("| Status | Approved |\n| Supersedes | ADR-1 |\n| Superseded by: | N/A |"),
        head("- Status: Accepted\n- Superseded by:\n- Date: 2020-01-01"),
        head("| ADR | Status | Date |\n|--|--|--|\n| [1](1.md) | Rejected | 2020-01-01 |"),
        head("| Status | Meaning |\n|--|--|\n| Rejected | We said no |"),
        head("```\n## Status\nRejected\n```\n<!--\nStatus: Rejected\n-->"),
        head("A refused card gives:\n\nstatus: rejected"),
        head("Order status: rejected"),
        head("These ranges have been superseded by [b](b.md)."),
        head("## Options\n### Kafka\nStatus: Rejected\n#### Status\nRejected"),
        head("## ADR-1\n**Status:** Superseded by ADR-2\n## ADR-2\n**Status:** Accepted"),
        "# ADR-1\n## Status\nRejected\n# ADR-2\n## Status\nAccepted".into(),
        "## Kafka\nStatus: deprecated\n## Postgres\nIt holds the jobs.".into(),
        "# Deprecated endpoints\n".into(),
    ];
    let marked = Vec::from_iter(texts.iter().filter(|text| read(text).is_some()));
    assert!(marked.is_empty(), "{marked:#?}");
}

proptest! {
    #[test]
    fn any_status_gives_few_and_short_names(
        status in r"(Superseded| by |Status:|\[|\]|\(|\)|\||~~|\n|## |ADR-|[0-9]|é|ſ|\u{E001}|→|a\.md| ){0,40}"
    ) {
        for text in [section(&status), head(&status), fields(&format!("superseded_by: {status}"))] {
            let names = Page::parse(&text).retirement().map(|it| it.named).unwrap_or_default();
            prop_assert!(names.len() <= 4 && names.iter().all(|name| name.len() <= 256));
        }
    }
}
