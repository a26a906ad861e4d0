//! Prediction with one tree or many.
//!
//! Rows go through in blocks, one tree at a time, so that both stay in the cache. Each row first
//! walks for as long as it has one threshold to follow ([`walk`]), which is usually to a leaf. Only
//! a test on categories, or a missing value that divides the row, takes more ([`divide`]).
//!
//! A prediction that is called from outside any rayon pool stays on the calling thread.

mod block;
mod divide;
mod member;
mod walk;

use block::{Block, Layout};
use divide::Divider;
use member::{Member, normalise, take_winner};
use motifier_runtime::{Job, Result, ensure};
use motifier_table::Table;
use rayon::prelude::*;
use walk::Walker;

use crate::arrays::Arrays;
use crate::rotation::Rotation;

/// One branch that a row took.
pub struct Turn {
    /// The node that it led to, numbered as in [`Arrays`].
    pub node: usize,
    /// What it added to the forest's probability of a class.
    pub change: f64,
}

pub struct Forest {
    members: Vec<Member>,
    layout: Layout,
    classes: usize,
    /// For a forest of one tree, the best class and its probability at each leaf.
    calls: Vec<Option<(u32, f64)>>,
}

/// The buffers of one thread.
struct Worker<'a> {
    block: Block<'a>,
    walker: Walker,
    divider: Divider,
    /// All zero between blocks.
    votes: Vec<f64>,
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
        ensure!(columns > 0, "the model's columns are damaged");
        rotation.iter().try_for_each(|rotation| rotation.check(columns))?;
        let features = rotation.as_ref().map_or(columns, Rotation::features);
        let mut trees = arrays.trees(features, classes)?;
        let layout = Layout::new(&mut trees, rotation, columns);
        let members: Vec<_> =
            trees.into_par_iter().map(|tree| Member::new(tree, classes, doubt)).collect();
        let calls = if let [only] = &members[..] { only.calls() } else { Vec::new() };
        Ok(Self { members, layout, classes, calls })
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    /// A bound on the steps that a table takes. With missing values, a row may reach every node.
    pub fn steps(&self, table: &Table) -> usize {
        let nodes: usize = self.members.iter().map(|member| member.tree.nodes.len()).sum();
        table.rows().saturating_mul(self.layout.steps() + nodes + self.classes)
    }

    /// Fills `out`, which must be zeroed, with the probability of each class for each row.
    pub fn probabilities(&self, table: &Table, out: &mut [f64], job: &Job) -> Result<()> {
        self.for_each_block(table, out, self.classes, job, |worker, out| {
            self.vote(worker, out, job)?;
            out.chunks_exact_mut(self.classes).for_each(normalise);
            Ok(())
        })
    }

    /// Each row's most probable class, the first of equals, and its probability.
    pub fn best(&self, table: &Table, job: &Job) -> Result<Vec<(u32, f64)>> {
        let mut calls = vec![(0, 0.0); table.rows()];
        self.for_each_block(table, &mut calls, 1, job, |worker, out| self.call(worker, out, job))?;
        Ok(calls)
    }

    /// The branches that the table's first row takes, tree by tree and parents first. Their changes
    /// sum to its probability of `class` less that of the roots (Saabas's decomposition).
    pub fn trace(&self, table: &Table, class: u32, job: &Job) -> Result<Vec<Turn>> {
        self.begin(table, job)?;
        ensure!(table.rows() > 0, "there is no row to explain");
        let mut block = Block::new(&self.layout, table);
        block.load(0, 1);
        let (mut turns, mut first, mut all_votes) = (Vec::new(), 0, 0.0);
        for (index, member) in self.members.iter().enumerate() {
            job.check()?;
            block.turn_to(index);
            let mut votes = vec![0.0; self.classes];
            let value = |column| block.value(0, column);
            if !member.vote_if_leaf(0, &mut votes) {
                member.vote_below(0, 1.0, value, &mut votes);
            }
            let say: f64 = votes.iter().sum();
            all_votes += say;
            let own = member.trace(value, class);
            turns.extend(
                own.map(|(node, change)| Turn { node: first + node, change: change * say }),
            );
            first += member.tree.nodes.len();
        }
        turns.iter_mut().for_each(|turn| turn.change /= all_votes);
        Ok(turns)
    }

    /// Checks a table, and returns the number of its rows in a block.
    fn begin(&self, table: &Table, job: &Job) -> Result<usize> {
        let (expected, found) = (self.layout.columns(), table.columns());
        ensure!(expected == found, "the model takes {expected} columns; got {found}");
        job.begin("Classifying", table.rows());
        Ok(self.layout.height(table, self.classes))
    }

    /// Loads each block of rows, and calls `work` with its part of `out`: `width` places to a row.
    fn for_each_block<T: Send>(
        &self,
        table: &Table,
        out: &mut [T],
        width: usize,
        job: &Job,
        work: impl Fn(&mut Worker, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let height = self.begin(table, job)?;
        let worker = || Worker {
            block: Block::new(&self.layout, table),
            walker: Walker::default(),
            divider: Divider::default(),
            votes: Vec::new(),
        };
        let visit = |worker: &mut Worker, (index, out): (usize, &mut [T])| {
            worker.block.load(index * height, out.len() / width);
            work(worker, out)?;
            job.advance(worker.block.rows())
        };
        if rayon::current_thread_index().is_some() {
            return out.par_chunks_mut(height * width).enumerate().try_for_each_init(worker, visit);
        }
        let mut worker = worker();
        out.chunks_mut(height * width).enumerate().try_for_each(|part| visit(&mut worker, part))
    }

    /// Adds every tree's votes for the block's rows to `votes`.
    fn vote(&self, worker: &mut Worker, votes: &mut [f64], job: &Job) -> Result<()> {
        let Worker { block, walker, divider, .. } = worker;
        for (index, member) in self.members.iter().enumerate() {
            job.check()?;
            block.turn_to(index);
            divider.stopped.clear();
            let stops = walker.walk(member, block).iter().enumerate();
            for ((row, &stop), votes) in stops.zip(votes.chunks_exact_mut(self.classes)) {
                if !member.vote_if_leaf(stop as usize, votes) {
                    divider.stopped.push((row, stop as usize));
                }
            }
            divider.vote(member, block, votes);
        }
        Ok(())
    }

    /// Finds the best class of each of the block's rows.
    fn call(&self, worker: &mut Worker, calls: &mut [(u32, f64)], job: &Job) -> Result<()> {
        let [member] = &self.members[..] else {
            let mut votes = std::mem::take(&mut worker.votes);
            votes.resize(calls.len() * self.classes, 0.0);
            self.vote(worker, &mut votes, job)?;
            let rows = calls.iter_mut().zip(votes.chunks_exact_mut(self.classes));
            rows.for_each(|(call, votes)| *call = take_winner(votes));
            worker.votes = votes;
            return Ok(());
        };

        // One tree needs no votes for the rows that have walked to a leaf.
        let Worker { block, walker, divider, votes } = worker;
        block.turn_to(0);
        divider.stopped.clear();
        for (row, &stop) in walker.walk(member, block).iter().enumerate() {
            match self.calls[stop as usize] {
                Some(call) => calls[row] = call,
                None => divider.stopped.push((row, stop as usize)),
            }
        }
        if !divider.stopped.is_empty() {
            votes.resize(calls.len() * self.classes, 0.0);
            divider.vote(member, block, votes);
            for &(row, _) in &divider.stopped {
                calls[row] = take_winner(&mut votes[row * self.classes..][..self.classes]);
            }
        }
        Ok(())
    }
}
