//! What only a dense table offers: runs of neighbouring cells, and columns as they are stored.

use std::ops::Range;

use crate::{Cells, Layout, Table};

/// The cells of a dense [`Table`].
#[derive(Debug, Clone, Copy)]
pub struct Dense<'a> {
    cells: Cells<'a>,
    rows: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> Table<'a> {
    pub fn as_dense(&self) -> Option<Dense<'a>> {
        let Layout::Dense { row_step, column_step } = self.layout else { return None };
        Some(Dense { cells: self.cells, rows: self.rows, row_step, column_step })
    }
}

impl<'a> Dense<'a> {
    /// Fills `out` with a cell and those to its right.
    #[inline]
    pub fn read_across(&self, row: usize, column: usize, out: &mut [f64]) {
        self.cells.copy(row * self.row_step + column * self.column_step, self.column_step, out);
    }

    /// Fills `out` with a cell and those below it.
    #[inline]
    pub fn read_down(&self, row: usize, column: usize, out: &mut [f64]) {
        self.cells.copy(row * self.row_step + column * self.column_step, self.row_step, out);
    }

    /// Some rows as they are stored, if that is one after another and in double precision.
    pub fn doubles(&self, rows: Range<usize>) -> Option<&'a [f64]> {
        let (Cells::Double(cells), 1) = (self.cells, self.column_step) else { return None };
        let width = cells.len().checked_div(self.rows)?;
        Some(&cells[rows.start * width..rows.end * width])
    }

    /// A column as it is stored, if that is in single precision.
    pub fn singles(&self, column: usize) -> Option<Singles<'a>> {
        let Cells::Single(cells) = self.cells else { return None };
        let cells = cells.get(column * self.column_step..)?;
        Some(Singles { cells, step: self.row_step, rows: self.rows })
    }
}

/// One column of a dense table in single precision.
#[derive(Debug, Clone, Copy)]
pub struct Singles<'a> {
    cells: &'a [f32],
    step: usize,
    rows: usize,
}

impl Singles<'_> {
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> f32 {
        self.cells[row * self.step]
    }
}
