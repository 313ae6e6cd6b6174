//! The log, on standard error: JSON lines, or plain ones on a terminal.
//!
//! Lines are gathered and written by a thread of their own. Written one by one, they would stall
//! every reader whenever the disk under the log is busy syncing a push.

use std::io::{self, BufWriter, IsTerminal, Stderr, Write};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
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
        lines.json().flatten_event(true).boxed()
    };
    tracing_subscriber::registry().with(lines).with(filter).try_init()?;
    Ok(guard)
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
