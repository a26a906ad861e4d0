//! The weighted rows that reach each node, for a depth-first walk of a tree.
//!
//! All nodes share one array: dividing a node only permutes its range. A row whose value is missing
//! goes down every branch with a share of its weight, and these fragments are made only when a
//! branch is entered, on top of the array.

use std::ops::Range;

/// The branch of a sample that goes down all of them.
pub const EVERY_BRANCH: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, Default)]
pub struct Sample {
    pub row: u32,
    /// Numbered among the classes of the current node; see [`Tally`].
    pub class: u32,
    pub weight: f64,
}

/// The samples of a node that has yet to be entered.
#[derive(Debug, Clone)]
pub struct Part {
    pub own: Range<usize>,
    /// Samples that every branch gets, and this branch's share of their weight.
    pub shared: Range<usize>,
    pub share: f64,
    /// The length of the array when the part was made. What lies above is finished with.
    top: usize,
}

pub struct Samples {
    pub all: Vec<Sample>,
    rows: usize,
    spare: Vec<Sample>,
}

impl Samples {
    pub fn new(all: Vec<Sample>) -> Self {
        Self { rows: all.len(), all, spare: Vec::new() }
    }

    /// Starts a walk, with the samples that `new` was given.
    pub fn root(&mut self) -> Part {
        self.all.truncate(self.rows);
        self.part(0..self.rows)
    }

    pub fn part(&self, own: Range<usize>) -> Part {
        Part { own, shared: 0..0, share: 1.0, top: self.all.len() }
    }

    /// The range that holds a part's samples. Parts must be entered last in, first out.
    pub fn enter(&mut self, part: &Part) -> Range<usize> {
        self.all.truncate(part.top);
        if part.shared.is_empty() {
            return part.own.clone();
        }
        self.all.extend_from_within(part.shared.clone());
        self.all[part.top..].iter_mut().for_each(|sample| sample.weight *= part.share);
        self.all.extend_from_within(part.own.clone());
        part.top..self.all.len()
    }

    /// Divides a range in two by whether each sample's code is at most `cut`.
    pub fn divide_at(&mut self, range: Range<usize>, codes: &[u32], cut: u32) -> [Part; 2] {
        let samples = &mut self.all[range.clone()];
        if self.spare.len() < samples.len() {
            self.spare.resize(samples.len(), Sample::default());
        }
        // Writing to both sides and advancing one avoids a branch that cannot be predicted.
        let (mut low, mut high) = (0, 0);
        for (position, &code) in codes.iter().enumerate() {
            let sample = samples[position];
            (samples[low], self.spare[high]) = (sample, sample);
            low += (code <= cut) as usize;
            high += (code > cut) as usize;
        }
        samples[low..].copy_from_slice(&self.spare[..high]);
        [self.part(range.start..range.start + low), self.part(range.start + low..range.end)]
    }

    /// Divides a range into `count` parts, given each sample's branch or [`EVERY_BRANCH`].
    pub fn divide(&mut self, range: Range<usize>, branches: &[u32], count: usize) -> Vec<Part> {
        self.spare.clear();
        self.spare.extend_from_slice(&self.all[range.clone()]);
        let bin = |branch: u32| (branch as usize).min(count);
        let mut parts = vec![Part { share: 0.0, ..self.part(0..0) }; count + 1];
        for (sample, &branch) in self.spare.iter().zip(branches) {
            parts[bin(branch)].own.end += 1;
            parts[bin(branch)].share += sample.weight;
        }
        let mut start = range.start;
        for part in &mut parts {
            start += std::mem::replace(&mut part.own, start..start).end;
        }
        for (&sample, &branch) in self.spare.iter().zip(branches) {
            let end = &mut parts[bin(branch)].own.end;
            self.all[*end] = sample;
            *end += 1;
        }
        let shared = parts.swap_remove(count).own;
        let known: f64 = parts.iter().map(|part| part.share).sum();
        for part in &mut parts {
            part.shared = shared.clone();
            part.share /= known;
        }
        parts
    }
}

/// The weight of each class in a node.
///
/// Most nodes hold few of the classes, so they are numbered afresh, in order of appearance. That
/// keeps the tables of the split search small.
pub struct Tally {
    /// The classes that are present, and the weight of each.
    pub classes: Vec<u32>,
    pub weights: Vec<f64>,
    local: Vec<u32>,
}

impl Tally {
    pub fn new(classes: usize) -> Self {
        Self { classes: Vec::new(), weights: Vec::new(), local: vec![u32::MAX; classes] }
    }

    /// Counts the samples, and gives each the local number of its class.
    pub fn count(&mut self, samples: &mut [Sample], labels: &[u32]) {
        self.classes.drain(..).for_each(|class| self.local[class as usize] = u32::MAX);
        self.weights.clear();
        for sample in samples {
            let class = labels[sample.row as usize];
            let local = &mut self.local[class as usize];
            if *local == u32::MAX {
                *local = self.classes.len() as u32;
                self.classes.push(class);
                self.weights.push(0.0);
            }
            sample.class = *local;
            self.weights[*local as usize] += sample.weight;
        }
    }
}
