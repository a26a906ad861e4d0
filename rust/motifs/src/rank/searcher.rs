//! One query's search for its best classes.
//!
//! One seed votes first, and all do if that leaves doubt. Candidates are aligned in the order of
//! their votes, until one has won beyond doubt and the rest trail it by too much to catch up.

use motifier_patterns::Alphabet;
use motifier_patterns::strands::reverse_complement;
use motifier_runtime::lanes::{BYTES, with_lanes};
use motifier_runtime::{Job, Result};

use super::{Hit, MAX_RANKED, Model};
use crate::align::{Aligner, Bonus, END_BONUS, Match};
use crate::detail::Detail;
use crate::domains::correction;
use crate::hmm::{Hmms, UNITS_PER_BIT, log2};
use crate::statistics::Overhead;
use crate::ungapped::{self, Checked};
use crate::vote::{Candidate, Counter, Prefilter};

/// The log-odds, in bits, at which a hit is beyond doubt.
const SURE: f32 = 20.0;

/// A nucleotide match of this many bits is taken for a marker gene; see [`unsequenced`].
const MARKER_BITS: f32 = 500.0;

/// The most that it is credited, as a share of its bits. More would favour short references.
const MAX_UNSEQUENCED: f32 = 0.3;

/// A strand votes alone in the quick pass if its words have this many times the other's hits, and
/// these more.
const STRAND_RATIO: usize = 2;
const STRAND_HITS: usize = 32;

/// A query of fewer residues is cheap to align and has few words to vote with, so it gets more
/// candidates in proportion, up to `SHORT_CANDIDATES`.
const SHORT_QUERY: usize = 100;
const SHORT_CANDIDATES: usize = 200;

/// Beyond this many profiles, more of them outvote a remote member by chance, and the candidates
/// grow as the square root of their number.
const FEW_PROFILES: usize = 500;

/// How many candidates the quick pass may align.
const QUICK_CANDIDATES: usize = 4;

/// When a class must be named, this many candidates are aligned although they failed the filter.
const FORCED_CANDIDATES: usize = 4;

/// A weaker vote hardly ever leads to a significant alignment.
const PROMISING_Z: f32 = 5.0;

/// The diagonals aligned on each side of a candidate's own, and the residues that add one more.
const REACH: usize = 24;
const RESIDUES_PER_DIAGONAL: usize = 16;

/// An alignment that stops this far from the ends of both may have met an insertion too long for
/// its band, and is tried again with `WIDE_REACH`.
const LOOSE_END: u32 = 30;
const WIDE_REACH: isize = 250;

/// How hard each alphabet is searched.
#[derive(Debug, Clone, Copy)]
struct Thoroughness {
    /// How many candidates the thorough pass may take, unless the query is short.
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
        let crowding = (profiles.len() / FEW_PROFILES).isqrt().max(1);
        match profiles.alphabet {
            Alphabet::Protein => {
                Self { candidates: 100 * crowding, ungapped: Some(3.0), extra_reach: 24, lead: 2.5 }
            }
            // Four letters make a noisier vote, and classes of nucleotides lie closer together.
            Alphabet::Dna => Self { candidates: 120, ungapped: None, extra_reach: 0, lead: 6.0 },
        }
    }
}

/// What to search for, and how hard.
#[derive(Debug, Clone, Copy)]
pub struct Query<'q> {
    pub(crate) residues: Checked<'q>,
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
        Self {
            residues: Checked::new(residues),
            whole_length: residues.len(),
            top: 0,
            hidden: None,
            forced: true,
        }
    }
}

/// One thread's working space for searching.
#[derive(Debug)]
pub struct Searcher<'a> {
    model: &'a Model<'a>,
    thoroughness: Thoroughness,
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
            thoroughness: Thoroughness::of(&model.profiles),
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
        let model = self.model;
        self.hits.clear();
        self.best = f32::NEG_INFINITY;
        let [strands, likely] = self.strands(&query.residues);
        let usual = self.thoroughness.candidates;
        let count =
            (usual * SHORT_QUERY / query.residues.len().max(1)).min(SHORT_CANDIDATES).max(usual);
        let votes_once = model.thorough.is_none() && likely == strands;
        self.vote(
            &model.quick,
            query,
            likely,
            if votes_once { count } else { QUICK_CANDIDATES },
            job,
        )?;
        self.try_candidates(query, QUICK_CANDIDATES);
        if self.best < SURE {
            if !votes_once {
                self.vote(
                    model.thorough.as_ref().unwrap_or(&model.quick),
                    query,
                    strands,
                    count,
                    job,
                )?;
            }
            self.try_candidates(query, count);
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

    /// The strands to search and the likely ones among them, each as whether it is the reverse.
    fn strands(&mut self, residues: &[u8]) -> [&'static [bool]; 2] {
        if !self.model.both_strands {
            return [&[false]; 2];
        }
        self.complement.clear();
        self.complement.extend(reverse_complement(residues));
        // Ties go to the strand that sorts first, so either strand of a read gets the same call.
        let both = if *self.complement < *residues { &[true, false] } else { &[false, true] };
        let hits = |strand| self.model.quick.sampled_hits(strand, &mut self.counter);
        match [residues, &self.complement].map(hits) {
            [forward, reverse] if forward > STRAND_RATIO * reverse + STRAND_HITS => {
                [both, &[false]]
            }
            [forward, reverse] if reverse > STRAND_RATIO * forward + STRAND_HITS => [both, &[true]],
            _ => [both; 2],
        }
    }

    /// Lists at least `count` candidates if there are so many, best first.
    fn vote(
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
            let strand = if reverse { &self.complement[..] } else { &query.residues };
            let start = self.candidates.len();
            let wanted = count.max(query.top.min(MAX_RANKED));
            self.counter.best_bands(prefilter, strand, wanted, &mut self.candidates, job)?;
            self.candidates[start..].iter_mut().for_each(|candidate| candidate.reverse = reverse);
        }
        self.candidates
            .retain(|candidate| Some(model.classes[candidate.profile as usize]) != query.hidden);
        self.candidates.sort_by(|a, b| b.z.total_cmp(&a.z));
        Ok(())
    }

    /// Aligns up to `count` of the candidates.
    fn try_candidates(&mut self, query: Query, count: usize) {
        let mut least_z = if query.forced { 0.0 } else { PROMISING_Z };
        let mut passed_over = Vec::new();
        for index in 0..count.min(self.candidates.len()) {
            let place = self.candidates[index];
            if place.z < least_z {
                break;
            }
            let log_odds = match self.hits.iter().find(|hit| hit.place.is_near(&place)) {
                Some(tried) => tried.log_odds,
                None => {
                    let shortfall = self.ungapped_shortfall(query, place);
                    if shortfall > 0.0 {
                        passed_over.push((shortfall - place.z, place));
                        continue;
                    }
                    self.add_hit(query, place)
                }
            };
            if log_odds == self.best && self.best >= SURE {
                // The noise in a vote grows as its square root.
                least_z = least_z.max(place.z - self.thoroughness.lead * place.z.sqrt());
            }
        }
        if query.forced && count > QUICK_CANDIDATES && self.best < SURE {
            passed_over.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, place) in passed_over.into_iter().take(FORCED_CANDIDATES) {
                self.add_hit(query, place);
            }
        }
    }

    /// The bits that a candidate's band lacks to pass the ungapped filter.
    fn ungapped_shortfall(&self, query: Query, place: Candidate) -> f32 {
        let Some(margin) = self.thoroughness.ungapped else { return 0.0 };
        let (profiles, number) = (&self.model.profiles, place.profile as usize);
        let profile = profiles.profile(number);
        let first = place.diagonal as isize - BYTES as isize / 2;
        let best =
            with_lanes!(|simd| ungapped::runs::<1>(simd, profile, query.residues, first)).best;
        let chance = profiles.statistics[number].viterbi
            + Overhead::new(query.residues.len(), profile.columns).first;
        if best == u8::MAX { 0.0 } else { chance + margin - f32::from(best) / UNITS_PER_BIT }
    }

    /// Aligns a candidate, and returns its log-odds.
    fn add_hit(&mut self, query: Query, place: Candidate) -> f32 {
        let columns = self.model.profiles.columns[place.profile as usize] as usize;
        let extra = query.residues.len().min(columns) / RESIDUES_PER_DIAGONAL;
        let hit =
            self.align(query, place, (REACH + extra.min(self.thoroughness.extra_reach)) as isize);
        self.hits.push(hit);
        self.hits[self.hits.len() - 1].log_odds
    }

    fn align(&mut self, query: Query, place: Candidate, reach: isize) -> Hit {
        let (model, number) = (self.model, place.profile as usize);
        let profile = model.profiles.profile(number);
        let hmm = model.profiles.get(number);
        let strand = if place.reverse { &self.complement[..] } else { &query.residues };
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
        let columns = self.model.profiles.columns[place.profile as usize];
        let residues = query.residues.len() as u32;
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
    (beyond as f32 / path.len() as f32).min(MAX_UNSEQUENCED)
}

impl Hit {
    fn unaligned(place: Candidate, model: &Model) -> Self {
        let class = model.classes[place.profile as usize];
        let log_evalue = model.log_searches();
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
