//! Takes the rows that have stopped short of a leaf the rest of the way.
//!
//! A missing value sends a share of its row down each branch, so one row may reach hundreds of
//! nodes. All shares of a group of rows take a step in turn, without branching. The order in which a row
//! meets its leaves does not depend on the other rows, and so neither does the sum of its votes.

use std::hint::select_unpredictable;

use motifier_runtime::vectorized;

use super::block::{BAND, Block, Contents, set_bits};
use super::member::Member;

/// The rows that go down together. More hide more latency, until their shares outgrow the cache.
const GROUP: usize = 64;
/// In a large tree a group has fewer rows, so that a level holds at most about this many shares.
const MAX_SHARES: usize = 1 << 22;

/// The part of a row that has come to a node.
#[derive(Clone, Copy)]
struct Share {
    row: u32,
    node: u32,
    size: f64,
}

#[derive(Default)]
pub struct Divider {
    /// The rows that are to go on, each with the node at which it stopped.
    pub stopped: Vec<(usize, usize)>,
    /// The shares at one level.
    level: Vec<Share>,
    /// Those at the next: what has gone on or gone left, and what was split off to the right.
    onward: Vec<Share>,
    split: Vec<Share>,
    /// Those that are at leaves, or at tests on categories.
    ends: Vec<Share>,
}

impl Divider {
    /// Adds a tree's votes for the stopped rows to `votes`, which are rows by classes.
    pub fn vote(&mut self, member: &Member, block: &Block, votes: &mut [f64]) {
        let group = (MAX_SHARES / member.steps().len()).clamp(1, GROUP);
        for first in (0..self.stopped.len()).step_by(group) {
            let whole = |&(row, node)| Share { row: row as u32, node: node as u32, size: 1.0 };
            self.level.extend(self.stopped[first..].iter().take(group).map(whole));
            while !self.level.is_empty() {
                match block.contents() {
                    Contents::Values { values, width, .. } => {
                        self.step(member, |row, column| values[row * width + column]);
                    }
                    Contents::Bits { .. } => {
                        self.step(member, |row, column| block.value(row, column))
                    }
                }
                vectorized!(vote_from(&self.ends, member, block, votes));
            }
        }
    }

    /// Takes the shares down one level.
    ///
    /// They are first marked in words of bits, and only then moved. No address then depends on a
    /// cell of the table, and so the processor can work on many shares at once.
    fn step(&mut self, member: &Member, value: impl Fn(usize, usize) -> f64) {
        let (steps, fallbacks) = (member.steps(), member.fallbacks());
        let fractions = &member.parts().fractions[..];
        self.ends.clear();
        for shares in self.level.chunks_mut(BAND) {
            let (mut moved, mut ended) = (0, 0);
            for share in shares.iter_mut().rev() {
                let node = share.node;
                let (step, fallback) = (steps[node as usize], fallbacks[node as usize]);
                let value = value(share.row as usize, step.column as usize);
                share.node = select_unpredictable(value.is_nan(), fallback, step.follow(value));
                moved = 2 * moved + u64::from(share.node != node);
                ended = 2 * ended + u64::from(step.next == node);
            }
            let going = !ended & u64::MAX >> (BAND - shares.len());
            self.ends.extend(set_bits(ended).map(|place| shares[place]));
            self.split.extend(set_bits(going & !moved).map(|place| {
                let Share { row, node, size } = shares[place];
                let (first, [left, right]) = (steps[node as usize].next, fractions[node as usize]);
                shares[place] = Share { row, node: first, size: size * left };
                Share { row, node: first + 1, size: size * right }
            }));
            self.onward.extend(set_bits(going).map(|place| shares[place]));
        }
        self.onward.append(&mut self.split);
        self.level.clear();
        std::mem::swap(&mut self.level, &mut self.onward);
    }
}

/// Adds the votes of shares that are at leaves, or at tests on categories, below which each goes
/// on alone.
#[inline(always)]
fn vote_from(ends: &[Share], member: &Member, block: &Block, votes: &mut [f64]) {
    let (classes, parts) = (member.classes(), member.parts());
    for &Share { row, node, size } in ends {
        let (row, node) = (row as usize, node as usize);
        let votes = &mut votes[row * classes..][..classes];
        match parts.leaf(node, classes) {
            Some(leaf) => (0..classes).for_each(|class| votes[class] += size * leaf[class]),
            None => member.vote_below(node, size, |column| block.value(row, column), votes),
        }
    }
}
