//! The briefing at a session's start: what has changed, what the pages are about, and what is pinned.

use std::time::{Duration, Instant};

use super::Briefer;
use super::overview::overview;
use super::text::{Briefing, section, shorten};
use crate::client::checkout::{Briefed, LostPage};
use crate::client::error::Result;
use crate::client::ops::connect;
use crate::client::ops::freshness::marks::Marker;
use crate::client::remote::Remote;
use crate::model::api::{ChangedPage, Changes, ChangesQuery, Since};
use crate::model::render::{self, lines};
use crate::model::secret::mask;

const LISTED_CHANGES: usize = 5;
/// What pinned pages may add to the briefing, and how much of that is for naming those left out.
const PINNED_BYTES: usize = 2000;
const UNTOLD_BYTES: usize = 300;
/// More than fit, so the others are not read.
const MOST_PINNED: usize = 30;
/// A section is cut to fit, but to no less than this.
const MIN_CUT_BYTES: usize = 160;

impl Briefer<'_> {
    /// `pull` is told how long to wait for it, and says whether it has ended by then. A session that
    /// `has_forgotten`, as after a compaction, is told everything again.
    pub fn at_start(
        &self,
        has_forgotten: bool,
        pull: impl FnOnce(Duration) -> bool,
    ) -> Result<Option<String>> {
        let (started, mut briefed) = (Instant::now(), self.project.briefed(self.session)?);
        if has_forgotten {
            briefed.clear();
        }
        let mut state = self.project.state()?;
        let since = self.project.briefed_head().or(state.last_pull);
        let query = ChangesQuery {
            skip: None,
            since: since.map(|sha| Since(sha.to_string())),
            limit: Some(if since.is_some() { LISTED_CHANGES } else { 1 }),
            by_section: true,
            detail: None,
        };
        let ask = |remote: Remote| {
            self.ask(&remote, || remote.changes(&query, &Default::default(), Some(self.patience)))
        };
        let asked = connect::remote(self.project).and_then(ask);
        // A server that was restored from a backup may not know the commit.
        let is_behind = asked
            .as_ref()
            .map_or_else(|it| it.status() == Some(400), |it| it.head != state.last_pull);
        let mut is_current = asked.is_ok();
        if is_behind {
            // A pull is a few requests, each as slow as that one.
            is_current = pull(self.patience + 2 * started.elapsed());
            state = self.project.state()?;
        }
        if let Some(head) =
            asked.as_ref().map_or(state.last_pull.filter(|_| is_current), |it| it.head)
        {
            self.project.note_briefed_head(head);
        }

        let mut items = Vec::from_iter(lost(&self.project.lost_pages()?));
        if let Some(changes) = asked.ok().filter(|changes| since.is_some() && changes.total > 0) {
            items.extend(changed(&changes));
        }
        let is_first = !briefed.has("topics");
        let conflicts = state.entries.values().filter(|entry| entry.conflict().is_some()).count();
        if is_first && conflicts > 0 {
            items.push(format!("{conflicts} page(s) are in conflict; ctx_pull shows how."));
        }
        let listings = if is_first { self.project.listings() } else { Default::default() };
        if !is_current && (!items.is_empty() || !listings.is_empty()) {
            items.insert(0, "The pages here may be behind the team's, so call ctx_pull.".into());
        }
        let mut text = Briefing::new(
            "Before you design or investigate, search the team's pages with ctx_search.",
        );
        for item in items {
            text.add(&lines([item]));
        }
        for line in overview(&listings, text.room()) {
            text.add(&lines([line]));
        }
        if is_first {
            briefed.add("topics", "");
        }
        self.add_pinned(&mut text, &mut briefed, is_current);
        Ok(text.finish(self.project))
    }

    /// Pinned pages have a budget of their own. The shortest come first, so that a long one crowds
    /// out no other, and those that are not told whole are named.
    fn add_pinned(&self, text: &mut Briefing, briefed: &mut Briefed, is_online: bool) {
        let audiences = self.project.audiences().into_iter().filter(|(_, it)| it.is_pinned);
        let mut paths = Vec::from_iter(audiences.map(|(path, _)| path));
        let unread = paths.split_off(paths.len().min(MOST_PINNED));
        let mut pages = Vec::new();
        for path in &paths {
            let hits = self.sections_of(path, |audience| audience.is_pinned);
            // A session that is resumed hears only of those that have changed.
            let version = String::from_iter(hits.iter().map(|hit| hit.text_hash.as_str()));
            if !hits.is_empty() && !briefed.knows(path, &version) {
                briefed.add(path, &version);
                pages.push(hits);
            }
        }
        if pages.is_empty() {
            return;
        }
        pages.sort_by_key(|hits| hits.iter().map(|hit| hit.snippet.len()).sum::<usize>());
        let mut hits = Vec::from_iter(pages.into_iter().flatten());
        let remote = connect::remote(self.project).ok().filter(|_| is_online);
        Marker::new(self.project, remote.as_ref(), self.patience).mark(&mut hits);

        text.allow(PINNED_BYTES - UNTOLD_BYTES);
        text.add("The team has pinned these:\n");
        let mut untold = Vec::new();
        for mut hit in hits {
            // After a gap, the rest of a page could mislead.
            if untold.contains(&hit.path) || briefed.knows(&section(&hit), &hit.text_hash) {
                continue;
            }
            let most = text.room_for_snippet(&hit).max(MIN_CUT_BYTES);
            let is_whole = !shorten(&mut hit.snippet, most);
            if !(text.add_hit(&hit, briefed) && is_whole) {
                untold.push(hit.path);
            }
        }
        untold.extend(unread);
        if !untold.is_empty() {
            let mut line = format!(
                "{} pinned page(s) did not fit; ctx_read_page gives them: {}",
                untold.len(),
                Vec::from_iter(untold.iter().map(|path| path.as_str())).join(", ")
            );
            shorten(&mut line, UNTOLD_BYTES - r"\n".len());
            text.allow(UNTOLD_BYTES);
            text.add(&lines([line]));
        }
    }
}

fn lost(pages: &[LostPage]) -> Option<String> {
    let named =
        Vec::from_iter(pages.iter().take(LISTED_CHANGES).map(|it| format!("{:.100}", it.path)));
    (!pages.is_empty()).then(|| {
        format!(
            "{} unpushed page(s) lost their files, as in a git clean or a removed worktree: {}. \
             Tell your user that the command 'ctx recover' brings them back.",
            pages.len(),
            named.join(", ")
        )
    })
}

fn changed(Changes { pages, total, .. }: &Changes) -> Vec<String> {
    let line = |page: &ChangedPage| {
        let (path, commit) = (&page.path, &page.last_commit);
        let moved = page.moved_from.iter().map(|from| format!("moved from {from}"));
        let parts = Vec::from_iter(moved.chain(render::changed_parts(&page.diff))).join(", ");
        let (message, parts) = (mask(&commit.message), mask(&parts));
        format!("- {path:.100} by {:.40}: {message:.80} ({parts:.60})", commit.author)
    };
    let lead =
        format!("{total} page(s) changed since last time; ctx_changes has more. The latest:");
    [lead].into_iter().chain(pages.iter().map(line)).collect()
}
