//! Counts the instances of many patterns in one pass over a sequence.
//!
//! Each position keeps the prefixes whose instances end there, with their counts. A residue extends
//! those of the positions that may precede it. Equal prefixes merge, so the cost is polynomial in
//! the gap's width, and only a gap's worth of positions is held at a time.

use std::collections::VecDeque;

use motifier_runtime::vectorized;
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::alphabet::UNKNOWN;
use crate::gap::{Gap, Tuples};
use crate::ragged::Ragged;

#[derive(Debug, Clone, Copy, Default)]
struct Node {
    /// The letters that have a child, as bits. Children are neighbours, in that order.
    letters: u32,
    first_child: u32,
    length: u32,
}

/// A list of patterns, with one node for each distinct prefix.
#[derive(Debug)]
pub struct Trie {
    gap: Gap,
    nodes: Vec<Node>,
    node_of: Vec<u32>,
    patterns_at: Ragged<u32>,
}

impl Trie {
    /// Indexes `patterns`, which may repeat.
    pub fn new(patterns: &Ragged<u8>, gap: Gap) -> Result<Self> {
        ensure!(
            patterns.values().len() < u32::MAX as usize,
            "there are too many patterns to index"
        );
        ensure!(
            patterns.iter().all(|p| !p.is_empty() && p.iter().all(|&code| code < UNKNOWN)),
            "a pattern needs at least one letter, and only letters of the alphabet"
        );
        let mut order: Vec<u32> = (0..patterns.len() as u32).collect();
        order.par_sort_by_key(|&pattern| &patterns[pattern as usize]);

        let (mut nodes, mut node_of) = (vec![Node::default()], vec![0; patterns.len()]);
        let mut pending = VecDeque::from([&order[..]]);
        let mut index = 0;
        while let Some(below) = pending.pop_front() {
            let length = nodes[index].length;
            let next = |pattern: &u32| patterns[*pattern as usize].get(length as usize);
            nodes[index].first_child = nodes.len() as u32;
            for group in below.chunk_by(|a, b| next(a) == next(b)) {
                if let Some(letter) = next(&group[0]) {
                    nodes[index].letters |= 1 << letter;
                    nodes.push(Node { length: length + 1, ..Node::default() });
                    pending.push_back(group);
                } else {
                    group.iter().for_each(|&pattern| node_of[pattern as usize] = index as u32);
                }
            }
            index += 1;
        }
        let patterns_at = Ragged::group(&node_of, nodes.len());
        Ok(Self { gap, nodes, node_of, patterns_at })
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The node of each pattern. Nodes are numbered by length, then alphabetically.
    pub fn node_of(&self) -> &[u32] {
        &self.node_of
    }

    /// The patterns that a node spells, in order.
    pub fn patterns_at(&self, node: u32) -> &[u32] {
        &self.patterns_at[node as usize]
    }

    /// What a [`Scanner`] needs to give densities in these sequences.
    pub fn tuples(&self, sequences: &Ragged<u8>) -> Result<Tuples> {
        Tuples::new(self.gap, self.nodes[self.nodes.len() - 1].length as usize, sequences.longest())
    }

    /// A scanner that reports the nodes whose density is at least `min_density`.
    pub fn scanner<'a>(&'a self, tuples: &'a Tuples, min_density: f64) -> Scanner<'a> {
        Scanner {
            trie: self,
            tuples,
            min_density,
            hits: Vec::new(),
            hit_of: vec![0; self.nodes.len()],
            prefixes: Vec::new(),
            starts: VecDeque::new(),
        }
    }
}

/// A node that a sequence holds.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub node: u32,
    pub instances: f64,
    pub density: f64,
    /// The number of its latest prefix, counted from 1 over the whole sequence.
    prefix: usize,
}

/// The instances of a node that end at one position.
#[derive(Debug, Clone, Copy)]
struct Prefix {
    letters: u32,
    first_child: u32,
    instances: f64,
}

/// One thread's working space for scanning sequences.
#[derive(Debug)]
pub struct Scanner<'a> {
    trie: &'a Trie,
    tuples: &'a Tuples,
    min_density: f64,
    hits: Vec<Hit>,
    /// For each node, 1 + its index in `hits`, or 0.
    hit_of: Vec<u32>,
    prefixes: Vec<Prefix>,
    /// For each position still in reach, the number of prefixes before its own.
    starts: VecDeque<usize>,
}

impl Scanner<'_> {
    /// The nodes that `sequence` supports, in no particular order.
    pub fn scan(&mut self, sequence: &[u8], job: &Job) -> Result<&[Hit]> {
        vectorized!(self.count(sequence, job))?;
        self.hits.retain_mut(|hit| {
            self.hit_of[hit.node as usize] = 0;
            let length = self.trie.nodes[hit.node as usize].length as usize;
            hit.density = hit.instances / self.tuples.count(sequence.len(), length);
            hit.density >= self.min_density
        });
        Ok(&self.hits)
    }

    /// Appends the patterns that `sequence` supports, in order.
    pub fn matches(&mut self, sequence: &[u8], found: &mut Vec<u32>, job: &Job) -> Result<()> {
        let (trie, start) = (self.trie, found.len());
        found.extend(self.scan(sequence, job)?.iter().flat_map(|hit| trie.patterns_at(hit.node)));
        found[start..].sort_unstable();
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, sequence: &[u8], job: &Job) -> Result<()> {
        let Self { trie, hits, hit_of, prefixes, starts, .. } = self;
        hits.clear();
        prefixes.clear();
        starts.clear();
        let Node { letters, first_child, .. } = trie.nodes[0];
        let empty = Prefix { letters, first_child, instances: 1.0 };
        let mut dropped = 0;
        for (position, &letter) in sequence.iter().enumerate() {
            job.check()?;
            let window = trie.gap.before(position);
            starts.push_back(dropped + prefixes.len());
            if starts.len() > position - window.start + 1 {
                starts.pop_front();
            }
            if starts[0] - dropped > 1024 + prefixes.len() / 2 {
                prefixes.drain(..starts[0] - dropped);
                dropped = starts[0];
            }
            let (parents, here) = (starts[0]..starts[window.len()], dropped + prefixes.len());
            for number in parents.start..=parents.end {
                let parent = if number < parents.end { prefixes[number - dropped] } else { empty };
                if parent.letters >> letter & 1 == 0 {
                    continue;
                }
                let node = parent.first_child + (parent.letters & ((1 << letter) - 1)).count_ones();
                let slot = &mut hit_of[node as usize];
                if *slot == 0 {
                    hits.push(Hit { node, instances: 0.0, density: 0.0, prefix: 0 });
                    *slot = hits.len() as u32;
                }
                let hit = &mut hits[*slot as usize - 1];
                hit.instances += parent.instances;
                let Node { letters, first_child, .. } = trie.nodes[node as usize];
                if hit.prefix > here {
                    prefixes[hit.prefix - dropped - 1].instances += parent.instances;
                } else if letters != 0 {
                    prefixes.push(Prefix { letters, first_child, instances: parent.instances });
                    hit.prefix = dropped + prefixes.len();
                }
            }
        }
        Ok(())
    }
}
