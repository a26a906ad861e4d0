//! Masks simple repeats of nucleotides, which unrelated sequences share.
//!
//! Each period keeps a running score of bases that equal the base one period back.

use motifier_patterns::alphabet::UNKNOWN;
use motifier_runtime::simd::each;

/// The longest unit of a simple repeat.
const PERIODS: usize = 16;

/// A base that repeats gains 1, and one that does not loses this, so that a repeat in which a tenth
/// of the bases have changed still rises.
const MISMATCH: u8 = 2;

/// The score that marks a repeat. Random bases reach it once in about ten million positions.
const THRESHOLD: u8 = 16;

/// The score stops here, so that a mask outlasts its repeat by a few bases only.
const CEILING: u8 = THRESHOLD + 4 * MISMATCH;

/// Copies `bases` to `masked`, with [`UNKNOWN`] in place of simple repeats.
pub fn mask(bases: &[u8], masked: &mut Vec<u8>) {
    masked.clear();
    masked.extend_from_slice(bases);
    let (mut scores, mut clear) = ([0u8; PERIODS], 0);
    for (position, window) in (PERIODS..).zip(bases.windows(PERIODS + 1)) {
        let base = window[PERIODS];
        scores = each(|lane| match window[lane] == base && base != UNKNOWN {
            true => (scores[lane] + 1).min(CEILING),
            false => scores[lane].saturating_sub(MISMATCH),
        });
        if scores.iter().fold(false, |any, &score| any | (score >= THRESHOLD)) {
            let start = position.saturating_sub(usize::from(THRESHOLD) + PERIODS).max(clear);
            clear = position + 1;
            masked[start..clear].fill(UNKNOWN);
        }
    }
}

/// The share of the known bases that lie in simple repeats.
pub fn share(bases: &[u8], scratch: &mut Vec<u8>) -> f32 {
    mask(bases, scratch);
    let known = |bases: &[u8]| bases.iter().filter(|&&base| base != UNKNOWN).count();
    (known(bases) - known(scratch)) as f32 / known(bases).max(1) as f32
}
