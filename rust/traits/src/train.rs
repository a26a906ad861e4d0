//! Trains a pilot model, asks held-out sequences what to keep, and then trains on everything.

use std::f64::consts::LOG2_E;
use std::iter::zip;
use std::ops::RangeInclusive;

use motifier_patterns::{Alphabet, Ragged, Sequences};
use motifier_runtime::{Job, Result, ensure, vectorized};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::calibration::{self, Calibration, Scores};
use crate::composition::Vocabulary;
use crate::contrast::{self, Patterns};
use crate::descent::{FEW_ROWS, Kind, Learner, Scratch};
use crate::examples::Examples;
use crate::findings::{self, Findings};
use crate::model::{self, Model, Sites};
use crate::seeds;
use crate::sites::{Bank, LANES, Lanes};
use crate::strands::{Strands, reverse_complement};
use crate::tuning::{Passes, Tuning};
use crate::words::{End, Table, Windows};

/// With more classes, or fewer sequences held out, only composition is tried.
const MAX_CLASSES: usize = 32;
const MIN_HELD_OUT: usize = 8;

/// So too if sequences are usually longer than this, or one is longer than that: a short pattern
/// says little about a contig, and a site's trace takes 64 bytes a residue.
const MAX_USUAL_LENGTH: f64 = 2500.0;
const MAX_LENGTH: usize = 1 << 18;

/// Sequences are windows if this share of them has one length.
const WINDOW_SHARE: f64 = 0.9;

/// How far places are counted from an end: in windows, and in other sequences.
const MAX_WINDOW_REACH: usize = 1024;
const REACH: usize = 40;

/// The held-out log loss that a kind of evidence must save. Asking for more loses weak evidence.
const MIN_SAVING: f64 = 0.5;

/// The log loss that places must save for windows to count as anchored on a site.
const ANCHORED_SAVING: f64 = 4.0;

/// Later passes start at this share of the first steps, so as not to undo the earlier ones.
const LATER_PACE: f32 = 0.7;

/// [`FEW_ROWS`] get at most this many times the passes.
const MAX_REPEATS: f32 = 20.0;

/// Many classes take this many times the passes, since each has few of the steps.
const MANY_CLASSES_REPEATS: f32 = 4.0;

/// The feature of a pattern that parts the classes perfectly. Weaker ones are much smaller, and so
/// more penalised, since they were chosen on the very sequences that they are fitted to. Together
/// they keep to a usual norm, above which the steps would be too long.
/// Rigid patterns leave most of the work to the sites that they seed.
const FLEXIBLE_EMPHASIS: f32 = 2.5;
const RIGID_EMPHASIS: f32 = 0.8;
const MAX_PATTERN_NORM: f32 = 2.5;

/// Patterns learn slowly until the pilot is pruned. A part of a motif would else explain away the
/// errors from which a site grows into the whole.
const PILOT_PATTERN_PACE: f32 = 0.03;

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
    /// How unusual each sequence's composition is.
    pub oddness: Vec<f64>,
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
    let window = window(sequences);
    let prepared = |both_strands| Prepared::new(data, settings, both_strands, window, job);
    if settings.both_strands.is_none() && sequences.alphabet == Alphabet::Dna && window.is_some() {
        let given = prepared(false)?;
        let pilot = given.pilot(job)?;
        if pilot.is_anchored() && given.is_oriented(&pilot, job)? {
            return given.finish(pilot, job);
        }
    }
    let prepared = prepared(settings.both_strands != Some(false))?;
    prepared.finish(prepared.pilot(job)?, job)
}

/// The length that nearly all sequences have, if there is one.
fn window(sequences: &Ragged<u8>) -> Option<usize> {
    let mut lengths: Vec<usize> = sequences.iter().map(<[u8]>::len).collect();
    let median = *lengths.select_nth_unstable(sequences.len() / 2).1;
    let alike = lengths.iter().filter(|&&length| length == median).count();
    (alike as f64 >= WINDOW_SHARE * lengths.len() as f64).then_some(median)
}

/// The features of the training data, read on one strand or on both.
struct Prepared<'a> {
    data: Data<'a>,
    settings: &'a Settings,
    examples: Examples<'a>,
    window: Option<usize>,
    tables: Vec<Table>,
    patterns: Vec<Patterns>,
    /// Each sequence's features of the patterns, times their `pattern_emphasis`.
    pattern_cells: Ragged<(u32, f32)>,
    pattern_emphasis: Vec<f32>,
    banks: Vec<Bank>,
}

impl<'a> Prepared<'a> {
    fn new(
        data: Data<'a>,
        settings: &'a Settings,
        both_strands: bool,
        window: Option<usize>,
        job: &Job,
    ) -> Result<Self> {
        let Data { sequences, labels, classes, pilot, held_out } = data;
        let words = Vocabulary::new(sequences.alphabet, settings.lengths.clone(), both_strands)?;
        let examples = Examples::new(sequences, labels, classes, words, job)?;
        let usual_length = examples.composition.usual_length;
        let mut pattern_emphasis = Vec::new();
        let (mut tables, mut patterns, mut banks) = (Vec::new(), Vec::new(), Vec::new());
        if (2..=MAX_CLASSES).contains(&classes)
            && held_out.len() >= MIN_HELD_OUT
            && usual_length <= MAX_USUAL_LENGTH
            && sequences.longest() <= MAX_LENGTH
        {
            let reach = match (window, sequences.alphabet) {
                (Some(window), Alphabet::Dna) => [window.min(MAX_WINDOW_REACH), 0],
                (Some(window), Alphabet::Protein) => [window.min(MAX_WINDOW_REACH), REACH],
                (None, _) => [REACH; 2],
            };
            let mined = contrast::mine(&examples, pilot, job)?;
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(settings.seed);
            banks = seeds::banks(&examples, pilot, &mined, reach, rng);
            tables = word_tables(sequences.alphabet, usual_length, reach);
            for (set, contrasts) in &mined {
                let most = if set.gap().width() == 1 { RIGID_EMPHASIS } else { FLEXIBLE_EMPHASIS };
                pattern_emphasis.extend(contrasts.iter().map(|c| most * c.explained.powi(2)));
            }
            patterns = mined.into_iter().map(|(patterns, _)| patterns).collect();
        }

        let tuples = model::tuples(&patterns, sequences)?;
        let scratch = || (model::matchers(&patterns, &tuples, usual_length), Strands::default());
        let cells =
            Ragged::build(sequences.len(), job, scratch, |(matchers, strands), row, cells| {
                examples.read(row as u32, strands);
                model::pattern_features(matchers, strands, job, |pattern, value| {
                    cells.push((pattern as u32, value))
                })
            })?;
        let emphasised =
            |emphasis: &[f32], (pattern, value): (u32, f32)| value * emphasis[pattern as usize];
        let squares = cells
            .values()
            .iter()
            .map(|&cell| f64::from(emphasised(&pattern_emphasis, cell)).powi(2));
        let norm = (squares.sum::<f64>() / labels.len() as f64).sqrt() as f32;
        pattern_emphasis
            .iter_mut()
            .for_each(|emphasis| *emphasis *= (MAX_PATTERN_NORM / norm).min(1.0));
        let pattern_cells = cells.map(|cell| (cell.0, emphasised(&pattern_emphasis, cell)));
        Ok(Self {
            data,
            settings,
            examples,
            window,
            tables,
            patterns,
            pattern_cells,
            pattern_emphasis,
            banks,
        })
    }

    /// An untrained model with every kind of evidence.
    fn start(&self) -> Learner<'_> {
        let patterns: usize = self.patterns.iter().map(|set| set.letters.len()).sum();
        Learner {
            examples: &self.examples,
            uses_composition: true,
            tables: self.tables.clone(),
            patterns: (patterns > 0).then_some((&self.pattern_cells, patterns)),
            pattern_pace: PILOT_PATTERN_PACE,
            banks: self.banks.clone(),
            dense: Vec::new(),
            sparse: Vec::new(),
            intercepts: Vec::new(),
        }
    }

    fn passes(&self) -> Passes {
        Tuning::of(self.examples.alphabet()).passes
    }

    fn descend(
        &self,
        learner: &mut Learner,
        rows: &[u32],
        passes: f32,
        pace: f32,
        job: &Job,
    ) -> Result<()> {
        let least = if self.data.classes > MAX_CLASSES { MANY_CLASSES_REPEATS } else { 1.0 };
        let passes =
            (passes * (FEW_ROWS / rows.len().max(1) as f32).clamp(least, MAX_REPEATS)) as usize;
        job.begin("Fitting", passes * rows.len());
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(self.settings.seed ^ rows.len() as u64);
        learner.descend(rows, passes, pace, self.settings.penalty, rng, job)
    }

    fn pilot(&self, job: &Job) -> Result<Pilot<'_>> {
        let mut learner = self.start();
        learner.reset(self.data.pilot);
        self.descend(&mut learner, self.data.pilot, self.passes().pilot, 1.0, job)?;
        Ok(Pilot::new(learner, self.data.held_out))
    }

    /// Whether a pilot of the given strand is clearly better than the sum of its scores for both.
    fn is_oriented(&self, pilot: &Pilot, job: &Job) -> Result<bool> {
        let mut reversed = Ragged::default();
        for &row in self.data.held_out {
            reversed.push(&Vec::from_iter(reverse_complement(&self.data.sequences[row as usize])));
        }
        let other = self.export(pilot.learner.clone(), 1.0, job)?.scores(&reversed, job)?;
        let other = other.iter().flat_map(|scores| &scores[..self.data.classes]);
        let mut both: Scores = zip(pilot.scores(), other).map(|(a, b)| (a + b) / 2.0).collect();
        let mut constant = vec![0.0; self.data.classes];
        calibration::centre(&mut both, &mut constant);
        let parts = [&both, &constant.repeat(reversed.len())];
        let both = Calibration::fit(&parts, &pilot.answers, self.data.classes);
        Ok(pilot.calibration().is_clearly_better(&both))
    }

    /// The pilot with only the evidence that earns its keep.
    fn pruned<'b>(&self, pilot: Pilot<'b>, job: &Job) -> Result<Pilot<'b>> {
        let (kept, keeps_places) = pilot.supported();
        let mut learner = pilot.learner.clone();
        Kind::ALL
            .into_iter()
            .filter(|kind| !kept.contains(kind))
            .for_each(|kind| learner.drop(kind));
        if !keeps_places {
            learner.drop_site_places();
        }
        if kept.len() == pilot.parts.len() {
            return Ok(Pilot { learner, ..pilot });
        }
        // What is left makes up for the rest, and then needs a calibration of its own.
        learner.pattern_pace = 1.0;
        self.descend(&mut learner, self.data.pilot, self.passes().pruned, LATER_PACE, job)?;
        Ok(Pilot::new(learner, self.data.held_out))
    }

    fn finish(&self, pilot: Pilot, job: &Job) -> Result<Trained> {
        let window = self.window.filter(|_| pilot.is_anchored());
        let pilot = self.pruned(pilot, job)?;
        let Calibration { factors, correct, .. } = pilot.calibration();
        let (mut learner, all) = (pilot.learner, Vec::from_iter(0..self.data.labels.len() as u32));
        self.descend(&mut learner, &all, self.passes().all, LATER_PACE, job)?;

        let mut model = self.export(learner, factors[0] * LOG2_E, job)?;
        let is_plain = model.sparse.is_empty() && model.sites.is_empty();
        let findings = (!is_plain)
            .then(|| findings::describe(&mut model, &self.examples, self.data.pilot, window, job));
        let (oddness, findings) = (self.examples.oddness.clone(), findings.transpose()?);
        Ok(Trained { model, oddness, correct, window, findings })
    }

    /// The model whose scores are `factor` times the learner's.
    fn export(&self, learner: Learner, factor: f64, job: &Job) -> Result<Model> {
        // Two classes share the one row of weights between them.
        let shares: Vec<(usize, f64)> = match self.data.classes {
            2 => vec![(0, -factor / 2.0), (0, factor / 2.0)],
            classes => (0..classes).map(|class| (class, factor)).collect(),
        };
        let (emphasis, first_pattern) =
            (self.examples.composition.emphasis(), learner.first_pattern());
        let (mut dense, mut sparse) = (Vec::new(), Vec::new());
        for (output, share) in shares {
            dense.extend(
                zip(&learner.dense[output], &emphasis).map(|(&w, e)| f64::from(w) * e * share),
            );
            let (words, patterns) = learner.sparse[output].split_at(first_pattern);
            sparse.extend(words.iter().map(|weight| weight * share as f32));
            sparse.extend(zip(patterns, &self.pattern_emphasis).map(|(w, e)| w * e * share as f32));
        }
        let sites = learner.banks.into_iter().map(|mut bank| {
            let scale =
                |weights: &mut Lanes| *weights = weights.map(|weight| weight * factor as f32);
            bank.weights().for_each(scale);
            bank.places.iter_mut().flatten().for_each(scale);
            bank.sharpness /= factor as f32;
            Sites { usual: [0.0; LANES], consensus: vec![[0; LANES]; bank.width()], bank }
        });
        let copy = |set: &Patterns| {
            Patterns::new(set.letters.clone(), set.gap(), set.by_density.clone(), job)
        };
        let patterns = self.patterns.iter().filter(|_| learner.patterns.is_some()).map(copy);
        Ok(Model {
            composition: self.examples.composition.clone(),
            tables: learner.tables,
            patterns: patterns.collect::<Result<_>>()?,
            sites: sites.collect(),
            dense,
            sparse,
            intercepts: learner.intercepts.iter().map(|&nats| f64::from(nats) * factor).collect(),
        })
    }
}

/// The tables to try, whose places `reach` so far from the start and from the finish.
fn word_tables(alphabet: Alphabet, usual_length: f64, reach: [usize; 2]) -> Vec<Table> {
    let Tuning { spaced, placed, .. } = Tuning::of(alphabet);
    let table = |offsets: &[usize], windows, say: f32, instances: f32| Table {
        alphabet,
        offsets: offsets.to_vec(),
        windows,
        value: (say / instances).sqrt(),
    };
    let mut tables = Vec::from_iter(
        spaced.iter().map(|&(offsets, say)| table(offsets, None, say, usual_length as f32)),
    );
    for (end, reach) in zip([End::Start, End::Finish], reach).filter(|(_, reach)| *reach > 0) {
        for &(offsets, width, say) in placed {
            let windows = Windows { end, width, count: reach.div_ceil(width) };
            tables.push(table(offsets, Some(windows), say, reach as f32));
        }
    }
    tables
}

/// A model that has not seen the held-out sequences, and its scores for them.
struct Pilot<'a> {
    learner: Learner<'a>,
    answers: Vec<u32>,
    /// The scores from each of its kinds of evidence, less their means.
    parts: Vec<(Kind, Scores)>,
    /// What the sites' part would be without their places.
    unplaced_sites: Scores,
    /// The intercepts and those means.
    constant: Scores,
}

impl<'a> Pilot<'a> {
    fn new(learner: Learner<'a>, held_out: &[u32]) -> Self {
        let part = |learner: &Learner, kind: Kind, constant: &mut [f64]| {
            let scores = held_out.par_iter().map_init(Scratch::default, |scratch, &row| {
                vectorized!(learner.score(row, |other| other == kind, scratch));
                scratch.scores.clone()
            });
            let mut scores = scores.flatten_iter().map(f64::from).collect();
            calibration::centre(&mut scores, constant);
            scores
        };
        let mut constant: Vec<f64> = learner.intercepts.iter().map(|&nats| nats.into()).collect();
        let kinds = Kind::ALL.into_iter().filter(|&kind| learner.has(kind));
        let parts = kinds.map(|kind| (kind, part(&learner, kind, &mut constant))).collect();
        let mut unplaced = learner.clone();
        unplaced.drop_site_places();
        Self {
            answers: held_out.iter().map(|&row| learner.examples.labels[row as usize]).collect(),
            parts,
            unplaced_sites: part(&unplaced, Kind::Sites, &mut constant.clone()),
            constant: constant.repeat(held_out.len()),
            learner,
        }
    }

    fn scores(&self) -> Scores {
        let parts = self.parts.iter().map(|(_, part)| part).chain([&self.constant]);
        calibration::sum(parts, self.constant.len())
    }

    /// The best single factor of the scores.
    fn calibration(&self) -> Calibration {
        Calibration::fit(&[&self.scores()], &self.answers, self.learner.examples.classes)
    }

    /// The log loss with only some kinds of evidence, each at its best factor.
    fn loss(&self, kinds: &[Kind], with_places: bool) -> f64 {
        let parts = self.parts.iter().filter(|(kind, _)| kinds.contains(kind));
        let parts = parts.map(|(kind, part)| match kind {
            Kind::Sites if !with_places => &self.unplaced_sites,
            _ => part,
        });
        let parts: Vec<&Scores> = parts.chain([&self.constant]).collect();
        Calibration::fit(&parts, &self.answers, self.learner.examples.classes).loss()
    }

    /// The kinds of evidence that earn their keep, and whether the sites' places do.
    fn supported(&self) -> (Vec<Kind>, bool) {
        let mut kept: Vec<Kind> = self.parts.iter().map(|&(kind, _)| kind).collect();
        if kept.len() == 1 {
            return (kept, false);
        }
        let mut loss = self.loss(&kept, true);
        for kind in kept.clone() {
            let rest: Vec<Kind> = kept.iter().copied().filter(|&other| other != kind).collect();
            let without = self.loss(&rest, true);
            // Sites complete the patterns that seed them, so they need not do better than those.
            let completes = kind == Kind::Sites && rest.contains(&Kind::Patterns) && {
                let others = Vec::from_iter(rest.iter().copied().filter(|&k| k != Kind::Patterns));
                let with_sites = [&others[..], &[Kind::Sites]].concat();
                self.loss(&others, true) >= self.loss(&with_sites, true) + MIN_SAVING
            };
            if without < loss + MIN_SAVING && !completes {
                (kept, loss) = (rest, without);
            }
        }
        if kept.is_empty() {
            kept.push(Kind::Composition);
        }
        let keeps_places = self.loss(&kept, false) >= loss + MIN_SAVING;
        (kept, keeps_places)
    }

    fn is_anchored(&self) -> bool {
        let anywhere = [Kind::SpacedWords, Kind::Composition, Kind::Patterns, Kind::Sites];
        self.parts.len() > 1
            && self.loss(&anywhere, false) >= self.loss(&Kind::ALL, true) + ANCHORED_SAVING
    }
}
