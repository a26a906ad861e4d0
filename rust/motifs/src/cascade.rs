//! The search for every hit above a threshold: the vote, the [filters](crate::filters), and then
//! Forward and Backward.
//!
//! The vote takes one sequence at a time. The later stages take one profile at a time, with the
//! candidates that many sequences gave it, so that its scores stay in the nearest cache.
//!
//! Where only the better of two rivals will be reported, a candidate waits if another seems far
//! better on the same residues, and is dropped if that proves so.

use std::ops::Range;

use motifier_patterns::{Ragged, Sequences};
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::domains::{Domain, Scored, Scorer};
use crate::filters::{Demand, Filter, Margins, Sketch};
use crate::hmm::Hmms;
use crate::lanes::{BYTES, Lanes, with_lanes};
use crate::overlaps::stretches;
use crate::statistics::Overhead;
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

/// A rival is far better if it has this share of each stretch, and a score that exceeds a sketch's
/// by this factor and these bits, which is more than Forward adds to one.
const RIVAL_SHARE: f32 = 0.6;
const RIVAL_FACTOR: f32 = 1.25;
const RIVAL_BITS: f32 = 20.0;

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

/// A pair that has passed the filters. It has a sketch only if it has rivals to fear.
#[derive(Debug, Clone)]
struct Candidate {
    sequence: u32,
    profile: u32,
    sketch: Sketch,
}

/// The hits that reach their cut-off, by sequence and then by profile.
pub fn search(
    hmms: &Hmms,
    filters: Filters,
    sequences: &Sequences,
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
    let demands = (hmms.statistics.iter().zip(criteria.least_bits))
        .map(|(statistics, &bits)| Demand::new(bits, statistics.viterbi, margins))
        .collect();
    let overheads =
        sequences.iter().map(|residues| Overhead::of_sequence(residues.len())).collect();
    let search = Search { hmms, filters, sequences, criteria, demands, overheads, job };

    let groups = groups(sequences);
    let per_round =
        (ROUND_CELLS / GROUP_RESIDUES / hmms.total_columns()).max(2 * rayon::current_num_threads());
    let rounds = groups.len().div_ceil(per_round).max(1);
    job.begin("Searching", 2 * groups.len() * hmms.len());
    let mut hits = Vec::new();
    for round in groups.chunks(groups.len().div_ceil(rounds).max(1)) {
        let mut candidates = search.filter(&search.vote(round)?)?;
        candidates.sort_unstable_by_key(|candidate| (candidate.sequence, candidate.profile));
        let (leading, mut waiting): (Vec<_>, Vec<_>) = (candidates
            .chunk_by(|a, b| a.sequence == b.sequence))
        .flat_map(|all| all.iter().map(move |candidate| (candidate, all)))
        .partition(|(candidate, all)| {
            let rivals = all.iter().flat_map(|other| {
                other
                    .sketch
                    .stretches
                    .iter()
                    .map(|stretch| (other.profile, other.sketch.bits, stretch.clone()))
            });
            !search.is_outdone(candidate, rivals)
        });
        let mut found = search.score(leading.into_iter().map(|pair| pair.0).collect())?;
        found.sort_unstable_by_key(|hit| hit.sequence);
        waiting.retain(|(candidate, _)| {
            let own = &found[found.partition_point(|hit| hit.sequence < candidate.sequence)..];
            let own = &own[..own.partition_point(|hit| hit.sequence == candidate.sequence)];
            let domains = own
                .iter()
                .flat_map(|hit| hit.domains(&criteria).map(|domain| (hit.profile, domain)));
            let rivals = domains.flat_map(|(profile, domain)| {
                stretches(&domain.runs).map(move |stretch| (profile, domain.bits, stretch))
            });
            !search.is_outdone(candidate, rivals)
        });
        hits.extend(found);
        hits.extend(search.score(waiting.into_iter().map(|pair| pair.0).collect())?);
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

struct Search<'a> {
    hmms: &'a Hmms<'a>,
    filters: Filters<'a>,
    sequences: &'a Sequences,
    criteria: Criteria<'a>,
    demands: Vec<Demand>,
    /// Each sequence's part.
    overheads: Vec<Overhead>,
    job: &'a Job,
}

impl Search<'_> {
    fn vote(&self, groups: &[Range<usize>]) -> Result<Vec<Group>> {
        let least_z: Vec<f32> = self.demands.iter().map(|demand| demand.z).collect();
        let space = || (Counter::default(), Vec::new(), Vec::new());
        let voted =
            groups.iter().par_bridge().map_init(space, |(counter, profiles, bands), group| {
                profiles.clear();
                bands.clear();
                if let Filters::Voted(prefilter) = self.filters {
                    for sequence in group.clone() {
                        counter.bands_above(
                            prefilter,
                            &self.sequences[sequence],
                            &least_z,
                            self.job,
                            |profile, first| {
                                profiles.push(profile);
                                bands.push(Band { sequence: sequence as u32, first });
                            },
                        )?;
                    }
                }
                let bands =
                    Ragged::group(profiles, self.hmms.len()).map(|index| bands[index as usize]);
                self.job
                    .advance(self.hmms.len())
                    .map(|()| Group { sequences: group.clone(), bands })
            });
        voted.collect()
    }

    fn filter(&self, groups: &[Group]) -> Result<Vec<Candidate>> {
        let per_share = groups.len().div_ceil(TASKS.div_ceil(self.hmms.len())).min(CACHED_GROUPS);
        let shares: Vec<_> = groups.chunks(per_share).collect();
        let tasks = (0..self.hmms.len() * shares.len()).par_bridge();
        let passed = tasks.map_init(Filter::default, |filter, task| {
            let (profile, share, mut passed) =
                (task % self.hmms.len(), shares[task / self.hmms.len()], Vec::new());
            let is_voted = matches!(self.filters, Filters::Voted(_));
            for group in share.iter().filter(|group| !is_voted || !group.bands[profile].is_empty())
            {
                with_lanes!(|simd| self.filter_group(simd, filter, profile, group, &mut passed));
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
        filter: &mut Filter,
        number: usize,
        group: &Group,
        passed: &mut Vec<Candidate>,
    ) {
        let (profile, demand) = (self.hmms.profile(number), self.demands[number]);
        let of_model = Overhead::of_model(profile.columns);
        let query =
            |sequence: usize| (&self.sequences[sequence], self.overheads[sequence] + of_model);
        let mut admit = |filter: &mut Filter, sequence: usize| {
            let residues = &self.sequences[sequence];
            if !residues.is_empty() && !self.sequences.foreign[sequence] {
                let has_rivals =
                    self.criteria.groups.is_some() && !matches!(self.filters, Filters::Off);
                let sketch = if has_rivals {
                    filter.sketch(profile, demand, residues)
                } else {
                    Sketch::default()
                };
                passed.push(Candidate {
                    sequence: sequence as u32,
                    profile: number as u32,
                    sketch,
                });
            }
        };
        match self.filters {
            Filters::Voted(_) => {
                for bands in group.bands[number].chunk_by(|a, b| a.sequence == b.sequence) {
                    let (sequence, firsts) =
                        (bands[0].sequence as usize, bands.iter().map(|band| band.first as isize));
                    if filter.passes::<1>(simd, profile, demand, query(sequence), firsts) {
                        admit(filter, sequence);
                    }
                }
            }
            Filters::Exhaustive => {
                for sequence in group.sequences.clone() {
                    let residues = &self.sequences[sequence];
                    let firsts =
                        (1 - residues.len() as isize..profile.columns as isize).step_by(2 * BYTES);
                    if filter.passes::<2>(simd, profile, demand, query(sequence), firsts) {
                        admit(filter, sequence);
                    }
                }
            }
            Filters::Off => group.sequences.clone().for_each(|sequence| admit(filter, sequence)),
        }
    }

    /// Whether each of a candidate's stretches has a far better rival among some of the same
    /// sequence, which come as their profile, their bits and their residues.
    fn is_outdone(
        &self,
        candidate: &Candidate,
        rivals: impl Iterator<Item = (u32, f32, Range<u32>)>,
    ) -> bool {
        let Some(groups) = self.criteria.groups else { return false };
        let Candidate { profile, sketch: Sketch { bits, stretches }, .. } = candidate;
        let mut open = stretches.clone();
        let is_far_better = |(other, rival, _): &(u32, f32, _)| {
            groups[*other as usize] == groups[*profile as usize]
                && *rival >= RIVAL_FACTOR * bits.max(0.0) + RIVAL_BITS
        };
        rivals.filter(is_far_better).any(|(_, _, taken)| {
            let shared = |own: &Range<u32>| {
                own.end.min(taken.end).saturating_sub(own.start.max(taken.start))
            };
            open.retain(|own| (shared(own) as f32) < RIVAL_SHARE * own.len() as f32);
            open.is_empty()
        })
    }

    fn score(&self, mut candidates: Vec<&Candidate>) -> Result<Vec<Hit>> {
        let thorough = !matches!(self.filters, Filters::Voted(_));
        candidates.sort_by_key(|candidate| candidate.profile);
        let tasks = candidates
            .chunk_by(|a, b| a.profile == b.profile)
            .flat_map(|all| all.chunks(SCORED_AT_ONCE));
        let scored = tasks.par_bridge().map_init(Scorer::default, |scorer, task| {
            let (number, mut hits) = (task[0].profile as usize, Vec::new());
            scorer.load(self.hmms.get(number));
            for &&Candidate { sequence, profile, .. } in task {
                let (residues, cutoff) =
                    (&self.sequences[sequence as usize], self.criteria.cutoffs[number][0]);
                self.job.check()?;
                if scorer.forward(residues, residues.len()) >= self.criteria.least_bits[number] {
                    hits.extend(
                        scorer.domains(residues, cutoff, thorough, self.job)?.map(|scored| Hit {
                            sequence,
                            profile,
                            scored,
                        }),
                    );
                }
            }
            Ok(hits)
        });
        Ok(scored.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
