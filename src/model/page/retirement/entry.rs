//! One status as people write it, such as `~~Accepted~~ Superseded by [ADR-12](0012-jobs.md)`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::RetiredAs;
use crate::model::file_name_of;
use crate::model::link::is_external;

const SUPERSEDED: &str = "super[sc]ee?ded|replaced|obsoleted";
const DEPRECATED: &str = "deprecated|obsolete|outdated|retired|reverted|revoked|rescinded";
const REJECTED: &str = "rejected|declined|withdrawn|abandoned|not accepted";
const ARCHIVED: &str = "archived";
const IN_FORCE: &str = "accepted|approved|adopted|active|current|decided|implemented|final|draft|\
    proposed|pending|amended|reinstated|restored|re-?accepted";
const DATE: &str = r"[0-9]{4}-[0-9]{2}-[0-9]{2}";

/// No more of a line is read.
const MAX_BYTES: usize = 1000;
const MAX_LINKS: usize = 6;
/// Each link is replaced by one character, from this one on, so that its words are no status.
const FIRST_LINK: u32 = 0xE000;
const LINK: &str = r"[\x{E000}-\x{E3FF}]";

/// A regex that is compiled once, and ignores case.
macro_rules! pattern {
    ($($parts:tt)*) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&("(?i)".to_owned() + &format!($($parts)*))).expect("a valid pattern")
        });
        &*PATTERN
    }};
}
pub(super) use pattern;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    InForce,
    /// Only some of the page is retired, so the page is not.
    InPart,
    Retired(RetiredAs),
}

pub struct Entry {
    pub status: Status,
    /// What it calls the successor.
    pub names: Vec<String>,
    pub date: Option<String>,
    /// It is the status's word and no more.
    pub is_bare: bool,
    /// As in "Replaced ADR-3", which may as well say what this page did to another.
    pub may_be_active: bool,
}

/// A text without its marks and what is struck through, and with its links taken out.
struct Plain {
    text: String,
    /// The names that each link gives.
    links: Vec<Vec<String>>,
}

/// Most texts have none, and so spare a short-lived process the compiling of the other patterns.
pub fn has_retiring_word(text: &str) -> bool {
    // A search that ignores case has too many spellings to skip through the text.
    pattern!("(?-ui){SUPERSEDED}|{DEPRECATED}|{REJECTED}|{ARCHIVED}")
        .is_match(&text.to_ascii_lowercase())
}

impl Entry {
    /// `None` if it states no status. `page` has the definitions of its links.
    pub fn parse(written: &str, page: &str) -> Option<Self> {
        let plain = Plain::of(written, page);
        let text = plain.text.as_str();
        // Of "Proposed → Accepted → Superseded", the last step counts.
        let steps = pattern!("→|⇒|->|=>").find_iter(text).map(|arrow| arrow.end());
        let starts = Vec::from_iter([0].into_iter().chain(steps));
        let (mut status, mut rest) = starts.iter().rev().find_map(|&at| opening(&text[at..]))?;
        if is_unfilled(text) {
            return None;
        }
        let date = pattern!("{DATE}").find_iter(text).map(|it| it.as_str().to_owned()).max();
        if status == Status::InForce
            && let Some((later, after)) = later_retirement(rest)
        {
            (status, rest) = (later, after);
        }
        if status != Status::InForce && is_partial(rest) {
            status = Status::InPart;
        }
        let names = match status {
            Status::Retired(retired) => plain.successor_in(rest, retired),
            _ => Vec::new(),
        };
        Some(Self {
            status,
            names,
            date,
            may_be_active: status == Status::Retired(RetiredAs::Superseded)
                && pattern!("^ +({LINK}|adr)").is_match(rest),
            is_bare: !rest.contains(char::is_alphanumeric) && !pattern!("{LINK}").is_match(rest),
        })
    }

    /// The value of a field such as `superseded_by`. `None` if that stands for nothing.
    pub fn of_successor(value: &str, page: &str) -> Option<Self> {
        let nothing = pattern!(
            r"^[^\pL\pN]*((n/?a|none|null|nil|no|not|nothing|false|tb[acd]|unknown|empty|if|optional)([^\pL\pN-].*)?|0+)?$"
        );
        let entry = Self::parse(&format!("superseded by {value}"), page)?;
        (!nothing.is_match(value.trim())).then_some(entry)
    }

    /// Whether it names a link, a number or a slug, and not merely some words.
    pub fn refers_to_a_page(&self) -> bool {
        self.names.first().is_some_and(|name| {
            name.starts_with("./")
                || !name.contains(' ')
                || name.ends_with(|c: char| c.is_ascii_digit())
        })
    }
}

/// A template's list of choices, or its blank.
fn is_unfilled(text: &str) -> bool {
    const OR: &str = r#"[\s"'\]}]*(\\?\||/|,? or )[\s"'\[{]*"#;
    let choices = || {
        pattern!(
            "({IN_FORCE}){OR}({0})|({0}){OR}({IN_FORCE})|({0}){OR}({0}){OR}({0})",
            [SUPERSEDED, DEPRECATED, REJECTED, ARCHIVED].join("|")
        )
    };
    (text.contains(['|', '/']) || text.to_ascii_lowercase().contains(" or "))
        && choices().is_match(text)
        || pattern!(r"(^| by:?)[\s\[]*(adr[ -]?)?([{{<…]|\.\.\.|(x{{3,}}|n{{3,}}|y{{3,}})(?-u:\b))")
            .is_match(text)
}

/// The status that a text starts with, and what follows that. In "Deprecated calls are logged" the
/// word is none.
fn opening(text: &str) -> Option<(Status, &str)> {
    let lead = pattern!(
        r"^(?:[^\pL\x{{E000}}-\x{{E3FF}}]|x\]|(?:note|warning|important|update):|(?:now|later|then|fully|(?:this|the) (?:adr|decision|record|decision record|document|doc|page|note|rfc|proposal|design) (?:is|was|has been)) )*"
    );
    let word = pattern!(
        r"^(?:(?<part>(?:partly|partially|in part)[ -](?:{SUPERSEDED}|{DEPRECATED}|{REJECTED}))|(?<superseded>{SUPERSEDED})|(?<deprecated>{DEPRECATED})|(?<rejected>{REJECTED})|(?<archived>{ARCHIVED})|{IN_FORCE})"
    );
    let text = &text[lead.find(text)?.end()..];
    let found = word.captures(text)?;
    let rest = &text[found[0].len()..];
    let goes_on = pattern!(
        r"^(?:\s*$|\s*[^\pL\s-]|\s+-|[\s-]+(?:by|on|in|at|as|since|with|after|and|because|due|see|per|again|partly|partially|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|january|february|march|april|june|july|august|september|october|november|december|adr)(?-u:\b))"
    );
    let statuses = [
        ("part", Status::InPart),
        ("superseded", Status::Retired(RetiredAs::Superseded)),
        ("deprecated", Status::Retired(RetiredAs::Deprecated)),
        ("rejected", Status::Retired(RetiredAs::Rejected)),
        ("archived", Status::Retired(RetiredAs::Archived)),
    ];
    let status = statuses.into_iter().find(|(group, _)| found.name(group).is_some());
    goes_on.is_match(rest).then_some((status.map_or(Status::InForce, |(_, status)| status), rest))
}

/// As in "Accepted, superseded by ADR-12" or "Accepted 2020-01-01; deprecated 2021-01-01".
fn later_retirement(text: &str) -> Option<(Status, &str)> {
    let mut clauses = pattern!(r"[,;.(–—]| - | and | but ").find_iter(text);
    clauses.find_map(|start| {
        let (status, rest) = opening(&text[start.end()..])?;
        let is_told = match status {
            Status::InForce => false,
            Status::InPart => true,
            Status::Retired(RetiredAs::Superseded) if pattern!("^ by ").is_match(rest) => true,
            Status::Retired(_) => pattern!(r"^[ :(]*(on )?{DATE}").is_match(rest),
        };
        // "Accepted; superseded by ADR-12 for mobile" still holds for the rest.
        let is_limited =
            pattern!(r"^[^.;]* (for|on the|regarding|where|only)(?-u:\b)").is_match(rest);
        is_told.then_some((if is_limited { Status::InPart } else { status }, rest))
    })
}

fn is_partial(rest: &str) -> bool {
    pattern!(r"^[^.;:–—]*(?-u:\b)(in parts?(?-u:\b)|partly|partially|\(partial[),;: ]|only\))")
        .is_match(rest)
}

impl Plain {
    fn of(written: &str, page: &str) -> Self {
        let written = &written[..written.floor_char_boundary(MAX_BYTES)];
        let unstruck =
            pattern!("~~.*?~~|<(s|del|strike)>.*?</(s|del|strike)>").replace_all(written, "");
        let link = pattern!(
            r"\[\[(?<wiki>[^\]|]+)[^\]]*\]\]|\[(?<text>[^\[\]]*)\](?:\(\s*(?:<(?<spaced>[^>]*)>|(?<url>[^\s)]*))[^)]*\)|\[(?<label>[^\]]*)\])?|<?(?<bare>https?://[^\s>)]+)>?"
        );
        let mut links = Vec::new();
        let text = link.replacen(&unstruck, MAX_LINKS, |found: &Captures| {
            let part = |name| found.name(name).map(|it| it.as_str());
            let text = part("text").unwrap_or_default();
            let label = part("label").filter(|label| !label.is_empty()).unwrap_or(text);
            let url =
                part("url").or(part("spaced")).or(part("bare")).or_else(|| definition(label, page));
            links.push(match (part("wiki"), url) {
                (Some(name), _) => vec![name.trim().to_owned()],
                (_, Some(url)) => names_of_link(text, url),
                _ => return found[0].to_owned(),
            });
            let mark = char::from_u32(FIRST_LINK + links.len() as u32 - 1).unwrap_or(' ');
            // The status may itself be the link.
            match opening(text).filter(|(_, rest)| rest.is_empty() || rest.starts_with(" by")) {
                Some((_, rest)) => format!("{} by {mark}", &text[..text.len() - rest.len()]),
                None => mark.into(),
            }
        });
        let marks = pattern!(
            r"[*`]|</?(b|i|em|strong|span|br)(\s[^>]*|/)?>|(?-u:\b)_+|_+(?-u:\b)|^\s*:[a-z_]+:"
        );
        Self { text: marks.replace_all(&text, "").trim().to_owned(), links }
    }

    /// The names that follow a status. After "Rejected", a link may as well lead to the minutes.
    fn successor_in(&self, rest: &str, status: RetiredAs) -> Vec<String> {
        let rest = pattern!("supersedes|replaces|amends").split(rest).next().unwrap_or(rest);
        let cue = match status {
            RetiredAs::Superseded => {
                pattern!(r"(?-u:\b)(by|with|see|in favou?r of)(?-u:\b)|^[\s:(→>-]*")
            }
            RetiredAs::Deprecated => {
                pattern!(r"^ by |(?-u:\b)(({SUPERSEDED}) (by|with)|see|use|in favou?r of)(?-u:\b)")
            }
            _ => pattern!(r"(?-u:\b)(({SUPERSEDED}) (by|with)|in favou?r of)(?-u:\b)"),
        };
        let after_cues = || cue.find_iter(rest).map(|cue| &rest[cue.end()..]);
        let words = || {
            let words = pattern!(r#"^[\s-]*by[\s:]+["'\[]*([^"'\],;(·|–—]+)"#).captures(rest)?;
            let words = words[1].split(". ").next()?.trim().trim_end_matches('.');
            (status == RetiredAs::Superseded && !words.is_empty()).then(|| vec![words.to_owned()])
        };
        after_cues().find_map(|text| self.reference(text)).or_else(words).unwrap_or_default()
    }

    /// The link, path, slug or number that a text starts with. A link may also come a few words on.
    fn reference(&self, text: &str) -> Option<Vec<String>> {
        let text = text.trim_start_matches([' ', ':', '-', '"', '\'', '[']);
        let first =
            text.split([' ', ',', ';', '"', '\'', ']', ')']).next()?.trim_end_matches(['.', ':']);
        let is_path = first.ends_with(".md") || pattern!(r"[0-9]-\pL").is_match(first);
        let link = pattern!(r"^[^.;,]{{0,40}}?({LINK})").captures(text).and_then(|found| {
            self.links.get((u32::from(found[1].chars().next()?) - FIRST_LINK) as usize)
        });
        let names = link.into_iter().flatten().cloned().chain(is_path.then(|| first.to_owned()));
        let names = Vec::from_iter(names.chain(number(text)));
        (!names.is_empty()).then_some(names)
    }
}

/// The `ADR-0012`, `ADR 12` or `12` that a text starts with. A date is no such number, and nor is
/// an issue's `#12`.
fn number(text: &str) -> Option<String> {
    let numbered = pattern!(
        r"^(?:the )?((?:(?:adr|rfc|decision)[ #_-]*|(?:[a-z]+[_-])+|[a-z])?[0-9]{{1,6}})(?:$|[^0-9a-z./-]|[.-](?:$|[^0-9]))"
    );
    Some(numbered.captures(text.trim_start_matches(['*', '`']))?[1].to_owned())
}

/// Its target, and in case that is dead, the number in its text.
fn names_of_link(text: &str, url: &str) -> Vec<String> {
    let path = url.split(['#', '?']).next().unwrap_or(url);
    if is_external(url) {
        // It may be to a page of this folder, as a forge shows it.
        let beside = path.ends_with(".md").then(|| format!("./{}", file_name_of(path)));
        return [url.to_owned()].into_iter().chain(beside).collect();
    }
    let here = if path.starts_with(['.', '/']) { "" } else { "./" };
    let target = (!path.is_empty()).then(|| format!("{here}{path}"));
    target.into_iter().chain(number(text)).collect()
}

/// Where a link by this label leads.
fn definition<'p>(label: &str, page: &'p str) -> Option<&'p str> {
    let (_, rest) = page.split_once(&format!("[{label}]:")).filter(|_| !label.is_empty())?;
    rest.split_whitespace().next()
}
