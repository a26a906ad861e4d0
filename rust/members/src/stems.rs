//! How well nucleotides pair with themselves, as the stem of a hairpin does.

use motifier_patterns::Alphabet;

use crate::align::{Aligner, Band, MAX_WIDTH, QueryScores};
use crate::scoring::Scoring;
use crate::search::complement;

/// The working space for measuring stems.
#[derive(Debug, Default)]
pub struct Stems {
    other: Vec<u8>,
    scores: QueryScores,
    aligner: Aligner,
}

impl Stems {
    /// The score of the best local alignment of the two strands, over their length. Only stems
    /// whose loop lies within 64 bases of the middle are seen.
    pub fn strength(&mut self, bases: &[u8]) -> f32 {
        complement(bases, &mut self.other);
        let (first, second) = (bases.min(&self.other), bases.max(&self.other));
        self.scores.set(first, Alphabet::Dna);
        let reach = bases.len().min(MAX_WIDTH / 2) as isize;
        let band = Band { diagonals: -reach..reach, positions: 0..bases.len() };
        let scoring = Scoring::of(Alphabet::Dna);
        let score = self.aligner.align(&self.scores, second, &band, scoring, &mut Vec::new());
        f32::from(score) / bases.len().max(1) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hairpin_scores_its_stem_on_both_strands() {
        // GGCATC AAAA GATGCC: six pairs, each seen from both sides, around four mismatches.
        let hairpin = [2, 2, 1, 0, 3, 1, 0, 0, 0, 0, 2, 0, 3, 2, 1, 1];
        assert_eq!(Stems::default().strength(&hairpin), 12.0 / 16.0);
        assert_eq!(Stems::default().strength(&[0; 16]), 0.0);
    }
}
