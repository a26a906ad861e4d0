//! One tree, laid out for prediction.
//!
//! A block of rows walks the tree level by level and without branching, which hides the latency of
//! each step. Only a missing value or a test on categories needs the general descent.

use crate::tree::{Node, Tree};

/// Rows that have stopped are taken out of the walk after this many levels.
const STRIDE: usize = 4;
const MIXED: u32 = u32::MAX;

/// A node for the fast walk, which goes to `next + (value > threshold)`. A leaf or a test on
/// categories leads to itself.
#[derive(Clone, Copy)]
struct Step {
    threshold: f64,
    column: u32,
    next: u32,
}

pub struct Member {
    tree: Tree,
    /// The rotated features that this tree's columns stand for, if any.
    pub features: Vec<u32>,
    steps: Vec<Step>,
    last_column: usize,
    /// A leaf of weight `n` has `n / (n + doubt)` of a vote.
    doubt: f64,
    /// For each node, its class if it is a leaf of only one, and its vote.
    soles: Vec<(u32, f32)>,
}

impl Member {
    pub fn new(tree: Tree, features: Vec<u32>, doubt: f64) -> Self {
        let step = |(id, node): (u32, &Node)| {
            if node.is_leaf() || node.routes.len > 0 {
                return Step { threshold: f64::INFINITY, column: 0, next: id };
            }
            assert!(node.children.start as usize + 1 < tree.nodes.len());
            Step { threshold: node.threshold, column: node.column, next: node.children.start }
        };
        let steps: Vec<Step> = (0..).zip(&tree.nodes).map(step).collect();
        let last_column = steps.iter().map(|step| step.column).max().expect("a tree has a root");
        let sole = |node: &Node| match tree.counts(node) {
            [only] => (only.class, (only.weight / (only.weight + doubt)) as f32),
            _ => (MIXED, 0.0),
        };
        let soles = tree.nodes.iter().map(sole).collect();
        Self { tree, features, steps, last_column: last_column as usize, doubt, soles }
    }

    pub fn node_count(&self) -> usize {
        self.steps.len()
    }

    #[inline]
    pub fn sole_class(&self, node: usize) -> Option<u32> {
        Some(self.soles[node].0).filter(|&class| class != MIXED)
    }

    /// Walks rows of `width` values for as long as their tests are thresholds, and sets `stops` to
    /// the nodes that they reach. That of a row with a missing value means nothing.
    pub fn walk(
        &self,
        values: &[f64],
        width: usize,
        walkers: &mut Vec<(u32, u32)>,
        stops: &mut Vec<u32>,
    ) {
        assert!(self.last_column < width);
        stops.resize(values.len() / width, 0);
        walkers.clear();
        walkers.extend((0..stops.len() as u32).map(|row| (row, 0)));
        let (steps, mut walkers, stops) = (&self.steps[..], &mut walkers[..], &mut stops[..]);
        while !walkers.is_empty() {
            for _ in 0..STRIDE {
                for (row, node) in walkers.iter_mut() {
                    // SAFETY: a walker starts at the root, and a step leads to itself (nothing is
                    // above infinity) or to one of two nodes that `new` found to exist.
                    let step = unsafe { steps.get_unchecked(*node as usize) };
                    let cell = *row as usize * width + step.column as usize;
                    // SAFETY: the row is a whole one of `values`, and the column is below `width`.
                    let value = unsafe { *values.get_unchecked(cell) };
                    *node = step.next + (value > step.threshold) as u32;
                }
            }
            let mut kept = 0;
            for index in 0..walkers.len() {
                let (row, node) = walkers[index];
                (stops[row as usize], walkers[kept]) = (node, (row, node));
                kept += (steps[node as usize].next != node) as usize;
            }
            walkers = &mut walkers[..kept];
        }
    }

    /// Adds to `votes` those for a row that has come as far as `node`.
    #[inline]
    pub fn vote(&self, node: usize, row: &[f64], votes: &mut [f64]) {
        if let Some(class) = self.sole_class(node) {
            votes[class as usize] += f64::from(self.soles[node].1);
            return;
        }
        let add = |id: usize, share: f64| {
            let node = &self.tree.nodes[id];
            for count in self.tree.counts(node) {
                votes[count.class as usize] += share * count.weight / (node.weight + self.doubt);
            }
        };
        self.tree.descend(node, |column| row[column], add);
    }

    /// Calls `turn(node, change)` for each node below the root that a row reaches, parents first,
    /// with what going there added to the probability of `class`.
    pub fn trace(&self, row: &[f64], class: u32, mut turn: impl FnMut(usize, f64)) {
        let (tree, nodes) = (&self.tree, &self.tree.nodes);
        let (mut hits, mut parents) = (vec![0.0; nodes.len()], vec![0; nodes.len()]);
        for (id, node) in nodes.iter().enumerate().rev() {
            let own = tree.counts(node).iter().filter(|count| count.class == class);
            let below: f64 = hits[node.children.range()].iter().sum();
            hits[id] = below + own.map(|count| count.weight).sum::<f64>();
            parents[node.children.range()].fill(id);
        }
        let probability = |id: usize| hits[id] / nodes[id].weight;
        let visit = |id: usize, share: f64| {
            if id > 0 {
                turn(id, share * (probability(id) - probability(parents[id])));
            }
        };
        tree.descend(0, |column| row[column], visit);
    }
}
