//! Bindings of the density model's features. Each table has a last column for oddness.

use motifier_traits::composition::{Composition, Words};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::patterns::{Array, Sequences};
use crate::run::{run, to_python};

/// The attributes of `motifier.models.density.model.Composition`.
#[derive(FromPyObject)]
struct CompositionArrays<'py> {
    lengths: (u8, u8),
    mean: PyReadonlyArray1<'py, f64>,
    deviation: PyReadonlyArray1<'py, f64>,
    usual_length: f64,
}

impl CompositionArrays<'_> {
    fn view(&self, sequences: &Sequences) -> PyResult<Composition<'_>> {
        let (mean, deviation) = (self.mean.as_slice()?, self.deviation.as_slice()?);
        Composition::new(words(sequences, self.lengths)?, mean, deviation, self.usual_length)
            .map_err(to_python)
    }
}

fn words(sequences: &Sequences, (shortest, longest): (u8, u8)) -> PyResult<Words> {
    Words::new(sequences.0.alphabet, shortest..=longest).map_err(to_python)
}

#[pyfunction]
fn moments<'py>(
    py: Python<'py>,
    sequences: &Sequences,
    lengths: (u8, u8),
) -> PyResult<Array<'py, f64>> {
    let words = words(sequences, lengths)?;
    Ok(run(py, |job| words.moments(&sequences.0, job))?.into_flattened().into_pyarray(py))
}

#[pyfunction]
fn features<'py>(
    py: Python<'py>,
    composition: CompositionArrays<'py>,
    sequences: &Sequences,
    columns: PyReadonlyArray1<'py, u32>,
) -> PyResult<Array<'py, f32>> {
    let (composition, columns) = (composition.view(sequences)?, columns.as_slice()?);
    Ok(run(py, |job| composition.features(&sequences.0, columns, job))?.into_pyarray(py))
}

#[pyfunction]
fn scores<'py>(
    py: Python<'py>,
    composition: CompositionArrays<'py>,
    sequences: &Sequences,
    weights: PyReadonlyArray1<'py, f64>,
) -> PyResult<Array<'py, f64>> {
    let (composition, weights) = (composition.view(sequences)?, weights.as_slice()?);
    let scores = run(py, |job| composition.scores(&sequences.0, weights, job))?;
    Ok(PyArray1::from_slice(py, scores.values()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(features, module)?)?;
    module.add_function(wrap_pyfunction!(moments, module)?)?;
    module.add_function(wrap_pyfunction!(scores, module)?)
}
