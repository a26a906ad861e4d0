//! The cells of a tab-separated table.

use crate::printf::push_general;

/// The significant digits of a real number.
const DIGITS: i32 = 6;

/// Appends text, quoted only if a reader would otherwise split it or take it for quoted.
pub fn push_text(out: &mut Vec<u8>, text: &[u8]) {
    let splits = text.iter().fold(false, |any, byte| any | matches!(byte, b'\t' | b'\n' | b'\r'));
    if splits || text.starts_with(b"\"") {
        let pieces: Vec<_> = text.split(|&byte| byte == b'"').collect();
        out.extend([b"\"", &pieces.join(&b"\"\""[..])[..], b"\""].concat());
    } else {
        out.extend_from_slice(text);
    }
}

/// Appends a number as C's `%.6g` does, or nothing for NaN.
pub fn push_real(out: &mut Vec<u8>, number: f64) {
    if !number.is_nan() {
        push_general(out, number, DIGITS);
    }
}
