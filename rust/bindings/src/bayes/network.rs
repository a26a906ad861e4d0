//! Bindings of Bayesian networks.

use motifier_bayes::network::{self, Network};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, matrix, pairs};
use crate::counts::Counts;
use crate::run::run;
use crate::table::Encoded;
use crate::training::TrainingSet;

#[pyfunction]
fn tree_augmented<'py>(
    py: Python<'py>,
    training: TrainingSet<'py>,
    margins: Counts<'py>,
    linked: usize,
) -> PyResult<Matrix<'py, u32>> {
    let (examples, margins) = (training.for_bayes()?, margins.table()?);
    let edges = run(py, |job| network::tree_augmented(examples, &margins, linked, job))?;
    matrix(py, edges.into_flattened(), 2)
}

#[pyfunction]
fn count_families<'py>(
    py: Python<'py>,
    training: TrainingSet<'py>,
    margins: Counts<'py>,
    edges: PyReadonlyArray2<'py, u32>,
) -> PyResult<Matrix<'py, f64>> {
    let (examples, margins, edges) = (training.for_bayes()?, margins.table()?, pairs(&edges)?);
    matrix(py, run(py, |job| network::count(examples, &margins, edges, job))?, margins.totals.len())
}

#[pyclass(name = "Network", frozen)]
struct PyNetwork(Network);

#[pymethods]
impl PyNetwork {
    #[new]
    fn new(
        margins: Counts<'_>,
        edges: PyReadonlyArray2<'_, u32>,
        counts: PyReadonlyArray2<'_, f64>,
        smoothing: &str,
    ) -> PyResult<Self> {
        let (py, margins, smoothing) = (edges.py(), margins.table()?, super::smoothing(smoothing)?);
        let (edges, counts) = (pairs(&edges)?, counts.as_slice()?);
        run(py, |job| Network::new(margins, edges, counts, smoothing, job)).map(Self)
    }

    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py, f64>> {
        matrix(py, self.0.tables().concat(), self.0.classes())
    }

    fn probabilities<'py>(&self, py: Python<'py>, table: Encoded) -> PyResult<Matrix<'py, f64>> {
        let table = table.view()?;
        matrix(py, run(py, |job| self.0.probabilities(table, job))?, self.0.classes())
    }

    fn trace(&self, row: PyReadonlyArray1<'_, f64>) -> PyResult<(Vec<Option<usize>>, Vec<f64>)> {
        let cells = row.as_slice()?;
        run(row.py(), |job| self.0.trace(cells, job))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyNetwork>()?;
    module.add_function(wrap_pyfunction!(count_families, module)?)?;
    module.add_function(wrap_pyfunction!(tree_augmented, module)?)
}
