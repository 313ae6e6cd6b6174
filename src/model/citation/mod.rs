//! What a page says of its project's code, and of other pages.

mod claim;
mod dead_links;
mod in_prose;
mod mentions;
mod path;
#[cfg(test)]
mod tests;

pub use claim::{Claim, SectionRef, digest_of, name_hash, sources};
pub use dead_links::{Destinations, Fragment, Targets};
pub use mentions::{Mentions, PageLink, has_file_extension};
pub use path::{Citation, Form, MAX_PATH_BYTES, tails};
