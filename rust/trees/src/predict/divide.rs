//! Takes the rows that have stopped short of a leaf the rest of the way.
//!
//! A missing value sends a share of its row down each branch, so one row may reach hundreds of
//! nodes. Such rows go down together, which spares the branches that could not be predicted. Each
//! still meets its leaves from left to right, and so its votes sum as those of a row on its own do.

use std::ops::Range;

use super::block::Block;
use super::member::Member;
use crate::tree::Node;

/// Which of two branches a row takes, and that with `weights[branch] / total` of its share.
#[derive(Clone, Copy)]
struct Way {
    takes: [usize; 2],
    weights: [f64; 2],
    total: f64,
}

impl Way {
    const WHOLE: [Self; 2] = [
        Self { takes: [1, 0], weights: [1.0; 2], total: 1.0 },
        Self { takes: [0, 1], weights: [1.0; 2], total: 1.0 },
    ];
}

#[derive(Default)]
pub struct Divider {
    /// The rows that are to go on, each with the node at which it stopped.
    pub stopped: Vec<(usize, usize)>,
    /// Rows, each with the share of it that has come to a node. What lies above the range of the
    /// current node is finished with.
    shares: Vec<(usize, f64)>,
    /// Nodes that have yet to be entered, each with its range of `shares`.
    pending: Vec<(usize, Range<usize>)>,
}

impl Divider {
    /// Adds a tree's votes for the stopped rows to `votes`, which are rows by classes.
    pub fn vote(&mut self, member: &Member, block: &Block, votes: &mut [f64]) {
        let classes = votes.len() / block.rows();
        let vote_alone = |row: usize, node: usize, share: f64, votes: &mut [f64]| {
            let value = |column| block.value(row, column);
            member.vote_below(node, share, value, &mut votes[row * classes..]);
        };
        if !block.has_missing() {
            return self.stopped.iter().for_each(|&(row, node)| vote_alone(row, node, 1.0, votes));
        }

        self.shares.clear();
        self.shares.extend(self.stopped.iter().map(|&(row, _)| (row, 1.0)));
        self.pending.push((0, 0..self.shares.len()));
        while let Some((id, range)) = self.pending.pop() {
            let (node, shares) = (&member.tree.nodes[id], &self.shares[range.clone()]);
            if node.is_leaf() {
                for &(row, share) in shares {
                    member.vote_at(node, share, &mut votes[row * classes..]);
                }
            } else if node.routes.len > 0 {
                shares.iter().for_each(|&(row, share)| vote_alone(row, id, share, votes));
            } else {
                self.divide(member, block, node, range);
            }
        }
    }

    /// Deals the rows at a threshold: the right child's stay in place, and the left's go above.
    fn divide(&mut self, member: &Member, block: &Block, node: &Node, range: Range<usize>) {
        let first = node.children.start as usize;
        let weights = [first, first + 1].map(|child| member.tree.nodes[child].weight);
        let divided = Way { takes: [1, 1], weights, total: node.weight };
        let missing = Way::WHOLE.get(node.fallback as usize).copied().unwrap_or(divided);
        // Looking the way up, and writing to both sides, leaves nothing to branch on.
        let ways = [Way::WHOLE[0], Way::WHOLE[1], missing];

        self.shares.resize(self.shares.len().max(range.end + range.len()), (0, 0.0));
        let (shares, mut ends) = (&mut self.shares[..], [range.end, range.start]);
        for place in range.clone() {
            let (row, share) = shares[place];
            let value = block.value(row, node.column as usize);
            let way = &ways[usize::from(value > node.threshold) + 2 * usize::from(value.is_nan())];
            for (side, end) in ends.iter_mut().enumerate() {
                shares[*end] = (row, share * way.weights[side] / way.total);
                *end += way.takes[side];
            }
        }
        let children = [(first + 1, range.start..ends[1]), (first, range.end..ends[0])];
        self.pending.extend(children.into_iter().filter(|(_, range)| !range.is_empty()));
    }
}
