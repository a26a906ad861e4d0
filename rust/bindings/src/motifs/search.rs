//! The searches, whose results go to Python as columns.

use motifier_motifs::cascade::{self, Filters};
use motifier_motifs::domains::Run;
use motifier_motifs::{genes, overlaps, report};
use motifier_patterns::Ragged;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use super::arrays::{IndexArrays, ModelArrays, ProfileArrays};
use crate::arrays::columns;
use crate::patterns::Sequences;
use crate::run::run;

/// Where each of some consecutive rows starts, and then where the last ends.
fn offsets(py: Python<'_>, lengths: impl Iterator<Item = usize>) -> Bound<'_, PyArray1<i64>> {
    let ends = lengths.scan(0, |end, length| {
        *end += length as i64;
        Some(*end)
    });
    PyArray1::from_iter(py, [0].into_iter().chain(ends))
}

/// Adds alignments to their table: each one's first run, and each run's position, column and length.
fn add_runs<'r>(
    table: &Bound<'_, PyDict>,
    alignments: impl Iterator<Item = &'r [Run]> + Clone,
) -> PyResult<()> {
    table.set_item("run_offsets", offsets(table.py(), alignments.clone().map(<[Run]>::len)))?;
    let runs = alignments.flatten().flat_map(|run| [run.position, run.column, run.length]);
    table.set_item("runs", PyArray1::from_iter(table.py(), runs))
}

/// Each sequence's best classes.
#[pyfunction]
pub fn rank<'py>(
    py: Python<'py>,
    model: ModelArrays<'py>,
    sequences: &Sequences,
    top: usize,
    hidden: Vec<u32>,
) -> PyResult<Bound<'py, PyDict>> {
    let model = model.view()?;
    let ranked = run(py, |job| model.rank(&sequences.0, top, &hidden, job))?;
    let table = columns!(py, for hit in ranked.iter().flatten(),
        classes: hit.class,
        profiles: hit.place.profile,
        reverse: hit.place.reverse,
        bits: hit.bits,
        log_odds: hit.log_odds,
        evalue: f64::from(hit.log_evalue).exp(),
        null2: hit.detail.null2,
        typical: hit.detail.typical,
        start: hit.detail.start,
        end: hit.detail.end,
    );
    table.set_item("offsets", offsets(py, ranked.iter().map(Vec::len)))?;
    add_runs(&table, ranked.iter().flatten().map(|hit| &hit.detail.runs[..]))?;
    Ok(table)
}

/// The numbers of the proteins that could have a significant hit.
#[pyfunction]
pub fn screen<'py>(
    py: Python<'py>,
    profiles: ProfileArrays<'py>,
    index: IndexArrays<'py>,
    sequences: &Sequences,
) -> PyResult<Bound<'py, PyArray1<u32>>> {
    let profiles = profiles.view()?;
    let prefilter = index.view(&profiles)?;
    let passed =
        run(py, |job| motifier_motifs::screen::screen(&profiles, &prefilter, &sequences.0, job))?;
    Ok(PyArray1::from_vec(py, passed))
}

/// What counts as a domain; the fields of `motifier.models.motif.search.Criteria`.
#[derive(FromPyObject)]
pub struct Criteria<'py> {
    least_bits: PyReadonlyArray1<'py, f32>,
    cutoffs: PyReadonlyArray1<'py, f32>,
    groups: Option<PyReadonlyArray1<'py, u32>>,
    filtered: bool,
}

/// The domains of proteins, and the residues of each. Without an `index`, every diagonal is tried.
#[pyfunction]
pub fn find_domains<'py>(
    py: Python<'py>,
    profiles: ProfileArrays<'py>,
    index: Option<IndexArrays<'py>>,
    sequences: &Sequences,
    criteria: Criteria<'py>,
) -> PyResult<(Bound<'py, PyDict>, Sequences)> {
    let (profiles, sequences) = (profiles.view()?, &sequences.0);
    let prefilter = index.as_ref().map(|index| index.view(&profiles)).transpose()?;
    let filters = match &prefilter {
        _ if !criteria.filtered => Filters::Off,
        Some(prefilter) => Filters::Voted(prefilter),
        None => Filters::Exhaustive,
    };
    let least_bits = criteria.least_bits.as_slice()?;
    let cutoffs = criteria.cutoffs.as_slice()?.as_chunks().0;
    let groups = criteria.groups.as_ref().map(|groups| groups.as_slice()).transpose()?;
    let criteria = cascade::Criteria { least_bits, cutoffs, groups };
    let (rows, hits) = run(py, |job| {
        let hits = cascade::search(&profiles, filters, sequences, criteria, job)?;
        Ok((report::rows(&hits, &profiles, sequences, &criteria), hits))
    })?;

    let table = columns!(py, for row in rows.iter(),
        start: overlaps::positions(&row.runs).start,
        end: overlaps::positions(&row.runs).end,
        profile_start: overlaps::columns(&row.runs).start,
        profile_end: overlaps::columns(&row.runs).end,
        envelope_start: row.envelope.start,
        envelope_end: row.envelope.end,
        bits: row.bits,
        null2: row.null2,
        accuracy: row.accuracy,
    );
    let of_hits = columns!(py, for hit in rows.iter().map(|row| &hits[row.hit]),
        sequence: hit.sequence,
        profile: hit.profile,
        sequence_bits: hit.scored.bits,
        sequence_null2: hit.scored.null2,
        expected: hit.scored.expected,
        regions: hit.scored.regions,
        divided: hit.scored.divided,
        overlaps: hit.scored.overlaps,
    );
    table.update(of_hits.as_mapping())?;
    add_runs(&table, rows.iter().map(|row| &row.runs[..]))?;
    let mut pieces = Ragged::default();
    for row in &rows {
        report::excise(
            &sequences[hits[row.hit].sequence as usize],
            overlaps::stretches(&row.runs),
            &mut pieces,
        );
    }
    Ok((table, Sequences(motifier_patterns::Sequences::from_codes(sequences.alphabet, pieces))))
}

/// The genes in nucleotides, and the residues of each.
#[pyfunction]
pub fn find_genes<'py>(
    py: Python<'py>,
    model: ModelArrays<'py>,
    sequences: &Sequences,
) -> PyResult<(Bound<'py, PyDict>, Sequences)> {
    let (model, sequences) = (model.view()?, &sequences.0);
    let genes = run(py, |job| genes::find(&model, sequences, job))?;
    let table = columns!(py, for gene in genes.iter(),
        sequence: gene.sequence,
        profile: gene.profile,
        reverse: gene.reverse,
        start: gene.start,
        end: gene.end,
        profile_start: gene.profile_start,
        profile_end: gene.profile_end,
        bits: gene.bits,
        evalue: f64::from(gene.log_evalue).exp(),
    );
    let mut pieces = Ragged::default();
    for gene in &genes {
        report::excise(
            &sequences[gene.sequence as usize],
            std::iter::once(gene.start..gene.end),
            &mut pieces,
        );
    }
    Ok((table, Sequences(motifier_patterns::Sequences::from_codes(sequences.alphabet, pieces))))
}
