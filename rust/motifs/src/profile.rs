//! Profiles: position-specific scores for the consensus of a group of related sequences.
//!
//! Scores are bytes in eighths of a bit, stored in blocks of sixteen columns so that the aligner
//! loads each row of a block as one vector. This layout is part of the model file.

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::CODES;
use motifier_runtime::simd::each;
use motifier_runtime::{Result, ensure};

pub use crate::lanes::LANES;
use crate::substitution::{PerLetter, Substitution, normalised};

/// Score units in one bit.
pub const UNITS_PER_BIT: f32 = 8.0;

/// Added to a residue's score so that it fits an unsigned byte.
pub const BIAS: u8 = 64;

/// The cost of each deleted column, besides that of opening the deletion.
pub const DELETE_EXTEND: u16 = 6;

/// The most columns in a profile, which keeps scores within 16 bits.
pub const MAX_COLUMNS: usize = 2048;

// A block has a row for each residue code, and then these.
/// The cost of the first residue inserted after a column.
pub const INSERT_OPEN: usize = CODES;
/// The cost of each further one.
pub const INSERT_EXTEND: usize = CODES + 1;
/// The cost of starting a deletion after a column.
pub const DELETE_OPEN: usize = CODES + 2;
/// The mean score of a member's residue, in quarters of a unit.
pub const EXPECTED: usize = CODES + 3;
pub const ROWS: usize = CODES + 4;

pub type Block = [[u8; LANES]; ROWS];

/// The ratio to chance that a residue's stored score stands for, to within 0.3%.
#[inline(always)]
pub fn odds(stored: u8) -> f32 {
    let whole = f32::from_bits((u32::from(stored / 8) + 127 - u32::from(BIAS / 8)) << 23);
    let eighths = f32::from(stored % 8);
    whole * (1.0 + eighths * (0.082_55 + eighths * 0.005_23))
}

/// One profile. Columns past `columns` in its last block are zero.
#[derive(Debug, Clone, Copy)]
pub struct Profile<'a> {
    pub blocks: &'a [Block],
    pub columns: usize,
}

impl Profile<'_> {
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> i32 {
        self.blocks[column / LANES][row][column % LANES].into()
    }

    /// A residue's score in a column, in units.
    #[inline(always)]
    pub fn score(&self, residue: u8, column: usize) -> i32 {
        self.get(residue as usize, column) - i32::from(BIAS)
    }

    /// The probability of each letter in a column.
    pub fn probabilities(&self, column: usize, alphabet: Alphabet) -> PerLetter {
        let background = &Substitution::of(alphabet).background;
        normalised(each(|letter| odds(self.get(letter, column) as u8) * background[letter]))
    }
}

/// All the profiles of a model, borrowed from its arrays.
#[derive(Debug, Clone)]
pub struct Profiles<'a> {
    pub alphabet: Alphabet,
    blocks: &'a [Block],
    columns: &'a [u32],
    starts: Vec<usize>,
}

impl<'a> Profiles<'a> {
    /// `blocks` holds the profiles end to end, and `columns` the length of each.
    pub fn new(alphabet: Alphabet, blocks: &'a [u8], columns: &'a [u32]) -> Result<Self> {
        let mut starts = vec![0];
        starts.extend(columns.iter().scan(0, |end, &columns| {
            *end += (columns as usize).div_ceil(LANES);
            Some(*end)
        }));
        ensure!(
            columns.iter().all(|&columns| (1..=MAX_COLUMNS).contains(&(columns as usize)))
                && blocks.len() == starts[columns.len()] * size_of::<Block>(),
            "the model's profiles are damaged"
        );
        Ok(Self { alphabet, blocks: bytemuck::cast_slice(blocks), columns, starts })
    }

    pub fn columns(&self) -> &[u32] {
        self.columns
    }

    pub fn get(&self, profile: usize) -> Profile<'a> {
        let blocks = &self.blocks[self.starts[profile]..self.starts[profile + 1]];
        Profile { blocks, columns: self.columns[profile] as usize }
    }
}
