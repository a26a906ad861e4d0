//! Sites: short weight matrices that may lie anywhere, each with a preference for some places.
//!
//! A site's score at a position is the sum of its letters' weights and of its weights for that
//! distance from either end. Its score in a sequence is a soft maximum over the positions, so it
//! measures presence where one instance stands out, and density where many are alike.
//!
//! Sites are scored [`LANES`] at a time, a vector addition for each column and position.

use std::iter::zip;

use motifier_patterns::alphabet::{CODES, UNKNOWN};
use motifier_runtime::simd::each;

use crate::strands::Strands;
use crate::words::End;

pub const LANES: usize = 16;

/// A number for each site of a bank.
pub type Lanes = [f32; LANES];

/// Positions are scored this many at a time.
const BLOCK: usize = 1024;

/// A position is updated if it has this share of some site's score. Less is slower and no better.
const MIN_SHARE: f32 = 0.01;

/// The weights of each letter, a cache line each. An unknown letter has none, and nor has one
/// beyond either end.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Column(pub [Lanes; CODES]);

/// [`LANES`] sites of one width. A site's position is that of its middle column.
#[derive(Debug, Clone)]
pub struct Bank {
    pub letters: Vec<Column>,
    /// By distance from the start, and from the finish. Positions further in have no weight.
    pub places: [Vec<Lanes>; 2],
    /// The class that each site speaks for.
    pub classes: [u32; LANES],
    /// A position that scores one over this much more counts twice as much.
    pub sharpness: f32,
}

/// The scores of a bank at the positions of a sequence.
#[derive(Debug, Default)]
pub struct Trace {
    /// Some residues, with the flanks that the columns reach.
    padded: Vec<u8>,
    /// For each strand and position, or only for the last block.
    scores: Vec<Lanes>,
    /// The soft maximum before it is divided among the positions.
    total: Lanes,
}

impl Trace {
    /// The strand and the position at which each site scored best, after [`Bank::trace`].
    #[inline(always)]
    pub fn best(&self, length: usize) -> [(usize, usize); LANES] {
        let (mut best, mut at) = ([f32::MIN; LANES], [0u32; LANES]);
        for (index, scores) in (0..).zip(&self.scores) {
            at = each(|lane| if scores[lane] > best[lane] { index } else { at[lane] });
            best = each(|lane| greater(scores[lane], best[lane]));
        }
        at.map(|index| (index as usize / length, index as usize % length))
    }
}

impl Bank {
    pub fn width(&self) -> usize {
        self.letters.len()
    }

    /// The weights of all letters in all columns.
    #[inline(always)]
    pub fn weights(&mut self) -> impl Iterator<Item = &mut Lanes> {
        self.letters.iter_mut().flat_map(|column| &mut column.0)
    }

    /// Each column that lies within a strand if the site is at `position`, and where it lies.
    pub fn columns(&self, position: usize, length: usize) -> impl Iterator<Item = (usize, usize)> {
        let middle = self.width() / 2;
        let within =
            move |column: usize| (position + column).checked_sub(middle).filter(|&p| p < length);
        (0..self.width()).filter_map(move |column| Some((column, within(column)?)))
    }

    /// Each site's score in a sequence, in constant memory.
    #[inline(always)]
    pub fn score(&self, strands: &Strands, trace: &mut Trace) -> Lanes {
        self.pool::<false>(strands, trace)
    }

    /// [`Self::score`], which leaves the scores at all positions in `trace`.
    #[inline(always)]
    pub fn trace(&self, strands: &Strands, trace: &mut Trace) -> Lanes {
        self.pool::<true>(strands, trace)
    }

    #[inline(always)]
    fn pool<const KEEP: bool>(&self, strands: &Strands, trace: &mut Trace) -> Lanes {
        let (length, sharpness) = (strands.length(), self.sharpness);
        trace.scores.clear();
        if length == 0 {
            return [0.0; LANES];
        }
        let (mut best, mut sum) = ([-1e30f32; LANES], [0.0f32; LANES]);
        for strand in strands.iter() {
            for start in (0..length).step_by(BLOCK) {
                if !KEEP {
                    trace.scores.clear();
                }
                let (from, before) = (trace.scores.len(), best);
                self.score_block(strand, start, trace);
                for scores in &trace.scores[from..] {
                    best = each(|lane| greater(scores[lane], best[lane]));
                }
                sum = each(|lane| sum[lane] * exp2((before[lane] - best[lane]) * sharpness));
                for scores in &trace.scores[from..] {
                    sum = each(|lane| sum[lane] + exp2((scores[lane] - best[lane]) * sharpness));
                }
            }
        }
        trace.total = each(|lane| best[lane] + log2(sum[lane]) / sharpness);
        let positions = log2((length * strands.iter().len()) as f32);
        each(|lane| trace.total[lane] - positions / sharpness)
    }

    /// Appends the scores at a block of positions.
    #[inline(always)]
    fn score_block(&self, strand: &[u8], start: usize, trace: &mut Trace) {
        /// Positions that are summed side by side, so that no addition waits for the one before.
        const ABREAST: usize = 4;
        let (count, from) = (BLOCK.min(strand.len() - start), trace.scores.len());
        let rounded = count.next_multiple_of(ABREAST);
        self.pad(strand, start, rounded, &mut trace.padded);
        for position in (0..rounded).step_by(ABREAST) {
            let mut sums = [[0.0; LANES]; ABREAST];
            for (column, letters) in zip(&self.letters, trace.padded[position..].windows(ABREAST)) {
                for (sum, &letter) in zip(&mut sums, letters) {
                    // SAFETY: `pad` writes no code above UNKNOWN, which is a column's last row.
                    let weights = unsafe { column.0.get_unchecked(usize::from(letter)) };
                    *sum = each(|lane| sum[lane] + weights[lane]);
                }
            }
            trace.scores.extend_from_slice(&sums);
        }
        trace.scores.truncate(from + count);
        let scores = &mut trace.scores[from..];
        let [from_start, from_finish] = &self.places;
        let beyond = strand.len() - start - count;
        for (sum, place) in zip(&mut *scores, from_start.get(start..).unwrap_or_default()) {
            *sum = each(|lane| sum[lane] + place[lane]);
        }
        for (sum, place) in
            zip(scores.iter_mut().rev(), from_finish.get(beyond..).unwrap_or_default())
        {
            *sum = each(|lane| sum[lane] + place[lane]);
        }
    }

    /// Copies the residues that the columns reach from `count` positions.
    #[inline(always)]
    fn pad(&self, strand: &[u8], start: usize, count: usize, padded: &mut Vec<u8>) {
        let (middle, size) = (self.width() / 2, count + self.width());
        padded.clear();
        padded.resize(middle.saturating_sub(start), UNKNOWN);
        let reached = strand[start.saturating_sub(middle)..].iter().take(size);
        padded.extend(reached.map(|&letter| letter.min(UNKNOWN)));
        padded.resize(size, UNKNOWN);
    }

    /// Moves the weights along the gradient of each site's score in the sequence last traced, by
    /// its `steps`. Places move by `place_rate` times as much, and take their neighbours along.
    #[inline(always)]
    pub fn ascend(&mut self, strands: &Strands, trace: &mut Trace, steps: Lanes, place_rate: f32) {
        let length = strands.length();
        for (strand, scores) in zip(strands.iter(), trace.scores.chunks(length.max(1))) {
            self.pad(strand, 0, length, &mut trace.padded);
            for (position, scores) in scores.iter().enumerate() {
                let shares: Lanes =
                    each(|lane| exp2((scores[lane] - trace.total[lane]) * self.sharpness));
                if !shares.iter().fold(false, |any, &share| any | (share > MIN_SHARE)) {
                    continue;
                }
                let moves: Lanes = each(|lane| shares[lane] * steps[lane]);
                for (column, &letter) in zip(&mut self.letters, &trace.padded[position..]) {
                    let weights = &mut column.0[usize::from(letter)];
                    *weights = each(|lane| weights[lane] + moves[lane]);
                }
                for (end, places) in zip([End::Start, End::Finish], &mut self.places) {
                    let distance = end.distance(position, 1, length);
                    for (near, share) in
                        [(distance.wrapping_sub(1), 0.5), (distance, 1.0), (distance + 1, 0.5)]
                    {
                        if let Some(place) = places.get_mut(near) {
                            *place = each(|lane| place[lane] + place_rate * share * moves[lane]);
                        }
                    }
                }
            }
        }
        self.letters.iter_mut().for_each(|column| column.0[usize::from(UNKNOWN)] = [0.0; LANES]);
    }
}

#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Two to a power of about 0 or less, within 0.02%, in arithmetic that vectorises.
#[inline(always)]
fn exp2(power: f32) -> f32 {
    /// Adding this rounds to a whole number, which the lowest bits then hold.
    const ROUNDER: f32 = (3 << 22) as f32;
    let power = greater(power, -60.0);
    let rounded = power + ROUNDER;
    let rest = power - (rounded - ROUNDER);
    let near = 1.0 + rest * (0.693_282_9 + rest * (0.242_211 + rest * 0.055_008_9));
    f32::from_bits(near.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// The logarithm of a number of about 1 or more, within 0.0001, in arithmetic that vectorises.
#[inline(always)]
fn log2(value: f32) -> f32 {
    let exponent =
        (value.to_bits() as i32 - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let near = f32::from_bits(value.to_bits().wrapping_sub((exponent << 23) as u32));
    let ratio = (near - 1.0) / (near + 1.0);
    exponent as f32 + 2.0 * std::f32::consts::LOG2_E * ratio * (1.0 + ratio * ratio / 3.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_functions_are_as_close_as_they_say() {
        for x in (0..4000).map(|step| step as f32 / 100.0) {
            assert!((exp2(-x) / (-x).exp2() - 1.0).abs() < 2e-4);
            assert!((log2(1.0 + x) - (1.0 + x).log2()).abs() < 1e-4);
        }
    }
}
