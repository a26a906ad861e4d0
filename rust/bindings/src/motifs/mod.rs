//! Bindings of `motifier-motifs`.

mod arrays;
mod files;
mod search;

use motifier_motifs::hmm::{HmmArrays, Transitions, UNITS_PER_BIT};
use motifier_motifs::index::{self, Listing};
use motifier_motifs::seed::SpacedSeed;
use motifier_motifs::{cascade, family};
use motifier_patterns::Alphabet;
use motifier_runtime::ensure;
use motifier_runtime::simd::each;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use self::arrays::{Cache, ProfileArrays, hmm_fields};
use crate::patterns::{Array, Sequences};
use crate::run::{run, to_python};

/// The fields of the profiles of some classes.
#[pyfunction]
fn train<'py>(
    py: Python<'py>,
    sequences: &Sequences,
    labels: PyReadonlyArray1<'py, u32>,
) -> PyResult<Bound<'py, PyDict>> {
    let labels = labels.as_slice()?;
    let trained = run(py, |job| family::train(&sequences.0, labels, job))?;
    let fields = hmm_fields(py, trained.hmms)?;
    fields.set_item("classes", trained.classes.into_pyarray(py))?;
    fields.set_item("members", trained.members.into_pyarray(py))?;
    Ok(fields)
}

/// The fields of profiles, from the binary logarithms of each column's emissions and transitions.
#[pyfunction]
fn from_logarithms<'py>(
    py: Python<'py>,
    alphabet: &str,
    logarithms: PyReadonlyArray1<'py, f32>,
    columns: Vec<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    let (alphabet, logarithms): (Alphabet, _) =
        (alphabet.parse().map_err(to_python)?, logarithms.as_slice()?);
    let arrays = run(py, |_| {
        let mut rows = logarithms.chunks_exact(alphabet.size() + 7);
        let mut arrays = HmmArrays::default();
        ensure!(rows.len() == columns.iter().sum::<usize>(), "the model's profiles are damaged");
        for &count in &columns {
            for (emissions, entry) in
                rows.by_ref().take(count).map(|row| row.split_at(alphabet.size()))
            {
                let emissions = each(|letter| emissions.get(letter).copied().unwrap_or_default());
                arrays.push_column(
                    alphabet,
                    &emissions,
                    Transitions::from_array(each(|t| entry[t])),
                );
            }
            arrays.finish(alphabet, count, None);
        }
        Ok(arrays.rounded())
    })?;
    hmm_fields(py, arrays)
}

#[pyfunction]
fn build_index<'py>(
    py: Python<'py>,
    profiles: ProfileArrays<'py>,
    window: usize,
    seed: (String, String, f32, f32),
    max_postings: usize,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>, Array<'py, f32>)> {
    let profiles = profiles.view()?;
    let (groups, mask, min_density, min_bits) = seed;
    let seed = SpacedSeed::new(profiles.alphabet, &groups, &mask).map_err(to_python)?;
    let listing = Listing { min_density, min_bits, max_postings };
    let table = run(py, |job| index::build(&profiles, window, &seed, listing, job))?;
    let chance = table.chance.into_flattened().into_pyarray(py);
    Ok((table.offsets.into_pyarray(py), table.postings.into_pyarray(py), chance))
}

/// For each chosen profile, the bits and the probability of every letter, column by column.
#[pyfunction]
fn column_scores<'py>(
    py: Python<'py>,
    profiles: ProfileArrays<'py>,
    chosen: Vec<usize>,
) -> PyResult<Vec<(Array<'py, f32>, Array<'py, f32>)>> {
    let profiles = profiles.view()?;
    let scores = |hmm: motifier_motifs::hmm::Hmm| {
        let columns = 0..hmm.columns();
        let bits =
            columns.clone().flat_map(|c| hmm.scores(c)).map(|&s| f32::from(s) / UNITS_PER_BIT);
        let probabilities =
            columns.flat_map(|c| hmm.probabilities(c).into_iter().take(hmm.alphabet.size()));
        (PyArray1::from_iter(py, bits), PyArray1::from_iter(py, probabilities))
    };
    Ok(chosen
        .into_iter()
        .filter(|&index| index < profiles.len())
        .map(|index| scores(profiles.get(index)))
        .collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_GENE", motifier_motifs::family::MAX_GENE)?;
    module.add("INDEX_LAYOUT", (index::TALLY_WIDTH, index::TALLY_RUN, index::WEIGHT_BITS))?;
    module.add("FORWARD_PVALUE", cascade::FORWARD_PVALUE)?;
    module.add_class::<Cache>()?;
    module.add_function(wrap_pyfunction!(build_index, module)?)?;
    module.add_function(wrap_pyfunction!(column_scores, module)?)?;
    module.add_function(wrap_pyfunction!(files::read_hmms, module)?)?;
    module.add_function(wrap_pyfunction!(files::write_hmms, module)?)?;
    module.add_function(wrap_pyfunction!(from_logarithms, module)?)?;
    module.add_function(wrap_pyfunction!(search::find_domains, module)?)?;
    module.add_function(wrap_pyfunction!(search::find_genes, module)?)?;
    module.add_function(wrap_pyfunction!(search::rank, module)?)?;
    module.add_function(wrap_pyfunction!(search::screen, module)?)?;
    module.add_function(wrap_pyfunction!(train, module)?)
}
