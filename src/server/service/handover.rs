//! A terminal hands its sign-in to a browser, by a link that works once.
//!
//! These last minutes, so they are kept in memory only, and there by their hash.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::{Caller, Service};
use crate::model::api::{Code, Profile, Session, SignInLink};
use crate::server::error::{Error, Result};
use crate::server::limits::{network, slow_down};
use crate::server::secret;

const LIFETIME: Duration = Duration::from_secs(2 * 60);
const MAX_WAITING: usize = 5000;
/// One more ends that user's oldest.
const MAX_WAITING_OF_ONE: usize = 10;

/// Oldest first.
#[derive(Default)]
pub struct Handovers(Mutex<VecDeque<Waiting>>);

#[derive(Clone)]
struct Waiting {
    digest: String,
    maker: Caller,
    address: IpAddr,
    began: Instant,
}

/// What a link would do.
pub struct Handover {
    pub account: Profile,
    /// Whether it was asked for from the address that now opens it.
    pub is_from_here: bool,
}

impl Handovers {
    fn live(&self) -> MutexGuard<'_, VecDeque<Waiting>> {
        let mut all = self.0.lock();
        all.retain(|waiting| waiting.began.elapsed() < LIFETIME);
        all
    }

    fn add(&self, new: Waiting) -> Result<()> {
        let user_of = |waiting: &Waiting| waiting.maker.user().map(|user| user.id.clone());
        let (mut all, user) = (self.live(), user_of(&new));
        let own = Vec::from_iter((0..all.len()).filter(|&at| user_of(&all[at]) == user));
        if own.len() >= MAX_WAITING_OF_ONE {
            all.remove(own[0]);
        } else if all.len() >= MAX_WAITING {
            return Err(slow_down("too many sign-in links are waiting to be opened", LIFETIME));
        }
        all.push_back(new);
        Ok(())
    }

    fn find(&self, key: &str) -> Option<Waiting> {
        let digest = secret::digest(key);
        self.live().iter().find(|waiting| waiting.digest == digest).cloned()
    }

    fn take(&self, key: &str) -> Option<Waiting> {
        let (mut all, digest) = (self.live(), secret::digest(key));
        let at = all.iter().position(|waiting| waiting.digest == digest)?;
        all.remove(at)
    }
}

impl Service {
    /// `server` is where users reach the web view.
    pub fn start_handover(
        &self,
        caller: &Caller,
        address: IpAddr,
        server: &str,
    ) -> Result<SignInLink> {
        caller.require_personal_token()?;
        let key = format!("ctxl_{}", secret::random_hex(24));
        let (digest, began) = (secret::digest(&key), Instant::now());
        self.handovers.add(Waiting { digest, maker: caller.clone(), address, began })?;
        Ok(SignInLink { url: format!("{server}/open/{key}"), expires_in: LIFETIME.as_secs() })
    }

    /// Does not use the link up.
    pub async fn handover(&self, key: &str, from: IpAddr) -> Result<Handover> {
        let waiting = self.handovers.find(key).ok_or_else(spent)?;
        let account = self.maker_of(&waiting).await?.require_user()?.profile();
        Ok(Handover { account, is_from_here: network(waiting.address) == network(from) })
    }

    /// The session is the one that the link's token could have been traded for.
    pub async fn finish_handover(&self, key: &str) -> Result<Session> {
        let waiting = self.handovers.take(key).ok_or_else(spent)?;
        self.start_session(&self.maker_of(&waiting).await?)
    }

    async fn maker_of(&self, waiting: &Waiting) -> Result<Caller> {
        let revoked = "the token that asked for this link no longer works; run 'ctx login'";
        self.refresh(&waiting.maker).await.map_err(|error| match error.code {
            Code::Unauthorized => Code::SignInNotFound.error(revoked),
            _ => error,
        })
    }
}

fn spent() -> Error {
    Code::SignInNotFound.error(format!(
        "this link has been used, or is over {} minutes old; run 'ctx open' for a new one",
        LIFETIME.as_secs() / 60
    ))
}
