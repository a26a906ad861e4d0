//! Sums the missing cells of a row out of a network, exactly, by bucket elimination.
//!
//! The class is never summed out, so all classes go through together. Values are logarithms, since
//! a column with many children would underflow.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use motifier_runtime::{Job, Result, ensure};

use super::family::Family;
use crate::Coding;
use crate::discrete::MISSING;
use crate::model::log_sum;
use crate::terms::add_scaled;

/// The most numbers in a table that arises on the way.
const MAX_FACTOR: usize = 1 << 24;

/// A missing column in a factor. Columns go by their turn to be summed out.
#[derive(Debug, Clone, Copy)]
struct Axis {
    turn: usize,
    slots: usize,
    stride: usize,
}

/// A table over some missing columns and the class.
#[derive(Debug)]
pub struct Factor<'a> {
    axes: Vec<Axis>,
    values: Cow<'a, [f64]>,
}

impl<'a> Factor<'a> {
    /// The part of a family's table that agrees with the known cells of a row.
    pub fn of(family: &Family, table: &'a [f64], row: &[u32], turns: &[usize]) -> Self {
        let (mut axes, mut start, mut stride) = (Vec::new(), 0, table.len());
        for &(column, slots) in &family.columns {
            stride /= slots;
            match row[column] {
                MISSING => axes.push(Axis { turn: turns[column], slots, stride }),
                slot => start += slot as usize * stride,
            }
        }
        Self { axes, values: Cow::Borrowed(&table[start..]) }
    }
}

/// Adds to each class's score the logarithm of the factors' product, summed over their columns.
pub fn sum_out(mut factors: Vec<Factor>, scores: &mut [f64], job: &Job) -> Result<()> {
    let mut buckets: BTreeMap<usize, Vec<Factor>> = BTreeMap::new();
    loop {
        for factor in factors.drain(..) {
            match factor.axes.iter().map(|axis| axis.turn).min() {
                Some(turn) => buckets.entry(turn).or_default().push(factor),
                None => add_scaled(scores, &factor.values, 1.0),
            }
        }
        job.check()?;
        let Some((_, bucket)) = buckets.pop_first() else { return Ok(()) };
        factors.push(sum_out_first(&bucket, scores.len(), job)?);
    }
}

/// The product of some factors, summed over the column whose turn is first.
fn sum_out_first(bucket: &[Factor], classes: usize, job: &Job) -> Result<Factor<'static>> {
    let mut axes: Vec<Axis> = bucket.iter().flat_map(|factor| &factor.axes).copied().collect();
    axes.sort_unstable_by_key(|axis| axis.turn);
    axes.dedup_by_key(|axis| axis.turn);
    let (first, mut size) = (axes.remove(0), classes);
    for axis in &mut axes {
        (axis.stride, size) = (size, size.saturating_mul(axis.slots));
    }
    ensure!(
        size <= MAX_FACTOR,
        "a row lacks too many linked cells to sum them out: give the network fewer edges"
    );

    let (mut values, mut products) = (Vec::with_capacity(size), vec![0.0; first.slots * classes]);
    for place in (0..size).step_by(classes) {
        job.check()?;
        products.fill(0.0);
        for factor in bucket {
            let (mut start, mut step) = (0, 0);
            for own in &factor.axes {
                match axes.iter().find(|axis| axis.turn == own.turn) {
                    Some(axis) => start += place / axis.stride % axis.slots * own.stride,
                    None => step = own.stride,
                }
            }
            for (slot, product) in products.chunks_mut(classes).enumerate() {
                add_scaled(product, &factor.values[start + slot * step..], 1.0);
            }
        }
        let of_class = |class: usize| products[class..].iter().step_by(classes).copied();
        values.extend((0..classes).map(|class| log_sum(of_class(class))));
    }
    Ok(Factor { axes, values: Cow::Owned(values) })
}

/// Each column's turn to be summed out: next is always one with the fewest neighbours left, which
/// in a tree is a leaf.
pub fn order(families: &[Family], codings: &[Coding], job: &Job) -> Result<Vec<usize>> {
    let mut neighbours = vec![BTreeSet::new(); codings.len()];
    for family in families {
        let columns = family.columns.iter().map(|column| column.0);
        columns.clone().for_each(|column| neighbours[column].extend(columns.clone()));
    }
    let mut waiting: BTreeSet<_> = neighbours.iter().map(BTreeSet::len).zip(0..).collect();
    let (mut turns, mut turn) = (vec![0; codings.len()], 0);
    while let Some((_, column)) = waiting.pop_first() {
        job.check()?;
        (turns[column], turn) = (turn, turn + 1);
        let mut linked = std::mem::take(&mut neighbours[column]);
        linked.remove(&column);
        for &other in &linked {
            waiting.remove(&(neighbours[other].len(), other));
            neighbours[other].remove(&column);
            neighbours[other].extend(&linked);
            waiting.insert((neighbours[other].len(), other));
        }
    }
    Ok(turns)
}
