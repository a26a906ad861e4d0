//! Finds the members of a nucleotide model's classes in long sequences.
//!
//! A stretch is searched as a query of its own. Its best hit is a gene, and what lies on either
//! side is searched in turn, so repeats are found and genes never overlap. Sequences are first cut
//! into chunks, which keeps the time linear and lets threads share a chromosome.

use std::ops::Range;

use motifier_patterns::{Ragged, Sequences};
use motifier_runtime::{Job, Result};

use crate::rank::{Model, Query, Searcher};

/// A chunk owns this many residues, and also reads a margin on each side.
const CHUNK: usize = 8192;

/// Shorter stretches cannot hold a significant hit.
const MIN_STRETCH: usize = 12;

/// A hit with a greater E-value is no gene of its own where it lies on the rest of a better one.
const DOUBTFUL_EVALUE: f32 = 0.01;

/// Positions and columns count from 0, without the end. Positions are on the given strand.
#[derive(Debug, Clone, Copy)]
pub struct Gene {
    pub sequence: u32,
    pub profile: u32,
    pub reverse: bool,
    pub start: u32,
    pub end: u32,
    pub profile_start: u32,
    pub profile_end: u32,
    pub bits: f32,
    pub log_evalue: f32,
}

impl Gene {
    /// Whether `other` lies mostly where this gene's unmatched columns would, and is doubtful or of
    /// its class. The strand may differ, since the two sides of a stem match each other's columns.
    fn accounts_for(&self, other: &Self, model: &Model) -> bool {
        let mut unmatched =
            [self.profile_start, model.profiles.columns[self.profile as usize] - self.profile_end];
        unmatched.rotate_left(self.reverse.into());
        let from = self.start.saturating_sub(unmatched[0]);
        let to = self.end + unmatched[1];
        let class = |gene: &Self| model.classes[gene.profile as usize];
        let is_doubtful = other.bits < self.bits && other.log_evalue > DOUBTFUL_EVALUE.ln();
        self.sequence == other.sequence
            && (class(self) == class(other) || is_doubtful)
            && (from..to).contains(&other.start.midpoint(other.end))
    }
}

/// Every hit that is likelier than chance, by sequence and then by position.
pub fn find(model: &Model, sequences: &Sequences, job: &Job) -> Result<Vec<Gene>> {
    let chunks_of = |(index, residues): (u32, &[u8])| {
        (0..residues.len()).step_by(CHUNK).map(move |start| (index, start))
    };
    let chunks: Vec<(u32, usize)> = (0..).zip(sequences.iter()).flat_map(chunks_of).collect();
    let margin = model.profiles.columns.iter().max().map_or(0, |&columns| columns as usize);
    job.begin("Scanning", chunks.len());
    let found = Ragged::build(
        chunks.len(),
        job,
        || Searcher::new(model),
        |searcher, chunk, genes| {
            let (index, start) = chunks[chunk];
            let stretch = start.saturating_sub(margin)
                ..sequences[index as usize].len().min(start + CHUNK + margin);
            let found = within(searcher, sequences, index, stretch, job)?.into_iter();
            genes
                .extend(found.filter(|gene| {
                    gene.start.midpoint(gene.end) as usize / CHUNK == start / CHUNK
                }));
            Ok(())
        },
    )?;

    let mut genes: Vec<Gene> = Vec::new();
    for &(mut gene) in found.values() {
        // The halves of one gene may each prefer another of the class's profiles.
        while let Some(last) =
            genes.pop_if(|last| last.accounts_for(&gene, model) || gene.accounts_for(last, model))
        {
            let (start, end) = (last.start.min(gene.start), last.end.max(gene.end));
            gene = Gene { start, end, ..if last.bits >= gene.bits { last } else { gene } };
        }
        // Neighbouring chunks may cut a run of repeats differently.
        let last = genes.last().filter(|last| last.sequence == gene.sequence);
        gene.start = gene.start.max(last.map_or(0, |last| last.end));
        genes.extend((gene.start < gene.end).then_some(gene));
    }
    Ok(genes)
}

/// The genes within one stretch of a sequence, in order.
fn within(
    searcher: &mut Searcher,
    sequences: &Sequences,
    sequence: u32,
    stretch: Range<usize>,
    job: &Job,
) -> Result<Vec<Gene>> {
    let whole = &sequences[sequence as usize];
    let mut found = Vec::new();
    let mut pending = vec![stretch];
    while let Some(stretch) = pending.pop() {
        if stretch.len() < MIN_STRETCH {
            continue;
        }
        let query = Query {
            whole_length: whole.len(),
            forced: false,
            ..Query::whole(&whole[stretch.clone()])
        };
        let hits = searcher.search(query, job)?;
        let Some(best) = hits.first().filter(|best| best.log_odds > 0.0) else { continue };
        let (Some(first), Some(last)) = (best.detail.runs.first(), best.detail.runs.last()) else {
            continue;
        };
        let [start, end] = [best.detail.start, best.detail.end].map(|at| at + stretch.start as u32);
        pending.extend([stretch.start..start as usize, end as usize..stretch.end]);
        found.push(Gene {
            sequence,
            profile: best.place.profile,
            reverse: best.place.reverse,
            start,
            end,
            profile_start: first.column,
            profile_end: last.column + last.length,
            bits: best.bits,
            log_evalue: best.log_evalue,
        });
    }
    found.sort_by_key(|gene| gene.start);
    Ok(found)
}
