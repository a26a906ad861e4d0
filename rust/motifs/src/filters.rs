//! The filters between the vote and Forward, which ask whether a pair could reach its threshold.
//!
//! Their margins were chosen on Pfam and TIGRFAMs. Each bit more roughly halves what a filter lets
//! through, and doubles the hits that it loses.

use std::iter::once;
use std::ops::Range;

use motifier_runtime::lanes::Lanes;

use crate::align::{Aligner, Band, Bonus, Match};
use crate::domains::Run;
use crate::hmm::{Hmm, Hmms, UNITS_PER_BIT, log2};
use crate::overlaps::stretches;
use crate::profile::Profile;
use crate::statistics::{Overhead, Statistics};
use crate::ungapped::{self, Checked, Runs};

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
    /// The most bits of the bias filter that count against Viterbi. A band holds one alignment, and
    /// a repeat such as collagen beats its bias only with many.
    viterbi_bias: f32,
}

impl Margins {
    pub const EVERY_HIT: Self =
        Self { z: 3.2, ungapped: 4.0, viterbi: 11.0, reach: 48, viterbi_bias: 18.0 };
    /// Most hits that are hard to find are of a relative's profile, and would lose to a rival.
    pub const BEST_HITS: Self =
        Self { z: 3.75, ungapped: 5.0, viterbi: 12.0, reach: 30, viterbi_bias: 18.0 };
    /// An exhaustive search is meant to lose nothing.
    pub const EXHAUSTIVE: Self =
        Self { z: 0.0, ungapped: 2.5, viterbi: LEAST_VITERBI, reach: 100, viterbi_bias: 0.0 };
}

/// What the screen asks of a vote, and of Viterbi. Stricter ones lose the calls of remote members.
const SCREEN_Z: f32 = 5.0;
const SCREEN_EVALUE: f32 = 0.1;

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

/// HMMER asks that Forward's score, less the bias filter's, be as unlikely as this by chance.
pub const FORWARD_PVALUE: f64 = 1e-5;

/// The bits beyond chance that HMMER asks of Viterbi.
const LEAST_VITERBI: f32 = 9.5;

/// HMMER asks as many on top of the bias filter's. A band gets by with these, as it may hold only a
/// part of an alignment.
const UNBIASED_VITERBI: f32 = 5.0;

/// What each stage asks of a profile's candidates: a vote's z-score, and then scores in bits.
#[derive(Debug, Clone, Copy)]
pub struct Thresholds {
    pub z: f32,
    ungapped: f32,
    viterbi: f32,
    forward: f32,
    /// What Viterbi and Forward need on top of the bias filter's score.
    unbiased_viterbi: f32,
    unbiased_forward: f32,
    margins: Margins,
}

impl Thresholds {
    /// For hits of `forward` bits.
    pub fn new(forward: f32, statistics: Statistics, margins: Margins) -> Self {
        let Margins { z, ungapped, viterbi, .. } = margins;
        let chance = statistics.viterbi;
        let doublings = log2((forward / WEAK_BITS).max(1.0));
        let viterbi = viterbi + VITERBI_SHARE * (forward - WEAK_BITS);
        Self {
            z: z + Z_PER_DOUBLING * doublings,
            ungapped: chance + ungapped + UNGAPPED_PER_DOUBLING * doublings,
            viterbi: chance + viterbi.max(LEAST_VITERBI),
            forward,
            unbiased_viterbi: chance + UNBIASED_VITERBI,
            unbiased_forward: forward.min(statistics.forward_bits(FORWARD_PVALUE as f32)),
            margins,
        }
    }

    /// For the [screen](crate::screen) of a model with so many profiles.
    pub fn screening(statistics: Statistics, profiles: usize) -> Self {
        let viterbi = log2(profiles as f32 / SCREEN_EVALUE);
        Self::new(WEAK_BITS, statistics, Margins { z: SCREEN_Z, viterbi, ..Margins::BEST_HITS })
    }
}

/// A sequence, with its part of every alignment's overhead.
#[derive(Debug, Clone, Copy)]
pub struct Target<'a> {
    pub residues: Checked<'a>,
    overhead: Overhead,
}

impl<'a> Target<'a> {
    pub fn new(residues: &'a [u8]) -> Self {
        Self { residues: Checked::new(residues), overhead: Overhead::of_sequence(residues.len()) }
    }
}

/// What Viterbi saw of a pair's alignments.
#[derive(Debug, Clone, Default)]
pub struct Traced {
    /// The sequence's score by those alignments.
    pub bits: f32,
    /// The residues that they match.
    pub stretches: Vec<Range<u32>>,
}

/// One thread's working space, which holds what is known of the latest pair.
#[derive(Debug, Default)]
pub struct Space {
    /// The diagonals that have passed the ungapped filter.
    diagonals: Vec<isize>,
    aligner: Aligner,
    path: Vec<Match>,
}

/// The filters of one profile.
#[derive(Debug)]
pub struct Filter<'a> {
    hmm: Hmm<'a>,
    profile: &'a Profile,
    thresholds: Thresholds,
    overhead: Overhead,
    space: &'a mut Space,
}

impl<'a> Filter<'a> {
    pub fn new(
        hmms: &Hmms<'a>,
        number: usize,
        thresholds: Thresholds,
        space: &'a mut Space,
    ) -> Self {
        let (hmm, profile) = (hmms.get(number), hmms.profile(number));
        Self { hmm, profile, thresholds, overhead: Overhead::of_model(profile.columns), space }
    }

    /// Filters the bands that start at `firsts`. If the target passes, gives the Forward score that
    /// it needs.
    #[inline(always)]
    pub fn check<const VECTORS: usize>(
        &mut self,
        simd: impl Lanes,
        target: Target,
        firsts: impl Iterator<Item = isize>,
    ) -> Option<f32> {
        let overhead = self.overhead + target.overhead;
        let least = (((self.thresholds.ungapped + overhead.first) * UNITS_PER_BIT) as u8).max(1);
        let mut best = 0;
        self.space.diagonals.clear();
        for first in firsts {
            let runs: Runs<VECTORS> = ungapped::runs(simd, self.profile, target.residues, first);
            if runs.best >= least
                && runs.best.saturating_add(support(runs.second()))
                    >= least.saturating_add(FULL_SUPPORT)
            {
                self.space.diagonals.extend(runs.reaching(least));
                best = best.max(runs.best);
            }
        }
        if best == 0 { None } else { self.check_gapped(&target.residues, overhead, best) }
    }

    /// Viterbi and the bias filter. No band is aligned once the `best_run` or an earlier one suffices.
    fn check_gapped(&mut self, residues: &[u8], overhead: Overhead, best_run: u8) -> Option<f32> {
        let Self { hmm, profile, thresholds, .. } = *self;
        let Space { diagonals, aligner, .. } = self.space;
        diagonals.sort_unstable();
        let aligned = bands(diagonals, thresholds.margins.reach)
            .map(|band| aligner.score(residues, profile, band));
        let ungapped = f32::from(best_run) / UNITS_PER_BIT - overhead.first;
        let mut rising = once(ungapped).chain(totals(aligned, overhead));

        let reached = rising.find(|&bits| bits >= thresholds.viterbi)?;
        let bias = profile.bias(hmm).bits(residues);
        let least = thresholds.unbiased_viterbi + bias.min(thresholds.margins.viterbi_bias);
        once(reached).chain(rising).find(|&bits| bits >= least)?;
        if bias > WEAK_BITS && self.has_unbiased_alignment(residues, overhead) {
            return Some(thresholds.forward);
        }
        Some(thresholds.forward.max(thresholds.unbiased_forward + bias))
    }

    /// Whether an alignment clearly beats the bias of its own residues. HMMER does not ask, and loses
    /// plain domains to a long repeat elsewhere in their protein.
    fn has_unbiased_alignment(&mut self, residues: &[u8], overhead: Overhead) -> bool {
        let Space { diagonals, aligner, .. } = self.space;
        bands(diagonals, self.thresholds.margins.reach).any(|band| {
            let bits = f32::from(aligner.score(residues, self.profile, band)) / UNITS_PER_BIT;
            let bias = self.profile.bias(self.hmm).bits(&residues[aligner.positions()]);
            bits - overhead.first - bias >= WEAK_BITS
        })
    }

    /// Traces the alignments of the sequence that has just passed.
    pub fn trace(&mut self, target: Target) -> Traced {
        let Space { diagonals, aligner, path } = self.space;
        let overhead = self.overhead + target.overhead;
        let mut traced = Vec::new();
        for band in bands(diagonals, self.thresholds.margins.reach) {
            let score = aligner.align(&target.residues, self.profile, band, Bonus::default());
            aligner.trace(&target.residues, self.profile, path);
            traced.push((score, Run::of_path(path)));
        }
        let scores = traced.iter().map(|&(score, _)| score);
        let best = scores.clone().max().unwrap_or(0);
        let counts =
            |score: u16| score == best || f32::from(score) / UNITS_PER_BIT > overhead.further;
        let counted = traced.iter().filter(|(score, _)| counts(*score));
        Traced {
            bits: totals(scores, overhead).last().unwrap_or(0.0),
            stretches: counted.flat_map(|(_, runs)| stretches(runs)).collect(),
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
