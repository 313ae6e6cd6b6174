//! Finds the tags in an author's HTML, and knows which elements are harmless.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::server::web::escape::exact;

/// No part of a tag has a `<`, so that a search for one ends at the next.
const ATTRIBUTE: &str =
    r#"[a-zA-Z_:][a-zA-Z0-9_.:-]*(?:\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'=<>`]+))?"#;

/// A comment that never ends is matched too, so that its end is looked for only once.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        format!(r"(?s)<!--(?:-?>|.*?(?:-->|\z))|</?[a-zA-Z][a-zA-Z0-9]*(?:\s+{ATTRIBUTE})*\s*/?>");
    Regex::new(&pattern).expect("a valid pattern")
});
static ATTRIBUTES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(ATTRIBUTE).expect("a valid pattern"));

/// The elements that are written as they are.
#[rustfmt::skip]
pub const KEPT: &[&str] = &[
    "a", "abbr", "b", "blockquote", "br", "caption", "cite", "code", "dd", "del", "details", "dfn",
    "dl", "dt", "em", "figcaption", "figure", "h2", "h3", "h4", "h5", "h6", "hr", "i", "img", "ins",
    "kbd", "li", "mark", "ol", "p", "pre", "q", "s", "samp", "small", "span", "strong", "sub",
    "summary", "sup", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "u", "ul", "var", "wbr",
];
/// Those that are written as another, or not at all.
const REPLACED: &[&str] =
    &["center", "col", "colgroup", "div", "font", "h1", "picture", "source", "strike", "tt"];

pub enum Token<'h> {
    /// With any tag that is not known to be harmless, which may well be a placeholder or a type.
    Text,
    Comment,
    Start(Element<'h>),
    End(&'static str),
}

#[derive(Clone)]
pub struct Element<'h> {
    pub name: &'static str,
    /// The start tag, after the name.
    rest: Cow<'h, str>,
}

/// All of `html`, in order.
pub fn tokens(html: &str) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    let marks = MARKUP.find_iter(html).filter_map(|it| Some((token(it.as_str())?, it.range())));
    let mut done = 0;
    marks
        .chain([(Token::Text, html.len()..html.len())])
        .flat_map(move |(token, span)| {
            let before = std::mem::replace(&mut done, span.end)..span.start;
            [(Token::Text, before), (token, span)]
        })
        .filter(|(_, span)| !span.is_empty())
}

fn token(markup: &str) -> Option<Token<'_>> {
    if markup.starts_with("<!") {
        return markup.ends_with("-->").then_some(Token::Comment);
    }
    let tag = markup.trim_start_matches(['<', '/']);
    let (name, rest) = tag.split_at(tag.find(|c: char| !c.is_ascii_alphanumeric())?);
    let name = *KEPT.iter().chain(REPLACED).find(|known| known.eq_ignore_ascii_case(name))?;
    // Browsers take `</br>` for `<br>`.
    if markup.starts_with("</") && name != "br" {
        return Some(Token::End(name));
    }
    let element = Element { name, rest: rest.into() };
    let is_placeholder = matches!(name, "img" | "source" | "col") && !element.has_values();
    (!is_placeholder).then_some(Token::Start(element))
}

impl Element<'_> {
    pub fn into_owned(self) -> Element<'static> {
        Element { name: self.name, rest: self.rest.into_owned().into() }
    }

    /// An attribute's value, which is empty if it has none.
    pub fn get(&self, wanted: &str) -> Option<Cow<'_, str>> {
        if !self.mentions(wanted) {
            return None;
        }
        ATTRIBUTES.find_iter(&self.rest).find_map(|found| {
            let (name, value) = found.as_str().split_once('=').unwrap_or((found.as_str(), ""));
            let value = value.trim();
            let value = value.strip_prefix(['"', '\'']).map_or(value, |it| &it[..it.len() - 1]);
            let is_wanted = name.trim().eq_ignore_ascii_case(wanted);
            is_wanted.then(|| htmlize::unescape_attribute(value.trim()))
        })
    }

    /// Much quicker than reading the attributes.
    fn mentions(&self, word: &str) -> bool {
        self.rest.to_ascii_lowercase().contains(word)
    }

    pub fn has_values(&self) -> bool {
        self.rest.contains('=')
    }

    pub fn is_void(&self) -> bool {
        matches!(self.name, "br" | "col" | "hr" | "img" | "source" | "wbr")
    }

    pub fn closes_itself(&self) -> bool {
        self.rest.ends_with("/>") && self.has_values()
    }

    /// Whether it is only a place to link to.
    pub fn is_place(&self) -> bool {
        self.name == "a" && self.has_values() && !self.mentions("href")
    }

    /// Whether it is plain, from this tag on a line of HTML, that its end tag was left out.
    pub fn may_stay_open(&self) -> bool {
        self.has_values()
            || matches!(self.name, "center" | "colgroup" | "details" | "div" | "p")
            || matches!(self.name, "dd" | "dt" | "li" | "tbody" | "td" | "th" | "thead" | "tr")
    }

    /// Whether it takes the place of the end tag of `open`.
    pub fn ends(&self, open: &str) -> bool {
        match self.name {
            "a" | "li" | "p" => open == self.name,
            "dd" | "dt" => matches!(open, "dd" | "dt"),
            "td" | "th" => matches!(open, "td" | "th"),
            "tr" => matches!(open, "td" | "th" | "tr"),
            "tbody" | "tfoot" => matches!(open, "td" | "th" | "tr" | "thead" | "tbody"),
            _ => false,
        }
    }

    /// The name to write. It is never `div`, so that no end tag can close what is around the text.
    pub fn written_name(name: &'static str) -> Option<&'static str> {
        match name {
            "col" | "colgroup" | "font" | "picture" | "source" => None,
            "center" | "div" => Some("span"),
            "strike" => Some("s"),
            "tt" => Some("code"),
            _ => Some(name),
        }
    }

    /// The attributes that are harmless, and those that we add.
    pub fn attributes(&self) -> String {
        let block = matches!(self.name, "center" | "div").then_some("block");
        let classes = Vec::from_iter(block.into_iter().chain(self.alignment())).join(" ");
        let classes = if classes.is_empty() { classes } else { format!(" class=\"{classes}\"") };
        let others = match self.name {
            "abbr" => format!(" title=\"{}\"", exact(&self.get("title").unwrap_or_default())),
            "details" if self.get("open").is_some() => " open".into(),
            "ol" => {
                let kind = self.get("type").filter(|it| matches!(&**it, "a" | "A" | "i" | "I"));
                self.numbers(&["start"])
                    + &kind.map(|it| format!(" type=\"{it}\"")).unwrap_or_default()
            }
            "td" | "th" => self.numbers(&["colspan", "rowspan"]),
            "pre" | "table" => " tabindex=\"0\"".into(),
            _ => String::new(),
        };
        classes + &others
    }

    /// `left`, `center` or `right`, which are classes of ours.
    pub fn alignment(&self) -> Option<&'static str> {
        let asked = if self.name == "center" { "center".into() } else { self.get("align")? };
        ["left", "center", "right"].into_iter().find(|side| side.eq_ignore_ascii_case(&asked))
    }

    /// ` name="12"` for each of these attributes that has a number, of pixels or in percent.
    pub fn numbers(&self, names: &[&str]) -> String {
        let written = |name: &&str| {
            let value = self.get(name)?;
            let number: u16 = value.trim_end_matches("px").trim_end_matches('%').parse().ok()?;
            let unit = if value.ends_with('%') { "%" } else { "" };
            Some(format!(" {name}=\"{number}{unit}\""))
        };
        names.iter().filter_map(written).collect()
    }
}
