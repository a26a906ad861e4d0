//! Rows of uneven length in one buffer.

use std::collections::BTreeMap;
use std::ops::{Index, Range};

use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

/// A list of rows, stored as their values end to end and the offset of each.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ragged<T> {
    values: Vec<T>,
    offsets: Vec<usize>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { values: Vec::new(), offsets: vec![0] }
    }
}

impl<T: Copy> Ragged<T> {
    /// Cuts `values` into rows of the given lengths.
    pub fn from_lengths(values: Vec<T>, lengths: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut offsets = vec![0usize];
        for length in lengths {
            offsets.push(offsets[offsets.len() - 1].saturating_add(length));
        }
        ensure!(offsets.last() == Some(&values.len()), "row lengths do not match their values");
        Ok(Self { values, offsets })
    }

    /// Builds `rows` rows in parallel. Each thread has a `scratch` of its own, and `fill` appends
    /// one row's values to the buffer that it is given.
    pub fn build<S>(
        rows: usize,
        job: &Job,
        scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, usize, &mut Vec<T>) -> Result<()> + Sync,
    ) -> Result<Self>
    where
        T: Send,
    {
        Self::build_parts(rows, job, scratch, fill).map(Self::concat)
    }

    /// [`Self::build`], without the copy that joins the consecutive parts.
    pub fn build_parts<S>(
        rows: usize,
        job: &Job,
        scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, usize, &mut Vec<T>) -> Result<()> + Sync,
    ) -> Result<Vec<Self>>
    where
        T: Send,
    {
        let parts = queue(rows).map_init(&scratch, |scratch, block| {
            let mut part = Self::default();
            for row in block.clone() {
                job.check()?;
                fill(scratch, row, &mut part.values)?;
                part.offsets.push(part.values.len());
            }
            job.advance(block.len()).map(|()| (block.start, part))
        });
        let parts: BTreeMap<usize, Self> = parts.collect::<Result<_>>()?;
        Ok(parts.into_values().collect())
    }

    /// Joins lists, freeing each as it goes.
    pub fn concat(parts: Vec<Self>) -> Self {
        let mut whole = Self::default();
        whole.values.reserve_exact(parts.iter().map(|part| part.values.len()).sum());
        for part in parts {
            let base = whole.values.len();
            whole.offsets.extend(part.offsets[1..].iter().map(|offset| base + offset));
            whole.values.extend(part.values);
        }
        whole
    }

    pub fn push(&mut self, row: &[T]) {
        self.values.extend_from_slice(row);
        self.offsets.push(self.values.len());
    }

    /// The same rows, with `change` applied to every value.
    pub fn map<U>(self, change: impl FnMut(T) -> U) -> Ragged<U> {
        Ragged { values: self.values.into_iter().map(change).collect(), offsets: self.offsets }
    }

    /// A copy of the chosen rows.
    pub fn take(&self, rows: &[u32]) -> Self {
        rows.iter().map(|&row| &self[row as usize]).collect()
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of the longest row.
    pub fn longest(&self) -> usize {
        self.iter().map(<[T]>::len).max().unwrap_or(0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.len()).map(|row| &self[row])
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Where each row starts in [`Self::values`], and then where the last one ends.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }
}

impl Ragged<u32> {
    /// For each key below `groups`, the indices that have it, in order.
    pub fn group(keys: &[u32], groups: usize) -> Self {
        let mut offsets = vec![0; groups + 1];
        for &key in keys {
            offsets[key as usize + 1] += 1;
        }
        for group in 0..groups {
            offsets[group + 1] += offsets[group];
        }
        let (mut next, mut values) = (offsets.clone(), vec![0; keys.len()]);
        for (index, &key) in keys.iter().enumerate() {
            values[next[key as usize]] = index as u32;
            next[key as usize] += 1;
        }
        Self { values, offsets }
    }
}

impl<T> Index<usize> for Ragged<T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, row: usize) -> &[T] {
        &self.values[self.offsets[row]..self.offsets[row + 1]]
    }
}

impl<'a, T: Copy> FromIterator<&'a [T]> for Ragged<T> {
    fn from_iter<I: IntoIterator<Item = &'a [T]>>(rows: I) -> Self {
        let mut ragged = Self::default();
        rows.into_iter().for_each(|row| ragged.push(row));
        ragged
    }
}

/// Cuts `0..count` into enough blocks to balance the threads.
pub fn blocks(count: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let size = count.div_ceil(32 * rayon::current_num_threads()).max(1);
    let starts = (0..count).into_par_iter().step_by(size).with_max_len(1);
    starts.map(move |start| start..count.min(start + size))
}

/// [`blocks`], which the threads take in turn, so that each sets up its scratch space only once.
fn queue(count: usize) -> impl ParallelIterator<Item = Range<usize>> {
    blocks(count).collect::<Vec<_>>().into_iter().par_bridge()
}

/// Sums `size` counters over `rows` rows in parallel. `count` adds one row's part to them.
pub fn sum_counts<S: Send>(
    rows: usize,
    size: usize,
    job: &Job,
    scratch: impl Fn() -> S + Sync,
    count: impl Fn(&mut S, usize, &mut [u32]) -> Result<()> + Sync,
) -> Result<Vec<u32>> {
    let start = || (scratch(), vec![0; size]);
    let each = queue(rows).try_fold(start, |(mut scratch, mut counts), block| {
        for row in block.clone() {
            job.check()?;
            count(&mut scratch, row, &mut counts)?;
        }
        job.advance(block.len()).map(|()| (scratch, counts))
    });
    let mut total = vec![0; size];
    for (_, counts) in each.collect::<Result<Vec<_>>>()? {
        total.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
    Ok(total)
}
