//! How every value gets into a template.

use std::fmt::{Result, Write};

use askama::filters::{self, Escaper};

use crate::model::render::reorders;

/// Also shows a mark in place of each character that would reorder a name, a path or its neighbours.
#[derive(Clone, Copy)]
pub struct Html;

impl Escaper for Html {
    fn write_escaped_str<W: Write>(&self, mut html: W, text: &str) -> Result {
        for (at, piece) in text.split(reorders).enumerate() {
            if at > 0 {
                html.write_char(char::REPLACEMENT_CHARACTER)?;
            }
            filters::Html.write_escaped_str(&mut html, piece)?;
        }
        Ok(())
    }
}

/// For text that must come back from a form as it is.
pub fn exact(text: &str) -> String {
    let Ok(escaped) = filters::escape(text, filters::Html);
    escaped.to_string()
}
