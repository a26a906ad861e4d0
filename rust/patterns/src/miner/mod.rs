//! Finds the patterns that are frequent in one class.
//!
//! The miner walks the enumeration tree depth first. A node holds the positions at which its
//! pattern's instances end, so memory follows the data and not the number of possible patterns.
//!
//! Density is not anti-monotone (the paper's Lemma 1 is false), so it cannot prune by itself. Two
//! bounds are safe. Too few sequences may hold the pattern at all. Or too few may hold enough of
//! it, given that each further letter multiplies the instances by at most the gap's width.

mod bitmaps;
mod lists;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use motifier_runtime::vectorized;
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use self::bitmaps::Bitmaps;
use self::lists::Lists;
use crate::alphabet::UNKNOWN;
use crate::gap::Gap;
use crate::ragged::Ragged;

/// Nodes with at least this many ends share their subtrees among the threads.
const PARALLEL_ENDS: usize = 2048;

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

/// Fails if more patterns were found than [`Settings::max_patterns`].
pub fn check_count(found: usize, max_patterns: usize) -> Result<()> {
    ensure!(
        found <= max_patterns,
        "these settings give more than max_patterns = {max_patterns} patterns: \
         raise min_support, lower max_length or narrow the gap"
    );
    Ok(())
}

/// Mines one class. `spent` counts against `max_patterns`, and the job advances by `class.len()`.
pub fn frequent(
    class: &Ragged<u8>,
    settings: &Settings,
    spent: &AtomicUsize,
    job: &Job,
) -> Result<Frequent> {
    let size = class.len();
    let enough = |&supporters: &u32| f64::from(supporters) / size as f64 >= settings.min_support;
    let min_supporters = (1..=size as u32).find(enough).unwrap_or(u32::MAX);
    match Bitmaps::if_quicker(class, settings) {
        Some(occurrences) => Miner { occurrences, settings, min_supporters, spent, job }.mine(size),
        None => {
            let occurrences = Lists::new(class, settings)?;
            Miner { occurrences, settings, min_supporters, spent, job }.mine(size)
        }
    }
}

/// A pattern that enough sequences hold, given by its last letter and its length.
#[derive(Debug)]
struct Node<End> {
    letter: u8,
    length: usize,
    holders: u32,
    /// Left empty where neither density nor a longer pattern needs them.
    ends: Vec<End>,
}

/// A count for each letter, padded to whole vectors.
type Holders = [u32; 24];

/// A way to keep track of where a pattern's instances end.
trait Occurrences: Sync {
    type End: Send;

    fn root(&self, letter: u8) -> Node<Self::End>;

    /// Counts the sequences that support a node's pattern and those that may support an extension,
    /// and may drop the ends in all others.
    fn sift(&self, node: &mut Node<Self::End>) -> (u32, u32) {
        (node.holders, node.holders)
    }

    /// For each letter, the sequences in which it may follow one of `ends`.
    fn holders_of_children(&self, ends: &[Self::End]) -> Holders;

    /// Fills in the ends of some children of the node that has `ends`.
    fn locate(&self, ends: &[Self::End], children: &mut [Node<Self::End>]);
}

struct Miner<'a, O> {
    occurrences: O,
    settings: &'a Settings,
    min_supporters: u32,
    spent: &'a AtomicUsize,
    job: &'a Job,
}

impl<O: Occurrences> Miner<'_, O> {
    fn mine(&self, steps: usize) -> Result<Frequent> {
        let letters = UNKNOWN as usize;
        let subtrees = (0..letters).into_par_iter().with_max_len(1).map(|letter| {
            let subtree = self.share(Vec::new(), self.occurrences.root(letter as u8));
            self.job.advance(steps * (letter + 1) / letters - steps * letter / letters)?;
            subtree
        });
        let subtrees: Vec<Vec<Frequent>> = subtrees.collect::<Result<_>>()?;
        Ok(Frequent::concat(subtrees.into_iter().flatten().collect()))
    }

    /// Mines the subtree of a node under `pattern`, in parallel if it is large.
    fn share(&self, mut pattern: Vec<u8>, node: Node<O::End>) -> Result<Vec<Frequent>> {
        let parallel = node.length <= PARALLEL_LEVELS && node.ends.len() >= PARALLEL_ENDS;
        let (mut found, mut pending, mut spare) = (Frequent::default(), vec![node], Vec::new());
        let mut owed = 0;
        while let Some(mut node) = pending.pop() {
            pattern.truncate(node.length - 1);
            pattern.push(node.letter);
            let (supporters, extensible) = self.occurrences.sift(&mut node);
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
            rest.map(|child| self.share(pattern.clone(), child)).collect::<Result<_>>()?;
        Ok([found].into_iter().chain(rest.into_iter().flatten()).collect())
    }

    fn spend(&self, patterns: usize) -> Result<()> {
        check_count(self.spent.fetch_add(patterns, Relaxed) + patterns, self.settings.max_patterns)
    }

    /// Pushes the children of `node` that enough sequences hold, last letter first.
    #[inline(always)]
    fn extend(
        &self,
        node: &Node<O::End>,
        pending: &mut Vec<Node<O::End>>,
        spare: &mut Vec<Vec<O::End>>,
    ) {
        let holders = self.occurrences.holders_of_children(&node.ends);
        let (first, length) = (pending.len(), node.length + 1);
        let located = length < self.settings.max_length || self.settings.min_density > 0.0;
        for letter in (0..UNKNOWN).rev().filter(|&l| holders[l as usize] >= self.min_supporters) {
            let ends = located.then(|| spare.pop()).flatten().unwrap_or_default();
            pending.push(Node { letter, length, holders: holders[letter as usize], ends });
        }
        if located && pending.len() > first {
            self.occurrences.locate(&node.ends, &mut pending[first..]);
        }
    }
}
