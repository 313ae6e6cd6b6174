//! Whether a section is settled or contested.

use std::collections::HashSet;

use serde::Deserialize;

use crate::model::Sha;
use crate::model::api::{Commit, Dispute, Standing};

/// A section's standing goes by this many of its page's last revisions.
pub const RECENT_REVISIONS: u32 = 10;

const CONTESTING_REWRITES: usize = 3;

/// A dispute ends once the repo's commits have gone on for this many seconds without it.
const MONTH: i64 = 30 * 86_400;

/// How far a repo has got in time goes by this many of its last commits.
pub const DATING_COMMITS: u32 = 5;

/// A month before the newest of a repo's last commits, whose times are given newest first. If most of
/// them are dated later than that one, its clock was behind, and their middle time counts.
pub fn month_before(mut times: Vec<i64>) -> Option<i64> {
    let newest = *times.first()?;
    times.sort_unstable();
    Some(newest.max(times[(times.len() - 1) / 2]).saturating_sub(MONTH))
}

/// What a recent revision did to a section, since it was last confirmed.
#[derive(Deserialize)]
pub struct RecentDeed {
    /// Its commit's place in the repo's history.
    seq: i64,
    /// When that was committed, in Unix seconds.
    time: i64,
    sha: Sha,
    email: String,
    /// Adding lines is no rewrite.
    is_rewrite: bool,
    is_revert: bool,
    is_override: bool,
    undoes: Vec<Sha>,
}

/// Counts of the reverts, rewrites and overrides in a section's last spell of them.
pub struct DisputeTally {
    reverts: u32,
    rewrites: usize,
    overrides: usize,
    /// The commit of the last, if they add up to a dispute.
    disputed_at: Option<i64>,
}

impl DisputeTally {
    /// An edit that was undone does not count, and nor does undoing it. Undoing someone else's undo
    /// counts as a revert. What came before a quiet month is over.
    pub fn among(mut deeds: Vec<RecentDeed>) -> Self {
        deeds.sort_by_key(|deed| deed.seq);
        let mut spells = deeds.chunk_by(|one, next| next.time.saturating_sub(one.time) <= MONTH);
        let deeds = spells.next_back().unwrap_or_default();
        let undone: HashSet<_> = deeds.iter().flat_map(|deed| &deed.undoes).collect();
        let strikes_back = |deed: &RecentDeed| {
            let mut targets = deeds.iter().filter(|other| deed.undoes.contains(&other.sha));
            targets.any(|other| !other.undoes.is_empty() && other.email != deed.email)
        };
        let standing = Vec::from_iter(deeds.iter().filter(|deed| !undone.contains(&deed.sha)));
        let edits = standing.iter().filter(|deed| deed.undoes.is_empty());

        let rewriters = edits.clone().filter(|deed| deed.is_rewrite).map(|deed| &deed.email);
        let (rewrites, people) =
            (rewriters.clone().count(), rewriters.collect::<HashSet<_>>().len());
        let reverts = edits.filter(|deed| deed.is_revert).count()
            + standing.iter().filter(|deed| strikes_back(deed)).count();
        let overrides = standing.iter().filter(|deed| deed.is_override).count();
        let is_contested = reverts + overrides > 0 || rewrites >= CONTESTING_REWRITES && people > 1;
        let disputed_at = deeds.last().filter(|_| is_contested).map(|deed| deed.seq);
        Self { reverts: reverts as u32, rewrites, overrides, disputed_at }
    }

    /// `horizon` is the last commit after which the repo has gone on for a month.
    pub fn standing(&self, horizon: i64) -> Standing {
        if self.disputed_at > Some(horizon) { Standing::Contested } else { Standing::Settled }
    }

    pub fn dispute(&self, horizon: i64, last_changed_by: Commit) -> Option<Dispute> {
        let Self { reverts, rewrites, overrides, .. } = *self;
        let dispute = Dispute { reverts, rewrites, overrides, last_changed_by };
        (self.standing(horizon) == Standing::Contested).then_some(dispute)
    }
}
