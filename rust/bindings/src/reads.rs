//! Bindings of `motifier-reads`.

use motifier_reads::code::GeneticCode;
use motifier_reads::{mates, orfs};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::arrays::columns;
use crate::patterns::Sequences;
use crate::run::{run, to_python};

/// Translates under one of NCBI's genetic codes.
#[pyclass(frozen, module = "motifier._core.reads")]
struct Translator(orfs::Translator);

#[pymethods]
impl Translator {
    #[new]
    fn new(table: i64) -> PyResult<Self> {
        Ok(Self(orfs::Translator::new(&GeneticCode::new(table).map_err(to_python)?)))
    }

    /// The ORFs of a window of a batch's bases, and their residues.
    fn translate<'py>(
        &self,
        py: Python<'py>,
        batch: &Sequences,
        window: [usize; 2],
        shadow_codons: usize,
    ) -> PyResult<(Bound<'py, PyDict>, Sequences)> {
        let (orfs, proteins) =
            run(py, |job| self.0.translate(&batch.0, window[0]..window[1], shadow_codons, job))?;
        let table = columns!(py, for orf in orfs.iter(),
                    sequence: i64::from(orf.sequence),
                    start: i64::from(orf.start),
                    end: i64::from(orf.end),
                    reverse: orf.reverse,
                    is_cut_before: orf.is_cut[0],
                    is_cut_after: orf.is_cut[1],
                    coding: orf.coding,
        rival: orf.rival,
                );
        Ok((table, Sequences(proteins)))
    }
}

/// A table's number, or an error if NCBI has no such table.
#[pyfunction]
fn checked_code(table: i64) -> PyResult<i64> {
    GeneticCode::new(table).map(|_| table).map_err(to_python)
}

/// The fragment of each pair of reads.
#[pyfunction]
fn join_mates(py: Python<'_>, firsts: &Sequences, seconds: &Sequences) -> PyResult<Sequences> {
    run(py, |job| mates::join(&firsts.0, &seconds.0, job)).map(Sequences)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MIN_CODONS", orfs::MIN_CODONS)?;
    module.add_class::<Translator>()?;
    module.add_function(wrap_pyfunction!(checked_code, module)?)?;
    module.add_function(wrap_pyfunction!(join_mates, module)?)
}
