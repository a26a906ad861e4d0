//! Bindings of `motifier-motifs`.

use motifier_motifs::index::{self, Listing};
use motifier_motifs::profile::{Profiles, UNITS_PER_BIT};
use motifier_motifs::search::{Hit, Lookup, Model};
use motifier_motifs::{family, shape::Shape, stretch};
use motifier_patterns::{Alphabet, Ragged};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::patterns::{Array, Sequences};
use crate::run::{run, to_python};

/// The fields of `motifier.sequence.profiles.Profiles`.
#[derive(FromPyObject)]
struct ProfileArrays<'py> {
    alphabet: String,
    blocks: PyReadonlyArrayDyn<'py, u8>,
    columns: PyReadonlyArray1<'py, u32>,
    classes: PyReadonlyArray1<'py, u32>,
    members: PyReadonlyArray1<'py, u32>,
}

impl ProfileArrays<'_> {
    fn view(&self) -> PyResult<Profiles<'_>> {
        let alphabet = self.alphabet.parse().map_err(to_python)?;
        Profiles::new(alphabet, self.blocks.as_slice()?, self.columns.as_slice()?)
            .map_err(to_python)
    }
}

/// The fields of `motifier.sequence.pattern_index.PatternIndex`.
#[derive(FromPyObject)]
struct IndexArrays<'py> {
    groups: String,
    mask: String,
    offsets: PyReadonlyArray1<'py, u32>,
    postings: PyReadonlyArray1<'py, u32>,
    chance: PyReadonlyArray1<'py, f32>,
}

impl IndexArrays<'_> {
    fn view(&self, alphabet: Alphabet) -> PyResult<Lookup<'_>> {
        Ok(Lookup {
            shape: Shape::new(alphabet, &self.groups, &self.mask).map_err(to_python)?,
            offsets: self.offsets.as_slice()?,
            postings: self.postings.as_slice()?,
            chance: self.chance.as_slice()?.as_chunks().0,
        })
    }
}

/// The fields of `motifier.sequence.motif_model.MotifModel` that a search needs.
#[derive(FromPyObject)]
struct ModelArrays<'py> {
    profiles: ProfileArrays<'py>,
    indexes: Vec<IndexArrays<'py>>,
    both_strands: bool,
}

impl ModelArrays<'_> {
    fn view(&self) -> PyResult<Model<'_>> {
        let profiles = self.profiles.view()?;
        let lookups = self
            .indexes
            .iter()
            .map(|index| index.view(profiles.alphabet))
            .collect::<PyResult<_>>()?;
        let (classes, members) =
            (self.profiles.classes.as_slice()?, self.profiles.members.as_slice()?);
        Model::new(profiles, classes, members, lookups, self.both_strands).map_err(to_python)
    }
}

#[pyfunction]
fn train<'py>(
    py: Python<'py>,
    sequences: &Sequences,
    labels: PyReadonlyArray1<'py, u32>,
) -> PyResult<(Array<'py, u8>, [Array<'py, u32>; 3])> {
    let labels = labels.as_slice()?;
    let trained = run(py, |job| family::train(&sequences.0, labels, job))?;
    let blocks = trained.blocks.into_flattened().into_flattened().into_pyarray(py);
    Ok((blocks, [trained.columns, trained.classes, trained.members].map(|a| a.into_pyarray(py))))
}

#[pyfunction]
fn build_index<'py>(
    py: Python<'py>,
    profiles: ProfileArrays<'py>,
    groups: &str,
    mask: &str,
    min_density: f32,
    min_bits: f32,
    max_postings: usize,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>, Array<'py, f32>)> {
    let profiles = profiles.view()?;
    let shape = Shape::new(profiles.alphabet, groups, mask).map_err(to_python)?;
    let listing = Listing { min_density, min_bits, max_postings };
    let table = run(py, |job| index::build(&profiles, &shape, listing, job))?;
    let chance = table.chance.into_flattened().into_pyarray(py);
    Ok((table.offsets.into_pyarray(py), table.postings.into_pyarray(py), chance))
}

fn hit_columns<'py>(py: Python<'py>, hits: &Ragged<Hit>) -> PyResult<Bound<'py, PyDict>> {
    fn column<'py, T: numpy::Element>(
        py: Python<'py>,
        hits: &[Hit],
        field: fn(&Hit) -> T,
    ) -> Bound<'py, PyAny> {
        PyArray1::from_iter(py, hits.iter().map(field)).into_any()
    }
    let (offsets, hits) = (hits.offsets().iter().map(|&offset| offset as i64), hits.values());
    let columns = [
        ("offsets", PyArray1::from_iter(py, offsets).into_any()),
        ("classes", column(py, hits, |hit| hit.class)),
        ("profiles", column(py, hits, |hit| hit.place.profile)),
        ("reverse", column(py, hits, |hit| hit.place.reverse)),
        ("bits", column(py, hits, |hit| hit.bits)),
        ("evidence", column(py, hits, |hit| hit.evidence)),
        ("bias", column(py, hits, |hit| hit.detail.bias)),
        ("typical", column(py, hits, |hit| hit.detail.typical)),
        ("start", column(py, hits, |hit| hit.detail.start)),
        ("end", column(py, hits, |hit| hit.detail.end)),
    ];
    columns.into_py_dict(py)
}

#[pyfunction]
fn search<'py>(
    py: Python<'py>,
    model: ModelArrays<'py>,
    sequences: &Sequences,
    top: usize,
    hidden: Vec<u32>,
) -> PyResult<Bound<'py, PyDict>> {
    let model = model.view()?;
    hit_columns(py, &run(py, |job| model.rank(&sequences.0, top, &hidden, job))?)
}

/// Each sequence's first stretch, and each stretch's position, column, length and bits.
#[pyfunction]
fn stretches<'py>(
    py: Python<'py>,
    model: ModelArrays<'py>,
    sequences: &Sequences,
    width: usize,
) -> PyResult<(Vec<usize>, Array<'py, u32>, Array<'py, f32>)> {
    let model = model.view()?;
    let found = run(py, |job| stretch::stretches(&model, &sequences.0, width, job))?;
    let places = found.values().iter().flat_map(|s| [s.start.position, s.start.column, s.length]);
    let bits = PyArray1::from_iter(py, found.values().iter().map(|stretch| stretch.bits));
    Ok((found.offsets().to_vec(), PyArray1::from_iter(py, places), bits))
}

#[pyfunction]
fn scan<'py>(
    py: Python<'py>,
    model: ModelArrays<'py>,
    sequences: &Sequences,
) -> PyResult<(Array<'py, u32>, Bound<'py, PyDict>)> {
    let model = model.view()?;
    let domains = run(py, |job| motifier_motifs::scan::scan(&model, &sequences.0, job))?;
    Ok((domains.sequences.into_pyarray(py), hit_columns(py, &domains.hits)?))
}

/// For each chosen profile, the bits and the probability of every letter, column by column.
#[pyfunction]
fn column_scores<'py>(
    py: Python<'py>,
    profiles: ProfileArrays<'py>,
    chosen: Vec<usize>,
) -> PyResult<Vec<(Array<'py, f32>, Array<'py, f32>)>> {
    let profiles = profiles.view()?;
    let (alphabet, letters) = (profiles.alphabet, profiles.alphabet.size());
    let scores =
        chosen.into_iter().filter(|&index| index < profiles.columns().len()).map(|index| {
            let (profile, mut bits, mut probabilities) =
                (profiles.get(index), Vec::new(), Vec::new());
            for column in 0..profile.columns {
                bits.extend(
                    (0..letters as u8)
                        .map(|letter| profile.score(letter, column) as f32 / UNITS_PER_BIT),
                );
                probabilities.extend(&profile.probabilities(column, alphabet)[..letters]);
            }
            (bits.into_pyarray(py), probabilities.into_pyarray(py))
        });
    Ok(scores.collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(build_index, module)?)?;
    module.add_function(wrap_pyfunction!(column_scores, module)?)?;
    module.add_function(wrap_pyfunction!(scan, module)?)?;
    module.add_function(wrap_pyfunction!(search, module)?)?;
    module.add_function(wrap_pyfunction!(stretches, module)?)?;
    module.add_function(wrap_pyfunction!(train, module)?)
}
