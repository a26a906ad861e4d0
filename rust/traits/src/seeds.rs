//! Where sites start from: the patterns of greatest contrast, anywhere or in one place.

use std::iter::zip;
use std::ops::Range;

use motifier_patterns::Alphabet;
use motifier_runtime::simd::each;
use motifier_runtime::vectorized;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use crate::contrast::{Contrast, Patterns, Tally};
use crate::examples::Examples;
use crate::sites::{Bank, Column, LANES};
use crate::sparse::Features;
use crate::strands::Strands;
use crate::tuning::Tuning;
use crate::words::{End, Table, Windows};

/// Words are tallied in about this many residues.
const SAMPLE: usize = 200_000;

/// The contrast that a tallied word needs. One that has it by chance is no worse a start than noise.
const MIN_CONTRAST: f32 = 3.0;

/// A seed needs this share of the contrast of its class's best. Without enough such seeds they are
/// used again, which lets a lone motif outweigh the sites that only fit noise.
const MIN_SHARE: f32 = 0.5;

/// The widest gap in a word that is tallied.
const MAX_GAP: usize = 8;

/// In short sequences a site has half their length, but room for any such word: wider ones would
/// mostly hang over an end.
const MIN_WIDTH: usize = MAX_GAP + 4;

/// A bank serves this many classes, up to so many banks. Beyond that, each class has one site: every
/// bank costs as much time as the first.
const CLASSES_PER_BANK: usize = 8;
const USUAL_BANKS: usize = 4;

/// So many sequences support a second bank, which takes half as long again.
const MANY_ROWS: usize = 4000;

/// Seeds that lie closer than this would grow into the same site.
const MIN_DISTANCE: usize = 8;

/// A site's first weights, in nats: for its seed's letters and place, or else at random. Greater
/// ones hold it closer to where it starts.
const LETTER_WEIGHT: f32 = 0.4;
const PLACE_WEIGHT: f32 = 0.8;
const NOISE: f32 = 0.08;

/// A seed's place reaches this many positions beyond its window, on either side.
const PLACE_MARGIN: usize = 2;

struct Seed {
    /// Each letter with its offset.
    letters: Vec<(usize, u8)>,
    place: Option<(End, Range<usize>)>,
    contrast: Contrast,
}

impl Seed {
    fn span(&self) -> usize {
        self.letters[self.letters.len() - 1].0 + 1
    }

    /// Whether it adds nothing to a better seed: it lies beside it, or mostly spells part of it.
    fn repeats(&self, better: &Self) -> bool {
        if let (Some((end, own)), Some((same, other))) = (&self.place, &better.place) {
            return end == same && own.start.abs_diff(other.start) < MIN_DISTANCE;
        }
        let agreeing = |shift: usize| {
            let agrees = |&&(offset, letter): &&(usize, u8)| {
                better
                    .letters
                    .iter()
                    .any(|&(other, l)| l == letter && other + self.span() == offset + shift)
            };
            self.letters.iter().filter(agrees).count()
        };
        let most = (1..self.span() + better.span()).map(agreeing).max().unwrap_or(0);
        self.place.is_none() && 3 * most >= 2 * self.letters.len().min(better.letters.len())
    }
}

/// The banks before training, whose places `reach` so far from the start and from the finish.
///
/// Each class has an equal share of the sites. Those for which it has no seed start from noise.
pub fn banks(
    examples: &Examples,
    rows: &[u32],
    mined: &[(Patterns, Vec<Contrast>)],
    reach: [usize; 2],
    rng: &mut impl Rng,
) -> Vec<Bank> {
    let alphabet = examples.alphabet();
    let Tuning { site_width, sharpness, seeded, .. } = Tuning::of(alphabet);
    let width = (examples.composition.usual_length as usize / 2).clamp(MIN_WIDTH, site_width);
    let mut seeds = tallied(examples, rows, reach);
    for (patterns, contrasts) in mined.iter().filter(|(patterns, _)| patterns.is_rigid()) {
        seeds.extend(zip(patterns.letters.iter(), contrasts).map(|(letters, &contrast)| Seed {
            letters: letters.iter().copied().enumerate().take(width).collect(),
            place: None,
            contrast,
        }));
    }
    seeds.sort_by(|a, b| b.contrast.deviations.total_cmp(&a.contrast.deviations));

    let count = (examples.classes.div_ceil(CLASSES_PER_BANK).min(USUAL_BANKS))
        .max(examples.classes.div_ceil(LANES))
        .max(1 + usize::from(rows.len() >= MANY_ROWS));
    let seeded = ((count * LANES / examples.classes) as f32 * seeded).ceil() as usize;
    let mut chosen: Vec<Vec<Seed>> = (0..examples.classes).map(|_| Vec::new()).collect();
    for seed in seeds {
        let own = &mut chosen[seed.contrast.class as usize];
        let least = own.first().map_or(0.0, |best| MIN_SHARE * best.contrast.deviations);
        if own.len() < seeded
            && seed.contrast.deviations >= least
            && !own.iter().any(|better| seed.repeats(better))
        {
            own.push(seed);
        }
    }
    let bank = |number: usize| {
        let mut bank = Bank {
            letters: vec![Column::default(); width],
            places: reach.map(|reach| vec![[0.0; LANES]; reach]),
            classes: each(|lane| ((number * LANES + lane) % examples.classes) as u32),
            sharpness,
        };
        for weights in bank.letters.iter_mut().flat_map(|column| &mut column.0[..alphabet.size()]) {
            *weights = each(|_| rng.random_range(-NOISE..NOISE));
        }
        for lane in 0..LANES {
            let site = number * LANES + lane;
            let mut own = chosen[site % examples.classes].iter().cycle().take(seeded);
            if let Some(seed) = own.nth(site / examples.classes) {
                plant(seed, alphabet, &mut bank, lane);
            }
        }
        bank
    };
    (0..count).map(bank).collect()
}

fn plant(seed: &Seed, alphabet: Alphabet, bank: &mut Bank, lane: usize) {
    let half = seed.span() / 2;
    let first = bank.width() / 2 - half;
    bank.weights().for_each(|weights| weights[lane] = 0.0);
    for &(offset, letter) in &seed.letters {
        let column = &mut bank.letters[first + offset].0[..alphabet.size()];
        column
            .iter_mut()
            .for_each(|weights| weights[lane] = -LETTER_WEIGHT / alphabet.size() as f32);
        column[usize::from(letter)][lane] += LETTER_WEIGHT;
    }
    if let Some((end, distances)) = &seed.place {
        let middle = distances.start + end.distance(half, 1, seed.span());
        let near = bank.places[*end as usize].iter_mut().skip(middle.saturating_sub(PLACE_MARGIN));
        near.take(distances.len() + 2 * PLACE_MARGIN).for_each(|place| place[lane] = PLACE_WEIGHT);
    }
}

/// The words of some contrast: in two halves around a gap, or whole and in one window.
fn tallied(examples: &Examples, rows: &[u32], reach: [usize; 2]) -> Vec<Seed> {
    let alphabet = examples.alphabet();
    let (half, width) = if alphabet == Alphabet::Dna { (2, 4) } else { (1, 2) };
    let table = |gap: usize, windows| {
        let offsets = (0..half).chain(half + gap..2 * half + gap).collect();
        Table { alphabet, offsets, windows, value: 1.0 }
    };
    let mut tables: Vec<Table> = (0..=MAX_GAP).map(|gap| table(gap, None)).collect();
    for (end, reach) in zip([End::Start, End::Finish], reach).filter(|(_, reach)| *reach > 0) {
        tables.push(table(0, Some(Windows { end, width, count: reach.div_ceil(width) })));
    }
    let sample = examples.sample(rows, SAMPLE).concat();
    let seeds = |table: &Table| {
        let mut tally = Tally::new(table.width(), examples.classes);
        let (mut strands, mut features) = (Strands::default(), Features::default());
        for &row in &sample {
            let class = examples.read(row, &mut strands);
            let starts = table.starts(strands.length());
            tally.grow(
                class,
                strands.iter().len() * table.windows.map_or(starts.len(), |w| w.width),
            );
            features.clear();
            vectorized!(table.count(&strands, 0, 1.0, &mut features));
            features.iter().for_each(|(feature, value)| tally.add(class, feature, value));
        }
        let strong = tally.contrasts().enumerate().filter(|(_, c)| c.deviations >= MIN_CONTRAST);
        let seed = |(feature, contrast)| Seed {
            letters: table.letters(feature),
            place: table.place(feature),
            contrast,
        };
        strong.map(seed).collect::<Vec<_>>()
    };
    tables.par_iter().flat_map_iter(seeds).collect()
}
