//! Scores a sequence against one model, and finds its domains, by HMMER's definitions.
//!
//! Forward and Backward give the chance that each residue begins, ends or lies in a domain. A
//! *region* is a stretch where the last is high. Most regions hold one domain and are its
//! *envelope*; the others are divided by [sampling](ensemble). Each envelope is then
//! [scored and aligned](envelope) by itself. Scores are corrected by *null2*, the hypothesis that a
//! domain only shares the model's composition.

mod ensemble;
mod envelope;

use std::ops::Range;

use motifier_patterns::alphabet::{CODES, UNKNOWN};
use motifier_runtime::simd::each;
use motifier_runtime::{Job, Result, vectorized};

use self::ensemble::Ensemble;
use self::envelope::Decoder;
use crate::align::Match;
use crate::forward::{self, Column, Flanks, Forward, Striped};
use crate::hmm::Hmm;
use crate::statistics::null_bits;

/// A region has a residue that lies in a domain with this probability, and reaches on both sides
/// until the probability falls below `REGION_EDGE`.
const REGION_CORE: f64 = 0.25;
const REGION_EDGE: f64 = 0.1;

/// A region is divided if this many domains are expected to end before others begin in it.
const SEVERAL_DOMAINS: f64 = 0.2;

/// A longer region, a run of repeats, is cut between two of them, which bounds memory and time.
const MAX_REGION: usize = 4000;

/// How many alignments are sampled to divide a region. More are worth their time for a score that
/// is low enough to lie near a threshold, and of which null2 takes enough to make it uncertain.
const SAMPLES: [usize; 2] = [40, 200];
const LOW_BITS: f32 = 40.0;
const UNCERTAIN_NULL2: f32 = 1.0;

/// The most bits by which further samples are likely to raise a score.
const SAMPLING_ERROR: f32 = 3.0;

/// The prior odds of null2, in bits.
const NULL2_PRIOR: f64 = -8.0;

/// Consecutive residues that are aligned to consecutive columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub position: u32,
    pub column: u32,
    pub length: u32,
}

impl Run {
    pub fn of_path(path: &[Match]) -> Vec<Self> {
        let in_step =
            |a: &Match, b: &Match| (b.position - a.position, b.column - a.column) == (1, 1);
        let run = |run: &[Match]| Self {
            position: run[0].position,
            column: run[0].column,
            length: run.len() as u32,
        };
        path.chunk_by(in_step).map(run).collect()
    }
}

#[derive(Debug, Clone)]
pub struct Domain {
    pub envelope: Range<u32>,
    /// The alignment, which is never empty.
    pub runs: Vec<Run>,
    /// The score of the sequence if this were its only domain, and the correction within it.
    pub bits: f32,
    pub null2: f32,
    /// The share of the envelope's residues that the alignment is expected to place rightly.
    pub accuracy: f32,
}

/// A sequence's match to a model.
#[derive(Debug, Clone, Default)]
pub struct Scored {
    /// The score, and the correction within it.
    pub bits: f32,
    pub null2: f32,
    /// The number of domains, as expected from the posterior probabilities.
    pub expected: f32,
    pub regions: u32,
    /// The regions that were divided, and the envelopes that overlap the one before.
    pub divided: u32,
    pub overlaps: u32,
    pub domains: Vec<Domain>,
}

/// A model in the forms that the recurrences read.
#[derive(Debug, Default)]
struct Model {
    letters: usize,
    columns: Vec<Column>,
    forward: Striped,
    /// Empty until a sequence gets that far.
    mirrored: Vec<Column>,
    backward: Striped,
}

impl Model {
    /// Null2's odds for each residue code, given the sum of each letter's over `residues` states.
    fn null2(&self, sums: [f32; CODES], residues: f32) -> [f32; CODES] {
        let mut odds = each(|code| sums[code] / residues);
        odds[UNKNOWN as usize] = odds[..self.letters].iter().sum::<f32>() / self.letters as f32;
        odds
    }
}

/// Forward and Backward over the same residues, and what they say together.
#[derive(Debug, Default)]
struct Posterior {
    forward: Forward,
    backward: Forward,
    /// For each prefix, the domains that are expected to have begun in it, and to have ended.
    begun: Vec<f64>,
    ended: Vec<f64>,
}

impl Posterior {
    fn decode(&mut self, flanks: Flanks) {
        let (mut begun, mut ended) = (0.0, 0.0);
        self.begun.clear();
        self.ended.clear();
        for (ahead, behind) in self.forward.rows.iter().zip(self.backward.rows.iter().rev()) {
            let scale = self.forward.normaliser(flanks, ahead.exponent + behind.exponent);
            ended += ahead.ending * behind.beginning * flanks.share * scale;
            self.begun.push(begun);
            self.ended.push(ended);
            begun += ahead.beginning * behind.ending * flanks.share * scale;
        }
    }

    /// The probability that a domain goes on from one prefix into the next residue.
    fn crossing(&self, prefix: usize) -> f64 {
        self.begun[prefix] - self.ended[prefix]
    }

    fn regions(&self) -> Vec<Range<usize>> {
        let (mut regions, mut start, mut inside) = (Vec::new(), 0, false);
        for position in 0..self.begun.len() - 1 {
            if !inside {
                if self.crossing(position) < REGION_EDGE {
                    start = position;
                }
                inside = self.begun[position + 1] - self.ended[position] >= REGION_CORE;
            } else if self.crossing(position + 1) < REGION_EDGE {
                self.cut(start..position + 1, &mut regions);
                (start, inside) = (position + 1, false);
            }
        }
        regions
    }

    /// Appends a region, in parts if it is too long.
    fn cut(&self, mut region: Range<usize>, regions: &mut Vec<Range<usize>>) {
        const NEAR: usize = 5;
        let ending_near = |at: usize| self.ended[at + NEAR] - self.ended[at - NEAR];
        while region.len() > MAX_REGION + NEAR {
            let places = region.start + MAX_REGION / 2..region.start + MAX_REGION;
            let best = places.max_by(|&a, &b| ending_near(a).total_cmp(&ending_near(b)));
            let Some(at) = best.filter(|&at| ending_near(at) >= SEVERAL_DOMAINS) else { break };
            regions.push(region.start..at);
            region.start = at;
        }
        regions.push(region);
    }

    fn holds_several(&self, region: &Range<usize>) -> bool {
        region.clone().any(|position| {
            let ended = self.ended[position + 1] - self.ended[region.start];
            ended.min(self.begun[region.end] - self.begun[position]) >= SEVERAL_DOMAINS
        })
    }
}

/// One thread's working space, which holds one model at a time.
#[derive(Debug, Default)]
pub struct Scorer {
    model: Model,
    posterior: Posterior,
    decoder: Decoder,
    ensemble: Ensemble,
}

impl Scorer {
    pub fn load(&mut self, hmm: Hmm) {
        let model = &mut self.model;
        model.letters = hmm.alphabet.size();
        vectorized!(forward::columns(hmm, &mut model.columns));
        model.forward.load(&model.columns, false);
        model.mirrored.clear();
    }

    /// The Forward score of some `residues` of a sequence of `length`, before null2.
    pub fn forward(&mut self, residues: &[u8], length: usize) -> f32 {
        let flanks = Flanks::multihit(length);
        let forward = &mut self.posterior.forward;
        forward.run(&self.model.forward, flanks, residues.iter());
        let outside = (length - residues.len()) as f64 * flanks.stay.log2();
        (forward.bits(flanks) + outside - null_bits(length)) as f32
    }

    /// Goes on from [`Self::forward`] on the whole of `sequence`. Gives nothing if there is no
    /// domain, or if the final score is below `cutoff`. If `thorough`, no sample is spared.
    pub fn domains(
        &mut self,
        sequence: &[u8],
        cutoff: f32,
        thorough: bool,
        job: &Job,
    ) -> Result<Option<Scored>> {
        let Self { model, posterior, .. } = self;
        if model.mirrored.is_empty() {
            forward::mirror(&model.columns, &mut model.mirrored);
            model.backward.load(&model.mirrored, true);
        }
        let flanks = Flanks::multihit(sequence.len());
        posterior.backward.run(&model.backward, flanks, sequence.iter().rev());
        posterior.decode(flanks);
        let mut scored = self.define(sequence, SAMPLES[usize::from(thorough)], job)?;
        let is_near = (cutoff - SAMPLING_ERROR..LOW_BITS).contains(&scored.bits);
        if !thorough && is_near && scored.divided > 0 && scored.null2 > UNCERTAIN_NULL2 {
            scored = self.define(sequence, SAMPLES[1], job)?;
        }
        Ok((scored.bits >= cutoff && !scored.domains.is_empty()).then_some(scored))
    }

    fn define(&mut self, sequence: &[u8], samples: usize, job: &Job) -> Result<Scored> {
        let Self { model, posterior, decoder, ensemble } = self;
        let length = sequence.len();
        let flanks = Flanks::multihit(sequence.len());
        let mut scored = Scored { expected: posterior.begun[length] as f32, ..Scored::default() };
        let score = |inside: f64, residues: usize, null2: f64| {
            let outside = (length - residues) as f64 * flanks.stay.log2();
            let correction = correction(null2);
            ((inside + outside - null_bits(length) - correction) as f32, correction as f32)
        };
        // The null2 bits of all regions; and the bits, residues and null2 bits of the real domains.
        let (mut all_null2, mut real) = (0.0, (0.0, 0, 0.0));
        for region in posterior.regions() {
            job.check()?;
            let residues = &sequence[region.clone()];
            let divided = posterior.holds_several(&region);
            let mut envelopes = Vec::new();
            if divided {
                envelopes = vectorized!(ensemble.divide(model, residues, flanks, samples));
                all_null2 += ensemble.null2(0..residues.len());
            } else {
                envelopes.push(0..residues.len());
            }
            scored.regions += 1;
            scored.divided += u32::from(divided);
            scored.overlaps +=
                envelopes.windows(2).filter(|pair| pair[1].start < pair[0].end).count() as u32;

            for envelope in envelopes {
                let start = region.start + envelope.start;
                let Some(found) = decoder.decode(model, sequence, start..start + envelope.len())
                else {
                    continue;
                };
                let null2 = if divided { ensemble.null2(envelope.clone()) } else { found.null2 };
                all_null2 += if divided { 0.0 } else { null2 };
                if found.bits > null2 {
                    real = (real.0 + found.bits, real.1 + envelope.len(), real.2 + null2);
                }
                let (bits, null2) = score(found.bits, envelope.len(), null2);
                let envelope = start as u32..(start + envelope.len()) as u32;
                scored.domains.push(Domain {
                    envelope,
                    runs: found.runs,
                    bits,
                    null2,
                    accuracy: found.accuracy,
                });
            }
        }

        // Null2 of a biased stretch that is no domain must not cost the real domains their score.
        let whole = score(posterior.forward.bits(flanks), length, all_null2);
        let parts = score(real.0, real.1.min(length), real.2);
        (scored.bits, scored.null2) = if real.1 > 0 && parts.0 > whole.0 { parts } else { whole };
        Ok(scored)
    }
}

/// What a score loses when null2, which gives its residues these bits, joins the null model.
pub fn correction(null2: f64) -> f64 {
    let bits = null2 + NULL2_PRIOR;
    bits.max(0.0) + (1.0 + (-bits.abs()).exp2()).log2()
}
