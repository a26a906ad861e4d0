//! How much likelier each codon is in a gene than in random DNA of the same G+C content.
//!
//! Nothing is learned from the input, so a read's score depends on that read alone. A gene is taken
//! to have the amino acids of an average protein, and to lean towards the content of its DNA.

use motifier_patterns::alphabet::UNKNOWN;

use crate::code::{GeneticCode, PerCodon, codons, number};

/// The amino acids of Swiss-Prot, per thousand, in the order of their codes.
const PROTEIN: [u8; 20] =
    [82, 14, 54, 67, 39, 71, 23, 60, 59, 96, 24, 41, 47, 39, 55, 66, 54, 69, 11, 29];

/// How far the amino acids follow the G+C content, where 1 is as far as those of random DNA do.
const RESIDUE_LEAN: f64 = 0.5;

/// The same for the third base of a codon, which is freer than the rest and so leans further.
const THIRD_BASE_LEAN: f64 = 1.5;

/// Scores are whole numbers, so that their sums do not depend on the order.
pub const UNITS_PER_BIT: f32 = 64.0;

/// The G+C contents that have scores of their own, in twentieths. Others take the nearest.
pub const CONTENTS: std::ops::RangeInclusive<usize> = 5..=15;

/// The place among the [`CONTENTS`] of that of some bases.
pub fn content(bases: &[u8]) -> usize {
    let count = |is_counted: fn(u8) -> bool| bases.iter().filter(|&&b| is_counted(b)).count();
    let strong = count(|base| base == 1 || base == 2);
    let known = count(|base| base < 4).max(1);
    ((20 * strong + known / 2) / known).clamp(*CONTENTS.start(), *CONTENTS.end()) - CONTENTS.start()
}

/// Each codon's log-odds, at one of the [`CONTENTS`]. Stops and unknown bases score 0.
pub fn scores(code: &GeneticCode, twentieths: usize) -> PerCodon<i16> {
    let odds = twentieths as f64 / (20 - twentieths) as f64;
    let chance = |base: u8, lean: f64| {
        let odds = odds.powf(lean);
        (if base == 1 || base == 2 { odds } else { 1.0 }) / (2.0 + 2.0 * odds)
    };
    let residue = |codon| code.0[number(codon) as usize];
    let head = |codon: [u8; 3]| chance(codon[0], 1.0) * chance(codon[1], 1.0);
    let usage = |codon: [u8; 3]| head(codon) * chance(codon[2], THIRD_BASE_LEAN);
    let sense = codons().filter(|&codon| residue(codon) < UNKNOWN);
    let weigh = |codon| {
        let synonyms = codons().filter(|&other| residue(other) == residue(codon));
        let mean_head = synonyms.clone().map(head).sum::<f64>() / synonyms.clone().count() as f64;
        let frequency = f64::from(PROTEIN[residue(codon) as usize]) * mean_head.powf(RESIDUE_LEAN);
        frequency * usage(codon) / synonyms.map(usage).sum::<f64>()
    };
    let weights: Vec<f64> = sense.clone().map(weigh).collect();
    let (total, mut scores) = (weights.iter().sum::<f64>(), [0; 256]);
    for (codon, weight) in sense.zip(weights) {
        let bits = (weight / total / (head(codon) * chance(codon[2], 1.0))).log2();
        scores[number(codon) as usize] = (bits as f32 * UNITS_PER_BIT).round() as i16;
    }
    scores
}
