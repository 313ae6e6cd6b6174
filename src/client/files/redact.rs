//! Takes purged texts out of plain files.

use super::place::Place;
use crate::client::error::Result;
use crate::model::secret::{Purged, redact, redact_text};

impl Place {
    /// Redacts every file under this folder, and every name.
    pub fn redact_all(&self, purged: &[Purged]) -> Result<()> {
        if !self.metadata().is_some_and(|found| found.is_dir()) {
            return Ok(());
        }
        for (name, found) in self.list()? {
            let item = self.join(&name);
            if found.is_dir() {
                item.redact_all(purged)?;
            } else if found.is_file()
                // Windows lets nobody read a lock, which is empty.
                && found.len() > 0
                && let Some(bytes) = item.read()?.and_then(|bytes| redact(purged, &bytes))
            {
                item.replace(bytes)?;
            }
            if let Some(name) = redact_text(purged, &name.to_string_lossy()) {
                item.rename(&self.join(name))?;
            }
        }
        Ok(())
    }
}
