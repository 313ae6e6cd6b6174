//! Agent runs: their logs, packs and drift.
