//! The best threshold on an ordered column. Of equally good ones, the lowest wins.

use std::hint::select_unpredictable;

use super::counts::Counts;
use super::{Node, Outcome, Rule, TIE};
use crate::columns::Column;
use crate::impurity::Impurity;
use crate::samples::Sample;
use crate::settings::Criterion;
use crate::sort;

/// One class's weight on each side of the cut, and its terms in the impurity's sums.
#[derive(Clone, Copy)]
pub struct Side {
    weights: [f64; 2],
    terms: [f64; 2],
}

/// Moves a cut from the lowest value to the highest, and remembers the best place.
pub struct Sweep<'a, I> {
    impurity: I,
    node: &'a Node<'a>,
    /// The weight of each class among the known values, and of all.
    known: &'a [f64],
    weight: f64,
    min_side: f64,
    /// Whether the gain is charged for the number of cuts that were tried, as in C4.5.
    charged: bool,
    tried: u32,
    /// The best cut so far: its purity, its place in the sweep, and the bits of the weight below it.
    purity: f64,
    place: usize,
    left: u64,
    codes: (u32, u32),
}

impl<'a, I: Impurity> Sweep<'a, I> {
    #[inline(always)]
    pub fn new(impurity: I, node: &'a Node, column: &Column, known: &'a [f64]) -> Self {
        let weight: f64 = known.iter().sum();
        let charged = node.settings.criterion == Criterion::GainRatio && !column.nominal;
        let c45_side = if charged { (0.1 * weight / node.classes as f64).min(25.0) } else { 0.0 };
        let min_side = node.min_leaf().max(c45_side - 1e-9);
        let (purity, place, left, codes) = (f64::NEG_INFINITY, 0, 0, (0, 0));
        Self {
            impurity,
            node,
            known,
            weight,
            min_side,
            charged,
            tried: 0,
            purity,
            place,
            left,
            codes,
        }
    }

    #[inline(always)]
    fn offer(&mut self, place: usize, left: f64, terms: [f64; 2]) {
        let right = self.weight - left;
        if left >= self.min_side && right >= self.min_side {
            self.tried += 1;
            let purity =
                self.impurity.purity(left, terms[0]) + self.impurity.purity(right, terms[1]);
            // Records come at random, so they are kept by conditional moves, which need integers.
            let is_record = purity > self.purity + TIE * self.weight;
            self.place = select_unpredictable(is_record, place, self.place);
            self.left = select_unpredictable(is_record, left.to_bits(), self.left);
            self.purity = if purity > self.purity { purity } else { self.purity };
        }
    }

    /// Tries a cut after each row of the table but the last.
    #[inline(always)]
    pub fn over_counts(self, counts: &Counts, left: &mut Vec<f64>) -> Self {
        // Most nodes have few classes, whose running weights then stay in registers.
        match self.known.len() {
            2 => self.accumulate(counts, &mut [0.0; 2]),
            3 => self.accumulate(counts, &mut [0.0; 3]),
            4 => self.accumulate(counts, &mut [0.0; 4]),
            classes => {
                left.clear();
                left.resize(classes, 0.0);
                self.accumulate(counts, left)
            }
        }
    }

    #[inline(always)]
    fn accumulate(mut self, counts: &Counts, left: &mut [f64]) -> Self {
        let (present, known) = (counts.present(), &self.known[..left.len()]);
        for (place, &code) in present[..present.len() - 1].iter().enumerate() {
            let row = &counts.row(code)[..left.len()];
            let (mut weight, mut terms) = (-0.0, [-0.0; 2]);
            for ((left, cell), known) in left.iter_mut().zip(row).zip(known) {
                *left += cell;
                weight += *left;
                terms[0] += self.impurity.term(*left);
                terms[1] += self.impurity.term(known - *left);
            }
            self.offer(place, weight, terms);
        }
        Self { codes: (present[self.place], present[self.place + 1]), ..self }
    }

    /// Moves the samples across one by one, so that a step costs the same for any number of classes.
    #[inline(always)]
    pub fn over_sorted(mut self, keys: &[u64], samples: &[Sample], sides: &mut Vec<Side>) -> Self {
        let impurity = self.impurity;
        sides.clear();
        let side =
            |&known: &f64| Side { weights: [0.0, known], terms: [0.0, impurity.term(known)] };
        sides.extend(self.known.iter().map(side));
        let (mut weight, mut terms) = (0.0, [0.0, sides.iter().map(|side| side.terms[1]).sum()]);
        for (place, pair) in keys.windows(2).enumerate() {
            let sample = &samples[sort::position(pair[0])];
            let side = &mut sides[sample.class as usize];
            let weights = [side.weights[0] + sample.weight, side.weights[1] - sample.weight];
            let moved = Side { weights, terms: weights.map(|weight| impurity.term(weight)) };
            terms[0] += moved.terms[0] - side.terms[0];
            terms[1] += moved.terms[1] - side.terms[1];
            *side = moved;
            weight += sample.weight;
            if sort::code(pair[0]) != sort::code(pair[1]) {
                self.offer(place, weight, terms);
            }
        }
        Self { codes: (sort::code(keys[self.place]), sort::code(keys[self.place + 1])), ..self }
    }

    #[inline(always)]
    pub fn finish(self, column: u32) -> Outcome {
        if self.tried == 0 {
            return Outcome::Inadmissible;
        }
        let (purity, left, (low, high)) = (self.purity, f64::from_bits(self.left), self.codes);
        let mut lift = purity - self.impurity.purity(self.weight, self.impurity.terms(self.known));
        if self.charged {
            lift -= f64::from(self.tried).log2();
            if lift <= TIE * self.weight {
                return Outcome::Inadmissible;
            }
        }
        let test = (column, Rule::Cut { low, high });
        self.node.split(self.impurity, test, lift, self.weight, &[left, self.weight - left])
    }
}
