//! Where each word of the members occurs.
//!
//! A word is what a spaced seed reads, over groups of similar residues. Its hash is its bucket. A
//! large index keeps only the first buckets, and so the same sample of words from every sequence.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::CODES;
use motifier_runtime::{Job, Result, ensure};

/// A spaced seed, and the hash of its words.
#[derive(Debug, Clone)]
pub struct Seed {
    /// The group of each residue code. An unknown residue has the highest bit.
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
        let (mut group_of, codes) = ([0x80; 256], alphabet.codes());
        for (group, letters) in (0..).zip(groups.split(' ')) {
            letters.bytes().for_each(|letter| group_of[codes[letter as usize] as usize] = group);
        }
        group_of[CODES - 1] = 0x80;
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
        let (mut window, mut known) = (0u64, 0);
        for (position, &residue) in residues.iter().enumerate() {
            let group = self.group_of[usize::from(residue)];
            window = window << self.step | u64::from(group & 0x7f);
            known = if group < 0x80 { known + 1 } else { 0 };
            if known >= self.span {
                let word = window & self.letters;
                let hash = (word ^ word >> 23).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                visit(position + 1 - self.span, (hash >> (64 - self.bucket_bits)) as usize);
            }
        }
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
