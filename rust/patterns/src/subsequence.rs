//! Patterns with no limit on their gaps: which sequences hold them, and how tightly.
//!
//! With no limit, the earliest choice of each letter is never worse than a later one, so a pattern
//! takes one step per letter to match.

use motifier_runtime::{Job, Result};

use crate::ragged::{Ragged, sum_counts};
use crate::sequences::Sequences;
use crate::trie::Trie;

/// A sequence in which letters can be looked up. A *cursor* is a number of residues passed.
pub trait Seek {
    fn residues(&self) -> usize;

    /// The cursor just past the first `letter` after `cursor`: over [`Self::residues`] if none.
    fn past(&self, cursor: usize, letter: u8) -> usize;

    /// The cursor just past the earliest instance of `pattern` after `cursor`, if there is one.
    #[inline]
    fn spell(&self, cursor: usize, pattern: &[u8]) -> Option<usize> {
        let end = pattern.iter().fold(cursor, |cursor, &letter| self.past(cursor, letter));
        (end <= self.residues()).then_some(end)
    }

    /// The length and the start of the first shortest window that holds `pattern`.
    #[inline]
    fn window(&self, pattern: &[u8]) -> Option<(usize, usize)> {
        let (&first, rest) = pattern.split_first()?;
        let cursors = std::iter::successors(Some(0), |&cursor| self.spell(cursor, &[first]));
        cursors.skip(1).map_while(|at| Some((self.spell(at, rest)? + 1 - at, at - 1))).min()
    }
}

impl Seek for [u8] {
    fn residues(&self) -> usize {
        self.len()
    }

    fn past(&self, cursor: usize, letter: u8) -> usize {
        let found = self.get(cursor..).and_then(|rest| memchr::memchr(letter, rest));
        found.map_or(self.len(), |offset| cursor + offset) + 1
    }
}

/// A sequence with every answer of [`Seek::past`] worked out, for matching many patterns.
#[derive(Debug, Default)]
pub struct Jumps {
    letters: usize,
    residues: usize,
    /// Cursors by letters, with one more row for the cursor of a failed search.
    cursors: Vec<u32>,
}

impl Jumps {
    /// Takes on one of `sequences`. Only the letters of their alphabet can be looked up.
    pub fn load(&mut self, sequences: &Sequences, index: usize) {
        let (sequence, letters) = (&sequences[index], sequences.alphabet.size());
        (self.letters, self.residues) = (letters, sequence.len());
        self.cursors.clear();
        self.cursors.resize((sequence.len() + 2) * letters, sequence.len() as u32 + 1);
        for (position, &letter) in sequence.iter().enumerate().rev() {
            let row = position * letters;
            self.cursors.copy_within(row + letters..row + 2 * letters, row);
            if (letter as usize) < letters {
                self.cursors[row + letter as usize] = position as u32 + 1;
            }
        }
    }
}

impl Seek for Jumps {
    fn residues(&self) -> usize {
        self.residues
    }

    #[inline(always)]
    fn past(&self, cursor: usize, letter: u8) -> usize {
        self.cursors[cursor * self.letters + letter as usize] as usize
    }
}

/// For each pattern of a trie, the sequences that hold it. Each prefix must be a pattern too.
pub fn count_holders(
    patterns: &Ragged<u8>,
    trie: &Trie,
    sequences: &Sequences,
    job: &Job,
) -> Result<Vec<u32>> {
    // In alphabetical order, each word is one step on from the last that was shorter.
    let words = trie.patterns_of.iter().skip(1).map(|rows| &patterns[rows[0] as usize]);
    let steps: Vec<_> = words.map(|word| (word.len(), word[word.len() - 1])).collect();

    job.begin("Counting", sequences.len());
    let scratch = || (Jumps::default(), vec![0; trie.depth + 1]);
    let count = |(jumps, cursors): &mut (Jumps, Vec<usize>), row, counts: &mut [u32]| {
        jumps.load(sequences, row);
        for (&(length, letter), count) in steps.iter().zip(&mut counts[1..]) {
            cursors[length] = jumps.past(cursors[length - 1], letter);
            *count += u32::from(cursors[length] <= jumps.residues());
        }
        Ok(())
    };
    let counts = sum_counts(sequences.len(), trie.lengths.len(), job, scratch, count)?;
    Ok(trie.words.iter().map(|&word| counts[word as usize]).collect())
}
