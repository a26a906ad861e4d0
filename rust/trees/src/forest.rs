//! Prediction with one tree or many.
//!
//! Rows go through in blocks, one tree at a time, so that both stay in the cache. Several rows walk
//! a tree in step and without branching, which hides the latency of each step. Only a missing value
//! or a test on categories needs the general descent.

use std::ops::Range;

use motifier_runtime::{Job, Result, ensure};
use motifier_table::Table;
use rayon::prelude::*;

use crate::arrays::Arrays;
use crate::rotation::Rotation;
use crate::tree::{Node, Tree};

/// The rows that walk in step.
const LANES: usize = 8;
const MAX_BLOCK_ROWS: usize = 1024;
/// Blocks of wide tables have fewer rows, to stay within this many cells.
const BLOCK_CELLS: usize = 1 << 17;
const NONE: u32 = u32::MAX;

/// A node for the fast walk, which goes to `next + (value > threshold)`. A leaf or a test on
/// categories leads to itself.
#[derive(Clone, Copy)]
struct Step {
    threshold: f64,
    /// Where the tested column starts in the block.
    offset: u32,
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

/// Some rows, column by column.
struct Block {
    /// What the trees test.
    values: Vec<f64>,
    /// For a rotation: the table's cells, the inputs, and one feature.
    cells: Vec<f64>,
    inputs: Vec<f32>,
    feature: Vec<f32>,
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
        match &rotation {
            Some(rotation) => rotation.inputs.iter().for_each(|i| places[i.column as usize] = 0),
            None => arrays.features.iter().for_each(|&column| places[column as usize] = 0),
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
        let rows = (BLOCK_CELLS / width.max(read.len()).max(classes)).clamp(1, MAX_BLOCK_ROWS);
        // An odd number of cache lines to a column spreads a row's cells over the cache's sets.
        let height = (rows.div_ceil(LANES) | 1) * LANES;
        let members = trees.into_par_iter().zip(features).map(|(t, f)| Member::new(t, f, height));
        Ok(Self { members: members.collect(), rotation, classes, read, places, height, width })
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Fills `out`, which must be zeroed, with the probability of each class for each row.
    pub fn probabilities(&self, table: &Table, out: &mut [f64], job: &Job) -> Result<()> {
        self.begin(table, job)?;
        let blocks = out.par_chunks_mut(self.height * self.classes).enumerate();
        blocks.try_for_each_init(
            || self.block(),
            |block, (index, out)| self.vote(table, index * self.height, block, out, job),
        )
    }

    /// Each row's most probable class, the first of equals, and its probability.
    pub fn best(&self, table: &Table, job: &Job) -> Result<(Vec<u32>, Vec<f64>)> {
        self.begin(table, job)?;
        let (mut classes, mut best) = (vec![0; table.rows()], vec![0.0; table.rows()]);
        let blocks = classes.par_chunks_mut(self.height).zip(best.par_chunks_mut(self.height));
        blocks.enumerate().try_for_each_init(
            || (self.block(), Vec::new()),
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
        let mut block = self.block();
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
            tree.descend(0, |column| block.values[column * self.height], visit);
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

    fn block(&self) -> Block {
        let rotation = self.rotation.as_ref();
        let (cells, inputs) = rotation.map_or((0, 0), |r| (self.read.len(), r.inputs.len()));
        Block {
            values: vec![0.0; self.width * self.height],
            cells: vec![0.0; cells * self.height],
            inputs: vec![0.0; inputs * self.height],
            feature: vec![0.0; self.height],
        }
    }

    /// Reads rows into the block. Returns which of them have a missing value, if any has.
    fn load(&self, table: &Table, rows: Range<usize>, block: &mut Block) -> Option<Vec<bool>> {
        let cells = if self.rotation.is_some() { &mut block.cells } else { &mut block.values };
        if table.is_sparse() {
            cells.fill(0.0);
            table.for_each_nonzero(rows.clone(), |row, column, cell| {
                if self.places[column] != NONE {
                    cells[self.places[column] as usize * self.height + row - rows.start] = cell;
                }
            });
        } else {
            for (&column, cells) in self.read.iter().zip(cells.chunks_mut(self.height)) {
                rows.clone().zip(cells).for_each(|(row, cell)| *cell = table.get(row, column));
            }
        }
        if let Some(rotation) = &self.rotation {
            for (input, values) in rotation.inputs.iter().zip(block.inputs.chunks_mut(self.height))
            {
                let start = self.places[input.column as usize] as usize * self.height;
                let cells = &block.cells[start..][..rows.len()];
                values.iter_mut().zip(cells).for_each(|(value, &cell)| *value = input.value(cell));
            }
            return None;
        }
        block.values.iter().fold(false, |any, value| any | value.is_nan()).then(|| {
            let mut missing = vec![false; rows.len()];
            for column in block.values.chunks(self.height) {
                missing.iter_mut().zip(column).for_each(|(any, value)| *any |= value.is_nan());
            }
            missing
        })
    }

    /// Computes a tree's rotated features, if it has any, for the block's first rows.
    fn project(&self, member: &Member, rows: usize, block: &mut Block) {
        let Some(rotation) = &self.rotation else { return };
        let Block { values, inputs, feature, .. } = block;
        for (&id, values) in member.features.iter().zip(values.chunks_mut(self.height)) {
            let feature = &mut feature[..rows];
            rotation.project(id as usize, |input| &inputs[input * self.height..], feature);
            values.iter_mut().zip(feature).for_each(|(value, &mut single)| *value = single.into());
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
        let missing = self.load(table, first..first + rows, block);
        for member in &self.members {
            job.check()?;
            self.project(member, rows, block);
            let tree = &member.tree;
            for (group, out) in out.chunks_mut(LANES * self.classes).enumerate() {
                let stops = member.walk(&block.values[group * LANES..]);
                for ((row, stop), out) in
                    (group * LANES..).zip(stops).zip(out.chunks_mut(self.classes))
                {
                    let stop =
                        if missing.as_ref().is_some_and(|m| m[row]) { 0 } else { stop as usize };
                    if let Some(votes) = out.get_mut(member.sole_classes[stop] as usize) {
                        *votes += 1.0;
                        continue;
                    }
                    let add = |id: usize, share: f64| {
                        let node = &tree.nodes[id];
                        for count in tree.counts(node) {
                            out[count.class as usize] += share * count.weight / node.weight;
                        }
                    };
                    tree.descend(stop, |column| block.values[column * self.height + row], add);
                }
            }
        }
        if self.members.len() > 1 {
            out.iter_mut().for_each(|votes| *votes /= self.members.len() as f64);
        }
        job.advance(rows)
    }
}

impl Member {
    fn new(tree: Tree, features: Vec<u32>, height: usize) -> Self {
        let step = |(id, node): (u32, &Node)| {
            if node.is_leaf() || node.routes.len > 0 {
                return Step { threshold: f64::INFINITY, offset: 0, next: id };
            }
            let offset = node.column * height as u32;
            Step { threshold: node.threshold, offset, next: node.children.start }
        };
        let sole_class = |node: &Node| match tree.counts(node) {
            [only] => only.class,
            _ => NONE,
        };
        let steps = (0..).zip(&tree.nodes).map(step).collect();
        Self { steps, sole_classes: tree.nodes.iter().map(sole_class).collect(), tree, features }
    }

    /// Walks the first [`LANES`] rows of a block for as long as their tests are thresholds.
    #[inline]
    fn walk(&self, values: &[f64]) -> [u32; LANES] {
        let mut nodes = [0; LANES];
        loop {
            let mut moved = 0;
            for (lane, node) in nodes.iter_mut().enumerate() {
                let step = self.steps[*node as usize];
                let next =
                    step.next + (values[step.offset as usize + lane] > step.threshold) as u32;
                moved |= next ^ std::mem::replace(node, next);
            }
            if moved == 0 {
                return nodes;
            }
        }
    }
}
