//! Turns reads to the strand on which the training sequences lie.
//!
//! A strand scores the summed logarithms of its words' counts in training, and the higher wins. A
//! classifier's own score is no such guide: it was never shown the wrong strand, and can be surer
//! of a wrong class there than of the right class on the right strand.

use motifier_runtime::{Job, Result, ensure};

use crate::alphabet::{Alphabet, UNKNOWN};
use crate::ragged::Ragged;
use crate::sequences::Sequences;

/// The longest word. Each further base takes four times the memory, and ten take a megabyte.
const MAX_WORD: u32 = 10;

/// Words are so long that a random one is seen in training at most once in this many. Longer words
/// match less by chance, and survive fewer mutations.
const SPARSENESS: usize = 8;

/// A weight counts bits in this many steps, so that a byte holds that of any 32-bit count.
const STEPS_PER_BIT: f64 = 8.0;

/// The weight of each word, from its count in the training sequences.
pub fn word_weights(sequences: &Sequences, job: &Job) -> Result<Vec<u8>> {
    let length = ((SPARSENESS * sequences.values().len()).max(1).ilog(4) + 1).min(MAX_WORD);
    let mut counts = vec![0u32; 4usize.pow(length)];
    for sequence in sequences.iter() {
        job.check()?;
        words(sequence, length).for_each(|(word, _)| counts[word] = counts[word].saturating_add(1));
    }
    let weight = |&count: &u32| (STEPS_PER_BIT * (f64::from(count) + 1.0).log2()) as u8;
    Ok(counts.iter().map(weight).collect())
}

/// The strand that was chosen for a read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Strand {
    pub is_reverse: bool,
    /// Whether the words prefer it. If not it is the lesser in alphabetical order, so that a read
    /// and its reverse complement still come out the same.
    pub is_known: bool,
}

/// Each read on the strand that the [`word_weights`] prefer, and which that is.
pub fn orient(reads: &Sequences, weights: &[u8], job: &Job) -> Result<(Sequences, Vec<Strand>)> {
    let length = (1..=MAX_WORD).find(|&length| 4usize.pow(length) == weights.len()).unwrap_or(0);
    ensure!(length > 0 && reads.alphabet == Alphabet::Dna, "the strand weights are damaged");
    let choose = |_: &mut (), index: usize, strands: &mut Vec<Strand>| {
        let (read, weight) = (&reads[index], |word: usize| i64::from(weights[word]));
        let lead: i64 = words(read, length).map(|(own, other)| weight(own) - weight(other)).sum();
        let is_reverse = lead < 0 || lead == 0 && reverse_complement(read).lt(read.iter().copied());
        strands.push(Strand { is_reverse, is_known: lead != 0 });
        Ok(())
    };
    let strands = Ragged::build(reads.len(), job, || (), choose)?.values().to_vec();
    let turn = |_: &mut (), index: usize, codes: &mut Vec<u8>| {
        if strands[index].is_reverse {
            codes.extend(reverse_complement(&reads[index]));
        } else {
            codes.extend_from_slice(&reads[index]);
        }
        Ok(())
    };
    let codes = Ragged::build(reads.len(), job, || (), turn)?;
    Ok((Sequences::from_codes(Alphabet::Dna, codes), strands))
}

/// The other strand of some bases.
#[inline(always)]
pub fn reverse_complement(codes: &[u8]) -> impl Iterator<Item = u8> {
    codes.iter().rev().map(|&code| if code == UNKNOWN { code } else { 3 - code })
}

/// The number of each word of known bases, and that of its reverse complement.
fn words(codes: &[u8], length: u32) -> impl Iterator<Item = (usize, usize)> {
    let (mask, shift) = (4usize.pow(length) - 1, 2 * (length - 1));
    let (mut own, mut other, mut known) = (0, 0, 0);
    codes.iter().filter_map(move |&code| {
        let base = usize::from(code & 3);
        (own, other) = ((own << 2 | base) & mask, other >> 2 | (3 - base) << shift);
        known = if code == UNKNOWN { 0 } else { known + 1 };
        (known >= length).then_some((own, other))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_skip_unknown_bases_and_pair_with_their_reverse_complements() {
        let found = Vec::from_iter(words(&[0, 1, 2, UNKNOWN, 3, 3], 2));
        assert_eq!(found, [(0b00_01, 0b10_11), (0b01_10, 0b01_10), (0b11_11, 0b00_00)]);
    }
}
