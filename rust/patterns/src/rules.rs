//! What rule classifiers share: ranking, pruning by coverage, and the vote.
//!
//! None of it knows what a rule matches on: a rule is only a number.

use motifier_runtime::{Result, ensure};
use rayon::prelude::*;

/// Checks a setting that is a share.
pub fn check_share(name: &str, share: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&share), "{name} must be from 0 to 1; got {share}");
    Ok(())
}

/// The rules with at least `min_confidence`, best first: by confidence, then by `strength`, then
/// by the least `tie_break`, and last in their given order.
pub fn rank<K: Ord>(
    confidence: &[f64],
    min_confidence: f64,
    strength: &[f64],
    tie_break: impl Fn(usize) -> K + Sync,
) -> Vec<u32> {
    let confident = |&rule: &u32| confidence[rule as usize] >= min_confidence;
    let mut order: Vec<u32> = (0..confidence.len() as u32).filter(confident).collect();
    order.par_sort_by(|&a, &b| {
        let (a, b) = (a as usize, b as usize);
        (confidence[b].total_cmp(&confidence[a]))
            .then(strength[b].total_cmp(&strength[a]))
            .then_with(|| tie_break(a).cmp(&tie_break(b)))
    });
    order
}

/// The outcome of pruning by coverage.
#[derive(Debug, PartialEq, Eq)]
pub struct Coverage {
    /// The rules that stay, in ascending order.
    pub kept: Vec<u32>,
    /// The class with the most uncovered records; on a tie the largest, and then the first.
    pub default_class: u32,
}

/// Keeps each rule that covers a still uncovered record of its own class.
///
/// A rule covers only records of its class, so the rules that stay are just those that are some
/// record's best. `best` holds that rule for each record, if any rule of its class matches it.
pub fn cover(best: &[Option<u32>], labels: &[u32]) -> Coverage {
    let mut kept: Vec<u32> = best.iter().flatten().copied().collect();
    kept.sort_unstable();
    kept.dedup();

    let mut tally = vec![(0, 0); labels.iter().max().map_or(1, |&last| last as usize + 1)];
    for (&label, rule) in labels.iter().zip(best) {
        tally[label as usize].0 += usize::from(rule.is_none());
        tally[label as usize].1 += 1;
    }
    let default_class = (0..tally.len()).rev().max_by_key(|&class| tally[class]).unwrap_or(0);
    Coverage { kept, default_class: default_class as u32 }
}

/// Sums the values of each class that has any, and appends the classes from the highest sum down.
/// A tie goes to the class that comes first among the `ballots`.
pub fn tally(ballots: impl IntoIterator<Item = (u32, f64)>, scores: &mut Vec<(u32, f64)>) {
    let start = scores.len();
    for (class, value) in ballots {
        match scores[start..].iter_mut().find(|score| score.0 == class) {
            Some(score) => score.1 += value,
            None => scores.push((class, value)),
        }
    }
    scores[start..].sort_by(|a, b| b.1.total_cmp(&a.1));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_class_is_the_largest_of_the_least_covered() {
        let best = [None, Some(4), None, Some(2), Some(4)];
        let coverage = cover(&best, &[0, 1, 1, 2, 1]);
        assert_eq!(coverage, Coverage { kept: vec![2, 4], default_class: 1 });
    }
}
