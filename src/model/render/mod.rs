//! Diffs and histories as text for people and agents.
