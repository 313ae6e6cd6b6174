//! List items and table rows: the one kind of line that two people can add at the same place.

use std::collections::HashSet;
use std::ops::Range;

use super::layout::{Layout, Line};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bullet,
    Numbered,
    Row,
}

/// What the items of one list or table have in common.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    kind: Kind,
    indent: usize,
}

/// `None` unless the line begins an item or is a row.
pub fn shape(line: &Line) -> Option<Shape> {
    let text = line.text().trim_start();
    let kind = if line.is_verbatim {
        return None;
    } else if text.strip_prefix(['-', '*', '+']).is_some_and(|rest| rest.starts_with([' ', '\t'])) {
        Kind::Bullet
    } else if line.number().is_some() {
        Kind::Numbered
    } else if text.starts_with('|') && !is_table_rule(line) {
        // The row of dashes belongs to a new table, and two new tables are not one.
        Kind::Row
    } else {
        return None;
    };
    Some(Shape { kind, indent: indent(line) })
}

/// Whether the line is an item or a row, or carries one on.
pub fn is_listed(line: &Line) -> bool {
    shape(line).is_some() || indent(line) > 0
}

pub fn indent(line: &Line) -> usize {
    line.raw.len() - line.raw.trim_start_matches([' ', '\t']).len()
}

/// Whether two runs of lines are nothing but items of one list or table.
pub fn are_siblings(a: &[Line], b: &[Line]) -> bool {
    split_alike(a, b).is_some()
}

/// As [`are_siblings`], with no item in common.
pub fn are_distinct(a: &[Line], b: &[Line]) -> bool {
    lacking(a, b).is_some_and(|new| new.len() == b.len())
}

/// The places of the lines in `mine` whose items `theirs` lacks. `None` unless all are siblings.
pub fn lacking(theirs: &[Line], mine: &[Line]) -> Option<Vec<usize>> {
    fn texts<'a>(item: &[Line<'a>]) -> Vec<&'a str> {
        item.iter().map(Line::text).collect()
    }
    let (their_items, my_items) = split_alike(theirs, mine)?;
    let known: HashSet<_> = their_items.into_iter().map(|item| texts(&theirs[item])).collect();
    Some(
        my_items
            .into_iter()
            .filter(|item| !known.contains(&texts(&mine[item.clone()])))
            .flatten()
            .collect(),
    )
}

/// Each from its header to its last row.
pub fn tables(layout: &Layout) -> Vec<Range<usize>> {
    let is_row = |line: &Line| line.text().contains('|') && !line.is_verbatim && !line.is_heading();
    let (mut tables, mut at) = (Vec::new(), 1);
    while at < layout.end() {
        let rows = layout[at + 1..].iter().take_while(|line| is_row(line) && line.gap.is_empty());
        let length =
            if is_row(&layout[at]) && is_table_rule(&layout[at + 1]) { rows.count() } else { 0 };
        if length > 0 {
            tables.push(at..at + 1 + length);
        }
        at += 1 + length;
    }
    tables
}

/// The items of each numbered list.
pub fn numbered_lists(text: &Layout) -> Vec<Vec<usize>> {
    let (mut lists, mut open) = (Vec::<Vec<_>>::new(), Vec::<(usize, usize)>::new());
    for (at, line) in text.iter().enumerate() {
        let (indent, number) = (indent(line), line.number());
        let runs_on = line.gap.is_empty() && !line.is_heading() && shape(line).is_none();
        if runs_on || line.is_verbatim {
            continue;
        }
        while open
            .pop_if(|&mut (own, _)| own > indent || own == indent && number.is_none())
            .is_some()
        {}
        if number.is_none() {
            continue;
        }
        let list = match open.last() {
            Some(&(own, list)) if own == indent => list,
            _ => {
                open.push((indent, lists.len()));
                lists.push(Vec::new());
                lists.len() - 1
            }
        };
        lists[list].push(at);
    }
    lists
}

/// A row's cells, in lower case and without emphasis.
pub fn cells(row: &Line) -> Vec<String> {
    let text = row.text().trim_start_matches([' ', '\t', '>']).replace("\\|", "").to_lowercase();
    let inside = text.strip_prefix('|').unwrap_or(&text);
    let cells = inside.strip_suffix('|').unwrap_or(inside).split('|');
    cells.map(|cell| cell.trim_matches([' ', '\t', '*', '_', '`']).to_owned()).collect()
}

fn is_table_rule(line: &Line) -> bool {
    let text = line.text();
    text.contains('-') && text.chars().all(|c| "|-: \t>".contains(c))
}

type Items = Vec<Range<usize>>;

fn split_alike(a: &[Line], b: &[Line]) -> Option<(Items, Items)> {
    let ((a_shape, a), (b_shape, b)) = (split(a)?, split(b)?);
    (a_shape == b_shape).then_some((a, b))
}

/// The items, each with the indented lines below it.
fn split(lines: &[Line]) -> Option<(Shape, Items)> {
    let (first, mut items) = (shape(lines.first()?)?, Items::new());
    for (at, line) in lines.iter().enumerate() {
        match items.last_mut() {
            Some(item) if indent(line) > first.indent => item.end += 1,
            _ if shape(line) == Some(first) => items.push(at..at + 1),
            _ => return None,
        }
    }
    Some((first, items))
}
