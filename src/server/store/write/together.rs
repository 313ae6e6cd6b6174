//! Waiting for the disk on several threads at once.
//!
//! Syncs that are made at the same time share a commit of the file system's journal. The threads are
//! kept, since starting one costs as much as a sync on a fast disk.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Sender};
use std::{io, thread};

use parking_lot::{Condvar, Mutex};

/// Over all repos. Each is started when it is first needed.
const MAX_THREADS: usize = 32;

pub type Job = Box<dyn FnOnce() -> io::Result<()> + Send>;

struct Crew {
    waiting: VecDeque<(Job, Sender<io::Result<()>>)>,
    /// The jobs of all callers that have not yet returned.
    jobs: usize,
    threads: usize,
}

static CREW: Mutex<Crew> = Mutex::new(Crew { waiting: VecDeque::new(), jobs: 0, threads: 0 });
static HAS_WORK: Condvar = Condvar::new();

/// Returns once all have ended, even if one fails. The last has the caller's thread, so only it may
/// wait for the others.
pub fn run(mut jobs: Vec<Job>) -> io::Result<()> {
    let Some(own) = jobs.pop() else { return Ok(()) };
    let ((done, results), count) = (mpsc::channel(), jobs.len());
    let mut crew = CREW.lock();
    while crew.threads < MAX_THREADS.min(crew.jobs + count) {
        thread::Builder::new().name("sync".into()).spawn(serve)?;
        crew.threads += 1;
    }
    crew.jobs += count;
    crew.waiting.extend(jobs.into_iter().map(|job| (job, done.clone())));
    drop((crew, done));
    for _ in 0..count {
        HAS_WORK.notify_one();
    }
    let lost = |_| Err(io::Error::other("a sync was cut short"));
    let result = (0..count).fold(own(), |all, _| all.and(results.recv().unwrap_or_else(lost)));
    CREW.lock().jobs -= count;
    result
}

fn serve() {
    loop {
        let mut crew = CREW.lock();
        HAS_WORK.wait_while(&mut crew, |crew| crew.waiting.is_empty());
        let next = crew.waiting.pop_front();
        drop(crew);
        if let Some((job, done)) = next {
            done.send(job()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn a_failure_is_told_of_only_when_every_job_has_ended() {
        const JOBS: usize = 3 * MAX_THREADS;
        for failing in [Some(0), Some(JOBS / 2), Some(JOBS - 1), None] {
            let ended = Arc::new(AtomicUsize::new(0));
            let job = |n| -> Job {
                let ended = ended.clone();
                Box::new(move || {
                    ended.fetch_add(1, SeqCst);
                    if Some(n) == failing { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
                })
            };
            let failure = run((0..JOBS).map(job).collect()).err().map(|error| error.kind());
            assert_eq!(failure, failing.map(|_| io::ErrorKind::StorageFull));
            assert_eq!(ended.load(SeqCst), JOBS);
        }
    }
}
