//! Where Claude Code keeps the files of a transcript's subagents.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::model::run::Subagents;

/// The host starts these for itself, whenever it likes.
const HOSTS_OWN: [&str; 2] = ["aprompt_suggestion-", "acompact-"];

pub struct Beside<'a>(pub &'a Path);

impl Beside<'_> {
    /// Each of a session's workflows has a folder within the first.
    fn folders(&self) -> Vec<PathBuf> {
        let own = self.0.with_extension("").join("subagents");
        let workflows = listing(&own.join("workflows")).map(|it| it.path());
        [own].into_iter().chain(workflows).collect()
    }
}

fn listing(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

impl Subagents for Beside<'_> {
    fn ids(&self) -> Vec<String> {
        let files = self.folders().into_iter().flat_map(|folder| listing(&folder));
        let id = |name: &str| Some(name.strip_prefix("agent-")?.strip_suffix(".jsonl")?.to_owned());
        let ids = files.filter_map(|file| id(file.file_name().to_str()?));
        ids.filter(|id| !HOSTS_OWN.iter().any(|start| id.starts_with(start))).collect()
    }

    fn open(&self, id: &str) -> io::Result<Option<Box<dyn Read + '_>>> {
        let name = format!("agent-{id}.jsonl");
        // Older versions kept them beside the transcripts of all sessions.
        let mut places = self
            .folders()
            .into_iter()
            .map(|folder| folder.join(&name))
            .chain([self.0.with_file_name(&name)]);
        match places.find(|file| !id.contains('/') && file.is_file()) {
            Some(file) => Ok(Some(Box::new(File::open(file)?))),
            None => Ok(None),
        }
    }
}
