//! A list of patterns as a tree of their prefixes, which a [`Scanner`](crate::scanner) walks.

use std::ops::Range;

use motifier_runtime::{Job, Result, ensure};

use crate::alphabet::UNKNOWN;
use crate::gap::{Gap, Tuples};
use crate::ragged::Ragged;

/// The children of a node. They are neighbours, in the order of their letters.
#[derive(Debug, Clone, Copy, Default)]
pub struct Children {
    /// The letters that have a child, as bits.
    letters: u32,
    first: u32,
}

impl Children {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.letters == 0
    }

    #[inline(always)]
    pub fn has(self, letter: u8) -> bool {
        self.letters >> letter & 1 == 1
    }

    /// The child for a letter that has one.
    #[inline(always)]
    pub fn node(self, letter: u8) -> u32 {
        self.first + (self.letters & ((1 << letter) - 1)).count_ones()
    }

    fn nodes(self) -> Range<u32> {
        self.first..self.first + self.letters.count_ones()
    }
}

/// A distinct prefix.
#[derive(Debug, Clone, Copy, Default)]
pub struct Node {
    pub children: Children,
    /// The word that it spells, or [`NO_WORD`].
    pub word: u32,
}

/// Stands for the word of a prefix that is not itself in the list.
pub const NO_WORD: u32 = 0;

/// Patterns that may repeat. The distinct ones are *words*, numbered alphabetically from 1.
#[derive(Debug)]
pub struct Trie {
    pub gap: Gap,
    /// The letters in the longest pattern.
    pub depth: usize,
    /// The empty prefix, and then the others by length.
    pub nodes: Vec<Node>,
    /// The word of each pattern.
    pub words: Vec<u32>,
    /// The letters in each word.
    pub lengths: Vec<u32>,
    /// The patterns that spell each word, in order.
    pub patterns_of: Ragged<u32>,
}

impl Trie {
    pub fn new(patterns: &Ragged<u8>, gap: Gap, job: &Job) -> Result<Self> {
        ensure!(
            patterns.values().len() < i32::MAX as usize,
            "there are too many patterns to index"
        );
        ensure!(
            patterns.iter().all(|p| !p.is_empty() && p.iter().all(|&code| code < UNKNOWN)),
            "a pattern needs at least one letter, and only letters of the alphabet"
        );
        let (mut nodes, ends) = grow(patterns, job)?;
        let lengths = number_words(&mut nodes, &ends);
        job.check()?;
        let words: Vec<u32> = ends.iter().map(|&node| nodes[node as usize].word).collect();
        let patterns_of = Ragged::group(&words, lengths.len());
        Ok(Self { gap, depth: patterns.longest(), nodes, words, lengths, patterns_of })
    }

    /// The denominators of these patterns' densities in some sequences.
    pub fn tuples(&self, sequences: &Ragged<u8>) -> Result<Tuples> {
        Tuples::new(self.gap, self.depth, sequences.longest())
    }
}

/// Builds the nodes a level at a time, and finds the one at which each pattern ends.
fn grow(patterns: &Ragged<u8>, job: &Job) -> Result<(Vec<Node>, Vec<u32>)> {
    let (mut nodes, mut reached) = (vec![Node::default()], vec![0; patterns.len()]);
    let mut growing: Vec<u32> = (0..patterns.len() as u32).collect();
    let (mut level, mut depth) = (0..1, 0);
    while !growing.is_empty() {
        job.check()?;
        for row in growing.iter().map(|&row| row as usize) {
            nodes[reached[row] as usize].children.letters |= 1 << patterns[row][depth];
        }
        let mut count = level.end as u32;
        for node in &mut nodes[level.clone()] {
            node.children.first = count;
            count = node.children.nodes().end;
        }
        nodes.resize(count as usize, Node::default());
        growing.retain(|&row| {
            let (pattern, node) = (&patterns[row as usize], &mut reached[row as usize]);
            *node = nodes[*node as usize].children.node(pattern[depth]);
            depth + 1 < pattern.len()
        });
        (level, depth) = (level.end..nodes.len(), depth + 1);
    }
    Ok((nodes, reached))
}

/// Numbers the nodes among `ends` in alphabetical order, and returns the length of each word.
fn number_words(nodes: &mut [Node], ends: &[u32]) -> Vec<u32> {
    let mut is_word = vec![false; nodes.len()];
    ends.iter().for_each(|&node| is_word[node as usize] = true);
    let (mut lengths, mut pending) = (vec![0], vec![(0, 0)]);
    while let Some((node, length)) = pending.pop() {
        if is_word[node] {
            nodes[node].word = lengths.len() as u32;
            lengths.push(length);
        }
        pending.extend(nodes[node].children.nodes().rev().map(|n| (n as usize, length + 1)));
    }
    lengths
}
