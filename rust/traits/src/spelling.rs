//! Patterns in PROSITE's syntax.

use motifier_patterns::{Alphabet, Gap};

/// Room for most patterns. An explanation spells thousands, so none should have to grow.
const USUAL_BYTES: usize = 16;

pub fn spell_pattern(alphabet: Alphabet, letters: &[u8], gap: Gap) -> String {
    if gap.after(0, usize::MAX) == (1..2) {
        return spell_sets(alphabet, letters.iter().map(|&letter| 1 << letter).enumerate());
    }
    let letters: Vec<String> = letters.iter().map(|&code| alphabet.letter(code).into()).collect();
    letters.join(&gap.prosite())
}

pub fn spell_letters(alphabet: Alphabet, letters: &[(usize, u8)]) -> String {
    spell_sets(alphabet, letters.iter().map(|&(offset, letter)| (offset, 1 << letter)))
}

/// PROSITE's syntax for sets of letters, given as bits, at rising offsets. An empty set is a gap.
pub fn spell_sets(alphabet: Alphabet, sets: impl Iterator<Item = (usize, u32)>) -> String {
    let (mut text, mut last) = (String::with_capacity(USUAL_BYTES), None);
    for (offset, mut set) in sets.filter(|&(_, set)| set != 0) {
        match last.replace(offset).map(|last| (offset - last).saturating_sub(1) as i64) {
            None => {}
            Some(0) => text.push('-'),
            Some(skipped) => {
                text += &Gap::new(skipped, skipped).map(Gap::prosite).unwrap_or_default()
            }
        }
        let is_several = !set.is_power_of_two();
        text.extend(is_several.then_some('['));
        set &= (1 << alphabet.size()) - 1;
        while set != 0 {
            text.push(alphabet.letter(set.trailing_zeros() as u8));
            set &= set - 1;
        }
        text.extend(is_several.then_some(']'));
    }
    text
}
