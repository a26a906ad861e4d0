//! What held-out sequences say of a model that has not seen them.

use std::iter::zip;

use motifier_runtime::vectorized;
use rayon::prelude::*;

use crate::calibration::{self, Calibration, Scores};
use crate::learner::{Kind, Learner, Scratch};

/// The held-out log loss that a kind of evidence must save. Asking for more loses weak evidence.
const MIN_SAVING: f64 = 0.5;

/// Composition helps with most traits, so fewer held-out sequences than this cannot rule it out.
const MIN_TESTING: usize = 50;

/// A model relies on its patterns if its log loss is this many times as great without them. Less
/// trains more pilots a second time, for little gain.
const RELIANCE: f64 = 1.1;

/// The log loss that places must save for windows to count as anchored on a site.
const ANCHORED_SAVING: f64 = 4.0;

/// A model, and its scores for the held-out sequences by kind of evidence.
pub struct Pilot<'a> {
    pub learner: Learner<'a>,
    answers: Vec<u32>,
    /// The scores from each of its kinds, less their means.
    parts: Vec<(Kind, Scores)>,
    /// What the sites' part would be without their places.
    unplaced_sites: Scores,
    /// The intercepts and those means.
    constant: Scores,
}

impl<'a> Pilot<'a> {
    pub fn new(learner: Learner<'a>, held_out: &[u32]) -> Self {
        let part = |learner: &Learner, kind: Kind, constant: &mut [f64]| {
            let mut scores = scores(learner, held_out, |other| other == kind);
            calibration::centre(&mut scores, constant);
            scores
        };
        let mut constant: Vec<f64> = learner.intercepts.iter().map(|&nats| nats.into()).collect();
        let kinds = Kind::ALL.into_iter().filter(|&kind| learner.has(kind));
        let parts = kinds.map(|kind| (kind, part(&learner, kind, &mut constant))).collect();
        let mut unplaced = learner.clone();
        unplaced.drop_site_places();
        Self {
            answers: held_out.iter().map(|&row| learner.examples().labels[row as usize]).collect(),
            parts,
            unplaced_sites: part(&unplaced, Kind::Sites, &mut constant.clone()),
            constant: constant.repeat(held_out.len()),
            learner,
        }
    }

    fn kinds(&self) -> Vec<Kind> {
        self.parts.iter().map(|&(kind, _)| kind).collect()
    }

    pub fn scores(&self) -> Scores {
        let parts = self.parts.iter().map(|(_, part)| part).chain([&self.constant]);
        calibration::sum(parts, self.constant.len())
    }

    /// The best factor of each of some parts of the held-out scores.
    pub fn calibrate(&self, parts: &[&Scores]) -> Calibration {
        Calibration::fit(parts, &self.answers, self.learner.examples().classes)
    }

    /// The log loss with only some kinds of evidence, each at its best factor.
    fn loss(&self, kinds: &[Kind], with_places: bool) -> f64 {
        let parts = self.parts.iter().filter(|(kind, _)| kinds.contains(kind));
        let parts = parts.map(|(kind, part)| match kind {
            Kind::Sites if !with_places => &self.unplaced_sites,
            _ => part,
        });
        self.calibrate(&Vec::from_iter(parts.chain([&self.constant]))).loss()
    }

    /// The kinds of evidence that save enough log loss, and whether the sites' places do.
    pub fn supported(&self) -> (Vec<Kind>, bool) {
        let mut kept = self.kinds();
        if kept.len() == 1 {
            return (kept, false);
        }
        let mut loss = self.loss(&kept, true);
        let is_tested =
            |&kind: &Kind| kind != Kind::Composition || self.answers.len() >= MIN_TESTING;
        for kind in self.kinds().into_iter().filter(is_tested) {
            let rest = without(&kept, kind);
            let rest_loss = self.loss(&rest, true);
            // Sites complete the patterns that seed them, so they need not do better than those.
            let completes_patterns = || {
                kind == Kind::Sites
                    && rest.contains(&Kind::Patterns)
                    && self.loss(&without(&rest, Kind::Patterns), true)
                        >= self.loss(&without(&kept, Kind::Patterns), true) + MIN_SAVING
            };
            if rest_loss < loss + MIN_SAVING && !completes_patterns() {
                (kept, loss) = (rest, rest_loss);
            }
        }
        if kept.is_empty() {
            kept.push(Kind::Composition);
        }
        let keeps_places =
            kept.contains(&Kind::Sites) && self.loss(&kept, false) >= loss + MIN_SAVING;
        (kept, keeps_places)
    }

    /// Whether the log loss of some kinds of evidence would be much greater without the patterns.
    pub fn relies_on_patterns(&self, kinds: &[Kind]) -> bool {
        kinds.contains(&Kind::Patterns)
            && self.loss(&without(kinds, Kind::Patterns), true) > RELIANCE * self.loss(kinds, true)
    }

    pub fn is_anchored(&self) -> bool {
        let anywhere = [Kind::SpacedWords, Kind::Composition, Kind::Patterns, Kind::Sites];
        self.parts.len() > 1
            && self.loss(&anywhere, false) >= self.loss(&Kind::ALL, true) + ANCHORED_SAVING
    }
}

fn without(kinds: &[Kind], kind: Kind) -> Vec<Kind> {
    kinds.iter().copied().filter(|&other| other != kind).collect()
}

/// The scores of some rows from the `wanted` kinds of evidence, without the intercepts.
fn scores(learner: &Learner, rows: &[u32], wanted: impl Fn(Kind) -> bool + Sync) -> Scores {
    let classes = learner.examples().classes;
    let mut scores = vec![0.0; rows.len() * classes];
    let score = |scratch: &mut Scratch, (scores, &row): (&mut [f64], &u32)| {
        vectorized!(learner.score(row, &wanted, scratch));
        zip(scores, &scratch.scores).for_each(|(score, &nats)| *score = nats.into());
    };
    scores.par_chunks_mut(classes).zip(rows).for_each_init(Scratch::default, score);
    scores
}

/// The whole scores of some rows.
pub fn total_scores(learner: &Learner, rows: &[u32]) -> Scores {
    let mut scores = scores(learner, rows, |_| true);
    let intercepts = learner.intercepts.iter().cycle();
    zip(&mut scores, intercepts).for_each(|(score, &nats)| *score += f64::from(nats));
    scores
}
