//! List items and table rows: the one kind of line that two people can add at the same place.

use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bullet,
    Numbered,
    Row,
}

/// Their items, then those of mine that they lack. `None` unless all are of one list or table.
pub fn combine<'a>(
    line_above: Option<&str>,
    theirs: &[&'a str],
    mine: &[&'a str],
) -> Option<Vec<&'a str>> {
    if theirs.is_empty() || mine.is_empty() {
        return Some([theirs, mine].concat());
    }
    let (their_items, my_items) = split_alike(theirs, mine)?;
    let known: HashSet<_> = their_items.iter().map(|item| identity(item)).collect();
    let new =
        my_items.into_iter().filter(|item| !known.contains(&identity(item))).flatten().copied();
    // Below an item a blank line parts two items. Below prose it opens the list, which happens once.
    let list_is_open =
        line_above.is_some_and(|line| kind(line).is_some() || line.starts_with([' ', '\t']));
    Some(
        theirs
            .iter()
            .copied()
            .chain(new.skip_while(|line| !list_is_open && is_blank(line)))
            .collect(),
    )
}

/// Whether two runs of lines are items of one list or table, with none in common.
pub fn are_distinct(a: &[&str], b: &[&str]) -> bool {
    split_alike(a, b).is_some_and(|(a, b)| {
        let known: HashSet<_> = a.iter().map(|item| identity(item)).collect();
        !b.iter().any(|item| known.contains(&identity(item)))
    })
}

type Items<'l, 'a> = Vec<&'l [&'a str]>;

fn split_alike<'l, 'a>(
    a: &'l [&'a str],
    b: &'l [&'a str],
) -> Option<(Items<'l, 'a>, Items<'l, 'a>)> {
    let ((a_shape, a), (b_shape, b)) = (split(a)?, split(b)?);
    (a_shape == b_shape).then_some((a, b))
}

/// The items, each with the blank lines above it and the indented ones below, and their kind and
/// indent.
fn split<'l, 'a>(lines: &'l [&'a str]) -> Option<((Kind, usize), Items<'l, 'a>)> {
    let first = lines.iter().find(|line| !is_blank(line))?;
    let shape = (kind(first)?, indent(first));
    let (mut items, mut start, mut end) = (Vec::new(), 0, 0);
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
        if indent(line) <= shape.1 {
            ((kind(line)?, indent(line)) == shape).then_some(())?;
            items.extend((start < end).then(|| &lines[start..end]));
            start = end;
        }
        end = at + 1;
    }
    items.push(&lines[start..]);
    Some((shape, items))
}

fn kind(line: &str) -> Option<Kind> {
    let line = line.trim();
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let opens = |rest: Option<&str>| rest.is_some_and(|rest| rest.starts_with([' ', '\t']));
    if opens(line.strip_prefix(['-', '*', '+'])) {
        Some(Kind::Bullet)
    } else if after_digits.len() < line.len() && opens(after_digits.strip_prefix(['.', ')'])) {
        Some(Kind::Numbered)
    } else {
        // The row of dashes belongs to a new table, and two new tables are not one.
        (line.starts_with('|') && !line.chars().all(|c| "|-: \t".contains(c))).then_some(Kind::Row)
    }
}

fn identity<'a>(item: &[&'a str]) -> Vec<&'a str> {
    item.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty()).collect()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}
