//! Runs git calls, parsing and diffing off the async workers, a bounded number at a time.

use std::sync::LazyLock;

use tokio::sync::Semaphore;

use super::error::{Error, Result};

static READS: LazyLock<Semaphore> = LazyLock::new(slots);
static WRITES: LazyLock<Semaphore> = LazyLock::new(slots);

fn slots() -> Semaphore {
    Semaphore::new(2 * std::thread::available_parallelism().map_or(1, usize::from))
}

pub async fn read<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    run(&READS, work).await
}

/// Writes wait for the disk, so they have slots of their own and cannot hold reads up.
pub async fn write<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    run(&WRITES, work).await
}

async fn run<T: Send + 'static>(
    slots: &'static Semaphore,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let slot = slots.acquire().await.map_err(Error::internal)?;
    let task = tokio::task::spawn_blocking(move || {
        // The slot belongs to the work, which goes on even if its caller hangs up.
        let _slot = slot;
        work()
    });
    task.await.map_err(Error::internal)?
}
