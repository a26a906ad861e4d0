//! Reads a vote: the profiles whose tallies exceed chance by most, or all that exceed it by enough.
//!
//! A *band* is a pair of neighbouring tallies, so that a match on the border of two loses nothing.

use std::ops::Range;

use motifier_runtime::lanes::{Lanes, Words, ones, to_word};

use crate::index::{TALLY_RUN, TALLY_WIDTH};

/// Keeps one or two chance hits in a small profile from leading the vote.
const MIN_VARIANCE: f32 = 30.0;

/// A query of fewer residues, such as a translated read, needs a lower z-score: it has few words to
/// vote with, and its bands cost little to filter.
const SHORT_QUERY: f32 = 100.0;

/// A vote that has saturated exceeds every limit.
const MAX_LIMIT: f32 = 30_000.0;

/// Scores are compared with that of the last top candidate this many at a time.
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

    /// A bit for each of those bands that exceeds `limit` and its neighbours.
    #[inline(always)]
    fn peaks(&self, simd: impl Lanes, first: usize, limit: i16) -> u32 {
        let own = self.bands(simd, first);
        let rising = match first {
            0 => u32::MAX,
            _ => simd.words_above(own, self.bands(simd, first - 1)),
        };
        let falling = !simd.words_above(self.bands(simd, first + 1), own);
        simd.words_above(own, [limit; TALLY_RUN]) & rising & falling
    }

    #[inline(always)]
    fn band(&self, tally: usize) -> i16 {
        self.tallies[tally].saturating_add(self.tallies[tally + 1])
    }
}

/// Finds the bands above a threshold.
#[derive(Debug, Default)]
pub struct PassingBands {
    /// The vote that each profile's bands must exceed.
    limits: Vec<i16>,
}

impl PassingBands {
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
        self.set_limits(counts, &least_z[counts.first..]);
        let limits = &self.limits[..];
        let runs = counts.starts[0] / TALLY_RUN..counts.starts[limits.len()] / TALLY_RUN;
        for (chunk, owners) in counts.owners[runs].chunks(u64::BITS as usize).enumerate() {
            // Few runs pass, so they are noted in a mask, which spares a branch.
            let start = |run: usize| (chunk * u64::BITS as usize + run) * TALLY_RUN;
            let mut passed = 0;
            for (run, &owner) in owners.iter().enumerate() {
                let limit = [limits[owner as usize - counts.first]; TALLY_RUN];
                let above = simd.words_above(counts.bands(simd, start(run)), limit);
                passed |= u64::from(above != 0) << run;
            }
            for run in ones(passed) {
                let profile = owners[run] as usize - counts.first;
                for lane in ones(counts.peaks(simd, start(run), limits[profile]).into()) {
                    let tally = counts.starts[0] + start(run) + lane;
                    visit(owners[run], tally - counts.starts[profile]);
                }
            }
        }
    }

    #[inline(always)]
    fn set_limits(&mut self, counts: &Counts, least_z: &[f32]) {
        let leniency = (0.5 + 0.5 * counts.residues as f32 / SHORT_QUERY).min(1.0);
        self.limits.resize(counts.chance.len(), 0);
        for ((limit, chance), z) in self.limits.iter_mut().zip(counts.chance).zip(least_z) {
            let (mean, deviation) = chance.of_band(counts.residues, 0.0);
            *limit = to_word((mean + leniency * z * deviation - 0.5).clamp(0.0, MAX_LIMIT));
        }
    }
}

/// The profiles with the best votes so far.
#[derive(Debug, Default)]
pub struct TopCandidates {
    count: usize,
    /// The score that a further one must beat.
    least: f32,
    kept: Vec<Ranked>,
    peaks: Vec<i16>,
    scores: Vec<f32>,
}

/// Sorts best first. Ties go to the first profile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ranked {
    /// The score's bits, inverted: positive floats sort as their bits do.
    rank: u32,
    profile: u32,
    tally: u32,
}

impl TopCandidates {
    /// Starts a vote that keeps `count` candidates.
    pub fn restart(&mut self, count: usize) {
        (self.count, self.least) = (count, 0.0);
        self.kept.clear();
    }

    /// The candidates, best first: z-score, profile, and the first tally of its best pair.
    pub fn sorted(&mut self) -> impl Iterator<Item = (f32, u32, usize)> {
        self.kept.sort_unstable();
        self.kept.iter().map(|c| (f32::from_bits(!c.rank), c.profile, c.tally as usize))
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
                    self.kept.push(Ranked {
                        rank: !z.to_bits(),
                        profile: profile as u32,
                        tally: 0,
                    });
                }
                if self.kept.len() > 2 * self.count + 8 {
                    self.trim();
                }
            }
        }
        self.trim();
        for candidate in &mut self.kept {
            if let Some(profile) = (candidate.profile as usize).checked_sub(first) {
                let own = starts[profile] - starts[0];
                let best = (own..).find(|&tally| counts.band(tally) == self.peaks[profile]);
                candidate.tally = best.map_or(0, |tally| tally - own) as u32;
            }
        }
    }

    fn trim(&mut self) {
        if self.kept.len() > self.count {
            self.least = f32::from_bits(!self.kept.select_nth_unstable(self.count).1.rank);
            self.kept.truncate(self.count);
        }
    }
}
