//! HMMER's bias filter (Eddy, 2011): the score that a sequence gets for sharing a profile's
//! composition, which an alignment has to beat.
//!
//! It is the Forward score of a model with two states. One emits the background, and the other the
//! mean of the profile's columns.

use motifier_patterns::alphabet::CODES;
use motifier_runtime::simd::each;

use crate::hmm::Hmm;
use crate::substitution::PerLetter;

/// The mean length of an unbiased stretch, and that of a biased one as a share of the profile's.
const UNBIASED_RESIDUES: f64 = 400.0;
const BIASED_SHARE: f64 = 0.125;

/// The chance that a sequence starts with a biased stretch.
const BIASED_START: f64 = 0.001;

/// The odds of each amino acid in the insert states that `hmmbuild` writes, which are polar. A search
/// ignores them, but they are part of a profile's composition.
#[rustfmt::skip]
const INSERT_ODDS: PerLetter = [
    0.86, 0.79, 1.16, 0.97, 0.79, 1.30, 1.05, 0.63, 1.16, 0.70,
    0.60, 1.32, 1.34, 1.05, 1.02, 1.36, 1.15, 0.75, 0.89, 0.89,
];

/// The weights are rescaled after this many residues, before they can overflow.
const RESCALED_AFTER: usize = 64;

#[derive(Debug, Clone)]
pub struct BiasFilter {
    /// Those of each residue code in a biased stretch.
    odds: [f64; CODES],
    /// The chances that a biased stretch begins, and that it ends.
    begin: f64,
    end: f64,
}

/// The mean odds of each letter in a profile, whose states count as often as a member uses them.
#[inline(always)]
pub fn composition(hmm: Hmm) -> PerLetter {
    let (mut sums, mut residues) = (PerLetter::default(), 0.0);
    let mut occupancy = 1.0;
    for column in 0..hmm.columns() {
        let (entry, odds) = (hmm.transitions(column), hmm.odds(column));
        let inserted = occupancy * entry.mi / entry.im;
        occupancy = entry.occupancy(occupancy);
        sums =
            each(|letter| sums[letter] + occupancy * odds[letter] + inserted * INSERT_ODDS[letter]);
        residues += occupancy + inserted;
    }
    sums.map(|sum| sum / residues)
}

impl BiasFilter {
    #[inline(always)]
    pub fn new(hmm: Hmm) -> Self {
        let composition = composition(hmm);
        let odds = each(|code| composition.get(code).map_or(1.0, |&odds| odds.into()));
        let biased_residues = BIASED_SHARE * hmm.columns() as f64;
        Self { odds, begin: 1.0 / (UNBIASED_RESIDUES + 1.0), end: 1.0 / (biased_residues + 1.0) }
    }

    /// The bits by which this model explains a sequence better than the background does.
    pub fn bits(&self, sequence: &[u8]) -> f32 {
        let mut unbiased = 1.0 - BIASED_START;
        let mut biased = BIASED_START;
        let mut bits = 0.0;
        for residues in sequence.chunks(RESCALED_AFTER) {
            for &residue in residues {
                let odds = self.odds[residue as usize];
                (unbiased, biased) = (
                    unbiased * (1.0 - self.begin) + biased * (odds * self.end),
                    unbiased * self.begin + biased * (odds * (1.0 - self.end)),
                );
            }
            let total = unbiased + biased;
            (unbiased, biased) = (unbiased / total, biased / total);
            bits += total.log2();
        }
        bits as f32
    }
}

#[cfg(test)]
mod tests {
    use motifier_patterns::Alphabet;
    use motifier_patterns::alphabet::UNKNOWN;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::hmm::generated;

    /// The sum over every way to mark each residue as biased or not.
    fn plain(filter: &BiasFilter, sequence: &[u8]) -> f64 {
        let weight = |marks: u32| {
            let (mut weight, mut chance) = (1.0, BIASED_START);
            for (position, &residue) in sequence.iter().enumerate() {
                if marks >> position & 1 == 1 {
                    weight *= chance * filter.odds[residue as usize];
                    chance = 1.0 - filter.end;
                } else {
                    weight *= 1.0 - chance;
                    chance = filter.begin;
                }
            }
            weight
        };
        (0..1 << sequence.len()).map(weight).sum::<f64>().log2()
    }

    #[test]
    fn the_score_sums_all_paths() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut greatest = 0f32;
        for _ in 0..50 {
            let arrays = generated::model(random.random_range(1..12), &mut random);
            let hmm = arrays.last(Alphabet::Protein);
            let member = [generated::member(hmm, &mut random), vec![UNKNOWN]].concat();
            let sequence = &member.repeat(12)[..12];
            let filter = BiasFilter::new(hmm);
            let bits = filter.bits(sequence);
            assert!((f64::from(bits) - plain(&filter, sequence)).abs() < 1e-4);
            greatest = greatest.max(bits);
        }
        assert!(greatest > 1.0);
    }
}
