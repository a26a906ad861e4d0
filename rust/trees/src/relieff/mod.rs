//! ReliefF (Kononenko, 1994): a column is good if it differs between a row and its nearest rows of
//! other classes, and not between the row and its nearest of its own class.
//!
//! Every row is used, so the cost is rows² × columns. Distances are held for one band of rows at a
//! time, and within a band each pair is measured once. Of equally near rows, the first is nearer.

mod points;

use std::ops::Range;

use motifier_runtime::{Job, Result, ensure};
use points::{Points, TILE};
use rayon::prelude::*;

use crate::examples::Examples;
use crate::sort;

/// A band holds about this many distances.
const BAND_CELLS: usize = 1 << 24;

/// The weight of each column, from -1 to 1.
pub fn relieff(examples: Examples, neighbours: usize, job: &Job) -> Result<Vec<f64>> {
    examples.check()?;
    ensure!(neighbours > 0, "ReliefF needs at least one neighbour");
    let rows = examples.labels.len();
    let points = Points::of(&examples.table, job)?;
    let scorer =
        Scorer { examples, points: &points, members: examples.rows_by_class(), neighbours };
    job.begin("Weighing features", rows);

    let height = (BAND_CELLS / rows / TILE).max(rayon::current_num_threads()) * TILE;
    let mut totals = vec![0.0; points.width()];
    for first in (0..rows).step_by(height) {
        let band = Band::measure(&points, first..rows.min(first + height), job)?;
        let tiles = band.rows.clone().into_par_iter().step_by(TILE);
        let sums = tiles.map(|first| scorer.score(&band, first..rows.min(first + TILE), job));
        for sums in sums.collect::<Result<Vec<_>>>()? {
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += f64::from(sum));
        }
    }
    Ok(points.places.iter().map(|&place| totals[place] / rows as f64).collect())
}

/// The distances from some rows to all.
struct Band {
    rows: Range<usize>,
    all_rows: usize,
    distances: Vec<f32>,
}

impl Band {
    fn measure(points: &Points, rows: Range<usize>, job: &Job) -> Result<Self> {
        let all_rows = points.rows();
        let mut distances = vec![0.0; rows.len() * all_rows];
        let tiles = distances.par_chunks_mut(TILE * all_rows).with_max_len(1).enumerate();
        tiles.try_for_each(|(index, out)| {
            let first = rows.start + index * TILE;
            let mut others = (0..rows.start).step_by(TILE).chain((first..all_rows).step_by(TILE));
            others.try_for_each(|other| {
                points.measure(first, other, out);
                job.check()
            })
        })?;
        Ok(Self { rows, all_rows, distances })
    }

    #[inline]
    fn distance(&self, row: usize, other: usize) -> f32 {
        let mirrored = (self.rows.start..row).contains(&other);
        let (row, other) = if mirrored { (other, row) } else { (row, other) };
        self.distances[(row - self.rows.start) * self.all_rows + other]
    }
}

struct Scorer<'a> {
    examples: Examples<'a>,
    points: &'a Points,
    members: Vec<Vec<u32>>,
    neighbours: usize,
}

impl Scorer<'_> {
    /// What some rows of a band add to the weights.
    fn score(&self, band: &Band, rows: Range<usize>, job: &Job) -> Result<Vec<f32>> {
        let labels = self.examples.labels;
        let mut sums = vec![0.0; self.points.width()];
        let (mut keys, mut pulls) = (Vec::new(), Vec::new());
        for row in rows {
            let own = labels[row] as usize;
            let misses = labels.len() - self.members[own].len();
            pulls.clear();
            for (class, members) in self.members.iter().enumerate() {
                let others = members.iter().map(|&other| other as usize).filter(|&o| o != row);
                keys.clear();
                // Distances are not negative, so they order as their bits do.
                keys.extend(
                    others.map(|other| sort::key(band.distance(row, other).to_bits(), other)),
                );
                if keys.len() > self.neighbours {
                    keys.select_nth_unstable(self.neighbours);
                    keys.truncate(self.neighbours);
                }
                let pull = if class == own { -1.0 } else { members.len() as f64 / misses as f64 };
                let pull = (pull / keys.len() as f64) as f32;
                pulls.extend(keys.iter().map(|&key| (sort::position(key), pull)));
            }
            self.points.add_differences(row, &pulls, &mut sums);
            job.advance(1)?;
        }
        Ok(sums)
    }
}
