//! Finds the profiles that a query matches: a quick vote, and a thorough one if that leaves doubt.
//!
//! Nominees are aligned in the order of their votes, until one has won beyond doubt and the rest
//! trail it by too much to catch up.

use motifier_patterns::alphabet::UNKNOWN;
use motifier_patterns::{Alphabet, Ragged, Sequences};
use motifier_runtime::{Job, Result, ensure};

pub use crate::align::Match;
use crate::align::{Aligner, END_BONUS};
use crate::detail::Detail;
use crate::estimate::log2;
use crate::profile::{Profiles, UNITS_PER_BIT};
pub use crate::vote::Lookup;
use crate::vote::{Electorate, Nominee, Voter};

/// The most classes reported for one query.
pub const MAX_RANKED: usize = 16;

/// The evidence, in bits, at which a hit is beyond doubt.
const SURE: f32 = 20.0;

/// A nucleotide match of this many bits is taken for a marker gene; see [`unsequenced`].
const MARKER_BITS: f32 = 500.0;

/// How many nominees the quick pass may align.
const QUICK_NOMINEES: usize = 4;

/// A weaker vote hardly ever leads to a significant alignment.
const PROMISING_Z: f32 = 5.0;

/// The diagonals aligned on each side of a nominee's own.
const REACH: usize = 24;

/// An alignment that stops this far from the ends of both may have met an insertion too long for
/// its band, and is tried again with `WIDE_REACH`.
const LOOSE_END: u32 = 30;
const WIDE_REACH: isize = 250;

/// How hard each alphabet is searched.
#[derive(Debug, Clone, Copy)]
struct Thoroughness {
    /// How many nominees the thorough pass may align, for a query of 100 residues or more.
    nominees: usize,
    /// The most that `REACH` grows with an alignment's length.
    extra_reach: usize,
    /// How far a vote may trail a sure winner's and still be aligned, in its square roots.
    lead: f32,
}

impl Thoroughness {
    fn of(profiles: &Profiles) -> Self {
        // With more profiles, more of them outvote a remote member by chance.
        let crowding = (profiles.columns().len() / 500).isqrt().max(1);
        match profiles.alphabet {
            Alphabet::Protein => Self { nominees: 40 * crowding, extra_reach: 24, lead: 2.5 },
            // Four letters make a noisier vote, and classes of nucleotides lie closer together.
            Alphabet::Dna => Self { nominees: 120, extra_reach: 0, lead: 6.0 },
        }
    }
}

/// A trained model, borrowed from its arrays.
#[derive(Debug)]
pub struct Model<'a> {
    pub(crate) profiles: Profiles<'a>,
    classes: &'a [u32],
    /// Bits added to each profile's score: for its members, against its length, and against the
    /// size of the whole model.
    priors: Vec<f32>,
    quick: Electorate<'a>,
    thorough: Electorate<'a>,
    thoroughness: Thoroughness,
    both_strands: bool,
}

impl<'a> Model<'a> {
    /// The first of the `lookups` votes alone in the quick pass, and all do in the thorough one.
    pub fn new(
        profiles: Profiles<'a>,
        classes: &'a [u32],
        members: &[u32],
        lookups: Vec<Lookup<'a>>,
        both_strands: bool,
    ) -> Result<Self> {
        let columns = profiles.columns();
        ensure!(
            !lookups.is_empty() && classes.len() == columns.len() && members.len() == columns.len(),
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
            quick: Electorate::new(lookups[..1].to_vec(), &profiles)?,
            thorough: Electorate::new(lookups, &profiles)?,
            thoroughness: Thoroughness::of(&profiles),
            profiles,
            classes,
            both_strands,
        })
    }

    /// For each sequence, its classes, best first. Those that were only nominated come last, if
    /// fewer than `top` were aligned. Each sequence is kept from seeing its `hidden` class, if any.
    pub fn rank(
        &self,
        sequences: &Sequences,
        top: usize,
        hidden: &[u32],
        job: &Job,
    ) -> Result<Ragged<Hit>> {
        job.begin("Classifying", sequences.len());
        Ragged::build(
            sequences.len(),
            job,
            || Searcher::new(self),
            |searcher, index, ranked| {
                let hidden = hidden.get(index).copied();
                let query = Query { top, hidden, ..Query::whole(&sequences[index]) };
                push_classes(searcher.search(query, job)?, ranked);
                Ok(())
            },
        )
    }
}

/// Appends the first hit of each class.
pub(crate) fn push_classes<'h>(hits: impl IntoIterator<Item = &'h Hit>, ranked: &mut Vec<Hit>) {
    let start = ranked.len();
    for hit in hits {
        if ranked.len() - start < MAX_RANKED && ranked[start..].iter().all(|h| h.class != hit.class)
        {
            ranked.push(*hit);
        }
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
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub class: u32,
    pub place: Nominee,
    /// The alignment's score.
    pub bits: f32,
    /// The bits with the profile's prior, less what chance gives in a search of this size. Minus
    /// infinity for a nominee that was not aligned.
    pub evidence: f32,
    /// Known only for the best hit.
    pub detail: Detail,
}

/// One thread's working space for searching.
#[derive(Debug)]
pub struct Searcher<'a> {
    model: &'a Model<'a>,
    voter: Voter,
    aligner: Aligner,
    /// The evidence of the best hit so far, whose matches are in `path`.
    best: f32,
    complement: Vec<u8>,
    nominees: Vec<Nominee>,
    hits: Vec<Hit>,
    path: Vec<Match>,
    spare_path: Vec<Match>,
}

impl<'a> Searcher<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        Self {
            model,
            voter: Voter::default(),
            aligner: Aligner::default(),
            best: f32::NEG_INFINITY,
            complement: Vec::new(),
            nominees: Vec::new(),
            hits: Vec::new(),
            path: Vec::new(),
            spare_path: Vec::new(),
        }
    }

    /// The matches of the latest search's best hit, counted along its strand.
    pub fn path(&self) -> &[Match] {
        &self.path
    }

    /// The latest query's `residues`, or its other strand.
    pub fn strand<'q>(&'q self, residues: &'q [u8], reverse: bool) -> &'q [u8] {
        if reverse { &self.complement } else { residues }
    }

    /// The query's hits, best first.
    pub fn search(&mut self, query: Query, job: &Job) -> Result<&[Hit]> {
        let (model, residues) = (self.model, query.residues);
        self.hits.clear();
        self.path.clear();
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
            let turnout =
                [residues, &self.complement].map(|s| model.quick.turnout(s, &mut self.voter));
            likely = match turnout {
                [forward, reverse] if forward > 2 * reverse + 32 => &[false],
                [forward, reverse] if reverse > 2 * forward + 32 => &[true],
                _ => strands,
            };
        }

        self.pass(&model.quick, query, likely, QUICK_NOMINEES, job)?;
        if self.best < SURE {
            // Short queries are cheap to align, and have few words to vote with.
            let least = model.thoroughness.nominees;
            let count = (100 * least / residues.len().max(1)).clamp(least, least.max(200));
            self.pass(&model.thorough, query, strands, count, job)?;
        }
        self.hits.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        if !self.hits.is_empty() {
            self.finish(query);
            let unaligned = |&place| Hit::unaligned(place, model);
            self.hits.extend(self.nominees.iter().take(query.top.min(MAX_RANKED)).map(unaligned));
        }
        Ok(&self.hits)
    }

    /// Votes, and aligns up to `count` nominees.
    fn pass(
        &mut self,
        electorate: &Electorate,
        query: Query,
        strands: &[bool],
        count: usize,
        job: &Job,
    ) -> Result<()> {
        let model = self.model;
        self.nominees.clear();
        for &reverse in strands {
            let (strand, start) =
                (if reverse { &self.complement } else { query.residues }, self.nominees.len());
            let wanted = count.max(query.top.min(MAX_RANKED));
            self.voter.nominate(electorate, strand, wanted, &mut self.nominees, job)?;
            self.nominees[start..].iter_mut().for_each(|nominee| nominee.reverse = reverse);
        }
        self.nominees
            .retain(|nominee| Some(model.classes[nominee.profile as usize]) != query.hidden);
        self.nominees.sort_by(|a, b| b.z.total_cmp(&a.z));

        let mut least_z = if query.forced { 0.0 } else { PROMISING_Z };
        for index in 0..count.min(self.nominees.len()) {
            let place = self.nominees[index];
            if place.z < least_z {
                break;
            }
            let tried = self.hits.iter().find(|hit| hit.place.is_near(&place)).copied();
            let hit = tried.unwrap_or_else(|| {
                let overlap =
                    model.profiles.get(place.profile as usize).columns.min(query.residues.len());
                let reach = REACH + (overlap / 16).min(model.thoroughness.extra_reach);
                let hit = self.align(query, place, reach as isize);
                self.hits.push(hit);
                hit
            });
            if hit.evidence == self.best && self.best >= SURE {
                // The noise in a vote grows as its square root.
                least_z = least_z.max(place.z - model.thoroughness.lead * place.z.sqrt());
            }
        }
        Ok(())
    }

    fn align(&mut self, query: Query, place: Nominee, reach: isize) -> Hit {
        let (model, profile) = (self.model, place.profile as usize);
        let strand = if place.reverse { &self.complement } else { query.residues };
        let band = place.diagonal as isize - reach..=place.diagonal as isize + reach;
        let scores = model.profiles.get(profile);
        let units = self.aligner.align(strand, scores, band, 0);
        let bits = (f32::from(units) - f32::from(END_BONUS)) / UNITS_PER_BIT;
        let mut evidence = bits + model.priors[profile] - log2(query.whole_length as f32);
        if evidence > self.best || bits > MARKER_BITS {
            self.aligner.trace(strand, scores, &mut self.spare_path);
            if model.profiles.alphabet == Alphabet::Dna && bits > MARKER_BITS {
                evidence += bits * unsequenced(&self.spare_path, strand.len(), scores.columns);
            }
            if evidence > self.best {
                self.best = evidence;
                std::mem::swap(&mut self.path, &mut self.spare_path);
            }
        }
        Hit { bits, evidence, ..Hit::unaligned(place, model) }
    }

    /// Measures the best hit, after widening its band if that seems to have cut it short.
    fn finish(&mut self, query: Query) {
        let (model, place) = (self.model, self.hits[0].place);
        let profile = model.profiles.get(place.profile as usize);
        let (columns, residues) = (profile.columns as u32, query.residues.len() as u32);
        if let [first, .., last] = self.path[..]
            && self.best >= 0.0
            && LOOSE_END
                < first
                    .column
                    .min(first.position)
                    .max((columns - last.column).min(residues - last.position))
        {
            let wider = self.align(query, place, WIDE_REACH);
            if wider.evidence > self.hits[0].evidence {
                self.hits[0] = wider;
            }
        }
        let strand = self.strand(query.residues, place.reverse);
        self.hits[0].detail =
            Detail::of(&self.path, strand, place.reverse, profile, model.profiles.alphabet);
    }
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
    fn unaligned(place: Nominee, model: &Model) -> Self {
        let class = model.classes[place.profile as usize];
        Self { class, place, bits: 0.0, evidence: f32::NEG_INFINITY, detail: Detail::default() }
    }
}
