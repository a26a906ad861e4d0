//! Bindings of CBA, the classifier by class association rules.

use motifier_patterns::{Ragged, cba};
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Vector, matrix, pairs};
use crate::counts::Counts;
use crate::run::{run, to_python};
use crate::table::Encoded;
use crate::training::TrainingSet;

/// The conditions, their number in each rule, the rules' counts, and the limit on conditions.
type DecisionList<'py> = (Matrix<'py, u32>, Vector<'py, u32>, Matrix<'py, u32>, usize);

#[pyfunction]
fn train<'py>(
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
    module.add_function(wrap_pyfunction!(first_matches, module)?)?;
    module.add_function(wrap_pyfunction!(train, module)?)
}
