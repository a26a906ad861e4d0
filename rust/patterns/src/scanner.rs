//! Counts the instances of all the patterns of a trie in a sequence.
//!
//! The instances of all prefixes of one length are extended by a letter before any goes further.
//! No lookup in the trie then waits for the one before it, so that cache misses overlap, and no
//! branch depends on whether a letter matches. Instances of one prefix that end at one position
//! merge, which keeps the cost polynomial in the gap's width.

use std::hint::select_unpredictable;
use std::iter::zip;
use std::ops::Range;

use motifier_runtime::{Job, Result, vectorized};

use crate::gap::Tuples;
use crate::trie::{Children, NO_WORD, Node, Trie};

/// Instances are taken up from this many first positions at a time, so that they stay in cache.
const STRETCH: usize = 512;

/// How many extensions are gathered before their nodes are looked up.
const BATCH: usize = 1024;

/// The instances of one prefix that end at one position.
#[derive(Debug, Clone, Copy, Default)]
struct End {
    node: u32,
    position: u32,
    instances: f64,
}

/// An [`End`] whose prefix can go on.
#[derive(Debug, Clone, Copy, Default)]
struct Open {
    end: End,
    children: Children,
}

/// A list that takes or leaves an item without a branch, once there is room for it.
#[derive(Debug, Default)]
struct Sieve<T> {
    slots: Vec<T>,
    len: usize,
}

impl<T: Copy + Default> Sieve<T> {
    #[inline(always)]
    fn items(&self) -> &[T] {
        &self.slots[..self.len]
    }

    /// All slots, among which are at least `more` free ones, and the number in use.
    #[inline(always)]
    fn with_room(&mut self, more: usize) -> (&mut [T], usize) {
        if self.slots.len() < self.len + more {
            self.slots.resize(self.len + more, T::default());
        }
        (&mut self.slots, self.len)
    }
}

/// A word that a sequence supports.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub word: usize,
    pub instances: f64,
    pub density: f64,
}

/// One thread's working space for scanning sequences.
#[derive(Debug)]
pub struct Scanner<'a> {
    trie: &'a Trie,
    tuples: &'a Tuples,
    min_density: f64,
    /// The instances of each word so far, and the words that have any.
    instances: Vec<f64>,
    found: Sieve<u32>,
    /// The next letters of a level's instances, and those of them that go on, by position.
    extended: Sieve<End>,
    open: Sieve<Open>,
    level: Sieve<Open>,
    /// For each of `extended`, its node and whether it is the first instance of that word.
    looked_up: Sieve<(Node, bool)>,
    /// For each node, where in `open` it was last put. That place may have been reused since.
    latest: Vec<u32>,
}

impl<'a> Scanner<'a> {
    /// A scanner for the words whose density is at least `min_density`.
    pub fn new(trie: &'a Trie, tuples: &'a Tuples, min_density: f64) -> Self {
        Self {
            trie,
            tuples,
            min_density,
            instances: vec![0.0; trie.lengths.len()],
            found: Sieve::default(),
            extended: Sieve::default(),
            open: Sieve::default(),
            level: Sieve::default(),
            looked_up: Sieve::default(),
            latest: vec![0; trie.nodes.len()],
        }
    }

    /// Visits the words that `sequence` supports, in no particular order.
    pub fn scan(&mut self, sequence: &[u8], job: &Job, visit: impl FnMut(Hit)) -> Result<()> {
        self.count(sequence, job)?;
        self.drain(sequence.len(), visit);
        Ok(())
    }

    /// Visits the words that `sequence` supports, in alphabetical order.
    pub fn scan_in_order(
        &mut self,
        sequence: &[u8],
        job: &Job,
        visit: impl FnMut(Hit),
    ) -> Result<()> {
        self.count(sequence, job)?;
        // Where many words were found, a look at every word is quicker than a sort.
        if self.found.len > self.instances.len() / 16 {
            let (found, mut len) = (self.found.with_room(1).0, 0);
            for (word, &instances) in self.instances.iter().enumerate().skip(1) {
                found[len] = word as u32;
                len += usize::from(instances > 0.0);
            }
        } else {
            self.found.slots[..self.found.len].sort_unstable();
        }
        self.drain(sequence.len(), visit);
        Ok(())
    }

    /// Visits the words that were found and are dense enough, and forgets them all.
    fn drain(&mut self, residues: usize, mut visit: impl FnMut(Hit)) {
        let lengths = 1..=self.trie.depth.min(self.trie.gap.longest_pattern(residues));
        let tuples: Vec<f64> = lengths.map(|length| self.tuples.count(residues, length)).collect();
        for word in self.found.items().iter().map(|&word| word as usize) {
            let instances = std::mem::take(&mut self.instances[word]);
            let density = instances / tuples[self.trie.lengths[word] as usize - 1];
            if density >= self.min_density {
                visit(Hit { word, instances, density });
            }
        }
        self.found.len = 0;
    }

    fn count(&mut self, sequence: &[u8], job: &Job) -> Result<()> {
        // With this count never 0, prefixes that are no words are never among those found.
        self.instances[NO_WORD as usize] = 1.0;
        // Instances from different stretches do not merge, so a stretch outreaches a pattern.
        let reach = self.trie.depth.saturating_mul(self.trie.gap.width());
        let stretch = STRETCH.max(reach.min(sequence.len()));
        vectorized!({
            for first in (0..sequence.len()).step_by(stretch) {
                self.start(sequence, first..sequence.len().min(first + stretch));
                while self.open.len > 0 {
                    self.extend(sequence, job)?;
                }
                job.check()?;
            }
            Ok(())
        })
    }

    /// Counts the instances of single letters at some positions, and leaves them open.
    #[inline(always)]
    fn start(&mut self, sequence: &[u8], positions: Range<usize>) {
        let root = self.trie.nodes[0].children;
        let (extended, mut len) = self.extended.with_room(positions.len());
        for position in positions {
            let letter = sequence[position];
            extended[len] =
                End { node: root.node(letter), position: position as u32, instances: 1.0 };
            len += usize::from(root.has(letter));
        }
        self.extended.len = len;
        self.settle();
    }

    /// Counts the instances that are a letter longer than the open ones, and opens them instead.
    #[inline(always)]
    fn extend(&mut self, sequence: &[u8], job: &Job) -> Result<()> {
        let level = std::mem::replace(&mut self.open, std::mem::take(&mut self.level));
        self.open.len = 0;
        let (gap, parents) = (self.trie.gap, level.items());
        let (mut extended, mut len) = self.extended.with_room(BATCH + parents.len());
        let mut reached = 0;
        for (index, first) in parents.iter().enumerate() {
            // Each position is taken up by the first of the parents that reach it.
            let window = gap.after(first.end.position as usize, sequence.len());
            let fresh = window.start.max(reached)..window.end;
            for (position, &letter) in zip(fresh.clone(), &sequence[fresh]) {
                let last = gap.before(position).end as u32;
                for parent in parents[index..].iter().take_while(|p| p.end.position < last) {
                    let node = parent.children.node(letter);
                    extended[len] = End { node, position: position as u32, ..parent.end };
                    len += usize::from(parent.children.has(letter));
                }
                if len >= BATCH {
                    job.check()?;
                    self.extended.len = len;
                    self.settle();
                    (extended, len) = self.extended.with_room(0);
                }
            }
            reached = window.end;
        }
        self.extended.len = len;
        self.settle();
        self.level = level;
        Ok(())
    }

    /// Adds the extended instances to their words, and opens those that can go on.
    #[inline(always)]
    fn settle(&mut self) {
        let (nodes, extended) = (&self.trie.nodes[..], self.extended.items());
        // The loops that miss the cache come first. What they store does not move with what they
        // load, which would hold up the next load.
        let looked_up = &mut self.looked_up.with_room(extended.len()).0[..extended.len()];
        for (end, (node, _)) in zip(extended, &mut *looked_up) {
            *node = nodes[end.node as usize];
        }
        for (end, (node, is_new)) in zip(extended, &mut *looked_up) {
            let instances = &mut self.instances[node.word as usize];
            *is_new = *instances == 0.0;
            *instances += end.instances;
        }
        let (found, mut found_len) = self.found.with_room(extended.len());
        let (open, first) = self.open.with_room(extended.len());
        let mut len = first;
        for (&end, &(node, is_new)) in zip(extended, &*looked_up) {
            found[found_len] = node.word;
            found_len += usize::from(is_new);
            open[len] = Open { end, children: node.children };
            len += usize::from(!node.children.is_empty());
        }
        if self.trie.gap.width() > 1 {
            len = merge(&mut open[..len], first, &mut self.latest);
        }
        (self.found.len, self.open.len, self.extended.len) = (found_len, len, 0);
    }
}

/// Joins the entries from `first` on that share a node and a position. Returns how many are left.
#[inline(always)]
fn merge(open: &mut [Open], first: usize, latest: &mut [u32]) -> usize {
    let mut len = first;
    for index in first..open.len() {
        let entry = open[index];
        let slot = &mut latest[entry.end.node as usize];
        let place = (*slot as usize).min(len);
        let known = open[place].end;
        let is_known =
            (place < len) & (known.node == entry.end.node) & (known.position == entry.end.position);
        let place = select_unpredictable(is_known, place, len);
        let instances = entry.end.instances + known.instances * f64::from(is_known);
        open[place] = Open { end: End { instances, ..entry.end }, ..entry };
        *slot = place as u32;
        len += usize::from(!is_known);
    }
    len
}
