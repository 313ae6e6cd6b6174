//! Text for people and agents to read.

mod clean;

pub use clean::{clean, clean_json, one_line};
