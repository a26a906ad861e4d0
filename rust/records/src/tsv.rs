//! The cells of a tab-separated table.

use std::io::Write;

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

pub fn push_integer(out: &mut Vec<u8>, integer: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
}

/// Appends a number as C's `%.6g` does, or nothing for NaN.
pub fn push_real(out: &mut Vec<u8>, number: f64) {
    if number.is_nan() {
        return;
    }
    if number.is_sign_negative() {
        out.push(b'-');
    }
    if number == 0.0 || number.is_infinite() {
        return out.extend_from_slice(if number == 0.0 { b"0" } else { b"inf" });
    }
    let (digits, exponent) = round_quickly(number.abs()).unwrap_or_else(|| round(number.abs()));
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits).as_bytes();
    match exponent {
        0..DIGITS => push_pointed(out, digits.split_at(exponent as usize + 1)),
        -4..0 => {
            out.extend_from_slice(&b"0.000"[..(1 - exponent) as usize]);
            out.extend_from_slice(without_final_zeros(digits));
        }
        _ => {
            push_pointed(out, digits.split_at(1));
            write!(out, "e{exponent:+03}").expect("a vector takes any write");
        }
    }
}

fn push_pointed(out: &mut Vec<u8>, (whole, fraction): (&[u8], &[u8])) {
    out.extend_from_slice(whole);
    if let fraction @ [_, ..] = without_final_zeros(fraction) {
        out.push(b'.');
        out.extend_from_slice(fraction);
    }
}

fn without_final_zeros(digits: &[u8]) -> &[u8] {
    &digits[..digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)]
}

/// A positive number's significant digits, and the power of ten that the first stands for.
fn round(number: f64) -> (u32, i32) {
    let text = format!("{number:.*e}", DIGITS as usize - 1).replace('.', "");
    let parts = text.split_once('e');
    let parts = parts.and_then(|(digits, power)| digits.parse().ok().zip(power.parse().ok()));
    parts.expect("a finite number has digits and an exponent")
}

/// [`round`] by one multiplication, unless that leaves the last digit or the exponent in doubt.
fn round_quickly(number: f64) -> Option<(u32, i32)> {
    // The binary exponent gives the decimal one, or one less: 1233 / 4096 is about log10(2).
    let least = (((number.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    let scaled = number * 10_f64.powi(DIGITS - 1 - least);
    let (scaled, exponent) =
        if scaled < 1e6 { (scaled, least) } else { (scaled / 10.0, least + 1) };
    let digits = (scaled + 0.5) as u32;
    let is_sure = (1e5..999_999.0).contains(&scaled) && (scaled - f64::from(digits)).abs() < 0.4999;
    is_sure.then_some((digits, exponent))
}
