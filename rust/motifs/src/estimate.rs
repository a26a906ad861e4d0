//! Turns sequences that are aligned to a profile into a better profile.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::{CODES, UNKNOWN};
use motifier_runtime::simd::each;

use crate::align::Match;
use crate::hmm::{HmmArrays, Transitions, log2};
use crate::profile::Profile;
use crate::statistics::Statistics;
use crate::substitution::{PerLetter, Substitution, normalised};

/// The most columns that self-alignment gives a profile, which keeps its scores within 16 bits.
pub const MAX_COLUMNS: usize = 2048;

/// An insertion that this share of the members has becomes columns.
const COMMON: f32 = 0.4;
/// A column that less than this share of the members fills is dropped.
const RARE: f32 = 0.35;

// Before any evidence: the chance that a gap opens, that it closes, and what these count for.
const GAP_OPEN: f32 = 0.025;
const INSERTION_CLOSE: f32 = 0.33;
const DELETION_CLOSE: f32 = 0.4;
const GAP_PRIOR_WEIGHT: f32 = 1.5;

/// A longer insertion is another domain, and says nothing more of how insertions extend.
const MAX_COUNTED_INSERTION: u32 = 30;

/// The least weight of going straight on. Members that both insert and delete would leave it none.
const LEAST_CONTINUATION: f32 = 0.25;

// What a column's own counts weigh against the substitution matrix's. More tells related families
// apart, and loses remote members.
const PROTEIN_TRUST: f32 = 0.025;
const DNA_TRUST: f32 = 0.5;

/// A sequence and its matches to the columns of a profile, of which there is at least one.
#[derive(Debug, Clone)]
pub struct Aligned<'a> {
    pub residues: &'a [u8],
    pub path: Vec<Match>,
}

impl<'a> Aligned<'a> {
    /// A sequence whose residues are themselves the columns.
    pub fn seed(residues: &'a [u8]) -> Self {
        let path = (0..residues.len() as u32).map(|i| Match { position: i, column: i }).collect();
        Self { residues, path }
    }

    /// A sequence and its row of an alignment in A3M form, unless the row matches no column.
    pub fn given(residues: &'a [u8], a3m: &[u8]) -> Option<Self> {
        let mut next = Match { position: 0, column: 0 };
        let mut path = Vec::new();
        for cell in a3m {
            path.extend(cell.is_ascii_uppercase().then_some(next));
            next.position += u32::from(cell.is_ascii_alphabetic());
            next.column += u32::from(!cell.is_ascii_lowercase());
        }
        (!path.is_empty() && next.position as usize == residues.len())
            .then_some(Self { residues, path })
    }

    /// Continues a local alignment without gaps, until the sequence or the profile ends.
    pub fn extended(residues: &'a [u8], local: &[Match], columns: usize) -> Self {
        let (first, last) = (local[0], local[local.len() - 1]);
        let lead = (1..=first.position.min(first.column)).rev();
        let tail = 1..(residues.len() as u32 - last.position).min(columns as u32 - last.column);
        let lead = lead.map(|i| Match { position: first.position - i, column: first.column - i });
        let tail = tail.map(|i| Match { position: last.position + i, column: last.column + i });
        Self { residues, path: lead.chain(local.iter().copied()).chain(tail).collect() }
    }

    fn matches(&self) -> impl Iterator<Item = (usize, usize)> {
        self.path.iter().map(|m| (m.column as usize, self.residues[m.position as usize] as usize))
    }

    /// Each run of unmatched residues: the column before which it lies, its start and its length.
    fn insertions(&self, columns: usize) -> impl Iterator<Item = (usize, u32, u32)> {
        let (first, last) = (self.path[0], self.path[self.path.len() - 1]);
        let lead = (first.column == 0).then_some((0, 0, first.position));
        let rest = self.residues.len() as u32 - last.position - 1;
        let tail =
            (last.column as usize + 1 == columns).then_some((columns, last.position + 1, rest));
        let inner = self.path.windows(2).map(|pair| {
            (
                pair[0].column as usize + 1,
                pair[0].position + 1,
                pair[1].position - pair[0].position - 1,
            )
        });
        lead.into_iter().chain(inner).chain(tail).filter(|insertion| insertion.2 > 0)
    }
}

/// The model of a group, and its form for the aligner.
#[derive(Debug, Clone)]
pub struct Estimate {
    pub hmm: HmmArrays,
    pub profile: Profile,
    /// The least and the most that a column moved from the previous profile.
    pub moved: (isize, isize),
}

impl Estimate {
    /// The profile of `members`, which are aligned to `columns` columns of an earlier one.
    #[inline(always)]
    pub fn new(mut members: Vec<Aligned>, columns: usize, alphabet: Alphabet) -> Self {
        let (weights, diversity) = weigh(&members, columns);
        let (columns, moved) = rechoose_columns(&mut members, &weights, columns);
        let hmm = count(&members, &weights, columns, diversity, alphabet);
        Self { profile: Profile::new(hmm.last(alphabet)), hmm, moved }
    }
}

/// The model of an alignment that the user gave. It keeps every column that some member fills.
pub fn from_alignment(mut members: Vec<Aligned>, alphabet: Alphabet) -> HmmArrays {
    let mut filled: Vec<u32> = members.iter().flat_map(|m| &m.path).map(|m| m.column).collect();
    filled.sort_unstable();
    filled.dedup();
    for matched in members.iter_mut().flat_map(|member| &mut member.path) {
        matched.column = filled.partition_point(|&column| column < matched.column) as u32;
    }
    let (weights, diversity) = weigh(&members, filled.len());
    count(&members, &weights, filled.len(), diversity, alphabet)
}

/// The model that some weighted members give. Its statistics are left for the last estimate.
#[inline(always)]
fn count(
    members: &[Aligned],
    weights: &[f32],
    columns: usize,
    diversity: f32,
    alphabet: Alphabet,
) -> HmmArrays {
    let mut counts = vec![Counts::default(); columns];
    for (member, &weight) in members.iter().zip(weights) {
        member.matches().for_each(|(column, residue)| counts[column].letters[residue] += weight);
        for pair in member.path.windows(2) {
            let next = pair[0].column as usize + 1;
            let landing = pair[1].column as usize;
            let inserted =
                (pair[1].position - pair[0].position - 1).min(MAX_COUNTED_INSERTION) as f32;
            counts[next].continued += weight;
            counts[next].insertions += weight * inserted.min(1.0);
            counts[next].inserted += weight * inserted;
            if landing > next {
                counts[next].deletions += weight;
                counts[next + 1..=landing].iter_mut().for_each(|counts| counts.deleted += weight);
                counts[landing].landings += weight;
            }
        }
    }
    let mut hmm = HmmArrays::default();
    for counts in &counts {
        let emissions = counts.emissions(diversity, alphabet);
        let entry = Transitions::from_array(counts.transitions(diversity).map(log2));
        hmm.push_column(alphabet, &each(|letter| log2(emissions[letter])), entry);
    }
    hmm.finish(alphabet, columns, Some(Statistics::default()));
    hmm.rounded()
}

/// Position-based weights (Henikoff and Henikoff, 1994) that sum to 1, and the mean number of
/// further letters in a column, which stands for the independent observations.
fn weigh(members: &[Aligned], columns: usize) -> (Vec<f32>, f32) {
    let mut shares = vec![[0.0f32; CODES]; columns];
    members
        .iter()
        .flat_map(Aligned::matches)
        .for_each(|(column, letter)| shares[column][letter] += 1.0);
    let mut further = 0.0;
    for column in &mut shares {
        let letters = column.iter().filter(|&&count| count > 0.0).count().max(1) as f32;
        further += letters - 1.0;
        column.iter_mut().for_each(|count| *count = 1.0 / (letters * count.max(1.0)));
    }
    let mean_share = |member: &Aligned| {
        member.matches().map(|(column, letter)| shares[column][letter]).sum::<f32>()
            / member.path.len() as f32
    };
    let weights: Vec<f32> = members.iter().map(mean_share).collect();
    let total: f32 = weights.iter().sum();
    (weights.iter().map(|weight| weight / total).collect(), further / columns as f32)
}

/// Drops the columns that most members skip and adds those that most insert, so that the profile
/// sheds the quirks of its seed. Returns the new number of columns, and the range of their moves.
fn rechoose_columns(
    members: &mut Vec<Aligned>,
    weights: &[f32],
    columns: usize,
) -> (usize, (isize, isize)) {
    let mut matched = vec![0.0; columns];
    let mut spanned = vec![0.0; columns];
    let mut insertions = vec![Vec::new(); columns + 1];
    for (member, &weight) in members.iter().zip(weights) {
        member.path.iter().for_each(|m| matched[m.column as usize] += weight);
        let span =
            member.path[0].column as usize..=member.path[member.path.len() - 1].column as usize;
        spanned[span].iter_mut().for_each(|sum| *sum += weight);
        member
            .insertions(columns)
            .for_each(|(slot, _, length)| insertions[slot].push((length, weight)));
    }

    // Before each old column: the first new column, and how many are added.
    let (mut slots, mut kept, mut total) = (Vec::new(), Vec::new(), 0);
    let mut room = (MAX_COLUMNS - columns) as u32;
    for (slot, insertions) in insertions.iter_mut().enumerate() {
        insertions.sort_by_key(|insertion| std::cmp::Reverse(insertion.0));
        let mut share = 0.0;
        let common = insertions.iter().find(|insertion| {
            share += insertion.1;
            share > COMMON
        });
        let added = common.map_or(0, |insertion| insertion.0).min(room);
        slots.push((total, added));
        kept.push(slot < columns && matched[slot] >= RARE * spanned[slot]);
        room -= added;
        total += added + u32::from(kept[slot]);
    }

    for member in members {
        let old = member.path.iter().filter(|m| kept[m.column as usize]);
        let mut path: Vec<Match> =
            old.map(|m| Match { column: slots[m.column as usize + 1].0 - 1, ..*m }).collect();
        for (slot, start, length) in member.insertions(columns) {
            let (first, added) = slots[slot];
            let taken = length.min(added);
            // A leading overhang hangs from its right end, and any other from its left.
            let (start, first) =
                if slot == 0 { (length - taken, added - taken) } else { (start, first) };
            path.extend((0..taken).map(|i| Match { position: start + i, column: first + i }));
        }
        path.sort_by_key(|m| m.position);
        member.path = path;
    }
    let moves = (0..).zip(&slots).map(|(old, &(first, added))| (first + added) as isize - old);
    (total as usize, (moves.clone().min().unwrap_or(0), moves.max().unwrap_or(0)))
}

/// What the members do in one column and on their way into it, as shares of their weight.
#[derive(Debug, Clone, Copy, Default)]
struct Counts {
    letters: [f32; CODES],
    /// Of those that match the column before and go on: all, those that insert and how much, and
    /// those that delete this one.
    continued: f32,
    insertions: f32,
    inserted: f32,
    deletions: f32,
    /// Of those that delete the column before: all, and those that match this one.
    deleted: f32,
    landings: f32,
}

impl Counts {
    #[inline(always)]
    fn emissions(&self, diversity: f32, alphabet: Alphabet) -> PerLetter {
        let Substitution { background, replacements, .. } = Substitution::of(alphabet);
        let present: f32 = self.letters[..UNKNOWN as usize].iter().sum();
        let observed =
            if present > 0.0 { normalised(each(|a| self.letters[a])) } else { *background };
        let mut expected: PerLetter = [0.0; UNKNOWN as usize];
        for (share, replacements) in observed.iter().zip(replacements) {
            expected.iter_mut().zip(replacements).for_each(|(sum, p)| *sum += share * p);
        }
        // A close-knit family says little about its remote members, and a diverse one much, most of
        // all in a column that it conserves. Four letters show less diversity, so it counts for more.
        let conserved = observed.iter().map(|share| share * share).sum::<f32>().sqrt();
        let trust = diversity
            * diversity
            * present
            * match alphabet {
                Alphabet::Protein => conserved * PROTEIN_TRUST,
                Alphabet::Dna => DNA_TRUST,
            };
        each(|a| (trust * observed[a] + expected[a]) / (trust + 1.0))
    }

    /// In the order of [`Transitions`].
    #[inline(always)]
    fn transitions(&self, diversity: f32) -> [f32; 7] {
        let blend = |seen: f32, of: f32, prior: f32| {
            (diversity * seen + GAP_PRIOR_WEIGHT * prior) / (diversity * of + GAP_PRIOR_WEIGHT)
        };
        let mi = blend(self.insertions, self.continued, GAP_OPEN);
        let md = blend(self.deletions, self.continued, GAP_OPEN);
        let im = blend(self.insertions, self.inserted, INSERTION_CLOSE);
        let dm = blend(self.landings, self.deleted, DELETION_CLOSE);
        [(1.0 - mi - md).max(LEAST_CONTINUATION), mi, md, im, 1.0 - im, dm, 1.0 - dm]
    }
}
