//! Merges all that follows the frontmatter, and puts each section that clashes to the referee.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{
    Part, Referee, Side, Three, fit,
    layout::Layout,
    order, review,
    sides::{Section, Sides, starts_section},
    weave::{Choices, weave},
};
use crate::model::diff::PREAMBLE_HEADING;

/// The memory that a merge takes grows with the lines, so longer texts clash as a whole.
const MAX_LINES: usize = 200_000;

/// The section that such a clash names.
const WHOLE_BODY: &str = "_body";

pub fn merge(texts: Three<&str>, referee: &mut Referee<'_>) -> String {
    if let Some(text) = texts.agreed() {
        return text.to_owned();
    }
    if is_too_long(texts) {
        let side = referee.decide(Part::Section(WHOLE_BODY.into()), 1, texts.map(Some));
        return texts.side(side).to_owned();
    }
    let layouts = texts.map(Layout::of_markdown);
    let sides = Sides::new(layouts.as_ref());
    let disputes = match attempt(&sides, |text| Layout::of_markdown(text)) {
        Ok(text) => return text,
        Err(disputes) => disputes,
    };
    let choices = decide(&sides, &disputes, referee);
    weave(&sides, &chosen_order(&sides, &disputes.lines, &choices), &choices).text
}

/// For a piece of YAML. `None` is a clash.
pub fn merge_lines(texts: Three<&str>) -> Option<String> {
    if let Some(text) = texts.agreed() {
        return Some(text.to_owned());
    }
    if is_too_long(texts) {
        return None;
    }
    let layouts = texts.map(Layout::of_plain_text);
    attempt(&Sides::new(layouts.as_ref()), |text| Layout::of_plain_text(text)).ok()
}

fn is_too_long(texts: Three<&str>) -> bool {
    [texts.base, texts.theirs, texts.mine].iter().any(|text| text.lines().count() > MAX_LINES)
}

struct Disputes {
    sections: BTreeSet<Section>,
    /// Pairs of those that are decided as one.
    rivals: Vec<[Section; 2]>,
    /// The lines of the base whose order is in dispute.
    lines: Vec<usize>,
}

fn attempt(sides: &Sides, read: fn(&str) -> Layout<'_>) -> Result<String, Disputes> {
    let (mut sections, rivals) = (fit::collisions(sides), fit::rivals(sides));
    let [theirs, mine] = Side::BOTH.map(|side| &sides.of(side).next);
    let lines = order::merge(theirs, mine).err().unwrap_or_default();
    sections.extend(lines.iter().map(|&line| sides.section_at(line)));
    sections.extend(rivals.iter().flatten());

    // With one side standing in where they clash, the rest of the text shows its own faults.
    let for_now: Choices = sections.iter().map(|&section| (section, Side::Theirs)).collect();
    let woven = weave(sides, &chosen_order(sides, &lines, &for_now), &for_now);
    sections.extend(review::faults(sides, &woven, &read(&woven.text), !for_now.is_empty()));
    sections.extend(woven.collisions);
    if sections.is_empty() { Ok(woven.text) } else { Err(Disputes { sections, rivals, lines }) }
}

/// The side that wins a section also has its way with the order inside it.
fn chosen_order(sides: &Sides, disputed: &[usize], choices: &Choices) -> Vec<usize> {
    let [theirs, mine] = Side::BOTH.map(|side| {
        order::without_moves(&sides.of(side).next, |line| {
            let section = sides.section_at(line);
            let is_inside = line + 1 < sides.base.end() && sides.section_at(line + 1) == section;
            choices.get(&section) == Some(&side.other())
                && (is_inside || disputed.binary_search(&line).is_ok())
        })
    });
    order::merge(&theirs, &mine).unwrap_or_else(|_| {
        let first = choices.values().next().copied().unwrap_or(Side::Theirs);
        order::follow(&sides.of(first).next)
    })
}

fn decide(sides: &Sides, disputes: &Disputes, referee: &mut Referee<'_>) -> Choices {
    let versions = Three {
        base: excerpts(
            sides.base,
            (0..sides.base.len()).map(|line| sides.section_at(line)),
            disputes,
        ),
        theirs: excerpts(
            sides.of(Side::Theirs).text,
            sections_by_line(sides, Side::Theirs),
            disputes,
        ),
        mine: excerpts(sides.of(Side::Mine).text, sections_by_line(sides, Side::Mine), disputes),
    };
    let rivals: HashMap<_, _> =
        disputes.rivals.iter().flat_map(|&pair| pair.map(|section| (section, pair))).collect();
    let occurrences = occurrences(sides.base);
    let mut choices = Choices::new();
    for &section in &disputes.sections {
        if choices.contains_key(&section) {
            continue;
        }
        let [theirs, mine] = rivals.get(&section).copied().unwrap_or([section; 2]);
        let shown = versions.as_ref().zip(Three { base: theirs.min(mine), theirs, mine });
        let mut texts = shown.map(|(excerpts, section)| excerpts.get(&section).map(String::as_str));
        if theirs != mine {
            texts.base = None;
        }
        let titles = [texts.mine, texts.theirs, texts.base].into_iter().flatten();
        let mut titles = titles.filter_map(|text| Some(text.lines().next()?.trim_ascii_end()));
        let name = match section {
            Section { line: 0, added: None } if theirs == mine => None,
            _ => titles.find(|title| section.added.is_some() || title.starts_with("## ")),
        };
        let part = Part::Section(name.unwrap_or(PREAMBLE_HEADING).to_owned());
        let occurrence = occurrences.get(&section).copied().unwrap_or(1);
        let side = referee.decide(part, occurrence, texts);
        for section in [section, theirs, mine] {
            choices.entry(section).or_insert(side);
        }
    }
    choices
}

fn occurrences(base: &Layout) -> HashMap<Section, usize> {
    let mut counts = HashMap::new();
    let starts = base.headings().filter(|&line| starts_section(&base[line]));
    let number = |line: usize| {
        let count = counts.entry(base[line].text()).or_insert(0);
        *count += 1;
        (Section { line, added: None }, *count)
    };
    starts.map(number).collect()
}

/// A line that was moved or split off still counts for the section that it came from.
fn sections_by_line(sides: &Sides, side: Side) -> impl Iterator<Item = Section> {
    let revision = sides.of(side);
    let mut sections: Vec<_> =
        revision.links.from.iter().map(|from| sides.section_at(from.unwrap_or(0))).collect();
    for change in &revision.changes {
        sections[change.new.clone()].fill(sides.section_of(side, change));
    }
    sections.into_iter()
}

/// What one version has of each section in dispute.
fn excerpts(
    layout: &Layout,
    sections: impl Iterator<Item = Section>,
    disputes: &Disputes,
) -> BTreeMap<Section, String> {
    let mut excerpts = BTreeMap::<_, String>::new();
    for (line, section) in layout[..layout.end()].iter().zip(sections) {
        if disputes.sections.contains(&section) {
            let text = excerpts.entry(section).or_default();
            if !text.is_empty() {
                text.push_str(line.gap);
            }
            text.push_str(line.raw);
        }
    }
    excerpts
}
