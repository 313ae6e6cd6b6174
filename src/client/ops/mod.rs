//! The client's use cases, in a folder for each job. Nothing here touches the terminal.

pub mod ci;
pub mod connect;
pub mod declared;
pub mod freshness;
pub mod import;
pub mod others;
pub mod read;
pub mod setup;
pub mod sync;
pub mod team;
mod unmerged;
pub mod write;

/// Told, in a few words, how far a transfer is.
pub type Progress<'a> = &'a dyn Fn(&str);

/// Runs the second on a thread of its own, so that work on files overlaps a wait for the server.
fn together<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
