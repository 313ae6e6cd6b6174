//! Blocks of code, which are coloured, or drawn if they are diagrams.

use crate::server::web::escape::exact;
use crate::server::web::ornaments::{Missing, Ornaments};

/// It may scroll, so the keyboard must reach it.
pub const START: &str = "<pre tabindex=\"0\"><code>";
pub const END: &str = "</code></pre>\n";

/// The language in what follows a fence, such as `rust,no_run` or `js title="a.js"`.
pub fn language(info: &str) -> String {
    let mut words = info.split(|c: char| c.is_whitespace() || ",:{}".contains(c));
    let word = words.find(|word| !word.is_empty()).unwrap_or_default();
    word.trim_start_matches('.').to_ascii_lowercase()
}

/// The drawing with its source as the text alternative, or else the source and why.
pub fn diagram(source: &str, ornaments: &mut Ornaments) -> String {
    let code = format!("{START}{}{END}", exact(source));
    let reason = match ornaments.drawn(source) {
        Ok(image) => {
            return format!(
                "<figure class=\"diagram\" tabindex=\"0\">{image}</figure>\
                <details class=\"aside\"><summary>The diagram's source</summary>{code}</details>\n"
            );
        }
        Err(Missing::Failed) => "This diagram could not be drawn.",
        Err(Missing::TooLarge) => "This diagram is too large to draw, or the page has too many.",
        Err(Missing::Late) => "This diagram is not drawn yet. Load the page again to see it.",
    };
    format!("{code}<p class=\"aside\">{reason}</p>\n")
}
