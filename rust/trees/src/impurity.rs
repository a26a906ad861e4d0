//! Entropy and the Gini index, in the form that a sweep over cut points can update.
//!
//! Both are a function of a set's weight and of a sum with one term per class. A split's gain is
//! the purity of its branches less that of the node, over the node's weight.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

/// What the weights of a node are counted in: integers where they are all whole, which is faster.
pub trait Weight:
    Copy
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + AddAssign
    + SubAssign
    + Sum
    + Into<f64>
{
    fn of(weight: f64) -> Self;

    /// The least weight of this kind that is not below `weight`.
    fn at_least(weight: f64) -> Self;
}

impl Weight for f64 {
    #[inline(always)]
    fn of(weight: f64) -> Self {
        weight
    }

    #[inline(always)]
    fn at_least(weight: f64) -> Self {
        weight
    }
}

impl Weight for u32 {
    #[inline(always)]
    fn of(weight: f64) -> Self {
        // Adding 2^52 leaves a whole number in the low bits, faster than a saturating cast does.
        (weight + (1u64 << 52) as f64).to_bits() as u32
    }

    #[inline(always)]
    fn at_least(weight: f64) -> Self {
        let nearest = Self::of(weight);
        nearest + (f64::from(nearest) < weight) as u32
    }
}

pub trait Impurity<W: Weight>: Copy + Sync {
    /// What a class of this weight adds to the sum.
    fn term(self, weight: W) -> f64;

    /// Minus the set's weight times its impurity, up to a multiple of the weight.
    #[inline(always)]
    fn purity(self, weight: W, terms: f64) -> f64 {
        terms - self.term(weight)
    }

    #[inline(always)]
    fn terms(self, weights: &[W]) -> f64 {
        weights.iter().map(|&weight| self.term(weight)).sum()
    }
}

#[derive(Clone, Copy)]
pub struct Gini;

impl<W: Weight> Impurity<W> for Gini {
    #[inline(always)]
    fn term(self, weight: W) -> f64 {
        weight.into() * weight.into()
    }

    #[inline(always)]
    fn purity(self, weight: W, terms: f64) -> f64 {
        terms / weight.into()
    }
}

#[derive(Clone, Copy)]
pub struct Entropy;

impl Impurity<f64> for Entropy {
    #[inline(always)]
    fn term(self, weight: f64) -> f64 {
        if weight > 0.0 { weight * weight.log2() } else { 0.0 }
    }
}

/// [`Entropy`] for whole weights, which looks its terms up.
#[derive(Clone, Copy)]
pub struct WholeEntropy<'a>(pub &'a [f64]);

impl WholeEntropy<'_> {
    const MAX_WEIGHT: f64 = (1 << 21) as f64;

    /// The terms of weights up to `total`, or up to a limit.
    pub fn table(total: f64) -> Vec<f64> {
        (0..=total.min(Self::MAX_WEIGHT) as u32).map(|weight| Entropy.term(weight.into())).collect()
    }
}

impl Impurity<u32> for WholeEntropy<'_> {
    #[inline(always)]
    fn term(self, weight: u32) -> f64 {
        self.0[weight as usize]
    }
}
