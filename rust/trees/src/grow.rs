//! Grows one tree, depth first, with a stack of its own.

use motifier_runtime::{Job, Result};
use rand::Rng;

use crate::choose::Chooser;
use crate::columns::{Column, Source};
use crate::samples::{EVERY_BRANCH, Part, Samples, Tally};
use crate::settings::Settings;
use crate::sparse::{ABSENT, Members};
use crate::split::{self, Rule, Split, TIE};
use crate::tree::{self, Node, Span, Tree};

/// What a tree learns from.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub source: &'a dyn Source,
    pub columns: &'a [Column],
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
    let mut tree = Tree { nodes: vec![Node::default()], ..Tree::default() };
    let mut tally = Tally::new(data.classes);
    let mut chooser = Chooser::new(data, threads, job);
    let has_sparse = data.columns.iter().any(Column::is_sparse);
    let mut positions = vec![ABSENT; if has_sparse { data.labels.len() } else { 0 }];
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
        let node =
            split::Node { members, weights, weight, terms: 0.0, classes: data.classes, settings };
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
