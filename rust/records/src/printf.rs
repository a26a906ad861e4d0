//! Numbers and lines as C's `printf` writes them, several times as fast.

use std::io::Write;
use std::iter::repeat_n;

use motifier_runtime::{Error, Result};

/// The most digits of a precision. Their value fits in 32 bits.
const MAX_PRECISION: i32 = 9;
/// A number that lies nearer than this to its rounded value, in last digits, is surely rounded
/// right, whatever the error of scaling it.
const SURE_DISTANCE: f64 = 0.4999;

/// A conversion, such as `%-20s` or `%9.2g`, and the text between it and the next.
#[derive(Debug, Clone, Copy)]
pub struct Conversion<'a> {
    /// A negative width is filled on the right.
    width: isize,
    precision: i32,
    is_fixed: bool,
    after: &'a [u8],
}

impl<'a> Conversion<'a> {
    /// The conversions `s`, `d`, `f` and `g` of a template that starts with one.
    pub fn all_of(template: &'a str) -> Result<Vec<Self>> {
        let conversions = template.strip_prefix('%').map(|rest| rest.split('%').map(Self::parse));
        let unknown = || Error::Invalid(format!("{template:?} is not a known template"));
        conversions.and_then(Iterator::collect).ok_or_else(unknown)
    }

    fn parse(text: &'a str) -> Option<Self> {
        let (numbers, rest) = text.split_at(text.find(['s', 'd', 'f', 'g'])?);
        let (width, precision) = numbers.split_once('.').unwrap_or((numbers, "6"));
        Some(Self {
            width: if width.is_empty() { 0 } else { width.parse::<i16>().ok()?.into() },
            precision: precision.parse().ok().filter(|p| (1..=MAX_PRECISION).contains(p))?,
            is_fixed: rest.starts_with('f'),
            after: &rest.as_bytes()[1..],
        })
    }

    pub fn push_real(&self, out: &mut Vec<u8>, number: f64) {
        let push = if self.is_fixed { push_fixed } else { push_general };
        push(out, number, self.precision);
    }

    /// Fills the cell that begins at `start` to its width in bytes, and adds what follows it.
    pub fn finish(&self, out: &mut Vec<u8>, start: usize) {
        let (end, room) = (out.len(), self.width.unsigned_abs().saturating_sub(out.len() - start));
        out.extend(repeat_n(b' ', room));
        if self.width > 0 && room > 0 {
            out.copy_within(start..end, start + room);
            out[start..start + room].fill(b' ');
        }
        out.extend_from_slice(self.after);
    }
}

pub fn push_integer(out: &mut Vec<u8>, integer: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
}

/// Appends a number's sign, and gives its size unless it has no digits and is already written.
fn push_sign(out: &mut Vec<u8>, number: f64) -> Option<f64> {
    if number.is_sign_negative() && !number.is_nan() {
        out.push(b'-');
    }
    if !number.is_finite() {
        out.extend_from_slice(if number.is_nan() { b"nan" } else { b"inf" });
    }
    number.is_finite().then_some(number.abs())
}

/// Appends a number as `%f` does.
fn push_fixed(out: &mut Vec<u8>, number: f64, decimals: i32) {
    let Some(size) = push_sign(out, number) else { return };
    let unit = 10_u32.pow(decimals as u32);
    let Some(digits) = nearest(size * f64::from(unit)) else {
        return write!(out, "{size:.*}", decimals as usize).expect("a vector takes any write");
    };
    push_integer(out, (digits / unit).into());
    // The unit keeps the fraction's leading zeros, and its own digit makes way for the point.
    let point = out.len();
    push_integer(out, (unit + digits % unit).into());
    out[point] = b'.';
}

/// Appends a number as `%g` does.
pub fn push_general(out: &mut Vec<u8>, number: f64, significant: i32) {
    let Some(size) = push_sign(out, number) else { return };
    if size == 0.0 {
        return out.push(b'0');
    }
    let (digits, exponent) =
        round_quickly(size, significant).unwrap_or_else(|| round(size, significant));
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(digits).as_bytes();
    if (0..significant).contains(&exponent) {
        push_pointed(out, digits.split_at(exponent as usize + 1));
    } else if (-4..0).contains(&exponent) {
        out.extend_from_slice(&b"0.000"[..(1 - exponent) as usize]);
        out.extend_from_slice(without_final_zeros(digits));
    } else {
        push_pointed(out, digits.split_at(1));
        out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
        out.extend((exponent.abs() < 10).then_some(b'0'));
        push_integer(out, exponent.abs().into());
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
fn round(number: f64, significant: i32) -> (u32, i32) {
    let text = format!("{number:.*e}", significant as usize - 1).replace('.', "");
    let parts = text.split_once('e');
    let parts = parts.and_then(|(digits, power)| digits.parse().ok().zip(power.parse().ok()));
    parts.expect("a finite number has digits and an exponent")
}

/// [`round`] by one multiplication, unless that leaves the last digit or the exponent in doubt.
fn round_quickly(number: f64, significant: i32) -> Option<(u32, i32)> {
    // The binary exponent gives the decimal one, or one less: 1233 / 4096 is about log10(2).
    let least = (((number.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    let (scaled, end) =
        (number * 10_f64.powi(significant - 1 - least), 10_u32.pow(significant as u32));
    let (scaled, exponent) =
        if scaled < end.into() { (scaled, least) } else { (scaled / 10.0, least + 1) };
    let digits = nearest(scaled).filter(|&digits| scaled >= (end / 10).into() && digits < end)?;
    Some((digits, exponent))
}

/// The nearest whole number, unless it is too great or in doubt.
fn nearest(scaled: f64) -> Option<u32> {
    let whole = (scaled + 0.5) as u32;
    ((scaled - f64::from(whole)).abs() < SURE_DISTANCE).then_some(whole)
}
