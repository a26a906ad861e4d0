//! Naive Bayes over the nodes of a tree (Silla and Freitas, 2009).
//!
//! The global model and the top-down one share their estimates, since the examples that train a
//! child in its parent's local classifier are those of the child's subtree.

use std::hint::select_unpredictable;
use std::iter::repeat_n;
use std::ops::Range;

use motifier_runtime::{Job, Result, ensure, vectorized};
use motifier_table::{Dense, Table};
use rayon::prelude::*;

use crate::ones::Ones;
use crate::terms::{Term, add_scaled};
use crate::{CountTable, Smoothing, Tree};

/// The scores that a thread works on at a time, which should stay in its cache.
const BLOCK_SCORES: usize = 1 << 14;
const MAX_BLOCK_ROWS: usize = 128;
/// Up to this many nodes, a vector of them is too short to pay for handling cells one by one.
const FEW_NODES: usize = 32;
/// A probability this far below the largest, in natural logarithms, rounds to 0.
const UNDERFLOW: f64 = -700.0;

/// How a node is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    /// The highest posterior among all nodes (equation 2).
    Global,
    /// The highest posterior times usefulness (equation 3).
    Useful,
    /// The best child at each level, until posterior times usefulness would fall.
    TopDown,
}

/// A model ready to score rows.
#[derive(Debug)]
pub struct NaiveBayes {
    tree: Tree,
    decision: Decision,
    terms: Vec<Term>,
    /// The terms again, for rows of zeros and ones.
    ones: Option<Ones>,
    /// The columns whose zeros cannot be skipped.
    off_zero: Vec<usize>,
    /// Each node's log prior plus the log-likelihood of every reference cell.
    base: Vec<f64>,
    usefulness: Vec<f64>,
    /// The share of each node's examples that belong to none of its children.
    own_share: Vec<f64>,
}

impl NaiveBayes {
    /// Estimates a model from the counts of each node's own examples.
    pub fn new(
        mut counts: CountTable,
        tree: Tree,
        smoothing: Smoothing,
        decision: Decision,
        job: &Job,
    ) -> Result<Self> {
        let own = counts.totals.clone();
        let rows: f64 = own.iter().sum();
        ensure!(rows > 0.0 && rows.is_finite(), "the count table holds no examples");
        counts.roll_up(&tree)?;
        let CountTable { totals, codings, blocks } = counts;
        let terms = codings.into_par_iter().zip(blocks).map(|(coding, block)| {
            job.check().map(|()| Term::new(coding, block, &tree, rows, smoothing))
        });
        let terms: Vec<_> = terms.collect::<Result<_>>()?;

        let usefulness = tree.usefulness();
        let mut base: Vec<_> = totals.iter().map(|total| (total / rows).ln()).collect();
        terms.iter().for_each(|term| add_scaled(&mut base, &term.reference, 1.0));
        if decision == Decision::Useful {
            let logarithms = usefulness.iter().map(|useful| useful.ln().max(f64::MIN / 2.0));
            base.iter_mut().zip(logarithms).for_each(|(base, useful)| *base += useful);
        }
        let off_zero = (0..terms.len()).filter(|&column| !terms[column].starts_at_zero()).collect();
        let own_share = own.iter().zip(totals).map(|(own, all)| (own / all).min(1.0)).collect();
        let ones = Ones::new(&terms, tree.nodes());
        Ok(Self { tree, decision, terms, ones, off_zero, base, usefulness, own_share })
    }

    pub fn nodes(&self) -> usize {
        self.tree.nodes()
    }

    /// Each node's probability: rows by nodes.
    pub fn probabilities(&self, table: Table, job: &Job) -> Result<Vec<f64>> {
        self.map_rows(table, self.nodes(), job, |scores, out| {
            self.normalize(scores);
            out.copy_from_slice(scores);
        })
    }

    /// The chosen node of each row.
    pub fn predict(&self, table: Table, job: &Job) -> Result<Vec<u32>> {
        self.map_rows(table, 1, job, |scores, out| out[0] = self.choose(scores) as u32)
    }

    /// For each row, the chosen node and the next most probable, `top` in all, each with the
    /// probability of its subtree.
    pub fn rank(&self, table: Table, top: usize, job: &Job) -> Result<Vec<(u32, f64)>> {
        ensure!((1..=self.nodes()).contains(&top), "top must be from 1 to {}", self.nodes());
        self.map_rows(table, top, job, |scores, out| {
            let mut ranked = vec![self.choose(scores)];
            self.normalize(scores);
            if top > 1 {
                let mut others: Vec<_> = (0..self.nodes()).filter(|&n| n != ranked[0]).collect();
                let order = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
                others.select_nth_unstable_by(top - 2, order);
                others[..top - 1].sort_unstable_by(order);
                ranked.extend(&others[..top - 1]);
            }
            self.tree.roll_up(scores);
            for (out, node) in out.iter_mut().zip(ranked) {
                *out = (node as u32, scores[node].min(1.0));
            }
        })
    }

    /// For each cell of a row, its log-likelihood under one node less that under a rival.
    pub fn log_likelihood_ratios(
        &self,
        row: &[f64],
        node: usize,
        rival: usize,
    ) -> Result<Vec<f64>> {
        ensure!(node.max(rival) < self.nodes(), "the model has no such class");
        let ratio = |(term, &cell): (&Term, &f64)| {
            if cell == 0.0 && term.starts_at_zero() {
                return term.reference[node] - term.reference[rival];
            }
            let mut scores = term.reference.clone();
            term.add(cell, &mut scores);
            scores[node] - scores[rival]
        };
        Ok(self.terms.iter().zip(row).map(ratio).collect())
    }

    /// Calls `finish` with each row's joint log-probabilities and its `width` places of the result.
    fn map_rows<T: Clone + Default + Send>(
        &self,
        table: Table,
        width: usize,
        job: &Job,
        finish: impl Fn(&mut [f64], &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        ensure!(table.columns() == self.terms.len(), "the table does not fit the model");
        let nodes = self.nodes();
        let block_rows = (BLOCK_SCORES / nodes).clamp(1, MAX_BLOCK_ROWS);
        let mut result = vec![T::default(); table.rows() * width];
        job.begin("Classifying", table.rows());
        result.par_chunks_mut(block_rows * width).enumerate().try_for_each(|(block, out)| {
            let rows = block * block_rows..block * block_rows + out.len() / width;
            let mut scores = self.score(table, rows.clone());
            scores.chunks_mut(nodes).zip(out.chunks_mut(width)).for_each(|(s, out)| finish(s, out));
            job.advance(rows.len())
        })?;
        Ok(result)
    }

    /// The joint log-probabilities of some rows, as rows by nodes.
    fn score(&self, table: Table, rows: Range<usize>) -> Vec<f64> {
        let listed =
            self.ones.as_ref().and_then(|ones| ones.score(table, rows.clone(), &self.base));
        listed.unwrap_or_else(|| match table.as_dense() {
            Some(dense) if self.nodes() <= FEW_NODES => self.score_columns(dense, rows),
            _ => self.score_nonzeros(table, rows),
        })
    }

    /// Scores cell by cell, with vectors that run along the nodes.
    fn score_nonzeros(&self, table: Table, rows: Range<usize>) -> Vec<f64> {
        let (nodes, mut scores) = (self.nodes(), self.base.repeat(rows.len()));
        let mut add = |row: usize, term: &Term, cell: f64| {
            let scores = &mut scores[(row - rows.start) * nodes..][..nodes];
            if nodes <= FEW_NODES {
                term.add(cell, scores)
            } else {
                vectorized!(term.add(cell, scores))
            }
        };
        table.for_each_nonzero(rows.clone(), |row, column, cell| {
            if self.terms[column].starts_at_zero() {
                add(row, &self.terms[column], cell);
            }
        });
        for &column in &self.off_zero {
            rows.clone().for_each(|row| add(row, &self.terms[column], table.get(row, column)));
        }
        scores
    }

    /// The same sums in the same order, with vectors that run along the rows.
    fn score_columns(&self, table: Dense, rows: Range<usize>) -> Vec<f64> {
        let (nodes, height) = (self.nodes(), rows.len());
        let mut by_node: Vec<_> =
            self.base.iter().flat_map(|&base| repeat_n(base, height)).collect();
        let mut cells = vec![0.0; height];
        let at_zero = (0..self.terms.len()).filter(|&column| self.terms[column].starts_at_zero());
        for column in at_zero.chain(self.off_zero.iter().copied()) {
            table.read_down(rows.start, column, &mut cells);
            vectorized!(self.terms[column].add_column(&mut cells, &mut by_node));
        }
        let mut scores = vec![0.0; by_node.len()];
        for (row, scores) in scores.chunks_exact_mut(nodes).enumerate() {
            (0..nodes).for_each(|node| scores[node] = by_node[node * height + row]);
        }
        scores
    }

    fn choose(&self, scores: &[f64]) -> usize {
        if self.decision == Decision::TopDown {
            return self.descend(scores);
        }
        // A parent ties with a child that has all its examples, and the child says more.
        let better = |best: (usize, f64), (node, &score): (usize, &f64)| {
            if score == best.1 && self.tree.depth(node) > self.tree.depth(best.0) {
                return (node, score);
            }
            (select_unpredictable(score > best.1, node, best.0), best.1.max(score))
        };
        scores.iter().enumerate().fold((0, scores[0]), better).0
    }

    fn descend(&self, scores: &[f64]) -> usize {
        let (mut current, mut worth) = (None, 0.0);
        while let Some(&first) = self.tree.children(current).first() {
            let children = self.tree.children(current);
            let total = log_sum(children.iter().map(|&child| scores[child]));
            let worth_of = |child: usize| (scores[child] - total).exp() * self.usefulness[child];
            if current.is_some() && !children.iter().any(|&child| worth_of(child) >= worth) {
                break;
            }
            let best =
                children.iter().fold(first, |a, &b| if scores[b] > scores[a] { b } else { a });
            (current, worth) = (Some(best), worth_of(best));
        }
        current.expect("the root has children")
    }

    /// Turns joint log-probabilities into probabilities that sum to 1.
    fn normalize(&self, scores: &mut [f64]) {
        if self.decision != Decision::TopDown {
            return to_probabilities(scores);
        }
        // A node keeps its own share of what reaches it, and its local classifier splits the rest.
        for parent in [None].into_iter().chain(self.tree.top_down().iter().copied().map(Some)) {
            let passed = parent.map_or(1.0, |node| scores[node] * (1.0 - self.own_share[node]));
            parent.inspect(|&node| scores[node] -= passed);
            let children = self.tree.children(parent);
            let total = log_sum(children.iter().map(|&child| scores[child]));
            children.iter().for_each(|&child| scores[child] = passed * exp(scores[child] - total));
        }
    }
}

/// Turns the logarithms of weights into shares that sum to 1.
pub(crate) fn to_probabilities(scores: &mut [f64]) {
    let largest = scores.iter().copied().fold(f64::MIN, f64::max);
    scores.iter_mut().for_each(|score| *score = exp(*score - largest));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

fn exp(logarithm: f64) -> f64 {
    if logarithm > UNDERFLOW { logarithm.exp() } else { 0.0 }
}

pub(crate) fn log_sum(logarithms: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = logarithms.clone().fold(f64::MIN, f64::max);
    largest + logarithms.map(|logarithm| exp(logarithm - largest)).sum::<f64>().ln()
}
