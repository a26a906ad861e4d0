//! Keeps a pattern's instances as a list of the positions where they end, with a count for each.
//!
//! The work follows the number of instances, so this suits sparse patterns and any density.

use motifier_runtime::Result;
use rustc_hash::FxHashMap;

use super::{Holders, Node, Occurrences, Settings};
use crate::alphabet::CODES;
use crate::gap::{Gap, Tuples};
use crate::ragged::Ragged;

/// A position, counted over the whole class, at which instances of a pattern end.
#[derive(Debug, Clone, Copy)]
pub struct End {
    position: u32,
    sequence: u32,
    instances: f64,
}

/// The instances that a sequence of some size needs of a pattern of some length.
#[derive(Debug, Clone, Copy)]
struct Needs {
    to_support: f64,
    /// With fewer, it can support no extension of the pattern.
    to_extend: f64,
}

pub struct Lists<'a> {
    class: &'a Ragged<u8>,
    gap: Gap,
    /// For each position, the set of letters that may come next, as bits.
    followers: Vec<u32>,
    /// By sequence size, then pattern length from 1. Empty without a density threshold.
    needs: FxHashMap<usize, Vec<Needs>>,
    /// Whether a sequence's first end stands for all of them: none is counted, and whatever can
    /// follow a later one can follow the first.
    first_only: bool,
}

impl<'a> Lists<'a> {
    pub fn new(class: &'a Ragged<u8>, settings: &Settings) -> Result<Self> {
        let mut followers = Vec::with_capacity(class.values().len());
        class.iter().for_each(|sequence| push_followers(sequence, settings.gap, &mut followers));
        let mut needs = FxHashMap::default();
        if settings.min_density > 0.0 {
            let tuples = Tuples::new(settings.gap, settings.max_length, class.longest())?;
            for residues in class.iter().map(<[u8]>::len) {
                needs.entry(residues).or_insert_with(|| needs_of(residues, &tuples, settings));
            }
        }
        let first_only = settings.min_density == 0.0 && settings.gap.is_unlimited(class.longest());
        Ok(Self { class, gap: settings.gap, followers, needs, first_only })
    }
}

impl Occurrences for Lists<'_> {
    type End = End;

    fn root(&self, letter: u8) -> Node<End> {
        let (mut ends, mut holders) = (Vec::new(), 0);
        let limit = if self.first_only { 1 } else { usize::MAX };
        for (sequence, residues) in self.class.iter().enumerate() {
            let (start, before) = (self.class.offsets()[sequence], ends.len());
            ends.extend(memchr::memchr_iter(letter, residues).take(limit).map(|offset| End {
                position: (start + offset) as u32,
                sequence: sequence as u32,
                instances: 1.0,
            }));
            holders += u32::from(ends.len() > before);
        }
        Node { letter, length: 1, holders, ends }
    }

    fn sift(&self, node: &mut Node<End>) -> (u32, u32) {
        if self.needs.is_empty() {
            return (node.holders, node.holders);
        }
        let (mut supporters, mut extensible, mut kept, mut start) = (0, 0, 0, 0);
        while let Some(&End { sequence, .. }) = node.ends.get(start) {
            let run = node.ends[start..].iter().take_while(|end| end.sequence == sequence);
            let (count, instances) =
                run.fold((0, 0.0), |(n, sum), end| (n + 1, sum + end.instances));
            let needs = self.needs[&self.class[sequence as usize].len()][node.length - 1];
            supporters += u32::from(instances >= needs.to_support);
            if instances >= needs.to_extend {
                extensible += 1;
                node.ends.copy_within(start..start + count, kept);
                kept += count;
            }
            start += count;
        }
        node.ends.truncate(kept);
        (supporters, extensible)
    }

    /// Free of branches, since nothing predicts where one sequence's ends give way to the next's.
    #[inline(always)]
    fn holders_of_children(&self, ends: &[End]) -> Holders {
        let mut holders = Holders::default();
        let (mut sequence, mut seen) = (u32::MAX, 0);
        for end in ends {
            seen &= u32::from(end.sequence == sequence).wrapping_neg();
            sequence = end.sequence;
            let fresh = self.followers[end.position as usize] & !seen;
            seen |= fresh;
            for (letter, count) in holders.iter_mut().enumerate() {
                *count += fresh >> letter & 1;
            }
        }
        holders
    }

    #[inline(always)]
    fn locate(&self, ends: &[End], children: &mut [Node<End>]) {
        let (mut wanted, mut slots) = (0u32, [0; CODES]);
        for (slot, child) in children.iter().enumerate() {
            wanted |= 1 << child.letter;
            slots[child.letter as usize] = slot;
        }
        let (gap, residues) = (self.gap, self.class.values());
        let mut reached = 0;
        for (index, end) in ends.iter().enumerate() {
            let mut wanted = self.followers[end.position as usize] & wanted;
            if wanted == 0 {
                continue;
            }
            let limit = self.class.offsets()[end.sequence as usize + 1];
            let window = gap.after(end.position as usize, limit);
            let first = window.start.max(reached);
            for (position, &letter) in (first..).zip(&residues[first..window.end]) {
                if wanted >> letter & 1 == 0 {
                    continue;
                }
                let mut instances = end.instances;
                if !self.needs.is_empty() {
                    // Earlier ends do not reach this far, or they would have taken the position.
                    let last = gap.before(position).end;
                    let later = ends[index + 1..].iter();
                    later
                        .take_while(|e| (e.position as usize) < last)
                        .for_each(|e| instances += e.instances);
                }
                let child = End { position: position as u32, sequence: end.sequence, instances };
                children[slots[letter as usize]].ends.push(child);
                wanted &= !(u32::from(self.first_only) << letter);
                if wanted == 0 {
                    break;
                }
            }
            reached = window.end;
        }
    }
}

/// Appends, for each position of a sequence, the letters in the window after it.
fn push_followers(sequence: &[u8], gap: Gap, followers: &mut Vec<u32>) {
    let start = followers.len();
    followers.extend(sequence[gap.after(0, sequence.len()).start..].iter().map(|code| 1 << code));
    followers.resize(start + sequence.len(), 0);
    // The windows are one residue wide so far, and each pass may double that.
    let (letters, mut width) = (&mut followers[start..], 1);
    while width < gap.width().min(letters.len()) {
        let step = width.min(gap.width() - width);
        for position in 0..letters.len() - step {
            letters[position] |= letters[position + step];
        }
        width += step;
    }
}

fn needs_of(residues: usize, tuples: &Tuples, settings: &Settings) -> Vec<Needs> {
    let longest = settings.max_length.min(settings.gap.longest_pattern(residues));
    let mut to_extend = f64::INFINITY;
    let descending = (1..=longest).rev().map(|length| {
        let needs =
            Needs { to_support: tuples.needed(residues, length, settings.min_density), to_extend };
        to_extend = needs.to_support.min(to_extend) / settings.gap.width() as f64;
        needs
    });
    let mut needs: Vec<Needs> = descending.collect();
    needs.reverse();
    needs
}
