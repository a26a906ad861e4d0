//! The search for every hit above a threshold: the vote, the ungapped filter, banded Viterbi, and
//! then Forward and Backward.
//!
//! Each stage passes on what could still reach the score that is asked of its profile. The vote
//! takes one sequence at a time. The later stages take one profile at a time, with the bands that
//! many sequences gave it, so that its scores stay in the nearest cache.

use std::ops::Range;

use motifier_patterns::{Ragged, Sequences};
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::align::Aligner;
use crate::domains::{Scored, Scorer};
use crate::hmm::{Hmms, UNITS_PER_BIT, log2};
use crate::lanes::{BYTES, Lanes, with_lanes};
use crate::statistics::Overhead;
use crate::ungapped::{self, Runs};
use crate::vote::{Counter, Prefilter};

pub fn tune(name: &str, default: f32) -> f32 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}
static T: std::sync::LazyLock<[f32; 10]> = std::sync::LazyLock::new(|| {
    [
        tune("Z", 3.0),
        tune("ZS", 0.0),
        tune("U", 6.0),
        tune("US", 0.0),
        tune("V", 9.0),
        tune("VS", 0.3),
        tune("R", 16.0),
        tune("UX", 5.0),
        tune("STOP", 9.0),
        0.0,
    ]
});

/// Sequences vote in groups of about this many residues, which threads take in turn.
const GROUP_RESIDUES: usize = 1 << 14;

/// About this many cells are searched at once, which bounds the memory of the voted bands.
const ROUND_CELLS: usize = 1 << 40;

/// With few profiles, each one's sequences are shared out, into about this many tasks in all.
const TASKS: usize = 256;

/// Which diagonals reach the ungapped filter.
#[derive(Debug, Clone, Copy)]
pub enum Filters<'a> {
    Voted(&'a Prefilter<'a>),
    Exhaustive,
    /// Forward scores every pair.
    Off,
}

/// A sequence's match to a profile.
#[derive(Debug, Clone)]
pub struct Hit {
    pub sequence: u32,
    pub profile: u32,
    pub scored: Scored,
}

/// The hits whose Forward score reaches their profile's `least_bits`, by sequence and then profile.
pub fn search(
    hmms: &Hmms,
    filters: Filters,
    sequences: &Sequences,
    least_bits: &[f32],
    job: &Job,
) -> Result<Vec<Hit>> {
    ensure!(least_bits.len() == hmms.len(), "each profile needs a threshold");
    let demands: Vec<Demand> = (hmms.statistics.iter().zip(least_bits))
        .map(|(statistics, &bits)| Demand::new(bits, statistics.viterbi, filters))
        .collect();
    let groups = groups(sequences);
    let per_round = (ROUND_CELLS / GROUP_RESIDUES / hmms.total_columns().max(1))
        .max(2 * rayon::current_num_threads());
    let rounds = groups.len().div_ceil(per_round).max(1);
    job.begin("Searching", 2 * groups.len() * hmms.len());

    let mut hits = Vec::new();
    for round in groups.chunks(groups.len().div_ceil(rounds).max(1)) {
        let least_z: Vec<f32> = demands.iter().map(|demand| demand.z).collect();
        let voted = round.par_iter().map_init(Counter::default, |counter, group| {
            let mut bands = Vec::new();
            if let Filters::Voted(prefilter) = filters {
                for sequence in group.clone() {
                    counter.bands_above(
                        prefilter,
                        &sequences[sequence],
                        &least_z,
                        job,
                        |profile, first| {
                            bands.push((profile, Band { sequence: sequence as u32, first }));
                        },
                    )?;
                }
            }
            let profiles: Vec<u32> = bands.iter().map(|band| band.0).collect();
            job.advance(hmms.len())?;
            Ok((
                group.clone(),
                Ragged::group(&profiles, hmms.len()).map(|index| bands[index as usize].1),
            ))
        });
        let voted: Vec<(Range<usize>, Ragged<Band>)> = voted.collect::<Result<_>>()?;

        let shares: Vec<_> =
            voted.chunks(voted.len().div_ceil(TASKS.div_ceil(hmms.len().max(1)))).collect();
        let tasks = (0..hmms.len() * shares.len()).par_bridge();
        let found = tasks.map_init(Worker::default, |worker, task| {
            let (profile, share) = (task / shares.len(), shares[task % shares.len()]);
            let task = Task { hmms, profile, demand: demands[profile], sequences, job };
            let mut hits = Vec::new();
            for (group, bands) in share {
                with_lanes!(|simd| worker.search(
                    simd,
                    &task,
                    filters,
                    group.clone(),
                    &bands[profile],
                    &mut hits
                ))?;
                job.advance(1)?;
            }
            Ok(hits)
        });
        hits.extend(found.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    hits.sort_unstable_by_key(|hit| (hit.sequence, hit.profile));
    Ok(hits)
}

fn groups(sequences: &Sequences) -> Vec<Range<usize>> {
    let (offsets, mut groups, mut start) = (sequences.offsets(), Vec::new(), 0);
    while start < sequences.len() {
        let end = offsets.partition_point(|&offset| offset < offsets[start] + GROUP_RESIDUES);
        groups.push(start..end.min(sequences.len()));
        start = end;
    }
    groups
}

/// The diagonals from `first` on that fill a vector of bytes.
#[derive(Debug, Clone, Copy)]
struct Band {
    sequence: u32,
    first: i32,
}

/// What each stage asks of a profile's candidates: a vote's z-score, and then scores in bits.
#[derive(Debug, Clone, Copy)]
struct Demand {
    z: f32,
    ungapped: f32,
    viterbi: f32,
    forward: f32,
}

impl Demand {
    /// `chance` is the score that a random sequence's best alignment is likeliest to have.
    fn new(forward: f32, chance: f32, filters: Filters) -> Self {
        let strength = log2(forward.max(20.0) / 20.0);
        let ungapped = match filters {
            Filters::Voted(_) => T[2] + T[3] * strength,
            _ => T[7],
        };
        Self {
            z: T[0] + T[1] * strength,
            ungapped: chance + ungapped,
            viterbi: chance + T[4] + T[5] * (forward - 10.0).max(0.0),
            forward,
        }
    }
}

/// One profile's search.
struct Task<'a> {
    hmms: &'a Hmms<'a>,
    profile: usize,
    demand: Demand,
    sequences: &'a Sequences,
    job: &'a Job,
}

/// One thread's working space.
#[derive(Debug, Default)]
struct Worker {
    /// The diagonals of the current sequence that have passed the ungapped filter.
    diagonals: Vec<isize>,
    aligner: Aligner,
    scorer: Scorer,
    /// The profile that `scorer` holds.
    loaded: Option<usize>,
}

impl Worker {
    #[inline(always)]
    fn search(
        &mut self,
        simd: impl Lanes,
        task: &Task,
        filters: Filters,
        group: Range<usize>,
        bands: &[Band],
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        if T[8] < 1.0 {
            return Ok(());
        }
        match filters {
            Filters::Voted(_) => {
                for bands in bands.chunk_by(|a, b| a.sequence == b.sequence) {
                    let (sequence, firsts) =
                        (bands[0].sequence as usize, bands.iter().map(|band| band.first as isize));
                    if self.passes::<1>(simd, task, &task.sequences[sequence], firsts) {
                        hits.extend(self.score(task, sequence)?);
                    }
                }
            }
            Filters::Exhaustive => {
                for sequence in group {
                    let (residues, columns) =
                        (&task.sequences[sequence], task.hmms.columns[task.profile]);
                    let firsts = (1 - residues.len() as isize..columns as isize).step_by(2 * BYTES);
                    if self.passes::<2>(simd, task, residues, firsts) {
                        hits.extend(self.score(task, sequence)?);
                    }
                }
            }
            Filters::Off => {
                for sequence in group {
                    hits.extend(self.score(task, sequence)?);
                }
            }
        }
        Ok(())
    }

    /// Runs the ungapped filter on the bands that start at `firsts`, and Viterbi on what is left.
    #[inline(always)]
    fn passes<const VECTORS: usize>(
        &mut self,
        simd: impl Lanes,
        task: &Task,
        residues: &[u8],
        firsts: impl Iterator<Item = isize>,
    ) -> bool {
        let profile = task.hmms.profile(task.profile);
        let overhead = Overhead::new(residues.len(), profile.columns);
        let least = (((task.demand.ungapped + overhead.first) * UNITS_PER_BIT) as u8).max(1);
        self.diagonals.clear();
        for first in firsts {
            let runs: Runs<VECTORS> = ungapped::runs(simd, profile, residues, first);
            if runs.best >= least {
                self.diagonals.extend(runs.reaching(least));
            }
        }
        !self.diagonals.is_empty()
            && T[8] >= 2.0
            && self.aligns(task, residues, overhead)
            && T[8] >= 3.0
    }

    /// Whether the alignments around the `diagonals` add up to enough.
    fn aligns(&mut self, task: &Task, residues: &[u8], overhead: Overhead) -> bool {
        let profile = task.hmms.profile(task.profile);
        let reach = T[6] as isize;
        let (mut best, mut gains) = (0f32, 0.0);
        self.diagonals.sort_unstable();
        self.diagonals.chunk_by(|a, b| b - a <= 2 * reach).any(|near| {
            let band = near[0] - reach..=near[near.len() - 1] + reach;
            let bits = f32::from(self.aligner.score(residues, profile, band)) / UNITS_PER_BIT;
            gains += (best.min(bits) - overhead.further).max(0.0);
            best = best.max(bits);
            best + gains - overhead.first >= task.demand.viterbi
        })
    }

    fn score(&mut self, task: &Task, sequence: usize) -> Result<Option<Hit>> {
        let residues = &task.sequences[sequence];
        task.job.check()?;
        if residues.is_empty() || task.sequences.foreign[sequence] {
            return Ok(None);
        }
        if self.loaded.replace(task.profile) != Some(task.profile) {
            self.scorer.load(task.hmms.get(task.profile));
        }
        if self.scorer.forward(residues, residues.len()) < task.demand.forward || T[8] < 4.0 {
            return Ok(None);
        }
        let scored = self.scorer.domains(residues, task.job)?;
        let (sequence, profile) = (sequence as u32, task.profile as u32);
        Ok((!scored.domains.is_empty()).then_some(Hit { sequence, profile, scored }))
    }
}
