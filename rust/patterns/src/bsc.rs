//! BSC, the rule classifier of Hu, Duan, Li and Han (2018).

use std::cmp::Reverse;

use motifier_runtime::{Job, Result, ensure};

use crate::ragged::Ragged;
use crate::rules::{check_share, rank, tally};
use crate::sequences::Sequences;
use crate::trie::Trie;

/// The rules with at least `min_rule_confidence`, best first.
pub fn ranking(
    patterns: &Ragged<u8>,
    confidence: &[f64],
    contrast: &[f64],
    min_rule_confidence: f64,
) -> Result<Vec<u32>> {
    check_share("min_rule_confidence", min_rule_confidence)?;
    let longest_first = |row: usize| (Reverse(patterns[row].len()), &patterns[row]);
    Ok(rank(confidence, min_rule_confidence, contrast, longest_first))
}

/// For each sequence, the first rule of its own class that it supports, if any; see
/// [`cover`](crate::rules::cover).
pub fn best_rules(
    trie: &Trie,
    rule_classes: &[u32],
    sequences: &Sequences,
    labels: &[u32],
    min_density: f64,
    job: &Job,
) -> Result<Ragged<u32>> {
    job.begin("Pruning rules", sequences.len());
    let tuples = trie.tuples(sequences)?;
    let scanner = || trie.scanner(&tuples, min_density);
    Ragged::build(sequences.len(), job, scanner, |scanner, index, best| {
        let matches =
            scanner.scan(&sequences[index], job)?.iter().flat_map(|hit| trie.patterns_at(hit.node));
        best.extend(matches.filter(|&&rule| rule_classes[rule as usize] == labels[index]).min());
        Ok(())
    })
}

/// Trained rules, as the patterns of a trie in rank order, and how they vote.
#[derive(Debug, Clone, Copy)]
pub struct Voters<'a> {
    pub trie: &'a Trie,
    pub classes: &'a [u32],
    pub confidence: &'a [f64],
    /// The density at which a rule matches.
    pub min_density: f64,
    /// How many of the best matching rules vote.
    pub top_k: usize,
}

impl Voters<'_> {
    /// For each sequence, the classes that got a vote and their summed confidence, best first.
    pub fn vote(&self, sequences: &Sequences, job: &Job) -> Result<Ragged<(u32, f64)>> {
        let rules = self.trie.node_of().len();
        ensure!(
            self.classes.len() == rules && self.confidence.len() == rules,
            "the rules are damaged"
        );
        job.begin("Classifying", sequences.len());
        let tuples = self.trie.tuples(sequences)?;
        let scratch = || (self.trie.scanner(&tuples, self.min_density), Vec::new());
        Ragged::build(sequences.len(), job, scratch, |(scanner, matches), index, scores| {
            matches.clear();
            scanner.matches(&sequences[index], matches, job)?;
            let voters = matches.iter().take(self.top_k).map(|&rule| rule as usize);
            tally(voters.map(|rule| (self.classes[rule], self.confidence[rule])), scores);
            Ok(())
        })
    }
}
