//! Borrows NumPy and SciPy tables as `motifier-table` views.

use motifier_table::{Cells, Order, Table};
use numpy::{PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::run::to_python;

#[derive(FromPyObject)]
enum CellArray<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

/// A `motifier.table.schema.Encoded`, as an argument of a function.
#[derive(FromPyObject)]
pub struct Encoded<'py> {
    cells: CellArray<'py>,
    levels: PyReadonlyArray1<'py, u32>,
    sparse_index: Option<(PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>)>,
}

impl Encoded<'_> {
    /// The table, which can be read without the GIL.
    pub fn view(&self) -> PyResult<Table<'_>> {
        let (cells, shape, row_major) = match &self.cells {
            CellArray::Single(a) => (Cells::Single(a.as_slice()?), a.shape(), a.is_c_contiguous()),
            CellArray::Double(a) => (Cells::Double(a.as_slice()?), a.shape(), a.is_c_contiguous()),
        };
        let levels = self.levels.as_slice()?;
        match &self.sparse_index {
            Some((starts, columns)) => {
                Table::sparse(cells, starts.as_slice()?, columns.as_slice()?, levels)
            }
            None => {
                let order = if row_major { Order::RowMajor } else { Order::ColumnMajor };
                Table::dense(cells, shape.first().copied().unwrap_or(0), order, levels)
            }
        }
        .map_err(to_python)
    }
}
