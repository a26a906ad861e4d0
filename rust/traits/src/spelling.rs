//! Patterns in PROSITE's syntax.

use motifier_patterns::{Alphabet, Gap};

pub fn spell_pattern(alphabet: Alphabet, letters: &[u8], gap: Gap) -> String {
    let letters: Vec<String> = letters.iter().map(|&code| alphabet.letter(code).into()).collect();
    letters.join(&gap.prosite())
}

pub fn spell_letters(alphabet: Alphabet, letters: &[(usize, u8)]) -> String {
    spell_sets(alphabet, letters.iter().map(|&(offset, letter)| (offset, 1 << letter)))
}

/// PROSITE's syntax for sets of letters, given as bits, at rising offsets. An empty set is a gap.
pub fn spell_sets(alphabet: Alphabet, sets: impl Iterator<Item = (usize, u32)>) -> String {
    let (mut text, mut last) = (String::new(), None);
    for (offset, set) in sets.filter(|&(_, set)| set != 0) {
        if let Some(last) = last.replace(offset) {
            let skipped = (offset - last).saturating_sub(1) as i64;
            text += &Gap::new(skipped, skipped).map(Gap::prosite).unwrap_or_default();
        }
        let codes = (0..alphabet.size() as u8).filter(|code| set >> code & 1 == 1);
        let letters: String = codes.map(|code| alphabet.letter(code)).collect();
        text += &if letters.len() == 1 { letters } else { format!("[{letters}]") };
    }
    text
}
