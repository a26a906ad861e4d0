//! Fits one tree, or an ensemble of them in parallel.
//!
//! Each tree has its own stream of random numbers, so the result is the same on any threads.

use motifier_runtime::{Job, Result, ensure};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::arrays::Arrays;
use crate::columns;
use crate::examples::{Data, Examples};
use crate::grow::{grow, quote_training_values};
use crate::impurity::{Entropy, Gini, WholeEntropy};
use crate::prune::{self, ErrorBound};
use crate::rotation::{Projections, Rotation, Standardised};
use crate::samples::{Sample, Samples};
use crate::settings::{Criterion, Pruning, Settings};
use crate::tree::Tree;

/// The most cells in a nominal column's table of categories by classes.
const MAX_COUNTS: usize = 1 << 27;

#[derive(Debug, Clone, Copy)]
pub enum Ensemble {
    /// One tree on all rows.
    Single,
    /// Each tree on its own bootstrap sample.
    Bagged { trees: usize },
    /// Each tree on all rows, along the principal axes of its own random groups of columns.
    Rotated { trees: usize, group_size: usize, sample_share: f64 },
}

#[derive(Default)]
pub struct Fitted {
    pub arrays: Arrays,
    pub rotation: Option<Rotation>,
    /// Each table column's gain, summed over tests by their share of the rows, and over trees.
    pub gains: Vec<f64>,
}

/// One tree, with the gains of its tests.
struct Member {
    arrays: Arrays,
    gains: Vec<(usize, f64)>,
}

/// Fits trees, which a `seed` fixes.
pub fn fit(
    examples: Examples,
    settings: &Settings,
    ensemble: Ensemble,
    seed: u64,
    job: &Job,
) -> Result<Fitted> {
    let Examples { table, labels, weights, classes } = examples;
    examples.check()?;
    let categories = (0..table.columns()).map(|column| columns::categories(&table, column));
    let categories = categories.max().unwrap_or(0) as usize;
    ensure!(
        categories * classes <= MAX_COUNTS,
        "a column has {categories} categories, too many for {classes} classes: is it an identifier?"
    );

    let is_gini = settings.criterion == Criterion::Gini;
    let entropy_terms = &WholeEntropy::table(if is_gini { 0.0 } else { weights.iter().sum() });
    let data = Data { source: &table, columns: &[], labels, classes, entropy_terms };
    let once_each = || samples(weights, std::iter::repeat(1));
    let mut fitted = Fitted { gains: vec![0.0; table.columns()], ..Fitted::default() };
    match ensemble {
        Ensemble::Single => {
            let data = Data { columns: &columns::encode(&table, job)?, ..data };
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
            let mut tree =
                induce(data, settings, once_each(), rayon::current_num_threads(), rng, job)?;
            if settings.criterion == Criterion::GainRatio {
                quote_training_values(&mut tree, data);
            }
            fitted.extend(vec![Member::of(&tree, settings)]);
        }
        Ensemble::Bagged { trees } => {
            let data = Data { columns: &columns::encode(&table, job)?, ..data };
            fitted.extend(in_parallel(trees, seed, job, |rng| {
                let mut draws = vec![0; labels.len()];
                for _ in labels {
                    draws[rng.random_range(0..labels.len() as u32) as usize] += 1;
                }
                let tree = induce(data, settings, samples(weights, draws), 1, rng, job)?;
                Ok(Member::of(&tree, settings))
            })?);
        }
        Ensemble::Rotated { trees, group_size, sample_share } => {
            let inputs = Standardised::of(examples, job)?;
            let members = in_parallel(trees, seed, job, |rng| {
                let rotated = inputs.rotate(group_size, sample_share, rng, job)?;
                let data = Data { source: &rotated, columns: &rotated.encode(job)?, ..data };
                let mut tree = induce(data, settings, once_each(), 1, rng, job)?;
                let used = rotated.keep_tested(&mut tree);
                Ok((Member::of(&tree, settings), used))
            })?;
            fitted.extend_rotated(members, Rotation::new(inputs.inputs, group_size));
        }
    }
    fitted.arrays.shrink();
    Ok(fitted)
}

/// The rows that were drawn at least once.
fn samples(weights: &[f64], draws: impl IntoIterator<Item = u32>) -> Vec<Sample> {
    let mut samples = vec![Sample::default(); weights.len()];
    let mut kept = 0;
    for ((row, weight), draws) in (0..).zip(weights).zip(draws) {
        samples[kept] = Sample { row, class: 0, weight: weight * f64::from(draws) };
        kept += (draws > 0) as usize;
    }
    samples.truncate(kept);
    samples
}

fn in_parallel<T: Send>(
    trees: usize,
    seed: u64,
    job: &Job,
    fit_one: impl Fn(&mut Xoshiro256PlusPlus) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    job.begin("Growing trees", trees);
    let mut seeds = Xoshiro256PlusPlus::seed_from_u64(seed);
    let streams: Vec<_> = (0..trees).map(|_| Xoshiro256PlusPlus::from_rng(&mut seeds)).collect();
    let fit = |mut rng| fit_one(&mut rng).and_then(|member| job.advance(1).map(|()| member));
    streams.into_par_iter().with_max_len(1).map(fit).collect()
}

/// Grows a tree and prunes it.
fn induce(
    data: Data,
    settings: &Settings,
    mut samples: Vec<Sample>,
    threads: usize,
    rng: &mut impl Rng,
    job: &Job,
) -> Result<Tree> {
    let held_out = match settings.pruning {
        Pruning::HeldOut { share } => hold_out(&mut samples, data, share, rng),
        _ => Vec::new(),
    };
    let mut samples = Samples::new(samples);
    let mut tree = grow(data, settings, &mut samples, threads, rng, job)?;
    if settings.criterion == Criterion::GainRatio || settings.pruning != Pruning::None {
        prune::collapse(&mut tree);
    }
    match settings.pruning {
        Pruning::ErrorBound { confidence, z } => {
            prune::on_error_bound(
                &mut tree,
                data,
                &mut samples,
                ErrorBound { confidence, z },
                job,
            )?;
        }
        Pruning::HeldOut { .. } if !held_out.is_empty() => {
            prune::on_held_out(&mut tree, data, &held_out, job)?;
        }
        _ => {}
    }
    Ok(tree)
}

/// Removes and returns a random share of each class's samples, rounded down.
fn hold_out(samples: &mut Vec<Sample>, data: Data, share: f64, rng: &mut impl Rng) -> Vec<Sample> {
    samples.shuffle(rng);
    let mut seen = vec![0.0; data.classes];
    let is_held = |sample: &mut Sample| {
        let seen: &mut f64 = &mut seen[data.labels[sample.row as usize] as usize];
        *seen += 1.0;
        (*seen * share).floor() > ((*seen - 1.0) * share).floor()
    };
    let held_out = samples.extract_if(.., is_held).collect();
    samples.sort_unstable_by_key(|sample| sample.row);
    held_out
}

impl Member {
    fn of(tree: &Tree, settings: &Settings) -> Self {
        let order = tree.breadth_first();
        let gains = match settings.criterion {
            Criterion::Gini => tree.gains(&order, Gini),
            _ => tree.gains(&order, Entropy),
        };
        Self { arrays: Arrays::of(tree, &order), gains }
    }
}

impl Fitted {
    fn extend(&mut self, members: Vec<Member>) {
        for Member { arrays, gains } in members {
            self.arrays.append(arrays);
            gains.into_iter().for_each(|(column, gain)| self.gains[column] += gain);
        }
    }

    /// Numbers the trees' features consecutively, and shares their gains among the table's columns.
    fn extend_rotated(&mut self, members: Vec<(Member, Projections)>, mut rotation: Rotation) {
        for (Member { mut arrays, gains }, projections) in members {
            let first = rotation.append(projections);
            arrays.features.iter_mut().for_each(|feature| *feature += first as u32);
            self.arrays.append(arrays);
            for (feature, gain) in gains {
                for (column, share) in rotation.shares(first + feature) {
                    self.gains[column] += gain * share;
                }
            }
        }
        self.rotation = Some(rotation);
    }
}
