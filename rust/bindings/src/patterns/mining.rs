//! The stages of mining and of training BSC, between which a cluster's results are merged.

use motifier_patterns::miner::{Frequent, Settings};
use motifier_patterns::{Ragged, bsc, rules, statistics};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Array, Matcher, Patterns, Sequences, gap, ragged};
use crate::run::{run, to_python};

/// The fields of `motifier.sequence.search.Search`.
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
fn count_supporters<'py>(
    py: Python<'py>,
    matcher: &Matcher,
    sequences: &Sequences,
    min_density: f64,
) -> PyResult<Array<'py, u32>> {
    Ok(run(py, |job| statistics::supporters(&matcher.trie, &sequences.0, min_density, job))?
        .into_pyarray(py))
}

/// How often each pattern is listed.
#[pyfunction]
fn count_repeats<'py>(py: Python<'py>, matcher: &Matcher) -> Array<'py, u32> {
    let trie = &matcher.trie;
    PyArray1::from_iter(py, trie.node_of().iter().map(|&node| trie.patterns_at(node).len() as u32))
}

#[pyfunction]
fn rank_rules<'py>(
    py: Python<'py>,
    patterns: Patterns<'py>,
    confidence: PyReadonlyArray1<'py, f64>,
    contrast: PyReadonlyArray1<'py, f64>,
    min_rule_confidence: f64,
) -> PyResult<Array<'py, u32>> {
    let (patterns, confidence, contrast) =
        (ragged(patterns)?, confidence.as_slice()?, contrast.as_slice()?);
    Ok(run(py, |_| bsc::ranking(&patterns, confidence, contrast, min_rule_confidence))?
        .into_pyarray(py))
}

/// Each sequence's best rule of its own class, or -1.
#[pyfunction]
fn best_rules<'py>(
    py: Python<'py>,
    matcher: &Matcher,
    rule_classes: PyReadonlyArray1<'py, u32>,
    sequences: &Sequences,
    labels: PyReadonlyArray1<'py, u32>,
    min_density: f64,
) -> PyResult<Array<'py, i64>> {
    let (rule_classes, labels) = (rule_classes.as_slice()?, labels.as_slice()?);
    let best = run(py, |job| {
        bsc::best_rules(&matcher.trie, rule_classes, &sequences.0, labels, min_density, job)
    })?;
    Ok(PyArray1::from_iter(
        py,
        best.iter().map(|rule| rule.first().map_or(-1, |&rule| rule.into())),
    ))
}

/// The rules that stay and the default class, from what `best_rules` gave.
#[pyfunction]
fn cover<'py>(
    py: Python<'py>,
    best: PyReadonlyArray1<'py, i64>,
    labels: PyReadonlyArray1<'py, u32>,
) -> PyResult<(Array<'py, u32>, u32)> {
    let best = best.as_slice()?;
    let found = best.iter().filter_map(|&rule| rule.try_into().ok()).collect();
    let best = Ragged::from_lengths(found, best.iter().map(|&rule| usize::from(rule >= 0)));
    let coverage = rules::cover(&best.map_err(to_python)?, labels.as_slice()?);
    Ok((coverage.kept.into_pyarray(py), coverage.default_class))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(best_rules, module)?)?;
    module.add_function(wrap_pyfunction!(count_repeats, module)?)?;
    module.add_function(wrap_pyfunction!(count_supporters, module)?)?;
    module.add_function(wrap_pyfunction!(cover, module)?)?;
    module.add_function(wrap_pyfunction!(mine, module)?)?;
    module.add_function(wrap_pyfunction!(rank_rules, module)?)
}
