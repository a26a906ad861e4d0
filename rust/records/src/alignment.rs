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

impl Cell {
    /// Spaces and position numbers take no column.
    fn of(byte: u8) -> Option<Self> {
        match byte {
            b'X' => Some(Self::X),
            b'a'..=b'z' => Some(Self::Lower),
            b'-' => Some(Self::Dash),
            b'.' | b'~' => Some(Self::Dot),
            b'0'..=b'9' | ..=b' ' => None,
            _ => Some(Self::Upper),
        }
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
        let (start, mut width, mut matches) = (self.runs.len(), 0, 0);
        for cell in written.iter().filter_map(|&byte| Cell::of(byte)) {
            match self.runs[start..].last_mut() {
                Some(run) if run.cell == cell && run.length < u16::MAX => run.length += 1,
                _ => self.runs.push(Run { cell, length: 1 }),
            }
            width += 1;
            matches += usize::from(cell.is_match_in_a2m());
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

    /// A row as A3M spells it, given its cleaned residues. One that is no letter becomes X.
    pub fn a3m(&self, index: usize, residues: &[u8]) -> Vec<u8> {
        let mut letters = residues.iter().map(|&r| if r.is_ascii_uppercase() { r } else { b'X' });
        let mut a3m = Vec::new();
        for (run, columns) in self.rows.spans(index) {
            let marked = self.matches.as_ref().map(|matches| &matches[columns.clone()]);
            if run.cell.is_gap() {
                let by_case = if run.cell.is_match_in_a2m() { columns.len() } else { 0 };
                let deleted = marked.map_or(by_case, |m| m.iter().filter(|&&is| is).count());
                a3m.extend(repeat_n(b'-', deleted));
                continue;
            }
            for offset in 0..columns.len() {
                let is_match = marked.map_or(run.cell.is_match_in_a2m(), |marked| marked[offset]);
                // A final stop has a column, but is no residue.
                match letters.next() {
                    Some(letter) if is_match && !self.is_mask(run) => a3m.push(letter),
                    letter => {
                        a3m.extend(letter.map(|letter| letter.to_ascii_lowercase()));
                        a3m.extend(is_match.then_some(b'-'));
                    }
                }
            }
        }
        a3m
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
