//! The strands of a sequence that a model reads.

use motifier_patterns::alphabet::UNKNOWN;

/// One sequence as given, or both of its strands.
///
/// The two are held in alphabetical order, so that either gives the very same sums.
#[derive(Debug, Default)]
pub struct Strands {
    /// The strands, with an unknown letter after each.
    residues: Vec<u8>,
    length: usize,
    /// Whether the first strand is the reverse complement of the given one.
    swapped: bool,
}

impl Strands {
    #[inline(always)]
    pub fn read(&mut self, sequence: &[u8], both: bool) {
        self.residues.clear();
        self.residues.extend_from_slice(sequence);
        self.residues.push(UNKNOWN);
        (self.length, self.swapped) = (sequence.len(), false);
        if both {
            self.residues.extend(reverse_complement(sequence));
            self.residues.push(UNKNOWN);
            let (given, other) = self.residues.split_at_mut(self.length + 1);
            if other < given {
                given.swap_with_slice(other);
                self.swapped = true;
            }
        }
    }

    /// The residues in each strand.
    pub fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.residues.chunks(self.length + 1).map(|strand| &strand[..self.length])
    }

    pub fn is_given(&self, strand: usize) -> bool {
        (strand == 1) == self.swapped
    }

    /// The position in the given sequence of one on some strand.
    pub fn given_position(&self, strand: usize, position: usize) -> usize {
        if self.is_given(strand) { position } else { self.length - 1 - position }
    }
}

#[inline(always)]
pub fn reverse_complement(bases: &[u8]) -> impl Iterator<Item = u8> {
    bases.iter().rev().map(|&base| if base < 4 { 3 - base } else { UNKNOWN })
}
