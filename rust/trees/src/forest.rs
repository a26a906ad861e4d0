//! Prediction with one tree or many.
//!
//! Rows go through in blocks, one tree at a time, so that both stay in the cache.

use std::hint::select_unpredictable;
use std::ops::Range;

use motifier_runtime::{Job, Result, ensure};
use motifier_table::Table;
use rayon::prelude::*;

use crate::arrays::Arrays;
use crate::rotation::Rotation;
use crate::tree::Tree;
use crate::walk::Member;

const MAX_BLOCK_ROWS: usize = 1024;
/// Blocks of wide tables have fewer rows, to stay within this many cells.
const BLOCK_CELLS: usize = 1 << 18;
const NONE: u32 = u32::MAX;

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
    /// For a sparse table, the places in `values` that are not zero.
    set: Vec<usize>,
    /// For a rotation: one row of the table, the inputs one by one, and one feature.
    cells: Vec<f64>,
    inputs: Vec<f32>,
    feature: Vec<f32>,
    /// The rows that are still walking, with their nodes, and the node at which each row stopped.
    walkers: Vec<(u32, u32)>,
    stops: Vec<u32>,
}

impl Block {
    /// The node at which each row stopped, which is the root if it is incomplete, and its values.
    fn stopped(&self, width: usize) -> impl Iterator<Item = (usize, &[f64])> {
        self.stops.iter().map(|&stop| stop as usize).zip(self.values.chunks_exact(width))
    }
}

impl Forest {
    /// Checks a model's arrays. A leaf of training weight `n` gets `n / (n + doubt)` of a vote.
    pub fn new(
        arrays: &Arrays,
        rotation: Option<Rotation>,
        columns: usize,
        classes: usize,
        doubt: f64,
    ) -> Result<Self> {
        ensure!((0.0..1e6).contains(&doubt), "the model's doubt is damaged");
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
        let members = trees.into_par_iter().zip(features).map(|(t, f)| Member::new(t, f, doubt));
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
                let rows = index * self.height..index * self.height + classes.len();
                let calls = classes.iter_mut().zip(best);
                if let [member] = &self.members[..] {
                    // One tree needs no votes for the rows that end in a leaf of one class.
                    self.load(table, rows.clone(), block);
                    self.walk(member, rows.len(), block);
                    for ((stop, row), (class, best)) in block.stopped(self.width).zip(calls) {
                        (*class, *best) = if let Some(sole) = member.sole_class(stop) {
                            (sole, 1.0)
                        } else {
                            votes.clear();
                            votes.resize(self.classes, 0.0);
                            member.vote(stop, row, votes);
                            normalise(votes);
                            winner(votes)
                        };
                    }
                    return job.advance(rows.len());
                }
                votes.clear();
                votes.resize(rows.len() * self.classes, 0.0);
                self.vote(table, rows.start, block, votes, job)?;
                for (votes, (class, best)) in votes.chunks(self.classes).zip(calls) {
                    (*class, *best) = winner(votes);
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
        let (mut turns, mut first, mut all_votes) = (Vec::new(), 0, 0.0);
        for member in &self.members {
            job.check()?;
            self.project(member, 1, &mut block);
            let mut votes = vec![0.0; self.classes];
            member.vote(0, &block.values, &mut votes);
            let say: f64 = votes.iter().sum();
            all_votes += say;
            member.trace(&block.values, class, |node, change| {
                turns.push(Turn { node: first + node, change: change * say });
            });
            first += member.node_count();
        }
        turns.iter_mut().for_each(|turn| turn.change /= all_votes);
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
        let Block { values, incomplete, set, cells, inputs, .. } = block;
        set.drain(..).for_each(|place| values[place] = 0.0);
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

        incomplete.clear();
        if table.is_sparse() {
            table.for_each_nonzero(rows.clone(), |row, column, cell| {
                if self.places[column] != NONE {
                    let place = (row - rows.start) * self.width + self.places[column] as usize;
                    values[place] = cell;
                    set.push(place);
                    incomplete.extend(cell.is_nan().then_some(row - rows.start));
                }
            });
            return incomplete.dedup();
        }

        for (row, values) in rows.zip(values.chunks_mut(self.width)) {
            if self.read.len() == table.columns() {
                table.read_row(row, values);
            } else {
                self.read.iter().zip(values).for_each(|(&c, value)| *value = table.get(row, c));
            }
        }
        let has_gap = |values: &[f64]| values.iter().fold(false, |any, value| any | value.is_nan());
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

    fn walk(&self, member: &Member, rows: usize, block: &mut Block) {
        self.project(member, rows, block);
        member.walk(&block.values, self.width, &mut block.walkers, &mut block.stops);
        block.incomplete.iter().for_each(|&row| block.stops[row] = 0);
    }

    /// Fills the zeroed `out` with each class's share of the votes, for the rows from `first` on.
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
            self.walk(member, rows, block);
            let outs = out.chunks_exact_mut(self.classes);
            block
                .stopped(self.width)
                .zip(outs)
                .for_each(|((stop, row), out)| member.vote(stop, row, out));
        }
        out.chunks_exact_mut(self.classes).for_each(normalise);
        job.advance(rows)
    }
}

fn normalise(votes: &mut [f64]) {
    let total: f64 = votes.iter().sum();
    if total != 1.0 {
        votes.iter_mut().for_each(|vote| *vote /= total);
    }
}

/// The first of the most probable classes, and its probability.
fn winner(votes: &[f64]) -> (u32, f64) {
    // Probabilities order as their bits do, and integers are chosen between without branching.
    let bits = (0..).zip(votes).map(|(class, vote)| (class, vote.to_bits()));
    let (class, bits) =
        bits.fold((0, 0), |best, next| select_unpredictable(next.1 > best.1, next, best));
    (class, f64::from_bits(bits))
}
