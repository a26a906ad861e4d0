//! Grows one tree, depth first, with a stack of its own.

use std::ops::Range;

use motifier_runtime::{Job, Result};
use rand::{Rng, RngExt};

use crate::choose::Chooser;
use crate::columns::{Codes, Column};
use crate::examples::Data;
use crate::samples::{EVERY_BRANCH, Part, Sample, Samples, Tally};
use crate::settings::Settings;
use crate::sparse::{ABSENT, Dealer, Members};
use crate::split::{self, Rule, TIE};
use crate::tree::{Node, Span, Tree};

/// A node with at most one row in this many has its sparse entries dealt to it.
const DEALT_ONE_IN: usize = 4;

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
    samples: &mut Samples,
    threads: usize,
    rng: &mut impl Rng,
    job: &Job,
) -> Result<Tree> {
    let part = samples.root();
    let whole = samples.all[part.own.clone()]
        .iter()
        .all(|sample| sample.weight == sample.weight as u32 as f64);
    let mut stack = vec![Pending { id: 0, part, depth: 0, constants: 0, whole }];
    let mut tree = Tree { nodes: vec![Node::EMPTY], ..Tree::default() };
    let mut grower = Grower::new(data, settings, threads, job);

    while let Some(mut node) = stack.pop() {
        let range = samples.enter(&node.part);
        grower.tally.count(&mut samples.all[range.clone()], data.labels);
        tree.set_counts(node.id, &grower.tally);
        let weight = tree.nodes[node.id].weight;
        let is_small = weight < 2.0 * settings.min_leaf * (1.0 - TIE);
        if grower.tally.classes.len() < 2 || is_small || node.depth >= settings.max_depth {
            continue;
        }

        let own = &samples.all[range.clone()];
        let best = grower.choose(own, weight, &mut node, rng);
        job.check()?;
        let Some((column, rule)) = best else { continue };
        grower.set_test(&mut tree, node.id, own, column, &rule, rng);

        let first = tree.nodes.len();
        grower.divide(samples, range, column, &rule, |part| {
            let (id, whole) = (tree.nodes.len(), node.whole && part.shared.is_empty());
            tree.nodes.push(Node::EMPTY);
            stack.push(Pending { id, part, depth: node.depth + 1, whole, ..node });
        });
        let children = Span { start: first as u32, len: (tree.nodes.len() - first) as u32 };
        tree.nodes[node.id].children = children;
    }
    Ok(tree)
}

/// The steps that split a node, and the buffers that they keep from one node to the next.
struct Grower<'a> {
    data: Data<'a>,
    settings: &'a Settings,
    tally: Tally,
    chooser: Chooser<'a>,
    /// See [`Members::positions`]. It is empty if no column is sparse.
    positions: Vec<u32>,
    dealer: Option<Dealer>,
    /// The code of each of the node's samples in the chosen column.
    codes: Vec<u32>,
}

impl<'a> Grower<'a> {
    fn new(data: Data<'a>, settings: &'a Settings, threads: usize, job: &'a Job) -> Self {
        let has_sparse = data.columns.iter().any(Column::is_sparse);
        let searches_all = settings.max_features >= data.columns.len();
        Self {
            data,
            settings,
            tally: Tally::new(data.classes),
            chooser: Chooser::new(data, threads, job),
            positions: vec![ABSENT; if has_sparse { data.labels.len() } else { 0 }],
            dealer: (has_sparse && searches_all).then(|| dealer(data)),
            codes: Vec::new(),
        }
    }

    /// The best column and rule for the samples that were last tallied. It gathers their codes.
    fn choose(
        &mut self,
        own: &[Sample],
        weight: f64,
        pending: &mut Pending,
        rng: &mut impl Rng,
    ) -> Option<(u32, Rule)> {
        let indexed = if self.positions.is_empty() { &[] } else { own };
        (0..).zip(indexed).for_each(|(at, sample)| self.positions[sample.row as usize] = at);
        let members = Members { samples: own, positions: &self.positions };
        let is_dealt = own.len() * DEALT_ONE_IN <= self.data.labels.len();
        let node = split::Node {
            members,
            hands: self.dealer.as_mut().filter(|_| is_dealt).map(|dealer| dealer.deal(own)),
            weights: &self.tally.weights,
            weight,
            terms: 0.0,
            classes: self.data.classes,
            settings: self.settings,
        };
        let best = self.chooser.choose(&node, pending.whole, &mut pending.constants, rng);
        if let Some((column, _)) = best {
            self.data.columns[column as usize].gather(members, &mut self.codes);
        }
        indexed.iter().for_each(|sample| self.positions[sample.row as usize] = ABSENT);
        best.map(|(column, split)| (column, split.rule))
    }

    /// Writes a rule about codes into a node, as a test of the table's values.
    fn set_test(
        &mut self,
        tree: &mut Tree,
        id: usize,
        own: &[Sample],
        column: u32,
        rule: &Rule,
        rng: &mut impl Rng,
    ) {
        let test = &mut tree.nodes[id];
        test.column = column;
        match rule {
            &Rule::Cut { low, high } => {
                let value = |code| {
                    let position = self.codes.iter().position(|&other| other == code);
                    let row = own[position.expect("a cut lies between codes of the node")].row;
                    self.data.source.value(row as usize, column as usize)
                };
                test.threshold = midpoint(value(low), value(high));
            }
            Rule::Groups(routes) => test.routes = Span::append(&mut tree.routes, routes.clone()),
        }
        let column = &self.data.columns[column as usize];
        if self.settings.draws_fallbacks && column.has_missing {
            test.fallback = rule.branch(stand_in(&mut self.codes, column.levels, rng));
        }
    }

    /// Divides the node's samples, and passes the part of each branch to `add_child`.
    fn divide(
        &mut self,
        samples: &mut Samples,
        range: Range<usize>,
        column: u32,
        rule: &Rule,
        add_child: impl FnMut(Part),
    ) {
        let (column, codes) = (&self.data.columns[column as usize], &mut self.codes);
        match *rule {
            Rule::Cut { low, .. } if !(column.has_missing && codes.contains(&column.levels)) => {
                samples.divide_at(range, codes, low).into_iter().for_each(add_child);
            }
            _ => {
                for code in codes.iter_mut() {
                    *code = if *code == column.levels { EVERY_BRANCH } else { rule.branch(*code) };
                }
                samples.divide(range, codes, rule.branches()).into_iter().for_each(add_child);
            }
        }
    }
}

fn dealer(data: Data) -> Dealer {
    let mut dealer = Dealer::new(data.labels.len(), data.columns.len());
    for (id, column) in (0..).zip(data.columns) {
        if let Codes::Sparse { entries, codes, .. } = &column.codes {
            dealer.add(id, entries, codes);
        }
    }
    dealer
}

/// Replaces each `missing` code by that of one row, drawn among those that have one, and returns it.
///
/// Over a forest, a missing value then takes each branch as often as known ones do. That stands in
/// for dividing the row, which would multiply the work of training and prediction.
fn stand_in(codes: &mut [u32], missing: u32, rng: &mut impl Rng) -> u32 {
    let mut draws =
        std::iter::repeat_with(|| codes[rng.random_range(0..codes.len() as u32) as usize]);
    let known = draws.find(|&code| code != missing).expect("the draws never end");
    codes.iter_mut().for_each(|code| *code = if *code == missing { known } else { *code });
    known
}

/// A value that `low` does not exceed and `high` does, even if they are neighbouring floats.
fn midpoint(low: f64, high: f64) -> f64 {
    Some(low.midpoint(high)).filter(|&middle| middle < high).unwrap_or(low)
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
