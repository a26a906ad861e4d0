//! The residues allowed between a pattern's letters, and the tuples of positions that result.

use std::ops::Range;

use motifier_runtime::{Result, ensure};

use crate::sequences::MAX_LENGTH;

/// The most entries in the table of [`Tuples`].
const MAX_TABLE: usize = 1 << 26;

/// From `min` to `max` residues, inclusive, lie between neighbouring letters of an instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gap {
    min: usize,
    max: usize,
}

impl Gap {
    pub fn new(min: i64, max: i64) -> Result<Self> {
        ensure!(
            0 <= min && min <= max && max <= MAX_LENGTH as i64,
            "gap must be MIN:MAX with 0 <= MIN <= MAX <= {MAX_LENGTH}; got {min}:{max}"
        );
        Ok(Self { min: min as usize, max: max as usize })
    }

    /// How many gap sizes are allowed: W in the paper.
    pub fn width(self) -> usize {
        self.max - self.min + 1
    }

    /// Where the next letter may lie, if this one is at `position` and the sequence stops at `end`.
    #[inline(always)]
    pub fn after(self, position: usize, end: usize) -> Range<usize> {
        end.min(position + self.min + 1)..end.min(position + self.max + 2)
    }

    /// Where the previous letter may lie, if this one is at `position`.
    #[inline(always)]
    pub fn before(self, position: usize) -> Range<usize> {
        position.saturating_sub(self.max + 1)..position.saturating_sub(self.min)
    }

    /// Whether the upper bound never matters in a sequence of `residues`.
    pub fn is_unlimited(self, residues: usize) -> bool {
        self.max + 2 >= residues
    }

    /// The most letters of a pattern that a sequence of `residues` can hold.
    pub fn longest_pattern(self, residues: usize) -> usize {
        residues.div_ceil(self.min + 1)
    }

    /// The PROSITE element for this gap, with its dashes.
    pub fn prosite(self) -> String {
        match (self.min, self.max) {
            (0, 0) => "-".into(),
            (1, 1) => "-x-".into(),
            (min, max) if min == max => format!("-x({min})-"),
            (min, max) => format!("-x({min},{max})-"),
        }
    }
}

/// Counts gap-valid tuples of positions, the denominator of density: N in the paper.
///
/// Counts are floats, since they pass 2^64 for long patterns. They are exact up to 2^53.
#[derive(Debug)]
pub struct Tuples {
    gap: Gap,
    /// For each pattern length from 1, the counts in sequences too short for the closed form,
    /// starting at the longest sequence that holds no tuple.
    short: Vec<Vec<f64>>,
    /// W^(length - 1) for each pattern length from 1.
    layouts: Vec<f64>,
}

impl Tuples {
    /// Prepares for patterns of up to `max_length` letters in sequences of up to `longest`.
    pub fn new(gap: Gap, max_length: usize, longest: usize) -> Result<Self> {
        let mut tuples = Self { gap, short: vec![Vec::new()], layouts: vec![1.0] };
        let mut entries = 0;
        for length in 2..=max_length.min(gap.longest_pattern(longest)) {
            let sizes =
                (length - 1) * (gap.min + 1)..(longest + 1).min((length - 1) * (gap.max + 1));
            entries += sizes.len();
            let mut count = 0.0;
            let counts = sizes.take(MAX_TABLE).map(|residues| {
                // Add the tuples that end on the last residue.
                let previous = gap.before(residues - 1);
                count += tuples.count(previous.end, length - 1);
                count -= tuples.count(previous.start, length - 1);
                count
            });
            let counts = counts.collect();
            tuples.short.push(counts);
            tuples.layouts.push(tuples.layouts[length - 2] * gap.width() as f64);
            ensure!(
                entries <= MAX_TABLE && tuples.count(longest, length).is_finite(),
                "patterns of {length} letters have too many instances to count: \
                 lower max_length or narrow the gap"
            );
        }
        Ok(tuples)
    }

    /// The tuples of `length` positions in a sequence of `residues`.
    #[inline]
    pub fn count(&self, residues: usize, length: usize) -> f64 {
        let Gap { min, max } = self.gap;
        let steps = length - 1;
        if residues <= steps * (min + 1) {
            0.0
        } else if residues < steps * (max + 1) {
            self.short[steps][residues - steps * (min + 1)]
        } else {
            (residues as f64 - (steps * (min + max + 2)) as f64 / 2.0) * self.layouts[steps]
        }
    }

    /// The fewest instances with which a sequence supports a pattern; infinite if it cannot.
    pub fn needed(&self, residues: usize, length: usize, min_density: f64) -> f64 {
        let tuples = self.count(residues, length);
        // The product may round either way, so the definition itself picks among its neighbours.
        let near = (min_density * tuples).ceil();
        let enough =
            |&count: &f64| (1.0..=tuples).contains(&count) && count / tuples >= min_density;
        let above = (near + 1.0).max(near.next_up());
        [near - 1.0, near, above].into_iter().find(enough).unwrap_or(f64::INFINITY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enumerate(gap: Gap, positions: Range<usize>, residues: usize, length: usize) -> usize {
        match length {
            1 => positions.len(),
            _ => positions
                .map(|p| enumerate(gap, gap.after(p, residues), residues, length - 1))
                .sum(),
        }
    }

    #[test]
    fn tuple_counts_equal_enumeration() {
        for (min, max) in [(0, 0), (0, 1), (2, 2), (1, 4), (0, 50)] {
            let gap = Gap::new(min, max).unwrap();
            let tuples = Tuples::new(gap, 5, 22).unwrap();
            for (residues, length) in (0..=22).flat_map(|n| (1..=5).map(move |l| (n, l))) {
                let expected = enumerate(gap, 0..residues, residues, length);
                assert_eq!(tuples.count(residues, length), expected as f64);
            }
        }
    }
}
