//! Chooses nodes of a tree from a flat model's class probabilities.
//!
//! Only the probable classes of a record and their ancestors are visited, so the cost does not
//! depend on the size of the tree.

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::Tree;

/// Probabilities up to this are passed over, and expected values closer than this are tied.
const NEGLIGIBLE: f64 = 1e-12;
/// Records that a thread takes at a time.
const BLOCK: usize = 64;

/// For each record, the probabilities of `width` nodes.
#[derive(Debug, Clone, Copy)]
pub struct Beliefs<'a> {
    /// Records by `width`, or one row that holds for all records.
    pub nodes: &'a [u32],
    /// Records by `width`.
    pub probabilities: &'a [f64],
    pub width: usize,
}

/// The node of each record with the highest expected hierarchical F-measure.
///
/// Predicting `n` for class `c` scores `2 shared(n, c) / (depth(n) + depth(c))`. So it is enough to
/// know, for each node, how much probability lies under it at each depth. Ties go to the node with
/// the lower number.
pub fn best_expected_f(tree: &Tree, beliefs: Beliefs, job: &Job) -> Result<Vec<u32>> {
    let height = tree.height();
    map_records(tree, beliefs, 1, 0, job, |support, out| {
        let mut shared = vec![0.0; support.visits.len() * height];
        for (place, visit) in support.visits.iter().enumerate().rev() {
            shared[place * height + tree.depth(visit.node) - 1] += visit.own;
            if let Some(parent) = visit.parent {
                (0..height).for_each(|d| shared[parent * height + d] += shared[place * height + d]);
            }
        }
        let mut best = (f64::MIN, 0);
        for (place, visit) in support.visits.iter().enumerate() {
            if let Some(parent) = visit.parent {
                (0..height).for_each(|d| shared[place * height + d] += shared[parent * height + d]);
            }
            let by_depth =
                shared[place * height..][..height].iter().zip(tree.depth(visit.node) + 1..);
            let expected: f64 = by_depth.map(|(shared, both)| 2.0 * shared / both as f64).sum();
            let margin = if visit.node < best.1 { -NEGLIGIBLE } else { NEGLIGIBLE };
            if expected > best.0 + margin {
                best = (expected, visit.node);
            }
        }
        out[0] = best.1 as u32;
    })
}

/// For each record, a path from the top down to a class: records by levels of the node and the
/// probability of its subtree, padded with `(-1, 0)`.
///
/// The path keeps to subtrees of probability `threshold` or more for as long as there are any, and
/// otherwise heads for the most probable class.
pub fn lineages(
    tree: &Tree,
    beliefs: Beliefs,
    threshold: f64,
    job: &Job,
) -> Result<Vec<(i32, f64)>> {
    map_records(tree, beliefs, tree.height(), (-1, 0.0), job, |support, out| {
        let visits = &support.visits;
        let key = |mass: f64, peak: f64| (mass >= threshold, peak);
        let mut mass: Vec<_> = visits.iter().map(|visit| visit.own).collect();
        let mut peak = mass.clone();
        // Where to go from each place and, last, from the root. Staying is the first option.
        let mut next: Vec<_> = mass.iter().map(|&own| (key(own, own), None)).collect();
        next.push((key(f64::MIN, 0.0), None));
        for (place, visit) in visits.iter().enumerate().rev() {
            let (option, from) =
                (key(mass[place], peak[place]), visit.parent.unwrap_or(mass.len()));
            if option >= next[from].0 {
                next[from] = (option, Some(place));
            }
            if let Some(parent) = visit.parent {
                mass[parent] += mass[place];
                peak[parent] = peak[parent].max(peak[place]);
            }
        }
        let path = std::iter::successors(next[visits.len()].1, |&place| next[place].1);
        for (out, place) in out.iter_mut().zip(path) {
            *out = (visits[place].node as i32, mass[place].min(1.0));
        }
    })
}

/// The part of the tree that one record's probability falls on. Parents come before children.
struct Support {
    visits: Vec<Visit>,
    /// Each node's place among the visits.
    places: Vec<Option<usize>>,
}

struct Visit {
    node: usize,
    /// The place of its parent.
    parent: Option<usize>,
    /// The probability of the node itself, without its descendants.
    own: f64,
}

impl Support {
    fn fill(&mut self, tree: &Tree, nodes: &[u32], probabilities: &[f64]) {
        self.visits.drain(..).for_each(|visit| self.places[visit.node] = None);
        for (&node, &probability) in nodes.iter().zip(probabilities) {
            if probability > NEGLIGIBLE {
                let place = self.place(tree, node as usize);
                self.visits[place].own += probability;
            }
        }
        if self.visits.is_empty() {
            self.place(tree, nodes[0] as usize);
        }
    }

    fn place(&mut self, tree: &Tree, node: usize) -> usize {
        self.places[node].unwrap_or_else(|| {
            let parent = tree.parent(node).map(|parent| self.place(tree, parent));
            self.visits.push(Visit { node, parent, own: 0.0 });
            *self.places[node].insert(self.visits.len() - 1)
        })
    }
}

/// Calls `decide` with each record's support and its `size` places of the result.
fn map_records<T: Clone + Send>(
    tree: &Tree,
    Beliefs { nodes, probabilities, width }: Beliefs,
    size: usize,
    blank: T,
    job: &Job,
    decide: impl Fn(&Support, &mut [T]) + Sync,
) -> Result<Vec<T>> {
    ensure!(
        width > 0
            && [width, probabilities.len()].contains(&nodes.len())
            && nodes.iter().all(|&node| (node as usize) < tree.nodes()),
        "the probabilities do not fit the hierarchy"
    );
    let mut result = vec![blank; probabilities.len() / width * size];
    let records = result.par_chunks_mut(size).zip(probabilities.par_chunks(width)).enumerate();
    records.with_min_len(BLOCK).try_for_each_init(
        || Support { visits: Vec::new(), places: vec![None; tree.nodes()] },
        |support, (record, (out, probabilities))| {
            support.fill(tree, &nodes[record * width % nodes.len()..], probabilities);
            decide(support, out);
            job.check()
        },
    )?;
    Ok(result)
}
