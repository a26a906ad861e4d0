//! Reads a cell as a number.

/// What spreadsheets, R, pandas and Weka write for a missing value, in any letter case.
const MISSING: [&[u8]; 8] = [b"", b"?", b"na", b"n/a", b"#n/a", b"<na>", b"nan", b"null"];

/// The value of a cell that is a finite number and nothing else.
#[inline]
pub fn plain_number(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|number: &f64| number.is_finite())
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
