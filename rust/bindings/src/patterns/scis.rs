//! Bindings of SCIS.

use motifier_patterns::scis::{self, Rule, RuleList, Thresholds};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use super::mining::Search;
use super::{Patterns, Sequences, Sparse, ragged, sparse};
use crate::run::{run, to_python};

#[pyfunction]
pub fn train_scis<'py>(
    sequences: &Sequences,
    labels: PyReadonlyArray1<'py, u32>,
    search: Search,
    min_interest: f64,
    min_rule_confidence: f64,
) -> PyResult<(Bound<'py, PyDict>, u32)> {
    let (py, labels, settings) = (labels.py(), labels.as_slice()?, search.settings()?);
    let thresholds = Thresholds { min_interest, min_rule_confidence };
    let (rules, default_class) =
        run(py, |job| scis::train(&sequences.0, labels, &settings, thresholds, job))?;
    let whole = |of: fn(&Rule) -> u32| PyArray1::from_iter(py, rules.iter().map(of)).into_any();
    let real = |of: fn(&Rule) -> f64| PyArray1::from_iter(py, rules.iter().map(of)).into_any();
    let codes = rules.iter().flat_map(|rule| &rule.pattern).copied();
    let columns = [
        ("codes", PyArray1::from_iter(py, codes).into_any()),
        ("lengths", whole(|rule| rule.pattern.len() as u32)),
        ("classes", whole(|rule| rule.class)),
        ("support", real(|rule| rule.support)),
        ("confidence", real(|rule| rule.confidence)),
        ("cohesion", real(|rule| rule.cohesion)),
    ];
    Ok((columns.into_py_dict(py)?, default_class))
}

#[pyclass(frozen, module = "motifier._core.patterns")]
pub struct SCISRules(RuleList);

#[pymethods]
impl SCISRules {
    #[new]
    fn new(
        patterns: Patterns<'_>,
        classes: PyReadonlyArray1<'_, u32>,
        class_count: usize,
        values: PyReadonlyArray1<'_, f64>,
        by_cohesion: bool,
        top_k: usize,
    ) -> PyResult<Self> {
        let classes = (classes.as_slice()?, class_count);
        RuleList::new(ragged(patterns)?, classes, values.to_vec()?, by_cohesion, top_k)
            .map(Self)
            .map_err(to_python)
    }

    fn vote<'py>(
        &self,
        py: Python<'py>,
        sequences: &Sequences,
        top: usize,
    ) -> PyResult<Sparse<'py>> {
        sparse(py, vec![run(py, |job| self.0.vote(&sequences.0, top, job))?])
    }

    /// The rule, value and positions of each match in the first sequence.
    fn matches(&self, sequences: &Sequences) -> Vec<(u32, f64, Vec<usize>)> {
        let matches = sequences.0.iter().take(1).flat_map(|sequence| self.0.matches(sequence));
        matches.map(|found| (found.rule, found.value, found.positions)).collect()
    }
}
