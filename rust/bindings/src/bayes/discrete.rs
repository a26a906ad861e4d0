//! Bindings of the models of nominal and binned columns: Bayesian networks and CBA.

use motifier_bayes::network::{self, Edge, Network};
use motifier_patterns::{Ragged, cba};
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::{CountArrays, Counts, Matrix, Vector, count_arrays, matrix};
use crate::run::{run, to_python};
use crate::table::Encoded;
use crate::training::TrainingSet;

#[pyfunction]
fn merge_bins<'py>(py: Python<'py>, counts: Counts<'py>) -> PyResult<CountArrays<'py>> {
    let mut table = counts.table()?;
    run(py, |job| table.merge_bins(job))?;
    count_arrays(py, table)
}

/// The rows of an array of two columns.
fn pairs<'a>(array: &'a PyReadonlyArray2<'_, u32>) -> PyResult<&'a [Edge]> {
    Ok(array.as_slice()?.as_chunks().0)
}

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

/// The conditions, their number in each rule, the rules' counts, and the limit on conditions.
type DecisionList<'py> = (Matrix<'py, u32>, Vector<'py, u32>, Matrix<'py, u32>, usize);

#[pyfunction]
fn train_cba<'py>(
    training: TrainingSet<'py>,
    margins: Counts<'py>,
    min_rows: PyReadonlyArray1<'py, u32>,
    min_rule_confidence: f64,
    max_conditions: Option<usize>,
) -> PyResult<DecisionList<'py>> {
    let (py, examples, margins) = (min_rows.py(), training.for_bayes()?, margins.table()?);
    let settings =
        cba::Settings { min_rows: min_rows.as_slice()?, min_rule_confidence, max_conditions };
    let list = run(py, |job| cba::train(examples, &margins, settings, job))?;
    let lengths: Vec<u32> = list.conditions.iter().map(|rule| rule.len() as u32).collect();
    Ok((
        matrix(py, list.conditions.values().concat(), 2)?,
        lengths.into_pyarray(py),
        matrix(py, list.counts, margins.totals.len())?,
        list.max_conditions,
    ))
}

#[pyfunction]
fn first_matches<'py>(
    table: Encoded<'py>,
    margins: Counts<'py>,
    conditions: PyReadonlyArray2<'py, u32>,
    lengths: PyReadonlyArray1<'py, u32>,
) -> PyResult<Vector<'py, u32>> {
    let (py, table, codings) = (lengths.py(), table.view()?, margins.codings()?);
    let lengths = lengths.as_slice()?.iter().map(|&length| length as usize);
    let rules = Ragged::from_lengths(pairs(&conditions)?.into(), lengths).map_err(to_python)?;
    Ok(run(py, |job| cba::first_matches(&rules, &codings, table, job))?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyNetwork>()?;
    module.add_function(wrap_pyfunction!(count_families, module)?)?;
    module.add_function(wrap_pyfunction!(first_matches, module)?)?;
    module.add_function(wrap_pyfunction!(merge_bins, module)?)?;
    module.add_function(wrap_pyfunction!(train_cba, module)?)?;
    module.add_function(wrap_pyfunction!(tree_augmented, module)?)
}
