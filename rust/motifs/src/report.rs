//! From the cascade's hits to the rows of a table: one for each domain that passes its threshold.

use std::ops::Range;

use motifier_patterns::{Ragged, Sequences};

use crate::cascade::{Criteria, Hit};
use crate::domains::Run;
use crate::hmm::{Hmm, Hmms, UNITS_PER_BIT, log2};
use crate::overlaps::{self, Claim};

/// The residues on each side of a domain that go with it when it is classified.
const CONTEXT: u32 = 10;

/// A domain below its cut-off may be part of a host from this score on. Less finds more of the short
/// hosts, and joins more chance matches to domains that are partial.
const PART_BITS: f32 = 3.0;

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
pub fn rows(hits: &[Hit], hmms: &Hmms, sequences: &Sequences, criteria: &Criteria) -> Vec<Row> {
    let cutoff = |hit: &Hit| criteria.cutoffs[hit.profile as usize][1];
    let mut rows = Vec::new();
    for (number, hit) in hits.iter().enumerate() {
        let least = criteria.groups.map_or(cutoff(hit), |_| cutoff(hit).min(PART_BITS));
        let domains = hit.scored.domains.iter().filter(|domain| domain.bits >= least);
        rows.extend(domains.cloned().map(|domain| Row {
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
                cutoff: cutoff(&hits[row.hit]),
                runs: row.runs.clone(),
                parts: vec![number],
            }
        };
        let row = |Claim { bits, runs, parts, .. }| {
            let (first, last) = (&rows[parts[0]], &rows[parts[parts.len() - 1]]);
            let null2 = parts.iter().map(|&part| rows[part].null2).sum();
            Row { envelope: first.envelope.start..last.envelope.end, runs, bits, null2, ..*first }
        };
        let residues = &sequences[hits[rows[0].hit].sequence as usize];
        let bits =
            |profile, runs: &[Run]| alignment_bits(hmms.get(profile as usize), residues, runs);
        overlaps::resolve(rows.iter().enumerate().map(claim).collect(), bits)
            .into_iter()
            .map(row)
            .collect()
    };
    rows.chunk_by(|a, b| hits[a.hit].sequence == hits[b.hit].sequence).flat_map(settle).collect()
}

/// The score of an alignment's matches, less the opening of its gaps.
fn alignment_bits(hmm: Hmm, residues: &[u8], runs: &[Run]) -> f32 {
    let cells = runs.iter().flat_map(|run| {
        (run.column as usize..).zip(&residues[run.position as usize..][..run.length as usize])
    });
    let scores = cells.filter_map(|(column, &residue)| hmm.scores(column).get(residue as usize));
    let entries = runs.iter().skip(1).map(|run| hmm.transitions(run.column as usize));
    scores.map(|&score| f32::from(score)).sum::<f32>() / UNITS_PER_BIT
        + entries.map(|entry| log2(entry.mi.max(entry.md))).sum::<f32>()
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
