//! Local alignment of a sequence to a profile, with position-specific affine gaps, within a band.
//!
//! Each residue updates the blocks of columns that the band touches. Matches and insertions depend
//! only on the previous residue. Deletions run along the row, and since each deleted column costs
//! the same they are a running maximum. Only the best score of each cell is kept: the traceback
//! finds gaps again by their cost.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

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

/// Which blocks of the matrix a band touches. Each residue's are stored `stride` after the last's.
#[derive(Debug, Clone, Default)]
struct Layout {
    positions: Range<usize>,
    /// The lowest and the highest diagonal.
    low: isize,
    high: isize,
    last_column: isize,
    stride: usize,
}

impl Layout {
    fn new(residues: usize, profile: Profile, band: Band) -> Self {
        // A block must enter the band a row early, to receive the diagonal that runs into it.
        let (low, high, last_column) =
            (*band.start(), *band.end() + 1, profile.columns as isize - 1);
        let inside = |position: isize| position.clamp(0, residues as isize) as usize;
        let positions = inside(-high)..inside(last_column + 1 - low);
        let stride = profile.blocks.len().min((high - low) as usize / LANES + 2);
        Self { positions, low, high, last_column, stride }
    }

    /// The blocks of one of the `positions`.
    #[inline(always)]
    fn span(&self, position: usize) -> Range<usize> {
        let first = (position as isize + self.low).max(0);
        let last = (position as isize + self.high).min(self.last_column);
        first as usize / LANES..last as usize / LANES + 1
    }

    /// How many positions from this one on are sure to have its span.
    fn steady(&self, position: usize) -> usize {
        let left = |diagonal: isize| LANES - (position as isize + diagonal) as usize % LANES;
        left(self.low).min(left(self.high)).min(self.positions.end - position)
    }
}

/// Working space, which holds the matrix of the latest alignment.
#[derive(Debug, Default)]
pub struct Aligner {
    /// For each block, the scores from which the next residue is matched, and inserted.
    carried: Vec<[Scores; 2]>,
    cells: Vec<Scores>,
    /// The best score of each residue.
    peaks: Vec<u16>,
    layout: Layout,
    bias: u16,
    end: End,
}

/// Where the best alignment ends.
#[derive(Debug, Clone, Copy, Default)]
struct End {
    position: usize,
    /// The first column at which to look for it.
    column: usize,
    /// The score of its cell, and the same with the bonus for ending there.
    cell: u16,
    score: u16,
}

impl Aligner {
    /// The best score, in units. A `bonus` for each match makes alignments reach further.
    pub fn align(&mut self, sequence: &[u8], profile: Profile, band: Band, bonus: u8) -> u16 {
        self.bias = (BIAS - bonus).into();
        self.layout = Layout::new(sequence.len(), profile, band);
        with_lanes!(|simd| self.fill(simd, sequence, profile));
        self.end = self.best_end(sequence.len(), profile.columns - 1);
        self.end.score
    }

    /// Of equal scores, that of the first position wins.
    fn best_end(&self, residues: usize, last_column: usize) -> End {
        let Layout { positions, high, .. } = &self.layout;
        let end = |position, column, cell: u16, bonus| End {
            position,
            column,
            cell,
            score: cell.saturating_add(bonus),
        };
        let in_row = |position: usize, bonus| {
            let column = self.layout.span(position).start * LANES;
            end(position, column, self.peaks[position - positions.start], bonus)
        };
        let peak = self.peaks.iter().copied().max();
        let anywhere = self
            .peaks
            .iter()
            .position(|&score| Some(score) == peak)
            .map(|row| in_row(positions.start + row, 0));
        let at_last_residue = positions
            .clone()
            .last()
            .filter(|last| last + 1 == residues)
            .map(|last| in_row(last, END_BONUS));
        let reaching =
            ((last_column / LANES * LANES) as isize - high).max(positions.start as isize);
        let at_last_column = (reaching as usize..positions.end).map(|position| {
            end(position, last_column, self.cell(position, last_column) as u16, END_BONUS)
        });
        let ends = anywhere.into_iter().chain(at_last_residue).chain(at_last_column);
        ends.filter(|end| end.cell > 0)
            .min_by_key(|end| (Reverse(end.score), end.position))
            .unwrap_or_default()
    }

    #[inline(always)]
    fn fill(&mut self, simd: impl Lanes, sequence: &[u8], profile: Profile) {
        const ZERO: Scores = [0; LANES];
        let layout = &self.layout;
        if self.cells.len() < layout.positions.len() * layout.stride {
            self.cells.resize(layout.positions.len() * layout.stride, ZERO);
        }
        self.peaks.resize(layout.positions.len(), 0);
        self.carried.clear();
        self.carried.resize(profile.blocks.len(), [ZERO; 2]);
        let carried = &mut self.carried[..];
        if layout.positions.contains(&0) {
            carried[..layout.span(0).end].fill([[END_BONUS; LANES], ZERO]);
        }
        carried[0][0][0] = END_BONUS;

        let ramp: Scores = each(|lane| lane as u16 * DELETE_EXTEND);
        let (bias, block_cost) = ([self.bias; LANES], [LANES as u16 * DELETE_EXTEND; LANES]);
        let mut position = layout.positions.start;
        while position < layout.positions.end {
            let (span, row) = (layout.span(position), position - layout.positions.start);
            let residues = &sequence[position..][..layout.steady(position)];
            position += residues.len();
            let edge = if span.start == 0 { [END_BONUS; LANES] } else { ZERO };
            let (blocks, carried) = (&profile.blocks[span.clone()], &mut carried[span]);
            let mut offset = row * layout.stride;
            for (&residue, peak) in residues.iter().zip(&mut self.peaks[row..]) {
                let residue = (residue as usize).min(INSERT_OPEN - 1);
                let (mut best, mut deleting, mut left) = (ZERO, ZERO, edge);
                let cells = &mut self.cells[offset..offset + blocks.len()];
                for ((block, [diagonal, inserting]), cell) in
                    blocks.iter().zip(&mut *carried).zip(cells)
                {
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
                *peak = simd.greatest(best);
                offset += layout.stride;
            }
        }
    }

    /// Replaces `path` with the matches of the latest alignment, which had these arguments.
    pub fn trace(&self, sequence: &[u8], profile: Profile, path: &mut Vec<Match>) {
        path.clear();
        let End { mut position, column: from, cell, .. } = self.end;
        let mut score = i32::from(cell);
        let mut column =
            (from..profile.columns).find(|&c| self.cell(position, c) == score).unwrap_or(from);
        while score > 0 {
            let gain = profile.get(sequence[position] as usize, column) - i32::from(self.bias);
            let edge = position == 0 || column == 0;
            let before = if edge { END_BONUS.into() } else { self.cell(position - 1, column - 1) };
            // A score that is neither a match nor a gap has saturated, and counts as a match.
            if score != gain
                && score != before + gain
                && let Some(start) = self.gap(profile, position, column)
            {
                (position, column) = start;
                score = self.cell(position, column);
            } else {
                path.push(Match { position: position as u32, column: column as u32 });
                score = if edge || score == gain { 0 } else { before };
                (position, column) = (position.wrapping_sub(1), column.wrapping_sub(1));
            }
        }
        path.reverse();
    }

    /// The cell from which a gap leads to this one.
    #[cold]
    fn gap(&self, profile: Profile, position: usize, column: usize) -> Option<(usize, usize)> {
        let (open, extend) = (profile.get(INSERT_OPEN, column), profile.get(INSERT_EXTEND, column));
        let (score, rows) = (self.cell(position, column), position - self.layout.positions.start);
        (1..=rows.max(column)).find_map(|length| {
            let insertion = (length <= rows)
                .then(|| (position - length, column, open + extend * (length as i32 - 1)));
            let deletion = column.checked_sub(length).map(|from| {
                let extension = i32::from(DELETE_EXTEND) * length as i32;
                (position, from, profile.get(DELETE_OPEN, from) + extension)
            });
            let mut starts = insertion.into_iter().chain(deletion);
            starts.find(|&(p, c, cost)| self.cell(p, c) - cost == score).map(|(p, c, _)| (p, c))
        })
    }

    /// A cell's score, or zero outside the band.
    #[inline(always)]
    fn cell(&self, position: usize, column: usize) -> i32 {
        let (layout, block) = (&self.layout, column / LANES);
        let span = layout.span(position);
        if !layout.positions.contains(&position) || !span.contains(&block) {
            return 0;
        }
        let row = (position - layout.positions.start) * layout.stride;
        self.cells[row + block - span.start][column % LANES].into()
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
