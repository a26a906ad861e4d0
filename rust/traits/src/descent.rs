//! Stochastic gradient descent, in the three stages of training.
//!
//! Most sequences are soon classified with ease, and teach little. They are visited and learnt
//! from only now and then, and count for more when they are, which keeps the gradient unbiased.

use motifier_runtime::{Job, Result, vectorized};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::learner::{Learner, Rates, Scratch};
use crate::train::Settings;
use crate::tuning::Tuning;

/// The first learning rate of the features' weights. A greater one learns sooner, with more noise.
const RATE: f32 = 0.075;

/// Later stages start at this share of the rates, so as not to undo the earlier ones.
const LATER_RATE: f32 = 0.7;

/// Patterns learn at this share of the rate until the pilot is pruned. A part of a motif would else
/// explain away the errors from which a site grows into the whole.
const SLOW_PATTERN_RATE: f32 = 0.03;

/// A sequence whose error was below this is visited in proportion to it, down to a least share of
/// the passes. Below the small error, it is learnt from in proportion. Greater errors save time, and
/// add noise.
const EASY_ERROR: f32 = 0.05;
const LEAST_VISITED: f32 = 0.2;
const SMALL_ERROR: f32 = 0.1;

/// Fewer rows than this are trained for as many steps, with the sites' penalty per step, as this;
/// but for at most so many times the passes.
const FEW_ROWS: f32 = 1500.0;
const MAX_REPEATS: f32 = 10.0;

/// The weights decay once in this many steps, which spreads the cost of touching them all.
const DECAY_EVERY: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The pilot's rows, with every kind of evidence.
    Pilot,
    /// Those again, with the kinds that are kept.
    Pruned,
    All,
}

/// Makes a stage's passes over `rows`, at rates that fall evenly to zero.
pub fn descend(
    learner: &mut Learner,
    rows: &[u32],
    stage: Stage,
    settings: &Settings,
    job: &Job,
) -> Result<()> {
    let tuning = Tuning::of(learner.examples().alphabet());
    let (passes, first_size, pattern_share) = match stage {
        Stage::Pilot => (tuning.passes.pilot, 1.0, SLOW_PATTERN_RATE),
        Stage::Pruned => (tuning.passes.pruned, LATER_RATE, 1.0),
        Stage::All => (tuning.passes.all, LATER_RATE, 1.0),
    };
    let rates = Rates {
        features: RATE,
        patterns: RATE * pattern_share,
        sites: tuning.site_rate,
        places: tuning.place_rate,
    };
    let count = rows.len().max(1) as f32;
    let passes = (passes * (FEW_ROWS / count).clamp(1.0, MAX_REPEATS)) as usize;
    // In full, the penalty would erase a site faster than a few rows can grow it.
    let site_penalty = tuning.site_penalty * (count / FEW_ROWS).min(1.0);

    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(settings.seed ^ rows.len() as u64);
    let (mut scratch, steps) = (Scratch::default(), passes * rows.len());
    // Each row, and its error when it was last visited.
    let mut order: Vec<(u32, f32)> = rows.iter().map(|&row| (row, 1.0)).collect();
    // The steps so far, and the sum of their sizes, in passes, since the weights last decayed.
    let (mut step, mut undecayed) = (0, 0.0);
    job.begin("Fitting", steps);
    for _ in 0..passes {
        order.shuffle(rng);
        for (row, error) in &mut order {
            job.check()?;
            let size = first_size * (1.0 - step as f32 / steps as f32);
            (step, undecayed) = (step + 1, undecayed + size / count);
            if step % DECAY_EVERY == 0 || step % rows.len() == 0 {
                let factor = |rate: f32| (-rate * settings.penalty * undecayed).exp();
                vectorized!(
                    learner.decay(factor(rates.features), factor(rates.sites * site_penalty))
                );
                undecayed = 0.0;
            }
            let visited = (*error / EASY_ERROR).clamp(LEAST_VISITED, 1.0);
            if rng.random::<f32>() >= visited {
                continue;
            }
            *error = vectorized!(learner.error(*row, &mut scratch));
            let learnt = (*error / visited / SMALL_ERROR).min(1.0);
            if rng.random::<f32>() < learnt {
                // A sequence that was thought easy must not throw the weights far.
                let size = size * (1.0 / visited / learnt).min(1.0 / *error);
                vectorized!(learner.step(&mut scratch, *error, size, rates));
            }
        }
        job.advance(rows.len())?;
    }
    Ok(())
}
