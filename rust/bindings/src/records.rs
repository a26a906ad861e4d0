//! Bindings of `motifier-records`.

use std::sync::Arc;

use motifier_records::{self as core, Alignment, Fasta, Fastq, Field, Records, Stockholm, tsv};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::slice::PySliceIndices;
use pyo3::types::{PyBytes, PyDict, PyIterator, PyList, PySlice, PyString};
use rustc_hash::FxHashMap;

use crate::patterns::Sequences;
use crate::run::{run, to_python};

/// Text from a file, in a form that writes back as the same bytes.
pub fn decode<'py>(py: Python<'py>, text: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let (start, length) = (text.as_ptr().cast(), text.len() as ffi::Py_ssize_t);
    // SAFETY: the pointer and the length are a slice's, and the call gives a new reference or null.
    unsafe {
        let string = ffi::PyUnicode_DecodeUTF8(start, length, c"surrogateescape".as_ptr());
        Bound::from_owned_ptr_or_err(py, string)
    }
}

/// A list of each text, as [`decode`] gives it.
pub fn decode_all<'py>(
    py: Python<'py>,
    texts: impl IntoIterator<Item = impl AsRef<[u8]>>,
) -> PyResult<Bound<'py, PyList>> {
    let strings = texts.into_iter().map(|text| decode(py, text.as_ref()));
    PyList::new(py, strings.collect::<PyResult<Vec<_>>>()?)
}

/// One field of a batch's records: a sequence of strings, each made only when it is asked for.
#[pyclass(frozen, sequence, module = "motifier._core.records")]
struct Column {
    records: Arc<Records>,
    field: Field,
}

#[derive(FromPyObject)]
enum Place<'py> {
    One(isize),
    Several(Bound<'py, PySlice>),
}

impl Column {
    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.records.len()).map(|index| self.records.get(index, self.field))
    }
}

#[pymethods]
impl Column {
    fn __len__(&self) -> usize {
        self.records.len()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, place: Place<'py>) -> PyResult<Bound<'py, PyAny>> {
        let length = self.records.len() as isize;
        let cell = |index: isize| self.records.get(index as usize, self.field);
        match place {
            Place::One(index) if (-length..length).contains(&index) => {
                decode(py, cell(index.rem_euclid(length)))
            }
            Place::One(_) => Err(PyIndexError::new_err("the batch has no such record")),
            Place::Several(slice) => {
                let PySliceIndices { start, step, slicelength, .. } = slice.indices(length)?;
                let cells = (0..slicelength as isize).map(|place| cell(start + place * step));
                decode_all(py, cells).map(Bound::into_any)
            }
        }
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.tolist(py)?.try_iter()
    }

    /// Pickles as a list.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
        Ok((py.get_type::<PyList>(), (self.tolist(py)?,)))
    }

    /// Every string. The records of a class share that of their label.
    fn tolist<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        if self.field != Field::Label {
            return decode_all(py, self.cells());
        }
        let (labels, mut known) = (PyList::empty(py), FxHashMap::default());
        for label in self.cells() {
            let string = known.entry(label).or_insert_with(|| decode(py, label));
            labels.append(string.as_ref().map_err(|error| error.clone_ref(py))?)?;
        }
        Ok(labels)
    }

    /// The sequences as a model takes them.
    fn pack(&self, py: Python<'_>, alphabet: &str) -> PyResult<Sequences> {
        let (texts, alphabet) =
            (self.cells().collect::<Vec<_>>(), alphabet.parse().map_err(to_python)?);
        run(py, |job| motifier_patterns::Sequences::encode(&texts, Some(alphabet), job))
            .map(Sequences)
    }
}

/// Ids, sequences, labels, and the names of labels.
type Batch<'py> = (Column, Column, Column, Bound<'py, PyDict>);

#[pyclass(module = "motifier._core.records")]
struct Reader {
    reader: core::Reader,
    alignments: Vec<(usize, Alignment)>,
}

impl Reader {
    fn batch<'py>(&mut self, py: Python<'py>, mut records: Records) -> PyResult<Batch<'py>> {
        self.alignments.append(&mut records.alignments);
        let names = PyDict::new(py);
        for (label, name) in &records.names {
            names.set_item(decode(py, label)?, decode(py, name)?)?;
        }
        let records = Arc::new(records);
        let column = |field| Column { records: records.clone(), field };
        Ok((column(Field::Id), column(Field::Sequence), column(Field::Label), names))
    }
}

#[pymethods]
impl Reader {
    #[new]
    fn new(format: &str, file_name: &[u8], keeps_alignments: bool) -> PyResult<Self> {
        let reader = match format {
            "fasta" => core::Reader::new(Fasta::new(keeps_alignments)),
            "fastq" => core::Reader::new(Fastq::default()),
            "stockholm" => core::Reader::new(Stockholm::new(file_name, keeps_alignments)),
            _ => return Err(PyValueError::new_err(format!("{format} holds no sequences"))),
        };
        Ok(Self { reader, alignments: Vec::new() })
    }

    fn read<'py>(&mut self, py: Python<'py>, text: &[u8]) -> PyResult<Batch<'py>> {
        let records = py.detach(|| self.reader.read(text)).map_err(to_python)?;
        self.batch(py, records)
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Batch<'py>> {
        let records = self.reader.finish().map_err(to_python)?;
        self.batch(py, records)
    }

    /// For each alignment, the place of its first row among the file's `sequences`, and its rows.
    fn a3m_rows<'py>(
        &self,
        sequences: &Bound<'py, PyList>,
    ) -> PyResult<Vec<(usize, Bound<'py, PyList>)>> {
        let rows = |(start, alignment): &(usize, Alignment)| {
            let (rows, mut row) = (PyList::empty(sequences.py()), Vec::new());
            for index in 0..alignment.height() {
                let residues: PyBackedStr = sequences.get_item(start + index)?.extract()?;
                row.clear();
                alignment.append_a3m(index, residues.as_bytes(), &mut row);
                rows.append(decode(sequences.py(), &row)?)?;
            }
            Ok((*start, rows))
        };
        self.alignments.iter().map(rows).collect()
    }
}

#[derive(FromPyObject)]
enum OutputColumn<'py> {
    Objects(Bound<'py, PyList>),
    Reals(PyReadonlyArray1<'py, f64>),
    Integers(PyReadonlyArray1<'py, i64>),
}

/// An [`OutputColumn`], borrowed once for all its cells.
enum Cells<'a, 'py> {
    Objects(&'a Bound<'py, PyList>),
    Reals(&'a [f64]),
    Integers(&'a [i64]),
}

impl<'py> OutputColumn<'py> {
    /// The cells, and their number.
    fn cells(&self) -> PyResult<(Cells<'_, 'py>, usize)> {
        Ok(match self {
            Self::Objects(objects) => (Cells::Objects(objects), objects.len()),
            Self::Reals(reals) => (Cells::Reals(reals.as_slice()?), reals.len()?),
            Self::Integers(integers) => (Cells::Integers(integers.as_slice()?), integers.len()?),
        })
    }
}

fn push_object(object: &Bound<'_, PyAny>, out: &mut Vec<u8>) -> PyResult<()> {
    if let Some(text) = object.cast_exact::<PyString>().ok().and_then(|text| text.to_str().ok()) {
        tsv::push_text(out, text.as_bytes());
    } else if !object.is_none() {
        let bytes = object.str()?.call_method1("encode", ("utf-8", "surrogateescape"))?;
        tsv::push_text(out, bytes.cast::<PyBytes>()?.as_bytes());
    }
    Ok(())
}

/// Equally long columns as the lines of a TSV file. `None` and NaN are empty cells.
#[pyfunction]
fn format_rows<'py>(
    py: Python<'py>,
    columns: Vec<OutputColumn<'py>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (columns, heights): (Vec<_>, Vec<_>) =
        columns.iter().map(OutputColumn::cells).collect::<PyResult<_>>()?;
    if heights.iter().any(|&height| height != heights[0]) {
        return Err(PyValueError::new_err("the columns differ in length"));
    }
    let mut out = Vec::new();
    for row in 0..heights.first().copied().unwrap_or(0) {
        for (index, cells) in columns.iter().enumerate() {
            match cells {
                Cells::Objects(objects) => push_object(&objects.get_item(row)?, &mut out)?,
                Cells::Reals(reals) => tsv::push_real(&mut out, reals[row]),
                Cells::Integers(integers) => tsv::push_integer(&mut out, integers[row]),
            }
            out.push(if index + 1 < columns.len() { b'\t' } else { b'\n' });
        }
    }
    Ok(PyBytes::new(py, &out))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Column>()?;
    module.add_class::<Reader>()?;
    module.add_function(wrap_pyfunction!(format_rows, module)?)
}
