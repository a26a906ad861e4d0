//! The two passes over the sequences that measure patterns, either of which can be done in parts.
//!
//! Classes are mined apart, which prunes hardest and keeps each in cache. One pass over all
//! sequences then counts the supporters outside the class.

use std::sync::atomic::AtomicUsize;

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::miner::{Frequent, Settings, frequent};
use crate::ragged::{Ragged, sum_counts};
use crate::rules::check_share;
use crate::scanner::Scanner;
use crate::sequences::Sequences;
use crate::trie::Trie;

/// The most residues in a class, whose positions the miner numbers in 32 bits.
const MAX_CLASS: usize = u32::MAX as usize;

/// The frequent patterns of each class, given its `members` among the sequences.
pub fn mine(
    sequences: &Sequences,
    members: &Ragged<u32>,
    settings: &Settings,
    job: &Job,
) -> Result<Vec<Frequent>> {
    ensure!(settings.max_length >= 1, "max_length must be at least 1");
    check_share("min_support", settings.min_support)?;
    check_share("min_density", settings.min_density)?;
    for rows in members.iter() {
        ensure!(
            rows.iter().map(|&row| sequences[row as usize].len()).sum::<usize>() <= MAX_CLASS,
            "a class can have at most {MAX_CLASS} residues for mining"
        );
    }
    job.begin("Mining", sequences.len());
    let spent = AtomicUsize::new(0);
    let classes = (0..members.len()).into_par_iter().with_max_len(1);
    classes.map(|class| frequent(&sequences.take(&members[class]), settings, &spent, job)).collect()
}

/// For each pattern of the trie, the sequences that support it.
pub fn supporters(
    trie: &Trie,
    sequences: &Sequences,
    min_density: f64,
    job: &Job,
) -> Result<Vec<u32>> {
    job.begin("Counting", sequences.len());
    let tuples = trie.tuples(sequences)?;
    let scanner = || Scanner::new(trie, &tuples, min_density);
    let counts =
        sum_counts(sequences.len(), trie.lengths.len(), job, scanner, |s, row, counts| {
            s.scan(&sequences[row], job, |hit| counts[hit.word] += 1)
        })?;
    Ok(trie.words.iter().map(|&word| counts[word as usize]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Gap;

    #[test]
    fn a_class_past_the_limit_is_refused_before_it_is_copied() {
        let job = &Job::default();
        let sequences = Sequences::encode(&["A".repeat(1 << 16)], None, job).unwrap();
        // One sequence, listed so often that the class has 2^32 residues.
        let members = Ragged::from_iter([&[0; 1 << 16][..]]);
        let gap = Gap::new(0, 0).unwrap();
        let settings =
            Settings { gap, max_length: 1, min_support: 1.0, min_density: 0.0, max_patterns: 1 };
        let error = mine(&sequences, &members, &settings, job).unwrap_err();
        assert_eq!(error.to_string(), "a class can have at most 4294967295 residues for mining");
    }
}
