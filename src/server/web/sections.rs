//! A section diff as it is drawn, for a page's diff and for a commit.

use askama::Template;
use serde_json::Value as Json;

use super::patch::{Allowance, Patch};
use super::text;
use crate::model::Anchors;
use crate::model::diff::{Form, FrontmatterDiff, Moved, SectionChange, SectionDiff, Status};
use crate::model::lineage::Mark;
use crate::model::page::{MAX_SECTIONS, Page};

#[derive(Template)]
#[template(path = "sections.html")]
pub struct Sections {
    /// The whole diff of one page, whose parts have ids. Otherwise only what changed is shown.
    is_whole: bool,
    is_whole_file: bool,
    fields: Option<Patch>,
    form: Vec<(Form, Patch)>,
    parts: Vec<DiffedSection>,
    omitted_parts: usize,
}

struct DiffedSection {
    name: String,
    former_name: Option<String>,
    anchor: String,
    moved: Option<String>,
    /// The text of an unchanged one is in `body`.
    change: Option<(Mark, Patch)>,
    body: String,
}

impl Sections {
    /// With the new version's text, the unchanged sections are shown too.
    pub fn new(changes: &SectionDiff, new: Option<&str>, allowance: &mut Allowance) -> Self {
        let fields = Some(field_lines(&changes.frontmatter)).filter(|lines| !lines.is_empty());
        Self {
            is_whole: new.is_some(),
            is_whole_file: changes.parse_fallback,
            fields: fields.map(|lines| Patch::new(&lines, allowance)),
            form: Vec::from_iter(
                changes.form.iter().map(|it| (it.kind, Patch::new(&it.line_diff, allowance))),
            ),
            parts: parts(changes, &Page::parse(new.unwrap_or_default()), allowance),
            omitted_parts: changes.sections.len().saturating_sub(MAX_SECTIONS),
        }
    }

    fn is_unchanged(&self) -> bool {
        let is_same = |part: &DiffedSection| part.change.is_none() && part.moved.is_none();
        self.fields.is_none()
            && self.form.is_empty()
            && self.omitted_parts == 0
            && self.parts.iter().all(is_same)
    }
}

fn parts(changes: &SectionDiff, new: &Page<'_>, allowance: &mut Allowance) -> Vec<DiffedSection> {
    // A diff lists the new version's sections in order, and leaves out the text of unchanged ones.
    let whole = new.plain_text();
    let first = if changes.parse_fallback { &whole } else { &new.preamble.text };
    let bodies =
        new.sections.iter().map(|section| &*section.body.text).chain(std::iter::repeat(""));
    let sections = changes.sections.iter().zip(bodies).take(MAX_SECTIONS);
    let mut anchors = Anchors::default();
    let part = |(change, body): (&SectionChange, &str)| {
        let lines = change.marked_lines();
        let name = if changes.parse_fallback {
            "Whole file".into()
        } else {
            text::heading(&change.heading)
        };
        DiffedSection {
            name: name.into_owned(),
            former_name: change.old_heading.as_deref().map(|old| text::heading(old).into_owned()),
            anchor: anchors.take(&change.heading),
            moved: change
                .moved
                .as_ref()
                .map(Moved::words)
                .map(|(side, other)| format!("moved {side} “{}”", text::heading(other))),
            change: Mark::of(change.status).map(|mark| (mark, Patch::new(&lines, allowance))),
            body: if change.status == Status::Unchanged { body.to_owned() } else { String::new() },
        }
    };
    changes.preamble.iter().map(|preamble| (preamble, &**first)).chain(sections).map(part).collect()
}

/// The changed fields as a line diff.
fn field_lines(fields: &FrontmatterDiff) -> String {
    let line = |sign: char, name: &str, value: &Json| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        format!("{sign} {name}: {value}").replace('\n', &format!("\n{sign}   ")) + "\n"
    };
    let changed = fields.changed.iter();
    let changed =
        changed.map(|one| line('-', &one.field, &one.from) + &line('+', &one.field, &one.to));
    let added = fields.added.iter().map(|one| line('+', &one.field, &one.to));
    let removed = fields.removed.iter().map(|one| line('-', &one.field, &one.from));
    changed.chain(added).chain(removed).collect()
}
