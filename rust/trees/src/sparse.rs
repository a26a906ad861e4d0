//! The rows of a sparse column that are not zero, and their meeting with the rows of a node.

use crate::samples::Sample;
use crate::sort;

/// Columns that are not zero in one of this many rows also get a bit for each row.
const INDEXED_ONE_IN: usize = 256;

pub const ABSENT: u32 = u32::MAX;

/// The samples of one node, with an index that finds a row among them.
#[derive(Clone, Copy)]
pub struct Members<'a> {
    pub samples: &'a [Sample],
    /// Each row's position in `samples`, or [`ABSENT`]. Only sparse columns read it.
    pub positions: &'a [u32],
}

/// For 32 rows: which have an entry, and how many entries come before them.
#[derive(Clone, Copy, Default)]
struct Word {
    bits: u32,
    before: u32,
}

pub struct Entries {
    /// The row of each entry, ascending.
    pub rows: Vec<u32>,
    index: Vec<Word>,
}

impl Entries {
    pub fn new(rows: Vec<u32>, height: usize) -> Self {
        let mut index = Vec::new();
        if rows.len() * INDEXED_ONE_IN >= height {
            index.resize(height.div_ceil(32), Word::default());
            for (entry, &row) in rows.iter().enumerate().rev() {
                let word = &mut index[row as usize / 32];
                *word = Word { bits: word.bits | 1 << (row % 32), before: entry as u32 };
            }
        }
        Self { rows, index }
    }

    /// Calls `visit(position, entry)` for each member that has an entry. It looks the shorter of
    /// the two lists up in the longer.
    #[inline]
    pub fn among(&self, members: Members, mut visit: impl FnMut(usize, usize)) {
        let (Self { rows, index }, Members { samples, positions }) = (self, members);
        if !index.is_empty() && samples.len() < rows.len() {
            let word = |sample: &Sample| (index[sample.row as usize / 32], sample.row % 32);
            let has_entry = |sample: &Sample| word(sample).0.bits >> word(sample).1 & 1 == 1;
            for_each_hit(samples, has_entry, |position| {
                let (Word { bits, before }, bit) = word(&samples[position]);
                visit(position, (before + (bits & ((1 << bit) - 1)).count_ones()) as usize);
            });
        } else if samples.len() * 16 < rows.len() {
            for (position, sample) in samples.iter().enumerate() {
                if let Ok(entry) = rows.binary_search(&sample.row) {
                    visit(position, entry);
                }
            }
        } else {
            let is_member = |&row: &u32| positions[row as usize] != ABSENT;
            for_each_hit(rows, is_member, |entry| {
                visit(positions[rows[entry] as usize] as usize, entry)
            });
        }
    }
}

/// The entries of all sparse columns, row by row.
///
/// A node that holds few of the rows finds its entries faster here, for all columns at once, than
/// by searching each column.
pub struct Dealer {
    /// The column and the code of each entry.
    rows: Vec<Vec<(u32, u32)>>,
    /// For each column, the code and position of each of the present node's entries.
    hands: Vec<Vec<u64>>,
    holders: Vec<u32>,
}

impl Dealer {
    pub fn new(height: usize, width: usize) -> Self {
        Self { rows: vec![Vec::new(); height], hands: vec![Vec::new(); width], holders: Vec::new() }
    }

    pub fn add(&mut self, column: u32, entries: &Entries, codes: &[u32]) {
        for (&row, &code) in entries.rows.iter().zip(codes) {
            self.rows[row as usize].push((column, code));
        }
    }

    /// For each column, the [`sort::key`] of each sample that has an entry in it.
    pub fn deal(&mut self, samples: &[Sample]) -> &[Vec<u64>] {
        self.holders.drain(..).for_each(|column| self.hands[column as usize].clear());
        for (position, sample) in samples.iter().enumerate() {
            for &(column, code) in &self.rows[sample.row as usize] {
                let hand = &mut self.hands[column as usize];
                if hand.is_empty() {
                    self.holders.push(column);
                }
                hand.push(sort::key(code, position));
            }
        }
        &self.hands
    }
}

/// Visits the indices of the items that pass a test. Its results cannot be predicted, so they
/// become bits rather than branches.
#[inline(always)]
fn for_each_hit<T>(items: &[T], test: impl Fn(&T) -> bool, mut visit: impl FnMut(usize)) {
    for (index, items) in items.chunks(64).enumerate() {
        let mut hits = items.iter().rfold(0u64, |hits, item| hits << 1 | test(item) as u64);
        while hits != 0 {
            visit(64 * index + hits.trailing_zeros() as usize);
            hits &= hits - 1;
        }
    }
}
