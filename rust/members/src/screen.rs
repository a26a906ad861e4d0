//! A first look at many short queries, of which most are like no member.
//!
//! Every word that a query shares with a member is tried: a count of the identical residues around
//! it, and if they are many, the best ungapped alignment on its diagonal. That finds what two words on one diagonal, as the vote asks, would miss.

use motifier_patterns::Sequences;
use motifier_patterns::ragged::blocks;
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use crate::Members;
use crate::scoring::Scoring;

/// The residues around a word that are compared, and how many of them must be identical. Fewer
/// find remoter members, and cost time.
const WINDOW: usize = 32;
const IDENTITIES: u8 = 10;

/// The most places of one word that are tried. A commoner word is of a large family, or a repeat.
const PLACES: usize = 32;

/// The best ungapped alignment that was found for a query.
#[derive(Debug, Clone, Copy, Default)]
pub struct Screened {
    pub bits: f32,
    pub member: u32,
}

/// That of each query, from one in so many of its words as its step says, or from none if that is
/// 0. The search of a query ends once it has `enough` bits.
pub fn screen(
    members: &Members,
    queries: &Sequences,
    steps: &[u32],
    enough: f32,
    job: &Job,
) -> Result<Vec<Screened>> {
    ensure!(steps.len() == queries.len(), "each query needs a step");
    let parts = blocks(queries.len()).map_init(Screen::default, |screen, block| {
        let best = |index: usize| match steps[index] as usize {
            0 => Screened::default(),
            step => screen.best(members, &queries[index], step, enough),
        };
        job.check().map(|()| block.map(best).collect())
    });
    Ok(parts.collect::<Result<Vec<Vec<_>>>>()?.concat())
}

/// One thread's working space. Each step is a loop of its own, so that its cache misses overlap.
#[derive(Debug, Default)]
struct Screen {
    padded: Vec<u8>,
    /// Each word's position, and the start and end of its postings.
    words: Vec<[u32; 3]>,
    /// The start of each window in the query, and among the members' residues.
    windows: Vec<[u32; 2]>,
    identities: Vec<u8>,
}

impl Screen {
    fn best(&mut self, members: &Members, query: &[u8], step: usize, enough: f32) -> Screened {
        self.list_windows(members, query, step);
        query.clone_into(&mut self.padded);
        self.padded.resize(query.len().max(WINDOW), u8::MAX);
        self.identities.resize(self.windows.len(), 0);
        for (identities, &[own, other]) in self.identities.iter_mut().zip(&self.windows) {
            let own = self.padded[own as usize..].first_chunk();
            let other = members.residues.get(other as usize..).and_then(<[u8]>::first_chunk);
            *identities = own.zip(other).map_or(IDENTITIES, |(own, other)| identical(own, other));
        }

        let (scoring, mut best) = (Scoring::of(members.alphabet), Screened::default());
        for (&identities, &[own, other]) in self.identities.iter().zip(&self.windows) {
            if identities < IDENTITIES {
                continue;
            }
            let before = own.min(other);
            let diagonal = members.residues.get((other - before) as usize..).unwrap_or_default();
            let pairs = query[(own - before) as usize..].iter().zip(diagonal);
            let (_, score) = pairs.fold((0, 0), |(run, best), (&a, &b)| {
                let run = (run + i32::from(scoring.pair(a, b))).max(0);
                (run, run.max(best))
            });
            let bits = scoring.bits(score as f32);
            if bits > best.bits {
                let middle = other.saturating_add(WINDOW.min(query.len()) as u32 / 2);
                best = Screened { bits, member: members.owner(middle).unwrap_or(0) };
                if bits >= enough {
                    break;
                }
            }
        }
        best
    }

    fn list_windows(&mut self, members: &Members, query: &[u8], step: usize) {
        let (index, mut count) = (&members.index, 0);
        self.words.resize(query.len(), [0; 3]);
        index.seed.words(query, |position, bucket| {
            self.words[count] = [position as u32, bucket as u32, 0];
            count += usize::from(bucket + 1 < index.offsets.len());
        });
        count = count.div_ceil(step);
        (0..count).for_each(|word| self.words[word] = self.words[word * step]);
        let words = &mut self.words[..count];
        for [_, start, end] in words.iter_mut() {
            (*start, *end) = (index.offsets[*start as usize], index.offsets[*start as usize + 1]);
        }
        let firsts = words.iter().filter_map(|word| index.postings.get(word[1] as usize));
        std::hint::black_box(firsts.fold(0, |a, b| a | b));

        self.windows.clear();
        let last = query.len().saturating_sub(WINDOW) as u32;
        for &mut [position, start, end] in words {
            let own = position.saturating_sub(WINDOW as u32 / 3).min(last);
            let places = index.postings.get(start as usize..end as usize).unwrap_or_default();
            self.windows.extend(places.iter().take(PLACES).map(|&place| {
                let before = place.min(position - own);
                [position - before, place - before]
            }));
        }
    }
}

#[inline(always)]
fn identical(a: &[u8; WINDOW], b: &[u8; WINDOW]) -> u8 {
    let mut count = 0;
    for at in 0..WINDOW {
        count += u8::from(a[at] == b[at]);
    }
    count
}
