//! Which of two groups a query sides with, in the columns where the groups differ.
//!
//! A group's nearest members are piled up along the query, and each column counts those that agree
//! with it. Being nearest says little when classes differ less than their members do, and favours
//! the larger class. A column in which one pile agrees and the other does not has neither fault.

use std::sync::LazyLock;

use crate::pair::{Column, Pair};

/// The most members in a pile.
pub const DEPTH: usize = 8;

/// The share of a pile that agrees has a Beta prior with this for both parameters: most columns
/// are all for the query or all against.
const UNANIMITY: f64 = 0.15;

/// The prior chance that two groups differ in a column.
const DIFFERING: f64 = 0.02;

/// What a few stray differences add up to. Purity is near 0 unless there is more than this.
const STRAY_LOG_ODDS: f32 = 0.3;

/// How many members of a pile have a column, and how many of those agree with the query.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Count {
    present: u8,
    agreeing: u8,
}

/// A group's members along the stretch of the query that the nearest of them spans.
#[derive(Debug)]
pub struct Pile<'a> {
    nearest: &'a Pair,
    counts: Vec<Count>,
}

/// How far a query sides with one pile against another. The first two measures are sums over
/// columns, scaled by the root of their own noise.
#[derive(Debug, Clone, Copy, Default)]
pub struct Contrast {
    /// From the columns in which the groups differ as wholes.
    pub fixed: f32,
    /// From the residues that the nearest member shares with the query, and the other group lacks.
    pub shared: f32,
    /// From −1 to 1: how much of what tells the groups apart is on one side. A member of either is
    /// near an end, and a relative of both near 0.
    pub purity: f32,
}

impl<'a> Pile<'a> {
    /// Piles up to [`DEPTH`] `pairs`, of which `nearest` is one.
    pub fn new(nearest: &'a Pair, pairs: impl Iterator<Item = &'a Pair>) -> Self {
        let mut counts = vec![Count::default(); nearest.columns.len()];
        for pair in pairs.take(DEPTH) {
            let first = pair.first.max(nearest.first);
            let columns = pair.columns.get(first - pair.first..).unwrap_or_default();
            for (count, &column) in counts.iter_mut().skip(first - nearest.first).zip(columns) {
                count.present += u8::from(column != Column::Absent);
                count.agreeing += u8::from(column == Column::Agrees);
            }
        }
        Self { nearest, counts }
    }

    fn columns(&self, first: usize) -> impl Iterator<Item = (Column, Count)> {
        let skipped = (first - self.nearest.first).min(self.counts.len());
        self.nearest.columns[skipped..].iter().copied().zip(self.counts[skipped..].iter().copied())
    }

    /// The query's support for this pile against a `rival`. Each column's position and log-odds
    /// go to `visit`.
    pub fn against(&self, rival: &Self, mut visit: impl FnMut(usize, f32)) -> Contrast {
        let first = self.nearest.first.max(rival.nearest.first);
        let odds = &*LOG_ODDS;
        let mut fixed = 0.0;
        let mut fixed_noise = 0.0;
        let mut shared = 0.0;
        let mut shared_noise = 0.0;
        for (position, ((own, a), (other, b))) in
            (first..).zip(self.columns(first).zip(rival.columns(first)))
        {
            // Where all agree with the query, or none does, the groups cannot be told apart.
            let agreeing = a.agreeing + b.agreeing;
            let is_common = (agreeing == a.present + b.present) | (agreeing == 0);
            if is_common || own == Column::Absent || other == Column::Absent {
                continue;
            }
            let log_odds = odds[a.number()][b.number()];
            visit(position, log_odds);
            (fixed, fixed_noise) = (fixed + log_odds, fixed_noise + log_odds.abs());
            let lacking = |count: Count| {
                let share = 1.0 - f32::from(count.agreeing) / f32::from(count.present.max(1));
                share * share
            };
            let side = match (own == Column::Agrees, other == Column::Agrees) {
                (true, false) => lacking(b),
                (false, true) => -lacking(a),
                _ => 0.0,
            };
            (shared, shared_noise) = (shared + side, shared_noise + side.abs());
        }
        Contrast {
            fixed: fixed / f32::sqrt(1.0 + fixed_noise),
            shared: shared / f32::sqrt(1.0 + shared_noise),
            purity: fixed / (STRAY_LOG_ODDS + fixed_noise),
        }
    }
}

const COUNTS: usize = (DEPTH + 1) * (DEPTH + 1);

impl Count {
    fn number(self) -> usize {
        usize::from(self.present) * (DEPTH + 1) + usize::from(self.agreeing)
    }
}

/// For two piles' counts, the log-odds that the query's residue comes from the first.
static LOG_ODDS: LazyLock<Vec<[f32; COUNTS]>> = LazyLock::new(|| {
    let count = |number: usize| (number / (DEPTH + 1), number % (DEPTH + 1));
    let row = |a| std::array::from_fn(|b| log_odds(count(a), count(b)) as f32);
    (0..COUNTS).map(row).collect()
});

/// Averages over two accounts of a column: that the groups share one rate of agreement, or not.
fn log_odds(a: (usize, usize), b: (usize, usize)) -> f64 {
    let rising = |from: f64, steps: usize| (0..steps).map(|i| from + i as f64).product::<f64>();
    let likelihood = |(present, agreeing): (usize, usize)| {
        rising(UNANIMITY, agreeing) * rising(UNANIMITY, present.saturating_sub(agreeing))
            / rising(2.0 * UNANIMITY, present)
    };
    let rate = |(present, agreeing): (usize, usize)| {
        (agreeing as f64 + UNANIMITY) / (present as f64 + 2.0 * UNANIMITY)
    };
    let both = (a.0 + b.0, a.1 + b.1);
    let apart = DIFFERING * likelihood(a) * likelihood(b);
    let together = (1.0 - DIFFERING) * likelihood(both) * rate(both);
    ((together + apart * rate(a)) / (together + apart * rate(b))).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixed_difference_outweighs_many_stray_ones() {
        assert!(log_odds((8, 8), (8, 0)) > 50.0 * log_odds((8, 1), (8, 0)));
        assert!(log_odds((8, 8), (8, 0)) > 50.0 * log_odds((8, 8), (8, 7)));
        assert!((log_odds((3, 2), (8, 1)) + log_odds((8, 1), (3, 2))).abs() < 1e-12);
        assert_eq!(log_odds((5, 2), (5, 2)), 0.0);
    }
}
