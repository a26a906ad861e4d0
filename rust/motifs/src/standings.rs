//! Counts a vote: which profiles' tallies exceed chance by most, and where.
//!
//! A profile stands by its best pair of neighbouring tallies, so that a match that lies on the
//! border of two loses nothing.

use crate::index::{TALLY_RUN, TALLY_WIDTH};
use crate::lanes::Lanes;

/// Keeps one or two chance hits in a small profile from looking significant.
const MIN_VARIANCE: f32 = 30.0;

/// Scores are compared with the weakest leader's this many at a time.
const BATCH: usize = 32;

/// A profile's length, and the vote that one cell of its matrix gets by chance.
#[derive(Debug, Clone, Copy)]
pub struct Chance {
    pub columns: f32,
    pub mean: f32,
    pub variance: f32,
}

/// The tallies of consecutive profiles, for a query of `residues` in a `window`.
#[derive(Debug)]
pub struct Returns<'a> {
    /// The number of the first profile.
    pub first: usize,
    /// Each profile's first tally, and then the last one's end. The first is `tallies[0]`.
    pub starts: &'a [usize],
    pub chance: &'a [Chance],
    /// With one spare at the end.
    pub tallies: &'a [u16],
    pub residues: usize,
    pub window: usize,
}

/// The profiles that lead so far.
#[derive(Debug, Default)]
pub struct Standings {
    count: usize,
    /// The score that a new leader must beat.
    least: f32,
    leaders: Vec<Leader>,
    peaks: Vec<u16>,
    scores: Vec<f32>,
}

/// Sorts best first. Ties go to the first profile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Leader {
    /// The score's bits, inverted: positive floats sort as their bits do.
    rank: u32,
    profile: u32,
    tally: u32,
}

impl Standings {
    /// Starts a vote that keeps `count` leaders.
    pub fn restart(&mut self, count: usize) {
        (self.count, self.least) = (count, 0.0);
        self.leaders.clear();
    }

    /// The leaders, best first: z-score, profile, and the first tally of its best pair.
    pub fn leaders(&mut self) -> impl Iterator<Item = (f32, u32, usize)> {
        self.leaders.sort_unstable();
        self.leaders.iter().map(|l| (f32::from_bits(!l.rank), l.profile, l.tally as usize))
    }

    /// Lets further profiles compete.
    #[inline(always)]
    pub fn add(&mut self, simd: impl Lanes, returns: &Returns) {
        let &Returns { first, starts, chance, tallies, residues, window } = returns;
        // Diagonals further left belong to positions past the end of the query.
        let unused = (window - residues) / TALLY_WIDTH / TALLY_RUN;
        let [left, right] = [tallies, &tallies[1..]].map(|t| t.as_chunks::<TALLY_RUN>().0);
        let runs = |bounds: &[usize]| {
            (bounds[0] - starts[0]) / TALLY_RUN + unused..(bounds[1] - starts[0]) / TALLY_RUN
        };
        self.peaks.resize(chance.len(), 0);
        for (peak, bounds) in self.peaks.iter_mut().zip(starts.windows(2)) {
            let mut pairs = [0; TALLY_RUN];
            for (left, right) in left[runs(bounds)].iter().zip(&right[runs(bounds)]) {
                pairs = simd.max(pairs, simd.add(*left, *right));
            }
            *peak = simd.greatest(pairs);
        }
        self.scores.resize(chance.len(), 0.0);
        for ((z, &peak), chance) in self.scores.iter_mut().zip(&self.peaks).zip(chance) {
            let cells = chance.columns.min(residues as f32) * (2 * TALLY_WIDTH) as f32;
            let deviation = (cells * chance.variance + MIN_VARIANCE).sqrt();
            *z = (f32::from(peak) - cells * chance.mean) / deviation;
        }

        for start in (0..chance.len()).step_by(BATCH) {
            let scores = &self.scores[start..chance.len().min(start + BATCH)];
            if scores.iter().fold(false, |any, &z| any | (z > self.least)) {
                for (profile, &z) in (first + start..).zip(scores).filter(|(_, z)| **z > self.least)
                {
                    self.leaders.push(Leader {
                        rank: !z.to_bits(),
                        profile: profile as u32,
                        tally: 0,
                    });
                }
                if self.leaders.len() > 2 * self.count + 8 {
                    self.trim();
                }
            }
        }
        self.trim();
        for leader in &mut self.leaders {
            if let Some(profile) = (leader.profile as usize).checked_sub(first) {
                let mut pairs = tallies[runs(&starts[profile..]).start * TALLY_RUN..].windows(2);
                let best = pairs.position(|p| p[0].saturating_add(p[1]) == self.peaks[profile]);
                leader.tally = (unused * TALLY_RUN + best.unwrap_or(0)) as u32;
            }
        }
    }

    fn trim(&mut self) {
        if self.leaders.len() > self.count {
            self.least = f32::from_bits(!self.leaders.select_nth_unstable(self.count).1.rank);
            self.leaders.truncate(self.count);
        }
    }
}
