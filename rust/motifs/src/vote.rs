//! The vote: a query's words raise tallies, one for each band of diagonals in each profile.
//!
//! True matches fall on a few neighbouring diagonals and chance ones on all, so a domain stands out
//! however much unrelated sequence surrounds it, and the vote also says where to align.
//!
//! The tallies of a large model outgrow the cache, so its profiles vote one *cache block* at a time.

use std::iter::repeat_n;
use std::ops::Range;

use motifier_runtime::lanes::{Lanes, with_lanes};
use motifier_runtime::simd::each;
use motifier_runtime::vectorized;
use motifier_runtime::{Job, Result, ensure};

use crate::candidates::{Chance, Counts, PassingBands, TopCandidates};
use crate::hmm::Hmms;
use crate::index::{STRIDE, TALLY_RUN, TALLY_WIDTH, WEIGHT_BITS, tally_starts};
use crate::seed::{NO_WORD, SpacedSeed};

/// Hits are gathered in a buffer of this size, which stays in the nearest cache, and then counted.
const BUFFER: usize = 2048;

/// How many lists ahead the postings are fetched.
const LOOKAHEAD: usize = 16;

/// How many postings ahead a long list is fetched.
const STREAM_AHEAD: u32 = 128;

/// Windows of a long query overlap by this many residues, so that no run of matches is cut in all.
const OVERLAP: usize = 64;

/// An estimate of a query's hits reads this many words, and counts at most so many for each.
const SAMPLED_WORDS: usize = 64;
const SAMPLED_POSTINGS: u32 = 16;

/// The tallies of a cache block, which stay in the second cache.
const CACHE_BLOCK: usize = 1 << 16;

/// The index of one seed, borrowed from a model's arrays; see [`crate::index::Table`].
#[derive(Debug, Clone)]
pub struct Lookup<'a> {
    pub seed: SpacedSeed,
    pub offsets: &'a [u32],
    pub postings: &'a [u32],
    pub chance: &'a [[f32; 2]],
}

/// A place in a profile that the vote favours.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    /// How far the vote exceeds chance, in standard deviations.
    pub z: f32,
    pub profile: u32,
    /// Column minus position.
    pub diagonal: i32,
    pub reverse: bool,
}

impl Candidate {
    /// Whether aligning one of the two makes aligning the other needless.
    pub fn is_near(&self, other: &Self) -> bool {
        (self.profile, self.reverse) == (other.profile, other.reverse)
            && (self.diagonal.abs_diff(other.diagonal) as usize) < TALLY_WIDTH
    }
}

/// Some seeds that vote together.
#[derive(Debug)]
pub struct Prefilter<'a> {
    lookups: Vec<Lookup<'a>>,
    window: usize,
    starts: Vec<usize>,
    owners: Vec<u32>,
    chance: Vec<Chance>,
}

impl<'a> Prefilter<'a> {
    pub fn new(lookups: Vec<Lookup<'a>>, profiles: &Hmms, window: usize) -> Result<Self> {
        let mut chance: Vec<_> = profiles
            .columns
            .iter()
            .map(|&n| Chance { columns: n as f32, mean: 0.0, variance: 0.0 })
            .collect();
        for lookup in &lookups {
            let buckets = lookup.offsets.len().saturating_sub(1);
            ensure!(
                buckets > 1 && buckets.is_power_of_two() && lookup.chance.len() == chance.len(),
                "the model's index is damaged"
            );
            for (Chance { columns, mean, variance }, moments) in
                chance.iter_mut().zip(lookup.chance)
            {
                *mean += moments[0] / *columns;
                *variance += moments[1] / *columns;
            }
        }
        ensure!(!lookups.is_empty(), "the model's index is damaged");
        let starts = tally_starts(profiles, window)?;
        let runs = |(profile, bounds): (u32, &[usize])| {
            repeat_n(profile, (bounds[1] - bounds[0]) / TALLY_RUN)
        };
        let owners = (0..).zip(starts.windows(2)).flat_map(runs).collect();
        Ok(Self { lookups, window, starts, owners, chance })
    }

    /// Cuts the profiles into cache blocks, but not so finely that a usual list has little for each.
    fn cache_blocks(&self, list_length: usize) -> impl Iterator<Item = Range<usize>> {
        let tallies = self.starts[self.chance.len()];
        let count = tallies.div_ceil(CACHE_BLOCK).min(list_length / STRIDE).max(1);
        let first =
            move |block| self.starts.partition_point(|&start| start < tallies * block / count);
        (0..count).map(move |block| first(block)..first(block + 1))
    }

    /// The least diagonal of a profile's tally, when `part` of a sequence has voted.
    fn first_diagonal(&self, tally: usize, part: &Range<usize>) -> i32 {
        ((tally * TALLY_WIDTH) as i64 - (self.window + part.start) as i64) as i32
    }

    /// Roughly how many hits `sequence` would have, from some of its words.
    pub fn sampled_hits(&self, sequence: &[u8], counter: &mut Counter) -> usize {
        let Lookup { seed, offsets, .. } = &self.lookups[0];
        let bits = (offsets.len() - 1).ilog2();
        vectorized!(seed.words(sequence, &mut counter.groups, &mut counter.words));
        let sample = counter
            .words
            .iter()
            .step_by(sequence.len() / SAMPLED_WORDS + 1)
            .filter(|&&word| word != NO_WORD);
        let buckets = sample.map(|&word| seed.bucket(word, bits) as usize);
        buckets
            .map(|bucket| {
                offsets[bucket + 1].saturating_sub(offsets[bucket]).min(SAMPLED_POSTINGS) as usize
            })
            .sum()
    }
}

/// The postings of one of a query's words that have yet to vote.
#[derive(Debug, Clone, Copy, Default)]
struct List {
    start: u32,
    end: u32,
    position: u32,
}

/// One thread's working space for voting.
#[derive(Debug, Default)]
pub struct Counter {
    groups: Vec<u32>,
    words: Vec<u32>,
    /// For each seed, its lists.
    lists: Vec<Vec<List>>,
    hits: Vec<u32>,
    /// The tallies of the block that is voting.
    tallies: Vec<i16>,
    top: TopCandidates,
    above: PassingBands,
}

impl Counter {
    /// Appends the `count` best profiles of each window of `sequence`, each at its best place.
    pub fn best_bands(
        &mut self,
        prefilter: &Prefilter,
        sequence: &[u8],
        count: usize,
        candidates: &mut Vec<Candidate>,
        job: &Job,
    ) -> Result<()> {
        let mut top = std::mem::take(&mut self.top);
        for part in windows(sequence.len(), prefilter.window, prefilter.window / 4) {
            job.check()?;
            top.restart(count);
            self.vote(prefilter, &sequence[part.clone()], |counts| {
                with_lanes!(|simd| top.add(simd, counts))
            });
            candidates.extend(top.sorted().map(|(z, profile, tally)| {
                let diagonal = prefilter.first_diagonal(tally, &part) + TALLY_WIDTH as i32;
                Candidate { z, profile, diagonal, reverse: false }
            }));
        }
        self.top = top;
        Ok(())
    }

    /// Shows `visit` the profile and the first diagonal of every band whose z-score exceeds its
    /// profile's `least_z`. A band is a pair of tallies.
    pub fn bands_above(
        &mut self,
        prefilter: &Prefilter,
        sequence: &[u8],
        least_z: &[f32],
        job: &Job,
        mut visit: impl FnMut(u32, i32),
    ) -> Result<()> {
        let mut above = std::mem::take(&mut self.above);
        // A profile's first tally stays empty, so no band has votes of two profiles.
        for part in windows(sequence.len(), prefilter.window - TALLY_WIDTH, OVERLAP) {
            job.check()?;
            self.vote(prefilter, &sequence[part.clone()], |counts| {
                let mut visit =
                    |profile, tally| visit(profile, prefilter.first_diagonal(tally, &part));
                with_lanes!(|simd| above.find(simd, counts, least_z, &mut visit));
            });
        }
        self.above = above;
        Ok(())
    }

    /// Counts the hits of one window, and shows `read` the counts of each cache block in turn.
    fn vote(&mut self, prefilter: &Prefilter, residues: &[u8], mut read: impl FnMut(&Counts)) {
        self.lists.resize_with(prefilter.lookups.len(), Vec::new);
        for (seed, lookup) in prefilter.lookups.iter().enumerate() {
            with_lanes!(|simd| self.look_up(simd, lookup, seed, residues));
        }
        let lists = self.lists.iter().flatten();
        let votes: usize = lists.clone().map(|list| (list.end - list.start) as usize).sum();
        for block in prefilter.cache_blocks(votes / lists.count().max(1)) {
            let tallies = prefilter.starts[block.start]..prefilter.starts[block.end];
            self.tallies.clear();
            self.tallies.resize(tallies.len() + 2, 0);
            for (seed, lookup) in prefilter.lookups.iter().enumerate() {
                with_lanes!(|simd| self.count(simd, lookup.postings, seed, &tallies));
            }
            read(&Counts {
                first: block.start,
                starts: &prefilter.starts[block.start..=block.end],
                chance: &prefilter.chance[block],
                owners: &prefilter.owners,
                tallies: &self.tallies,
                residues: residues.len(),
                window: prefilter.window,
            });
        }
    }

    /// Finds one seed's lists. They are far apart, so the steps are separate loops with few
    /// branches, whose cache misses overlap.
    #[inline(always)]
    fn look_up(&mut self, simd: impl Lanes, lookup: &Lookup, seed: usize, residues: &[u8]) {
        let (words, lists) = (&mut self.words, &mut self.lists[seed]);
        lookup.seed.words(residues, &mut self.groups, words);
        let bits = (lookup.offsets.len() - 1).ilog2();
        for word in words.iter_mut() {
            *word = if *word == NO_WORD { u32::MAX } else { lookup.seed.bucket(*word, bits) };
            lookup.offsets.get(*word as usize).inspect(|offset| simd.prefetch(*offset));
        }
        lists.resize(words.len(), List::default());
        let (slots, mut listed) = (&mut lists[..], 0);
        for (position, &bucket) in (0..).zip(words.iter()) {
            if let Some(&[start, end]) = lookup.offsets.get(bucket as usize..bucket as usize + 2) {
                slots[listed] = List { start, end, position };
                listed += usize::from(start < end);
            }
        }
        lists.truncate(listed);
    }

    /// Adds one seed's votes to a block's tallies. Postings are in the order of their tallies,
    /// so each list gives up a prefix.
    #[inline(always)]
    fn count(&mut self, simd: impl Lanes, postings: &[u32], seed: usize, block: &Range<usize>) {
        self.hits.resize(BUFFER + STRIDE, 0);
        let hits = &mut self.hits[..BUFFER + STRIDE];
        let lists = &mut self.lists[seed][..];
        let (tallies, mut filled) = (&mut self.tallies[..], 0);
        let [origin, limit] =
            [block.start, block.end].map(|tally| ((tally * TALLY_WIDTH) as u32) << WEIGHT_BITS);
        let fetch = |posting: u32| postings.get(posting as usize).inspect(|p| simd.prefetch(*p));
        for index in 0..lists.len() {
            if let Some(next) = lists.get(index + LOOKAHEAD) {
                fetch(next.start);
                fetch(next.start.wrapping_add(STRIDE as u32 - 1));
                fetch(next.end.min(next.start.wrapping_add(2 * STRIDE as u32 - 1)));
                fetch(next.end.min(next.start.wrapping_add(3 * STRIDE as u32 - 1)));
            }
            let List { mut start, end, position } = lists[index];
            let shift = origin.wrapping_add(position << WEIGHT_BITS);
            while let Some(stride) = postings.get(start as usize..start as usize + STRIDE) {
                fetch(end.min(start.wrapping_add(STREAM_AHEAD)));
                let mut taken = (end - start).min(STRIDE as u32);
                if stride[..taken as usize].last().is_some_and(|&last| last >= limit) {
                    taken = stride[..taken as usize].partition_point(|&p| p < limit) as u32;
                }
                let shifted: [u32; STRIDE] = each(|i| stride[i].wrapping_sub(shift));
                hits[filled..filled + STRIDE].copy_from_slice(&shifted);
                filled += taken as usize;
                if filled >= BUFFER {
                    add_hits(tallies, &hits[..std::mem::take(&mut filled)]);
                }
                start += taken;
                if taken < STRIDE as u32 {
                    break;
                }
            }
            lists[index].start = start;
        }
        add_hits(tallies, &hits[..filled]);
    }
}

/// The fewest windows of at most `size` that cover a sequence, and overlap by `overlap`.
fn windows(residues: usize, size: usize, overlap: usize) -> impl Iterator<Item = Range<usize>> {
    let count = residues.saturating_sub(overlap).div_ceil(size - overlap).max(1);
    let cut = move |index: usize| residues.saturating_sub(overlap) * index / count;
    (0..count).map(move |index| cut(index)..residues.min(cut(index + 1) + overlap))
}

#[inline(always)]
fn add_hits(tallies: &mut [i16], hits: &[u32]) {
    for &hit in hits {
        if let Some(tally) = tallies.get_mut((hit >> WEIGHT_BITS) as usize / TALLY_WIDTH) {
            *tally = tally.saturating_add((hit % (1 << WEIGHT_BITS)) as i16);
        }
    }
}

#[cfg(test)]
mod tests {
    use motifier_patterns::Alphabet;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::hmm::{Cache, HmmArrays};

    /// Without chance votes, profiles rank by their best pair of tallies: its first, and its vote.
    fn plain(lookup: &Lookup, starts: &[usize], sequence: &[u8]) -> Vec<(u32, usize, u32)> {
        let mut tallies = vec![0u32; starts[starts.len() - 1]];
        let mut words = Vec::new();
        lookup.seed.words(sequence, &mut Vec::new(), &mut words);
        for (position, &word) in words.iter().enumerate().filter(|(_, word)| **word != NO_WORD) {
            let bucket = lookup.seed.bucket(word, 4) as usize;
            for &posting in &lookup.postings
                [lookup.offsets[bucket] as usize..lookup.offsets[bucket + 1] as usize]
            {
                tallies[((posting >> WEIGHT_BITS) as usize - position) / TALLY_WIDTH] +=
                    posting % (1 << WEIGHT_BITS);
            }
        }
        let best_pair = |(profile, bounds): (u32, &[usize])| {
            let pairs = tallies[bounds[0]..bounds[1]].windows(2).map(|pair| pair[0] + pair[1]);
            let (peak, tally) = pairs.map(std::cmp::Reverse).zip(0..).min().unwrap();
            (peak, profile, tally)
        };
        let mut ranked: Vec<_> = (0..).zip(starts.windows(2)).map(best_pair).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(peak, profile, tally)| (profile, tally, peak.0)).collect()
    }

    #[test]
    fn cache_blocks_find_what_one_plain_count_does() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let columns: Vec<u32> = (0..6000).map(|_| random.random_range(1..300)).collect();
        let total = columns.iter().sum::<u32>() as usize;
        let arrays = HmmArrays {
            scores: vec![0; 4 * total],
            gaps: vec![[0; 4]; total],
            statistics: vec![Default::default(); columns.len()],
            columns: columns.clone(),
            ..HmmArrays::default()
        };
        let (cache, window) = (Cache::new(columns.len()), 256);
        let profiles = arrays.view(Alphabet::Dna, &cache).unwrap();
        let starts = tally_starts(&profiles, window).unwrap();

        let (mut offsets, mut postings) = (vec![0], Vec::new());
        for length in [0, 1, 15, 16, 17, 32, 100, 2000].repeat(2) {
            let mut posting = |_| {
                let profile = random.random_range(0..columns.len());
                let origin = (starts[profile] * TALLY_WIDTH + window) as u32;
                (origin + random.random_range(0..columns[profile])) << WEIGHT_BITS
                    | random.random_range(1..16)
            };
            let mut list: Vec<u32> = (0..length).map(&mut posting).collect();
            list.sort_unstable();
            postings.extend(list);
            offsets.push(postings.len() as u32);
        }
        postings.extend([0; STRIDE]);
        let seed = SpacedSeed::new(Alphabet::Dna, "A C G T", "101").unwrap();
        let chance = vec![[0.0; 2]; columns.len()];
        let lookup = Lookup { seed, offsets: &offsets, postings: &postings, chance: &chance };
        let prefilter = Prefilter::new(vec![lookup.clone()], &profiles, window).unwrap();
        assert!(prefilter.cache_blocks(100).count() > 2);

        // With a mean and no variance, a band passes if its vote exceeds the mean of its cells.
        const MEAN: f32 = 1.0 / 64.0;
        let chance: Vec<_> = columns.iter().map(|&n| [n as f32 * MEAN, 0.0]).collect();
        let busy = vec![Lookup { chance: &chance, ..lookup.clone() }];
        let busy = Prefilter::new(busy, &profiles, window).unwrap();
        let mut counter = Counter::default();
        for count in 1..40 {
            let length = random.random_range(40..=window - TALLY_WIDTH);
            let sequence: Vec<u8> = (0..length).map(|_| random.random_range(0..4)).collect();
            let job = Job::default();
            let mut best = Vec::new();
            let mut above = Vec::new();
            let ranked = plain(&lookup, &starts, &sequence);
            let place =
                |&(profile, tally, _)| (profile, prefilter.first_diagonal(tally, &(0..length)));
            let expected: Vec<_> = ranked[..count].iter().map(place).collect();

            counter.best_bands(&prefilter, &sequence, count, &mut best, &job).unwrap();
            let found = best.iter().map(|c| (c.profile, c.diagonal - TALLY_WIDTH as i32));
            assert_eq!(found.collect::<Vec<_>>(), expected);

            let least_z = vec![3.0; columns.len()];
            counter
                .bands_above(&busy, &sequence, &least_z, &job, |p, d| above.push((p, d)))
                .unwrap();
            let cells =
                |profile: u32| 2 * TALLY_WIDTH * length.min(columns[profile as usize] as usize);
            let passing = ranked
                .iter()
                .filter(|&&(profile, _, vote)| vote as f32 > cells(profile) as f32 * MEAN + 1.0);
            assert!(
                passing.clone().count() > 10
                    && passing.map(place).all(|band| above.contains(&band))
            );
            let peak =
                |profile: u32| ranked.iter().find(|best| best.0 == profile).unwrap().2 as f32;
            assert!(
                above.iter().all(|&(profile, _)| peak(profile) >= cells(profile) as f32 * MEAN)
            );
        }
    }
}
