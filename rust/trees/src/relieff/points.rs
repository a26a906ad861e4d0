//! A table's rows as vectors of `f32`, and the differences between them.
//!
//! Numeric columns are scaled to the range 0 to 1, and categories differ by 0 or 1. A missing
//! category differs from any other by the chance that two random ones do; a missing number is
//! taken to be as far away as it can be. *Plain* columns, whose difference is just `|a - b|`, come
//! first and have a kernel of their own.

use std::array::from_fn;
use std::ops::Range;

use motifier_runtime::simd::arch;
use motifier_runtime::{Job, Result, ensure};
use motifier_table::Table;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::columns::categories;

/// Distances are measured in squares of this many rows, `SPAN` columns at a time, to fit the cache.
pub const TILE: usize = 32;
const SPAN: usize = 1024;
/// Each kind of column is padded to whole vectors of the widest kind.
const VECTOR: usize = 16;
const MAX_CELLS: usize = 1 << 30;

pub struct Points {
    values: Vec<f32>,
    /// Where each table column is in a row.
    pub places: Vec<usize>,
    plain: usize,
    /// For each place, what a missing category differs by, or NaN if it holds numbers.
    chances: Vec<f32>,
}

/// The extent of each column.
struct Extents {
    low: Vec<f64>,
    high: Vec<f64>,
    /// NaN where a value is missing, and otherwise 0.
    gaps: Vec<f64>,
}

impl Extents {
    fn of(table: &Table, job: &Job) -> Result<Self> {
        let filled = |value| vec![value; table.columns()];
        let (mut low, mut high, mut gaps) = (filled(f64::MAX), filled(f64::MIN), filled(0.0));
        let mut cells = filled(0.0);
        for row in 0..table.rows() {
            job.check()?;
            table.read_row(row, &mut cells);
            for (((low, high), gap), &cell) in
                low.iter_mut().zip(&mut high).zip(&mut gaps).zip(&cells)
            {
                *low = if cell < *low { cell } else { *low };
                *high = if cell > *high { cell } else { *high };
                *gap += cell * 0.0;
            }
        }
        Ok(Self { low, high, gaps })
    }
}

impl Points {
    pub fn of(table: &Table, job: &Job) -> Result<Self> {
        let (rows, columns) = (table.rows(), table.columns());
        ensure!(
            (1..=MAX_CELLS).contains(&(rows * columns)),
            "ReliefF takes up to {MAX_CELLS} cells; this table has {rows} rows by {columns} columns"
        );
        let Extents { mut low, high, gaps } = Extents::of(table, job)?;
        let is_plain = |&column: &usize| gaps[column] == 0.0 && categories(table, column) <= 2;
        let (plain, general): (Vec<usize>, Vec<usize>) = (0..columns).partition(is_plain);
        let plain_width = plain.len().next_multiple_of(VECTOR);
        let width = plain_width + general.len().next_multiple_of(VECTOR);

        let (mut places, mut chances) = (vec![0; columns], vec![f32::NAN; width]);
        let mut scales = vec![1.0; columns];
        for (place, &column) in (0..).zip(&plain).chain((plain_width..).zip(&general)) {
            places[column] = place;
            // Values are halved first, so that the range of huge ones is finite.
            low[column] /= 2.0;
            match categories(table, column) {
                0 => {
                    scales[column] = 1.0 / (high[column] / 2.0 - low[column]).max(f64::MIN_POSITIVE)
                }
                count => {
                    (low[column], scales[column]) = (0.0, 2.0);
                    chances[place] = 1.0 - 1.0 / count as f32;
                }
            }
        }

        let mut values = vec![0.0; rows * width];
        values.par_chunks_mut(width).enumerate().try_for_each_init(
            || vec![0.0; columns],
            |cells, (row, out)| {
                table.read_row(row, cells);
                let scaled = (cells.iter().zip(&low).zip(&scales))
                    .map(|((cell, low), scale)| ((cell / 2.0 - low) * scale) as f32);
                if general.is_empty() {
                    out.iter_mut().zip(scaled).for_each(|(out, value)| *out = value);
                } else {
                    places.iter().zip(scaled).for_each(|(&place, value)| out[place] = value);
                }
                job.check()
            },
        )?;
        Ok(Self { values, places, plain: plain_width, chances })
    }

    pub fn width(&self) -> usize {
        self.chances.len()
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.width()
    }

    /// Adds the distances between the tiles of rows that start at `first` and at `other` to `out`,
    /// which has a row for each of the former. Within one tile, only later rows are sure to be done.
    pub fn measure(&self, first: usize, other: usize, out: &mut [f32]) {
        arch().dispatch(Measure { points: self, first, other, out });
    }

    /// Adds to `sums` the row's difference from each of some others, times a factor for each.
    pub fn add_differences(&self, row: usize, others: &[(usize, f32)], sums: &mut [f32]) {
        arch().dispatch(AddDifferences { points: self, row, others, sums });
    }

    /// The spans of columns, and whether each is plain.
    fn spans(&self) -> impl Iterator<Item = (Range<usize>, bool)> {
        let spans = |all: Range<usize>, plain| {
            all.clone().step_by(SPAN).map(move |start| (start..all.end.min(start + SPAN), plain))
        };
        spans(0..self.plain, true).chain(spans(self.plain..self.width(), false))
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self, row: usize, span: &Range<usize>) -> &[S::f32s] {
        S::as_simd_f32s(&self.values[row * self.width()..][span.clone()]).0
    }
}

#[inline(always)]
fn difference<S: Simd, const PLAIN: bool>(
    simd: S,
    a: S::f32s,
    b: S::f32s,
    chance: S::f32s,
) -> S::f32s {
    let gap = simd.abs_f32s(simd.sub_f32s(a, b));
    if PLAIN {
        return gap;
    }
    let one = simd.splat_f32s(1.0);
    let known = or_else(simd, a, or_else(simd, b, one));
    let farthest = simd.max_f32s(known, simd.sub_f32s(one, known));
    let is_known = simd.equal_f32s(gap, gap);
    simd.select_f32s(is_known, simd.min_f32s(gap, one), or_else(simd, chance, farthest))
}

/// `value`, with `fallback` where it is NaN.
#[inline(always)]
fn or_else<S: Simd>(simd: S, value: S::f32s, fallback: S::f32s) -> S::f32s {
    simd.select_f32s(simd.equal_f32s(value, value), value, fallback)
}

struct Measure<'a> {
    points: &'a Points,
    first: usize,
    other: usize,
    out: &'a mut [f32],
}

impl WithSimd for Measure<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for (span, plain) in self.points.spans() {
            if plain { self.add::<S, true>(simd, span) } else { self.add::<S, false>(simd, span) }
        }
    }
}

impl Measure<'_> {
    /// Measures four rows against two at a time, which fills the vector registers.
    #[inline(always)]
    fn add<S: Simd, const PLAIN: bool>(&mut self, simd: S, span: Range<usize>) {
        let (points, rows) = (self.points, self.points.rows());
        let chances = S::as_simd_f32s(&points.chances[span.clone()]).0;
        let vectors = |row: usize| &points.vectors::<S>(row.min(rows - 1), &span)[..chances.len()];
        for row in (self.first..rows.min(self.first + TILE)).step_by(4) {
            let a: [_; 4] = from_fn(|i| vectors(row + i));
            let start = if self.other == self.first { row } else { self.other };
            for other in (start..rows.min(self.other + TILE)).step_by(2) {
                let b: [_; 2] = from_fn(|j| vectors(other + j));
                let mut sums = [[simd.splat_f32s(0.0); 2]; 4];
                for (at, &chance) in chances.iter().enumerate() {
                    for (a, sums) in a.iter().zip(&mut sums) {
                        for (b, sum) in b.iter().zip(sums) {
                            *sum = simd
                                .add_f32s(*sum, difference::<S, PLAIN>(simd, a[at], b[at], chance));
                        }
                    }
                }
                for (row, sums) in (row..rows).zip(sums) {
                    for (other, sum) in (other..rows).zip(sums) {
                        self.out[(row - self.first) * rows + other] += simd.reduce_sum_f32s(sum);
                    }
                }
            }
        }
    }
}

struct AddDifferences<'a> {
    points: &'a Points,
    row: usize,
    others: &'a [(usize, f32)],
    sums: &'a mut [f32],
}

impl WithSimd for AddDifferences<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for (span, plain) in self.points.spans() {
            if plain { self.add::<S, true>(simd, span) } else { self.add::<S, false>(simd, span) }
        }
    }
}

impl AddDifferences<'_> {
    #[inline(always)]
    fn add<S: Simd, const PLAIN: bool>(&mut self, simd: S, span: Range<usize>) {
        let chances = S::as_simd_f32s(&self.points.chances[span.clone()]).0;
        let sums = S::as_mut_simd_f32s(&mut self.sums[span.clone()]).0;
        let own = self.points.vectors::<S>(self.row, &span);
        for &(other, factor) in self.others {
            let (other, factor) = (self.points.vectors::<S>(other, &span), simd.splat_f32s(factor));
            for (((sum, &a), &b), &chance) in sums.iter_mut().zip(own).zip(other).zip(chances) {
                *sum =
                    simd.mul_add_e_f32s(difference::<S, PLAIN>(simd, a, b, chance), factor, *sum);
            }
        }
    }
}
