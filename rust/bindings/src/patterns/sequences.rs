//! Sequences and their alphabets.

use std::borrow::Cow;

use motifier_patterns::strands::{self, Strand};
use motifier_patterns::{self as core, AlignedRow, alphabet};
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
    #[pyo3(signature = (texts, alphabet, rows=None))]
    fn new(
        py: Python<'_>,
        texts: Vec<PyBackedStr>,
        alphabet: Option<&str>,
        rows: Option<Vec<Option<(u32, PyBackedStr)>>>,
    ) -> PyResult<Self> {
        let alphabet = alphabet.map(str::parse).transpose().map_err(to_python)?;
        let batch = run(py, |job| core::Sequences::encode(&texts, alphabet, job))?;
        let Some(rows) = rows else { return Ok(Self(batch)) };
        let rows = rows.iter().map(|row| {
            row.as_ref()
                .map(|(alignment, a3m)| AlignedRow { alignment: *alignment, a3m: a3m.as_bytes() })
        });
        batch.with_rows(&rows.collect::<Vec<_>>()).map(Self).map_err(to_python)
    }

    /// Each sequence's alignment and A3M row, as `rows` gave them.
    fn alignment_rows(&self) -> Vec<Option<(u32, Cow<'_, str>)>> {
        let rows = (0..self.0.len()).map(|index| self.0.aligned(index));
        rows.map(|row| row.map(|row| (row.alignment, String::from_utf8_lossy(row.a3m)))).collect()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn take(&self, rows: PyReadonlyArray1<'_, u32>) -> PyResult<Self> {
        self.0.select(rows.as_slice()?).map(Self).map_err(to_python)
    }

    /// A copy that is to be translated by another of NCBI's tables.
    fn with_genetic_code(&self, table: u32) -> Self {
        let mut batch = self.0.clone();
        batch.genetic_code = table;
        Self(batch)
    }

    fn word_weights<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u8>> {
        Ok(PyArray1::from_vec(py, run(py, |job| strands::word_weights(&self.0, job))?))
    }

    /// The sequences on the strand that the weights prefer, which are reversed, and which are sure.
    fn oriented<'py>(
        &self,
        weights: PyReadonlyArray1<'py, u8>,
    ) -> PyResult<(Self, Array<'py, bool>, Array<'py, bool>)> {
        let (py, weights) = (weights.py(), weights.as_slice()?);
        let (batch, strands) = run(py, |job| strands::orient(&self.0, weights, job))?;
        let marks = |of: fn(&Strand) -> bool| PyArray1::from_iter(py, strands.iter().map(of));
        Ok((Self(batch), marks(|strand| strand.is_reverse), marks(|strand| strand.is_known)))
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
    fn genetic_code(&self) -> u32 {
        self.0.genetic_code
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

/// The alphabet that most of the texts are clearly in, if any.
#[pyfunction]
pub fn recognise_alphabet(texts: Vec<PyBackedStr>) -> Option<&'static str> {
    core::Alphabet::recognise(&texts).map(core::Alphabet::name)
}

/// An alphabet's letters, in the order of their codes.
#[pyfunction]
pub fn letters(alphabet: &str) -> PyResult<&'static [u8]> {
    Ok(alphabet.parse::<core::Alphabet>().map_err(to_python)?.letters())
}
