//! A commit in its stored form, for making one like it elsewhere in a history.

use crate::model::Sha;

pub struct RawCommit {
    /// Each with its continuation lines and its line end. The tree and the parents are not among them.
    pub headers: Vec<Vec<u8>>,
    pub message: Vec<u8>,
}

impl RawCommit {
    /// A signature would no longer hold, and is left out.
    pub fn of(commit: &git2::Commit<'_>) -> Self {
        let mut headers = Vec::<Vec<u8>>::new();
        for line in commit.raw_header_bytes().split_inclusive(|&byte| byte == b'\n') {
            match headers.last_mut().filter(|_| line.starts_with(b" ")) {
                Some(header) => header.extend(line),
                None => headers.push(line.to_vec()),
            }
        }
        let replaced = ["tree ", "parent ", "gpgsig", "mergetag "];
        headers.retain(|header| !replaced.iter().any(|key| header.starts_with(key.as_bytes())));
        Self { headers, message: commit.message_raw_bytes().to_vec() }
    }

    pub fn write(self, tree: Sha, parents: &[Sha]) -> Vec<u8> {
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        [
            format!("tree {tree}\n{parents}").into_bytes(),
            self.headers.concat(),
            vec![b'\n'],
            self.message,
        ]
        .concat()
    }
}
