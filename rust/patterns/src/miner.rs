//! Finds the patterns that are frequent in one class.
//!
//! The miner walks the enumeration tree depth first. A node holds the positions at which its
//! pattern's instances end, so memory follows the data and not the number of possible patterns.
//!
//! Density is not anti-monotone (the paper's Lemma 1 is false), so it cannot prune by itself. Two
//! bounds are safe. Too few sequences may hold the pattern at all. Or too few may hold enough of
//! it, given that each further letter multiplies the instances by at most the gap's width.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::alphabet::{CODES, UNKNOWN};
use crate::gap::{Gap, Tuples};
use crate::ragged::Ragged;
use crate::vectorized;

/// Nodes with at least this many positions share their subtrees among the threads.
const PARALLEL_POSITIONS: usize = 2048;

/// Only this many levels are shared out, which bounds the recursion.
const PARALLEL_LEVELS: usize = 3;

/// Against `max_patterns`, a pattern counts once more for each so many letters.
const LETTERS_PER_PATTERN: usize = 32;

/// What makes a pattern frequent.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub gap: Gap,
    pub max_length: usize,
    /// The share of a class's sequences that must support a pattern.
    pub min_support: f64,
    /// The density at which a sequence supports a pattern.
    pub min_density: f64,
    /// Mining fails once it has found more patterns than this, over all classes.
    pub max_patterns: usize,
}

/// Patterns in alphabetical order, each with the number of sequences that support it.
#[derive(Debug, Default)]
pub struct Frequent {
    pub patterns: Ragged<u8>,
    pub supporters: Vec<u32>,
}

impl Frequent {
    pub fn concat(parts: Vec<Self>) -> Self {
        let supporters = parts.iter().flat_map(|part| &part.supporters).copied().collect();
        let patterns = Ragged::concat(parts.into_iter().map(|part| part.patterns).collect());
        Self { patterns, supporters }
    }
}

/// Mines one class. `spent` counts against `max_patterns`, and the job advances by `class.len()`.
pub fn frequent(
    class: &Ragged<u8>,
    settings: &Settings,
    spent: &AtomicUsize,
    job: &Job,
) -> Result<Frequent> {
    let miner = Miner::new(class, settings, spent, job)?;
    let letters = UNKNOWN as usize;
    let subtrees = (0..letters).into_par_iter().with_max_len(1).map(|letter| {
        let subtree = miner.share(miner.root(letter as u8));
        job.advance(class.len() * (letter + 1) / letters - class.len() * letter / letters)?;
        subtree
    });
    let subtrees: Vec<Vec<Frequent>> = subtrees.collect::<Result<_>>()?;
    Ok(Frequent::concat(subtrees.into_iter().flatten().collect()))
}

/// A position, counted over the whole class, at which instances of a pattern end.
#[derive(Debug, Clone, Copy)]
struct End {
    position: u32,
    sequence: u32,
    instances: f64,
}

/// A pattern that enough sequences hold, given by its last letter and its length.
#[derive(Debug)]
struct Node {
    letter: u8,
    length: usize,
    holders: u32,
    /// Sorted. Left empty where neither density nor a longer pattern needs them.
    ends: Vec<End>,
}

/// The instances that a sequence of some size needs of a pattern of some length.
#[derive(Debug, Clone, Copy)]
struct Needs {
    to_support: f64,
    /// With fewer, it can support no extension of the pattern.
    to_extend: f64,
}

struct Miner<'a> {
    class: &'a Ragged<u8>,
    settings: &'a Settings,
    min_supporters: u32,
    /// For each position, the set of letters that may come next, as bits.
    followers: Vec<u32>,
    /// By sequence size, then pattern length from 1. Empty without a density threshold.
    needs: FxHashMap<usize, Vec<Needs>>,
    spent: &'a AtomicUsize,
    job: &'a Job,
}

impl<'a> Miner<'a> {
    fn new(
        class: &'a Ragged<u8>,
        settings: &'a Settings,
        spent: &'a AtomicUsize,
        job: &'a Job,
    ) -> Result<Self> {
        ensure!(class.values().len() < u32::MAX as usize, "a class can have at most 2^32 residues");
        let size = class.len() as f64;
        let min_supporters =
            (1..=class.len() as u32).find(|&n| n as f64 / size >= settings.min_support);
        let mut followers = Vec::with_capacity(class.values().len());
        class.iter().for_each(|sequence| push_followers(sequence, settings.gap, &mut followers));
        let mut needs = FxHashMap::default();
        if settings.min_density > 0.0 {
            let tuples = Tuples::new(settings.gap, settings.max_length, class.longest())?;
            for residues in class.iter().map(<[u8]>::len) {
                needs.entry(residues).or_insert_with(|| needs_of(residues, &tuples, settings));
            }
        }
        let min_supporters = min_supporters.unwrap_or(u32::MAX);
        Ok(Self { class, settings, min_supporters, followers, needs, spent, job })
    }

    fn root(&self, letter: u8) -> (Vec<u8>, Node) {
        let (mut ends, mut holders) = (Vec::new(), 0);
        for (sequence, residues) in self.class.iter().enumerate() {
            let (start, before) = (self.class.offsets()[sequence], ends.len());
            ends.extend(memchr::memchr_iter(letter, residues).map(|offset| End {
                position: (start + offset) as u32,
                sequence: sequence as u32,
                instances: 1.0,
            }));
            holders += u32::from(ends.len() > before);
        }
        (Vec::new(), Node { letter, length: 1, holders, ends })
    }

    /// Mines the subtree of a node under `pattern`, in parallel if it is large.
    fn share(&self, (mut pattern, node): (Vec<u8>, Node)) -> Result<Vec<Frequent>> {
        let parallel = node.length <= PARALLEL_LEVELS && node.ends.len() >= PARALLEL_POSITIONS;
        let (mut found, mut pending, mut spare) = (Frequent::default(), vec![node], Vec::new());
        let mut owed = 0;
        while let Some(mut node) = pending.pop() {
            pattern.truncate(node.length - 1);
            pattern.push(node.letter);
            let (supporters, extensible) = self.sift(&mut node);
            if supporters >= self.min_supporters {
                found.patterns.push(&pattern);
                found.supporters.push(supporters);
                owed += 1 + node.length / LETTERS_PER_PATTERN;
            }
            if extensible >= self.min_supporters && node.length < self.settings.max_length {
                self.job.check()?;
                vectorized!(self.extend(&node, &mut pending, &mut spare));
            }
            if node.ends.capacity() > 0 {
                node.ends.clear();
                spare.push(node.ends);
            }
            if parallel {
                break;
            }
            if owed > 4096 {
                self.spend(std::mem::take(&mut owed))?;
            }
        }
        self.spend(owed)?;
        drop(spare);
        let rest = pending.into_par_iter().rev().with_max_len(1);
        let rest: Vec<_> =
            rest.map(|child| self.share((pattern.clone(), child))).collect::<Result<_>>()?;
        Ok([found].into_iter().chain(rest.into_iter().flatten()).collect())
    }

    fn spend(&self, patterns: usize) -> Result<()> {
        let limit = self.settings.max_patterns;
        ensure!(
            self.spent.fetch_add(patterns, Relaxed) + patterns <= limit,
            "these settings give more than max_patterns = {limit} patterns: \
             raise min_support, lower max_length or narrow the gap"
        );
        Ok(())
    }

    /// Counts the sequences that support a node's pattern and those that may support an extension,
    /// and drops the positions in all others.
    fn sift(&self, node: &mut Node) -> (u32, u32) {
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

    /// Pushes the children of `node` that enough sequences hold, last letter first.
    #[inline(always)]
    fn extend(&self, node: &Node, pending: &mut Vec<Node>, spare: &mut Vec<Vec<End>>) {
        let holders = self.holders_of_children(&node.ends);
        let (first, length) = (pending.len(), node.length + 1);
        let (mut wanted, mut slots) = (0u32, [0; CODES]);
        let located = length < self.settings.max_length || !self.needs.is_empty();
        for letter in (0..UNKNOWN).rev().filter(|&l| holders[l as usize] >= self.min_supporters) {
            wanted |= 1 << letter;
            slots[letter as usize] = pending.len() - first;
            let ends = located.then(|| spare.pop()).flatten().unwrap_or_default();
            pending.push(Node { letter, length, holders: holders[letter as usize], ends });
        }
        if !located || wanted == 0 {
            return;
        }

        let (gap, residues, children) =
            (self.settings.gap, self.class.values(), &mut pending[first..]);
        let mut reached = 0;
        for (index, end) in node.ends.iter().enumerate() {
            if self.followers[end.position as usize] & wanted == 0 {
                continue;
            }
            let limit = self.class.offsets()[end.sequence as usize + 1];
            let window = gap.after(end.position as usize, limit);
            for position in window.start.max(reached)..window.end {
                let letter = residues[position];
                if wanted >> letter & 1 == 0 {
                    continue;
                }
                let mut instances = end.instances;
                if !self.needs.is_empty() {
                    // Earlier ends do not reach this far, or they would have taken the position.
                    let last = gap.before(position).end;
                    let later = node.ends[index + 1..].iter();
                    later
                        .take_while(|e| (e.position as usize) < last)
                        .for_each(|e| instances += e.instances);
                }
                let child = End { position: position as u32, sequence: end.sequence, instances };
                children[slots[letter as usize]].ends.push(child);
            }
            reached = window.end;
        }
    }

    /// For each letter, the sequences in which it may follow one of `ends`. Free of branches, since
    /// nothing predicts where one sequence's ends give way to the next's.
    #[inline(always)]
    fn holders_of_children(&self, ends: &[End]) -> [u32; 24] {
        let mut holders = [0; 24];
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
