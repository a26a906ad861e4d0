//! What speaks for a class in one sequence, pattern by pattern.

use std::collections::HashMap;
use std::iter::zip;

use motifier_patterns::density::instances;
use motifier_patterns::{Gap, Ragged};
use motifier_runtime::{Job, Result, ensure, vectorized};

use crate::contrast::{self, Matchers};
use crate::model::{Model, Sites};
use crate::sites::{LANES, Trace};
use crate::sparse::Features;
use crate::spelling::{spell_letters, spell_pattern, spell_sets};
use crate::strands::Strands;
use crate::words::{Table, numbered};

#[derive(Debug)]
pub struct Evidence {
    /// In PROSITE syntax, after "scarce" if it counts by being rare.
    pub pattern: String,
    /// What it adds to the class's lead over the mean of all classes.
    pub bits: f64,
    /// The residues that it matched, from 0.
    pub positions: Vec<usize>,
}

/// Where an item's instances are, which is only looked up for the items that are shown.
enum Source<'a> {
    Absent,
    Pattern(Vec<u8>, Gap),
    /// A feature of a table, by its number there.
    Word(&'a Table, usize),
    Found(Vec<usize>),
}

/// The `top` pieces of evidence for a class, strongest first.
pub fn evidence(
    model: &Model,
    sequence: &[u8],
    class: usize,
    top: usize,
    job: &Job,
) -> Result<Vec<Evidence>> {
    ensure!(class < model.classes(), "there is no such class");
    let mut strands = Strands::default();
    strands.read(sequence, model.composition.words.both_strands);
    let mut items = of_composition(model, sequence, class)?;
    items.extend(of_words(model, &strands, class));
    items.extend(of_patterns(model, sequence, &strands, class, job)?);
    items.extend(of_sites(model, &strands, class));

    // Sites often grow alike, and a short pattern may also be a word of the composition.
    items.retain(|item| item.bits != 0.0);
    let mut totals: HashMap<&str, f64> = HashMap::with_capacity(items.len());
    items.iter().for_each(|item| *totals.entry(&item.pattern).or_default() += item.bits);
    let mut totals = Vec::from_iter(totals);
    let order = |a: &(&str, f64), b: &(&str, f64)| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(b.0));
    if top < totals.len() {
        totals.select_nth_unstable_by(top, order);
        totals.truncate(top);
    }
    totals.sort_unstable_by(order);
    let located = |(pattern, bits): (&str, f64)| {
        // A site may be present in one place, and lacking in another that marks a different class.
        let (mut positions, mut is_scarce) = (Vec::new(), true);
        for Item { source, .. } in items.iter().filter(|item| item.pattern == pattern) {
            is_scarce &= matches!(source, Source::Absent);
            locate(source, &strands, &mut positions, job)?;
        }
        let pattern = if is_scarce { format!("scarce {pattern}") } else { pattern.into() };
        positions.sort_unstable();
        positions.dedup();
        Ok(Evidence { pattern, bits, positions })
    };
    totals.into_iter().map(located).collect()
}

/// What one feature or site adds.
struct Item<'a> {
    pattern: String,
    bits: f64,
    source: Source<'a>,
}

fn locate(source: &Source, strands: &Strands, positions: &mut Vec<usize>, job: &Job) -> Result<()> {
    if let Source::Found(found) = source {
        positions.extend(found);
    }
    for (number, strand) in strands.iter().enumerate() {
        let found = match *source {
            Source::Pattern(ref letters, gap) => {
                instances(letters, strand, gap, strand.len(), job)?
            }
            Source::Word(table, feature) => {
                let (starts, mut features) = (table.starts(strand.len()), Features::default());
                table.count_at(strand, starts.clone(), 0, 1.0, &mut features);
                let starts =
                    zip(starts, features.iter()).filter(|&(_, found)| found == (feature, 1.0));
                starts.flat_map(|(start, _)| table.offsets.iter().map(move |o| start + o)).collect()
            }
            Source::Absent | Source::Found(_) => break,
        };
        positions
            .extend(found.into_iter().map(|position| strands.given_position(number, position)));
    }
    Ok(())
}

fn of_composition<'a>(model: &Model, sequence: &[u8], class: usize) -> Result<Vec<Item<'a>>> {
    let (composition, words) = (&model.composition, &model.composition.words);
    let mut features = vec![0.0; composition.width()];
    composition.measure(sequence, &mut features);
    let mut bits: Vec<f64> =
        zip(&features, model.dense_weights(class)).map(|(x, w)| x * w).collect();
    let (own, products) = bits.split_at_mut(words.count());
    for (pair, product) in zip(composition.pairs(), products) {
        pair.into_iter().for_each(|word| own[word] += *product / 2.0);
    }
    let gap = Gap::new(0, 0)?;
    let item = |(word, &bits): (usize, &f64)| {
        let letters = words.word(word);
        let pattern = spell_pattern(words.alphabet, &letters, gap);
        let source =
            if features[word] < 0.0 { Source::Absent } else { Source::Pattern(letters, gap) };
        Item { pattern, bits, source }
    };
    Ok(own.iter().enumerate().map(item).collect())
}

fn of_words<'a>(model: &'a Model, strands: &Strands, class: usize) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for (table, first) in numbered(&model.tables) {
        let mut features = Features::default();
        let value = table.value_in(strands, model.composition.usual_length);
        table.count(strands, 0, value, &mut features);
        let mut instances = Vec::from_iter(features.iter());
        instances.sort_unstable_by_key(|&(feature, _)| feature);
        for same in instances.chunk_by(|a, b| a.0 == b.0) {
            let (feature, sum) = (same[0].0, same.iter().map(|&(_, value)| value).sum::<f32>());
            let bits = f64::from(sum * model.sparse.get(class, first + feature));
            if bits > 0.0 {
                let pattern = spell_letters(table.alphabet, &table.letters(feature));
                items.push(Item { pattern, bits, source: Source::Word(table, feature) });
            }
        }
    }
    items
}

fn of_patterns<'a>(
    model: &Model,
    sequence: &[u8],
    strands: &Strands,
    class: usize,
    job: &Job,
) -> Result<Vec<Item<'a>>> {
    let tuples = contrast::tuples(&model.patterns, &Ragged::from_iter([sequence]))?;
    let mut matchers = Matchers::new(&model.patterns, &tuples, model.composition.usual_length);
    let (patterns, mut items) = (contrast::listed(&model.patterns), Vec::new());
    matchers.features(strands, job, |pattern, value| {
        let (letters, gap) = patterns[pattern];
        let name = spell_pattern(model.composition.words.alphabet, letters, gap);
        let bits = value * model.sparse.get(class, model.first_pattern() + pattern);
        let source = Source::Pattern(letters.to_vec(), gap);
        items.push(Item { pattern: name, bits: bits.into(), source });
    })?;
    Ok(items)
}

/// A site of the class is named by the residues that agree with its consensus where it fits best.
fn of_sites<'a>(model: &Model, strands: &Strands, class: usize) -> Vec<Item<'a>> {
    let (alphabet, length) = (model.composition.words.alphabet, strands.length());
    let (mut items, mut trace) = (Vec::new(), Trace::default());
    for Sites { bank, usual, consensus } in model.sites.iter().filter(|_| length > 0) {
        let (scores, best) = vectorized!((bank.trace(strands, &mut trace), trace.best(length)));
        for lane in 0..LANES {
            let is_own = bank.classes[lane] as usize == class;
            let share = f64::from(is_own) - 1.0 / model.classes() as f64;
            let bits = share * f64::from(scores[lane] - usual[lane]);
            let (strand, middle) = best[lane];
            let residues = strands.iter().nth(strand).unwrap_or_default();
            let agrees =
                |&(column, at): &(usize, usize)| consensus[column][lane] >> residues[at] & 1 == 1;
            let agreeing: Vec<usize> =
                bank.columns(middle, length).filter(agrees).map(|(_, at)| at).collect();
            if bits > 0.0 && is_own && !agreeing.is_empty() {
                let letters: Vec<_> = agreeing.iter().map(|&at| (at, residues[at])).collect();
                let positions =
                    agreeing.iter().map(|&at| strands.given_position(strand, at)).collect();
                let pattern = spell_letters(alphabet, &letters);
                items.push(Item { pattern, bits, source: Source::Found(positions) });
            } else if bits > 0.0 && !is_own {
                let pattern =
                    spell_sets(alphabet, consensus.iter().map(|sets| sets[lane]).enumerate());
                items.extend((!pattern.is_empty()).then_some(Item {
                    pattern,
                    bits,
                    source: Source::Absent,
                }));
            }
        }
    }
    items
}
