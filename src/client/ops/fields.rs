//! What a page's frontmatter says of its name.

use crate::client::checkout::{Step, Working};
use crate::model::edit::{self, FieldValue};
use crate::model::page::{Frontmatter, Page};
use crate::model::{PageType, slug_of};

/// Brings `slug` and `type` in line with a file's place. Contexo's clients take its name from them.
pub(super) fn name_in_fields(file: &Working) -> Step {
    let (Ok(text), Some(kind)) = (file.text(), PageType::of(&file.path)) else {
        return Step::default();
    };
    let fields = [("slug", slug_of(&file.path)), ("type", kind.name())];
    let renamed = fields.into_iter().fold(text.to_owned(), |text, (name, value)| {
        let is_there = Page::parse(&text).frontmatter.field(name).is_some();
        is_there
            .then(|| edit::set_field(&text, name, FieldValue::Text(value)).ok())
            .flatten()
            .unwrap_or(text)
    });
    Step::write(&file.path, Some(file.digest), renamed)
}

/// What is amiss in a page, which syncs all the same.
pub(super) fn faults(path: &str, text: &str) -> Vec<String> {
    let fields = Page::parse(text).frontmatter;
    let fault = match (&fields, fields.text("slug")) {
        (Frontmatter::Missing, _) => {
            "has no frontmatter, so its diffs are by line, not by section".to_owned()
        }
        (Frontmatter::Malformed(cause), _) => {
            format!("has malformed frontmatter ({cause}), so its diffs are by line")
        }
        (_, Some(slug)) if slug != slug_of(path) => {
            format!("says `slug: {slug}`, but a page goes by its file's name")
        }
        _ => return Vec::new(),
    };
    vec![format!("{path} {fault}")]
}
