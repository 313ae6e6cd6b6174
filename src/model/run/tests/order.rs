//! A run of each format, read as it happened.

use serde_json::{Value, json};

use super::{Run, lines};
use crate::model::run::{Moment, Order};

/// Prompts are marked `>`, calls `$` and what was rewound `!`.
fn story(run: &Run) -> String {
    let manifest = &run.pack.manifest;
    let told = |moment: &Moment| match moment {
        Moment::Step(step) => format!("${}", manifest.steps[*step].name()),
        Moment::Ending(_) => "ended".into(),
        Moment::Prompt { prompt, is_rewound } => {
            format!("{}>{}", if *is_rewound { "!" } else { "" }, run.contents[&prompt.content_ref])
        }
        Moment::Speech { speech, is_rewound } => {
            let all = Vec::from_iter(run.contents[&speech.text].split('\n'));
            format!("{}{}", if *is_rewound { "!" } else { "" }, speech.among(&all).join("/"))
        }
    };
    Vec::from_iter(Order::of(manifest).moments.iter().map(told)).join(" ")
}

fn record(kind: &str, content: Value) -> Value {
    json!({"type": kind, "message": {"content": content}})
}

fn call(name: &str) -> Value {
    record("assistant", json!([{"type": "tool_use", "id": name, "name": name}]))
}

fn claude_code() -> Vec<Value> {
    let said = |text| record("assistant", json!(text));
    let typed = |text| record("user", json!(text));
    vec![
        typed("Go"),
        said("one\ntwo"),
        call("a"),
        said("three"),
        call("b"),
        typed("On"),
        said("end"),
    ]
}

#[test]
fn each_host_keeps_what_was_said_between_the_calls() {
    let expected = ">Go one/two $a three $b >On end";
    assert_eq!(story(&Run::of(lines(&claude_code()))), expected);

    let item = |payload| json!({"type": "response_item", "payload": payload});
    let message = |role, text| {
        item(json!({"type": "message", "role": role, "content": [{"type": "text", "text": text}]}))
    };
    let call = |name| item(json!({"type": "function_call", "name": name, "call_id": name}));
    let codex = [
        message("user", "Go"),
        message("assistant", "one\ntwo"),
        call("a"),
        message("assistant", "three"),
        call("b"),
        message("user", "On"),
        message("assistant", "end"),
    ];
    assert_eq!(story(&Run::of(lines(&codex))), expected);

    let typed = |text| json!({"type": "user.message", "data": {"content": text}});
    let said = |text, calls: &[&str]| {
        let calls = Vec::from_iter(calls.iter().map(|it| json!({"toolCallId": it, "name": it})));
        json!({"type": "assistant.message", "data": {"content": text, "toolRequests": calls}})
    };
    let copilot = [
        typed("Go"),
        said("one\ntwo", &["a"]),
        said("three", &["b"]),
        typed("On"),
        said("end", &[]),
    ];
    assert_eq!(story(&Run::of(lines(&copilot))), expected);
}

#[test]
fn a_rewound_turn_stays_in_its_place() {
    let mut records = claude_code();
    records.extend([record("user", json!("Again")), call("c"), record("assistant", json!("done"))]);
    for (at, record) in records.iter_mut().enumerate() {
        let parent = if at == 7 { Some(4) } else { at.checked_sub(1) };
        (record["uuid"], record["parentUuid"]) =
            (at.to_string().into(), parent.map(|it| it.to_string()).into());
    }
    assert_eq!(
        story(&Run::of(lines(&records))),
        ">Go one/two $a three $b !>On !end >Again $c done"
    );
}

#[test]
fn an_older_pack_has_its_replies_at_the_end_of_their_turn_and_says_so() {
    let mut run = Run::of(lines(&claude_code()));
    assert!(Order::of(&run.pack.manifest).places_replies);
    run.pack.manifest.said.clear();
    assert_eq!(story(&run), ">Go $a $b one/two/three >On");
    let order = Order::of(&run.pack.manifest);
    assert!(order.places_prompts && !order.places_replies);
    assert_eq!(run.contents[&order.outputs[0].content_ref], "end");
}

#[test]
fn no_words_are_lost_if_a_text_no_longer_has_its_lines() {
    let mut run = Run::of(lines(&claude_code()));
    run.contents.insert(run.pack.manifest.replies[0].content_ref, "[REDACTED]\nthree".into());
    assert_eq!(story(&run), ">Go [REDACTED]/three $a  $b >On end");
}
