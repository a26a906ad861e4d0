//! The class hierarchy.

use motifier_runtime::{Result, ensure};

/// The most levels that a tree may have.
const MAX_DEPTH: usize = 100;

/// A tree of classes. The root is not a node: it is never predicted or scored.
#[derive(Debug, Clone)]
pub struct Tree {
    parents: Vec<Option<usize>>,
    depths: Vec<usize>,
    /// The children of each node and, last, of the root.
    children: Vec<Vec<usize>>,
    top_down: Vec<usize>,
}

impl Tree {
    /// Builds a tree from each node's parent, which is negative under the root.
    pub fn new(parents: &[i32]) -> Result<Self> {
        let nodes = parents.len();
        let parents: Vec<_> = parents.iter().map(|&parent| usize::try_from(parent).ok()).collect();
        let mut children = vec![Vec::new(); nodes + 1];
        for (node, parent) in parents.iter().enumerate() {
            ensure!(parent.is_none_or(|parent| parent < nodes), "a class has an unknown parent");
            children[parent.unwrap_or(nodes)].push(node);
        }
        let mut depths = vec![1; nodes];
        let mut top_down = children[nodes].clone();
        let mut done = 0;
        while let Some(&node) = top_down.get(done) {
            ensure!(depths[node] <= MAX_DEPTH, "a hierarchy may have at most {MAX_DEPTH} levels");
            children[node].iter().for_each(|&child| depths[child] = depths[node] + 1);
            top_down.extend(&children[node]);
            done += 1;
        }
        ensure!(nodes > 0 && top_down.len() == nodes, "the classes do not form a tree");
        Ok(Self { parents, depths, children, top_down })
    }

    pub fn nodes(&self) -> usize {
        self.parents.len()
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        self.parents[node]
    }

    /// A node's level, which is 1 under the root.
    pub fn depth(&self, node: usize) -> usize {
        self.depths[node]
    }

    /// The number of levels.
    pub fn height(&self) -> usize {
        self.depths[self.top_down[self.nodes() - 1]]
    }

    /// The children of a node or, for `None`, of the root.
    pub fn children(&self, node: Option<usize>) -> &[usize] {
        &self.children[node.unwrap_or(self.nodes())]
    }

    /// All nodes, level by level from the top.
    pub fn top_down(&self) -> &[usize] {
        &self.top_down
    }

    /// Each `(child, parent)`, after all such pairs further down.
    pub fn edges_upward(&self) -> impl Iterator<Item = (usize, usize)> {
        self.top_down.iter().rev().map_while(|&child| Some((child, self.parent(child)?)))
    }

    /// Adds each node's value to all its ancestors.
    pub fn roll_up(&self, values: &mut [f64]) {
        self.edges_upward().for_each(|(child, parent)| values[parent] += values[child]);
    }

    /// Equation 1 of Silla and Freitas: 1 for a leaf, falling to 0 for the largest subtree.
    pub fn usefulness(&self) -> Vec<f64> {
        let mut sizes = vec![1.0; self.nodes()];
        self.roll_up(&mut sizes);
        let largest = sizes.iter().copied().fold(2.0, f64::max);
        sizes.iter().map(|size| 1.0 - size.log2() / largest.log2()).collect()
    }
}
