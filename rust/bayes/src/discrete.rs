//! For models that need every column in a few slots: supervised bins, and columns as slot numbers.

use std::ops::Range;

use motifier_runtime::{Job, Result, ensure};
use motifier_table::Columns;
use rayon::prelude::*;

use crate::terms::add_scaled;
use crate::{Coding, CountTable, Examples};

/// The slot of a missing cell.
pub const MISSING: u32 = u32::MAX;

impl Coding {
    /// The slot of a cell, or [`MISSING`].
    #[inline]
    pub fn number(&self, cell: f64) -> u32 {
        self.slot(cell).map_or(MISSING, |slot| slot as u32)
    }

    /// The slot of each of a column's `rows` cells.
    pub fn numbers(&self, columns: &Columns, column: usize, rows: usize) -> Vec<u32> {
        let mut cells = vec![0.0; rows];
        columns.read(column, &mut cells);
        cells.iter().map(|&cell| self.number(cell)).collect()
    }
}

impl Examples<'_> {
    /// Checks that `margins` could be the counts of these examples, with no normal column.
    pub fn check(&self, margins: &CountTable) -> Result<()> {
        self.check_classes(margins.totals.len())?;
        margins.check_discrete(self.table.columns())
    }
}

impl CountTable {
    /// Checks that this is a table of `columns` nominal or binned columns.
    pub(crate) fn check_discrete(&self, columns: usize) -> Result<()> {
        ensure!(
            self.codings.len() == columns && !self.codings.contains(&Coding::Normal),
            "the table does not fit the model"
        );
        Ok(())
    }

    /// Keeps only the cuts that pay for themselves by minimum description length (Fayyad and Irani,
    /// 1993). A column of two bins keeps them, since it may matter along with another.
    pub fn merge_bins(&mut self, job: &Job) -> Result<()> {
        let classes = self.totals.len();
        self.codings.par_iter_mut().zip(&mut self.blocks).try_for_each(|(coding, block)| {
            if let Coding::Binned(cuts) = coding
                && cuts.len() > 1
            {
                let bins: Vec<&[f64]> = block.chunks(classes).collect();
                let runs = split(&bins, 0..bins.len());
                *cuts = runs[1..].iter().map(|run| cuts[run.start - 1]).collect();
                *block = runs.into_iter().flat_map(|run| pooled(&bins[run])).collect();
            }
            job.check()
        })
    }
}

/// The entropy of a sample in nats, times its size.
pub(crate) fn information(counts: impl IntoIterator<Item = f64>) -> f64 {
    let present = counts.into_iter().filter(|&count| count > 0.0);
    let (total, sum) = present.fold((0.0, 0.0), |(total, sum), n| (total + n, sum + n * n.ln()));
    if total > 0.0 { total * f64::ln(total) - sum } else { 0.0 }
}

/// The sum of some rows of counts, of which there is at least one.
pub(crate) fn pooled(rows: &[&[f64]]) -> Vec<f64> {
    let mut sums = vec![0.0; rows[0].len()];
    rows.iter().for_each(|row| add_scaled(&mut sums, row, 1.0));
    sums
}

/// Cuts a run of bins where that leaves the least class entropy, for as long as it pays.
fn split(bins: &[&[f64]], run: Range<usize>) -> Vec<Range<usize>> {
    let left_over = |counts: &[f64]| information(counts.iter().copied());
    let whole = pooled(&bins[run.clone()]);
    let (mut below, mut above) = (vec![0.0; whole.len()], whole.clone());
    let cuts = (run.start + 1..run.end).map(|cut| {
        add_scaled(&mut below, bins[cut - 1], 1.0);
        add_scaled(&mut above, bins[cut - 1], -1.0);
        (left_over(&below) + left_over(&above), cut)
    });
    let Some((after, cut)) = cuts.min_by(|a, b| a.0.total_cmp(&b.0)) else { return vec![run] };

    let size = |counts: &[f64]| counts.iter().sum::<f64>();
    let present = |counts: &[f64]| counts.iter().filter(|&&count| count > 0.0).count() as f64;
    let code = |counts: &[f64]| present(counts) * left_over(counts) / size(counts);
    let choices = present(&whole) * 3f64.ln() + (-2.0 * 3f64.powf(-present(&whole))).ln_1p();
    let sides = code(&pooled(&bins[run.start..cut])) + code(&pooled(&bins[cut..run.end]));
    if left_over(&whole) - after > (size(&whole) - 1.0).ln() + choices - code(&whole) + sides {
        [split(bins, run.start..cut), split(bins, cut..run.end)].concat()
    } else {
        vec![run]
    }
}
