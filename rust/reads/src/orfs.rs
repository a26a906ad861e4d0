//! Translates nucleotides into open reading frames (ORFs): six frames, from stop to stop.
//!
//! Most ORFs of a genome are shadows, which lie within a gene in another frame. Those that are far
//! less like a protein than the ORF around them can be left out, which spares their search.
//!
//! Long sequences are cut into chunks, which threads share. A chunk owns the ORFs that begin in it,
//! however far they reach, so the result does not depend on the threads or on the batch.

use std::ops::Range;

use motifier_patterns::ragged::blocks;
use motifier_patterns::{Alphabet, Ragged, Sequences};
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::code::{GAP, GeneticCode, PerCodon, STOP, number, reversed};
use crate::coding::{self, CONTENTS, UNITS_PER_BIT};

/// Shorter ORFs hardly ever hold a significant hit, and are most of all ORFs.
pub const MIN_CODONS: usize = 18;

/// An ORF is a shadow if one around it has this many more coding bits. Fewer save time, and lose
/// the genes of unusual composition.
const SHADOW_BITS: f32 = 14.0;

/// A chunk owns this many bases, and reads a margin on each side for the genes that reach into it.
const CHUNK: usize = 1 << 16;
const MARGIN: usize = 3 << 10;

/// An ORF, without its stop. Positions count bases of the given strand from 0, without the end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Orf {
    pub sequence: u32,
    pub start: u32,
    pub end: u32,
    pub reverse: bool,
    /// Whether the sequence's end or a gap, and not a stop, bounds its first and its last residue.
    pub is_cut: [bool; 2],
    /// The log-odds, in bits, that its most gene-like stretch is coding.
    pub coding: f32,
    /// The most coding bits of an ORF in another frame that it lies within, or 0.
    pub rival: f32,
    /// The ends of its own stretch. From stop to stop, an ORF may reach far into its neighbour.
    gene: [u32; 2],
}

impl Orf {
    /// Whether too little of `other` lies outside this one's gene to be an ORF of its own.
    fn covers(&self, other: &Self) -> bool {
        let [start, end] = self.gene;
        let outside = start.saturating_sub(other.start) + other.end.saturating_sub(end);
        (outside as usize) < 3 * MIN_CODONS
    }
}

/// A genetic code and its coding scores, each for the given strand and for the other.
#[derive(Debug, Clone)]
pub struct Translator {
    residues: [PerCodon<u8>; 2],
    scores: Vec<[PerCodon<i16>; 2]>,
}

impl Translator {
    pub fn new(code: &GeneticCode) -> Self {
        let scores = CONTENTS.map(|content| coding::scores(code, content));
        Self {
            residues: [code.0, reversed(&code.0)],
            scores: scores.map(|scores| [scores, reversed(&scores)]).collect(),
        }
    }

    /// The ORFs of the chunks that start in a `window` of the batch's bases laid end to end, by
    /// sequence and start, and their residues. Shadows of fewer than `shadow_codons` are left out.
    pub fn translate(
        &self,
        batch: &Sequences,
        window: Range<usize>,
        shadow_codons: usize,
        job: &Job,
    ) -> Result<(Vec<Orf>, Sequences)> {
        ensure!(batch.alphabet == Alphabet::Dna, "only nucleotides can be translated");
        let offsets = &batch.offsets()[..batch.len()];
        let [first, last] =
            [window.start, window.end].map(|at| offsets.partition_point(|&o| o < at));
        let chunks: Vec<(usize, usize)> = (first.saturating_sub(1)..last)
            .filter(|&index| !batch.foreign[index])
            .flat_map(|index| (0..batch[index].len()).step_by(CHUNK).map(move |at| (index, at)))
            .filter(|&(index, at)| window.contains(&(offsets[index] + at)))
            .collect();

        let parts = blocks(chunks.len()).map(|block| {
            let (mut kept, mut proteins) = (Vec::new(), Ragged::default());
            let (mut found, mut residues) = (Vec::new(), Vec::new());
            for &(index, at) in &chunks[block] {
                job.check()?;
                let owned = at..at + CHUNK;
                self.find(&batch[index], index as u32, &owned, &mut found);
                find_rivals(&mut found);
                for orf in found.iter().filter(|orf| owned.contains(&(orf.start as usize))) {
                    let codons = (orf.end - orf.start) as usize / 3;
                    if orf.rival <= orf.coding + SHADOW_BITS || codons >= shadow_codons {
                        self.spell(&batch[index], orf, &mut residues);
                        proteins.push(&residues);
                        kept.push(*orf);
                    }
                }
            }
            Ok((kept, proteins))
        });
        let (orfs, proteins): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
        Ok((orfs.concat(), Sequences::from_codes(Alphabet::Protein, Ragged::concat(proteins))))
    }

    /// Lists by start the ORFs that begin in `owned`, and what the margins hold of the others.
    fn find(&self, bases: &[u8], sequence: u32, owned: &Range<usize>, found: &mut Vec<Orf>) {
        let view = owned.start.saturating_sub(MARGIN)..bases.len().min(owned.end + MARGIN);
        let scores = &self.scores[coding::content(&bases[view.clone()])];
        found.clear();
        for (first, reverse) in
            (view.start..view.end).take(3).flat_map(|at| [(at, false), (at, true)])
        {
            let residues = &self.residues[reverse as usize];
            let scores = &scores[reverse as usize];
            let (mut start, mut is_cut_before) = (first, true);
            while start < view.end {
                let limit = if owned.contains(&start) { bases.len() } else { view.end };
                let (mut end, mut is_cut_after) = (start, true);
                let mut run = 0;
                let mut run_start = start;
                let mut best = 0;
                let mut gene = [start; 2];
                for &codon in bases[start..limit].as_chunks().0 {
                    let codon = number(codon) as usize;
                    if residues[codon] >= STOP {
                        is_cut_after = residues[codon] == GAP;
                        break;
                    }
                    run = (run + i64::from(scores[codon])).max(0);
                    end += 3;
                    run_start = if run == 0 { end } else { run_start };
                    (best, gene) = if run > best { (run, [run_start, end]) } else { (best, gene) };
                }
                if end - start >= 3 * MIN_CODONS {
                    let mut is_cut = [is_cut_before, is_cut_after];
                    is_cut.rotate_left(reverse.into());
                    let start = start as u32;
                    let end = end as u32;
                    let coding = best as f32 / UNITS_PER_BIT;
                    let gene = gene.map(|at| at as u32);
                    found.push(Orf {
                        sequence,
                        start,
                        end,
                        reverse,
                        is_cut,
                        coding,
                        rival: 0.0,
                        gene,
                    });
                }
                (start, is_cut_before) = (end + 3, is_cut_after);
            }
        }
        found.sort_unstable_by_key(|orf| (orf.start, orf.reverse));
    }

    fn spell(&self, bases: &[u8], orf: &Orf, residues: &mut Vec<u8>) {
        let table = &self.residues[orf.reverse as usize];
        let codons = bases[orf.start as usize..orf.end as usize].as_chunks().0;
        residues.clear();
        residues.extend(codons.iter().map(|&codon| table[number(codon) as usize]));
        if orf.reverse {
            residues.reverse();
        }
    }
}

/// Sets the `rival` of ORFs that are in the order of their starts.
fn find_rivals(orfs: &mut [Orf]) {
    for first in 0..orfs.len() {
        let Some((orf, later)) = orfs[first..].split_first_mut() else { break };
        let end = orf.end;
        for other in later.iter_mut().take_while(|other| other.start < end) {
            if orf.covers(other) {
                other.rival = other.rival.max(orf.coding);
            }
            if other.covers(orf) {
                orf.rival = orf.rival.max(other.coding);
            }
        }
    }
}
