//! Borrows NumPy and SciPy tables as `motifier-table` views, and parses files of tables.

use motifier_table::arff::{Arff, Type};
use motifier_table::grid::Grid;
use motifier_table::{Cells, Order, Table};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::run::{run, to_python};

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

/// An attribute's name, its type, its values, and how many of those the header declares.
type Attribute = (String, &'static str, Vec<String>, usize);

/// The parts of an [`Arff`], as a dict.
#[derive(IntoPyObject)]
struct ArffParts<'py> {
    attributes: Vec<Attribute>,
    row_sizes: Bound<'py, PyArray1<u32>>,
    columns: Bound<'py, PyArray1<u32>>,
    cells: Bound<'py, PyArray1<f64>>,
    sparse: bool,
}

#[pyfunction]
fn parse_arff<'py>(py: Python<'py>, text: &str) -> PyResult<ArffParts<'py>> {
    let arff = run(py, |job| Arff::parse(text, job))?;
    let attributes = arff.attributes.into_iter().map(|attribute| {
        let kind = match attribute.kind {
            Type::Numeric => "numeric",
            Type::Nominal => "nominal",
            Type::Text => "text",
            Type::Hierarchical => "hierarchical",
        };
        let values = attribute.values.into_iter().map(String::from).collect();
        (attribute.name.into(), kind, values, attribute.declared)
    });
    Ok(ArffParts {
        attributes: attributes.collect(),
        row_sizes: arff.row_sizes.into_pyarray(py),
        columns: arff.columns.into_pyarray(py),
        cells: arff.cells.into_pyarray(py),
        sparse: arff.sparse,
    })
}

#[pyclass(name = "Grid", frozen)]
struct PyGrid(Grid);

#[pymethods]
impl PyGrid {
    #[new]
    fn new(
        py: Python<'_>,
        text: &[u8],
        separator: u8,
        width: usize,
        line: usize,
    ) -> PyResult<Self> {
        run(py, |job| Grid::parse(text, separator, width, line, job)).map(Self)
    }

    #[getter]
    fn lines(&self) -> Vec<usize> {
        self.0.lines.clone()
    }

    fn numbers<'py>(&self, py: Python<'py>, comma: bool) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(run(py, |job| self.0.numbers(comma, job))?.into_pyarray(py))
    }

    fn texts<'py>(
        &self,
        py: Python<'py>,
        first: usize,
        step: usize,
        count: usize,
    ) -> (Bound<'py, PyArray1<i64>>, Vec<Bound<'py, PyBytes>>) {
        let (codes, texts) = self.0.texts((first..).step_by(step.max(1)).take(count));
        (codes.into_pyarray(py), texts.into_iter().map(|text| PyBytes::new(py, text)).collect())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyGrid>()?;
    module.add_function(wrap_pyfunction!(parse_arff, module)?)
}
