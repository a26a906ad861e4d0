//! Sets of training rows as bits. Each class has words of its own, so counting by class is cheap.

use std::ops::Range;

use motifier_runtime::vectorized;

use crate::ragged::Ragged;

pub type Rows = Vec<u64>;

/// Where each row's bit lies.
#[derive(Debug)]
pub struct Layout {
    bits: Vec<usize>,
    /// The first word of each class and, last, the number of words.
    starts: Vec<usize>,
    all: Rows,
}

impl Layout {
    pub fn new(labels: &[u32], classes: usize) -> Self {
        let (mut bits, mut starts, mut all) = (vec![0; labels.len()], vec![0], Vec::new());
        for members in Ragged::group(labels, classes).iter() {
            members.iter().zip(all.len() * 64..).for_each(|(&row, bit)| bits[row as usize] = bit);
            all.extend(members.chunks(64).map(|word| u64::MAX >> (64 - word.len())));
            starts.push(all.len());
        }
        Self { bits, starts, all }
    }

    pub fn all(&self) -> Rows {
        self.all.clone()
    }

    pub fn none(&self) -> Rows {
        vec![0; self.all.len()]
    }

    pub fn insert(&self, rows: &mut Rows, row: usize) {
        rows[self.bits[row] / 64] |= 1 << (self.bits[row] % 64);
    }

    #[inline(always)]
    pub fn words(&self, class: usize) -> Range<usize> {
        self.starts[class]..self.starts[class + 1]
    }

    /// The rows of a class that are in both sets.
    #[inline(always)]
    pub fn count_both(&self, a: &[u64], b: &[u64], class: usize) -> u32 {
        let mut count = 0;
        for (a, b) in a[self.words(class)].iter().zip(&b[self.words(class)]) {
            count += (a & b).count_ones();
        }
        count
    }

    /// The rows of each class in a set.
    pub fn count(&self, rows: &[u64]) -> Vec<u32> {
        let mut counts = vec![0; self.starts.len() - 1];
        vectorized!(for (class, count) in counts.iter_mut().enumerate() {
            *count = self.count_both(rows, rows, class);
        });
        counts
    }
}

/// The first class with the highest count, and that count.
#[inline(always)]
pub fn majority(counts: &[u32]) -> (usize, u32) {
    (0..).zip(counts).fold((0, 0), |best, (class, &n)| if n > best.1 { (class, n) } else { best })
}
