//! The operations in AVX2.

use std::arch::x86_64::{__m128, __m128i, _CMP_GT_OQ, _MM_HINT_T0};

use pulp::cast;

use super::{Bytes, FLOATS, Floats, Lanes, WORDS, Words};

/// Defines operations that are one instruction on two vectors.
macro_rules! binary {
    ($($name:ident($vector:ty) = $set:ident.$instruction:ident;)*) => {$(
        #[inline(always)]
        fn $name(self, a: $vector, b: $vector) -> $vector {
            cast(self.$set.$instruction(cast(a), cast(b)))
        }
    )*};
}

impl Lanes for pulp::x86::V3 {
    binary! {
        add_bytes(Bytes) = avx2._mm256_adds_epi8;
        max_bytes(Bytes) = avx2._mm256_max_epi8;
        add_words(Words) = avx2._mm256_adds_epi16;
        sub_words(Words) = avx2._mm256_subs_epi16;
        max_words(Words) = avx2._mm256_max_epi16;
        add(Floats) = avx._mm256_add_ps;
        mul(Floats) = avx._mm256_mul_ps;
        max(Floats) = avx._mm256_max_ps;
    }

    #[inline(always)]
    fn greatest_byte(self, a: Bytes) -> i8 {
        // A word is greatest where its upper byte is.
        let swapped = self.avx2._mm256_slli_epi16::<8>(cast(a));
        (self.greatest_word(cast(self.max_bytes(a, cast(swapped)))) >> 8) as i8
    }

    #[inline(always)]
    fn widen(self, bytes: &[i8; WORDS]) -> Words {
        cast(self.avx2._mm256_cvtepi8_epi16(cast(*bytes)))
    }

    #[inline(always)]
    fn shift_words(self, before: Words, a: Words) -> Words {
        let middle = self.avx2._mm256_permute2x128_si256::<0x21>(cast(before), cast(a));
        cast(self.avx2._mm256_alignr_epi8::<14>(cast(a), middle))
    }

    #[inline(always)]
    fn advance_words(self, a: Words, after: Words) -> Words {
        let middle = self.avx2._mm256_permute2x128_si256::<0x21>(cast(a), cast(after));
        cast(self.avx2._mm256_alignr_epi8::<2>(middle, cast(a)))
    }

    #[inline(always)]
    fn running_max(self, a: Words) -> (Words, Words) {
        // Shifts stay within each half of the register, so the halves meet last.
        let (avx2, least, mut a) = (self.avx2, cast([i16::MIN; WORDS]), cast(a));
        a = avx2._mm256_max_epi16(a, avx2._mm256_alignr_epi8::<14>(a, least));
        a = avx2._mm256_max_epi16(a, avx2._mm256_alignr_epi8::<12>(a, least));
        a = avx2._mm256_max_epi16(a, avx2._mm256_alignr_epi8::<8>(a, least));
        let halves = avx2._mm256_shuffle_epi8(a, cast([0x0f0e_u16; WORDS]));
        let swapped = avx2._mm256_permute2x128_si256::<0x01>(halves, halves);
        let lower = avx2._mm256_blend_epi32::<0x0f>(swapped, a);
        (cast(avx2._mm256_max_epi16(a, lower)), cast(avx2._mm256_max_epi16(halves, swapped)))
    }

    #[inline(always)]
    fn greatest_word(self, a: Words) -> i16 {
        // The one instruction finds the least unsigned word, and this mask reverses the order.
        let [low, high]: [__m128i; 2] = cast(a);
        let greater = self.sse2._mm_max_epi16(low, high);
        let reversed = self.sse2._mm_xor_si128(greater, cast([i16::MAX; WORDS / 2]));
        self.sse2._mm_cvtsi128_si32(self.sse4_1._mm_minpos_epu16(reversed)) as i16 ^ i16::MAX
    }

    #[inline(always)]
    fn words_above(self, a: Words, b: Words) -> u32 {
        let [low, high]: [__m128i; 2] = cast(self.avx2._mm256_cmpgt_epi16(cast(a), cast(b)));
        self.sse2._mm_movemask_epi8(self.sse2._mm_packs_epi16(low, high)) as u32
    }

    #[inline(always)]
    fn mul_add(self, a: Floats, b: Floats, c: Floats) -> Floats {
        cast(self.fma._mm256_fmadd_ps(cast(a), cast(b), cast(c)))
    }

    #[inline(always)]
    fn shift<const N: usize>(self, a: Floats) -> Floats {
        let lower = self.avx2._mm256_permute2x128_si256::<0x08>(cast(a), cast(a));
        cast(match N {
            1 => self.avx2._mm256_alignr_epi8::<12>(cast(a), lower),
            2 => self.avx2._mm256_alignr_epi8::<8>(cast(a), lower),
            _ => lower,
        })
    }

    #[inline(always)]
    fn reverse(self, a: Floats) -> Floats {
        let order: [u32; FLOATS] = [7, 6, 5, 4, 3, 2, 1, 0];
        cast(self.avx2._mm256_permutevar8x32_ps(cast(a), cast(order)))
    }

    #[inline(always)]
    fn sum(self, a: Floats) -> f32 {
        let (sse, [low, high]): (_, [__m128; 2]) = (self.sse, cast(a));
        let half = sse._mm_add_ps(low, high);
        let pair = sse._mm_add_ps(half, sse._mm_movehl_ps(half, half));
        sse._mm_cvtss_f32(sse._mm_add_ss(pair, sse._mm_shuffle_ps::<1>(pair, pair)))
    }

    #[inline(always)]
    fn above(self, a: Floats, b: Floats) -> u32 {
        self.avx._mm256_movemask_ps(self.avx._mm256_cmp_ps::<_CMP_GT_OQ>(cast(a), cast(b))) as u32
    }

    #[inline(always)]
    fn prefetch<T>(self, value: &T) {
        self.sse._mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
}
