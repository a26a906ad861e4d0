//! Bindings of `motifier-members`.

use motifier_members::compare::{Candidate, Query};
use motifier_members::index::{self, Index, Seed};
use motifier_members::screen::{Effort, Words};
use motifier_members::stems::Stems;
use motifier_members::{Members, distances, repeats};
use motifier_patterns::Ragged;
use motifier_runtime::{Result, ensure};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::arrays::columns;
use crate::patterns::{Array, Sequences};
use crate::run::{run, to_python};

type Numbers<'py> = PyReadonlyArray1<'py, u32>;

/// The fields of the Python class `Members` that a comparison needs.
#[derive(FromPyObject)]
struct MemberArrays<'py> {
    alphabet: String,
    residues: PyReadonlyArray1<'py, u8>,
    starts: Numbers<'py>,
    groups: Numbers<'py>,
    label_counts: Numbers<'py>,
    labels: Numbers<'py>,
    index: IndexArrays<'py>,
}

/// The fields of the Python class `WordIndex`.
#[derive(FromPyObject)]
struct IndexArrays<'py> {
    letters: String,
    mask: String,
    bucket_bits: u32,
    offsets: Numbers<'py>,
    postings: Numbers<'py>,
}

impl MemberArrays<'_> {
    fn view(&self) -> PyResult<Members<'_>> {
        let alphabet = self.alphabet.parse().map_err(to_python)?;
        let index = &self.index;
        let index = Index {
            seed: Seed::new(alphabet, &index.letters, &index.mask, index.bucket_bits)
                .map_err(to_python)?,
            offsets: index.offsets.as_slice()?,
            postings: index.postings.as_slice()?,
        };
        let starts = self.starts.as_slice()?;
        let groups = self.groups.as_slice()?;
        let labels = rows(&self.labels, &self.label_counts)?;
        Members::new(alphabet, self.residues.as_slice()?, starts, groups, labels, index)
            .map_err(to_python)
    }
}

/// The fields of the Python class `Queries`.
#[derive(FromPyObject)]
struct QueryArrays<'py> {
    batch: Bound<'py, Sequences>,
    spans: PyReadonlyArray2<'py, u32>,
}

impl QueryArrays<'_> {
    fn view(&self) -> PyResult<Vec<&[u8]>> {
        let batch = &self.batch.get().0;
        let spans = self.spans.as_slice()?.as_chunks().0;
        let part = |&[sequence, start, end]: &[u32; 3]| -> Result<&[u8]> {
            let sequence = sequence as usize;
            let range = start as usize..end as usize;
            ensure!(
                sequence < batch.len() && batch[sequence].get(range.clone()).is_some(),
                "a span lies outside its sequence"
            );
            Ok(&batch[sequence][range])
        };
        spans.iter().map(part).collect::<Result<_>>().map_err(to_python)
    }
}

fn rows(values: &Numbers, counts: &Numbers) -> PyResult<Ragged<u32>> {
    let lengths = counts.as_slice()?.iter().map(|&count| count as usize);
    Ragged::from_lengths(values.as_slice()?.to_vec(), lengths).map_err(to_python)
}

/// The residue codes of a batch, end to end.
#[pyfunction]
fn residues<'py>(py: Python<'py>, sequences: &Sequences) -> Array<'py, u8> {
    PyArray1::from_slice(py, sequences.0.values())
}

#[pyfunction]
fn build_index<'py>(
    py: Python<'py>,
    sequences: &Sequences,
    letters: &str,
    mask: &str,
    bucket_bits: u32,
    buckets: usize,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>)> {
    let seed = Seed::new(sequences.0.alphabet, letters, mask, bucket_bits).map_err(to_python)?;
    let (offsets, postings) = run(py, |job| index::build(sequences.0.iter(), &seed, buckets, job))?;
    Ok((offsets.into_pyarray(py), postings.into_pyarray(py)))
}

/// `classes` holds each query's classes end to end, and their counts. `hidden` holds each member's
/// cluster, the cluster that each query is not to see, and likewise its groups with their counts.
#[pyfunction]
fn compare<'py>(
    py: Python<'py>,
    members: MemberArrays<'py>,
    queries: QueryArrays<'py>,
    both_strands: bool,
    classes: [Numbers<'py>; 2],
    hidden: Option<[Numbers<'py>; 4]>,
) -> PyResult<Bound<'py, PyDict>> {
    let view = members.view()?;
    let queries = queries.view()?;
    let classes = rows(&classes[0], &classes[1])?;
    let hidden = match &hidden {
        Some([clusters, own, groups, counts]) => {
            Some((clusters.as_slice()?, own.as_slice()?, rows(groups, counts)?))
        }
        None => None,
    };
    let groups = members.groups.as_slice()?;
    let visible = |query: usize, member: u32| {
        hidden.as_ref().is_none_or(|(clusters, own, hidden_groups)| {
            clusters[member as usize] != own[query]
                && hidden_groups[query].binary_search(&groups[member as usize]).is_err()
        })
    };
    let query =
        |index: usize| Query { residues: queries[index], classes: &classes[index], effort: None };
    let found = run(py, |job| {
        motifier_members::compare::compare(&view, both_strands, queries.len(), query, visible, job)
    })?;
    table(py, &found)
}

/// Like `compare`, for short proteins. `words` holds the number of each one's last `Words`.
#[pyfunction]
fn screen<'py>(
    py: Python<'py>,
    members: MemberArrays<'py>,
    queries: QueryArrays<'py>,
    words: PyReadonlyArray1<'py, u8>,
    least_bits: f32,
    sure_bits: f32,
) -> PyResult<Bound<'py, PyDict>> {
    let members = members.view()?;
    let queries = queries.view()?;
    let words = words.as_slice()?;
    if words.len() != queries.len() || words.iter().any(|&w| usize::from(w) >= Words::ALL.len()) {
        return Err(PyValueError::new_err("each query needs the number of its words"));
    }
    let query = |index: usize| {
        let effort = Effort { words: Words::ALL[usize::from(words[index])], least_bits, sure_bits };
        Query { residues: queries[index], classes: &[], effort: Some(effort) }
    };
    let found = run(py, |job| {
        motifier_members::compare::compare(&members, false, queries.len(), query, |_, _| true, job)
    })?;
    table(py, &found)
}

fn table<'py>(py: Python<'py>, found: &Ragged<Candidate>) -> PyResult<Bound<'py, PyDict>> {
    let rows: Vec<(i64, &Candidate)> =
        (0..).zip(found.iter()).flat_map(|(row, own)| own.iter().map(move |c| (row, c))).collect();
    let table = columns!(py, for &(_, c) in rows.iter(),
        group: i64::from(c.group),
        member: i64::from(c.member),
        reverse: c.reverse,
        is_copy: c.is_copy,
        bits: c.likeness.bits,
        null2: c.null2,
        local_bits: c.likeness.local_bits,
        identity: c.likeness.identity,
        coverage: c.likeness.coverage,
        overlap: c.likeness.overlap,
        matches: c.likeness.matches,
        start: i64::from(c.likeness.start),
        end: i64::from(c.likeness.end),
        member_start: c.likeness.member_start,
        member_end: c.likeness.member_end,
        fixed: c.contrast.fixed,
        shared: c.contrast.shared,
        purity: c.contrast.purity,
        support: c.support,
    );
    table.set_item("row", PyArray1::from_iter(py, rows.iter().map(|row| row.0)))?;
    Ok(table)
}

/// For each query, the positions that speak for one group against another, and their log-odds.
#[pyfunction]
fn deciding_columns<'py>(
    py: Python<'py>,
    members: MemberArrays<'py>,
    queries: QueryArrays<'py>,
    both_strands: bool,
    classes: [Numbers<'py>; 2],
    groups: Vec<[u32; 2]>,
) -> PyResult<Vec<Vec<(u32, f32)>>> {
    let members = members.view()?;
    let queries = queries.view()?;
    let classes = rows(&classes[0], &classes[1])?;
    let query =
        |index: usize| Query { residues: queries[index], classes: &classes[index], effort: None };
    let found = run(py, |job| {
        motifier_members::compare::deciding_columns(&members, both_strands, &groups, query, job)
    })?;
    Ok(found.iter().map(<[_]>::to_vec).collect())
}

#[pyfunction]
fn clusters<'py>(py: Python<'py>, members: MemberArrays<'py>) -> PyResult<Array<'py, u32>> {
    let members = members.view()?;
    Ok(run(py, |job| distances::clusters(&members, job))?.into_pyarray(py))
}

#[pyfunction]
fn nearest_identities<'py>(
    py: Python<'py>,
    members: MemberArrays<'py>,
    clusters: Numbers<'py>,
    chosen: Numbers<'py>,
) -> PyResult<Array<'py, f32>> {
    let members = members.view()?;
    let clusters = clusters.as_slice()?;
    let chosen = chosen.as_slice()?;
    let found = run(py, |job| distances::nearest_identities(&members, clusters, chosen, job))?;
    Ok(PyArray1::from_slice(py, found.values()))
}

/// One number for each query.
fn measure<'py, S: Default>(
    py: Python<'py>,
    queries: QueryArrays<'py>,
    of: impl Fn(&mut S, &[u8]) -> f32 + Sync,
) -> PyResult<Array<'py, f32>> {
    let queries = queries.view()?;
    let found = run(py, |job| {
        Ragged::build(queries.len(), job, S::default, |scratch, index, numbers| {
            numbers.push(of(scratch, queries[index]));
            Ok(())
        })
    })?;
    Ok(PyArray1::from_slice(py, found.values()))
}

#[pyfunction]
fn repeat_shares<'py>(py: Python<'py>, queries: QueryArrays<'py>) -> PyResult<Array<'py, f32>> {
    measure(py, queries, |scratch, bases| repeats::share(bases, scratch))
}

#[pyfunction]
fn stem_strengths<'py>(py: Python<'py>, queries: QueryArrays<'py>) -> PyResult<Array<'py, f32>> {
    measure(py, queries, Stems::strength)
}

#[pyfunction]
fn sampled_votes<'py>(
    py: Python<'py>,
    members: MemberArrays<'py>,
    queries: QueryArrays<'py>,
) -> PyResult<Array<'py, u32>> {
    let (members, queries) = (members.view()?, queries.view()?);
    let votes = run(py, |job| distances::sampled_votes(&members, &queries, job))?;
    Ok(numpy::PyArray1::from_slice(py, votes.values()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(screen, module)?)?;
    module.add_function(wrap_pyfunction!(build_index, module)?)?;
    module.add_function(wrap_pyfunction!(clusters, module)?)?;
    module.add_function(wrap_pyfunction!(compare, module)?)?;
    module.add_function(wrap_pyfunction!(deciding_columns, module)?)?;
    module.add_function(wrap_pyfunction!(nearest_identities, module)?)?;
    module.add_function(wrap_pyfunction!(repeat_shares, module)?)?;
    module.add_function(wrap_pyfunction!(sampled_votes, module)?)?;
    module.add_function(wrap_pyfunction!(stem_strengths, module)?)?;
    module.add_function(wrap_pyfunction!(residues, module)?)
}
