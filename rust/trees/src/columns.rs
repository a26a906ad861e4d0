//! The column store that trees grow on.
//!
//! A split depends only on the order of a column's values, so each value is replaced by its rank
//! among the distinct ones, in the narrowest integer that holds it. Nothing is binned: the splits
//! are exact. The values are not kept, and the few that become thresholds are read from the source.
//!
//! Ranks of four bytes would double the memory of a single-precision table, so there the values
//! themselves serve as codes.

use motifier_runtime::{Job, Result};
use motifier_table::{Kind, Singles, Table};
use rayon::prelude::*;

use crate::sort::{self, Sorter};
use crate::sparse::{Entries, Members};

/// A column is stored sparsely if at most one row in this many is not zero.
const SPARSE_ONE_IN: usize = 8;
/// The most threads that work on the columns of one tree.
pub const MAX_BUFFER_SETS: usize = 8;

/// Random access to the values behind a column store. NaN is a missing value.
pub trait Source: Sync {
    fn value(&self, row: usize, column: usize) -> f64;
}

impl Source for Table<'_> {
    #[inline]
    fn value(&self, row: usize, column: usize) -> f64 {
        self.get(row, column)
    }
}

/// A column's number of categories, which is zero if it is numeric.
pub fn categories(table: &Table, column: usize) -> u32 {
    match table.kind(column) {
        Kind::Numeric => 0,
        Kind::Nominal(levels) => levels as u32,
    }
}

/// Encodes every column. Whether the table is dense or sparse makes no difference to the result.
pub fn encode<'a>(table: &Table<'a>, job: &Job) -> Result<Vec<Column<'a>>> {
    let by_column = table.by_column();
    let encode = |(encoder, values): &mut (Encoder, Vec<f64>), column: usize| {
        job.check()?;
        let categories = categories(table, column);
        Ok(match by_column.nonzero(column) {
            Some(cells) if cells.len() * SPARSE_ONE_IN <= table.rows() => {
                encoder.sparse(table.rows(), cells.iter().copied(), categories)
            }
            _ => {
                values.resize(table.rows(), 0.0);
                by_column.read(column, values);
                let ranked = encoder.dense(values, categories);
                match (&ranked.codes, table.as_dense().and_then(|dense| dense.singles(column))) {
                    (Codes::Wide(_), Some(cells)) if categories == 0 => {
                        Column { codes: Codes::Unranked(cells), levels: u32::MAX, ..ranked }
                    }
                    _ => ranked,
                }
            }
        })
    };
    // Buffers are as long as a column, so only a few sets of them exist at once.
    let share = table.columns().div_ceil(MAX_BUFFER_SETS);
    (0..table.columns())
        .into_par_iter()
        .with_min_len(share)
        .map_init(Default::default, encode)
        .collect()
}

pub enum Codes<'a> {
    Narrow(Vec<u8>),
    Medium(Vec<u16>),
    Wide(Vec<u32>),
    /// None are stored: each is [`ordered`] of the table's own cell.
    Unranked(Singles<'a>),
    /// The codes of the rows that are not zero, and the code of zero.
    Sparse {
        entries: Entries,
        codes: Vec<u32>,
        zero: u32,
    },
}

pub struct Column<'a> {
    pub codes: Codes<'a>,
    /// Known values have codes below this, and missing ones have this code.
    pub levels: u32,
    /// Whether the codes are category numbers rather than ranks.
    pub nominal: bool,
    pub has_missing: bool,
}

impl Column<'_> {
    pub fn is_sparse(&self) -> bool {
        matches!(self.codes, Codes::Sparse { .. })
    }

    /// Replaces `out` by the code of each member.
    pub fn gather(&self, members: Members, out: &mut Vec<u32>) {
        let rows = members.samples.iter().map(|sample| sample.row as usize);
        out.clear();
        match &self.codes {
            Codes::Narrow(codes) => out.extend(rows.map(|row| codes[row] as u32)),
            Codes::Medium(codes) => out.extend(rows.map(|row| codes[row] as u32)),
            Codes::Wide(codes) => out.extend(rows.map(|row| codes[row])),
            Codes::Unranked(cells) => out.extend(rows.map(|row| ordered(cells.get(row)))),
            Codes::Sparse { entries, codes, zero } => {
                out.resize(members.samples.len(), *zero);
                entries.among(members, |position, entry| out[position] = codes[entry]);
            }
        }
    }

    /// Rows that hold every known value of a numeric column, in ascending order of value.
    pub fn examples(&self) -> Vec<u32> {
        let by_level = |rows: &mut dyn Iterator<Item = (u32, u32)>| {
            let mut examples = vec![0; self.levels as usize + 1];
            rows.for_each(|(row, code)| examples[code as usize] = row);
            examples.pop();
            examples
        };
        match &self.codes {
            Codes::Narrow(codes) => by_level(&mut (0..).zip(codes.iter().map(|&c| c.into()))),
            Codes::Medium(codes) => by_level(&mut (0..).zip(codes.iter().map(|&c| c.into()))),
            Codes::Wide(codes) => by_level(&mut (0..).zip(codes.iter().copied())),
            Codes::Unranked(cells) => {
                let mut sorter = Sorter::default();
                let known = (0..cells.rows()).filter(|&row| !cells.get(row).is_nan());
                sorter.keys.extend(known.map(|row| sort::key(ordered(cells.get(row)), row)));
                sorter.sort(u32::MAX);
                sorter.keys.iter().map(|&key| sort::position(key) as u32).collect()
            }
            Codes::Sparse { entries, codes, zero } => {
                let rows = &entries.rows;
                let first_gap = (0..).zip(rows).take_while(|&(entry, &row)| entry == row).count();
                let listed = rows.iter().copied().zip(codes.iter().copied());
                by_level(&mut listed.chain([(first_gap as u32, *zero)]))
            }
        }
    }
}

/// Turns values into columns, and keeps its buffers between them.
#[derive(Default)]
pub struct Encoder {
    sorter: Sorter,
    codes: Vec<u32>,
    ranks: Vec<u32>,
}

impl Encoder {
    /// Encodes one value per row. `categories` is zero for a numeric column.
    pub fn dense<T: Copy + Into<f64>>(&mut self, values: &[T], categories: u32) -> Column<'static> {
        let set = values.iter().map(|&value| value.into()).enumerate().filter(|&(_, v)| v != 0.0);
        if set.clone().count() * SPARSE_ONE_IN <= values.len() {
            return self.sparse(values.len(), set, categories);
        }
        let levels = self.encode(values, categories);
        let codes = self.codes.iter();
        let codes = match levels {
            ..=0xFF => Codes::Narrow(codes.map(|&code| code as u8).collect()),
            0x100..=0xFFFF => Codes::Medium(codes.map(|&code| code as u16).collect()),
            _ => Codes::Wide(codes.copied().collect()),
        };
        Column { codes, levels, nominal: categories > 0, has_missing: self.codes.contains(&levels) }
    }

    /// Encodes a column from its cells that are not zero, in ascending order of row.
    fn sparse(
        &mut self,
        height: usize,
        cells: impl Iterator<Item = (usize, f64)>,
        categories: u32,
    ) -> Column<'static> {
        let (rows, mut values): (Vec<u32>, Vec<f64>) =
            cells.map(|(row, value)| (row as u32, value)).unzip();
        values.push(0.0);
        let levels = self.encode(&values, categories);
        let (codes, zero) = (self.codes[..rows.len()].to_vec(), self.codes[rows.len()]);
        Column {
            codes: Codes::Sparse { entries: Entries::new(rows, height), codes, zero },
            levels,
            nominal: categories > 0,
            has_missing: self.codes.contains(&levels),
        }
    }

    /// Fills `self.codes`, and returns the number of levels.
    fn encode<T: Copy + Into<f64>>(&mut self, values: &[T], categories: u32) -> u32 {
        self.codes.clear();
        if categories > 0 {
            let code = |&value: &T| motifier_table::code(value.into(), categories as usize);
            self.codes.extend(values.iter().map(|v| code(v).map_or(categories, |c| c as u32)));
            return categories;
        }
        self.rank_counts(values).unwrap_or_else(|| self.rank_by_sorting(values))
    }

    /// Ranks without sorting, if every value is a whole number from 0 to the number of rows.
    fn rank_counts<T: Copy + Into<f64>>(&mut self, values: &[T]) -> Option<u32> {
        self.ranks.clear();
        self.ranks.resize(values.len() + 1, 0);
        for &value in values {
            let count = value.into() as u32;
            *self.ranks.get_mut(count as usize).filter(|_| count as f64 == value.into())? = 1;
            self.codes.push(count);
        }
        let mut levels = 0;
        for rank in &mut self.ranks {
            levels += std::mem::replace(rank, levels);
        }
        self.codes.iter_mut().for_each(|code| *code = self.ranks[*code as usize]);
        Some(levels)
    }

    /// Sorts by the nearest `f32`, which fits a key, and then settles the ties that this made.
    fn rank_by_sorting<T: Copy + Into<f64>>(&mut self, values: &[T]) -> u32 {
        let Self { sorter, codes, .. } = self;
        let value = |key: u64| values[sort::position(key)].into();
        sorter.keys.clear();
        let keys =
            values.iter().enumerate().map(|(row, &v)| sort::key(ordered(v.into() as f32), row));
        sorter.keys.extend(keys);
        sorter.sort(u32::MAX);
        let known = sorter.keys.partition_point(|&key| sort::code(key) != u32::MAX);
        let (known, missing) = sorter.keys.split_at_mut(known);
        codes.resize(values.len(), 0);
        let mut rank = |keys: &[u64]| {
            let (mut levels, mut previous, mut descends) = (0u32, f64::NAN, false);
            for &key in keys {
                levels += (value(key) != previous) as u32;
                descends |= value(key) < previous;
                previous = value(key);
                codes[sort::position(key)] = levels - 1;
            }
            (levels, descends)
        };
        let (mut levels, descends) = rank(known);
        if descends {
            for run in known.chunk_by_mut(|&a, &b| sort::code(a) == sort::code(b)) {
                run.sort_unstable_by(|&a, &b| value(a).total_cmp(&value(b)));
            }
            levels = rank(known).0;
        }
        missing.iter().for_each(|&key| codes[sort::position(key)] = levels);
        levels
    }
}

/// An integer that sorts as the value does, with NaN last.
#[inline]
pub fn ordered(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits(); // Adding zero turns -0 into 0.
    let flipped = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
    if value.is_nan() { u32::MAX } else { flipped }
}
