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

/// Evaluates an expression compiled for [`arch`]. Only what is inlined into it gains.
#[macro_export]
macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::arch().dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
