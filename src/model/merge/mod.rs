//! Three-way merge of a page, by field and by section.
//!
//! The result is put together from spans of the three texts and never re-serialised, so a byte
//! that neither side touched comes out as it went in.
//!
//! Below the frontmatter, each side is first aligned with the base (`headings`, `align`) and read
//! as a `delta`. `fit` finds the changes that collide, `weave` writes the rest, and `review`
//! looks at the result for what no two changes show by themselves. `body` runs those steps.

mod align;
mod body;
mod choices;
mod clashes;
mod delta;
mod endings;
mod fields;
mod fit;
mod gaps;
mod headings;
mod hunk;
mod items;
mod layout;
mod links;
mod moves;
mod narrow;
mod order;
mod review;
mod rivals;
mod sets;
mod sides;
#[cfg(test)]
mod tests;
mod titles;
mod votes;
mod weave;

pub use body::pair_headings;
pub use narrow::merge_keeping_mine;

use crate::model::page::Page;
use crate::model::split_bom;

/// The field that a clash names when the frontmatter cannot be merged field by field.
pub const WHOLE_FRONTMATTER: &str = "_frontmatter";

/// The name of the one part of a conflict that has no common version to merge from.
pub const WHOLE_PAGE: &str = "_page";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Theirs,
    Mine,
}

impl Side {
    const BOTH: [Self; 2] = [Self::Theirs, Self::Mine];

    fn other(self) -> Self {
        match self {
            Self::Theirs => Self::Mine,
            Self::Mine => Self::Theirs,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// By heading; the preamble is `_preamble`.
    Section(String),
    Field(String),
}

/// A part that both sides changed in ways that do not combine. Each text is the whole part,
/// heading or key included, and `None` where that version does not have it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clash {
    pub part: Part,
    /// Which of the sections with its heading it is, from 1. No two clashes share both.
    pub occurrence: usize,
    pub base: Option<String>,
    pub theirs: Option<String>,
    pub mine: Option<String>,
}

/// Combines two edits of `base`, or lists the parts where they clash, in page order.
pub fn merge(base: &str, theirs: &str, mine: &str) -> Result<String, Vec<Clash>> {
    merge_with(base, theirs, mine, |_| None)
}

/// Like [`merge`], but `choose` may settle a clash by taking one side's version of that part.
pub fn merge_with(
    base: &str,
    theirs: &str,
    mine: &str,
    mut choose: impl FnMut(&Clash) -> Option<Side>,
) -> Result<String, Vec<Clash>> {
    let texts = Three { base, theirs, mine };
    if let Some(text) = texts.agreed() {
        return Ok(text.to_owned());
    }
    let bare = texts.map(|text| split_bom(text).1);
    let pages = bare.map(Page::parse);
    let mut log = ClashLog { choose: &mut choose, undecided: Vec::new() };
    let mut merged = fields::merge(pages.as_ref(), &mut log);
    let bodies = pages.as_ref().map(|page| &page.text[page.head_span.end..]);
    endings::append(&mut merged, &body::merge(bodies, &mut log));
    if !log.undecided.is_empty() {
        return Err(log.undecided);
    }
    let bom = texts.map(|text| split_bom(text).0).either();
    Ok(bom.to_owned() + &endings::made_alike(merged, bare))
}

/// One thing in each of the three versions.
#[derive(Clone, Copy, Default)]
struct Three<T> {
    base: T,
    theirs: T,
    mine: T,
}

impl<T> Three<T> {
    fn map<U>(self, mut f: impl FnMut(T) -> U) -> Three<U> {
        Three { base: f(self.base), theirs: f(self.theirs), mine: f(self.mine) }
    }

    fn zip<U>(self, other: Three<U>) -> Three<(T, U)> {
        Three {
            base: (self.base, other.base),
            theirs: (self.theirs, other.theirs),
            mine: (self.mine, other.mine),
        }
    }

    fn as_ref(&self) -> Three<&T> {
        Three { base: &self.base, theirs: &self.theirs, mine: &self.mine }
    }

    fn side(self, side: Side) -> T {
        match side {
            Side::Theirs => self.theirs,
            Side::Mine => self.mine,
        }
    }
}

impl<T> Three<Option<T>> {
    fn all(self) -> Option<Three<T>> {
        Some(Three { base: self.base?, theirs: self.theirs?, mine: self.mine? })
    }
}

impl<T: PartialEq> Three<T> {
    /// The side that holds every change, if one does.
    fn winner(&self) -> Option<Side> {
        if self.mine == self.base || self.mine == self.theirs {
            Some(Side::Theirs)
        } else {
            (self.theirs == self.base).then_some(Side::Mine)
        }
    }

    fn agreed(self) -> Option<T> {
        self.winner().map(|side| self.side(side))
    }

    /// For white space and the like, which is not worth a clash: theirs if both changed it.
    fn either(self) -> T {
        let side = self.winner().unwrap_or(Side::Theirs);
        self.side(side)
    }
}

/// Puts each clash to the caller, and collects those left undecided.
struct ClashLog<'a> {
    choose: &'a mut dyn FnMut(&Clash) -> Option<Side>,
    undecided: Vec<Clash>,
}

impl ClashLog<'_> {
    /// An undecided clash gets a side too, so that the merge goes on to find the others.
    fn decide(&mut self, part: Part, occurrence: usize, texts: Three<Option<&str>>) -> Side {
        let Three { base, theirs, mine } =
            texts.map(|text| text.map(|text| text.trim_end().to_owned()));
        let clash = Clash { part, occurrence, base, theirs, mine };
        (self.choose)(&clash).unwrap_or_else(|| {
            self.undecided.push(clash);
            Side::Theirs
        })
    }
}
