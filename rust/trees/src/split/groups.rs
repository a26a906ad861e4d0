//! Splits on a nominal column: a branch for each category, or two for subsets of them.

use super::counts::Counts;
use super::{Node, Outcome, Rule, TIE};
use crate::impurity::Impurity;
use crate::tree::Route;

/// Up to this many categories, every subset is tried.
const EXHAUSTIVE_CATEGORIES: usize = 8;
/// Past that, the categories are ordered by their share of each of this many classes.
const ORDERINGS: usize = 8;

/// `known` is the weight of each class in `counts`, which holds two categories or more.
pub fn search<I: Impurity>(by: I, node: &Node, id: u32, counts: &Counts, known: &[f64]) -> Outcome {
    let present = counts.present();
    let sizes: Vec<f64> = present.iter().map(|&code| counts.row(code).iter().sum()).collect();
    let weight: f64 = sizes.iter().sum();
    let before = by.purity(weight, by.terms(known));
    let rule = |branch: &dyn Fn(usize) -> u32| {
        let route = |(index, &category)| Route { category, branch: branch(index) };
        (id, Rule::Groups(present.iter().enumerate().map(route).collect()))
    };

    if node.settings.multiway {
        if sizes.iter().filter(|&&size| size >= node.min_leaf()).count() < 2 {
            return Outcome::Inadmissible;
        }
        let purity = |(&code, &size)| by.purity(size, by.terms(counts.row(code)));
        let after: f64 = present.iter().zip(&sizes).map(purity).sum();
        return node.split(by, rule(&|index| index as u32), after - before, weight, &sizes);
    }

    let subsets = Subsets { impurity: by, node, counts, known, sizes: &sizes, weight };
    let Some((after, inside)) = subsets.best() else { return Outcome::Inadmissible };
    let size: f64 = sizes.iter().zip(&inside).filter(|(_, is)| **is).map(|(size, _)| size).sum();
    let rule = rule(&|index| (inside[index] != inside[0]) as u32);
    node.split(by, rule, after - before, weight, &[size, weight - size])
}

struct Subsets<'a, I> {
    impurity: I,
    node: &'a Node<'a>,
    counts: &'a Counts,
    known: &'a [f64],
    sizes: &'a [f64],
    weight: f64,
}

impl<I: Impurity> Subsets<'_, I> {
    /// The purity of the best division in two, and which categories are on one side of it.
    ///
    /// With two classes, the best subset is a prefix of the categories in order of their share of
    /// either class (Breiman et al., 1984). With more classes that is a heuristic.
    fn best(&self) -> Option<(f64, Vec<bool>)> {
        let (categories, classes) = (self.sizes.len(), self.known.len());
        let mut best = None;
        if categories <= EXHAUSTIVE_CATEGORIES {
            // A Gray code reaches every subset by moving one category at a time.
            let moves = (1..1usize << (categories - 1)).map(|step| step.trailing_zeros() as usize);
            self.follow(&moves.collect::<Vec<_>>(), &mut best);
            return best;
        }
        let mut heaviest: Vec<usize> = (0..classes).collect();
        heaviest.sort_by(|&a, &b| self.known[b].total_cmp(&self.known[a]));
        for &class in heaviest.iter().take(if classes == 2 { 1 } else { ORDERINGS }) {
            let share = |index: usize| self.row(index)[class] / self.sizes[index];
            let mut order: Vec<usize> = (0..categories).collect();
            order.sort_by(|&a, &b| share(a).total_cmp(&share(b)));
            self.follow(&order[..categories - 1], &mut best);
        }
        best
    }

    fn row(&self, index: usize) -> &[f64] {
        self.counts.row(self.counts.present()[index])
    }

    /// Moves categories to the other side in turn, and keeps in `best` any better division.
    fn follow(&self, moves: &[usize], best: &mut Option<(f64, Vec<bool>)>) {
        let by = self.impurity;
        let mut record = best.as_ref().map_or(f64::NEG_INFINITY, |(purity, _)| *purity);
        let mut record_moves = 0;
        let mut inside = vec![false; self.sizes.len()];
        let mut left = vec![0.0; self.known.len()];
        for (step, &index) in moves.iter().enumerate() {
            inside[index] ^= true;
            let sign = if inside[index] { 1.0 } else { -1.0 };
            left.iter_mut().zip(self.row(index)).for_each(|(left, cell)| *left += sign * cell);
            let size: f64 = left.iter().sum();
            if size.min(self.weight - size) >= self.node.min_leaf() {
                let right = self.known.iter().zip(&left).map(|(all, left)| by.term(all - left));
                let purity =
                    by.purity(size, by.terms(&left)) + by.purity(self.weight - size, right.sum());
                if purity > record + TIE * self.weight {
                    (record, record_moves) = (purity, step + 1);
                }
            }
        }
        if record_moves > 0 {
            inside.fill(false);
            moves[..record_moves].iter().for_each(|&index| inside[index] ^= true);
            *best = Some((record, inside));
        }
    }
}
