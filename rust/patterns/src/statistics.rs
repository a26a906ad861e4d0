//! The two passes over the sequences that measure patterns, either of which can be done in parts.
//!
//! Classes are mined apart, which prunes hardest and keeps each in cache. One pass over all
//! sequences then counts the supporters outside the class.

use std::sync::atomic::AtomicUsize;

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::miner::{Frequent, Settings, frequent};
use crate::ragged::{Ragged, blocks};
use crate::rules::check_share;
use crate::sequences::Sequences;
use crate::trie::Trie;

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
    let zeros = || vec![0u32; trie.node_count()];
    let counts = blocks(sequences.len()).map(|block| {
        let (mut scanner, mut counts) = (trie.scanner(&tuples, min_density), zeros());
        for index in block.clone() {
            scanner
                .scan(&sequences[index], job)?
                .iter()
                .for_each(|hit| counts[hit.node as usize] += 1);
        }
        job.advance(block.len()).map(|()| counts)
    });
    let total = counts.try_reduce_with(|mut total, counts| {
        total.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        Ok(total)
    });
    let total = total.unwrap_or_else(|| Ok(zeros()))?;
    Ok(trie.node_of().iter().map(|&node| total[node as usize]).collect())
}
