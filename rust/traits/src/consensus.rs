//! Describes a site by the residues that it matches best in its class.
//!
//! Its weights would not do, since they only say what the other sites and features left for it.

use std::iter::zip;

use motifier_patterns::Alphabet;
use motifier_runtime::vectorized;

use crate::examples::Examples;
use crate::findings::{Finding, stretch};
use crate::model::Sites;
use crate::sites::{Bank, LANES, Trace};
use crate::spelling::spell_sets;
use crate::strands::Strands;
use crate::words::End;

/// A site has a place if its instances start within this share of the length, but for a tail of
/// them on either side.
const MAX_SPREAD: f64 = 0.35;
const TAIL: f64 = 0.1;

/// A letter this common joins a column's consensus even if the commoner ones would suffice.
const COMMON_LETTER: f32 = 0.25;

/// A site's best match in one sequence.
#[derive(Clone, Copy)]
struct Match {
    row: u32,
    score: f32,
    strand: usize,
    position: usize,
}

/// Fills in what some sites look like in a sample, and gives those that have a consensus.
pub fn describe(sites: &mut Sites, examples: &Examples, sample: &[u32]) -> Vec<Finding> {
    let (bank, alphabet) = (&sites.bank, examples.alphabet());
    let (mut strands, mut trace) = (Strands::default(), Trace::default());
    let mut matches: [Vec<Match>; LANES] = Default::default();
    for &row in sample {
        examples.read(row, &mut strands);
        let (scores, best) =
            vectorized!((bank.trace(&strands, &mut trace), trace.best(strands.length())));
        for (matches, (score, (strand, position))) in zip(&mut matches, zip(scores, best)) {
            matches.push(Match { row, score, strand, position });
        }
    }
    let mut findings = Vec::new();
    for (lane, mut matches) in matches.into_iter().enumerate() {
        let class = bank.classes[lane];
        let ([support, others], means) =
            keep_holders(&mut matches, |row| examples.labels[row as usize] == class);
        let (mut logo, is_reversed) = logo(bank, examples, &matches);
        let consensus = |column: &Vec<f32>| consensus(column, alphabet, matches.len());
        let mut sets: Vec<u32> = logo.iter().map(consensus).collect();
        sites.usual[lane] = (means[0] + means[1]) as f32 / 2.0;
        zip(&mut sites.consensus, &sets).for_each(|(column, &set)| column[lane] = set);

        let named = |set: &u32| *set != 0;
        let (Some(first), Some(last)) = (sets.iter().position(named), sets.iter().rposition(named))
        else {
            continue;
        };
        let span = last + 1 - first;
        logo = logo[first..=last].to_vec();
        // It is spelt as most of its instances are in the given sequences.
        if is_reversed {
            logo.reverse();
            logo.iter_mut().for_each(|column| column.reverse());
            sets = logo.iter().map(consensus).collect();
        }
        let end = if is_reversed { End::Finish } else { End::Start };
        let starts = matches.iter().filter_map(|found| {
            let length = examples.sequences[found.row as usize].len();
            let start = (found.position + first).checked_sub(bank.width() / 2)?;
            (start + span <= length).then(|| (end.distance(start, span, length), length))
        });
        findings.push(Finding {
            class,
            pattern: spell_sets(alphabet, sets.iter().copied().enumerate()),
            letters: sets.iter().filter(|set| set.count_ones() == 1).count(),
            weight: (means[0] - means[1]) * (1.0 - 1.0 / examples.classes as f64),
            support,
            others,
            place: place(&starts.collect::<Vec<_>>(), span, examples),
            logo: logo.concat(),
        });
    }
    findings
}

/// Keeps the matches of the site's own class that lie above the cut which parts the classes best.
///
/// Returns the shares above it and the mean scores, each in that class and then in the others.
fn keep_holders(matches: &mut Vec<Match>, is_own: impl Fn(u32) -> bool) -> ([f64; 2], [f64; 2]) {
    let own = matches.iter().filter(|found| is_own(found.row)).count();
    let sizes = [own, matches.len() - own].map(|size| size.max(1) as f64);
    let shares = |counts: [f64; 2]| [counts[0] / sizes[0], counts[1] / sizes[1]];
    matches.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.row.cmp(&b.row)));
    let (mut above, mut sums, mut holders, mut best) = ([0.0; 2], [0.0; 2], 0, [0.0; 2]);
    for (index, found) in matches.iter().enumerate() {
        let side = usize::from(!is_own(found.row));
        above[side] += 1.0;
        sums[side] += f64::from(found.score);
        let [support, others] = shares(above);
        if support - others > best[0] - best[1] {
            (holders, best) = (index + 1, [support, others]);
        }
    }
    matches.truncate(holders);
    matches.retain(|found| is_own(found.row));
    (best, shares(sums))
}

/// Each letter's frequency in each column, and whether most matches are on the other strand.
fn logo(bank: &Bank, examples: &Examples, matches: &[Match]) -> (Vec<Vec<f32>>, bool) {
    let mut logo = vec![vec![0.0; examples.alphabet().size()]; bank.width()];
    let (mut strands, mut reversed) = (Strands::default(), 0);
    for found in matches {
        examples.read(found.row, &mut strands);
        reversed += usize::from(!strands.is_given(found.strand));
        let residues = strands.iter().nth(found.strand).unwrap_or_default();
        for (column, at) in bank.columns(found.position, residues.len()) {
            if let Some(frequency) = logo[column].get_mut(usize::from(residues[at])) {
                *frequency += 1.0 / matches.len() as f32;
            }
        }
    }
    (logo, 2 * reversed > matches.len())
}

/// The fewest letters that make up most of a column of so many instances, as bits; or none.
fn consensus(frequencies: &[f32], alphabet: Alphabet, instances: usize) -> u32 {
    // The share that one letter needs, that two need together, and so on.
    let needed: &[f32] = match alphabet {
        Alphabet::Dna => &[0.7, 0.86],
        Alphabet::Protein => &[0.5, 0.55, 0.6, 0.64],
    };
    let mut letters: Vec<usize> = (0..frequencies.len()).collect();
    letters.sort_by(|&a, &b| frequencies[b].total_cmp(&frequencies[a]));
    let (mut set, mut share, doubt) = (0u32, 0.0, 0.5 / (instances as f32).sqrt());
    for (&letter, needed) in zip(&letters, needed) {
        (set, share) = (set | 1 << letter, share + frequencies[letter]);
        let next = frequencies[letters[set.count_ones() as usize]];
        if share >= needed + doubt && (next < COMMON_LETTER || share + next > 1.0) {
            return set;
        }
    }
    0
}

/// Where most of some instances lie, given the start of each and the length of its sequence.
fn place(starts: &[(usize, usize)], span: usize, examples: &Examples) -> Option<[i64; 2]> {
    let middle = |end: End| {
        let mut distances: Vec<usize> =
            starts.iter().map(|&(start, length)| end.distance(start, span, length)).collect();
        distances.sort_unstable();
        let tail = (distances.len() as f64 * TAIL) as usize;
        Some((end, *distances.get(tail)?, distances[distances.len() - 1 - tail]))
    };
    // Windows of bases are counted from their start, and proteins from the nearer end.
    let is_protein = examples.alphabet() == Alphabet::Protein;
    let (end, nearest, furthest) =
        [middle(End::Start)?, middle(End::Finish)?].into_iter().min_by_key(
            |&(_, nearest, furthest)| (furthest - nearest, is_protein.then_some(nearest)),
        )?;
    let is_placed = (furthest - nearest) as f64
        <= MAX_SPREAD * (examples.composition.usual_length - span as f64);
    is_placed.then(|| stretch(end, nearest, furthest, span))
}
