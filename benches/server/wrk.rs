use std::process::Command;
use std::time::Duration;

use crate::support::stdout_of;

pub struct Load {
    pub per_second: f64,
    pub p99: Duration,
}

/// Sixteen connections for five seconds, in which no request may fail.
pub fn wrk(url: &str, token: &str) -> Load {
    let authorization = format!("Authorization: Bearer {token}");
    let report = stdout_of(Command::new("wrk").args([
        "-t1",
        "-c16",
        "-d5s",
        "--latency",
        "-H",
        &authorization,
        url,
    ]));
    assert!(!report.contains("Non-2xx") && !report.contains("Socket errors"), "{report}");
    let figure =
        |label| report.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap().trim();
    let (number, unit) = figure("99%").split_at(figure("99%").find(char::is_alphabetic).unwrap());
    let seconds = match unit {
        "us" => 1e-6,
        "ms" => 1e-3,
        _ => 1.0,
    };
    Load {
        per_second: figure("Requests/sec:").parse().unwrap(),
        p99: Duration::from_secs_f64(number.parse::<f64>().unwrap() * seconds),
    }
}
