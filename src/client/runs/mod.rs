//! Recording and comparing agent runs.
