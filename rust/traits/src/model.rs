//! The fitted model, and each class's score under it.

use std::iter::zip;

use motifier_patterns::Ragged;
use motifier_patterns::gap::Tuples;
use motifier_runtime::{Job, Result, ensure, vectorized};

use crate::composition::{Composition, dot};
use crate::contrast::{Matcher, Patterns};
use crate::sites::{Bank, LANES, Lanes, Trace};
use crate::strands::Strands;
use crate::words::{Cells, Table, numbered};

/// The words of a long sequence are looked up this many at a time.
const BLOCK: usize = 4096;

/// A bank, and what its sites look like in training.
#[derive(Debug)]
pub struct Sites {
    pub bank: Bank,
    /// Each site's mean score.
    pub usual: Lanes,
    /// By column, the set of letters that each site mostly has there, as bits; none if it varies.
    pub consensus: Vec<[u32; LANES]>,
}

/// Scores are in bits.
#[derive(Debug)]
pub struct Model {
    pub composition: Composition,
    pub tables: Vec<Table>,
    pub patterns: Vec<Patterns>,
    pub sites: Vec<Sites>,
    /// The weights of the composition's features, by class.
    pub dense: Vec<f64>,
    /// Those of the tables' features and then the patterns, by class.
    pub sparse: Vec<f32>,
    pub intercepts: Vec<f64>,
}

impl Model {
    /// Refuses parts that do not fit each other.
    pub fn check(self) -> Result<Self> {
        let fits = |Sites { bank, consensus, .. }: &Sites| {
            bank.classes.iter().all(|&class| (class as usize) < self.classes())
                && bank.width() > 0
                && consensus.len() == bank.width()
        };
        ensure!(
            self.classes() > 0
                && self.dense.len() == self.classes() * self.composition.width()
                && self.sparse.len() == self.classes() * self.sparse_width()
                && self.sparse_width() <= u32::MAX as usize
                && self.sites.iter().all(fits),
            "the model's weights are damaged"
        );
        Ok(self)
    }

    pub fn classes(&self) -> usize {
        self.intercepts.len()
    }

    pub fn first_pattern(&self) -> usize {
        self.tables.iter().map(Table::width).sum()
    }

    pub fn sparse_width(&self) -> usize {
        self.first_pattern() + self.patterns.iter().map(|set| set.letters.len()).sum::<usize>()
    }

    pub fn dense_weights(&self, class: usize) -> &[f64] {
        &self.dense[class * self.composition.width()..][..self.composition.width()]
    }

    pub fn sparse_weights(&self, class: usize) -> &[f32] {
        let width = self.sparse.len() / self.classes();
        &self.sparse[class * width..][..width]
    }

    /// Each sequence's score for each class, and then how unusual its composition is.
    pub fn scores(&self, sequences: &Ragged<u8>, job: &Job) -> Result<Ragged<f64>> {
        job.begin("Classifying", sequences.len());
        let tuples = tuples(&self.patterns, sequences)?;
        let scratch = || {
            let matchers = matchers(&self.patterns, &tuples, self.composition.usual_length);
            (vec![0.0; self.composition.width()], matchers, <(Strands, Cells, Trace)>::default())
        };
        let first_pattern = self.first_pattern();
        Ragged::build(sequences.len(), job, scratch, |scratch, row, table| {
            let (features, matchers, (strands, cells, trace)) = scratch;
            let from = table.len();
            table.extend_from_slice(&self.intercepts);
            let scores = &mut table[from..];
            let oddness = vectorized!({
                let oddness = self.composition.measure(&sequences[row], features);
                for (class, score) in scores.iter_mut().enumerate() {
                    *score += dot(self.dense_weights(class), features);
                }
                strands.read(&sequences[row], self.composition.words.both_strands);
                self.add_words(strands, cells, scores);
                for Sites { bank, .. } in &self.sites {
                    for (class, score) in zip(bank.classes, bank.score(strands, trace)) {
                        scores[class as usize] += f64::from(score);
                    }
                }
                oddness
            });
            pattern_features(matchers, strands, job, |pattern, value| {
                cells.push((first_pattern + pattern) as u32, value);
            })?;
            self.add_cells(cells, scores);
            table.push(oddness);
            Ok(())
        })
    }

    #[inline(always)]
    fn add_words(&self, strands: &Strands, cells: &mut Cells, scores: &mut [f64]) {
        for (table, first) in numbered(&self.tables) {
            let value = table.value_in(strands, self.composition.usual_length);
            let starts = table.starts(strands.length());
            for strand in strands.iter() {
                for start in starts.clone().step_by(BLOCK) {
                    table.fill(
                        strand,
                        start..starts.end.min(start + BLOCK),
                        first as u32,
                        value,
                        cells,
                    );
                    if cells.len() >= BLOCK {
                        self.add_cells(cells, scores);
                    }
                }
            }
        }
    }

    /// Adds some cells to the scores, and clears them.
    #[inline(always)]
    fn add_cells(&self, cells: &mut Cells, scores: &mut [f64]) {
        for (class, score) in scores.iter_mut().enumerate() {
            *score += f64::from(cells.dot(self.sparse_weights(class)));
        }
        cells.clear();
    }
}

pub(crate) fn tuples(patterns: &[Patterns], sequences: &Ragged<u8>) -> Result<Vec<Tuples>> {
    patterns.iter().map(|set| set.tuples(sequences)).collect()
}

pub(crate) fn matchers<'a>(
    patterns: &'a [Patterns],
    tuples: &'a [Tuples],
    usual_length: f64,
) -> Vec<Matcher<'a>> {
    zip(patterns, tuples).map(|(set, tuples)| set.matcher(tuples, usual_length)).collect()
}

/// Visits the patterns that a sequence holds, numbered through all sets, with their features.
pub(crate) fn pattern_features(
    matchers: &mut [Matcher],
    strands: &Strands,
    job: &Job,
    mut visit: impl FnMut(usize, f32),
) -> Result<()> {
    let mut first = 0;
    for matcher in matchers {
        matcher.features(strands, job, |pattern, value| visit(first + pattern, value))?;
        first += matcher.patterns.letters.len();
    }
    Ok(())
}
