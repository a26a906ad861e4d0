//! Trains a pilot model, asks held-out sequences what to keep, and then trains on everything.

use std::f64::consts::LOG2_E;
use std::iter::zip;
use std::ops::RangeInclusive;

use motifier_patterns::{Alphabet, Ragged, Sequences};
use motifier_runtime::{Job, Result, ensure};

use crate::calibration::{self, Calibration, Scores};
use crate::candidates::Candidates;
use crate::descent::{Stage, descend};
use crate::examples::median_length;
use crate::findings::{self, Findings};
use crate::learner::{Kind, Learner};
use crate::model::Model;
use crate::pilot::{self, Pilot};
use crate::strands::reverse_complement;

/// Sequences are windows if this share of them has one length.
const WINDOW_SHARE: f64 = 0.9;

#[derive(Debug, Clone)]
pub struct Settings {
    /// The lengths of the composition's words.
    pub lengths: RangeInclusive<u8>,
    /// The penalty on half the squared weights, against the summed log loss.
    pub penalty: f32,
    /// Without a choice, both are read unless the sequences are oriented windows.
    pub both_strands: Option<bool>,
    pub seed: u64,
}

/// The labelled sequences, and the rows of those that a pilot model is trained and tried on.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub sequences: &'a Sequences,
    pub labels: &'a [u32],
    pub classes: usize,
    /// In random order.
    pub pilot: &'a [u32],
    pub held_out: &'a [u32],
}

pub struct Trained {
    pub model: Model,
    /// Each sequence's [distance](crate::composition::Composition::measure).
    pub distances: Vec<f64>,
    /// Which held-out sequences the pilot got right.
    pub correct: Vec<bool>,
    /// The length of the windows, if the sequences are anchored on a site.
    pub window: Option<usize>,
    /// `None` for a model of composition alone.
    pub findings: Option<Findings>,
}

pub fn train(data: Data, settings: &Settings, job: &Job) -> Result<Trained> {
    let Data { sequences, labels, classes, pilot, held_out } = data;
    ensure!(
        !labels.is_empty()
            && labels.len() == sequences.len()
            && labels.iter().all(|&label| (label as usize) < classes)
            && pilot.iter().chain(held_out).all(|&row| (row as usize) < labels.len()),
        "the labels and rows do not fit the sequences"
    );
    let training = Training { data, settings, window: window(sequences), job };
    let candidates = |both| Candidates::new(data, settings, both, training.window, job);
    let may_be_oriented = sequences.alphabet == Alphabet::Dna && training.window.is_some();
    if may_be_oriented && settings.both_strands.is_none() {
        let given = candidates(false)?;
        let pilot = training.pilot(&given)?;
        if pilot.is_anchored() && training.is_oriented(&pilot)? {
            return training.finish(pilot);
        }
    }
    let candidates = candidates(settings.both_strands != Some(false))?;
    training.finish(training.pilot(&candidates)?)
}

/// The length that nearly all sequences have, if there is one.
fn window(sequences: &Ragged<u8>) -> Option<usize> {
    let median = median_length(sequences);
    let alike = sequences.iter().filter(|sequence| sequence.len() == median).count();
    (alike as f64 >= WINDOW_SHARE * sequences.len() as f64).then_some(median)
}

/// What the steps of training share.
struct Training<'a> {
    data: Data<'a>,
    settings: &'a Settings,
    window: Option<usize>,
    job: &'a Job,
}

impl Training<'_> {
    fn pilot<'a>(&self, candidates: &'a Candidates) -> Result<Pilot<'a>> {
        let mut learner = Learner::new(candidates, self.data.pilot);
        descend(&mut learner, self.data.pilot, Stage::Pilot, self.settings, self.job)?;
        Ok(Pilot::new(learner, self.data.held_out))
    }

    /// Whether a pilot of the given strand is clearly better than the sum of its scores for both.
    fn is_oriented(&self, pilot: &Pilot) -> Result<bool> {
        let Data { sequences, classes, held_out, .. } = self.data;
        let mut reversed = Ragged::default();
        for &row in held_out {
            reversed.push(&Vec::from_iter(reverse_complement(&sequences[row as usize])));
        }
        let other = pilot.learner.clone().export(1.0, self.job)?.scores(&reversed, self.job)?;
        let (given, other) = (pilot.scores(), other.iter().flat_map(|scores| &scores[..classes]));
        let mut both: Scores = zip(&given, other).map(|(a, b)| (a + b) / 2.0).collect();
        let mut constant = vec![0.0; classes];
        calibration::centre(&mut both, &mut constant);
        let both = pilot.calibrate(&[&both, &constant.repeat(held_out.len())]);
        Ok(pilot.calibrate(&[&given]).is_clearly_better(&both))
    }

    /// Prunes a pilot, calibrates it, and goes on to train it on all rows.
    fn finish(&self, mut pilot: Pilot) -> Result<Trained> {
        let Self { data, settings, job, .. } = *self;
        let window = self.window.filter(|_| pilot.is_anchored());
        let (kept, keeps_places) = pilot.supported();
        // Patterns have yet to learn at the full rate, and the composition leaves much to make up.
        let is_unfinished = pilot.relies_on_patterns(&kept) || !kept.contains(&Kind::Composition);
        pilot.learner.keep(&kept);
        if !keeps_places {
            pilot.learner.drop_site_places();
        }
        if is_unfinished {
            descend(&mut pilot.learner, data.pilot, Stage::Pruned, settings, job)?;
        }
        let scores = pilot::total_scores(&pilot.learner, data.held_out);
        let Calibration { factors, correct, .. } = pilot.calibrate(&[&scores]);
        // A factor under 1 undoes overfitting, of which there is less with more data than it saw.
        let seen = (data.pilot.len() + data.held_out.len()) as f64 / data.labels.len() as f64;
        let factor = factors[0].max(1.0 - (1.0 - factors[0]) * seen.sqrt());

        let rows = Vec::from_iter(0..data.labels.len() as u32);
        descend(&mut pilot.learner, &rows, Stage::All, settings, job)?;
        let examples = pilot.learner.examples();
        let mut model = pilot.learner.export(factor * LOG2_E, job)?;
        let is_plain = model.sparse.features() == 0 && model.sites.is_empty();
        let findings = (!is_plain)
            .then(|| findings::describe(&mut model, examples, data.pilot, window, job))
            .transpose()?;
        Ok(Trained { model, distances: examples.distances.clone(), correct, window, findings })
    }
}
