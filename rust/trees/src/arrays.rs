//! Trees as the flat arrays of a model file.
//!
//! The trees follow one another, each level by level. Nodes hold counts and no pointers, so no
//! damage to the arrays can make a cycle.

use motifier_runtime::{Error, Result};

use crate::samples::EVERY_BRANCH;
use crate::tree::{Count, Node, Route, Span, Tree};

#[derive(Debug, Default)]
pub struct Arrays {
    /// For each node, its number of children.
    pub branches: Vec<u32>,
    /// For each node, the number of classes in it if it is a leaf, or else of categories that it
    /// routes, which is zero for a threshold.
    pub sizes: Vec<u32>,
    /// For each test, its column or rotated feature, and its threshold.
    pub features: Vec<u32>,
    pub thresholds: Vec<f64>,
    /// For each test, the branch that a missing value takes, or `u32::MAX` for all of them. It is
    /// empty if that holds for every test.
    pub fallbacks: Vec<u32>,
    /// The tests' categories, ascending within each, and the branch that each takes.
    pub route_categories: Vec<u32>,
    pub route_branches: Vec<u32>,
    /// The leaves' classes, and the training weight of each.
    pub leaf_classes: Vec<u32>,
    pub leaf_weights: Vec<f64>,
}

impl Arrays {
    /// One tree, whose nodes `order` lists level by level.
    pub(crate) fn of(tree: &Tree, order: &[usize]) -> Self {
        let mut arrays = Self::default();
        for node in order.iter().map(|&id| &tree.nodes[id]) {
            arrays.branches.push(node.children.len);
            if node.is_leaf() {
                arrays.sizes.push(node.counts.len);
                for count in tree.counts(node) {
                    arrays.leaf_classes.push(count.class);
                    arrays.leaf_weights.push(count.weight);
                }
            } else {
                arrays.sizes.push(node.routes.len);
                arrays.features.push(node.column);
                arrays.thresholds.push(node.threshold);
                arrays.fallbacks.push(node.fallback);
                for route in &tree.routes[node.routes.range()] {
                    arrays.route_categories.push(route.category);
                    arrays.route_branches.push(route.branch);
                }
            }
        }
        arrays
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.branches.extend(other.branches);
        self.sizes.extend(other.sizes);
        self.features.extend(other.features);
        self.thresholds.extend(other.thresholds);
        self.fallbacks.extend(other.fallbacks);
        self.route_categories.extend(other.route_categories);
        self.route_branches.extend(other.route_branches);
        self.leaf_classes.extend(other.leaf_classes);
        self.leaf_weights.extend(other.leaf_weights);
    }

    /// Drops `fallbacks` if they say nothing.
    pub(crate) fn shrink(&mut self) {
        if self.fallbacks.iter().all(|&branch| branch == EVERY_BRANCH) {
            self.fallbacks = Vec::new();
        }
    }

    /// The trees, checked to refer only to so many features and classes.
    pub(crate) fn trees(&self, features: usize, classes: usize) -> Result<Vec<Tree>> {
        let tests = self.features.len();
        let is_sound = self.branches.len() == self.sizes.len()
            && self.thresholds.len() == tests
            && [0, tests].contains(&self.fallbacks.len())
            && self.route_categories.len() == self.route_branches.len()
            && self.leaf_classes.len() == self.leaf_weights.len()
            && self.features.iter().all(|&feature| (feature as usize) < features)
            && self.leaf_classes.iter().all(|&class| (class as usize) < classes)
            && self.leaf_weights.iter().all(|weight| (0.0..1e200).contains(weight));
        let trees = is_sound.then(|| self.read()).flatten().filter(|trees| !trees.is_empty());
        trees.ok_or_else(|| Error::Invalid("the model's trees are damaged".into()))
    }

    fn read(&self) -> Option<Vec<Tree>> {
        let mut nodes = self.branches.iter().zip(&self.sizes);
        let mut tests = self.features.iter().zip(&self.thresholds);
        let mut fallbacks = self.fallbacks.iter().copied();
        let mut routes = (self.route_categories.iter().zip(&self.route_branches))
            .map(|(&category, &branch)| Route { category, branch });
        let mut counts = (self.leaf_classes.iter().zip(&self.leaf_weights))
            .map(|(&class, &weight)| Count { class, weight });

        let mut trees = Vec::new();
        while nodes.len() > 0 {
            let (mut tree, mut promised) = (Tree::default(), 1);
            while tree.nodes.len() < promised as usize {
                let (&branches, &size) = nodes.next()?;
                let mut node = Node::EMPTY;
                let is_sound = if branches == 0 {
                    node.counts =
                        Span::append(&mut tree.counts, counts.by_ref().take(size as usize));
                    node.weight = tree.counts(&node).iter().map(|count| count.weight).sum();
                    node.counts.len == size && node.weight > 0.0
                } else {
                    (node.column, node.threshold) = tests.next().map(|(&c, &t)| (c, t))?;
                    node.fallback = fallbacks.next().unwrap_or(EVERY_BRANCH);
                    node.routes =
                        Span::append(&mut tree.routes, routes.by_ref().take(size as usize));
                    node.children = Span { start: promised, len: branches };
                    promised = promised.checked_add(branches)?;
                    node.routes.len == size
                        && (size > 0 || branches == 2)
                        && (node.fallback < branches || node.fallback == EVERY_BRANCH)
                        && tree.routes[node.routes.range()].iter().all(|r| r.branch < branches)
                };
                tree.nodes.push(is_sound.then_some(node)?);
            }
            for id in (0..tree.nodes.len()).rev() {
                let children = &tree.nodes[tree.nodes[id].children.range()];
                tree.nodes[id].weight += children.iter().map(|child| child.weight).sum::<f64>();
            }
            trees.push(tree);
        }
        (tests.len() + routes.len() + counts.len() == 0).then_some(trees)
    }
}
