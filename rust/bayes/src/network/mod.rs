//! Bayesian networks over a table's columns and its class.
//!
//! Columns are the variables `0..width`, and the class is the variable `width`. Every conditional
//! table is laid out like a block of a [`CountTable`], as joint slots by classes, so that a row's
//! classes are scored side by side.

mod eliminate;
mod family;
mod tan;

use eliminate::{Factor, order, sum_out};
pub use family::{Edge, count};
use family::{Family, families};
use motifier_runtime::{Job, Result, ensure};
use motifier_table::Table;
use rayon::prelude::*;
pub use tan::tree_augmented;

use crate::discrete::MISSING;
use crate::model::to_probabilities;
use crate::terms::add_scaled;
use crate::{Coding, CountTable, Smoothing};

/// Rows that a thread takes at a time.
const BLOCK: usize = 64;

/// A network ready to score rows.
#[derive(Debug)]
pub struct Network {
    codings: Vec<Coding>,
    /// For each column, whether each slot counts as known.
    known: Vec<Vec<bool>>,
    families: Vec<Family>,
    /// Each family's log-probabilities.
    tables: Vec<Vec<f64>>,
    /// Each family's joint slot in a row of zeros, and the scores of that row. Only the families
    /// that differ from it need adding, which in a table of signatures is a handful.
    reference: Vec<usize>,
    base: Vec<f64>,
    /// When each column is summed out, if it is missing.
    turns: Vec<usize>,
}

impl Network {
    /// Estimates the conditional tables from the `counts` that [`count`] gave for these `edges`.
    pub fn new(
        margins: CountTable,
        edges: &[Edge],
        mut counts: &[f64],
        smoothing: Smoothing,
        job: &Job,
    ) -> Result<Self> {
        let (families, classes) = (families(&margins, edges)?, margins.totals.len());
        let sizes = families.iter().map(|family| family.slots() * classes);
        ensure!(sizes.clone().sum::<usize>() == counts.len(), "the network's tables are damaged");
        let blocks: Vec<&[f64]> = sizes.filter_map(|size| counts.split_off(..size)).collect();
        let tables = families.par_iter().zip(blocks).map(|(family, block)| {
            job.check().map(|()| family.estimate(block, &margins, smoothing))
        });
        let tables: Vec<Vec<f64>> = tables.collect::<Result<_>>()?;

        // As in naive Bayes, a value that no class had says nothing.
        let is_known = |counts: &[f64]| {
            smoothing == Smoothing::Laplace || counts.iter().any(|&count| count > 0.0)
        };
        let known = margins.blocks.iter().map(|b| b.chunks(classes).map(is_known).collect());
        let codings = margins.codings;
        let zeros: Vec<u32> = codings.iter().map(|coding| coding.number(0.0)).collect();
        let reference: Vec<_> =
            families.iter().map(|f| f.slot(|c| zeros[c]).unwrap_or(0)).collect();
        let mut base = vec![0.0; classes];
        for (table, slot) in tables.iter().zip(&reference) {
            add_scaled(&mut base, &table[slot * classes..], 1.0);
        }
        let turns = order(&families, &codings, job)?;
        Ok(Self { known: known.collect(), codings, families, tables, reference, base, turns })
    }

    pub fn classes(&self) -> usize {
        self.base.len()
    }

    /// Each family's log-probabilities, as joint slots by classes.
    pub fn tables(&self) -> &[Vec<f64>] {
        &self.tables
    }

    /// Each class's probability: rows by classes.
    pub fn probabilities(&self, table: Table, job: &Job) -> Result<Vec<f64>> {
        ensure!(table.columns() == self.codings.len(), "the table does not fit the model");
        let (classes, mut result) = (self.classes(), self.base.repeat(table.rows()));
        job.begin("Classifying", table.rows());
        result.par_chunks_mut(BLOCK * classes).enumerate().try_for_each(|(block, out)| {
            let mut cells = vec![0.0; table.columns()];
            for (row, scores) in (block * BLOCK..).zip(out.chunks_mut(classes)) {
                table.read_row(row, &mut cells);
                self.add_changes(&self.numbers(&cells), scores, job)?;
                to_probabilities(scores);
            }
            job.advance(out.len() / classes)
        })?;
        Ok(result)
    }

    /// For one row, each family's joint slot, unless a cell of it is missing, and each class's
    /// joint log-probability.
    pub fn trace(&self, cells: &[f64], job: &Job) -> Result<(Vec<Option<usize>>, Vec<f64>)> {
        ensure!(cells.len() == self.codings.len(), "the table does not fit the model");
        let (row, mut scores) = (self.numbers(cells), self.base.clone());
        self.add_changes(&row, &mut scores, job)?;
        Ok((self.families.iter().map(|family| family.slot(|c| row[c])).collect(), scores))
    }

    fn numbers(&self, cells: &[f64]) -> Vec<u32> {
        let number = |((coding, known), &cell): ((&Coding, &Vec<bool>), &f64)| {
            coding.slot(cell).filter(|&slot| known[slot]).map_or(MISSING, |slot| slot as u32)
        };
        self.codings.iter().zip(&self.known).zip(cells).map(number).collect()
    }

    /// Turns the scores of the row of zeros into those of `row`.
    fn add_changes(&self, row: &[u32], scores: &mut [f64], job: &Job) -> Result<()> {
        let (classes, mut open) = (scores.len(), Vec::new());
        for ((family, table), &zero) in self.families.iter().zip(&self.tables).zip(&self.reference)
        {
            match family.slot(|column| row[column]) {
                Some(slot) if slot == zero => continue,
                Some(slot) => add_scaled(scores, &table[slot * classes..], 1.0),
                None => open.push(Factor::of(family, table, row, &self.turns)),
            }
            add_scaled(scores, &table[zero * classes..], -1.0);
        }
        sum_out(open, scores, job)
    }
}
