//! Runs git calls, parsing and diffing off the async workers, a bounded number at a time.

use std::{
    num::NonZero,
    sync::{Arc, LazyLock},
};

use tokio::sync::Semaphore;

use super::error::{Error, Result};

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
static READS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(2 * *CORES));
static WRITES: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(2 * *CORES));
static BULK: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(*CORES));

/// From this much text on, a write takes long enough for others to notice.
const BULK_BYTES: usize = 1 << 20;

pub trait Work<T>: FnOnce() -> Result<T> + Send + 'static {}

impl<T, F: FnOnce() -> Result<T> + Send + 'static> Work<T> for F {}

pub async fn read<T: Send + 'static>(work: impl Work<T>) -> Result<T> {
    run(&READS, work).await
}

/// Writes wait for the disk, so they have slots of their own and cannot hold reads up.
pub async fn write<T: Send + 'static>(work: impl Work<T>) -> Result<T> {
    run(&WRITES, work).await
}

/// Long writes have theirs too, and cannot hold short ones up.
pub async fn bulk<T: Send + 'static>(work: impl Work<T>) -> Result<T> {
    run(&BULK, work).await
}

/// A write or a bulk one, by how much text it handles.
pub async fn write_of<T: Send + 'static>(bytes: usize, work: impl Work<T>) -> Result<T> {
    run(if bytes < BULK_BYTES { &WRITES } else { &BULK }, work).await
}

/// The half of the slots for reads that one repo may take.
#[derive(Clone)]
pub struct Share(Arc<Semaphore>);

impl Default for Share {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(*CORES)))
    }
}

impl Share {
    pub async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        let share = self.0.clone().acquire_owned().await.map_err(Error::internal)?;
        read(holding(share, work)).await
    }
}

async fn run<T: Send + 'static>(slots: &'static Semaphore, work: impl Work<T>) -> Result<T> {
    let slot = slots.acquire().await.map_err(Error::internal)?;
    tokio::task::spawn_blocking(holding(slot, work)).await.map_err(Error::internal)?
}

/// A slot belongs to the work, which goes on even if its caller hangs up.
fn holding<T>(slot: impl Send + 'static, work: impl Work<T>) -> impl Work<T> {
    move || {
        let _slot = slot;
        work()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn a_repo_with_more_reads_than_there_are_slots_leaves_some_to_another() {
        let (busy, other) = (Share::default(), Share::default());
        let gate = Arc::new(Barrier::new(*CORES + 1));
        let wait = || {
            let gate = gate.clone();
            move || Ok(gate.wait())
        };
        // Each round of the busy repo's reads ends only once the other repo has had a slot.
        let rounds = 3;
        let (own, others) =
            tokio::join!(join_all((0..rounds * *CORES).map(|_| busy.read(wait()))), async {
                for _ in 0..rounds {
                    other.read(wait()).await?;
                }
                Ok::<_, Error>(())
            });
        assert!(own.iter().all(Result::is_ok) && others.is_ok());
    }
}
