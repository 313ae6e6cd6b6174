//! What bounds the server's work.
//!
//! The table below says how much of each kind may run at once. A row gives the limit for the whole
//! server, the share of it that one repo or sender may hold, and how long the excess waits before it
//! is refused.

mod bodies;
pub mod connections;
mod limiter;
mod rates;

use std::time::Duration;

pub use bodies::Room;
pub use limiter::{CORES, Limiter, Turn};
pub use rates::{RateLimits, network, slow_down};

use self::limiter::Count::{Fixed, PerCore, Unlimited};

const HALF_A_MINUTE: Duration = Duration::from_secs(30);
const A_MINUTE: Duration = Duration::from_secs(60);
const FOR_EVER: Duration = Duration::MAX;

/// Threads that read git, parse or diff.
pub static READS: Limiter = Limiter::new(PerCore(2), PerCore(1), FOR_EVER);
/// Threads for short writes. They wait for the disk, and must not hold reads up.
pub static SHORT_WRITES: Limiter = Limiter::new(PerCore(2), Unlimited, FOR_EVER);
/// Threads for long writes, which must not hold short ones up.
pub static LONG_WRITES: Limiter = Limiter::new(PerCore(1), Unlimited, FOR_EVER);
/// Threads that colour code or draw a diagram. Without a turn, a page is shown without.
pub static ORNAMENTS: Limiter = Limiter::new(PerCore(3), Unlimited, Duration::ZERO);
/// Calls of a tool that reads. Each has a thread, which mostly waits.
pub static TOOL_READS: Limiter = Limiter::new(PerCore(4), PerCore(2), A_MINUTE);
/// Calls of a tool that writes. A repo's take turns, so that each sees what the last one left.
pub static TOOL_WRITES: Limiter = Limiter::new(PerCore(2), Fixed(1), A_MINUTE);
/// Clones and fetches. Each is a git process.
pub static CLONES: Limiter = Limiter::new(PerCore(2), PerCore(1), A_MINUTE);
/// Packs being stored. Each is in memory a few times over while git compresses it.
pub static PACK_UPLOADS: Limiter = Limiter::new(Fixed(2), Unlimited, FOR_EVER);
/// Fetches of an OAuth client's document. Each has a thread, and a user has one at a time.
pub static CLIENT_DOCUMENTS: Limiter = Limiter::new(Fixed(4), Fixed(1), HALF_A_MINUTE);
/// Replies being made that may turn out long.
pub static REPLY_DRAFTS: Limiter = Limiter::new(Unlimited, Fixed(4), A_MINUTE);
/// Long replies being sent. Each holds a few megabytes, however long it is.
pub static REPLY_STREAMS: Limiter = Limiter::new(Fixed(24), Fixed(16), A_MINUTE);
/// The request body that may outgrow [`body_kib`], so that half-read ones never wait for each other.
static BODY_OVERFLOW: Limiter = Limiter::new(Fixed(1), Unlimited, FOR_EVER);

/// KiB of large request bodies. Of the configured memory, half is left for the overflow.
pub const fn body_kib(memory_bytes: usize) -> Limiter {
    let kib = memory_bytes / 2 / 1024;
    Limiter::new(Fixed(kib), Fixed(kib / 2), A_MINUTE)
}

/// Connections that look rows up in the index.
pub const fn index_lookups() -> Limiter {
    Limiter::new(Fixed(8), Fixed(4), HALF_A_MINUTE)
}

/// Connections that search the index. No lookup waits behind them.
pub const fn index_searches() -> Limiter {
    Limiter::new(Fixed(8), Fixed(3), HALF_A_MINUTE)
}

/// One repo's searches. The excess waits here, and not for each connection and thread on its way,
/// where a briefing would have to wait behind it. They leave one of the repo's connections free.
pub const fn searches() -> Limiter {
    Limiter::new(Fixed(2), Unlimited, HALF_A_MINUTE)
}

/// Connections that read the accounts.
pub const fn account_lookups() -> Limiter {
    Limiter::new(Fixed(2), Unlimited, HALF_A_MINUTE)
}
