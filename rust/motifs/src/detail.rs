//! What the path of an alignment says about it, beyond its score.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::CODES;
use motifier_runtime::simd::each;
use motifier_runtime::vectorized;

use crate::align::Match;
use crate::estimate::log2;
use crate::profile::{EXPECTED, LANES, Profile, UNITS_PER_BIT, odds};
use crate::substitution::normalised;

#[derive(Debug, Clone, Copy, Default)]
pub struct Detail {
    /// The bits that the residues' composition explains, in whatever order they stand.
    pub bias: f32,
    /// The bits that a typical member gets where the query and the profile overlap.
    pub typical: f32,
    /// The aligned residues on the query as it was given, from 0 and without the end.
    pub start: u32,
    pub end: u32,
}

impl Detail {
    /// Measures the `path` of `strand`, which is the query or, if `reverse`, its other strand.
    pub fn of(
        path: &[Match],
        strand: &[u8],
        reverse: bool,
        profile: Profile,
        alphabet: Alphabet,
    ) -> Self {
        let (Some(first), Some(last)) = (path.first(), path.last()) else { return Self::default() };
        let residues = strand.len() as u32;
        let overlap = first.column.saturating_sub(first.position) as usize
            ..profile.columns.min((last.column + residues - last.position) as usize);
        let typical = overlap.map(|column| profile.get(EXPECTED, column)).sum::<i32>() as f32;
        let (start, end) = (first.position, last.position + 1);
        let (start, end) = if reverse { (residues - end, residues - start) } else { (start, end) };
        let bias = vectorized!(bias(path, strand, profile, alphabet));
        Self { bias, typical: typical / (4.0 * UNITS_PER_BIT), start, end }
    }
}

/// The bits by which the aligned columns favour residues drawn from the query's own composition.
#[inline(always)]
fn bias(path: &[Match], strand: &[u8], profile: Profile, alphabet: Alphabet) -> f32 {
    let mut counts = [1u32; CODES];
    path.iter().for_each(|m| counts[strand[m.position as usize] as usize] += 4);
    let composition =
        normalised(each(|letter| (counts[letter] * u32::from(letter < alphabet.size())) as f32));
    let (mut total, mut shuffled, mut block) = (0.0, [0.0; LANES], usize::MAX);
    for column in path.iter().map(|m| m.column as usize) {
        if column / LANES != block {
            block = column / LANES;
            let mut mean = [0.0f32; LANES];
            for (share, scores) in composition[..alphabet.size()].iter().zip(&profile.blocks[block])
            {
                mean = each(|lane| mean[lane] + share * odds(scores[lane]));
            }
            shuffled = each(|lane| log2(mean[lane]));
        }
        total += shuffled[column % LANES];
    }
    total
}
