//! The inverted index from words to the places in profiles where they are dense.
//!
//! A posting is four bytes whatever the number of classes: a weight, and a column on one axis along
//! which all profiles lie, a window apart. Subtracting a query's position gives the tally to raise.
//! The *window* is the most residues that vote at once.

use motifier_patterns::ragged::blocks;
use motifier_runtime::lanes::with_lanes;
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::hmm::Hmms;
use crate::seed::SpacedSeed;
use crate::words::{DenseWords, Thresholds};

/// The low bits of a posting hold its weight.
pub const WEIGHT_BITS: u32 = 4;

/// Postings are copied this many at a time, so as many spare ones follow the last.
pub const STRIDE: usize = 16;

/// Neighbouring diagonals that share a tally.
pub const TALLY_WIDTH: usize = 16;

/// Tallies that are read as one vector. Each profile has a whole number of such runs.
pub const TALLY_RUN: usize = 16;

/// Postings are first dealt into parts by so many bits of their bucket, and a part fits the cache.
const PART_BITS: u32 = 6;

/// Words that very many profiles share, as in ribosomal RNA, cost much and decide nothing. Of the
/// buckets that exceed the mean by this ratio, and by the floor, only the same share stays, for a
/// query that has no other words.
const COMMON_RATIO: usize = 64;
const COMMON_FLOOR: u32 = 48;

/// Each profile's first tally, and then the number of tallies.
pub fn tally_starts(profiles: &Hmms, window: usize) -> Result<Vec<usize>> {
    ensure!(
        (1..=1 << 20).contains(&window) && window.is_multiple_of(TALLY_WIDTH * TALLY_RUN),
        "the model's index is damaged"
    );
    let mut starts = vec![0];
    for &columns in profiles.columns {
        let tallies = (columns as usize + window).div_ceil(TALLY_WIDTH) + 1;
        starts.push(starts[starts.len() - 1] + tallies.next_multiple_of(TALLY_RUN));
    }
    ensure!(
        starts[starts.len() - 1] * TALLY_WIDTH < 1 << (32 - WEIGHT_BITS),
        "the classes fall into {} groups of related sequences, which is too many to index: \
         for classes that are not families, use the density model",
        profiles.len()
    );
    Ok(starts)
}

/// Which words of a seed are listed.
#[derive(Debug, Clone, Copy)]
pub struct Listing {
    pub min_density: f32,
    /// The least ratio of density to chance, in bits.
    pub min_bits: f32,
    /// The density threshold rises until about this many postings are left.
    pub max_postings: usize,
}

/// The index of one seed.
#[derive(Debug)]
pub struct Table {
    /// Where each bucket's postings start, and then where the last ends.
    pub offsets: Vec<u32>,
    pub postings: Vec<u32>,
    /// For each profile, the mean and the variance of the vote that a random residue adds to it.
    pub chance: Vec<[f32; 2]>,
}

/// Indexes `profiles` under one seed.
pub fn build(
    profiles: &Hmms,
    window: usize,
    seed: &SpacedSeed,
    listing: Listing,
    job: &Job,
) -> Result<Table> {
    let starts = tally_starts(profiles, window)?;
    let thresholds = within_budget(profiles, seed, listing);
    let part_bits = PART_BITS.min(seed.word_bits);
    job.begin("Indexing patterns", profiles.len());
    let listed = blocks(profiles.len()).map(|block| {
        let mut words = DenseWords::new(seed, profiles.alphabet, thresholds);
        let mut parts = vec![Vec::new(); 1 << part_bits];
        let mut chance = Vec::new();
        for profile in block {
            let origin = starts[profile] * TALLY_WIDTH + window;
            let mut moments = [0.0; 2];
            with_lanes!(|simd| words.list(simd, profiles.get(profile), |column, word| {
                let (weight, probability) = word.vote();
                let posting = ((origin + column) as u32) << WEIGHT_BITS | weight;
                parts[seed.bucket(word.key, part_bits) as usize].push((word.key, posting));
                moments[0] += probability * weight as f32;
                moments[1] += probability * (weight * weight) as f32;
            }));
            chance.push(moments);
            job.advance(1)?;
        }
        parts.iter_mut().for_each(Vec::shrink_to_fit);
        Ok((parts, chance))
    });
    let mut parts = vec![Vec::new(); 1 << part_bits];
    let mut chance = Vec::new();
    for (entries, moments) in listed.collect::<Result<Vec<_>>>()? {
        parts.iter_mut().zip(entries).for_each(|(part, entries)| part.push(entries));
        chance.extend(moments);
    }

    let total: usize = parts.iter().flatten().map(Vec::len).sum();
    ensure!(total < i32::MAX as usize, "there are too many patterns to index");
    let bits = seed.bucket_bits(total / 2).max(part_bits);
    let common = COMMON_FLOOR + ((total * COMMON_RATIO) >> bits) as u32;
    let sorted = parts.into_par_iter().map(|part| {
        let bucket = |word| seed.bucket(word, bits) as usize % (1 << (bits - part_bits));
        job.check().map(|()| sort(&part, 1 << (bits - part_bits), bucket, common))
    });
    let mut offsets = Vec::new();
    let mut postings = Vec::with_capacity(total + STRIDE);
    for (starts, part) in sorted.collect::<Result<Vec<_>>>()? {
        offsets.extend(starts.iter().map(|start| postings.len() as u32 + start));
        postings.extend(part);
    }
    offsets.push(postings.len() as u32);
    postings.extend([0; STRIDE]);
    Ok(Table { offsets, postings, chance })
}

/// Sorts words' postings into buckets, of which few may hold more than `common`. Returns where
/// each bucket starts, and the postings.
fn sort(
    entries: &[Vec<(u32, u32)>],
    buckets: usize,
    bucket: impl Fn(u32) -> usize,
    common: u32,
) -> (Vec<u32>, Vec<u32>) {
    let mut offsets = vec![0u32; buckets];
    entries.iter().flatten().for_each(|&(word, _)| offsets[bucket(word)] += 1);
    let listed: Vec<bool> = (0..)
        .zip(&offsets)
        .map(|(bucket, &size)| size <= common || bucket % COMMON_RATIO == 0)
        .collect();
    let mut end = 0;
    for (offset, &listed) in offsets.iter_mut().zip(&listed) {
        end += *offset * u32::from(listed);
        *offset = end;
    }
    let mut postings = vec![0; end as usize];
    entries.iter().flatten().rev().for_each(|&(word, posting)| {
        let bucket = bucket(word);
        if listed[bucket] {
            offsets[bucket] -= 1;
            postings[offsets[bucket] as usize] = posting;
        }
    });
    (offsets, postings)
}

/// The listing's thresholds, with the density's raised as far as a sample of the profiles asks.
fn within_budget(profiles: &Hmms, seed: &SpacedSeed, listing: Listing) -> Thresholds {
    let mut thresholds = Thresholds::new(listing.min_density, listing.min_bits);
    // Densities in a column sum to 1, which bounds its words.
    if profiles.total_columns() as f32 / listing.min_density > listing.max_postings as f32 {
        let mut words = DenseWords::new(seed, profiles.alphabet, thresholds);
        let mut densities = Vec::new();
        let sample = (0..profiles.len())
            .step_by(profiles.len() / 128 + 8)
            .map(|profile| profiles.get(profile));
        let columns: usize = sample.clone().map(|hmm| hmm.columns()).sum();
        for hmm in sample {
            with_lanes!(|simd| words.list(simd, hmm, |_, word| densities.push(word.density)));
        }
        let affordable = (listing.max_postings as f64 * columns as f64
            / profiles.total_columns() as f64) as usize;
        if affordable < densities.len() {
            thresholds.density = *densities.select_nth_unstable_by(affordable, |a, b| b.cmp(a)).1;
        }
    }
    thresholds
}
