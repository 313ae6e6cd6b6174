//! Bounds the memory that large requests take, by making the excess wait.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use actix_web::{HttpRequest, web};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit as Permit, Semaphore};

use crate::model::api::Code;
use crate::server::error::{Error, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
const KIB: usize = 1024;

pub struct Budget {
    body_kib: Shared,
    /// Lets one body at a time grow to its limit, so that half-read ones never wait for each other.
    overflow: Arc<Semaphore>,
}

/// What one body holds of the budget.
#[derive(Default)]
pub struct Room {
    kib: usize,
    permits: Vec<[Permit; 2]>,
    overflow: Option<Permit>,
}

impl Budget {
    /// Half of `body_bytes` is shared out as bytes arrive, and the rest is left for the overflow.
    pub fn new(body_bytes: usize) -> Self {
        let kib = (body_bytes / 2 / KIB).min(u32::MAX as usize);
        Self { body_kib: Shared::new(kib, kib / 2), overflow: Arc::new(Semaphore::new(1)) }
    }

    pub fn of(request: &HttpRequest) -> &Self {
        request.app_data::<web::Data<Self>>().expect("the app is built with a budget")
    }

    /// Widens the room of one of `sender`'s bodies to `bytes`.
    pub async fn widen(&self, room: &mut Room, sender: &str, bytes: usize) -> Result<()> {
        let lacking = bytes.div_ceil(KIB).saturating_sub(room.kib);
        if lacking == 0 || room.overflow.is_some() {
            return Ok(());
        }
        tokio::select! {
            biased;
            permits = self.body_kib.take(sender, lacking) => room.permits.push(permits?),
            turn = self.overflow.clone().acquire_owned() => {
                room.permits.clear();
                room.overflow = Some(turn.map_err(Error::internal)?);
            }
        }
        room.kib += lacking;
        Ok(())
    }
}

/// Permits, of which no one party may hold more than a share.
pub struct Shared {
    all: Arc<Semaphore>,
    share: usize,
    shares: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Shared {
    pub fn new(all: usize, share: usize) -> Self {
        Self { all: Arc::new(Semaphore::new(all)), share, shares: Mutex::default() }
    }

    fn share_of(&self, party: &str) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
        shares.get(party).and_then(Weak::upgrade).unwrap_or_else(|| {
            let share = Arc::new(Semaphore::new(self.share));
            shares.retain(|_, other| other.strong_count() > 0);
            shares.insert(party.to_owned(), Arc::downgrade(&share));
            share
        })
    }

    pub fn try_take(&self, party: &str) -> Option<[Permit; 2]> {
        let own = self.share_of(party).try_acquire_owned().ok()?;
        Some([own, self.all.clone().try_acquire_owned().ok()?])
    }

    pub async fn take(&self, party: &str, permits: usize) -> Result<[Permit; 2]> {
        let permits = u32::try_from(permits).unwrap_or(u32::MAX);
        let both = async {
            let own = self.share_of(party).acquire_many_owned(permits).await.ok()?;
            Some([own, self.all.clone().acquire_many_owned(permits).await.ok()?])
        };
        tokio::time::timeout(LONGEST_WAIT, both).await.ok().flatten().ok_or_else(|| {
            let message = "the server is busy with other large transfers; try again later";
            Code::ServerBusy.error(message)
        })
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_sender_who_has_filled_their_share_and_the_overflow_holds_up_only_themselves() {
        let budget = Budget::new(400 * KIB);
        let fits = |room: &mut Room, sender, kib| {
            budget.widen(room, sender, kib * KIB).now_or_never().is_some()
        };
        let [mut first, mut second, mut third, mut other] = Default::default();
        assert!(fits(&mut first, "ann", 100) && fits(&mut second, "ann", 200));
        assert!(!fits(&mut third, "ann", 1));
        assert!(fits(&mut other, "bo", 100) && !fits(&mut other, "bo", 101));
        drop(second);
        assert!(fits(&mut other, "bo", 200));
    }
}
