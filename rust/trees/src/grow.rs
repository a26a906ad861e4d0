//! Grows one tree, depth first, with a stack of its own.

use motifier_runtime::{Job, Result};
use rand::{Rng, RngExt};

use crate::choose::Chooser;
use crate::columns::{Codes, Column, Source};
use crate::samples::{EVERY_BRANCH, Part, Samples, Tally};
use crate::settings::Settings;
use crate::sparse::{ABSENT, Dealer, Members};
use crate::split::{self, Rule, Split, TIE};
use crate::tree::{Node, Span, Tree};

/// A node with at most one row in this many has its sparse entries dealt to it.
const DEALT_ONE_IN: usize = 4;

/// What a tree learns from.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub source: &'a dyn Source,
    pub columns: &'a [Column<'a>],
    pub labels: &'a [u32],
    pub classes: usize,
    /// See [`crate::impurity::WholeEntropy::table`].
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
    let mut tally = Tally::new(data.classes);
    let mut chooser = Chooser::new(data, threads, job);
    let has_sparse = data.columns.iter().any(Column::is_sparse);
    let mut positions = vec![ABSENT; if has_sparse { data.labels.len() } else { 0 }];
    let searches_all = settings.max_features >= data.columns.len();
    let mut dealer = (has_sparse && searches_all).then(|| dealer(data));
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
        let is_dealt = own.len() * DEALT_ONE_IN <= data.labels.len();
        let hands = dealer.as_mut().filter(|_| is_dealt).map(|dealer| dealer.deal(own));
        let node = split::Node {
            members,
            hands,
            weights,
            weight,
            terms: 0.0,
            classes: data.classes,
            settings,
        };
        let best = chooser.choose(&node, whole, &mut constants, rng);
        job.check()?;
        if let Some((column, _)) = best {
            data.columns[column as usize].gather(members, &mut codes);
        }
        if has_sparse {
            own.iter().for_each(|sample| positions[sample.row as usize] = ABSENT);
        }
        let Some((column_id, Split { rule, .. })) = best else { continue };

        let column = &data.columns[column_id as usize];
        let mut test = Node { column: column_id, ..tree.nodes[id] };
        match &rule {
            &Rule::Cut { low, high } => {
                let value = |code| {
                    let position = codes.iter().position(|&other| other == code);
                    let row = own[position.expect("a cut lies between codes of the node")].row;
                    data.source.value(row as usize, column_id as usize)
                };
                test.threshold = midpoint(value(low), value(high));
            }
            Rule::Groups(routes) => test.routes = Span::append(&mut tree.routes, routes.clone()),
        }
        if settings.draws_fallbacks && column.has_missing {
            test.fallback = rule.branch(stand_in(&mut codes, column.levels, rng));
        }

        test.children.start = tree.nodes.len() as u32;
        let add_child = |part: Part| {
            let (id, whole) = (tree.nodes.len(), whole && part.shared.is_empty());
            tree.nodes.push(Node::EMPTY);
            stack.push(Pending { id, part, depth: depth + 1, constants, whole });
            test.children.len += 1;
        };
        match rule {
            Rule::Cut { low, .. } if !(column.has_missing && codes.contains(&column.levels)) => {
                samples.divide_at(range, &codes, low).into_iter().for_each(add_child);
            }
            _ => {
                for code in &mut codes {
                    *code = if *code == column.levels { EVERY_BRANCH } else { rule.branch(*code) };
                }
                samples.divide(range, &codes, rule.branches()).into_iter().for_each(add_child);
            }
        }
        tree.nodes[id] = test;
    }
    Ok(tree)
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
