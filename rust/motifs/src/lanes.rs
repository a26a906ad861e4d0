//! Sixteen saturating 16-bit scores side by side: AVX2, and a portable form of the same.
//!
//! The aligner moves scores across lanes, which pulp's generic interface does not offer.

use motifier_runtime::simd::each;

pub const LANES: usize = 16;

pub type Scores = [u16; LANES];

/// The operations of an instruction set.
pub trait Lanes: Copy {
    fn widen(self, bytes: &[u8; LANES]) -> Scores;
    fn add(self, a: Scores, b: Scores) -> Scores;
    fn sub(self, a: Scores, b: Scores) -> Scores;
    fn max(self, a: Scores, b: Scores) -> Scores;
    /// The last lane of `before`, then all but the last of `a`.
    fn shift(self, before: Scores, a: Scores) -> Scores;
    /// Each lane's maximum with the lanes before it, and the maximum of all in every lane.
    fn running_max(self, a: Scores) -> (Scores, Scores);
    /// The greatest lane.
    fn greatest(self, a: Scores) -> u16;
    /// Starts to load a value's cache line.
    fn prefetch<T>(self, _value: &T) {}
}

/// Evaluates an expression with `$simd` bound to this processor's best [`Lanes`], compiled for them.
macro_rules! with_lanes {
    (|$simd:ident| $body:expr) => {
        match motifier_runtime::simd::arch() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => $simd.vectorize(
                #[inline(always)]
                || $body,
            ),
            _ => {
                let $simd = $crate::lanes::Portable;
                $body
            }
        }
    };
}
pub(crate) use with_lanes;

#[derive(Debug, Clone, Copy)]
pub struct Portable;

impl Lanes for Portable {
    #[inline(always)]
    fn widen(self, bytes: &[u8; LANES]) -> Scores {
        each(|lane| bytes[lane].into())
    }

    #[inline(always)]
    fn add(self, a: Scores, b: Scores) -> Scores {
        each(|lane| a[lane].saturating_add(b[lane]))
    }

    #[inline(always)]
    fn sub(self, a: Scores, b: Scores) -> Scores {
        each(|lane| a[lane].saturating_sub(b[lane]))
    }

    #[inline(always)]
    fn max(self, a: Scores, b: Scores) -> Scores {
        each(|lane| a[lane].max(b[lane]))
    }

    #[inline(always)]
    fn shift(self, before: Scores, a: Scores) -> Scores {
        each(|lane| if lane == 0 { before[LANES - 1] } else { a[lane - 1] })
    }

    #[inline(always)]
    fn running_max(self, mut a: Scores) -> (Scores, Scores) {
        for lane in 1..LANES {
            a[lane] = a[lane].max(a[lane - 1]);
        }
        (a, [a[LANES - 1]; LANES])
    }

    #[inline(always)]
    fn greatest(self, a: Scores) -> u16 {
        a.into_iter().fold(0, u16::max)
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use pulp::cast;

    use super::{LANES, Lanes, Scores};

    impl Lanes for pulp::x86::V3 {
        #[inline(always)]
        fn widen(self, bytes: &[u8; LANES]) -> Scores {
            cast(self.avx2._mm256_cvtepu8_epi16(cast(*bytes)))
        }

        #[inline(always)]
        fn add(self, a: Scores, b: Scores) -> Scores {
            cast(self.avx2._mm256_adds_epu16(cast(a), cast(b)))
        }

        #[inline(always)]
        fn sub(self, a: Scores, b: Scores) -> Scores {
            cast(self.avx2._mm256_subs_epu16(cast(a), cast(b)))
        }

        #[inline(always)]
        fn max(self, a: Scores, b: Scores) -> Scores {
            cast(self.avx2._mm256_max_epu16(cast(a), cast(b)))
        }

        #[inline(always)]
        fn shift(self, before: Scores, a: Scores) -> Scores {
            let middle = self.avx2._mm256_permute2x128_si256::<0x21>(cast(before), cast(a));
            cast(self.avx2._mm256_alignr_epi8::<14>(cast(a), middle))
        }

        #[inline(always)]
        fn running_max(self, a: Scores) -> (Scores, Scores) {
            // Byte shifts stay within each half of the register, so the halves meet last.
            let (avx2, mut a) = (self.avx2, cast(a));
            a = avx2._mm256_max_epu16(a, avx2._mm256_slli_si256::<2>(a));
            a = avx2._mm256_max_epu16(a, avx2._mm256_slli_si256::<4>(a));
            a = avx2._mm256_max_epu16(a, avx2._mm256_slli_si256::<8>(a));
            let halves = avx2._mm256_shuffle_epi8(a, cast([0x0f0e_u16; LANES]));
            let swapped = avx2._mm256_permute2x128_si256::<0x01>(halves, halves);
            let lower = avx2._mm256_blend_epi32::<0x0f>(swapped, a);
            (cast(avx2._mm256_max_epu16(a, lower)), cast(avx2._mm256_max_epu16(halves, swapped)))
        }

        #[inline(always)]
        fn greatest(self, a: Scores) -> u16 {
            let [low, high] = cast(self.sub([u16::MAX; LANES], a));
            let least = self.sse4_1._mm_minpos_epu16(self.sse4_1._mm_min_epu16(low, high));
            u16::MAX - self.sse2._mm_cvtsi128_si32(least) as u16
        }

        #[inline(always)]
        fn prefetch<T>(self, value: &T) {
            self.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
                std::ptr::from_ref(value).cast(),
            );
        }
    }
}
