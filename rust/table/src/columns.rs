//! A table read column by column.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Layout, Table};

impl<'a> Table<'a> {
    /// Access by column. A sparse table is transposed, once, here.
    pub fn by_column(&self) -> Columns<'a> {
        let mut stored = Vec::new();
        if self.is_sparse() {
            stored.resize(self.columns(), Vec::new());
            self.for_each_nonzero(0..self.rows, |row, column, cell| {
                stored[column].push((row, cell));
            });
        }
        Columns { table: *self, stored }
    }
}

/// The columns of a [`Table`].
#[derive(Debug)]
pub struct Columns<'a> {
    table: Table<'a>,
    stored: Vec<Vec<(usize, f64)>>,
}

impl Columns<'_> {
    /// Copies a column into `out`, which has one place per row.
    pub fn read(&self, column: usize, out: &mut [f64]) {
        match self.table.layout {
            Layout::Dense { row_step, column_step } => {
                self.table.cells.copy(column * column_step, row_step, out);
            }
            Layout::Sparse { .. } => {
                out.fill(0.0);
                self.stored[column].iter().for_each(|&(row, cell)| out[row] = cell);
            }
        }
    }

    /// The rows and cells of a column that are not 0, by rising row, if the table is sparse.
    pub fn nonzero(&self, column: usize) -> Option<&[(usize, f64)]> {
        self.stored.get(column).map(Vec::as_slice)
    }

    /// The same for several neighbouring columns of any table. A dense one is read once for all.
    pub fn gather(&self, columns: Range<usize>) -> Cow<'_, [Vec<(usize, f64)>]> {
        let Layout::Dense { row_step, column_step } = self.table.layout else {
            return Cow::Borrowed(&self.stored[columns]);
        };
        let (first, steps) = (columns.start, (row_step, column_step));
        let mut found = vec![Vec::new(); columns.len()];
        self.table.scan_dense(0..self.table.rows, columns, steps, |row, column, cell| {
            found[column - first].push((row, cell));
        });
        Cow::Owned(found)
    }
}
