//! The log, on standard error: JSON lines, or plain ones on a terminal.
//!
//! Lines are gathered and written by a thread of their own. Written one by one, they would stall
//! every reader whenever the disk under the log is busy syncing a push.

use std::{
    io::{self, IsTerminal, Write},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tracing::{Level, Metadata};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, MakeWriter},
    prelude::*,
};

const WRITE_EVERY: Duration = Duration::from_millis(50);
/// Past this, whoever logs waits for the write: lines are never dropped.
const MAX_PENDING_BYTES: usize = 4 << 20;

static PENDING: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Writes the last lines when dropped.
pub struct Log;

pub fn start(level: &str) -> Result<Log> {
    let level: Level = level.parse().with_context(|| format!("{level:?} is not a log level"))?;
    let filter = Targets::new().with_target("ctx_sync", level).with_default(level.min(Level::WARN));
    let lines =
        fmt::layer().with_writer(Line::default()).with_target(false).log_internal_errors(false);
    let lines = if io::stderr().is_terminal() {
        lines.boxed()
    } else {
        lines.json().flatten_event(true).boxed()
    };
    tracing_subscriber::registry().with(lines).with(filter).try_init()?;
    thread::Builder::new().name("log".into()).spawn(|| {
        loop {
            thread::sleep(WRITE_EVERY);
            write_pending();
        }
    })?;
    Ok(Log)
}

impl Drop for Log {
    fn drop(&mut self) {
        write_pending();
    }
}

fn write_pending() {
    // Taken first, so that two callers cannot swap their lines' order.
    let mut stderr = io::stderr().lock();
    let lines = std::mem::take(&mut *PENDING.lock());
    // A log that nobody reads must not stop the server.
    let _ = stderr.write_all(&lines);
}

#[derive(Default)]
struct Line {
    /// A warning or an error, which a crash must not take with it.
    is_urgent: bool,
}

impl MakeWriter<'_> for Line {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self::default()
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Self {
        Self { is_urgent: *event.level() <= Level::WARN }
    }
}

impl Write for Line {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let is_full = {
            let mut pending = PENDING.lock();
            pending.extend_from_slice(line);
            pending.len() > MAX_PENDING_BYTES
        };
        if self.is_urgent || is_full {
            write_pending();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        write_pending();
        Ok(())
    }
}
