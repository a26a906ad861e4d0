//! Bindings of the density model. Its parts are those of `motifier.models.density.parts`.

use std::iter::zip;

use motifier_patterns::Ragged;
use motifier_runtime::Job;
use motifier_traits::composition::{Composition, Vocabulary};
use motifier_traits::contrast::Patterns;
use motifier_traits::findings::Findings;
use motifier_traits::model::{Model, Sites};
use motifier_traits::sites::{Bank, Column, LANES};
use motifier_traits::sparse::Weights;
use motifier_traits::train::{Data, Settings};
use motifier_traits::words::{End, Table, Windows};
use motifier_traits::{MAX_CLASSES, evidence, relatives};
use numpy::{Element, IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::patterns::{self, Array, Sequences};
use crate::run::{run, run_bounded, to_python};

#[derive(FromPyObject)]
struct ModelFields<'py> {
    alphabet: String,
    both_strands: bool,
    composition: CompositionFields<'py>,
    tables: Vec<TableFields>,
    patterns: Vec<PatternFields<'py>>,
    sites: Vec<SiteFields<'py>>,
    /// By feature and then class.
    weights: PyReadonlyArrayDyn<'py, f64>,
    pattern_weights: PyReadonlyArray1<'py, f32>,
    intercepts: PyReadonlyArray1<'py, f64>,
}

#[derive(FromPyObject)]
struct CompositionFields<'py> {
    lengths: (u8, u8),
    mean: PyReadonlyArray1<'py, f64>,
    deviation: PyReadonlyArray1<'py, f64>,
    usual_length: f64,
}

#[derive(FromPyObject, IntoPyObject)]
struct TableFields {
    offsets: Vec<usize>,
    /// The width and the number of the windows.
    windows: Option<[usize; 2]>,
    from_end: bool,
    value: f32,
}

#[derive(FromPyObject)]
struct PatternFields<'py> {
    gap: [i64; 2],
    codes: PyReadonlyArray1<'py, u8>,
    lengths: PyReadonlyArray1<'py, u32>,
    by_density: PyReadonlyArray1<'py, bool>,
}

#[derive(FromPyObject)]
struct SiteFields<'py> {
    letters: PyReadonlyArray1<'py, f32>,
    from_start: PyReadonlyArray1<'py, f32>,
    from_end: PyReadonlyArray1<'py, f32>,
    consensus: PyReadonlyArray1<'py, u32>,
    classes: [u32; LANES],
    usual: [f32; LANES],
    sharpness: f32,
}

/// The whole rows of `N` values in a flat array.
fn rows<T: Element + Copy, const N: usize>(array: &PyReadonlyArray1<T>) -> PyResult<Vec<[T; N]>> {
    Ok(array.as_slice()?.as_chunks().0.to_vec())
}

impl SiteFields<'_> {
    fn sites(&self) -> PyResult<Sites> {
        let bank = Bank {
            letters: rows(&self.letters)?.as_chunks().0.iter().copied().map(Column).collect(),
            places: [rows(&self.from_start)?, rows(&self.from_end)?],
            classes: self.classes,
            sharpness: self.sharpness,
        };
        Ok(Sites { bank, usual: self.usual, consensus: rows(&self.consensus)? })
    }
}

/// A fitted model, ready to score sequences.
#[pyclass(frozen, module = "motifier._core.traits")]
struct Scorer(Model);

impl Scorer {
    fn accepted<'a>(&self, sequences: &'a Sequences) -> PyResult<&'a Ragged<u8>> {
        if sequences.0.alphabet != self.0.composition.words.alphabet {
            return Err(PyValueError::new_err("the sequences are not in the model's alphabet"));
        }
        Ok(&sequences.0)
    }
}

#[pymethods]
impl Scorer {
    #[new]
    fn new(model: ModelFields) -> PyResult<Self> {
        let alphabet = model.alphabet.parse().map_err(to_python)?;
        let CompositionFields { lengths: (shortest, longest), mean, deviation, usual_length } =
            model.composition;
        let (mean, deviation) = (mean.to_vec()?, deviation.to_vec()?);
        let composition = Vocabulary::new(alphabet, shortest..=longest, model.both_strands)
            .and_then(|words| Composition::new(words, mean, deviation, usual_length));
        let table = |TableFields { offsets, windows, from_end, value }| {
            let end = if from_end { End::Finish } else { End::Start };
            let windows = windows.map(|[width, count]| Windows { end, width, count });
            Table { alphabet, offsets, windows, value }.check().map_err(to_python)
        };
        let patterns = |set: PatternFields| {
            let (letters, gap) =
                (patterns::ragged((set.codes, set.lengths))?, patterns::gap(set.gap)?);
            Patterns::new(letters, gap, set.by_density.to_vec()?, &Job::default())
                .map_err(to_python)
        };
        let model = Model {
            composition: composition.map_err(to_python)?,
            tables: model.tables.into_iter().map(table).collect::<PyResult<_>>()?,
            patterns: model.patterns.into_iter().map(patterns).collect::<PyResult<_>>()?,
            sites: model.sites.iter().map(SiteFields::sites).collect::<PyResult<_>>()?,
            dense: model.weights.as_array().t().iter().copied().collect(),
            sparse: Weights::from_rows(model.pattern_weights.as_slice()?, model.intercepts.len()?)
                .map_err(to_python)?,
            intercepts: model.intercepts.to_vec()?,
        };
        model.check().map(Self).map_err(to_python)
    }

    fn scores<'py>(&self, py: Python<'py>, sequences: &Sequences) -> PyResult<Array<'py, f64>> {
        let sequences = self.accepted(sequences)?;
        let scores = run(py, |job| self.0.scores(sequences, job))?;
        Ok(PyArray1::from_slice(py, scores.values()))
    }

    fn evidence(
        &self,
        py: Python<'_>,
        sequences: &Sequences,
        winner: usize,
        top: usize,
    ) -> PyResult<Vec<(String, f64, Vec<usize>)>> {
        let sequence = self.accepted(sequences)?.values();
        let found = run_bounded(py, 64 * sequence.len(), |job| {
            evidence::evidence(&self.0, sequence, winner, top, job)
        })?;
        Ok(found.into_iter().map(|item| (item.pattern, item.bits, item.positions)).collect())
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SettingFields {
    lengths: (u8, u8),
    penalty: f32,
    both_strands: Option<bool>,
    seed: u64,
}

/// A dictionary of some names and values.
macro_rules! fields {
    ($py:expr, $($name:ident: $value:expr),+ $(,)?) => {{
        let fields = PyDict::new($py);
        $(fields.set_item(stringify!($name), $value)?;)+
        fields
    }};
}

#[pyfunction]
fn train<'py>(
    py: Python<'py>,
    sequences: &Sequences,
    labels: PyReadonlyArray1<'py, u32>,
    classes: usize,
    split: (PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, u32>),
    settings: SettingFields,
) -> PyResult<Bound<'py, PyDict>> {
    let SettingFields { lengths: (shortest, longest), penalty, both_strands, seed } = settings;
    let settings = Settings { lengths: shortest..=longest, penalty, both_strands, seed };
    let (labels, pilot, held_out) = (labels.as_slice()?, split.0.as_slice()?, split.1.as_slice()?);
    let data = Data { sequences: &sequences.0, labels, classes, pilot, held_out };
    let trained = run(py, |job| motifier_traits::train::train(data, &settings, job))?;
    let Model { composition, tables, patterns, sites, dense, sparse, intercepts } = trained.model;
    let table = |Table { offsets, windows, value, .. }| TableFields {
        offsets,
        windows: windows.map(|windows| [windows.width, windows.count]),
        from_end: windows.is_some_and(|windows| windows.end == End::Finish),
        value,
    };
    Ok(fields! { py,
        both_strands: composition.words.both_strands,
        mean: composition.mean.into_pyarray(py),
        deviation: composition.deviation.into_pyarray(py),
        usual_length: composition.usual_length,
        tables: tables.into_iter().map(table).collect::<Vec<_>>(),
        patterns: patterns.iter().map(|set| pattern_fields(py, set)).collect::<PyResult<Vec<_>>>()?,
        sites: sites.iter().map(|sites| site_fields(py, sites)).collect::<PyResult<Vec<_>>>()?,
        weights: dense.into_pyarray(py),
        pattern_weights: PyArray1::from_iter(py, (0..classes).flat_map(|class| sparse.of(class))),
        intercepts: intercepts.into_pyarray(py),
        distances: trained.distances.into_pyarray(py),
        correct: trained.correct.into_pyarray(py),
        window: trained.window,
        findings: trained.findings.map(|findings| finding_fields(py, findings)).transpose()?,
    })
}

fn pattern_fields<'py>(py: Python<'py>, set: &Patterns) -> PyResult<Bound<'py, PyDict>> {
    let steps = set.gap().after(0, usize::MAX);
    Ok(fields! { py,
        gap: (steps.start - 1, steps.end - 2),
        codes: PyArray1::from_slice(py, set.letters.values()),
        lengths: PyArray1::from_iter(py, set.letters.iter().map(|letters| letters.len() as u32)),
        by_density: PyArray1::from_slice(py, &set.by_density),
    })
}

fn site_fields<'py>(
    py: Python<'py>,
    Sites { bank, usual, consensus }: &Sites,
) -> PyResult<Bound<'py, PyDict>> {
    Ok(fields! { py,
        letters: PyArray1::from_iter(py, bank.letters.iter().flat_map(|column| column.0).flatten()),
        from_start: PyArray1::from_slice(py, bank.places[0].as_flattened()),
        from_end: PyArray1::from_slice(py, bank.places[1].as_flattened()),
        consensus: PyArray1::from_slice(py, consensus.as_flattened()),
        classes: bank.classes,
        usual: usual,
        sharpness: bank.sharpness,
    })
}

fn finding_fields(
    py: Python<'_>,
    Findings { patterns, frequencies }: Findings,
) -> PyResult<Bound<'_, PyDict>> {
    let found = || patterns.iter();
    Ok(fields! { py,
        classes: PyArray1::from_iter(py, found().map(|finding| finding.class)),
        patterns: found().map(|finding| &finding.pattern).collect::<Vec<_>>(),
        weights: PyArray1::from_iter(py, found().map(|finding| finding.weight)),
        support: PyArray1::from_iter(py, found().map(|finding| finding.support)),
        others: PyArray1::from_iter(py, found().map(|finding| finding.others)),
        starts: PyArray1::from_iter(py, found().map(|f| f.place.map_or(f64::NAN, |[start, _]| start as f64))),
        ends: PyArray1::from_iter(py, found().map(|f| f.place.map_or(f64::NAN, |[_, end]| end as f64))),
        logos: PyArray1::from_iter(py, found().flat_map(|finding| finding.logo.iter().copied())),
        logo_sizes: PyArray1::from_iter(py, found().map(|finding| finding.logo.len() as u32)),
        frequencies: frequencies.into_pyarray(py),
    })
}

/// Whether each query has a relative among the references, and the row of the nearest.
#[pyfunction]
fn nearest<'py>(
    py: Python<'py>,
    sequences: &Sequences,
    queries: PyReadonlyArray1<'py, u32>,
    references: PyReadonlyArray1<'py, u32>,
) -> PyResult<(Array<'py, bool>, Array<'py, u32>)> {
    let (queries, references) = (queries.as_slice()?, references.as_slice()?);
    let nearest = run(py, |job| relatives::nearest(&sequences.0, queries, references, job))?;
    let rows = zip(&nearest, queries).map(|(row, &query)| row.unwrap_or(query));
    Ok((
        PyArray1::from_iter(py, nearest.iter().map(Option::is_some)),
        PyArray1::from_iter(py, rows),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_CLASSES", MAX_CLASSES)?;
    module.add_class::<Scorer>()?;
    module.add_function(wrap_pyfunction!(nearest, module)?)?;
    module.add_function(wrap_pyfunction!(train, module)?)
}
