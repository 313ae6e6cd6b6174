//! Which page has taken a retired one's place.

use std::collections::{BTreeSet, HashMap};

use super::link::{Departure, Link, Resolver, is_external};
use super::page::Retirement;
use super::{PagePath, file_name_of, fold, folder_of};

/// A longer chain of retired pages is taken to lead nowhere.
const MAX_CHAIN: usize = 64;

pub struct Successors<'p> {
    resolver: Resolver<'p>,
    /// By folder and number: the present and former paths in that folder, and in those just below it.
    numbered: HashMap<(&'p str, u32), Vec<NumberedPath<'p>>>,
}

#[derive(Clone)]
struct NumberedPath<'p> {
    path: &'p str,
    /// The letters before its number.
    series: String,
    is_former: bool,
}

impl<'p> Successors<'p> {
    /// Each page comes with its aliases. The departures are oldest first.
    pub fn new(pages: &'p [(PagePath, Vec<String>)], departures: &[Departure<'p>]) -> Self {
        let present = pages.iter().map(|(path, _)| (path.as_str(), false));
        let former =
            departures.iter().filter(|(_, to)| to.is_some()).map(|&(from, _)| (from, true));
        let mut numbered = HashMap::<_, Vec<_>>::new();
        for (path, is_former) in present.chain(former) {
            let Some((series, number, _)) = split_number(file_name_of(path)) else { continue };
            let (folder, found) = (folder_of(path), NumberedPath { path, series, is_former });
            for folder in BTreeSet::from([folder, folder_of(folder)]) {
                numbered.entry((folder, number)).or_default().push(found.clone());
            }
        }
        let pages = pages.iter().map(|(path, aliases)| (path, aliases.clone()));
        Self { resolver: Resolver::new(pages, departures), numbered }
    }

    /// Fills in what came after the page at `path`. `retirement_of` reads another page.
    pub fn follow(
        &self,
        path: &PagePath,
        retirement: &mut Retirement,
        retirement_of: impl Fn(&PagePath) -> Option<Retirement>,
    ) {
        (retirement.through, retirement.successor) = (Vec::new(), None);
        let mut next = self.next(path, retirement);
        while let Some(page) = next.filter(|&it| it != path && !retirement.through.contains(it)) {
            let Some(later) = retirement_of(page) else {
                retirement.successor = Some(page.clone());
                return;
            };
            retirement.through.push(page.clone());
            next = self.next(page, &later).filter(|_| retirement.through.len() < MAX_CHAIN);
        }
    }

    /// The page that the first of its names to lead anywhere leads to.
    fn next(&self, from: &PagePath, retirement: &Retirement) -> Option<&'p PagePath> {
        retirement.named.iter().filter(|name| !is_external(name)).find_map(|name| {
            let linked = |link: Link| self.resolver.find(&link, from);
            let found = linked(Link::url(name)).or_else(|| linked(Link::wiki(name)));
            found.or_else(|| self.by_number(name, from)).filter(|&page| page != from)
        })
    }

    /// A project may number several sets of records, so only the page's own folder and those just
    /// above and below it count. If two pages fit equally well, neither does.
    fn by_number(&self, name: &str, from: &str) -> Option<&'p PagePath> {
        let (series, number, _) = split_number(name).filter(|(.., rest)| rest.is_empty())?;
        let own_series = split_number(file_name_of(from)).map(|(series, ..)| series);
        let (folder, above) = (folder_of(from), folder_of(folder_of(from)));
        let is_general = ["", "adr", "decision"].contains(&&*series)
            || series.len() > 2 && fold(folder).contains(&series);
        let fits = |it: &&NumberedPath| {
            it.series == series
                || is_general
                    && (["", "adr"].contains(&&*it.series)
                        || Some(&it.series) == own_series.as_ref())
        };
        let within = |folder| self.numbered.get(&(folder, number)).into_iter().flatten();
        let near = within(folder).chain(within(above).filter(|it| folder_of(it.path) == above));
        let rank = |it: &NumberedPath| (folder_of(it.path) != folder, it.is_former);
        let best = near.clone().filter(fits).map(rank).min()?;
        let pages = near.filter(fits).filter(|it| rank(it) == best);
        let page =
            |it: &NumberedPath| self.resolver.find(&Link::wiki(&format!("/{}", it.path)), from);
        let mut pages = pages.filter_map(page);
        pages.next().filter(|&first| pages.all(|other| other == first))
    }
}

/// `ADR-0012-jobs.md` is `adr`, 12 and `-jobs.md`.
fn split_number(name: &str) -> Option<(String, u32, &str)> {
    let (series, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let (digits, rest) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((fold(series).replace(|c: char| !c.is_alphabetic(), ""), digits.parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::page::Page;

    /// The pages that came after the first. Each is given with what supersedes it, if anything does.
    fn later(pages: &[(&str, &str)], departures: &[Departure]) -> (usize, Option<String>) {
        let retirement_of = |path: &PagePath| {
            let (_, name) = pages.iter().find(|(it, _)| *it == path.as_str())?;
            Page::parse(&format!("Superseded by: {name}")).retirement()
        };
        let paths =
            Vec::from_iter(pages.iter().map(|(path, _)| (path.parse().unwrap(), Vec::new())));
        let mut retirement = retirement_of(&paths[0].0).unwrap();
        Successors::new(&paths, departures).follow(&paths[0].0, &mut retirement, retirement_of);
        (retirement.through.len(), retirement.successor.map(|path| path.to_string()))
    }

    #[test]
    fn a_name_leads_to_the_one_page_that_it_can_mean() {
        let others =
            ["a/0012-b.md", "z/0012-b.md", "z/0013-c.md", "a/7-x.md", "a/7-y.md", "z/new.md"];
        for (from, name, expected) in [
            ("a/0001-a.md", "ADR-12", Some("a/0012-b.md")),
            ("a/old/0001-a.md", "[ADR 12](0012-b.md)", Some("a/0012-b.md")),
            ("a/0001-a.md", "[b](https://example.com/a/0012-b.md)", Some("a/0012-b.md")),
            ("a/0001-a.md", "z/0012-b.md", Some("z/0012-b.md")),
            ("a/0001-a.md", "new", Some("z/new.md")),
            ("a/0001-a.md", "ADR-0020", Some("z/new.md")),
            ("a/0001-a.md", "[it](0020-moved.md)", Some("z/new.md")),
            ("a/0001-a.md", "[it](new.md)", None),
            ("a/0001-a.md", "ADR-13", None),
            ("a/0001-a.md", "ADR-7", None),
            ("a/0001-a.md", "JIRA-12", None),
            ("a/0001-a.md", "ADR-1", None),
        ] {
            let pages = Vec::from_iter([(from, name)].into_iter().chain(others.map(|it| (it, ""))));
            let (_, found) = later(&pages, &[("a/0020-moved.md", Some("z/new.md"))]);
            assert_eq!(found.as_deref(), expected, "{name}");
        }
    }

    #[test]
    fn a_chain_is_followed_to_its_end_unless_it_has_none() {
        let chain = |last| later(&[("a.md", "b"), ("b.md", "c"), ("c.md", last)], &[]);
        assert_eq!(chain(""), (1, Some("c.md".into())));
        for last in ["a", "b", "gone"] {
            assert_eq!(chain(last), (2, None));
        }
    }
}
