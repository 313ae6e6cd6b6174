//! What the server and the client agree on. Nothing here does I/O.

mod anchor;
pub mod api;
pub mod blank;
pub mod citation;
mod commit;
pub mod diff;
pub mod edit;
pub mod lessons;
pub mod lineage;
pub mod lines;
pub mod link;
pub mod merge;
mod names;
pub mod outcome;
pub mod page;
mod page_name;
mod page_path;
mod page_type;
mod parallel;
pub mod picture;
mod prose;
pub mod protection;
mod record;
pub mod render;
mod repo_id;
pub mod review;
pub mod run;
pub mod search;
pub mod secret;
mod sha;
pub mod successors;
mod text;
pub mod undo;
mod windows_name;

pub use anchor::{Anchors, anchor};
pub use names::{Heading, fold, fold_spaced, folds_to};
pub use page_name::{
    NameError, PageName, extension, file_name_of, folder_of, folders_above, matching,
};
pub use page_path::{
    InvalidPath, NOTE_ENDINGS, PagePath, is_note, paths_for_note, without_leading_marks,
};
pub use page_type::{PageType, slug_of};
pub use parallel::{in_parallel, together};
pub use prose::{prose, readable, title_prose, without_comments};
pub use record::{is_dated, is_record, may_be_record, says_it_is_generated, tells_of_past};
pub use repo_id::{InvalidRepoId, RepoId};
pub use sha::{CommitName, Sha};
pub use text::{TextHash, decode, split_bom, text_hash};
#[cfg(windows)]
pub use windows_name::fault_on_windows;
