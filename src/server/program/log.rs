//! The log, on standard error: JSON lines, or plain ones on a terminal.
//!
//! Lines are gathered and written by a thread of their own. Written one by one, they would stall
//! every reader whenever the disk under the log is busy syncing a push.

use std::fmt::Debug;
use std::io::{self, BufWriter, IsTerminal, Stderr, Write};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use tracing::field::{Field, Visit};
use tracing::{Event, Level};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::Registry;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{DefaultFields, Writer};
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{self, FmtContext, FormatEvent};
use tracing_subscriber::prelude::*;

/// Past this, whoever logs waits: lines are never dropped.
const MAX_PENDING_LINES: usize = 16_384;
const PAUSE: Duration = Duration::from_millis(20);

/// The last lines are written when the guard is dropped.
pub fn start(level: &str) -> Result<WorkerGuard> {
    let level: Level = level.parse().with_context(|| format!("{level:?} is not a log level"))?;
    let filter = Targets::new().with_target("ctx_sync", level).with_default(level.min(Level::WARN));
    let queue = NonBlockingBuilder::default().lossy(false).buffered_lines_limit(MAX_PENDING_LINES);
    let (queue, guard) = queue.finish(Paced(BufWriter::new(io::stderr())));
    // A warning or an error is written at once, so that a crash cannot take it along.
    let writer = io::stderr.with_max_level(Level::WARN).or_else(queue);
    let lines = fmt::layer().with_writer(writer).with_target(false).log_internal_errors(false);
    let lines = if io::stderr().is_terminal() {
        lines.boxed()
    } else {
        lines.event_format(JsonLines).boxed()
    };
    tracing_subscriber::registry().with(lines).with(filter).try_init()?;
    Ok(guard)
}

/// One object for each event. The crate's own JSON would be a quarter of the work of a cached read.
struct JsonLines;

impl FormatEvent<Registry, DefaultFields> for JsonLines {
    fn format_event(
        &self,
        _: &FmtContext<Registry, DefaultFields>,
        mut line: Writer,
        event: &Event,
    ) -> std::fmt::Result {
        line.write_str(r#"{"timestamp":""#)?;
        SystemTime.format_time(&mut line)?;
        let mut members = Members(Vec::with_capacity(256));
        members.0.push(b'"');
        members.add("level", event.metadata().level().as_str());
        event.record(&mut members);
        members.0.extend_from_slice(b"}\n");
        line.write_str(str::from_utf8(&members.0).map_err(|_| std::fmt::Error)?)
    }
}

/// The rest of an object that has been begun.
struct Members(Vec<u8>);

impl Members {
    /// `name` is one from the source, and needs no escapes.
    fn add(&mut self, name: &str, value: impl Serialize) {
        self.0.extend_from_slice(b",\"");
        self.0.extend_from_slice(name.as_bytes());
        self.0.extend_from_slice(b"\":");
        serde_json::to_writer(&mut self.0, &value).expect("a text or a number is JSON");
    }
}

macro_rules! record_as_they_are {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(&mut self, field: &Field, value: $type) {
            self.add(field.name(), value);
        }
    )*};
}

impl Visit for Members {
    record_as_they_are!(record_str: &str, record_bool: bool);
    record_as_they_are!(record_u64: u64, record_i64: i64, record_f64: f64);

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.add(field.name(), format!("{value:?}"));
    }
}

/// Pauses after each batch, so that a busy server does not wake the log's thread for every line.
struct Paced(BufWriter<Stderr>);

impl Write for Paced {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().inspect(|()| thread::sleep(PAUSE))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn an_event_is_one_line_of_json_whatever_its_fields_hold() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines = fmt::layer().with_writer(Arc::new(file.reopen().unwrap()));
        let text = "\"a\"\\\n\u{1b}[0m é";
        tracing::subscriber::with_default(
            Registry::default().with(lines.event_format(JsonLines)),
            || {
                tracing::warn!(text, shown = %text, none = None::<u8>, n = -1, u = 2u8, ok = true, "a {text}");
            },
        );
        let log = std::fs::read_to_string(file.path()).unwrap();
        assert_eq!(log.lines().count(), 1);
        let mut line: Value = serde_json::from_str(&log).unwrap();
        chrono::DateTime::parse_from_rfc3339(line["timestamp"].take().as_str().unwrap()).unwrap();
        let expected = json!({
            "timestamp": null, "level": "WARN", "message": format!("a {text}"),
            "text": text, "shown": text, "n": -1, "u": 2, "ok": true,
        });
        assert_eq!(line, expected);
    }
}
