//! Multinomial logistic regression over all kinds of evidence, by stochastic gradient descent.
//!
//! Most sequences are soon classified with ease, and teach little. They are visited and learnt
//! from only now and then, and count for more when they are, which keeps the gradient unbiased.

use std::iter::{repeat, repeat_n, zip};
use std::ops::Range;

use motifier_patterns::Ragged;
use motifier_runtime::simd::each;
use motifier_runtime::{Job, Result, vectorized};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::examples::{Examples, UNIT};
use crate::sites::{Bank, Trace};
use crate::strands::Strands;
use crate::tuning::Tuning;
use crate::words::{Cells, Table, numbered};

/// The first step of the features' weights. A greater one learns sooner, with more noise.
const RATE: f32 = 0.15;

/// A sequence whose error was below this is visited in proportion to it, down to a least share of
/// the passes. Below the small error, it is learnt from in proportion. Greater errors save time, and
/// add noise.
const EASY_ERROR: f32 = 0.03;
const LEAST_VISITED: f32 = 0.2;
const SMALL_ERROR: f32 = 0.1;

/// Fewer rows than this are trained for as many steps, with the sites' penalty per step, as this.
pub const FEW_ROWS: f32 = 1500.0;

/// The weights shrink once in this many steps, which spreads the cost of touching them all.
const SHRINK_EVERY: usize = 256;

/// What held-out sequences may show to be of no use, in the order in which they are questioned.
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

/// A model in training. Scores are in nats.
#[derive(Clone)]
pub struct Learner<'a> {
    pub examples: &'a Examples<'a>,
    pub uses_composition: bool,
    pub tables: Vec<Table>,
    /// Each sequence's features of the mined patterns, and how many those are.
    pub patterns: Option<(&'a Ragged<(u32, f32)>, usize)>,
    /// The share of the usual step by which the patterns' weights move.
    pub pattern_pace: f32,
    pub banks: Vec<Bank>,
    /// For each of [`Self::weighted`], the weights of the composition.
    pub dense: Vec<Vec<f32>>,
    /// Likewise those of the tables and then the patterns.
    pub sparse: Vec<Vec<f32>>,
    pub intercepts: Vec<f32>,
}

#[derive(Default)]
pub struct Scratch {
    strands: Strands,
    dense: Vec<f32>,
    cells: Cells,
    /// How many of the cells are words. The patterns follow.
    words: usize,
    traces: Vec<Trace>,
    pub scores: Vec<f32>,
}

impl<'a> Learner<'a> {
    /// Starts again from the classes' shares among some rows, and from the banks as they are.
    pub fn reset(&mut self, rows: &[u32]) {
        let (examples, outputs) = (self.examples, self.weighted().len());
        let width = self.first_pattern() + self.patterns.map_or(0, |(_, count)| count);
        self.dense = vec![vec![0.0; examples.composition.width()]; outputs];
        self.sparse = vec![vec![0.0; width]; outputs];
        let mut sizes = vec![1.0f32; examples.classes];
        rows.iter().for_each(|&row| sizes[examples.labels[row as usize] as usize] += 1.0);
        self.intercepts = sizes.iter().map(|size| (size / rows.len().max(1) as f32).ln()).collect();
    }

    /// The classes that have weights. Of two, the first needs none.
    pub fn weighted(&self) -> Range<usize> {
        usize::from(self.examples.classes == 2)..self.examples.classes
    }

    pub fn first_pattern(&self) -> usize {
        self.tables.iter().map(Table::width).sum()
    }

    pub fn has(&self, kind: Kind) -> bool {
        match kind {
            Kind::SpacedWords | Kind::PlacedWords => {
                self.tables.iter().any(|t| Kind::of(t) == kind)
            }
            Kind::Composition => self.uses_composition,
            Kind::Patterns => self.patterns.is_some(),
            Kind::Sites => !self.banks.is_empty(),
        }
    }

    /// Leaves out a kind of evidence, and its weights.
    pub fn drop(&mut self, kind: Kind) {
        let words = self.tables.iter().flat_map(|table| repeat_n(Kind::of(table), table.width()));
        let kinds = words.chain(repeat(Kind::Patterns));
        for weights in &mut self.sparse {
            let mut kinds = kinds.clone();
            weights.retain(|_| kinds.next() != Some(kind));
        }
        match kind {
            Kind::SpacedWords | Kind::PlacedWords => self.tables.retain(|t| Kind::of(t) != kind),
            Kind::Composition => {
                self.uses_composition = false;
                self.dense.iter_mut().for_each(|weights| weights.fill(0.0));
            }
            Kind::Patterns => self.patterns = None,
            Kind::Sites => self.banks.clear(),
        }
    }

    pub fn drop_site_places(&mut self) {
        self.banks.iter_mut().for_each(|bank| bank.places = Default::default());
    }

    /// Leaves in `scratch` each class's score from the `wanted` kinds, without its intercept.
    #[inline(always)]
    pub fn score(&self, row: u32, wanted: impl Fn(Kind) -> bool, scratch: &mut Scratch) {
        let Scratch { strands, dense, cells, words, traces, scores } = scratch;
        self.examples.read(row, strands);
        dense.clear();
        if self.uses_composition && wanted(Kind::Composition) {
            dense.resize(self.examples.composition.width(), 0.0);
            zip(&mut *dense, self.examples.features(row))
                .for_each(|(x, &f)| *x = f32::from(f) * UNIT);
        }
        cells.clear();
        for (table, first) in numbered(&self.tables).filter(|(table, _)| wanted(Kind::of(table))) {
            let value = table.value_in(strands, self.examples.composition.usual_length);
            for strand in strands.iter() {
                table.fill(strand, table.starts(strand.len()), first as u32, value, cells);
            }
        }
        *words = cells.len();
        if let Some((patterns, _)) = self.patterns.filter(|_| wanted(Kind::Patterns)) {
            let first = self.first_pattern() as u32;
            patterns[row as usize]
                .iter()
                .for_each(|&(column, value)| cells.push(first + column, value));
        }
        scores.clear();
        scores.resize(self.examples.classes, 0.0);
        for (output, score) in scores[self.weighted()].iter_mut().enumerate() {
            *score =
                dot(&self.dense[output][..dense.len()], dense) + cells.dot(&self.sparse[output]);
        }
        traces.resize_with(self.banks.len(), Trace::default);
        for (bank, trace) in zip(&self.banks, traces).filter(|_| wanted(Kind::Sites)) {
            for (class, score) in zip(bank.classes, bank.trace(strands, trace)) {
                scores[class as usize] += score;
            }
        }
    }

    /// Makes some passes over `rows`, with steps that fall from `pace` times the full size to none.
    ///
    /// `penalty` is that on half the squared weights, against the loss summed over the rows.
    pub fn descend(
        &mut self,
        rows: &[u32],
        passes: usize,
        pace: f32,
        penalty: f32,
        rng: &mut impl Rng,
        job: &Job,
    ) -> Result<()> {
        let (mut scratch, steps) = (Scratch::default(), passes * rows.len());
        // Each row, and its error when it was last visited.
        let mut order: Vec<(u32, f32)> = rows.iter().map(|&row| (row, 1.0)).collect();
        let (mut step, mut travelled) = (0, 0.0);
        let Tuning { site_rate, place_rate, site_penalty, .. } =
            Tuning::of(self.examples.alphabet());
        // In full, the penalty would erase a site faster than a few rows can grow it.
        let site_penalty = site_penalty * (rows.len() as f32 / FEW_ROWS).min(1.0);
        for _ in 0..passes {
            order.shuffle(rng);
            for (row, error) in &mut order {
                job.check()?;
                let pace = pace * (1.0 - step as f32 / steps as f32);
                (step, travelled) = (step + 1, travelled + pace / rows.len() as f32);
                if step % SHRINK_EVERY == 0 || step % rows.len() == 0 {
                    let factor = |rate: f32| (-rate * penalty * travelled).exp();
                    vectorized!(self.shrink(factor(RATE), factor(site_rate * site_penalty)));
                    travelled = 0.0;
                }
                let visited = (*error / EASY_ERROR).clamp(LEAST_VISITED, 1.0);
                if rng.random::<f32>() >= visited {
                    continue;
                }
                *error = vectorized!(self.errors(*row, &mut scratch));
                let learnt = (*error / visited / SMALL_ERROR).min(1.0);
                if rng.random::<f32>() < learnt {
                    // A sequence that was thought easy must not throw the weights far.
                    let pace = pace * (1.0 / visited / learnt).min(1.0 / *error);
                    vectorized!(self.learn(
                        &mut scratch,
                        pace * RATE,
                        pace * site_rate,
                        place_rate
                    ));
                }
            }
            job.advance(rows.len())?;
        }
        Ok(())
    }

    /// Scores a row, and turns the scores into the slopes of its log-likelihood. Returns the
    /// probability of the wrong classes.
    #[inline(always)]
    fn errors(&self, row: u32, scratch: &mut Scratch) -> f32 {
        self.score(row, |_| true, scratch);
        let scores = &mut scratch.scores;
        zip(&mut *scores, &self.intercepts).for_each(|(score, intercept)| *score += intercept);
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        scores.iter_mut().for_each(|score| *score = (*score - best).max(-30.0).exp());
        let total: f32 = scores.iter().sum();
        scores.iter_mut().for_each(|score| *score /= -total);
        let own = &mut scores[self.examples.labels[row as usize] as usize];
        *own += 1.0;
        *own
    }

    #[inline(always)]
    fn learn(&mut self, scratch: &mut Scratch, rate: f32, site_rate: f32, place_rate: f32) {
        let Scratch { strands, dense, cells, words, traces, scores: slopes } = scratch;
        cells.values[*words..].iter_mut().for_each(|value| *value *= self.pattern_pace);
        for (output, class) in self.weighted().enumerate() {
            let step = rate * slopes[class];
            self.intercepts[class] += step;
            zip(&mut self.dense[output], &*dense).for_each(|(weight, x)| *weight += step * x);
            let weights = &mut self.sparse[output][..];
            cells.iter().for_each(|(column, value)| weights[column] += step * value);
        }
        for (bank, trace) in zip(&mut self.banks, traces) {
            let steps = each(|lane| site_rate * slopes[bank.classes[lane] as usize]);
            bank.ascend(strands, trace, steps, place_rate);
        }
    }

    #[inline(always)]
    fn shrink(&mut self, factor: f32, site_factor: f32) {
        for weights in self.dense.iter_mut().chain(&mut self.sparse) {
            weights.iter_mut().for_each(|weight| *weight *= factor);
        }
        for weights in self.banks.iter_mut().flat_map(Bank::weights) {
            *weights = each(|lane| weights[lane] * site_factor);
        }
    }
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    const SUMS: usize = 32;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<SUMS>(), b.as_chunks::<SUMS>());
    let mut sums = [0.0; SUMS];
    for (a, b) in zip(a, b) {
        sums = each(|lane| sums[lane] + a[lane] * b[lane]);
    }
    zip(&mut sums, zip(a_rest, b_rest)).for_each(|(sum, (a, b))| *sum += a * b);
    sums.iter().sum()
}
