//! How a column's cells are summed up: by value, by bin, or as a normal distribution.

use motifier_table::{Kind, code};

/// The treatment of one column.
#[derive(Debug, Clone, PartialEq)]
pub enum Coding {
    /// A count for each of this many values.
    Nominal(usize),
    /// A count for each bin. A bin runs from above one cut up to and including the next.
    Binned(Vec<f64>),
    /// The weight, mean and summed squared deviation of the known cells.
    Normal,
}

/// Where the codings of a count table come from.
#[derive(Debug, Clone, Copy)]
pub enum Plan<'a> {
    /// The data decide. Numeric columns get at most this many bins or, for `None`, are normal.
    Learn(Option<usize>),
    /// They are those of an earlier table, so that the two can merge.
    Reuse(&'a [Coding]),
}

impl Coding {
    /// Chooses for a column, given the `(cell, weight)` of its known cells.
    ///
    /// A numeric column of zeros and ones says absent or present, and always gets those two bins.
    pub(crate) fn learn(
        kind: Kind,
        bins: Option<usize>,
        cells: impl Iterator<Item = (f64, f64)> + Clone,
    ) -> Self {
        match (kind, bins) {
            (Kind::Nominal(levels), _) => Self::Nominal(levels),
            _ if cells.clone().all(|(cell, _)| cell == 0.0 || cell == 1.0) => Self::binary(),
            (_, Some(bins)) => Self::Binned(equal_frequency_cuts(cells.collect(), bins)),
            (_, None) => Self::Normal,
        }
    }

    /// The two bins of a column of zeros and ones.
    pub(crate) fn binary() -> Self {
        Self::Binned(vec![0.5])
    }

    /// How many numbers the column needs for each class.
    pub fn slots(&self) -> usize {
        match self {
            Self::Nominal(levels) => *levels,
            Self::Binned(cuts) => cuts.len() + 1,
            Self::Normal => 3,
        }
    }

    /// The value or bin that a cell counts for, if it is known and the column is counted.
    #[inline]
    pub(crate) fn slot(&self, cell: f64) -> Option<usize> {
        match self {
            Self::Nominal(levels) => code(cell, *levels),
            Self::Binned(cuts) if !cell.is_nan() => Some(cuts.partition_point(|&cut| cut < cell)),
            _ => None,
        }
    }
}

/// Cuts midway between values, so that each bin takes its share of the weight that is left.
///
/// Equal values share a bin, and where there are bins enough each value has its own.
fn equal_frequency_cuts(mut cells: Vec<(f64, f64)>, bins: usize) -> Vec<f64> {
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let weight = |cells: &[(f64, f64)]| cells.iter().map(|cell| cell.1).sum::<f64>();
    let values: Vec<_> =
        cells.chunk_by(|a, b| a.0 == b.0).map(|equal| (equal[0].0, weight(equal))).collect();
    let (mut cuts, mut left, mut filled) = (Vec::new(), weight(&values), 0.0);
    for (index, pair) in values.windows(2).enumerate() {
        let bins_left = bins.saturating_sub(cuts.len());
        filled += pair[0].1;
        let is_full = filled + pair[1].1 / 2.0 > left / bins_left as f64;
        if bins_left > 1 && (is_full || values.len() - index <= bins_left) {
            let middle = pair[0].0.midpoint(pair[1].0);
            cuts.push(if middle < pair[1].0 { middle } else { pair[0].0 });
            (left, filled) = (left - filled, 0.0);
        }
    }
    cuts
}
