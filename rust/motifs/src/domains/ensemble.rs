//! Divides a region into envelopes, by clustering the domains of sampled alignments.
//!
//! Only the match states of the Forward matrix are kept. A path is traced from one match to the one
//! before, and the gaps that could lie between are weighed only when it leaves its diagonal.

use std::ops::Range;

use motifier_patterns::alphabet::CODES;
use motifier_runtime::lanes::{FLOATS, Floats};
use motifier_runtime::simd::each;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Model;
use crate::forward::{Flanks, Forward, Striped, Vector, power_of_two};

/// Two sampled domains are the same if they share this much of the shorter, in the sequence and in
/// the model, and start or end within `NEAR_DIAGONALS` of each other.
const SHARED: f32 = 0.8;
const NEAR_DIAGONALS: u32 = 4;

/// The share of the samples that must hold a cluster, and the share of those that must agree on
/// the end of its envelope.
const CLUSTER_SHARE: f32 = 0.25;
const END_SHARE: f32 = 0.02;

/// Rounding in the sums of null2's odds must not take them to zero.
const LEAST_ODDS: f32 = 1e-4;

/// A sampled domain's first and last residue, and its first and last column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Segment {
    residues: [i32; 2],
    columns: [i32; 2],
}

/// Whether two spans, with their ends, share `SHARED` of the shorter.
fn coincide(a: [i32; 2], b: [i32; 2]) -> bool {
    let shared = a[1].min(b[1]) - a[0].max(b[0]) + 1;
    shared as f32 >= SHARED * ((a[1] - a[0]).min(b[1] - b[0]) + 1) as f32
}

impl Segment {
    fn is_like(&self, other: &Self) -> bool {
        let diagonal = |segment: &Self, end: usize| segment.columns[end] - segment.residues[end];
        let near = |end| diagonal(self, end).abs_diff(diagonal(other, end)) <= NEAR_DIAGONALS;
        (near(0) || near(1))
            && coincide(self.residues, other.residues)
            && coincide(self.columns, other.columns)
    }
}

#[derive(Debug, Default)]
pub struct Ensemble {
    forward: Forward,
    /// For each prefix of the columns, the sum of each residue code's odds.
    odds_before: Vec<[f32; CODES]>,
    /// For each prefix of the region, its bits under null2.
    null2: Vec<f64>,
}

impl Ensemble {
    /// The envelopes within a region, in order.
    #[inline(always)]
    pub fn divide(
        &mut self,
        model: &Model,
        residues: &[u8],
        flanks: Flanks,
        samples: usize,
    ) -> Vec<Range<usize>> {
        self.forward.fill(&model.forward, flanks, residues.iter(), |cells| cells.matched);
        self.odds_before.clear();
        self.odds_before.push([0.0; CODES]);
        for (before, column) in model.columns.iter().enumerate() {
            self.odds_before.push(each(|code| self.odds_before[before][code] + column.odds[code]));
        }

        let mut sampler = Sampler {
            model: &model.forward,
            residues,
            flanks,
            forward: &self.forward,
            matrix: &self.forward.matrix,
            width: model.forward.width(),
            rescaled: self
                .forward
                .rows
                .windows(2)
                .map(|rows| power_of_two(rows[0].exponent - rows[1].exponent))
                .collect(),
            endings: vec![Vec::new(); residues.len()],
            // A fixed seed makes the result independent of the other sequences and the threads.
            random: Xoshiro256PlusPlus::seed_from_u64(0),
        };
        // How the sum of null2's odds over the samples changes at each residue.
        let mut steps = vec![[0.0; CODES]; residues.len() + 1];
        let mut segments = Vec::new();
        for sample in 0..samples {
            let mut prefix = residues.len();
            while let Some((segment, sums)) = sampler.domain_before(prefix, &self.odds_before) {
                let [first, last] = segment.residues.map(|position| position as usize);
                let odds = model.null2(sums, (last + 1 - first) as f32);
                // As in HMMER, a domain's first residue is left to the background.
                steps[first + 1] = each(|code| steps[first + 1][code] + (odds[code] - 1.0));
                steps[last + 1] = each(|code| steps[last + 1][code] - (odds[code] - 1.0));
                segments.push((segment, sample));
                prefix = first;
            }
        }

        let (mut sums, mut bits) = ([samples as f32; CODES], 0.0);
        self.null2.clear();
        self.null2.push(bits);
        for (step, &residue) in steps.iter().zip(residues) {
            sums = each(|code| sums[code] + step[code]);
            bits += f64::from((sums[residue as usize] / samples as f32).max(LEAST_ODDS).log2());
            self.null2.push(bits);
        }
        envelopes(segments, samples)
    }

    /// The bits that null2 gives some residues of the latest region.
    pub fn null2(&self, residues: Range<usize>) -> f64 {
        self.null2[residues.end] - self.null2[residues.start]
    }
}

struct Sampler<'a> {
    model: &'a Striped,
    residues: &'a [u8],
    flanks: Flanks,
    forward: &'a Forward,
    matrix: &'a [Vector],
    width: usize,
    /// The factor by which each residue's row was rescaled.
    rescaled: Vec<f64>,
    /// For each residue that has ended a sample, each lane's running sum of the ways to end.
    endings: Vec<Vec<Floats>>,
    random: Xoshiro256PlusPlus,
}

/// A column, and its place among the stripes.
#[derive(Debug, Clone, Copy)]
struct Place {
    column: usize,
    vector: usize,
    lane: usize,
}

impl Sampler<'_> {
    #[inline(always)]
    fn left_of(&self, Place { column, vector, lane }: Place) -> Option<Place> {
        let column = column.checked_sub(1)?;
        Some(match vector {
            0 => Place { column, vector: self.width - 1, lane: lane - 1 },
            _ => Place { column, vector: vector - 1, lane },
        })
    }

    /// The weight of a match state, in the units of the prefix `units`.
    #[inline(always)]
    fn weight(&self, position: usize, place: Place, units: usize) -> f64 {
        let exponent = self.forward.rows[position].exponent - self.forward.rows[units].exponent;
        let cells = &self.matrix[position * self.width + place.vector];
        f64::from(cells.0[place.lane % FLOATS]) * power_of_two(exponent)
    }

    #[inline(always)]
    fn emission(&self, position: usize, place: Place) -> f64 {
        self.model.emissions(self.residues[position])[place.vector].0[place.lane % FLOATS].into()
    }

    /// Samples the last domain within a prefix, and sums the odds of the columns that it uses.
    #[inline(always)]
    fn domain_before(
        &mut self,
        prefix: usize,
        odds_before: &[[f32; CODES]],
    ) -> Option<(Segment, [f32; CODES])> {
        let last = self.last_residue(prefix)?;
        let end = self.last_column(last);
        let (mut position, mut place, mut sums) = (last, end, [0.0; CODES]);
        loop {
            let run_end = place.column + 1;
            let unexplained = self.follow_diagonal(&mut position, &mut place);
            sums = each(|code| {
                sums[code] + (odds_before[run_end][code] - odds_before[place.column][code])
            });
            let Some((from, origin)) = self.gap_before(position, place, unexplained) else { break };
            // As in HMMER, an inserted residue counts as the column that it follows.
            let inserted = (position - from - 1) as f32;
            let [before, with] = [0, 1].map(|i| &odds_before[origin.column + i]);
            sums = each(|code| sums[code] + inserted * (with[code] - before[code]));
            (position, place) = (from, origin);
        }
        let residues = [position as i32, last as i32];
        let columns = [place.column as i32, end.column as i32];
        Some((Segment { residues, columns }, sums))
    }

    /// Where the last domain of a prefix ends. Only the whole region is sure to hold one.
    #[inline(always)]
    fn last_residue(&mut self, prefix: usize) -> Option<usize> {
        let rows = &self.forward.rows;
        let without = if prefix < self.residues.len() { rows[prefix].before } else { 0.0 };
        let mut draw = self.random.random::<f64>() * (rows[prefix].after + without);
        if draw >= rows[prefix].after {
            return None;
        }
        let per_residue = 1.0 / self.flanks.stay;
        (0..prefix).rev().find(|&position| {
            draw *=
                per_residue * power_of_two(rows[position + 1].exponent - rows[position].exponent);
            draw >= rows[position].after
        })
    }

    #[inline(always)]
    fn last_column(&mut self, position: usize) -> Place {
        let (width, sums) = (self.width, &mut self.endings[position]);
        if sums.is_empty() {
            let mut total = [0.0; FLOATS];
            let row = self.matrix[position * width..].iter().zip(&self.model.stripes);
            sums.extend(row.map(|(cells, stripe)| {
                total = each(|lane| total[lane] + cells.0[lane] * stripe.exit[lane]);
                total
            }));
        }
        let mut total = 0.0;
        let lanes = sums[width - 1].map(|sum| {
            total += sum;
            total
        });
        let draw = (1.0 - self.random.random::<f32>()) * total;
        let lane = lanes[..FLOATS - 1].iter().filter(|&&sum| sum < draw).count();
        let draw = (1.0 - self.random.random::<f32>()) * sums[width - 1][lane];
        let vector = sums[..width - 1].partition_point(|sum| sum[lane] < draw);
        Place { column: lane * width + vector, vector, lane }
    }

    /// Moves to the first match of a run. Returns a draw among the other ways to arrive there.
    #[inline(always)]
    fn follow_diagonal(&mut self, position: &mut usize, place: &mut Place) -> f64 {
        // One draw serves the whole run: below a state's weight, it is still uniform. In place of
        // dividing the draw by each step's factor, the weights are multiplied.
        let draw = self.random.random::<f64>() * self.weight(*position, *place, *position);
        let mut factors = 1.0;
        loop {
            factors *= self.emission(*position, *place);
            let (Some(above), Some(left)) = (position.checked_sub(1), self.left_of(*place)) else {
                return 0.0;
            };
            let further = factors * self.rescaled[above];
            let straight = further
                * f64::from(self.matrix[above * self.width + left.vector].0[left.lane % FLOATS]);
            if draw >= straight {
                return (draw - straight) / factors;
            }
            (*position, *place, factors) = (above, left, further);
        }
    }

    /// The match from which a gap leads to this one, unless the domain begins here.
    #[inline(always)]
    fn gap_before(&self, position: usize, place: Place, mut draw: f64) -> Option<(usize, Place)> {
        draw -= self.forward.rows[position].beginning;
        let above = position.checked_sub(1)?;
        let left = self.left_of(place).filter(|_| draw >= 0.0)?;
        let (stripes, lane) = (&self.model.stripes, left.lane);
        let mut inserting = f64::from(stripes[left.vector].insert[lane]);
        let mut deleting = 1.0;
        let mut deleted_from = Some(left);
        for length in 1..=above.max(left.column) {
            if let Some(from) = above.checked_sub(length) {
                draw -= self.weight(from, left, position) * inserting;
                inserting *= f64::from(stripes[left.vector].insert_extend[lane]);
                if draw < 0.0 {
                    return Some((from, left));
                }
            }
            deleted_from = deleted_from.and_then(|place| self.left_of(place));
            if let Some(from) = deleted_from {
                let stripe = &stripes[from.vector];
                draw -= self.weight(above, from, position)
                    * deleting
                    * f64::from(stripe.delete[from.lane]);
                deleting *= f64::from(stripe.delete_extend[from.lane]);
                if draw < 0.0 {
                    return Some((above, from));
                }
            }
        }
        None
    }
}

/// The envelopes of the frequent clusters among segments, each of which has its sample's number.
fn envelopes(mut segments: Vec<(Segment, usize)>, all: usize) -> Vec<Range<usize>> {
    segments.sort_unstable();
    let mut unclustered: Vec<_> = segments.chunk_by(|a, b| a.0 == b.0).rev().collect();
    let mut clusters = Vec::new();
    while let Some(seed) = unclustered.pop() {
        let (mut cluster, mut next) = (vec![seed], 0);
        while let Some(segment) = cluster.get(next).map(|copies| copies[0].0) {
            let reached =
                unclustered.partition_point(|other| other[0].0.residues[0] > segment.residues[1]);
            cluster.extend(unclustered.extract_if(reached.., |other| other[0].0.is_like(&segment)));
            next += 1;
        }
        let members = cluster.concat();
        let mut held = vec![false; all];
        members.iter().for_each(|&(_, sample)| held[sample] = true);
        let samples = held.iter().filter(|&&held| held).count();
        if samples as f32 >= CLUSTER_SHARE * all as f32 {
            let start = widest(members.iter().map(|m| m.0.residues[0]).collect(), samples);
            let end = -widest(members.iter().map(|m| -m.0.residues[1]).collect(), samples);
            clusters.extend((start <= end).then_some(([start, end], samples)));
        }
    }

    clusters.sort_unstable();
    let outweighed = |index: usize| {
        let (span, samples) = clusters[index];
        let beats = |(other, rival): (usize, &([i32; 2], usize))| {
            (rival.1, other) > (samples, index) && coincide(span, rival.0)
        };
        clusters.iter().enumerate().any(beats)
    };
    let kept =
        (0..clusters.len()).filter(|&index| !outweighed(index)).map(|index| clusters[index].0);
    kept.map(|[first, last]| first as usize..last as usize + 1).collect()
}

/// The least of the `ends` on which enough of a cluster's `samples` agree, or else the commonest.
fn widest(mut ends: Vec<i32>, samples: usize) -> i32 {
    ends.sort_unstable();
    let enough = (END_SHARE * samples as f32).ceil() as usize;
    let agreed = ends.chunk_by(i32::eq).rev().max_by_key(|same| same.len().min(enough));
    agreed.map_or(0, |same| same[0])
}
