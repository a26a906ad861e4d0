//! SCIS, the classifier by cohesive subsequences of Zhou, Cule and Goethals (2016).
//!
//! A pattern's *cohesion* is its length over the mean shortest window that holds it, and its
//! *interestingness* is support times cohesion. Windows are the costly part, and they only order
//! rules of equal confidence, so they are measured just for the rules that coverage can reach.

use std::cmp::Reverse;

use itertools::Itertools;
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::miner::{Frequent, Settings};
use crate::ragged::Ragged;
use crate::rules::{check_share, cover, rank};
use crate::sequences::Sequences;
use crate::statistics::mine;
use crate::subsequence::{Jumps, Seek, count_holders};
use crate::trie::Trie;

/// A pattern that speaks for a class. Support and cohesion are those within the class.
#[derive(Debug, Clone)]
pub struct Rule {
    pub pattern: Vec<u8>,
    pub class: u32,
    pub support: f64,
    pub confidence: f64,
    pub cohesion: f64,
}

/// What a frequent pattern needs to be a rule.
#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    pub min_interest: f64,
    pub min_rule_confidence: f64,
}

/// Returns the rules that survive coverage, best first, and the default class.
///
/// The gap of `settings` must be unlimited, and its density 0.
pub fn train(
    sequences: &Sequences,
    labels: &[u32],
    settings: &Settings,
    thresholds: Thresholds,
    job: &Job,
) -> Result<(Vec<Rule>, u32)> {
    check_share("min_interest", thresholds.min_interest)?;
    check_share("min_rule_confidence", thresholds.min_rule_confidence)?;
    let members = sequences.members(labels)?;
    let each = mine(sequences, &members, settings, job)?;
    let patterns = each.iter().flat_map(|found| found.patterns.iter()).collect();
    let trie = Trie::new(&patterns, settings.gap, job)?;
    let holders = count_holders(&patterns, &trie, sequences, job)?;
    let holders = Ragged::from_lengths(holders, each.iter().map(|found| found.patterns.len()))?;

    job.begin("Pruning rules", sequences.len());
    let rules = (0..members.len()).into_par_iter().with_max_len(1).map(|class| {
        let own = sequences.take(&members[class]);
        contenders(class as u32, &own, &each[class], &holders[class], thresholds, job)
    });
    let rules = rules.collect::<Result<Vec<_>>>()?.concat();
    let confidence: Vec<f64> = rules.iter().map(|rule| rule.confidence).collect();
    let interest: Vec<f64> = rules.iter().map(|rule| rule.support * rule.cohesion).collect();
    let longest_first = |row: usize| (Reverse(rules[row].pattern.len()), &rules[row].pattern);
    let order: Vec<usize> = rank(&confidence, 0.0, &interest, longest_first, job)?.collect();
    let rule_at = |place: u32| &rules[order[place as usize]];

    let ranked_classes: Vec<u32> = (0..order.len() as u32).map(|at| rule_at(at).class).collect();
    let places = Ragged::group(&ranked_classes, members.len());
    let find_best = |_: &mut (), index: usize, best: &mut Vec<Option<u32>>| {
        let matches = |&&place: &&u32| sequences[index].spell(0, &rule_at(place).pattern).is_some();
        best.push(places[labels[index] as usize].iter().find(matches).copied());
        Ok(())
    };
    let coverage = cover(Ragged::build(sequences.len(), job, || (), find_best)?.values(), labels);
    Ok((coverage.kept.iter().map(|&at| rule_at(at).clone()).collect(), coverage.default_class))
}

/// The rules of a class that match one of its sequences that no more confident rule matches.
fn contenders(
    class: u32,
    sequences: &Ragged<u8>,
    Frequent { patterns, supporters }: &Frequent,
    holders: &[u32],
    thresholds: Thresholds,
    job: &Job,
) -> Result<Vec<Rule>> {
    let share = |(&own, &all): (&u32, &u32)| own as f64 / all as f64;
    let confidence: Vec<f64> = supporters.iter().zip(holders).map(share).collect();
    let order = rank(&confidence, thresholds.min_rule_confidence, &confidence, |_| (), job)?;
    let holds = |sequence: &[u8], pattern: &[u8]| sequence.spell(0, pattern).is_some();

    let (mut rules, mut uncovered) = (Vec::<Rule>::new(), Vec::from_iter(sequences.iter()));
    for (_, tied) in &order.chunk_by(|&row| confidence[row]) {
        if uncovered.is_empty() {
            break;
        }
        let first = rules.len();
        for row in tied {
            job.check()?;
            let (pattern, own) = (&patterns[row], supporters[row] as f64);
            if !uncovered.iter().any(|sequence| holds(sequence, pattern)) {
                continue;
            }
            let windows = sequences.iter().filter_map(|sequence| sequence.window(pattern));
            let mean_window = windows.map(|window| window.0).sum::<usize>() as f64 / own;
            let support = own / sequences.len() as f64;
            let cohesion = pattern.len() as f64 / mean_window;
            if support * cohesion >= thresholds.min_interest {
                let (pattern, confidence) = (pattern.into(), confidence[row]);
                rules.push(Rule { pattern, class, support, confidence, cohesion });
            }
        }
        uncovered.retain(|sequence| !rules[first..].iter().any(|r| holds(sequence, &r.pattern)));
    }
    Ok(rules)
}

/// Trained rules, and how they vote.
#[derive(Debug)]
pub struct RuleList {
    patterns: Ragged<u8>,
    /// Each rule's confidence times its interestingness.
    values: Vec<f64>,
    by_class: Ragged<u32>,
    /// Whether a value is multiplied by the pattern's cohesion in the query: MA, and not HAR.
    by_cohesion: bool,
    /// How many of a class's values, the highest, add up to its score.
    top_k: usize,
}

/// One rule's part in the score of its class.
#[derive(Debug, Clone)]
pub struct Match {
    pub rule: u32,
    pub value: f64,
    /// The pattern's instance in its shortest window.
    pub positions: Vec<usize>,
}

impl RuleList {
    pub fn new(
        patterns: Ragged<u8>,
        (classes, class_count): (&[u32], usize),
        values: Vec<f64>,
        by_cohesion: bool,
        top_k: usize,
    ) -> Result<Self> {
        ensure!(
            [classes.len(), values.len()] == [patterns.len(); 2]
                && classes.iter().all(|&class| (class as usize) < class_count),
            "the rules are damaged"
        );
        let by_class = Ragged::group(classes, class_count);
        Ok(Self { patterns, values, by_class, by_cohesion, top_k })
    }

    /// For each sequence, the classes that got a vote and their scores, best first.
    ///
    /// Nearly all classes get some vote, so those after the `top` ones are added into one.
    pub fn vote(&self, sequences: &Sequences, top: usize, job: &Job) -> Result<Ragged<(u32, f64)>> {
        let letters = sequences.alphabet.size();
        let is_letter = |&code: &u8| (code as usize) < letters;
        ensure!(self.patterns.values().iter().all(is_letter), "the rules are damaged");
        job.begin("Classifying", sequences.len());
        let scratch = || (Jumps::default(), Vec::new());
        Ragged::build(sequences.len(), job, scratch, |(jumps, best), index, scores| {
            jumps.load(sequences, index);
            let classes = (0..).zip(self.by_class.iter()).take_while(|_| job.check().is_ok());
            let sums = classes.filter_map(|(class, rules)| {
                self.find_best(rules, jumps, best);
                Some((class, best.iter().map(|rule| rule.1).reduce(|a, b| a + b)?))
            });
            let start = scores.len();
            scores.extend(sums);
            scores[start..].sort_by(|a, b| b.1.total_cmp(&a.1));
            let rest = scores.drain(scores.len().min(start + top)..);
            let rest = rest.reduce(|(class, sum), (_, score)| (class, sum + score));
            scores.extend(rest);
            Ok(())
        })
    }

    /// The rules that count for one sequence, highest first.
    pub fn matches(&self, sequence: &[u8]) -> Vec<Match> {
        let (mut matches, mut best) = (Vec::new(), Vec::new());
        for rules in self.by_class.iter() {
            self.find_best(rules, sequence, &mut best);
            matches.extend(best.iter().filter_map(|&(rule, value)| {
                let pattern = &self.patterns[rule as usize];
                let positions = pattern.iter().scan(sequence.window(pattern)?.1, |at, &letter| {
                    *at = sequence.past(*at, letter);
                    Some(*at - 1)
                });
                Some(Match { rule, value, positions: positions.collect() })
            }));
        }
        matches.sort_by(|a, b| b.value.total_cmp(&a.value));
        matches
    }

    /// Fills `best` with the matching `rules` of the highest values, and those values.
    fn find_best(&self, rules: &[u32], query: &(impl Seek + ?Sized), best: &mut Vec<(u32, f64)>) {
        best.clear();
        for &rule in rules {
            let (pattern, value) = (&self.patterns[rule as usize], self.values[rule as usize]);
            // Cohesion is at most 1, so it cannot lift a rule into a full list.
            if best.len() == self.top_k && best.last().is_none_or(|least| least.1 >= value) {
                continue;
            }
            let value = if self.by_cohesion {
                query.window(pattern).map(|window| value * pattern.len() as f64 / window.0 as f64)
            } else {
                query.spell(0, pattern).map(|_| value)
            };
            if let Some(value) = value {
                best.insert(best.partition_point(|rule| rule.1 >= value), (rule, value));
                best.truncate(self.top_k);
            }
        }
    }
}
