//! The inverted index from words to the places in profiles where they are dense.
//!
//! A word's density at a column is its probability there. It is listed if that is high enough in
//! itself, and against chance. Listing what a profile expects, and not just what its members hold,
//! lets a family of one find its relatives.
//!
//! A posting is four bytes whatever the number of classes: a weight, and a column on one axis along
//! which all profiles lie, a window apart. Subtracting a query's position gives the tally to raise.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::UNKNOWN;
use motifier_patterns::ragged::blocks;
use motifier_runtime::simd::each;
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::estimate::log2;
use crate::profile::{Profile, Profiles};
use crate::shape::Shape;
use crate::substitution::{PerLetter, Substitution};

/// The low bits of a posting hold its weight.
pub const WEIGHT_BITS: u32 = 4;

/// Postings are copied this many at a time, so as many spare ones follow the last.
pub const STRIDE: usize = 16;

/// Neighbouring diagonals that share a tally.
pub const TALLY_WIDTH: usize = 16;

/// Tallies that are read as one vector. Each profile has a whole number of such runs.
pub const TALLY_RUN: usize = 16;

/// The most residues that vote at once: enough for most queries that are like the profiles.
pub fn window(profiles: &Profiles) -> usize {
    let columns: usize = profiles.columns().iter().map(|&columns| columns as usize).sum();
    (columns / profiles.columns().len().max(1) * 5 / 4).next_multiple_of(256)
}

/// Each profile's first tally, and then the number of tallies.
pub fn tally_starts(profiles: &Profiles) -> Result<Vec<usize>> {
    let (mut starts, window) = (vec![0], window(profiles));
    for &columns in profiles.columns() {
        let tallies = (columns as usize + window).div_ceil(TALLY_WIDTH) + 1;
        starts.push(starts[starts.len() - 1] + tallies.next_multiple_of(TALLY_RUN));
    }
    ensure!(
        starts[starts.len() - 1] * TALLY_WIDTH < 1 << (32 - WEIGHT_BITS),
        "the classes fall into {} groups of related sequences, which is too many to index: \
         for classes that are not families, use the density model",
        profiles.columns().len()
    );
    Ok(starts)
}

/// Which words of a shape are listed.
#[derive(Debug, Clone, Copy)]
pub struct Listing {
    pub min_density: f32,
    /// The least ratio of density to chance, in bits.
    pub min_bits: f32,
    /// The density threshold rises until about this many postings are left.
    pub max_postings: usize,
}

/// The index of one shape.
#[derive(Debug)]
pub struct Table {
    /// Where each bucket's postings start, and then where the last ends.
    pub offsets: Vec<u32>,
    pub postings: Vec<u32>,
    /// For each profile, the mean and the variance of the vote that a random residue adds to it.
    pub chance: Vec<[f32; 2]>,
}

/// Indexes `profiles` under one shape.
pub fn build(profiles: &Profiles, shape: &Shape, listing: Listing, job: &Job) -> Result<Table> {
    let (starts, window) = (tally_starts(profiles)?, window(profiles));
    let speller = Speller::within_budget(profiles, shape, listing);
    job.begin("Indexing patterns", profiles.columns().len());
    let parts = blocks(profiles.columns().len()).map(|block| {
        let (mut entries, mut chance) = (Vec::new(), Vec::new());
        for profile in block {
            let (origin, mut moments) = (starts[profile] * TALLY_WIDTH + window, [0.0; 2]);
            speller.spell(profiles.get(profile), |column, word| {
                let weight = word.weight();
                entries.push((word.key, ((origin + column) as u32) << WEIGHT_BITS | weight));
                moments[0] += word.chance * weight as f32;
                moments[1] += word.chance * (weight * weight) as f32;
            });
            chance.push(moments);
            job.advance(1)?;
        }
        entries.shrink_to_fit();
        Ok((entries, chance))
    });
    let (entries, chance): (Vec<_>, Vec<_>) =
        parts.collect::<Result<Vec<_>>>()?.into_iter().unzip();

    let total: usize = entries.iter().map(Vec::len).sum();
    ensure!(total < i32::MAX as usize, "there are too many patterns to index");
    let bits = shape.bucket_bits(total);
    let mut offsets = vec![0u32; (1 << bits) + 1];
    entries.iter().flatten().for_each(|&(word, _)| offsets[shape.bucket(word, bits) as usize] += 1);
    job.check()?;

    // Words that very many profiles share, as in ribosomal RNA, cost much and decide nothing. A
    // sample of them stays, for a query that has no others.
    let common = 48 + ((total * 64) >> bits) as u32;
    let mut end = 0;
    let listed: Vec<bool> =
        (0..).zip(&offsets).map(|(bucket, &size)| size <= common || bucket % 64 == 0).collect();
    for (offset, &listed) in offsets.iter_mut().zip(&listed) {
        end += *offset * u32::from(listed);
        *offset = end;
    }
    let mut postings = vec![0; end as usize + STRIDE];
    for part in entries.into_iter().rev() {
        job.check()?;
        for (word, posting) in part.into_iter().rev() {
            let bucket = shape.bucket(word, bits) as usize;
            if listed[bucket] {
                offsets[bucket] -= 1;
                postings[offsets[bucket] as usize] = posting;
            }
        }
    }
    Ok(Table { offsets, postings, chance: chance.concat() })
}

/// A word or its first letters, with their probability in a profile and by chance.
#[derive(Debug, Clone, Copy, Default)]
struct Word {
    key: u32,
    density: f32,
    chance: f32,
}

impl Word {
    /// The log-odds of a query of which a tenth follows the profile, scaled to fill the bits.
    fn weight(self) -> u32 {
        let bits = log2(1.0 + 0.1 * self.density / self.chance);
        (bits * 1.3 + 0.5).clamp(1.0, ((1 << WEIGHT_BITS) - 1) as f32) as u32
    }
}

/// A column's groups as words of one letter, densest first, and the best odds among them.
type Choices = ([Word; UNKNOWN as usize], f32);

/// Lists the words that are dense in a profile.
struct Speller<'a> {
    shape: &'a Shape,
    alphabet: Alphabet,
    min_density: f32,
    min_odds: f32,
}

impl<'a> Speller<'a> {
    fn within_budget(profiles: &Profiles, shape: &'a Shape, listing: Listing) -> Self {
        let Listing { min_density, min_bits, max_postings } = listing;
        let mut speller =
            Self { shape, alphabet: profiles.alphabet, min_density, min_odds: min_bits.exp2() };
        // Densities in a column sum to 1, which bounds its words.
        let columns: usize = profiles.columns().iter().map(|&columns| columns as usize).sum();
        if columns as f32 / min_density > max_postings as f32 {
            let (step, mut densities) = (profiles.columns().len() / 128 + 8, Vec::new());
            for profile in (0..profiles.columns().len()).step_by(step) {
                speller.spell(profiles.get(profile), |_, word| densities.push(word.density));
            }
            if max_postings / step < densities.len() {
                let descending = |a: &f32, b: &f32| b.total_cmp(a);
                speller.min_density =
                    *densities.select_nth_unstable_by(max_postings / step, descending).1;
                speller.min_density = speller.min_density.next_up();
            }
        }
        speller
    }

    fn spell(&self, profile: Profile, mut emit: impl FnMut(usize, Word)) {
        let by_group = |letters: &PerLetter| {
            let mut groups = [0.0; UNKNOWN as usize];
            (0..self.alphabet.size())
                .for_each(|a| groups[self.shape.group_of[a] as usize] += letters[a]);
            groups
        };
        let (chance, groups) =
            (by_group(&Substitution::of(self.alphabet).background), self.shape.groups as usize);
        let columns: Vec<Choices> = (0..profile.columns)
            .map(|column| {
                let density = by_group(&profile.probabilities(column, self.alphabet));
                let mut letters =
                    each(|g| Word { key: g as u32, density: density[g], chance: chance[g] });
                letters[..groups]
                    .sort_unstable_by_key(|letter: &Word| (!letter.density.to_bits(), letter.key));
                (letters, (0..groups).map(|g| density[g] / chance[g]).fold(0.0, f32::max))
            })
            .collect();

        let (mut words, mut longer, mut needs) = (Vec::new(), Vec::new(), Vec::new());
        for (column, span) in columns.windows(self.shape.span()).enumerate() {
            // What a prefix needs for the best remaining letters to lift it over the thresholds.
            let mut need = (self.min_density, self.min_odds);
            for &offset in self.shape.offsets.iter().rev() {
                needs.push(need);
                need = (need.0 / span[offset].0[0].density, need.1 / span[offset].1);
            }
            words.clear();
            words.push(Word { key: 0, density: 1.0, chance: 1.0 });
            for (&offset, (min_density, min_odds)) in
                self.shape.offsets.iter().zip(needs.drain(..).rev())
            {
                longer.clear();
                for prefix in &words {
                    let extended = span[offset].0[..groups].iter().map(|letter| Word {
                        key: prefix.key * self.shape.groups + letter.key,
                        density: prefix.density * letter.density,
                        chance: prefix.chance * letter.chance,
                    });
                    let dense = extended.take_while(|word| word.density >= min_density);
                    longer.extend(dense.filter(|word| word.density >= min_odds * word.chance));
                }
                std::mem::swap(&mut words, &mut longer);
            }
            words.iter().for_each(|&word| emit(column, word));
        }
    }
}
