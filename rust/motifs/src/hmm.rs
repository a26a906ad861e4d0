//! Profile hidden Markov models in HMMER's architecture (Eddy, 2011), as a model file stores them.
//!
//! Every parameter is a log-odds score of 16 bits. An emission's upper byte is in `scores` and its
//! lower in `fractions`, which trained models leave out: their counts do not support the precision.
//! Insert states emit with the background frequencies, as in HMMER's searches.

use std::sync::{LazyLock, OnceLock};

use motifier_patterns::Alphabet;
use motifier_runtime::simd::each;
use motifier_runtime::{Result, ensure};

use crate::profile::Profile;
use crate::statistics::Statistics;
use crate::substitution::{PerLetter, Substitution, normalised, sum};

/// The units of `scores` in one bit.
pub const UNITS_PER_BIT: f32 = 8.0;

/// The units of a whole 16-bit score in one bit.
const FINE_UNITS_PER_BIT: f32 = 256.0 * UNITS_PER_BIT;

/// The most columns in a profile, which is also HMMER's limit.
pub const MAX_COLUMNS: usize = 100_000;

/// The transitions from one column's match (`m`), insert (`i`) and delete (`d`) states to the next
/// column's, or to its own insert state.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Transitions {
    pub mm: f32,
    pub mi: f32,
    pub md: f32,
    pub im: f32,
    pub ii: f32,
    pub dm: f32,
    pub dd: f32,
}

impl Transitions {
    /// From the order of HMMER's files.
    pub fn from_array([mm, mi, md, im, ii, dm, dd]: [f32; 7]) -> Self {
        Self { mm, mi, md, im, ii, dm, dd }
    }

    pub fn to_array(self) -> [f32; 7] {
        [self.mm, self.mi, self.md, self.im, self.ii, self.dm, self.dd]
    }

    /// The share of the members that have a residue in the next column, given that in this one.
    #[inline(always)]
    pub fn occupancy(self, before: f32) -> f32 {
        before * (self.mm + self.mi) + (1.0 - before) * self.dm
    }
}

/// The odds of `mi`, `md`, `ii` and `dd` against the transition to the next match state.
pub type GapScores = [i16; 4];

/// Some models, end to end, in the arrays of a model file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct HmmArrays {
    /// For each column, a score for each letter of the alphabet.
    pub scores: Vec<i8>,
    /// As many as `scores`, or none.
    pub fractions: Vec<i8>,
    /// For each column, the transitions that lead into it.
    pub gaps: Vec<GapScores>,
    pub columns: Vec<u32>,
    pub statistics: Vec<Statistics>,
}

impl HmmArrays {
    /// Adds a column to the model that is being written, given binary logarithms of probabilities.
    #[inline(always)]
    pub fn push_column(&mut self, alphabet: Alphabet, emissions: &PerLetter, entry: Transitions) {
        // The bounds leave room to round the upper byte. Rounding by a cast vectorises.
        let fine = |bits: f32| {
            ((bits * FINE_UNITS_PER_BIT).clamp(-32_512.0, 32_512.0) + 32_768.5) as i32 - 32_768
        };
        let background = &Substitution::of(alphabet).log_background;
        let scores: [i32; 20] = each(|letter| fine(emissions[letter] - background[letter]));
        let scores = &scores[..alphabet.size()];
        self.scores.extend(scores.iter().map(|score| ((score + 128) >> 8) as i8));
        self.fractions.extend(scores.iter().map(|&score| score as i8));
        let Transitions { mm, mi, md, im, ii, dm, dd } = entry;
        self.gaps.push([mi - mm, md - mm, ii - im, dd - dm].map(|bits| fine(bits) as i16));
    }

    /// Ends the model of the last `columns` columns. Without `statistics`, they are estimated.
    pub fn finish(&mut self, alphabet: Alphabet, columns: usize, statistics: Option<Statistics>) {
        self.columns.push(columns as u32);
        let estimate = || Statistics::estimate(self.last(alphabet));
        self.statistics.push(statistics.unwrap_or_else(estimate));
    }

    /// The model that was written last.
    pub fn last(&self, alphabet: Alphabet) -> Hmm<'_> {
        let columns = self.columns.last().map_or(0, |&columns| columns as usize);
        let first = self.gaps.len() - columns;
        Hmm::new(alphabet, &self.scores, &self.fractions, &self.gaps, first, columns)
    }

    /// Rounds the emissions to their upper bytes.
    pub fn rounded(self) -> Self {
        Self { fractions: Vec::new(), ..self }
    }

    pub fn append(&mut self, other: Self) {
        self.scores.extend(other.scores);
        self.fractions.extend(other.fractions);
        self.gaps.extend(other.gaps);
        self.columns.extend(other.columns);
        self.statistics.extend(other.statistics);
    }

    pub fn view<'a>(&'a self, alphabet: Alphabet, cache: &'a Cache) -> Result<Hmms<'a>> {
        let Self { scores, fractions, gaps, columns, statistics } = self;
        Hmms::new(alphabet, [scores, fractions], gaps, columns, statistics, cache)
    }
}

/// One model.
#[derive(Debug, Clone, Copy)]
pub struct Hmm<'a> {
    pub alphabet: Alphabet,
    scores: &'a [i8],
    fractions: &'a [i8],
    gaps: &'a [GapScores],
}

impl<'a> Hmm<'a> {
    fn new(
        alphabet: Alphabet,
        scores: &'a [i8],
        fractions: &'a [i8],
        gaps: &'a [GapScores],
        first: usize,
        columns: usize,
    ) -> Self {
        let cells = first * alphabet.size()..(first + columns) * alphabet.size();
        let fractions = fractions.get(cells.clone()).unwrap_or_default();
        Self { alphabet, scores: &scores[cells], fractions, gaps: &gaps[first..first + columns] }
    }

    pub fn columns(&self) -> usize {
        self.gaps.len()
    }

    /// Each letter's score in a column, in [`UNITS_PER_BIT`].
    #[inline(always)]
    pub fn scores(&self, column: usize) -> &'a [i8] {
        &self.scores[column * self.alphabet.size()..][..self.alphabet.size()]
    }

    /// Each letter's probability in a column, over its background frequency.
    #[inline(always)]
    pub fn odds(&self, column: usize) -> PerLetter {
        let ([whole, part], mut odds) = (&*POWERS, PerLetter::default());
        for (odds, &score) in odds.iter_mut().zip(self.scores(column)) {
            *odds = whole[score as u8 as usize];
        }
        let fractions = self.fractions.get(column * self.alphabet.size()..).unwrap_or_default();
        for (odds, &fraction) in odds.iter_mut().zip(fractions) {
            *odds *= part[fraction as u8 as usize];
        }
        let background = &Substitution::of(self.alphabet).background;
        let scale = 1.0 / sum(each(|letter| odds[letter] * background[letter]));
        each(|letter| odds[letter] * scale)
    }

    /// Each letter's probability in a column.
    #[inline(always)]
    pub fn probabilities(&self, column: usize) -> PerLetter {
        let odds = self.odds(column);
        let background = &Substitution::of(self.alphabet).background;
        normalised(each(|letter| odds[letter] * background[letter]))
    }

    /// The bits that a residue emitted by a column scores on average: its relative entropy.
    #[inline(always)]
    pub fn information(&self, column: usize) -> f32 {
        let probabilities = self.probabilities(column);
        let scores = self.scores(column);
        let score = |letter: usize| scores.get(letter).map_or(0.0, |&score| f32::from(score));
        sum(each(|letter| probabilities[letter] * score(letter))) / UNITS_PER_BIT
    }

    /// The probabilities of the transitions that lead into a column.
    #[inline(always)]
    pub fn transitions(&self, column: usize) -> Transitions {
        let [whole, part] = &*POWERS;
        let [mi, md, ii, dd] = self.gaps[column].map(|score| {
            whole[(score.saturating_add(128) >> 8) as u8 as usize] * part[score as u8 as usize]
        });
        let mm = 1.0 / (1.0 + mi + md);
        let im = 1.0 / (1.0 + ii);
        let dm = 1.0 / (1.0 + dd);
        Transitions { mm, mi: mi * mm, md: md * mm, im, ii: ii * im, dm, dd: dd * dm }
    }
}

/// The odds that each upper byte of a score stands for, and each lower one.
static POWERS: LazyLock<[[f32; 256]; 2]> = LazyLock::new(|| {
    [UNITS_PER_BIT, FINE_UNITS_PER_BIT]
        .map(|units| std::array::from_fn(|byte| (f32::from(byte as i8) / units).exp2()))
});

/// The [`Profile`] of each model, made when it is first needed and kept between searches.
#[derive(Debug)]
pub struct Cache(Vec<OnceLock<Profile>>);

impl Cache {
    pub fn new(models: usize) -> Self {
        Self((0..models).map(|_| OnceLock::new()).collect())
    }
}

/// The models of [`HmmArrays`], borrowed.
#[derive(Debug, Clone)]
pub struct Hmms<'a> {
    pub alphabet: Alphabet,
    scores: &'a [i8],
    fractions: &'a [i8],
    gaps: &'a [GapScores],
    pub columns: &'a [u32],
    pub statistics: &'a [Statistics],
    cache: &'a Cache,
    starts: Vec<usize>,
}

impl<'a> Hmms<'a> {
    pub fn new(
        alphabet: Alphabet,
        [scores, fractions]: [&'a [i8]; 2],
        gaps: &'a [GapScores],
        columns: &'a [u32],
        statistics: &'a [Statistics],
        cache: &'a Cache,
    ) -> Result<Self> {
        let mut starts = vec![0];
        columns.iter().for_each(|&length| starts.push(starts[starts.len() - 1] + length as usize));
        ensure!(
            columns.iter().all(|&columns| (1..=MAX_COLUMNS).contains(&(columns as usize)))
                && gaps.len() == starts[columns.len()]
                && scores.len() == gaps.len() * alphabet.size()
                && [0, scores.len()].contains(&fractions.len())
                && [statistics.len(), cache.0.len()] == [columns.len(); 2],
            "the model's profiles are damaged"
        );
        Ok(Self { alphabet, scores, fractions, gaps, columns, statistics, cache, starts })
    }

    pub fn len(&self) -> usize {
        self.columns.len()
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// The columns of all the models together.
    pub fn total_columns(&self) -> usize {
        self.gaps.len()
    }

    pub fn get(&self, model: usize) -> Hmm<'a> {
        let first = self.starts[model];
        let columns = self.columns[model] as usize;
        Hmm::new(self.alphabet, self.scores, self.fractions, self.gaps, first, columns)
    }

    pub fn profile(&self, model: usize) -> &'a Profile {
        self.cache.0[model].get_or_init(|| Profile::new(self.get(model)))
    }
}

/// The binary logarithm to within 0.001, the same on every platform and quick to vectorise.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    let exponent = (x.to_bits() >> 23) as i32 - 127;
    let m = f32::from_bits(x.to_bits() & 0x7f_ffff | 1f32.to_bits()) - 1.0;
    exponent as f32 + m * (1.423_1 + m * (-0.584_5 + m * 0.161_4))
}

#[cfg(test)]
pub(crate) mod generated {
    //! Random models and sequences for the tests of the search.

    use rand::RngExt;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    /// Appends a protein model with sharp columns and frequent gaps.
    pub fn push_model(arrays: &mut HmmArrays, columns: usize, random: &mut Xoshiro256PlusPlus) {
        for _ in 0..columns {
            let emissions = normalised(each(|_| random.random::<f32>().powi(12) + 0.003));
            let [mi, md] = each(|_| random.random_range(0.01..0.15));
            let [ii, dd] = each(|_| random.random_range(0.1..0.9));
            let transitions = [1.0 - mi - md, mi, md, 1.0 - ii, ii, 1.0 - dd, dd].map(f32::log2);
            let entry = Transitions::from_array(transitions);
            arrays.push_column(Alphabet::Protein, &emissions.map(f32::log2), entry);
        }
        arrays.finish(Alphabet::Protein, columns, None);
    }

    pub fn model(columns: usize, random: &mut Xoshiro256PlusPlus) -> HmmArrays {
        let mut arrays = HmmArrays::default();
        push_model(&mut arrays, columns, random);
        arrays
    }

    pub fn noise(residues: usize, random: &mut Xoshiro256PlusPlus) -> Vec<u8> {
        (0..residues).map(|_| random.random_range(0..20)).collect()
    }

    /// Residues drawn from the columns, with one in 25 left out and as many inserted.
    pub fn member(hmm: Hmm, random: &mut Xoshiro256PlusPlus) -> Vec<u8> {
        let mut residues = Vec::new();
        for column in 0..hmm.columns() {
            let mut left: f32 = random.random();
            let letter = hmm.probabilities(column).into_iter().position(|probability| {
                left -= probability;
                left < 0.0
            });
            match random.random_range(0..25) {
                0 => continue,
                1 => residues.extend(noise(2, random)),
                _ => {}
            }
            residues.push(letter.unwrap_or(0) as u8);
        }
        residues
    }
}
