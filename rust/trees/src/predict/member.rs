//! One tree, laid out for prediction.

use std::hint::select_unpredictable;
use std::sync::OnceLock;

use crate::samples::EVERY_BRANCH;
use crate::tree::{Node, Tree};

/// A leaf's votes are written out for every class if it has at least one class in this many. Adding
/// them then takes a few vector instructions, for up to this many times the memory.
const DENSE_ONE_IN: usize = 8;

/// A node that goes to `next + (value > threshold)`. A leaf or a test on categories leads to itself.
#[derive(Clone, Copy)]
pub struct Step {
    pub threshold: f64,
    pub column: u32,
    pub next: u32,
}

impl Step {
    #[inline(always)]
    pub fn follow(self, value: f64) -> u32 {
        self.next + (value > self.threshold) as u32
    }
}

/// What dividing rows takes. Most trees never do, so it is made on first use.
pub struct Parts {
    /// For each threshold, the fraction of its weight in either child.
    pub fractions: Vec<[f64; 2]>,
    /// For each node, its row of `votes`, which are leaves by classes, if it has one.
    rows: Vec<Option<u32>>,
    votes: Vec<f64>,
}

impl Parts {
    /// A node's vote for every class, if it is written out.
    #[inline(always)]
    pub fn leaf(&self, id: usize, classes: usize) -> Option<&[f64]> {
        self.rows[id].map(|leaf| &self.votes[leaf as usize * classes..][..classes])
    }
}

/// Each list has an item for each node, and leads only to nodes that exist.
pub struct Member {
    pub tree: Tree,
    steps: Vec<Step>,
    fallbacks: Vec<u32>,
    last_column: u32,
    /// For a leaf of one class, that class and its vote. Other nodes have a vote of zero.
    sole_votes: Vec<(u32, f32)>,
    /// A leaf of weight `n` has `n / (n + doubt)` of a vote.
    doubt: f64,
    classes: usize,
    parts: OnceLock<Parts>,
}

impl Member {
    pub fn new(tree: Tree, classes: usize, doubt: f64) -> Self {
        let step = |(id, node): (u32, &Node)| {
            if node.is_leaf() || node.routes.len > 0 {
                return (Step { threshold: f64::INFINITY, column: node.column, next: id }, id);
            }
            let next = node.children.start;
            let fallback = if node.fallback == EVERY_BRANCH { id } else { next + node.fallback };
            assert!((fallback.max(next + 1) as usize) < tree.nodes.len());
            (Step { threshold: node.threshold, column: node.column, next }, fallback)
        };
        let (steps, fallbacks): (Vec<_>, _) = (0..).zip(&tree.nodes).map(step).unzip();
        let last_column = steps.iter().map(|step| step.column).max().expect("a tree has a root");

        let sole_vote = |node: &Node| match tree.counts(node) {
            [only] => (only.class, (only.weight / (only.weight + doubt)) as f32),
            _ => (0, 0.0),
        };
        let sole_votes = tree.nodes.iter().map(sole_vote).collect();
        Self {
            tree,
            steps,
            fallbacks,
            last_column,
            sole_votes,
            doubt,
            classes,
            parts: OnceLock::new(),
        }
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    pub fn parts(&self) -> &Parts {
        self.parts.get_or_init(|| {
            let (nodes, classes, mut votes) = (&self.tree.nodes, self.classes, Vec::new());
            let fractions = |node: &Node| match &nodes[node.children.range()] {
                [left, right] => [left.weight / node.weight, right.weight / node.weight],
                _ => [0.0; 2],
            };
            let row = |node: &Node| {
                (self.tree.counts(node).len() * DENSE_ONE_IN >= classes).then(|| {
                    let start = votes.len();
                    votes.resize(start + classes, 0.0);
                    self.vote_at(node, 1.0, &mut votes[start..]);
                    (start / classes) as u32
                })
            };
            let rows = nodes.iter().map(row).collect();
            Parts { fractions: nodes.iter().map(fractions).collect(), rows, votes }
        })
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Where a missing value leads from each step: to the step itself, unless to one child.
    pub fn fallbacks(&self) -> &[u32] {
        &self.fallbacks
    }

    /// The highest column of any step.
    pub fn last_column(&self) -> usize {
        self.last_column as usize
    }

    /// Adds to `votes` those of a whole row at a node, if that is a leaf, and says whether it is.
    #[inline(always)]
    pub fn vote_if_leaf(&self, id: usize, votes: &mut [f64]) -> bool {
        let (class, vote) = self.sole_votes[id];
        if vote > 0.0 {
            votes[class as usize] += f64::from(vote);
            return true;
        }
        let node = &self.tree.nodes[id];
        self.vote_at(node, 1.0, votes);
        node.is_leaf()
    }

    /// Adds to `votes` those of a share of a row at a node. Only a leaf has any.
    #[inline(always)]
    fn vote_at(&self, node: &Node, share: f64, votes: &mut [f64]) {
        for count in self.tree.counts(node) {
            votes[count.class as usize] += share * (count.weight / (node.weight + self.doubt));
        }
    }

    /// Adds to `votes` those of every leaf that a share of a row goes on to from a node.
    pub fn vote_below(
        &self,
        id: usize,
        share: f64,
        value: impl Fn(usize) -> f64,
        votes: &mut [f64],
    ) {
        let vote = |id: usize, share| self.vote_at(&self.tree.nodes[id], share, votes);
        self.tree.descend((id, share), value, vote);
    }

    /// For each leaf, its best class and the probability of that.
    pub fn calls(&self) -> Vec<Option<(u32, f64)>> {
        let (mut counts, mut votes) = (Vec::new(), Vec::new());
        let mut call = |leaf: &Node| {
            // In order of class, the votes sum and tie exactly as those of all classes do.
            self.tree.counts(leaf).clone_into(&mut counts);
            counts.sort_unstable_by_key(|count| count.class);
            votes.clear();
            votes.extend(counts.iter().map(|count| count.weight / (leaf.weight + self.doubt)));
            let (place, probability) = take_winner(&mut votes);
            (counts[place as usize].class, probability)
        };
        self.tree.nodes.iter().map(|node| node.is_leaf().then(|| call(node))).collect()
    }

    /// Each node below the root that a row reaches, parents first, with what going there added to
    /// the probability of `class`.
    pub fn trace(
        &self,
        value: impl Fn(usize) -> f64,
        class: u32,
    ) -> impl Iterator<Item = (usize, f64)> {
        let (tree, nodes) = (&self.tree, &self.tree.nodes);
        let (mut hits, mut parents) = (vec![0.0; nodes.len()], vec![0; nodes.len()]);
        for (id, node) in nodes.iter().enumerate().rev() {
            let own = tree.counts(node).iter().filter(|count| count.class == class);
            let below: f64 = hits[node.children.range()].iter().sum();
            hits[id] = below + own.map(|count| count.weight).sum::<f64>();
            parents[node.children.range()].fill(id);
        }
        let probability = |id: usize| hits[id] / nodes[id].weight;
        let mut turns = Vec::new();
        tree.descend((0, 1.0), value, |id, share| {
            turns.push((id, share * (probability(id) - probability(parents[id]))));
        });
        turns.into_iter().skip(1)
    }
}

pub fn normalise(votes: &mut [f64]) {
    let total: f64 = votes.iter().sum();
    if total != 1.0 {
        votes.iter_mut().for_each(|vote| *vote /= total);
    }
}

/// The place of the first of the largest votes, and its share of all. The votes are left zero.
pub fn take_winner(votes: &mut [f64]) -> (u32, f64) {
    normalise(votes);
    // Probabilities order as their bits do, and integers are chosen between without branching.
    let bits = (0..).zip(votes).map(|(class, vote)| (class, std::mem::take(vote).to_bits()));
    let (class, bits) =
        bits.fold((0, 0), |best, next| select_unpredictable(next.1 > best.1, next, best));
    (class, f64::from_bits(bits))
}
