//! Patterns as the columns of a sparse table.

use std::str::FromStr;

use motifier_runtime::{Error, Job, Result};

use crate::ragged::Ragged;
use crate::scanner::{Hit, Scanner};
use crate::sequences::Sequences;
use crate::trie::Trie;

/// What a cell says about a pattern that its sequence supports.
#[derive(Debug, Clone, Copy)]
pub enum Feature {
    Presence,
    Count,
    Density,
}

impl Feature {
    fn of(self, hit: &Hit) -> f64 {
        match self {
            Self::Presence => 1.0,
            Self::Count => hit.instances,
            Self::Density => hit.density,
        }
    }
}

impl FromStr for Feature {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "presence" => Ok(Self::Presence),
            "count" => Ok(Self::Count),
            "density" => Ok(Self::Density),
            _ => Err(Error::Invalid(format!(
                "features must be 'presence', 'count' or 'density'; got '{name}'"
            ))),
        }
    }
}

/// For each sequence, the patterns that it supports at `min_density`, in order, with their values.
///
/// The table may be large, so it is left in consecutive parts.
pub fn features(
    trie: &Trie,
    sequences: &Sequences,
    feature: Feature,
    min_density: f64,
    job: &Job,
) -> Result<Vec<Ragged<(u32, f64)>>> {
    job.begin("Matching patterns", sequences.len());
    let tuples = trie.tuples(sequences)?;
    let scanner = || Scanner::new(trie, &tuples, min_density);
    Ragged::build_parts(sequences.len(), job, scanner, |scanner, index, cells| {
        let start = cells.len();
        scanner.scan_in_order(&sequences[index], job, |hit| {
            trie.patterns_of[hit.word].iter().for_each(|&row| cells.push((row, feature.of(&hit))));
        })?;
        // Patterns that are listed alphabetically are in order already, which the sort notices.
        cells[start..].sort_unstable_by_key(|cell| cell.0);
        Ok(())
    })
}
