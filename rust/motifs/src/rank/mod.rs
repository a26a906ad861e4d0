//! The search for a query's best classes, which takes the cascade only as far as it must.
//!
//! The [searcher] votes and aligns. Only each query's winner reaches Forward, for its E-value.

mod searcher;

use motifier_patterns::ragged::blocks;
use motifier_patterns::{Alphabet, Sequences};
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

pub use self::searcher::{Query, Searcher};
use crate::detail::Detail;
use crate::domains::{Scorer, correction};
use crate::hmm::{Hmms, log2};
use crate::vote::{Candidate, Lookup, Prefilter};

/// The most classes reported for one query.
pub const MAX_RANKED: usize = 16;

/// Forward reads this many residues on each side of the winner's alignment.
const FORWARD_MARGIN: usize = 30;

/// The winners that a thread rescores before it looks for more work.
const RESCORED_AT_ONCE: usize = 256;

/// A trained model, borrowed from its arrays.
#[derive(Debug)]
pub struct Model<'a> {
    pub profiles: Hmms<'a>,
    pub classes: &'a [u32],
    /// Bits added to each profile's score: for its members, against its length, and against the
    /// size of the whole model.
    priors: Vec<f32>,
    quick: Prefilter<'a>,
    /// Absent if the index has no further seed.
    thorough: Option<Prefilter<'a>>,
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
        let all_members = total(members);
        let usual = total(columns) / columns.len() as f32;
        let prior = |(&members, &columns): (&u32, &u32)| {
            let places =
                log2(columns as f32) + 0.5 * log2(columns as f32 / usual) + f32::from(both_strands);
            log2(members as f32 / all_members) - places
        };
        Ok(Self {
            priors: members.iter().zip(columns).map(prior).collect(),
            quick: Prefilter::new(lookups.iter().take(1).cloned().collect(), &profiles, window)?,
            thorough: (lookups.len() > 1)
                .then(|| Prefilter::new(lookups, &profiles, window))
                .transpose()?,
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
                    let summed =
                        self.log_searches() + self.profiles.statistics[number].forward_log_p(bits);
                    // Null2 is that of one path. Composition explains as much of what Forward adds.
                    let explained = (null2 / hit.bits.max(1.0)).clamp(0.0, 1.0);
                    hit.log_evalue = summed + explained * (hit.log_evalue - summed).max(0.0);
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
