//! The lineage of sections.
