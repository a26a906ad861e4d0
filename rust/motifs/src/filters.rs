//! The filters between the vote and Forward, which ask whether a pair could reach its threshold.
//!
//! Their margins were chosen on Pfam and TIGRFAMs. Each bit more roughly halves what a filter lets
//! through, and doubles the hits that it loses.

use std::ops::Range;

use crate::align::{Aligner, Band, Bonus, Match};
use crate::domains::Run;
use crate::hmm::{UNITS_PER_BIT, log2};
use crate::lanes::Lanes;
use crate::overlaps::stretches;
use crate::profile::Profile;
use crate::statistics::Overhead;
use crate::ungapped::{self, Runs};

/// How far the filters reach for a hit of `WEAK_BITS`.
#[derive(Debug, Clone, Copy)]
pub struct Margins {
    /// The z-score of a band's vote.
    z: f32,
    /// The bits beyond chance that the ungapped filter asks, and that Viterbi does.
    ungapped: f32,
    viterbi: f32,
    /// The diagonals that are aligned on each side of one that has passed.
    reach: isize,
}

impl Margins {
    pub const EVERY_HIT: Self = Self { z: 3.2, ungapped: 4.0, viterbi: 11.0, reach: 48 };
    /// Most hits that are hard to find are of a relative's profile, and would lose to a rival.
    pub const BEST_HITS: Self = Self { z: 3.75, ungapped: 5.0, viterbi: 12.0, reach: 30 };
    /// An exhaustive search is meant to lose nothing. Its Viterbi is as strict as HMMER's.
    pub const EXHAUSTIVE: Self = Self { z: 0.0, ungapped: 2.5, viterbi: 9.5, reach: 100 };
}

/// The least gathering cut-off that is usual.
const WEAK_BITS: f32 = 22.0;

/// What the vote and the ungapped filter ask more each time that the threshold doubles.
const Z_PER_DOUBLING: f32 = 1.5;
const UNGAPPED_PER_DOUBLING: f32 = 2.5;

/// Viterbi asks for this share of what a threshold has above `WEAK_BITS`. It is small because a
/// band may hold only a part of a long alignment.
const VITERBI_SHARE: f32 = 0.15;

/// A gapped hit has runs on several diagonals, and chance seldom does. So a band's best run needs
/// this many units more, less three quarters of what its second best has beyond `IDLE_SECOND`.
const FULL_SUPPORT: u8 = 40;
const IDLE_SECOND: u8 = 72;

/// What each stage asks of a profile's candidates: a vote's z-score, and then scores in bits.
#[derive(Debug, Clone, Copy)]
pub struct Demand {
    pub z: f32,
    ungapped: f32,
    viterbi: f32,
    reach: isize,
}

impl Demand {
    /// For hits of `forward` bits. A random sequence's best alignment is likeliest to score `chance`.
    pub fn new(forward: f32, chance: f32, margins: Margins) -> Self {
        let Margins { z, ungapped, viterbi, reach } = margins;
        let (doublings, excess) = (log2((forward / WEAK_BITS).max(1.0)), forward - WEAK_BITS);
        let viterbi = (viterbi + VITERBI_SHARE * excess).max(Margins::EXHAUSTIVE.viterbi);
        Self {
            z: z + Z_PER_DOUBLING * doublings,
            ungapped: chance + ungapped + UNGAPPED_PER_DOUBLING * doublings,
            viterbi: chance + viterbi,
            reach,
        }
    }
}

/// What the filters saw of a pair's alignments.
#[derive(Debug, Clone, Default)]
pub struct Sketch {
    /// The sequence's score by those alignments.
    pub bits: f32,
    /// The residues that they match.
    pub stretches: Vec<Range<u32>>,
}

/// One thread's working space, which holds what is known of the latest pair.
#[derive(Debug, Default)]
pub struct Filter {
    /// The diagonals that have passed the ungapped filter.
    diagonals: Vec<isize>,
    aligner: Aligner,
    path: Vec<Match>,
}

impl Filter {
    /// Runs the ungapped filter on the bands that start at `firsts`, and Viterbi on what is left.
    #[inline(always)]
    pub fn passes<const VECTORS: usize>(
        &mut self,
        simd: impl Lanes,
        profile: &Profile,
        demand: Demand,
        (residues, overhead): (&[u8], Overhead),
        firsts: impl Iterator<Item = isize>,
    ) -> bool {
        let (least, mut best) =
            ((((demand.ungapped + overhead.first) * UNITS_PER_BIT) as u8).max(1), 0);
        self.diagonals.clear();
        for first in firsts {
            let runs: Runs<VECTORS> = ungapped::runs(simd, profile, residues, first);
            if runs.best >= least
                && runs.best.saturating_add(support(runs.second()))
                    >= least.saturating_add(FULL_SUPPORT)
            {
                self.diagonals.extend(runs.reaching(least));
                best = best.max(runs.best);
            }
        }
        if self.diagonals.is_empty() {
            return false;
        }
        self.diagonals.sort_unstable();
        f32::from(best) / UNITS_PER_BIT - overhead.first >= demand.viterbi || {
            let scores = bands(&self.diagonals, demand.reach)
                .map(|band| self.aligner.score(residues, profile, band));
            totals(scores, overhead).any(|bits| bits >= demand.viterbi)
        }
    }

    /// Traces the alignments of the pair that has just passed.
    pub fn sketch(&mut self, profile: &Profile, demand: Demand, residues: &[u8]) -> Sketch {
        let (overhead, mut traced) = (Overhead::new(residues.len(), profile.columns), Vec::new());
        for band in bands(&self.diagonals, demand.reach) {
            let score = self.aligner.align(residues, profile, band, Bonus::default());
            self.aligner.trace(residues, profile, &mut self.path);
            traced.push((score, Run::of_path(&self.path)));
        }
        let best = traced.iter().map(|&(score, _)| score).max().unwrap_or(0);
        let counts =
            |score: u16| score == best || f32::from(score) / UNITS_PER_BIT > overhead.further;
        Sketch {
            bits: totals(traced.iter().map(|&(score, _)| score), overhead).last().unwrap_or(0.0),
            stretches: traced
                .iter()
                .filter(|(score, _)| counts(*score))
                .flat_map(|(_, runs)| stretches(runs))
                .collect(),
        }
    }
}

/// What the second best diagonal of a band adds to the best.
#[inline(always)]
fn support(second: u8) -> u8 {
    (u16::from(second.saturating_sub(IDLE_SECOND)) * 3 / 4) as u8
}

/// The bands around some diagonals, which are in order.
fn bands(diagonals: &[isize], reach: isize) -> impl Iterator<Item = Band> {
    diagonals
        .chunk_by(move |a, b| b - a <= 2 * reach)
        .map(move |near| near[0] - reach..=near[near.len() - 1] + reach)
}

/// A sequence's score in bits, as the scores of its alignments come in.
fn totals(scores: impl Iterator<Item = u16>, overhead: Overhead) -> impl Iterator<Item = f32> {
    scores.scan((0f32, 0.0), move |(best, gains), score| {
        let bits = f32::from(score) / UNITS_PER_BIT;
        *gains += (best.min(bits) - overhead.further).max(0.0);
        *best = best.max(bits);
        Some(*best + *gains - overhead.first)
    })
}
