//! The operations in NEON, on two registers each.

use std::arch::aarch64::{float32x4_t, int8x16_t, int16x8_t, uint16x8_t, uint32x4_t};

use pulp::cast;

use super::{Bytes, FLOATS, Floats, Lanes, WORDS, Words};
use crate::simd::each;

type ByteHalves = [int8x16_t; 2];
type WordHalves = [int16x8_t; 2];
type FloatHalves = [float32x4_t; 2];

/// Defines operations that are one instruction on each half of two vectors.
macro_rules! binary {
    ($($name:ident($vector:ty as $halves:ty) = $instruction:ident;)*) => {$(
        #[inline(always)]
        fn $name(self, a: $vector, b: $vector) -> $vector {
            let (a, b): ($halves, $halves) = (cast(a), cast(b));
            cast([self.neon.$instruction(a[0], b[0]), self.neon.$instruction(a[1], b[1])])
        }
    )*};
}

impl Lanes for pulp::aarch64::Neon {
    binary! {
        add_bytes(Bytes as ByteHalves) = vqaddq_s8;
        max_bytes(Bytes as ByteHalves) = vmaxq_s8;
        add_words(Words as WordHalves) = vqaddq_s16;
        sub_words(Words as WordHalves) = vqsubq_s16;
        max_words(Words as WordHalves) = vmaxq_s16;
        add(Floats as FloatHalves) = vaddq_f32;
        mul(Floats as FloatHalves) = vmulq_f32;
        max(Floats as FloatHalves) = vmaxq_f32;
    }

    #[inline(always)]
    fn greatest_byte(self, a: Bytes) -> i8 {
        let [low, high]: ByteHalves = cast(a);
        self.neon.vmaxvq_s8(self.neon.vmaxq_s8(low, high))
    }

    #[inline(always)]
    fn widen(self, bytes: &[i8; WORDS]) -> Words {
        let (neon, bytes) = (self.neon, cast(*bytes));
        cast([neon.vmovl_s8(neon.vget_low_s8(bytes)), neon.vmovl_high_s8(bytes)])
    }

    #[inline(always)]
    fn shift_words(self, before: Words, a: Words) -> Words {
        let ([_, last], [low, high]): (WordHalves, WordHalves) = (cast(before), cast(a));
        cast([self.neon.vextq_s16::<7>(last, low), self.neon.vextq_s16::<7>(low, high)])
    }

    #[inline(always)]
    fn running_max(self, a: Words) -> (Words, Words) {
        let (neon, least) = (self.neon, self.neon.vdupq_n_s16(i16::MIN));
        let within = |mut half| {
            half = neon.vmaxq_s16(half, neon.vextq_s16::<7>(least, half));
            half = neon.vmaxq_s16(half, neon.vextq_s16::<6>(least, half));
            neon.vmaxq_s16(half, neon.vextq_s16::<4>(least, half))
        };
        let [low, high] = cast::<_, WordHalves>(a).map(within);
        let high = neon.vmaxq_s16(high, neon.vdupq_laneq_s16::<7>(low));
        (cast([low, high]), cast([neon.vdupq_laneq_s16::<7>(high); 2]))
    }

    #[inline(always)]
    fn greatest_word(self, a: Words) -> i16 {
        let [low, high]: WordHalves = cast(a);
        self.neon.vmaxvq_s16(self.neon.vmaxq_s16(low, high))
    }

    #[inline(always)]
    fn words_above(self, a: Words, b: Words) -> u32 {
        let (neon, a, b): (_, WordHalves, WordHalves) = (self.neon, cast(a), cast(b));
        let bits: [uint16x8_t; 2] = cast::<[u16; WORDS], _>(each(|lane| 1 << lane));
        let set = |half: usize| neon.vandq_u16(neon.vcgtq_s16(a[half], b[half]), bits[half]);
        neon.vaddvq_u16(neon.vorrq_u16(set(0), set(1))).into()
    }

    #[inline(always)]
    fn mul_add(self, a: Floats, b: Floats, c: Floats) -> Floats {
        let [a, b, c]: [FloatHalves; 3] = cast([a, b, c]);
        cast([self.neon.vfmaq_f32(c[0], a[0], b[0]), self.neon.vfmaq_f32(c[1], a[1], b[1])])
    }

    #[inline(always)]
    fn shift<const N: usize>(self, a: Floats) -> Floats {
        let (neon, [low, high]): (_, FloatHalves) = (self.neon, cast(a));
        let zero = neon.vdupq_n_f32(0.0);
        cast(match N {
            1 => [neon.vextq_f32::<3>(zero, low), neon.vextq_f32::<3>(low, high)],
            2 => [neon.vextq_f32::<2>(zero, low), neon.vextq_f32::<2>(low, high)],
            _ => [zero, low],
        })
    }

    #[inline(always)]
    fn reverse(self, a: Floats) -> Floats {
        let [low, high] = cast::<_, FloatHalves>(a).map(|half| self.neon.vrev64q_f32(half));
        cast([self.neon.vextq_f32::<2>(high, high), self.neon.vextq_f32::<2>(low, low)])
    }

    #[inline(always)]
    fn sum(self, a: Floats) -> f32 {
        let (neon, [low, high]): (_, FloatHalves) = (self.neon, cast(a));
        let half = neon.vaddq_f32(low, high);
        neon.vpadds_f32(neon.vadd_f32(neon.vget_low_f32(half), neon.vget_high_f32(half)))
    }

    #[inline(always)]
    fn above(self, a: Floats, b: Floats) -> u32 {
        let (neon, a, b): (_, FloatHalves, FloatHalves) = (self.neon, cast(a), cast(b));
        let bits: [uint32x4_t; 2] = cast::<[u32; FLOATS], _>(each(|lane| 1 << lane));
        let set = |half: usize| neon.vandq_u32(neon.vcgtq_f32(a[half], b[half]), bits[half]);
        neon.vaddvq_u32(neon.vorrq_u32(set(0), set(1)))
    }
}
