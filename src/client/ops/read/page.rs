//! Reading a page. None of this waits for the checkout's lock.

use std::cell::Cell;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::reads::Reads;
use super::retired::retirement;
use crate::client::checkout::{Project, TextId, Tracked, is_set};
use crate::client::error::{Error, Kind, Result};
use crate::client::ops::freshness::marks::{self, Marker};
use crate::client::ops::{connect, together};
use crate::client::remote::{Remote, ServerPage};
use crate::model::PageName;
use crate::model::api::Use;
use crate::model::diff::SectionDiff;
use crate::model::lineage::diff_by_lineage;
use crate::model::outcome::{Caution, PageDrift, Reading, Source};
use crate::tools::Opened;
use crate::tools::store::Named;

/// How long a read may wait for a page that only the server has.
const FINDING_PATIENCE: Duration = Duration::from_secs(5);

/// For an agent. A page that is not here yet comes from the server.
pub fn open<'r>(
    project: &Project,
    page: &PageName,
    at: Option<&str>,
    reads: &'r Reads,
) -> Result<Opened<'r>> {
    // Read first, so that a move in between makes a later write be refused, not misplaced.
    // Only its list of moves is needed, which comes without any page's entry.
    let state = project.state_about("")?;
    let reading = match at {
        None => read(project, page)?,
        Some(at) => {
            let (path, bytes) = show(project, page, Some(at))?;
            match String::from_utf8_lossy(&bytes).into_owned() {
                text if at == "server" => unpulled(project, &path, text),
                text => Reading::new(&path, text, Source::past(at)),
            }
        }
    };
    let (path, text) = (reading.path.clone(), reading.text.clone());
    let name = reading.former.clone().unwrap_or_else(|| path.clone());
    let file = at.map_or(Ok(None), |_| project.page(&path))?;
    let is_unpulled = file.is_none() && matches!(reading.source, Source::Unpulled);
    let is_what_a_write_changes = at.is_none() || is_unpulled;
    let counted = path.parse().ok().filter(|_| at.is_none_or(|at| at == "server"));
    let project = project.clone();
    let note_sent = move |sent: Range<usize>| {
        counted.into_iter().for_each(|path| project.note_use(&Use::read(path, &text, &sent)));
        if is_unpulled {
            reads.note_unpulled(&path);
        }
        if is_what_a_write_changes {
            reads.note_sent(&state, &name, &path, text, sent);
        } else if let Some(file) = file.filter(|_| sent.len() < text.len()) {
            // Part of another version is none of this one, but it is no whole page either.
            reads.note_sent(&state, &name, &path, file.lossy_text(), 0..0);
        }
        None
    };
    Ok(Opened { reading, note_sent: Box::new(note_sent) })
}

/// Where a name leads here, or failing that on the server. One that does not answer has no page.
pub fn find(project: &Project, page: &PageName) -> Result<Named> {
    let is_silent = Cell::new(false);
    project.resolve_or_ask(&page.slug, page.kind, |path| {
        // The list of pages is read often, and is no page.
        if is_silent.get() || page.slug == "index" {
            return Ok(false);
        }
        let found =
            connect::remote(project).and_then(|it| it.page(path, None, Some(FINDING_PATIENCE)));
        is_silent.set(found.is_err());
        Ok(found.is_ok_and(|found| found.is_some()))
    })
}

fn read(project: &Project, page: &PageName) -> Result<Reading> {
    let Named { path, former } = find(project, page)?;
    let state = project.state_about(&path)?;
    let file = match project.existing_page(&path) {
        Err(absent) if absent.kind == Kind::NotFound && !state.entries.contains_key(&path) => {
            let found = connect::remote(project)
                .and_then(|it| it.page(&path, None, Some(FINDING_PATIENCE)));
            return Ok(unpulled(project, &path, found.ok().flatten().ok_or(absent)?.text));
        }
        file => file?,
    };
    project.copy_if_unpushed(&file);
    let text = file.lossy_text();
    let untracked = Tracked::default();
    let (origin, entry) = state.owner_of(&file.path).unwrap_or((&file.path, &untracked));
    let remote = remote_for_reads(project);
    let (cautions, drift) = together(
        || Marker::new(project, remote.as_ref(), marks::PATIENCE).cautions(origin, &text),
        || drift(project, remote.as_ref()?, origin, entry, &text),
    );
    Ok(Reading {
        has_conflict: entry.conflict().is_some(),
        former,
        drift,
        cautions,
        retired: retirement(project, &path, &text),
        ..Reading::new(&path, text, Source::Present)
    })
}

fn unpulled(project: &Project, path: &str, text: String) -> Reading {
    Reading {
        cautions: cautions(project, path, &text),
        retired: retirement(project, path, &text),
        ..Reading::new(path, text, Source::Unpulled)
    }
}

/// The stale and the contested sections of a text of the page that the server has at `path`.
pub fn cautions(project: &Project, path: &str, text: &str) -> Vec<Caution> {
    Marker::new(project, remote_for_reads(project).as_ref(), marks::PATIENCE).cautions(path, text)
}

fn remote_for_reads(project: &Project) -> Option<Remote> {
    connect::remote(project).ok().filter(|_| !is_set("CONTEXO_DRIFT_DISABLE"))
}

fn drift(
    project: &Project,
    remote: &Remote,
    path: &str,
    entry: &Tracked,
    mine: &str,
) -> Option<PageDrift> {
    let started = Instant::now();
    let Some(theirs) = remote.page(path, None, Some(marks::PATIENCE)).ok()? else {
        return entry.sha().map(PageDrift::Gone);
    };
    let digest = Some(TextId::of(&theirs.text));
    if Some(theirs.sha) == entry.sha()
        || theirs.text == mine
        || digest == entry.base_text()
        || digest == entry.sent_text()
    {
        return None;
    }
    let fetch = || {
        let left = marks::PATIENCE.checked_sub(started.elapsed())?;
        Some(remote.page(path, Some(entry.sha()?.into()), Some(left)).ok()??.text)
    };
    let base = project.base_of(entry).or_else(fetch);
    let base = base.as_deref().unwrap_or(mine);
    (base != theirs.text).then(|| {
        let diff = diff_by_lineage(base, &theirs.text);
        PageDrift::Changed(Box::new(SectionDiff {
            from_sha: entry.sha(),
            to_sha: Some(theirs.sha),
            ..diff
        }))
    })
}

/// A page's path and bytes: the file, or with `at`, another version.
pub fn show(project: &Project, page: &PageName, at: Option<&str>) -> Result<(String, Vec<u8>)> {
    let Some(at) = at else {
        let path = find(project, page)?.path;
        return match project.page(&path)? {
            Some(file) => {
                project.copy_if_unpushed(&file);
                Ok((file.path, file.bytes))
            }
            None => read(project, page).map(|it| (it.path, it.text.into_bytes())),
        };
    };
    let path = find_at(project, page, at)?.path;
    let past = version(project, project.state_about(&path)?.path_on_server(&path), at)?;
    Ok((path, past.text.into_bytes()))
}

/// Where a name leads here, or failing that on the server as of `at`.
pub fn find_at(project: &Project, page: &PageName, at: &str) -> Result<Named> {
    let is_on_server = |path: &str| Ok(at != "base" && fetch(project, path, at)?.is_some());
    project.resolve_or_ask(&page.slug, page.kind, is_on_server)
}

/// The page that the server has at `path`, as of `base`, `server` or a commit.
pub fn version(project: &Project, path: &str, at: &str) -> Result<ServerPage> {
    let mut commit = at.to_owned();
    if at == "base" {
        let entry = project.state_about(path)?.entries.get(path).cloned().unwrap_or_default();
        let sha =
            entry.sha().ok_or_else(|| Error::not_found(format!("{path} has never been synced")))?;
        if let Some(text) = project.base_of(&entry) {
            return Ok(ServerPage { sha, text });
        }
        commit = sha.to_string();
    }
    fetch(project, path, &commit)?.ok_or_else(|| {
        let when = if at == "server" { String::new() } else { format!(" at {commit}") };
        Error::not_found(format!("the server has no {path}{when}"))
            .hint(format!("'ctx history {path}' lists its commits"))
    })
}

fn fetch(project: &Project, path: &str, at: &str) -> Result<Option<ServerPage>> {
    connect::remote(project)?.page(path, (at != "server").then(|| at.into()), None)
}
