//! Local alignment of a sequence to a profile, with position-specific affine gaps, within a band.
//!
//! Each residue updates the blocks of columns that the band touches. Matches and insertions depend
//! only on the previous residue. Deletions run along the row, and since each deleted column costs
//! the same they are a running maximum. Only the best score of each cell is kept: the traceback
//! finds gaps again by their cost.

use std::ops::RangeInclusive;

use motifier_runtime::simd::each;

use crate::lanes::{LANES, Lanes, Scores, with_lanes};
use crate::profile::{BIAS, DELETE_EXTEND, DELETE_OPEN, INSERT_EXTEND, INSERT_OPEN, Profile};

/// The diagonals (column minus position) that an alignment is sure to be allowed.
pub type Band = RangeInclusive<isize>;

/// The band that allows every alignment.
pub const UNBANDED: Band = -(1 << 30)..=1 << 30;

/// The units gained for each end of an alignment that lies at an end of the profile or of the
/// sequence. Whole domains and fragments both end there, and chance alignments seldom do.
pub const END_BONUS: u16 = 40;

/// A residue aligned to a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Match {
    pub position: u32,
    pub column: u32,
}

/// One residue's share of the matrix.
#[derive(Debug, Clone, Copy)]
struct Row {
    best: u16,
    first_block: usize,
    blocks: usize,
    offset: usize,
}

/// Working space, which holds the matrix of the latest alignment.
#[derive(Debug, Default)]
pub struct Aligner {
    /// For each block, the scores from which the next residue is matched, and inserted.
    carried: Vec<[Scores; 2]>,
    cells: Vec<Scores>,
    rows: Vec<Row>,
    first_position: usize,
    bias: u16,
    /// The row in which the best alignment ends, its cell's score, and the first column to try.
    end: (usize, u16, usize),
}

impl Aligner {
    /// The best score, in units. A `bonus` for each match makes alignments reach further.
    pub fn align(&mut self, sequence: &[u8], profile: Profile, band: Band, bonus: u8) -> u16 {
        self.bias = (BIAS - bonus).into();
        with_lanes!(|simd| self.fill(simd, sequence, profile, band));

        let last = profile.columns - 1;
        let mut best = 0;
        for (index, row) in self.rows.iter().enumerate() {
            let at_end = END_BONUS * u16::from(self.first_position + index + 1 == sequence.len());
            let mut ends = [(row.best, at_end, row.first_block * LANES), (0, 0, last)];
            if row.first_block + row.blocks == profile.blocks.len() {
                ends[1] = (self.cell(index, last) as u16, END_BONUS, last);
            }
            for (score, bonus, column) in ends {
                if score > 0 && score.saturating_add(bonus) > best {
                    (best, self.end) = (score.saturating_add(bonus), (index, score, column));
                }
            }
        }
        if best == 0 {
            self.end = (0, 0, 0);
        }
        best
    }

    #[inline(always)]
    fn fill(&mut self, simd: impl Lanes, sequence: &[u8], profile: Profile, band: Band) {
        const ZERO: Scores = [0; LANES];
        // A block must enter the band a row early, to receive the diagonal that runs into it.
        let (low, high, last_column) =
            (*band.start(), *band.end() + 1, profile.columns as isize - 1);
        let inside = |position: isize| position.clamp(0, sequence.len() as isize) as usize;
        let positions = inside(-high)..inside(last_column + 1 - low);
        let block_at = |position: usize, diagonal: isize| {
            (position as isize + diagonal).clamp(0, last_column) as usize / LANES
        };
        let widest = profile.blocks.len().min((high - low) as usize / LANES + 2);
        if self.cells.len() < positions.len() * widest {
            self.cells.resize(positions.len() * widest, ZERO);
        }
        self.carried.clear();
        self.carried.resize(profile.blocks.len(), [ZERO; 2]);
        let first_blocks = if positions.start == 0 { block_at(0, high) + 1 } else { 0 };
        self.carried[..first_blocks].fill([[END_BONUS; LANES], ZERO]);
        self.carried[0][0][0] = END_BONUS;
        self.rows.clear();
        self.first_position = positions.start;

        let ramp: Scores = each(|lane| lane as u16 * DELETE_EXTEND);
        let (bias, block_cost) = ([self.bias; LANES], [LANES as u16 * DELETE_EXTEND; LANES]);
        let mut offset = 0;
        for position in positions {
            let span = block_at(position, low)..block_at(position, high) + 1;
            let residue = (sequence[position] as usize).min(INSERT_OPEN - 1);
            let (mut best, mut deleting) = (ZERO, ZERO);
            let mut left = if span.start == 0 { [END_BONUS; LANES] } else { ZERO };
            let cells = &mut self.cells[offset..offset + span.len()];
            let blocks = profile.blocks[span.clone()].iter().zip(&mut self.carried[span.clone()]);
            for ((block, [diagonal, inserting]), cell) in blocks.zip(cells) {
                let matched = simd.sub(simd.add(*diagonal, simd.widen(&block[residue])), bias);
                let undeleted = simd.max(matched, *inserting);
                // Adding the ramp lets openings from different columns be compared as they are.
                let opened = simd.sub(undeleted, simd.widen(&block[DELETE_OPEN]));
                let (running, greatest) = simd.running_max(simd.add(opened, ramp));
                let score = simd.max(undeleted, simd.sub(simd.max(running, deleting), ramp));
                deleting = simd.sub(simd.max(deleting, greatest), block_cost);
                *inserting = simd.max(
                    simd.sub(score, simd.widen(&block[INSERT_OPEN])),
                    simd.sub(*inserting, simd.widen(&block[INSERT_EXTEND])),
                );
                *diagonal = simd.shift(left, score);
                (*cell, left, best) = (score, score, simd.max(best, score));
            }
            let best = simd.greatest(best);
            self.rows.push(Row { best, first_block: span.start, blocks: span.len(), offset });
            offset += span.len();
        }
    }

    /// Replaces `path` with the matches of the latest alignment, which had these arguments.
    pub fn trace(&self, sequence: &[u8], profile: Profile, path: &mut Vec<Match>) {
        path.clear();
        let (mut row, mut score, from) = (self.end.0, i32::from(self.end.1), self.end.2);
        let mut column =
            (from..profile.columns).find(|&c| self.cell(row, c) == score).unwrap_or(from);
        while score > 0 {
            let position = self.first_position + row;
            let gain = profile.get(sequence[position] as usize, column) - i32::from(self.bias);
            let edge = position == 0 || column == 0;
            let before =
                if edge { END_BONUS.into() } else { self.cell(row.wrapping_sub(1), column - 1) };
            // A score that is neither a match nor a gap has saturated, and counts as a match.
            let gap =
                (score != gain && score != before + gain).then(|| self.gap(profile, row, column));
            if let Some(Some(start)) = gap {
                (row, column) = start;
                score = self.cell(row, column);
            } else {
                path.push(Match { position: position as u32, column: column as u32 });
                score = if edge || score == gain { 0 } else { before };
                (row, column) = (row.wrapping_sub(1), column.wrapping_sub(1));
            }
        }
        path.reverse();
    }

    /// The cell from which a gap leads to this one.
    fn gap(&self, profile: Profile, row: usize, column: usize) -> Option<(usize, usize)> {
        let (open, extend) = (profile.get(INSERT_OPEN, column), profile.get(INSERT_EXTEND, column));
        (1..=row.max(column)).find_map(|length| {
            let insertion = row
                .checked_sub(length)
                .map(|from| ((from, column), open + extend * (length as i32 - 1)));
            let deletion = column.checked_sub(length).map(|from| {
                (
                    (row, from),
                    profile.get(DELETE_OPEN, from) + i32::from(DELETE_EXTEND) * length as i32,
                )
            });
            let leads_here = |&((r, c), cost): &_| self.cell(r, c) - cost == self.cell(row, column);
            insertion.into_iter().chain(deletion).find(leads_here).map(|(start, _)| start)
        })
    }

    /// A cell's score, or zero outside the band.
    #[inline(always)]
    fn cell(&self, row: usize, column: usize) -> i32 {
        self.rows.get(row).map_or(0, |row| {
            let block = (column / LANES).wrapping_sub(row.first_block);
            if block < row.blocks {
                self.cells[row.offset + block][column % LANES].into()
            } else {
                0
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use motifier_patterns::alphabet::CODES;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::profile::{Block, ROWS};

    fn gap_cost(profile: Profile, from: Match, to: Match) -> i32 {
        let (inserted, deleted) = (to.position - from.position - 1, to.column - from.column - 1);
        let insertion = |column| match inserted {
            0 => 0,
            n => {
                profile.get(INSERT_OPEN, column)
                    + (n as i32 - 1) * profile.get(INSERT_EXTEND, column)
            }
        };
        let open = if deleted > 0 { profile.get(DELETE_OPEN, from.column as usize) } else { 0 };
        insertion(from.column as usize) + open + deleted as i32 * i32::from(DELETE_EXTEND)
    }

    /// The recurrence, one cell at a time.
    fn plain(sequence: &[u8], profile: Profile) -> i32 {
        let (end, columns) = (i32::from(END_BONUS), profile.columns);
        let (mut above, mut inserting, mut best) = (vec![0; columns], vec![0; columns], 0);
        for (position, &residue) in sequence.iter().enumerate() {
            let (mut row, mut deleting) = (Vec::new(), 0);
            for column in 0..columns {
                let before = if position == 0 || column == 0 { end } else { above[column - 1] };
                let score = (before + profile.score(residue, column))
                    .max(inserting[column])
                    .max(deleting)
                    .max(0);
                deleting = deleting.max(score - profile.get(DELETE_OPEN, column))
                    - i32::from(DELETE_EXTEND);
                inserting[column] = (inserting[column] - profile.get(INSERT_EXTEND, column))
                    .max(score - profile.get(INSERT_OPEN, column));
                let at_end = score > 0 && (position + 1 == sequence.len() || column + 1 == columns);
                best = best.max(score + end * i32::from(at_end));
                row.push(score);
            }
            above = row;
        }
        best
    }

    #[test]
    fn scores_equal_the_plain_recurrence_and_paths_earn_them() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let (mut aligner, mut path, mut gapped) = (Aligner::default(), Vec::new(), 0);
        for _ in 0..500 {
            let columns: usize = random.random_range(1..70);
            let mut blocks: Vec<Block> = vec![[[0; LANES]; ROWS]; columns.div_ceil(LANES)];
            for (column, row) in (0..columns).flat_map(|c| (0..ROWS).map(move |r| (c, r))) {
                let range = if row < CODES {
                    20..100
                } else if row == INSERT_EXTEND {
                    1..8
                } else {
                    8..40
                };
                blocks[column / LANES][row][column % LANES] = random.random_range(range);
            }
            let profile = Profile { blocks: &blocks, columns };
            let sequence: Vec<u8> =
                (0..random.random_range(0..60)).map(|_| random.random_range(0..21)).collect();
            let expected = plain(&sequence, profile);
            assert_eq!(i32::from(aligner.align(&sequence, profile, UNBANDED, 0)), expected);

            aligner.trace(&sequence, profile, &mut path);
            let (Some(&first), Some(&last)) = (path.first(), path.last()) else { continue };
            let residues: i32 = path
                .iter()
                .map(|m| profile.score(sequence[m.position as usize], m.column as usize))
                .sum();
            let gaps: i32 = path.windows(2).map(|pair| gap_cost(profile, pair[0], pair[1])).sum();
            let diagonal = |m: &Match| m.column as isize - m.position as isize;
            let single_gaps = path
                .windows(2)
                .all(|p| p[0].position + 1 == p[1].position || p[0].column + 1 == p[1].column);
            if single_gaps && last.position as usize + 1 == sequence.len() {
                let ends = i32::from(END_BONUS)
                    * (1 + i32::from(first.position == 0 || first.column == 0));
                // Two gaps in a row can be cheaper than the one that the path seems to take.
                assert!(residues - gaps + ends <= expected);
                gapped += usize::from(gaps > 0 && residues - gaps + ends == expected);
                let band = path.iter().map(diagonal).min().unwrap()
                    ..=path.iter().map(diagonal).max().unwrap();
                assert_eq!(i32::from(aligner.align(&sequence, profile, band, 0)), expected);
            }
        }
        assert!(gapped > 20, "only {gapped} gapped paths earned exactly their score");
    }
}
