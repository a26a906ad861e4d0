//! Entropy and the Gini index, in the form that a sweep over cut points can update.
//!
//! Both are a function of a set's weight and of a sum with one term per class. A split's gain is
//! the purity of its branches less that of the node, over the node's weight.

pub trait Impurity: Copy + Sync {
    /// What a class of this weight adds to the sum.
    fn term(self, weight: f64) -> f64;

    /// Minus the set's weight times its impurity, up to a multiple of the weight.
    #[inline(always)]
    fn purity(self, weight: f64, terms: f64) -> f64 {
        terms - self.term(weight)
    }

    fn terms(self, weights: &[f64]) -> f64 {
        weights.iter().map(|&weight| self.term(weight)).sum()
    }
}

#[derive(Clone, Copy)]
pub struct Gini;

impl Impurity for Gini {
    #[inline(always)]
    fn term(self, weight: f64) -> f64 {
        weight * weight
    }

    #[inline(always)]
    fn purity(self, weight: f64, terms: f64) -> f64 {
        terms / weight
    }
}

#[derive(Clone, Copy)]
pub struct Entropy;

impl Impurity for Entropy {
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

impl Impurity for WholeEntropy<'_> {
    #[inline(always)]
    fn term(self, weight: f64) -> f64 {
        // Adding 2^52 leaves a whole number in the low bits, faster than a saturating cast does.
        self.0[(weight + (1u64 << 52) as f64).to_bits() as u32 as usize]
    }
}
