//! What a view remembers of its repo's live pages, and of the contested and duplicate sections.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use tokio::sync::Mutex;

use crate::model::api::{Dispute, ReviewItem};
use crate::model::citation::SectionRef;
use crate::model::search::Duplicates;
use crate::model::{PagePath, Sha};
use crate::server::index::{DisputedSection, Seq};

type DisputesByPage = BTreeMap<PagePath, Vec<DisputedSection>>;

#[derive(Default)]
pub struct Signs {
    /// A head, and the horizon as of that.
    pub horizon: parking_lot::Mutex<(Seq, Seq)>,
    pub contested: Mutex<Kept<DisputesByPage, (SectionRef, Dispute)>>,
    pub duplicates: Arc<Mutex<Kept<Duplicates, Vec<SectionRef>>>>,
    /// A head, and the live pages as of that.
    pub live: Mutex<(Seq, BTreeMap<PagePath, LastVersion>)>,
}

pub struct LastVersion {
    pub commit: Sha,
    /// Of that commit, in Unix seconds.
    pub time: i64,
    pub blob: Sha,
    /// What the review list says if it goes unused.
    pub unused: OnceLock<Arc<ReviewItem>>,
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
