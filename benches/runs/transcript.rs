//! Made-up Claude Code transcripts. No two results are equal, so each is an object to write.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

const WORDS: [&str; 16] = [
    "let",
    "total",
    "=",
    "self.items",
    "\"name\"",
    "return",
    "if",
    "{",
    "}",
    "token",
    "match",
    "value",
    "for",
    "größe",
    "request",
    "//",
];

/// Writes a transcript of `bytes` or a little more, and returns its number of steps.
pub fn write(path: &Path, bytes: usize, result_bytes: Range<usize>) -> usize {
    let (mut out, mut rng) = (BufWriter::new(File::create(path).unwrap()), Rng::with_seed(1));
    let (mut written, mut steps) = (0, 0);
    while written < bytes {
        let (id, file) = (format!("toolu_{steps:020}"), format!("/srv/app/src/part{steps}.rs"));
        let (name, input) = match steps % 5 {
            0 => ("Edit", json!({"file_path": file, "new_string": code(&mut rng, 600)})),
            _ => ("Read", json!({"file_path": file})),
        };
        let size = rng.usize(result_bytes.clone());
        let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "content": code(&mut rng, size)});
        let lines = record("assistant", call, &mut rng) + &record("user", result, &mut rng);
        out.write_all(lines.as_bytes()).unwrap();
        written += lines.len();
        steps += 1;
    }
    out.into_inner().unwrap().sync_all().unwrap();
    steps
}

fn record(role: &str, block: Value, rng: &mut Rng) -> String {
    let mut id = || format!("{:032x}", rng.u128(..));
    let record = json!({
        "parentUuid": id(), "isSidechain": false, "cwd": "/srv/app", "sessionId": "bench",
        "version": "2.0.0", "type": role, "uuid": id(), "timestamp": "2026-01-01T00:00:00.000Z",
        "message": {"id": id(), "role": role, "model": "model", "content": [block]},
    });
    format!("{record}\n")
}

fn code(rng: &mut Rng, bytes: usize) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        text += &format!("\n    v{}", rng.u32(..));
        text.extend((0..rng.usize(1..12)).flat_map(|_| [" ", WORDS[rng.usize(..WORDS.len())]]));
    }
    text
}
