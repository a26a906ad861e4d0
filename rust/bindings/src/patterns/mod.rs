//! Bindings of `motifier-patterns`, and the conversions that they share.

mod matcher;
mod mining;
mod scis;
mod sequences;

use std::iter::zip;

use motifier_patterns::{Gap, Ragged};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use self::matcher::Matcher;
pub use self::sequences::Sequences;
use crate::run::to_python;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The row offsets, columns and values of a sparse matrix.
type Sparse<'py> = (Array<'py, i64>, Array<'py, u32>, Array<'py, f64>);

/// Joins consecutive parts. NumPy allocates, since it asks for huge pages.
fn sparse(py: Python<'_>, parts: Vec<Ragged<(u32, f64)>>) -> PyResult<Sparse<'_>> {
    let size: usize = parts.iter().map(|part| part.values().len()).sum();
    let (columns, values) = (PyArray1::zeros(py, size, false), PyArray1::zeros(py, size, false));
    let (mut offsets, mut start) = (vec![0], 0);
    for part in parts {
        py.check_signals()?;
        let (mut columns, mut values) = (columns.readwrite(), values.readwrite());
        let cells =
            zip(&mut columns.as_slice_mut()?[start..], &mut values.as_slice_mut()?[start..]);
        cells.zip(part.values()).for_each(|((column, value), &cell)| (*column, *value) = cell);
        offsets.extend(part.offsets()[1..].iter().map(|&offset| (start + offset) as i64));
        start += part.values().len();
    }
    Ok((offsets.into_pyarray(py), columns, values))
}

pub fn gap([min, max]: [i64; 2]) -> PyResult<Gap> {
    Gap::new(min, max).map_err(to_python)
}

/// Patterns as residue codes end to end, and the length of each.
type Patterns<'py> = (PyReadonlyArray1<'py, u8>, PyReadonlyArray1<'py, u32>);

pub fn ragged((codes, lengths): Patterns<'_>) -> PyResult<Ragged<u8>> {
    let lengths = lengths.as_slice()?.iter().map(|&length| length as usize);
    Ragged::from_lengths(codes.as_slice()?.to_vec(), lengths).map_err(to_python)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Matcher>()?;
    module.add_class::<scis::SCISRules>()?;
    module.add_class::<Sequences>()?;
    module.add_function(wrap_pyfunction!(sequences::clean, module)?)?;
    module.add_function(wrap_pyfunction!(sequences::letters, module)?)?;
    module.add_function(wrap_pyfunction!(sequences::recognise_alphabet, module)?)?;
    module.add_function(wrap_pyfunction!(scis::train_scis, module)?)?;
    module.add_function(wrap_pyfunction!(matcher::spell, module)?)?;
    mining::register(module)
}
