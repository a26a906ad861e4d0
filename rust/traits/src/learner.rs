//! A multinomial logistic regression in training: its scores, and a step along their gradient.

use std::iter::{repeat_n, zip};
use std::ops::Range;

use motifier_runtime::simd::each;
use motifier_runtime::{Job, Result};

use crate::calibration::MAX_DEFICIT;
use crate::candidates::Candidates;
use crate::contrast::{self, Patterns};
use crate::examples::{Examples, UNIT};
use crate::model::{Model, Sites};
use crate::sites::{Bank, LANES, Lanes, Trace};
use crate::sparse::{Features, Weights};
use crate::strands::Strands;
use crate::sums::dot;
use crate::words::{Table, numbered, total_width};

/// A class's weights for the composition stay as they are if it has under this share of an even
/// part of the error. Among many classes that spares most of them.
const NEGLIGIBLE_ERROR: f32 = 0.25;

/// What held-out sequences may show to be of no use, in the order in which they are tested.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    SpacedWords,
    PlacedWords,
    Composition,
    Patterns,
    Sites,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::SpacedWords, Self::PlacedWords, Self::Composition, Self::Patterns, Self::Sites];

    pub fn of(table: &Table) -> Self {
        if table.windows.is_some() { Self::PlacedWords } else { Self::SpacedWords }
    }
}

/// The learning rate of each kind of weight.
#[derive(Debug, Clone, Copy)]
pub struct Rates {
    pub features: f32,
    pub patterns: f32,
    pub sites: f32,
    /// Relative to that of their sites.
    pub places: f32,
}

/// Scores are in nats.
#[derive(Clone)]
pub struct Learner<'a> {
    candidates: &'a Candidates<'a>,
    uses_composition: bool,
    uses_patterns: bool,
    tables: Vec<Table>,
    banks: Vec<Bank>,
    /// For each of the [`weighted`] classes, the weights of the composition.
    dense: Vec<Vec<f32>>,
    /// Likewise those of the tables and then the patterns.
    sparse: Weights,
    pub intercepts: Vec<f32>,
}

#[derive(Default)]
pub struct Scratch {
    strands: Strands,
    dense: Vec<f32>,
    sparse: Features,
    /// How many of the sparse features are words. The patterns follow.
    words: usize,
    traces: Vec<Trace>,
    /// By class: the scores, or after [`Learner::error`] the log-likelihood's gradient in them.
    pub scores: Vec<f32>,
}

impl<'a> Learner<'a> {
    /// An untrained model with all the candidates, and the classes' shares among some rows.
    pub fn new(candidates: &'a Candidates<'a>, rows: &[u32]) -> Self {
        let Candidates { examples, tables, patterns, banks, .. } = candidates;
        let mut sizes = vec![1.0f32; examples.classes];
        rows.iter().for_each(|&row| sizes[examples.labels[row as usize] as usize] += 1.0);
        let outputs = weighted(examples.classes).len();
        Self {
            candidates,
            uses_composition: true,
            uses_patterns: !patterns.is_empty(),
            tables: tables.clone(),
            banks: banks.clone(),
            dense: vec![vec![0.0; examples.composition.width()]; outputs],
            sparse: Weights::new(
                outputs,
                total_width(tables) + contrast::count(patterns),
                |_, _| 0.0,
            ),
            intercepts: sizes.iter().map(|size| (size / rows.len().max(1) as f32).ln()).collect(),
        }
    }

    pub fn examples(&self) -> &'a Examples<'a> {
        &self.candidates.examples
    }

    pub fn has(&self, kind: Kind) -> bool {
        match kind {
            Kind::SpacedWords | Kind::PlacedWords => {
                self.tables.iter().any(|table| Kind::of(table) == kind)
            }
            Kind::Composition => self.uses_composition,
            Kind::Patterns => self.uses_patterns,
            Kind::Sites => !self.banks.is_empty(),
        }
    }

    /// Leaves out all but some kinds of evidence, with their weights.
    pub fn keep(&mut self, kinds: &[Kind]) {
        let words = self.tables.iter().flat_map(|table| repeat_n(Kind::of(table), table.width()));
        let patterns = repeat_n(Kind::Patterns, self.sparse.features() - total_width(&self.tables));
        let kept = words.chain(patterns).enumerate().filter(|(_, kind)| kinds.contains(kind));
        let kept: Vec<usize> = kept.map(|(feature, _)| feature).collect();
        let weight = |output, feature| self.sparse.get(output, kept[feature]);
        self.sparse = Weights::new(self.dense.len(), kept.len(), weight);
        self.tables.retain(|table| kinds.contains(&Kind::of(table)));
        self.uses_patterns &= kinds.contains(&Kind::Patterns);
        self.uses_composition &= kinds.contains(&Kind::Composition);
        if !self.uses_composition {
            self.dense.iter_mut().for_each(|weights| weights.fill(0.0));
        }
        if !kinds.contains(&Kind::Sites) {
            self.banks.clear();
        }
    }

    pub fn drop_site_places(&mut self) {
        self.banks.iter_mut().for_each(|bank| bank.places = Default::default());
    }

    /// Leaves in `scratch` each class's score from the `wanted` kinds, without its intercept.
    #[inline(always)]
    pub fn score(&self, row: u32, wanted: impl Fn(Kind) -> bool, scratch: &mut Scratch) {
        let Scratch { strands, dense, sparse, words, traces, scores } = scratch;
        let examples = self.examples();
        examples.read(row, strands);
        dense.clear();
        if self.uses_composition && wanted(Kind::Composition) {
            dense.resize(examples.composition.width(), 0.0);
            zip(&mut *dense, examples.features(row)).for_each(|(x, &f)| *x = f32::from(f) * UNIT);
        }
        sparse.clear();
        for (table, first) in numbered(&self.tables).filter(|(table, _)| wanted(Kind::of(table))) {
            let value = table.value_in(strands, examples.composition.usual_length);
            table.count(strands, first, value, sparse);
        }
        *words = sparse.len();
        if self.uses_patterns && wanted(Kind::Patterns) {
            let first = total_width(&self.tables);
            for &(pattern, value) in &self.candidates.pattern_features[row as usize] {
                sparse.push(first + pattern as usize, value);
            }
        }
        scores.clear();
        scores.resize(examples.classes, 0.0);
        let outputs = &mut scores[weighted(examples.classes)];
        for (score, weights) in zip(&mut *outputs, &self.dense) {
            *score = dot(&weights[..dense.len()], dense);
        }
        self.sparse.score(sparse, outputs);
        traces.resize_with(self.banks.len(), Trace::default);
        for (bank, trace) in zip(&self.banks, traces).filter(|_| wanted(Kind::Sites)) {
            for (class, score) in zip(bank.classes, bank.trace(strands, trace)) {
                scores[class as usize] += score;
            }
        }
    }

    /// The probability of a row's wrong classes. It leaves in `scratch` what [`Self::step`] needs.
    #[inline(always)]
    pub fn error(&self, row: u32, scratch: &mut Scratch) -> f32 {
        self.score(row, |_| true, scratch);
        let scores = &mut scratch.scores;
        zip(&mut *scores, &self.intercepts).for_each(|(score, intercept)| *score += intercept);
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        scores.iter_mut().for_each(|score| *score = (*score - best).max(-MAX_DEFICIT).exp());
        let total: f32 = scores.iter().sum();
        scores.iter_mut().for_each(|score| *score /= -total);
        let own = &mut scores[self.examples().labels[row as usize] as usize];
        *own += 1.0;
        *own
    }

    /// Moves the weights along the gradient of the last row's `error`, by `size` times the rates.
    #[inline(always)]
    pub fn step(&mut self, scratch: &mut Scratch, error: f32, size: f32, rates: Rates) {
        let Scratch { strands, dense, sparse, words, traces, scores: gradient } = scratch;
        for (bank, trace) in zip(&mut self.banks, traces) {
            let steps = each(|lane| size * rates.sites * gradient[bank.classes[lane] as usize]);
            bank.ascend(strands, trace, steps, rates.places);
        }
        let (rate, classes) = (size * rates.features, gradient.len());
        let steps = &mut gradient[weighted(classes)];
        steps.iter_mut().for_each(|step| *step *= rate);
        zip(&mut self.intercepts[weighted(classes)], &*steps).for_each(|(b, step)| *b += step);
        let least = NEGLIGIBLE_ERROR * rate * error / classes as f32;
        for (weights, step) in zip(&mut self.dense, &*steps).filter(|(_, step)| step.abs() > least)
        {
            zip(weights, &*dense).for_each(|(weight, x)| *weight += step * x);
        }
        let relative = rates.patterns / rates.features;
        sparse.values[*words..].iter_mut().for_each(|value| *value *= relative);
        self.sparse.add(sparse, steps);
    }

    /// Multiplies the features' weights by one factor, and the sites' letters by another.
    #[inline(always)]
    pub fn decay(&mut self, factor: f32, site_factor: f32) {
        for weights in &mut self.dense {
            weights.iter_mut().for_each(|weight| *weight *= factor);
        }
        self.sparse.scale(factor);
        for weights in self.banks.iter_mut().flat_map(Bank::weights) {
            *weights = each(|lane| weights[lane] * site_factor);
        }
    }

    /// The model whose scores are `factor` times these.
    pub fn export(self, factor: f64, job: &Job) -> Result<Model> {
        let Candidates { examples, patterns, pattern_scales, .. } = self.candidates;
        // Two classes share the one row of weights between them.
        let shares: Vec<(usize, f64)> = match examples.classes {
            2 => vec![(0, -factor / 2.0), (0, factor / 2.0)],
            classes => (0..classes).map(|class| (class, factor)).collect(),
        };
        let scales = examples.composition.training_scales();
        let dense = shares.iter().flat_map(|&(output, share)| {
            zip(&self.dense[output], &scales).map(move |(&w, scale)| f64::from(w) * scale * share)
        });
        let first_pattern = total_width(&self.tables);
        let sparse = Weights::new(shares.len(), self.sparse.features(), |class, feature| {
            let scale = feature.checked_sub(first_pattern).map_or(1.0, |p| pattern_scales[p]);
            self.sparse.get(shares[class].0, feature) * scale * shares[class].1 as f32
        });
        let sites = self.banks.into_iter().map(|mut bank| {
            let scale =
                |weights: &mut Lanes| *weights = weights.map(|weight| weight * factor as f32);
            bank.weights().for_each(scale);
            bank.places.iter_mut().flatten().for_each(scale);
            bank.sharpness /= factor as f32;
            Sites { usual: [0.0; LANES], consensus: vec![[0; LANES]; bank.width()], bank }
        });
        let copy = |set: &Patterns| set.take(&Vec::from_iter(0..set.letters.len() as u32), job);
        let patterns = patterns.iter().filter(|_| self.uses_patterns).map(copy);
        Ok(Model {
            composition: examples.composition.clone(),
            tables: self.tables,
            patterns: patterns.collect::<Result<_>>()?,
            sites: sites.collect(),
            dense: dense.collect(),
            sparse,
            intercepts: self.intercepts.iter().map(|&nats| f64::from(nats) * factor).collect(),
        })
    }
}

/// The classes that have weights. Of two, the first needs none.
#[inline(always)]
fn weighted(classes: usize) -> Range<usize> {
    usize::from(classes == 2)..classes
}
