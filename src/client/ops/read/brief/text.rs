//! The text of one briefing, which keeps to its budget.

use crate::client::checkout::{Briefed, Project};
use crate::client::ops::read::uses::note_in_other_repos;
use crate::model::api::{Hit, Use, UseKind};
use crate::model::render::{self, lines};
use crate::model::run::BRIEFING_MARK;
use crate::tools::blocks::inert;

/// With the escapes of JSON. The reply around it brings that to 2,000.
const MAX_BYTES: usize = 1890;
const MAX_LINE_CHARS: usize = 300;
const CHANGED: &str = "    [changed] This has changed since you were told of it.\n";

pub struct Briefing {
    head: String,
    items: String,
    most_bytes: usize,
    /// Those of its hits. Two texts under one heading are no change of each other.
    sections: Vec<String>,
    told: Vec<Hit>,
}

impl Briefing {
    pub fn new(lead: &str) -> Self {
        let head = lines([BRIEFING_MARK.to_owned(), lead.to_owned()]);
        Self {
            head: inert(&head),
            items: String::new(),
            most_bytes: MAX_BYTES,
            sections: Vec::new(),
            told: Vec::new(),
        }
    }

    pub fn size(&self) -> usize {
        escaped_size(&self.head) + escaped_size(&self.items)
    }

    /// How many more bytes fit.
    pub fn room(&self) -> usize {
        self.most_bytes.saturating_sub(self.size())
    }

    /// From here on, it takes this many more bytes.
    pub fn allow(&mut self, bytes: usize) {
        self.most_bytes = self.size() + bytes;
    }

    /// Says whether it fits.
    pub fn add(&mut self, item: &str) -> bool {
        let fits = escaped_size(item) <= self.room();
        if fits {
            self.items += &inert(item);
        }
        fits
    }

    /// How much of its snippet a hit has room for.
    pub fn room_for_snippet(&self, hit: &Hit) -> usize {
        let around = shown(&Hit { snippet: "…".into(), ..hit.clone() }) + CHANGED;
        self.room().saturating_sub(escaped_size(&around))
    }

    /// Adds a hit that is news to the session, and notes that it was told. Says whether it did.
    pub fn add_hit(&mut self, hit: &Hit, briefed: &mut Briefed) -> bool {
        let place = section(hit);
        let has_changed = briefed.has(&place) && !self.sections.contains(&place);
        let item = shown(hit) + if has_changed { CHANGED } else { "" };
        let is_told = !briefed.knows(&place, &hit.text_hash) && self.add(&item);
        if is_told {
            briefed.add(&place, &hit.text_hash);
            self.sections.push(place);
            self.told.push(hit.clone());
        }
        is_told
    }

    /// Its text, if it has any. That is then counted.
    pub fn finish(mut self, project: &Project) -> Option<String> {
        let told = std::mem::take(&mut self.told).into_iter();
        let (own, others): (Vec<_>, Vec<_>) = told.partition(|hit| hit.repo.is_none());
        self.uncounted().inspect(|_| {
            project.note_use(&Use::briefed(&own));
            note_in_other_repos(project, UseKind::Briefed, &others);
        })
    }

    pub fn uncounted(self) -> Option<String> {
        (!self.items.is_empty()).then(|| self.head + self.items.trim_end())
    }
}

/// With no empty line, since a comparison of runs takes that for the briefing's end.
fn shown(hit: &Hit) -> String {
    // The second line is the snippet, which has been cut to its own length.
    let cut = |(at, line)| if at == 1 { line } else { format!("{line:.MAX_LINE_CHARS$}") };
    lines(render::hit(hit).into_iter().enumerate().map(cut)).replace("\n\n", "\n")
}

/// Names a hit's place among what a session has been told.
pub fn section(hit: &Hit) -> String {
    let removal = hit.removed_by.as_ref().map(|commit| commit.sha);
    format!("{:?}", (&hit.path, &hit.heading, &hit.subsection, removal))
}

/// Cuts a text to take these many bytes of a briefing, between words if it can. Says whether it had to.
pub fn shorten(text: &mut String, most_bytes: usize) -> bool {
    if escaped_size(text) <= most_bytes {
        return false;
    }
    let most = most_bytes.saturating_sub('…'.len_utf8());
    let mut end = text.floor_char_boundary(most);
    while escaped_size(&text[..end]) > most {
        end = text.floor_char_boundary(end * most / escaped_size(&text[..end]));
    }
    text.truncate(text[..end].rfind(' ').filter(|space| end - space < 20).unwrap_or(end));
    text.push('…');
    true
}

/// With the escapes that it gets on its way to the agent.
fn escaped_size(text: &str) -> usize {
    serde_json::json!(inert(text)).to_string().len() - r#""""#.len()
}
