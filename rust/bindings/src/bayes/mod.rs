//! Bindings of `motifier-bayes`.

mod network;

use motifier_bayes::decode::{self, Beliefs};
use motifier_bayes::{CountTable, Decision, NaiveBayes, Plan, Smoothing, Tree};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Vector, matrices, matrix};
use crate::counts::{CountArrays, Counts, count_arrays};
use crate::run::{run, to_python};
use crate::table::Encoded;
use crate::training::TrainingSet;

fn smoothing(name: &str) -> PyResult<Smoothing> {
    match name {
        "prior" => Ok(Smoothing::Prior),
        "zeros" => Ok(Smoothing::Zeros),
        "laplace" => Ok(Smoothing::Laplace),
        other => Err(PyValueError::new_err(format!("unknown smoothing {other:?}"))),
    }
}

#[pyfunction]
fn count<'py>(
    py: Python<'py>,
    training: TrainingSet<'py>,
    bins: Option<usize>,
    like: Option<Counts<'py>>,
) -> PyResult<CountArrays<'py>> {
    let (examples, classes) = (training.for_bayes()?, training.class_count()?);
    let codings = like.map(|counts| counts.codings()).transpose()?;
    let plan = codings.as_deref().map_or(Plan::Learn(bins), Plan::Reuse);
    count_arrays(py, run(py, |job| CountTable::count(examples, classes, plan, job))?)
}

#[pyfunction]
fn merge<'py>(py: Python<'py>, a: Counts<'py>, b: Counts<'py>) -> PyResult<CountArrays<'py>> {
    let mut merged = a.table()?;
    merged.merge(&b.table()?).map_err(to_python)?;
    count_arrays(py, merged)
}

#[pyfunction]
fn roll_up<'py>(py: Python<'py>, own: Counts<'py>, tree: &PyTree) -> PyResult<CountArrays<'py>> {
    let mut table = own.table()?;
    run(py, |_| table.roll_up(&tree.0))?;
    count_arrays(py, table)
}

#[pyfunction]
fn merge_bins<'py>(py: Python<'py>, counts: Counts<'py>) -> PyResult<CountArrays<'py>> {
    let mut table = counts.table()?;
    run(py, |job| table.merge_bins(job))?;
    count_arrays(py, table)
}

#[pyclass(name = "Tree", frozen)]
struct PyTree(Tree);

#[pymethods]
impl PyTree {
    #[new]
    fn new(parents: PyReadonlyArray1<'_, i32>) -> PyResult<Self> {
        Tree::new(parents.as_slice()?).map(Self).map_err(to_python)
    }

    fn depths<'py>(&self, py: Python<'py>) -> Vector<'py, i64> {
        PyArray1::from_iter(py, (0..self.0.nodes()).map(|node| self.0.depth(node) as i64))
    }

    fn best_expected_f<'py>(
        &self,
        nodes: PyReadonlyArrayDyn<'py, u32>,
        probabilities: PyReadonlyArray2<'py, f64>,
    ) -> PyResult<Vector<'py, u32>> {
        let (py, beliefs) = (nodes.py(), beliefs(&nodes, &probabilities)?);
        Ok(run(py, |job| decode::best_expected_f(&self.0, beliefs, job))?.into_pyarray(py))
    }

    fn lineages<'py>(
        &self,
        nodes: PyReadonlyArrayDyn<'py, u32>,
        probabilities: PyReadonlyArray2<'py, f64>,
        threshold: f64,
    ) -> PyResult<(Matrix<'py, i32>, Matrix<'py, f64>)> {
        let (py, beliefs) = (nodes.py(), beliefs(&nodes, &probabilities)?);
        let paths = run(py, |job| decode::lineages(&self.0, beliefs, threshold, job))?;
        matrices(py, paths, self.0.height())
    }
}

fn beliefs<'a>(
    nodes: &'a PyReadonlyArrayDyn<'_, u32>,
    probabilities: &'a PyReadonlyArray2<'_, f64>,
) -> PyResult<Beliefs<'a>> {
    let width = probabilities.shape()[1];
    Ok(Beliefs { nodes: nodes.as_slice()?, probabilities: probabilities.as_slice()?, width })
}

#[pyclass(name = "NaiveBayes", frozen)]
struct PyNaiveBayes(NaiveBayes);

#[pymethods]
impl PyNaiveBayes {
    #[new]
    fn new(
        py: Python<'_>,
        own: Counts<'_>,
        tree: &PyTree,
        smoothing: &str,
        decision: &str,
    ) -> PyResult<Self> {
        let smoothing = self::smoothing(smoothing)?;
        let decision = match decision {
            "global" => Decision::Global,
            "useful" => Decision::Useful,
            "top-down" => Decision::TopDown,
            other => return Err(PyValueError::new_err(format!("unknown decision {other:?}"))),
        };
        let (own, tree) = (own.table()?, tree.0.clone());
        run(py, |job| NaiveBayes::new(own, tree, smoothing, decision, job)).map(Self)
    }

    fn probabilities<'py>(&self, py: Python<'py>, table: Encoded) -> PyResult<Matrix<'py, f64>> {
        let table = table.view()?;
        matrix(py, run(py, |job| self.0.probabilities(table, job))?, self.0.nodes())
    }

    fn predict<'py>(&self, py: Python<'py>, table: Encoded) -> PyResult<Vector<'py, u32>> {
        let table = table.view()?;
        Ok(run(py, |job| self.0.predict(table, job))?.into_pyarray(py))
    }

    fn rank<'py>(
        &self,
        py: Python<'py>,
        table: Encoded,
        top: usize,
    ) -> PyResult<(Matrix<'py, u32>, Matrix<'py, f64>)> {
        let table = table.view()?;
        matrices(py, run(py, |job| self.0.rank(table, top, job))?, top)
    }

    fn log_likelihood_ratios<'py>(
        &self,
        row: PyReadonlyArray1<'py, f64>,
        node: usize,
        rival: usize,
    ) -> PyResult<Vector<'py, f64>> {
        let ratios = self.0.log_likelihood_ratios(row.as_slice()?, node, rival);
        Ok(ratios.map_err(to_python)?.into_pyarray(row.py()))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyTree>()?;
    module.add_class::<PyNaiveBayes>()?;
    module.add_function(wrap_pyfunction!(count, module)?)?;
    module.add_function(wrap_pyfunction!(merge, module)?)?;
    module.add_function(wrap_pyfunction!(merge_bins, module)?)?;
    module.add_function(wrap_pyfunction!(roll_up, module)?)?;
    network::register(module)
}
