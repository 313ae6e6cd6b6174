//! Where git keeps pictures.

use super::Handle;
use super::tree::{self, TreeEntry};
use crate::model::Sha;
use crate::model::picture::PicturePath;
use crate::server::error::Result;

/// Beside the pages, none of whose paths starts with a dot. Only what is in here is ever served: an
/// imported history has files that members are not meant to see.
pub(super) const PICTURES: &str = ".ctx-pictures";

/// A picture, and its new blob. `None` if it was removed.
pub type PictureChange = (PicturePath, Option<Sha>);

impl Handle {
    /// What differs between two trees of the folder of pictures.
    pub(super) fn pictures_between(&self, trees: [Option<Sha>; 2]) -> Result<Vec<PictureChange>> {
        let (mut folders, mut changes) = (vec![(String::new(), trees)], Vec::new());
        while let Some((folder, [old, new])) = folders.pop() {
            let (old, new) = (self.tree(old)?, self.tree(new)?);
            for pair in tree::differences(&old, &new)? {
                let Some(entry) = pair[0].or(pair[1]) else { continue };
                let Ok(name) = str::from_utf8(entry.name) else { continue };
                let path = format!("{folder}{name}");
                if !entry.is_folder() {
                    let blob = pair[1].filter(TreeEntry::is_regular_file).map(|it| it.id);
                    changes.extend(path.parse().ok().map(|path| (path, blob)));
                } else if format!("{path}/x.png").parse::<PicturePath>().is_ok() {
                    folders.push((path + "/", pair.map(|entry| Some(entry?.id))));
                }
            }
        }
        Ok(changes)
    }
}
