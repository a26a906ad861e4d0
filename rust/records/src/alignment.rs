//! The rows of an alignment, and which of its columns are match columns.
//!
//! A row is kept as runs of like cells, without its letters, so that a reference with thirty gaps
//! to each residue takes little room, and a row without gaps almost none.

use std::hash::{BuildHasher, Hash};
use std::iter::repeat_n;
use std::ops::Range;

use motifier_runtime::simd::bits;
use motifier_runtime::vectorized;
use rustc_hash::FxBuildHasher;

/// So many X in a row mask a nested domain. Fewer are residues that were not determined.
const MASK_LENGTH: usize = 10;

/// The low bits of a run, which hold its cell.
const CELL_BITS: u32 = 3;
/// The most cells whose number fits in the other bits.
const LONGEST_RUN: usize = (u16::MAX >> CELL_BITS) as usize;

/// What a byte of a row stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Cell(u8);

impl Cell {
    const UPPER: Self = Self(0);
    const X: Self = Self(1);
    const LOWER: Self = Self(2);
    /// In A2M, the place of another row's insertion.
    const DOT: Self = Self(3);
    /// In A2M, a deletion.
    const DASH: Self = Self(4);
    /// Spaces and position numbers take no column.
    const BLANK: Self = Self(5);

    /// Has no branch, so that many bytes are taken at once.
    #[inline(always)]
    fn of(byte: u8) -> Self {
        let when = |is: bool, cell: Self| u8::from(is) * cell.0;
        Self(
            when(byte == b'X', Self::X)
                | when(byte.is_ascii_lowercase(), Self::LOWER)
                | when((byte == b'.') | (byte == b'~'), Self::DOT)
                | when(byte == b'-', Self::DASH)
                | when(byte.is_ascii_digit() | (byte <= b' '), Self::BLANK),
        )
    }

    /// The cell of each column of a written row.
    fn all(written: &[u8]) -> impl Iterator<Item = Self> + Clone {
        written.iter().map(|&byte| Self::of(byte)).filter(|&cell| cell != Self::BLANK)
    }

    fn is_gap(self) -> bool {
        matches!(self, Self::DASH | Self::DOT)
    }

    fn is_match_in_a2m(self) -> bool {
        !matches!(self, Self::LOWER | Self::DOT)
    }
}

/// Some like cells.
#[derive(Debug, Clone, Copy)]
struct Run(u16);

impl Run {
    fn new(cell: Cell, length: usize) -> Self {
        Self((length as u16) << CELL_BITS | u16::from(cell.0))
    }

    fn cell(self) -> Cell {
        Cell((self.0 % (1 << CELL_BITS)) as u8)
    }

    fn len(self) -> usize {
        usize::from(self.0 >> CELL_BITS)
    }
}

/// Appends the runs of a written row. `cells` is scratch space.
#[inline(always)]
fn append_runs(written: &[u8], cells: &mut Vec<u8>, runs: &mut Vec<Run>) {
    for piece in written.chunks(LONGEST_RUN) {
        cells.clear();
        cells.resize(piece.len().next_multiple_of(64) + 1, Cell::BLANK.0);
        cells.iter_mut().zip(piece).for_each(|(cell, &byte)| *cell = Cell::of(byte).0);
        let mut start = 0;
        let blocks = cells.as_chunks::<64>().0.iter().zip(cells[1..].as_chunks::<64>().0);
        for (block, (these, next)) in blocks.enumerate() {
            let mut ends = bits(|place| these[place] != next[place]);
            while ends != 0 {
                let end = 64 * block + ends.trailing_zeros() as usize + 1;
                let cell = Cell(cells[start]);
                if cell != Cell::BLANK {
                    runs.push(Run::new(cell, end - start));
                }
                (start, ends) = (end, ends & (ends - 1));
            }
        }
    }
}

/// What a file says about an alignment's columns, beside its rows.
#[derive(Debug, Default, Hash)]
pub struct Marks {
    /// Stockholm's `#=GC RF`, which has a gap in each insert column.
    pub reference: Vec<u8>,
    /// Whether other domains are declared to lie within this one.
    pub has_nested: bool,
    /// The columns that they take, where these are known.
    pub nested: Vec<Range<usize>>,
}

/// Rows that may turn out to be an alignment.
#[derive(Debug, Default)]
pub struct Rows {
    runs: Vec<Run>,
    /// Where each row's runs end.
    ends: Vec<usize>,
    /// The first row's number of columns, and of match columns if it is A2M or A3M.
    first: (usize, usize),
    widths_differ: bool,
    matches_differ: bool,
    /// A hash of the rows as they were written.
    digest: u64,
    scratch: Vec<u8>,
}

impl Rows {
    /// Adds a row as it was written. Once the rows cannot be an alignment, this costs nothing.
    pub fn push(&mut self, written: &[u8]) {
        if self.widths_differ && self.matches_differ {
            return;
        }
        let start = self.runs.len();
        let (width, matches) = vectorized!({
            append_runs(written, &mut self.scratch, &mut self.runs);
            self.runs[start..].iter().fold((0, 0), |(width, matches), run| {
                (width + run.len(), matches + run.len() * usize::from(run.cell().is_match_in_a2m()))
            })
        });
        self.digest = digest_of((self.digest, written));
        if self.ends.is_empty() {
            self.first = (width, matches);
        }
        self.ends.push(self.runs.len());
        self.widths_differ |= width != self.first.0;
        self.matches_differ |= matches != self.first.1;
    }

    /// Whether anything but chance makes these rows an alignment: a gap or, in A3M, a query that
    /// all the other rows match.
    pub fn look_aligned(&self) -> bool {
        let has_query = || self.row(0).iter().all(|run| run.cell() != Cell::LOWER);
        self.ends.len() > 1 && (self.has(Cell::is_gap) || (self.widths_differ && has_query()))
    }

    /// The alignment, if the rows make one. Its match columns are those of the reference, else
    /// those of A2M's letter case, else those that at least half of the rows fill.
    pub fn finish(mut self, marks: &Marks) -> Option<Alignment> {
        let is_a2m = !self.matches_differ
            && self.has(|cell| cell == Cell::LOWER)
            && self.has(|cell| cell == Cell::UPPER);
        let reference: Vec<bool> = Cell::all(&marks.reference).map(|cell| !cell.is_gap()).collect();
        (self.digest, self.scratch) = (digest_of((self.digest, marks)), Vec::new());
        self.runs.shrink_to_fit();
        let mut alignment = Alignment { rows: self, matches: None, has_nested: marks.has_nested };
        let has_width = !alignment.rows.widths_differ;
        if has_width && reference.len() == alignment.rows.first.0 && reference.contains(&true) {
            alignment.matches = Some(reference);
        } else if !is_a2m {
            let mut matches = has_width.then(|| alignment.half_filled())?;
            for columns in &marks.nested {
                matches.get_mut(columns.clone())?.fill(false);
            }
            alignment.matches = Some(matches.contains(&true).then_some(matches)?);
        }
        Some(alignment)
    }

    fn has(&self, wanted: impl Fn(Cell) -> bool) -> bool {
        self.runs.iter().any(|run| wanted(run.cell()))
    }

    fn row(&self, index: usize) -> &[Run] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.runs[start..self.ends[index]]
    }

    /// A row's runs, each with its columns.
    fn spans(&self, index: usize) -> impl Iterator<Item = (Run, Range<usize>)> {
        self.row(index).iter().scan(0, |end, &run| {
            let start = std::mem::replace(end, *end + run.len());
            Some((run, start..*end))
        })
    }
}

fn digest_of(content: impl Hash) -> u64 {
    FxBuildHasher.hash_one(content)
}

/// The columns of a written row's first and last of some residues, counted from 0.
pub fn columns_of(written: &[u8], first: usize, last: usize) -> Option<Range<usize>> {
    let cells = Cell::all(written).enumerate();
    let filled = cells.filter(|(_, cell)| !cell.is_gap()).map(|(column, _)| column);
    Some(filled.clone().nth(first)?..filled.clone().nth(last.max(first))? + 1)
}

#[derive(Debug)]
pub struct Alignment {
    rows: Rows,
    /// Which columns are match columns, unless letter case tells.
    matches: Option<Vec<bool>>,
    has_nested: bool,
}

impl Alignment {
    pub fn height(&self) -> usize {
        self.rows.ends.len()
    }

    /// Tells alignments apart by their content, so that those of separate files may meet.
    pub fn digest(&self) -> u64 {
        self.rows.digest
    }

    /// Appends a row as A3M spells it, given its cleaned residues. One that is no letter becomes X.
    pub fn append_a3m(&self, index: usize, mut residues: &[u8], a3m: &mut Vec<u8>) {
        let letter = |residue: &u8| if residue.is_ascii_uppercase() { *residue } else { b'X' };
        for (run, mut columns) in self.rows.spans(index) {
            // A run is taken in stretches of only match columns, or only insert columns.
            while !columns.is_empty() {
                let (is_match, length) = match &self.matches {
                    Some(matches) => {
                        let (first, marked) = (matches[columns.start], &matches[columns.clone()]);
                        (first, marked.iter().position(|&is| is != first).unwrap_or(marked.len()))
                    }
                    None => (run.cell().is_match_in_a2m(), columns.len()),
                };
                // A final stop has a column, but is no residue.
                let filled = if run.cell().is_gap() { 0 } else { length.min(residues.len()) };
                let letters = residues[..filled].iter().map(letter);
                let matched = if is_match && !self.is_mask(run) {
                    a3m.extend(letters);
                    filled
                } else {
                    a3m.extend(letters.map(|letter| letter.to_ascii_lowercase()));
                    0
                };
                a3m.extend(repeat_n(b'-', if is_match { length - matched } else { 0 }));
                (residues, columns.start) = (&residues[filled..], columns.start + length);
            }
        }
    }

    fn is_mask(&self, run: Run) -> bool {
        self.has_nested && run.cell() == Cell::X && run.len() >= MASK_LENGTH
    }

    fn half_filled(&self) -> Vec<bool> {
        // By how many rows each column is fuller than the one before.
        let mut steps = vec![0; self.rows.first.0 + 1];
        for index in 0..self.height() {
            for (run, columns) in self.rows.spans(index) {
                let fills = isize::from(!run.cell().is_gap() & !self.is_mask(run));
                steps[columns.start] += fills;
                steps[columns.end] -= fills;
            }
        }
        let filled = steps[..self.rows.first.0].iter().scan(0, |count, step| {
            *count += step;
            Some(2 * *count as usize >= self.height())
        });
        filled.collect()
    }
}
