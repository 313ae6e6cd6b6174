//! Runs git calls, parsing and diffing off the async workers, a bounded number at a time.

use std::any::Any;
use std::num::NonZero;
use std::sync::{Arc, LazyLock};

use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::{FutureExt, TryFutureExt};
use tokio::sync::Semaphore;

use super::error::{Error, Result};

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
static READS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(2 * *CORES));
static WRITES: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(2 * *CORES));
static BULK: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(*CORES));

/// From this much text on, a write takes long enough for others to notice.
const BULK_BYTES: usize = 1 << 20;

pub type Pending<T> = BoxFuture<'static, Result<T>>;

/// Every task has this one type of result, since tokio compiles its whole harness again for each.
type Anything = Box<dyn Any + Send>;

pub trait Work<T>: FnOnce() -> Result<T> + Send + 'static {}

impl<T, F: FnOnce() -> Result<T> + Send + 'static> Work<T> for F {}

pub fn read<T: Send + 'static>(work: impl Work<T>) -> Pending<T> {
    run(&READS, None, Box::new(work))
}

/// Writes wait for the disk, so they have slots of their own and cannot hold reads up.
pub fn write<T: Send + 'static>(work: impl Work<T>) -> Pending<T> {
    run(&WRITES, None, Box::new(work))
}

/// Long writes have theirs too, and cannot hold short ones up.
pub fn bulk<T: Send + 'static>(work: impl Work<T>) -> Pending<T> {
    run(&BULK, None, Box::new(work))
}

/// A write or a bulk one, by how much text it handles.
pub fn write_of<T: Send + 'static>(bytes: usize, work: impl Work<T>) -> Pending<T> {
    run(if bytes < BULK_BYTES { &WRITES } else { &BULK }, None, Box::new(work))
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
    pub fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Pending<T> {
        run(&READS, Some(self.0.clone()), Box::new(work))
    }
}

fn run<T: Send + 'static>(
    slots: &'static Semaphore,
    share: Option<Arc<Semaphore>>,
    work: Box<dyn Work<T>>,
) -> Pending<T> {
    let task = in_slot(slots, share, Box::new(|| Ok(Box::new(work()?))));
    Box::pin(task.map(unboxed))
}

/// Runs `work` as a task of its own, so that a client that hangs up cannot stop it halfway.
pub fn to_completion<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Pending<T> {
    let work: Pending<Anything> = Box::pin(work.map_ok(|value| Box::new(value) as _));
    Box::pin(tokio::spawn(work).map(|ended| unboxed(ended.map_err(Error::internal)?)))
}

async fn in_slot(
    slots: &'static Semaphore,
    share: Option<Arc<Semaphore>>,
    work: Box<dyn Work<Anything>>,
) -> Result<Anything> {
    let share = OptionFuture::from(share.map(Semaphore::acquire_owned)).await;
    let slot = slots.acquire().await;
    let task = tokio::task::spawn_blocking(move || {
        // They belong to the work, which goes on even if its caller hangs up.
        let _held = (share, slot);
        work()
    });
    task.await.map_err(Error::internal)?
}

fn unboxed<T: 'static>(outcome: Result<Anything>) -> Result<T> {
    Ok(*outcome?.downcast().expect("a task returns what its work did"))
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
