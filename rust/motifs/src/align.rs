//! Viterbi alignment of a sequence to a profile: local, with position-specific gaps, within a band.
//!
//! Each residue updates the blocks of columns that the band touches. Matches and insertions depend
//! only on the previous residue. Deletions run along the row, and since a deletion's cost is one
//! term for each of its ends they are a running maximum. Only the best score of each cell is kept:
//! the traceback finds gaps again by their cost.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use motifier_runtime::lanes::{Lanes, WORDS, Words, with_lanes};

use crate::profile::Profile;

/// The diagonals (column minus position) that an alignment is sure to be allowed.
pub type Band = RangeInclusive<isize>;

/// The band that allows every alignment.
pub const UNBANDED: Band = -(1 << 30)..=1 << 30;

/// The units gained for each end of an alignment that lies at an end of the profile or of the
/// sequence. Whole domains and fragments both end there, and chance alignments seldom do.
pub const END_BONUS: u16 = 40;

/// The least word stands for a score of zero, so that saturation keeps an alignment local.
const ZERO: Words = [i16::MIN; WORDS];

/// Units that are added to an alignment's score.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bonus {
    /// Makes alignments reach further.
    pub per_match: u8,
    /// See [`END_BONUS`].
    pub per_end: u16,
}

/// A residue aligned to a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Match {
    pub position: u32,
    pub column: u32,
}

/// The diagonals that a path takes.
pub fn diagonals(path: &[Match]) -> Band {
    let each = path.iter().map(|m| m.column as isize - m.position as isize);
    each.clone().min().unwrap_or(0)..=each.max().unwrap_or(0)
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
    fn new(residues: usize, profile: &Profile, band: Band) -> Self {
        // A block must enter the band a row early, to receive the diagonal that runs into it.
        let low = *band.start();
        let high = *band.end() + 1;
        let last_column = profile.columns as isize - 1;
        let inside = |position: isize| position.clamp(0, residues as isize) as usize;
        let positions = inside(-high)..inside(last_column + 1 - low);
        let stride = profile.gaps.len().min((high - low) as usize / WORDS + 2);
        Self { positions, low, high, last_column, stride }
    }

    /// The blocks of one of the `positions`.
    #[inline(always)]
    fn span(&self, position: usize) -> Range<usize> {
        let first = (position as isize + self.low).max(0);
        let last = (position as isize + self.high).min(self.last_column);
        first as usize / WORDS..last as usize / WORDS + 1
    }

    /// How many positions from this one on are sure to have its span.
    fn steady(&self, position: usize) -> usize {
        let left = |diagonal: isize| WORDS - (position as isize + diagonal) as usize % WORDS;
        left(self.low).min(left(self.high)).min(self.positions.end - position)
    }
}

/// Working space, which holds the matrix of the latest alignment.
#[derive(Debug, Default)]
pub struct Aligner {
    /// For each block, the scores from which the next residue is matched, and inserted.
    carried: Vec<[Words; 2]>,
    cells: Vec<Words>,
    /// The best score of each residue.
    peaks: Vec<u16>,
    layout: Layout,
    bonus: Bonus,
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
    /// The best score, in units. Scores saturate at 8,191 bits.
    pub fn align(&mut self, sequence: &[u8], profile: &Profile, band: Band, bonus: Bonus) -> u16 {
        (self.layout, self.bonus) = (Layout::new(sequence.len(), profile, band), bonus);
        with_lanes!(|simd| self.fill::<true>(simd, sequence, profile));
        self.end = self.best_end(sequence.len(), profile.columns - 1);
        self.end.score
    }

    /// The best score without a bonus, for an alignment that will not be traced.
    pub fn score(&mut self, sequence: &[u8], profile: &Profile, band: Band) -> u16 {
        (self.layout, self.bonus) = (Layout::new(sequence.len(), profile, band), Bonus::default());
        with_lanes!(|simd| self.fill::<false>(simd, sequence, profile))
    }

    /// The residues that the latest alignment's band touches.
    pub fn positions(&self) -> Range<usize> {
        self.layout.positions.clone()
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
            let column = self.layout.span(position).start * WORDS;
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
            .map(|last| in_row(last, self.bonus.per_end));
        let reaching =
            ((last_column / WORDS * WORDS) as isize - high).max(positions.start as isize);
        let at_last_column = (reaching as usize..positions.end).map(|position| {
            end(position, last_column, self.cell(position, last_column) as u16, self.bonus.per_end)
        });
        let ends = anywhere.into_iter().chain(at_last_residue).chain(at_last_column);
        ends.filter(|end| end.cell > 0)
            .min_by_key(|end| (Reverse(end.score), end.position))
            .unwrap_or_default()
    }

    /// Returns the best cell's score. If the matrix is to be `KEPT`, that is left to `best_end`.
    #[inline(always)]
    fn fill<const KEPT: bool>(
        &mut self,
        simd: impl Lanes,
        sequence: &[u8],
        profile: &Profile,
    ) -> u16 {
        let layout = &self.layout;
        if self.cells.len() < layout.positions.len() * layout.stride {
            self.cells.resize(layout.positions.len() * layout.stride, ZERO);
        }
        self.peaks.resize(layout.positions.len(), 0);
        self.carried.clear();
        self.carried.resize(profile.gaps.len(), [ZERO; 2]);
        let carried = &mut self.carried[..];
        let at_end = [i16::MIN.wrapping_add_unsigned(self.bonus.per_end); WORDS];
        if layout.positions.contains(&0) {
            carried[..layout.span(0).end].fill([at_end, ZERO]);
        }
        carried[0][0][0] = at_end[0];

        let (per_match, mut best) = ([self.bonus.per_match.into(); WORDS], ZERO);
        let mut position = layout.positions.start;
        while position < layout.positions.end {
            let span = layout.span(position);
            let row = position - layout.positions.start;
            let residues = &sequence[position..][..layout.steady(position)];
            position += residues.len();
            let edge = if span.start == 0 { at_end } else { ZERO };
            let gaps = &profile.gaps[span.clone()];
            let carried = &mut carried[span.clone()];
            let mut offset = row * layout.stride;
            for (&residue, peak) in residues.iter().zip(&mut self.peaks[row..]) {
                let scores = &profile.row(residue).as_chunks().0[span.clone()];
                let (mut deleting, mut left) = (ZERO, edge);
                let cells = &mut self.cells[offset..offset + gaps.len()];
                for (((scores, gaps), [diagonal, inserting]), cell) in
                    scores.iter().zip(gaps).zip(&mut *carried).zip(cells)
                {
                    let mut gain = simd.widen(scores);
                    if KEPT {
                        gain = simd.add_words(gain, per_match);
                    }
                    let undeleted = simd.max_words(simd.add_words(*diagonal, gain), *inserting);
                    let (opened, greatest) =
                        simd.running_max(simd.sub_words(undeleted, gaps.delete_open));
                    let deleted =
                        simd.sub_words(simd.max_words(opened, deleting), gaps.delete_close);
                    let score = simd.max_words(undeleted, deleted);
                    deleting =
                        simd.sub_words(simd.max_words(deleting, greatest), [gaps.across; WORDS]);
                    *inserting = simd.max_words(
                        simd.sub_words(score, gaps.insert_open),
                        simd.sub_words(*inserting, gaps.insert_extend),
                    );
                    *diagonal = simd.shift_words(left, score);
                    (left, best) = (score, simd.max_words(best, score));
                    if KEPT {
                        *cell = score;
                    }
                }
                if KEPT {
                    *peak =
                        simd.greatest_word(std::mem::replace(&mut best, ZERO)).abs_diff(i16::MIN);
                    offset += layout.stride;
                }
            }
        }
        simd.greatest_word(best).abs_diff(i16::MIN)
    }

    /// Replaces `path` with the matches of the latest alignment, which had these arguments.
    pub fn trace(&self, sequence: &[u8], profile: &Profile, path: &mut Vec<Match>) {
        path.clear();
        let End { mut position, column: from, cell, .. } = self.end;
        let mut score = i32::from(cell);
        let mut column =
            (from..profile.columns).find(|&c| self.cell(position, c) == score).unwrap_or(from);
        while score > 0 {
            let gain = profile.score(sequence[position], column) + i32::from(self.bonus.per_match);
            let edge = position == 0 || column == 0;
            let before =
                if edge { self.bonus.per_end.into() } else { self.cell(position - 1, column - 1) };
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
    fn gap(&self, profile: &Profile, position: usize, column: usize) -> Option<(usize, usize)> {
        let score = self.cell(position, column);
        let rows = position - self.layout.positions.start;
        (1..=rows.max(column)).find_map(|length| {
            let insertion = (length <= rows)
                .then(|| (position - length, column, profile.insertion(column, length)));
            let deletion = (column.checked_sub(length))
                .map(|from| (position, from, profile.deletion(from, column)));
            let mut starts = insertion.into_iter().chain(deletion);
            starts.find(|&(p, c, cost)| self.cell(p, c) - cost == score).map(|(p, c, _)| (p, c))
        })
    }

    /// A cell's score, or zero outside the band.
    #[inline(always)]
    fn cell(&self, position: usize, column: usize) -> i32 {
        let (layout, block) = (&self.layout, column / WORDS);
        let span = layout.span(position);
        if !layout.positions.contains(&position) || !span.contains(&block) {
            return 0;
        }
        let row = (position - layout.positions.start) * layout.stride;
        self.cells[row + block - span.start][column % WORDS].abs_diff(i16::MIN).into()
    }
}

#[cfg(test)]
mod tests {
    use motifier_patterns::Alphabet;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::hmm::generated;

    /// The recurrence, one cell and one gap at a time.
    fn plain(sequence: &[u8], profile: &Profile, end: i32) -> i32 {
        let (mut rows, mut best) = (Vec::<Vec<i32>>::new(), 0);
        for (position, &residue) in sequence.iter().enumerate() {
            let (mut row, mut undeleted) = (Vec::new(), Vec::new());
            for column in 0..profile.columns {
                let edge = position == 0 || column == 0;
                let before = if edge { end } else { rows[position - 1][column - 1] };
                let inserted = (0..position)
                    .map(|from| rows[from][column] - profile.insertion(column, position - from));
                undeleted
                    .push(inserted.fold(0.max(before + profile.score(residue, column)), i32::max));
                let deleted =
                    (0..column).map(|from| undeleted[from] - profile.deletion(from, column));
                let score = deleted.fold(undeleted[column], i32::max);
                let at_end = position + 1 == sequence.len() || column + 1 == profile.columns;
                best = best.max(score + end * i32::from(at_end && score > 0));
                row.push(score);
            }
            rows.push(row);
        }
        best
    }

    /// The score of a path, unless it inserts and deletes between the same two matches.
    fn earned(path: &[Match], sequence: &[u8], profile: &Profile) -> Option<i32> {
        let gap = |pair: &[Match]| {
            let (from, to) = (pair[0].column as usize, pair[1].column as usize - 1);
            match (pair[1].position - pair[0].position - 1, to - from) {
                (0, 0) => Some(0),
                (0, _) => Some(profile.deletion(from, to)),
                (inserted, 0) => Some(profile.insertion(from, inserted as usize)),
                _ => None,
            }
        };
        let matches =
            path.iter().map(|m| profile.score(sequence[m.position as usize], m.column as usize));
        Some(matches.sum::<i32>() - path.windows(2).map(gap).sum::<Option<i32>>()?)
    }

    #[test]
    fn scores_equal_the_plain_recurrence_and_paths_earn_them() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut aligner = Aligner::default();
        let mut path = Vec::new();
        let mut gapped = 0;
        for _ in 0..200 {
            let arrays = generated::model(random.random_range(1..70), &mut random);
            let hmm = arrays.last(Alphabet::Protein);
            let flank = random.random_range(0..9);
            let member = generated::member(hmm, &mut random);
            let sequence = [generated::noise(flank, &mut random), member].concat();
            let profile = &Profile::new(hmm);
            let ends = Bonus { per_match: 0, per_end: END_BONUS };
            let with_ends = aligner.align(&sequence, profile, UNBANDED, ends);
            assert_eq!(i32::from(with_ends), plain(&sequence, profile, END_BONUS.into()));

            let score = aligner.align(&sequence, profile, UNBANDED, Bonus::default());
            assert_eq!(i32::from(score), plain(&sequence, profile, 0));
            aligner.trace(&sequence, profile, &mut path);
            let band = diagonals(&path);
            // Two gaps in a row can be cheaper than the one that the path seems to take.
            if !path.is_empty() && earned(&path, &sequence, profile) == Some(score.into()) {
                gapped += usize::from(band.start() < band.end());
                assert_eq!(aligner.score(&sequence, profile, band), score);
            }
        }
        assert!(gapped > 100, "only {gapped} gapped paths earned exactly their score");
    }
}
