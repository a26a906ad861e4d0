//! Spaced seeds: the fixed gaps of a pattern, and the residue groups that it tells apart.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::{CODES, UNKNOWN};
use motifier_runtime::{Result, ensure};

/// Stands for a word with an unknown letter. Every real word is smaller.
pub const NO_WORD: u32 = 1 << 26;

/// The most groups, which fill one vector of words.
pub const MAX_GROUPS: usize = motifier_runtime::lanes::WORDS;

/// A *word* is what a seed reads at one position: its groups, as the digits of a number.
#[derive(Debug, Clone)]
pub struct SpacedSeed {
    /// The group of each residue code.
    pub group_of: [u32; CODES],
    pub groups: u32,
    /// The offsets of the seed's letters, from 0.
    pub offsets: Vec<usize>,
    /// The size of the largest table, in bits.
    pub word_bits: u32,
}

impl SpacedSeed {
    /// From groups such as `"AG CT"` and a mask such as `"1101"`, where 0 is any residue.
    pub fn new(alphabet: Alphabet, groups: &str, mask: &str) -> Result<Self> {
        let mut group_of = [NO_WORD; CODES];
        for (group, letters) in (0..).zip(groups.split(' ')) {
            letters
                .bytes()
                .for_each(|letter| group_of[alphabet.codes()[letter as usize] as usize] = group);
        }
        let offsets: Vec<usize> = mask.match_indices('1').map(|(offset, _)| offset).collect();
        let count = groups.split(' ').count() as u32;
        let words = count.saturating_pow(offsets.len() as u32);
        ensure!(
            mask.starts_with('1')
                && (2..=MAX_GROUPS as u32).contains(&count)
                && words <= NO_WORD
                && group_of[UNKNOWN as usize] == NO_WORD
                && group_of[..alphabet.size()].iter().all(|&group| group != NO_WORD),
            "'{mask}' over '{groups}' is not a usable seed"
        );
        Ok(Self { group_of, groups: count, offsets, word_bits: words.next_power_of_two().ilog2() })
    }

    /// The residues from a word's first letter to its last.
    pub fn span(&self) -> usize {
        self.offsets[self.offsets.len() - 1] + 1
    }

    /// Replaces `words` with the word at each position where the seed fits.
    #[inline(always)]
    pub fn words(&self, sequence: &[u8], scratch: &mut Vec<u32>, words: &mut Vec<u32>) {
        scratch.clear();
        scratch.extend(sequence.iter().map(|&residue| self.group_of[residue as usize]));
        words.clear();
        words.resize((sequence.len() + 1).saturating_sub(self.span()), 0);
        for groups in self.offsets.iter().filter_map(|&offset| scratch.get(offset..)) {
            for (word, group) in words.iter_mut().zip(groups) {
                *word = (*word * self.groups + group).min(NO_WORD);
            }
        }
    }

    /// The size, in bits, of a table for this many words: small for few, and exact for many.
    pub fn bucket_bits(&self, words: usize) -> u32 {
        words.next_power_of_two().ilog2().clamp(1, self.word_bits)
    }

    /// A word's place in a table of `bits`. In the largest table, no two words share one.
    #[inline(always)]
    pub fn bucket(&self, word: u32, bits: u32) -> u32 {
        let multiplier = (0x9e37_79b9 >> (32 - self.word_bits) | 1) << (32 - self.word_bits);
        word.wrapping_mul(multiplier) >> (32 - bits)
    }
}
