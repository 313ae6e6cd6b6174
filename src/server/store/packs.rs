//! Packs, kept under a ref of their own.
