//! From the cascade's hits to the rows of a table: one for each domain that passes its threshold.

use std::ops::Range;

use motifier_patterns::Ragged;

use crate::cascade::{Criteria, Hit};
use crate::domains::Run;
use crate::overlaps::{self, Claim};

/// The residues on each side of a domain that go with it when it is classified.
const CONTEXT: u32 = 10;

#[derive(Debug, Clone)]
pub struct Row {
    /// The number of the hit.
    pub hit: usize,
    pub envelope: Range<u32>,
    pub runs: Vec<Run>,
    pub bits: f32,
    pub null2: f32,
    pub accuracy: f32,
}

/// The domains that reach their cut-off. If profiles have rivals, [overlaps are settled](overlaps),
/// and rows follow the sequence. Otherwise they follow the hits.
pub fn rows(hits: &[Hit], criteria: &Criteria) -> Vec<Row> {
    let mut rows = Vec::new();
    for (number, hit) in hits.iter().enumerate() {
        rows.extend(hit.domains(criteria).cloned().map(|domain| Row {
            hit: number,
            envelope: domain.envelope,
            runs: domain.runs,
            bits: domain.bits,
            null2: domain.null2,
            accuracy: domain.accuracy,
        }));
    }
    let Some(groups) = criteria.groups else { return rows };

    let settle = |rows: &[Row]| -> Vec<Row> {
        let claim = |(number, row): (usize, &Row)| {
            let profile = hits[row.hit].profile;
            Claim {
                profile,
                group: groups[profile as usize],
                bits: row.bits,
                runs: row.runs.clone(),
                parts: vec![number],
            }
        };
        let row = |Claim { bits, runs, parts, .. }| {
            let (first, last) = (&rows[parts[0]], &rows[parts[parts.len() - 1]]);
            let null2 = parts.iter().map(|&part| rows[part].null2).sum();
            Row { envelope: first.envelope.start..last.envelope.end, runs, bits, null2, ..*first }
        };
        overlaps::resolve(rows.iter().enumerate().map(claim).collect())
            .into_iter()
            .map(row)
            .collect()
    };
    rows.chunk_by(|a, b| hits[a.hit].sequence == hits[b.hit].sequence).flat_map(settle).collect()
}

/// Appends a domain's residues, with a little context and without what is nested in it.
pub fn excise(
    sequence: &[u8],
    stretches: impl Iterator<Item = Range<u32>>,
    pieces: &mut Ragged<u8>,
) {
    let (mut residues, mut reached) = (Vec::new(), 0);
    for stretch in stretches {
        let start = (stretch.start.saturating_sub(CONTEXT) as usize).max(reached);
        reached = sequence.len().min((stretch.end + CONTEXT) as usize);
        residues.extend_from_slice(&sequence[start..reached]);
    }
    pieces.push(&residues);
}
