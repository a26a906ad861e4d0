//! Sorts keys that hold a code in their high half and a position in their low half.

use motifier_runtime::simd::arch;
use pulp::{Simd, WithSimd};

use crate::ahead::read_ahead;

/// Up to this many keys for each pass that a radix sort would need, comparing all pairs is faster.
const FEW_PER_PASS: usize = 48;
const MAX_FEW: usize = 256;
/// The vectors of keys that are compared with each other key at once.
const VECTORS: usize = 3;
const MAX_DIGIT_BITS: u32 = 11;

#[inline]
pub fn key(code: u32, position: usize) -> u64 {
    (code as u64) << 32 | position as u64
}

#[inline]
pub fn code(key: u64) -> u32 {
    (key >> 32) as u32
}

#[inline]
pub fn position(key: u64) -> usize {
    key as u32 as usize
}

/// A stable sort that never branches on the keys, and keeps its buffers between calls.
#[derive(Default)]
pub struct Sorter {
    pub keys: Vec<u64>,
    spare: Vec<u64>,
    buckets: Vec<u32>,
    codes: Vec<i32>,
}

impl Sorter {
    /// Sorts `keys` by their codes, which are at most `largest`.
    pub fn sort(&mut self, largest: u32) {
        let (count, bits) = (self.keys.len(), (largest | 1).ilog2() + 1);
        let passes = bits.div_ceil((count | 1).ilog2().clamp(7, MAX_DIGIT_BITS));
        self.spare.resize(count, 0);
        if count <= FEW_PER_PASS * passes as usize {
            arch().dispatch(ByPairs(self));
        } else {
            self.sort_by_digits(passes, bits.div_ceil(passes));
        }
    }

    /// A radix sort, least significant digit first.
    fn sort_by_digits(&mut self, passes: u32, digit_bits: u32) {
        let Self { keys, spare, buckets, .. } = self;
        for pass in 0..passes {
            let mask = (1 << digit_bits) - 1;
            let digit = |key: u64| (key >> (32 + pass * digit_bits)) as usize & mask;
            buckets.clear();
            buckets.resize(mask + 1, 0);
            let (buckets, sorted) = (&mut buckets[..=mask], &mut spare[..]);
            read_ahead(keys, |&key| digit(key), |_, digit| buckets[digit] += 1);
            let mut start = 0;
            for bucket in buckets.iter_mut() {
                start += std::mem::replace(bucket, start);
            }
            for keys in keys.chunks(64) {
                let mut places = [0; 64];
                read_ahead(
                    keys,
                    |&key| digit(key),
                    |index, digit| {
                        places[index % 64] = buckets[digit];
                        buckets[digit] += 1;
                    },
                );
                keys.iter().zip(places).for_each(|(&key, place)| sorted[place as usize] = key);
            }
            std::mem::swap(keys, spare);
        }
    }
}

/// Puts each key after as many as are smaller, which vector instructions count.
struct ByPairs<'a>(&'a mut Sorter);

impl WithSimd for ByPairs<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Sorter { keys, spare, buckets: smaller, codes, .. } = self.0;
        codes.clear();
        // Signed integers are the ones that vector instructions compare.
        codes.extend(keys.iter().map(|&key| (code(key) ^ 1 << 31) as i32));
        codes.resize(keys.len().next_multiple_of(VECTORS * S::I32_LANES), 0);
        smaller.resize(codes.len(), 0);
        let own = S::as_simd_i32s(codes).0.as_chunks::<VECTORS>().0;
        for (own, out) in own.iter().zip(S::as_mut_simd_u32s(smaller).0.as_chunks_mut().0) {
            let mut counts = [simd.splat_u32s(0); VECTORS];
            for &other in &codes[..keys.len()] {
                for (count, &own) in counts.iter_mut().zip(own) {
                    let is_smaller = simd.greater_than_i32s(own, simd.splat_i32s(other));
                    let more = simd.add_u32s(*count, simd.splat_u32s(1));
                    *count = simd.select_u32s(is_smaller, more, *count);
                }
            }
            *out = counts;
        }
        let mut equals = [0u8; MAX_FEW];
        for (&key, &smaller) in keys.iter().zip(&*smaller) {
            let placed = &mut equals[smaller as usize];
            spare[smaller as usize + *placed as usize] = key;
            *placed += 1;
        }
        std::mem::swap(keys, spare);
    }
}
