//! Takes a block of rows down a tree for as long as each has one threshold to follow.

use std::hint::select_unpredictable;

use super::block::{BAND, Block, Contents, set_bits};
use super::member::Member;

/// Rows that have stopped are taken out of the walk after this many levels.
const STRIDE: usize = 4;

/// Walks blocks, and keeps its buffers between them.
#[derive(Default)]
pub struct Walker {
    stops: Vec<u32>,
    /// The rows that are still walking, each with its node.
    rows: Vec<(u32, u32)>,
    /// Sets of a band's rows that have yet to go on from a node.
    sets: Vec<(u64, u32)>,
}

impl Walker {
    /// The node at which each row stops: a leaf, a test on categories, or one that divides it.
    pub fn walk(&mut self, member: &Member, block: &Block) -> &[u32] {
        self.stops.resize(block.rows(), 0);
        match block.contents() {
            Contents::Values { values, width, has_missing: false } => {
                self.by_levels::<false>(member, values, width);
            }
            Contents::Values { values, width, .. } => self.by_levels::<true>(member, values, width),
            Contents::Bits { bands, least } => {
                for (band, stored) in bands.enumerate() {
                    self.by_sets(member, block, band * BAND, stored, least);
                }
            }
        }
        &self.stops
    }

    /// All rows take a step in turn and without branching, which hides the latency of each.
    fn by_levels<const MISSING: bool>(&mut self, member: &Member, values: &[f64], width: usize) {
        let (steps, fallbacks, stops) = (member.steps(), member.fallbacks(), &mut self.stops[..]);
        assert!(member.last_column() < width && stops.len() * width == values.len());
        let next = |row: u32, node: u32| {
            // SAFETY: a row starts at the root, and a member leads only to nodes that it has. The
            // row is a whole one of `values`, and the column is below `width`.
            let (step, fallback, value) = unsafe {
                let step = steps.get_unchecked(node as usize);
                let value = values.get_unchecked(row as usize * width + step.column as usize);
                (step, *fallbacks.get_unchecked(node as usize), *value)
            };
            select_unpredictable(MISSING && value.is_nan(), fallback, step.follow(value))
        };

        self.rows.clear();
        self.rows.extend((0..stops.len() as u32).map(|row| (row, 0)));
        let mut rows = &mut self.rows[..];
        while !rows.is_empty() {
            for _ in 0..STRIDE {
                rows.iter_mut().for_each(|(row, node)| *node = next(*row, *node));
            }
            let mut kept = 0;
            for index in 0..rows.len() {
                let (row, node) = rows[index];
                (stops[row as usize], rows[kept]) = (node, (row, node));
                let onward = if MISSING { next(row, node) } else { steps[node as usize].next };
                kept += usize::from(onward != node);
            }
            rows = &mut rows[..kept];
        }
    }

    /// The rows of a band go together, as bits, and only those that are not zero in a node's column
    /// are looked at. Trees on sparse tables are long chains, which few rows leave at each step.
    fn by_sets(
        &mut self,
        member: &Member,
        block: &Block,
        first: usize,
        stored: &[u64],
        least: f64,
    ) {
        let (steps, stops) = (member.steps(), &mut self.stops[first..]);
        self.sets.push((u64::MAX >> BAND.saturating_sub(stops.len()), 0));
        while let Some((mut rows, mut node)) = self.sets.pop() {
            while rows != 0 {
                let step = steps[node as usize];
                if step.next == node {
                    set_bits(rows).for_each(|row| stops[row] = node);
                    break;
                }
                let (with_zeros, hits) = (step.follow(0.0), rows & stored[step.column as usize]);
                let mut others = 0;
                if (0.0..least).contains(&step.threshold) {
                    (rows, others) = (rows ^ hits, hits);
                } else {
                    for row in set_bits(hits) {
                        let value = block.value(first + row, step.column as usize);
                        let fallback = member.fallbacks()[node as usize];
                        let to = if value.is_nan() { fallback } else { step.follow(value) };
                        stops[row] = to;
                        rows ^= u64::from(to != with_zeros) << row;
                        others |= u64::from(to != with_zeros && to != node) << row;
                    }
                }
                if others != 0 {
                    let sibling = step.next + u32::from(with_zeros == step.next);
                    self.sets.push((others, sibling));
                }
                node = with_zeros;
            }
        }
    }
}
