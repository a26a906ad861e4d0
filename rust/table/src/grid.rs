//! The cells of a CSV or TSV file, to be read as numbers or as text, along rows or down columns.
//!
//! Nothing here guesses a column's type, so the label `1.10` need never pass through a number.
//! Beside its text, a grid holds four bytes for each cell.

mod number;
mod rows;

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use number::{number, plain_number};
pub use rows::{Row, Rows};

/// Bytes that a thread splits at a time.
const PART_BYTES: usize = 1 << 16;
/// Cells that a thread converts at a time.
const PART_CELLS: usize = 1 << 13;
/// So many numbers with a comma show whether it is decimal.
const COMMA_SAMPLE: usize = 1000;
/// How a short row starts if it holds no data: a comment, a Markdown fence, GEO's last line.
const REMARKS: [&[u8]; 4] = [b"# ", b"##", b"```", b"!series_"];

/// What a file's header says about the rows under it.
#[derive(Debug, Clone, Copy)]
pub struct Layout<'a> {
    pub separator: u8,
    pub width: usize,
    /// The header as it was written, which no row may repeat.
    pub header: &'a [u8],
}

/// Rows of equally many cells. Methods panic on a row or column that is out of range.
#[derive(Debug)]
pub struct Grid<Text> {
    text: Text,
    separator: u8,
    width: usize,
    first_line: usize,
    /// The line on which each row starts, counted from `first_line`.
    lines: Vec<u32>,
    /// For each line, the `width + 1` bounds of the row that starts on it, if one does.
    bounds: Vec<u32>,
}

/// Cells as text: the distinct ones in their order of appearance, and each cell's index among them.
#[derive(Debug)]
pub struct Texts<'a> {
    pub codes: Vec<u32>,
    pub distinct: Vec<Cow<'a, [u8]>>,
    known: FxHashMap<Cow<'a, [u8]>, u32>,
}

impl<'a> Texts<'a> {
    fn new(cells: usize) -> Self {
        Self { codes: Vec::with_capacity(cells), distinct: Vec::new(), known: FxHashMap::default() }
    }

    #[inline]
    fn push(&mut self, cell: Cow<'a, [u8]>) {
        let code = self.known.get(&*cell).copied().unwrap_or_else(|| {
            let code = self.distinct.len() as u32;
            self.known.insert(cell.clone(), code);
            self.distinct.push(cell);
            code
        });
        self.codes.push(code);
    }
}

impl<Text: AsRef<[u8]> + Sync> Grid<Text> {
    /// Splits `text[start..]`, whose first line has the number `first_line`.
    ///
    /// Blank rows and remarks are dropped, and short rows padded.
    pub fn parse(
        text: Text,
        start: usize,
        first_line: usize,
        layout: Layout,
        job: &Job,
    ) -> Result<Self> {
        let split = |size| split(text.as_ref(), start, first_line, layout, size, job);
        // A part fails if it ends within quotation marks. Only the whole tells that from a fault.
        let (lines, bounds) = split(PART_BYTES).or_else(|_| split(text.as_ref().len()))?;
        Ok(Self {
            text,
            separator: layout.separator,
            width: layout.width,
            first_line,
            lines,
            bounds,
        })
    }

    pub fn height(&self) -> usize {
        self.lines.len()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub fn row(&self, index: usize) -> Row<'_, '_> {
        let line = self.lines[index] as usize;
        let bounds = &self.bounds[line * (self.width + 1)..][..=self.width];
        Row { line: self.first_line + line, text: self.text.as_ref(), bounds }
    }

    /// Fills a row-major matrix with the [`number`] in each of some rows and columns.
    pub fn numbers(
        &self,
        (rows, columns): (&[usize], &[usize]),
        decimal_comma: bool,
        matrix: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let width = columns.len().max(1);
        let matrix_rows = matrix.par_chunks_mut(width).zip(rows);
        matrix_rows.with_min_len(PART_CELLS.div_ceil(width)).try_for_each(|(numbers, &row)| {
            let row = self.row(row);
            for (out, &column) in numbers.iter_mut().zip(columns) {
                *out = plain_number(row.raw(column..column + 1))
                    .unwrap_or_else(|| number(&row.cell(column), decimal_comma));
            }
            job.check()
        })
    }

    /// The first distinct cells that are numbers only if their comma is decimal.
    pub fn numbers_with_commas(&self) -> Vec<Cow<'_, [u8]>> {
        let mut found = Texts::new(0);
        // Where commas part the cells, only a quoted one can hold another.
        let are_parted = self.separator == b',';
        if memchr(if are_parted { b'"' } else { b',' }, self.text.as_ref()).is_none() {
            return found.distinct;
        }
        let has_inner_comma = |row: &Row| {
            let cells = || row.bounds.windows(2).filter(|cell| cell[0] != cell[1]).count();
            let parting = if are_parted { cells() - 1 } else { 0 };
            memchr_iter(b',', row.raw(0..self.width)).count() > parting
        };
        for row in (0..self.height()).map(|index| self.row(index)).filter(has_inner_comma) {
            let columns = (0..self.width).filter(|&at| row.raw(at..at + 1).contains(&b','));
            let cells = columns.map(|column| row.cell(column));
            cells.filter(|cell| number(cell, true).is_finite()).for_each(|cell| found.push(cell));
            if found.distinct.len() >= COMMA_SAMPLE {
                break;
            }
        }
        found.distinct
    }

    /// The texts of each of some columns, in some rows.
    pub fn texts_down(
        &self,
        rows: &[usize],
        columns: &[usize],
        job: &Job,
    ) -> Result<Vec<Texts<'_>>> {
        // Each thread goes through the text once, for its share of the columns.
        let share = columns.len().div_ceil(rayon::current_num_threads()).max(1);
        let shares = columns.par_chunks(share).map(|columns| {
            let mut found: Vec<_> = columns.iter().map(|_| Texts::new(rows.len())).collect();
            for row in rows.iter().map(|&row| self.row(row)) {
                job.check()?;
                found.iter_mut().zip(columns).for_each(|(texts, &at)| texts.push(row.cell(at)));
            }
            Ok(found)
        });
        Ok(shares.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The texts of each of some rows, in some columns.
    pub fn texts_across(
        &self,
        rows: &[usize],
        columns: &[usize],
        job: &Job,
    ) -> Result<Vec<Texts<'_>>> {
        let across = rows.par_iter().map(|&row| {
            let (row, mut texts) = (self.row(row), Texts::new(columns.len()));
            columns.iter().for_each(|&column| texts.push(row.cell(column)));
            job.check().map(|()| texts)
        });
        across.collect()
    }
}

/// The number of line ends.
pub fn count_lines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// The `lines` and `bounds` of a [`Grid`], from parts of about `size` bytes that end with a line.
fn split(
    text: &[u8],
    start: usize,
    first_line: usize,
    layout: Layout,
    size: usize,
    job: &Job,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut cuts = vec![start];
    while let Some(&cut) = cuts.last().filter(|&&cut| cut < text.len()) {
        let least = text.len().min(cut + size);
        cuts.push(memchr(b'\n', &text[least..]).map_or(text.len(), |end| least + end + 1));
    }
    let height = |cut: &[usize]| count_lines(&text[cut[0]..cut[1] - 1]) + 1;
    let heights: Vec<usize> = cuts.par_windows(2).map(height).collect();

    let stride = layout.width + 1;
    let room = heights.iter().sum::<usize>().saturating_mul(stride);
    ensure!(
        room < 16 * text.len() + (1 << 24),
        "line {first_line}: most lines have far fewer cells than the {} headings",
        layout.width
    );
    let mut bounds = vec![0; room];
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(&mut bounds);
    let (mut parts, mut unclaimed, mut line) = (Vec::new(), &mut bounds[..], first_line);
    for (cut, height) in cuts.windows(2).zip(heights) {
        let (own, rest) = unclaimed.split_at_mut(height * stride);
        parts.push((Rows::new(&text[..cut[1]], cut[0], layout.separator, line)?, line, own));
        (unclaimed, line) = (rest, line + height);
    }

    let lines = parts.into_par_iter().map(|(mut rows, own_line, own)| {
        let mut lines = Vec::new();
        while let Some(row) = rows.next_row()? {
            job.check()?;
            if layout.admits(row)? {
                let slot = &mut own[(row.line - own_line) * stride..][..stride];
                let (given, padding) = slot.split_at_mut(row.bounds.len().min(stride));
                given.copy_from_slice(&row.bounds[..given.len()]);
                padding.fill(row.bounds[row.width()]);
                lines.push((row.line - first_line) as u32);
            }
        }
        Ok(lines)
    });
    Ok((lines.collect::<Result<Vec<_>>>()?.concat(), bounds))
}

impl Layout<'_> {
    /// Whether a row holds data. One that does not fit under the header is an error.
    #[inline]
    fn admits(&self, row: Row) -> Result<bool> {
        let (line, cells, width) = (row.line, row.width(), self.width);
        let written = row.raw(0..cells);
        if cells < width && REMARKS.iter().any(|remark| written.starts_with(remark)) {
            return Ok(false);
        }
        ensure!(written != self.header, "line {line}: this repeats the header: were files joined?");
        ensure!(row.is_blank_from(width), "line {line}: {cells} cells under {width} headings");
        // A note under a table would otherwise pass for a record with nothing but an id.
        ensure!(cells > 1 || width <= 2, "line {line}: one cell under {width} headings");
        Ok(true)
    }
}

/// Touching fresh memory in small pages takes as long as splitting the text.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(memory: &mut [u32]) {
    const HUGE_PAGE: usize = 1 << 21;
    if let Some(pages) = memory.get_mut(memory.as_ptr().align_offset(HUGE_PAGE)..) {
        // SAFETY: the range is ours, and this advice changes none of its contents.
        unsafe {
            libc::madvise(pages.as_mut_ptr().cast(), size_of_val(pages), libc::MADV_HUGEPAGE)
        };
    }
}
