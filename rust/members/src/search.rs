//! One query's way to the members: its strands, their votes, and its alignment to any member.

use std::cmp::Reverse;

use motifier_patterns::Alphabet;
use motifier_patterns::strands::reverse_complement;

use crate::align::QueryScores;
use crate::pair::{Pair, Pairer};
use crate::scoring::Scoring;
use crate::screen::{Effort, Screen};
use crate::vote::{Anchor, Votes};
use crate::{Likeness, Members, composition, repeats};

/// A member with less than one in this many of the leader's votes is not worth aligning.
const VOTE_RATIO: u32 = 8;

/// Overlapping words often give this many votes by chance.
pub const CHANCE_VOTES: u32 = 2;

/// The diagonals aligned on each side of the shared words, for proteins and for nucleotides. More
/// bridge longer gaps between the words, and cost time.
const MARGINS: [usize; 2] = [12, 8];

/// The diagonals aligned on each side where there is little or nothing to go by.
const BLIND_MARGIN: usize = 32;

/// A member on one strand of the query.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub member: u32,
    pub strand: usize,
}

#[derive(Debug, Default)]
struct Strand {
    residues: Vec<u8>,
    votes: Votes,
    scores: QueryScores,
    is_scored: bool,
}

/// One thread's working space.
#[derive(Debug)]
pub struct Searcher<'a> {
    pub members: &'a Members<'a>,
    strands: Vec<Strand>,
    /// Whether the first strand is the reverse of the query as it was given.
    is_flipped: bool,
    thinning: usize,
    screen: Option<Screen>,
    pairer: Pairer,
    anchors: Vec<Anchor>,
}

impl<'a> Searcher<'a> {
    pub fn new(members: &'a Members<'a>, both_strands: bool) -> Self {
        let count = if both_strands && members.alphabet == Alphabet::Dna { 2 } else { 1 };
        let strands = (0..count).map(|_| Strand::default()).collect();
        Self {
            members,
            strands,
            is_flipped: false,
            thinning: 1,
            screen: None,
            pairer: Pairer::default(),
            anchors: Vec::new(),
        }
    }

    /// One that votes with a sample of a query's words, which is enough to find a close member.
    pub fn thinned(self, thinning: usize) -> Self {
        Self { thinning, ..self }
    }

    /// Takes a new query, and lists the `visible` members that it votes for, most votes first.
    pub fn vote(&mut self, query: &[u8], visible: impl Fn(u32) -> bool) -> Vec<Target> {
        self.take(query);
        for Strand { residues, votes, .. } in &mut self.strands {
            votes.count(self.members, residues, self.thinning);
        }
        self.ranked(visible)
    }

    /// Like [`vote`](Self::vote), by the [screen](crate::screen) for short queries.
    pub fn screen(
        &mut self,
        query: &[u8],
        effort: Effort,
        visible: impl Fn(u32) -> bool,
    ) -> Vec<Target> {
        self.take(query);
        let screen = self.screen.get_or_insert_with(|| Screen::new(self.members));
        for Strand { residues, votes, .. } in &mut self.strands {
            screen.count(self.members, residues, effort, votes);
        }
        self.ranked(visible)
    }

    fn take(&mut self, query: &[u8]) {
        self.strands.iter_mut().for_each(|strand| strand.is_scored = false);
        match &mut self.strands[..] {
            [first, second] => {
                // The strand that sorts first comes first, so either strand gets the same result.
                complement(query, &mut second.residues);
                self.is_flipped = *second.residues < *query;
                let bases = if self.is_flipped { &second.residues } else { query };
                repeats::mask(bases, &mut first.residues);
                complement(&first.residues, &mut second.residues);
            }
            [only, ..] if self.members.alphabet == Alphabet::Dna => {
                repeats::mask(query, &mut only.residues);
            }
            strands => query.clone_into(&mut strands[0].residues),
        }
    }

    /// The `visible` members that the query has voted for, most votes first.
    pub fn ranked(&self, visible: impl Fn(u32) -> bool) -> Vec<Target> {
        // A protein's second domain may have few votes beside its first.
        let enough = if self.members.alphabet == Alphabet::Dna { u32::MAX } else { CHANCE_VOTES };
        let (mut voted, mut least) = (Vec::new(), 0);
        for (strand, Strand { votes, .. }) in self.strands.iter().enumerate() {
            for (member, votes) in votes.members() {
                if votes > least && visible(member) {
                    least = least.max((votes / VOTE_RATIO).min(enough));
                    voted.push((Reverse(votes), Target { member, strand }));
                }
            }
        }
        voted.retain(|(votes, _)| votes.0 > least);
        voted.sort_unstable();
        voted.into_iter().map(|(_, target)| target).collect()
    }

    pub fn votes(&self, target: Target) -> u32 {
        self.strands[target.strand].votes.of(target.member)
    }

    /// Whether most of the words that voted for a member lie outside the part that is `aligned`.
    pub fn is_elsewhere(&self, target: Target, aligned: Likeness) -> bool {
        let Strand { residues, votes, .. } = &self.strands[target.strand];
        let outside = votes.anchors(target.member).filter(|anchor| {
            let mirrored = residues.len() as u32 - 1 - anchor.position;
            let position = if self.is_reverse(target) { mirrored } else { anchor.position };
            !(aligned.start..aligned.end).contains(&position)
        });
        2 * outside.count() > votes.anchors(target.member).count()
    }

    /// Aligns a member around the words that voted for it.
    pub fn align(&mut self, target: Target) -> Option<Pair> {
        self.anchors.clear();
        self.anchors.extend(self.strands[target.strand].votes.anchors(target.member));
        self.align_anchors(target, MARGINS[usize::from(self.members.alphabet == Alphabet::Dna)])
    }

    /// Aligns up to `count` of a class's `visible` members, however few words they share.
    pub fn align_class(
        &mut self,
        class: u32,
        count: usize,
        visible: impl Fn(u32) -> bool,
    ) -> Vec<(Target, Pair)> {
        let members = self.members;
        let mut lone = Vec::new();
        for group in members.of_class(class) {
            for (strand, Strand { votes, .. }) in self.strands.iter().enumerate() {
                let anchors = votes.lone_anchors(members, group.clone());
                lone.extend(anchors.map(|(member, anchor)| (Target { member, strand }, anchor)));
            }
        }
        lone.retain(|(target, _)| visible(target.member));
        if lone.is_empty() {
            // All that is left is to lay the middle of a member on that of the query.
            let length = self.strands[0].residues.len() as i64;
            for member in members.of_class(class).flatten().filter(|&m| visible(m)).take(count) {
                let diagonal = ((length - members.residues(member).len() as i64) / 2) as i32;
                let anchor = Anchor { position: (length / 2) as u32, diagonal };
                lone.extend(
                    (0..self.strands.len()).map(|strand| (Target { member, strand }, anchor)),
                );
            }
        }
        lone.sort_by_key(|&(target, _)| target);
        let mut targets: Vec<_> = lone.chunk_by(|a, b| a.0 == b.0).collect();
        targets.sort_by_key(|anchors| Reverse(anchors.len()));
        let pairs = targets.into_iter().take(count).filter_map(|anchors| {
            self.anchors.clear();
            self.anchors.extend(anchors.iter().map(|&(_, anchor)| anchor));
            Some((anchors[0].0, self.align_anchors(anchors[0].0, BLIND_MARGIN)?))
        });
        pairs.collect()
    }

    fn align_anchors(&mut self, target: Target, margin: usize) -> Option<Pair> {
        let alphabet = self.members.alphabet;
        let member = self.members.residues(target.member);
        let Strand { residues, scores, is_scored, .. } = &mut self.strands[target.strand];
        if residues.is_empty() {
            return None;
        }
        if !std::mem::replace(is_scored, true) {
            scores.set(residues, alphabet);
        }
        let mut pair =
            self.pairer.pair((residues, scores), member, &mut self.anchors, margin, alphabet)?;
        if target.strand == 1 {
            // Piles lie along the first strand.
            pair.first = residues.len() - pair.first - pair.columns.len();
            pair.columns.reverse();
        }
        if self.is_reverse(target) {
            let length = self.strands[0].residues.len() as u32;
            let likeness = &mut pair.likeness;
            (likeness.start, likeness.end) = (length - likeness.end, length - likeness.start);
        }
        Some(pair)
    }

    /// The bits of a member's alignment that the compositions of the two explain.
    pub fn null2(&self, target: Target, pair: &Pair) -> f32 {
        let query = &self.strands[target.strand].residues;
        let scoring = Scoring::of(self.members.alphabet);
        let pairs = pair.residues(query, self.members.residues(target.member));
        scoring.bits_per_unit * composition::null2(pairs, scoring)
    }

    /// Whether a member lies on the other strand of the query as it was given.
    pub fn is_reverse(&self, target: Target) -> bool {
        self.is_flipped != (target.strand == 1)
    }

    /// A position of the first strand, on the query as it was given.
    pub fn as_given(&self, position: usize) -> usize {
        if self.is_flipped { self.strands[0].residues.len() - 1 - position } else { position }
    }

    /// Whether the query, on the target's strand, is the member itself.
    pub fn is_copy(&self, query: &[u8], target: Target) -> bool {
        let member = self.members.residues(target.member);
        match self.is_reverse(target) {
            true => reverse_complement(query).eq(member.iter().copied()),
            false => query == member,
        }
    }
}

pub fn complement(bases: &[u8], other: &mut Vec<u8>) {
    other.clear();
    other.extend(reverse_complement(bases));
}
