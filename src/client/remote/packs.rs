//! The routes about packs.

use ureq::http::Method;

use super::Remote;
use crate::client::error::Result;
use crate::model::api::{PackBundle, PackList, PackListQuery, PackStored, UploadQuery};
use crate::model::run::{Digest, PackName};

impl Remote {
    pub fn packs(&self, limit: usize) -> Result<PackList> {
        self.get("list packs", "packs")
            .query(&PackListQuery { limit: Some(limit), before: None })?
            .json()
    }

    pub fn pack(&self, name: &PackName) -> Result<PackBundle> {
        self.get("fetch pack", &format!("packs/{name}/objects")).json()
    }

    /// `None` if the server has no pack by this name.
    pub fn find_pack(&self, name: &PackName) -> Result<Option<Digest>> {
        match self.get("find pack", &format!("packs/{name}")).json::<PackStored>() {
            Err(error) if error.status() == Some(404) => Ok(None),
            found => Ok(Some(found?.hash)),
        }
    }

    pub fn push_pack(
        &self,
        hash: Digest,
        query: &UploadQuery,
        bundle: &PackBundle,
    ) -> Result<PackStored> {
        self.call("push pack", Method::PUT, &format!("packs/{}", hash.hex()))
            .query(query)?
            .body(bundle)?
            .json()
    }
}
