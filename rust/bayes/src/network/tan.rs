//! Learns a tree-augmented naive Bayes structure (Friedman, Geiger and Goldszmidt, 1997).

use motifier_runtime::{Job, Result};
use rayon::prelude::*;

use super::Edge;
use crate::discrete::{MISSING, information};
use crate::{CountTable, Examples};

/// Two columns are not linked if their table would have more counts than this.
const MAX_PAIR: usize = 1 << 20;
/// Information below this, in nats per row, is rounding error.
const ROUNDING: f64 = 1e-9;

/// The class as a parent of each column that varies, and a maximum spanning forest by conditional
/// mutual information over the `linked` columns that say most about the class, rooted in the best.
pub fn tree_augmented(
    examples: Examples,
    margins: &CountTable,
    linked: usize,
    job: &Job,
) -> Result<Vec<Edge>> {
    examples.check(margins)?;
    let (table, classes) = (examples.table, margins.totals.len());
    let (total, slots) =
        (margins.totals.iter().sum::<f64>(), |c: usize| margins.codings[c].slots());
    // Whole units of rounding error, so that ties fall to the first column on every machine.
    let units = |nats: f64| (nats / total / ROUNDING).round() as u64;
    let mut columns: Vec<usize> = (0..table.columns()).filter(|&c| slots(c) > 1).collect();
    let mut edges: Vec<Edge> =
        columns.iter().map(|&c| [table.columns() as u32, c as u32]).collect();
    let relevance = |c: usize| units(shared(&margins.blocks[c], classes, &mut Vec::new()));
    columns.sort_by_cached_key(|&column| std::cmp::Reverse(relevance(column)));
    columns.truncate(linked);

    let cells = table.by_column();
    let numbers = |&column: &usize| margins.codings[column].numbers(&cells, column, table.rows());
    let numbers: Vec<Vec<u32>> = columns.par_iter().map(numbers).collect();
    let dependence = |(counts, sums): &mut (Vec<f64>, Vec<f64>), a: usize, b: usize| {
        let (width, size) = (slots(columns[b]), slots(columns[a]) * slots(columns[b]));
        if size.saturating_mul(classes) > MAX_PAIR {
            return 0;
        }
        counts.clear();
        counts.resize(size * classes, 0.0);
        let rows = examples.classes.iter().zip(examples.weights);
        for ((&a, &b), (&class, weight)) in numbers[a].iter().zip(&numbers[b]).zip(rows) {
            if a != MISSING && b != MISSING {
                counts[class as usize * size + a as usize * width + b as usize] += weight;
            }
        }
        units(counts.chunks(size).map(|pairs| shared(pairs, width, sums)).sum())
    };

    // Prim's algorithm meets each pair once, so no matrix of them is kept.
    job.begin("Linking columns", columns.len());
    let mut outside: Vec<_> = (0..columns.len()).rev().map(|node| (node, 0, None)).collect();
    while let Some(next) = (0..outside.len()).max_by_key(|&place| outside[place].1) {
        let (joined, _, parent) = outside.remove(next);
        edges.extend(parent.map(|parent: usize| [parent, joined].map(|end| columns[end] as u32)));
        outside.par_iter_mut().try_for_each_init(Default::default, |scratch, link| {
            let weight = dependence(scratch, joined, link.0);
            if weight > link.1 {
                (link.1, link.2) = (weight, Some(joined));
            }
            job.check()
        })?;
        job.advance(1)?;
    }
    Ok(edges)
}

/// The mutual information of the rows and the `width` columns of some counts, times their total.
fn shared(counts: &[f64], width: usize, sums: &mut Vec<f64>) -> f64 {
    sums.clear();
    sums.extend((0..width).map(|column| counts[column..].iter().step_by(width).sum::<f64>()));
    if sums.iter().filter(|&&sum| sum > 0.0).count() < 2 {
        return 0.0;
    }
    let within = counts.chunks(width).map(|row| information(row.iter().copied()));
    information(sums.iter().copied()) - within.sum::<f64>()
}
