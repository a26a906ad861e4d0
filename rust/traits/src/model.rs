//! The fitted model, and each class's score under it.

use std::iter::zip;

use motifier_patterns::Ragged;
use motifier_runtime::{Job, Result, ensure, vectorized};

use crate::composition::Composition;
use crate::contrast::{self, Matchers, Patterns};
use crate::sites::{Bank, LANES, Lanes, Trace};
use crate::sparse::{Features, Weights};
use crate::strands::Strands;
use crate::sums::dot;
use crate::words::{Table, numbered, total_width};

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
    /// Those of the tables' features and then the patterns.
    pub sparse: Weights,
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
                && self.sparse.features() == self.first_pattern() + contrast::count(&self.patterns)
                && self.sparse.features() <= u32::MAX as usize
                && self.sites.iter().all(fits),
            "the model's weights are damaged"
        );
        Ok(self)
    }

    pub fn classes(&self) -> usize {
        self.intercepts.len()
    }

    pub fn first_pattern(&self) -> usize {
        total_width(&self.tables)
    }

    pub fn dense_weights(&self, class: usize) -> &[f64] {
        &self.dense[class * self.composition.width()..][..self.composition.width()]
    }

    /// Each sequence's score for each class, and then its [distance](Composition::measure).
    pub fn scores(&self, sequences: &Ragged<u8>, job: &Job) -> Result<Ragged<f64>> {
        job.begin("Classifying", sequences.len());
        let tuples = contrast::tuples(&self.patterns, sequences)?;
        let scratch = || {
            let matchers = Matchers::new(&self.patterns, &tuples, self.composition.usual_length);
            (vec![0.0; self.composition.width()], matchers, <(Strands, Features, Trace)>::default())
        };
        let first_pattern = self.first_pattern();
        Ragged::build(sequences.len(), job, scratch, |scratch, row, table| {
            let (dense, matchers, (strands, sparse, trace)) = scratch;
            let from = table.len();
            table.extend_from_slice(&self.intercepts);
            let scores = &mut table[from..];
            let distance = vectorized!({
                let distance = self.composition.measure(&sequences[row], dense);
                for (class, score) in scores.iter_mut().enumerate() {
                    *score += dot(self.dense_weights(class), dense);
                }
                strands.read(&sequences[row], self.composition.words.both_strands);
                self.add_words(strands, sparse, scores);
                for Sites { bank, .. } in &self.sites {
                    for (class, score) in zip(bank.classes, bank.score(strands, trace)) {
                        scores[class as usize] += f64::from(score);
                    }
                }
                distance
            });
            matchers.features(strands, job, |pattern, value| {
                sparse.push(first_pattern + pattern, value);
            })?;
            vectorized!(self.flush(sparse, scores));
            table.push(distance);
            Ok(())
        })
    }

    #[inline(always)]
    fn add_words(&self, strands: &Strands, features: &mut Features, scores: &mut [f64]) {
        for (table, first) in numbered(&self.tables) {
            let value = table.value_in(strands, self.composition.usual_length);
            let starts = table.starts(strands.length());
            for strand in strands.iter() {
                for start in starts.clone().step_by(BLOCK) {
                    let block = start..starts.end.min(start + BLOCK);
                    table.count_at(strand, block, first, value, features);
                    if features.len() >= BLOCK {
                        self.flush(features, scores);
                    }
                }
            }
        }
    }

    /// Adds some features to the scores, and clears them.
    #[inline(always)]
    fn flush(&self, features: &mut Features, scores: &mut [f64]) {
        self.sparse.score(features, scores);
        features.clear();
    }
}
