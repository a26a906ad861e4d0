//! Sequences and their alphabets.

use motifier_patterns::{self as core, alphabet};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyList};

use super::Array;
use crate::run::{run, to_python};

/// Sequences, encoded and packed.
#[pyclass(frozen, module = "motifier._core.patterns")]
pub struct Sequences(pub core::Sequences);

#[pymethods]
impl Sequences {
    #[new]
    fn new(py: Python<'_>, texts: Vec<PyBackedStr>, alphabet: Option<&str>) -> PyResult<Self> {
        let alphabet = alphabet.map(str::parse).transpose().map_err(to_python)?;
        run(py, |job| core::Sequences::encode(&texts, alphabet, job)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn take(&self, rows: PyReadonlyArray1<'_, u32>) -> PyResult<Self> {
        self.0.select(rows.as_slice()?).map(Self).map_err(to_python)
    }

    fn texts(&self) -> Vec<String> {
        let spell = |codes: &[u8]| codes.iter().map(|&code| self.0.alphabet.letter(code)).collect();
        self.0.iter().map(spell).collect()
    }

    #[getter]
    fn alphabet(&self) -> &'static str {
        self.0.alphabet.name()
    }

    #[getter]
    fn lengths<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        PyArray1::from_iter(py, self.0.iter().map(|sequence| sequence.len() as i64))
    }

    #[getter]
    fn foreign<'py>(&self, py: Python<'py>) -> Array<'py, bool> {
        PyArray1::from_slice(py, &self.0.foreign)
    }
}

/// Each text's residues, at the positions that they have in [`Sequences`].
#[pyfunction]
pub fn clean<'py>(texts: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyList>> {
    let (cleaned, mut residues) = (PyList::empty(texts.py()), Vec::new());
    for text in texts {
        residues.clear();
        alphabet::clean(text.cast::<PyBytes>()?.as_bytes(), &mut residues)
            .map_err(|at| PyValueError::new_err(format!("byte {at} is not a residue")))?;
        cleaned.append(str::from_utf8(&residues).expect("residues are ASCII"))?;
    }
    Ok(cleaned)
}

/// An alphabet's letters, in the order of their codes.
#[pyfunction]
pub fn letters(alphabet: &str) -> PyResult<&'static [u8]> {
    Ok(alphabet.parse::<core::Alphabet>().map_err(to_python)?.letters())
}
