//! A sequence's composition: the densities of all its short words, and linear scores of them.
//!
//! Every sum is taken in a fixed order, so results do not depend on threads or instructions.

use std::ops::{Range, RangeInclusive};

use motifier_patterns::alphabet::UNKNOWN;
use motifier_patterns::{Alphabet, Ragged, Sequences};
use motifier_runtime::simd::each;
use motifier_runtime::{Job, Result, ensure, vectorized};
use rayon::prelude::*;

const MAX_WORDS: usize = 1 << 15;

/// A sequence of this many residues has its features halved, since they are mostly noise.
const HALF_TRUST_LENGTH: f64 = 20.0;

/// The moments of a batch are summed in this many parts.
const PARTS: usize = 64;

/// Every ungapped pattern of some lengths: by length, and then alphabetically.
#[derive(Debug, Clone)]
pub struct Words {
    alphabet: Alphabet,
    /// Each length, and the numbers of its words.
    groups: Vec<(usize, Range<usize>)>,
}

impl Words {
    pub fn new(alphabet: Alphabet, lengths: RangeInclusive<u8>) -> Result<Self> {
        let (mut groups, mut end) = (Vec::new(), 0);
        for length in lengths {
            let count = alphabet.size().saturating_pow(length.into());
            ensure!(length > 0 && count <= MAX_WORDS, "patterns cannot have {length} letters");
            groups.push((length.into(), end..end + count));
            end += count;
        }
        ensure!(end > 0, "there are no patterns");
        Ok(Self { alphabet, groups })
    }

    fn count(&self) -> usize {
        self.groups[self.groups.len() - 1].1.end
    }

    /// Each word's density. For nucleotides it is the mean of both strands.
    #[inline(always)]
    fn densities(&self, sequence: &[u8], densities: &mut [f64]) {
        densities.fill(0.0);
        for (length, words) in &self.groups {
            let counts = &mut densities[words.clone()];
            let known = sequence.split(|&residue| residue >= UNKNOWN);
            for word in known.flat_map(|part| part.windows(*length)) {
                let number = |number, &letter| number * self.alphabet.size() + usize::from(letter);
                counts[word.iter().fold(0, number)] += 1.0;
                if self.alphabet == Alphabet::Dna {
                    counts[counts.len() - 1 - word.iter().rfold(0, number)] += 1.0;
                }
            }
            let strands = if self.alphabet == Alphabet::Dna { 2.0 } else { 1.0 };
            let share =
                1.0 / (strands * (sequence.len() + 1).saturating_sub(*length).max(1) as f64);
            counts.iter_mut().for_each(|count| *count *= share);
        }
    }

    /// For each word, the sum of its densities over a batch, and of their squares.
    pub fn moments(&self, sequences: &Sequences, job: &Job) -> Result<Vec<[f64; 2]>> {
        let zeros = || vec![[0.0; 2]; self.count()];
        let part = |part: usize| {
            let (mut moments, mut densities) = (zeros(), vec![0.0; self.count()]);
            for row in sequences.len() * part / PARTS..sequences.len() * (part + 1) / PARTS {
                job.check()?;
                self.densities(&sequences[row], &mut densities);
                add(&mut moments, densities.iter().map(|&density| [density, density * density]));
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

fn add(totals: &mut [[f64; 2]], terms: impl IntoIterator<Item = [f64; 2]>) {
    for (total, term) in totals.iter_mut().zip(terms) {
        *total = each(|moment| total[moment] + term[moment]);
    }
}

/// Turns densities into features.
///
/// Each density is standardised. The words of each length are then scaled together to a mean
/// square of 1, so that an extreme sequence counts no more than a usual one. The products of each
/// pair of the shortest words follow, which say how they go together anywhere in the sequence.
#[derive(Debug)]
pub struct Composition<'a> {
    words: Words,
    mean: &'a [f64],
    /// One over each word's standard deviation.
    scales: Vec<f64>,
    usual_length: f64,
}

impl<'a> Composition<'a> {
    pub fn new(
        words: Words,
        mean: &'a [f64],
        deviation: &[f64],
        usual_length: f64,
    ) -> Result<Self> {
        let fits = mean.len() == words.count()
            && deviation.len() == words.count()
            && words.groups[0].0 <= 2;
        ensure!(fits, "the model's composition is damaged");
        Ok(Self {
            words,
            mean,
            scales: deviation.iter().map(|d| d.recip()).collect(),
            usual_length,
        })
    }

    /// The number of features.
    fn width(&self) -> usize {
        let shortest = self.words.groups[0].1.len();
        self.words.count() + shortest * (shortest + 1) / 2
    }

    /// Each sequence's features in some `columns`, and then how unusual its composition is.
    pub fn features(&self, sequences: &Sequences, columns: &[u32], job: &Job) -> Result<Vec<f32>> {
        ensure!(columns.iter().all(|&c| (c as usize) < self.width()), "there is no such feature");
        let mut table = vec![0.0; sequences.len() * (columns.len() + 1)];
        let rows = table.par_chunks_mut(columns.len() + 1).enumerate();
        rows.try_for_each_init(
            || vec![0.0; self.width()],
            |features, (index, row)| {
                row[columns.len()] = vectorized!(self.measure(&sequences[index], features)) as f32;
                row.iter_mut()
                    .zip(columns)
                    .for_each(|(cell, &c)| *cell = features[c as usize] as f32);
                job.check()
            },
        )?;
        Ok(table)
    }

    /// Each sequence's score under each row of `weights`, and then how unusual its composition is.
    pub fn scores(&self, sequences: &Sequences, weights: &[f64], job: &Job) -> Result<Ragged<f64>> {
        ensure!(weights.len().is_multiple_of(self.width()), "the model's weights are damaged");
        job.begin("Classifying", sequences.len());
        let scratch = || vec![0.0; self.width()];
        Ragged::build(sequences.len(), job, scratch, |features, index, scores| {
            vectorized!({
                let oddness = self.measure(&sequences[index], features);
                for weights in weights.chunks(self.width()) {
                    scores.push(dot(weights, features));
                }
                scores.push(oddness);
            });
            Ok(())
        })
    }

    /// Fills in a sequence's features, and returns how unusual its composition is.
    #[inline(always)]
    fn measure(&self, sequence: &[u8], features: &mut [f64]) -> f64 {
        let length = sequence.len() as f64;
        let (singles, products) = features.split_at_mut(self.words.count());
        self.words.densities(sequence, singles);
        for ((feature, mean), scale) in singles.iter_mut().zip(self.mean).zip(&self.scales) {
            *feature = (*feature - mean) * scale;
        }
        let (trust, mut oddness) = (length / (length + HALF_TRUST_LENGTH), 0.0);
        for (_, words) in &self.words.groups {
            let group = &mut singles[words.clone()];
            let size = (dot(group, group) / group.len() as f64).sqrt().max(1e-9);
            if words.start == 0 {
                oddness = size * (length / self.usual_length).min(1.0).sqrt();
                let (mut rest, scale) = (&mut *products, trust / (size * size));
                for (first, a) in group.iter().enumerate() {
                    let row;
                    (row, rest) = rest.split_at_mut(group.len() - first);
                    row.iter_mut().zip(&group[first..]).for_each(|(ab, b)| *ab = a * b * scale);
                }
            }
            let scale = trust / size;
            group.iter_mut().for_each(|feature| *feature *= scale);
        }
        oddness
    }
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    const SUMS: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<SUMS>(), b.as_chunks::<SUMS>());
    let mut sums = [0.0; SUMS];
    for (a, b) in a.iter().zip(b) {
        sums = each(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
