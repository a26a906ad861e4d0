//! Spares Forward the candidates that would lose their residues to a far better rival.
//!
//! Where only the better of two rivals is reported, a candidate waits if Viterbi finds another far
//! better on the same residues, and is dropped if that one's domains prove so.

use std::ops::Range;

use crate::cascade::{Candidate, Criteria, Hit};
use crate::filters::Traced;
use crate::overlaps::stretches;

/// A rival is far better if it has this share of a stretch, and a score that exceeds Viterbi's by
/// this factor and these bits, which is more than Forward adds.
const SHARE: f32 = 0.6;
const FACTOR: f32 = 1.25;
const BITS: f32 = 20.0;

/// A stretch that a profile matches.
struct Rival {
    profile: u32,
    bits: f32,
    stretch: Range<u32>,
}

/// The candidates that are to be scored first, and those that wait. They come by sequence.
pub fn split<'c>(
    candidates: &'c [Candidate],
    criteria: &Criteria,
) -> (Vec<&'c Candidate>, Vec<&'c Candidate>) {
    let Some(groups) = criteria.groups else { return (candidates.iter().collect(), Vec::new()) };
    let (mut first, mut waiting) = (Vec::new(), Vec::new());
    for own in candidates.chunk_by(|a, b| a.sequence == b.sequence) {
        let rivals = own.iter().flat_map(|Candidate { profile, traced, .. }| {
            let stretches = traced.stretches.iter().cloned();
            stretches.map(|stretch| Rival { profile: *profile, bits: traced.bits, stretch })
        });
        for candidate in own {
            let waits = is_outdone(candidate, groups, rivals.clone());
            if waits { waiting.push(candidate) } else { first.push(candidate) }
        }
    }
    (first, waiting)
}

/// Drops the `waiting` candidates that some `hits` outdo. Those come by sequence.
pub fn drop_outdone(waiting: &mut Vec<&Candidate>, hits: &[Hit], criteria: &Criteria) {
    let Some(groups) = criteria.groups else { return };
    waiting.retain(|candidate| {
        let later = &hits[hits.partition_point(|hit| hit.sequence < candidate.sequence)..];
        let own = later.iter().take_while(|hit| hit.sequence == candidate.sequence);
        let domains = own.flat_map(|hit| hit.domains(criteria).map(|domain| (hit.profile, domain)));
        let rivals = domains.flat_map(|(profile, domain)| {
            stretches(&domain.runs).map(move |stretch| Rival {
                profile,
                bits: domain.bits,
                stretch,
            })
        });
        !is_outdone(candidate, groups, rivals)
    });
}

/// Whether each of a candidate's stretches has a far better rival.
fn is_outdone(candidate: &Candidate, groups: &[u32], rivals: impl Iterator<Item = Rival>) -> bool {
    let Traced { bits, stretches } = &candidate.traced;
    let is_far_better = |rival: &Rival| {
        groups[rival.profile as usize] == groups[candidate.profile as usize]
            && rival.bits >= FACTOR * bits.max(0.0) + BITS
    };
    let mut open = stretches.clone();
    rivals.filter(is_far_better).any(|Rival { stretch: taken, .. }| {
        open.retain(|own| {
            let shared = own.end.min(taken.end).saturating_sub(own.start.max(taken.start));
            (shared as f32) < SHARE * own.len() as f32
        });
        open.is_empty()
    })
}
