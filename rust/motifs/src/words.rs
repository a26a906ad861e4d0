//! Lists the words that are dense in a profile.
//!
//! A word's density at a column is its probability there. It is listed if that is high enough in
//! itself, and against chance. Listing what a profile expects, and not just what its members hold,
//! lets a family of one find its relatives.
//!
//! Words grow a letter at a time, from those prefixes that the best remaining letters could still
//! lift over both thresholds. One vector holds every choice of the next letter.

use std::sync::LazyLock;

use motifier_patterns::Alphabet;
use motifier_runtime::lanes::{Lanes, WORDS, Words, ones, to_word};
use motifier_runtime::simd::each;

use crate::hmm::{Hmm, log2};
use crate::index::WEIGHT_BITS;
use crate::seed::{MAX_GROUPS, SpacedSeed};
use crate::substitution::{PerLetter, Substitution};

/// Logarithms are counted in this many steps to the bit, and none is below `LEAST`.
const STEPS: f32 = 32.0;
const LEAST: i16 = -2047;

/// A word's weight is its log-odds in a query of which this share follows the profile. The scale
/// fills the bits that a posting has for it.
const MATCHING_SHARE: f32 = 0.1;
const WEIGHT_SCALE: f32 = 1.3;

#[inline(always)]
fn steps(ratio: f32) -> i16 {
    to_word((log2(ratio) * STEPS).max(LEAST.into()))
}

/// The logarithms that a word's density, and its odds against chance, must exceed.
#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    pub density: i16,
    pub odds: i16,
}

impl Thresholds {
    pub fn new(density: f32, bits: f32) -> Self {
        Self { density: steps(density), odds: steps(bits.exp2()) }
    }
}

/// A word or its first letters, with the logarithms of their density and of their odds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Word {
    pub key: u32,
    pub density: i16,
    odds: i16,
}

impl Word {
    /// What a hit of this word adds to a tally, and its probability in a random sequence.
    #[inline(always)]
    pub fn vote(self) -> (u32, f32) {
        static TABLE: LazyLock<Vec<(u32, f32)>> = LazyLock::new(|| {
            let entry = |steps: i16| {
                let ratio = (f32::from(steps) / STEPS).exp2();
                let weight = (log2(1.0 + MATCHING_SHARE * ratio) * WEIGHT_SCALE + 0.5) as u32;
                (weight.clamp(1, (1 << WEIGHT_BITS) - 1), 1.0 / ratio)
            };
            (0..=-LEAST).map(entry).collect()
        });
        let entry = |steps: i16| TABLE[steps.clamp(0, -LEAST) as usize];
        (entry(self.odds).0, entry(self.odds - self.density).1)
    }
}

/// Each group's density in a column, and its odds; and the best of each.
#[derive(Debug, Clone, Copy)]
struct Choices {
    density: Words,
    odds: Words,
    best: Thresholds,
}

#[derive(Debug)]
pub struct DenseWords<'a> {
    seed: &'a SpacedSeed,
    /// The logarithm of each group's background frequency.
    chance: Words,
    thresholds: Thresholds,
    columns: Vec<Choices>,
    words: Vec<Word>,
}

impl<'a> DenseWords<'a> {
    pub fn new(seed: &'a SpacedSeed, alphabet: Alphabet, thresholds: Thresholds) -> Self {
        let chance = by_group(seed, alphabet, &Substitution::of(alphabet).background);
        Self { seed, chance, thresholds, columns: Vec::new(), words: Vec::new() }
    }

    /// Shows `emit` each dense word of a model with its column, from the first column on.
    #[inline(always)]
    pub fn list(&mut self, simd: impl Lanes, hmm: Hmm, mut emit: impl FnMut(usize, Word)) {
        let Self { seed, chance, thresholds, columns, words } = self;
        columns.clear();
        for column in 0..hmm.columns() {
            let density = by_group(seed, hmm.alphabet, &hmm.probabilities(column));
            let odds = simd.sub_words(density, *chance);
            let best =
                Thresholds { density: simd.greatest_word(density), odds: simd.greatest_word(odds) };
            columns.push(Choices { density, odds, best });
        }

        for (column, span) in columns.windows(seed.span()).enumerate() {
            // What a prefix needs, given the best of the letters that it lacks.
            let mut need = *thresholds;
            for &offset in &seed.offsets {
                need.density -= span[offset].best.density;
                need.odds -= span[offset].best.odds;
            }
            words.clear();
            words.push(Word::default());
            let mut prefixes = 0..1;
            for choices in seed.offsets.iter().map(|&offset| &span[offset]) {
                need.density += choices.best.density;
                need.odds += choices.best.odds;
                for prefix in prefixes.clone() {
                    let Word { key, density, odds } = words[prefix];
                    let spare_density =
                        simd.sub_words([need.density - density; WORDS], choices.density);
                    let spare_odds = simd.sub_words([need.odds - odds; WORDS], choices.odds);
                    let groups =
                        simd.words_above([0; WORDS], simd.max_words(spare_density, spare_odds));
                    for group in ones(groups.into()).map(|group| group % WORDS) {
                        words.push(Word {
                            key: key * seed.groups + group as u32,
                            density: density + choices.density[group],
                            odds: odds + choices.odds[group],
                        });
                    }
                }
                prefixes = prefixes.end..words.len();
            }
            for &word in &words[prefixes] {
                emit(column, word);
            }
        }
    }
}

/// The logarithm of each group's probability.
#[inline(always)]
fn by_group(seed: &SpacedSeed, alphabet: Alphabet, letters: &PerLetter) -> Words {
    let mut groups = [0.0; MAX_GROUPS];
    for (&group, probability) in seed.group_of.iter().zip(&letters[..alphabet.size()]) {
        groups[group as usize % MAX_GROUPS] += probability;
    }
    each(|group| steps(groups[group]))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::hmm::generated;
    use motifier_runtime::lanes::with_lanes;

    #[test]
    fn the_listed_words_are_all_those_over_both_thresholds() {
        let arrays = generated::model(30, &mut Xoshiro256PlusPlus::seed_from_u64(0));
        let alphabet = Alphabet::Protein;
        let thresholds = Thresholds::new(2e-3, 2.0);
        let seed = SpacedSeed::new(alphabet, "AST C DN EQ FY G H ILMV KR P W", "1101").unwrap();
        let hmm = arrays.last(alphabet);
        let mut dense = DenseWords::new(&seed, alphabet, thresholds);
        let mut listed = Vec::new();
        with_lanes!(|simd| dense.list(simd, hmm, |column, word| listed.push((column, word.key))));

        let is_dense = |&(column, key): &(usize, u32)| {
            let letters = [key / 121, key / 11 % 11, key % 11].map(|group| group as usize);
            let density = |(&offset, group): (&usize, usize)| {
                by_group(&seed, alphabet, &hmm.probabilities(column + offset))[group]
            };
            let density: i16 = seed.offsets.iter().zip(letters).map(density).sum();
            let chance: i16 = letters.iter().map(|&group| dense.chance[group]).sum();
            density > thresholds.density && density - chance > thresholds.odds
        };
        let all = (0..27).flat_map(|column| (0..11 * 11 * 11).map(move |key| (column, key)));
        assert!(listed.len() > 100);
        assert_eq!(listed, all.filter(is_dense).collect::<Vec<_>>());
    }
}
