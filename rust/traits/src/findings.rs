//! What a model has learnt: its patterns, how well each marks its class, and where it lies.

use std::iter::zip;

use motifier_patterns::Gap;
use motifier_runtime::{Job, Result, vectorized};

use crate::consensus;
use crate::contrast::{self, Matchers};
use crate::examples::{Examples, UNIT};
use crate::model::Model;
use crate::sparse::Features;
use crate::spelling::{spell_letters, spell_pattern};
use crate::strands::Strands;
use crate::words::{End, numbered};

/// Patterns are described on about this many residues.
const SAMPLE: usize = 100_000;

const LISTED_PER_CLASS: usize = 100;

/// Of two patterns that mark a class about equally, the fuller comes first: each exact letter counts
/// as this much support, and being a site, which tolerates mismatches, as that much.
const LETTER_SUPPORT: f64 = 0.01;
const SITE_SUPPORT: f64 = 0.005;

/// A pattern of fewer letters is a fact of its own, even if a site spells it too.
const MIN_PART: usize = 3;

#[derive(Debug)]
pub struct Finding {
    pub class: u32,
    /// In PROSITE syntax.
    pub pattern: String,
    /// How many of its elements are single letters.
    pub letters: usize,
    /// The bits by which it sets the class's sequences apart from the others, on average.
    pub weight: f64,
    /// The shares of the class, and of the other sequences, that hold it.
    pub support: f64,
    pub others: f64,
    /// The first and last residue of the stretch in which it lies: from 1, or back from -1.
    pub place: Option<[i64; 2]>,
    /// For a site, the frequency of each letter in each of the pattern's columns.
    pub logo: Vec<f32>,
}

#[derive(Debug)]
pub struct Findings {
    /// By class, and then by the excess of their support in it.
    pub patterns: Vec<Finding>,
    /// For windows, the frequency of each letter by class and position.
    pub frequencies: Vec<f32>,
}

/// Describes a model on a sample of `rows`, and fills in what its sites look like.
pub(crate) fn describe(
    model: &mut Model,
    examples: &Examples,
    rows: &[u32],
    window: Option<usize>,
    job: &Job,
) -> Result<Findings> {
    let sample = examples.sample(rows, SAMPLE).concat();
    let mut patterns = Vec::new();
    for sites in &mut model.sites {
        patterns.extend(consensus::describe(sites, examples, &sample));
    }
    of_features(model, examples, &sample, &mut patterns, job)?;
    patterns.sort_by(|a, b| b.merit().total_cmp(&a.merit()));
    let mut listed: Vec<Vec<Finding>> = (0..examples.classes).map(|_| Vec::new()).collect();
    for finding in patterns {
        let own = &mut listed[finding.class as usize];
        let is_room = own.len() < LISTED_PER_CLASS;
        match own.iter_mut().find(|better| finding.repeats(better)) {
            Some(better) => better.weight += finding.weight,
            None if is_room => own.push(finding),
            None => {}
        }
    }
    let frequencies = window.map(|window| frequencies(examples, window)).unwrap_or_default();
    Ok(Findings { patterns: listed.into_iter().flatten().collect(), frequencies })
}

impl Finding {
    fn merit(&self) -> f64 {
        let bonus =
            LETTER_SUPPORT * self.letters as f64 + SITE_SUPPORT * f64::from(!self.logo.is_empty());
        (self.support - self.others) * (1.0 + bonus)
    }

    /// Whether it only adds to the weight of a better one, being the same or a part of that site.
    fn repeats(&self, better: &Self) -> bool {
        let overlaps = match (self.place, better.place) {
            (Some([start, end]), Some([first, last])) => start <= last && first <= end,
            (None, None) => true,
            _ => false,
        };
        overlaps
            && (self.pattern == better.pattern
                || !better.logo.is_empty()
                    && self.letters >= MIN_PART
                    && better.pattern.contains(&self.pattern))
    }
}

/// The holders of some features, and the sums of their values, by class.
struct Counts {
    sizes: Vec<f64>,
    /// Both by class and then feature.
    holders: Vec<Vec<f32>>,
    sums: Vec<Vec<f32>>,
    /// The last row that held each feature.
    latest: Vec<u32>,
}

impl Counts {
    /// Counts a row's `sparse` features, and its `dense` ones, which are the last.
    #[inline(always)]
    fn add(
        &mut self,
        row: u32,
        class: usize,
        sparse: &Features,
        dense: impl ExactSizeIterator<Item = f32>,
    ) {
        let (holders, sums) = (&mut self.holders[class][..], &mut self.sums[class][..]);
        self.sizes[class] += 1.0;
        for (feature, value) in sparse.iter().filter(|&(_, value)| value > 0.0) {
            holders[feature] += f32::from(std::mem::replace(&mut self.latest[feature], row) != row);
            sums[feature] += value;
        }
        let first = holders.len() - dense.len();
        for ((holders, sum), value) in zip(zip(&mut holders[first..], &mut sums[first..]), dense) {
            *holders += f32::from(value > 0.0);
            *sum += value;
        }
    }

    /// For a class and a feature, the mean of some `counts`: in that class, and in the others.
    fn means<'a>(&'a self, counts: &'a [Vec<f32>]) -> impl Fn(usize, usize) -> [f64; 2] {
        let mut totals = vec![0.0; self.latest.len()];
        for counts in counts {
            zip(&mut totals, counts).for_each(|(total, count)| *total += count);
        }
        let all: f64 = self.sizes.iter().sum();
        move |class, feature| {
            let (own, size) = (counts[class][feature], self.sizes[class]);
            [
                f64::from(own) / size.max(1.0),
                f64::from(totals[feature] - own) / (all - size).max(1.0),
            ]
        }
    }
}

/// The words and patterns. A word of the composition is held where it is denser than usual.
fn of_features(
    model: &Model,
    examples: &Examples,
    sample: &[u32],
    findings: &mut Vec<Finding>,
    job: &Job,
) -> Result<()> {
    let (words, usual_length) = (&model.composition.words, model.composition.usual_length);
    let (sparse, first_pattern) = (model.sparse.features(), model.first_pattern());
    let width = sparse + words.count();
    let mut counts = Counts {
        sizes: vec![0.0; examples.classes],
        holders: vec![vec![0.0; width]; examples.classes],
        sums: vec![vec![0.0; width]; examples.classes],
        latest: vec![u32::MAX; width],
    };
    let tuples = contrast::tuples(&model.patterns, examples.sequences)?;
    let mut matchers = Matchers::new(&model.patterns, &tuples, usual_length);
    let (mut strands, mut features) = (Strands::default(), Features::default());
    let units: Vec<f32> =
        model.composition.training_scales().iter().map(|&scale| UNIT / scale as f32).collect();
    for &row in sample {
        let class = examples.read(row, &mut strands);
        features.clear();
        for (table, first) in numbered(&model.tables) {
            let value = table.value_in(&strands, usual_length);
            vectorized!(table.count(&strands, first, value, &mut features));
        }
        matchers.features(&strands, job, |pattern, value| {
            features.push(first_pattern + pattern, value);
        })?;
        let dense = zip(examples.features(row), &units[..words.count()]);
        let dense = dense.map(|(&feature, unit)| f32::from(feature) * unit);
        vectorized!(counts.add(row, class as usize, &features, dense));
    }

    let adjacent = Gap::new(0, 0)?;
    let patterns = contrast::listed(&model.patterns);
    let name = |feature: usize| match numbered(&model.tables)
        .find(|(table, first)| feature < first + table.width())
    {
        Some((table, first)) => {
            let place = table.place(feature - first);
            let place =
                place.map(|(end, near)| stretch(end, near.start, near.end - 1, table.span()));
            (spell_letters(words.alphabet, &table.letters(feature - first)), place)
        }
        None => match patterns.get(feature - first_pattern) {
            Some(&(letters, gap)) => (spell_pattern(words.alphabet, letters, gap), None),
            None => (spell_pattern(words.alphabet, &words.word(feature - sparse), adjacent), None),
        },
    };
    let (shares, means) = (counts.means(&counts.holders), counts.means(&counts.sums));
    for class in 0..examples.classes {
        let weights = model.sparse.of(class).map(f64::from);
        let weights = weights.chain(model.dense_weights(class)[..words.count()].iter().copied());
        let measured = |(feature, weight): (usize, f64)| {
            let ([support, others], [own, rest]) = (shares(class, feature), means(class, feature));
            (support > others).then_some((feature, weight * (own - rest), support, others))
        };
        let mut best: Vec<_> =
            weights.enumerate().filter(|&(_, weight)| weight > 0.0).filter_map(measured).collect();
        if best.len() > LISTED_PER_CLASS {
            best.select_nth_unstable_by(LISTED_PER_CLASS, |a, b| {
                (b.2 - b.3).total_cmp(&(a.2 - a.3))
            });
        }
        for &(feature, weight, support, others) in best.iter().take(LISTED_PER_CLASS) {
            let (pattern, place) = name(feature);
            findings.push(Finding {
                class: class as u32,
                letters: pattern.bytes().filter(u8::is_ascii_uppercase).count(),
                pattern,
                weight,
                support,
                others,
                place,
                logo: Vec::new(),
            });
        }
    }
    Ok(())
}

/// The residues covered by a pattern of some `span` that lies between two distances from an end.
pub(crate) fn stretch(end: End, nearest: usize, furthest: usize, span: usize) -> [i64; 2] {
    let (near, far) = (nearest as i64 + 1, (furthest + span) as i64);
    match end {
        End::Start => [near, far],
        End::Finish => [-far, -near],
    }
}

fn frequencies(examples: &Examples, window: usize) -> Vec<f32> {
    let size = examples.alphabet().size();
    let mut counts = vec![0.0f32; examples.classes * window * size];
    for (sequence, &class) in zip(examples.sequences.iter(), examples.labels) {
        let columns = counts[class as usize * window * size..].chunks_mut(size).take(window);
        for (column, &letter) in zip(columns, sequence) {
            if let Some(count) = column.get_mut(usize::from(letter)) {
                *count += 1.0;
            }
        }
    }
    for column in counts.chunks_mut(size) {
        let total = column.iter().sum::<f32>().max(1.0);
        column.iter_mut().for_each(|count| *count /= total);
    }
    counts
}
