//! The training rows: as the caller gives them, and as a tree reads them.

use motifier_runtime::{Result, ensure};
use motifier_table::Table;

use crate::columns::{Column, Source};

/// A table's rows with their classes and weights.
#[derive(Clone, Copy)]
pub struct Examples<'a> {
    pub table: Table<'a>,
    pub labels: &'a [u32],
    pub weights: &'a [f64],
    pub classes: usize,
}

impl Examples<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        let rows = self.table.rows();
        ensure!((1..1 << 30).contains(&rows), "a table must have 1 to 2^30 rows; got {rows}");
        ensure!(
            self.labels.len() == rows && self.labels.iter().all(|&l| (l as usize) < self.classes),
            "each row needs one of the {} classes",
            self.classes
        );
        ensure!(
            self.weights.len() == rows && self.weights.iter().all(|&w| w > 0.0 && w < 1e100),
            "each row needs a weight above 0 and below 1e100"
        );
        Ok(())
    }

    /// The rows of each class.
    pub(crate) fn rows_by_class(&self) -> Vec<Vec<u32>> {
        let mut rows = vec![Vec::new(); self.classes];
        (0..).zip(self.labels).for_each(|(row, &class)| rows[class as usize].push(row));
        rows
    }
}

/// What a tree learns from.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub source: &'a dyn Source,
    pub columns: &'a [Column<'a>],
    pub labels: &'a [u32],
    pub classes: usize,
    /// See [`crate::impurity::WholeEntropy::table`].
    pub entropy_terms: &'a [f64],
}
