//! Post-pruning: on the training error, on held-out rows, and on C4.5's bound.

use std::ops::Range;

use motifier_runtime::{Job, Result};

use crate::examples::Data;
use crate::samples::{Part, Sample, Samples, Tally};
use crate::tree::{Count, Span, Tree};

/// Turns into a leaf each subtree that saves no errors, given each node's errors as a leaf.
fn cut_back(tree: &mut Tree, mut errors: Vec<f64>) {
    for (id, node) in tree.nodes.iter_mut().enumerate().rev().filter(|(_, node)| !node.is_leaf()) {
        let below: f64 = errors[node.children.range()].iter().sum();
        if below >= errors[id] - 1e-3 {
            node.children = Span::EMPTY;
        } else {
            errors[id] = below;
        }
    }
}

/// Removes the subtrees that save no training errors.
pub fn collapse(tree: &mut Tree) {
    let errors = tree.nodes.iter().map(|node| node.weight - tree.majority(node).weight).collect();
    cut_back(tree, errors);
}

/// Removes the subtrees that save no errors on rows that the tree did not grow on.
pub fn on_held_out(tree: &mut Tree, data: Data, held_out: &[Sample], job: &Job) -> Result<()> {
    let calls: Vec<u32> = tree.nodes.iter().map(|node| tree.majority(node).class).collect();
    let mut errors = vec![0.0; calls.len()];
    for sample in held_out {
        job.check()?;
        let row = sample.row as usize;
        let count = |id: usize, share: f64| {
            if calls[id] != data.labels[row] {
                errors[id] += share * sample.weight;
            }
        };
        tree.descend((0, 1.0), |column| data.source.value(row, column), count);
    }
    cut_back(tree, errors);
    Ok(())
}

/// The upper confidence limit on a leaf's errors (Quinlan, 1993).
#[derive(Clone, Copy)]
pub struct ErrorBound {
    pub confidence: f64,
    pub z: f64,
}

impl ErrorBound {
    fn limit(self, weight: f64, errors: f64) -> f64 {
        if errors < 1.0 {
            // The normal approximation fails here: interpolate from the exact limit for no errors.
            let none = weight * (1.0 - self.confidence.powf(1.0 / weight));
            return if errors > 0.0 {
                none + errors * (self.limit(weight, 1.0) - none)
            } else {
                none
            };
        }
        if errors + 0.5 >= weight {
            return weight.max(errors);
        }
        // Wilson's interval, with a correction for continuity.
        let (rate, z2) = ((errors + 0.5) / weight, self.z * self.z);
        let spread = self.z * (rate * (1.0 - rate) / weight + z2 / (4.0 * weight * weight)).sqrt();
        weight * (rate + z2 / (2.0 * weight) + spread) / (1.0 + z2 / weight)
    }

    fn of(self, counts: &[Count]) -> f64 {
        let weights = counts.iter().map(|count| count.weight);
        let weight = weights.clone().sum();
        self.limit(weight, weight - weights.fold(0.0, f64::max))
    }
}

/// C4.5 prefers the smaller tree unless it is worse by more than this many errors.
const SLACK: f64 = 0.1;

enum Step {
    /// Count the node's samples and pass them on to its children.
    Enter(usize, Part),
    /// Decide about a node, whose children are done.
    Leave { id: usize, all: Part, children: Vec<Part> },
}

/// Replaces subtrees, from the bottom up, by a leaf or by their largest branch where that does not
/// raise the bound on the error.
pub fn on_error_bound(
    tree: &mut Tree,
    data: Data,
    samples: &mut Samples,
    bound: ErrorBound,
    job: &Job,
) -> Result<()> {
    let mut tally = Tally::new(data.classes);
    let mut errors = vec![0.0; tree.nodes.len()];
    let mut branches = Vec::new();
    let mut stack = vec![Step::Enter(0, samples.root())];
    while let Some(step) = stack.pop() {
        job.check()?;
        match step {
            Step::Enter(id, part) => {
                let range = samples.enter(&part);
                tally.count(&mut samples.all[range.clone()], data.labels);
                tree.set_counts(id, &tally);
                let node = tree.nodes[id];
                errors[id] = bound.of(tree.counts(&node));
                if node.is_leaf() {
                    continue;
                }
                let value =
                    |sample: &Sample| data.source.value(sample.row as usize, node.column as usize);
                branches.clear();
                branches.extend(
                    samples.all[range.clone()].iter().map(|s| tree.branch(&node, value(s))),
                );
                let children = samples.divide(range.clone(), &branches, node.children.len as usize);
                stack.push(Step::Leave {
                    id,
                    all: samples.part(range),
                    children: children.clone(),
                });
                stack.extend(
                    node.children.range().zip(children).map(|(id, part)| Step::Enter(id, part)),
                );
            }
            Step::Leave { id, all, children } => {
                let ids = tree.nodes[id].children.range();
                let as_tree: f64 = errors[ids.clone()].iter().sum();
                let weight = |&(id, _): &(usize, &Part)| tree.nodes[id].weight;
                let (largest, part) =
                    (ids.zip(&children).max_by(|a, b| weight(a).total_cmp(&weight(b))))
                        .expect("only a node with children is left");
                let others = [
                    (all.own.start..part.own.start, 1.0),
                    (part.own.end..part.shared.start, 1.0),
                    (part.shared.clone(), 1.0 - part.share),
                ];
                let as_branch = errors[largest]
                    + extra_errors(tree, data, largest, &samples.all, others, bound);

                if errors[id] <= as_tree.min(as_branch) + SLACK {
                    tree.nodes[id].children = Span::EMPTY;
                } else if as_branch <= as_tree + SLACK {
                    tree.nodes[id] = tree.nodes[largest];
                    stack.push(Step::Enter(id, all));
                } else {
                    errors[id] = as_tree;
                }
            }
        }
    }
    Ok(())
}

/// How much a subtree's bound grows if it also gets a share of some ranges of samples.
///
/// Only the newcomers are sent down. A row is a newcomer only where it is in a smaller branch, so
/// this stays cheap even for a tree that is one long chain.
fn extra_errors(
    tree: &Tree,
    data: Data,
    root: usize,
    samples: &[Sample],
    newcomers: [(Range<usize>, f64); 3],
    bound: ErrorBound,
) -> f64 {
    let mut arrivals = Vec::new();
    for (range, part) in newcomers {
        for sample in &samples[range] {
            let (row, weight) = (sample.row as usize, sample.weight * part);
            let arrive = |id: usize, share: f64| {
                if tree.nodes[id].is_leaf() {
                    arrivals.push((
                        id as u32,
                        Count { class: data.labels[row], weight: weight * share },
                    ));
                }
            };
            tree.descend((root, 1.0), |column| data.source.value(row, column), arrive);
        }
    }
    arrivals.sort_unstable_by_key(|&(leaf, _)| leaf);
    let mut counts = Vec::new();
    let growth = |same_leaf: &[(u32, Count)]| {
        let before = tree.counts(&tree.nodes[same_leaf[0].0 as usize]);
        before.clone_into(&mut counts);
        for &(_, arrival) in same_leaf {
            match counts.iter_mut().find(|count| count.class == arrival.class) {
                Some(count) => count.weight += arrival.weight,
                None => counts.push(arrival),
            }
        }
        bound.of(&counts) - bound.of(before)
    };
    arrivals.chunk_by(|a, b| a.0 == b.0).map(growth).sum()
}
