//! Bindings of `motifier-patterns`.

mod mining;
mod scis;

use std::iter::zip;

use motifier_patterns::{self as core, Gap, Ragged, alphabet, bsc, density, features};
use motifier_runtime::Job;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyList};

use crate::run::{run, to_python};

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The row offsets, columns and values of a sparse matrix.
pub type Sparse<'py> = (Array<'py, i64>, Array<'py, u32>, Array<'py, f64>);

/// Joins consecutive parts. NumPy allocates, since it asks for huge pages.
pub fn sparse(py: Python<'_>, parts: Vec<Ragged<(u32, f64)>>) -> PyResult<Sparse<'_>> {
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

/// Cleans each text. A `ValueError`'s arguments are the index and the offset of a stray byte.
#[pyfunction]
fn clean<'py>(texts: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyList>> {
    let (cleaned, mut residues) = (PyList::empty(texts.py()), Vec::new());
    for (index, text) in texts.iter().enumerate() {
        residues.clear();
        alphabet::clean(text.cast::<PyBytes>()?.as_bytes(), &mut residues)
            .map_err(|offset| PyValueError::new_err((index, offset)))?;
        cleaned.append(str::from_utf8(&residues).expect("residues are ASCII"))?;
    }
    Ok(cleaned)
}

/// Patterns as residue codes end to end, and the length of each.
pub type Patterns<'py> = (PyReadonlyArray1<'py, u8>, PyReadonlyArray1<'py, u32>);

pub fn ragged((codes, lengths): Patterns<'_>) -> PyResult<Ragged<u8>> {
    let lengths = lengths.as_slice()?.iter().map(|&length| length as usize);
    Ragged::from_lengths(codes.as_slice()?.to_vec(), lengths).map_err(to_python)
}

/// Each pattern in PROSITE syntax.
#[pyfunction]
fn spell<'py>(
    py: Python<'py>,
    patterns: Patterns<'py>,
    alphabet: &str,
    gap: [i64; 2],
) -> PyResult<Bound<'py, PyList>> {
    let alphabet: core::Alphabet = alphabet.parse().map_err(to_python)?;
    let (spacer, spelt, mut text) = (self::gap(gap)?.prosite(), PyList::empty(py), String::new());
    for pattern in ragged(patterns)?.iter() {
        py.check_signals()?;
        text.clear();
        for &code in pattern {
            text.push(alphabet.letter(code));
            text.push_str(&spacer);
        }
        spelt.append(text.strip_suffix(&spacer))?;
    }
    Ok(spelt)
}

/// Patterns, indexed for matching.
#[pyclass(frozen, module = "motifier._core.patterns")]
pub struct Matcher {
    patterns: Ragged<u8>,
    trie: core::trie::Trie,
}

impl Matcher {
    fn pair<'a>(
        &'a self,
        pattern: usize,
        of: &'a Sequences,
        index: usize,
    ) -> PyResult<[&'a [u8]; 2]> {
        if pattern >= self.patterns.len() || index >= of.0.len() {
            return Err(PyValueError::new_err("there is no such pattern or sequence"));
        }
        Ok([&self.patterns[pattern], &of.0[index]])
    }
}

#[pymethods]
impl Matcher {
    #[new]
    fn new(py: Python<'_>, patterns: Patterns<'_>, gap: [i64; 2]) -> PyResult<Self> {
        let (patterns, gap) = (ragged(patterns)?, self::gap(gap)?);
        let trie = run(py, |job| core::trie::Trie::new(&patterns, gap, job))?;
        Ok(Self { patterns, trie })
    }

    /// Each pattern's place among the distinct ones in alphabetical order, from 1.
    #[getter]
    fn words<'py>(&self, py: Python<'py>) -> Array<'py, u32> {
        PyArray1::from_slice(py, &self.trie.words)
    }

    fn features<'py>(
        &self,
        py: Python<'py>,
        sequences: &Sequences,
        feature: &str,
        min_density: f64,
    ) -> PyResult<Sparse<'py>> {
        let count = |job: &Job| {
            features::features(&self.trie, &sequences.0, feature.parse()?, min_density, job)
        };
        sparse(py, run(py, count)?)
    }

    fn vote<'py>(
        &self,
        py: Python<'py>,
        sequences: &Sequences,
        classes: PyReadonlyArray1<'py, u32>,
        confidence: PyReadonlyArray1<'py, f64>,
        min_density: f64,
        top_k: usize,
    ) -> PyResult<Sparse<'py>> {
        let (classes, confidence) = (classes.as_slice()?, confidence.as_slice()?);
        let voters = bsc::Voters { trie: &self.trie, classes, confidence, min_density, top_k };
        sparse(py, vec![run(py, |job| voters.vote(&sequences.0, job))?])
    }

    fn density(
        &self,
        py: Python<'_>,
        pattern: usize,
        sequences: &Sequences,
        index: usize,
    ) -> PyResult<f64> {
        let [pattern, sequence] = self.pair(pattern, sequences, index)?;
        run(py, |job| density::density(pattern, sequence, self.trie.gap, job))
    }

    /// A pattern's instances in some sequences: the sequence of each, and their positions.
    fn instances<'py>(
        &self,
        py: Python<'py>,
        pattern: usize,
        sequences: &Sequences,
        rows: Vec<usize>,
        limit: usize,
    ) -> PyResult<[Array<'py, i64>; 2]> {
        let pairs = rows.iter().map(|&row| self.pair(pattern, sequences, row));
        let pairs = pairs.collect::<PyResult<Vec<_>>>()?;
        let found = run(py, |job| {
            let (mut owners, mut positions) = (Vec::new(), Vec::new());
            for (row, [pattern, sequence]) in zip(rows, pairs) {
                positions.extend(density::instances(pattern, sequence, self.trie.gap, limit, job)?);
                owners.resize(positions.len() / pattern.len(), row);
            }
            Ok([owners, positions])
        })?;
        Ok(found.map(|numbers| PyArray1::from_iter(py, numbers.into_iter().map(|n| n as i64))))
    }
}

/// An alphabet's letters, in the order of their codes.
#[pyfunction]
fn letters(alphabet: &str) -> PyResult<&'static [u8]> {
    Ok(alphabet.parse::<core::Alphabet>().map_err(to_python)?.letters())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Matcher>()?;
    module.add_class::<scis::SCISVoters>()?;
    module.add_class::<Sequences>()?;
    module.add_function(wrap_pyfunction!(clean, module)?)?;
    module.add_function(wrap_pyfunction!(letters, module)?)?;
    module.add_function(wrap_pyfunction!(scis::train_scis, module)?)?;
    module.add_function(wrap_pyfunction!(spell, module)?)?;
    mining::register(module)
}
