//! The stages of mining and of training BSC, between which a cluster's results are merged.

use motifier_patterns::miner::{self, Frequent, Settings};
use motifier_patterns::{bsc, rules, statistics};
use motifier_runtime::{Job, Result};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Array, Matcher, Patterns, Sequences, gap, ragged};
use crate::run::{run, to_python};

/// The fields of `motifier.mining.miner.Miner`.
#[derive(FromPyObject)]
pub struct Search {
    gap: [i64; 2],
    max_length: usize,
    min_support: f64,
    min_density: f64,
    max_patterns: usize,
}

impl Search {
    pub fn settings(self) -> PyResult<Settings> {
        let Self { gap: bounds, max_length, min_support, min_density, max_patterns } = self;
        Ok(Settings { gap: gap(bounds)?, max_length, min_support, min_density, max_patterns })
    }
}

/// The patterns' codes, and for each pattern its length, its class and its supporters there.
#[pyfunction]
fn mine<'py>(
    py: Python<'py>,
    sequences: &Sequences,
    labels: PyReadonlyArray1<'py, u32>,
    search: Search,
) -> PyResult<(Array<'py, u8>, [Array<'py, u32>; 3])> {
    let (labels, settings) = (labels.as_slice()?, search.settings()?);
    let (classes, Frequent { patterns, supporters }) = run(py, |job| {
        let each = statistics::mine(&sequences.0, &sequences.0.members(labels)?, &settings, job)?;
        let classes =
            each.iter().zip(0..).flat_map(|(found, class)| vec![class; found.supporters.len()]);
        Ok((classes.collect(), Frequent::concat(each)))
    })?;
    let lengths = patterns.iter().map(|pattern| pattern.len() as u32).collect();
    let columns = [lengths, classes, supporters].map(|column: Vec<u32>| column.into_pyarray(py));
    Ok((PyArray1::from_slice(py, patterns.values()), columns))
}

#[pyfunction]
fn check_pattern_count(found: usize, max_patterns: usize) -> PyResult<()> {
    miner::check_count(found, max_patterns).map_err(to_python)
}

#[pyfunction]
fn count_supporters<'py>(
    py: Python<'py>,
    matcher: &Matcher,
    sequences: &Sequences,
    min_density: f64,
) -> PyResult<Array<'py, u32>> {
    Ok(run(py, |job| statistics::supporters(&matcher.trie, &sequences.0, min_density, job))?
        .into_pyarray(py))
}

/// A pattern set, its gap, and each pattern's class, confidence and contrast.
#[derive(FromPyObject)]
struct Candidates<'py>(
    Patterns<'py>,
    [i64; 2],
    PyReadonlyArray1<'py, u32>,
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, f64>,
);

impl Candidates<'_> {
    fn run<T: Send>(
        self,
        work: impl FnOnce(bsc::Candidates, &Job) -> Result<T> + Send,
    ) -> PyResult<T> {
        let Self(patterns, bounds, classes, confidence, contrast) = self;
        let candidates = bsc::Candidates {
            patterns: &ragged(patterns)?,
            gap: gap(bounds)?,
            classes: classes.as_slice()?,
            confidence: confidence.as_slice()?,
            contrast: contrast.as_slice()?,
        };
        run(classes.py(), |job| work(candidates, job))
    }
}

/// Each sequence's best rule of its own class, or -1.
#[pyfunction]
fn best_rules<'py>(
    candidates: Candidates<'py>,
    sequences: &Sequences,
    labels: PyReadonlyArray1<'py, u32>,
    min_density: f64,
    min_rule_confidence: f64,
) -> PyResult<Array<'py, i64>> {
    let (py, labels) = (labels.py(), labels.as_slice()?);
    let best = candidates.run(|candidates, job| {
        candidates.best_rules(&sequences.0, labels, min_density, min_rule_confidence, job)
    })?;
    Ok(PyArray1::from_iter(py, best.iter().map(|rule| rule.map_or(-1, i64::from))))
}

/// The rules that stay, best first, and the default class, from what `best_rules` gave.
#[pyfunction]
fn cover<'py>(
    candidates: Candidates<'py>,
    best: PyReadonlyArray1<'py, i64>,
    labels: PyReadonlyArray1<'py, u32>,
) -> PyResult<(Array<'py, u32>, u32)> {
    let (py, labels) = (labels.py(), labels.as_slice()?);
    let best: Vec<_> = best.as_slice()?.iter().map(|&rule| rule.try_into().ok()).collect();
    let coverage = candidates.run(|candidates, _| {
        let mut coverage = rules::cover(&best, labels);
        coverage.kept.sort_unstable_by(|&a, &b| candidates.order(a, b));
        Ok(coverage)
    })?;
    Ok((coverage.kept.into_pyarray(py), coverage.default_class))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(best_rules, module)?)?;
    module.add_function(wrap_pyfunction!(check_pattern_count, module)?)?;
    module.add_function(wrap_pyfunction!(count_supporters, module)?)?;
    module.add_function(wrap_pyfunction!(cover, module)?)?;
    module.add_function(wrap_pyfunction!(mine, module)?)
}
