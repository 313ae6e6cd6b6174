//! The last check of a section in which an author's HTML is live.
//!
//! The writer has made each tag anew, so every class and id here is ours. This parses the result as
//! a browser would, and keeps only what is listed.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ammonia::Builder;

use super::tags::KEPT;

static SANITISER: LazyLock<Builder<'static>> = LazyLock::new(|| {
    let attributes: [(&str, &[&str]); 7] = [
        ("a", &["href", "rel"]),
        ("details", &["open"]),
        ("img", &["src", "alt", "width", "height", "loading"]),
        ("input", &["type", "checked", "disabled"]),
        ("ol", &["start", "type"]),
        ("td", &["colspan", "rowspan"]),
        ("th", &["colspan", "rowspan"]),
    ];
    let attributes = attributes.map(|(tag, names)| (tag, names.iter().copied().collect()));
    let mut builder = Builder::empty();
    builder
        .tags(KEPT.iter().copied().chain(["input"]).collect())
        .generic_attributes(HashSet::from(["aria-label", "class", "id", "tabindex", "title"]))
        .tag_attributes(HashMap::from(attributes))
        .url_schemes(HashSet::from(["data", "http", "https", "mailto"]))
        .link_rel(None)
        .attribute_filter(|_, name, value| is_allowed(name, value).then_some(Cow::Borrowed(value)));
    builder
});

/// Only a repo's pictures and our own drawings load.
fn is_allowed(attribute: &str, value: &str) -> bool {
    match attribute {
        "src" => value.starts_with("/r/") || value.starts_with("data:image/svg+xml;base64,"),
        "href" => !value.starts_with("data:"),
        _ => true,
    }
}

pub fn clean(html: &str) -> String {
    SANITISER.clean(html).to_string()
}
