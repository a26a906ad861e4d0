//! Finds the members that a short query is like, without asking for two words on one diagonal.
//!
//! Every word that the query shares with a member is tried: a count of the identical residues around
//! it, and if they are many, the best ungapped alignment on its diagonal. A query that finds nothing
//! sure goes on to the words that differ from its own by one likely substitution.

use crate::Members;
use crate::index::{Substitutes, preload};
use crate::scoring::Scoring;
use crate::vote::{Anchor, Votes};

/// The residues around a word that are compared, and how many of them must be identical. Fewer
/// find remoter members, and cost time.
const WINDOW: usize = 32;
const IDENTITIES: u8 = 10;

/// The most places of one word that are tried. A commoner word is of a large family, or a repeat.
const PLACES: usize = 32;

/// A first look takes one in this many of the words, which still finds a close member.
const SAMPLING: usize = 4;

/// A diagonal gives its member a vote for each bit beyond what most give by chance.
const CHANCE_BITS: f32 = 17.0;

/// The diagonals that are remembered, so that the next word on one does not score it again.
const REMEMBERED: usize = 256;

/// The words of a query, in the order in which they are tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Words {
    Sampled,
    Exact,
    /// With one residue replaced by another that scores above 0 against it.
    Similar,
}

impl Words {
    pub const ALL: [Self; 3] = [Self::Sampled, Self::Exact, Self::Similar];
}

/// How hard a query is screened.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// The last that are tried. A sample that gives `least_bits` is followed by the rest in any case.
    pub words: Words,
    /// A query with no diagonal of so many bits has no votes.
    pub least_bits: f32,
    /// One that has a diagonal of so many needs no inexact words.
    pub sure_bits: f32,
}

/// One thread's working space. Each step is a loop of its own, so that its cache misses overlap.
#[derive(Debug)]
pub struct Screen {
    substitutes: Substitutes,
    padded: Vec<u8>,
    /// Each word's position, and the start and end of its postings.
    words: Vec<[u32; 3]>,
    /// The start of each window in the query, and among the members' residues.
    windows: Vec<[u32; 2]>,
    identities: Vec<u8>,
    scored: [Option<u32>; REMEMBERED],
    /// The bits of each diagonal that is beyond chance, with its member.
    found: Vec<(f32, u32, Anchor)>,
}

impl Screen {
    pub fn new(members: &Members) -> Self {
        let seed = &members.index.seed;
        let scoring = Scoring::of(members.alphabet);
        Self {
            substitutes: seed.substitutes(scoring),
            padded: Vec::new(),
            words: Vec::new(),
            windows: Vec::new(),
            identities: Vec::new(),
            scored: [None; REMEMBERED],
            found: Vec::new(),
        }
    }

    /// Replaces the `votes` by those of a query's ungapped alignments.
    pub fn count(&mut self, members: &Members, query: &[u8], effort: Effort, votes: &mut Votes) {
        query.clone_into(&mut self.padded);
        self.padded.resize(query.len().max(WINDOW), u8::MAX);
        self.scored.fill(None);
        self.found.clear();
        let mut best = 0.0;
        for words in Words::ALL {
            let is_due = match words {
                Words::Sampled => effort.words == words,
                Words::Exact => effort.words >= words || best >= effort.least_bits,
                Words::Similar => effort.words == words && best < effort.sure_bits,
            };
            if is_due {
                self.list_words(members, query, words);
                self.list_windows(members, query.len());
                self.extend(members, query);
                best = self.found.iter().map(|found| found.0).fold(0.0, f32::max);
            }
        }
        votes.clear(members);
        if best >= effort.least_bits {
            self.found.sort_unstable_by_key(|&(_, member, anchor)| (member, anchor.diagonal));
            self.found.dedup_by_key(|&mut (_, member, anchor)| (member, anchor.diagonal));
            for &(bits, member, anchor) in &self.found {
                votes.add(member, anchor, (bits - CHANCE_BITS).ceil() as u32);
            }
        }
    }

    fn list_words(&mut self, members: &Members, query: &[u8], words: Words) {
        let index = &members.index;
        self.words.clear();
        // Half of a large index's words are not listed, so a branch on that could not be foreseen.
        let list = |position: usize, bucket: usize| {
            self.words.push([position as u32, bucket as u32, 0]);
            self.words.truncate(self.words.len() - usize::from(bucket + 1 >= index.offsets.len()));
        };
        match words {
            Words::Sampled | Words::Exact => index.seed.words(query, list),
            Words::Similar => index.seed.neighbours(query, &self.substitutes, list),
        }
        if words == Words::Sampled {
            let count = self.words.len().div_ceil(SAMPLING);
            (0..count).for_each(|word| self.words[word] = self.words[word * SAMPLING]);
            self.words.truncate(count);
        }
        for [_, start, end] in &mut self.words {
            (*start, *end) = (index.offsets[*start as usize], index.offsets[*start as usize + 1]);
        }
    }

    fn list_windows(&mut self, members: &Members, length: usize) {
        let postings = members.index.postings;
        preload(postings, &self.words, |word| word[1] as usize);

        self.windows.clear();
        let last = length.saturating_sub(WINDOW) as u32;
        for &[position, start, end] in &self.words {
            let own = position.saturating_sub(WINDOW as u32 / 3).min(last);
            let places = postings.get(start as usize..end as usize).unwrap_or_default();
            self.windows.extend(places.iter().take(PLACES).map(|&place| {
                let before = place.min(position - own);
                [position - before, place - before]
            }));
        }
    }

    /// Scores the diagonal of each window that has enough identities.
    fn extend(&mut self, members: &Members, query: &[u8]) {
        for end in [0, WINDOW - 1] {
            preload(members.residues, &self.windows, |window| window[1] as usize + end);
        }
        self.identities.resize(self.windows.len(), 0);
        for (identities, &[own, other]) in self.identities.iter_mut().zip(&self.windows) {
            let own = self.padded[own as usize..].first_chunk();
            let other = members.residues.get(other as usize..).and_then(<[u8]>::first_chunk);
            *identities = own.zip(other).map_or(IDENTITIES, |(own, other)| identical(own, other));
        }

        let scoring = Scoring::of(members.alphabet);
        for (&identities, &[own, other]) in self.identities.iter().zip(&self.windows) {
            if identities < IDENTITIES {
                continue;
            }
            let diagonal = other.wrapping_sub(own);
            if self.scored[diagonal as usize % REMEMBERED].replace(diagonal) == Some(diagonal) {
                continue;
            }
            // A window may reach into the member before or after.
            let middle = other.saturating_add(WINDOW.min(query.len()) as u32 / 2);
            let Some(member) = members.owner(middle) else { continue };
            let diagonal = (members.start(member).wrapping_sub(diagonal)) as i32;
            let [own, other] = [diagonal, -diagonal].map(|start| start.max(0) as usize);
            let facing = members.residues(member).get(other..).unwrap_or_default();
            let pairs = query.get(own..).unwrap_or_default().iter().zip(facing);
            let (_, score) = pairs.fold((0, 0), |(run, best), (&a, &b)| {
                let run = (run + i32::from(scoring.pair(a, b))).max(0);
                (run, run.max(best))
            });
            let bits = scoring.bits(score as f32);
            if bits > CHANCE_BITS {
                self.found.push((bits, member, Anchor { position: own as u32, diagonal }));
            }
        }
    }
}

#[inline(always)]
fn identical(a: &[u8; WINDOW], b: &[u8; WINDOW]) -> u8 {
    let mut count = 0;
    for at in 0..WINDOW {
        count += u8::from(a[at] == b[at]);
    }
    count
}
