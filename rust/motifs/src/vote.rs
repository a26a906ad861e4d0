//! The vote: a query's words raise tallies, one for each band of diagonals in each profile.
//!
//! True matches fall on a few neighbouring diagonals and chance ones on all, so a domain stands out
//! however much unrelated sequence surrounds it, and the vote also says where to align.

use motifier_runtime::simd::each;
use motifier_runtime::vectorized;
use motifier_runtime::{Job, Result, ensure};

use crate::index::{STRIDE, TALLY_RUN, TALLY_WIDTH, WEIGHT_BITS, tally_starts, window};
use crate::lanes::{Lanes, with_lanes};
use crate::profile::Profiles;
use crate::shape::{NO_WORD, Shape};

/// Hits are gathered in a buffer of this size, which stays in the nearest cache, and then counted.
const BUFFER: usize = 2048;

/// How many lists ahead the postings are fetched.
const LOOKAHEAD: usize = 12;

/// Keeps one or two chance hits in a small profile from looking significant.
const MIN_VARIANCE: f32 = 30.0;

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
    /// For each profile: its columns, and the mean and variance of one cell's vote by chance.
    chance: Vec<[f32; 3]>,
}

impl<'a> Electorate<'a> {
    pub fn new(lookups: Vec<Lookup<'a>>, profiles: &Profiles) -> Result<Self> {
        let mut chance: Vec<_> = profiles.columns().iter().map(|&n| [n as f32, 0.0, 0.0]).collect();
        for lookup in &lookups {
            let buckets = lookup.offsets.len().saturating_sub(1);
            ensure!(
                buckets > 1 && buckets.is_power_of_two() && lookup.chance.len() == chance.len(),
                "the model's index is damaged"
            );
            for ([columns, mean, variance], moments) in chance.iter_mut().zip(lookup.chance) {
                *mean += moments[0] / *columns;
                *variance += moments[1] / *columns;
            }
        }
        let (window, starts) = (window(profiles), tally_starts(profiles)?);
        Ok(Self { lookups, window, starts, chance })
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

/// One thread's working space for voting.
#[derive(Debug, Default)]
pub struct Voter {
    tallies: Vec<u16>,
    groups: Vec<u32>,
    words: Vec<u32>,
    lists: Vec<[u32; 3]>,
    hits: Vec<u32>,
    peaks: Vec<u16>,
    scores: Vec<f32>,
    leaders: Vec<u64>,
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
            self.tallies.clear();
            self.tallies.resize(electorate.starts[electorate.chance.len()] + 1, 0);
            for lookup in &electorate.lookups {
                with_lanes!(|simd| self.cast(simd, lookup, part));
            }
            with_lanes!(|simd| self.count(simd, electorate, part.len(), start, count, nominees));
        }
        Ok(())
    }

    /// Adds one shape's votes. List lengths are unpredictable and the lists are far apart, so the
    /// steps are separate loops with few branches, whose cache misses overlap.
    #[inline(always)]
    fn cast(&mut self, simd: impl Lanes, lookup: &Lookup, residues: &[u8]) {
        let Self { tallies, groups, words, lists, hits, .. } = self;
        lookup.shape.words(residues, groups, words);
        let bits = (lookup.offsets.len() - 1).ilog2();
        for word in words.iter_mut() {
            *word = if *word == NO_WORD { u32::MAX } else { lookup.shape.bucket(*word, bits) };
            lookup.offsets.get(*word as usize).inspect(|offset| simd.prefetch(*offset));
        }
        lists.resize(lists.len().max(words.len()), [0; 3]);
        let (lists, mut listed) = (&mut lists[..], 0);
        for (position, &bucket) in (0..).zip(words.iter()) {
            if let Some(&[start, end]) = lookup.offsets.get(bucket as usize..bucket as usize + 2) {
                lists[listed] = [start, end, position];
                listed += usize::from(start < end);
            }
        }
        let lists = &lists[..listed];

        hits.resize(BUFFER + STRIDE, 0);
        let (hits, tallies, mut filled) = (&mut hits[..BUFFER + STRIDE], &mut tallies[..], 0);
        for (index, &[start, end, position]) in lists.iter().enumerate() {
            if let Some(&[next, ..]) = lists.get(index + LOOKAHEAD)
                && let Some(ahead) = lookup.postings.get(next as usize..next as usize + STRIDE)
            {
                simd.prefetch(&ahead[0]);
                simd.prefetch(&ahead[STRIDE - 1]);
            }
            let (mut start, end) = (start as usize, end as usize);
            while let Some(postings) = lookup.postings.get(start..start + STRIDE) {
                let hit = |posting: u32| posting.wrapping_sub(position << WEIGHT_BITS);
                let postings: [u32; STRIDE] = each(|i| hit(postings[i]));
                hits[filled..filled + STRIDE].copy_from_slice(&postings);
                filled += end.wrapping_sub(start).min(STRIDE);
                if filled >= BUFFER {
                    raise(tallies, &hits[..std::mem::take(&mut filled)]);
                }
                start += STRIDE;
                if start >= end {
                    break;
                }
            }
        }
        raise(tallies, &hits[..filled]);
    }

    /// Nominates by each profile's best pair of neighbouring tallies.
    #[inline(always)]
    fn count(
        &mut self,
        simd: impl Lanes,
        electorate: &Electorate,
        residues: usize,
        start: usize,
        count: usize,
        nominees: &mut Vec<Nominee>,
    ) {
        let Self { tallies, peaks, scores, leaders, .. } = self;
        // Diagonals further left belong to positions past the end of the query.
        let unused = (electorate.window - residues) / TALLY_WIDTH / TALLY_RUN * TALLY_RUN;
        peaks.clear();
        for bounds in electorate.starts.windows(2) {
            let own = &tallies[bounds[0] + unused..=bounds[1]];
            let mut peak = [0u16; TALLY_RUN];
            for (left, right) in
                own.as_chunks::<TALLY_RUN>().0.iter().zip(own[1..].as_chunks::<TALLY_RUN>().0)
            {
                peak = simd.max(peak, simd.add(*left, *right));
            }
            peaks.push(simd.greatest(peak));
        }
        scores.resize(peaks.len(), 0.0);
        for ((z, &peak), &[columns, mean, variance]) in
            scores.iter_mut().zip(&*peaks).zip(&electorate.chance)
        {
            let cells = columns.min(residues as f32) * (2 * TALLY_WIDTH) as f32;
            *z = (f32::from(peak) - cells * mean) / (cells * variance + MIN_VARIANCE).sqrt();
        }

        // Positive floats sort as their bits do. Ties go to the first profile.
        leaders.clear();
        let mut least = 0.0;
        for (profile, &z) in (0u32..).zip(scores.iter()) {
            if z > least {
                leaders.push(u64::from(!z.to_bits()) << 32 | u64::from(profile));
                if leaders.len() > 2 * count + 8 {
                    least = f32::from_bits(!(*leaders.select_nth_unstable(count).1 >> 32) as u32);
                    leaders.truncate(count);
                }
            }
        }
        leaders.sort_unstable();
        for profile in leaders.iter().take(count).map(|&leader| leader as u32 as usize) {
            let mut pairs = tallies[electorate.starts[profile] + unused..].windows(2);
            let tally = unused
                + pairs
                    .position(|pair| pair[0].saturating_add(pair[1]) == peaks[profile])
                    .unwrap_or(0);
            let diagonal = ((tally + 1) * TALLY_WIDTH) as i64 - (electorate.window + start) as i64;
            nominees.push(Nominee {
                z: scores[profile],
                profile: profile as u32,
                diagonal: diagonal as i32,
                reverse: false,
            });
        }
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
