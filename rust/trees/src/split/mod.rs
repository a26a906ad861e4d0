//! The best split of one node on one column.
//!
//! As in RainForest, a split is read off the node's value-by-class counts. Where that table would
//! be mostly empty, as for a continuous column with many classes, the node's codes are sorted.

mod counts;
mod cut;
mod groups;

use counts::Counts;
use cut::{Side, Sweep};

use crate::columns::{Codes, Column, ordered};
use crate::impurity::{Impurity, Weight};
use crate::samples::Sample;
use crate::settings::{Criterion, Settings};
use crate::sort::{self, Sorter};
use crate::sparse::Members;
use crate::tree::{Route, route};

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

impl Rule {
    pub fn branches(&self) -> usize {
        match self {
            Self::Cut { .. } => 2,
            Self::Groups(routes) => {
                routes.iter().map(|r| r.branch as usize + 1).fold(0, usize::max)
            }
        }
    }

    /// The branch of a code that is in the node, and is not that of a missing value.
    #[inline]
    pub fn branch(&self, code: u32) -> u32 {
        match self {
            Self::Cut { low, .. } => (code > *low) as u32,
            Self::Groups(routes) => route(routes, code).expect("each category of a node is routed"),
        }
    }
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
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub members: Members<'a>,
    /// Its entries in each sparse column, if they were found beforehand.
    pub hands: Option<&'a [Vec<u64>]>,
    /// The weight of each of its classes, and of all.
    pub weights: &'a [f64],
    pub weight: f64,
    /// The impurity's terms for `weights`, which the chooser of the impurity fills in.
    pub terms: f64,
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

    /// The least weight of a branch, less a margin for rounding. A minute share of the node is
    /// never enough, because its purity would be all rounding error.
    fn min_leaf(&self) -> f64 {
        (self.settings.min_leaf * (1.0 - 1e-9)).max(1e-8 * self.weight)
    }
}

/// Searches columns, and keeps its buffers between them.
#[derive(Default)]
pub struct Splitter<W> {
    dense: DenseSplitter<W>,
    codes: Vec<u32>,
    samples: Vec<Sample>,
    rest: Vec<f64>,
    right: Vec<W>,
}

impl<W: Weight> Splitter<W> {
    #[inline]
    pub fn search(
        &mut self,
        by: impl Impurity<W>,
        node: &Node,
        columns: &[Column],
        id: u32,
    ) -> Outcome {
        let (samples, column) = (node.members.samples, &columns[id as usize]);
        match &column.codes {
            Codes::Narrow(codes) => self.dense.search(by, node, column, listed(codes), samples),
            Codes::Medium(codes) => self.dense.search(by, node, column, listed(codes), samples),
            Codes::Wide(codes) => self.dense.search(by, node, column, listed(codes), samples),
            Codes::Unranked(cells) => {
                let code = |sample: &Sample| ordered(cells.get(sample.row as usize));
                self.dense.search(by, node, column, code, samples)
            }
            Codes::Sparse { entries, codes, zero } => {
                let sorter = &mut self.dense.sorter;
                sorter.keys.clear();
                if let Some(hands) = node.hands {
                    sorter.keys.extend(&hands[id as usize]);
                } else {
                    let keep = |at, entry: usize| sorter.keys.push(sort::key(codes[entry], at));
                    entries.among(node.members, keep);
                }
                if sorter.keys.is_empty() {
                    return Outcome::Constant;
                }
                if !sorter.keys.is_sorted_by_key(|&key| sort::code(key)) {
                    sorter.sort(column.levels);
                }
                let has_missing = sort::code(sorter.keys[sorter.keys.len() - 1]) == column.levels;
                if *zero > 0 || has_missing || is_grouped(column) {
                    self.condense(node, *zero);
                    return self.dense.search(by, node, column, listed(&self.codes), &self.samples);
                }
                self.right.resize(node.classes, W::default());
                Sweep::new(by, node, column, W::of(node.weight), node.terms)
                    .over_nonzeros(&sorter.keys, &mut self.right)
            }
        }
    }

    /// Restates the sorter's keys and a sparse column's zeros as a short dense column, in which all
    /// the zeros of a class are one sample.
    fn condense(&mut self, node: &Node, zero: u32) {
        let Self { dense, codes, samples, rest, .. } = self;
        codes.clear();
        samples.clear();
        for (row, &key) in (0..).zip(&dense.sorter.keys) {
            samples.push(Sample { row, ..node.members.samples[sort::position(key)] });
            codes.push(sort::code(key));
        }
        node.weights.clone_into(rest);
        samples.iter().for_each(|sample| rest[sample.class as usize] -= sample.weight);
        for (class, (&weight, all)) in (0..).zip(rest.iter().zip(node.weights)) {
            if weight > ROUNDING * all {
                samples.push(Sample { row: codes.len() as u32, class, weight });
            }
        }
        codes.push(zero);
    }
}

/// Looks a sample's code up by its row.
#[inline(always)]
fn listed<C: Copy + Into<u32>>(codes: &[C]) -> impl Fn(&Sample) -> u32 {
    |sample| codes[sample.row as usize].into()
}

/// Whether a column is split into groups of categories. One of two categories is cut, like a number.
fn is_grouped(column: &Column) -> bool {
    column.nominal && column.levels > 2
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
    fn search<I: Impurity<W>>(
        &mut self,
        impurity: I,
        node: &Node,
        column: &Column,
        code: impl Fn(&Sample) -> u32,
        samples: &[Sample],
    ) -> Outcome {
        let Self { counts, sorter, known, left, sides } = self;
        let (levels, classes) = (column.levels as usize, node.weights.len());
        let worth_counting = levels * classes <= MAX_CELLS
            && levels.min(samples.len()) * classes <= CELLS_PER_SAMPLE * samples.len()
            && levels <= LEVELS_PER_SAMPLE * samples.len();
        let sweep = |known: &[W]| {
            Sweep::new(impurity, node, column, known.iter().copied().sum(), impurity.terms(known))
        };

        known.clear();
        known.extend(node.weights.iter().map(|&weight| W::of(weight)));

        if is_grouped(column) || worth_counting {
            counts.fill(column.levels, samples, code, known);
            let outcome = if counts.present().len() < 2 {
                Outcome::Constant
            } else if is_grouped(column) {
                groups::search(impurity, node, counts, known)
            } else {
                sweep(known).over_counts(counts, known, left)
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
        sweep(known).over_sorted(keys, samples, known, sides)
    }
}
