//! What distinguishes ID3, C4.5 and CART.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    Gain,
    /// Gain ratio, with C4.5's safeguards against small and lucky splits.
    GainRatio,
    Gini,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pruning {
    None,
    /// C4.5's upper bound on the error. `z` is the normal deviate that `confidence` lies above.
    ErrorBound {
        confidence: f64,
        z: f64,
    },
    /// Reduced-error pruning on this share of the rows, which the tree does not grow on.
    HeldOut {
        share: f64,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub criterion: Criterion,
    /// Whether a nominal column gets a branch per category, or two for subsets of them.
    pub multiway: bool,
    /// Whether a test on a column with missing values sends them down one branch, drawn at random,
    /// rather than down all.
    pub draws_fallbacks: bool,
    pub max_depth: usize,
    /// A split needs two branches of at least this weight.
    pub min_leaf: f64,
    pub min_gain: f64,
    /// How many columns each node draws at random. With all of them, nothing is drawn.
    pub max_features: usize,
    pub pruning: Pruning,
}
