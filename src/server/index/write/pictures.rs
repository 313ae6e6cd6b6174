//! The rows of pictures.

use super::slices::Slices;
use crate::model::picture::{PicturePath, key_of};
use crate::server::index::{Result, Seq};
use crate::server::store::CommitRecord;

pub async fn write(db: &mut Slices<'_>, repo: i64, commits: &[(Seq, &CommitRecord)]) -> Result<()> {
    let mut rows = Vec::new();
    for (seq, record) in commits {
        let origin = record.picture_note.as_ref().and_then(|note| note.origin.as_ref());
        rows.extend(record.pictures.iter().map(|(path, blob)| (path, blob, seq, origin)));
    }
    // An imported commit may have two spellings of one path. A removal then gives way.
    rows.sort_by_key(|(_, blob, ..)| blob.is_none());
    let sql = "INSERT OR IGNORE INTO pictures (repo, key, seq, path, blob, origin) VALUES ...";
    let bytes = |(path, ..): &(&PicturePath, _, _, _)| path.len();
    db.write_rows(sql, &rows, bytes, |row, (path, blob, seq, origin)| {
        row.push_bind(repo).push_bind(key_of(path)).push_bind(seq);
        row.push_bind(path.to_string()).push_bind(blob).push_bind(origin);
    })
    .await
}
