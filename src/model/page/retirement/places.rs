//! The places where a page states its own status. One that stands anywhere else is about something
//! else, such as an option that was weighed.

use std::sync::LazyLock;

use regex::Regex;

use super::RetiredAs;
use super::entry::{Entry, Status, has_retiring_word, pattern};
use crate::model::lines::{lines_of, with_lf};
use crate::model::page::audience::as_typed;
use crate::model::page::{OutlineHeading, OutlineLine, Page, Role, headings_in, outline};
use crate::model::{title_prose, without_comments};

const STATUS: &str = "(?:(?:adr|decision|document|current)[ _-]?)?status(?: history)?";
const SUCCESSOR: &str = "(?:super[sc]ee?ded|replaced|obsoleted|deprecated)[ _-]?by";
/// Of each place, no more lines are read.
const MAX_LINES: usize = 60;
/// The definitions of links are looked for in this much of a page's end.
const DEFINITIONS_BYTES: usize = 64 << 10;

/// What a page has said so far.
struct Statements<'p> {
    definitions: &'p str,
    /// The one that counts, of each place.
    statuses: Vec<Entry>,
    /// The fields such as `superseded_by`.
    successors: Vec<Entry>,
}

/// Each place that retires the page, with its names for the successor.
pub fn retirements(page: &Page<'_>) -> Vec<(RetiredAs, Vec<String>)> {
    let end = page.text.ceil_char_boundary(page.text.len().saturating_sub(DEFINITIONS_BYTES));
    let mut found =
        Statements { definitions: &page.text[end..], statuses: Vec::new(), successors: Vec::new() };
    found.read_frontmatter(page);
    found.read_body(&without_comments(&with_lf(&page.text[page.head_span.end..])));
    let Statements { statuses, mut successors, .. } = found;
    if statuses.iter().any(|entry| entry.status == Status::InPart) {
        successors.clear();
    }
    if statuses.iter().any(|entry| entry.status == Status::InForce) {
        successors.retain(|entry| !entry.may_be_active);
    }
    let retired = |entry: Entry| match entry.status {
        Status::Retired(status) => Some((status, entry.names)),
        _ => None,
    };
    statuses.into_iter().chain(successors).filter_map(retired).collect()
}

impl Statements<'_> {
    fn entry(&self, text: &str) -> Option<Entry> {
        Entry::parse(text, self.definitions)
    }

    fn read_frontmatter(&mut self, page: &Page<'_>) {
        let yaml = &page.text[page.yaml_span.clone().unwrap_or_default()];
        if !has_retiring_word(yaml) {
            return;
        }
        let is_known = pattern!("^({STATUS}|{SUCCESSOR}|deprecated|archived)$");
        let fields = lines_of(yaml).filter_map(|line| line.split_once(':'));
        for (name, typed) in fields.filter(|(name, _)| is_known.is_match(name)).take(MAX_LINES) {
            let mut values = page.frontmatter.strings(name);
            // An unquoted link is either no YAML, or to YAML a list within a list.
            if values.is_empty() {
                values = if typed.contains("](") { vec![typed] } else { as_typed(yaml, name) };
            }
            values.truncate(MAX_LINES);
            if pattern!("^{SUCCESSOR}$").is_match(name) {
                let entry = |value: &&str| Entry::of_successor(value, self.definitions);
                self.successors.extend(values.iter().filter_map(entry));
            } else if pattern!("^{STATUS}$").is_match(name) {
                let entries = values.iter().filter_map(|value| self.entry(value));
                self.statuses.extend(latest(entries.collect()));
            } else if values.iter().any(|value| pattern!("^(true|yes)$").is_match(value)) {
                self.statuses.extend(self.entry(name));
            }
        }
    }

    fn read_body(&mut self, body: &str) {
        let lines = outline(body, 0);
        let headings = headings_in(&lines);
        let start_of = |at: usize| headings.get(at).map_or(lines.len(), |it| it.lines.start);
        let below = |at: usize| &lines[headings[at].lines.end..start_of(at + 1)];
        let title = headings.first().filter(|_| has_title(&headings, &lines));
        self.read_head(&lines[..start_of(usize::from(title.is_some()))]);
        let tag = title
            .filter(|it| has_retiring_word(&it.title))
            .and_then(|it| pattern!(r"^\W*\[.*|^\W*\w+:|[(\[]\w+[)\]]\W*$").find(&it.title));
        self.statuses.extend(tag.and_then(|tag| self.entry(tag.as_str())));

        // `topic` is the level of the heading above that is about only a part of the page.
        let (mut topic, mut sections) = (None, Vec::new());
        let (mut facts, mut successor) = (None, None);
        for (at, heading) in headings.iter().enumerate().skip(usize::from(title.is_some())) {
            if topic.is_some_and(|level| level < heading.level) {
                continue;
            }
            let name = title_prose(&heading.title);
            let name = name.trim_start_matches(|c: char| !c.is_alphabetic());
            topic = None;
            if says_status(name)
                && let Some(found) = pattern!(r"^{STATUS}\s*(?:$|[:–—-](.*))").captures(name)
            {
                let beside = heading.title.split_once(':').map(|(_, value)| value);
                sections.push((
                    beside.or(found.get(1).map(|it| it.as_str())).unwrap_or_default().to_owned(),
                    at,
                ));
            } else if has_retiring_word(name) && pattern!("^{SUCCESSOR}:?$").is_match(name) {
                successor = successor.or(text_lines(below(at)).next());
            } else if pattern!("^(meta ?(data)?|(document )?info(rmation)?):?$").is_match(name) {
                facts = facts.or(Some(below(at)));
            } else if !name.eq_ignore_ascii_case("summary") {
                topic = Some(heading.level);
            }
        }
        self.read_head(facts.unwrap_or_default());
        successor.into_iter().for_each(|value| self.add_successor(value));
        // A page with many is a list of things that each have a status.
        if let [(beside, at)] | [(beside, at), _] = &sections[..]
            && (sections.len() == 1 || headings[*at].title != headings[sections[1].1].title)
        {
            self.read_section(beside, below(*at));
        }
    }

    /// Labelled lines, a table of facts and a banner, above the page's first topic.
    fn read_head(&mut self, lines: &[OutlineLine]) {
        let lines = Vec::from_iter(text_lines(lines));
        if !lines.iter().any(|line| has_retiring_word(line)) {
            return;
        }
        let mut values = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            // What is indented or introduced belongs to the line before it.
            let before = at.checked_sub(1).map_or("", |before| lines[before].trim_end());
            if line.starts_with("  ")
                || line.starts_with('\t')
                || before.ends_with(':') && !before.contains("by:")
            {
                continue;
            }
            let line = &with_next(&lines, at);
            values.extend(
                in_column(&lines[at..]).or_else(|| labelled_status(line)).map(str::to_owned),
            );
            if let Some(value) = labelled_successor(line) {
                self.add_successor(value);
            } else if let Some(entry) = self.entry(line).filter(|it| is_banner(line, it)) {
                self.successors.push(entry);
            }
        }
        if let [value] = &values[..] {
            self.statuses.extend(self.entry(value));
        }
    }

    fn add_successor(&mut self, value: &str) {
        let entry = Entry::of_successor(value, self.definitions);
        self.successors.extend(entry.filter(Entry::refers_to_a_page));
    }

    /// A status section, whose heading may have the status `beside` its name.
    fn read_section(&mut self, beside: &str, lines: &[OutlineLine]) {
        let all = [beside].into_iter().filter(|it| !it.trim().is_empty()).chain(text_lines(lines));
        if !all.clone().any(has_retiring_word) {
            return;
        }
        let lines = Vec::from_iter(all.filter(|line| !pattern!(r"^\W*\[ \]").is_match(line)));
        let is_list = lines.iter().filter(|line| is_item(line)).count() > 1;
        let mut entries = Vec::new();
        for at in 0..lines.len() {
            let line = &with_next(&lines, at);
            let stated = in_column(&lines[at..]).or_else(|| labelled_status(line));
            if let Some(value) = labelled_successor(line) {
                self.add_successor(value);
            } else if let Some(entry) = self.entry(stated.unwrap_or(line)) {
                // A list of bare words gives the choices, or the states of something else.
                let is_choice = is_list && is_item(line) && !line.contains("[x]");
                let is_wrapped = at > 0 && !entry.is_bare && line.starts_with(char::is_lowercase);
                let is_own = !is_choice && (at == 0 || entry.is_bare || is_banner(line, &entry));
                let is_definite = entry.date.is_some()
                    || entry.refers_to_a_page()
                    || entry.status == Status::InPart;
                if stated.is_some() || is_own || is_definite && !is_wrapped {
                    entries.push(entry);
                }
            }
        }
        self.statuses.extend(latest(entries));
    }
}

/// Whether the first heading names the whole page. In a log of decisions it names only the first.
fn has_title(headings: &[OutlineHeading], lines: &[OutlineLine]) -> bool {
    let Some((first, others)) = headings.split_first() else { return false };
    let is_record =
        |it: &OutlineHeading| pattern!(r"^\W*(adr|rfc|decision)\W*[0-9]").is_match(&it.title);
    let is_status =
        |text: &str| says_status(text) && pattern!(r"^\W*{STATUS}\W*(:|$)").is_match(text);
    let states_status = |lines: &[OutlineLine]| {
        lines.iter().any(|it| it.role != Role::Verbatim && is_status(it.text))
    };
    let is_log = others
        .iter()
        .find(|it| it.level <= first.level && !is_status(&it.title))
        .is_some_and(|next| {
            let (own, later) = lines.split_at(next.lines.start);
            states_status(own) && states_status(later)
        });
    (first.level == 1 || is_record(first)) && !is_status(&first.title) && !is_log
}

/// Asked first, since the patterns with [`STATUS`] are slow to compile.
fn says_status(text: &str) -> bool {
    text.to_ascii_lowercase().contains("status")
}

fn text_lines<'t>(lines: &[OutlineLine<'t>]) -> impl Iterator<Item = &'t str> + Clone {
    lines.iter().filter(|line| line.role == Role::Text).map(|line| line.text).take(MAX_LINES)
}

/// Of a list or a table.
fn is_item(line: &str) -> bool {
    pattern!(r"^\s*([-*+] |[0-9]+\. |\|)").is_match(line)
}

/// A line, with the next one if that has its successor.
fn with_next(lines: &[&str], at: usize) -> String {
    let goes_on = |next: &&&str| {
        pattern!(r" by[\s:*_]*$").is_match(lines[at]) && !next.contains(": ")
            || pattern!(r"^[\s>]*(by|see) ").is_match(next)
    };
    let next =
        lines.get(at + 1).filter(goes_on).map_or("", |next| next.trim_start_matches([' ', '>']));
    format!("{} {next}", lines[at])
}

/// The pattern of a label: at a line's start, after another fact on the line, or in a table's first cell.
fn label(name: &str) -> String {
    format!(
        r"^\s*\|?[\s*_]*{name}[\s*_:]*\|(?<cell>(?:\\\||[^|])*)\|?\s*$|(?:^[^\pL\pN`|]*|^[\s>*_-]*(?:date|created|authors?)[*_]*:.*?[ *_]){name}[*_ ]*:(?<value>.*)"
    )
}

fn labelled_status(line: &str) -> Option<&str> {
    says_status(line).then(|| labelled(line, pattern!("{}", label(STATUS))))?
}

fn labelled_successor(line: &str) -> Option<&str> {
    let may_have_label = line.contains([':', '|']) && has_retiring_word(line);
    may_have_label.then(|| labelled(line, pattern!("{}", label(SUCCESSOR))))?
}

fn labelled<'t>(line: &'t str, label: &Regex) -> Option<&'t str> {
    let found = label.captures(line)?;
    Some(found.name("cell").or(found.name("value"))?.as_str())
}

/// The status in a table of facts that has one row under its header. A list of other pages has
/// more rows, or starts each with a link.
fn in_column<'t>(lines: &[&'t str]) -> Option<&'t str> {
    let [header, rule, row, rest @ ..] = lines else { return None };
    if !says_status(header) {
        return None;
    }
    let cells = |line: &'t str| line.trim().trim_matches('|').split('|');
    let is_of_facts = pattern!(r"^[\s|:-]+$").is_match(rule)
        && pattern!("date|author|decider|owner|updated").is_match(header)
        && !rest.first().is_some_and(|line| line.contains('|'))
        && !pattern!(r"^[\s|]*\[").is_match(row);
    let column = cells(header).position(|cell| pattern!(r"^\W*{STATUS}\W*$").is_match(cell))?;
    cells(row).nth(column).filter(|_| is_of_facts)
}

/// Whether a line with no label retires the page itself.
fn is_banner(line: &str, entry: &Entry) -> bool {
    let is_superseded = entry.status == Status::Retired(RetiredAs::Superseded);
    let is_wrapped = line.starts_with(char::is_lowercase);
    !is_wrapped
        && (!is_item(line) && (entry.is_bare || pattern!(r"^\W*(\w+:\W*)?this ").is_match(line))
            || is_superseded && entry.refers_to_a_page() && pattern!("super[sc]").is_match(line))
}

/// The entry of a history that counts: the newest if all have dates, and otherwise the last.
fn latest(mut entries: Vec<Entry>) -> Option<Entry> {
    if entries.iter().any(|entry| entry.status == Status::InForce) {
        entries.retain(|entry| !entry.may_be_active);
    }
    if entries.iter().all(|entry| entry.date.is_some()) {
        entries.sort_by(|a, b| a.date.cmp(&b.date));
    } else if let Some(at) = entries.iter().position(|it| it.status == Status::InPart && it.is_bare)
    {
        // The lines below "Partly superseded" say by what.
        entries.truncate(at + 1);
    }
    let mut last = entries.pop()?;
    if last.names.is_empty() && last.status != Status::InForce {
        last.names = entries.pop().map(|entry| entry.names).unwrap_or_default();
    }
    Some(last)
}
