//! Where each word of the members occurs.
//!
//! A word is what a spaced seed reads, over groups of similar residues. Its hash is its bucket. A
//! large index keeps only the first buckets, and so the same sample of words from every sequence.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::CODES;
use motifier_runtime::{Job, Result, ensure};

use crate::scoring::Scoring;

/// The group of an unknown residue, which no word spans.
const NO_GROUP: u8 = 0x80;

/// For each residue code, a bit for each group that may stand in for its own.
pub type Substitutes = [u32; CODES];

/// A spaced seed, and the hash of its words.
#[derive(Debug, Clone)]
pub struct Seed {
    /// The group of each residue code.
    group_of: [u8; 256],
    /// The bits that a residue takes in a window, and those of the window that the seed reads.
    step: u32,
    letters: u64,
    span: usize,
    bucket_bits: u32,
}

impl Seed {
    /// From groups such as `"AG CT"` and a mask such as `"1101"`, where 0 is any residue.
    pub fn new(alphabet: Alphabet, groups: &str, mask: &str, bucket_bits: u32) -> Result<Self> {
        let step = groups.split(' ').count().next_power_of_two().ilog2();
        ensure!(
            (1..=5).contains(&step)
                && (1..=64 / step as usize).contains(&mask.len())
                && (1..=32).contains(&bucket_bits),
            "'{mask}' over '{groups}' is not a usable seed"
        );
        let (mut group_of, codes) = ([NO_GROUP; 256], alphabet.codes());
        for (group, letters) in (0..).zip(groups.split(' ')) {
            letters.bytes().for_each(|letter| group_of[codes[letter as usize] as usize] = group);
        }
        group_of[CODES - 1] = NO_GROUP;
        let read = |letters, flag| letters << step | (u64::from(flag == b'1') * ((1 << step) - 1));
        Ok(Self {
            group_of,
            step,
            letters: mask.bytes().fold(0, read),
            span: mask.len(),
            bucket_bits,
        })
    }

    /// Visits the position and bucket of each word that spans no unknown residue.
    #[inline(always)]
    pub fn words(&self, residues: &[u8], mut visit: impl FnMut(usize, usize)) {
        self.spell(residues, |position, word| visit(position, self.bucket(word)));
    }

    /// For each residue, the other groups in which some residue scores above 0 against it.
    pub(crate) fn substitutes(&self, scoring: &Scoring) -> Substitutes {
        std::array::from_fn(|residue| {
            let likely = (0..CODES).filter(|&other| scoring.matrix[residue][other] > 0);
            let groups = likely.map(|other| self.group_of[other]);
            let others =
                groups.filter(|&group| group != self.group_of[residue] && group != NO_GROUP);
            others.fold(0, |groups, group| groups | 1 << group)
        })
    }

    /// Like [`words`](Self::words), for each word with one of its residues replaced.
    #[inline(always)]
    pub(crate) fn neighbours(
        &self,
        residues: &[u8],
        substitutes: &Substitutes,
        mut visit: impl FnMut(usize, usize),
    ) {
        self.spell(residues, |position, word| {
            for (place, &residue) in (0..).zip(residues[position..][..self.span].iter().rev()) {
                let shift = place * self.step;
                let own = self.group_of[usize::from(residue)];
                let is_read = self.letters >> shift & 1 == 1;
                let mut groups = if is_read { substitutes[usize::from(residue)] } else { 0 };
                while groups != 0 {
                    let change = u64::from(groups.trailing_zeros() ^ u32::from(own)) << shift;
                    visit(position, self.bucket(word ^ change));
                    groups &= groups - 1;
                }
            }
        });
    }

    #[inline(always)]
    fn spell(&self, residues: &[u8], mut visit: impl FnMut(usize, u64)) {
        let (mut window, mut known) = (0u64, 0);
        for (position, &residue) in residues.iter().enumerate() {
            let group = self.group_of[usize::from(residue)];
            window = window << self.step | u64::from(group & !NO_GROUP);
            known = if group < NO_GROUP { known + 1 } else { 0 };
            if known >= self.span {
                visit(position + 1 - self.span, window & self.letters);
            }
        }
    }

    #[inline(always)]
    fn bucket(&self, word: u64) -> usize {
        let hash = (word ^ word >> 23).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (hash >> (64 - self.bucket_bits)) as usize
    }
}

/// The positions of each bucket's words among the members' residues, borrowed from a model.
#[derive(Debug, Clone)]
pub struct Index<'a> {
    pub seed: Seed,
    pub offsets: &'a [u32],
    pub postings: &'a [u32],
}

/// The offsets and postings of the first `buckets` buckets.
pub fn build<'a>(
    sequences: impl Iterator<Item = &'a [u8]> + Clone,
    seed: &Seed,
    buckets: usize,
    job: &Job,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let residues: usize = sequences.clone().map(<[u8]>::len).sum();
    ensure!(residues < u32::MAX as usize, "a model holds at most {} residues", u32::MAX - 1);
    // Words outside the sample go to one further bucket, which spares a branch that cannot be
    // foreseen. Each bucket's count is kept two places on, and its cursor then one place on.
    let mut offsets = vec![0u32; buckets + 3];
    for sequence in sequences.clone() {
        job.check()?;
        seed.words(sequence, |_, bucket| offsets[bucket.min(buckets) + 2] += 1);
    }
    for bucket in 1..offsets.len() {
        offsets[bucket] += offsets[bucket - 1];
    }
    let kept = offsets[buckets + 1] as usize;
    let (mut postings, mut start) = (vec![0; kept + 1], 0);
    for sequence in sequences {
        job.check()?;
        seed.words(sequence, |position, bucket| {
            let cursor = &mut offsets[bucket.min(buckets) + 1];
            postings[(*cursor as usize).min(kept)] = (start + position) as u32;
            *cursor += 1;
        });
        start += sequence.len();
    }
    offsets.truncate(buckets + 1);
    postings.truncate(kept);
    Ok((offsets, postings))
}

/// Reads a `place` for each item with nothing between, which lets their cache misses overlap.
#[inline(always)]
pub(crate) fn preload<T: Copy + Into<u32>, I>(
    values: &[T],
    items: &[I],
    place: impl Fn(&I) -> usize,
) {
    let mut any = 0;
    for item in items {
        any |= values.get(place(item)).map_or(0, |&value| value.into());
    }
    std::hint::black_box(any);
}
