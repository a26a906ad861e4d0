//! What is known about residues before any training: how common each is, and what replaces it.

use std::sync::LazyLock;

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::UNKNOWN;
use motifier_patterns::blosum::BLOSUM62;
use motifier_runtime::simd::each;

/// The scale of BLOSUM62 at which its odds suit this background.
const BITS_PER_SCORE: f32 = 0.47;

/// A number for each letter. Nucleotides leave all but the first four at zero.
pub type PerLetter = [f32; UNKNOWN as usize];

#[derive(Debug)]
pub struct Substitution {
    pub background: PerLetter,
    /// Its binary logarithms.
    pub log_background: PerLetter,
    /// For each letter, the probability of each letter in its place in a relative.
    pub replacements: [PerLetter; UNKNOWN as usize],
}

impl Substitution {
    pub fn of(alphabet: Alphabet) -> &'static Self {
        static PROTEIN: LazyLock<Substitution> = LazyLock::new(|| {
            Substitution::new(AMINO_ACIDS, |a, b| {
                (f32::from(BLOSUM62[a][b]) * BITS_PER_SCORE).exp2()
            })
        });
        static DNA: LazyLock<Substitution> = LazyLock::new(|| {
            // Transitions (A-G, C-T) are commoner than transversions.
            let odds = [0.82, 0.045, 0.09, 0.045];
            Substitution::new(each(|letter| f32::from(letter < 4)), |a, b| odds[(a ^ b) % 4])
        });
        match alphabet {
            Alphabet::Protein => &PROTEIN,
            Alphabet::Dna => &DNA,
        }
    }

    fn new(frequencies: PerLetter, odds: impl Fn(usize, usize) -> f32) -> Self {
        let background = normalised(frequencies);
        let replacements = each(|a| normalised(each(|b| background[b] * odds(a, b))));
        Self { background, log_background: background.map(f32::log2), replacements }
    }
}

/// Sums in an order that vectorises.
#[inline(always)]
pub fn sum(values: PerLetter) -> f32 {
    let v: [f32; 4] =
        each(|i| values[i] + values[4 + i] + (values[8 + i] + values[12 + i]) + values[16 + i]);
    v[0] + v[2] + (v[1] + v[3])
}

/// Scales to a sum of 1, unless all are zero.
#[inline(always)]
pub fn normalised(values: PerLetter) -> PerLetter {
    let total = sum(values).max(f32::MIN_POSITIVE);
    each(|letter| values[letter] / total)
}

/// The frequencies of HMMER's null model, from Swiss-Prot 50.8. Profile libraries assume them.
#[rustfmt::skip]
const AMINO_ACIDS: PerLetter = [
    0.078_794_5, 0.015_16, 0.053_522_2, 0.066_829_8, 0.039_706_2, 0.069_507_1, 0.022_919_8,
    0.059_009_2, 0.059_442_2, 0.096_372_8, 0.023_771_8, 0.041_438_6, 0.048_290_4, 0.039_563_9,
    0.054_097_8, 0.068_336_4, 0.054_068_7, 0.067_341_7, 0.011_413_5, 0.030_413_3,
];
