//! Grows one tree, depth first, with a stack of its own.

use motifier_runtime::{Job, Result};
use rand::{Rng, RngExt};
use rayon::prelude::*;

use crate::columns::{Column, MAX_BUFFER_SETS, Members, Source};
use crate::impurity::{Entropy, Gini, Impurity, WholeEntropy};
use crate::samples::{EVERY_BRANCH, Part, Sample, Samples, Tally};
use crate::settings::{Criterion, Settings};
use crate::split::{self, Outcome, Rule, Split, Splitter, TIE};
use crate::tree::{self, Node, Span, Tree};

/// A node with this many cells shares its columns among threads.
const PARALLEL_CELLS: usize = 1 << 14;

/// What a tree learns from.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub source: &'a dyn Source,
    pub columns: &'a [Column],
    pub labels: &'a [u32],
    pub classes: usize,
    /// See [`WholeEntropy::table`].
    pub entropy_terms: &'a [f64],
}

struct Pending {
    id: usize,
    part: Part,
    depth: usize,
    /// How many columns are known to be constant here.
    constants: usize,
    /// Whether every weight is a whole number.
    whole: bool,
}

/// Grows a tree on `samples`, with up to `threads` threads to a node.
pub fn grow(
    data: Data,
    settings: &Settings,
    samples: Vec<Sample>,
    threads: usize,
    rng: &mut impl Rng,
    job: &Job,
) -> Result<Tree> {
    let whole = samples.iter().all(|sample| sample.weight == sample.weight as u32 as f64);
    let (mut samples, part) = Samples::new(samples);
    let mut stack = vec![Pending { id: 0, part, depth: 0, constants: 0, whole }];
    let mut tree = Tree { nodes: vec![Node::default()], ..Tree::default() };
    let mut tally = Tally::new(data.classes);
    let mut chooser = Chooser::new(data, threads, job);
    let has_sparse = data.columns.iter().any(Column::is_sparse);
    let mut positions = vec![0; if has_sparse { data.labels.len() } else { 0 }];
    let mut codes = Vec::new();

    while let Some(Pending { id, part, depth, mut constants, whole }) = stack.pop() {
        let range = samples.enter(&part);
        tally.count(&mut samples.all[range.clone()], data.labels);
        tree.set_counts(id, &tally);
        let weight = tree.nodes[id].weight;
        let is_small = weight < 2.0 * settings.min_leaf * (1.0 - TIE);
        if tally.classes.len() < 2 || is_small || depth >= settings.max_depth {
            continue;
        }

        let own = &samples.all[range.clone()];
        if has_sparse {
            (0..).zip(own).for_each(|(at, sample)| positions[sample.row as usize] = at);
        }
        let members = Members { samples: own, positions: &positions };
        let weights = &tally.weights;
        let node = split::Node { members, weights, weight, classes: data.classes, settings };
        let best = if settings.criterion == Criterion::Gini {
            chooser.choose(Gini, &node, &mut constants, rng)
        } else if whole && weight < data.entropy_terms.len() as f64 {
            chooser.choose(WholeEntropy(data.entropy_terms), &node, &mut constants, rng)
        } else {
            chooser.choose(Entropy, &node, &mut constants, rng)
        };
        job.check()?;
        let Some(Split { column: column_id, rule, .. }) = best else { continue };

        let column = &data.columns[column_id as usize];
        column.gather(members, &mut codes);
        let first_child = tree.nodes.len();
        let mut add_child = |part: Part| {
            let (id, whole) = (tree.nodes.len(), whole && part.shared.is_empty());
            tree.nodes.push(Node::default());
            stack.push(Pending { id, part, depth: depth + 1, constants, whole });
        };
        let (mut threshold, mut routes) = (0.0, Span::default());
        match rule {
            Rule::Cut { low, high } => {
                let value = |code| {
                    let position = codes.iter().position(|&other| other == code);
                    let row = own[position.expect("a cut lies between codes of the node")].row;
                    data.source.value(row as usize, column_id as usize)
                };
                threshold = midpoint(value(low), value(high));
                if codes.contains(&column.levels) {
                    let side = |code| {
                        if code == column.levels { EVERY_BRANCH } else { (code > low) as u32 }
                    };
                    codes.iter_mut().for_each(|code| *code = side(*code));
                    samples.divide(range, &codes, 2).into_iter().for_each(add_child);
                } else {
                    samples.divide_at(range, &codes, low).into_iter().for_each(add_child);
                }
            }
            Rule::Groups(groups) => {
                let count = groups.iter().map(|route| route.branch as usize + 1).max().unwrap_or(0);
                codes.iter_mut().for_each(|code| *code = tree::route(&groups, *code));
                samples.divide(range, &codes, count).into_iter().for_each(&mut add_child);
                routes = Span::append(&mut tree.routes, groups);
            }
        }
        let children =
            Span { start: first_child as u32, len: (tree.nodes.len() - first_child) as u32 };
        tree.nodes[id] = Node { children, column: column_id, routes, threshold, ..tree.nodes[id] };
    }
    Ok(tree)
}

/// A value that `low` does not exceed and `high` does, even if they are neighbouring floats.
fn midpoint(low: f64, high: f64) -> f64 {
    Some(low.midpoint(high)).filter(|&middle| middle < high).unwrap_or(low)
}

/// Chooses among the columns.
struct Chooser<'a> {
    data: Data<'a>,
    job: &'a Job,
    /// Every column, with those that are constant in the current node first. A node reorders only
    /// the rest, so its ancestors' prefixes survive it.
    order: Vec<u32>,
    splitters: Vec<(Splitter, Vec<Outcome>)>,
    found: Vec<Split>,
}

impl<'a> Chooser<'a> {
    fn new(data: Data<'a>, threads: usize, job: &'a Job) -> Self {
        let order = (0..data.columns.len() as u32).collect();
        let splitters = (0..threads.min(MAX_BUFFER_SETS)).map(|_| Default::default()).collect();
        Self { data, job, order, splitters, found: Vec::new() }
    }

    /// The best split, if any is good enough. Adds the constant columns it meets to `constants`.
    fn choose<I: Impurity>(
        &mut self,
        impurity: I,
        node: &split::Node,
        constants: &mut usize,
        rng: &mut impl Rng,
    ) -> Option<Split> {
        self.found.clear();
        let draws = node.settings.max_features < self.order.len();
        if draws {
            self.search_some(impurity, node, constants, rng);
        } else {
            self.search_all(impurity, node, constants);
        }

        let mut min_gain = node.settings.min_gain - TIE;
        if node.settings.criterion == Criterion::GainRatio {
            min_gain = min_gain.max(self.average_gain() - 1e-3).max(TIE);
        }
        // Of equal splits, the first that was drawn wins, or else the first column.
        let candidates = self.found.drain(..).filter(|split| split.gain >= min_gain);
        candidates.reduce(|best, split| {
            let margin = if draws || split.column > best.column { TIE } else { -TIE };
            if split.merit > best.merit + margin { split } else { best }
        })
    }

    /// C4.5 takes the best gain ratio among splits of at least this gain. Columns that are nearly
    /// identifiers would inflate it, and are left out unless there are no others.
    fn average_gain(&self) -> f64 {
        let is_identifier = |split: &Split| {
            let column = &self.data.columns[split.column as usize];
            column.nominal && f64::from(column.levels) >= 0.3 * self.data.labels.len() as f64
        };
        let only_identifiers = self.found.iter().all(is_identifier);
        let counted = self.found.iter().filter(|split| only_identifiers || !is_identifier(split));
        let (sum, count) =
            counted.fold((0.0, 0), |(sum, count), split| (sum + split.gain, count + 1));
        sum / f64::from(count.max(1))
    }

    fn search_all<I: Impurity>(&mut self, impurity: I, node: &split::Node, constants: &mut usize) {
        let Self { data, job, order, splitters, found } = self;
        let live = &order[*constants..];
        let search = |(ids, (splitter, outcomes)): (&[u32], &mut (Splitter, Vec<Outcome>))| {
            let ids = ids.iter().take_while(|_| job.check().is_ok());
            let columns = data.columns;
            outcomes
                .extend(ids.map(|&id| splitter.search(impurity, node, id, &columns[id as usize])));
        };
        if splitters.len() > 1 && live.len() * node.members.samples.len() >= PARALLEL_CELLS {
            live.par_chunks(live.len().div_ceil(splitters.len()))
                .zip(&mut *splitters)
                .for_each(search);
        } else {
            search((live, &mut splitters[0]));
        }
        let outcomes = splitters.iter_mut().flat_map(|(_, outcomes)| outcomes.drain(..));
        for (place, outcome) in (*constants..).zip(outcomes) {
            note(outcome, place, order, constants, found);
        }
    }

    /// Draws `max_features` columns, constant ones included, and more until one can be split on.
    fn search_some<I: Impurity>(
        &mut self,
        impurity: I,
        node: &split::Node,
        constants: &mut usize,
        rng: &mut impl Rng,
    ) {
        let Self { data, order, splitters, found, .. } = self;
        let (mut next, mut undrawn_constants) = (*constants, *constants);
        let mut drawn = 0;
        while next < order.len() && (drawn < node.settings.max_features || found.is_empty()) {
            if drawn >= node.settings.max_features {
                undrawn_constants = 0;
            }
            drawn += 1;
            let draw = rng.random_range((next - undrawn_constants) as u32..order.len() as u32);
            if (draw as usize) < next {
                undrawn_constants -= 1;
                continue;
            }
            order.swap(next, draw as usize);
            let id = order[next];
            let outcome = splitters[0].0.search(impurity, node, id, &data.columns[id as usize]);
            note(outcome, next, order, constants, found);
            next += 1;
        }
    }
}

/// Files the outcome for the column at `place` in `order`.
#[inline]
fn note(
    outcome: Outcome,
    place: usize,
    order: &mut [u32],
    constants: &mut usize,
    found: &mut Vec<Split>,
) {
    match outcome {
        Outcome::Found(split) => found.push(split),
        Outcome::Inadmissible => {}
        Outcome::Constant => {
            order.swap(*constants, place);
            *constants += 1;
        }
    }
}

/// Lowers each numeric threshold to the largest training value that does not exceed it, as C4.5
/// does, so that a tree quotes values from the table. No training row changes its branch.
pub fn quote_training_values(tree: &mut Tree, data: Data) {
    let tests = tree.breadth_first().into_iter().filter(|&id| !tree.nodes[id].is_leaf());
    let mut tests: Vec<_> = tests.map(|id| (tree.nodes[id].column as usize, id)).collect();
    tests.retain(|&(column, _)| !data.columns[column].nominal);
    tests.sort_unstable();
    for same_column in tests.chunk_by(|a, b| a.0 == b.0) {
        let column = same_column[0].0;
        let examples = data.columns[column].examples();
        let value = |row: u32| data.source.value(row as usize, column);
        for &(_, id) in same_column {
            let threshold = &mut tree.nodes[id].threshold;
            *threshold =
                value(examples[examples.partition_point(|&row| value(row) <= *threshold) - 1]);
        }
    }
}
