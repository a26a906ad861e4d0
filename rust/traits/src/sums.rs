//! Sums that vectorise, and yet are taken in one fixed order.

use std::iter::{Sum, zip};
use std::ops::{Add, Mul};

use motifier_runtime::simd::each;

/// The partial sums of a product. More hide the latency of each, and take longer to add up.
const SUMS: usize = 32;

#[inline(always)]
pub fn dot<T>(a: &[T], b: &[T]) -> T
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T> + Sum,
{
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<SUMS>(), b.as_chunks::<SUMS>());
    let mut sums = [T::default(); SUMS];
    for (a, b) in zip(a, b) {
        sums = each(|lane| sums[lane] + a[lane] * b[lane]);
    }
    for (sum, (&a, &b)) in zip(&mut sums, zip(a_rest, b_rest)) {
        *sum = *sum + a * b;
    }
    // In halves, so that few additions wait for one another.
    let halves: [T; SUMS / 2] = each(|lane| sums[lane] + sums[SUMS / 2 + lane]);
    let quarters: [T; SUMS / 4] = each(|lane| halves[lane] + halves[SUMS / 4 + lane]);
    quarters.into_iter().sum()
}
