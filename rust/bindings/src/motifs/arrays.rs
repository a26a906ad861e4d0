//! A model's arrays, between Python's dataclasses and the core's views of them.

use motifier_motifs::hmm::{self, HmmArrays, Hmms};
use motifier_motifs::rank::Model;
use motifier_motifs::seed::SpacedSeed;
use motifier_motifs::vote::{Lookup, Prefilter};
use motifier_patterns::Alphabet;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::run::to_python;

/// What searches derive from some profiles, and keep for the next.
#[pyclass(frozen, module = "motifier._core.motifs")]
pub struct Cache(hmm::Cache);

#[pymethods]
impl Cache {
    #[new]
    fn new(profiles: usize) -> Self {
        Self(hmm::Cache::new(profiles))
    }
}

/// The fields of `motifier.models.motif.profiles.Profiles`.
#[derive(FromPyObject)]
pub struct ProfileArrays<'py> {
    alphabet: String,
    scores: PyReadonlyArray1<'py, i8>,
    fractions: PyReadonlyArray1<'py, i8>,
    gaps: PyReadonlyArray1<'py, i16>,
    columns: PyReadonlyArray1<'py, u32>,
    statistics: PyReadonlyArray1<'py, f32>,
    classes: PyReadonlyArray1<'py, u32>,
    members: PyReadonlyArray1<'py, u32>,
    cache: Bound<'py, Cache>,
}

impl ProfileArrays<'_> {
    pub fn view(&self) -> PyResult<Hmms<'_>> {
        let alphabet = self.alphabet.parse().map_err(to_python)?;
        let statistics = bytemuck::try_cast_slice(self.statistics.as_slice()?)
            .map_err(|_| PyValueError::new_err("the model's profiles are damaged"))?;
        let scores = [self.scores.as_slice()?, self.fractions.as_slice()?];
        let gaps = self.gaps.as_slice()?.as_chunks().0;
        Hmms::new(alphabet, scores, gaps, self.columns.as_slice()?, statistics, &self.cache.get().0)
            .map_err(to_python)
    }
}

/// Those fields of `Profiles` that hold the models themselves.
pub fn hmm_fields(py: Python<'_>, arrays: HmmArrays) -> PyResult<Bound<'_, PyDict>> {
    let statistics: Vec<f32> = bytemuck::cast_slice(&arrays.statistics).to_vec();
    [
        ("scores", arrays.scores.into_pyarray(py).into_any()),
        ("fractions", arrays.fractions.into_pyarray(py).into_any()),
        ("gaps", arrays.gaps.into_flattened().into_pyarray(py).into_any()),
        ("columns", arrays.columns.into_pyarray(py).into_any()),
        ("statistics", statistics.into_pyarray(py).into_any()),
    ]
    .into_py_dict(py)
}

/// The fields of `motifier.models.motif.index.SeedTable`.
#[derive(FromPyObject)]
struct TableArrays<'py> {
    groups: String,
    mask: String,
    offsets: PyReadonlyArray1<'py, u32>,
    postings: PyReadonlyArray1<'py, u32>,
    chance: PyReadonlyArray1<'py, f32>,
}

/// The fields of `motifier.models.motif.index.PatternIndex`.
#[derive(FromPyObject)]
pub struct IndexArrays<'py> {
    tables: Vec<TableArrays<'py>>,
    window: usize,
}

impl IndexArrays<'_> {
    fn lookups(&self, alphabet: Alphabet) -> PyResult<Vec<Lookup<'_>>> {
        let lookups = self.tables.iter().map(|table| {
            Ok(Lookup {
                seed: SpacedSeed::new(alphabet, &table.groups, &table.mask).map_err(to_python)?,
                offsets: table.offsets.as_slice()?,
                postings: table.postings.as_slice()?,
                chance: table.chance.as_slice()?.as_chunks().0,
            })
        });
        lookups.collect()
    }

    pub fn view(&self, profiles: &Hmms) -> PyResult<Prefilter<'_>> {
        Prefilter::new(self.lookups(profiles.alphabet)?, profiles, self.window).map_err(to_python)
    }
}

/// The fields of `motifier.models.motif.model.MotifModel` that ranking needs.
#[derive(FromPyObject)]
pub struct ModelArrays<'py> {
    profiles: ProfileArrays<'py>,
    index: IndexArrays<'py>,
    both_strands: bool,
}

impl ModelArrays<'_> {
    pub fn view(&self) -> PyResult<Model<'_>> {
        let profiles = self.profiles.view()?;
        let lookups = self.index.lookups(profiles.alphabet)?;
        let classes = self.profiles.classes.as_slice()?;
        let members = self.profiles.members.as_slice()?;
        Model::new(profiles, classes, members, lookups, self.index.window, self.both_strands)
            .map_err(to_python)
    }
}
