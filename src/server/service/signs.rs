//! What a view remembers of its repo's contested and duplicate sections.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use crate::model::PagePath;
use crate::model::api::{Dispute, ReviewItem};
use crate::model::citation::SectionRef;
use crate::model::search::Duplicates;
use crate::server::index::{DisputedSection, Seq};

type DisputesByPage = BTreeMap<PagePath, Vec<DisputedSection>>;

#[derive(Default)]
pub struct Signs {
    /// A head, and the horizon as of that.
    pub horizon: parking_lot::Mutex<(Seq, Seq)>,
    pub contested: Mutex<Kept<DisputesByPage, (SectionRef, Dispute)>>,
    pub duplicates: Arc<Mutex<Kept<Duplicates, Vec<SectionRef>>>>,
    /// A head, and each page as of that: when it was last changed, and its item if it goes unused.
    pub ages: Mutex<(Seq, BTreeMap<PagePath, (i64, Arc<ReviewItem>)>)>,
}

/// A list, and what it is made from. To take a page in twice does no harm, so an update that was cut
/// short is simply made again.
pub struct Kept<S, T> {
    /// The commit that both have reached.
    pub seq: Option<Seq>,
    pub source: S,
    pub list: Arc<Vec<T>>,
}

impl<S: Default, T> Default for Kept<S, T> {
    fn default() -> Self {
        Self { seq: None, source: S::default(), list: Arc::default() }
    }
}
