//! The search for a query's best classes, which takes the cascade only as far as it must.
//!
//! One seed votes first, and all do if that leaves doubt. Candidates are aligned in the order of
//! their votes, until one has won beyond doubt and the rest trail it by too much to catch up. Only
//! the winner reaches Forward, for its E-value.

use motifier_patterns::alphabet::UNKNOWN;
use motifier_patterns::ragged::blocks;
use motifier_patterns::{Alphabet, Sequences};
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::align::{Aligner, Bonus, END_BONUS, Match};
use crate::detail::Detail;
use crate::domains::{Scorer, correction};
use crate::hmm::{Hmms, UNITS_PER_BIT, log2};
use crate::lanes::{BYTES, with_lanes};
use crate::statistics::Overhead;
use crate::ungapped;
use crate::vote::{Candidate, Counter, Lookup, Prefilter};

/// The most classes reported for one query.
pub const MAX_RANKED: usize = 16;

/// The evidence, in bits, at which a hit is beyond doubt.
const SURE: f32 = 20.0;

/// A nucleotide match of this many bits is taken for a marker gene; see [`unsequenced`].
const MARKER_BITS: f32 = 500.0;

/// How many candidates the quick pass may align.
const QUICK_CANDIDATES: usize = 4;

/// When a class must be named, this many candidates are aligned although they failed the filter.
const FORCED_CANDIDATES: usize = 4;

/// A weaker vote hardly ever leads to a significant alignment.
const PROMISING_Z: f32 = 5.0;

/// The diagonals aligned on each side of a candidate's own.
const REACH: usize = 24;

/// An alignment that stops this far from the ends of both may have met an insertion too long for
/// its band, and is tried again with `WIDE_REACH`.
const LOOSE_END: u32 = 30;
const WIDE_REACH: isize = 250;

/// Forward reads this many residues on each side of the winner's alignment.
const FORWARD_MARGIN: usize = 30;

/// The winners that a thread rescores before it looks for more work.
const RESCORED_AT_ONCE: usize = 256;

/// How hard each alphabet is searched.
#[derive(Debug, Clone, Copy)]
struct Thoroughness {
    /// How many candidates the thorough pass may take, for a query of 100 residues or more.
    candidates: usize,
    /// The bits by which a candidate's best ungapped run must exceed chance for it to be aligned.
    ungapped: Option<f32>,
    /// The most that `REACH` grows with an alignment's length.
    extra_reach: usize,
    /// How far a vote may trail a sure winner's and still be aligned, in its square roots.
    lead: f32,
}

impl Thoroughness {
    fn of(profiles: &Hmms) -> Self {
        // With more profiles, more of them outvote a remote member by chance.
        let crowding = (profiles.len() / 500).isqrt().max(1);
        match profiles.alphabet {
            Alphabet::Protein => {
                Self { candidates: 100 * crowding, ungapped: Some(3.0), extra_reach: 24, lead: 2.5 }
            }
            // Four letters make a noisier vote, and classes of nucleotides lie closer together.
            Alphabet::Dna => Self { candidates: 120, ungapped: None, extra_reach: 0, lead: 6.0 },
        }
    }
}

/// A trained model, borrowed from its arrays.
#[derive(Debug)]
pub struct Model<'a> {
    pub profiles: Hmms<'a>,
    pub classes: &'a [u32],
    /// Bits added to each profile's score: for its members, against its length, and against the
    /// size of the whole model.
    priors: Vec<f32>,
    quick: Prefilter<'a>,
    thorough: Prefilter<'a>,
    thoroughness: Thoroughness,
    both_strands: bool,
}

impl<'a> Model<'a> {
    /// The first of the `lookups` votes alone in the quick pass, and all do in the thorough one.
    pub fn new(
        profiles: Hmms<'a>,
        classes: &'a [u32],
        members: &[u32],
        lookups: Vec<Lookup<'a>>,
        window: usize,
        both_strands: bool,
    ) -> Result<Self> {
        let columns = profiles.columns;
        ensure!(
            classes.len() == columns.len() && members.len() == columns.len(),
            "the model's profiles are damaged"
        );
        let both_strands = both_strands && profiles.alphabet == Alphabet::Dna;
        let total =
            |counts: &[u32]| counts.iter().map(|&count| u64::from(count)).sum::<u64>() as f32;
        let (all_members, usual) = (total(members), total(columns) / columns.len() as f32);
        let prior = |(&members, &columns): (&u32, &u32)| {
            let places =
                log2(columns as f32) + 0.5 * log2(columns as f32 / usual) + f32::from(both_strands);
            log2(members as f32 / all_members) - places
        };
        Ok(Self {
            priors: members.iter().zip(columns).map(prior).collect(),
            quick: Prefilter::new(lookups.iter().take(1).cloned().collect(), &profiles, window)?,
            thorough: Prefilter::new(lookups, &profiles, window)?,
            thoroughness: Thoroughness::of(&profiles),
            profiles,
            classes,
            both_strands,
        })
    }

    /// For each sequence, its classes, best first. Those that only had votes come last, if fewer
    /// than `top` were aligned. Each sequence is kept from seeing its `hidden` class, if any.
    /// A `top` of 0 asks for the classes alone, and spares Forward, which only refines an E-value.
    pub fn rank(
        &self,
        sequences: &Sequences,
        top: usize,
        hidden: &[u32],
        job: &Job,
    ) -> Result<Vec<Vec<Hit>>> {
        job.begin("Classifying", sequences.len());
        let parts = blocks(sequences.len()).map_init(
            || Searcher::new(self),
            |searcher, block| {
                let search = |index: usize| {
                    let query = Query {
                        top,
                        hidden: hidden.get(index).copied(),
                        ..Query::whole(&sequences[index])
                    };
                    searcher.search(query, job)
                };
                let ranked = block.clone().map(search).collect::<Result<Vec<_>>>()?;
                job.advance(block.len()).map(|()| ranked)
            },
        );
        let mut ranked: Vec<_> = parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        if top > 0 && self.profiles.alphabet == Alphabet::Protein {
            self.rescore(sequences, &mut ranked, job)?;
        }
        Ok(ranked)
    }

    /// Gives each sequence's best hit the E-value of Forward, a profile at a time.
    fn rescore(&self, sequences: &Sequences, ranked: &mut [Vec<Hit>], job: &Job) -> Result<()> {
        let best = sequences
            .iter()
            .zip(ranked)
            .filter_map(|(residues, hits)| Some((residues, hits.first_mut()?)));
        let mut best: Vec<_> = best.collect();
        best.sort_unstable_by_key(|(_, hit)| hit.place.profile);
        best.par_chunks_mut(RESCORED_AT_ONCE).try_for_each_init(Scorer::default, |scorer, some| {
            for won in some.chunk_by_mut(|a, b| a.1.place.profile == b.1.place.profile) {
                let number = won[0].1.place.profile as usize;
                scorer.load(self.profiles.get(number));
                for (residues, hit) in won {
                    let Detail { start, end, null2, .. } = hit.detail;
                    let around = (start as usize).saturating_sub(FORWARD_MARGIN)
                        ..residues.len().min(end as usize + FORWARD_MARGIN);
                    let bits = scorer.forward(&residues[around], residues.len())
                        - correction(null2.into()) as f32;
                    hit.log_evalue =
                        self.log_searches() + self.profiles.statistics[number].forward_log_p(bits);
                }
            }
            job.check()
        })
    }

    /// The natural logarithm of the searches that one query amounts to.
    fn log_searches(&self) -> f32 {
        ((self.profiles.len() << u32::from(self.both_strands)) as f32).ln()
    }
}

/// What to search for, and how hard.
#[derive(Debug, Clone, Copy)]
pub struct Query<'q> {
    pub residues: &'q [u8],
    /// The length of the sequence that the residues come from, which sets what chance can give.
    pub whole_length: usize,
    pub top: usize,
    pub hidden: Option<u32>,
    /// Whether the best class is wanted even if it cannot be significant.
    pub forced: bool,
}

impl<'q> Query<'q> {
    /// The best class of a whole sequence.
    pub fn whole(residues: &'q [u8]) -> Self {
        Self { residues, whole_length: residues.len(), top: 0, hidden: None, forced: true }
    }
}

/// A query's match to a profile.
#[derive(Debug, Clone)]
pub struct Hit {
    pub class: u32,
    pub place: Candidate,
    /// The alignment's score.
    pub bits: f32,
    /// The bits with the profile's prior, less what chance gives in a search of this size. Minus
    /// infinity for a candidate that was not aligned.
    pub log_odds: f32,
    /// The natural logarithm of the E-value, for one query against the whole model.
    pub log_evalue: f32,
    /// Known for the best hit, and for those that are likelier than chance.
    pub detail: Detail,
}

/// One thread's working space for searching.
#[derive(Debug)]
pub struct Searcher<'a> {
    model: &'a Model<'a>,
    counter: Counter,
    aligner: Aligner,
    /// The log-odds of the best hit so far.
    best: f32,
    complement: Vec<u8>,
    candidates: Vec<Candidate>,
    hits: Vec<Hit>,
    path: Vec<Match>,
}

impl<'a> Searcher<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        Self {
            model,
            counter: Counter::default(),
            aligner: Aligner::default(),
            best: f32::NEG_INFINITY,
            complement: Vec::new(),
            candidates: Vec::new(),
            hits: Vec::new(),
            path: Vec::new(),
        }
    }

    /// The best hit of each class, best first.
    pub fn search(&mut self, query: Query, job: &Job) -> Result<Vec<Hit>> {
        let (model, residues) = (self.model, query.residues);
        self.hits.clear();
        self.best = f32::NEG_INFINITY;
        let mut strands = &[false][..];
        let mut likely = strands;
        if model.both_strands {
            self.complement.clear();
            self.complement.extend(
                residues.iter().rev().map(|&base| if base < 4 { 3 - base } else { UNKNOWN }),
            );
            // Ties go to the strand that sorts first, so either strand of a read gets the same call.
            strands = if *self.complement < *residues { &[true, false] } else { &[false, true] };
            let hits = [residues, &self.complement]
                .map(|s| model.quick.sampled_hits(s, &mut self.counter));
            likely = match hits {
                [forward, reverse] if forward > 2 * reverse + 32 => &[false],
                [forward, reverse] if reverse > 2 * forward + 32 => &[true],
                _ => strands,
            };
        }

        self.pass(&model.quick, query, likely, QUICK_CANDIDATES, job)?;
        if self.best < SURE {
            // Short queries are cheap to align, and have few words to vote with.
            let least = model.thoroughness.candidates;
            let count = (100 * least / residues.len().max(1)).clamp(least, least.max(200));
            self.pass(&model.thorough, query, strands, count, job)?;
        }
        self.hits.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
        if !self.hits.is_empty() {
            self.widen(query);
            let unaligned = |&place| Hit::unaligned(place, model);
            self.hits.extend(self.candidates.iter().take(query.top.min(MAX_RANKED)).map(unaligned));
        }
        let mut ranked: Vec<Hit> = Vec::new();
        for hit in self.hits.drain(..) {
            if ranked.len() < MAX_RANKED && ranked.iter().all(|better| better.class != hit.class) {
                ranked.push(hit);
            }
        }
        Ok(ranked)
    }

    /// Votes, and aligns up to `count` candidates.
    fn pass(
        &mut self,
        prefilter: &Prefilter,
        query: Query,
        strands: &[bool],
        count: usize,
        job: &Job,
    ) -> Result<()> {
        let model = self.model;
        self.candidates.clear();
        for &reverse in strands {
            let (strand, start) =
                (if reverse { &self.complement } else { query.residues }, self.candidates.len());
            let wanted = count.max(query.top.min(MAX_RANKED));
            self.counter.best_bands(prefilter, strand, wanted, &mut self.candidates, job)?;
            self.candidates[start..].iter_mut().for_each(|candidate| candidate.reverse = reverse);
        }
        self.candidates
            .retain(|candidate| Some(model.classes[candidate.profile as usize]) != query.hidden);
        self.candidates.sort_by(|a, b| b.z.total_cmp(&a.z));

        let (mut least_z, mut passed_over) =
            (if query.forced { 0.0 } else { PROMISING_Z }, Vec::new());
        for index in 0..count.min(self.candidates.len()) {
            let place = self.candidates[index];
            if place.z < least_z {
                break;
            }
            let tried =
                self.hits.iter().find(|hit| hit.place.is_near(&place)).map(|hit| hit.log_odds);
            let log_odds = match tried.ok_or_else(|| self.ungapped_shortfall(query, place)) {
                Ok(log_odds) => log_odds,
                Err(shortfall) if shortfall > 0.0 => {
                    passed_over.push((shortfall - place.z, place));
                    continue;
                }
                Err(_) => self.add_hit(query, place),
            };
            if log_odds == self.best && self.best >= SURE {
                // The noise in a vote grows as its square root.
                least_z = least_z.max(place.z - model.thoroughness.lead * place.z.sqrt());
            }
        }
        if query.forced && count > QUICK_CANDIDATES && self.best < SURE {
            passed_over.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, place) in passed_over.into_iter().take(FORCED_CANDIDATES) {
                self.add_hit(query, place);
            }
        }
        Ok(())
    }

    /// The bits that a candidate's band lacks to pass the ungapped filter.
    fn ungapped_shortfall(&self, query: Query, place: Candidate) -> f32 {
        let Some(margin) = self.model.thoroughness.ungapped else { return 0.0 };
        let (profiles, number) = (&self.model.profiles, place.profile as usize);
        let (profile, first) =
            (profiles.profile(number), place.diagonal as isize - BYTES as isize / 2);
        let best =
            with_lanes!(|simd| ungapped::runs::<1>(simd, profile, query.residues, first)).best;
        let chance = profiles.statistics[number].viterbi
            + Overhead::new(query.residues.len(), profile.columns).first;
        if best == u8::MAX { 0.0 } else { chance + margin - f32::from(best) / UNITS_PER_BIT }
    }

    /// Aligns a candidate, and returns its log-odds.
    fn add_hit(&mut self, query: Query, place: Candidate) -> f32 {
        let overlap =
            query.residues.len().min(self.model.profiles.columns[place.profile as usize] as usize);
        let hit = self.align(
            query,
            place,
            (REACH + (overlap / 16).min(self.model.thoroughness.extra_reach)) as isize,
        );
        self.hits.push(hit);
        self.hits[self.hits.len() - 1].log_odds
    }

    fn align(&mut self, query: Query, place: Candidate, reach: isize) -> Hit {
        let (model, number) = (self.model, place.profile as usize);
        let (profile, hmm) = (model.profiles.profile(number), model.profiles.get(number));
        let strand = if place.reverse { &self.complement } else { query.residues };
        let band = place.diagonal as isize - reach..=place.diagonal as isize + reach;
        let units =
            self.aligner.align(strand, profile, band, Bonus { per_match: 0, per_end: END_BONUS });
        let mut hit = Hit::unaligned(place, model);
        hit.bits = (f32::from(units) - f32::from(END_BONUS)) / UNITS_PER_BIT;
        hit.log_odds = hit.bits + model.priors[number] - log2(query.whole_length as f32);
        if hit.log_odds > self.best.min(0.0) {
            self.aligner.trace(strand, profile, &mut self.path);
            hit.detail = Detail::of(&self.path, strand, place.reverse, profile, hmm);
            if hmm.alphabet == Alphabet::Dna && hit.bits > MARKER_BITS {
                hit.log_odds += hit.bits * unsequenced(&self.path, strand.len(), profile.columns);
            }
            self.best = self.best.max(hit.log_odds);

            let ends = end_bonuses(&self.path, strand.len(), profile.columns);
            let bits = (f32::from(units) - ends) / UNITS_PER_BIT
                - correction(hit.detail.null2.into()) as f32;
            let overhead = Overhead::new(query.whole_length, profile.columns).first;
            hit.log_evalue += model.profiles.statistics[number].viterbi_log_p(bits - overhead);
        }
        hit
    }

    /// Aligns the best hit again, if its band seems to have cut it short.
    fn widen(&mut self, query: Query) {
        let (place, runs) = (self.hits[0].place, &self.hits[0].detail.runs);
        let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return };
        let (columns, residues) =
            (self.model.profiles.columns[place.profile as usize], query.residues.len() as u32);
        let trailing = (columns - last.column).min(residues - last.position) - last.length;
        if self.best >= 0.0 && LOOSE_END < first.column.min(first.position).max(trailing) {
            let wider = self.align(query, place, WIDE_REACH);
            if wider.log_odds > self.hits[0].log_odds {
                self.hits[0] = wider;
            }
        }
    }
}

/// The units that a path has gained for ending where the sequence or the profile does.
fn end_bonuses(path: &[Match], residues: usize, columns: usize) -> f32 {
    let (Some(first), Some(last)) = (path.first(), path.last()) else { return 0.0 };
    let at_start = first.position == 0 || first.column == 0;
    let at_end = last.position as usize + 1 == residues || last.column as usize + 1 == columns;
    f32::from(END_BONUS) * (f32::from(at_start) + f32::from(at_end))
}

/// The share of its bits that a long match is credited for the query's residues beyond the profile.
///
/// Marker genes are sequenced to different lengths, and differ in a few bases. Without this, the
/// longest reference would beat the closest.
fn unsequenced(path: &[Match], residues: usize, columns: usize) -> f32 {
    let [first, .., last] = path else { return 0.0 };
    let beyond = first.position.saturating_sub(first.column)
        + (residues as u32 - last.position).saturating_sub(columns as u32 - last.column);
    (beyond as f32 / path.len() as f32).min(0.3)
}

impl Hit {
    fn unaligned(place: Candidate, model: &Model) -> Self {
        let (class, log_evalue) = (model.classes[place.profile as usize], model.log_searches());
        Self {
            class,
            place,
            bits: 0.0,
            log_odds: f32::NEG_INFINITY,
            log_evalue,
            detail: Detail::default(),
        }
    }
}
