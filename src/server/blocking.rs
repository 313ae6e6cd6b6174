//! Runs git calls, parsing and diffing off the async workers, a bounded number at a time.

use std::path::Path;
use std::sync::LazyLock;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::error::{Error, Result};
use super::limits::{CORES, LONG_WRITES, Limiter, READS, SHORT_WRITES};

/// From this much text on, a write takes long enough for others to notice.
const BULK_BYTES: usize = 1 << 20;

pub type Pending<T> = BoxFuture<'static, Result<T>>;

pub trait Work<T>: FnOnce() -> Result<T> + Send + 'static {}

impl<T, F: FnOnce() -> Result<T> + Send + 'static> Work<T> for F {}

pub fn read<T: Send + 'static>(work: impl Work<T>) -> Pending<T> {
    run(&READS, None, Box::new(work))
}

/// A read that counts towards the share of the repo in `folder`.
pub fn read_in<T: Send + 'static>(folder: &Path, work: impl Work<T>) -> Pending<T> {
    run(&READS, Some(folder.to_string_lossy().into()), Box::new(work))
}

pub fn write<T: Send + 'static>(work: impl Work<T>) -> Pending<T> {
    run(&SHORT_WRITES, None, Box::new(work))
}

/// A long write.
pub fn bulk<T: Send + 'static>(work: impl Work<T>) -> Pending<T> {
    run(&LONG_WRITES, None, Box::new(work))
}

/// A short write or a long one, by how much text it handles.
pub fn write_of<T: Send + 'static>(bytes: usize, work: impl Work<T>) -> Pending<T> {
    run(if bytes < BULK_BYTES { &SHORT_WRITES } else { &LONG_WRITES }, None, Box::new(work))
}

fn run<T: Send + 'static>(
    limiter: &'static Limiter,
    repo: Option<String>,
    work: Box<dyn Work<T>>,
) -> Pending<T> {
    Box::pin(async move {
        let turn = limiter.take(repo.as_deref()).await?;
        let task = tokio::task::spawn_blocking(move || {
            // The turn belongs to the work, which goes on even if its caller hangs up.
            let _turn = turn;
            work()
        });
        task.await.map_err(Error::internal)?
    })
}

/// Maps `items` in order, on several cores if they have `bytes` enough. It blocks, so it is for the
/// work that is given to the functions above.
pub fn spread<I: Send, T: Send>(
    bytes: usize,
    items: impl IntoIterator<Item = I>,
    map: impl Fn(I) -> T + Send + Sync,
) -> Vec<T> {
    /// These give way to requests. More would only wait for SQLite's one writer.
    static THREADS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let threads = ThreadPoolBuilder::new().num_threads(4.min(*CORES));
        threads.thread_name(|_| "spread".into()).start_handler(|_| lower_priority(3)).build().ok()
    });
    let items = Vec::from_iter(items);
    match (bytes >= BULK_BYTES && items.len() > 1).then(|| THREADS.as_ref()).flatten() {
        Some(threads) => threads.install(|| items.into_par_iter().map(map).collect()),
        None => items.into_iter().map(map).collect(),
    }
}

/// Makes the calling thread, and those that it starts, give way to the others.
pub fn lower_priority(by: i32) {
    // Only on Linux does this leave the other threads' priority alone.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(by);
    }
}

/// Runs `work` as a task of its own, so that a client that hangs up cannot stop it halfway.
pub fn to_completion<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Pending<T> {
    let work: Pending<T> = Box::pin(work);
    Box::pin(tokio::spawn(work).map(|ended| ended.map_err(Error::internal)?))
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Barrier};

    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn a_repo_with_more_reads_than_there_are_slots_leaves_some_to_another() {
        let (busy, other) = (Path::new("busy"), Path::new("other"));
        let gate = Arc::new(Barrier::new(*CORES + 1));
        let wait = || {
            let gate = gate.clone();
            move || Ok(gate.wait())
        };
        // Each round of the busy repo's reads ends only once the other repo has had a slot.
        let rounds = 3;
        let (own, others) =
            tokio::join!(join_all((0..rounds * *CORES).map(|_| read_in(busy, wait()))), async {
                for _ in 0..rounds {
                    read_in(other, wait()).await?;
                }
                Ok::<_, Error>(())
            });
        assert!(own.iter().all(Result::is_ok) && others.is_ok());
    }
}
