//! Contrast patterns: those that the miner finds frequent in one class, and rare in the others.

use std::collections::BTreeSet;
use std::iter::zip;
use std::sync::atomic::AtomicUsize;

use motifier_patterns::gap::Tuples;
use motifier_patterns::miner::{self, Settings};
use motifier_patterns::scanner::Scanner;
use motifier_patterns::trie::Trie;
use motifier_patterns::{Alphabet, Gap, Ragged};
use motifier_runtime::{Error, Job, Result, ensure};
use rayon::prelude::*;

use crate::examples::Examples;
use crate::strands::{Strands, reverse_complement};

/// The contrast, in standard deviations, that a pattern needs. Less lets in those of chance.
const MIN_CONTRAST: f32 = 4.0;

/// The most patterns that a search keeps for a class. More cost time, and mostly repeat the rest.
const KEPT_PER_CLASS: usize = 64;

/// Only copies of one sequence share longer patterns than this, and then very many.
const MAX_LENGTH: usize = 16;

/// A class with more frequent patterns than this is mined again, for shorter ones.
const MAX_FREQUENT: usize = 20_000;

/// Fewer sequences of a class than this cannot show a contrast.
const MIN_SUPPORTERS: f64 = 6.0;

/// One run of the miner, on a sample of about so many residues.
struct Search {
    gap: (i64, i64),
    min_support: f64,
    residues: usize,
}

/// A run that finds too many is repeated for patterns of up to this share of the length.
const SHORTENING: f64 = 0.43;

/// A flexible gap makes far more patterns frequent by chance, so it takes a greater support. Among
/// nucleotides it makes all of them frequent, up to lengths that cannot be enumerated.
const fn searches(alphabet: Alphabet) -> &'static [Search] {
    match alphabet {
        Alphabet::Protein => &[
            Search { gap: (0, 0), min_support: 0.03, residues: 100_000 },
            Search { gap: (0, 2), min_support: 0.4, residues: 40_000 },
        ],
        Alphabet::Dna => &[Search { gap: (0, 0), min_support: 0.08, residues: 100_000 }],
    }
}

/// Patterns that share a gap, each of which is a feature.
#[derive(Debug)]
pub struct Patterns {
    pub letters: Ragged<u8>,
    /// Whether each feature is the root of the pattern's density, or else its presence.
    pub by_density: Vec<bool>,
    trie: Trie,
}

impl Patterns {
    pub fn new(letters: Ragged<u8>, gap: Gap, by_density: Vec<bool>, job: &Job) -> Result<Self> {
        ensure!(by_density.len() == letters.len(), "the model's patterns are damaged");
        Ok(Self { trie: Trie::new(&letters, gap, job)?, letters, by_density })
    }

    pub fn gap(&self) -> Gap {
        self.trie.gap
    }

    pub fn is_rigid(&self) -> bool {
        self.gap().width() == 1
    }

    /// Some of them.
    pub fn take(&self, numbers: &[u32], job: &Job) -> Result<Self> {
        let by_density = numbers.iter().map(|&number| self.by_density[number as usize]).collect();
        Self::new(self.letters.take(numbers), self.gap(), by_density, job)
    }
}

/// The number of patterns in some sets.
pub fn count(sets: &[Patterns]) -> usize {
    sets.iter().map(|set| set.letters.len()).sum()
}

/// The letters and the gap of each pattern in some sets.
pub fn listed(sets: &[Patterns]) -> Vec<(&[u8], Gap)> {
    sets.iter().flat_map(|set| set.letters.iter().map(|letters| (letters, set.gap()))).collect()
}

/// What [`Matchers`] need to know of some sequences, for each set.
pub fn tuples(sets: &[Patterns], sequences: &Ragged<u8>) -> Result<Vec<Tuples>> {
    sets.iter().map(|set| set.trie.tuples(sequences)).collect()
}

/// One thread's means of measuring some sets of patterns.
pub struct Matchers<'a>(Vec<Matcher<'a>>);

impl<'a> Matchers<'a> {
    pub fn new(sets: &'a [Patterns], tuples: &'a [Tuples], usual_length: f64) -> Self {
        let matcher = |(patterns, tuples): (&'a Patterns, _)| Matcher {
            patterns,
            scanner: Scanner::new(&patterns.trie, tuples, 0.0),
            usual_length,
            instances: vec![0.0; patterns.letters.len()],
            held: Vec::new(),
        };
        Self(zip(sets, tuples).map(matcher).collect())
    }

    /// Visits the patterns that a sequence holds, numbered through all sets, with their features.
    pub fn features(
        &mut self,
        strands: &Strands,
        job: &Job,
        mut visit: impl FnMut(usize, f32),
    ) -> Result<()> {
        let mut first = 0;
        for matcher in &mut self.0 {
            matcher.features(strands, job, |pattern, value| visit(first + pattern, value))?;
            first += matcher.patterns.letters.len();
        }
        Ok(())
    }
}

struct Matcher<'a> {
    patterns: &'a Patterns,
    scanner: Scanner<'a>,
    usual_length: f64,
    instances: Vec<f64>,
    held: Vec<u32>,
}

impl Matcher<'_> {
    fn features(
        &mut self,
        strands: &Strands,
        job: &Job,
        mut visit: impl FnMut(usize, f32),
    ) -> Result<()> {
        for strand in strands.iter() {
            self.scanner.scan(strand, job, |hit| {
                for &pattern in &self.patterns.trie.patterns_of[hit.word] {
                    if self.instances[pattern as usize] == 0.0 {
                        self.held.push(pattern);
                    }
                    self.instances[pattern as usize] += hit.instances;
                }
            })?;
        }
        // One instance in a sequence of the usual length counts as much as presence does.
        let dilution = self.usual_length / strands.length() as f64;
        for pattern in self.held.drain(..).map(|pattern| pattern as usize) {
            let density = (std::mem::take(&mut self.instances[pattern]) * dilution) as f32;
            visit(pattern, if self.patterns.by_density[pattern] { density.sqrt() } else { 1.0 });
        }
        Ok(())
    }
}

/// A feature's greatest excess in one class over the others, in standard deviations.
#[derive(Debug, Clone, Copy)]
pub struct Contrast {
    pub class: u32,
    pub deviations: f32,
    /// The share of the variance between that class and the others that the feature explains.
    pub explained: f32,
}

/// The sums from which the contrasts of some features follow.
pub struct Tally {
    /// By class, the sequences or residues in which features were counted.
    sizes: Vec<f32>,
    /// By feature and then class.
    sums: Vec<f32>,
    squares: Vec<f32>,
}

impl Tally {
    pub fn new(features: usize, classes: usize) -> Self {
        Self {
            sizes: vec![0.0; classes],
            sums: vec![0.0; features * classes],
            squares: vec![0.0; features],
        }
    }

    pub fn grow(&mut self, class: u32, size: usize) {
        self.sizes[class as usize] += size as f32;
    }

    #[inline(always)]
    pub fn add(&mut self, class: u32, feature: usize, value: f32) {
        self.sums[feature * self.sizes.len() + class as usize] += value;
        self.squares[feature] += value * value;
    }

    pub fn contrasts(&self) -> impl Iterator<Item = Contrast> {
        let all: f32 = self.sizes.iter().sum();
        zip(self.sums.chunks(self.sizes.len()), &self.squares).map(move |(sums, squares)| {
            let mean = sums.iter().sum::<f32>() / all;
            // The floor keeps a feature of a few sequences from looking sure.
            let variance = (squares / all - mean * mean).max(0.0) + 1.0 / all;
            let mut best = Contrast { class: 0, deviations: 0.0, explained: 0.0 };
            for (class, (sum, size)) in (0..).zip(zip(sums, &self.sizes)) {
                let deviations =
                    (sum - size * mean) / (variance * size * (1.0 - size / all) + 1e-9).sqrt();
                if deviations > best.deviations {
                    best = Contrast { class, deviations, explained: deviations * deviations / all };
                }
            }
            best
        })
    }
}

/// For each gap that gives any, the patterns of greatest contrast among some rows.
pub fn mine(
    examples: &Examples,
    rows: &[u32],
    job: &Job,
) -> Result<Vec<(Patterns, Vec<Contrast>)>> {
    let found = searches(examples.alphabet()).into_par_iter().map(|search| {
        let gap = Gap::new(search.gap.0, search.gap.1)?;
        let sample = examples.sample(rows, search.residues);
        let classes = sample.par_iter().map(|rows| frequent(examples, rows, search, gap, job));
        let mut candidates = BTreeSet::new();
        for pattern in classes.collect::<Result<Vec<_>>>()?.iter().flat_map(Ragged::iter) {
            let other: Vec<u8> = reverse_complement(pattern).collect();
            let is_second = examples.both_strands() && *other < *pattern;
            candidates.insert(if is_second { other } else { pattern.to_vec() });
        }
        let letters: Ragged<u8> = candidates.iter().map(Vec::as_slice).collect();
        let candidates = Patterns::new(letters, gap, vec![true; candidates.len()], job)?;
        select(examples, &sample.concat(), &candidates, job)
    });
    let found: Vec<_> = found.collect::<Result<_>>()?;
    Ok(found.into_iter().filter(|(_, contrasts)| !contrasts.is_empty()).collect())
}

/// The frequent patterns of a class that are longer than the words of its composition.
fn frequent(
    examples: &Examples,
    rows: &[u32],
    search: &Search,
    gap: Gap,
    job: &Job,
) -> Result<Ragged<u8>> {
    let min_support = search.min_support.max(MIN_SUPPORTERS / rows.len() as f64);
    let mut settings = Settings {
        gap,
        max_length: MAX_LENGTH,
        min_support,
        min_density: 0.0,
        max_patterns: MAX_FREQUENT,
    };
    let shortest = if examples.alphabet() == Alphabet::Dna { 5 } else { 3 };
    let class = examples.sequences.take(rows);
    while min_support <= 1.0 && settings.max_length >= shortest {
        match miner::frequent(&class, &settings, &AtomicUsize::new(0), job) {
            Ok(found) => {
                return Ok(found.patterns.iter().filter(|p| p.len() >= shortest).collect());
            }
            Err(Error::Invalid(_)) => {
                settings.max_length = (settings.max_length as f64 * SHORTENING) as usize;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(Ragged::default())
}

/// The best of some candidates, each by whichever of presence and density has more contrast.
fn select(
    examples: &Examples,
    rows: &[u32],
    candidates: &Patterns,
    job: &Job,
) -> Result<(Patterns, Vec<Contrast>)> {
    let tally = || Tally::new(candidates.letters.len(), examples.classes);
    let (mut presence, mut density, mut strands) = (tally(), tally(), Strands::default());
    let sets = std::slice::from_ref(candidates);
    let tuples = tuples(sets, examples.sequences)?;
    let mut matcher = Matchers::new(sets, &tuples, examples.composition.usual_length);
    for &row in rows {
        let class = examples.read(row, &mut strands);
        presence.grow(class, 1);
        density.grow(class, 1);
        matcher.features(&strands, job, |pattern, value| {
            presence.add(class, pattern, 1.0);
            density.add(class, pattern, value);
        })?;
    }
    let better = |(pattern, (presence, density)): (usize, (Contrast, Contrast))| {
        let by_density = density.deviations > presence.deviations;
        (pattern as u32, by_density, if by_density { density } else { presence })
    };
    let mut best: Vec<_> =
        zip(presence.contrasts(), density.contrasts()).enumerate().map(better).collect();
    best.retain(|(.., contrast)| contrast.deviations >= MIN_CONTRAST);
    best.sort_by(|a, b| b.2.deviations.total_cmp(&a.2.deviations));
    let mut kept = vec![0; examples.classes];
    best.retain(|(.., contrast)| {
        kept[contrast.class as usize] += 1;
        kept[contrast.class as usize] <= KEPT_PER_CLASS
    });
    let (chosen, by_density, contrasts): (Vec<_>, _, _) = best.into_iter().collect();
    let patterns =
        Patterns::new(candidates.letters.take(&chosen), candidates.gap(), by_density, job)?;
    Ok((patterns, contrasts))
}
