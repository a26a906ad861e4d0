//! The numbers of training that differ between the alphabets, all chosen by cross-validation.

use motifier_patterns::Alphabet;

/// The passes in each [stage](crate::descent::Stage). More take time in proportion, and gain little.
pub struct Passes {
    pub pilot: f32,
    pub pruned: f32,
    pub all: f32,
}

pub struct Tuning {
    pub passes: Passes,
    /// The most columns of a site. More reach more context, and cost time in proportion.
    pub site_width: usize,
    /// See [`Bank::sharpness`](crate::sites::Bank::sharpness). A sharper site looks more at its best
    /// position, and learns noisily.
    pub sharpness: f32,
    /// The share of a class's sites that may start from a pattern. The others start from noise,
    /// which suits signals that no exact pattern marks.
    pub seeded: f32,
    /// The learning rate of a site's letters, and how many times as fast its places learn.
    pub site_rate: f32,
    pub place_rate: f32,
    /// How many times the penalty of the other weights a site's letters bear.
    pub site_penalty: f32,
    /// The squared norm of the composition's features, relative to their usual one. As with the
    /// tables below, a greater one penalises their weights less.
    pub composition_norm: f64,
    /// The tables of words that count anywhere: their offsets, and their features' squared norm.
    pub spaced: &'static [(&'static [usize], f32)],
    /// Those of words that count by place: their offsets, their windows' width, and that norm.
    pub placed: &'static [(&'static [usize], usize, f32)],
}

impl Tuning {
    pub const fn of(alphabet: Alphabet) -> Self {
        match alphabet {
            Alphabet::Protein => Self {
                passes: Passes { pilot: 3.0, pruned: 1.0, all: 3.0 },
                site_width: 24,
                sharpness: 8.0,
                seeded: 0.375,
                site_rate: 0.07,
                place_rate: 0.2,
                site_penalty: 15.0,
                composition_norm: 2.0,
                // Letters three and four apart lie on one face of a helix.
                spaced: &[(&[0, 1, 2], 6.0), (&[0, 3], 1.0), (&[0, 4], 1.0)],
                placed: &[(&[0], 1, 0.3), (&[0], 8, 1.0)],
            },
            Alphabet::Dna => Self {
                passes: Passes { pilot: 7.0, pruned: 2.0, all: 5.0 },
                site_width: 16,
                sharpness: 6.0,
                seeded: 0.625,
                site_rate: 0.05,
                place_rate: 2.0,
                site_penalty: 6.0,
                composition_norm: 1.0,
                spaced: &[],
                placed: &[(&[0], 1, 1.0), (&[0, 1], 1, 1.0), (&[0, 1], 16, 1.0)],
            },
        }
    }
}
