//! Mines every class, and measures how well each pattern tells its class from the others.
//!
//! Classes are mined apart, which prunes hardest and keeps each in cache. One pass over all
//! sequences then counts the supporters outside the class.

use std::sync::atomic::AtomicUsize;

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::miner::{Frequent, Settings, frequent};
use crate::ragged::{Ragged, blocks};
use crate::sequences::Sequences;
use crate::trie::Trie;

/// One row for each pattern and each class in which it is frequent, by class and then pattern.
#[derive(Debug, Default)]
pub struct Mined {
    pub patterns: Ragged<u8>,
    pub classes: Vec<u32>,
    /// The share of the class's sequences that support the pattern.
    pub support: Vec<f64>,
    /// The share of the pattern's supporters that are in the class.
    pub confidence: Vec<f64>,
    /// Support × (1 + log10(classes / classes in which the pattern is frequent)).
    pub contrast: Vec<f64>,
}

impl Mined {
    /// A copy of the chosen rows.
    pub fn take(&self, rows: &[u32]) -> Self {
        fn pick<T: Copy>(column: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| column[row as usize]).collect()
        }
        Self {
            patterns: self.patterns.take(rows),
            classes: pick(&self.classes, rows),
            support: pick(&self.support, rows),
            confidence: pick(&self.confidence, rows),
            contrast: pick(&self.contrast, rows),
        }
    }
}

/// Mines `sequences`, whose class numbers are `labels`.
pub fn mine(
    sequences: &Sequences,
    labels: &[u32],
    settings: &Settings,
    job: &Job,
) -> Result<Mined> {
    let Settings { max_length, min_support, min_density, .. } = *settings;
    ensure!(max_length >= 1, "max_length must be at least 1");
    ensure!(
        (0.0..=1.0).contains(&min_support),
        "min_support must be from 0 to 1; got {min_support}"
    );
    ensure!(
        (0.0..=1.0).contains(&min_density),
        "min_density must be from 0 to 1; got {min_density}"
    );
    let members = sequences.members(labels)?;

    job.begin("Mining", sequences.len());
    let spent = AtomicUsize::new(0);
    let each = (0..members.len()).into_par_iter().with_max_len(1);
    let each = each.map(|class| frequent(&sequences.take(&members[class]), settings, &spent, job));
    let each: Vec<Frequent> = each.collect::<Result<_>>()?;
    let classes: Vec<u32> = each
        .iter()
        .zip(0..)
        .flat_map(|(found, class)| vec![class; found.supporters.len()])
        .collect();
    let Frequent { patterns, supporters } = Frequent::concat(each);

    let share =
        |(&count, &class): (&u32, &u32)| count as f64 / members[class as usize].len() as f64;
    let support: Vec<f64> = supporters.iter().zip(&classes).map(share).collect();
    let (mut confidence, mut contrast) = (vec![1.0; support.len()], support.clone());
    if members.len() > 1 {
        let trie = Trie::new(&patterns, settings.gap)?;
        let everywhere = count_supporters(&trie, sequences, min_density, job)?;
        for (row, &node) in trie.node_of().iter().enumerate() {
            confidence[row] = supporters[row] as f64 / everywhere[node as usize] as f64;
            let rarity = members.len() as f64 / trie.patterns_at(node).len() as f64;
            contrast[row] *= 1.0 + rarity.log10();
        }
    }
    Ok(Mined { patterns, classes, support, confidence, contrast })
}

/// For each node of the trie, the sequences that support it.
fn count_supporters(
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
    total.unwrap_or_else(|| Ok(zeros()))
}
