//! The search for every hit above a threshold: the vote, the [filters](crate::filters), and then
//! Forward and Backward for the candidates that no [rival](crate::rivals) outdoes.
//!
//! The vote takes one sequence at a time. The later stages take one profile at a time, with the
//! candidates that many sequences gave it, so that its scores stay in the nearest cache.

use std::ops::Range;

use motifier_patterns::{Ragged, Sequences};
use motifier_runtime::lanes::{BYTES, Lanes, with_lanes};
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::domains::{Domain, Scored, Scorer};
pub use crate::filters::FORWARD_PVALUE;
use crate::filters::{Filter, Margins, Space, Target, Thresholds, Traced};
use crate::hmm::Hmms;
use crate::rivals;
use crate::vote::{Counter, Prefilter};

/// Sequences vote in groups of about this many residues, which threads take in turn.
const GROUP_RESIDUES: usize = 1 << 14;

/// About this many cells are searched at once, which bounds the memory of the voted bands.
const ROUND_CELLS: usize = 1 << 40;

/// The profiles take turns on this many groups at a time, whose residues stay in the second cache.
const CACHED_GROUPS: usize = 12;

/// With few profiles, each one's sequences are shared out, into about this many tasks in all.
const TASKS: usize = 256;

/// A thread scores at most this many candidates of a profile before it looks for more work.
const SCORED_AT_ONCE: usize = 32;

/// Which diagonals reach the ungapped filter.
#[derive(Debug, Clone, Copy)]
pub enum Filters<'a> {
    Voted(&'a Prefilter<'a>),
    Exhaustive,
    /// Forward scores every pair.
    Off,
}

/// What counts as a domain. Each list has an entry for each profile.
#[derive(Debug, Clone, Copy)]
pub struct Criteria<'a> {
    /// The Forward score that a sequence needs, before any correction, to be looked at further.
    pub least_bits: &'a [f32],
    /// The final score that a sequence needs, and that a domain does.
    pub cutoffs: &'a [[f32; 2]],
    /// If given, the profiles of one group are rivals for a stretch of a sequence.
    pub groups: Option<&'a [u32]>,
}

/// A sequence's match to a profile.
#[derive(Debug, Clone)]
pub struct Hit {
    pub sequence: u32,
    pub profile: u32,
    pub scored: Scored,
}

impl Hit {
    /// The domains that reach their cut-off.
    pub fn domains(&self, criteria: &Criteria) -> impl Iterator<Item = &Domain> {
        let least = criteria.cutoffs[self.profile as usize][1];
        self.scored.domains.iter().filter(move |domain| domain.bits >= least)
    }
}

/// The diagonals from `first` on that fill a vector of bytes.
#[derive(Debug, Clone, Copy)]
struct Band {
    sequence: u32,
    first: i32,
}

/// Some consecutive sequences, and the bands that their votes gave each profile.
struct Group {
    sequences: Range<usize>,
    bands: Ragged<Band>,
}

/// A pair that has passed the filters.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub sequence: u32,
    pub profile: u32,
    /// The Forward score that it needs.
    least_bits: f32,
    /// Empty unless profiles have rivals.
    pub traced: Traced,
}

/// The hits that reach their cut-off, by sequence and then by profile.
pub fn search<'a>(
    hmms: &Hmms,
    filters: Filters,
    sequences: &'a Sequences,
    criteria: Criteria,
    job: &Job,
) -> Result<Vec<Hit>> {
    let counts = [
        criteria.least_bits.len(),
        criteria.cutoffs.len(),
        criteria.groups.map_or(hmms.len(), <[u32]>::len),
    ];
    ensure!(!hmms.is_empty() && counts == [hmms.len(); 3], "each profile needs its thresholds");
    let margins = match filters {
        Filters::Voted(_) if criteria.groups.is_some() => Margins::BEST_HITS,
        Filters::Voted(_) => Margins::EVERY_HIT,
        Filters::Exhaustive | Filters::Off => Margins::EXHAUSTIVE,
    };
    let thresholds = (hmms.statistics.iter().zip(criteria.least_bits))
        .map(|(&statistics, &bits)| Thresholds::new(bits, statistics, margins))
        .collect();
    let target = |(residues, &foreign): (&'a [u8], &bool)| {
        (!residues.is_empty() && !foreign).then(|| Target::new(residues))
    };
    let targets = sequences.iter().zip(&sequences.foreign).map(target).collect();
    let search = Search { hmms, filters, sequences, targets, criteria, thresholds, job };

    let groups = groups(sequences);
    let per_round =
        (ROUND_CELLS / GROUP_RESIDUES / hmms.total_columns()).max(2 * rayon::current_num_threads());
    let rounds = groups.len().div_ceil(per_round).max(1);
    job.begin("Searching", 2 * groups.len() * hmms.len());
    let mut hits = Vec::new();
    for round in groups.chunks(groups.len().div_ceil(rounds).max(1)) {
        let mut candidates = search.filter(&search.vote(round)?)?;
        candidates.sort_unstable_by_key(|candidate| (candidate.sequence, candidate.profile));
        let (first, mut waiting) = rivals::split(&candidates, &criteria);
        let mut found = search.score(first)?;
        found.sort_unstable_by_key(|hit| hit.sequence);
        rivals::drop_outdone(&mut waiting, &found, &criteria);
        hits.extend(found);
        hits.extend(search.score(waiting)?);
    }
    hits.sort_unstable_by_key(|hit| (hit.sequence, hit.profile));
    Ok(hits)
}

fn groups(sequences: &Sequences) -> Vec<Range<usize>> {
    let offsets = sequences.offsets();
    let mut groups = Vec::new();
    let mut start = 0;
    while start < sequences.len() {
        let end = offsets.partition_point(|&offset| offset < offsets[start] + GROUP_RESIDUES);
        groups.push(start..end.min(sequences.len()));
        start = end;
    }
    groups
}

struct Search<'a> {
    hmms: &'a Hmms<'a>,
    filters: Filters<'a>,
    sequences: &'a Sequences,
    /// Each sequence, unless it is empty or of another alphabet.
    targets: Vec<Option<Target<'a>>>,
    criteria: Criteria<'a>,
    thresholds: Vec<Thresholds>,
    job: &'a Job,
}

impl Search<'_> {
    /// The targets among some sequences, with their numbers.
    fn targets(&self, sequences: &Range<usize>) -> impl Iterator<Item = (u32, Target<'_>)> {
        sequences.clone().filter_map(|number| Some((number as u32, self.targets[number]?)))
    }

    fn vote(&self, groups: &[Range<usize>]) -> Result<Vec<Group>> {
        let least_z: Vec<f32> = self.thresholds.iter().map(|thresholds| thresholds.z).collect();
        let space = || (Counter::default(), Vec::new(), Vec::new());
        let voted =
            groups.iter().par_bridge().map_init(space, |(counter, profiles, bands), group| {
                profiles.clear();
                bands.clear();
                if let Filters::Voted(prefilter) = self.filters {
                    for (sequence, target) in self.targets(group) {
                        let list = |profile, first| {
                            profiles.push(profile);
                            bands.push(Band { sequence, first });
                        };
                        counter.bands_above(
                            prefilter,
                            &target.residues,
                            &least_z,
                            self.job,
                            list,
                        )?;
                    }
                }
                let bands =
                    Ragged::group(profiles, self.hmms.len()).map(|band| bands[band as usize]);
                self.job.advance(self.hmms.len())?;
                Ok(Group { sequences: group.clone(), bands })
            });
        voted.collect()
    }

    fn filter(&self, groups: &[Group]) -> Result<Vec<Candidate>> {
        let profiles = self.hmms.len();
        let per_share = groups.len().div_ceil(TASKS.div_ceil(profiles)).min(CACHED_GROUPS);
        let shares: Vec<_> = groups.chunks(per_share).collect();
        let is_voted = matches!(self.filters, Filters::Voted(_));
        let tasks = (0..profiles * shares.len()).par_bridge();
        let passed = tasks.map_init(Space::default, |space, task| {
            let (profile, share) = (task % profiles, shares[task / profiles]);
            let mut passed = Vec::new();
            for group in share.iter().filter(|group| !is_voted || !group.bands[profile].is_empty())
            {
                with_lanes!(|simd| self.filter_group(simd, space, profile, group, &mut passed));
                self.job.check()?;
            }
            self.job.advance(share.len()).map(|()| passed)
        });
        Ok(passed.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    #[inline(always)]
    fn filter_group(
        &self,
        simd: impl Lanes,
        space: &mut Space,
        profile: usize,
        group: &Group,
        passed: &mut Vec<Candidate>,
    ) {
        let mut filter = Filter::new(self.hmms, profile, self.thresholds[profile], space);
        let mut pass = |sequence, least_bits, traced| {
            passed.push(Candidate { sequence, profile: profile as u32, least_bits, traced });
        };
        let trace = |filter: &mut Filter, target| {
            self.criteria.groups.map_or_else(Traced::default, |_| filter.trace(target))
        };
        match self.filters {
            Filters::Voted(_) => {
                for bands in group.bands[profile].chunk_by(|a, b| a.sequence == b.sequence) {
                    let sequence = bands[0].sequence;
                    let firsts = bands.iter().map(|band| band.first as isize);
                    if let Some(target) = self.targets[sequence as usize]
                        && let Some(least_bits) = filter.check::<1>(simd, target, firsts)
                    {
                        pass(sequence, least_bits, trace(&mut filter, target));
                    }
                }
            }
            Filters::Exhaustive => {
                for (sequence, target) in self.targets(&group.sequences) {
                    let diagonals =
                        1 - target.residues.len() as isize..self.hmms.columns[profile] as isize;
                    if let Some(least_bits) =
                        filter.check::<2>(simd, target, diagonals.step_by(2 * BYTES))
                    {
                        pass(sequence, least_bits, trace(&mut filter, target));
                    }
                }
            }
            Filters::Off => {
                for (sequence, _) in self.targets(&group.sequences) {
                    pass(sequence, self.criteria.least_bits[profile], Traced::default());
                }
            }
        }
    }

    fn score(&self, mut candidates: Vec<&Candidate>) -> Result<Vec<Hit>> {
        let thorough = !matches!(self.filters, Filters::Voted(_));
        candidates.sort_by_key(|candidate| candidate.profile);
        let by_profile = candidates.chunk_by(|a, b| a.profile == b.profile);
        let tasks = by_profile.flat_map(|own| own.chunks(SCORED_AT_ONCE));
        let scored = tasks.par_bridge().map_init(Scorer::default, |scorer, task| {
            let number = task[0].profile as usize;
            let cutoff = self.criteria.cutoffs[number][0];
            let mut hits = Vec::new();
            scorer.load(self.hmms.get(number));
            for &&Candidate { sequence, profile, least_bits, .. } in task {
                let residues = &self.sequences[sequence as usize];
                self.job.check()?;
                if scorer.forward(residues, residues.len()) >= least_bits
                    && let Some(scored) = scorer.domains(residues, cutoff, thorough, self.job)?
                {
                    hits.push(Hit { sequence, profile, scored });
                }
            }
            Ok(hits)
        });
        Ok(scored.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
