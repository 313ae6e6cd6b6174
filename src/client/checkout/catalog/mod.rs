//! `index.md` and `tags.md`, generated from the pages, and the lists by which briefings go.
//!
//! The other files here are caches. So each has its version in its name, and what is unreadable in
//! it is made again.

mod rows;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;
pub use rows::Listing;
use rows::Row;
use serde::Serialize;

use super::{Checkout, Project, Scan, sorted_lines};
use crate::client::error::{Error, Result};
use crate::client::files::{Place, Stamp};
use crate::model::PagePath;
use crate::model::page::Audience;

/// A [`Row`] on each line.
pub(super) const CACHE: &str = "catalog-5.tsv";
/// They have text of the pages, which a purge would no longer reach.
const FORMER_CACHES: [&str; 3] = ["catalog-2.json", "catalog-3.json", "catalog-4.json"];
/// The pages that are pinned or name paths. A hook reads this after each tool, so it is kept apart.
const AUDIENCES: &str = "audiences-1.json";
/// In order of path, a hash of each page with its path, and one of its row. Most edits change no
/// row, and this shows that without the rows.
const HASHES: &str = "catalogued-2.json";
/// The size and times of each generated file, from when it was last made.
const STAMPS: &str = "catalog-stamps-1.json";

pub struct Catalog {
    pub index: String,
    pub tags: String,
}

/// A page with its two [`HASHES`]. Its row is at hand only if it has just been made.
struct Entry<'p> {
    path: &'p str,
    key: u64,
    row: u64,
    line: Option<String>,
}

impl Checkout {
    /// Brings the generated files up to date.
    pub fn renew_catalog(&mut self) -> Result<()> {
        if self.narrowed_to.iter().flatten().any(|path| !self.project.is_catalogued(path)) {
            self.widen()?;
        }
        let scan = self.scan()?;
        self.project.renew_catalog(&scan)
    }

    /// The same, and reads them.
    pub fn catalog(&mut self) -> Result<Catalog> {
        self.renew_catalog()?;
        let [_, index, tags, _] = self.project.catalog_files();
        let [index, tags] = [index, tags].map(|file| file.text().unwrap_or_default());
        Ok(Catalog { index, tags })
    }
}

impl Project {
    /// Only for the holder of the checkout's lock.
    pub fn renew_catalog(&self, scan: &Scan) -> Result<()> {
        // A checkout is narrow only while its pages are catalogued as they are.
        if scan.is_narrow {
            return Ok(());
        }
        let old: Vec<(u64, u64)> = self.sync_file(HASHES).read_json().unwrap_or_default();
        let known = HashMap::from_iter(old.iter().copied());
        let mut pages = Vec::with_capacity(scan.pages.len());
        for (path, digest) in scan.pages.iter().filter_map(|it| Some((&*it.path, it.digest?))) {
            let key = hash((path, digest));
            match known.get(&key) {
                Some(&row) => pages.push(Entry { path, key, row, line: None }),
                None => pages.extend(self.catalog_entry(path)?),
            }
        }
        let has_same_rows = pages.iter().map(|it| it.row).eq(old.iter().map(|it| it.1));
        let is_rewritten = !has_same_rows || !self.is_catalog_untouched();
        if is_rewritten {
            self.write_catalog(&mut pages)?;
        }
        let hashes = Vec::from_iter(pages.iter().map(|it| (it.key, it.row)));
        if hashes != old {
            self.write_cache(HASHES, &hashes)?;
        }
        if is_rewritten {
            self.write_cache(STAMPS, &self.catalog_stamps())?;
        }
        Ok(())
    }

    /// Whether the generated files have this page as it is now.
    pub(super) fn is_catalogued(&self, path: &str) -> bool {
        let order = |line: &str| Ok(line.split('\t').next().cmp(&Some(path)));
        let listed = || sorted_lines::find(&self.sync_file(CACHE).open().ok()??, order).ok()?;
        let line = || self.catalog_entry(path).ok()??.line;
        self.is_catalog_untouched() && listed().is_some_and(|it| Some(it) == line())
    }

    /// Each page as it was last listed. This neither waits for the lock nor looks at any page.
    pub fn listings(&self) -> BTreeMap<String, Listing> {
        let cache = self.sync_file(CACHE).text().unwrap_or_default();
        let listing = |row: Row| Some((row.path.into(), serde_json::from_str(row.listing).ok()?));
        cache.split_inclusive('\n').filter_map(Row::parse).filter_map(listing).collect()
    }

    /// The same for the pages that are pinned or name paths.
    pub fn audiences(&self) -> Vec<(PagePath, Audience)> {
        self.sync_file(AUDIENCES).read_json().unwrap_or_default()
    }

    /// `None` if the file has gone.
    fn catalog_entry<'p>(&self, path: &'p str) -> Result<Option<Entry<'p>>> {
        let Some(file) = self.page(path)? else { return Ok(None) };
        let line = Row::line_of(&file)?;
        Ok(Some(Entry { path, key: hash((path, file.digest)), row: hash(&line), line: Some(line) }))
    }

    fn write_catalog(&self, pages: &mut [Entry]) -> Result<()> {
        let [cache, index, tags, audiences] = self.catalog_files();
        FORMER_CACHES.iter().try_for_each(|former| self.sync_file(former).remove())?;
        let cached = cache.text().unwrap_or_default();
        let cached =
            HashMap::from_iter(cached.split_inclusive('\n').map(|line| (hash(line), line)));
        for page in pages.iter_mut().filter(|it| it.line.is_none() && !cached.contains_key(&it.row))
        {
            if let Some(made_again) = self.catalog_entry(page.path)? {
                *page = made_again;
            }
        }
        let lines =
            pages.iter().filter_map(|it| it.line.as_deref().or(cached.get(&it.row).copied()));
        let lines = Vec::from_iter(lines);
        cache.replace_unsynced(lines.concat())?;
        let rows = Vec::from_iter(lines.iter().filter_map(|line| Row::parse(line)));
        let texts = [rows::index(&rows), rows::tags(&rows), rows::audiences(&rows)];
        for (file, text) in [index, tags, audiences].iter().zip(texts) {
            let is_as_long = file.metadata().is_some_and(|it| it.len() == text.len() as u64);
            if !is_as_long || file.text().as_ref() != Some(&text) {
                file.replace(text)?;
            }
        }
        Ok(())
    }

    fn catalog_files(&self) -> [Place; 4] {
        let [index, tags] = ["index.md", "tags.md"].map(|name| self.own_file(name));
        [self.sync_file(CACHE), index, tags, self.sync_file(AUDIENCES)]
    }

    fn write_cache(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.sync_file(name).write(serde_json::to_vec(value).map_err(Error::internal)?)
    }

    /// Whether the generated files are all there, and as they were last made.
    fn is_catalog_untouched(&self) -> bool {
        let made: [Option<Stamp>; 4] = self.sync_file(STAMPS).read_json().unwrap_or_default();
        !made.contains(&None) && made == self.catalog_stamps()
    }

    fn catalog_stamps(&self) -> [Option<Stamp>; 4] {
        self.catalog_files().map(|file| file.metadata().as_ref().map(Stamp::of))
    }
}

/// Another build of `ctx` may hash otherwise, and then makes every row again.
fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
