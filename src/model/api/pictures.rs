use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::model::Sha;
use crate::model::picture::PicturePath;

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
