//! Lines with their positions. A line ends at LF or CRLF.

use std::ops::Range;

pub(super) struct Line<'a> {
    /// The line without its line end.
    pub text: &'a str,
    /// The line with its line end.
    pub span: Range<usize>,
}

impl Line<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.trim_ascii().is_empty()
    }
}

/// The first line of `text[span]`.
pub(super) fn first(text: &str, span: Range<usize>) -> Line<'_> {
    let rest = &text[span.clone()];
    let Some(newline) = memchr::memchr(b'\n', rest.as_bytes()) else {
        return Line { text: rest, span };
    };
    let line = &rest[..newline];
    Line {
        text: line.strip_suffix('\r').unwrap_or(line),
        span: span.start..span.start + newline + 1,
    }
}

/// The lines of `text[span]`.
pub(super) fn within(text: &str, mut span: Range<usize>) -> impl Iterator<Item = Line<'_>> {
    std::iter::from_fn(move || {
        let line = (!span.is_empty()).then(|| first(text, span.clone()))?;
        span.start = line.span.end;
        Some(line)
    })
}
