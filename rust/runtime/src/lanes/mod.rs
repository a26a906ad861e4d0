//! The vector operations of searches and alignments, for AVX2, for NEON and in a portable form.
//!
//! Every form works on 32 bytes and rounds alike, so results are the same on any processor. The
//! kernels move values across lanes, which pulp's generic interface does not offer.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

pub use portable::Portable;
pub use pulp::Arch;

use crate::simd::each;

pub const BYTES: usize = 32;
pub const WORDS: usize = 16;
pub const FLOATS: usize = 8;

pub type Bytes = [i8; BYTES];
pub type Words = [i16; WORDS];
pub type Floats = [f32; FLOATS];

/// The operations of an instruction set. Integer arithmetic saturates.
pub trait Lanes: Copy {
    fn add_bytes(self, a: Bytes, b: Bytes) -> Bytes;
    fn max_bytes(self, a: Bytes, b: Bytes) -> Bytes;
    fn greatest_byte(self, a: Bytes) -> i8;

    fn widen(self, bytes: &[i8; WORDS]) -> Words;
    fn add_words(self, a: Words, b: Words) -> Words;
    fn sub_words(self, a: Words, b: Words) -> Words;
    fn max_words(self, a: Words, b: Words) -> Words;
    /// The last lane of `before`, then all but the last of `a`.
    fn shift_words(self, before: Words, a: Words) -> Words;
    /// All but the first lane of `a`, then the first of `after`.
    #[inline(always)]
    fn advance_words(self, a: Words, after: Words) -> Words {
        each(|lane| if lane + 1 < WORDS { a[lane + 1] } else { after[0] })
    }
    /// Each lane's maximum with the lanes before it, and the maximum of all in every lane.
    fn running_max(self, a: Words) -> (Words, Words);
    fn greatest_word(self, a: Words) -> i16;
    /// A bit for each lane of `a` that exceeds that of `b`.
    fn words_above(self, a: Words, b: Words) -> u32;

    fn add(self, a: Floats, b: Floats) -> Floats;
    fn mul(self, a: Floats, b: Floats) -> Floats;
    /// `a × b + c`, rounded once.
    fn mul_add(self, a: Floats, b: Floats, c: Floats) -> Floats;
    fn max(self, a: Floats, b: Floats) -> Floats;
    /// Moves the lanes up by `N`, which is 1, 2 or 4, and fills the first with zeros.
    fn shift<const N: usize>(self, a: Floats) -> Floats;
    fn reverse(self, a: Floats) -> Floats;
    /// Adds lanes four apart, then two apart, then the last two.
    fn sum(self, a: Floats) -> f32;
    /// A bit for each lane of `a` that exceeds that of `b`.
    fn above(self, a: Floats, b: Floats) -> u32;

    /// Starts to load a value's cache line.
    fn prefetch<T>(self, _value: &T) {}
}

/// The nearest word to a value that has one. Adding 1.5 × 2²³ leaves it in the lowest bits, which
/// vectorises where rounding and casting do not.
#[inline(always)]
pub fn to_word(value: f32) -> i16 {
    (value + 12_582_912.0).to_bits() as i16
}

/// The places of a mask's ones, from the lowest up.
#[inline(always)]
pub fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}

/// Evaluates an expression with `$simd` bound to this processor's best [`Lanes`], compiled for them.
#[macro_export]
macro_rules! with_lanes {
    (|$simd:ident| $body:expr) => {
        match $crate::simd::arch() {
            #[cfg(target_arch = "x86_64")]
            $crate::lanes::Arch::V3($simd) => $crate::lanes::compiled_for(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            $crate::lanes::Arch::Neon($simd) => $body,
            _ => {
                let $simd = $crate::lanes::Portable;
                $body
            }
        }
    };
}
pub use with_lanes;

/// The `FnOnce` bound matters, as in [`crate::simd::dispatch`].
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn compiled_for<T>(simd: pulp::x86::V3, work: impl FnOnce() -> T) -> T {
    simd.vectorize(work)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    /// The result of every operation on operands drawn from `seed`.
    fn results(simd: impl Lanes, seed: u64) -> String {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (a, b): (Bytes, Bytes) = random.random();
        let bytes = (simd.add_bytes(a, b), simd.max_bytes(a, b), simd.greatest_byte(a));
        let (a, b): (Words, Words) = random.random();
        let words = [
            simd.add_words(a, b),
            simd.sub_words(a, b),
            simd.max_words(a, b),
            simd.advance_words(a, b),
        ];
        let moved = (simd.widen(&random.random()), simd.shift_words(a, b), simd.running_max(a));
        let reduced = (simd.greatest_word(a), simd.words_above(a, b));
        let (a, b): (Floats, Floats) = random.random();
        let floats = [simd.mul_add(a, b, a), simd.max(a, b), simd.reverse(a)];
        let shifted = [simd.shift::<1>(a), simd.shift::<2>(a), simd.shift::<4>(a)];
        let scalars = (simd.sum(a), simd.above(a, b));
        format!("{:?}", (bytes, words, moved, reduced, floats, shifted, scalars))
    }

    #[test]
    fn this_processor_computes_what_the_portable_form_does() {
        for seed in 0..500 {
            assert_eq!(with_lanes!(|simd| results(simd, seed)), results(Portable, seed));
        }
    }
}
