//! The features of a Rotation Forest (Rodríguez, Kuncheva and Alonso, 2006).
//!
//! The table first becomes standardised *inputs*: a numeric column is one input, a nominal column
//! is an indicator for each category, a missing value is the mean, and constant inputs are dropped.
//! Each tree then deals the inputs into random groups, and takes as its features every principal
//! axis of each group, found on a random sample of a random subset of the classes.

use motifier_runtime::{Job, Result, ensure};
use motifier_table::code;
use nalgebra::DMatrix;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use crate::columns::{self, Column, Encoder, Source};
use crate::examples::Examples;
use crate::tree::Tree;

/// Only this many of a nominal column's commonest categories get an indicator.
const MAX_INDICATORS: usize = 64;
/// The inputs are held densely, in four bytes each.
const MAX_CELLS: usize = 1 << 30;

#[derive(Debug, Clone, Copy)]
pub struct Input {
    pub column: u32,
    /// The category that this input indicates, if the column is nominal.
    pub category: Option<u32>,
    pub centre: f64,
    pub scale: f64,
}

impl Input {
    #[inline]
    fn raw(&self, cell: f64) -> f64 {
        match self.category {
            Some(category) if !cell.is_nan() => f64::from(cell == f64::from(category)),
            _ => cell,
        }
    }

    /// The input's value for a cell of its column. It is bounded so that sums stay finite.
    #[inline]
    pub(crate) fn value(&self, cell: f64) -> f32 {
        let value = (self.raw(cell) - self.centre) / self.scale;
        if value.is_nan() { 0.0 } else { value.clamp(-1e30, 1e30) as f32 }
    }

    /// Fits the centre and the scale, unless the input is constant.
    fn fit(column: usize, category: Option<u32>, cells: &[f64], weights: &[f64]) -> Option<Self> {
        let input = Self { column: column as u32, category, centre: 0.0, scale: 1.0 };
        let known =
            cells.iter().map(|&cell| input.raw(cell)).zip(weights).filter(|(v, _)| !v.is_nan());
        let (low, high) = (known.clone()).fold((f64::MAX, f64::MIN), |(low, high), (value, _)| {
            (low.min(value), high.max(value))
        });
        // Moments are taken in units of the range, so that their squares cannot overflow.
        let unit = Some(high / 2.0 - low / 2.0).filter(|&unit| unit > 0.0)?;
        let weight: f64 = known.clone().map(|(_, weight)| weight).sum();
        let centre: f64 = known.clone().map(|(value, w)| value * (w / weight)).sum();
        if category.is_some() {
            // Scaled by its deviation, a rare category's indicator would dominate its group.
            return Some(Self { centre, scale: unit, ..input });
        }
        let variance: f64 = known.map(|(v, w)| (v / unit - centre / unit).powi(2) * w).sum();
        Some(Self { centre, scale: unit * (variance / weight).sqrt(), ..input })
    }
}

/// Features as weighted sums of a fixed number of inputs each.
#[derive(Debug, Default)]
pub struct Projections {
    terms: Vec<u32>,
    loadings: Vec<f32>,
}

/// The features that a forest's trees test. Each has `group_size` terms and loadings.
#[derive(Debug)]
pub struct Rotation {
    pub inputs: Vec<Input>,
    pub group_size: usize,
    pub terms: Vec<u32>,
    pub loadings: Vec<f32>,
}

impl Rotation {
    pub(crate) fn new(inputs: Vec<Input>, group_size: usize) -> Self {
        let group_size = group_size.min(inputs.len()).max(1);
        Self { inputs, group_size, terms: Vec::new(), loadings: Vec::new() }
    }

    pub(crate) fn check(&self, columns: usize) -> Result<()> {
        ensure!(
            self.group_size > 0
                && self.terms.len() == self.loadings.len()
                && self.terms.iter().all(|&term| (term as usize) < self.inputs.len())
                && self.inputs.iter().all(|input| (input.column as usize) < columns),
            "the model's rotation is damaged"
        );
        Ok(())
    }

    pub(crate) fn features(&self) -> usize {
        self.terms.len() / self.group_size
    }

    /// Adds features, and returns the number of the first.
    pub(crate) fn append(&mut self, more: Projections) -> usize {
        let first = self.features();
        self.terms.extend(more.terms);
        self.loadings.extend(more.loadings);
        first
    }

    fn feature(&self, feature: usize) -> impl Iterator<Item = (usize, f32)> {
        let span = feature * self.group_size..(feature + 1) * self.group_size;
        let terms = self.terms[span.clone()].iter().map(|&term| term as usize);
        terms.zip(self.loadings[span].iter().copied())
    }

    /// The table columns in a feature, with shares that sum to 1.
    pub(crate) fn shares(&self, feature: usize) -> impl Iterator<Item = (usize, f64)> {
        let share = |(term, loading): (usize, f32)| {
            (self.inputs[term].column as usize, f64::from(loading * loading))
        };
        self.feature(feature).map(share)
    }

    /// Computes a feature for each row, given the values of each input for those rows.
    ///
    /// Training and prediction both come here, so a training row always takes the same branch.
    #[inline]
    pub(crate) fn project<'a>(
        &self,
        feature: usize,
        input: impl Fn(usize) -> &'a [f32],
        out: &mut [f32],
    ) {
        out.fill(0.0);
        for (term, loading) in self.feature(feature) {
            out.iter_mut().zip(input(term)).for_each(|(sum, value)| *sum += loading * value);
        }
    }
}

/// The inputs of the training rows.
pub struct Standardised {
    pub inputs: Vec<Input>,
    values: Vec<Vec<f32>>,
    rows_by_class: Vec<Vec<u32>>,
    rows: usize,
}

impl Standardised {
    pub fn of(examples: Examples, job: &Job) -> Result<Self> {
        let (table, rows, weights) = (&examples.table, examples.table.rows(), examples.weights);
        let width = |column| match columns::categories(table, column) as usize {
            ..=2 => 1,
            categories => categories.min(MAX_INDICATORS),
        };
        let width: usize = (0..table.columns()).map(width).sum();
        ensure!(
            rows * width <= MAX_CELLS,
            "Rotation Forest takes up to {MAX_CELLS} cells, and this table has {rows} rows by \
             {width} features: select features first, or use a random forest"
        );
        let by_column = table.by_column();
        let standardise = |cells: &mut Vec<f64>, column: usize| {
            job.check()?;
            by_column.read(column, cells);
            let categories = indicated(cells, columns::categories(table, column) as usize);
            let inputs =
                categories.into_iter().filter_map(|c| Input::fit(column, c, cells, weights));
            let values = |input: Input| (input, cells.iter().map(|&c| input.value(c)).collect());
            Ok(inputs.map(values).collect())
        };
        let columns =
            (0..table.columns()).into_par_iter().map_init(|| vec![0.0; rows], standardise);
        let columns: Vec<Vec<(Input, Vec<f32>)>> = columns.collect::<Result<_>>()?;
        let (inputs, values) = columns.into_iter().flatten().unzip();
        let mut rows_by_class = examples.rows_by_class();
        rows_by_class.retain(|rows| !rows.is_empty());
        Ok(Self { inputs, values, rows_by_class, rows })
    }

    /// Draws one tree's features.
    pub fn rotate(
        &self,
        group_size: usize,
        sample_share: f64,
        rng: &mut impl Rng,
        job: &Job,
    ) -> Result<Rotated<'_>> {
        // The inputs' descriptions are not needed to project them.
        let group_size = group_size.min(self.inputs.len()).max(1);
        let mut rotation = Rotation { group_size, ..Rotation::new(Vec::new(), 1) };
        let mut order: Vec<u32> = (0..self.inputs.len() as u32).collect();
        order.shuffle(rng);
        // A short last group is filled up with inputs that other groups have too.
        order.extend_from_within(..order.len().next_multiple_of(group_size) - order.len());
        let (mut pool, mut sample) = (Vec::new(), Vec::new());
        for group in order.chunks(group_size) {
            job.check()?;
            pool.clear();
            while pool.is_empty() {
                let classes = self.rows_by_class.iter().filter(|_| rng.random());
                classes.for_each(|rows| pool.extend_from_slice(rows));
            }
            let size = (sample_share * pool.len() as f64).ceil() as usize;
            sample.clear();
            sample.extend((0..size).map(|_| pool[rng.random_range(0..pool.len() as u32) as usize]));
            let axes = self.scatter(group, &sample).symmetric_eigen().eigenvectors;
            rotation.terms.extend(group.iter().flat_map(|_| group));
            rotation.loadings.extend(axes.iter().map(|&loading| loading as f32));
        }
        Ok(Rotated { inputs: self, rotation })
    }

    /// The covariance of some inputs over some rows, up to a factor.
    fn scatter(&self, group: &[u32], rows: &[u32]) -> DMatrix<f64> {
        let mut centred = DMatrix::zeros(rows.len(), group.len());
        for (column, &input) in centred.as_mut_slice().chunks_mut(rows.len()).zip(group) {
            let values = &self.values[input as usize];
            column.iter_mut().zip(rows).for_each(|(out, &row)| *out = values[row as usize].into());
            let mean = column.iter().sum::<f64>() / rows.len() as f64;
            column.iter_mut().for_each(|value| *value -= mean);
        }
        centred.tr_mul(&centred)
    }
}

/// The categories of a column that get an input each. A numeric column has one input, for none.
fn indicated(cells: &[f64], categories: usize) -> Vec<Option<u32>> {
    if categories == 0 {
        return vec![None];
    }
    let mut counts = vec![0usize; categories];
    cells.iter().filter_map(|&cell| code(cell, categories)).for_each(|code| counts[code] += 1);
    let mut commonest: Vec<u32> =
        (0..categories as u32).filter(|&c| counts[c as usize] > 0).collect();
    commonest.sort_by_key(|&category| std::cmp::Reverse(counts[category as usize]));
    // Of two categories, each indicator says the same.
    commonest.truncate(if commonest.len() == 2 { 1 } else { MAX_INDICATORS });
    commonest.into_iter().map(Some).collect()
}

/// The training rows along one tree's features.
pub struct Rotated<'a> {
    inputs: &'a Standardised,
    rotation: Rotation,
}

impl Rotated<'_> {
    pub fn encode(&self, job: &Job) -> Result<Vec<Column<'static>>> {
        let (mut encoder, mut values) = (Encoder::default(), vec![0.0; self.inputs.rows]);
        let encode = |feature| {
            job.check()?;
            self.rotation.project(feature, |input| &self.inputs.values[input], &mut values);
            Ok(encoder.dense(&values, 0))
        };
        (0..self.rotation.features()).map(encode).collect()
    }

    /// The features that a tree tests. The tree's tests are renumbered to refer to them.
    pub fn keep_tested(&self, tree: &mut Tree) -> Projections {
        let mut kept = Projections::default();
        for feature in tree.renumber_columns() {
            for (term, loading) in self.rotation.feature(feature as usize) {
                kept.terms.push(term as u32);
                kept.loadings.push(loading);
            }
        }
        kept
    }
}

impl Source for Rotated<'_> {
    fn value(&self, row: usize, feature: usize) -> f64 {
        let mut value = [0.0];
        self.rotation.project(feature, |input| &self.inputs.values[input][row..], &mut value);
        value[0].into()
    }
}
