//! What a form has done, kept until the page that it leads to says so.
//!
//! Only the session that sent the form finds it, so no link can put words on a page.

use std::time::Duration;

use super::{Caller, Service};

const KEPT_FOR: Duration = Duration::from_secs(5 * 60);
const MAX_KEPT: u64 = 10_000;

/// By the session's id and the page's path.
pub struct Notices(moka::sync::Cache<(String, String), String>);

impl Default for Notices {
    fn default() -> Self {
        Self(moka::sync::Cache::builder().max_capacity(MAX_KEPT).time_to_live(KEPT_FOR).build())
    }
}

impl Service {
    pub fn leave_notice(&self, caller: &Caller, page: &str, notice: String) {
        if let Some(session) = caller.session() {
            self.notices.0.insert((session.id(), page.into()), notice);
        }
    }

    pub fn take_notice(&self, caller: &Caller, page: &str) -> Option<String> {
        self.notices.0.remove(&(caller.session()?.id(), page.into()))
    }
}
