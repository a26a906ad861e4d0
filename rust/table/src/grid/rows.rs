//! Finds the rows and the cells of delimited text, without copying it.
//!
//! As in spreadsheets, a quotation mark opens a quoted stretch only at the start of a cell, so the
//! one in `5" disc` is text.

use std::borrow::Cow;
use std::ops::Range;

use motifier_runtime::simd::bits;
use motifier_runtime::{Error, Result, ensure};

/// One row: a view of the text, and the places at which its cells are cut.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a, 'b> {
    /// The line on which it starts.
    pub line: usize,
    pub(super) text: &'a [u8],
    /// Where each cell starts and, last, where the next row does.
    pub(super) bounds: &'b [u32],
}

impl<'a> Row<'a, '_> {
    pub fn width(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Some neighbouring cells as they were written.
    #[inline]
    pub(super) fn raw(&self, columns: Range<usize>) -> &'a [u8] {
        let (start, end) = (self.bounds[columns.start], self.bounds[columns.end]);
        self.text.get(start as usize..end as usize - 1).unwrap_or_default()
    }

    /// A cell without its quotation marks and the spaces around it.
    #[inline]
    pub fn cell(&self, column: usize) -> Cow<'a, [u8]> {
        match trim(self.raw(column..column + 1)) {
            [b'"', inner @ .., b'"'] if !inner.contains(&b'"') => trim(inner).into(),
            [b'"', rest @ ..] => trim(&unquote(rest)).to_vec().into(),
            bare => bare.into(),
        }
    }

    /// Whether there is nothing from a column on.
    #[inline]
    pub(super) fn is_blank_from(&self, first: usize) -> bool {
        (first..self.width()).all(|column| self.cell(column).is_empty())
    }
}

/// A cursor over the rows that are not blank.
#[derive(Debug)]
pub struct Rows<'a> {
    marks: Marks<'a>,
    start: usize,
    line: usize,
    bounds: Vec<u32>,
}

impl<'a> Rows<'a> {
    /// The rows of `text[start..]`, whose first line has the number `line`.
    pub fn new(text: &'a [u8], start: usize, separator: u8, line: usize) -> Result<Self> {
        ensure!(text.len() < u32::MAX as usize, "line {line}: a table may hold at most 4 GiB");
        Ok(Self { marks: Marks::new(text, start, separator), start, line, bounds: Vec::new() })
    }

    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Row<'a, '_>>> {
        let text = self.marks.text;
        while self.start < text.len() {
            let line = self.line;
            self.cut_row()?;
            if !(Row { line, text, bounds: &self.bounds }).is_blank_from(0) {
                return Ok(Some(Row { line, text, bounds: &self.bounds }));
            }
        }
        Ok(None)
    }

    #[inline]
    fn cut_row(&mut self) -> Result<()> {
        let (mut marks, mut cell) = (self.marks, self.start);
        self.bounds.clear();
        self.bounds.push(cell as u32);
        loop {
            let at = marks.next().unwrap_or(marks.text.len());
            let mark = marks.text.get(at).copied().unwrap_or(b'\n');
            if mark != b'"' {
                cell = at + 1;
                self.bounds.push(cell as u32);
                if mark == b'\n' {
                    (self.marks, self.start, self.line) = (marks, cell, self.line + 1);
                    return Ok(());
                }
            } else if marks.text[cell..at].trim_ascii_end().is_empty() {
                self.line += marks.pass_quoted().ok_or_else(|| {
                    Error::Invalid(format!("line {}: a quotation mark is not closed", self.line))
                })?;
            }
        }
    }
}

/// The places of the separators, line ends and quotation marks, found 64 bytes at a time.
#[derive(Debug, Clone, Copy)]
struct Marks<'a> {
    text: &'a [u8],
    separator: u8,
    /// Bit `i` of `unread` stands for the byte at `window + i`.
    window: usize,
    unread: u64,
}

impl<'a> Marks<'a> {
    fn new(text: &'a [u8], window: usize, separator: u8) -> Self {
        let unread = mark_bits(text.get(window..).unwrap_or_default(), separator);
        Self { text, separator, window, unread }
    }

    /// Moves past a closing quotation mark, and counts the line ends on the way.
    ///
    /// A stretch over several lines must end with its cell. Otherwise two stray marks would
    /// swallow the rows between them.
    #[inline]
    fn pass_quoted(&mut self) -> Option<usize> {
        let mut lines = 0;
        loop {
            let at = self.next()?;
            match &self.text[at..] {
                [b'"', b'"', ..] => _ = self.next(),
                [b'"', after @ ..] => {
                    let next = after.iter().find(|&&byte| byte != b' ');
                    let ends_cell = next.is_none_or(|next| [self.separator, b'\n'].contains(next));
                    return (lines == 0 || ends_cell).then_some(lines);
                }
                [b'\n', ..] => lines += 1,
                _ => {}
            }
        }
    }
}

impl Iterator for Marks<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.unread == 0 {
            self.window += 64;
            self.unread = mark_bits(self.text.get(self.window..)?, self.separator);
        }
        let at = self.window + self.unread.trailing_zeros() as usize;
        self.unread &= self.unread - 1;
        Some(at)
    }
}

/// A bit for each of the first 64 bytes, set if it is a mark.
#[inline]
fn mark_bits(text: &[u8], separator: u8) -> u64 {
    let window = text.first_chunk().copied().unwrap_or_else(|| {
        std::array::from_fn::<u8, 64, _>(|index| text.get(index).copied().unwrap_or(b' '))
    });
    bits(|at| (window[at] == separator) | (window[at] == b'\n') | (window[at] == b'"'))
}

/// A cell without the spaces around it, which include the no-break spaces of pasted text.
#[inline]
fn trim(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        cell @ ([0x80..=0xff, ..] | [.., 0x80..=0xff]) => {
            str::from_utf8(cell).map_or(cell, |text| text.trim().as_bytes())
        }
        cell => cell,
    }
}

/// The text after an opening quotation mark, without the closing one. A doubled mark is one.
fn unquote(mut rest: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some(at) = rest.iter().position(|&byte| byte == b'"') {
        text.extend(&rest[..at]);
        rest = &rest[at + 1..];
        let Some(after) = rest.strip_prefix(b"\"") else { break };
        text.push(b'"');
        rest = after;
    }
    text.extend(rest);
    text
}
