//! A merge for a person to finish, in which a section that clashes is settled line by line.

use super::layout::Layout;
use super::sides::starts_section;
use super::{Clash, Part, Side, Three, body, merge_with};
use crate::model::diff::line_edits;
use crate::model::lines::with_lf;
use crate::model::page::Page;
use crate::model::split_bom;

/// Both sides' changes, with mine where lines clash. The two sides of each clash differ only in
/// those lines, unless the section is gone from a version or cannot be told from another. With any
/// clash, all texts have LF line ends.
pub fn merge_keeping_mine(base: &str, theirs: &str, mine: &str) -> (String, Vec<Clash>) {
    let texts = Three { base, theirs, mine };
    let (text, clashes) = by_section(texts);
    if clashes.is_empty() {
        return (text, clashes);
    }
    // A section that is settled goes into all three versions, so that the rest merges around it.
    let mut pages = texts.map(|text| sections(&with_lf(split_bom(text).1)));
    let settled = clashes.iter().filter_map(|clash| settle(clash, &mut pages));
    let settled = Vec::from_iter(settled);
    let pages = pages.map(|sections| sections.concat());
    let (text, others) = by_section(pages.as_ref().map(String::as_str));
    (text, [settled, others].concat())
}

fn by_section(Three { base, theirs, mine }: Three<&str>) -> (String, Vec<Clash>) {
    let mut clashes = Vec::new();
    let text = merge_with(base, theirs, mine, |clash| {
        clashes.push(clash.clone());
        Some(Side::Mine)
    });
    (text.unwrap_or_else(|_| mine.to_owned()), clashes)
}

fn settle(clash: &Clash, pages: &mut Three<Vec<String>>) -> Option<Clash> {
    let Clash { part: Part::Section(name), base, theirs, mine, .. } = clash else { return None };
    let given = Three { base, theirs, mine }.map(|text| text.as_deref().map(with_lf));
    let at = pages.as_ref().zip(given.as_ref()).map(|(page, text)| place(page, text.as_ref()?));
    let has_heading = |text: &str| pages.theirs.iter().any(|it| first_line(it) == first_line(text));
    if let (Some(base), Some(_)) = (at.base, at.mine)
        && !given.theirs.as_deref().is_some_and(has_heading)
    {
        // Mine then counts as a new section, and what they made of its lines elsewhere stays.
        pages.base[base].clear();
        return Some(Clash { base: given.base.map(Into::into), ..clash.clone() });
    }
    let at = at.all()?;
    let texts = pages.as_ref().zip(at).map(|(page, at)| page[at].trim_end().to_owned());
    let [theirs, mine] = by_line(texts.as_ref().map(String::as_str));
    for text in [&mut pages.base[at.base], &mut pages.theirs[at.theirs], &mut pages.mine[at.mine]] {
        text.replace_range(..text.trim_end().len(), &mine);
    }

    let [was, is] = [&texts.mine, &mine].map(|text| first_line(text));
    let part = Part::Section(if was == name { is } else { name }.to_owned());
    // Changes to different lines can clash too, as two rows with one key do.
    let sides = if theirs == mine { [texts.theirs, texts.mine] } else { [theirs, mine] };
    let [theirs, mine] = sides.map(Some);
    Some(Clash {
        part,
        occurrence: clash.occurrence,
        base: given.base.map(Into::into),
        theirs,
        mine,
    })
}

/// The page, cut before its first line of markdown and before each section.
fn sections(page: &str) -> Vec<String> {
    let head = Page::parse(page).head_span.end;
    let layout = Layout::of_markdown(&page[head..]);
    let title = layout.title();
    let starts = (1..layout.end())
        .filter(|&at| at == 1 || starts_section(&layout[at]) && Some(at) != title)
        .map(|at| head + layout[at].start);
    let cuts = Vec::from_iter([0].into_iter().chain(starts).chain([page.len()]));
    cuts.windows(2).map(|cut| page[cut[0]..cut[1]].to_owned()).collect()
}

/// The one section that is `text`, or else starts as it does, since lines may have moved in or out.
fn place(sections: &[String], text: &str) -> Option<usize> {
    let only = |is_it: &dyn Fn(&str) -> bool| {
        let mut places = (1..sections.len()).filter(|&at| is_it(&sections[at]));
        places.next().filter(|_| places.next().is_none())
    };
    only(&|it| it.trim_end() == text).or_else(|| only(&|it| first_line(it) == first_line(text)))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default().trim()
}

/// The merged text with their lines where the two clash, and with mine.
fn by_line(texts: Three<&str>) -> [String; 2] {
    let texts = texts.map(|text| format!("{text}\n"));
    let lines = texts.as_ref().map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut edits = Vec::new();
    for side in Side::BOTH {
        let own = lines.as_ref().side(side);
        for edit in line_edits(&lines.base, own) {
            let (old, new) = (edit.old, &own[edit.new]);
            if old.len() == new.len() {
                edits.extend(old.zip(new.chunks(1)).map(|(at, new)| (at..at + 1, side, new)));
            } else {
                edits.push((old, side, new));
            }
        }
    }
    edits.sort_by_key(|(old, ..)| (old.start, old.end));

    let (mut merged, mut done) = ([String::new(), String::new()], 0);
    let mut edits = edits.into_iter().peekable();
    while let Some(first) = edits.next() {
        let (mut span, mut group) = (first.0.clone(), vec![first]);
        while let Some(edit) = edits.next_if(|(old, ..)| old.start < span.end || *old == span) {
            span.end = span.end.max(edit.0.end);
            group.push(edit);
        }
        let [theirs, mine] = Side::BOTH.map(|side| {
            let (mut text, mut at) = (String::new(), span.start);
            for (old, _, new) in group.iter().filter(|edit| edit.1 == side) {
                text.extend(lines.base[at..old.start].iter().chain(*new).copied());
                at = old.end;
            }
            text + &lines.base[at..span.end].concat()
        });
        let base = lines.base[span.clone()].concat();
        let clean = body::merge_lines(Three { base: &base, theirs: &theirs, mine: &mine });
        for (text, own) in merged.iter_mut().zip([&theirs, &mine]) {
            text.extend(lines.base[done..span.start].iter().copied());
            text.push_str(clean.as_ref().unwrap_or(own));
        }
        done = span.end;
    }
    merged.map(|text| (text + &lines.base[done..].concat()).trim_end().to_owned())
}
