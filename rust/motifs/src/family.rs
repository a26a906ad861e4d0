//! Training: splits each class into groups of related members, and gives each group a profile.
//!
//! A group starts from one central member. The others are aligned to it, nearest first, and those
//! that score well refine its profile, which then recruits further. Members that are left over
//! start groups of their own, so a class need not be one family. Members that come aligned are a
//! group as they are.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use motifier_patterns::{Alphabet, Sequences};
use motifier_runtime::vectorized;
use motifier_runtime::{Job, Result};
use rayon::prelude::*;

use crate::align::{Aligner, Band, Bonus, END_BONUS, Match, UNBANDED, diagonals};
use crate::estimate::{Aligned, Estimate, MAX_COLUMNS, from_alignment};
use crate::hmm::{self, HmmArrays, UNITS_PER_BIT, log2};
use crate::neighbours::Neighbours;
use crate::profile::Profile;
use crate::statistics::Statistics;

/// How many members each round recruits before the profile is estimated again.
const ROUNDS: [usize; 5] = [12, 48, 150, 400, usize::MAX];

/// The most members that shape a profile. Further ones are only checked against it.
const MAX_MEMBERS: usize = 1000;

/// A round ends after this many more refusals in a row than it has members.
const PATIENCE: usize = 6;

/// Units added to each match in training, where two sequences are known to belong together.
const MATCH_BONUS: u8 = 3;

/// After an alignment of this many bits, the next stays within `MARGIN` diagonals of it.
const SETTLED_BITS: f32 = 60.0;
const MARGIN: isize = 16;

/// A first alignment is tried this near the matrix's corners, if the whole is so many times as wide.
/// It stands if it matches this share of the shorter of the two. Less would cut off long gaps.
const CORNER_REACH: isize = 48;
const CORNER_SAVING: isize = 2;
const WHOLE_SHARE: f32 = 0.9;

/// A sequence joins a group with these bits more than chance gives, and these for each residue, so
/// that the profile can stand for all of it. Less merges unrelated members, and more splits families.
const ADMISSION_BITS: f32 = 3.0;
const ADMISSION_PER_RESIDUE: f32 = 0.1;

/// Longer nucleotides are genomes. The members alone classify those, and profiles of them would
/// take ten times as long to train. One piece of `GENOME_PIECE` bases stands for them all.
pub const MAX_GENE: usize = 10_000;
const GENOME_PIECE: usize = 256;

/// The profiles of some classes, in class order, as the arrays that a model keeps.
#[derive(Debug, Default)]
pub struct Trained {
    pub hmms: HmmArrays,
    pub classes: Vec<u32>,
    /// How many training sequences each profile stands for.
    pub members: Vec<u32>,
}

/// Builds the profiles of `sequences`, whose class numbers are `labels`.
pub fn train(sequences: &Sequences, labels: &[u32], job: &Job) -> Result<Trained> {
    let classes = sequences.members(labels)?;
    job.begin("Aligning classes", sequences.len());
    let each = (0..classes.len()).into_par_iter().with_max_len(1).map(|class| {
        let (alignments, unaligned) = by_alignment(sequences, &classes[class]);
        let pieces = pieces(unaligned, sequences.alphabet);
        let mut groups = Class::new(pieces, sequences.alphabet, job)?.groups()?;
        for rows in alignments.into_values() {
            let members = rows.len();
            groups.push((vectorized!(from_alignment(rows, sequences.alphabet)), members));
        }
        for (hmm, _) in &mut groups {
            hmm.statistics[0] = vectorized!(Statistics::estimate(hmm.last(sequences.alphabet)));
        }
        job.advance(classes[class].len()).map(|()| groups)
    });

    let mut trained = Trained::default();
    for (class, groups) in (0..).zip(each.collect::<Result<Vec<_>>>()?) {
        for (hmm, members) in groups {
            trained.hmms.append(hmm);
            trained.classes.push(class);
            trained.members.push(members as u32);
        }
    }
    Ok(trained)
}

/// The members, cut to fit profiles. Of a class's genomes only one piece is left.
fn pieces(members: Vec<&[u8]>, alphabet: Alphabet) -> Vec<&[u8]> {
    let is_gene = |member: &&[u8]| alphabet == Alphabet::Protein || member.len() <= MAX_GENE;
    let (genes, genomes): (Vec<_>, Vec<_>) = members.into_iter().partition(is_gene);
    let cut = genes.into_iter().flat_map(|residues| {
        residues.chunks(residues.len().div_ceil(residues.len() / MAX_COLUMNS + 1).max(1))
    });
    cut.chain(genomes.first().map(|genome| &genome[..GENOME_PIECE])).collect()
}

/// The rows that some members have in each alignment, and the members that have none.
fn by_alignment<'a>(
    sequences: &'a Sequences,
    members: &[u32],
) -> (BTreeMap<u32, Vec<Aligned<'a>>>, Vec<&'a [u8]>) {
    let mut alignments = BTreeMap::<_, Vec<_>>::new();
    let mut unaligned = Vec::new();
    for &member in members {
        let residues = &sequences[member as usize];
        let row =
            sequences.aligned(member as usize).filter(|row| row.a3m.len() <= hmm::MAX_COLUMNS);
        match row.and_then(|row| Some((row.alignment, Aligned::given(residues, row.a3m)?))) {
            Some((alignment, aligned)) => alignments.entry(alignment).or_default().push(aligned),
            None => unaligned.push(residues),
        }
    }
    (alignments, unaligned)
}

struct Class<'a> {
    members: Vec<&'a [u8]>,
    alphabet: Alphabet,
    /// The members that no group has taken.
    free: Vec<bool>,
    /// Where each member is to be aligned to the growing profile.
    bands: Vec<Band>,
    neighbours: Neighbours,
    aligner: Aligner,
    job: &'a Job,
}

impl<'a> Class<'a> {
    fn new(members: Vec<&'a [u8]>, alphabet: Alphabet, job: &'a Job) -> Result<Self> {
        let neighbours = Neighbours::new(&members, alphabet, job)?;
        let free = vec![true; members.len()];
        let bands = vec![UNBANDED; members.len()];
        Ok(Self { members, alphabet, free, bands, neighbours, aligner: Aligner::default(), job })
    }

    /// Each group's profile and size.
    fn groups(mut self) -> Result<Vec<(HmmArrays, usize)>> {
        let mut lengths: Vec<usize> = self.members.iter().map(|member| member.len()).collect();
        lengths.sort_unstable();
        // A good seed is central, and of a little over median length.
        let mut seeds: Vec<usize> = (0..self.members.len()).collect();
        seeds.sort_by_cached_key(|&member| {
            let ratio = self.members[member].len() as f32 / lengths[lengths.len() * 6 / 10] as f32;
            let likeness = ratio.min(1.0 / ratio);
            Reverse((self.neighbours.centrality(member) * likeness * likeness).to_bits())
        });

        let mut groups = Vec::new();
        for (place, &seed) in seeds.iter().enumerate() {
            if std::mem::take(&mut self.free[seed]) {
                groups.push(self.grow(seed, &seeds[place..])?);
            }
        }
        Ok(groups)
    }

    /// Grows a group from `seed`, among the free members of `rest`.
    fn grow(&mut self, seed: usize, rest: &[usize]) -> Result<(HmmArrays, usize)> {
        let (alphabet, residues) = (self.alphabet, self.members[seed]);
        let estimate = |members, columns| vectorized!(Estimate::new(members, columns, alphabet));
        let mut current = estimate(vec![Aligned::seed(residues)], residues.len());
        self.bands[seed] = 0..=0;
        let nearest = self.neighbours.nearest(seed, &self.free);
        let mut known = nearest.clone();
        known.sort_unstable();

        let (mut group, mut tried) = (Vec::new(), Vec::new());
        for wanted in ROUNDS {
            let (mut aligned, mut refusals) = (Vec::new(), 0);
            group.clear();
            let others = rest.iter().filter(|member| known.binary_search(member).is_err());
            for (place, &member) in [&seed].into_iter().chain(&nearest).chain(others).enumerate() {
                if place > 0 && !self.free[member] {
                    continue;
                }
                self.job.check()?;
                tried.push(member);
                refusals += 1;
                if let Some(admitted) = self.admit(member, &current.profile) {
                    refusals = 0;
                    group.push(member);
                    aligned.extend((aligned.len() < MAX_MEMBERS).then_some(admitted));
                }
                if group.len() >= wanted || refusals > PATIENCE + group.len() {
                    break;
                }
            }
            if aligned.len() < 2 {
                break;
            }
            let next = estimate(aligned, current.profile.columns);
            // A round that was not cut short, and changes nothing, would only be repeated.
            if group.len() < wanted && next.hmm == current.hmm {
                break;
            }
            current = next;
            for &member in &group {
                let band = &mut self.bands[member];
                *band = band.start() + current.moved.0..=band.end() + current.moved.1;
            }
        }
        tried.into_iter().for_each(|member| self.bands[member] = UNBANDED);
        group.iter().for_each(|&member| self.free[member] = false);
        Ok((current.hmm, group.len().max(1)))
    }

    /// A member's alignment to a profile, if it is good enough to join.
    fn admit(&mut self, member: usize, profile: &Profile) -> Option<Aligned<'a>> {
        let residues = self.members[member];
        let band = std::mem::replace(&mut self.bands[member], UNBANDED);
        let guessed =
            (band == UNBANDED).then(|| self.align_end_to_end(residues, profile)).flatten();
        let (bits, path) = guessed.unwrap_or_else(|| self.align(residues, profile, band));
        if bits < admission(residues.len(), profile.columns) {
            return None;
        }
        let aligned = Aligned::extended(residues, &path, profile.columns);
        if bits >= SETTLED_BITS {
            let band = diagonals(&aligned.path);
            self.bands[member] = band.start() - MARGIN..=band.end() + MARGIN;
        }
        Some(aligned)
    }

    /// Tries the diagonals between the two corners of the matrix, where most members align. Gives
    /// nothing if that would save little, or if the whole matrix may hold a better alignment.
    fn align_end_to_end(
        &mut self,
        residues: &[u8],
        profile: &Profile,
    ) -> Option<(f32, Vec<Match>)> {
        let corner = profile.columns as isize - residues.len() as isize;
        let low = corner.min(0) - CORNER_REACH;
        let high = corner.max(0) + CORNER_REACH;
        if CORNER_SAVING * (high - low) > profile.columns as isize {
            return None;
        }
        let (bits, path) = self.align(residues, profile, low..=high);
        let taken = diagonals(&path);
        let is_whole =
            path.len() as f32 >= WHOLE_SHARE * residues.len().min(profile.columns) as f32;
        let is_inside = low + MARGIN <= *taken.start() && *taken.end() <= high - MARGIN;
        (bits >= SETTLED_BITS && is_whole && is_inside).then_some((bits, path))
    }

    /// The bits of the best alignment within a band, and its path.
    fn align(&mut self, residues: &[u8], profile: &Profile, band: Band) -> (f32, Vec<Match>) {
        let bonus = Bonus { per_match: MATCH_BONUS, per_end: END_BONUS };
        let score = self.aligner.align(residues, profile, band, bonus);
        let mut path = Vec::new();
        self.aligner.trace(residues, profile, &mut path);
        let bonuses = f32::from(END_BONUS) + f32::from(MATCH_BONUS) * path.len() as f32;
        ((f32::from(score) - bonuses) / UNITS_PER_BIT, path)
    }
}

/// The bits that admit a sequence to a group.
fn admission(residues: usize, columns: usize) -> f32 {
    (log2((residues * columns) as f32) + ADMISSION_BITS)
        .max(ADMISSION_PER_RESIDUE * residues as f32)
}
