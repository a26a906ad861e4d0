//! A column's log-likelihood under every node, as a change from that of a reference cell.
//!
//! The reference is 0 wherever that is safe. A row's score is then a constant plus one term for
//! each cell that is not 0, which in a table of signatures is a handful.

use std::f64::consts::TAU;

use crate::moments::Moments;
use crate::{Coding, Tree};

/// The weight, in rows, with which estimates are drawn towards those of all classes together.
const PRIOR_WEIGHT: f64 = 0.25;
/// A normal column is measured from its mean if 0 is more standard deviations away than this.
const FAR: f64 = 100.0;
/// No cell counts as more standard deviations out than this, so that scores stay finite.
const FARTHEST: f64 = 1e9;

/// How a value's probability within a class is estimated from its count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Smoothing {
    /// Its frequency, drawn a little towards its frequency in all classes.
    Prior,
    /// Its frequency or, if that is 0, one over the number of training rows.
    Zeros,
    /// One is added to every count.
    Laplace,
}

/// One column of a model.
#[derive(Debug)]
pub(crate) struct Term {
    /// The log-likelihood of the reference cell.
    pub reference: Vec<f64>,
    change: Change,
}

#[derive(Debug)]
enum Change {
    /// Slots by nodes. `zero` is the slot of the reference cell.
    Counted { coding: Coding, zero: Option<usize>, changes: Vec<f64> },
    /// A parabola for each node, in the distance from `origin` over `scale`.
    Normal { origin: f64, scale: f64, linear: Vec<f64>, quadratic: Vec<f64> },
    /// The column never varied.
    None,
}

impl Term {
    /// Estimates from a block that is rolled up the tree, of a table of `rows` rows.
    pub fn new(
        coding: Coding,
        block: Vec<f64>,
        tree: &Tree,
        rows: f64,
        smoothing: Smoothing,
    ) -> Self {
        match coding {
            Coding::Normal => Self::normal(&block, tree),
            _ => Self::counted(coding, block, tree, rows, smoothing),
        }
    }

    fn counted(
        coding: Coding,
        mut block: Vec<f64>,
        tree: &Tree,
        rows: f64,
        smoothing: Smoothing,
    ) -> Self {
        let (nodes, values) = (tree.nodes(), coding.slots() as f64);
        let mut known = vec![0.0; nodes];
        block.chunks(nodes).for_each(|counts| add_scaled(&mut known, counts, 1.0));
        let overall = |counts: &[f64]| tree.children(None).iter().map(|&top| counts[top]).sum();
        let all_known: f64 = overall(&known);
        let floor = -rows.max(2.0).ln();

        for counts in block.chunks_mut(nodes) {
            let frequency = overall(counts) / all_known;
            let unseen = frequency.is_nan() || frequency == 0.0;
            for (count, &known) in counts.iter_mut().zip(&known) {
                *count = match smoothing {
                    Smoothing::Laplace => ((*count + 1.0) / (known + values)).ln(),
                    // A value that no class had says nothing, like a missing one.
                    _ if unseen => 0.0,
                    Smoothing::Prior => {
                        ((*count + PRIOR_WEIGHT * frequency) / (known + PRIOR_WEIGHT)).ln()
                    }
                    Smoothing::Zeros if known == 0.0 => frequency.ln(),
                    Smoothing::Zeros if *count == 0.0 => floor,
                    Smoothing::Zeros if *count == known => 0.0,
                    Smoothing::Zeros => (*count / known).ln(),
                };
            }
        }
        let zero = coding.slot(0.0);
        let reference = zero.map_or(vec![0.0; nodes], |zero| block[zero * nodes..][..nodes].into());
        block.chunks_mut(nodes).for_each(|changes| add_scaled(changes, &reference, -1.0));
        Self { reference, change: Change::Counted { coding, zero, changes: block } }
    }

    fn normal(block: &[f64], tree: &Tree) -> Self {
        let tops = tree.children(None).iter().map(|&top| Moments::read(block, top));
        let all = tops.fold(Moments::default(), Moments::plus);
        let scale = (all.scatter / all.weight).sqrt();
        let mut reference = vec![0.0; tree.nodes()];
        if !scale.is_normal() {
            return Self { reference, change: Change::None };
        }
        let origin = if all.mean.abs() > FAR * scale { all.mean } else { 0.0 };
        let (mut linear, mut quadratic) = (reference.clone(), reference.clone());
        for node in 0..tree.nodes() {
            let own = Moments::read(block, node);
            let mean = (if own.weight > 0.0 { own.mean } else { all.mean } - origin) / scale;
            // The prior keeps a class whose cells are all equal from ruling every other value out.
            let variance =
                (own.scatter / scale / scale + PRIOR_WEIGHT) / (own.weight + PRIOR_WEIGHT);
            reference[node] = -0.5 * (mean * mean / variance + (TAU * variance).ln()) - scale.ln();
            linear[node] = mean / variance;
            quadratic[node] = -0.5 / variance;
        }
        Self { reference, change: Change::Normal { origin, scale, linear, quadratic } }
    }

    /// Whether the reference cell is 0, so that [`Self::add`] can be skipped for that.
    pub fn starts_at_zero(&self) -> bool {
        !matches!(self.change, Change::Normal { origin, .. } if origin != 0.0)
    }

    /// Adds to each node's score the log-likelihood of `cell` less that of the reference cell.
    #[inline(always)]
    pub fn add(&self, cell: f64, scores: &mut [f64]) {
        match &self.change {
            Change::Counted { coding, zero, changes } => match coding.slot(cell) {
                slot if slot == *zero => {}
                Some(slot) => add_scaled(scores, &changes[slot * scores.len()..], 1.0),
                None => add_scaled(scores, &self.reference, -1.0),
            },
            Change::Normal { .. } if cell.is_nan() => add_scaled(scores, &self.reference, -1.0),
            Change::Normal { origin, scale, linear, quadratic } => {
                let z = standardised(cell, *origin, *scale);
                for ((score, linear), quadratic) in scores.iter_mut().zip(linear).zip(quadratic) {
                    *score += z * (linear + z * quadratic);
                }
            }
            Change::None => {}
        }
    }

    /// Does what [`Self::add`] does for several cells, given `scores` as nodes by cells. The cells
    /// are overwritten.
    #[inline(always)]
    pub fn add_column(&self, cells: &mut [f64], scores: &mut [f64]) {
        let nodes = self.reference.len();
        let by_node = scores.chunks_exact_mut(cells.len()).zip(&self.reference).enumerate();
        match &self.change {
            Change::Counted { coding: Coding::Binned(cuts), changes, .. } if cuts.len() == 1 => {
                for (node, (scores, reference)) in by_node {
                    let (cut, low, high) = (cuts[0], changes[node], changes[nodes + node]);
                    add_each(scores, cells, -reference, |cell| if cell > cut { high } else { low });
                }
            }
            Change::Counted { coding, changes, .. } => {
                let start = |&cell| coding.slot(cell).map_or(changes.len(), |slot| slot * nodes);
                let starts: Vec<usize> = cells.iter().map(start).collect();
                for (node, (scores, reference)) in by_node {
                    for (score, start) in scores.iter_mut().zip(&starts) {
                        *score += changes.get(start + node).map_or(-reference, |&change| change);
                    }
                }
            }
            Change::Normal { origin, scale, linear, quadratic } => {
                cells.iter_mut().for_each(|cell| *cell = standardised(*cell, *origin, *scale));
                for (node, (scores, reference)) in by_node {
                    let (linear, quadratic) = (linear[node], quadratic[node]);
                    add_each(scores, cells, -reference, |z| z * (linear + z * quadratic));
                }
            }
            Change::None => {}
        }
    }
}

#[inline(always)]
fn standardised(cell: f64, origin: f64, scale: f64) -> f64 {
    ((cell - origin) / scale).clamp(-FARTHEST, FARTHEST)
}

/// Adds to each score the `change` for its cell or, if that is not known, `missing`.
#[inline(always)]
fn add_each(scores: &mut [f64], cells: &[f64], missing: f64, change: impl Fn(f64) -> f64) {
    for (score, &cell) in scores.iter_mut().zip(cells) {
        let change = change(cell);
        *score += if cell.is_nan() { missing } else { change };
    }
}

#[inline(always)]
pub(crate) fn add_scaled(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
