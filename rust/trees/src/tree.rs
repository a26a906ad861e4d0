//! A decision tree as a flat list of nodes, in which children follow their parent.

use std::ops::Range;

use crate::impurity::Impurity;
use crate::samples::{EVERY_BRANCH, Tally};

/// The branch that a category takes.
#[derive(Debug, Clone, Copy)]
pub struct Route {
    pub category: u32,
    pub branch: u32,
}

/// The training weight of a class in a node.
#[derive(Debug, Clone, Copy)]
pub struct Count {
    pub class: u32,
    pub weight: f64,
}

/// A range of one of the tree's lists.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub const EMPTY: Self = Self { start: 0, len: 0 };

    /// Appends items to a list, and returns where they went.
    pub fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = list.len();
        list.extend(items);
        Self { start: start as u32, len: (list.len() - start) as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Node {
    /// Empty for a leaf.
    pub children: Span,
    pub column: u32,
    /// Empty unless the node tests categories. Otherwise values above `threshold` take branch 1.
    pub routes: Span,
    pub threshold: f64,
    /// The branch that a missing value takes, or [`EVERY_BRANCH`].
    pub fallback: u32,
    /// A tree that was read from arrays has counts in its leaves only.
    pub counts: Span,
    pub weight: f64,
}

impl Node {
    /// A leaf that has yet to be counted.
    pub const EMPTY: Self = Self {
        children: Span::EMPTY,
        column: 0,
        routes: Span::EMPTY,
        threshold: 0.0,
        fallback: EVERY_BRANCH,
        counts: Span::EMPTY,
        weight: 0.0,
    };

    pub fn is_leaf(&self) -> bool {
        self.children.len == 0
    }
}

/// The root is node 0. Pruning leaves nodes in the list that can no longer be reached.
#[derive(Debug, Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub routes: Vec<Route>,
    pub counts: Vec<Count>,
}

/// The branch of a category among ascending routes.
#[inline]
pub fn route(routes: &[Route], category: u32) -> Option<u32> {
    let found = routes.binary_search_by_key(&category, |route| route.category);
    found.ok().map(|index| routes[index].branch)
}

impl Tree {
    pub fn counts(&self, node: &Node) -> &[Count] {
        &self.counts[node.counts.range()]
    }

    pub fn set_counts(&mut self, id: usize, tally: &Tally) {
        let counts = tally.classes.iter().zip(&tally.weights);
        let counts = counts.map(|(&class, &weight)| Count { class, weight });
        self.nodes[id].counts = Span::append(&mut self.counts, counts);
        self.nodes[id].weight = tally.weights.iter().sum();
    }

    /// A node's heaviest class; of equals, the first.
    pub fn majority(&self, node: &Node) -> Count {
        let order =
            |a: &&Count, b: &&Count| a.weight.total_cmp(&b.weight).then(b.class.cmp(&a.class));
        *self.counts(node).iter().max_by(order).expect("a node has samples")
    }

    /// The branch that a value takes. A category that did not reach the node in training is
    /// treated as missing.
    #[inline]
    pub fn branch(&self, node: &Node, value: f64) -> u32 {
        if value.is_nan() {
            node.fallback
        } else if node.routes.len == 0 {
            (value > node.threshold) as u32
        } else {
            route(&self.routes[node.routes.range()], value as u32).unwrap_or(node.fallback)
        }
    }

    /// Sends a share of a row down from a node, and calls `visit(node, share)` for each node that
    /// it reaches, parents first. Where it takes every branch, it divides as the training rows did.
    #[inline]
    pub fn descend(
        &self,
        start: (usize, f64),
        value: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, f64),
    ) {
        let mut pending = Vec::new();
        let mut next = Some(start);
        while let Some((id, share)) = next.take().or_else(|| pending.pop()) {
            visit(id, share);
            let node = &self.nodes[id];
            if node.is_leaf() {
                continue;
            }
            match self.branch(node, value(node.column as usize)) {
                EVERY_BRANCH => {
                    let part =
                        |child: usize| (child, share * self.nodes[child].weight / node.weight);
                    pending.extend(node.children.range().rev().map(part));
                }
                branch => next = Some(((node.children.start + branch) as usize, share)),
            }
        }
    }

    /// The nodes that can be reached, level by level.
    pub fn breadth_first(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.nodes.len());
        order.push(0);
        let mut next = 0;
        while let Some(&id) = order.get(next) {
            order.extend(self.nodes[id].children.range());
            next += 1;
        }
        order
    }

    /// Numbers the tested columns from 0, and returns their former numbers.
    pub fn renumber_columns(&mut self) -> Vec<u32> {
        let mut tests = self.breadth_first();
        tests.retain(|&id| !self.nodes[id].is_leaf());
        let mut columns: Vec<u32> = tests.iter().map(|&id| self.nodes[id].column).collect();
        columns.sort_unstable();
        columns.dedup();
        for id in tests {
            let column = &mut self.nodes[id].column;
            *column = columns.partition_point(|other| other < column) as u32;
        }
        columns
    }

    /// The column of each test among some nodes, and its gain times its share of the weight.
    pub fn gains(&self, ids: &[usize], impurity: impl Impurity<f64>) -> Vec<(usize, f64)> {
        let purity = |node: &Node| {
            let terms = self.counts(node).iter().map(|count| impurity.term(count.weight));
            impurity.purity(node.weight, terms.sum())
        };
        let gain = |node: &Node| {
            let after: f64 = self.nodes[node.children.range()].iter().map(purity).sum();
            (node.column as usize, (after - purity(node)).max(0.0) / self.nodes[0].weight)
        };
        ids.iter().map(|&id| &self.nodes[id]).filter(|node| !node.is_leaf()).map(gain).collect()
    }
}
