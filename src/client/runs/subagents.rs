//! Where Claude Code keeps the files of a transcript's subagents.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::model::run::Subagents;

pub struct Beside<'a>(pub &'a Path);

impl Beside<'_> {
    fn folder(&self) -> PathBuf {
        self.0.with_extension("").join("subagents")
    }
}

impl Subagents for Beside<'_> {
    fn ids(&self) -> Vec<String> {
        let files = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        let id = |name: &str| Some(name.strip_prefix("agent-")?.strip_suffix(".jsonl")?.to_owned());
        files.filter_map(|file| id(file.file_name().to_str()?)).collect()
    }

    fn open(&self, id: &str) -> io::Result<Option<Box<dyn Read + '_>>> {
        let name = format!("agent-{id}.jsonl");
        // Older versions kept them beside the transcripts of all sessions.
        let places = [self.folder().join(&name), self.0.with_file_name(&name)];
        match places.iter().find(|file| !id.contains('/') && file.is_file()) {
            Some(file) => Ok(Some(Box::new(File::open(file)?))),
            None => Ok(None),
        }
    }
}
