//! The training sequences, with the features of their composition worked out once.

use std::iter::zip;

use motifier_patterns::{Alphabet, Ragged};
use motifier_runtime::{Job, Result, vectorized};
use rayon::prelude::*;

use crate::composition::{Composition, Vocabulary};
use crate::strands::Strands;

/// Features are kept in 16 bits, as multiples of this. That halves their memory and its traffic.
pub const UNIT: f32 = 1.0 / 4096.0;

/// Densities are standardised on about this many sequences. More cost time, and gain nothing.
const STANDARD_SAMPLE: usize = 1000;

/// A sample has at most this many sequences of a class. More would only show fainter patterns.
const MAX_SAMPLED: usize = 400;

pub struct Examples<'a> {
    pub sequences: &'a Ragged<u8>,
    pub labels: &'a [u32],
    pub classes: usize,
    pub composition: Composition,
    /// Each sequence's [distance](Composition::measure).
    pub distances: Vec<f64>,
    /// Each sequence's features, times their [scales](Composition::training_scales).
    features: Vec<i16>,
}

impl<'a> Examples<'a> {
    pub fn new(
        sequences: &'a Ragged<u8>,
        labels: &'a [u32],
        classes: usize,
        words: Vocabulary,
        job: &Job,
    ) -> Result<Self> {
        let usual_length = median_length(sequences).max(1);
        // An odd step, so that classes which alternate are all seen.
        let some = sequences.iter().step_by((sequences.len() / STANDARD_SAMPLE) | 1).collect();
        let composition = Composition::of(words, &some, usual_length as f64, job)?;

        let width = composition.width();
        let factors: Vec<f64> =
            composition.training_scales().iter().map(|scale| scale / f64::from(UNIT)).collect();
        let mut features = vec![0; sequences.len() * width];
        let fill = |exact: &mut Vec<f64>, (row, kept): (usize, &mut [i16])| {
            job.check()?;
            Ok(vectorized!({
                let distance = composition.measure(&sequences[row], exact);
                for (kept, (exact, factor)) in zip(kept, zip(&*exact, &factors)) {
                    *kept = rounded((exact * factor) as f32);
                }
                distance
            }))
        };
        let rows = features.par_chunks_mut(width).enumerate();
        let distances = rows.map_init(|| vec![0.0; width], fill).collect::<Result<_>>()?;
        Ok(Self { sequences, labels, classes, composition, distances, features })
    }

    pub fn alphabet(&self) -> Alphabet {
        self.composition.words.alphabet
    }

    pub fn both_strands(&self) -> bool {
        self.composition.words.both_strands
    }

    /// The features of a sequence's composition, in multiples of [`UNIT`].
    #[inline(always)]
    pub fn features(&self, row: u32) -> &[i16] {
        let width = self.composition.width();
        &self.features[row as usize * width..][..width]
    }

    /// Reads a sequence's strands, and returns its class.
    #[inline(always)]
    pub fn read(&self, row: u32, strands: &mut Strands) -> u32 {
        strands.read(&self.sequences[row as usize], self.both_strands());
        self.labels[row as usize]
    }

    /// For each class, its first `rows` that fit in an equal share of so many residues.
    pub fn sample(&self, rows: &[u32], residues: usize) -> Vec<Vec<u32>> {
        let mut room = vec![residues / self.classes; self.classes];
        let mut sample = vec![Vec::new(); self.classes];
        for &row in rows {
            let (class, length) =
                (self.labels[row as usize] as usize, self.sequences[row as usize].len());
            if (1..=room[class]).contains(&length) && sample[class].len() < MAX_SAMPLED {
                room[class] -= length;
                sample[class].push(row);
            }
        }
        sample
    }
}

pub fn median_length(sequences: &Ragged<u8>) -> usize {
    let mut lengths: Vec<usize> = sequences.iter().map(<[u8]>::len).collect();
    *lengths.select_nth_unstable(sequences.len() / 2).1
}

/// The nearest value that fits. Unlike a cast, this vectorises.
#[inline(always)]
fn rounded(value: f32) -> i16 {
    (value.clamp(-32767.0, 32767.0) + (3 << 22) as f32).to_bits() as i16
}
