use std::ops::Range;

use super::{EditError, ended, splice, splice_lines};
use crate::model::{
    diff::PREAMBLE_HEADING,
    page::{Body, Page},
};

#[derive(Clone, Copy)]
pub enum SectionEdit<'a> {
    Replace(&'a str),
    Append(&'a str),
    /// After the section named, or last.
    Add {
        body: &'a str,
        after: Option<&'a str>,
    },
    Rename(&'a str),
    Remove,
}

/// A heading as pages spell it, whether or not it was given with its `##`.
pub fn full_heading(heading: &str) -> String {
    match heading.trim() {
        PREAMBLE_HEADING => PREAMBLE_HEADING.to_owned(),
        heading => format!("## {}", heading.strip_prefix("## ").unwrap_or(heading)),
    }
}

pub fn section_body(text: &str, heading: &str) -> Result<String, EditError> {
    let page = Page::parse(text);
    Ok(body_of(&page, find(&page, heading)?).text.to_string())
}

pub fn edit_section(text: &str, heading: &str, edit: SectionEdit) -> Result<String, EditError> {
    let page = Page::parse(text);
    let mut headings: Vec<String> =
        page.sections.iter().map(|section| section.heading.into()).collect();
    let edited = match edit {
        SectionEdit::Replace(body) => {
            put(text, filled(text, body_of(&page, find(&page, heading)?)), body)
        }
        SectionEdit::Append(more) => {
            let end = filled(text, body_of(&page, find(&page, heading)?)).end;
            splice_lines(text, end..end, &ended(more.trim_end()))
        }
        SectionEdit::Add { body, after } => {
            let heading = unused(&page, heading)?;
            let previous =
                after.map_or(Ok(page.sections.len().checked_sub(1)), |after| find(&page, after))?;
            let neighbour = body_of(&page, previous);
            let is_first = previous.is_none() && neighbour.text.is_empty();
            let section = format!("{heading}\n{}", ended(trimmed(body)));
            headings.insert(previous.map_or(0, |index| index + 1), heading);
            let end = if is_first { neighbour.span.end } else { filled(text, neighbour).end };
            let lines = match (is_first, end < text.len()) {
                (true, true) => format!("{section}\n"),
                (true, false) => section,
                (false, _) => format!("\n{section}"),
            };
            splice_lines(text, end..end, &lines)
        }
        SectionEdit::Rename(new) => {
            let index = find(&page, heading)?.ok_or(EditError::BadHeading(heading.to_owned()))?;
            let (section, new) = (&page.sections[index], unused(&page, new)?);
            let start = section.heading_span.start;
            headings[index].clone_from(&new);
            splice(text, start..start + section.heading.len(), &new)
        }
        SectionEdit::Remove => match find(&page, heading)? {
            None => splice(text, page.preamble.span.clone(), ""),
            Some(index) => {
                headings.remove(index);
                let section = &page.sections[index];
                splice(text, section.heading_span.start..section.body.span.end, "")
            }
        },
    };
    let result = Page::parse(&edited);
    let intact = result.sections.iter().map(|section| section.heading).eq(&headings)
        && result.yaml_span == page.yaml_span;
    intact.then_some(edited).ok_or(EditError::Restructures)
}

/// A section's index; `None` is the preamble.
fn find(page: &Page, heading: &str) -> Result<Option<usize>, EditError> {
    let heading = full_heading(heading);
    if heading == PREAMBLE_HEADING {
        return Ok(None);
    }
    let mut matches =
        (0..page.sections.len()).filter(|&index| page.sections[index].heading == heading);
    match (matches.next(), matches.next()) {
        (Some(index), None) => Ok(Some(index)),
        (Some(_), Some(_)) => Err(EditError::Repeated(heading)),
        (None, _) => {
            let present = page.sections.iter().map(|section| section.heading.into()).collect();
            Err(EditError::NoSection { heading, present })
        }
    }
}

fn unused(page: &Page, heading: &str) -> Result<String, EditError> {
    let full = full_heading(heading);
    if full == PREAMBLE_HEADING
        || full.contains(['\n', '\r'])
        || full.trim_matches(['#', ' ']).is_empty()
    {
        Err(EditError::BadHeading(heading.to_owned()))
    } else if page.sections.iter().any(|section| section.heading == full) {
        Err(EditError::Exists(full))
    } else {
        Ok(full)
    }
}

fn body_of<'p, 'a>(page: &'p Page<'a>, section: Option<usize>) -> &'p Body<'a> {
    section.map_or(&page.preamble, |index| &page.sections[index].body)
}

/// A body's whole lines, without the blank ones around them.
fn filled(text: &str, body: &Body) -> Range<usize> {
    let (start, raw) = (body.span.start, &text[body.span.clone()]);
    let last = raw.trim_end().len();
    if last == 0 {
        return start..start;
    }
    let first = raw.len() - raw.trim_start_matches(['\r', '\n']).len();
    start + first..start + raw[last..].find('\n').map_or(raw.len(), |end| last + end + 1)
}

fn trimmed(body: &str) -> &str {
    body.trim_start_matches(['\r', '\n']).trim_end()
}

fn put(text: &str, span: Range<usize>, body: &str) -> String {
    splice_lines(text, span, &ended(trimmed(body)))
}
