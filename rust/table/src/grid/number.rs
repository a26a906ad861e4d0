//! Reads a cell as a number.

/// What spreadsheets, R, pandas and Weka write for a missing value, in any letter case.
const MISSING: [&[u8]; 8] = [b"", b"?", b"na", b"n/a", b"#n/a", b"<na>", b"nan", b"null"];

/// The value of a cell that is a finite number and nothing else.
#[inline]
pub fn plain_number(cell: &[u8]) -> Option<f64> {
    short_count(cell).or_else(|| fast_float2::parse(cell).ok().filter(|n: &f64| n.is_finite()))
}

/// The value of one or two digits, which most cells of many tables are. Their number varies too
/// much for a branch on it to be foreseen.
#[inline]
fn short_count(cell: &[u8]) -> Option<f64> {
    let (tens, ones) = (cell.first()?.wrapping_sub(b'0'), cell.last()?.wrapping_sub(b'0'));
    let is_short = (cell.len() <= 2) & (tens < 10) & (ones < 10);
    is_short.then(|| f64::from(ones + 10 * tens * (cell.len() as u8 - 1)))
}

/// A cell's value: NaN if it is missing, and infinity if it is no finite number.
pub fn number(cell: &[u8], decimal_comma: bool) -> f64 {
    if MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing)) {
        return f64::NAN;
    }
    // Word processors and spreadsheets set a typographic minus sign.
    let (sign, cell) = cell.strip_prefix("\u{2212}".as_bytes()).map_or((1.0, cell), |c| (-1.0, c));
    let value = match cell.iter().position(|&byte| decimal_comma && byte == b',') {
        Some(comma) => plain_number(&[&cell[..comma], b".", &cell[comma + 1..]].concat()),
        None => plain_number(cell),
    };
    value.map_or(f64::INFINITY, |value| sign * value)
}
