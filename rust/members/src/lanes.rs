//! The vector operations of pairwise alignment, on sixteen scores: AVX2, and a portable form.

use motifier_runtime::simd::each;

pub const LANES: usize = 16;

pub type Scores = [i16; LANES];

/// The provided methods are the portable form, which the compiler turns into SSE2 or NEON.
pub trait Lanes: Copy {
    #[inline(always)]
    fn add(self, a: Scores, b: Scores) -> Scores {
        each(|lane| a[lane].saturating_add(b[lane]))
    }

    #[inline(always)]
    fn max(self, a: Scores, b: Scores) -> Scores {
        each(|lane| a[lane].max(b[lane]))
    }

    /// All but the first lane of `a`, and then the first of `after`.
    #[inline(always)]
    fn advance(self, a: Scores, after: Scores) -> Scores {
        each(|lane| if lane + 1 < LANES { a[lane + 1] } else { after[0] })
    }

    /// Each lane's maximum with the lanes before it, and the maximum of all in every lane. No lane
    /// may be negative.
    #[inline(always)]
    fn running_max(self, a: Scores) -> (Scores, Scores) {
        #[inline(always)]
        fn spread<const BY: usize>(a: Scores) -> Scores {
            let before: Scores = each(|lane| if lane >= BY { a[lane - BY] } else { 0 });
            each(|lane| a[lane].max(before[lane]))
        }
        let a = spread::<8>(spread::<4>(spread::<2>(spread::<1>(a))));
        (a, [a[LANES - 1]; LANES])
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Portable;

impl Lanes for Portable {}

#[cfg(target_arch = "x86_64")]
impl Lanes for pulp::x86::V3 {
    #[inline(always)]
    fn add(self, a: Scores, b: Scores) -> Scores {
        pulp::cast(self.avx2._mm256_adds_epi16(pulp::cast(a), pulp::cast(b)))
    }

    #[inline(always)]
    fn max(self, a: Scores, b: Scores) -> Scores {
        pulp::cast(self.avx2._mm256_max_epi16(pulp::cast(a), pulp::cast(b)))
    }

    #[inline(always)]
    fn advance(self, a: Scores, after: Scores) -> Scores {
        let middle = self.avx2._mm256_permute2x128_si256::<0x21>(pulp::cast(a), pulp::cast(after));
        pulp::cast(self.avx2._mm256_alignr_epi8::<2>(middle, pulp::cast(a)))
    }

    #[inline(always)]
    fn running_max(self, a: Scores) -> (Scores, Scores) {
        // Byte shifts stay within each half of the register, so the halves meet last.
        let (avx2, mut a) = (self.avx2, pulp::cast(a));
        a = avx2._mm256_max_epi16(a, avx2._mm256_slli_si256::<2>(a));
        a = avx2._mm256_max_epi16(a, avx2._mm256_slli_si256::<4>(a));
        a = avx2._mm256_max_epi16(a, avx2._mm256_slli_si256::<8>(a));
        let ends = avx2._mm256_shuffle_epi8(a, pulp::cast([0x0f0e_u16; LANES]));
        let running = avx2._mm256_max_epi16(a, avx2._mm256_permute2x128_si256::<0x08>(ends, ends));
        let all = avx2._mm256_max_epi16(ends, avx2._mm256_permute2x128_si256::<0x01>(ends, ends));
        (pulp::cast(running), pulp::cast(all))
    }
}
