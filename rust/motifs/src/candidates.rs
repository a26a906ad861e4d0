//! Reads a vote: the profiles whose tallies exceed chance by most, or all that exceed it by enough.
//!
//! A *band* is a pair of neighbouring tallies, so that a match on the border of two loses nothing.

use std::ops::Range;

use crate::index::{TALLY_RUN, TALLY_WIDTH};
use crate::lanes::{Lanes, Words};

/// Keeps one or two chance hits in a small profile from leading the vote.
const MIN_VARIANCE: f32 = 30.0;

/// A query of fewer residues, such as a translated read, needs a lower z-score: it has few words to
/// vote with, and its bands cost little to filter.
const SHORT_QUERY: f32 = 100.0;

/// Scores are compared with the weakest leader's this many at a time.
const BATCH: usize = 32;

/// A profile's length, and the vote that one cell of its matrix gets by chance.
#[derive(Debug, Clone, Copy)]
pub struct Chance {
    pub columns: f32,
    pub mean: f32,
    pub variance: f32,
}

impl Chance {
    /// The mean and the standard deviation of a band's vote.
    #[inline(always)]
    fn of_band(&self, residues: usize, least_variance: f32) -> (f32, f32) {
        let cells = self.columns.min(residues as f32) * (2 * TALLY_WIDTH) as f32;
        (cells * self.mean, (cells * self.variance + least_variance).sqrt())
    }
}

/// The tallies of consecutive profiles, for a query of `residues` in a `window`.
#[derive(Debug)]
pub struct Counts<'a> {
    /// The number of the first profile.
    pub first: usize,
    /// Each profile's first tally, and then the last one's end. The first is `tallies[0]`.
    pub starts: &'a [usize],
    pub chance: &'a [Chance],
    /// The profile of each run of tallies in the whole model.
    pub owners: &'a [u32],
    /// With two spare ones at the end.
    pub tallies: &'a [i16],
    pub residues: usize,
    pub window: usize,
}

impl Counts<'_> {
    /// The runs of a profile's tallies that can have votes, given the bounds of all its tallies.
    #[inline(always)]
    fn runs(&self, bounds: &[usize]) -> Range<usize> {
        // Diagonals further left belong to positions past the end of the query.
        let unused = (self.window - self.residues) / TALLY_WIDTH / TALLY_RUN;
        (bounds[0] - self.starts[0]) / TALLY_RUN + unused..(bounds[1] - self.starts[0]) / TALLY_RUN
    }

    /// The votes of the bands that start at a tally and at the next ones.
    #[inline(always)]
    fn bands(&self, simd: impl Lanes, first: usize) -> Words {
        let tallies = &self.tallies[first..][..TALLY_RUN + 1];
        simd.add_words(tallies.as_chunks().0[0], tallies[1..].as_chunks().0[0])
    }

    #[inline(always)]
    fn band(&self, tally: usize) -> i16 {
        self.tallies[tally].saturating_add(self.tallies[tally + 1])
    }
}

/// Finds the bands above a threshold.
#[derive(Debug, Default)]
pub struct Threshold {
    limits: Vec<i16>,
    /// The runs that have a band above their limit, with a bit for each such band.
    passed: Vec<(u32, u32)>,
}

impl Threshold {
    /// Shows `visit` each band that beats its neighbours and its profile's `least_z`: the profile,
    /// and the first of its two tallies.
    #[inline(always)]
    pub fn find(
        &mut self,
        simd: impl Lanes,
        counts: &Counts,
        least_z: &[f32],
        visit: &mut impl FnMut(u32, usize),
    ) {
        let leniency = (0.5 + 0.5 * counts.residues as f32 / SHORT_QUERY).min(1.0);
        self.limits.resize(counts.chance.len(), 0);
        for ((limit, chance), z) in
            self.limits.iter_mut().zip(counts.chance).zip(&least_z[counts.first..])
        {
            let (mean, deviation) = chance.of_band(counts.residues, 0.0);
            // Adding a power of two leaves the whole part in the lowest bits, which vectorises.
            *limit = ((mean + leniency * z * deviation - 0.5).clamp(0.0, 30_000.0) + 8_388_608.0)
                .to_bits() as i16;
        }

        // Few runs pass, so each is written and few are kept, which spares a branch.
        let (first_run, limits) = (counts.starts[0] / TALLY_RUN, &self.limits[..]);
        let owners = &counts.owners[first_run..counts.starts[limits.len()] / TALLY_RUN];
        self.passed.resize(owners.len(), (0, 0));
        let (passed, mut count) = (&mut self.passed[..], 0);
        for (run, &owner) in owners.iter().enumerate() {
            let limit = [limits[owner as usize - counts.first]; TALLY_RUN];
            let lanes = simd.words_above(counts.bands(simd, run * TALLY_RUN), limit);
            passed[count] = (run as u32, lanes);
            count += usize::from(lanes != 0);
        }
        for &(run, lanes) in &passed[..count] {
            let (start, owner) = (run as usize * TALLY_RUN, owners[run as usize]);
            let [before, own, after] = [start.max(1) - 1, start, start + 1].map(
                #[inline(always)]
                |tally| counts.bands(simd, tally),
            );
            let rising = if start == 0 { u32::MAX } else { simd.words_above(own, before) };
            let mut peaks = lanes & rising & !simd.words_above(after, own);
            while peaks != 0 {
                let tally = counts.starts[0] + start + peaks.trailing_zeros() as usize;
                visit(owner, tally - counts.starts[owner as usize - counts.first]);
                peaks &= peaks - 1;
            }
        }
    }
}

/// The profiles that lead so far.
#[derive(Debug, Default)]
pub struct TopCandidates {
    count: usize,
    /// The score that a new leader must beat.
    least: f32,
    leaders: Vec<Leader>,
    peaks: Vec<i16>,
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

impl TopCandidates {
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
    pub fn add(&mut self, simd: impl Lanes, counts: &Counts) {
        let &Counts { first, starts, chance, residues, .. } = counts;
        self.peaks.resize(chance.len(), 0);
        for (peak, bounds) in self.peaks.iter_mut().zip(starts.windows(2)) {
            let mut best = [0; TALLY_RUN];
            for run in counts.runs(bounds) {
                best = simd.max_words(best, counts.bands(simd, run * TALLY_RUN));
            }
            *peak = simd.greatest_word(best);
        }
        self.scores.resize(chance.len(), 0.0);
        for ((z, &peak), chance) in self.scores.iter_mut().zip(&self.peaks).zip(chance) {
            let (mean, deviation) = chance.of_band(residues, MIN_VARIANCE);
            *z = (f32::from(peak) - mean) / deviation;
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
                let own = starts[profile] - starts[0];
                let best = (own..).find(|&tally| counts.band(tally) == self.peaks[profile]);
                leader.tally = best.map_or(0, |tally| tally - own) as u32;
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
