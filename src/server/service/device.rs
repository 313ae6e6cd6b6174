//! A terminal signs in by showing a code, which a person approves in the web view.
//!
//! These last minutes, so they are kept in memory only.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use parking_lot::{Mutex, MutexGuard};

use super::{Caller, Service};
use crate::model::api::{Code, DeviceCode, DeviceGrant, NewToken};
use crate::server::accounts::checked_label;
use crate::server::error::{Error, Result};
use crate::server::limits::{network, slow_down};
use crate::server::secret;

const LIFETIME: Duration = Duration::from_secs(10 * 60);
const MAX_WAITING: usize = 5000;
const MAX_WAITING_FROM_ONE: usize = 20;
/// No vowel, so that no code is a word, and nothing that looks like a digit.
const LETTERS: &[u8] = b"BCDFGHJKLMNPQRST";
const CODE_LETTERS: usize = 8;
const FATE_KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// By user code.
pub struct Devices {
    waiting: Mutex<HashMap<String, Waiting>>,
    /// What to tell someone who brings a code that no longer waits for an answer.
    fates: moka::sync::Cache<String, &'static str>,
}

const EXPIRED: &str = "that code has expired; run the command in your terminal again for a new one";
const APPROVED: &str = "that code has been approved already, so go back to your terminal";
const DENIED: &str =
    "that code has been denied; run the command in your terminal again for a new one";
const UNKNOWN: &str = "no terminal is waiting with that code; compare it with the eight letters \
    that yours shows, or run its command again for a new one";

impl Default for Devices {
    fn default() -> Self {
        let fates = moka::sync::Cache::builder().max_capacity(2 * MAX_WAITING as u64);
        Self { waiting: Mutex::default(), fates: fates.time_to_live(FATE_KEPT_FOR).build() }
    }
}

struct Waiting {
    device: Device,
    /// Of the device code.
    digest: String,
    began: Instant,
    answer: Option<Answer>,
}

enum Answer {
    Approved(Caller),
    Denied,
}

/// What a person is asked to approve.
#[derive(Clone)]
pub struct Device {
    pub user_code: String,
    /// What it calls itself.
    pub label: String,
    pub address: IpAddr,
    pub asked_at: DateTime<Utc>,
}

impl Devices {
    fn as_of(&self, now: Instant) -> MutexGuard<'_, HashMap<String, Waiting>> {
        let mut all = self.waiting.lock();
        all.retain(|_, waiting| now < waiting.began + LIFETIME);
        all
    }

    /// Returns the device code and the user code.
    fn start(&self, label: &str, address: IpAddr) -> Result<(String, String)> {
        let (began, device_code) = (Instant::now(), secret::random_hex(32));
        let mut all = self.as_of(began);
        let from_there = all.values().filter(|it| network(it.device.address) == network(address));
        if all.len() >= MAX_WAITING || from_there.count() >= MAX_WAITING_FROM_ONE {
            return Err(slow_down("too many sign-ins are waiting for approval", LIFETIME));
        }
        let user_code = std::iter::repeat_with(new_user_code).find(|code| !all.contains_key(code));
        let user_code = user_code.unwrap_or_default();
        let device = Device {
            user_code: user_code.clone(),
            label: label.into(),
            address,
            asked_at: Utc::now(),
        };
        let digest = secret::digest(&device_code);
        all.insert(user_code.clone(), Waiting { device, digest, began, answer: None });
        self.fates.insert(user_code.clone(), EXPIRED);
        Ok((device_code, user_code))
    }

    /// Finds one that is unanswered, by its code as a person may type it, and gives it `answer`.
    fn answer(&self, typed: &str, answer: Option<Answer>) -> Result<Device> {
        let letters = String::from_iter(typed.chars().filter(char::is_ascii_alphanumeric));
        let (mut all, code) = (self.as_of(Instant::now()), with_dash(&letters.to_uppercase()));
        let Some(waiting) = all.get_mut(&code).filter(|it| it.answer.is_none()) else {
            return Err(Code::SignInNotFound.error(self.fates.get(&code).unwrap_or(UNKNOWN)));
        };
        if let Some(answer) = &answer {
            self.fates
                .insert(code, if matches!(answer, Answer::Denied) { DENIED } else { APPROVED });
        }
        waiting.answer = answer;
        Ok(waiting.device.clone())
    }

    /// An answered one is given out once.
    fn claim(&self, device_code: &str, now: Instant) -> Result<Option<(Device, Answer)>> {
        let (mut all, digest) = (self.as_of(now), secret::digest(device_code));
        let waiting = all.values_mut().find(|it| it.digest == digest).ok_or_else(not_found)?;
        let Some(answer) = waiting.answer.take() else { return Ok(None) };
        let device = waiting.device.clone();
        all.remove(&device.user_code);
        Ok(Some((device, answer)))
    }
}

impl Service {
    /// `server` is where users reach the web view.
    pub fn start_device_sign_in(
        &self,
        token: &NewToken,
        from: IpAddr,
        server: &str,
    ) -> Result<DeviceCode> {
        let (device_code, user_code) = self.devices.start(checked_label(&token.label)?, from)?;
        Ok(DeviceCode {
            verification_uri: format!("{server}/device"),
            verification_uri_complete: format!("{server}/device?code={user_code}"),
            device_code,
            user_code,
            expires_in: LIFETIME.as_secs(),
            interval: 1,
        })
    }

    /// Approves or denies a sign-in, or with `None` only looks at it.
    pub async fn answer_device(
        &self,
        caller: &Caller,
        code: &str,
        approves: Option<bool>,
        from: IpAddr,
    ) -> Result<Device> {
        caller.require_user()?;
        let answer =
            approves.map(|yes| if yes { Answer::Approved(caller.clone()) } else { Answer::Denied });
        self.rates.attempt(from, async { self.devices.answer(code, answer) }).await
    }

    /// The token is made only now, so one that nobody claims never exists.
    pub async fn claim_device_token(&self, device_code: &str) -> Result<DeviceGrant> {
        let token = match self.devices.claim(device_code, Instant::now())? {
            None => None,
            Some((_, Answer::Denied)) => {
                return Err(Code::SignInDenied.error("the sign-in was denied"));
            }
            Some((Device { label, .. }, Answer::Approved(caller))) => {
                Some(self.mint_token(&caller, &NewToken { label }).await?.token)
            }
        };
        Ok(DeviceGrant { token })
    }
}

fn new_user_code() -> String {
    let digits = secret::random_hex(CODE_LETTERS / 2);
    let letter = |digit: char| char::from(LETTERS[digit.to_digit(16).unwrap_or(0) as usize]);
    with_dash(&String::from_iter(digits.chars().map(letter)))
}

fn with_dash(letters: &str) -> String {
    let (first, second) = letters.split_at(letters.len() / 2);
    format!("{first}-{second}")
}

fn not_found() -> Error {
    Code::SignInNotFound
        .error("that code is wrong, has expired or has been used; run 'ctx login' again")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_expires_even_once_it_is_answered() {
        let devices = Devices::default();
        let (device_code, user_code) = devices.start("", [127, 0, 0, 1].into()).unwrap();
        assert!(devices.claim(&device_code, Instant::now()).unwrap().is_none());
        devices.answer(&user_code.to_lowercase().replace('-', " "), Some(Answer::Denied)).unwrap();
        let late = devices.claim(&device_code, Instant::now() + LIFETIME);
        assert_eq!(late.err().unwrap().code, Code::SignInNotFound);
    }
}
