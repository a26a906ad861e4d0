//! What rule classifiers share: ranking, and pruning by coverage.
//!
//! None of it knows what a rule matches on: a rule is only a number.

use itertools::Itertools;
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

/// Rules are sorted in runs of this many, between which Ctrl-C is noticed.
const RUN: usize = 1 << 16;

/// Checks a setting that is a share.
pub fn check_share(name: &str, share: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&share), "{name} must be from 0 to 1; got {share}");
    Ok(())
}

/// The rules with at least `min_confidence`, best first: by confidence, then by `strength`, then
/// by the least `tie_break`, and last in their given order.
///
/// The sorted runs are merged on demand, since coverage seldom reaches the last rules.
pub fn rank<K: Ord>(
    confidence: &[f64],
    min_confidence: f64,
    strength: &[f64],
    tie_break: impl Fn(usize) -> K + Sync,
    job: &Job,
) -> Result<impl Iterator<Item = usize>> {
    let order = move |&a: &usize, &b: &usize| {
        (confidence[b].total_cmp(&confidence[a]))
            .then_with(|| strength[b].total_cmp(&strength[a]))
            .then_with(|| (tie_break(a), a).cmp(&(tie_break(b), b)))
    };
    let runs = (0..confidence.len()).into_par_iter().chunks(RUN).map(|mut run| {
        run.retain(|&rule| confidence[rule] >= min_confidence);
        run.sort_unstable_by(&order);
        job.check().map(|()| run)
    });
    let runs: Vec<Vec<usize>> = runs.collect::<Result<_>>()?;
    Ok(runs.into_iter().kmerge_by(move |a, b| order(a, b).is_lt()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranking_in_runs_equals_one_stable_sort() {
        let share = |step: usize| (0..3 * RUN).map(move |i| (i * step % 11) as f64 / 10.0);
        let (confidence, strength) = (Vec::from_iter(share(3)), Vec::from_iter(share(7).rev()));
        let mut expected = Vec::from_iter((0..3 * RUN).filter(|&i| confidence[i] >= 0.5));
        expected.sort_by_key(|&i| (!confidence[i].to_bits(), !strength[i].to_bits(), i % 4));
        let job = &Job::default();
        assert!(rank(&confidence, 0.5, &strength, |i| i % 4, job).unwrap().eq(expected));
    }

    #[test]
    fn the_default_class_is_the_largest_of_the_least_covered() {
        let best = [None, Some(4), None, Some(2), Some(4)];
        let coverage = cover(&best, &[0, 1, 1, 2, 1]);
        assert_eq!(coverage, Coverage { kept: vec![2, 4], default_class: 1 });
    }
}
