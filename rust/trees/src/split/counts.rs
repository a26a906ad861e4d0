//! The weight of each class at each value of a column, within one node.

use std::mem::take;

use crate::ahead::read_ahead;
use crate::impurity::Weight;
use crate::samples::Sample;

/// Marks are skipped this many at a time.
const RUN: usize = 8;

/// A levels-by-classes table. It is all zeros between uses, and the rows in use are marked, so a
/// small node pays little for the levels that it lacks.
#[derive(Default)]
pub struct Counts<W> {
    cells: Vec<W>,
    classes: usize,
    marks: Vec<[u8; RUN]>,
    /// The codes that occur are the first `distinct` of these.
    codes: Vec<u32>,
    distinct: usize,
}

impl<W: Weight> Counts<W> {
    /// Counts the samples, and takes those with a missing value out of their classes' weights.
    #[inline(always)]
    pub fn fill(
        &mut self,
        levels: u32,
        samples: &[Sample],
        code: impl Fn(&Sample) -> u32,
        known: &mut [W],
    ) {
        let (rows, classes) = (levels as usize + 1, known.len());
        if self.cells.len() < rows * classes {
            self.cells = vec![W::default(); rows * classes];
        }
        if self.codes.len() < rows + RUN {
            self.codes.resize(rows + RUN, 0);
            self.marks.resize(rows.div_ceil(RUN), [0; RUN]);
        }
        let (cells, codes) = (&mut self.cells[..], &mut self.codes[..]);
        let runs = &mut self.marks[..rows.div_ceil(RUN)];
        let marks = runs.as_flattened_mut();
        let read = |sample: &Sample| (code(sample) as usize, sample.class, W::of(sample.weight));
        read_ahead(
            samples,
            read,
            #[inline(always)]
            |_, (code, class, weight)| {
                cells[code * classes + class as usize] += weight;
                marks[code] = 1;
            },
        );
        if take(&mut marks[levels as usize]) == 1 {
            let missing = &mut cells[levels as usize * classes..][..classes];
            known.iter_mut().zip(missing).for_each(|(known, cell)| *known -= take(cell));
        }

        let mut distinct = 0;
        for (index, run) in runs.iter_mut().enumerate().filter(|(_, run)| **run != [0; RUN]) {
            let (out, mut found) = (&mut codes[distinct..][..RUN], 0);
            for (offset, mark) in take(run).into_iter().enumerate() {
                out[found % RUN] = (index * RUN + offset) as u32;
                found += mark as usize;
            }
            distinct += found;
        }
        (self.classes, self.distinct) = (classes, distinct);
    }

    /// The known codes that occur, ascending.
    #[inline]
    pub fn present(&self) -> &[u32] {
        &self.codes[..self.distinct]
    }

    #[inline]
    pub fn row(&self, code: u32) -> &[W] {
        &self.cells[code as usize * self.classes..][..self.classes]
    }

    #[inline]
    pub fn clear(&mut self) {
        let present = &self.codes[..self.distinct];
        let (Some(&first), Some(&last)) = (present.first(), present.last()) else { return };
        let mut clear = |first: u32, last: u32| {
            let span = first as usize * self.classes..(last as usize + 1) * self.classes;
            self.cells[span].fill(W::default());
        };
        // One call for the whole span beats one per row, unless the rows are far apart.
        if (last - first) as usize <= 16 * present.len() {
            clear(first, last);
        } else {
            present.iter().for_each(|&code| clear(code, code));
        }
    }
}
