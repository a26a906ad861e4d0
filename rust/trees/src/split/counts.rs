//! The weight of each class at each value of a column, within one node.

use crate::samples::Sample;

/// A levels-by-classes table. It is all zeros between uses, and a bit set notes the rows in use,
/// so a small node pays nothing for the levels that it lacks.
#[derive(Default)]
pub struct Counts {
    cells: Vec<f64>,
    classes: usize,
    seen: Vec<u64>,
    present: Vec<u32>,
}

impl Counts {
    /// Counts the samples, whose classes weigh `weights`, and sets `known` to what they weigh
    /// without the missing values.
    #[inline(always)]
    pub fn fill(
        &mut self,
        levels: u32,
        weights: &[f64],
        samples: &[Sample],
        code: impl Fn(&Sample) -> u32,
        known: &mut Vec<f64>,
    ) {
        let (rows, classes) = (levels as usize + 1, weights.len());
        if self.cells.len() < rows * classes {
            self.cells = vec![0.0; rows * classes];
        }
        self.classes = classes;
        let cells = &mut self.cells[..];
        let mut count = |sample: &Sample| {
            let code = code(sample) as usize;
            cells[code * classes + sample.class as usize] += sample.weight;
            code
        };
        self.present.clear();
        if rows <= 64 {
            // One word stays in a register.
            let seen = samples.iter().fold(0, |seen, sample| seen | 1 << count(sample));
            push_bits(seen, 0, &mut self.present);
        } else {
            self.seen.resize(rows.div_ceil(64), 0);
            samples.iter().map(count).for_each(|code| self.seen[code / 64] |= 1 << (code % 64));
            for (index, word) in self.seen.iter_mut().enumerate() {
                push_bits(std::mem::take(word), 64 * index as u32, &mut self.present);
            }
        }

        weights.clone_into(known);
        if self.present.pop_if(|&mut code| code == levels).is_some() {
            let missing = &mut cells[levels as usize * classes..][..classes];
            known.iter_mut().zip(missing).for_each(|(known, cell)| *known -= std::mem::take(cell));
        }
    }

    /// The known codes that occur, ascending.
    #[inline]
    pub fn present(&self) -> &[u32] {
        &self.present
    }

    #[inline]
    pub fn row(&self, code: u32) -> &[f64] {
        &self.cells[code as usize * self.classes..][..self.classes]
    }

    #[inline]
    pub fn clear(&mut self) {
        let (Some(&first), Some(&last)) = (self.present.first(), self.present.last()) else {
            return;
        };
        let mut clear = |first: u32, last: u32| {
            self.cells[first as usize * self.classes..(last as usize + 1) * self.classes].fill(0.0);
        };
        // One call for the whole span beats one per row, unless the rows are far apart.
        if (last - first) as usize <= 16 * self.present.len() {
            clear(first, last);
        } else {
            self.present.iter().for_each(|&code| clear(code, code));
        }
    }
}

#[inline(always)]
fn push_bits(mut word: u64, offset: u32, out: &mut Vec<u32>) {
    while word != 0 {
        out.push(offset + word.trailing_zeros());
        word &= word - 1;
    }
}
