//! The part of an alignment's score that the compositions of its two sides explain.
//!
//! E-values hold if two unrelated residues give `exp(λ × score)` a mean of 1. Sequences that are
//! rich in the same residues give more. Schäffer et al. (2001) then scale the scores down until the
//! mean is 1 again, which no scale does for the simplest sequences. A shift of every score does it
//! for any, and costs a long alignment more. So each of a few scales is given the shift that it
//! still needs, and the one that leaves the alignment most counts.
//!
//! Unlike theirs, the compositions are those of the aligned residues, and nothing is aligned again.

use motifier_patterns::alphabet::{CODES, UNKNOWN};

use crate::scoring::Scoring;

/// The scales tried are the multiples of one in this many.
const SCALES: usize = 16;

/// Every score of a pair is among this many, from the lowest on.
const SCORES: usize = 16;
const LOWEST: i8 = -4;

/// The units of score to take from an alignment with these `pairs` of residues.
pub fn null2(pairs: impl Iterator<Item = (u8, u8)>, scoring: &Scoring) -> f32 {
    let slot = |score: i8| (score - LOWEST) as usize;
    let (mut counts, mut aligned) = ([[0u32; CODES]; 2], [0u32; SCORES]);
    for (a, b) in pairs.filter(|&(a, b)| a.max(b) < UNKNOWN) {
        counts[0][usize::from(a)] += 1;
        counts[1][usize::from(b)] += 1;
        aligned[slot(scoring.matrix[usize::from(a)][usize::from(b)])] += 1;
    }
    let length = f64::from(aligned.iter().sum::<u32>());
    if length < 2.0 {
        return 0.0;
    }
    let score: f64 = (LOWEST..).zip(aligned).map(|(s, n)| f64::from(s) * f64::from(n)).sum();

    // Each residue against all of the other side but its partner, whose likeness is no bias.
    let letters = counts[1].iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
    let mut crossed = aligned.map(|count| -f64::from(count));
    for (row, &own) in scoring.matrix.iter().zip(&counts[0]).filter(|(_, own)| **own > 0) {
        for (&score, &other) in row.iter().zip(&counts[1][..letters]) {
            crossed[slot(score)] += f64::from(own) * f64::from(other);
        }
    }

    let mut kept = 0.0;
    for scale in (1..=SCALES).rev().map(|step| step as f64 / SCALES as f64) {
        let base = (scale * scoring.ungapped_lambda).exp();
        let sum = crossed.iter().rfold(0.0, |sum, count| sum * base + count);
        let mean = sum * base.powi(LOWEST.into()) / (length * (length - 1.0));
        let shift = mean.ln().max(0.0) / scoring.ungapped_lambda;
        kept = f64::max(kept, scale * score - shift * length);
        if mean <= 1.0 {
            break;
        }
    }
    (score - kept).max(0.0) as f32
}

#[cfg(test)]
mod tests {
    use motifier_patterns::Alphabet;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    /// The share of the score of a sequence against itself that its composition explains.
    fn explained(letters: &[u8], alphabet: Alphabet) -> f32 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let scoring = Scoring::of(alphabet);
        let draw =
            |_| alphabet.codes()[usize::from(letters[random.random_range(0..letters.len())])];
        let residues: Vec<u8> = (0..300).map(draw).collect();
        let score: i16 = residues.iter().map(|&residue| scoring.pair(residue, residue)).sum();
        null2(residues.iter().map(|&residue| (residue, residue)), scoring) / f32::from(score)
    }

    #[test]
    fn a_copy_keeps_the_bits_that_lie_in_its_order() {
        assert!(
            explained(b"AAAACDDEEEFFGGGHIIIKKKLLLLLMNNPPQQRRRSSSTTTVVVY", Alphabet::Protein) < 0.02
        );
        assert!(explained(b"ACGT", Alphabet::Dna) < 0.01);
        assert!((explained(b"Q", Alphabet::Protein) - 1.0).abs() < 1e-4);
        // Half of all pairs score 2 and half −3, so each is shifted by ln(mean) / λ = 0.97.
        assert!((explained(b"AT", Alphabet::Dna) - 0.97 / 2.0).abs() < 0.01);
    }
}
