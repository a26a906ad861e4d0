//! Prediction with one tree or many.
//!
//! Rows go through in blocks, one tree at a time, so that both stay in the cache. A block's rows
//! walk a tree level by level and without branching, which hides the latency of each step. Only a
//! missing value or a test on categories needs the general descent.

use std::ops::Range;

use motifier_runtime::{Job, Result, ensure};
use motifier_table::Table;
use rayon::prelude::*;

use crate::arrays::Arrays;
use crate::rotation::Rotation;
use crate::tree::{Node, Tree};

/// Rows that have stopped are taken out of the walk after this many levels.
const STRIDE: usize = 3;
const MAX_BLOCK_ROWS: usize = 1024;
/// Blocks of wide tables have fewer rows, to stay within this many cells.
const BLOCK_CELLS: usize = 1 << 17;
const NONE: u32 = u32::MAX;

/// A node for the fast walk, which goes to `next + (value > threshold)`. A leaf or a test on
/// categories leads to itself.
#[derive(Clone, Copy)]
struct Step {
    threshold: f64,
    column: u32,
    next: u32,
}

struct Member {
    /// Its tests refer to the columns of a block.
    tree: Tree,
    steps: Vec<Step>,
    /// For each node, its class if it is a leaf of only one.
    sole_classes: Vec<u32>,
    /// The rotated features that are the columns of this tree's block.
    features: Vec<u32>,
}

/// One branch that a row took.
pub struct Turn {
    /// The node that it led to, numbered as in [`Arrays`].
    pub node: usize,
    /// What it added to the forest's probability of a class.
    pub change: f64,
}

pub struct Forest {
    members: Vec<Member>,
    rotation: Option<Rotation>,
    classes: usize,
    /// The table columns that are read, and the place of each table column among them.
    read: Vec<usize>,
    places: Vec<u32>,
    /// The rows and the columns of a block.
    height: usize,
    width: usize,
}

/// Some rows, and the buffers for classifying them.
#[derive(Default)]
struct Block {
    /// What the trees test, row by row.
    values: Vec<f64>,
    /// The rows with a missing value among those.
    incomplete: Vec<usize>,
    /// For a rotation: one row of the table, the inputs one by one, and one feature.
    cells: Vec<f64>,
    inputs: Vec<f32>,
    feature: Vec<f32>,
    /// The rows that are still walking, with their nodes, and the node at which each row stopped.
    walkers: Vec<(u32, u32)>,
    stops: Vec<u32>,
}

impl Forest {
    pub fn new(
        arrays: &Arrays,
        rotation: Option<Rotation>,
        columns: usize,
        classes: usize,
    ) -> Result<Self> {
        rotation.iter().try_for_each(|rotation| rotation.check(columns))?;
        let mut trees =
            arrays.trees(rotation.as_ref().map_or(columns, Rotation::features), classes)?;
        let mut places = vec![NONE; columns];
        if rotation.is_none() {
            arrays.features.iter().for_each(|&column| places[column as usize] = 0);
        }
        // Copying whole rows beats picking cells from them, unless few are tested.
        if places.iter().filter(|&&place| place != NONE).count() * 4 >= columns {
            places.fill(0);
        }
        let read: Vec<usize> = (0..columns).filter(|&column| places[column] != NONE).collect();
        (0..).zip(&read).for_each(|(place, &column)| places[column] = place);

        let renumber = |tree: &mut Tree| {
            if rotation.is_some() {
                return tree.renumber_columns();
            }
            let tests = tree.nodes.iter_mut().filter(|node| !node.is_leaf());
            tests.for_each(|node| node.column = places[node.column as usize]);
            Vec::new()
        };
        let features: Vec<_> = trees.par_iter_mut().map(renumber).collect();
        let width = features.iter().map(Vec::len).max().filter(|_| rotation.is_some());
        let width = width.unwrap_or(read.len()).max(1);
        let inputs = rotation.as_ref().map_or(0, |rotation| rotation.inputs.len());
        let height = (BLOCK_CELLS / width.max(inputs).max(classes)).clamp(8, MAX_BLOCK_ROWS);
        let members = trees.into_par_iter().zip(features).map(Member::new);
        Ok(Self { members: members.collect(), rotation, classes, read, places, height, width })
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Fills `out`, which must be zeroed, with the probability of each class for each row.
    pub fn probabilities(&self, table: &Table, out: &mut [f64], job: &Job) -> Result<()> {
        self.begin(table, job)?;
        let blocks = out.par_chunks_mut(self.height * self.classes).enumerate();
        blocks.try_for_each_init(Block::default, |block, (index, out)| {
            self.vote(table, index * self.height, block, out, job)
        })
    }

    /// Each row's most probable class, the first of equals, and its probability.
    pub fn best(&self, table: &Table, job: &Job) -> Result<(Vec<u32>, Vec<f64>)> {
        self.begin(table, job)?;
        let (mut classes, mut best) = (vec![0; table.rows()], vec![0.0; table.rows()]);
        let blocks = classes.par_chunks_mut(self.height).zip(best.par_chunks_mut(self.height));
        blocks.enumerate().try_for_each_init(
            || (Block::default(), Vec::new()),
            |(block, votes), (index, (classes, best))| {
                votes.clear();
                votes.resize(classes.len() * self.classes, 0.0);
                self.vote(table, index * self.height, block, votes, job)?;
                for ((class, best), votes) in
                    classes.iter_mut().zip(best).zip(votes.chunks(self.classes))
                {
                    // Probabilities order as their bits do, and integers compare without branching.
                    let bits = (0..).zip(votes).map(|(class, vote)| (class, vote.to_bits()));
                    let (first, bits) = bits.fold((0, 0), |best, next| {
                        std::hint::select_unpredictable(next.1 > best.1, next, best)
                    });
                    (*class, *best) = (first, f64::from_bits(bits));
                }
                Ok(())
            },
        )?;
        Ok((classes, best))
    }

    /// The branches that the table's first row takes, tree by tree and parents first. Their changes
    /// sum to its probability of `class` less that of the roots (Saabas's decomposition).
    pub fn trace(&self, table: &Table, class: u32, job: &Job) -> Result<Vec<Turn>> {
        self.begin(table, job)?;
        ensure!(table.rows() > 0, "there is no row to explain");
        let mut block = Block::default();
        self.load(table, 0..1, &mut block);
        let (mut turns, mut first) = (Vec::new(), 0);
        for member in &self.members {
            job.check()?;
            self.project(member, 1, &mut block);
            let (tree, nodes) = (&member.tree, &member.tree.nodes);
            let (mut hits, mut parents) = (vec![0.0; nodes.len()], vec![0; nodes.len()]);
            for (id, node) in nodes.iter().enumerate().rev() {
                let own = tree.counts(node).iter().filter(|count| count.class == class);
                let below: f64 = hits[node.children.range()].iter().sum();
                hits[id] = below + own.map(|count| count.weight).sum::<f64>();
                parents[node.children.range()].fill(id);
            }
            let probability = |id: usize| hits[id] / nodes[id].weight / self.members.len() as f64;
            let visit = |id: usize, share: f64| {
                let change = share * (probability(id) - probability(parents[id]));
                turns.extend((id > 0).then_some(Turn { node: first + id, change }));
            };
            tree.descend(0, |column| block.values[column], visit);
            first += nodes.len();
        }
        Ok(turns)
    }

    fn begin(&self, table: &Table, job: &Job) -> Result<()> {
        let (expected, found) = (self.places.len(), table.columns());
        ensure!(expected == found, "the model takes {expected} columns; got {found}");
        job.begin("Classifying", table.rows());
        Ok(())
    }

    /// Reads rows into the block.
    fn load(&self, table: &Table, rows: Range<usize>, block: &mut Block) {
        let Block { values, incomplete, cells, inputs, .. } = block;
        values.resize(rows.len() * self.width, 0.0);
        if let Some(rotation) = &self.rotation {
            cells.resize(table.columns(), 0.0);
            inputs.resize(rotation.inputs.len() * rows.len(), 0.0);
            for (offset, row) in rows.clone().enumerate() {
                table.read_row(row, cells);
                for (input, values) in rotation.inputs.iter().zip(inputs.chunks_mut(rows.len())) {
                    values[offset] = input.value(cells[input.column as usize]);
                }
            }
            return;
        }

        if table.is_sparse() {
            values.fill(0.0);
            table.for_each_nonzero(rows.clone(), |row, column, cell| {
                if self.places[column] != NONE {
                    values[(row - rows.start) * self.width + self.places[column] as usize] = cell;
                }
            });
        } else {
            for (row, values) in rows.zip(values.chunks_mut(self.width)) {
                if self.read.len() == table.columns() {
                    table.read_row(row, values);
                } else {
                    self.read.iter().zip(values).for_each(|(&c, value)| *value = table.get(row, c));
                }
            }
        }
        let has_gap = |values: &[f64]| values.iter().fold(false, |any, value| any | value.is_nan());
        incomplete.clear();
        if has_gap(values) {
            let rows = values.chunks(self.width).enumerate();
            incomplete.extend(rows.filter(|(_, values)| has_gap(values)).map(|(row, _)| row));
        }
    }

    /// Computes a tree's rotated features, if it has any, for the block's rows.
    fn project(&self, member: &Member, rows: usize, block: &mut Block) {
        let Some(rotation) = &self.rotation else { return };
        let Block { values, inputs, feature, .. } = block;
        feature.resize(rows, 0.0);
        for (column, &id) in member.features.iter().enumerate() {
            rotation.project(id as usize, |input| &inputs[input * rows..], feature);
            for (row, &value) in values.chunks_exact_mut(self.width).zip(&*feature) {
                row[column] = value.into();
            }
        }
    }

    /// Adds the trees' mean vote for the rows from `first` on to `out`.
    fn vote(
        &self,
        table: &Table,
        first: usize,
        block: &mut Block,
        out: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let rows = out.len() / self.classes;
        self.load(table, first..first + rows, block);
        for member in &self.members {
            job.check()?;
            self.project(member, rows, block);
            member.walk(rows, self.width, block);
            let tree = &member.tree;
            for (row, (&stop, out)) in
                block.stops.iter().zip(out.chunks_exact_mut(self.classes)).enumerate()
            {
                if let Some(votes) = out.get_mut(member.sole_classes[stop as usize] as usize) {
                    *votes += 1.0;
                    continue;
                }
                let add = |id: usize, share: f64| {
                    let node = &tree.nodes[id];
                    for count in tree.counts(node) {
                        out[count.class as usize] += share * count.weight / node.weight;
                    }
                };
                tree.descend(stop as usize, |column| block.values[row * self.width + column], add);
            }
        }
        if self.members.len() > 1 {
            out.iter_mut().for_each(|votes| *votes /= self.members.len() as f64);
        }
        job.advance(rows)
    }
}

impl Member {
    fn new((tree, features): (Tree, Vec<u32>)) -> Self {
        let step = |(id, node): (u32, &Node)| {
            if node.is_leaf() || node.routes.len > 0 {
                return Step { threshold: f64::INFINITY, column: 0, next: id };
            }
            Step { threshold: node.threshold, column: node.column, next: node.children.start }
        };
        let sole_class = |node: &Node| match tree.counts(node) {
            [only] => only.class,
            _ => NONE,
        };
        let steps = (0..).zip(&tree.nodes).map(step).collect();
        Self { steps, sole_classes: tree.nodes.iter().map(sole_class).collect(), tree, features }
    }

    /// Walks the block's rows for as long as their tests are thresholds, and notes where they stop.
    /// A row with a missing value stays at the root.
    fn walk(&self, rows: usize, width: usize, block: &mut Block) {
        let Block { values, incomplete, walkers, stops, .. } = block;
        stops.resize(rows, 0);
        walkers.clear();
        walkers.extend((0..rows as u32).map(|row| (row, 0)));
        let (steps, values, stops) = (&self.steps[..], &values[..], &mut stops[..]);
        let mut walkers = &mut walkers[..];
        while !walkers.is_empty() {
            for _ in 0..STRIDE {
                for (row, node) in walkers.iter_mut() {
                    let step = steps[*node as usize];
                    let value = values[*row as usize * width + step.column as usize];
                    *node = step.next + (value > step.threshold) as u32;
                }
            }
            let mut kept = 0;
            for index in 0..walkers.len() {
                let (row, node) = walkers[index];
                (stops[row as usize], walkers[kept]) = (node, (row, node));
                kept += (steps[node as usize].next != node) as usize;
            }
            walkers = &mut walkers[..kept];
        }
        incomplete.iter().for_each(|&row| stops[row] = 0);
    }
}
