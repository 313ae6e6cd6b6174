//! Questions about all pages at once: what they say or once said, and what has changed lately.

use std::time::Duration;

use super::retired::{find_successors, restate, text_of};
use super::uses::note_in_other_repos;
use crate::client::checkout::{LocalChange, Project, Scan, ScannedPage, State};
use crate::client::error::{Error, Kind, Result};
use crate::client::files::PathExt;
use crate::client::ops::connect;
use crate::client::ops::freshness::marks::{self, Marker};
use crate::client::ops::others::{self, Asking};
use crate::client::ops::together;
use crate::client::remote::Remote;
use crate::model::PagePath;
use crate::model::api::{
    Changes, ChangesQuery, CommitFilter, FOUND_HITS, Hit, Scope, SearchQuery, SearchReply, Since,
    Use, UseKind,
};
use crate::model::outcome::Found;
use crate::model::search::{
    across_repos, after_successors, search_pages, stand_in, successors_of, vocabulary,
    with_unpushed,
};

/// Past this, the local pages give a better answer than waiting does.
const SEARCH_PATIENCE: Duration = Duration::from_secs(10);

/// Searches the project's own repo and its others, all at once.
pub fn search(project: &Project, query: &SearchQuery, offline: bool) -> Result<Found> {
    let remote =
        if offline { Err(Error::config("--offline was given")) } else { connect::remote(project) };
    // What this project lacks is no gap in their pages, and not all of their hits are shown.
    let uncounted = SearchQuery { uncounted: true, ..query.clone() };
    let ask = move |other: &Remote| other.search(&uncounted, SEARCH_PATIENCE);
    let asking = Asking::start(project, remote.as_ref().ok(), SEARCH_PATIENCE, ask);
    let own = search_own(project, query, remote);
    let (others, mut failures) = asking.finish();
    let (reply, failure) = match own {
        // Before its first push a project has no history, where the others may have.
        Err(error) if error.kind == Kind::NotFound && !others.is_empty() => {
            let cause = error.in_plain_words();
            failures.insert(0, Error::not_found(format!("this project's repo: {cause}")));
            (SearchReply::default(), None)
        }
        own => own?,
    };
    let also = Vec::from_iter(others.iter().map(|(repo, _)| repo.to_string()));
    let reply = across_repos(query, reply, others);
    note_in_other_repos(project, UseKind::Found, &reply.hits[..reply.hits.len().min(FOUND_HITS)]);
    let unused = others::unused(project);
    let reasons = failures.into_iter().map(|error| error.message);
    let mut passed_over = Vec::from_iter(reasons.chain(unused.iter().map(others::how_to_use)));
    // Without a server, one line says it all.
    if also.is_empty() && failure.as_ref().is_some_and(|error| error.kind != Kind::NotFound) {
        passed_over.clear();
    }
    let local_because = failure.map(|error| error.message);
    Ok(Found { local_because, also, passed_over, ..Found::of(query, reply) })
}

/// Asks the server and adds the unpushed text, or failing that, searches the local pages and says why.
fn search_own(
    project: &Project,
    query: &SearchQuery,
    remote: Result<Remote>,
) -> Result<(SearchReply, Option<Error>)> {
    let is_of_history = query.scope.is_some_and(Scope::is_of_history);
    let is_alone = is_of_history || remote.is_err();
    let (unpushed, asked) = together(
        || if is_alone { Ok(Vec::new()) } else { unpushed(project) },
        || remote.and_then(|remote| Ok((remote.search(query, SEARCH_PATIENCE)?, remote))),
    );
    let mut edited = Vec::new();
    let (mut reply, remote) = match asked {
        Ok((reply, remote)) if is_of_history => (reply, Ok(remote)),
        Ok((reply, remote)) => {
            edited = unpushed?;
            (with_unpushed(query, reply, &edited), Ok(remote))
        }
        Err(error) if error.kind == Kind::Usage => return Err(error),
        Err(error) if is_of_history => {
            return Err(error.hint("reasons and removed text can be searched only on the server"));
        }
        Err(error) => (search_here(project, query)?, Err(error)),
    };
    let marker = Marker::new(project, remote.as_ref().ok(), marks::PATIENCE);
    // Only here can `src/a.rs` be told from `lib/src/a.rs`, and from another `a.rs`.
    let file = query.q.trim().trim_start_matches("./");
    if !file.starts_with('/') && project.root.below(file).is_file() {
        let is_of_another = |hit: &mut Hit| hit.cites.is_some() && !marker.cites(hit, file);
        let others = Vec::from_iter(reply.hits.extract_if(.., is_of_another).map(|hit| hit.path));
        reply.hits.retain(|hit| hit.replaces.as_ref().is_none_or(|old| !others.contains(old)));
    }
    reply.hits = with_retirements_here(project, query, reply.hits, &edited);
    marker.mark(&mut reply.hits);
    // The server counts the searches that it answers.
    if remote.is_err() && !reply.hits.is_empty() {
        project.note_use(&Use::found(&reply.hits));
    }
    Ok((reply, remote.err()))
}

fn search_here(project: &Project, query: &SearchQuery) -> Result<SearchReply> {
    let vocabularies = project.derived("vocabularies", vocabulary)?;
    let pages = Vec::from_iter(vocabularies.pages().map(|(path, _, bytes)| (path, bytes)));
    let read =
        |path: &PagePath| Ok(project.page(path)?.map(|it| it.lossy_text()).unwrap_or_default());
    search_pages(query, &pages, read)
}

/// Marks and orders the hits for what only this checkout knows to be retired, or to hold again.
fn with_retirements_here(
    project: &Project,
    query: &SearchQuery,
    mut hits: Vec<Hit>,
    edited: &[[(PagePath, String); 2]],
) -> Vec<Hit> {
    let edit_of =
        |path: &PagePath| edited.iter().find(|page| page.iter().any(|(it, _)| it == path));
    for hit in &mut hits {
        restate(project, hit, edit_of(&hit.path));
    }
    find_successors(project, &mut hits, |path| edit_of(path).is_some());
    let holds_again =
        |old: &PagePath| hits.iter().any(|it| it.path == *old && it.retired.is_none());
    let is_wanted = |hit: &&Hit| !hit.replaces.as_ref().is_some_and(holds_again);
    let hits = Vec::from_iter(hits.iter().filter(is_wanted).cloned());
    let here = |(path, old): (&PagePath, &Hit)| {
        let is_absent = old.removed_by.is_none() && hits.iter().all(|hit| hit.path != *path);
        let hit = stand_in(query, old, path, &is_absent.then(|| text_of(project, path))??)?;
        Some((path.clone(), Hit { unpushed: edit_of(path).is_some(), ..hit }))
    };
    let stand_ins = successors_of(&hits).into_iter().filter_map(here).collect();
    let mut hits = after_successors(hits, stand_ins);
    hits.truncate(query.most_hits());
    hits
}

/// Each page that differs from its base, as it was and as it is. This does not wait for the checkout's lock.
pub fn unpushed(project: &Project) -> Result<Vec<[(PagePath, String); 2]>> {
    let (state, scan) = project.scan_and_copy()?;
    unpushed_in(project, &state, &scan)
}

pub fn unpushed_in(
    project: &Project,
    state: &State,
    scan: &Scan,
) -> Result<Vec<[(PagePath, String); 2]>> {
    let mut pages = Vec::new();
    // With no base, nothing says which of a synced page's text is new.
    let differs = |page: &&ScannedPage| {
        !matches!(page.change, LocalChange::Same | LocalChange::Unknown | LocalChange::Missing)
    };
    for page in scan.pages.iter().filter(differs) {
        let base = page.entry(state).and_then(|entry| project.base_of(entry)).unwrap_or_default();
        let file = page.digest.map_or(Ok(None), |_| project.page(&page.path))?;
        let text = file.map(|file| file.lossy_text()).unwrap_or_default();
        if let (Ok(origin), Ok(path)) = (page.origin().parse(), page.path.parse()) {
            pages.push([(origin, base), (path, text)]);
        }
    }
    Ok(pages)
}

/// The server's page at `path`, as it was last synced and as it is here; `None` if those are the same.
pub(super) fn edited_here(project: &Project, path: &PagePath) -> Option<[(PagePath, String); 2]> {
    let state = project.state_about(path).ok()?;
    let entry = state.entries.get(path.as_str())?;
    let file = project.file_of(path, entry).ok()?;
    let is_same =
        file.as_ref().map_or(!entry.is_removed(), |file| Some(file.digest) == entry.base_text());
    let base = (!is_same || entry.moved_to().is_some()).then(|| project.base_of(entry))??;
    let text = file.map(|file| file.lossy_text()).unwrap_or_default();
    Some([(path.clone(), base), (entry.file(path).parse().ok()?, text)])
}

/// What changed in the repo after a commit or a date; by default, after the last pull.
pub fn changes(
    project: &Project,
    mut query: ChangesQuery,
    filter: &CommitFilter,
) -> Result<Changes> {
    let remote = connect::remote(project)?;
    // Whoever names a run means all of it.
    let last_pull = project.last_pull()?.filter(|_| filter.run.is_none());
    query.since = query.since.or(last_pull.map(|sha| Since(sha.to_string())));
    remote.changes(&query, filter, None)
}
