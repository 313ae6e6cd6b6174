//! Merges the preamble and the sections.

use std::collections::{HashMap, VecDeque};

use super::{
    Part, Referee, Side, Three,
    lines::{self, append, bare},
    order::{Order, Places},
};
use crate::model::{
    diff::{PREAMBLE_HEADING, pair_sections},
    page::{Body, Page},
};

/// A section, or the preamble, in one version.
#[derive(Clone, Copy)]
struct Piece<'a> {
    whole: &'a str,
    heading: &'a str,
    heading_line: &'a str,
    /// Up to the end of the last line that is not blank.
    body: &'a str,
    /// The blank lines below, which come and go with the neighbours and so never clash.
    gap: &'a str,
    /// The body as a diff compares it.
    text: &'a str,
    gap_above: &'a str,
    is_last: bool,
}

/// A section as it will be written.
struct Merged<'a> {
    /// The version that gave the heading and the gap.
    frame: Piece<'a>,
    body: String,
}

type Versions<'a> = Three<Option<Piece<'a>>>;

/// Both sides changed the section in ways that do not combine.
struct Clashes;

pub fn merge(pages: Three<&Page<'_>>, referee: &mut Referee<'_>, text: &mut String) {
    let pieces = pages.map(pieces);
    let places = correspond(pages);
    let versions: Vec<Versions<'_>> = places
        .iter()
        .map(|&at| pieces.as_ref().zip(at).map(|(pieces, at)| Some(pieces[at?])))
        .collect();
    let mut outcomes: Vec<_> = versions.iter().map(|&versions| combine(versions)).collect();
    refuse_echoes(pieces.as_ref(), &mut outcomes);
    let rivals = rivals(&versions);
    let order = Order::new(&places);

    let mut in_order: Vec<_> = (0..places.len()).collect();
    in_order.sort_by_key(|&part| order.key(part, None));
    let mut chosen = vec![None; places.len()];
    for &part in &in_order {
        let rival = rivals.get(&part).copied();
        if chosen[part].is_some()
            || (outcomes[part].is_ok() && rival.is_none() && !order.is_disputed(part))
        {
            continue;
        }
        let shown = match rival {
            Some((theirs, mine)) => {
                Three { base: None, theirs: versions[theirs].theirs, mine: versions[mine].mine }
            }
            None => versions[part],
        };
        let heading = shown.mine.or(shown.theirs).or(shown.base).map_or("", |piece| piece.heading);
        let side = referee
            .decide(Part::Section(heading.to_owned()), shown.map(|piece| Some(piece?.whole)));
        for part in rival.map_or(vec![part], |(theirs, mine)| vec![theirs, mine]) {
            chosen[part] = Some(side);
            // A dispute about its place alone leaves the section's merged text standing.
            if outcomes[part].is_err() || rival.is_some() {
                outcomes[part] = Ok(versions[part].side(side).map(Merged::as_is));
            }
        }
    }

    in_order.sort_by_key(|&part| (part != 0, order.key(part, chosen[part])));
    let sections: Vec<_> =
        in_order.iter().filter_map(|&part| outcomes[part].as_ref().ok()?.as_ref()).collect();
    for (at, Merged { frame, body }) in sections.iter().enumerate() {
        // The end of a file is no guide to how two sections are parted.
        let follower = sections.get(at + 1).filter(|_| frame.is_last && frame.gap.is_empty());
        let gap = follower.map_or(frame.gap, |next| next.frame.gap_above);
        [frame.heading_line, body, gap].into_iter().for_each(|lines| append(text, lines));
    }
}

/// The preamble, then each section.
fn pieces<'a>(page: &'a Page<'_>) -> Vec<Piece<'a>> {
    let preamble = (PREAMBLE_HEADING, page.preamble.span.start, &page.preamble);
    let sections = page
        .sections
        .iter()
        .map(|section| (section.heading, section.heading_span.start, &section.body));
    let mut gap_above = "";
    let cut = |(heading, start, body): (&'a str, usize, &'a Body<'_>)| {
        let raw = &page.text[body.span.clone()];
        let end = match raw.trim_end().len() {
            0 => 0,
            last => raw[last..].find('\n').map_or(raw.len(), |newline| last + newline + 1),
        };
        Piece {
            whole: &page.text[start..body.span.end],
            heading,
            heading_line: &page.text[start..body.span.start],
            body: &raw[..end],
            gap: &raw[end..],
            text: &body.text,
            gap_above: std::mem::replace(&mut gap_above, &raw[end..]),
            is_last: body.span.end == page.text.len(),
        }
    };
    std::iter::once(preamble).chain(sections).map(cut).collect()
}

/// Every section of any version, with its places among the [`pieces`]. The preamble is first.
fn correspond(pages: Three<&Page<'_>>) -> Vec<Places> {
    let in_base = |at| Places { base: Some(at), ..Places::default() };
    let mut parts: Vec<_> = (0..=pages.base.sections.len()).map(in_base).collect();
    parts[0] = parts[0].map(|_| Some(0));
    let paired = |page| {
        let page: &Page<'_> = page;
        (1..).zip(&page.sections).zip(pair_sections(&pages.base.sections, &page.sections).origins)
    };
    let mut they_added = HashMap::<&str, VecDeque<usize>>::new();
    for ((at, section), origin) in paired(pages.theirs) {
        match origin {
            Some(origin) => parts[origin + 1].theirs = Some(at),
            None => {
                they_added.entry(section.heading).or_default().push_back(parts.len());
                parts.push(Places { theirs: Some(at), ..Places::default() });
            }
        }
    }
    for ((at, section), origin) in paired(pages.mine) {
        match origin
            .map(|origin| origin + 1)
            .or_else(|| they_added.get_mut(section.heading)?.pop_front())
        {
            Some(part) => parts[part].mine = Some(at),
            None => parts.push(Places { mine: Some(at), ..Places::default() }),
        }
    }
    parts
}

impl<'a> Merged<'a> {
    fn as_is(piece: Piece<'a>) -> Self {
        Self { frame: piece, body: piece.body.to_owned() }
    }
}

/// `None` when the section is gone.
fn combine(versions: Versions<'_>) -> Result<Option<Merged<'_>>, Clashes> {
    let by_meaning = versions.map(|piece| piece.map(|piece| (piece.heading, piece.text))).winner();
    let Some(pieces) = versions.all() else {
        return Ok(versions.side(by_meaning.ok_or(Clashes)?).map(Merged::as_is));
    };
    let heading_lines = pieces.map(|piece| piece.heading_line);
    let namer = pieces.map(|piece| piece.heading).winner().ok_or(Clashes)?;
    let named = pieces.side(heading_lines.winner().unwrap_or(namer));
    let spaced = pieces
        .side(pieces.map(|piece| (piece.gap, piece.is_last)).winner().unwrap_or(Side::Theirs));
    let gap = pieces.map(|piece| piece.gap).agreed().unwrap_or(spaced.gap);
    let body = match lines::merge(pieces.map(|piece| piece.body)) {
        Some(body) => body,
        // One side may have changed nothing but white space at the edges.
        None => {
            pieces.side(pieces.map(|piece| piece.text).winner().ok_or(Clashes)?).body.to_owned()
        }
    };
    Ok(Some(Merged { frame: Piece { gap, is_last: spaced.is_last, ..named }, body }))
}

/// A line that one side moved looks deleted in one place and added in another. If the other side
/// deleted it, or moved it elsewhere, merging those edits would revive it or say it twice.
fn refuse_echoes(
    pieces: Three<&Vec<Piece<'_>>>,
    outcomes: &mut [Result<Option<Merged<'_>>, Clashes>],
) {
    fn count<'a>(bodies: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
        let mut counts = HashMap::new();
        for line in bodies.flat_map(|body| body.split_inclusive('\n')) {
            *counts.entry(bare(line)).or_default() += 1;
        }
        counts
    }
    let counts = pieces.map(|pieces| count(pieces.iter().map(|piece| piece.body)));
    let merged = count(outcomes.iter().flatten().flatten().map(|merged| merged.body.as_str()));
    let is_echo = |line: &str| {
        let Three { base, theirs, mine } =
            counts.as_ref().map(|counts| counts.get(line).copied().unwrap_or(0));
        base == 1
            && theirs.max(mine) == 1
            && merged[line] > theirs.min(mine)
            && line.contains(char::is_alphanumeric)
    };
    let echoes =
        |merged: &Merged<'_>| merged.body.split_inclusive('\n').any(|line| is_echo(bare(line)));
    let refused: Vec<_> =
        (0..outcomes.len()).filter(|&part| outcomes[part].iter().flatten().any(echoes)).collect();
    refused.into_iter().for_each(|part| outcomes[part] = Err(Clashes));
}

/// Two sections that each side, by adding or renaming, gave the same new heading: for both of
/// them, `(theirs, mine)`.
fn rivals(versions: &[Versions<'_>]) -> HashMap<usize, (usize, usize)> {
    let claims = |side: Side| {
        versions.iter().enumerate().filter_map(move |(part, versions)| {
            let headings = versions.map(|piece| Some(piece?.heading));
            let is_own = headings.theirs != headings.mine && headings.side(side) != headings.base;
            Some((headings.side(side).filter(|_| is_own)?, part))
        })
    };
    let mut theirs: HashMap<_, _> = claims(Side::Theirs).collect();
    let pairs =
        claims(Side::Mine).filter_map(|(heading, mine)| Some((theirs.remove(heading)?, mine)));
    pairs.flat_map(|pair| [(pair.0, pair), (pair.1, pair)]).collect()
}
