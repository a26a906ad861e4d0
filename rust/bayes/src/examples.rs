//! The weighted rows that are counted.

use motifier_runtime::{Result, ensure};
use motifier_table::Table;

/// What is left of a sum of weights, relative to it, is rounding error below this.
const ROUNDING: f64 = 1e-10;

/// The rows of a table, each with a class and a weight.
#[derive(Debug, Clone, Copy)]
pub struct Examples<'a> {
    pub table: Table<'a>,
    pub classes: &'a [u32],
    pub weights: &'a [f64],
}

impl Examples<'_> {
    pub(crate) fn check_classes(&self, classes: usize) -> Result<()> {
        ensure!(
            [self.classes.len(), self.weights.len()] == [self.table.rows(); 2]
                && self.classes.iter().all(|&class| (class as usize) < classes),
            "each row needs a known class and a weight"
        );
        Ok(())
    }
}

/// What is left of a weight without a part of it, unless that is only rounding error.
pub(crate) fn remainder(total: f64, part: f64) -> f64 {
    if total - part > ROUNDING * total { total - part } else { 0.0 }
}
