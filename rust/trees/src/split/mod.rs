//! The best split of one node on one column.
//!
//! As in RainForest, a split is read off the node's value-by-class counts. Where that table would
//! be mostly empty, as for a continuous column with many classes, the node's codes are sorted.

mod counts;
mod cut;
mod groups;

use crate::columns::{Codes, Column, Members};
use crate::impurity::{Impurity, Weight};
use crate::samples::Sample;
use crate::settings::{Criterion, Settings};
use crate::sort::{self, Sorter};
use crate::tree::Route;
use counts::Counts;
use cut::{Side, Sweep};

/// Gains closer than this are equal, so that rounding does not decide between them.
pub const TIE: f64 = 1e-10;

/// What subtracting weights can leave of their sum, where nothing should be left.
const ROUNDING: f64 = 1e-11;

/// A numeric column is counted rather than sorted while its table stays in the cache, and reading
/// it costs at most so many cells, or levels skipped, per sample.
const MAX_CELLS: usize = 1 << 13;
const CELLS_PER_SAMPLE: usize = 8;
const LEVELS_PER_SAMPLE: usize = 8;

#[derive(Debug, Clone)]
pub enum Rule {
    /// Between these two neighbouring codes of the node.
    Cut { low: u32, high: u32 },
    /// The branch of each category in the node, in ascending order of category.
    Groups(Vec<Route>),
}

#[derive(Debug, Clone)]
pub struct Split {
    pub rule: Rule,
    pub gain: f64,
    /// What splits are compared by: the gain ratio, or else the gain.
    pub merit: f64,
}

pub enum Outcome {
    /// The node has one value at most, and so have its descendants.
    Constant,
    Inadmissible,
    Found(Split),
}

/// The node to be split.
pub struct Node<'a> {
    pub members: Members<'a>,
    /// The weight of each of its classes, and of all.
    pub weights: &'a [f64],
    pub weight: f64,
    /// The number of classes in the whole table.
    pub classes: usize,
    pub settings: &'a Settings,
}

impl Node<'_> {
    /// A split whose branches have `lift` more purity than their known values had together.
    #[inline(always)]
    fn split<W: Weight>(
        &self,
        by: impl Impurity<W>,
        rule: Rule,
        lift: f64,
        branches: &[W],
    ) -> Outcome {
        let gain = lift / self.weight;
        let mut merit = gain;
        if self.settings.criterion == Criterion::GainRatio {
            // Missing values count as one more branch.
            let all = W::of(self.weight);
            let terms = by.terms(branches) + by.term(all - branches.iter().copied().sum());
            merit = lift / -by.purity(all, terms);
        }
        Outcome::Found(Split { rule, gain, merit })
    }

    /// The least weight of a branch, less a margin for rounding.
    fn min_leaf(&self) -> f64 {
        self.settings.min_leaf * (1.0 - 1e-9)
    }
}

/// Searches columns, and keeps its buffers between them.
#[derive(Default)]
pub struct Splitter<W> {
    dense: DenseSplitter<W>,
    codes: Vec<u32>,
    samples: Vec<Sample>,
    rest: Vec<f64>,
}

impl<W: Weight> Splitter<W> {
    #[inline]
    pub fn search(&mut self, by: impl Impurity<W>, node: &Node, column: &Column) -> Outcome {
        let samples = node.members.samples;
        match &column.codes {
            Codes::Narrow(codes) => self.dense.search(by, node, column, codes, samples),
            Codes::Medium(codes) => self.dense.search(by, node, column, codes, samples),
            Codes::Wide(codes) => self.dense.search(by, node, column, codes, samples),
            Codes::Sparse { rows, codes, zero } => {
                if !self.condense(node, rows, codes, *zero) {
                    return Outcome::Constant;
                }
                self.dense.search(by, node, column, &self.codes, &self.samples)
            }
        }
    }

    /// Restates a sparse column as a short dense one, in which all the zeros of a class are one
    /// sample. Returns whether the node has anything but zeros.
    fn condense(&mut self, node: &Node, rows: &[u32], row_codes: &[u32], zero: u32) -> bool {
        let Self { codes, samples, rest, .. } = self;
        codes.clear();
        samples.clear();
        node.members.among(rows, |position, entry| {
            samples.push(Sample { row: codes.len() as u32, ..node.members.samples[position] });
            codes.push(row_codes[entry]);
        });
        if samples.is_empty() {
            return false;
        }
        node.weights.clone_into(rest);
        samples.iter().for_each(|sample| rest[sample.class as usize] -= sample.weight);
        for (class, (&weight, all)) in (0..).zip(rest.iter().zip(node.weights)) {
            if weight > ROUNDING * all {
                samples.push(Sample { row: codes.len() as u32, class, weight });
            }
        }
        codes.push(zero);
        true
    }
}

#[derive(Default)]
struct DenseSplitter<W> {
    counts: Counts<W>,
    sorter: Sorter,
    known: Vec<W>,
    left: Vec<W>,
    sides: Vec<Side<W>>,
}

impl<W: Weight> DenseSplitter<W> {
    fn search<I: Impurity<W>, C: Copy + Into<u32>>(
        &mut self,
        impurity: I,
        node: &Node,
        column: &Column,
        codes: &[C],
        samples: &[Sample],
    ) -> Outcome {
        let Self { counts, sorter, known, left, sides } = self;
        let (levels, classes) = (column.levels as usize, node.weights.len());
        let code = |sample: &Sample| codes[sample.row as usize].into();
        let worth_counting = levels * classes <= MAX_CELLS
            && levels.min(samples.len()) * classes <= CELLS_PER_SAMPLE * samples.len()
            && levels <= LEVELS_PER_SAMPLE * samples.len();
        let is_grouped = column.nominal && levels > 2;

        known.clear();
        known.extend(node.weights.iter().map(|&weight| W::of(weight)));

        if is_grouped || worth_counting {
            counts.fill(column.levels, samples, code, known);
            let outcome = if counts.present().len() < 2 {
                Outcome::Constant
            } else if is_grouped {
                groups::search(impurity, node, counts, known)
            } else {
                Sweep::new(impurity, node, column, known).over_counts(counts, left)
            };
            counts.clear();
            return outcome;
        }

        sorter.keys.clear();
        sorter.keys.extend(samples.iter().enumerate().map(|(at, s)| sort::key(code(s), at)));
        sorter.sort(column.levels);
        let mut keys = &sorter.keys[..];
        while let [before @ .., last] = keys
            && sort::code(*last) == column.levels
        {
            let sample = &samples[sort::position(*last)];
            known[sample.class as usize] -= W::of(sample.weight);
            keys = before;
        }
        if keys.first().map(|&key| sort::code(key)) == keys.last().map(|&key| sort::code(key)) {
            return Outcome::Constant;
        }
        Sweep::new(impurity, node, column, known).over_sorted(keys, samples, sides)
    }
}
