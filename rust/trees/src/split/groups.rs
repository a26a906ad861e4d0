//! Splits on a nominal column: a branch for each category, or two for subsets of them.

use super::counts::Counts;
use super::{Node, Outcome, Rule, TIE};
use crate::impurity::{Impurity, Weight};
use crate::tree::Route;

/// Up to this many categories, every subset is tried.
const EXHAUSTIVE_CATEGORIES: usize = 8;
/// Past that, the categories are ordered by their share of each of this many classes.
const ORDERINGS: usize = 8;

/// `known` is the weight of each class in `counts`, which holds two categories or more.
pub fn search<W: Weight, I: Impurity<W>>(
    by: I,
    node: &Node,
    counts: &Counts<W>,
    known: &[W],
) -> Outcome {
    let present = counts.present();
    let sizes: Vec<W> =
        present.iter().map(|&code| counts.row(code).iter().copied().sum()).collect();
    let weight: W = sizes.iter().copied().sum();
    let before = by.purity(weight, by.terms(known));
    let rule = |branch: &dyn Fn(usize) -> u32| {
        let route = |(index, &category)| Route { category, branch: branch(index) };
        Rule::Groups(present.iter().enumerate().map(route).collect())
    };

    if node.settings.multiway {
        if sizes.iter().filter(|&&size| size.into() >= node.min_leaf()).count() < 2 {
            return Outcome::Inadmissible;
        }
        let purity = |(&code, &size)| by.purity(size, by.terms(counts.row(code)));
        let after: f64 = present.iter().zip(&sizes).map(purity).sum();
        return node.split(by, rule(&|index| index as u32), after - before, &sizes);
    }

    let subsets = Subsets { impurity: by, node, counts, known, sizes: &sizes, weight };
    let Some((after, inside)) = subsets.best() else { return Outcome::Inadmissible };
    let size: W = sizes.iter().zip(&inside).filter(|(_, is)| **is).map(|(&size, _)| size).sum();
    let rule = rule(&|index| (inside[index] != inside[0]) as u32);
    node.split(by, rule, after - before, &[size, weight - size])
}

struct Subsets<'a, W, I> {
    impurity: I,
    node: &'a Node<'a>,
    counts: &'a Counts<W>,
    known: &'a [W],
    sizes: &'a [W],
    weight: W,
}

impl<W: Weight, I: Impurity<W>> Subsets<'_, W, I> {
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
        heaviest.sort_by(|&a, &b| self.known[b].into().total_cmp(&self.known[a].into()));
        for &class in heaviest.iter().take(if classes == 2 { 1 } else { ORDERINGS }) {
            let share = |index: usize| self.row(index)[class].into() / self.sizes[index].into();
            let mut order: Vec<usize> = (0..categories).collect();
            // Shares are not negative, so they order as their bits do.
            order.sort_by_cached_key(|&index| share(index).to_bits());
            self.follow(&order[..categories - 1], &mut best);
        }
        best
    }

    fn row(&self, index: usize) -> &[W] {
        self.counts.row(self.counts.present()[index])
    }

    /// Moves categories to the other side in turn, and keeps in `best` any better division.
    fn follow(&self, moves: &[usize], best: &mut Option<(f64, Vec<bool>)>) {
        let by = self.impurity;
        let mut record = best.as_ref().map_or(f64::NEG_INFINITY, |(purity, _)| *purity);
        let mut record_moves = 0;
        let mut inside = vec![false; self.sizes.len()];
        let mut left = vec![W::default(); self.known.len()];
        for (step, &index) in moves.iter().enumerate() {
            inside[index] ^= true;
            for (left, &cell) in left.iter_mut().zip(self.row(index)) {
                *left = if inside[index] { *left + cell } else { *left - cell };
            }
            let size: W = left.iter().copied().sum();
            if size.into().min((self.weight - size).into()) >= self.node.min_leaf() {
                let right = self.known.iter().zip(&left).map(|(&all, &left)| by.term(all - left));
                let purity =
                    by.purity(size, by.terms(&left)) + by.purity(self.weight - size, right.sum());
                if purity > record + TIE * self.weight.into() {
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
