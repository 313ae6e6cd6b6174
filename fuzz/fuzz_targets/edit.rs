//! Edits by section, by field and in a browser's box; undoing one; and the words that it marks.
#![no_main]

use ctx_sync_fuzz::{
    model::{
        diff::line_diff,
        edit::{self, Excerpt, Extent, FieldValue, Losses, SectionEdit},
        render::highlights,
        undo::Undoing,
    },
    texts,
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [page, heading, body] = texts(input);
    for change in [
        SectionEdit::Replace(&body),
        SectionEdit::Append(&body),
        SectionEdit::Add { body: &body, after: None },
        SectionEdit::Rename(&body),
        SectionEdit::Remove,
    ] {
        let Ok(edited) = edit::edit_section(&page, &heading, change) else { continue };
        Losses::between(&page, &edited);
        edit::restore_section(&edited, &page, &heading).ok();
        let mut undoing = Undoing::of(Some(edited.clone()));
        undoing.take_back(Some(&page), Some(&edited), false);
        assert_eq!(undoing.text.as_ref(), Some(&page));
    }
    edit::set_field(&page, "title", FieldValue::Text(&body)).ok();

    let extents = [Extent::Page, Extent::Preamble, Extent::Section(0)];
    for excerpt in extents.into_iter().filter_map(|extent| Excerpt::of(&page, extent)) {
        assert_eq!(excerpt.replaced_by(&excerpt.text().replace('\0', "\u{fffd}")), page);
        excerpt.replaced_by(&body);
    }
    let diff = line_diff(&page, &body);
    let lines = Vec::from_iter(diff.lines());
    for (line, marks) in lines.iter().zip(highlights(&lines)) {
        assert!(marks.is_sorted_by(|one, next| one.end <= next.start));
        assert!(marks.into_iter().all(|span| line.get(span).is_some()));
    }
});
