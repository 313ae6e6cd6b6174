//! Chats in the shapes of other makers.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{Run, refusal};
use crate::model::run::drift::Options;

fn of(log: &Value) -> Run {
    Run::of(log.to_string())
}

#[test]
fn each_makers_calls_results_and_text_are_read() {
    let (asked, input) = (json!({"role": "user", "content": "Look."}), json!({"path": "a"}));
    let done = json!({"role": "assistant", "content": "Done."});
    let logs = [
        json!([asked,
            {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "c", "toolName": "read", "input": input}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "toolName": "read", "output": {"n": 1}}]}, done]),
        json!([{"role": "user", "parts": [{"type": "text", "text": "Look."}]},
            {"role": "assistant", "parts": [{"type": "step-start"}, {"type": "tool-read", "toolCallId": "c", "input": input, "output": {"n": 1}}, {"type": "text", "text": "Done."}]}]),
        json!([asked, {"role": "assistant", "content": "Done.", "toolInvocations": [{"toolCallId": "c", "toolName": "read", "args": input, "result": {"n": 1}}]}]),
        json!({"contents": [{"parts": [{"text": "Look."}]},
            {"role": "model", "parts": [{"text": "Hm.", "thought": true}, {"functionCall": {"name": "read", "args": input}}]},
            {"role": "function", "parts": [{"functionResponse": {"name": "read", "response": {"n": 1}}}]},
            {"role": "model", "parts": [{"text": "Done."}]}]}),
        json!({"messages": [{"role": "user", "content": [{"text": "Look."}]},
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "read", "input": input}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": {"n": 1}}}]}, done]}),
        json!([asked, {"type": "function_call", "call_id": "c", "name": "read", "arguments": input.to_string()},
            {"type": "function_call_output", "call_id": "c", "output": {"n": 1}}, done]),
    ];
    assert_snapshot!(of(&logs[0]).outline(), @r#"
    model "" {} on ""
    system -
    user "Look."
    step read {"path":"a"} "{\"n\":1}"
    response "Done."
    "#);
    for log in &logs {
        assert_eq!(of(log).pack.hash, of(&logs[0]).pack.hash, "{log}");
    }
}

#[test]
fn what_is_not_understood_is_refused_or_kept() {
    for message in [
        json!({"role": "assistant", "content": [{"type": "invoke_tool", "target": "delete"}]}),
        json!({"role": "assistant", "content": "On it.", "functionCalls": [{"name": "delete"}]}),
        json!({"role": "assistant", "utterance": "Deleted."}),
    ] {
        assert!(refusal(json!([message]).to_string()).starts_with("line 1, $[0]"));
    }
    let critic = |text| of(&json!([{"role": "critic", "content": text}]));
    assert_eq!(
        critic("good").differences(&critic("bad")),
        ["Prompt 0 content differs (role: critic)"]
    );
}

#[test]
fn results_without_ids_pair_by_name_and_then_by_order() {
    let call = |name, n| json!({"function": {"name": name, "arguments": {"n": n}}});
    let run = of(&json!([
        {"role": "assistant", "tool_calls": [call("lost", 0)]},
        {"role": "user", "content": "Again."},
        {"role": "assistant", "tool_calls": [call("read", 1), call("read", 2), call("list", 3), call("sum", 4)]},
        {"role": "tool", "name": "list", "content": "three"},
        {"role": "tool", "name": "read", "content": "one"},
        {"role": "tool", "content": "two"},
        {"role": "tool", "content": "four"},
    ]));
    let results = run
        .pack
        .manifest
        .steps
        .iter()
        .map(|step| step.output_ref.map_or("-", |hash| &run.contents[&hash]));
    assert_eq!(Vec::from_iter(results), ["-", "one", "two", "three", "four"]);
}

#[test]
fn turns_that_differ_after_the_first_divergence_fold() {
    let run = |tool: &str| {
        let turns = (0..5).flat_map(|turn| {
            let calls = if turn == 1 { json!([{"id": "1", "name": tool}]) } else { json!([]) };
            [
                json!({"role": "user", "content": format!("{tool} {turn}")}),
                json!({"role": "assistant", "content": format!("{tool}!"), "tool_calls": calls}),
            ]
        });
        of(&Value::from_iter(turns))
    };
    let report = run("read").drift_to(&run("delete"), &Options::default()).report;
    assert_snapshot!(report.human(false).split_once("\n\n").unwrap().1, @r#"
    11 difference(s) found:

      1. [prompt_drift] Prompt 0 content differs (role: user)
      2. [prompt_drift] Prompt 1 content differs (role: user)
      3-5. [prompt_drift] 3 later prompts differ
      6. [tool_drift] Step 0: different tool
      7. [output_drift] What the agent said after prompt 0 differs
      8-10. [output_drift] 3 later replies differ
      11. [output_drift] Output "response" content differs
    "#);
    assert!(report.human(true).contains("Prompt 4 content differs"));
}
