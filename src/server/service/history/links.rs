//! Where links lead, and which pages link to one.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::citation::Mentions;
use crate::model::link::{Link, MAX_FORMER_PATHS, Resolver, last_names};
use crate::model::secret::mask_removed;
use crate::model::{PagePath, Sha, file_name_of};
use crate::server::blocking;
use crate::server::error::Result;
use crate::server::index::Revision;
use crate::server::service::trail::LATEST;
use crate::server::service::{ShownPictures, View};

/// Past this many names, a list of all pages is the smaller.
const MAX_NAMES: usize = 10_000;
const MAX_FOLLOWED_MOVES: usize = 200;
const MAX_LINKING_PASSAGES: usize = 500;

/// The pages that some links could lead to.
#[derive(Default)]
pub struct LinkTargets {
    /// Each with its aliases, if a link needs those.
    pages: Vec<(PagePath, Vec<String>)>,
    /// A former path, and the one that its page has now.
    moves: Vec<(PagePath, PagePath)>,
    /// Of the pages whose links lead nowhere from where they are now.
    former_paths: HashMap<PagePath, Vec<PagePath>>,
    pub pictures: ShownPictures,
}

impl LinkTargets {
    pub fn resolver(&self) -> Resolver<'_> {
        let moves = self.moves.iter().map(|(former, now)| (former.as_str(), Some(now.as_str())));
        let pages = self.pages.iter().map(|(path, aliases)| (path, aliases.clone()));
        let mut resolver = Resolver::new(pages, &Vec::from_iter(moves));
        let paths = self.former_paths.iter().map(|(page, former)| {
            (page.to_string(), former.iter().map(PagePath::to_string).collect())
        });
        resolver.former_paths = paths.collect();
        resolver
    }
}

impl View {
    /// Each link comes with the page that has it.
    pub async fn link_targets(&self, links: &[(PagePath, Link)]) -> Result<LinkTargets> {
        let targets = self.targets_beside(links).await?;
        let (resolver, mut former_paths) = (targets.resolver(), HashMap::new());
        let lost =
            Vec::from_iter(links.iter().take(MAX_NAMES).filter(|(from, link)| {
                !link.page.is_empty() && resolver.find(link, from).is_none()
            }));
        if !lost.is_empty() {
            let pages = lost.iter().map(|(from, _)| from).collect();
            for page in self.index.paths_moved_to(&pages).await? {
                former_paths.insert(page.clone(), self.former_paths(&page).await?);
            }
        }
        let earlier = Vec::from_iter(lost.into_iter().flat_map(|(from, link)| {
            former_paths.get(from).into_iter().flatten().map(|path| (path.clone(), link.clone()))
        }));
        if earlier.is_empty() {
            return Ok(targets);
        }
        Ok(LinkTargets { former_paths, ..self.targets_beside(&[links, &earlier].concat()).await? })
    }

    /// Those of a page's links that lead to another page since its last move, each with that page.
    pub async fn diverted(
        &self,
        path: &PagePath,
        links: Vec<Link>,
    ) -> Result<BTreeSet<(String, PagePath)>> {
        let Some(former) = self.former_paths(path).await?.into_iter().next() else {
            return Ok(BTreeSet::new());
        };
        let both =
            links.iter().flat_map(|link| [path, &former].map(|it| (it.clone(), link.clone())));
        let targets = self.link_targets(&Vec::from_iter(both)).await?;
        let resolver = targets.resolver();
        let diverted = links.into_iter().filter(|link| !link.page.is_empty()).filter_map(|link| {
            let now = resolver.find(&link, path)?;
            (resolver.find(&link, &former)? != now).then(|| (link.page, now.clone()))
        });
        Ok(diverted.collect())
    }

    /// The path that a page had before the commit `until`.
    pub async fn path_before(&self, path: &PagePath, until: Option<Sha>) -> Result<PagePath> {
        let Some(until) = until else { return Ok(path.clone()) };
        let at = self.last_before(Some(&until.into())).await?;
        Ok(self.trail(path, true).await?.name_at(at).unwrap_or(path).clone())
    }

    async fn former_paths(&self, path: &PagePath) -> Result<Vec<PagePath>> {
        Ok(self.trail(path, true).await?.names().skip(1).take(MAX_FORMER_PATHS).cloned().collect())
    }

    async fn targets_beside(&self, links: &[(PagePath, Link)]) -> Result<LinkTargets> {
        let all = links.iter().flat_map(|(from, link)| link.names(from));
        let names = HashSet::from_iter(all.take(MAX_NAMES));
        let pages: Vec<_> = match links.len() * 8 < MAX_NAMES {
            true => self.index.live_pages_named(names).await?,
            false => self.catalogue().await?.into_iter().map(|page| page.path).collect(),
        };
        let pages = pages.into_iter().map(|path| (path, Vec::new())).collect();
        let mut targets = LinkTargets { pages, ..LinkTargets::default() };

        // Aliases and moves are looked up only for the links that those pages leave open.
        let resolver = targets.resolver();
        let lost = links.iter().take(MAX_NAMES).filter(|(from, link)| {
            !link.page.is_empty() && resolver.find_by_path(link, from).is_none()
        });
        let lost = BTreeSet::from_iter(lost.flat_map(|(from, link)| link.names(from)));
        if !lost.is_empty() {
            let file_names = Vec::from_iter(lost.iter().map(|name| file_name_of(name)));
            let found = self.index.pages_by_other_names(&file_names).await?.into_iter();
            let (live, gone): (Vec<_>, Vec<_>) = found.partition(|page| page.left_at.is_none());
            targets.pages.extend(live.into_iter().map(|page| (page.path, page.aliases)));
            let gone = gone.iter().take(MAX_FOLLOWED_MOVES).map(|page| &page.path);
            let mut moves = self.index.last_revisions(gone).await?;
            moves.retain(|last| last.moved_to.is_some());
            for Revision { path, seq, .. } in moves {
                let departure = self.departure(&path, seq - 1, LATEST).await?;
                if let Some(now) = departure.and_then(|it| it.moved_to) {
                    targets.pages.push((now.clone(), Vec::new()));
                    targets.moves.push((path, now));
                }
            }
        }
        Ok(targets)
    }

    /// The other pages that link to this one, and whether there may be more.
    pub async fn backlinks(&self, path: &PagePath) -> Result<(Vec<PagePath>, bool)> {
        let (trail, own) = (self.trail(path, true).await?, self.index.pages_at(&[path]).await?);
        let aliases = own.iter().flat_map(|page| &page.aliases).map(String::as_str);
        let names = BTreeSet::from_iter(
            trail.names().map(PagePath::as_str).chain(aliases).flat_map(last_names),
        );
        let passages = self
            .index
            .linking_passages(&Vec::from_iter(names.clone()), MAX_LINKING_PASSAGES)
            .await?;
        let may_be_more = passages.len() == MAX_LINKING_PASSAGES;

        // A link that ends in the right name may still lead to another page.
        let links = blocking::read(move || {
            let links = passages.into_iter().flat_map(|(from, text)| {
                Mentions::of(&text, 0).links.into_iter().map(move |it| (from.clone(), it.link))
            });
            Ok(Vec::from_iter(links.filter(|(_, link)| names.contains(&link.last_name()))))
        });
        let links = links.await?;
        let targets = self.link_targets(&links).await?;
        let resolver = targets.resolver();
        let linking = links
            .iter()
            .filter(|(from, link)| from != path && resolver.find(link, from) == Some(path));
        Ok((
            Vec::from_iter(BTreeSet::from_iter(linking.map(|(from, _)| from.clone()))),
            may_be_more,
        ))
    }

    /// Of those pages that have one.
    pub async fn titles(&self, paths: &[&PagePath]) -> Result<HashMap<PagePath, String>> {
        let pages = self.index.pages_at(paths).await?.into_iter();
        let mut titles =
            HashMap::from_iter(pages.filter_map(|page| Some((page.path, page.title?))));
        // A page that is gone may have been deleted for a secret in its title.
        for last in self.index.last_revisions(paths.iter().copied()).await? {
            if let Some(title) = titles.get_mut(&last.path).filter(|_| last.blob.is_none()) {
                *title = mask_removed(title, last.commit.cue()).into();
            }
        }
        Ok(titles)
    }
}
