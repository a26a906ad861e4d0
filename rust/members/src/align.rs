//! Local alignment of two sequences with affine gaps (Gotoh, 1982), within a band of diagonals.
//!
//! A row is one residue of the member, and a lane one diagonal, so a match stays in its lane, a
//! gap in the query comes from the next lane of the row above, and a gap in the member is a running
//! maximum along the row. Only each cell's best score is kept: the traceback finds a gap by its cost.

use std::ops::Range;

use motifier_patterns::Alphabet;
use motifier_runtime::lanes::{Lanes, WORDS, Words, with_lanes};
use motifier_runtime::simd::each;

use crate::scoring::Scoring;

/// The most diagonals in a band.
pub const MAX_WIDTH: usize = 16 * WORDS;

/// Residues that are aligned without a gap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub query: usize,
    pub member: usize,
    pub length: usize,
}

/// The part of the matrix to fill. A diagonal is a query position less a member position.
#[derive(Debug, Clone)]
pub struct Band {
    /// At most [`MAX_WIDTH`]. They are widened evenly to fill the vectors.
    pub diagonals: Range<isize>,
    /// The query positions that the band must reach.
    pub positions: Range<usize>,
}

/// Each letter's score against each position of a query, with a band's width of padding around.
#[derive(Debug, Default)]
pub struct QueryScores {
    scores: Vec<i16>,
    length: usize,
    letters: usize,
}

impl QueryScores {
    pub fn set(&mut self, query: &[u8], alphabet: Alphabet) {
        (self.length, self.letters) = (query.len(), alphabet.size());
        self.scores.clear();
        // The row after the last letter's is that of an unknown residue.
        for row in &Scoring::of(alphabet).matrix[..=self.letters] {
            self.scores.extend([-1; MAX_WIDTH]);
            self.scores.extend(query.iter().map(|&residue| i16::from(row[usize::from(residue)])));
        }
        self.scores.extend([-1; MAX_WIDTH]);
    }

    /// Where a letter's score against `position` is kept.
    #[inline(always)]
    fn place(&self, letter: u8, position: isize) -> usize {
        let row = usize::from(letter).min(self.letters) * (self.length + MAX_WIDTH);
        (row + MAX_WIDTH).wrapping_add_signed(position)
    }
}

/// The working space of alignment.
#[derive(Debug, Default)]
pub struct Aligner {
    cells: Vec<Words>,
}

impl Aligner {
    /// The best local alignment's score. Its runs replace those in `runs`, first to last.
    pub fn align(
        &mut self,
        query: &QueryScores,
        member: &[u8],
        band: &Band,
        scoring: &Scoring,
        runs: &mut Vec<Run>,
    ) -> i16 {
        let matrix = Matrix::new(query, member, band, scoring);
        with_lanes!(|simd| self.solve(simd, &matrix, runs))
    }

    #[inline(always)]
    fn solve(&mut self, simd: impl Lanes, matrix: &Matrix, runs: &mut Vec<Run>) -> i16 {
        let size = matrix.rows.len() * matrix.blocks;
        if self.cells.len() < size {
            self.cells.resize(size, [0; WORDS]);
        }
        let cells = &mut self.cells[..size];
        let best = match matrix.blocks {
            2 => matrix.fill::<2>(simd, cells),
            4 => matrix.fill::<4>(simd, cells),
            8 => matrix.fill::<8>(simd, cells),
            _ => matrix.fill::<16>(simd, cells),
        };
        runs.clear();
        let holds_best = |block: &Words| block.iter().fold(false, |any, &h| any | (h == best));
        if let Some(block) = cells.iter().position(holds_best).filter(|_| best > 0) {
            let lane = cells[block].iter().position(|&h| h == best).unwrap_or(0);
            matrix.trace(cells.as_flattened(), block * WORDS + lane, runs);
        }
        best
    }
}

#[derive(Debug)]
struct Matrix<'a> {
    query: &'a QueryScores,
    member: &'a [u8],
    scoring: &'a Scoring,
    /// The member's positions.
    rows: Range<usize>,
    /// The diagonal of the first lane.
    lowest: isize,
    blocks: usize,
}

impl<'a> Matrix<'a> {
    fn new(query: &'a QueryScores, member: &'a [u8], band: &Band, scoring: &'a Scoring) -> Self {
        let blocks = band.diagonals.len().div_ceil(WORDS).next_power_of_two().clamp(2, 16);
        let width = (blocks * WORDS) as isize;
        let lowest = band.diagonals.start - (width - band.diagonals.len() as isize) / 2;
        let row = |position: isize| (position - lowest).clamp(0, member.len() as isize) as usize;
        let rows = row(band.positions.start as isize + 1 - width)..row(band.positions.end as isize);
        Self { query, member, scoring, rows, lowest, blocks }
    }

    /// Words every cell, and returns the best score.
    #[inline(always)]
    fn fill<const BLOCKS: usize>(&self, simd: impl Lanes, cells: &mut [Words]) -> i16 {
        let Scoring { gap_open, gap_extend, .. } = *self.scoring;
        let open = [-gap_open - gap_extend; WORDS];
        let extend = [-gap_extend; WORDS];
        let ramp: Words = each(|lane| lane as i16 * gap_extend);
        let unramp: Words = each(|lane| -ramp[lane] - gap_open);
        let across_block = [-gap_extend * WORDS as i16; WORDS];
        let zero = [0; WORDS];

        // `gapped` is what a gap in the query that leaves each cell of the row above would score.
        let mut above = [zero; BLOCKS];
        let mut gapped = [zero; BLOCKS];
        let mut best = zero;
        for (row, cells) in self.rows.clone().zip(cells.as_chunks_mut::<BLOCKS>().0) {
            let first = self.query.place(self.member[row], row as isize + self.lowest);
            let scores = self.query.scores[first..first + BLOCKS * WORDS].as_chunks().0;
            let mut carried = zero;
            for block in 0..BLOCKS {
                let next = if block + 1 < BLOCKS { gapped[block + 1] } else { zero };
                let down = simd.advance_words(gapped[block], next);
                let score = simd.max_words(
                    simd.add_words(above[block], scores[block]),
                    simd.max_words(down, zero),
                );
                best = simd.max_words(best, score);
                let (running, all) = simd.running_max(simd.add_words(score, ramp));
                above[block] =
                    simd.max_words(score, simd.add_words(simd.max_words(running, carried), unramp));
                carried = simd.add_words(simd.max_words(all, carried), across_block);
                gapped[block] = simd
                    .max_words(simd.add_words(above[block], open), simd.add_words(down, extend));
            }
            *cells = above;
        }
        best.into_iter().fold(0, i16::max)
    }

    /// Follows the alignment that ends in `cell` back to its start.
    #[inline(always)]
    fn trace(&self, cells: &[i16], cell: usize, runs: &mut Vec<Run>) {
        let width = self.blocks * WORDS;
        let (mut row, mut lane) = (cell / width, cell % width);
        loop {
            let position = |row: usize| (self.rows.start + row + lane) as isize + self.lowest;
            let (last, mut score) = (row, cells[row * width + lane]);
            let mut length = 0;
            while score > 0 {
                let row = last - length;
                let before = if row > 0 { cells[(row - 1) * width + lane] } else { 0 };
                let letter = self.member[self.rows.start + row];
                let pair = self.query.scores[self.query.place(letter, position(row))];
                if before.saturating_add(pair) != score {
                    break;
                }
                (score, length) = (before, length + 1);
            }
            if length > 0 {
                let first = last + 1 - length;
                let query = position(first) as usize;
                let member = self.rows.start + first;
                runs.push(Run { query, member, length });
            }
            if score == 0 {
                break;
            }
            row = last - length;
            let opens = |row: usize, lane: usize, gap: usize| {
                i32::from(cells[row * width + lane]) - self.scoring.gap(gap) == i32::from(score)
            };
            let origin = (1..width).find_map(|gap| {
                if gap <= lane && opens(row, lane - gap, gap) {
                    return Some((row, lane - gap));
                }
                (gap <= row && lane + gap < width && opens(row - gap, lane + gap, gap))
                    .then(|| (row - gap, lane + gap))
            });
            // Only a saturated score has no origin.
            let Some(origin) = origin else { break };
            (row, lane) = origin;
        }
        runs.reverse();
    }
}

#[cfg(test)]
mod tests {
    use motifier_runtime::lanes::Portable;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    /// Gotoh's recurrences, cell by cell, over the same diagonals.
    fn plain(query: &[u8], member: &[u8], diagonals: Range<isize>, scoring: &Scoring) -> i32 {
        let table = || vec![vec![0; query.len() + 1]; member.len() + 1];
        let (mut best, mut down, mut across) = (table(), table(), table());
        let (open, extend) = (scoring.gap(1), i32::from(scoring.gap_extend));
        for j in 1..=member.len() {
            for i in (1..=query.len()).filter(|&i| diagonals.contains(&(i as isize - j as isize))) {
                down[j][i] = (best[j - 1][i] - open).max(down[j - 1][i] - extend);
                across[j][i] = (best[j][i - 1] - open).max(across[j][i - 1] - extend);
                let pair =
                    best[j - 1][i - 1] + i32::from(scoring.pair(query[i - 1], member[j - 1]));
                best[j][i] = pair.max(down[j][i]).max(across[j][i]).max(0);
            }
        }
        best.into_iter().flatten().max().unwrap_or(0)
    }

    fn rescored(query: &[u8], member: &[u8], runs: &[Run], scoring: &Scoring) -> i32 {
        let pairs = runs.iter().flat_map(|run| {
            (0..run.length).map(|i| scoring.pair(query[run.query + i], member[run.member + i]))
        });
        let gaps = runs.windows(2).flat_map(|pair| {
            let (a, b) = (pair[0], pair[1]);
            [b.query - a.query - a.length, b.member - a.member - a.length]
        });
        let gaps = gaps.filter(|&gap| gap > 0).map(|gap| scoring.gap(gap));
        pairs.map(i32::from).sum::<i32>() - gaps.sum::<i32>()
    }

    #[test]
    fn every_backend_finds_the_plain_score_and_a_path_that_earns_it() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut aligner = Aligner::default();
        let mut scores = QueryScores::default();
        let mut runs = vec![];
        for case in 0..400 {
            let alphabet = [Alphabet::Protein, Alphabet::Dna][case % 2];
            let (scoring, letters) = (Scoring::of(alphabet), alphabet.size() as u8);
            let query: Vec<u8> =
                (0..1 + case / 2).map(|_| random.random_range(0..letters)).collect();
            let mut member = Vec::new();
            for &residue in &query {
                match random.random_range(0..40) {
                    0 => member.truncate(member.len().saturating_sub(random.random_range(0..20))),
                    1 => member.extend((0..random.random_range(1..20)).map(|i| i % letters)),
                    2..6 => member.push(random.random_range(0..letters)),
                    6 => member.push(20),
                    _ => member.push(residue),
                }
            }
            let lowest = random.random_range(-80..10i32) as isize;
            let width = 32 << (case / 2 % 4);
            let band = Band { diagonals: lowest..lowest + width, positions: 0..query.len() };
            let expected = plain(&query, &member, band.diagonals.clone(), scoring);

            scores.set(&query, alphabet);
            let found = aligner.align(&scores, &member, &band, scoring, &mut runs);
            assert_eq!(i32::from(found), expected);
            assert_eq!(rescored(&query, &member, &runs, scoring), expected);
            let matrix = Matrix::new(&scores, &member, &band, scoring);
            let mut portable = vec![];
            assert_eq!(aligner.solve(Portable, &matrix, &mut portable), found);
            assert_eq!(portable, runs);
        }
    }
}
