//! What changed in a repo.
