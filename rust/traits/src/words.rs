//! Tables of spaced words, counted anywhere in a sequence or by their distance from one end.

use std::iter::zip;
use std::ops::Range;

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::UNKNOWN;
use motifier_runtime::{Result, ensure};

use crate::composition::digits;
use crate::sparse::Features;
use crate::strands::Strands;

const MAX_FEATURES: usize = 1 << 22;
const MAX_SPAN: usize = 64;

/// The end of a sequence from which a place is counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Start,
    Finish,
}

impl End {
    /// How far from this end a stretch of a sequence lies. It also maps a distance to a start.
    #[inline(always)]
    pub fn distance(self, start: usize, span: usize, length: usize) -> usize {
        match self {
            Self::Start => start,
            Self::Finish => length - span - start,
        }
    }
}

/// Consecutive windows, from one end inwards.
#[derive(Debug, Clone, Copy)]
pub struct Windows {
    pub end: End,
    /// A power of two.
    pub width: usize,
    pub count: usize,
}

/// A feature for every word with the same offsets and, if it has windows, for each of those.
#[derive(Debug, Clone)]
pub struct Table {
    pub alphabet: Alphabet,
    /// Where each letter lies, from 0.
    pub offsets: Vec<usize>,
    pub windows: Option<Windows>,
    /// What an instance adds to its feature in a sequence of the usual length.
    pub value: f32,
}

impl Table {
    pub fn check(self) -> Result<Self> {
        let Windows { width, count, .. } =
            self.windows.unwrap_or(Windows { end: End::Start, width: 1, count: 1 });
        let words = self.alphabet.size().saturating_pow(self.offsets.len() as u32);
        let fits = self.offsets.first() == Some(&0)
            && self.offsets.is_sorted()
            && self.offsets.iter().all(|&offset| offset < MAX_SPAN)
            && (width.is_power_of_two() && width <= MAX_FEATURES)
            && (1..=MAX_FEATURES).contains(&words.saturating_mul(count));
        ensure!(fits, "the model's words are damaged");
        Ok(self)
    }

    fn words(&self) -> usize {
        self.alphabet.size().pow(self.offsets.len() as u32)
    }

    /// The residues from a word's first letter to its last.
    pub fn span(&self) -> usize {
        self.offsets[self.offsets.len() - 1] + 1
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.words() * self.windows.map_or(1, |windows| windows.count)
    }

    /// A feature's word, as each letter with its offset.
    pub fn letters(&self, feature: usize) -> Vec<(usize, u8)> {
        let letters = digits(feature % self.words(), self.alphabet, self.offsets.len());
        zip(self.offsets.iter().copied(), letters).collect()
    }

    /// The end that a feature is counted from, and its word's distances from there.
    pub fn place(&self, feature: usize) -> Option<(End, Range<usize>)> {
        let Windows { end, width, .. } = self.windows?;
        let nearest = feature / self.words() * width;
        Some((end, nearest..nearest + width))
    }

    /// Where the words that count may start in a strand.
    #[inline(always)]
    pub fn starts(&self, length: usize) -> Range<usize> {
        let all = (length + 1).saturating_sub(self.span());
        match self.windows {
            None => 0..all,
            Some(Windows { end: End::Start, width, count }) => 0..all.min(width * count),
            Some(Windows { width, count, .. }) => all.saturating_sub(width * count)..all,
        }
    }

    /// Appends the features of a whole sequence, numbered from `first`.
    #[inline(always)]
    pub fn count(&self, strands: &Strands, first: usize, value: f32, features: &mut Features) {
        for strand in strands.iter() {
            self.count_at(strand, self.starts(strand.len()), first, value, features);
        }
    }

    /// Appends a feature for each of some `starts` in a strand. A word with an unknown letter gets
    /// a value of 0.
    #[inline(always)]
    pub fn count_at(
        &self,
        strand: &[u8],
        starts: Range<usize>,
        first: usize,
        value: f32,
        features: &mut Features,
    ) {
        if starts.is_empty() {
            return;
        }
        let (size, words) = (self.alphabet.size() as u32, self.words() as u32);
        let (first, from) = (first as u32, features.len());
        let residues = &strand[starts.start..starts.end - 1 + self.span()];
        let has_unknown = residues.iter().fold(false, |any, &letter| any | (letter == UNKNOWN));
        features.numbers.extend(residues[..starts.len()].iter().map(|&letter| u32::from(letter)));
        features.values.resize(from + starts.len(), value);
        let (numbers, values) = (&mut features.numbers[from..], &mut features.values[from..]);
        for &offset in &self.offsets[1..] {
            for (number, &letter) in zip(&mut *numbers, &residues[offset..]) {
                *number = *number * size + u32::from(letter);
            }
        }
        match self.windows {
            None => numbers.iter_mut().for_each(|number| *number += first),
            Some(Windows { end, width, .. }) => {
                let mut distance = end.distance(starts.start, self.span(), strand.len()) as u32;
                let step = if end == End::Start { 1 } else { -1 };
                for number in &mut *numbers {
                    *number += first + (distance >> width.trailing_zeros()) * words;
                    distance = distance.wrapping_add_signed(step);
                }
            }
        }
        if has_unknown {
            for (start, (number, value)) in zip(numbers, values).enumerate() {
                if self.offsets.iter().any(|offset| residues[start + offset] == UNKNOWN) {
                    (*number, *value) = (first, 0.0);
                }
            }
        }
    }

    /// What an instance adds. Counts become densities as a sequence grows past the usual length.
    #[inline(always)]
    pub fn value_in(&self, strands: &Strands, usual_length: f64) -> f32 {
        let dilution = match self.windows {
            None => 2.0 * usual_length / (usual_length + strands.length() as f64),
            Some(_) => 1.0,
        };
        self.value * dilution as f32 / strands.iter().len() as f32
    }
}

/// Each table with the number of its first feature.
pub fn numbered(tables: &[Table]) -> impl Iterator<Item = (&Table, usize)> {
    tables
        .iter()
        .scan(0, |next, table| Some((table, std::mem::replace(next, *next + table.width()))))
}

/// The number of features in some tables.
pub fn total_width(tables: &[Table]) -> usize {
    tables.iter().map(Table::width).sum()
}
