//! Keeps a pattern's instances as a bit for every position at which one may end.
//!
//! Sequences of similar length form groups of 64, and a word holds one position of a whole group.
//! A gap is then an offset, and the sequences that hold a pattern are the bits of an OR. The work
//! follows the size of the class, so this suits patterns that are dense: few letters, wide gaps.

use std::iter::zip;
use std::ops::Range;

use super::{Holders, Node, Occurrences, Settings};
use crate::alphabet::UNKNOWN;
use crate::gap::Gap;
use crate::ragged::Ragged;

const GROUP: usize = u64::BITS as usize;

// With more letters or other gaps, or with mostly padding, lists are quicker.
const LETTERS: usize = 4;
const WIDTHS: Range<usize> = 2..17;
const MAX_PADDING: usize = 4;

pub struct Bitmaps {
    /// From a position to those where the next letter may lie.
    steps: Range<usize>,
    /// The words of each group.
    groups: Vec<Range<usize>>,
    /// For each letter, where it stands.
    letters: [Vec<u64>; LETTERS],
    /// For each letter, the positions that it may follow.
    followed_by: [Vec<u64>; LETTERS],
}

impl Bitmaps {
    /// Bitmaps of a class, unless they cannot serve these settings or would be slower than lists.
    pub fn if_quicker(class: &Ragged<u8>, settings: &Settings) -> Option<Self> {
        let few_letters =
            || class.values().iter().all(|&code| !(LETTERS as u8..UNKNOWN).contains(&code));
        if settings.min_density > 0.0 || !WIDTHS.contains(&settings.gap.width()) || !few_letters() {
            return None;
        }
        let mut sequences: Vec<&[u8]> = class.iter().collect();
        sequences.sort_by_key(|sequence| std::cmp::Reverse(sequence.len()));
        let words: usize = sequences.iter().step_by(GROUP).map(|longest| longest.len()).sum();
        (words * GROUP <= MAX_PADDING * class.values().len())
            .then(|| Self::new(&sequences, settings.gap, words))
    }

    fn new(longest_first: &[&[u8]], gap: Gap, words: usize) -> Self {
        let mut letters: [Vec<u64>; LETTERS] = std::array::from_fn(|_| vec![0; words]);
        let (mut followed_by, mut groups, mut start) = (letters.clone(), Vec::new(), 0);
        for group in longest_first.chunks(GROUP) {
            let words = start..start + group[0].len();
            for (bit, sequence) in group.iter().enumerate() {
                for (word, &code) in zip(words.clone(), *sequence) {
                    if let Some(stands) = letters.get_mut(code as usize) {
                        stands[word] |= 1 << bit;
                    }
                }
            }
            for (followed, stands) in zip(&mut followed_by, &letters) {
                for word in words.clone() {
                    let next = &stands[gap.after(word, words.end)];
                    followed[word] = next.iter().fold(0, |any, word| any | word);
                }
            }
            start = words.end;
            groups.push(words);
        }
        Self { steps: gap.after(0, usize::MAX), groups, letters, followed_by }
    }

    /// The sequences in which two bitmaps share a position.
    #[inline(always)]
    fn sharing(&self, a: &[u64], b: &[u64]) -> u32 {
        let mut holders = 0;
        for group in &self.groups {
            let mut any = 0;
            for (a, b) in a[group.clone()].iter().zip(&b[group.clone()]) {
                any |= a & b;
            }
            holders += any.count_ones();
        }
        holders
    }
}

impl Occurrences for Bitmaps {
    type End = u64;

    fn root(&self, letter: u8) -> Node<u64> {
        let ends = self.letters.get(letter as usize).cloned().unwrap_or_default();
        let holders = if ends.is_empty() { 0 } else { self.sharing(&ends, &ends) };
        Node { letter, length: 1, holders, ends }
    }

    #[inline(always)]
    fn holders_of_children(&self, ends: &[u64]) -> Holders {
        let mut holders = Holders::default();
        for (count, followed) in holders.iter_mut().zip(&self.followed_by) {
            *count = self.sharing(ends, followed);
        }
        holders
    }

    #[inline(always)]
    fn locate(&self, ends: &[u64], children: &mut [Node<u64>]) {
        let mut reached = vec![0; ends.len()];
        for group in &self.groups {
            for step in self.steps.start..self.steps.end.min(group.len()) {
                for (word, end) in
                    reached[group.start + step..group.end].iter_mut().zip(&ends[group.clone()])
                {
                    *word |= end;
                }
            }
        }
        for child in children {
            child.ends.extend_from_slice(&reached);
            for (word, letter) in child.ends.iter_mut().zip(&self.letters[child.letter as usize]) {
                *word &= letter;
            }
        }
    }
}
