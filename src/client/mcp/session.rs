use std::sync::Arc;

use super::blocks;
use crate::client::{
    checkout::{PageType, Project},
    error::Result,
    ops::{read, reads::Reads},
};

pub struct Session {
    pub project: Project,
    pub(super) reads: Arc<Reads>,
}

impl Session {
    pub fn read_page(&self, slug: &str, kind: Option<PageType>) -> Result<String> {
        Ok(blocks::page(&read::read(&self.project, slug, kind, &self.reads)?))
    }
}
