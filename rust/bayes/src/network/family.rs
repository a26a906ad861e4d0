//! A variable with its parents: counting their joint values, and the conditional table.

use std::collections::{BTreeMap, BTreeSet};

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::counts::{MAX_COUNTS, count_block};
use crate::discrete::{MISSING, pooled};
use crate::{Coding, CountTable, Examples, Smoothing};

/// The weight, in rows, with which a table is drawn towards the one without parent columns.
const PARENT_PRIOR: f64 = 5.0;
/// The weight with which that one is drawn towards the frequencies in all classes.
const CLASS_PRIOR: f64 = 1.0;

/// A parent and its child.
pub type Edge = [u32; 2];

#[derive(Debug)]
pub struct Family {
    /// The column that the table is of, or `None` for the class.
    child: Option<usize>,
    has_class: bool,
    /// The parent columns in order and then the child, each with its number of slots. The last
    /// varies fastest in a joint slot.
    pub columns: Vec<(usize, usize)>,
}

/// The family of each variable that has an edge, in order, and last that of the class.
pub fn families(margins: &CountTable, edges: &[Edge]) -> Result<Vec<Family>> {
    let class = margins.codings.len();
    margins.check_discrete(class)?;
    let mut parents = BTreeMap::from([(class, BTreeSet::new())]);
    for [parent, child] in edges.iter().map(|edge| edge.map(|end| end as usize)) {
        ensure!(parent != child && parent.max(child) <= class, "the network's edges are damaged");
        parents.entry(parent).or_default();
        parents.entry(child).or_default().insert(parent);
    }
    let family = |(variable, parents): (usize, BTreeSet<usize>)| {
        let child = (variable < class).then_some(variable);
        let columns = parents.range(..class).copied().chain(child);
        let columns = columns.map(|column| (column, margins.codings[column].slots())).collect();
        Family { child, has_class: parents.contains(&class), columns }
    };
    let families: Vec<Family> = parents.into_iter().map(family).collect();
    let slots = families.iter().map(Family::slots).fold(0, usize::saturating_add);
    ensure!(
        slots.saturating_mul(margins.totals.len()) <= MAX_COUNTS,
        "the network's tables need over {MAX_COUNTS} counts: give a node fewer parents, or use \
         fewer bins"
    );
    Ok(families)
}

/// Counts each family in the examples that lack none of its cells. The blocks lie end to end.
pub fn count(
    examples: Examples,
    margins: &CountTable,
    edges: &[Edge],
    job: &Job,
) -> Result<Vec<f64>> {
    examples.check(margins)?;
    let (columns, rows) = (examples.table.by_column(), examples.table.rows());
    let families = families(margins, edges)?;
    job.begin("Counting", families.len());
    let blocks = families.par_iter().map(|family| {
        let (mut joint, mut cells) = (vec![0.0; rows], vec![0.0; rows]);
        for &(column, slots) in &family.columns {
            columns.read(column, &mut cells);
            for (joint, &cell) in joint.iter_mut().zip(&cells) {
                let slot = margins.codings[column].slot(cell);
                *joint = slot.map_or(f64::NAN, |slot| *joint * slots as f64 + slot as f64);
            }
        }
        let listed: Vec<_> = joint.into_iter().enumerate().filter(|cell| cell.1 != 0.0).collect();
        let coding = Coding::Nominal(family.slots());
        job.advance(1).map(|()| count_block(&coding, &listed, &examples, &margins.totals))
    });
    Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
}

impl Family {
    pub fn slots(&self) -> usize {
        self.columns.iter().map(|column| column.1).fold(1, usize::saturating_mul)
    }

    /// The joint slot of a row, unless it lacks one of the columns.
    #[inline]
    pub fn slot(&self, row: impl Fn(usize) -> u32) -> Option<usize> {
        self.columns.iter().try_fold(0, |joint, &(column, slots)| {
            (row(column) != MISSING).then(|| joint * slots + row(column) as usize)
        })
    }

    /// The log-probability of the child given its parents, for each count of a block.
    pub fn estimate(&self, block: &[f64], margins: &CountTable, smoothing: Smoothing) -> Vec<f64> {
        let classes = margins.totals.len();
        // The class's own table is one column of values for each joint slot of its parents.
        let (own, width) =
            self.child.map_or((&margins.totals, 1), |c| (&margins.blocks[c], classes));
        let values = own.len() / width;
        let even = vec![1.0 / values as f64; own.len()];
        let (prior, weight) = match smoothing {
            Smoothing::Laplace => (even, values as f64),
            _ => {
                let overall = shrink(&pool_classes(own, width), &even, 1.0, width);
                match self.has_class {
                    true if self.columns.len() == 1 => (overall, CLASS_PRIOR),
                    true => (shrink(own, &overall, CLASS_PRIOR, width), PARENT_PRIOR),
                    false => (overall, PARENT_PRIOR),
                }
            }
        };
        let counts = if self.has_class { block.into() } else { pool_classes(block, width) };
        let tables = counts.chunks(own.len()).map(|given| shrink(given, &prior, weight, width));
        tables.flatten().map(f64::ln).collect()
    }
}

/// Rows of `width` counts, each replaced by the sum of its row.
fn pool_classes(counts: &[f64], width: usize) -> Vec<f64> {
    counts.chunks(width).flat_map(|row| std::iter::repeat_n(row.iter().sum(), width)).collect()
}

/// The frequencies down each of `width` columns, with `weight` rows of `prior` added.
fn shrink(counts: &[f64], prior: &[f64], weight: f64, width: usize) -> Vec<f64> {
    let totals = pooled(&Vec::from_iter(counts.chunks(width)));
    let cells = counts.iter().zip(prior).zip(totals.iter().cycle());
    cells.map(|((count, prior), total)| (count + weight * prior) / (total + weight)).collect()
}
