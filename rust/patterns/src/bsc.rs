//! BSC, the rule classifier of Hu, Duan, Li and Han (2018).

use std::cmp::{Ordering, Reverse};

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::gap::{Gap, Tuples};
use crate::ragged::Ragged;
use crate::rules::check_share;
use crate::scanner::Scanner;
use crate::sequences::Sequences;
use crate::trie::Trie;

/// The frequent patterns of every class, as candidates for rules.
#[derive(Debug, Clone, Copy)]
pub struct Candidates<'a> {
    pub patterns: &'a Ragged<u8>,
    pub gap: Gap,
    /// In ascending order.
    pub classes: &'a [u32],
    pub confidence: &'a [f64],
    pub contrast: &'a [f64],
}

impl Candidates<'_> {
    /// Better rules first: by confidence, contrast, greater length, alphabet and class.
    #[inline]
    pub fn order(&self, a: u32, b: u32) -> Ordering {
        let (a, b) = (a as usize, b as usize);
        let longest_first = |row| (Reverse(self.patterns[row].len()), &self.patterns[row], row);
        (self.confidence[b].total_cmp(&self.confidence[a]))
            .then_with(|| self.contrast[b].total_cmp(&self.contrast[a]))
            .then_with(|| longest_first(a).cmp(&longest_first(b)))
    }

    /// For each sequence, the best rule of its own class that it supports, if any; see
    /// [`cover`](crate::rules::cover).
    ///
    /// Only these rules ever need ranking, and a class's sequences meet only its own small trie.
    pub fn best_rules(
        &self,
        sequences: &Sequences,
        labels: &[u32],
        min_density: f64,
        min_rule_confidence: f64,
        job: &Job,
    ) -> Result<Vec<Option<u32>>> {
        check_share("min_rule_confidence", min_rule_confidence)?;
        let members = sequences.members(labels)?;
        let tuples = Tuples::new(self.gap, self.patterns.longest(), sequences.longest())?;
        job.begin("Pruning rules", sequences.len());
        let each = (0..members.len()).into_par_iter().with_max_len(1).map(|class| {
            let first_of = |class| self.classes.partition_point(|&c| (c as usize) < class) as u32;
            let rules: Vec<u32> = (first_of(class)..first_of(class + 1))
                .filter(|&rule| self.confidence[rule as usize] >= min_rule_confidence)
                .collect();
            let trie = Trie::new(&self.patterns.take(&rules), self.gap, job)?;
            let scanner = || Scanner::new(&trie, &tuples, min_density);
            Ragged::build(members[class].len(), job, scanner, |scanner, member, found| {
                let mut best = None;
                scanner.scan(&sequences[members[class][member] as usize], job, |hit| {
                    let rule = rules[trie.patterns_of[hit.word][0] as usize];
                    if best.is_none_or(|best| self.order(rule, best).is_lt()) {
                        best = Some(rule);
                    }
                })?;
                found.push(best);
                Ok(())
            })
        });
        let by_class = Ragged::concat(each.collect::<Result<_>>()?);
        let mut best = vec![None; sequences.len()];
        for (&row, &rule) in members.values().iter().zip(by_class.values()) {
            best[row as usize] = rule;
        }
        Ok(best)
    }
}

/// Trained rules, as the patterns of a trie in rank order, and how they vote.
#[derive(Debug, Clone, Copy)]
pub struct RuleList<'a> {
    pub trie: &'a Trie,
    pub classes: &'a [u32],
    pub confidence: &'a [f64],
    /// The density at which a rule matches.
    pub min_density: f64,
    /// How many of the best matching rules vote.
    pub top_k: usize,
}

impl RuleList<'_> {
    /// For each sequence, the classes that got a vote and their summed confidence, best first.
    pub fn vote(&self, sequences: &Sequences, job: &Job) -> Result<Ragged<(u32, f64)>> {
        let (trie, rules) = (self.trie, self.trie.words.len());
        ensure!([self.classes.len(), self.confidence.len()] == [rules; 2], "the rules are damaged");
        job.begin("Classifying", sequences.len());
        let tuples = trie.tuples(sequences)?;
        let scratch = || (Scanner::new(trie, &tuples, self.min_density), Vec::<u32>::new());
        Ragged::build(sequences.len(), job, scratch, |(scanner, matches), index, scores| {
            matches.clear();
            scanner
                .scan(&sequences[index], job, |hit| matches.extend(&trie.patterns_of[hit.word]))?;
            matches.sort_unstable();
            let best = matches.iter().take(self.top_k).map(|&rule| rule as usize);
            tally(best.map(|rule| (self.classes[rule], self.confidence[rule])), scores);
            Ok(())
        })
    }
}

/// Sums the values of each class that has any, and appends the classes from the highest sum down.
/// A tie goes to the class that comes first among the `votes`.
fn tally(votes: impl IntoIterator<Item = (u32, f64)>, scores: &mut Vec<(u32, f64)>) {
    let start = scores.len();
    for (class, value) in votes {
        match scores[start..].iter_mut().find(|score| score.0 == class) {
            Some(score) => score.1 += value,
            None => scores.push((class, value)),
        }
    }
    scores[start..].sort_by(|a, b| b.1.total_cmp(&a.1));
}
