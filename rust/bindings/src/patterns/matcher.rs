//! Patterns: their names, and where they match.

use std::iter::zip;

use motifier_patterns::{self as core, Ragged, bsc, density, features};
use motifier_runtime::Job;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::{Array, Patterns, Sequences, Sparse, ragged, sparse};
use crate::run::{run, to_python};

/// Each pattern in PROSITE syntax.
#[pyfunction]
pub fn spell<'py>(
    py: Python<'py>,
    patterns: Patterns<'py>,
    alphabet: &str,
    gap: [i64; 2],
) -> PyResult<Bound<'py, PyList>> {
    let alphabet: core::Alphabet = alphabet.parse().map_err(to_python)?;
    let (spacer, spelt, mut text) = (super::gap(gap)?.prosite(), PyList::empty(py), String::new());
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
    pub trie: core::trie::Trie,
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
        let (patterns, gap) = (ragged(patterns)?, super::gap(gap)?);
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
        let rules = bsc::RuleList { trie: &self.trie, classes, confidence, min_density, top_k };
        sparse(py, vec![run(py, |job| rules.vote(&sequences.0, job))?])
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
