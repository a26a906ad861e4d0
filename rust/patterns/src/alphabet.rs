//! Residue letters and their codes.

use std::cmp::Ordering;
use std::str::FromStr;

use motifier_runtime::{Error, Result};

/// The code of a letter outside the alphabet. It keeps its position and matches nothing.
pub const UNKNOWN: u8 = 20;

/// The number of codes, [`UNKNOWN`] included.
pub const CODES: usize = UNKNOWN as usize + 1;

/// Shorter sequences can pass for either alphabet by chance.
const TELLING_LENGTH: usize = 40;

/// A sequence's alphabet is judged from this many residues. More would only take longer.
const HEAD_LENGTH: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alphabet {
    Protein,
    /// DNA and RNA alike: U is read as T.
    Dna,
}

impl Alphabet {
    /// The letters in the order of their codes, which is alphabetical.
    pub const fn letters(self) -> &'static [u8] {
        match self {
            Self::Protein => b"ACDEFGHIKLMNPQRSTVWY",
            Self::Dna => b"ACGT",
        }
    }

    /// The letter of a code, or X.
    pub fn letter(self, code: u8) -> char {
        self.letters().get(code as usize).map_or('X', |&letter| letter.into())
    }

    pub const fn size(self) -> usize {
        self.letters().len()
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Protein => "protein",
            Self::Dna => "dna",
        }
    }

    /// The code of each upper-case letter.
    pub const fn codes(self) -> [u8; 256] {
        let mut codes = [UNKNOWN; 256];
        let mut code = 0;
        while code < self.size() {
            codes[self.letters()[code] as usize] = code as u8;
            code += 1;
        }
        if matches!(self, Self::Dna) {
            codes[b'U' as usize] = codes[b'T' as usize];
        }
        codes
    }

    /// Nucleotides if nine in ten of the upper-case residues are A, C, G, T, U or N.
    pub fn guess(residues: &[u8]) -> Self {
        if 10 * nucleotides(residues) >= 9 * residues.len() { Self::Dna } else { Self::Protein }
    }

    /// The alphabet that most of some texts are in, if that is beyond doubt.
    ///
    /// Each has one vote, so a stray chromosome does not outweigh the proteins around it. Those of
    /// the majority are then judged end to end, so that even very short reads can tell.
    pub fn recognise(texts: &[impl AsRef<[u8]>]) -> Option<Self> {
        // Assemblies begin with long runs of N.
        let head = |text: &[u8]| -> Vec<u8> {
            let letters = text.iter().map(u8::to_ascii_uppercase);
            let known = letters.filter(|&r| r.is_ascii_uppercase() && r != b'N' && r != b'X');
            known.take(HEAD_LENGTH).collect()
        };
        let heads = texts.iter().map(|text| head(text.as_ref())).filter(|head| !head.is_empty());
        let (dna, protein): (Vec<_>, Vec<_>) =
            heads.partition(|head| Self::guess(head) == Self::Dna && has_every_base(head));
        let (winner, loser, residues) = match dna.len().cmp(&protein.len()) {
            Ordering::Greater => (Self::Dna, Self::Protein, dna.concat()),
            Ordering::Less => (Self::Protein, Self::Dna, protein.concat()),
            Ordering::Equal => return None,
        };
        let stretches = residues.chunks(HEAD_LENGTH);
        let telling = stretches.clone().filter(|stretch| loser.rejects(stretch)).count();
        (2 * telling >= stretches.len()).then_some(winner)
    }

    /// Whether upper-case residues are beyond doubt of the other alphabet.
    pub fn rejects(self, residues: &[u8]) -> bool {
        let head = &residues[..residues.len().min(HEAD_LENGTH)];
        let has = |letter| head.contains(letter);
        head.len() >= TELLING_LENGTH
            && match self {
                Self::Protein => 20 * nucleotides(head) >= 19 * head.len() && has_every_base(head),
                Self::Dna => 2 * nucleotides(head) < head.len() && b"EFILPQ".iter().any(has),
            }
    }
}

impl FromStr for Alphabet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Protein, Self::Dna].into_iter().find(|known| known.name() == name).ok_or_else(|| {
            Error::Invalid(format!("alphabet must be 'protein' or 'dna'; got '{name}'"))
        })
    }
}

/// Protein repeats, such as silk's, are spelt with some of these letters but not with all.
fn has_every_base(residues: &[u8]) -> bool {
    let has = |letter| residues.contains(letter);
    b"ACG".iter().all(has) && b"TU".iter().any(has)
}

fn nucleotides(residues: &[u8]) -> usize {
    let is_base = |r: u8| b"ACGTUN".iter().fold(false, |found, &base| found | (r == base));
    let count = |chunk: &[u8]| chunk.iter().map(|&r| u8::from(is_base(r))).sum::<u8>() as usize;
    residues.chunks(128).map(count).sum()
}

const DROPPED: u8 = 0;
const STRAY: u8 = 1;

/// What [`clean`] makes of each byte.
const CLEANED: [u8; 256] = {
    let (mut table, mut byte) = ([STRAY; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = match byte {
            b'A'..=b'Z' | b'a'..=b'z' | b'*' | b'?' => byte.to_ascii_uppercase(),
            b'-' | b'.' | b'~' | b' ' | b'\t' | b'\r' => DROPPED,
            _ => STRAY,
        };
        byte += 1;
    }
    table
};

/// Appends the residues of `text` in upper case, without spaces, alignment gaps or a final stop.
///
/// Fails with the offset of a byte that has no place in a sequence.
pub fn clean(text: &[u8], residues: &mut Vec<u8>) -> std::result::Result<(), usize> {
    let start = residues.len();
    let mut from = 0;
    // Most lines are clean already, and are checked and copied many bytes at a time.
    for to in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
        let line = &text[from..to];
        if line.iter().fold(true, |all, byte| all & byte.is_ascii_uppercase()) {
            residues.extend_from_slice(line);
        } else {
            // Gaps come too irregularly for a branch on each to be foreseen.
            let (end, mut kept) = (residues.len(), 0);
            residues.resize(end + line.len(), 0);
            let room = &mut residues[end..];
            for &byte in line {
                room[kept] = CLEANED[usize::from(byte)];
                kept += usize::from(CLEANED[usize::from(byte)] != DROPPED);
            }
            if room[..kept].contains(&STRAY) {
                let stray = line.iter().position(|&byte| CLEANED[usize::from(byte)] == STRAY);
                return Err(from + stray.unwrap_or_default());
            }
            residues.truncate(end + kept);
        }
        from = to + 1;
    }
    while residues.len() > start && residues.last() == Some(&b'*') {
        residues.pop();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaning_keeps_an_inner_stop_and_drops_a_final_one() {
        let mut residues = b"*".to_vec();
        assert_eq!(clean(b"mk -\r\nV*.\nW*\n", &mut residues), Ok(()));
        assert_eq!(residues, b"*MKV*W");
        assert_eq!(clean(b"MK\nV>b", &mut residues), Err(4));
    }

    #[test]
    fn an_input_has_the_alphabet_of_most_of_its_sequences() {
        let (chromosome, protein) = ("N".repeat(999) + &"GACAGT".repeat(999), "MKVLEA".repeat(9));
        let recognise = |texts: &[&str]| Alphabet::recognise(texts);
        assert_eq!(recognise(&[&chromosome, &protein, &protein, ""]), Some(Alphabet::Protein));
        assert_eq!(recognise(&[&chromosome]), Some(Alphabet::Dna));
        assert_eq!(recognise(&["gacagu"; 9]), Some(Alphabet::Dna));
        assert_eq!(recognise(&[&chromosome, &protein]), None);
        assert_eq!(recognise(&["GACAGT"]), None);
        assert_eq!(recognise(&["GAGAGT"; 99]), None);
        assert_eq!(recognise(&["AAAA", &"A".repeat(13), &("A".repeat(20) + "CGT")]), None);
    }

    #[test]
    fn a_glycine_and_alanine_repeat_is_still_protein() {
        assert!(!Alphabet::Protein.rejects(&b"GAGAGT".repeat(20)));
        assert!(Alphabet::Protein.rejects(&b"GACAGT".repeat(20)));
        assert!(Alphabet::Dna.rejects(&b"MKVLEA".repeat(20)));
    }
}
