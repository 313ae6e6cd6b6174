use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::model::Sha;
use crate::model::picture::{Origin, PicturePath, Pictures, Reference};

/// One version of a picture.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Picture {
    pub path: PicturePath,
    /// The id that git gives its bytes.
    pub blob: Sha,
    /// What the import that stored it noted of its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
}

impl Picture {
    fn origin(&self) -> Origin {
        self.origin.as_deref().and_then(Origin::read).unwrap_or_default().0
    }
}

impl FromIterator<Picture> for Pictures<Picture> {
    fn from_iter<I: IntoIterator<Item = Picture>>(all: I) -> Self {
        all.into_iter().map(|picture| (picture.path.to_string(), picture)).collect()
    }
}

impl Pictures<Picture> {
    /// As [`Pictures::find`], but a repo also has other projects' pictures, and those whose files
    /// have moved on.
    pub fn shown(&self, reference: &Reference, page: &str) -> Option<&Picture> {
        let nearest = self.nearest(reference, page).into_iter();
        let nearest = Vec::from_iter(nearest.map(|it| (it, it.origin())));
        let tops = nearest.iter().filter_map(|(_, origin)| origin.top());
        let top = tops.filter(|top| page.starts_with(top)).max().unwrap_or_default();
        let paths = reference.whole_paths(page);
        let whole = paths.iter().filter(|path| path.starts_with(&top)).find_map(|it| self.get(it));
        whole.or_else(|| {
            let is_replaced = |old: &Picture| {
                let blob = old.blob.to_string();
                nearest.iter().any(|(new, it)| new.blob != old.blob && it.replaces.contains(&blob))
            };
            let mut left = nearest.iter().map(|(it, _)| *it).filter(|it| !is_replaced(it));
            left.next().filter(|first| left.all(|other| other.blob == first.blob))
        })
    }
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct PictureList {
    pub pictures: Vec<Picture>,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct PictureQuery {
    /// The version with this id, rather than the latest.
    pub blob: Option<Sha>,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct NewPictureQuery {
    /// Any text of up to 4 KiB, which the list gives back.
    pub origin: Option<String>,
}
