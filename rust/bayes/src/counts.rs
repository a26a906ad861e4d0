//! Sums a table up by class.
//!
//! Only the cells that are not 0 are visited: the zeros of a class are whatever weight is left.
//! Dense numbers that are not to be binned are quicker to take as they come; see [`count_numeric`].
//! So is a sparse table of ones; see [`ones::count`].
//! Each column is summed in row order by one thread, so the thread count changes nothing.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use motifier_runtime::{Job, Result, ensure};
use motifier_table::Kind;
use rayon::prelude::*;

use crate::examples::remainder;
use crate::moments::{Moments, count_numeric};
use crate::terms::add_scaled;
use crate::{Coding, Examples, Plan, Tree, ones};

/// The most numbers in a count table: 2 GiB of them.
pub(crate) const MAX_COUNTS: usize = 1 << 28;
/// Columns read in one pass over the rows.
const STRIP: usize = 64;

/// What naive Bayes needs to know of its training rows.
#[derive(Debug, Clone, PartialEq)]
pub struct CountTable {
    /// The weight of each class.
    pub totals: Vec<f64>,
    pub codings: Vec<Coding>,
    /// For each column, its slots by the classes.
    pub blocks: Vec<Vec<f64>>,
}

impl CountTable {
    /// Puts a table together from its blocks laid end to end.
    pub fn from_parts(totals: Vec<f64>, codings: Vec<Coding>, mut counts: &[f64]) -> Result<Self> {
        let slots: usize = codings.iter().map(Coding::slots).sum();
        ensure!(
            !totals.is_empty() && slots.checked_mul(totals.len()) == Some(counts.len()),
            "the count table does not fit its columns and classes"
        );
        let sizes = codings.iter().map(|coding| coding.slots() * totals.len());
        let blocks = sizes.filter_map(|size| counts.split_off(..size)).map(Vec::from).collect();
        Ok(Self { totals, codings, blocks })
    }

    /// Counts each example for its own class, which is below `classes`.
    pub fn count(examples: Examples, classes: usize, plan: Plan, job: &Job) -> Result<Self> {
        let (table, width) = (examples.table, examples.table.columns());
        examples.check_classes(classes)?;
        if let Plan::Reuse(codings) = plan {
            ensure!(codings.len() == width, "the table's columns are not those counted before");
        }
        let mut totals = vec![0.0; classes];
        for (&class, weight) in examples.classes.iter().zip(examples.weights) {
            totals[class as usize] += weight;
        }
        let (total, size) = (totals.iter().sum(), AtomicUsize::new(0));

        let reserve = |coding: &Coding| -> Result<()> {
            let needed = coding.slots() * classes;
            ensure!(
                size.fetch_add(needed, Relaxed) + needed <= MAX_COUNTS,
                "{classes} classes by {width} columns need over {MAX_COUNTS} counts: use fewer \
                 columns or bins, or merge small classes"
            );
            job.advance(1)
        };
        let count_column = |column: usize, cells: &[(usize, f64)]| {
            let coding = match plan {
                Plan::Reuse(codings) => codings[column].clone(),
                Plan::Learn(bins) => {
                    let listed = cells.iter().map(|&(row, cell)| (cell, examples.weights[row]));
                    let zeros = remainder(total, listed.clone().map(|cell| cell.1).sum());
                    let known = listed.chain([(0.0, zeros)]).filter(|c| !c.0.is_nan() && c.1 > 0.0);
                    Coding::learn(table.kind(column), bins, known)
                }
            };
            reserve(&coding)?;
            let block = count_block(&coding, cells, &examples, &totals);
            Ok((coding, block))
        };

        job.begin("Counting", width);
        let is_numeric = |column| table.kind(column) == Kind::Numeric;
        if matches!(plan, Plan::Learn(_))
            && (0..width).all(is_numeric)
            && table.stores_ones(0..table.rows())
        {
            let codings = vec![Coding::binary(); width];
            codings.iter().try_for_each(reserve)?;
            return Ok(Self { blocks: ones::count(&examples, &totals, job)?, totals, codings });
        }
        let by_column = table.by_column();
        let strips = (0..width).into_par_iter().step_by(STRIP).map(|first| {
            let columns = first..width.min(first + STRIP);
            if let (Some(dense), Plan::Learn(None)) = (table.as_dense(), plan)
                && columns.clone().all(is_numeric)
            {
                let counted = count_numeric(dense, columns, &examples, &totals, job)?;
                counted.iter().try_for_each(|(coding, _)| reserve(coding))?;
                return Ok(counted);
            }
            let strip = by_column.gather(columns);
            let cells = strip.par_iter().enumerate().with_min_len(STRIP / 8);
            cells.map(|(offset, cells)| count_column(first + offset, cells)).collect()
        });
        let strips: Vec<Vec<_>> = strips.collect::<Result<_>>()?;
        let (codings, blocks) = strips.into_iter().flatten().unzip();
        Ok(Self { totals, codings, blocks })
    }

    /// Adds the counts of other rows.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        ensure!(
            self.codings == other.codings && self.totals.len() == other.totals.len(),
            "count tables merge only if their numeric columns have the same bins"
        );
        let classes = self.totals.len();
        add_scaled(&mut self.totals, &other.totals, 1.0);
        for ((coding, ours), theirs) in self.codings.iter().zip(&mut self.blocks).zip(&other.blocks)
        {
            if *coding == Coding::Normal {
                for class in 0..classes {
                    Moments::read(ours, class)
                        .plus(Moments::read(theirs, class))
                        .write(ours, class);
                }
            } else {
                add_scaled(ours, theirs, 1.0);
            }
        }
        Ok(())
    }

    /// Makes each example count for the ancestors of its class too.
    pub fn roll_up(&mut self, tree: &Tree) -> Result<()> {
        ensure!(self.totals.len() == tree.nodes(), "the count table does not fit the hierarchy");
        tree.roll_up(&mut self.totals);
        self.blocks.par_iter_mut().zip(&self.codings).for_each(|(block, coding)| {
            if *coding == Coding::Normal {
                for (child, parent) in tree.edges_upward() {
                    let both = Moments::read(block, parent).plus(Moments::read(block, child));
                    both.write(block, parent);
                }
            } else {
                block.chunks_mut(tree.nodes()).for_each(|counts| tree.roll_up(counts));
            }
        });
        Ok(())
    }
}

pub(crate) fn count_block(
    coding: &Coding,
    cells: &[(usize, f64)],
    examples: &Examples,
    totals: &[f64],
) -> Vec<f64> {
    let classes = totals.len();
    let mut block = vec![0.0; coding.slots() * classes];
    let mut record = |class: usize, cell: f64, weight: f64| match coding.slot(cell) {
        Some(slot) => block[slot * classes + class] += weight,
        None if *coding == Coding::Normal && !cell.is_nan() => {
            let one = Moments { weight, mean: cell, scatter: 0.0 };
            Moments::read(&block, class).plus(one).write(&mut block, class);
        }
        None => {}
    };
    let mut listed = vec![0.0; classes];
    for &(row, cell) in cells {
        let (class, weight) = (examples.classes[row] as usize, examples.weights[row]);
        listed[class] += weight;
        record(class, cell, weight);
    }
    for class in 0..classes {
        record(class, 0.0, remainder(totals[class], listed[class]));
    }
    block
}
