//! The rows of an alignment, and which of its columns are match columns.
//!
//! A row is kept as runs of like cells, without its letters, so that a reference with thirty gaps
//! to each residue takes little room, and a row without gaps almost none.

use std::iter::repeat_n;
use std::ops::Range;

/// So many X in a row mask a nested domain. Fewer are residues that were not determined.
const MASK_LENGTH: u16 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cell {
    Upper,
    Lower,
    X,
    /// In A2M, a deletion.
    Dash,
    /// In A2M, the place of another row's insertion.
    Dot,
}

/// The cell of each byte. Spaces and position numbers take no column.
const CELLS: [Option<Cell>; 256] = {
    let (mut cells, mut byte) = ([None; 256], 0);
    while byte < cells.len() {
        cells[byte] = match byte as u8 {
            b'X' => Some(Cell::X),
            b'a'..=b'z' => Some(Cell::Lower),
            b'-' => Some(Cell::Dash),
            b'.' | b'~' => Some(Cell::Dot),
            b'0'..=b'9' | ..=b' ' => None,
            _ => Some(Cell::Upper),
        };
        byte += 1;
    }
    cells
};

impl Cell {
    fn of(byte: u8) -> Option<Self> {
        CELLS[usize::from(byte)]
    }

    fn is_gap(self) -> bool {
        matches!(self, Self::Dash | Self::Dot)
    }

    fn is_match_in_a2m(self) -> bool {
        !matches!(self, Self::Lower | Self::Dot)
    }
}

#[derive(Debug, Clone, Copy)]
struct Run {
    cell: Cell,
    length: u16,
}

/// What a file says about an alignment's columns, beside its rows.
#[derive(Debug, Default)]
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
}

impl Rows {
    /// Adds a row as it was written. Once the rows cannot be an alignment, this costs nothing.
    pub fn push(&mut self, written: &[u8]) {
        if self.widths_differ && self.matches_differ {
            return;
        }
        let (mut rest, mut width, mut matches) = (written, 0, 0);
        while let Some(&first) = rest.first() {
            let (cell, most) = (Cell::of(first), &rest[..rest.len().min(u16::MAX.into())]);
            let length = most.iter().position(|&byte| Cell::of(byte) != cell).unwrap_or(most.len());
            if let Some(cell) = cell {
                self.runs.push(Run { cell, length: length as u16 });
                width += length;
                matches += if cell.is_match_in_a2m() { length } else { 0 };
            }
            rest = &rest[length..];
        }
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
        let has_query = || self.row(0).iter().all(|run| run.cell != Cell::Lower);
        self.ends.len() > 1 && (self.has(Cell::is_gap) || (self.widths_differ && has_query()))
    }

    /// The alignment, if the rows make one. Its match columns are those of the reference, else
    /// those of A2M's letter case, else those that at least half of the rows fill.
    pub fn finish(self, marks: &Marks) -> Option<Alignment> {
        let is_a2m = !self.matches_differ
            && self.has(|cell| cell == Cell::Lower)
            && self.has(|cell| cell == Cell::Upper);
        let reference: Vec<bool> =
            marks.reference.iter().filter_map(|&byte| Some(!Cell::of(byte)?.is_gap())).collect();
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
        self.runs.iter().any(|run| wanted(run.cell))
    }

    fn row(&self, index: usize) -> &[Run] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.runs[start..self.ends[index]]
    }

    /// A row's runs, each with its columns.
    fn spans(&self, index: usize) -> impl Iterator<Item = (Run, Range<usize>)> {
        self.row(index).iter().scan(0, |end, &run| {
            let start = std::mem::replace(end, *end + usize::from(run.length));
            Some((run, start..*end))
        })
    }
}

/// The columns of a written row's first and last of some residues, counted from 0.
pub fn columns_of(written: &[u8], first: usize, last: usize) -> Option<Range<usize>> {
    let cells = written.iter().filter_map(|&byte| Cell::of(byte)).enumerate();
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
                    None => (run.cell.is_match_in_a2m(), columns.len()),
                };
                // A final stop has a column, but is no residue.
                let filled = if run.cell.is_gap() { 0 } else { length.min(residues.len()) };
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
        self.has_nested && run.cell == Cell::X && run.length >= MASK_LENGTH
    }

    fn half_filled(&self) -> Vec<bool> {
        let mut filled = vec![0; self.rows.first.0];
        for (run, columns) in (0..self.height()).flat_map(|index| self.rows.spans(index)) {
            if !run.cell.is_gap() && !self.is_mask(run) {
                filled[columns].iter_mut().for_each(|count| *count += 1);
            }
        }
        filled.into_iter().map(|count: usize| 2 * count >= self.height()).collect()
    }
}
