//! The routes of the list of what needs work.

use ureq::http::Method;

use super::Remote;
use crate::client::error::Result;
use crate::model::api::{Dismissal, Reported, Review, ReviewQuery, StaleReport};

impl Remote {
    pub fn review(&self, query: &ReviewQuery) -> Result<Review> {
        self.get("review", "review").query(query)?.json()
    }

    /// Its address in the web view.
    pub fn review_page(&self) -> String {
        format!("{}/r/{}/review", self.server.url, self.repo)
    }

    pub fn report_stale(&self, report: &StaleReport) -> Result<Reported> {
        self.call("report", Method::PUT, "review/stale").body(report)?.json()
    }

    pub fn dismiss(&self, dismissal: &Dismissal) -> Result<()> {
        self.call("dismiss", Method::POST, "review/dismissals").body(dismissal)?.send().map(drop)
    }
}
