use std::io::BufReader;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::seeded;
use crate::model::run::Canonical;
use crate::model::run::json::{Json, Parser};

fn canonical(text: &str) -> String {
    Canonical::from(Json::parse(text).unwrap()).as_str().to_owned()
}

#[test]
fn a_number_has_one_spelling_and_loses_no_digit() {
    for (spellings, wanted) in [
        ("1 1.0 10e-1 0.1E+1", "1"),
        ("0 -0 0.000 0e9", "0"),
        ("-0.025 -25e-3", "-0.025"),
        ("1200.50 1.2005e3", "1200.5"),
        ("1e400 10e399", "1e400"),
        ("123456789012345678901234567891", "123456789012345678901234567891"),
    ] {
        spellings.split(' ').for_each(|number| assert_eq!(canonical(number), wanted));
    }
    for broken in ["01", "1.", ".5", "+1", "1e", "--1", "1e99999999999999999999", "True"] {
        assert!(Json::parse(broken).is_err(), "{broken}");
    }
}

#[test]
fn what_javascript_and_python_write_is_read() {
    assert_eq!(canonical(r#""\ud83d\ude00 \ud83d \ude00 \ud83d\u0041""#), "\"😀 � � �A\"");
    assert_eq!(
        canonical(r#"{"b": NaN, "a": 1, "a": -Infinity}"#),
        r#"{"a":"-Infinity","b":"NaN"}"#
    );
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<i32>().prop_map(|n| json!(f64::from(n) + 0.125)),
        "(?s).{0,12}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 32, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((".{0,4}", inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_parser_agrees_with_serde_json_wherever_the_stream_is_cut(value in values(), size in 1..9usize) {
        let text = format!("{value:#}");
        let parsed = Parser::new(BufReader::with_capacity(size, text.as_bytes())).value().unwrap();
        let written = Canonical::from(parsed);
        prop_assert_eq!(serde_json::from_str::<Value>(written.as_str()).unwrap(), value);
        prop_assert_eq!(canonical(written.as_str()), written.as_str());
    }
}
