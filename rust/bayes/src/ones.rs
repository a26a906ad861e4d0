//! Tables of zeros and ones, such as signatures or k-mers that are present or absent.
//!
//! A row is then only a list of columns, and counting or scoring it takes one addition for each.
//! The sums are those of the general methods, in the same order.

use std::ops::Range;

use motifier_runtime::simd::each;
use motifier_runtime::{Job, Result, vectorized};
use motifier_table::{Dense, Table};

use crate::Examples;
use crate::examples::remainder;
use crate::terms::Term;

/// The nodes in one vector.
const LANES: usize = 4;
/// The most nodes whose scores stay in registers throughout a row.
const MAX_NODES: usize = 8 * LANES;

/// The block of each column of a sparse table that stores only ones: its zeros, then its ones.
pub(crate) fn count(examples: &Examples, totals: &[f64], job: &Job) -> Result<Vec<Vec<f64>>> {
    let (table, width) = (examples.table, examples.table.columns());
    let mut by_class = vec![0.0; totals.len() * width];
    for (row, (&class, weight)) in examples.classes.iter().zip(examples.weights).enumerate() {
        job.check()?;
        let own = &mut by_class[class as usize * width..][..width];
        table.stored_columns(row).iter().for_each(|&column| own[column as usize] += weight);
    }
    let block = |column: usize| {
        let ones = by_class[column..].iter().step_by(width).copied();
        let zeros = ones.clone().zip(totals).map(|(ones, &total)| remainder(total, ones));
        zeros.chain(ones).collect()
    };
    Ok((0..width).map(block).collect())
}

/// What a 1 in each column adds to the score of each node.
#[derive(Debug)]
pub(crate) struct Ones {
    nodes: usize,
    columns: usize,
    /// Columns by nodes, which are padded to a power of two of whole vectors.
    changes: Vec<f64>,
}

impl Ones {
    /// `None` if there are too many nodes, or if the zeros of some column cannot be skipped.
    pub fn new(terms: &[Term], nodes: usize) -> Option<Self> {
        (nodes <= MAX_NODES && terms.iter().all(Term::starts_at_zero)).then(|| {
            let mut changes = vec![0.0; terms.len() * padded(nodes)];
            for (term, changes) in terms.iter().zip(changes.chunks_exact_mut(padded(nodes))) {
                term.add(1.0, &mut changes[..nodes]);
            }
            Self { nodes, columns: terms.len(), changes }
        })
    }

    /// `base` plus the changes of each row, as rows by nodes, if they hold only zeros and ones.
    pub fn score(&self, table: Table, rows: Range<usize>, base: &[f64]) -> Option<Vec<f64>> {
        let dense = table.as_dense();
        // With few nodes, listing the ones of a dense row takes longer than adding all its cells.
        if dense.map_or_else(|| !table.stores_ones(rows.clone()), |_| self.nodes <= 2 * LANES) {
            return None;
        }
        let mut list = dense.map(|dense| List::new(dense, self.columns));
        let mut scores = base.repeat(rows.len());
        for (row, scores) in rows.zip(scores.chunks_exact_mut(self.nodes)) {
            let columns = match &mut list {
                Some(list) => list.ones(row)?,
                None => table.stored_columns(row),
            };
            match padded(self.nodes) {
                4 => vectorized!(self.add::<4>(columns, scores)),
                8 => vectorized!(self.add::<8>(columns, scores)),
                16 => vectorized!(self.add::<16>(columns, scores)),
                _ => vectorized!(self.add::<MAX_NODES>(columns, scores)),
            }
        }
        Some(scores)
    }

    #[inline(always)]
    fn add<const PADDED: usize>(&self, columns: &[u32], scores: &mut [f64]) {
        let (changes, _) = self.changes.as_chunks::<PADDED>();
        let mut padded = [0.0; PADDED];
        padded[..self.nodes].copy_from_slice(scores);
        // A copy that is only ever indexed by constants can stay in registers.
        let mut sums = padded;
        for &column in columns {
            let changes = &changes[column as usize];
            sums = each(|node| sums[node] + changes[node]);
        }
        padded = sums;
        scores.copy_from_slice(&padded[..self.nodes]);
    }
}

fn padded(nodes: usize) -> usize {
    nodes.next_power_of_two().max(LANES)
}

/// Lists the ones in the rows of a dense table.
struct List<'a> {
    table: Dense<'a>,
    cells: Vec<f64>,
    columns: Vec<u32>,
}

impl<'a> List<'a> {
    fn new(table: Dense<'a>, width: usize) -> Self {
        Self { table, cells: vec![0.0; width], columns: vec![0; width] }
    }

    /// The columns in which a row is 1, if it is 0 in all others.
    fn ones(&mut self, row: usize) -> Option<&[u32]> {
        self.table.read_across(row, 0, &mut self.cells);
        let mut found = 0;
        for (column, &cell) in (0..).zip(&self.cells) {
            self.columns[found] = column;
            found += usize::from(cell != 0.0);
        }
        let ones = vectorized!(self.cells.iter().filter(|&&cell| cell == 1.0).count());
        (ones == found).then(|| &self.columns[..found])
    }
}
