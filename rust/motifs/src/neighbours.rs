//! Guesses which members of a class are related, from the words that they share.
//!
//! This keeps training near linear when a class is a mixture of many unrelated groups.

use motifier_patterns::{Alphabet, Ragged};
use motifier_runtime::{Job, Result};

use crate::seed::{NO_WORD, SpacedSeed};

/// A word is looked up in at most this many members.
const MAX_HOLDERS: usize = 256;

#[derive(Debug)]
pub struct Neighbours {
    /// Each member's words, as buckets.
    words: Ragged<u32>,
    /// For each bucket, the members that hold it.
    holders: Ragged<u32>,
    shared: Vec<u32>,
}

impl Neighbours {
    pub fn new(members: &[&[u8]], alphabet: Alphabet, job: &Job) -> Result<Self> {
        let seed = match alphabet {
            Alphabet::Protein => {
                SpacedSeed::new(alphabet, "A C DN EQ FY G H IV KR LM P ST W", "110111")
            }
            Alphabet::Dna => SpacedSeed::new(alphabet, "A C G T", "111011011011"),
        };
        let seed = seed.expect("the seeds are valid");
        let bits = seed.bucket_bits(members.iter().map(|member| member.len()).sum());
        let (mut words, mut owners) = (Ragged::default(), Vec::new());
        let mut keys = Vec::new();
        let mut groups = Vec::new();
        let mut latest = vec![u32::MAX; 1 << bits];
        for (member, residues) in (0..).zip(members) {
            job.check()?;
            seed.words(residues, &mut groups, &mut keys);
            keys.retain_mut(|key| {
                let known = *key != NO_WORD;
                *key = seed.bucket(*key, bits);
                known && std::mem::replace(&mut latest[*key as usize], member) != member
            });
            words.push(&keys);
            owners.resize(words.values().len(), member);
        }
        let holders = Ragged::group(words.values(), 1 << bits).map(|entry| owners[entry as usize]);
        Ok(Self { words, holders, shared: vec![0; members.len()] })
    }

    /// How many words a member shares with the others, on average over its own.
    pub fn centrality(&self, member: usize) -> f32 {
        let words = &self.words[member];
        let holders = words.iter().map(|&word| self.holders[word as usize].len().min(MAX_HOLDERS));
        holders.sum::<usize>() as f32 / (words.len() + 1) as f32
    }

    /// The members that are still `free` and share a word with `member`, nearest first.
    pub fn nearest(&mut self, member: usize, free: &[bool]) -> Vec<usize> {
        let mut found = Vec::new();
        for &word in &self.words[member] {
            for &other in self.holders[word as usize].iter().take(MAX_HOLDERS) {
                let other = other as usize;
                found.extend((free[other] && self.shared[other] == 0).then_some(other));
                self.shared[other] += u32::from(free[other]);
            }
        }
        let nearness =
            |other: usize| self.shared[other] as f32 / (self.words[other].len() as f32).sqrt();
        let mut ranked: Vec<_> =
            found.iter().map(|&other| (!nearness(other).to_bits(), other)).collect();
        ranked.sort_unstable();
        found.into_iter().for_each(|other| self.shared[other] = 0);
        ranked.into_iter().map(|(_, other)| other).collect()
    }
}
