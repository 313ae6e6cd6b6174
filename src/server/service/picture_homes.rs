//! Where a page that has moved looks for each of its pictures: where the reference was written.

use std::collections::{HashMap, HashSet};

use super::View;
use super::trail::Stay;
use crate::model::picture::{Origin, Reference};
use crate::model::{PagePath, Sha};
use crate::server::error::Result;
use crate::server::index::Seq;

/// A page is followed back through no more names than this.
const MAX_NAMES: usize = 16;

/// Gives the references in a page's text.
pub type ReferenceReader = fn(&str) -> Vec<Reference>;

/// For each reference, the paths of the page from which it is to be read, likeliest first.
type Homes = HashMap<Reference, Vec<String>>;

impl View {
    /// For the version that the commit `until` replaced. `at` is the commit before that.
    pub(super) async fn picture_homes(
        &self,
        page: &PagePath,
        mut until: Option<Sha>,
        at: Seq,
        references: Vec<Reference>,
        read: ReferenceReader,
    ) -> Result<Homes> {
        let trail = self.trail(page, true).await?;
        let name = trail.name_at(at).unwrap_or(page).to_string();
        let mut homes = Homes::from_iter(references.into_iter().map(|it| (it, vec![name.clone()])));
        if trail.names().nth(1).is_none() {
            return Ok(homes);
        }
        let stays = trail.stays(at, MAX_NAMES).await?;
        let find = self.git.read(move |git| {
            // The references that the page has had ever since the stay that is being looked at.
            let mut old = HashSet::<_>::from_iter(homes.keys().cloned());
            // Those that came from the original, once its last import is found.
            let mut imported = None::<HashSet<_>>;
            for (age, stay) in stays.iter().enumerate() {
                if age > 0 {
                    let had = HashSet::<_>::from_iter(read(&git.text(stay.last.blob)?));
                    old.retain(|it| had.contains(it));
                    for (reference, paths) in homes.iter_mut().filter(|it| old.contains(it.0)) {
                        // A page may follow its original before an import brings the pictures.
                        let is_imported = imported.iter().any(|it| it.contains(reference));
                        paths.truncate(usize::from(is_imported));
                        paths.push(stay.last.path.to_string());
                    }
                }
                // An original's references start from its file, wherever the team has put the page.
                let Stay { arrival, last } = stay;
                if imported.is_none()
                    && let record = git.original_in(&last.path, *arrival, until)?
                    && let Some((origin, text)) = Origin::read(&record)
                {
                    let file = origin.top().map_or(last.path.to_string(), |top| top + &origin.file);
                    let own = read(text).into_iter().filter(|it| old.contains(it));
                    let own = imported.insert(own.collect());
                    homes.extend(own.iter().map(|it| (it.clone(), vec![file.clone()])));
                }
                until = *arrival;
                // In a history that git made, the page's author has seen to its references.
                if old.is_empty() || !arrival.map_or(Ok(false), |it| git.is_ours(it))? {
                    break;
                }
            }
            Ok(homes)
        });
        find.await
    }
}
