//! The evidence that a pilot model tries: the composition, tables of words, patterns and sites.

use std::iter::zip;

use motifier_patterns::{Alphabet, Ragged};
use motifier_runtime::{Job, Result};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::composition::Vocabulary;
use crate::contrast::{self, Contrast, Matchers, Patterns};
use crate::examples::Examples;
use crate::seeds;
use crate::sites::Bank;
use crate::strands::Strands;
use crate::train::{Data, Settings};
use crate::tuning::Tuning;
use crate::words::{End, Table, Windows};

/// With more classes, or fewer sequences held out, only composition is tried.
pub const MAX_CLASSES: usize = 256;
const MIN_HELD_OUT: usize = 8;

/// So too if sequences are usually longer than this, or one is longer than that: a short pattern
/// says little about a contig, and a site's trace takes 64 bytes a residue.
const MAX_USUAL_LENGTH: f64 = 2500.0;
const MAX_LENGTH: usize = 1 << 18;

/// How far places are counted from an end: in windows, and in other sequences.
const MAX_WINDOW_REACH: usize = 1024;
const REACH: usize = 40;

/// The feature of a pattern that parts the classes perfectly. Weaker ones are much smaller, and so
/// more penalised, since they were chosen on the very sequences that they are fitted to. Rigid
/// patterns leave most of the work to the sites that they seed.
const FLEXIBLE_SCALE: f32 = 2.5;
const RIGID_SCALE: f32 = 0.8;

/// A pattern that explains less of the variance only seeds a site. Its feature would be too small to
/// matter, and yet take time to find in every sequence.
const MIN_EXPLAINED: f32 = 0.2;

/// The usual norm of a sequence's pattern features is at most this, or steps would be too long.
const MAX_PATTERN_NORM: f32 = 2.5;

pub struct Candidates<'a> {
    pub examples: Examples<'a>,
    pub tables: Vec<Table>,
    pub patterns: Vec<Patterns>,
    /// Each sequence's patterns, with their features times their `pattern_scales`.
    pub pattern_features: Ragged<(u32, f32)>,
    pub pattern_scales: Vec<f32>,
    /// The sites before training.
    pub banks: Vec<Bank>,
}

impl<'a> Candidates<'a> {
    /// Those of the training data, read on one strand or on both.
    pub fn new(
        data: Data<'a>,
        settings: &Settings,
        both_strands: bool,
        window: Option<usize>,
        job: &Job,
    ) -> Result<Self> {
        let Data { sequences, labels, classes, pilot, held_out } = data;
        let words = Vocabulary::new(sequences.alphabet, settings.lengths.clone(), both_strands)?;
        let examples = Examples::new(sequences, labels, classes, words, job)?;
        let usual_length = examples.composition.usual_length;
        let (mut tables, mut mined, mut banks) = (Vec::new(), Vec::new(), Vec::new());
        if (2..=MAX_CLASSES).contains(&classes)
            && held_out.len() >= MIN_HELD_OUT
            && usual_length <= MAX_USUAL_LENGTH
            && sequences.longest() <= MAX_LENGTH
        {
            let reach = match (window, sequences.alphabet) {
                (Some(window), Alphabet::Dna) => [window.min(MAX_WINDOW_REACH), 0],
                (Some(window), Alphabet::Protein) => [window.min(MAX_WINDOW_REACH), REACH],
                (None, _) => [REACH; 2],
            };
            tables = word_tables(sequences.alphabet, usual_length, reach);
            mined = contrast::mine(&examples, pilot, job)?;
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(settings.seed);
            banks = seeds::banks(&examples, pilot, &mined, reach, rng);
        }
        let (patterns, mut pattern_scales) = strong_patterns(&mined, job)?;
        let pattern_features = pattern_features(&examples, &patterns, &mut pattern_scales, job)?;
        Ok(Self { examples, tables, patterns, pattern_features, pattern_scales, banks })
    }
}

/// The tables to try, whose places `reach` so far from the start and from the finish.
fn word_tables(alphabet: Alphabet, usual_length: f64, reach: [usize; 2]) -> Vec<Table> {
    let Tuning { spaced, placed, .. } = Tuning::of(alphabet);
    let table = |offsets: &[usize], windows, norm: f32, instances: f32| Table {
        alphabet,
        offsets: offsets.to_vec(),
        windows,
        value: (norm / instances).sqrt(),
    };
    let mut tables = Vec::from_iter(
        spaced.iter().map(|&(offsets, norm)| table(offsets, None, norm, usual_length as f32)),
    );
    for (end, reach) in zip([End::Start, End::Finish], reach).filter(|(_, reach)| *reach > 0) {
        for &(offsets, width, norm) in placed {
            let windows = Windows { end, width, count: reach.div_ceil(width) };
            tables.push(table(offsets, Some(windows), norm, reach as f32));
        }
    }
    tables
}

/// The mined patterns that are to be features, and the scale of each.
fn strong_patterns(
    mined: &[(Patterns, Vec<Contrast>)],
    job: &Job,
) -> Result<(Vec<Patterns>, Vec<f32>)> {
    let (mut sets, mut scales) = (Vec::new(), Vec::new());
    for (set, contrasts) in mined {
        let most = if set.is_rigid() { RIGID_SCALE } else { FLEXIBLE_SCALE };
        let mut strong = Vec::new();
        for (number, contrast) in zip(0.., contrasts).filter(|(_, c)| c.explained >= MIN_EXPLAINED)
        {
            strong.push(number);
            scales.push(most * contrast.explained.powi(2));
        }
        if !strong.is_empty() {
            sets.push(set.take(&strong, job)?);
        }
    }
    Ok((sets, scales))
}

/// Each sequence's patterns, with their scaled features. It lowers the `scales` if need be.
fn pattern_features(
    examples: &Examples,
    patterns: &[Patterns],
    scales: &mut [f32],
    job: &Job,
) -> Result<Ragged<(u32, f32)>> {
    let (rows, usual_length) = (examples.sequences.len(), examples.composition.usual_length);
    let tuples = contrast::tuples(patterns, examples.sequences)?;
    let scratch = || (Matchers::new(patterns, &tuples, usual_length), Strands::default());
    let features = Ragged::build(rows, job, scratch, |(matchers, strands), row, features| {
        examples.read(row as u32, strands);
        matchers.features(strands, job, |pattern, value| {
            features.push((pattern as u32, value * scales[pattern]));
        })
    })?;
    let squares: f64 = features.values().iter().map(|&(_, value)| f64::from(value).powi(2)).sum();
    let factor = (MAX_PATTERN_NORM / (squares / rows as f64).sqrt() as f32).min(1.0);
    scales.iter_mut().for_each(|scale| *scale *= factor);
    Ok(features.map(|(pattern, value)| (pattern, value * factor)))
}
