//! How often chance gives a score (Eddy, 2008), and the null model that scores are measured against.

use std::f32::consts::LN_2;
use std::ops::Add;

use bytemuck::{Pod, Zeroable};

use crate::hmm::{Hmm, log2};

/// Over a model's bits of information, this is what its finite length adds to the slope.
const EDGE_EFFECT: f32 = 1.44;
const MAX_EDGE_EFFECT: f32 = 0.03;

/// A model's `STATS LOCAL` lines: where the scores of random sequences lie, in bits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Statistics {
    /// The modes of the Gumbel distributions of the best ungapped and the best gapped score.
    pub msv: f32,
    pub viterbi: f32,
    /// The origin of the exponential tail of Forward scores.
    pub forward: f32,
    /// The slope of all three tails.
    pub lambda: f32,
}

impl Statistics {
    /// What simulation would give, from the model's length and information.
    ///
    /// The terms were fitted to the `STATS` of 2,766 Pfam profiles, which they predict to within
    /// 0.3 bit. On shuffled sequences, trained profiles then get no more hits than they promise.
    #[inline(always)]
    pub fn estimate(hmm: Hmm) -> Self {
        let columns = hmm.columns() as f32;
        let bits = (0..hmm.columns()).map(|column| hmm.information(column)).sum::<f32>().max(1.0);
        let length = log2(columns);
        let sharpness = log2(bits / columns).clamp(-2.0, 1.0);
        let fitted = |[constant, per_length, per_sharpness]: [f32; 3]| {
            constant + per_length * length + per_sharpness * sharpness
        };
        let [msv, viterbi, forward] =
            [[-2.65, -0.977, 0.43], [-2.76, -1.041, 0.78], [1.14, -0.909, -1.31]].map(fitted);
        Self { msv, viterbi, forward, lambda: LN_2 + (EDGE_EFFECT / bits).min(MAX_EDGE_EFFECT) }
    }

    /// The natural logarithm of the chance that a random sequence's Forward score reaches `bits`.
    pub fn forward_log_p(&self, bits: f32) -> f32 {
        (self.lambda * (self.forward - bits)).min(0.0)
    }

    /// The Forward score that a random sequence reaches with this chance.
    pub fn forward_bits(&self, pvalue: f32) -> f32 {
        self.forward - pvalue.ln() / self.lambda
    }

    /// The logarithm of that chance for the score of the best alignment.
    pub fn viterbi_log_p(&self, bits: f32) -> f32 {
        (self.lambda * (self.viterbi - bits)).min(0.0)
    }
}

/// The bits that the null model gives a sequence for its length. They are negative.
pub fn null_bits(residues: usize) -> f64 {
    let length = residues as f64;
    (-length * (1.0 / length).ln_1p() - length.ln_1p()) / std::f64::consts::LN_2
}

/// What an alignment pays, in bits, for being one of many that a model and a sequence allow.
#[derive(Debug, Clone, Copy)]
pub struct Overhead {
    /// The difference between the sum of an alignment's scores and the score of its sequence.
    pub first: f32,
    /// The same for each further alignment.
    pub further: f32,
}

impl Overhead {
    pub fn new(residues: usize, columns: usize) -> Self {
        Self::of_sequence(residues) + Self::of_model(columns)
    }

    pub fn of_sequence(residues: usize) -> Self {
        let length = residues as f32;
        let flank = log2(residues as f32 / 3.0 + 1.0);
        // The flanks' loops cost 3 nats in all, and the null model's 1.
        Self { first: 2.0 * flank + 2.0 / LN_2 - log2(length + 1.0), further: flank }
    }

    pub fn of_model(columns: usize) -> Self {
        let entry = log2(columns as f32 * (columns as f32 + 1.0));
        Self { first: entry, further: entry }
    }
}

impl Add for Overhead {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { first: self.first + other.first, further: self.further + other.further }
    }
}
