//! Some rows of a table, in the form that trees read fastest.
//!
//! The values that the trees test are copied out row by row, unless the table holds them so
//! already. A table that is mostly zeros is not copied: a bit for each cell says whether it is
//! stored, and the few that matter are looked up.

use std::borrow::Cow;
use std::ops::Range;

use motifier_runtime::vectorized;
use motifier_table::Table;
use rayon::prelude::*;

use crate::rotation::Rotation;
use crate::tree::Tree;

/// More rows share the cost of bringing a tree into the cache, until they crowd it out.
const MAX_ROWS: usize = 1024;
/// Blocks of wide tables have fewer rows, to stay within this many words.
const MAX_WORDS: usize = 1 << 18;
/// A sparse table is read by bits if at most one cell in this many is stored.
const SPARSE_ONE_IN: usize = 8;
/// Columns that are not read set bits in this many spare words, so that few wait for one another.
const SPARE_WORDS: usize = 16;
/// The rows in one word of bits.
pub const BAND: usize = u64::BITS as usize;

/// What the columns of a block stand for.
pub struct Layout {
    /// The table columns that are read, unless there is a rotation.
    read: Vec<usize>,
    /// The place of each table column among those, or else a spare place after them.
    places: Vec<u32>,
    /// A rotation, and for each tree the features of it that its columns stand for.
    rotation: Option<(Rotation, Vec<Vec<u32>>)>,
    width: usize,
}

impl Layout {
    /// Lays out what some trees test, and renumbers their columns to match.
    pub fn new(trees: &mut [Tree], rotation: Option<Rotation>, columns: usize) -> Self {
        let mut places = vec![0; columns];
        if let Some(rotation) = rotation {
            let features: Vec<_> = trees.par_iter_mut().map(Tree::renumber_columns).collect();
            let width = features.iter().map(Vec::len).fold(1, usize::max);
            return Self { read: Vec::new(), places, rotation: Some((rotation, features)), width };
        }
        // Leaves read the first place, so there must be one.
        let mut is_tested: Vec<_> = (0..columns).map(|column| column == 0).collect();
        let tests = trees.iter().flat_map(|tree| &tree.nodes).filter(|node| !node.is_leaf());
        tests.for_each(|node| is_tested[node.column as usize] = true);
        let mut read: Vec<usize> = (0..columns).filter(|&column| is_tested[column]).collect();
        // Copying whole rows beats picking cells from them, unless few are tested.
        if read.len() * 4 >= columns {
            read = (0..columns).collect();
        }
        let width = read.len();
        (0..)
            .zip(&mut places)
            .for_each(|(column, place)| *place = (width + column % SPARE_WORDS) as u32);
        (0..).zip(&read).for_each(|(place, &column)| places[column] = place);
        let tests =
            trees.iter_mut().flat_map(|tree| &mut tree.nodes).filter(|node| !node.is_leaf());
        tests.for_each(|node| node.column = places[node.column as usize]);
        Self { read, places, rotation: None, width }
    }

    /// The number of columns in a table.
    pub fn columns(&self) -> usize {
        self.places.len()
    }

    /// The most arithmetic that a row needs before the trees can test it.
    pub fn steps(&self) -> usize {
        self.columns() + self.rotation.as_ref().map_or(0, |(rotation, _)| rotation.terms.len())
    }

    /// The number of a table's rows in a block.
    pub fn height(&self, table: &Table, classes: usize) -> usize {
        let words_per_row = match &self.rotation {
            Some((rotation, _)) => self.width.max(rotation.inputs.len()),
            None if self.is_by_bits(table) => self.width / BAND,
            None => self.width,
        };
        (MAX_WORDS / words_per_row.max(classes)).clamp(8, MAX_ROWS)
    }

    fn is_by_bits(&self, table: &Table) -> bool {
        let is_sparse = table.stored() * SPARSE_ONE_IN < table.rows() * table.columns();
        is_sparse && self.rotation.is_none()
    }
}

pub struct Block<'a> {
    layout: &'a Layout,
    table: &'a Table<'a>,
    rows: Range<usize>,
    is_by_bits: bool,
    /// What the trees test, row by row, and whether any of it is missing.
    values: Cow<'a, [f64]>,
    has_missing: bool,
    /// Otherwise, for each band of rows, a word for each place; and the least stored value.
    bits: Vec<u64>,
    least: f64,
    /// One row of the table.
    cells: Vec<f64>,
    /// For a rotation: the inputs one by one, and one feature.
    inputs: Vec<f32>,
    feature: Vec<f32>,
}

/// How a block holds its rows.
pub enum Contents<'a> {
    Values {
        values: &'a [f64],
        width: usize,
        has_missing: bool,
    },
    /// For each band of rows, the ones that store a value in each column. No such value is below
    /// `least`, which is NaN if any is missing.
    Bits {
        bands: std::slice::ChunksExact<'a, u64>,
        least: f64,
    },
}

impl<'a> Block<'a> {
    pub fn new(layout: &'a Layout, table: &'a Table) -> Self {
        Self {
            layout,
            table,
            rows: 0..0,
            is_by_bits: layout.is_by_bits(table),
            values: Cow::default(),
            has_missing: false,
            bits: Vec::new(),
            least: 0.0,
            cells: Vec::new(),
            inputs: Vec::new(),
            feature: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn contents(&self) -> Contents<'_> {
        let width = self.layout.width;
        if self.is_by_bits {
            Contents::Bits { bands: self.bits.chunks_exact(width + SPARE_WORDS), least: self.least }
        } else {
            Contents::Values { values: &self.values, width, has_missing: self.has_missing }
        }
    }

    #[inline(always)]
    pub fn value(&self, row: usize, column: usize) -> f64 {
        if self.is_by_bits {
            self.table.get(self.rows.start + row, self.layout.read[column])
        } else {
            self.values[row * self.layout.width + column]
        }
    }

    /// Reads `count` rows of the table, from `first` on.
    pub fn load(&mut self, first: usize, count: usize) {
        self.rows = first..first + count;
        match &self.layout.rotation {
            Some((rotation, _)) => self.load_inputs(rotation),
            None if self.is_by_bits => self.load_bits(),
            None => self.load_values(),
        }
    }

    /// Gets ready for a tree, by computing its rotated features if it has any.
    pub fn turn_to(&mut self, tree: usize) {
        let Some((rotation, features)) = &self.layout.rotation else { return };
        let rows = self.rows();
        let (values, width) = (self.values.to_mut(), self.layout.width);
        values.resize(rows * width, 0.0);
        self.feature.resize(rows, 0.0);
        for (column, &id) in features[tree].iter().enumerate() {
            rotation.project(id as usize, |input| &self.inputs[input * rows..], &mut self.feature);
            for (row, &value) in values.chunks_exact_mut(width).zip(&self.feature) {
                row[column] = value.into();
            }
        }
    }

    fn load_values(&mut self) {
        let whole = self.table.as_dense().filter(|_| self.layout.width == self.table.columns());
        match whole.and_then(|table| table.doubles(self.rows.clone())) {
            Some(values) => self.values = Cow::Borrowed(values),
            None => self.copy_values(),
        }
        self.has_missing = vectorized!(any_missing(&self.values));
    }

    fn copy_values(&mut self) {
        let (table, read, values) = (self.table, &self.layout.read, self.values.to_mut());
        values.resize(self.rows.len() * read.len(), 0.0);
        for (row, values) in self.rows.clone().zip(values.chunks_exact_mut(read.len())) {
            if read.len() == table.columns() {
                table.read_row(row, values);
            } else {
                read.iter()
                    .zip(values)
                    .for_each(|(&column, value)| *value = table.get(row, column));
            }
        }
    }

    fn load_bits(&mut self) {
        let (places, words) = (&self.layout.places[..], self.layout.width + SPARE_WORDS);
        self.bits.clear();
        self.bits.resize(self.rows().div_ceil(BAND) * words, 0);
        for (offset, row) in self.rows.clone().enumerate() {
            let (band, bit) = (&mut self.bits[offset / BAND * words..], 1 << (offset % BAND));
            for &column in self.table.stored_columns(row) {
                band[places[column as usize] as usize] |= bit;
            }
        }
        self.least = self.table.least_stored(self.rows.clone());
    }

    fn load_inputs(&mut self, rotation: &Rotation) {
        let rows = self.rows();
        self.cells.resize(self.table.columns(), 0.0);
        self.inputs.resize(rotation.inputs.len() * rows, 0.0);
        for (offset, row) in self.rows.clone().enumerate() {
            self.table.read_row(row, &mut self.cells);
            for (input, values) in rotation.inputs.iter().zip(self.inputs.chunks_mut(rows)) {
                values[offset] = input.value(self.cells[input.column as usize]);
            }
        }
    }
}

#[inline(always)]
fn any_missing(values: &[f64]) -> bool {
    values.iter().filter(|value| value.is_nan()).count() > 0
}

/// The places of the bits that are set.
#[inline(always)]
pub fn set_bits(mut set: u64) -> impl Iterator<Item = usize> {
    (0..set.count_ones()).map(move |_| {
        let lowest = set.trailing_zeros() as usize;
        set &= set - 1;
        lowest
    })
}
