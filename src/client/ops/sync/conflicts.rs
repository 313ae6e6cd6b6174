//! Pages that did not merge: what clashes in each, and settling it.

use serde::Serialize;

use super::reconcile::{fingerprint, name_of};
use crate::client::checkout::{Checkout, Phase, Project, Step, Theirs, Tracked, Working};
use crate::client::error::{Error, Result};
use crate::model::lines::lines_of;
use crate::model::merge::{Clash, Side, WHOLE_PAGE, merge, merge_with};
use crate::model::outcome::{Cause, Conflict, Displaced, Disputed, Take};
use crate::model::{Heading, PageName};

#[derive(Serialize)]
pub struct Resolution {
    pub path: String,
    /// The parts still to decide. Until there are none, the file stays as it is.
    pub remaining: Vec<String>,
    #[serde(flatten)]
    pub displaced: Displaced,
}

/// A conflict's three versions.
struct Versions {
    entry: Tracked,
    recorded: Theirs,
    base: Option<String>,
    theirs: Option<String>,
    mine: Working,
}

impl Versions {
    fn of(checkout: &Checkout, path: &str) -> Result<Option<Self>> {
        let project = &checkout.project;
        let Some(entry) = checkout.state.entries.get(path) else { return Ok(None) };
        let Some(recorded) = entry.conflict().cloned() else { return Ok(None) };
        let Ok(Some(mine)) = project.page(entry.file(path)) else { return Ok(None) };
        let lost = || {
            Error::internal(format!("the server's version of {path} is gone from .contexo/.sync"))
                .hint("run 'ctx pull --full'")
        };
        let theirs = recorded.text.map(|text| project.object(text).ok_or_else(lost)).transpose()?;
        let base = project.base_of(entry);
        Ok(Some(Self { entry: entry.clone(), recorded, base, theirs, mine }))
    }

    fn mergeable(&self) -> Option<(&str, &str, &str)> {
        Some((self.base.as_deref()?, self.theirs.as_deref()?, self.mine.text().ok()?))
    }

    fn disputed(&self) -> Vec<Disputed> {
        let Some((base, theirs, mine)) = self.mergeable() else {
            let mine = Some(self.mine.lossy_text());
            return vec![Disputed {
                name: WHOLE_PAGE.into(),
                base: self.base.clone(),
                theirs: self.theirs.clone(),
                mine,
            }];
        };
        let clashes = merge(base, theirs, mine).err().unwrap_or_default().into_iter();
        clashes
            .map(|clash| Disputed {
                name: name_of(&clash),
                base: clash.base,
                theirs: clash.theirs,
                mine: clash.mine,
            })
            .collect()
    }

    fn undecided(&self) -> Vec<Disputed> {
        let mut parts = self.disputed();
        parts.retain(|part| !self.recorded.takes_theirs.contains_key(&part.name));
        parts
    }

    /// The page once every part is decided; `None` is no page.
    fn outcome(&self) -> Result<Option<String>> {
        let takes_theirs = |name: &str| self.recorded.takes_theirs.get(name) == Some(&true);
        match self.mergeable() {
            Some((base, theirs, mine)) => {
                let choose = |clash: &Clash| {
                    Some(if takes_theirs(&name_of(clash)) { Side::Theirs } else { Side::Mine })
                };
                merge_with(base, theirs, mine, choose)
                    .map(Some)
                    .map_err(|_| Error::internal("a decided merge failed"))
            }
            None if takes_theirs(WHOLE_PAGE) => Ok(self.theirs.clone()),
            None => Ok(Some(self.mine.text()?.to_owned())),
        }
    }
}

pub fn all(checkout: &Checkout) -> Result<Vec<Conflict>> {
    let mut conflicts = Vec::new();
    for (path, _) in checkout.state.entries.iter().filter(|(_, entry)| entry.conflict().is_some()) {
        let Some(versions) = Versions::of(checkout, path)? else { continue };
        let cause = match (&versions.base, &versions.theirs) {
            (_, None) => Cause::DeletedOnServer,
            (None, _) => Cause::NoCommonVersion,
            _ => Cause::BothEdited,
        };
        let parts = versions.undecided();
        let Versions { entry, recorded, mine, .. } = versions;
        conflicts.push(Conflict {
            path: mine.path,
            cause,
            base_sha: entry.sha(),
            their_sha: Some(recorded.sha),
            parts,
        });
    }
    Ok(conflicts)
}

pub fn of_page(project: &Project, page: &PageName) -> Result<Conflict> {
    let file = project.resolve(&page.slug, page.kind)?.path;
    let found = all(&Checkout::open(project)?)?.into_iter().find(|conflict| conflict.path == file);
    found.ok_or_else(|| no_conflict(&file))
}

fn no_conflict(file: &str) -> Error {
    Error::not_found(format!("{file} has no conflict")).hint("run 'ctx status'")
}

/// Decides the parts named, or with none named, all that are left.
pub fn resolve(
    project: &Project,
    page: &PageName,
    take: Take,
    parts: &[String],
) -> Result<Resolution> {
    let mut checkout = Checkout::open(project)?;
    let file = project.resolve(&page.slug, page.kind)?.present()?;
    let resolution = resolve_in(&mut checkout, &file, take, parts)?;
    checkout.renew_catalog()?;
    resolution.ok_or_else(|| no_conflict(&file))
}

/// `None` if the page has no conflict.
pub(super) fn resolve_in(
    checkout: &mut Checkout,
    file: &str,
    take: Take,
    parts: &[String],
) -> Result<Option<Resolution>> {
    let Some(path) = checkout.state.owner_of(file).map(|(path, _)| path.to_owned()) else {
        return Ok(None);
    };
    let Some(mut versions) = Versions::of(checkout, &path)? else { return Ok(None) };
    if take == Take::Edited && versions.mine.digest == versions.recorded.mine {
        return Err(Error::conflict(format!(
            "{file} has not been edited since its conflict was found"
        ))
        .hint("merge the server's changes into it, or choose a side with --ours or --theirs"));
    }
    let chosen = chosen(&versions, parts)?;
    for Disputed { name, mine, .. } in versions.disputed() {
        let (recorded, now) = (&mut versions.recorded, fingerprint(&mine));
        let reported = *recorded.parts.entry(name.clone()).or_insert(now);
        // An edit answers only the clash that it touches, and only if that was reported before it.
        // It also overrules an earlier choice of a side there.
        let is_decided = match take {
            Take::Edited if name != WHOLE_PAGE => {
                reported != now && (parts.is_empty() || chosen.contains(&name))
            }
            _ => chosen.contains(&name),
        };
        if is_decided {
            let overrides = &mut versions.entry.intent.overrides;
            // The second section by a heading goes by that heading alone on the server.
            let heading = mine
                .as_deref()
                .and_then(|text| lines_of(text).next())
                .filter(|line| name.starts_with(line.trim_end()) && line.starts_with("## "));
            let heading = heading.map_or(name.as_str(), str::trim_end);
            if take == Take::Ours {
                overrides.insert(heading.to_owned());
            } else {
                overrides.remove(heading);
            }
            recorded.parts.insert(name.clone(), now);
            recorded.takes_theirs.insert(name, take == Take::Theirs);
        }
    }
    let remaining: Vec<_> = versions.undecided().into_iter().map(|part| part.name).collect();
    if !remaining.is_empty() {
        if take == Take::Edited {
            // What is left needs a further edit.
            versions.recorded.mine = versions.mine.digest;
        }
        let entry =
            Tracked { phase: Phase::Conflict(Box::new(versions.recorded)), ..versions.entry };
        checkout.apply_one(Step::default().track(&path, entry))?;
        return Ok(Some(Resolution {
            path: file.into(),
            remaining,
            displaced: Displaced::default(),
        }));
    }
    let outcome = versions.outcome()?;
    let is_another_page =
        versions.base.is_none() && versions.recorded.takes_theirs.get(WHOLE_PAGE) == Some(&true);
    let Versions { entry, recorded, mine, .. } = versions;
    let kept = checkout.keep_unpushed(Some(&mine), outcome.as_deref())?;
    let lost = Displaced::between(&mine.lossy_text(), outcome.as_deref().unwrap_or_default());
    let mut displaced = Displaced { kept, ..lost };
    let mut step = match outcome {
        Some(text) => Step::write(&mine.path, Some(mine.digest), text),
        None => Step::remove(&mine),
    };
    if is_another_page {
        step = step.departs(file, None);
    }
    // The edit that gave way may have been a removal, which `keep_unpushed` does not notice.
    if displaced.kept.is_none() && recorded.takes_theirs.values().any(|&theirs| theirs) {
        displaced.kept = Some(checkout.project.keep_copy(file, &mine.bytes)?);
    }
    checkout.apply_one(match recorded.text {
        Some(base) => step.track(&path, entry.rebased(recorded.sha, base)),
        None => step.untrack(&path),
    })?;
    Ok(Some(Resolution { path: file.into(), remaining, displaced }))
}

fn chosen(versions: &Versions, asked: &[String]) -> Result<Vec<String>> {
    if asked.is_empty() {
        return Ok(versions.undecided().into_iter().map(|part| part.name).collect());
    }
    let names: Vec<_> = versions.disputed().into_iter().map(|part| part.name).collect();
    let find = |asked: &String| {
        let matches = Heading::parse(asked).find(names.iter().map(|name| Heading::parse(name)));
        let found = names
            .iter()
            .find(|name| *name == asked)
            .or(matches.first().map(|&at| &names[at]))
            .cloned();
        found.ok_or_else(|| {
            Error::not_found(format!(
                "{asked:?} is not in conflict; these are: {}",
                names.join(", ")
            ))
        })
    };
    asked.iter().map(find).collect()
}
