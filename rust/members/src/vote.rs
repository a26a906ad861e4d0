//! Counts the words that a query shares with each member.
//!
//! The rarest words tell the nearest members from the rest, and cost the least, so the commonest
//! are left out. A word votes only on a diagonal that another word has hit, which chance seldom does.

use std::iter::successors;
use std::ops::Range;

use motifier_patterns::Alphabet;

use crate::Members;
use crate::index::preload;

/// The postings that each word of the query may bring on average, of proteins and of nucleotides.
/// More rank the members of a large family better, and cost time.
const POSTINGS_PER_WORD: [usize; 2] = [12, 32];

/// However common its words, each stretch of this many keeps its rarest, to guide the alignment.
const STRETCH: usize = 48;

/// A longer query has its words thinned to this many, which bounds the memory.
const MAX_WORDS: usize = 1 << 18;

/// No query is thinned to fewer than these.
const MIN_WORDS: usize = 48;

/// Words on the same 2⁵ diagonals support each other.
const DIAGONAL_BITS: u32 = 5;

/// A word of the query that a member shares.
#[derive(Debug, Clone, Copy)]
pub struct Anchor {
    pub position: u32,
    /// The position less that in the member.
    pub diagonal: i32,
}

#[derive(Debug, Clone)]
struct Word {
    position: u32,
    postings: Range<u32>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    votes: u32,
    /// The member's latest entry in `Votes::anchors`.
    latest: u32,
}

/// The outcome of one query's vote, and the working space for the next.
#[derive(Debug, Default)]
pub struct Votes {
    words: Vec<Word>,
    sizes: Vec<u32>,
    /// The position and posting of every shared word.
    hits: Vec<(u32, u32)>,
    diagonals: Vec<u32>,
    tallies: Vec<Tally>,
    voted: Vec<u32>,
    /// Each anchor, and the previous entry of its member.
    anchors: Vec<(Anchor, Option<u32>)>,
}

impl Votes {
    /// Only one in `thinning` of the words votes, if that leaves enough.
    pub fn count(&mut self, members: &Members, query: &[u8], thinning: usize) {
        self.clear(members);
        let thinning = thinning.min(query.len() / MIN_WORDS);
        self.choose_words(members, query, thinning.max(query.len().div_ceil(MAX_WORDS)).max(1));
        preload(members.index.postings, &self.words, |word| word.postings.start as usize);
        for Word { position, postings } in &self.words {
            let postings =
                members.index.postings.get(postings.start as usize..postings.end as usize);
            self.hits.extend(postings.unwrap_or_default().iter().map(|&at| (*position, at)));
        }

        let slots = (2 * self.hits.len()).next_power_of_two().max(2);
        self.diagonals.clear();
        self.diagonals.resize(slots, u32::MAX);
        for hit in 0..self.hits.len() {
            let (position, posting) = self.hits[hit];
            let diagonal = posting.wrapping_sub(position) >> DIAGONAL_BITS;
            let slot = diagonal.wrapping_mul(0x9e37_79b9) >> (32 - slots.ilog2());
            if std::mem::replace(&mut self.diagonals[slot as usize], diagonal) == diagonal
                && let Some(member) = members.owner(posting)
            {
                self.add(member, Anchor::new(members, member, position, posting), 1);
            }
        }
    }

    pub fn clear(&mut self, members: &Members) {
        self.tallies.resize(members.len(), Tally::default());
        self.voted.drain(..).for_each(|member| self.tallies[member as usize].votes = 0);
        self.hits.clear();
        self.anchors.clear();
    }

    /// Gives a member some `votes`, and at least one.
    #[inline(always)]
    pub fn add(&mut self, member: u32, anchor: Anchor, votes: u32) {
        let tally = &mut self.tallies[member as usize];
        let previous = (tally.votes > 0).then_some(tally.latest);
        if previous.is_none() {
            self.voted.push(member);
        }
        *tally = Tally { votes: tally.votes + votes, latest: self.anchors.len() as u32 };
        self.anchors.push((anchor, previous));
    }

    fn choose_words(&mut self, members: &Members, query: &[u8], thinning: usize) {
        let offsets = members.index.offsets;
        let sampled = (offsets.len() - 1) / thinning;
        // Buckets are listed first and read after, so that their cache misses overlap.
        self.words.clear();
        members.index.seed.words(query, |position, bucket| {
            if bucket < sampled {
                self.words.push(Word { position: position as u32, postings: bucket as u32..0 });
            }
        });
        for Word { postings, .. } in &mut self.words {
            *postings = offsets[postings.start as usize]..offsets[postings.start as usize + 1];
        }
        let budget =
            POSTINGS_PER_WORD[usize::from(members.alphabet == Alphabet::Dna)] * self.words.len();
        self.words.retain(|word| !word.postings.is_empty());
        if self.words.iter().map(|word| word.postings.len()).sum::<usize>() <= budget {
            return;
        }

        self.sizes.clear();
        self.sizes.extend(self.words.iter().map(|word| word.postings.len() as u32));
        self.sizes.sort_unstable();
        let mut total = 0;
        let too_common = self.sizes.iter().enumerate().find(|&(rank, &size)| {
            total += size as usize;
            // Where every word is common, as in a family of near copies, a few must still vote.
            total > budget && rank >= STRETCH / 8
        });
        let Some((_, &too_common)) = too_common else { return };
        for stretch in self.words.chunks_mut(STRETCH) {
            stretch.sort_unstable_by_key(|word| (word.postings.len(), word.position));
            let common =
                stretch[1..].iter_mut().filter(|w| w.postings.len() >= too_common as usize);
            common.for_each(|word| word.postings = 0..0);
        }
    }

    /// Each member that has votes, and their number.
    pub fn members(&self) -> impl Iterator<Item = (u32, u32)> {
        self.voted.iter().map(|&member| (member, self.tallies[member as usize].votes))
    }

    pub fn of(&self, member: u32) -> u32 {
        self.tallies[member as usize].votes
    }

    /// The words that voted for a member.
    pub fn anchors(&self, member: u32) -> impl Iterator<Item = Anchor> {
        let Tally { votes, latest } = self.tallies[member as usize];
        let entry = |number: Option<u32>| number.map(|number| self.anchors[number as usize]);
        let entries = successors(entry((votes > 0).then_some(latest)), move |own| entry(own.1));
        entries.map(|(anchor, _)| anchor)
    }

    /// Every word that some consecutive members share, even one that stands alone.
    pub fn lone_anchors(
        &self,
        members: &Members,
        among: Range<u32>,
    ) -> impl Iterator<Item = (u32, Anchor)> {
        let postings = members.start(among.start)..members.start(among.end);
        self.hits.iter().filter(move |hit| postings.contains(&hit.1)).filter_map(
            |&(position, at)| {
                members.owner(at).map(|member| (member, Anchor::new(members, member, position, at)))
            },
        )
    }
}

impl Anchor {
    #[inline(always)]
    fn new(members: &Members, member: u32, position: u32, posting: u32) -> Self {
        Self { position, diagonal: position.wrapping_sub(posting - members.start(member)) as i32 }
    }
}
