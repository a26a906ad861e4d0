//! Sorts keys that hold a code in their high half and a position in their low half.

/// Below this many keys, clearing and summing the buckets costs more than comparing.
const RADIX_FROM: usize = 96;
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

/// A least-significant-digit radix sort that keeps its buffers between calls.
#[derive(Default)]
pub struct Sorter {
    pub keys: Vec<u64>,
    spare: Vec<u64>,
    buckets: Vec<u32>,
}

impl Sorter {
    /// Sorts `keys`, whose positions must be ascending and whose codes are at most `largest`.
    pub fn sort(&mut self, largest: u32) {
        let Self { keys, spare, buckets } = self;
        let bits = (largest | 1).ilog2() + 1;
        let passes = bits.div_ceil((keys.len() | 2).ilog2().clamp(7, MAX_DIGIT_BITS));
        if keys.len() < RADIX_FROM * passes as usize / 2 {
            return keys.sort_unstable();
        }
        let digit_bits = bits.div_ceil(passes);
        spare.resize(keys.len(), 0);
        for pass in 0..passes {
            let mask = (1 << digit_bits) - 1;
            let digit = |key: u64| (key >> (32 + pass * digit_bits)) as usize & mask;
            buckets.clear();
            buckets.resize(mask + 1, 0);
            let (buckets, sorted) = (&mut buckets[..=mask], &mut spare[..]);
            keys.iter().for_each(|&key| buckets[digit(key)] += 1);
            let mut start = 0;
            for bucket in buckets.iter_mut() {
                start += std::mem::replace(bucket, start);
            }
            for &key in keys.iter() {
                let next = &mut buckets[digit(key)];
                sorted[*next as usize] = key;
                *next += 1;
            }
            std::mem::swap(keys, spare);
        }
    }
}
