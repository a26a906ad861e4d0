//! Finds the domains of long sequences.
//!
//! A stretch is searched as a query of its own. Its best hit is a domain, and what lies on either
//! side is searched in turn, so repeats are found and domains never overlap. Sequences are first
//! cut into chunks, which keeps the time linear and lets threads share a chromosome.

use std::ops::Range;

use motifier_patterns::{Ragged, Sequences};
use motifier_runtime::{Job, Result};

use crate::search::{Hit, Model, Query, Searcher, push_classes};

/// A chunk owns this many residues, and also reads a margin on each side.
const CHUNK: usize = 8192;

/// Shorter stretches cannot hold a significant hit.
const MIN_STRETCH: usize = 12;

/// The domains of a batch, by sequence and then by position.
#[derive(Debug, Default)]
pub struct Domains {
    pub sequences: Vec<u32>,
    /// Each domain's hit, and then the other classes that claim the same residues.
    pub hits: Ragged<Hit>,
}

/// Finds every hit with more evidence than chance gives.
pub fn scan(model: &Model, sequences: &Sequences, job: &Job) -> Result<Domains> {
    let chunks_of = |(index, residues): (u32, &[u8])| {
        (0..residues.len()).step_by(CHUNK).map(move |start| (index, start))
    };
    let chunks: Vec<(u32, usize)> = (0..).zip(sequences.iter()).flat_map(chunks_of).collect();
    let margin = model.profiles.columns().iter().max().map_or(0, |&columns| columns as usize);
    job.begin("Scanning", chunks.len());
    let found = Ragged::build(
        chunks.len(),
        job,
        || Searcher::new(model),
        |searcher, chunk, hits| {
            let (index, start) = chunks[chunk];
            let sequence = &sequences[index as usize];
            let stretch = start.saturating_sub(margin)..sequence.len().min(start + CHUNK + margin);
            for domain in domains(model, searcher, sequence, stretch, job)? {
                let middle = (domain[0].detail.start as usize + domain[0].detail.end as usize) / 2;
                hits.extend(domain.into_iter().filter(|_| middle / CHUNK == start / CHUNK));
            }
            Ok(())
        },
    )?;

    let mut domains = Domains::default();
    let mut reached = (u32::MAX, 0);
    for (&(index, _), hits) in chunks.iter().zip(found.iter()) {
        // Only a domain's own hit has coordinates.
        for domain in hits.chunk_by(|_, next| next.detail.end == 0) {
            // Neighbouring chunks may cut a run of repeats differently.
            let mut domain = domain.to_vec();
            let own = &mut domain[0].detail;
            own.start = own.start.max(if reached.0 == index { reached.1 } else { 0 });
            if own.start < own.end {
                reached = (index, own.end);
                domains.sequences.push(index);
                domains.hits.push(&domain);
            }
        }
    }
    Ok(domains)
}

/// The domains within one stretch of a sequence, in order.
fn domains(
    model: &Model,
    searcher: &mut Searcher,
    sequence: &[u8],
    stretch: Range<usize>,
    job: &Job,
) -> Result<Vec<Vec<Hit>>> {
    let (mut found, mut pending) = (Vec::new(), vec![stretch]);
    while let Some(stretch) = pending.pop() {
        if stretch.len() < MIN_STRETCH {
            continue;
        }
        let residues = &sequence[stretch.clone()];
        let query = Query { whole_length: sequence.len(), forced: false, ..Query::whole(residues) };
        let hits = searcher.search(query, job)?;
        let Some(best) = hits.first().filter(|best| best.evidence > 0.0 && best.detail.end > 0)
        else {
            continue;
        };

        let middle = i64::from(best.detail.start + best.detail.end) / 2;
        let is_rival = |hit: &&Hit| {
            let position =
                if hit.place.reverse { residues.len() as i64 - 1 - middle } else { middle };
            let columns = model.profiles.columns()[hit.place.profile as usize];
            (0..i64::from(columns)).contains(&(position + i64::from(hit.place.diagonal)))
        };
        let mut domain = Vec::new();
        push_classes([best].into_iter().chain(hits.iter().filter(is_rival)), &mut domain);
        let own = &mut domain[0].detail;
        own.start += stretch.start as u32;
        own.end += stretch.start as u32;
        pending.extend([stretch.start..own.start as usize, own.end as usize..stretch.end]);
        found.push(domain);
    }
    found.sort_by_key(|domain| domain[0].detail.start);
    Ok(found)
}
