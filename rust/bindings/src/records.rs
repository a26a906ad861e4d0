//! Bindings of `motifier-records`.

use std::hash::Hash;
use std::sync::Arc;

use motifier_records::printf::{Conversion, push_integer};
use motifier_records::{self as core, Fasta, Fastq, Field, Records, Stockholm, tsv};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::slice::PySliceIndices;
use pyo3::types::{PyBytes, PyDict, PyIterator, PyList, PySlice, PyString, PyType};
use pyo3::{ffi, intern};
use rustc_hash::FxHashMap;

use crate::patterns::Sequences;
use crate::run::{beside, run, to_python};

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

/// [`decode_all`] for texts that recur, which then share a string.
pub fn decode_shared<'py>(
    py: Python<'py>,
    texts: impl IntoIterator<Item = impl AsRef<[u8]> + Hash + Eq>,
) -> PyResult<Bound<'py, PyList>> {
    let (strings, mut known) = (PyList::empty(py), FxHashMap::default());
    for text in texts {
        let string = known.entry(text).or_insert_with_key(|text| decode(py, text.as_ref()));
        strings.append(string.as_ref().map_err(|error| error.clone_ref(py))?)?;
    }
    Ok(strings)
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
        match self.field {
            Field::Label => decode_shared(py, self.cells()),
            _ => decode_all(py, self.cells()),
        }
    }

    /// The sequences as a model takes them.
    fn pack(&self, py: Python<'_>, alphabet: &str) -> PyResult<Sequences> {
        let (texts, alphabet) =
            (self.cells().collect::<Vec<_>>(), alphabet.parse().map_err(to_python)?);
        run(py, |job| motifier_patterns::Sequences::encode(&texts, Some(alphabet), job))
            .map(Sequences)
    }
}

/// The columns of an alignment's rows.
#[pyclass(frozen, module = "motifier._core.records")]
struct Alignment {
    /// The place of the first row among the file's records.
    start: usize,
    columns: core::Alignment,
}

#[pymethods]
impl Alignment {
    #[getter]
    fn digest(&self) -> u64 {
        self.columns.digest()
    }

    /// A row as A3M spells it.
    fn a3m<'py>(&self, py: Python<'py>, row: usize, residues: &str) -> PyResult<Bound<'py, PyAny>> {
        if row >= self.columns.height() {
            return Err(PyIndexError::new_err("the alignment has no such row"));
        }
        let mut a3m = Vec::with_capacity(2 * residues.len());
        self.columns.append_a3m(row, residues.as_bytes(), &mut a3m);
        decode(py, &a3m)
    }

    /// Replaces each row among the file's `sequences` by a `kind` of string that knows its place.
    fn mark(this: &Bound<Self>, sequences: &Bound<PyList>, kind: &Bound<PyType>) -> PyResult<()> {
        let (py, Self { start, columns }) = (this.py(), this.get());
        for row in 0..columns.height() {
            let sequence = kind.call1((sequences.get_item(start + row)?,))?;
            sequence.setattr(intern!(py, "_rows"), this)?;
            sequence.setattr(intern!(py, "_row"), row)?;
            // Neither attribute can lead back to the string, so the collector need not visit it.
            // SAFETY: the object is alive, and is untracked only if it is tracked.
            unsafe {
                if ffi::PyObject_GC_IsTracked(sequence.as_ptr()) == 1 {
                    ffi::PyObject_GC_UnTrack(sequence.as_ptr().cast());
                }
            }
            sequences.set_item(start + row, sequence)?;
        }
        Ok(())
    }
}

/// Ids, sequences, labels, the names of labels, and the alignments that end with these records.
type Batch<'py> = (Column, Column, Column, Bound<'py, PyDict>, Vec<Alignment>);

fn batch(py: Python<'_>, mut records: Records) -> PyResult<Batch<'_>> {
    let alignments = records.alignments.drain(..);
    let alignments = alignments.map(|(start, columns)| Alignment { start, columns }).collect();
    let names = PyDict::new(py);
    for (label, name) in &records.names {
        names.set_item(decode(py, label)?, decode(py, name)?)?;
    }
    let records = Arc::new(records);
    let column = |field| Column { records: records.clone(), field };
    Ok((column(Field::Id), column(Field::Sequence), column(Field::Label), names, alignments))
}

#[pyclass(module = "motifier._core.records")]
struct Reader(core::Reader);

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
        Ok(Self(reader))
    }

    /// Parses some lines. A Python thread could not do that beside one that makes strings, for want
    /// of the GIL, so such work is given to be called `meanwhile`.
    fn read<'py>(
        &mut self,
        py: Python<'py>,
        text: &[u8],
        meanwhile: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Batch<'py>> {
        let parse = || self.0.read(text);
        let records = match meanwhile {
            Some(call) => beside(py, parse, || call.call0().map(drop))?,
            None => py.detach(parse),
        };
        batch(py, records.map_err(to_python)?)
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Batch<'py>> {
        batch(py, self.0.finish().map_err(to_python)?)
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

/// Passes on an object's text, unless it is `None`.
fn with_text(object: &Bound<'_, PyAny>, take: impl FnOnce(&[u8])) -> PyResult<()> {
    if let Some(text) = object.cast_exact::<PyString>().ok().and_then(|text| text.to_str().ok()) {
        take(text.as_bytes());
    } else if !object.is_none() {
        let bytes = object.str()?.call_method1("encode", ("utf-8", "surrogateescape"))?;
        take(bytes.cast::<PyBytes>()?.as_bytes());
    }
    Ok(())
}

/// The cells of equally long columns, and that length.
fn cells_of<'a, 'py>(columns: &'a [OutputColumn<'py>]) -> PyResult<(Vec<Cells<'a, 'py>>, usize)> {
    let (columns, heights): (Vec<_>, Vec<_>) =
        columns.iter().map(OutputColumn::cells).collect::<PyResult<_>>()?;
    if heights.iter().any(|&height| height != heights[0]) {
        return Err(PyValueError::new_err("the columns differ in length"));
    }
    Ok((columns, heights.first().copied().unwrap_or(0)))
}

/// Columns as the lines of a TSV file. `None` and NaN are empty cells.
#[pyfunction]
fn format_rows<'py>(
    py: Python<'py>,
    columns: Vec<OutputColumn<'py>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let ((columns, height), mut out) = (cells_of(&columns)?, Vec::new());
    for row in 0..height {
        for (index, cells) in columns.iter().enumerate() {
            match cells {
                Cells::Objects(objects) => {
                    with_text(&objects.get_item(row)?, |text| tsv::push_text(&mut out, text))?
                }
                Cells::Reals(reals) => tsv::push_real(&mut out, reals[row]),
                Cells::Integers(integers) => push_integer(&mut out, integers[row]),
            }
            out.push(if index + 1 < columns.len() { b'\t' } else { b'\n' });
        }
    }
    Ok(PyBytes::new(py, &out))
}

/// Each row of some columns in a template of `printf`'s. `None` is no text.
#[pyfunction]
fn format_lines<'py>(
    py: Python<'py>,
    template: &str,
    columns: Vec<OutputColumn<'py>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let ((columns, height), mut out) = (cells_of(&columns)?, Vec::new());
    let conversions = Conversion::all_of(template).map_err(to_python)?;
    if conversions.len() != columns.len() {
        return Err(PyValueError::new_err("a template needs a conversion for each column"));
    }
    for row in 0..height {
        for (cells, conversion) in columns.iter().zip(&conversions) {
            let start = out.len();
            match cells {
                Cells::Objects(objects) => {
                    with_text(&objects.get_item(row)?, |text| out.extend_from_slice(text))?
                }
                Cells::Reals(reals) => conversion.push_real(&mut out, reals[row]),
                Cells::Integers(integers) => push_integer(&mut out, integers[row]),
            }
            conversion.finish(&mut out, start);
        }
    }
    Ok(PyBytes::new(py, &out))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Alignment>()?;
    module.add_class::<Column>()?;
    module.add_class::<Reader>()?;
    module.add_function(wrap_pyfunction!(format_lines, module)?)?;
    module.add_function(wrap_pyfunction!(format_rows, module)?)
}
