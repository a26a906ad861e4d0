//! Borrows the training rows of a table model.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::table::Encoded;

/// A `motifier.models.table.TrainingSet`.
#[derive(FromPyObject)]
pub struct TrainingSet<'py> {
    table: Encoded<'py>,
    classes: Bound<'py, PyAny>,
    codes: PyReadonlyArray1<'py, u32>,
    weights: PyReadonlyArray1<'py, f64>,
}

impl TrainingSet<'_> {
    pub fn class_count(&self) -> PyResult<usize> {
        self.classes.len()
    }

    pub fn for_bayes(&self) -> PyResult<motifier_bayes::Examples<'_>> {
        let (classes, weights) = (self.codes.as_slice()?, self.weights.as_slice()?);
        Ok(motifier_bayes::Examples { table: self.table.view()?, classes, weights })
    }

    pub fn for_trees(&self) -> PyResult<motifier_trees::Examples<'_>> {
        let motifier_bayes::Examples { table, classes: labels, weights } = self.for_bayes()?;
        Ok(motifier_trees::Examples { table, labels, weights, classes: self.class_count()? })
    }
}
