//! NumPy arrays to and from plain vectors.

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;
pub type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

pub fn matrix<T: Element>(py: Python<'_>, cells: Vec<T>, width: usize) -> PyResult<Matrix<'_, T>> {
    let rows = cells.len() / width.max(1);
    cells.into_pyarray(py).reshape([rows, width])
}

pub fn matrices<A: Element, B: Element>(
    py: Python<'_>,
    pairs: Vec<(A, B)>,
    width: usize,
) -> PyResult<(Matrix<'_, A>, Matrix<'_, B>)> {
    let (first, second) = pairs.into_iter().unzip();
    Ok((matrix(py, first, width)?, matrix(py, second, width)?))
}

/// The rows of an array of two columns.
pub fn pairs<'a>(array: &'a PyReadonlyArray2<'_, u32>) -> PyResult<&'a [[u32; 2]]> {
    Ok(array.as_slice()?.as_chunks().0)
}
