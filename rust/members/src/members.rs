//! The members, borrowed from a model's arrays.

use std::ops::Range;

use motifier_patterns::{Alphabet, Ragged};
use motifier_runtime::{Result, ensure};

use crate::index::Index;

/// The owner of one residue in this many is tabled, and those of the rest are a few steps on.
const TILE: usize = 64;

/// Sequences end to end. A *group* is the consecutive members that have the same labels.
#[derive(Debug)]
pub struct Members<'a> {
    pub(crate) alphabet: Alphabet,
    pub(crate) index: Index<'a>,
    pub(crate) residues: &'a [u8],
    starts: &'a [u32],
    groups: &'a [u32],
    labels: Ragged<u32>,
    /// Each class with each group that has it, in order.
    by_class: Vec<(u32, u32)>,
    tiles: Vec<u32>,
}

impl<'a> Members<'a> {
    /// `starts` has each member's first residue and then their end, `groups` each member's group,
    /// and `labels` each group's classes.
    pub fn new(
        alphabet: Alphabet,
        residues: &'a [u8],
        starts: &'a [u32],
        groups: &'a [u32],
        labels: Ragged<u32>,
        index: Index<'a>,
    ) -> Result<Self> {
        ensure!(
            starts.len() == groups.len() + 1
                && (starts[0], starts[groups.len()] as usize) == (0, residues.len())
                && starts.is_sorted()
                && groups.is_sorted()
                && groups.last().is_none_or(|&last| (last as usize) < labels.len())
                && !index.offsets.is_empty(),
            "the model's members are damaged"
        );
        let mut tiles = Vec::with_capacity(residues.len().div_ceil(TILE));
        for (member, &end) in (0..).zip(&starts[1..]) {
            tiles.resize((end as usize).div_ceil(TILE), member);
        }
        let mut by_class = Vec::with_capacity(labels.values().len());
        for (group, classes) in (0..).zip(labels.iter()) {
            by_class.extend(classes.iter().map(|&class| (class, group)));
        }
        by_class.sort_unstable();
        Ok(Self { alphabet, index, residues, starts, groups, labels, by_class, tiles })
    }

    pub(crate) fn len(&self) -> usize {
        self.groups.len()
    }

    pub(crate) fn residues(&self, member: u32) -> &'a [u8] {
        &self.residues[self.start(member) as usize..self.start(member + 1) as usize]
    }

    #[inline(always)]
    pub(crate) fn start(&self, member: u32) -> u32 {
        self.starts[member as usize]
    }

    /// The member that holds a posting.
    #[inline(always)]
    pub(crate) fn owner(&self, posting: u32) -> Option<u32> {
        let mut member = *self.tiles.get(posting as usize / TILE)?;
        while *self.starts.get(member as usize + 1)? <= posting {
            member += 1;
        }
        Some(member)
    }

    pub(crate) fn group(&self, member: u32) -> u32 {
        self.groups[member as usize]
    }

    pub(crate) fn labels(&self, member: u32) -> &[u32] {
        &self.labels[self.group(member) as usize]
    }

    /// The members of each group that has a class.
    pub(crate) fn of_class(&self, class: u32) -> impl Iterator<Item = Range<u32>> {
        let first = |group| self.groups.partition_point(|&own| own < group) as u32;
        let from = self.by_class.partition_point(|&(own, _)| own < class);
        let groups = self.by_class[from..].iter().take_while(move |&&(own, _)| own == class);
        groups.map(move |&(_, group)| first(group)..first(group + 1))
    }
}
