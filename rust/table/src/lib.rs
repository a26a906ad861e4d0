//! A borrowed view of a dense or sparse table.
//!
//! Cells are numbers, and NaN is a missing value. A nominal column stores each value as its code,
//! counted from 0. A cell that a sparse table leaves out is 0, which in a nominal column is the
//! first value. Nothing is copied, except by [`Table::by_column`] on a sparse table.

pub mod arff;
mod cells;
mod columns;
mod dense;
pub mod grid;

use std::ops::Range;

pub use cells::Cells;
pub use columns::Columns;
pub use dense::{Dense, Singles};
use motifier_runtime::{Result, ensure};

/// The memory order of a dense table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    RowMajor,
    ColumnMajor,
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Numeric,
    /// Codes below this number of values. Read them with [`code`].
    Nominal(usize),
}

/// The code in a cell of a column of `levels` values, or `None` if it is missing or out of range.
#[inline]
pub fn code(cell: f64, levels: usize) -> Option<usize> {
    (cell >= 0.0 && cell < levels as f64).then_some(cell as usize)
}

#[derive(Debug, Clone, Copy)]
enum Layout<'a> {
    Dense { row_step: usize, column_step: usize },
    Sparse { starts: &'a [usize], columns: &'a [u32] },
}

/// Rows by columns of numbers. Methods panic on a row or column that is out of range.
#[derive(Debug, Clone, Copy)]
pub struct Table<'a> {
    rows: usize,
    levels: &'a [u32],
    cells: Cells<'a>,
    layout: Layout<'a>,
}

impl<'a> Table<'a> {
    /// A dense table. `levels` has each column's number of values, or 0 if it is numeric.
    pub fn dense(cells: Cells<'a>, rows: usize, order: Order, levels: &'a [u32]) -> Result<Self> {
        let columns = levels.len();
        ensure!(
            rows.checked_mul(columns) == Some(cells.len()),
            "{} cells do not make {rows} rows of {columns} columns",
            cells.len()
        );
        let layout = match order {
            Order::RowMajor => Layout::Dense { row_step: columns, column_step: 1 },
            Order::ColumnMajor => Layout::Dense { row_step: 1, column_step: rows },
        };
        Ok(Self { rows, levels, cells, layout })
    }

    /// Compressed sparse rows: row `r` has the cells `starts[r]..starts[r + 1]`, by rising column.
    pub fn sparse(
        cells: Cells<'a>,
        starts: &'a [usize],
        columns: &'a [u32],
        levels: &'a [u32],
    ) -> Result<Self> {
        let is_row = |span: &[usize]| {
            columns.get(span[0]..span[1]).is_some_and(|row| {
                row.iter().zip(row.iter().skip(1)).fold(true, |rises, (a, b)| rises & (a < b))
                    && row.last().is_none_or(|&last| (last as usize) < levels.len())
            })
        };
        ensure!(
            !starts.is_empty() && columns.len() == cells.len() && starts.windows(2).all(is_row),
            "the sparse matrix is malformed"
        );
        let layout = Layout::Sparse { starts, columns };
        Ok(Self { rows: starts.len() - 1, levels, cells, layout })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.levels.len()
    }

    #[inline]
    pub fn kind(&self, column: usize) -> Kind {
        match self.levels[column] {
            0 => Kind::Numeric,
            levels => Kind::Nominal(levels as usize),
        }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Sparse { .. })
    }

    /// The number of cells that are stored, which in a dense table is all.
    pub fn stored(&self) -> usize {
        self.cells.len()
    }

    /// The columns that a row of a sparse table stores. A dense table lists none.
    #[inline]
    pub fn stored_columns(&self, row: usize) -> &[u32] {
        match self.layout {
            Layout::Dense { .. } => &[],
            Layout::Sparse { starts, columns } => &columns[starts[row]..starts[row + 1]],
        }
    }

    /// The least cell that some rows of a sparse table store, or NaN if one is missing.
    pub fn least_stored(&self, rows: Range<usize>) -> f64 {
        match self.layout {
            Layout::Dense { .. } => f64::NAN,
            Layout::Sparse { starts, .. } => self.cells.least(starts[rows.start]..starts[rows.end]),
        }
    }

    /// Whether this is a sparse table, and some rows of it store nothing but ones.
    pub fn stores_ones(&self, rows: Range<usize>) -> bool {
        match self.layout {
            Layout::Dense { .. } => false,
            Layout::Sparse { starts, .. } => {
                self.cells.are_ones(starts[rows.start]..starts[rows.end])
            }
        }
    }

    /// One cell. In a sparse table this is a binary search within the row.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        match self.layout {
            Layout::Dense { row_step, column_step } => {
                self.cells.get(row * row_step + column * column_step)
            }
            Layout::Sparse { starts, columns } => columns[starts[row]..starts[row + 1]]
                .binary_search(&(column as u32))
                .map_or(0.0, |found| self.cells.get(starts[row] + found)),
        }
    }

    /// Copies a row into `out`, which has one place per column.
    #[inline]
    pub fn read_row(&self, row: usize, out: &mut [f64]) {
        match self.layout {
            Layout::Dense { row_step, column_step } => {
                self.cells.copy(row * row_step, column_step, out);
            }
            Layout::Sparse { .. } => {
                out.fill(0.0);
                self.for_each_nonzero(row..row + 1, |_, column, cell| out[column] = cell);
            }
        }
    }

    /// Calls `visit(row, column, cell)` for each cell of `rows` that is not 0, missing ones too.
    ///
    /// Cells come in memory order. So a row's come by rising column and a column's by rising row.
    #[inline]
    pub fn for_each_nonzero(&self, rows: Range<usize>, mut visit: impl FnMut(usize, usize, f64)) {
        match self.layout {
            Layout::Dense { row_step, column_step } => {
                self.scan_dense(rows, 0..self.columns(), (row_step, column_step), visit);
            }
            Layout::Sparse { starts, columns } => {
                for row in rows {
                    let span = starts[row]..starts[row + 1];
                    let columns = &columns[span.clone()];
                    self.cells
                        .scan(span, |offset, cell| visit(row, columns[offset] as usize, cell));
                }
            }
        }
    }

    #[inline]
    fn scan_dense(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        (row_step, column_step): (usize, usize),
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        if column_step == 1 {
            for row in rows {
                let span = row * row_step + columns.start..row * row_step + columns.end;
                self.cells.scan(span, |offset, cell| visit(row, columns.start + offset, cell));
            }
        } else {
            for column in columns {
                let span = column * column_step + rows.start..column * column_step + rows.end;
                self.cells.scan(span, |offset, cell| visit(rows.start + offset, column, cell));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEVELS: [u32; 3] = [0, 4, 0];

    #[test]
    fn every_layout_reads_the_same() -> Result<()> {
        let expected = [[1.0, 0.0, 2.0], [0.0, 3.0, 0.0]];
        let by_column = Cells::Single(&[1.0, 0.0, 0.0, 3.0, 2.0, 0.0]);
        for table in [
            Table::dense(Cells::Double(expected.as_flattened()), 2, Order::RowMajor, &LEVELS)?,
            Table::dense(by_column, 2, Order::ColumnMajor, &LEVELS)?,
            Table::sparse(Cells::Single(&[1.0, 2.0, 3.0]), &[0, 2, 3], &[0, 2, 1], &LEVELS)?,
        ] {
            let mut visited = [[0.0; 3]; 2];
            table.for_each_nonzero(0..2, |row, column, cell| visited[row][column] = cell);
            assert_eq!(visited, expected);
            let (mut row, mut column) = ([9.0; 3], [9.0; 2]);
            table.read_row(1, &mut row);
            table.by_column().read(2, &mut column);
            assert_eq!((row, column, table.get(0, 2)), (expected[1], [2.0, 0.0], 2.0));
        }
        Ok(())
    }

    #[test]
    fn a_sparse_column_past_the_last_is_refused() {
        assert!(Table::sparse(Cells::Single(&[1.0]), &[0, 1], &[3], &LEVELS).is_err());
    }
}
