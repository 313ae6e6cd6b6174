//! Sharing and comparing agent runs.
