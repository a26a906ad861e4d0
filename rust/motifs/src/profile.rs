//! A model's scores as the filters and the aligner read them: small integers, a row for each residue.
//!
//! A match's score includes the transition to the next match, and a gap's cost makes up for that.

use std::ops::Range;
use std::sync::OnceLock;

use motifier_patterns::alphabet::{CODES, UNKNOWN};
use motifier_runtime::lanes::{BYTES, Bytes, WORDS, Words};
use motifier_runtime::vectorized;

use crate::bias::BiasFilter;
use crate::hmm::{Hmm, Transitions, UNITS_PER_BIT, log2};

/// Columns that match nothing lie on both sides of each row, so that vectors may overhang it.
const PADDING: usize = 2 * BYTES;

/// The score of a letter outside the alphabet.
const UNKNOWN_SCORE: i8 = -4;

/// The most that a further deleted column costs. A single deletion can be overcharged by as much.
const MAX_DELETE_EXTEND: i16 = 12;

/// The cost of a gap that cannot be.
const IMPOSSIBLE: i16 = 1 << 12;

/// The costs of gaps in a block of columns.
///
/// Deleting the columns after `a` up to `b` costs `delete_open[a] + delete_close[b]`, and `across`
/// for each block that is left on the way.
#[derive(Debug, Clone, Copy)]
#[repr(align(32))]
pub struct Gaps {
    /// The costs of the first residue inserted after a column, and of each further one.
    pub insert_open: Words,
    pub insert_extend: Words,
    pub delete_open: Words,
    pub delete_close: Words,
    pub across: i16,
}

#[derive(Debug, Clone)]
pub struct Profile {
    pub columns: usize,
    /// In [`UNITS_PER_BIT`].
    scores: Vec<i8>,
    /// From one residue's row to the next.
    stride: usize,
    pub gaps: Vec<Gaps>,
    /// For each prefix of the columns, the bits that a typical member gets there.
    typical: OnceLock<Vec<f32>>,
    bias: OnceLock<BiasFilter>,
}

impl Profile {
    pub fn new(hmm: Hmm) -> Self {
        let (columns, blocks) = (hmm.columns(), hmm.columns().div_ceil(WORDS));
        let (stride, never) = (blocks * WORDS + PADDING, [IMPOSSIBLE; WORDS]);
        let closed = Gaps {
            insert_open: never,
            insert_extend: never,
            delete_open: never,
            delete_close: never,
            across: 0,
        };
        let scores = vec![i8::MIN; PADDING + CODES * stride];
        let gaps = vec![closed; blocks];
        let mut profile =
            Self { columns, scores, stride, gaps, typical: OnceLock::new(), bias: OnceLock::new() };
        vectorized!(profile.fill(hmm));
        profile
    }

    #[inline(always)]
    fn fill(&mut self, hmm: Hmm) {
        let cost = |probability: f32| -log2(probability) * UNITS_PER_BIT;
        let rounded = |probability: f32| (cost(probability) + 0.5).max(0.0) as i16;
        // Staying on the diagonal costs a fraction of a unit, so the remainder is carried along.
        let mut owed = 0.5;
        for column in 0..self.columns {
            if column + 1 < self.columns {
                let Transitions { mm, mi, md, im, ii, dm, dd } = hmm.transitions(column + 1);
                let (gaps, lane) = (&mut self.gaps[column / WORDS], column % WORDS);
                gaps.insert_open[lane] = rounded(mi * im / mm).max(1);
                gaps.insert_extend[lane] = rounded(ii);
                gaps.delete_close[lane] = gaps.across + rounded(dm);
                let extend = rounded(dd).min(MAX_DELETE_EXTEND);
                gaps.across += extend;
                // The aligner lets a deletion close in the column that opens it, which must not pay.
                gaps.delete_open[lane] = rounded(md / mm).max(extend) - gaps.across;
                owed += cost(mm);
            }
            let paid = owed as i8;
            owed -= f32::from(paid);
            let rows = self.scores[PADDING..].chunks_exact_mut(self.stride);
            for (row, score) in rows.zip(hmm.scores(column)) {
                row[column] = score.saturating_sub(paid);
            }
            self.scores[PADDING + UNKNOWN as usize * self.stride + column] = UNKNOWN_SCORE;
        }
    }

    /// A residue's scores, from the first column on.
    #[inline(always)]
    pub fn row(&self, residue: u8) -> &[i8] {
        &self.scores[PADDING + residue as usize * self.stride..]
    }

    /// Some vectors of a residue's scores, from a column on.
    ///
    /// # Safety
    /// The residue must be below `CODES`. The vectors must overlap the profile's columns, and may
    /// reach into the padding on either side.
    #[inline(always)]
    pub unsafe fn overhanging<const VECTORS: usize>(
        &self,
        residue: u8,
        column: isize,
    ) -> [Bytes; VECTORS] {
        const { assert!(VECTORS * BYTES <= PADDING) };
        debug_assert!((1 - (VECTORS * BYTES) as isize..self.columns as isize).contains(&column));
        let first = (PADDING + residue as usize * self.stride) as isize + column;
        // SAFETY: every row has `PADDING` bytes before its first column and after its last.
        unsafe { self.scores.as_ptr().offset(first).cast::<[Bytes; VECTORS]>().read_unaligned() }
    }

    /// The bias filter of this profile's model.
    pub fn bias(&self, hmm: Hmm) -> &BiasFilter {
        self.bias.get_or_init(|| vectorized!(BiasFilter::new(hmm)))
    }

    /// The bits that a typical member of this profile's model gets in some columns.
    pub fn typical(&self, hmm: Hmm, columns: Range<usize>) -> f32 {
        let before = self.typical.get_or_init(|| {
            let mut sums = vec![0.0];
            for column in 0..self.columns {
                let paid = i32::from(hmm.scores(column)[0]) - self.score(0, column);
                sums.push(sums[column] + hmm.information(column) - paid as f32 / UNITS_PER_BIT);
            }
            sums
        });
        before[columns.end] - before[columns.start]
    }

    #[inline(always)]
    pub fn score(&self, residue: u8, column: usize) -> i32 {
        self.row(residue)[column].into()
    }

    /// The cost of inserting some residues after a column.
    pub fn insertion(&self, column: usize, residues: usize) -> i32 {
        let (gaps, lane) = (&self.gaps[column / WORDS], column % WORDS);
        i32::from(gaps.insert_open[lane])
            + i32::from(gaps.insert_extend[lane]) * (residues as i32 - 1)
    }

    /// The cost of deleting the columns after `from`, up to and with `to`.
    pub fn deletion(&self, from: usize, to: usize) -> i32 {
        let between = &self.gaps[from / WORDS..to / WORDS];
        i32::from(self.gaps[from / WORDS].delete_open[from % WORDS])
            + between.iter().map(|gaps| i32::from(gaps.across)).sum::<i32>()
            + i32::from(self.gaps[to / WORDS].delete_close[to % WORDS])
    }
}
