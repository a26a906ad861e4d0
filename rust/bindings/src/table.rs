//! Borrows NumPy and SciPy tables as `motifier-table` views, and parses files of tables.

use motifier_records::append_residues;
use motifier_table::arff::{Arff, Type};
use motifier_table::grid::{self, Grid, Layout, Rows};
use motifier_table::{Cells, Order, Table};
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyList, PyString};

use crate::records::{decode, decode_all, decode_shared};
use crate::run::{run, to_python};

#[derive(FromPyObject)]
enum CellArray<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

/// A `motifier.data.table.Encoded`, as an argument of a function.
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

/// The first `limit` rows that are not blank, each with its line.
#[pyfunction]
fn split_rows<'py>(
    py: Python<'py>,
    text: &[u8],
    start: usize,
    line: usize,
    separator: u8,
    limit: usize,
) -> PyResult<Vec<(usize, Bound<'py, PyList>)>> {
    let mut rows = Rows::new(text, start, separator, line).map_err(to_python)?;
    let mut found = Vec::new();
    while found.len() < limit
        && let Some(row) = rows.next_row().map_err(to_python)?
    {
        found.push((row.line, decode_all(py, (0..row.width()).map(|column| row.cell(column)))?));
        py.check_signals()?;
    }
    Ok(found)
}

/// The line ends from `start` on. Python counts them a byte at a time.
#[pyfunction]
fn count_lines(text: &[u8], start: usize) -> usize {
    grid::count_lines(text.get(start..).unwrap_or_default())
}

/// Each cell's index among the distinct texts, and those texts.
type Texts<'py> = (Bound<'py, PyArray1<u32>>, Bound<'py, PyList>);

#[pyclass(name = "Grid", frozen, module = "motifier._core.table")]
struct PyGrid(Grid<PyBackedBytes>);

impl PyGrid {
    fn check(&self, rows: &[usize], columns: &[usize]) -> PyResult<()> {
        let below = |indices: &[usize], end| indices.iter().max().is_none_or(|&last| last < end);
        let fits = below(rows, self.0.height()) && below(columns, self.0.width());
        if fits { Ok(()) } else { Err(PyIndexError::new_err("the grid has no such cell")) }
    }
}

#[pymethods]
impl PyGrid {
    #[new]
    fn new(
        py: Python<'_>,
        text: PyBackedBytes,
        start: usize,
        line: usize,
        separator: u8,
        width: usize,
        header: &[u8],
    ) -> PyResult<Self> {
        let layout = Layout { separator, width, header };
        run(py, |job| Grid::parse(text, start, line, layout, job)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.height()
    }

    fn line(&self, row: usize) -> PyResult<usize> {
        self.check(&[row], &[]).map(|()| self.0.row(row).line)
    }

    fn numbers<'py>(
        &self,
        py: Python<'py>,
        rows: PyReadonlyArray1<'py, usize>,
        columns: PyReadonlyArray1<'py, usize>,
        decimal_comma: bool,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (rows, columns) = (rows.as_slice()?, columns.as_slice()?);
        self.check(rows, columns)?;
        // NumPy asks for huge pages, which are much quicker to fill.
        let matrix = py.import("numpy")?.call_method1("empty", ((rows.len(), columns.len()),))?;
        let matrix = matrix.cast_into::<PyArray2<f64>>()?;
        let mut writable = matrix.readwrite();
        let cells = writable.as_slice_mut()?;
        run(py, |job| self.0.numbers((rows, columns), decimal_comma, cells, job))?;
        Ok(matrix)
    }

    /// The texts down each of some columns or, `across`, along each of some rows.
    fn texts<'py>(
        &self,
        py: Python<'py>,
        rows: PyReadonlyArray1<'py, usize>,
        columns: PyReadonlyArray1<'py, usize>,
        across: bool,
    ) -> PyResult<Vec<Texts<'py>>> {
        let (rows, columns) = (rows.as_slice()?, columns.as_slice()?);
        self.check(rows, columns)?;
        let texts = if across { Grid::texts_across } else { Grid::texts_down };
        let found = run(py, |job| texts(&self.0, rows, columns, job))?;
        let convert = |texts: grid::Texts| {
            Ok((texts.codes.into_pyarray(py), decode_all(py, texts.distinct)?))
        };
        found.into_iter().map(convert).collect()
    }

    /// The distinct cells that are numbers only if their comma is decimal.
    fn numbers_with_commas<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        decode_all(py, py.detach(|| self.0.numbers_with_commas()))
    }

    /// Every cell of a column.
    fn column<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Bound<'py, PyList>> {
        self.check(&[], &[column])?;
        decode_all(py, (0..self.0.height()).map(|row| self.0.row(row).cell(column)))
    }

    /// Every cell of a column whose texts recur.
    fn labels<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Bound<'py, PyList>> {
        self.check(&[], &[column])?;
        decode_shared(py, (0..self.0.height()).map(|row| self.0.row(row).cell(column)))
    }

    /// Every cell of a column, as a cleaned sequence.
    fn sequences<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Bound<'py, PyList>> {
        self.check(&[], &[column])?;
        let (sequences, mut residues) = (PyList::empty(py), Vec::new());
        for row in (0..self.0.height()).map(|row| self.0.row(row)) {
            residues.clear();
            append_residues(&row.cell(column), row.line, &mut residues).map_err(to_python)?;
            sequences.append(decode(py, &residues)?)?;
        }
        Ok(sequences)
    }
}

/// Each text as a number: NaN if it stands for a missing one, and infinity if it is none.
#[pyfunction]
fn parse_numbers(texts: Vec<Bound<'_, PyString>>, decimal_comma: bool) -> Vec<f64> {
    texts
        .iter()
        .map(|text| grid::number(text.to_string_lossy().as_bytes(), decimal_comma))
        .collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyGrid>()?;
    module.add_function(wrap_pyfunction!(count_lines, module)?)?;
    module.add_function(wrap_pyfunction!(parse_arff, module)?)?;
    module.add_function(wrap_pyfunction!(parse_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(split_rows, module)?)
}
