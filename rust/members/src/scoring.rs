//! The scores of pairwise alignment.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::{CODES, UNKNOWN};
use motifier_patterns::blosum::BLOSUM62;

/// A substitution matrix with its gap costs and its Karlin-Altschul constants.
#[derive(Debug)]
pub struct Scoring {
    pub matrix: [[i8; CODES]; CODES],
    /// The cost of a gap, besides `gap_extend` for each of its residues.
    pub gap_open: i16,
    pub gap_extend: i16,
    /// The bits in one unit of score, and those that any alignment starts with: λ / ln 2, −log₂ K.
    pub bits_per_unit: f32,
    base_bits: f32,
    /// The λ of alignments without gaps, between sequences of the usual composition.
    pub ungapped_lambda: f64,
}

impl Scoring {
    /// BLAST's defaults: BLOSUM62 with gaps of 11 + 1, and +2/−3 with gaps of 5 + 2.
    pub fn of(alphabet: Alphabet) -> &'static Self {
        const PROTEIN: Scoring = Scoring {
            matrix: matrix(Alphabet::Protein),
            gap_open: 11,
            gap_extend: 1,
            bits_per_unit: 0.385,
            base_bits: 4.6,
            ungapped_lambda: 0.3176,
        };
        const DNA: Scoring = Scoring {
            matrix: matrix(Alphabet::Dna),
            gap_open: 5,
            gap_extend: 2,
            bits_per_unit: 0.902,
            base_bits: 1.3,
            ungapped_lambda: 0.634,
        };
        match alphabet {
            Alphabet::Protein => &PROTEIN,
            Alphabet::Dna => &DNA,
        }
    }

    #[inline(always)]
    pub fn pair(&self, a: u8, b: u8) -> i16 {
        self.matrix[usize::from(a.min(UNKNOWN))][usize::from(b.min(UNKNOWN))].into()
    }

    pub fn gap(&self, length: usize) -> i32 {
        i32::from(self.gap_open) + i32::from(self.gap_extend) * length as i32
    }

    pub fn bits(&self, score: f32) -> f32 {
        score * self.bits_per_unit + self.base_bits
    }
}

/// An unknown base costs nothing, so that an alignment crosses the Ns between two mates.
const fn matrix(alphabet: Alphabet) -> [[i8; CODES]; CODES] {
    let is_protein = matches!(alphabet, Alphabet::Protein);
    let mut matrix = [[if is_protein { -1 } else { 0 }; CODES]; CODES];
    let mut cell = 0;
    while cell < alphabet.size() * alphabet.size() {
        let (a, b) = (cell / alphabet.size(), cell % alphabet.size());
        matrix[a][b] = match (is_protein, a == b) {
            (true, _) => BLOSUM62[a][b],
            (false, true) => 2,
            (false, false) => -3,
        };
        cell += 1;
    }
    matrix
}
