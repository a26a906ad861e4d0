//! A quick look for relatives, which tells whether a motif model could be worth its cost.
//!
//! The queries' words are indexed, and each one that a reference shares is extended without gaps.
//! Words are just long enough to keep chance matches rare, so the cost follows the references'
//! residues, and a small search is a sensitive one.

use std::iter::zip;

use motifier_patterns::alphabet::{CODES, UNKNOWN};
use motifier_patterns::{Alphabet, Ragged, Sequences};
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::strands::reverse_complement;

/// Only so many residues from the middle of a query are looked for.
const MAX_QUERY: usize = 400;

/// Chance gives a query a relative about once in two to the power of this.
const MARGIN_BITS: f64 = 7.0;

/// An extension stops this many half bits below its best.
const DROP: i32 = 20;

/// A word that the queries hold more often than this is a repeat, and is not looked up.
const MAX_COPIES: usize = 64;

/// Scores in half bits: of a match and a mismatch of bases, and of amino acids that are the same
/// and common, the same and rarer, similar, or unlike.
const BASES: [i8; 2] = [3, -4];
const AMINO_ACIDS: [i8; 4] = [4, 6, 2, -2];
const COMMON: &[u8] = b"ALSV";
const SIMILAR: [&[u8]; 8] = [b"ILMV", b"FWY", b"KR", b"DE", b"ST", b"EQ", b"DN", b"AS"];

/// The score of each pair of letters.
fn pair_scores(alphabet: Alphabet) -> [[i8; CODES]; CODES] {
    let ([matched, mismatched], [common, rare, similar, unlike]) = (BASES, AMINO_ACIDS);
    let score = |a: u8, b: u8| {
        let letters = [a, b].map(|code| alphabet.letter(code) as u8);
        let is_in = |group: &[u8]| letters.iter().all(|letter| group.contains(letter));
        match (alphabet, a == b && a != UNKNOWN) {
            (Alphabet::Dna, true) => matched,
            (Alphabet::Dna, false) => mismatched,
            (_, true) if is_in(COMMON) => common,
            (_, true) => rare,
            _ if SIMILAR.into_iter().any(is_in) => similar,
            _ => unlike,
        }
    };
    std::array::from_fn(|a| std::array::from_fn(|b| score(a as u8, b as u8)))
}

/// For each of some `queries`, the most similar of the `references` other than itself, if any is
/// more so than chance would make it. Both are rows of `sequences`.
pub fn nearest(
    sequences: &Sequences,
    queries: &[u32],
    references: &[u32],
    job: &Job,
) -> Result<Vec<Option<u32>>> {
    let is_row = |&row: &u32| (row as usize) < sequences.len();
    ensure!(queries.iter().chain(references).all(is_row), "there is no such sequence");
    let alphabet = sequences.alphabet;
    let strands = if alphabet == Alphabet::Dna { 2 } else { 1 };
    let mut probes = Ragged::default();
    for sequence in queries.iter().map(|&row| &sequences[row as usize]) {
        let middle = &sequence[sequence.len().saturating_sub(MAX_QUERY) / 2..]
            [..sequence.len().min(MAX_QUERY)];
        probes.push(middle);
        if strands == 2 {
            probes.push(&Vec::from_iter(reverse_complement(middle)));
        }
    }
    let length =
        (1..).find(|&length| alphabet.size().pow(length) >= 2 * probes.values().len()).unwrap_or(1);
    let (mut keys, mut places) = (Vec::new(), Vec::new());
    for (probe, residues) in probes.iter().enumerate() {
        words(residues, alphabet, length, |start, word| {
            keys.push(word as u32);
            places.push((probe, start));
        });
    }
    let index =
        Ragged::group(&keys, alphabet.size().pow(length)).map(|place| places[place as usize]);

    let scores = pair_scores(alphabet);
    let searched: usize = references.iter().map(|&row| sequences[row as usize].len()).sum();
    let needed = |probe: &[u8]| {
        (2.0 * (((strands * probe.len() * searched) as f64).log2() + MARGIN_BITS)) as i32
    };
    let nothing: Vec<(i32, Option<u32>)> =
        probes.iter().step_by(strands).map(|probe| (needed(probe), None)).collect();
    let search = |mut best: Vec<(i32, Option<u32>)>, &row: &u32| {
        job.check()?;
        let reference = &sequences[row as usize];
        words(reference, alphabet, length, |at, word| {
            for &(probe, start) in
                Some(&index[word]).filter(|copies| copies.len() <= MAX_COPIES).unwrap_or_default()
            {
                let (query, residues) = (probe / strands, &probes[probe]);
                // A run of shared words is extended from its first.
                if queries[query] == row
                    || (start > 0 && at > 0 && residues[start - 1] == reference[at - 1])
                {
                    continue;
                }
                let score = extend(zip(&residues[start..], &reference[at..]), &scores)
                    + extend(
                        zip(residues[..start].iter().rev(), reference[..at].iter().rev()),
                        &scores,
                    );
                best[query] = best[query].max((score, Some(row)));
            }
        });
        Ok(best)
    };
    let best = references.par_iter().try_fold(|| nothing.clone(), search);
    let best =
        best.try_reduce(|| nothing.clone(), |a, b| Ok(zip(a, b).map(|(a, b)| a.max(b)).collect()))?;
    Ok(best.into_iter().map(|(_, row)| row).collect())
}

/// Visits the start and the number of each word that has no unknown letter.
fn words(residues: &[u8], alphabet: Alphabet, length: u32, mut visit: impl FnMut(usize, usize)) {
    let (size, first_place) = (alphabet.size(), alphabet.size().pow(length - 1));
    let (mut word, mut known) = (0, 0);
    for (position, &letter) in residues.iter().enumerate() {
        (word, known) =
            if letter < UNKNOWN { (word * size + usize::from(letter), known + 1) } else { (0, 0) };
        if known >= length {
            let start = position + 1 - length as usize;
            visit(start, word);
            word -= usize::from(residues[start]) * first_place;
        }
    }
}

/// The best score of the first of some pairs.
fn extend<'a>(pairs: impl Iterator<Item = (&'a u8, &'a u8)>, scores: &[[i8; CODES]; CODES]) -> i32 {
    let (mut score, mut best) = (0, 0);
    for (&a, &b) in pairs {
        score += i32::from(scores[usize::from(a)][usize::from(b)]);
        best = best.max(score);
        if score < best - DROP {
            break;
        }
    }
    best
}
