//! The choice of vector instructions, made once at run time.

use std::sync::LazyLock;

use pulp::Arch;

/// The best instructions of this processor, or the portable ones if `MOTIFIER_PORTABLE` is set.
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> = LazyLock::new(|| match std::env::var_os("MOTIFIER_PORTABLE") {
        Some(_) => Arch::Scalar,
        None => Arch::new(),
    });
    *ARCH
}

/// Like `std::array::from_fn`, but always inlined, and so compiled for the caller's instructions.
#[inline(always)]
pub fn each<T: Copy + Default, const N: usize>(mut value: impl FnMut(usize) -> T) -> [T; N] {
    let mut values = [T::default(); N];
    for (index, slot) in values.iter_mut().enumerate() {
        *slot = value(index);
    }
    values
}

/// A bit for each of 64 places, set where a test holds.
#[inline(always)]
pub fn bits(mut holds: impl FnMut(usize) -> bool) -> u64 {
    /// Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags: [u8; 64] = each(|place| holds(place).into());
    let eights = flags.as_chunks().0.iter().rev();
    eights.fold(0, |bits, &eight| bits << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56)
}

/// Runs `work` compiled for [`arch`]; see [`vectorized`](crate::vectorized).
///
/// The `FnOnce` bound matters. Passed straight to pulp, a closure is called through a shim that is
/// not inlined, and so gets only the portable instructions.
#[inline(always)]
pub fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    arch().dispatch(work)
}

/// Evaluates an expression compiled for [`arch`]. Only what is inlined into it gains.
#[macro_export]
macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
