//! The index of packs.
