//! The routes about pictures.

use ureq::http::Method;

use super::Remote;
use crate::client::error::Result;
use crate::model::api::{Code, NewPictureQuery, Picture, PictureList};
use crate::model::picture::PicturePath;

impl Remote {
    /// `None` if the server is too old to keep any.
    pub fn pictures(&self) -> Result<Option<Vec<Picture>>> {
        match self.get("list pictures", "pictures").json::<PictureList>() {
            // No push has made the repo yet.
            Err(error) if error.has_code(Code::RepoNotFound) => Ok(Some(Vec::new())),
            Err(error) if error.status() == Some(404) => Ok(None),
            listed => Ok(Some(listed?.pictures)),
        }
    }

    pub fn put_picture(&self, path: &PicturePath, bytes: Vec<u8>, origin: String) -> Result<()> {
        let call = self.call("store picture", Method::PUT, &format!("pictures/{path}"));
        call.query(&NewPictureQuery { origin: Some(origin) })?.bytes(bytes).send().map(drop)
    }
}
