//! What the path of an alignment says about it, beyond its score.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::CODES;
use motifier_runtime::lanes::WORDS;
use motifier_runtime::simd::each;
use motifier_runtime::vectorized;

use crate::align::Match;
use crate::domains::Run;
use crate::hmm::{Hmm, UNITS_PER_BIT, log2};
use crate::profile::Profile;
use crate::substitution::normalised;

#[derive(Debug, Clone, Default)]
pub struct Detail {
    /// The bits that the residues' composition explains, in whatever order they stand.
    pub null2: f32,
    /// The bits that a typical member gets where the query and the profile overlap.
    pub typical: f32,
    /// The aligned residues on the query as it was given, from 0 and without the end.
    pub start: u32,
    pub end: u32,
    /// The alignment, counted along the strand that matched.
    pub runs: Vec<Run>,
}

impl Detail {
    /// Measures the `path` of `strand`, which is the query or, if `reverse`, its other strand.
    pub fn of(path: &[Match], strand: &[u8], reverse: bool, profile: &Profile, hmm: Hmm) -> Self {
        let (Some(first), Some(last)) = (path.first(), path.last()) else { return Self::default() };
        let residues = strand.len() as u32;
        let overlap = first.column.saturating_sub(first.position) as usize
            ..profile.columns.min((last.column + residues - last.position) as usize);
        let (start, end) = (first.position, last.position + 1);
        let (start, end) = if reverse { (residues - end, residues - start) } else { (start, end) };
        Self {
            null2: vectorized!(null2(path, strand, profile, hmm.alphabet)),
            typical: profile.typical(hmm, overlap),
            start,
            end,
            runs: Run::of_path(path),
        }
    }
}

/// The bits by which the aligned columns favour residues drawn from the query's own composition.
#[inline(always)]
fn null2(path: &[Match], strand: &[u8], profile: &Profile, alphabet: Alphabet) -> f32 {
    let mut counts = [1u32; CODES];
    path.iter().for_each(|m| counts[strand[m.position as usize] as usize] += 4);
    let composition =
        normalised(each(|letter| (counts[letter] * u32::from(letter < alphabet.size())) as f32));
    let mut total = 0.0;
    let mut shuffled = [0.0; WORDS];
    let mut block = usize::MAX;
    for column in path.iter().map(|m| m.column as usize) {
        if column / WORDS != block {
            block = column / WORDS;
            let mut mean = [0.0f32; WORDS];
            for (letter, share) in (0..).zip(&composition[..alphabet.size()]) {
                let scores: &[i8; WORDS] = &profile.row(letter).as_chunks().0[block];
                mean = each(|lane| mean[lane] + share * odds(scores[lane]));
            }
            shuffled = each(|lane| log2(mean[lane]));
        }
        total += shuffled[column % WORDS];
    }
    total
}

/// The ratio to chance that a score stands for, to within 0.3%.
#[inline(always)]
fn odds(score: i8) -> f32 {
    const { assert!(UNITS_PER_BIT == 8.0) };
    let whole = f32::from_bits(((i32::from(score >> 3) + 127) << 23) as u32);
    let eighths = f32::from(score & 7);
    whole * (1.0 + eighths * (0.082_55 + eighths * 0.005_23))
}
