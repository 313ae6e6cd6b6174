//! Whether a passage clearly bears on a prompt. A search gives its best, however poor that is; a
//! briefing that nobody asked for must rather say nothing.

use std::collections::HashSet;
use std::iter::zip;
use std::sync::Arc;

use super::filler::{Importance, importance_of, is_chore};
use super::meaning::closeness;
use super::query::{Query, TermSet, Word};
use super::rank::{Candidate, reply};
use super::score::{Evidence, SMALL_REPO, rarity};
use super::shortlist::Shortlist;
use crate::model::api::{BearingRule, Hit, Weighed};

const MOST_CURRENT: usize = 3;
const MOST_REMOVED: usize = 2;
/// An explanation names this many of the current texts that do not bear, and of the removed.
const MOST_EXPLAINED: usize = 5;

/// In a small repo it does not say much that a word is in no passage, so such a word is worth less.
const UNKNOWN_IN_SMALL_REPO: f32 = 0.5;
/// Of the worth of a prompt's words, a passage must have this share, and score this share.
const COVERED: f32 = 0.5;
const SCORED: f32 = 0.7;
/// A section that has this share of what removed text had of a prompt has only been reworded.
const KEPT: f32 = 0.75;
/// No passage covers a long prompt. Then it must score as much as this many of the rarest words.
const STRONG: f32 = 2.0;
/// A passage with no vector also bears on a prompt if it has three of its words, this share of
/// their worth, and the score of this many of the rarest words.
const FAIRLY_COVERED: f32 = 0.4;
const FAIRLY_STRONG: f32 = 1.4;
/// The [`closeness`] that a passage with a vector needs, in a small repo and in a large one. A large
/// repo needs more, since among many passages some are near by chance.
const CLOSE: [f32; 2] = [0.4, 0.55];
/// How many passages those two repos have.
const CLOSE_AT: [f32; 2] = [15.0, 500.0];
/// Once a passage bears on the prompt, so does one with this share of its score or its nearness.
const RUNNER_UP: f32 = 0.8;

pub struct Prompt {
    pub query: Arc<Query>,
    /// The words that say what it is about.
    topic: Vec<Word>,
}

/// What a prompt's terms are worth in one repo.
struct TermWeights {
    rarities: Vec<f32>,
    rarest: f32,
    /// What it costs a passage to lack each.
    lacks: Vec<f32>,
    /// The closeness from which a passage bears on the prompt.
    close: f32,
}

impl Prompt {
    /// `None` if it only tells the agent how to go on.
    pub fn parse(text: &str) -> Option<Self> {
        let query = Arc::new(Query::parse(text));
        let says_something =
            |word: &str| importance_of(word) == Importance::Telling && !is_chore(word);
        let topic = query.telling().iter().filter(|word| says_something(&word.typed));
        let topic = Vec::from_iter(topic.cloned());
        (!topic.is_empty()).then_some(Self { query, topic })
    }

    /// The words that say what it is about, as they were typed.
    pub fn terms(&self) -> Vec<String> {
        self.topic.iter().map(|word| word.typed.clone()).collect()
    }

    /// Whether these terms make up most of the words that say what it is about.
    pub(super) fn is_mostly_in(&self, terms: TermSet) -> bool {
        2 * self.topic.iter().filter(|word| word.is_among(terms)).count() > self.topic.len()
    }

    /// The current text that bears on it, and then the removed text. `list` is the shortlist of
    /// the first, by which the second is weighed too: there is too little of that to go by.
    /// `is_error` says that the prompt is a line of a failed command's output. `explained` is
    /// given the best candidates, each with the rule that decided on it.
    pub fn hits(
        &self,
        list: &Shortlist,
        [current, removed]: [Vec<Candidate>; 2],
        is_error: bool,
        explained: Option<&mut Vec<Weighed>>,
    ) -> Vec<Hit> {
        let scale = TermWeights::of(list, is_error);
        let [current, removed] = [current, removed].map(|all| {
            Vec::from_iter(all.into_iter().map(|it| (Evidence::of(&self.query, &it.passage), it)))
        });
        let of_current = self.rules_for_current(&current, &scale);
        let of_removed =
            Vec::from_iter(removed.iter().map(|it| self.rule_for_removed(it, &current, &scale)));
        let judged = [(of_current, current), (of_removed, removed)];
        if let Some(explained) = explained {
            explained
                .extend(judged.iter().flat_map(|(rules, all)| self.explain(rules, all, &scale)));
        }
        let [current, removed] = judged.map(|(rules, all)| {
            let bearing = zip(rules, all).filter(|(rule, _)| rule.lets_in()).map(|(_, it)| it);
            reply(
                &self.query,
                &scale.rarities,
                &Vec::from_iter(bearing),
                Vec::new(),
                3 * MOST_CURRENT,
            )
            .hits
        });
        let (mut pages, mut sections) = (HashSet::new(), HashSet::new());
        let (firsts, others): (Vec<_>, Vec<_>) =
            current.into_iter().partition(|hit| pages.insert(hit.path.clone()));
        let dropped = removed.into_iter().filter(|hit| {
            !hit.reworded && sections.insert((hit.path.clone(), hit.heading.clone()))
        });
        let hits = firsts.into_iter().chain(others).take(MOST_CURRENT);
        hits.chain(dropped.take(MOST_REMOVED))
            .map(|hit| Hit { missing: Vec::new(), ..hit })
            .collect()
    }

    /// Those that come close behind the best of the passages that bear on it are let in too.
    fn rules_for_current(
        &self,
        current: &[(Evidence, Candidate)],
        scale: &TermWeights,
    ) -> Vec<BearingRule> {
        let own_rule = |(evidence, it): &(Evidence, Candidate)| match it.nearness {
            _ if self.is_met_by(evidence, scale) => BearingRule::Words,
            nearness if !self.is_likely_met_by(evidence, nearness, scale) => self.rule_against(),
            Some(_) => BearingRule::Meaning,
            None => BearingRule::Words,
        };
        let rules = Vec::from_iter(current.iter().map(own_rule));
        let score = |evidence: &Evidence| evidence.score(&self.query, &scale.rarities);
        let bearing = zip(&rules, current).filter(|(rule, _)| rule.lets_in());
        let bearing = Vec::from_iter(bearing.map(|(_, it)| it));
        let best_score = bearing.iter().map(|(evidence, _)| score(evidence)).reduce(f32::max);
        let best_nearness = bearing.iter().filter_map(|(_, it)| it.nearness).reduce(f32::max);
        let is_runner_up = |(evidence, it): &(Evidence, Candidate)| match it.nearness {
            Some(nearness) => best_nearness.is_some_and(|best| nearness >= RUNNER_UP * best),
            None => best_score.is_some_and(|best| score(evidence) >= RUNNER_UP * best),
        };
        let last_word = |(rule, it): (BearingRule, _)| {
            if !rule.lets_in() && is_runner_up(it) { BearingRule::RunnerUp } else { rule }
        };
        zip(rules, current).map(last_word).collect()
    }

    fn rule_for_removed(
        &self,
        (gone, old): &(Evidence, Candidate),
        current: &[(Evidence, Candidate)],
        scale: &TermWeights,
    ) -> BearingRule {
        if !self.is_met_by(gone, scale) {
            return self.rule_against();
        }
        // What its section still says in other words has not been dropped.
        let kept = current.iter().filter(|(_, now)| {
            now.path == old.path && now.passage.part.heading == old.passage.part.heading
        });
        let kept = kept.fold(0, |set, (evidence, _)| set | evidence.has);
        let [had, has] = [gone.has, gone.has & kept].map(|it| self.worth(it, &scale.rarities));
        if has < KEPT * had { BearingRule::Words } else { BearingRule::Reworded }
    }

    fn rule_against(&self) -> BearingRule {
        if self.topic.len() < 2 { BearingRule::PromptTooShort } else { BearingRule::TooWeak }
    }

    /// The sections that bear on it and the best of the others, each by its best passage.
    fn explain(
        &self,
        rules: &[BearingRule],
        candidates: &[(Evidence, Candidate)],
        scale: &TermWeights,
    ) -> Vec<Weighed> {
        let mut all = Vec::from_iter(zip(rules, candidates).map(|(&rule, (evidence, it))| {
            let [met, lacked] = self.met_and_lacked(evidence, scale);
            Weighed {
                path: it.path.clone(),
                heading: it.passage.part.heading.clone(),
                subsection: it.passage.part.subsection.clone(),
                is_removed: it.removal.is_some(),
                rule,
                has: self.among(evidence.has).map(|word| word.typed.clone()).collect(),
                covered: met / (met + lacked).max(f32::MIN_POSITIVE),
                nearness: it.nearness,
            }
        }));
        let merit = |it: &Weighed| closeness(it.nearness.unwrap_or_default(), it.covered);
        all.sort_by(|a, b| {
            b.rule.lets_in().cmp(&a.rule.lets_in()).then(merit(b).total_cmp(&merit(a)))
        });
        let mut seen = HashSet::new();
        all.retain(|it| seen.insert((it.path.clone(), it.heading.clone(), it.subsection.clone())));
        all.truncate(all.partition_point(|it| it.rule.lets_in()) + MOST_EXPLAINED);
        all
    }

    /// A looser test than [`Self::is_met_by`], by meaning or else by words. It is for current text only.
    fn is_likely_met_by(
        &self,
        evidence: &Evidence,
        nearness: Option<f32>,
        scale: &TermWeights,
    ) -> bool {
        let (words, [met, lacked]) =
            (self.among(evidence.has).count(), self.met_and_lacked(evidence, scale));
        let covered = met / (met + lacked);
        match nearness {
            Some(_) if self.topic.len() < 2 || words == 0 && self.query.needs_its_words() => false,
            Some(nearness) => closeness(nearness, covered) >= scale.close,
            None => {
                let score = evidence.score(&self.query, &scale.rarities);
                words >= 3 && covered >= FAIRLY_COVERED && score >= FAIRLY_STRONG * scale.rarest
            }
        }
    }

    fn among(&self, terms: TermSet) -> impl Iterator<Item = &Word> {
        self.topic.iter().filter(move |word| word.is_among(terms))
    }

    fn worth(&self, terms: TermSet, each: &[f32]) -> f32 {
        self.among(terms).map(|word| each[word.term()]).sum()
    }

    /// The worth of the prompt's words that a passage has, and of those that it lacks.
    fn met_and_lacked(&self, evidence: &Evidence, scale: &TermWeights) -> [f32; 2] {
        let lacked =
            self.worth(TermSet::MAX, &scale.lacks) - self.worth(evidence.has, &scale.lacks);
        [self.worth(evidence.has, &scale.rarities), lacked]
    }

    fn is_met_by(&self, evidence: &Evidence, scale: &TermWeights) -> bool {
        let TermWeights { rarities, rarest, .. } = scale;
        let [met, lacked] = self.met_and_lacked(evidence, scale);
        let score = evidence.score(&self.query, rarities);
        // The words that are no part of the topic have added to the score too.
        let telling = self.query.telling().iter().filter(|word| word.is_among(evidence.has));
        let chores = telling.map(|word| rarities[word.term()]).sum::<f32>() - met;
        let is_covered =
            met >= COVERED * (met + lacked) && score >= SCORED * (met + lacked + chores);
        // Any long text has a few words by chance, but not in its headings.
        let prominent = self.among(evidence.has_prominently).count();
        let (is_about, is_strong) = (prominent > 0, score >= STRONG * rarest);
        let has_name =
            self.among(evidence.has).any(|word| word.is_name && word.is_whole_among(evidence.has));
        match self.among(evidence.has).count() {
            0 => false,
            1 => {
                is_covered
                    && (has_name || self.query.weighs_a_choice() && is_about && 2.0 * met > *rarest)
            }
            2 => {
                is_covered && (has_name || is_about && met > *rarest) || prominent == 2 && is_strong
            }
            _ => is_covered || is_about && is_strong,
        }
    }
}

impl TermWeights {
    fn of(Shortlist { counts, total, .. }: &Shortlist, is_error: bool) -> Self {
        let worth = |count: usize| rarity(count, SMALL_REPO.max(*total));
        let lack = |&count: &usize| match count == 0 && *total < SMALL_REPO {
            true => UNKNOWN_IN_SMALL_REPO * worth(count),
            false => worth(count),
        };
        let rarities = counts.iter().map(|&count| worth(count)).collect();
        // Commands fail often, and errors sound alike, so one must be close even in a small repo.
        let close = if is_error { CLOSE[1] } else { closeness_needed(*total) };
        Self { rarities, rarest: worth(0), lacks: counts.iter().map(lack).collect(), close }
    }
}

/// The closeness from which a passage bears on a prompt, in a repo of this many passages.
fn closeness_needed(passages: usize) -> f32 {
    let ([least, most], [few, many]) = (CLOSE, CLOSE_AT);
    least + (most - least) * (passages as f32 / few).log(many / few).clamp(0.0, 1.0)
}
