//! The vote: a query's words raise tallies, one for each band of diagonals in each profile.
//!
//! True matches fall on a few neighbouring diagonals and chance ones on all, so a domain stands out
//! however much unrelated sequence surrounds it, and the vote also says where to align.
//!
//! The tallies of a large model outgrow the cache, so its profiles vote one *district* at a time.

use std::ops::Range;

use motifier_runtime::simd::each;
use motifier_runtime::vectorized;
use motifier_runtime::{Job, Result, ensure};

use crate::index::{STRIDE, TALLY_WIDTH, WEIGHT_BITS, tally_starts, window};
use crate::lanes::{Lanes, with_lanes};
use crate::profile::Profiles;
use crate::shape::{NO_WORD, Shape};
use crate::standings::{Chance, Returns, Standings};

/// Hits are gathered in a buffer of this size, which stays in the nearest cache, and then counted.
const BUFFER: usize = 2048;

/// How many lists ahead the postings are fetched.
const LOOKAHEAD: usize = 16;

/// How many postings ahead a long list is fetched.
const STREAM_AHEAD: u32 = 128;

/// The tallies of a district, which stay in the second cache.
const DISTRICT: usize = 1 << 16;

/// The index of one shape, borrowed from a model's arrays; see [`crate::index::Table`].
#[derive(Debug, Clone)]
pub struct Lookup<'a> {
    pub shape: Shape,
    pub offsets: &'a [u32],
    pub postings: &'a [u32],
    pub chance: &'a [[f32; 2]],
}

/// A place in a profile that the vote favours.
#[derive(Debug, Clone, Copy)]
pub struct Nominee {
    /// How far the vote exceeds chance, in standard deviations.
    pub z: f32,
    pub profile: u32,
    /// Column minus position.
    pub diagonal: i32,
    pub reverse: bool,
}

impl Nominee {
    /// Whether aligning one of the two makes aligning the other needless.
    pub fn is_near(&self, other: &Self) -> bool {
        (self.profile, self.reverse) == (other.profile, other.reverse)
            && (self.diagonal.abs_diff(other.diagonal) as usize) < TALLY_WIDTH
    }
}

/// Some shapes that vote together.
#[derive(Debug)]
pub struct Electorate<'a> {
    lookups: Vec<Lookup<'a>>,
    window: usize,
    starts: Vec<usize>,
    chance: Vec<Chance>,
}

impl<'a> Electorate<'a> {
    pub fn new(lookups: Vec<Lookup<'a>>, profiles: &Profiles) -> Result<Self> {
        let mut chance: Vec<_> = profiles
            .columns()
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
        let (window, starts) = (window(profiles), tally_starts(profiles)?);
        Ok(Self { lookups, window, starts, chance })
    }

    /// Cuts the profiles into districts, but not so finely that a usual list has little for each.
    fn districts(&self, list_length: usize) -> impl Iterator<Item = Range<usize>> {
        let tallies = self.starts[self.chance.len()];
        let count = tallies.div_ceil(DISTRICT).min(list_length / STRIDE).max(1);
        let first = move |district| {
            self.starts.partition_point(|&start| start < tallies * district / count)
        };
        (0..count).map(move |district| first(district)..first(district + 1))
    }

    /// Roughly how many votes `sequence` would cast, from some of its words.
    pub fn turnout(&self, sequence: &[u8], voter: &mut Voter) -> usize {
        let Lookup { shape, offsets, .. } = &self.lookups[0];
        let bits = (offsets.len() - 1).ilog2();
        vectorized!(shape.words(sequence, &mut voter.groups, &mut voter.words));
        let sample =
            voter.words.iter().step_by(sequence.len() / 64 + 1).filter(|&&word| word != NO_WORD);
        let buckets = sample.map(|&word| shape.bucket(word, bits) as usize);
        buckets
            .map(|bucket| offsets[bucket + 1].saturating_sub(offsets[bucket]).min(16) as usize)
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
pub struct Voter {
    groups: Vec<u32>,
    words: Vec<u32>,
    /// For each shape, its lists.
    lists: Vec<Vec<List>>,
    hits: Vec<u32>,
    /// The tallies of the district that is voting.
    tallies: Vec<u16>,
    standings: Standings,
}

impl Voter {
    /// Appends the `count` best profiles of each window of `sequence`, each at its best place.
    pub fn nominate(
        &mut self,
        electorate: &Electorate,
        sequence: &[u8],
        count: usize,
        nominees: &mut Vec<Nominee>,
        job: &Job,
    ) -> Result<()> {
        // Windows overlap by a quarter or more, so that no short domain is cut in all of them.
        let excess = sequence.len().saturating_sub(electorate.window);
        let steps = excess.div_ceil(electorate.window * 3 / 4);
        for start in (0..=steps).map(|step| excess * step / steps.max(1)) {
            job.check()?;
            let part = &sequence[start..sequence.len().min(start + electorate.window)];
            self.vote(electorate, part, count);
            nominees.extend(self.standings.leaders().map(|(z, profile, tally)| {
                let diagonal =
                    ((tally + 1) * TALLY_WIDTH) as i64 - (electorate.window + start) as i64;
                Nominee { z, profile, diagonal: diagonal as i32, reverse: false }
            }));
        }
        Ok(())
    }

    /// Leaves the `count` best profiles for one window in `standings`.
    fn vote(&mut self, electorate: &Electorate, residues: &[u8], count: usize) {
        self.lists.resize_with(electorate.lookups.len(), Vec::new);
        for (shape, lookup) in electorate.lookups.iter().enumerate() {
            with_lanes!(|simd| self.look_up(simd, lookup, shape, residues));
        }
        let lists = self.lists.iter().flatten();
        let votes: usize = lists.clone().map(|list| (list.end - list.start) as usize).sum();
        self.standings.restart(count);
        for district in electorate.districts(votes / lists.count().max(1)) {
            let tallies = electorate.starts[district.start]..electorate.starts[district.end];
            self.tallies.clear();
            self.tallies.resize(tallies.len() + 1, 0);
            for (shape, lookup) in electorate.lookups.iter().enumerate() {
                with_lanes!(|simd| self.cast(simd, lookup.postings, shape, &tallies));
            }
            let returns = Returns {
                first: district.start,
                starts: &electorate.starts[district.start..=district.end],
                chance: &electorate.chance[district],
                tallies: &self.tallies,
                residues: residues.len(),
                window: electorate.window,
            };
            with_lanes!(|simd| self.standings.add(simd, &returns));
        }
    }

    /// Finds one shape's lists. They are far apart, so the steps are separate loops with few
    /// branches, whose cache misses overlap.
    #[inline(always)]
    fn look_up(&mut self, simd: impl Lanes, lookup: &Lookup, shape: usize, residues: &[u8]) {
        let (words, lists) = (&mut self.words, &mut self.lists[shape]);
        lookup.shape.words(residues, &mut self.groups, words);
        let bits = (lookup.offsets.len() - 1).ilog2();
        for word in words.iter_mut() {
            *word = if *word == NO_WORD { u32::MAX } else { lookup.shape.bucket(*word, bits) };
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

    /// Adds one shape's votes to a district's tallies. Postings are in the order of their tallies,
    /// so each list gives up a prefix.
    #[inline(always)]
    fn cast(&mut self, simd: impl Lanes, postings: &[u32], shape: usize, district: &Range<usize>) {
        self.hits.resize(BUFFER + STRIDE, 0);
        let (hits, lists) = (&mut self.hits[..BUFFER + STRIDE], &mut self.lists[shape][..]);
        let (tallies, mut filled) = (&mut self.tallies[..], 0);
        let [origin, limit] = [district.start, district.end]
            .map(|tally| ((tally * TALLY_WIDTH) as u32) << WEIGHT_BITS);
        let fetch = |posting: u32| postings.get(posting as usize).inspect(|p| simd.prefetch(*p));
        for index in 0..lists.len() {
            if let Some(next) = lists.get(index + LOOKAHEAD) {
                fetch(next.start);
                fetch(next.start.wrapping_add(STRIDE as u32 - 1));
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
                    raise(tallies, &hits[..std::mem::take(&mut filled)]);
                }
                start += taken;
                if taken < STRIDE as u32 {
                    break;
                }
            }
            lists[index].start = start;
        }
        raise(tallies, &hits[..filled]);
    }
}

#[inline(always)]
fn raise(tallies: &mut [u16], hits: &[u32]) {
    for &hit in hits {
        if let Some(tally) = tallies.get_mut((hit >> WEIGHT_BITS) as usize / TALLY_WIDTH) {
            *tally = tally.saturating_add(hit as u16 % (1 << WEIGHT_BITS));
        }
    }
}

#[cfg(test)]
mod tests {
    use motifier_patterns::Alphabet;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::profile::{Block, LANES};

    /// Without chance votes, profiles rank by their best pair of tallies.
    fn plain(lookup: &Lookup, starts: &[usize], sequence: &[u8]) -> Vec<(u32, usize)> {
        let (mut tallies, mut words) = (vec![0u32; starts[starts.len() - 1]], Vec::new());
        lookup.shape.words(sequence, &mut Vec::new(), &mut words);
        for (position, &word) in words.iter().enumerate().filter(|(_, word)| **word != NO_WORD) {
            let bucket = lookup.shape.bucket(word, 4) as usize;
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
        ranked.into_iter().map(|(_, profile, tally)| (profile, tally)).collect()
    }

    #[test]
    fn districts_elect_what_one_plain_count_does() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let columns: Vec<u32> = (0..6000).map(|_| random.random_range(1..300)).collect();
        let blocks: usize = columns.iter().map(|&n| (n as usize).div_ceil(LANES)).sum();
        let scores = vec![0; blocks * size_of::<Block>()];
        let profiles = Profiles::new(Alphabet::Dna, &scores, &columns).unwrap();
        let (starts, window) = (tally_starts(&profiles).unwrap(), window(&profiles));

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
        let shape = Shape::new(Alphabet::Dna, "A C G T", "101").unwrap();
        let chance = vec![[0.0; 2]; columns.len()];
        let lookup = Lookup { shape, offsets: &offsets, postings: &postings, chance: &chance };
        let electorate = Electorate::new(vec![lookup.clone()], &profiles).unwrap();
        assert!(electorate.districts(100).count() > 2);

        let mut voter = Voter::default();
        for count in 1..40 {
            let length = random.random_range(40..=window);
            let sequence: Vec<u8> = (0..length).map(|_| random.random_range(0..4)).collect();
            voter.vote(&electorate, &sequence, count);
            let elected: Vec<_> =
                voter.standings.leaders().map(|(_, p, tally)| (p, tally)).collect();
            assert_eq!(elected, plain(&lookup, &starts, &sequence)[..count]);
        }
    }
}
