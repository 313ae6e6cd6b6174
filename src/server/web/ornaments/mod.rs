//! Coloured code and drawn diagrams. Both are slow, so each is made once, on a thread of its own.
//!
//! A view waits for that thread only so long. So no text can hold a request up, whatever it makes
//! the crates do, and what is late is there for the next reader.

mod colour;
mod diagram;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};

use moka::sync::Cache;
use rustix::time::{ClockId, clock_gettime};
use sha2::{Digest, Sha256};

use crate::server::limits::ORNAMENTS;

/// From the start of a page's rendering.
const LONGEST_WAIT: Duration = Duration::from_millis(250);
/// Of the thread's own time, so that a busy server gives up on no more than an idle one.
const LONGEST_COLOURING: Duration = Duration::from_millis(400);
const MAX_CODE_BYTES: usize = 32 << 10;
const MAX_DIAGRAM_BYTES: usize = 16 << 10;
const MAX_DIAGRAMS: usize = 50;
/// Of all of a page's together.
const MAX_HTML_BYTES: usize = 4 << 20;
/// Ample for a diagram that nests as deep as its size allows.
const STACK_BYTES: usize = 64 << 20;

/// Entries end, so that what failed only because the server was busy is tried again.
static MADE: LazyLock<Cache<[u8; 32], Ornament>> = LazyLock::new(|| {
    let weigh = |_: &_, made: &Ornament| 256 + made.as_ref().map_or(0, |html| html.len() as u32);
    let cache = Cache::builder().max_capacity(32 << 20).weigher(weigh);
    cache.time_to_live(Duration::from_hours(6)).build()
});

/// HTML.
pub type Ornament = Result<Arc<str>, Missing>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Missing {
    Failed,
    TooLarge,
    Late,
}

/// What one view of a page may still spend.
pub struct Ornaments {
    deadline: Instant,
    diagrams: usize,
    html_bytes: usize,
}

impl Ornaments {
    pub fn for_one_view() -> Self {
        Self { deadline: Instant::now() + LONGEST_WAIT, diagrams: 0, html_bytes: 0 }
    }

    pub fn coloured(&mut self, language: &str, code: &str) -> Option<Arc<str>> {
        let colour = |language: &str, code: &str| {
            let spent = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime));
            let is_over = || spent().is_ok_and(|spent| spent > LONGEST_COLOURING);
            colour::coloured(language, code, is_over).ok_or(Missing::Failed)
        };
        let is_fit = !language.is_empty() && code.len() <= MAX_CODE_BYTES;
        is_fit.then(|| self.made(language, code, colour).ok()).flatten()
    }

    /// An `img` of a Mermaid diagram.
    pub fn drawn(&mut self, source: &str) -> Ornament {
        self.diagrams += 1;
        if source.len() > MAX_DIAGRAM_BYTES || self.diagrams > MAX_DIAGRAMS {
            return Err(Missing::TooLarge);
        }
        self.made("", source, |_, source| {
            diagram::drawn(source).map_err(|fault| match fault {
                diagram::Fault::TooLarge => Missing::TooLarge,
                diagram::Fault::Other => Missing::Failed,
            })
        })
    }

    fn made(&mut self, language: &str, text: &str, make: Maker) -> Ornament {
        if self.html_bytes > MAX_HTML_BYTES {
            return Err(Missing::TooLarge);
        }
        let key = Sha256::new().chain_update(language).chain_update("\n").chain_update(text);
        let key = key.finalize().into();
        let html = MADE.get(&key).unwrap_or_else(|| self.wait_for(key, language, text, make))?;
        self.html_bytes += html.len();
        Ok(html)
    }

    fn wait_for(&self, key: [u8; 32], language: &str, text: &str, make: Maker) -> Ornament {
        let wait = self.deadline.checked_duration_since(Instant::now()).ok_or(Missing::Late)?;
        let turn = ORNAMENTS.try_take("").ok_or(Missing::Late)?;
        let (language, text, (sender, receiver)) =
            (language.to_owned(), text.to_owned(), mpsc::channel());
        let work = move || {
            // No other view starts on the same text meanwhile, even if this should never end.
            MADE.insert(key, Err(Missing::Late));
            let made = catch_unwind(AssertUnwindSafe(|| make(&language, &text)));
            let made = made.unwrap_or(Err(Missing::Failed)).map(Arc::from);
            MADE.insert(key, made.clone());
            drop(turn);
            let _ = sender.send(made);
        };
        let thread = std::thread::Builder::new().name("ornament".into()).stack_size(STACK_BYTES);
        thread.spawn(work).map_err(|_| Missing::Late)?;
        receiver.recv_timeout(wait).unwrap_or(Err(Missing::Late))
    }
}

type Maker = fn(&str, &str) -> Result<String, Missing>;

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// As a reader who loads the page until it is whole.
    fn settled(text: &str, make: Maker) -> Ornament {
        let views = std::iter::repeat_with(|| Ornaments::for_one_view().made("test", text, make));
        views.into_iter().find(|made| *made != Err(Missing::Late)).unwrap()
    }

    #[test]
    fn a_panic_is_a_failure_of_that_text_alone() {
        assert_eq!(settled("bad", |_, _| panic!("in a crate")), Err(Missing::Failed));
        assert_eq!(settled("good", |_, text| Ok(text.into())), Ok("good".into()));
    }

    #[test]
    fn work_that_does_not_end_holds_up_no_view_and_is_started_once() {
        static GATE: Barrier = Barrier::new(2);
        static STARTS: AtomicUsize = AtomicUsize::new(0);
        let stuck: Maker = |_, _| {
            STARTS.fetch_add(1, Ordering::Relaxed);
            GATE.wait();
            Ok("at last".into())
        };
        let view = || Ornaments::for_one_view().made("test", "stuck", stuck);
        while STARTS.load(Ordering::Relaxed) == 0 {
            assert_eq!(view(), Err(Missing::Late));
        }
        assert_eq!(view(), Err(Missing::Late));
        GATE.wait();
        assert_eq!(settled("stuck", stuck), Ok("at last".into()));
        assert_eq!(STARTS.load(Ordering::Relaxed), 1);
    }
}
