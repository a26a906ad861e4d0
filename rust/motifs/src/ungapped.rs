//! The ungapped filter: the best run of matches on each of some neighbouring diagonals.
//!
//! Each diagonal has a byte of a vector. The least byte stands for a score of zero, so saturation
//! both restarts a run that has turned negative and caps one at about 32 bits.

use std::ops::Deref;

use motifier_patterns::alphabet::UNKNOWN;
use motifier_runtime::lanes::{BYTES, Bytes, Lanes};

use crate::profile::Profile;

/// A sequence whose codes have been checked once, so that the filter need not check each read.
#[derive(Debug, Clone, Copy)]
pub struct Checked<'a>(&'a [u8]);

impl<'a> Checked<'a> {
    pub fn new(residues: &'a [u8]) -> Self {
        assert!(residues.iter().fold(0, |greatest, &code| code.max(greatest)) <= UNKNOWN);
        Self(residues)
    }
}

impl Deref for Checked<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.0
    }
}

/// The best score on each of `VECTORS × BYTES` diagonals (column minus position).
#[derive(Debug, Clone, Copy)]
pub struct Runs<const VECTORS: usize> {
    first: isize,
    scores: [Bytes; VECTORS],
    pub best: u8,
}

impl<const VECTORS: usize> Runs<VECTORS> {
    /// The best score below the best.
    #[inline(always)]
    pub fn second(&self) -> u8 {
        let scores = self.scores.as_flattened().iter().map(|&score| score as u8 ^ 0x80);
        scores.map(|score| if score < self.best { score } else { 0 }).fold(0, u8::max)
    }

    /// The diagonals that score at least `least`, in order.
    pub fn reaching(&self, least: u8) -> impl Iterator<Item = isize> {
        let scores = (self.first..).zip(self.scores.as_flattened());
        scores
            .filter(move |(_, score)| score.abs_diff(i8::MIN) >= least)
            .map(|(diagonal, _)| diagonal)
    }
}

/// Scores the diagonals from `first` on.
#[inline(always)]
pub fn runs<const VECTORS: usize>(
    simd: impl Lanes,
    profile: &Profile,
    sequence: Checked,
    first: isize,
) -> Runs<VECTORS> {
    let inside = |position: isize| position.clamp(0, sequence.len() as isize) as usize;
    let start = inside(1 - first - (VECTORS * BYTES) as isize);
    let residues = &sequence[start..inside(profile.columns as isize - first)];
    let mut runs = [[i8::MIN; BYTES]; VECTORS];
    let mut best = [[i8::MIN; BYTES]; VECTORS];
    for (column, &residue) in (first + start as isize..).zip(residues) {
        // SAFETY: the codes are checked, and the choice of `residues` makes the vectors overlap the
        // profile's columns.
        let scores: [Bytes; VECTORS] = unsafe { profile.overhanging(residue, column) };
        for vector in 0..VECTORS {
            runs[vector] = simd.add_bytes(runs[vector], scores[vector]);
            best[vector] = simd.max_bytes(best[vector], runs[vector]);
        }
    }
    let greatest = simd.greatest_byte(simd.max_bytes(best[0], best[VECTORS - 1]));
    Runs { first, scores: best, best: greatest.abs_diff(i8::MIN) }
}

#[cfg(test)]
mod tests {
    use motifier_patterns::Alphabet;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::hmm::generated;
    use motifier_runtime::lanes::with_lanes;

    fn plain(profile: &Profile, sequence: &[u8], diagonal: isize) -> u8 {
        let (mut run, mut best) = (0, 0);
        for (column, &residue) in (diagonal..).zip(sequence) {
            if (0..profile.columns as isize).contains(&column) {
                run = (run + profile.score(residue, column as usize)).clamp(0, 255);
                best = best.max(run);
            }
        }
        best as u8
    }

    #[test]
    fn bands_score_as_their_best_diagonal() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for _ in 0..500 {
            let arrays = generated::model(random.random_range(1..100), &mut random);
            let hmm = arrays.last(Alphabet::Protein);
            let noise = generated::noise(random.random_range(0..50), &mut random);
            let sequence = [noise, generated::member(hmm, &mut random)].concat();
            let profile = Profile::new(hmm);
            let first = random.random_range(-220..120) as isize;
            let best = |width| (first..first + width).map(|d| plain(&profile, &sequence, d)).max();
            let narrow =
                with_lanes!(|simd| runs::<1>(simd, &profile, Checked::new(&sequence), first));
            let wide =
                with_lanes!(|simd| runs::<2>(simd, &profile, Checked::new(&sequence), first));
            assert_eq!((Some(narrow.best), Some(wide.best)), (best(32), best(64)));
            let reaching = (first..first + 64).filter(|&d| plain(&profile, &sequence, d) >= 40);
            assert!(wide.reaching(40).eq(reaching));
        }
    }
}
