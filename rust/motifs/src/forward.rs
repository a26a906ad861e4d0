//! The Forward algorithm over the whole matrix, in probabilities (Eddy, 2011).
//!
//! Columns are striped over the lanes (Farrar, 2007), so that a vector's cells do not depend on each
//! other. Deletions that cross from one lane's columns into the next are added while the following
//! row is read. Backward is the same recurrence on the mirrored model and the reversed sequence.
//!
//! A path's weight is a product, so factors may move between its steps. Each cell is held relative
//! to the chance of entering the next column, which leaves one multiplication for a match and makes
//! the three states of a cell a plain sum.

use motifier_patterns::alphabet::{CODES, UNKNOWN};
use motifier_runtime::lanes::{FLOATS, Floats, Lanes, with_lanes};
use motifier_runtime::simd::each;

use crate::hmm::{Hmm, Transitions, log2};
use crate::substitution::{Substitution, sum};

/// When a row's sum passes this power of two, the row is divided by it.
const RESCALE_BITS: i32 = 24;

/// Weights are kept above this, where they count for nothing, as subnormal arithmetic is slow.
pub const NEGLIGIBLE: f32 = 1e-18;

/// A longer deletion is taken for impossible, for the same reason.
const LEAST_DELETION: f32 = 1e-9;

/// What one column weighs, in the direction of reading.
#[derive(Debug, Clone, Copy, Default)]
pub struct Column {
    /// The odds of each residue code.
    pub odds: [f32; CODES],
    enter: f32,
    /// Ending here, or after deleting further columns.
    exit: f32,
    /// From this column to the next.
    onward: Transitions,
}

/// A model's columns, with the entries and exits of local alignment.
pub fn columns(hmm: Hmm, columns: &mut Vec<Column>) {
    let count = hmm.columns();
    let background = &Substitution::of(hmm.alphabet).background;
    // An alignment starts in a column as often as a member has a residue there.
    let (mut occupancy, mut starts) = (1.0, 0.0);
    columns.clear();
    for column in 0..count {
        let (entry, letters) = (hmm.transitions(column), hmm.odds(column));
        occupancy = entry.occupancy(occupancy);
        starts += occupancy * (count - column) as f32;
        let mut odds = each(|code| letters.get(code).copied().unwrap_or_default());
        odds[UNKNOWN as usize] = sum(each(|a| background[a] * log2(letters[a]))).exp2();
        if let Some(previous) = columns.last_mut() {
            previous.onward = entry;
        }
        columns.push(Column { odds, enter: occupancy, ..Column::default() });
    }
    let mut deleting = 0.0;
    for column in columns.iter_mut().rev() {
        column.enter /= starts;
        column.exit = 1.0 + column.onward.md * deleting;
        deleting = 1.0 + column.onward.dd * deleting;
    }
}

/// The same model, read from its last column to its first.
pub fn mirror(columns: &[Column], mirrored: &mut Vec<Column>) {
    mirrored.clear();
    mirrored.extend(columns.iter().enumerate().rev().map(|(index, column)| {
        let t = index.checked_sub(1).map(|before| columns[before].onward).unwrap_or_default();
        let onward = Transitions { md: t.dm, dm: t.md, ..t };
        Column { odds: column.odds, enter: column.exit, exit: column.enter, onward }
    }));
}

/// The factors of one vector's columns.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub struct Stripe {
    /// From a match: to the end, to an insertion and to a deletion.
    pub exit: Floats,
    pub insert: Floats,
    pub delete: Floats,
    pub insert_extend: Floats,
    pub delete_extend: Floats,
    /// Of deleting all the earlier columns of the lane.
    reach: Floats,
}

/// A vector that lies within one cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub struct Vector(pub Floats);

/// A model laid out for the recurrence. Column `k` is lane `k / width` of vector `k % width`.
#[derive(Debug, Default)]
pub struct Striped {
    pub stripes: Vec<Stripe>,
    /// For each residue code, a factor for each stripe.
    emissions: Vec<Vector>,
    /// Of deleting the columns of each lane, of it and the lane before, and of four lanes.
    spans: [Floats; 3],
    /// Whether a deletion can span two lanes.
    has_long_deletions: bool,
}

impl Striped {
    /// Lays out `columns`. Those that fill the last vectors come first if `mirrored`, so that the
    /// cells of a mirrored model are those of the model in reverse.
    pub fn load(&mut self, columns: &[Column], mirrored: bool) {
        let width = columns.len().div_ceil(FLOATS);
        self.stripes.clear();
        self.stripes.resize(width, Stripe::default());
        self.emissions.clear();
        self.emissions.resize(CODES * width, Vector::default());
        let first = if mirrored { width * FLOATS - columns.len() } else { 0 };
        let mut place = (first % width, first / width);
        let enter = |index: usize| columns.get(index).map_or(1.0, |column| column.enter);
        for (index, column) in columns.iter().enumerate() {
            let (vector, lane) = place;
            place = if vector + 1 < width { (vector + 1, lane) } else { (0, lane + 1) };
            let (stripe, t) = (&mut self.stripes[vector], column.onward);
            let mut held = 1.0;
            if let Some(next) = columns.get(index + 1) {
                let close = next.onward.dm / enter(index + 2);
                held = t.mm / next.enter;
                stripe.insert[lane] = t.mi * t.im / t.mm;
                stripe.insert_extend[lane] = t.ii;
                stripe.delete[lane] = t.md * close / held;
                stripe.delete_extend[lane] = t.dd * close * next.enter / t.dm;
            }
            stripe.exit[lane] = column.exit / held;
            for (row, odds) in self.emissions.chunks_exact_mut(width).zip(column.odds) {
                row[vector].0[lane] = odds * column.enter * held;
            }
        }

        let product = |a: f32, b: f32| if a * b < LEAST_DELETION { 0.0 } else { a * b };
        let mut span = [1.0; FLOATS];
        for stripe in &mut self.stripes {
            stripe.reach = span;
            span = each(|lane| product(span[lane], stripe.delete_extend[lane]));
        }
        for (step, spans) in self.spans.iter_mut().enumerate() {
            *spans = span;
            span = each(|lane| product(span[lane], span[lane.saturating_sub(1 << step)]));
        }
        self.has_long_deletions = self.spans[1] != [0.0; FLOATS];
    }

    pub fn width(&self) -> usize {
        self.stripes.len()
    }

    #[inline(always)]
    pub fn emissions(&self, residue: u8) -> &[Vector] {
        &self.emissions[residue as usize * self.width()..][..self.width()]
    }
}

/// The weights of what lies outside the domains of a sequence.
#[derive(Debug, Clone, Copy)]
pub struct Flanks {
    /// Of one more residue outside, and of moving on.
    pub stay: f64,
    pub leave: f64,
    /// Of each way on from a domain's end.
    pub share: f64,
    /// 1 if another domain may follow, and otherwise 0.
    repeat: f64,
}

impl Flanks {
    /// For any number of domains in a sequence of this length.
    pub fn multihit(residues: usize) -> Self {
        let leave = 3.0 / (residues as f64 + 3.0);
        Self { stay: 1.0 - leave, leave, share: 0.5, repeat: 1.0 }
    }

    /// For exactly one.
    pub fn unihit(residues: usize) -> Self {
        let leave = 2.0 / (residues as f64 + 2.0);
        Self { stay: 1.0 - leave, leave, share: 1.0, repeat: 0.0 }
    }
}

/// The weights of the paths through a prefix of the sequence, in units of 2 to the `exponent`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Row {
    /// Paths that have met no domain, that end one here, and that have ended one by now.
    pub before: f64,
    pub ending: f64,
    pub after: f64,
    /// Paths that begin a domain with the next residue.
    pub beginning: f64,
    pub exponent: i32,
}

/// One vector of a row, in the units of the row before.
#[derive(Debug, Clone, Copy)]
pub struct Cells {
    /// Paths that arrive at the match states, those that have emitted there, and those that end.
    pub arriving: Floats,
    pub matched: Floats,
    pub ending: Floats,
}

/// Working space for the recurrence, which holds the result of the latest pass.
#[derive(Debug, Default)]
pub struct Forward {
    /// For each vector, what flows on to the next diagonal, and into the next row's insert states.
    state: Vec<[Vector; 2]>,
    /// A row for each prefix, the empty one included.
    pub rows: Vec<Row>,
    /// For each residue, the part of its cells that was kept.
    pub matrix: Vec<Vector>,
}

/// The recurrence on its way through some residues.
#[derive(Debug)]
struct Pass<'a> {
    model: &'a Striped,
    flanks: Flanks,
    space: &'a mut Forward,
    /// The residues that have been read.
    position: usize,
    /// The deletions that enter each lane from the lanes before, which `state` still lacks.
    crossing: Floats,
    beginning: f32,
}

impl Pass<'_> {
    /// Reads a residue. If its cells are `KEPT`, one `part` of them goes into the matrix.
    #[inline(always)]
    fn advance<const KEPT: bool>(
        &mut self,
        simd: impl Lanes,
        residue: u8,
        part: impl Fn(Cells) -> Floats,
    ) {
        let Self { model, crossing, beginning, .. } = *self;
        let stripes = &model.stripes[..];
        let width = stripes.len();
        let emissions = model.emissions(residue);
        let state = &mut self.space.state[..width];
        let kept =
            if KEPT { &mut self.space.matrix[self.position * width..][..width] } else { &mut [] };

        let corner = simd.mul_add(crossing, stripes[width - 1].reach, state[width - 1][0].0);
        let mut diagonal = simd.shift::<1>(corner);
        let (mut deleting, mut ended) = ([0.0; FLOATS], [0.0; FLOATS]);
        for vector in 0..width {
            let [Vector(onward), Vector(inserting)] = &mut state[vector];
            let stripe = &stripes[vector];
            let arriving = simd.add(diagonal, [beginning; FLOATS]);
            let matched = simd.mul(arriving, emissions[vector].0);
            let ending = simd.mul(matched, stripe.exit);
            diagonal = simd.mul_add(crossing, stripe.reach, *onward);
            *onward = simd.add(simd.add(matched, *inserting), deleting);
            *inserting =
                simd.mul_add(*inserting, stripe.insert_extend, simd.mul(matched, stripe.insert));
            deleting =
                simd.mul_add(deleting, stripe.delete_extend, simd.mul(matched, stripe.delete));
            ended = simd.add(ended, ending);
            if KEPT {
                kept[vector].0 = part(Cells { arriving, matched, ending });
            }
        }
        deleting = simd.mul_add(simd.shift::<1>(deleting), model.spans[0], deleting);
        if model.has_long_deletions {
            deleting = simd.mul_add(simd.shift::<2>(deleting), model.spans[1], deleting);
            deleting = simd.mul_add(simd.shift::<4>(deleting), model.spans[2], deleting);
        }
        self.crossing = simd.shift::<1>(deleting);
        self.end_row(simd, simd.sum(ended));
    }

    /// Records the row in which domains of this weight end.
    #[inline(always)]
    fn end_row(&mut self, simd: impl Lanes, ending: f32) {
        let Flanks { stay, leave, share, repeat } = self.flanks;
        let mut row = self.space.rows[self.position];
        (row.before, row.after) = (row.before * stay, row.after * stay);
        // The next row waits for `beginning`, so all but its last term is ready beforehand.
        let waiting = (row.before + row.after * repeat) * leave;
        let repeating = share * repeat * leave;
        self.beginning = (waiting as f32).max(NEGLIGIBLE) + ending * repeating as f32;
        row.ending = ending.into();
        row.after += row.ending * share;
        row.beginning = waiting + row.ending * repeating;

        if row.ending > power_of_two(RESCALE_BITS) {
            let scale = power_of_two(-RESCALE_BITS);
            for weight in [&mut row.before, &mut row.ending, &mut row.after, &mut row.beginning] {
                *weight *= scale;
            }
            for Vector(cells) in self.space.state.as_flattened_mut() {
                *cells = simd.mul(*cells, [scale as f32; FLOATS]);
            }
            self.crossing = simd.mul(self.crossing, [scale as f32; FLOATS]);
            self.beginning = (self.beginning * scale as f32).max(NEGLIGIBLE);
            row.exponent += RESCALE_BITS;
        }
        self.position += 1;
        self.space.rows[self.position] = row;
    }
}

impl Forward {
    /// Reads some residues, and keeps only `rows`.
    pub fn run<'r>(
        &mut self,
        model: &Striped,
        flanks: Flanks,
        residues: impl ExactSizeIterator<Item = &'r u8>,
    ) {
        with_lanes!(|simd| {
            let mut pass = self.start(model, flanks, residues.len());
            for &residue in residues {
                pass.advance::<false>(simd, residue, |cells| cells.ending);
            }
        });
    }

    /// Reads some residues, and keeps one `part` of their cells in `matrix`.
    pub fn fill<'r>(
        &mut self,
        model: &Striped,
        flanks: Flanks,
        residues: impl ExactSizeIterator<Item = &'r u8>,
        part: impl Fn(Cells) -> Floats,
    ) {
        self.matrix
            .resize(self.matrix.len().max(residues.len() * model.width()), Vector::default());
        with_lanes!(|simd| {
            let mut pass = self.start(model, flanks, residues.len());
            for &residue in residues {
                pass.advance::<true>(simd, residue, &part);
            }
        });
    }

    #[inline(always)]
    fn start<'a>(&'a mut self, model: &'a Striped, flanks: Flanks, residues: usize) -> Pass<'a> {
        let empty = Row { before: 1.0, beginning: flanks.leave, ..Row::default() };
        self.state.clear();
        self.state.resize(model.width(), Default::default());
        self.rows.clear();
        self.rows.resize(residues + 1, empty);
        let beginning = flanks.leave as f32;
        Pass { model, flanks, space: self, position: 0, crossing: [0.0; FLOATS], beginning }
    }

    #[inline(always)]
    fn latest(&self) -> Row {
        self.rows[self.rows.len() - 1]
    }

    /// The log-odds of the residues so far, before the null model's length term.
    pub fn bits(&self, flanks: Flanks) -> f64 {
        (self.latest().after * flanks.leave).log2() + f64::from(self.latest().exponent)
    }

    /// What turns a product of weights with this sum of exponents into a posterior probability.
    #[inline(always)]
    pub fn normaliser(&self, flanks: Flanks, exponent: i32) -> f64 {
        power_of_two(exponent - self.latest().exponent) / (self.latest().after * flanks.leave)
    }
}

#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-500, 500) + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use motifier_patterns::Alphabet;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::hmm::generated;

    /// The textbook recurrence, with every state by itself.
    fn plain(columns: &[Column], sequence: &[u8], flanks: Flanks) -> f64 {
        let mut above = vec![[0.0; 3]; columns.len()];
        let mut before = 1.0;
        let mut after = 0.0;
        for &residue in sequence {
            let beginning = (before + after * flanks.repeat) * flanks.leave;
            let mut row: Vec<[f64; 3]> = Vec::new();
            for (k, column) in columns.iter().enumerate() {
                let mut arriving = beginning * f64::from(column.enter);
                let mut deleted = 0.0;
                if k > 0 {
                    let [mm, _, md, im, _, dm, dd] =
                        columns[k - 1].onward.to_array().map(f64::from);
                    arriving += above[k - 1][0] * mm + above[k - 1][1] * im + above[k - 1][2] * dm;
                    deleted = row[k - 1][0] * md + row[k - 1][2] * dd;
                }
                let [_, mi, _, _, ii, _, _] = column.onward.to_array().map(f64::from);
                let matched = arriving * f64::from(column.odds[residue as usize]);
                row.push([matched, above[k][0] * mi + above[k][1] * ii, deleted]);
            }
            let ending: f64 = row.iter().map(|[matched, _, deleted]| matched + deleted).sum();
            (before, after) = (before * flanks.stay, after * flanks.stay + ending * flanks.share);
            above = row;
        }
        (after * flanks.leave).log2()
    }

    #[test]
    fn both_directions_equal_the_plain_recurrence() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let (mut model, mut mirrored) = (Vec::new(), Vec::new());
        let mut striped = Striped::default();
        let mut forward = Forward::default();
        for _ in 0..300 {
            let arrays = generated::model(random.random_range(1..90), &mut random);
            let hmm = arrays.last(Alphabet::Protein);
            let member = generated::member(hmm, &mut random);
            let mut sequence = [member, generated::noise(9, &mut random), vec![UNKNOWN]].concat();
            let mut flanks = Flanks::unihit(sequence.len());
            if random.random() {
                sequence.extend(generated::member(hmm, &mut random));
                flanks = Flanks::multihit(sequence.len());
            }
            columns(hmm, &mut model);
            mirror(&model, &mut mirrored);
            let expected = plain(&model, &sequence, flanks);
            for (columns, reversed) in [(&model, false), (&mirrored, true)] {
                striped.load(columns, reversed);
                forward.run(&striped, flanks, sequence.iter());
                assert!((forward.bits(flanks) - expected).abs() < 1e-3, "{expected}");
                sequence.reverse();
            }
        }
    }
}
