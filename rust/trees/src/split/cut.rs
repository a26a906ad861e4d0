//! The best threshold on an ordered column. Of equally good ones, the lowest wins.

use std::hint::select_unpredictable;

use super::counts::Counts;
use super::{Node, Outcome, Rule, TIE};
use crate::ahead::read_ahead;
use crate::columns::Column;
use crate::impurity::{Impurity, Weight};
use crate::samples::Sample;
use crate::settings::Criterion;
use crate::sort;

/// One class's weight on each side of the cut, and the impurity's terms for them.
#[derive(Clone, Copy)]
pub struct Side<W> {
    left: W,
    right: W,
    terms: [f64; 2],
}

/// Moves a cut across the values, and remembers the best place.
pub struct Sweep<'a, W, I> {
    impurity: I,
    node: &'a Node<'a>,
    /// The weight of the known values, and the impurity's terms for them.
    weight: W,
    terms: f64,
    min_side: W,
    /// Whether the gain is charged for the number of cuts that were tried, as in C4.5.
    charged: bool,
    tried: u32,
    /// By how much a cut must beat an earlier one. It is negative in a descending sweep.
    margin: f64,
    best: Best<W>,
}

#[derive(Default)]
struct Best<W> {
    purity: f64,
    /// Its place in the sweep, and the weight below it.
    place: usize,
    left: W,
}

impl<'a, W: Weight, I: Impurity<W>> Sweep<'a, W, I> {
    #[inline(always)]
    pub fn new(impurity: I, node: &'a Node, column: &Column, weight: W, terms: f64) -> Self {
        let charged = node.settings.criterion == Criterion::GainRatio && !column.nominal;
        let c45_side =
            if charged { (0.1 * weight.into() / node.classes as f64).min(25.0) } else { 0.0 };
        let min_side = W::at_least(node.min_leaf().max(c45_side - 1e-9));
        let best = Best { purity: f64::NEG_INFINITY, ..Best::default() };
        let margin = TIE * weight.into();
        Self { impurity, node, weight, terms, min_side, charged, tried: 0, margin, best }
    }

    #[inline(always)]
    fn offer(&mut self, place: usize, left: W, terms: [f64; 2]) {
        let (right, best) = (self.weight - left, &mut self.best);
        if left >= self.min_side && right >= self.min_side {
            self.tried += 1;
            let purity =
                self.impurity.purity(left, terms[0]) + self.impurity.purity(right, terms[1]);
            // Records come at random, so they are kept by conditional moves.
            let is_record = purity > best.purity + self.margin;
            best.place = select_unpredictable(is_record, place, best.place);
            best.left = select_unpredictable(is_record, left, best.left);
            best.purity = if purity > best.purity { purity } else { best.purity };
        }
    }

    /// Tries a cut after each row of the table but the last.
    #[inline(always)]
    pub fn over_counts(mut self, counts: &Counts<W>, known: &[W], left: &mut Vec<W>) -> Outcome {
        // Most nodes have few classes, whose running weights then stay in registers.
        match known.len() {
            2 => self.accumulate(counts, known, &mut [W::default(); 2]),
            3 => self.accumulate(counts, known, &mut [W::default(); 3]),
            4 => self.accumulate(counts, known, &mut [W::default(); 4]),
            classes => {
                left.clear();
                left.resize(classes, W::default());
                self.accumulate(counts, known, left);
            }
        }
        self.finish(|place| counts.present()[place])
    }

    #[inline(always)]
    fn accumulate(&mut self, counts: &Counts<W>, known: &[W], left: &mut [W]) {
        let (present, known) = (counts.present(), &known[..left.len()]);
        for (place, &code) in present[..present.len() - 1].iter().enumerate() {
            let row = &counts.row(code)[..left.len()];
            // Unlike 0, -0 is what adding leaves unchanged, so the first addition is dropped.
            let (mut weight, mut terms) = (W::default(), [-0.0; 2]);
            for ((left, &cell), &known) in left.iter_mut().zip(row).zip(known) {
                *left += cell;
                weight += *left;
                terms[0] += self.impurity.term(*left);
                terms[1] += self.impurity.term(known - *left);
            }
            self.offer(place, weight, terms);
        }
    }

    /// Moves the samples across one by one, so that a step costs the same for any number of classes.
    #[inline(always)]
    pub fn over_sorted(
        mut self,
        keys: &[u64],
        samples: &[Sample],
        known: &[W],
        sides: &mut Vec<Side<W>>,
    ) -> Outcome {
        let by = self.impurity;
        let side = |left, right| Side { left, right, terms: [by.term(left), by.term(right)] };
        sides.clear();
        sides.extend(known.iter().map(|&known| side(W::default(), known)));
        let (mut left, mut terms) = (W::default(), [0.0, self.terms]);
        let sides = &mut sides[..];
        let read = |&key: &u64| {
            let sample = &samples[sort::position(key)];
            (sample.class, W::of(sample.weight))
        };
        read_ahead(
            &keys[..keys.len() - 1],
            read,
            #[inline(always)]
            |place, (class, weight)| {
                let before = &mut sides[class as usize];
                let after = side(before.left + weight, before.right - weight);
                terms[0] += after.terms[0] - before.terms[0];
                terms[1] += after.terms[1] - before.terms[1];
                *before = after;
                left += weight;
                if sort::code(keys[place]) != sort::code(keys[place + 1]) {
                    self.offer(place, left, terms);
                }
            },
        );
        self.finish(|place| sort::code(keys[place]))
    }

    /// Sweeps down a sparse column whose lowest code is that of zero, given the node's other keys.
    ///
    /// The zeros never move, so neither they nor the classes that have only zeros cost anything.
    /// `right` is all zeros before and after.
    #[inline(always)]
    pub fn over_nonzeros(mut self, keys: &[u64], right: &mut [W]) -> Outcome {
        let (by, node) = (self.impurity, self.node);
        let sample = |key: u64| &node.members.samples[sort::position(key)];
        let code = |place: usize| place.checked_sub(1).map_or(0, |index| sort::code(keys[index]));
        let (mut left, mut terms) = (self.weight, [self.terms, 0.0]);
        let has_zeros = keys.len() < node.members.samples.len();
        self.margin = -self.margin;
        for (place, &key) in keys.iter().enumerate().rev() {
            let (class, weight) = (sample(key).class as usize, W::of(sample(key).weight));
            let (all, before) = (W::of(node.weights[class]), right[class]);
            right[class] += weight;
            terms[0] += by.term(all - (before + weight)) - by.term(all - before);
            terms[1] += by.term(before + weight) - by.term(before);
            left -= weight;
            if code(place) != sort::code(key) && (place > 0 || has_zeros) {
                self.offer(place, left, terms);
            }
        }
        keys.iter().for_each(|&key| right[sample(key).class as usize] = W::default());
        self.finish(code)
    }

    /// `code` gives the code at a place in the sweep.
    #[inline(always)]
    fn finish(self, code: impl Fn(usize) -> u32) -> Outcome {
        if self.tried == 0 {
            return Outcome::Inadmissible;
        }
        let Best { purity, place, left } = self.best;
        let mut lift = purity - self.impurity.purity(self.weight, self.terms);
        if self.charged {
            lift -= f64::from(self.tried).log2();
            if lift <= TIE * self.weight.into() {
                return Outcome::Inadmissible;
            }
        }
        let rule = Rule::Cut { low: code(place), high: code(place + 1) };
        self.node.split(self.impurity, rule, lift, &[left, self.weight - left])
    }
}
