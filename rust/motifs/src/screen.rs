//! Tells which proteins could have a significant hit, at a fraction of the cost of ranking them.
//!
//! Most of a proteome belongs to no class, and the search for such a protein's likeliest one is the
//! slowest of all. The screen is the [cascade](crate::cascade) up to Viterbi, and stops at the first
//! band that passes.

use motifier_patterns::{Ragged, Sequences};
use motifier_runtime::lanes::with_lanes;
use motifier_runtime::{Job, Result};

use crate::filters::{Filter, Space, Target, Thresholds};
use crate::hmm::Hmms;
use crate::vote::{Counter, Prefilter};

/// The numbers of the sequences that pass.
pub fn screen(
    hmms: &Hmms,
    prefilter: &Prefilter,
    sequences: &Sequences,
    job: &Job,
) -> Result<Vec<u32>> {
    let thresholds: Vec<_> = hmms
        .statistics
        .iter()
        .map(|&statistics| Thresholds::screening(statistics, hmms.len()))
        .collect();
    let least_z: Vec<f32> = thresholds.iter().map(|thresholds| thresholds.z).collect();
    let space = || (Counter::default(), Space::default(), Vec::new());
    job.begin("Screening", sequences.len());
    let passed =
        Ragged::build(sequences.len(), job, space, |(counter, space, bands), index, passed| {
            let target = Target::new(&sequences[index]);
            bands.clear();
            let list = |profile: u32, first: i32| bands.push((profile as usize, first as isize));
            counter.bands_above(prefilter, &target.residues, &least_z, job, list)?;
            bands.sort_unstable();
            for own in bands.chunk_by(|a, b| a.0 == b.0) {
                let mut filter = Filter::new(hmms, own[0].0, thresholds[own[0].0], space);
                let firsts = own.iter().map(|&(_, first)| first);
                if with_lanes!(|simd| filter.check::<1>(simd, target, firsts)).is_some() {
                    passed.push(index as u32);
                    break;
                }
            }
            Ok(())
        })?;
    Ok(passed.values().to_vec())
}
