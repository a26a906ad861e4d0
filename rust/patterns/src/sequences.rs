//! A batch of sequences, encoded and packed.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use motifier_runtime::{Error, Job, Result, ensure};
use rustc_hash::FxHashMap;

use crate::alphabet::{Alphabet, clean};
use crate::ragged::Ragged;

/// The most residues in one sequence.
pub const MAX_LENGTH: usize = i32::MAX as usize;

/// How many sequences, spread over a batch, decide its alphabet.
const GUESS_SAMPLE: usize = 500;

/// That of bacteria, archaea and plastids, which translates as the standard code does.
const DEFAULT_GENETIC_CODE: u32 = 11;

/// Sequences as residue codes, one row each.
#[derive(Debug, Clone)]
pub struct Sequences {
    pub alphabet: Alphabet,
    /// Marks the sequences that are clearly of the other alphabet.
    pub foreign: Vec<bool>,
    /// The number of NCBI's table by which nucleotides are to be translated.
    pub genetic_code: u32,
    codes: Ragged<u8>,
    /// Each sequence's alignment, if it has one, and its row there. Both are empty if none has.
    alignments: Vec<Option<u32>>,
    a3m: Ragged<u8>,
}

/// A sequence's row in an alignment that its file gave.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AlignedRow<'a> {
    /// Rows with the same number have the same match columns.
    pub alignment: u32,
    /// A letter for each residue, in upper case in a match column and in lower case between them,
    /// and a `-` for each match column without one.
    pub a3m: &'a [u8],
}

impl Sequences {
    /// Cleans and encodes `texts`, guessing their alphabet unless it is given.
    pub fn encode<T>(texts: &[T], alphabet: Option<Alphabet>, job: &Job) -> Result<Self>
    where
        T: AsRef<[u8]> + Sync,
    {
        let read = |index: usize, residues: &mut Vec<u8>| {
            let text = texts[index].as_ref();
            ensure!(text.len() <= MAX_LENGTH, "a sequence can have at most {MAX_LENGTH} residues");
            clean(text, residues).map_err(|offset| {
                let (number, byte) = (index + 1, text[offset].escape_ascii());
                Error::Invalid(format!("sequence {number} holds '{byte}', which is not a residue"))
            })
        };
        let alphabet = match alphabet {
            Some(alphabet) => alphabet,
            None => {
                let mut sample = Vec::new();
                for index in (0..texts.len()).step_by(texts.len() / GUESS_SAMPLE + 1) {
                    read(index, &mut sample)?;
                }
                Alphabet::guess(&sample)
            }
        };

        let table = alphabet.codes();
        let foreign: Vec<AtomicBool> = texts.iter().map(|_| AtomicBool::new(false)).collect();
        let encode = |_: &mut (), index: usize, codes: &mut Vec<u8>| {
            let start = codes.len();
            read(index, codes)?;
            foreign[index].store(alphabet.rejects(&codes[start..]), Relaxed);
            codes[start..].iter_mut().for_each(|residue| *residue = table[*residue as usize]);
            Ok(())
        };
        let codes = Ragged::build(texts.len(), job, || (), encode)?;
        let foreign = foreign.into_iter().map(AtomicBool::into_inner).collect();
        Ok(Self { foreign, ..Self::from_codes(alphabet, codes) })
    }

    /// A batch of residues that are encoded already.
    pub fn from_codes(alphabet: Alphabet, codes: Ragged<u8>) -> Self {
        let foreign = vec![false; codes.len()];
        let (genetic_code, alignments, a3m) = (DEFAULT_GENETIC_CODE, Vec::new(), Ragged::default());
        Self { alphabet, foreign, genetic_code, codes, alignments, a3m }
    }

    /// Gives each sequence its row in an alignment, or none.
    pub fn with_rows(mut self, rows: &[Option<AlignedRow>]) -> Result<Self> {
        ensure!(rows.len() == self.len(), "{} sequences have {} rows", self.len(), rows.len());
        let mut widths = FxHashMap::default();
        for (index, row) in rows.iter().enumerate() {
            let Some(AlignedRow { alignment, a3m }) = row else { continue };
            let count = |is_counted: fn(&u8) -> bool| a3m.iter().filter(|b| is_counted(b)).count();
            let (letters, gaps) = (count(u8::is_ascii_alphabetic), count(|&byte| byte == b'-'));
            let width = a3m.len() - count(u8::is_ascii_lowercase);
            ensure!(
                (letters, letters + gaps) == (self[index].len(), a3m.len())
                    && width == *widths.entry(alignment).or_insert(width),
                "sequence {} does not fit its row in an alignment",
                index + 1
            );
        }
        self.alignments = rows.iter().map(|row| row.map(|row| row.alignment)).collect();
        self.a3m = rows.iter().map(|row| row.map_or(&[][..], |row| row.a3m)).collect();
        Ok(self)
    }

    /// A sequence's row in the alignment from which it was read.
    pub fn aligned(&self, index: usize) -> Option<AlignedRow<'_>> {
        let alignment = (*self.alignments.get(index)?)?;
        Some(AlignedRow { alignment, a3m: &self.a3m[index] })
    }

    /// A batch of the chosen sequences.
    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        ensure!(rows.iter().all(|&row| (row as usize) < self.len()), "there is no such sequence");
        let foreign = rows.iter().map(|&row| self.foreign[row as usize]).collect();
        let aligned = if self.alignments.is_empty() { &[] } else { rows };
        Ok(Self {
            alphabet: self.alphabet,
            foreign,
            genetic_code: self.genetic_code,
            codes: self.take(rows),
            alignments: aligned.iter().map(|&row| self.alignments[row as usize]).collect(),
            a3m: self.a3m.take(aligned),
        })
    }

    /// The sequences of each class, given every sequence's class number.
    pub fn members(&self, labels: &[u32]) -> Result<Ragged<u32>> {
        ensure!(
            labels.len() == self.len(),
            "{} sequences have {} labels",
            self.len(),
            labels.len()
        );
        let classes = labels.iter().max().map_or(0, |&last| last as usize + 1);
        Ok(Ragged::group(labels, classes))
    }
}

impl Deref for Sequences {
    type Target = Ragged<u8>;

    fn deref(&self) -> &Ragged<u8> {
        &self.codes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sequence_past_the_limit_is_refused_before_it_is_read() {
        // Zeroed pages take no memory until they are written, and reading one would be an error.
        let texts = [vec![0u8; MAX_LENGTH + 1]];
        for alphabet in [None, Some(Alphabet::Dna)] {
            let error = Sequences::encode(&texts, alphabet, &Job::default()).unwrap_err();
            assert_eq!(error.to_string(), "a sequence can have at most 2147483647 residues");
        }
    }
}
