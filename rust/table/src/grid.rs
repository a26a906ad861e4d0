//! The cells of a CSV or TSV file, to be read as numbers or as text, along rows or down columns.
//!
//! Nothing here guesses a column's type, so the label `1.10` need never pass through a number.

use std::collections::HashMap;

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

/// What spreadsheets, R, pandas and Weka write for a missing value, in any letter case.
const MISSING: [&[u8]; 8] = [b"", b"?", b"na", b"n/a", b"#n/a", b"<na>", b"nan", b"null"];
/// A whole number of up to this many digits is exact as an `f64`.
const EXACT_DIGITS: usize = 15;
/// Cells that a thread converts at a time.
const BLOCK: usize = 1 << 14;

/// Rows of equally many cells, unquoted and stripped, and numbered along the rows.
#[derive(Debug)]
pub struct Grid {
    /// The line on which each row starts.
    pub lines: Vec<usize>,
    text: Vec<u8>,
    /// Where each cell starts in `text` and, last, where the text ends.
    starts: Vec<u32>,
}

impl Grid {
    /// Splits text that starts on `line`. Empty rows are dropped, and short ones padded to `width`.
    pub fn parse(
        mut rest: &[u8],
        separator: u8,
        width: usize,
        mut line: usize,
        job: &Job,
    ) -> Result<Self> {
        ensure!(u32::try_from(rest.len()).is_ok(), "line {line}: a table may hold at most 4 GiB");
        let (mut lines, mut text, mut starts) =
            (Vec::new(), Vec::with_capacity(rest.len()), vec![0]);
        while !rest.is_empty() {
            job.check()?;
            let (first_line, first_cell, first_byte) = (line, starts.len(), text.len());
            loop {
                while let [b' ', after @ ..] = rest {
                    rest = after;
                }
                // A doubled quotation mark ends one quoted stretch and starts the next.
                while let [b'"', after @ ..] = rest {
                    let end = after.iter().position(|&byte| byte == b'"').unwrap_or(after.len());
                    ensure!(end < after.len(), "line {line}: a quotation mark is not closed");
                    line += after[..end].iter().filter(|&&byte| byte == b'\n').count();
                    rest = &after[end + 1..];
                    text.extend(&after[..end + usize::from(rest.first() == Some(&b'"'))]);
                }
                let mut bytes = rest.iter();
                let end = loop {
                    match bytes.next() {
                        Some(&byte) if byte != separator && byte != b'\n' => text.push(byte),
                        end => break end,
                    }
                };
                rest = bytes.as_slice();
                starts.push(text.len() as u32);
                if end != Some(&separator) {
                    break;
                }
            }
            line += 1;
            if text[first_byte..].trim_ascii().is_empty() {
                text.truncate(first_byte);
                starts.truncate(first_cell);
                continue;
            }
            let cells = starts.len() - first_cell;
            starts.resize(first_cell + width, text.len() as u32);
            let end = starts[starts.len() - 1] as usize;
            ensure!(
                text[end..].trim_ascii().is_empty(),
                "line {first_line}: {cells} cells under {width} headings"
            );
            text.truncate(end);
            lines.push(first_line);
        }
        Ok(Self { lines, text, starts })
    }

    fn cell(&self, index: usize) -> &[u8] {
        self.text[self.starts[index] as usize..self.starts[index + 1] as usize].trim_ascii()
    }

    /// Every cell as a number: NaN if it is missing, and infinity if it is no finite number.
    pub fn numbers(&self, decimal_comma: bool, job: &Job) -> Result<Vec<f64>> {
        let mut numbers = vec![0.0; self.starts.len() - 1];
        numbers.par_chunks_mut(BLOCK).enumerate().try_for_each(|(block, numbers)| {
            for (index, out) in (block * BLOCK..).zip(numbers) {
                *out = number(self.cell(index), decimal_comma);
            }
            job.check()
        })?;
        Ok(numbers)
    }

    /// The distinct texts of some cells, and each cell's index among them.
    pub fn texts(&self, cells: impl Iterator<Item = usize>) -> (Vec<i64>, Vec<&[u8]>) {
        let (mut known, mut texts) = (HashMap::new(), Vec::new());
        let codes = cells.take_while(|&index| index < self.starts.len() - 1).map(|index| {
            *known.entry(self.cell(index)).or_insert_with_key(|&text| {
                texts.push(text);
                texts.len() as i64 - 1
            })
        });
        (codes.collect(), texts)
    }
}

fn number(cell: &[u8], decimal_comma: bool) -> f64 {
    let digit =
        |whole: u64, byte: &u8| byte.is_ascii_digit().then(|| whole * 10 + u64::from(byte - b'0'));
    let (sign, digits) = cell.strip_prefix(b"-").map_or((1.0, cell), |digits| (-1.0, digits));
    let (digits, fraction) =
        digits.split_at(digits.iter().position(|&byte| byte == b'.').unwrap_or(digits.len()));
    let fraction = fraction.get(1..).unwrap_or_default();
    // Both the digits and the power of ten are exact, so the quotient is correctly rounded.
    if (1..=EXACT_DIGITS).contains(&(digits.len() + fraction.len()))
        && let Some(whole) = digits.iter().chain(fraction).try_fold(0, digit)
    {
        return sign * whole as f64 / 10_u64.pow(fraction.len() as u32) as f64;
    }
    let text = str::from_utf8(cell).unwrap_or_default();
    // Word processors and spreadsheets set a typographic minus sign.
    let respelt =
        || text.replace('\u{2212}', "-").replace(',', if decimal_comma { "." } else { "," });
    let has_digits = || cell.iter().any(u8::is_ascii_digit);
    match text.parse::<f64>().ok().or_else(|| has_digits().then(respelt)?.parse().ok()) {
        Some(number) if !number.is_infinite() => number,
        _ if MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing)) => f64::NAN,
        _ => f64::INFINITY,
    }
}
