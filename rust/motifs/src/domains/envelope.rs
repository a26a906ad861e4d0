//! Scores an envelope as one domain, and aligns it for the greatest expected accuracy.
//!
//! Few cells have a posterior probability worth counting. The alignment is the heaviest chain
//! among those.

use std::ops::Range;

use motifier_patterns::alphabet::CODES;
use motifier_runtime::lanes::{FLOATS, Lanes, ones, with_lanes};
use motifier_runtime::simd::each;
use motifier_runtime::vectorized;

use super::{Model, Posterior, Run};
use crate::forward::{Flanks, NEGLIGIBLE, Vector};

/// Less probable cells are left out of the alignment, unless the rest hold under `LISTED_SHARE` of
/// the matches, as when a repeat fits in any register.
const LIKELY: f32 = 0.04;
const LISTED_SHARE: f32 = 0.5;

#[derive(Debug)]
pub struct Decoded {
    /// The envelope's log-odds under the model, and under null2.
    pub bits: f64,
    pub null2: f64,
    pub runs: Vec<Run>,
    pub accuracy: f32,
}

/// A residue in a match state, with its posterior probability.
#[derive(Debug, Clone, Copy)]
struct Cell {
    position: u32,
    column: u32,
    probability: f32,
}

/// The best chain that ends in some cell: its weight, and that cell.
type Chain = (f32, Option<u32>);

#[derive(Debug, Default)]
pub struct Decoder {
    posterior: Posterior,
    /// The residues that each column is expected to emit, striped.
    usage: Vec<Vector>,
    /// The probability that each residue is in a match state.
    matched: Vec<f32>,
    /// For each vector of a row, a bit for each lane that holds a likely cell.
    likely: Vec<u8>,
    cells: Vec<Cell>,
    /// A Fenwick tree over the columns, of the best chain that ends in each.
    chains: Vec<Chain>,
}

impl Decoder {
    /// Gives nothing if no residue of the envelope is likely to match at all.
    pub fn decode(
        &mut self,
        model: &Model,
        sequence: &[u8],
        envelope: Range<usize>,
    ) -> Option<Decoded> {
        let residues = &sequence[envelope.clone()];
        let flanks = Flanks::unihit(sequence.len());
        let Posterior { forward, backward, .. } = &mut self.posterior;
        forward.fill(&model.forward, flanks, residues.iter(), |cells| cells.ending);
        backward.fill(&model.backward, flanks, residues.iter().rev(), |cells| cells.arriving);
        for likely in [LIKELY, LISTED_SHARE / model.columns.len() as f32] {
            with_lanes!(|simd| self.multiply(simd, model.forward.width(), flanks, likely));
            let listed: f32 = self.cells.iter().map(|cell| cell.probability).sum();
            if listed >= LISTED_SHARE * self.matched.iter().sum::<f32>() {
                break;
            }
        }
        self.posterior.decode(flanks);
        let (runs, right) = self.align(model.columns.len(), envelope.start as u32)?;
        Some(Decoded {
            bits: self.posterior.forward.bits(flanks),
            null2: vectorized!(self.null2(model, residues)),
            runs,
            accuracy: right / residues.len() as f32,
        })
    }

    /// Multiplies Forward's cells with Backward's, and lists those that are more than `likely`.
    #[inline(always)]
    fn multiply(&mut self, simd: impl Lanes, width: usize, flanks: Flanks, likely: f32) {
        let Self { posterior: Posterior { forward, backward, .. }, usage, matched, cells, .. } =
            self;
        let length = forward.rows.len() - 1;
        usage.clear();
        usage.resize(width, Vector::default());
        matched.resize(length, 0.0);
        cells.clear();
        self.likely.clear();
        self.likely.resize(width.next_multiple_of(8), 0);

        let ahead = forward.matrix[..length * width].chunks_exact(width);
        let behind = backward.matrix[..length * width].rchunks_exact(width);
        for (position, (ahead, behind)) in ahead.zip(behind).enumerate() {
            let exponent =
                forward.rows[position].exponent + backward.rows[length - 1 - position].exponent;
            let scale = forward.normaliser(flanks, exponent) as f32;
            let scale = scale.clamp(f32::MIN_POSITIVE, 1.0 / NEGLIGIBLE);
            let least = [NEGLIGIBLE / scale; FLOATS];
            let mut total = [0.0; FLOATS];
            let factors = ahead.iter().zip(behind.iter().rev());
            for ((ahead, behind), (usage, lanes)) in
                factors.zip(usage.iter_mut().zip(&mut self.likely))
            {
                let ending = simd.mul(simd.max(ahead.0, least), [scale; FLOATS]);
                let posterior = simd.mul(ending, simd.reverse(behind.0));
                usage.0 = simd.add(usage.0, posterior);
                total = simd.add(total, posterior);
                *lanes = simd.above(posterior, [likely; FLOATS]) as u8;
            }
            matched[position] = simd.sum(total);

            for (chunk, &lanes) in self.likely.as_chunks().0.iter().enumerate() {
                for place in ones(u64::from_le_bytes(lanes)) {
                    let (vector, lane) = (8 * chunk + place / FLOATS, place % FLOATS);
                    let arriving = behind[width - 1 - vector].0[FLOATS - 1 - lane];
                    cells.push(Cell {
                        position: position as u32,
                        column: (lane * width + vector) as u32,
                        probability: ahead[vector].0[lane] * scale * arriving,
                    });
                }
            }
        }
    }

    /// The bits that the residues get from the mean of the states that are expected to emit them.
    #[inline(always)]
    fn null2(&self, model: &Model, residues: &[u8]) -> f64 {
        let (width, length) = (self.usage.len(), residues.len() as f32);
        let mut sums = [(length - self.matched.iter().sum::<f32>()).max(0.0); CODES];
        for (lane, columns) in (0..FLOATS).zip(model.columns.chunks(width)) {
            for (column, usage) in columns.iter().zip(&self.usage) {
                sums = each(|code| sums[code] + usage.0[lane] * column.odds[code]);
            }
        }
        let bits = model.null2(sums, length).map(|odds| f64::from(odds).log2());
        residues.iter().map(|&residue| bits[residue as usize]).sum()
    }

    /// The alignment that places the most residues rightly, and how many it is expected to.
    fn align(&mut self, columns: usize, offset: u32) -> Option<(Vec<Run>, f32)> {
        let Self { posterior: Posterior { begun, ended, .. }, matched, cells, chains, .. } = self;
        // A chain's weight is what it gains over calling every residue an insertion.
        let inserted =
            |position: usize| (begun[position + 1] - ended[position]) as f32 - matched[position];
        let leading = |position: usize| 1.0 - begun[position + 1] as f32 - inserted(position);
        let trailing = |position: usize| ended[position] as f32 - inserted(position);
        let mut lead = 0.0;
        let mut trail = (0..matched.len()).map(trailing).sum::<f32>();

        chains.clear();
        chains.resize(columns + 1, (f32::MIN, None));
        let mut links: Vec<Chain> = Vec::with_capacity(cells.len());
        let mut best: Chain = (f32::MIN, None);
        let better = |a: Chain, b: Chain| if b.0 > a.0 { b } else { a };
        for position in 0..matched.len() {
            trail -= trailing(position);
            let first = links.len();
            for cell in cells[first..].iter().take_while(|cell| cell.position as usize == position)
            {
                let mut before = (lead, None);
                let mut node = (cell.column as usize).min(columns);
                while node > 0 {
                    (before, node) = (better(before, chains[node]), node & (node - 1));
                }
                links.push((before.0 + cell.probability - inserted(position), before.1));
            }
            for index in first..links.len() {
                let chain = (links[index].0, Some(index as u32));
                let mut node = cells[index].column as usize + 1;
                if node <= columns {
                    best = better(best, (chain.0 + trail, chain.1));
                }
                while node <= columns && chains[node].0 < chain.0 {
                    (chains[node], node) = (chain, node + (node & node.wrapping_neg()));
                }
            }
            lead += leading(position);
        }

        let mut runs: Vec<Run> = Vec::new();
        for index in std::iter::successors(Some(best.1?), |&index| links[index as usize].1) {
            let Cell { position, column, .. } = cells[index as usize];
            let mut run = Run { position: offset + position, column, length: 1 };
            run.length += (runs
                .pop_if(|next| (next.position, next.column) == (run.position + 1, column + 1)))
            .map_or(0, |next| next.length);
            runs.push(run);
        }
        runs.reverse();
        Some((runs, best.0 + (0..matched.len()).map(inserted).sum::<f32>()))
    }
}
