//! A sequence's composition: the densities of all its short words.

use std::iter::{once, repeat, zip};
use std::ops::{Range, RangeInclusive};

use motifier_patterns::alphabet::UNKNOWN;
use motifier_patterns::{Alphabet, Ragged};
use motifier_runtime::simd::each;
use motifier_runtime::{Job, Result, ensure, vectorized};
use rayon::prelude::*;

use crate::sums::dot;
use crate::tuning::Tuning;

/// The most words of one length.
const MAX_WORDS: usize = 1 << 15;

/// A sequence of this many residues has its features halved, since they are mostly noise.
const HALF_WEIGHT_LENGTH: f64 = 20.0;

/// The moments of a batch are summed in this many parts.
const PARTS: usize = 16;

/// The squared norms of the features in training: of the shortest words, of each longer length, and
/// of the products. A greater norm penalises a group's weights less.
const SHORTEST_NORM: f64 = 2.8;
const LONGER_NORM: f64 = 1.3;
const PRODUCTS_NORM: f64 = 3.6;

/// A word's variance is at least this over the number of words and of sequences, so that one which
/// training hardly saw does not swamp the rest.
const VARIANCE_FLOOR: f64 = 0.05;

/// Every ungapped pattern of some lengths: by length, and then alphabetically.
#[derive(Debug, Clone)]
pub struct Vocabulary {
    pub alphabet: Alphabet,
    /// Whether a density is the mean of both strands.
    pub both_strands: bool,
    /// Each length, and the numbers of its words.
    groups: Vec<(usize, Range<usize>)>,
}

impl Vocabulary {
    pub fn new(
        alphabet: Alphabet,
        lengths: RangeInclusive<u8>,
        both_strands: bool,
    ) -> Result<Self> {
        let (mut groups, mut end) = (Vec::new(), 0);
        for length in lengths {
            let count = alphabet.size().saturating_pow(length.into());
            ensure!(length > 0 && count <= MAX_WORDS, "patterns cannot have {length} letters");
            groups.push((length.into(), end..end + count));
            end += count;
        }
        ensure!(end > 0 && groups[0].0 <= 2, "the shortest patterns have one letter or two");
        Ok(Self { alphabet, both_strands: both_strands && alphabet == Alphabet::Dna, groups })
    }

    pub fn count(&self) -> usize {
        self.groups[self.groups.len() - 1].1.end
    }

    /// The letters of a word.
    pub fn word(&self, number: usize) -> Vec<u8> {
        let (length, words) = &self.groups[self.groups.partition_point(|g| g.1.end <= number)];
        digits(number - words.start, self.alphabet, *length)
    }

    #[inline(always)]
    fn densities(&self, sequence: &[u8], densities: &mut [f64]) {
        densities.fill(0.0);
        let size = self.alphabet.size();
        for (length, words) in &self.groups {
            let counts = &mut densities[words.clone()];
            let mask = counts.len() - 1;
            let (mut forward, mut reverse, mut known) = (0, 0, 0);
            for (position, &letter) in sequence.iter().enumerate() {
                known = if letter < UNKNOWN { known + 1 } else { 0 };
                if self.alphabet == Alphabet::Dna {
                    let base = usize::from(letter & 3);
                    forward = (forward << 2 | base) & mask;
                    reverse = reverse >> 2 | (3 - base) << (2 * length - 2);
                } else if known >= *length {
                    let word = &sequence[position + 1 - length..=position];
                    forward = word.iter().fold(0, |number, &l| number * size + usize::from(l));
                }
                if known >= *length {
                    counts[forward] += 1.0;
                    if self.both_strands {
                        counts[reverse] += 1.0;
                    }
                }
            }
            let strands = if self.both_strands { 2.0 } else { 1.0 };
            let share =
                1.0 / (strands * (sequence.len() + 1).saturating_sub(*length).max(1) as f64);
            counts.iter_mut().for_each(|count| *count *= share);
        }
    }

    /// For each word, the sum of its densities over a batch, and of their squares.
    fn moments(&self, sequences: &Ragged<u8>, job: &Job) -> Result<Vec<[f64; 2]>> {
        let zeros = || vec![[0.0; 2]; self.count()];
        let part = |part: usize| {
            let (mut moments, mut densities) = (zeros(), vec![0.0; self.count()]);
            for row in sequences.len() * part / PARTS..sequences.len() * (part + 1) / PARTS {
                job.check()?;
                vectorized!({
                    self.densities(&sequences[row], &mut densities);
                    add(
                        &mut moments,
                        densities.iter().map(|&density| [density, density * density]),
                    );
                });
            }
            Ok(moments)
        };
        let mut total = zeros();
        for moments in (0..PARTS).into_par_iter().map(part).collect::<Result<Vec<_>>>()? {
            add(&mut total, moments);
        }
        Ok(total)
    }
}

/// The letters of the word that has some number among all those of its length.
pub fn digits(number: usize, alphabet: Alphabet, length: usize) -> Vec<u8> {
    let (mut letters, mut rest, size) = (vec![0; length], number as u32, alphabet.size() as u32);
    for letter in letters.iter_mut().rev() {
        (*letter, rest) = ((rest % size) as u8, rest / size);
    }
    letters
}

#[inline(always)]
fn add(totals: &mut [[f64; 2]], terms: impl IntoIterator<Item = [f64; 2]>) {
    for (total, term) in zip(totals, terms) {
        *total = each(|moment| total[moment] + term[moment]);
    }
}

/// Turns densities into features.
///
/// Each density is standardised. The words of each length are then scaled together to a mean
/// square of 1, so that an extreme sequence counts no more than a usual one. The products of each
/// pair of the shortest words follow, which say how they go together anywhere in the sequence.
#[derive(Debug, Clone)]
pub struct Composition {
    pub words: Vocabulary,
    pub mean: Vec<f64>,
    pub deviation: Vec<f64>,
    pub usual_length: f64,
    /// One over each word's standard deviation.
    scales: Vec<f64>,
}

impl Composition {
    pub fn new(
        words: Vocabulary,
        mean: Vec<f64>,
        deviation: Vec<f64>,
        usual_length: f64,
    ) -> Result<Self> {
        let fits = mean.len() == words.count() && deviation.len() == words.count();
        ensure!(fits, "the model's composition is damaged");
        let scales = deviation.iter().map(|deviation| deviation.recip()).collect();
        Ok(Self { words, mean, deviation, usual_length, scales })
    }

    /// Standardises by the densities in some sequences.
    pub fn of(
        words: Vocabulary,
        sequences: &Ragged<u8>,
        usual_length: f64,
        job: &Job,
    ) -> Result<Self> {
        let (moments, size) = (words.moments(sequences, job)?, sequences.len() as f64);
        let (mut mean, mut deviation) = (Vec::new(), Vec::new());
        for (_, group) in &words.groups {
            let floor = VARIANCE_FLOOR / group.len() as f64 / size;
            for [sum, squares] in &moments[group.clone()] {
                mean.push(sum / size);
                deviation.push((squares / size - (sum / size).powi(2)).max(floor).sqrt());
            }
        }
        Self::new(words, mean, deviation, usual_length)
    }

    /// The two words behind each product.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        let shortest = self.words.groups[0].1.len();
        (0..shortest).flat_map(move |first| (first..shortest).map(move |second| [first, second]))
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        let shortest = self.words.groups[0].1.len();
        self.words.count() + shortest * (shortest + 1) / 2
    }

    /// The factor of each feature that gives every group its norm in training.
    pub fn training_scales(&self) -> Vec<f64> {
        let norms = once(SHORTEST_NORM).chain(repeat(LONGER_NORM));
        let sizes = self.words.groups.iter().map(|(_, words)| words.len());
        let groups = zip(norms, sizes).chain([(PRODUCTS_NORM, self.width() - self.words.count())]);
        let relative = Tuning::of(self.words.alphabet).composition_norm;
        groups.flat_map(|(norm, size)| vec![(relative * norm / size as f64).sqrt(); size]).collect()
    }

    /// Fills in a sequence's features, and returns its distance from the training sequences:
    /// the root mean square of its shortest words' standard scores, less in a short sequence.
    #[inline(always)]
    pub fn measure(&self, sequence: &[u8], features: &mut [f64]) -> f64 {
        let length = sequence.len() as f64;
        let (singles, products) = features.split_at_mut(self.words.count());
        self.words.densities(sequence, singles);
        for ((feature, mean), scale) in singles.iter_mut().zip(&self.mean).zip(&self.scales) {
            *feature = (*feature - mean) * scale;
        }
        let (weight, mut distance) = (length / (length + HALF_WEIGHT_LENGTH), 0.0);
        for (_, words) in &self.words.groups {
            let group = &mut singles[words.clone()];
            let size = (dot(group, group) / group.len() as f64).sqrt().max(1e-9);
            if words.start == 0 {
                distance = size * (length / self.usual_length).min(1.0).sqrt();
                let (mut rest, scale) = (&mut *products, weight / (size * size));
                for (first, a) in group.iter().enumerate() {
                    let row;
                    (row, rest) = rest.split_at_mut(group.len() - first);
                    row.iter_mut().zip(&group[first..]).for_each(|(ab, b)| *ab = a * b * scale);
                }
            }
            let scale = weight / size;
            group.iter_mut().for_each(|feature| *feature *= scale);
        }
        distance
    }
}
