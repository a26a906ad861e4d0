//! Sparse features, and their weights for each output of a linear model.

use std::iter::zip;
use std::ops::AddAssign;

use motifier_runtime::simd::each;
use motifier_runtime::{Result, ensure};

/// With more than two outputs, the weights of this many lie side by side, and make one vector.
const ABREAST: usize = 8;

/// The features of a sequence that are not zero. One may be listed several times.
#[derive(Debug, Default)]
pub struct Features {
    pub numbers: Vec<u32>,
    pub values: Vec<f32>,
}

impl Features {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    pub fn clear(&mut self) {
        self.numbers.clear();
        self.values.clear();
    }

    pub fn push(&mut self, number: usize, value: f32) {
        self.numbers.push(number as u32);
        self.values.push(value);
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, f32)> {
        zip(&self.numbers, &self.values).map(|(&number, &value)| (number as usize, value))
    }

    #[inline(always)]
    fn dot<const N: usize>(&self, weights: &[[f32; N]]) -> [f32; N] {
        const SUMS: usize = 4;
        let (numbers, values) = (self.numbers.as_chunks::<SUMS>(), self.values.as_chunks::<SUMS>());
        let mut sums = [[0.0; N]; SUMS];
        for (numbers, values) in zip(numbers.0, values.0) {
            accumulate(&mut sums, numbers, values, weights);
        }
        accumulate(&mut sums, numbers.1, values.1, weights);
        each(|lane| sums.iter().map(|sum| sum[lane]).sum())
    }
}

#[inline(always)]
fn accumulate<const N: usize>(
    sums: &mut [[f32; N]],
    numbers: &[u32],
    values: &[f32],
    weights: &[[f32; N]],
) {
    for (sum, (&number, value)) in zip(sums, zip(numbers, values)) {
        let weights = &weights[number as usize];
        *sum = each(|lane| sum[lane] + weights[lane] * value);
    }
}

/// A weight for each output and feature.
#[derive(Debug, Clone, Default)]
pub struct Weights {
    /// By group of outputs, then feature, and then output.
    values: Vec<f32>,
    outputs: usize,
    features: usize,
}

impl Weights {
    /// From the `weight` of each output and feature.
    pub fn new(outputs: usize, features: usize, weight: impl Fn(usize, usize) -> f32) -> Self {
        let abreast = abreast(outputs);
        let mut values = vec![0.0; outputs.next_multiple_of(abreast) * features];
        for output in 0..outputs {
            let group = &mut values[output / abreast * abreast * features..][..abreast * features];
            for (feature, slots) in group.chunks_exact_mut(abreast).enumerate() {
                slots[output % abreast] = weight(output, feature);
            }
        }
        Self { values, outputs, features }
    }

    /// From those of each output in turn.
    pub fn from_rows(rows: &[f32], outputs: usize) -> Result<Self> {
        ensure!(
            outputs > 0 && rows.len().is_multiple_of(outputs),
            "the model's weights are damaged"
        );
        let features = rows.len() / outputs;
        Ok(Self::new(outputs, features, |output, feature| rows[output * features + feature]))
    }

    pub fn features(&self) -> usize {
        self.features
    }

    #[inline]
    pub fn get(&self, output: usize, feature: usize) -> f32 {
        match self.outputs {
            ..=2 => self.values[feature * self.outputs + output],
            _ => {
                self.values
                    [(output / ABREAST * self.features + feature) * ABREAST + output % ABREAST]
            }
        }
    }

    /// Those of one output.
    pub fn of(&self, output: usize) -> impl Iterator<Item = f32> {
        (0..self.features).map(move |feature| self.get(output, feature))
    }

    #[inline(always)]
    pub fn scale(&mut self, factor: f32) {
        self.values.iter_mut().for_each(|weight| *weight *= factor);
    }

    /// Adds the weighted sum of some features to each output's score.
    #[inline(always)]
    pub fn score<T: From<f32> + AddAssign>(&self, features: &Features, scores: &mut [T]) {
        match abreast(self.outputs) {
            1 => self.score_groups::<1, T>(features, scores),
            2 => self.score_groups::<2, T>(features, scores),
            _ => self.score_groups::<ABREAST, T>(features, scores),
        }
    }

    #[inline(always)]
    fn score_groups<const N: usize, T: From<f32> + AddAssign>(
        &self,
        features: &Features,
        scores: &mut [T],
    ) {
        let groups = self.values.as_chunks::<N>().0.chunks(self.features.max(1));
        for (group, scores) in zip(groups, scores.chunks_mut(N)) {
            zip(scores, features.dot(group)).for_each(|(score, sum)| *score += sum.into());
        }
    }

    /// Adds some features, times each output's step, to its weights.
    #[inline(always)]
    pub fn add(&mut self, features: &Features, steps: &[f32]) {
        match abreast(self.outputs) {
            1 => self.add_groups::<1>(features, steps),
            2 => self.add_groups::<2>(features, steps),
            _ => self.add_groups::<ABREAST>(features, steps),
        }
    }

    #[inline(always)]
    fn add_groups<const N: usize>(&mut self, features: &Features, steps: &[f32]) {
        let groups = self.values.as_chunks_mut::<N>().0.chunks_mut(self.features.max(1));
        for (group, steps) in zip(groups, steps.chunks(N)) {
            let steps: [f32; N] = each(|lane| steps.get(lane).copied().unwrap_or(0.0));
            for (number, value) in features.iter() {
                let weights = &mut group[number];
                *weights = each(|lane| weights[lane] + steps[lane] * value);
            }
        }
    }
}

/// How many of so many outputs make a group.
#[inline(always)]
fn abreast(outputs: usize) -> usize {
    if outputs <= 2 { outputs.max(1) } else { ABREAST }
}
