//! NumPy arrays to and from plain vectors.

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;
pub type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

/// A dict with an array for each `name: value`, where `value` is computed from each `row`.
macro_rules! columns {
    ($py:expr, for $row:pat in $rows:expr, $($name:ident: $value:expr),* $(,)?) => {
        [$((stringify!($name), PyArray1::from_iter($py, $rows.map(|$row| $value)).into_any())),*]
            .into_py_dict($py)?
    };
}
pub(crate) use columns;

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
