//! Work on many pages or files, shared among the processor's cores.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// Past this many, threads mostly wait for memory and for the file system.
const MAX_THREADS: usize = 8;
/// Fewer items than this are not worth a thread.
const MIN_SHARE: usize = 4;
/// Items differ in size, so each thread's share is handed out in this many pieces.
const PIECES: usize = 16;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS));

/// What `work` gives for each item, in their order.
pub fn in_parallel<'i, I: Sync, R: Send>(
    items: &'i [I],
    work: impl Fn(&'i I) -> R + Sync,
) -> Vec<R> {
    if items.len() < 2 * MIN_SHARE {
        return items.iter().map(work).collect();
    }
    let threads = CORES.min(items.len() / MIN_SHARE);
    let pieces = Vec::from_iter(items.chunks(items.len().div_ceil(threads * PIECES)));
    let next = AtomicUsize::new(0);
    let take_one = || {
        let at = next.fetch_add(1, Ordering::Relaxed);
        Some((at, Vec::from_iter(pieces.get(at)?.iter().map(&work))))
    };
    let take_all = || Vec::from_iter(std::iter::from_fn(take_one));
    let mut done = thread::scope(|scope| {
        // If the system has no thread to spare, this one does it all.
        let others =
            (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, take_all));
        let (others, mut done) = (Vec::from_iter(others), take_all());
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(at, _)| *at);
    let mut results = Vec::with_capacity(items.len());
    results.extend(done.into_iter().flat_map(|(_, piece)| piece));
    results
}

/// Runs the second on a thread of its own, so that work on files overlaps a wait for the server.
pub fn together<A, B: Send>(
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    })
}
