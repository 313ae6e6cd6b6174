//! What Prometheus is told. No label or value comes from a repo, a user or a URL.

use std::time::Duration;

use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::error::{Error, Result};
use crate::model::api::VERSION;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct Request {
    pub method: &'static str,
    /// The route's pattern.
    pub route: String,
    pub status: u16,
}

pub struct Metrics {
    registry: Registry,
    requests: Family<Request, Histogram, fn() -> Histogram>,
    pub packs_written: Counter,
    pub upkeep_failures: Counter,
    pub free_bytes: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        // From 100 microseconds to 26 seconds.
        let histogram = || Histogram::new(exponential_buckets(0.0001, 4.0, 10));
        let mut metrics = Self {
            registry: Registry::with_prefix("ctxd"),
            requests: Family::new_with_constructor(histogram),
            packs_written: Counter::default(),
            upkeep_failures: Counter::default(),
            free_bytes: Gauge::default(),
        };
        let Self { registry, requests, packs_written, upkeep_failures, free_bytes } = &mut metrics;
        registry.register("build", "The running release", Info::new([("version", VERSION)]));
        registry.register(
            "request_duration_seconds",
            "Time to a reply's headers",
            requests.clone(),
        );
        registry.register("upkeep_packs", "Packs written by upkeep", packs_written.clone());
        registry.register("upkeep_failures", "Upkeep passes that failed", upkeep_failures.clone());
        registry.register("disk_free_bytes", "Free space under the data root", free_bytes.clone());
        metrics
    }

    pub fn observe(&self, request: &Request, took: Duration) {
        self.requests.get_or_create(request).observe(took.as_secs_f64());
    }

    /// In the OpenMetrics text format.
    pub fn render(&self) -> Result<String> {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).map_err(Error::internal)?;
        Ok(page)
    }
}
