//! HMMER's text files.

use motifier_motifs::hmmfile::{self, Heading};
use motifier_runtime::ensure;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use super::arrays::{ProfileArrays, hmm_fields};
use crate::run::run;

/// A profile's name, accession and description, and its three pairs of cut-offs, which may be NaN.
type Fields = (String, Option<String>, Option<String>, [[f32; 2]; 3]);

/// The headings and the fields of the profiles that end within `text`, and the bytes they took.
#[pyfunction]
pub fn read_hmms<'py>(
    py: Python<'py>,
    text: &[u8],
    earlier: usize,
    last: bool,
) -> PyResult<(Vec<Fields>, Bound<'py, PyDict>, usize)> {
    let (headings, arrays, taken) = run(py, |job| hmmfile::read(text, earlier, last, job))?;
    let fields = |Heading { name, accession, description, cutoffs }| {
        (name, accession, description, cutoffs.map(|pair| pair.unwrap_or([f32::NAN; 2])))
    };
    Ok((headings.into_iter().map(fields).collect(), hmm_fields(py, arrays)?, taken))
}

/// The text of some consecutive profiles, from the `first` on.
#[pyfunction]
pub fn write_hmms<'py>(
    py: Python<'py>,
    profiles: ProfileArrays<'py>,
    first: usize,
    headings: Vec<Fields>,
) -> PyResult<String> {
    let profiles = profiles.view()?;
    run(py, |_| {
        ensure!(first + headings.len() <= profiles.len(), "there is no such profile");
        let write = |(index, (name, accession, description, cutoffs)): (usize, Fields)| {
            let cutoffs = cutoffs.map(|pair| Some(pair).filter(|pair| !pair[0].is_nan()));
            let heading = Heading { name, accession, description, cutoffs };
            hmmfile::write(
                &heading,
                profiles.get(first + index),
                profiles.statistics[first + index],
            )
        };
        Ok(headings.into_par_iter().enumerate().map(write).collect())
    })
}
