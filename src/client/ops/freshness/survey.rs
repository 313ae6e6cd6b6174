//! Each page's citations, links and headings, as a check keeps them between runs. A section is
//! unpacked only if it cites something, or has a link that may be dead.

use serde::{Deserialize, Serialize};

use crate::client::checkout::{Derived, Project, TextId};
use crate::client::error::{Error, Result};
use crate::model::citation::{Claim, Destinations, Fragment, PageLink, Targets};
use crate::model::link::Departure;
use crate::model::{PagePath, in_parallel};

pub struct Survey<'d> {
    pub path: &'d PagePath,
    pub digest: TextId,
    pub targets: Targets,
    pub claims: Vec<PackedClaim<'d>>,
}

#[derive(Serialize, Deserialize)]
pub struct PackedClaim<'d> {
    pub cites: bool,
    /// For each link, the first path at which its page is looked for, and any heading that it names.
    #[serde(borrow)]
    pub aims: Vec<(Option<&'d str>, Option<Fragment>)>,
    links: &'d [u8],
    /// Without its links.
    claim: &'d [u8],
}

impl PackedClaim<'_> {
    pub fn links(&self) -> Result<Vec<PageLink>> {
        unpack(self.links)
    }

    pub fn claim(&self) -> Result<Claim> {
        unpack(self.claim)
    }
}

pub fn of_checkout(project: &Project) -> Result<Derived> {
    project.derived("surveys", survey)
}

/// For texts that are not the checkout's.
pub fn of_texts(pages: impl IntoIterator<Item = (PagePath, String)>) -> Derived {
    Derived::of(pages, survey)
}

fn survey(path: &str, text: &str) -> Vec<u8> {
    let apart = |mut claim: Claim| {
        let links = std::mem::take(&mut claim.mentions.links);
        let paths = Vec::from_iter(links.iter().map(|it| it.link.likeliest_path(path)));
        (claim.cites(), pack(&claim), pack(&links), links, paths)
    };
    let claims = Vec::from_iter(Claim::all_in(text).into_iter().map(apart));
    let mut packed = Vec::new();
    for (cites, claim, packed_links, links, paths) in
        claims.iter().filter(|it| it.0 || !it.3.is_empty())
    {
        let headings = links.iter().map(|it| it.link.innermost_heading());
        let fragments = headings.map(|it| (!it.is_empty()).then(|| Fragment::of(it)));
        let aims = paths.iter().map(Option::as_deref).zip(fragments).collect();
        packed.push(PackedClaim { cites: *cites, aims, links: packed_links, claim });
    }
    pack(&(Targets::of(text), packed))
}

impl<'d> Survey<'d> {
    /// In order of path.
    pub fn all_in(derived: &'d Derived) -> Result<Vec<Self>> {
        let load = |&(path, digest, bytes): &(&'d PagePath, TextId, &'d [u8])| {
            let (targets, claims) = unpack(bytes)?;
            Ok(Self { path, digest, targets, claims })
        };
        in_parallel(&Vec::from_iter(derived.pages()), load).into_iter().collect()
    }
}

pub fn destinations<'p>(
    pages: impl IntoIterator<Item = &'p Survey<'p>>,
    departures: &'p [Departure],
) -> Destinations<'p> {
    Destinations::new(pages.into_iter().map(|page| (page.path, &page.targets)), departures)
}

fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("plain data")
}

fn unpack<'d, T: Deserialize<'d>>(bytes: &'d [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(Error::internal)
}
