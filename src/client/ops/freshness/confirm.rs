//! Tells the team that a page is still true: of the code as it is here, and whatever was disputed.

use serde::Serialize;

use super::judge::judge;
use super::subject::Subject;
use super::{PATIENCE, sight};
use crate::client::checkout::Project;
use crate::client::code::WorkTree;
use crate::client::error::{Error, Result};
use crate::client::ops::{connect, declared};
use crate::model::api::{Finding, Freshness, PushRequest};
use crate::model::citation::Claim;
use crate::model::edit::Contents;
use crate::model::{PageName, PagePath, Sha, blank};
use crate::tools::Declared;

#[derive(Serialize)]
pub struct Confirmed {
    pub path: PagePath,
    /// The sections that cite code or were contested.
    pub sections: Vec<String>,
    /// Empty if there are none, and so nothing to record.
    #[serde(with = "blank")]
    pub sha: Option<Sha>,
    /// What is gone stays a finding, unless that was confirmed too.
    pub findings: Vec<Finding>,
    /// The sections whose dispute the server has not ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub still_contested: Vec<String>,
}

/// A subsection stands for its `##` section. With `gone`, the text is also meant to speak of the
/// files and names that are gone.
pub fn confirm(
    project: &Project,
    page: &PageName,
    section: Option<&str>,
    gone: bool,
    declared: Declared,
) -> Result<Confirmed> {
    let file = project.existing_page(&project.resolve(&page.slug, page.kind)?.path)?;
    project.copy_if_unpushed(&file);
    let (path, text) = (file.path.parse::<PagePath>().map_err(Error::usage)?, file.text()?);
    let wanted = section.map_or(Ok(0..text.len()), |section| Contents::of(text).find(section))?;
    let mut claims = Claim::all_in(text);
    claims.retain(|it| it.span.start < wanted.end && wanted.start < it.span.end);
    let remote = connect::remote(project)?;
    let ask = || remote.freshness(std::slice::from_ref(&path), PATIENCE);
    let known = ask()?;
    let is_contested = |claim: &Claim, known: &Freshness| {
        known.pages.get(path.as_str()).is_some_and(|page| page.dispute(claim).is_some())
    };
    let has_dispute = claims.iter().any(|claim| is_contested(claim, &known));
    let tree = match claims.iter().any(Claim::cites).then(|| WorkTree::around(&project.root, None))
    {
        Some(Err(error)) if gone || !has_dispute => {
            return Err(error.hint("a page is confirmed against the code of a git project"));
        }
        tree => tree.and_then(Result::ok),
    };
    claims.retain(|claim| claim.cites() && tree.is_some() || is_contested(claim, &known));
    let sections = Vec::from_iter(claims.iter().map(|claim| claim.heading.clone()));
    let (mut findings, mut still_contested) = (Vec::new(), Vec::new());
    if claims.is_empty() {
        return Ok(Confirmed { path, sections, sha: None, findings, still_contested });
    }
    let shared = remote.page(&path, None, None)?.map(|page| page.text).unwrap_or_default();
    let is_shared = sight::is_in(&shared);
    if let Some(claim) = claims.iter().find(|claim| !is_shared(claim)) {
        let message = format!("the server does not have {} of {path} as it is here", claim.heading);
        return Err(
            Error::conflict(message).hint("push your edit, or pull and read the newer text")
        );
    }

    let subjects = claims.iter().map(|claim| Subject::new(&path, claim, &known));
    let (citing, others): (Vec<_>, Vec<_>) =
        subjects.partition(|it| it.claim.cites() && tree.is_some());
    let mut sightings = Vec::from_iter(others.iter().map(|it| sight::without_code(&path, it)));
    if let Some(tree) = &tree {
        let named = Vec::from_iter(citing.iter().map(|&subject| (&path, subject)));
        let seen = sight::sightings(tree, &named)?;
        for (mut sighting, verdict) in seen.into_iter().zip(judge(tree, &citing)?) {
            let lost = verdict.findings.into_iter().filter(|finding| !finding.is_hint());
            match gone {
                true => sighting.known_gone.extend(lost.map(|finding| finding.target)),
                false => findings.extend(lost),
            }
            sightings.push(sighting);
        }
    }
    let reply = remote.push(&PushRequest {
        message: format!("Confirm {:.200} in {path}", sections.join(", ")),
        code: tree.and_then(|tree| tree.head),
        sightings,
        ..declared::empty_push(project, &declared)?
    })?;
    if has_dispute && let Ok(now) = ask() {
        claims.retain(|claim| is_contested(claim, &now));
        still_contested.extend(claims.into_iter().map(|claim| claim.heading));
    }
    Ok(Confirmed { path, sections, sha: reply.new_head, findings, still_contested })
}
