//! The stored cells of a table, and the loops over them that are compiled for each precision.

use std::ops::Range;

use motifier_runtime::vectorized;

/// Cells are tested this many at a time, with vector instructions.
const RUN: usize = 16;

/// Cells in either precision. They are always read as `f64`.
#[derive(Debug, Clone, Copy)]
pub enum Cells<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

impl Cells<'_> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Single(cells) => cells.len(),
            Self::Double(cells) => cells.len(),
        }
    }

    #[inline]
    pub(crate) fn get(self, index: usize) -> f64 {
        match self {
            Self::Single(cells) => cells[index].into(),
            Self::Double(cells) => cells[index],
        }
    }

    /// Fills `out` with every `step`th cell from `first` on.
    #[inline]
    pub(crate) fn copy(self, first: usize, step: usize, out: &mut [f64]) {
        match self {
            Self::Single(cells) => copy(cells, first, step, out),
            Self::Double(cells) => copy(cells, first, step, out),
        }
    }

    /// Calls `visit(offset, cell)` for each cell of a span that is not 0.
    #[inline]
    pub(crate) fn scan(self, span: Range<usize>, visit: impl FnMut(usize, f64)) {
        match self {
            Self::Single(cells) => scan(&cells[span], visit),
            Self::Double(cells) => scan(&cells[span], visit),
        }
    }

    /// Whether every cell of a span is 1.
    pub(crate) fn are_ones(self, span: Range<usize>) -> bool {
        match self {
            Self::Single(cells) => vectorized!(all_equal(&cells[span], 1.0)),
            Self::Double(cells) => vectorized!(all_equal(&cells[span], 1.0)),
        }
    }

    /// The least cell of a span, or NaN if one is missing.
    pub(crate) fn least(self, span: Range<usize>) -> f64 {
        match self {
            Self::Single(cells) => vectorized!(least(&cells[span], f32::INFINITY, f32::is_nan)),
            Self::Double(cells) => vectorized!(least(&cells[span], f64::INFINITY, f64::is_nan)),
        }
    }
}

#[inline]
fn copy<T: Copy + Into<f64>>(cells: &[T], first: usize, step: usize, out: &mut [f64]) {
    let cells = cells.get(first..).unwrap_or_default();
    if step == 1 {
        out.iter_mut().zip(cells).for_each(|(out, &cell)| *out = cell.into());
    } else {
        out.iter_mut().enumerate().for_each(|(index, out)| *out = cells[index * step].into());
    }
}

#[inline]
fn scan<T: Copy + Default + PartialEq + Into<f64>>(cells: &[T], mut visit: impl FnMut(usize, f64)) {
    let zero = T::default();
    let mut visit_run = |first: usize, run: &[T]| {
        for (offset, &cell) in run.iter().enumerate().filter(|(_, cell)| **cell != zero) {
            visit(first + offset, cell.into());
        }
    };
    let (runs, rest) = cells.as_chunks::<RUN>();
    for (index, run) in runs.iter().enumerate() {
        if run.iter().fold(false, |any, &cell| any | (cell != zero)) {
            visit_run(index * RUN, run);
        }
    }
    visit_run(runs.len() * RUN, rest);
}

#[inline(always)]
fn all_equal<T: Copy + PartialEq>(cells: &[T], value: T) -> bool {
    cells.iter().fold(true, |all, &cell| all & (cell == value))
}

#[inline(always)]
fn least<T: Copy + PartialOrd + Into<f64>>(cells: &[T], top: T, is_nan: impl Fn(T) -> bool) -> f64 {
    let lower = |least: T, &cell: &T| if cell < least || is_nan(cell) { cell } else { least };
    let (runs, rest) = cells.as_chunks::<RUN>();
    let mut lanes = [top; RUN];
    for run in runs {
        lanes.iter_mut().zip(run).for_each(|(lane, cell)| *lane = lower(*lane, cell));
    }
    lanes.iter().chain(rest).fold(top, lower).into()
}
