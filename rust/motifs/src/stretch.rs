//! Cuts the alignment behind a call into short stretches without gaps, which are its evidence.

use motifier_patterns::alphabet::UNKNOWN;
use motifier_patterns::{Ragged, Sequences};
use motifier_runtime::{Job, Result};

use crate::align::Match;
use crate::profile::{Profile, UNITS_PER_BIT};
use crate::search::{Model, Query, Searcher};

/// Consecutive residues that are aligned to consecutive columns.
#[derive(Debug, Clone, Copy)]
pub struct Stretch {
    /// The first residue, counted along the strand that matched, and its column.
    pub start: Match,
    pub length: u32,
    /// The sum of the known residues' scores.
    pub bits: f32,
}

/// For each sequence, its best hit in stretches of at most `width`, from first to last.
pub fn stretches(
    model: &Model,
    sequences: &Sequences,
    width: usize,
    job: &Job,
) -> Result<Ragged<Stretch>> {
    Ragged::build(
        sequences.len(),
        job,
        || Searcher::new(model),
        |searcher, index, stretches| {
            let Some(&best) = searcher.search(Query::whole(&sequences[index]), job)?.first() else {
                return Ok(());
            };
            let profile = model.profiles.get(best.place.profile as usize);
            let strand = searcher.strand(&sequences[index], best.place.reverse);
            let in_step =
                |a: &Match, b: &Match| (b.position - a.position, b.column - a.column) == (1, 1);
            for run in searcher.path().chunk_by(in_step) {
                let parts = run.len().div_ceil(width.max(1));
                let cut = |part: usize| run.len() * part / parts;
                let part = |part| Stretch::of(&run[cut(part)..cut(part + 1)], strand, profile);
                stretches.extend((0..parts).map(part));
            }
            Ok(())
        },
    )
}

impl Stretch {
    fn of(matches: &[Match], strand: &[u8], profile: Profile) -> Self {
        let scores = matches.iter().map(|m| match strand[m.position as usize] {
            UNKNOWN.. => 0,
            residue => profile.score(residue, m.column as usize),
        });
        let bits = scores.sum::<i32>() as f32 / UNITS_PER_BIT;
        Self { start: matches[0], length: matches.len() as u32, bits }
    }
}
