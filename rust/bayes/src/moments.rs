//! The weight, mean and spread of a numeric column within each class.

use std::array::from_fn;
use std::ops::Range;

use motifier_runtime::{Job, Result, vectorized};
use motifier_table::Dense;

use crate::examples::remainder;
use crate::{Coding, Examples};

/// A weighted sample of numbers, in a form that adds up without loss of precision.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub weight: f64,
    pub mean: f64,
    /// The sum of squared deviations from the mean.
    pub scatter: f64,
}

impl Moments {
    /// One class of the block of a normal column.
    pub fn read(block: &[f64], class: usize) -> Self {
        let [weight, mean, scatter] = [0, 1, 2].map(|slot| block[slot * block.len() / 3 + class]);
        Self { weight, mean, scatter }
    }

    pub fn write(self, block: &mut [f64], class: usize) {
        for (slot, value) in [self.weight, self.mean, self.scatter].into_iter().enumerate() {
            block[slot * block.len() / 3 + class] = value;
        }
    }

    pub fn plus(self, other: Self) -> Self {
        if self.weight == 0.0 || other.weight == 0.0 {
            return if other.weight == 0.0 { self } else { other };
        }
        let weight = self.weight + other.weight;
        let (step, share) = (other.mean - self.mean, other.weight / weight);
        let scatter = self.scatter + other.scatter + step * step * self.weight * share;
        Self { weight, mean: self.mean + step * share, scatter }
    }
}

/// The sums that a class keeps for each column: the [`Moments`] of its known cells that are not 0,
/// and the weight of all that are not 0.
const SUMS: usize = 4;

/// [`Moments::plus`] of one cell in each column, without branches and with the same rounding.
#[inline(always)]
fn add_row(cells: &[f64], weight: f64, [known, mean, scatter, listed]: [&mut [f64]; SUMS]) {
    let sums = known.iter_mut().zip(mean).zip(scatter).zip(listed);
    for (&cell, (((known, mean), scatter), listed)) in cells.iter().zip(sums) {
        let (counts, step, share) = (cell.abs() > 0.0, cell - *mean, weight / (*known + weight));
        let (shift, spread) = (step * share, step * step * *known * share);
        *scatter += if counts & (*known > 0.0) { spread } else { 0.0 };
        *mean += if counts { shift } else { 0.0 };
        *known += if counts { weight } else { 0.0 };
        *listed += if cell != 0.0 { weight } else { 0.0 };
    }
}

/// The coding and the block of each of some numeric columns that are not to be binned.
///
/// One pass over the rows serves for them all, with vector instructions. `totals` is the weight of
/// each class.
pub(crate) fn count_numeric(
    table: Dense,
    columns: Range<usize>,
    examples: &Examples,
    totals: &[f64],
    job: &Job,
) -> Result<Vec<(Coding, Vec<f64>)>> {
    let (width, classes) = (columns.len(), totals.len());
    let (mut sums, mut cells) = (vec![0.0; classes * SUMS * width], vec![0.0; width]);
    for (row, (&class, &weight)) in examples.classes.iter().zip(examples.weights).enumerate() {
        job.check()?;
        table.read_across(row, columns.start, &mut cells);
        let mut own = sums[class as usize * SUMS * width..].chunks_exact_mut(width);
        let own = from_fn(|_| own.next().expect("each class has its sums"));
        vectorized!(add_row(&cells, weight, own));
    }

    let column = |column: usize| {
        let by_class = sums.chunks_exact(SUMS * width).zip(totals).map(|(sums, &total)| {
            let [weight, mean, scatter, listed] = from_fn(|sum| sums[sum * width + column]);
            (Moments { weight, mean, scatter }, remainder(total, listed))
        });
        let all_ones = |own: Moments| own.weight == 0.0 || (own.mean, own.scatter) == (1.0, 0.0);
        if by_class.clone().all(|(nonzero, _)| all_ones(nonzero)) {
            let zeros = by_class.clone().map(|(_, zeros)| zeros);
            return (
                Coding::binary(),
                zeros.chain(by_class.map(|(ones, _)| ones.weight)).collect(),
            );
        }
        let mut block = vec![0.0; Coding::Normal.slots() * classes];
        for (class, (nonzero, weight)) in by_class.enumerate() {
            nonzero.plus(Moments { weight, ..Moments::default() }).write(&mut block, class);
        }
        (Coding::Normal, block)
    };
    Ok((0..width).map(column).collect())
}
