//! The count table, which naive Bayes, networks and CBA share.

use motifier_bayes::{Coding, CountTable};
use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Vector, matrix};
use crate::run::to_python;

/// The fields of a `motifier.models.counts.Counts`, but for `levels`.
pub type CountArrays<'py> =
    (Vector<'py, u32>, Vector<'py, f64>, Vector<'py, f64>, Matrix<'py, f64>);

/// A `motifier.models.counts.Counts`.
#[derive(FromPyObject)]
pub struct Counts<'py> {
    levels: PyReadonlyArray1<'py, u32>,
    bins: PyReadonlyArray1<'py, u32>,
    cuts: PyReadonlyArray1<'py, f64>,
    totals: PyReadonlyArray1<'py, f64>,
    sums: PyReadonlyArray2<'py, f64>,
}

impl Counts<'_> {
    pub fn codings(&self) -> PyResult<Vec<Coding>> {
        let mut cuts = self.cuts.as_slice()?;
        let coding = |(&levels, &bins): (&u32, &u32)| match (levels as usize, bins as usize) {
            (0, 0) => Ok(Coding::Normal),
            (0, bins) => match cuts.split_off(..bins - 1) {
                Some(cuts) => Ok(Coding::Binned(cuts.into())),
                None => Err(PyValueError::new_err("the count table lacks some of its cuts")),
            },
            (levels, _) => Ok(Coding::Nominal(levels)),
        };
        self.levels.as_slice()?.iter().zip(self.bins.as_slice()?).map(coding).collect()
    }

    pub fn table(&self) -> PyResult<CountTable> {
        CountTable::from_parts(self.totals.to_vec()?, self.codings()?, self.sums.as_slice()?)
            .map_err(to_python)
    }
}

pub fn count_arrays(py: Python<'_>, table: CountTable) -> PyResult<CountArrays<'_>> {
    let (mut bins, mut all_cuts) = (vec![0; table.codings.len()], Vec::new());
    for (bins, coding) in bins.iter_mut().zip(&table.codings) {
        if let Coding::Binned(cuts) = coding {
            *bins = coding.slots() as u32;
            all_cuts.extend(cuts);
        }
    }
    let sums = matrix(py, table.blocks.concat(), table.totals.len())?;
    Ok((bins.into_pyarray(py), all_cuts.into_pyarray(py), table.totals.into_pyarray(py), sums))
}
