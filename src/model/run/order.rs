//! A run as it happened: prompts, calls and what the agent said, interleaved.

use std::collections::HashSet;
use std::ops::Range;

use super::manifest::{Artifact, Prompt, Said};
use super::rewinds::Dialogue;
use super::{Digest, Manifest};

pub enum Moment {
    Prompt {
        prompt: Prompt,
        is_rewound: bool,
    },
    /// By its place among the manifest's.
    Step(usize),
    Speech {
        speech: Speech,
        is_rewound: bool,
    },
    /// The host's notice of how a background task ended.
    Ending(Digest),
}

/// What the agent said between two calls.
#[derive(Clone)]
pub struct Speech {
    pub text: Digest,
    /// Which lines of that text it is, and how many the text had. `None` for all of it.
    lines: Option<(Range<usize>, usize)>,
}

pub struct Order {
    pub moments: Vec<Moment>,
    /// The outputs that are not among the moments.
    pub outputs: Vec<Artifact>,
    /// The pack says where each prompt stands among the calls. Otherwise the prompts come first.
    pub places_prompts: bool,
    /// And where each reply does. Otherwise a reply comes at the end of its turn.
    pub places_replies: bool,
}

impl Order {
    pub fn of(run: &Manifest) -> Self {
        let Dialogue { prompts, replies, mut outputs } = Dialogue::with_rewound(run);
        let rewound = HashSet::<usize>::from_iter(run.rewound.iter().map(|turn| turn.place));
        // Each moment has the number of steps before it, its place in the dialogue, and then its
        // place among the endings.
        let mut placed = Vec::new();
        let mut say = |step: usize, prompts: usize, endings: usize, text, lines| {
            let is_rewound = prompts.checked_sub(1).is_some_and(|last| rewound.contains(&last));
            let moment = Moment::Speech { speech: Speech { text, lines }, is_rewound };
            placed.push(((step, prompts.saturating_mul(2), endings.saturating_mul(2)), moment));
        };
        for Said { prompts, content_ref, pieces } in &run.said {
            let total = pieces.iter().fold(0, |sum, piece| piece.lines.saturating_add(sum));
            let mut start = 0;
            for piece in pieces {
                let lines = start..piece.lines.saturating_add(start);
                start = lines.end;
                let endings = piece.endings.map_or(0, usize::from);
                say(piece.step, *prompts, endings, *content_ref, Some((lines, total)));
            }
        }
        for reply in replies.iter().filter(|_| run.said.is_empty()) {
            let next = prompts.get(reply.prompts).map(|next| next.step.unwrap_or(0));
            say(next.unwrap_or(run.steps.len()), reply.prompts, 0, reply.content_ref, None);
        }
        outputs
            .retain(|output| run.said.last().is_none_or(|it| it.content_ref != output.content_ref));

        let has_steps = !run.steps.is_empty();
        let places_prompts =
            !has_steps || prompts.len() < 2 || prompts.iter().all(|it| it.step.is_some());
        for (at, prompt) in prompts.into_iter().enumerate() {
            let place = (prompt.step.unwrap_or(0), 2 * at + 1, 0);
            placed.push((place, Moment::Prompt { prompt, is_rewound: rewound.contains(&at) }));
        }
        placed.extend((0..run.steps.len()).map(|step| ((step, usize::MAX, 0), Moment::Step(step))));
        for (at, &notice) in run.task_endings.iter().enumerate() {
            let (step, prompts) =
                run.ended.get(at).map_or((usize::MAX, 0), |it| (it.step, it.prompts));
            placed.push(((step, prompts.saturating_mul(2), 2 * at + 1), Moment::Ending(notice)));
        }
        placed.sort_by_key(|&(place, _)| place);
        Self {
            moments: placed.into_iter().map(|(_, moment)| moment).collect(),
            outputs,
            places_prompts,
            places_replies: !has_steps || replies.is_empty() || !run.said.is_empty(),
        }
    }
}

impl Speech {
    pub fn whole(text: Digest) -> Self {
        Self { text, lines: None }
    }

    /// Its share of the text's lines. Where a mask has joined some, the first speech gets them all.
    pub fn among<'l>(&self, all: &'l [&'l str]) -> &'l [&'l str] {
        match &self.lines {
            Some((own, total)) if *total == all.len() => &all[own.clone()],
            Some((own, _)) if own.start > 0 => &[],
            _ => all,
        }
    }
}
