//! The operations lane by lane, which define them.

use super::{Bytes, FLOATS, Floats, Lanes, WORDS, Words};
use crate::simd::each;

#[derive(Debug, Clone, Copy)]
pub struct Portable;

impl Lanes for Portable {
    #[inline(always)]
    fn add_bytes(self, a: Bytes, b: Bytes) -> Bytes {
        each(|lane| a[lane].saturating_add(b[lane]))
    }

    #[inline(always)]
    fn max_bytes(self, a: Bytes, b: Bytes) -> Bytes {
        each(|lane| a[lane].max(b[lane]))
    }

    #[inline(always)]
    fn greatest_byte(self, a: Bytes) -> i8 {
        a.into_iter().fold(i8::MIN, i8::max)
    }

    #[inline(always)]
    fn widen(self, bytes: &[i8; WORDS]) -> Words {
        each(|lane| bytes[lane].into())
    }

    #[inline(always)]
    fn add_words(self, a: Words, b: Words) -> Words {
        each(|lane| a[lane].saturating_add(b[lane]))
    }

    #[inline(always)]
    fn sub_words(self, a: Words, b: Words) -> Words {
        each(|lane| a[lane].saturating_sub(b[lane]))
    }

    #[inline(always)]
    fn max_words(self, a: Words, b: Words) -> Words {
        each(|lane| a[lane].max(b[lane]))
    }

    #[inline(always)]
    fn shift_words(self, before: Words, a: Words) -> Words {
        each(|lane| if lane == 0 { before[WORDS - 1] } else { a[lane - 1] })
    }

    #[inline(always)]
    fn running_max(self, mut a: Words) -> (Words, Words) {
        for lane in 1..WORDS {
            a[lane] = a[lane].max(a[lane - 1]);
        }
        (a, [a[WORDS - 1]; WORDS])
    }

    #[inline(always)]
    fn greatest_word(self, a: Words) -> i16 {
        a.into_iter().fold(i16::MIN, i16::max)
    }

    #[inline(always)]
    fn words_above(self, a: Words, b: Words) -> u32 {
        (0..WORDS).fold(0, |mask, lane| mask | u32::from(a[lane] > b[lane]) << lane)
    }

    #[inline(always)]
    fn add(self, a: Floats, b: Floats) -> Floats {
        each(|lane| a[lane] + b[lane])
    }

    #[inline(always)]
    fn mul(self, a: Floats, b: Floats) -> Floats {
        each(|lane| a[lane] * b[lane])
    }

    #[inline(always)]
    fn mul_add(self, a: Floats, b: Floats, c: Floats) -> Floats {
        // The product is exact in double precision, and `f32::mul_add` would call a slow routine.
        each(|lane| (f64::from(a[lane]) * f64::from(b[lane]) + f64::from(c[lane])) as f32)
    }

    #[inline(always)]
    fn max(self, a: Floats, b: Floats) -> Floats {
        each(|lane| if a[lane] > b[lane] { a[lane] } else { b[lane] })
    }

    #[inline(always)]
    fn shift<const N: usize>(self, a: Floats) -> Floats {
        each(|lane| if lane < N { 0.0 } else { a[lane - N] })
    }

    #[inline(always)]
    fn reverse(self, a: Floats) -> Floats {
        each(|lane| a[FLOATS - 1 - lane])
    }

    #[inline(always)]
    fn sum(self, a: Floats) -> f32 {
        let half: [f32; 4] = each(|lane| a[lane] + a[lane + 4]);
        (half[0] + half[2]) + (half[1] + half[3])
    }

    #[inline(always)]
    fn above(self, a: Floats, b: Floats) -> u32 {
        (0..FLOATS).fold(0, |mask, lane| mask | u32::from(a[lane] > b[lane]) << lane)
    }
}
