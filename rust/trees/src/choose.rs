//! Chooses a node's split among the columns.

use motifier_runtime::Job;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use crate::columns::MAX_BUFFER_SETS;
use crate::examples::Data;
use crate::impurity::{Entropy, Gini, Impurity, Weight, WholeEntropy};
use crate::settings::Criterion;
use crate::split::{Node, Outcome, Split, Splitter, TIE};

/// A node with this many cells shares its columns among threads.
const PARALLEL_CELLS: usize = 1 << 14;

/// What one thread searches with, and the outcomes for its columns.
type Worker<W> = (Splitter<W>, Vec<Outcome>);

pub struct Chooser<'a> {
    search: Search<'a>,
    whole: Vec<Worker<u32>>,
    fractional: Vec<Worker<f64>>,
}

impl<'a> Chooser<'a> {
    pub fn new(data: Data<'a>, threads: usize, job: &'a Job) -> Self {
        let order = (0..data.columns.len() as u32).collect();
        let workers = 0..threads.min(MAX_BUFFER_SETS);
        Self {
            search: Search { data, job, order, constants: 0, found: Vec::new() },
            whole: workers.clone().map(|_| Worker::default()).collect(),
            fractional: workers.map(|_| Worker::default()).collect(),
        }
    }

    /// The best column and its split, if any is good enough. `whole` says that the node's weights
    /// are whole numbers. `constants` counts the columns known to be constant in it, and grows.
    pub fn choose(
        &mut self,
        node: &Node,
        whole: bool,
        constants: &mut usize,
        rng: &mut impl Rng,
    ) -> Option<(u32, Split)> {
        let (terms, search) = (self.search.data.entropy_terms, &mut self.search);
        search.constants = *constants;
        match node.settings.criterion {
            Criterion::Gini if whole && node.weight < i32::MAX.into() => {
                search.run(Gini, &mut self.whole, node, rng);
            }
            Criterion::Gini => search.run(Gini, &mut self.fractional, node, rng),
            _ if whole && node.weight < terms.len() as f64 => {
                search.run(WholeEntropy(terms), &mut self.whole, node, rng);
            }
            _ => search.run(Entropy, &mut self.fractional, node, rng),
        }
        *constants = search.constants;
        search.take_best(node)
    }
}

struct Search<'a> {
    data: Data<'a>,
    job: &'a Job,
    /// Every column, with the `constants` that are constant in the current node first. A node
    /// reorders only the rest, so its ancestors' prefixes survive it.
    order: Vec<u32>,
    constants: usize,
    found: Vec<(u32, Split)>,
}

impl Search<'_> {
    fn draws(&self, node: &Node) -> bool {
        node.settings.max_features < self.order.len()
    }

    fn run<W: Weight + Send>(
        &mut self,
        impurity: impl Impurity<W>,
        workers: &mut [Worker<W>],
        node: &Node,
        rng: &mut impl Rng,
    ) {
        let terms = node.weights.iter().map(|&weight| impurity.term(W::of(weight))).sum();
        let node = &Node { terms, ..*node };
        if self.draws(node) {
            return self.run_on_drawn(impurity, &mut workers[0].0, node, rng);
        }
        let live = &self.order[self.constants..];
        let search = |(ids, (splitter, outcomes)): (&[u32], &mut Worker<W>)| {
            let ids = ids.iter().take_while(|_| self.job.check().is_ok());
            outcomes.extend(ids.map(|&id| splitter.search(impurity, node, self.data.columns, id)));
        };
        if workers.len() > 1 && live.len() * node.members.samples.len() >= PARALLEL_CELLS {
            live.par_chunks(live.len().div_ceil(workers.len())).zip(&mut *workers).for_each(search);
        } else {
            search((live, &mut workers[0]));
        }
        let outcomes = workers.iter_mut().flat_map(|(_, outcomes)| outcomes.drain(..));
        (self.constants..).zip(outcomes).for_each(|(place, outcome)| self.note(place, outcome));
    }

    /// Draws `max_features` columns, constant ones included, and more until one can be split on.
    fn run_on_drawn<W: Weight>(
        &mut self,
        impurity: impl Impurity<W>,
        splitter: &mut Splitter<W>,
        node: &Node,
        rng: &mut impl Rng,
    ) {
        let (mut next, mut undrawn_constants) = (self.constants, self.constants);
        let mut wanted = node.settings.max_features;
        while next < self.order.len() && (wanted > 0 || self.found.is_empty()) {
            let first = if wanted > 0 { next - undrawn_constants } else { next };
            let draw = rng.random_range(first as u32..self.order.len() as u32) as usize;
            wanted = wanted.saturating_sub(1);
            if draw < next {
                undrawn_constants -= 1;
                continue;
            }
            self.order.swap(next, draw);
            self.note(next, splitter.search(impurity, node, self.data.columns, self.order[next]));
            next += 1;
        }
    }

    /// Files the outcome for the column at `place` in `order`.
    #[inline]
    fn note(&mut self, place: usize, outcome: Outcome) {
        match outcome {
            Outcome::Found(split) => self.found.push((self.order[place], split)),
            Outcome::Inadmissible => {}
            Outcome::Constant => {
                self.order.swap(self.constants, place);
                self.constants += 1;
            }
        }
    }

    /// Of equally good splits, the first that was drawn wins, or else the first column.
    fn take_best(&mut self, node: &Node) -> Option<(u32, Split)> {
        let mut min_gain = node.settings.min_gain - TIE;
        if node.settings.criterion == Criterion::GainRatio {
            min_gain = min_gain.max(self.average_gain() - 1e-3).max(TIE);
        }
        let draws = self.draws(node);
        let candidates = self.found.drain(..).filter(|(_, split)| split.gain >= min_gain);
        candidates.reduce(|best, next| {
            let margin = if draws || next.0 > best.0 { TIE } else { -TIE };
            if next.1.merit > best.1.merit + margin { next } else { best }
        })
    }

    /// C4.5 takes the best gain ratio among splits of at least this gain. Columns that are nearly
    /// identifiers would inflate it, and are left out unless there are no others.
    fn average_gain(&self) -> f64 {
        let is_identifier = |&(id, _): &(u32, Split)| {
            let column = &self.data.columns[id as usize];
            column.nominal && f64::from(column.levels) >= 0.3 * self.data.labels.len() as f64
        };
        let only_identifiers = self.found.iter().all(is_identifier);
        let counted = self.found.iter().filter(|found| only_identifiers || !is_identifier(found));
        let (sum, count) = counted.fold((0.0, 0), |(sum, n), (_, split)| (sum + split.gain, n + 1));
        sum / f64::from(count.max(1))
    }
}
