//! NCBI's genetic codes.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::UNKNOWN;
use motifier_runtime::{Error, Result};

/// The standard code, from AAA to TTT.
const STANDARD: &[u8; 64] = b"KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF";

/// Each table's number, and where it differs from the standard. A codon that is a stop only at a
/// gene's end, as in 27, 28 and 31, is read through.
const TABLES: &[(i64, &str)] = &[
    (1, ""),
    (2, "AGA=* AGG=* ATA=M TGA=W"),
    (3, "ATA=M CTA=T CTC=T CTG=T CTT=T TGA=W"),
    (4, "TGA=W"),
    (5, "AGA=S AGG=S ATA=M TGA=W"),
    (6, "TAA=Q TAG=Q"),
    (9, "AAA=N AGA=S AGG=S TGA=W"),
    (10, "TGA=C"),
    (11, ""),
    (12, "CTG=S"),
    (13, "AGA=G AGG=G ATA=M TGA=W"),
    (14, "AAA=N AGA=S AGG=S TAA=Y TGA=W"),
    (15, "TAG=Q"),
    (16, "TAG=L"),
    (21, "AAA=N AGA=S AGG=S ATA=M TGA=W"),
    (22, "TAG=L TCA=*"),
    (23, "TTA=*"),
    (24, "AGA=S AGG=K TGA=W"),
    (25, "TGA=G"),
    (26, "CTG=A"),
    (27, "TAA=Q TAG=Q TGA=W"),
    (28, "TAA=Q TAG=Q TGA=W"),
    (29, "TAA=Y TAG=Y"),
    (30, "TAA=E TAG=E"),
    (31, "TAA=E TAG=E TGA=W"),
    (32, "TAG=W"),
    (33, "AGA=S AGG=K TAA=Y TGA=W"),
];

/// What a stop codon translates to.
pub(crate) const STOP: u8 = UNKNOWN + 1;

/// What three unknown bases translate to. They are taken for a gap of unknown length.
pub(crate) const GAP: u8 = UNKNOWN + 2;

/// The digit of an unknown base. A codon's number has three digits in base 5.
const ANY: u8 = 4;

/// A value for each codon's number, and room for any byte, so that indexing needs no check.
pub(crate) type PerCodon<T> = [T; 256];

/// The number of the codon that three bases spell.
#[inline(always)]
pub(crate) fn number([first, second, third]: [u8; 3]) -> u8 {
    25 * first.min(ANY) + 5 * second.min(ANY) + third.min(ANY)
}

/// The 64 codons, from AAA to TTT.
pub(crate) fn codons() -> impl Iterator<Item = [u8; 3]> + Clone {
    (0..64).map(|index| [index >> 4, index >> 2 & 3, index & 3])
}

/// The table that gives each codon the value of its reverse complement.
pub(crate) fn reversed<T: Copy>(table: &PerCodon<T>) -> PerCodon<T> {
    std::array::from_fn(|codon| {
        let [first, second, third] = digits(codon).map(|b| if b < ANY { 3 - b } else { ANY });
        table[number([third, second, first]) as usize]
    })
}

fn digits(codon: usize) -> [u8; 3] {
    [codon / 25, codon / 5 % 5, codon % 5].map(|digit| digit as u8)
}

/// The amino acid of each codon. One with unknown bases has it too, if they make no difference.
#[derive(Debug, Clone)]
pub struct GeneticCode(pub(crate) PerCodon<u8>);

impl GeneticCode {
    pub fn new(table: i64) -> Result<Self> {
        let Some((_, changes)) = TABLES.iter().find(|known| known.0 == table) else {
            return Err(Error::Invalid(format!(
                "the genetic code must be one of NCBI's: 1 to 6, 9 to 16 or 21 to 33; got {table}"
            )));
        };
        let bases = Alphabet::Dna.codes();
        let residues = Alphabet::Protein.codes();
        let mut letters = *STANDARD;
        for change in changes.split_whitespace().map(str::as_bytes) {
            let index = change[..3].iter().fold(0, |index, &b| 4 * index + bases[b as usize]);
            letters[index as usize] = change[4];
        }
        let meanings = letters.map(|l| if l == b'*' { STOP } else { residues[l as usize] });
        Ok(Self(std::array::from_fn(|codon| {
            let spelt = digits(codon);
            let fits = |codon: &[u8; 3]| (0..3).all(|i| spelt[i] >= ANY || spelt[i] == codon[i]);
            let possible = codons().zip(meanings).filter(|(codon, _)| fits(codon));
            let agreed = possible.map(|(_, m)| m).reduce(|a, b| if a == b { a } else { UNKNOWN });
            agreed.filter(|_| spelt != [ANY; 3]).unwrap_or(GAP)
        })))
    }
}
