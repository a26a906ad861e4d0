//! The whole comparison of a query with one member.
//!
//! The shared words fall into bands, and each band gives a local alignment. The best is taken
//! first, and then each other that adds new residues of both, so that the two mates of a joined
//! pair both count, as do all the parts of a rearranged genome.

use std::cmp::Reverse;
use std::ops::Range;

use motifier_patterns::Alphabet;
use motifier_patterns::alphabet::UNKNOWN;

use crate::align::{Aligner, Band, MAX_WIDTH, QueryScores, Run};
use crate::scoring::Scoring;
use crate::vote::Anchor;

/// A long query is aligned this many residues at a time, which keeps scores within 16 bits.
const BLOCK: usize = 2800;

/// Anchors whose diagonals lie further apart get a band each.
const MAX_JUMP: i32 = 48;

/// Repeats give many bands, of which a member has room for few: these, and one for so many residues.
const BANDS: usize = 3;
const RESIDUES_PER_BAND: usize = 400;

/// In a long query, a band with less than one in this many of the best one's anchors is chance.
const BAND_RATIO: usize = 64;

/// A further alignment to the same member needs this many bits, which chance in a band seldom gives.
const PART_BITS: f32 = 25.0;

/// An alignment that stops this near the end of either sequence is continued to it, so that a
/// difference in the last residues counts.
const END_REACH: usize = 6;

/// A diagonal needs no gap if at most one residue in this many differs, in all and at each end.
const GAPLESS_SPACING: usize = 12;

/// What a member has at a position of the query.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// Nothing that can be compared: the member has ended, or a residue is unknown.
    Absent,
    Differs,
    Agrees,
}

/// How like a member a query is.
#[derive(Debug, Clone, Copy, Default)]
pub struct Likeness {
    pub bits: f32,
    /// The bits that the query's aligned residues would get against themselves.
    pub ideal_bits: f32,
    /// Those of one local alignment that chance gives as seldom: without the ends to which this one
    /// was continued, and less those that say where each part after the first lies.
    pub local_bits: f32,
    /// The identical residues, and their share of the alignment's columns.
    pub matches: u32,
    pub identity: f32,
    /// The share of the member that is aligned.
    pub coverage: f32,
    /// The share that is aligned of what could be, up to the nearer end on each side.
    pub overlap: f32,
    /// The aligned part of the query, from 0 and without the end.
    pub start: u32,
    pub end: u32,
    /// The same of the member.
    pub member_start: u32,
    pub member_end: u32,
}

/// A member's likeness, and its columns from the query's position `first` on.
#[derive(Debug, Clone, Default)]
pub struct Pair {
    pub likeness: Likeness,
    pub first: usize,
    pub columns: Vec<Column>,
    parts: Vec<Vec<Run>>,
}

impl Pair {
    /// The residues that face each other, given the two sequences that were aligned.
    pub fn residues<'a>(
        &'a self,
        query: &'a [u8],
        member: &'a [u8],
    ) -> impl Iterator<Item = (u8, u8)> + 'a {
        self.parts.iter().flatten().flat_map(move |run| run.pairs(query, member))
    }
}

/// The working space for comparing pairs.
#[derive(Debug, Default)]
pub struct Pairer {
    aligner: Aligner,
    bands: Vec<(usize, Band)>,
    alignments: Vec<(i16, Vec<Run>)>,
}

impl Pairer {
    /// Aligns `margin` diagonals on each side of the `anchors`.
    pub fn pair(
        &mut self,
        (query, scores): (&[u8], &QueryScores),
        member: &[u8],
        anchors: &mut [Anchor],
        margin: usize,
        alphabet: Alphabet,
    ) -> Option<Pair> {
        let scoring = Scoring::of(alphabet);
        self.find_bands(anchors, margin, query.len());
        if let ([_], Some(middle)) = (&self.bands[..], anchors.get(anchors.len() / 2))
            && let Some(run) = Run::gapless(query, member, middle.diagonal as isize)
        {
            return Some(measure(query, member, vec![vec![run]], alphabet));
        }
        self.bands.truncate(BANDS + member.len().min(query.len()) / RESIDUES_PER_BAND);
        self.alignments.clear();
        for (_, band) in &self.bands {
            let mut runs = Vec::new();
            let score = self.aligner.align(scores, member, band, scoring, &mut runs);
            self.alignments.push((score, runs));
        }
        self.alignments.sort_by_key(|alignment| Reverse(alignment.0));

        let mut parts = Vec::new();
        for (_, mut runs) in self.alignments.drain(..) {
            let is_worthwhile = |runs: &[Run]| {
                let score: i32 = runs.iter().map(|run| run.score(query, member, scoring)).sum();
                let gaps: i32 = gaps(runs, query).map(|(_, length)| scoring.gap(length)).sum();
                scoring.bits((score - gaps) as f32) >= PART_BITS
            };
            keep_new(&mut runs, &parts, member.len());
            if !runs.is_empty() && (parts.is_empty() || is_worthwhile(&runs)) {
                parts.push(runs);
            }
        }
        parts.sort_by_key(|runs: &Vec<Run>| runs[0].query);
        (!parts.is_empty()).then(|| measure(query, member, parts, alphabet))
    }

    /// Lists the bands, those with the most anchors first.
    fn find_bands(&mut self, anchors: &mut [Anchor], margin: usize, residues: usize) {
        let size = residues.div_ceil(residues.div_ceil(BLOCK));
        let block =
            |anchor: &Anchor| if residues > BLOCK { anchor.position as usize / size } else { 0 };
        anchors.sort_unstable_by_key(|anchor| (block(anchor), anchor.diagonal));
        self.bands.clear();
        let are_near = |a: &Anchor, b: &Anchor| {
            block(a) == block(b) && b.diagonal.abs_diff(a.diagonal) <= MAX_JUMP as u32
        };
        for near in anchors.chunk_by(are_near) {
            let diagonal = |rank: usize| near[rank].diagonal as isize;
            let (middle, reach) = (diagonal(near.len() / 2), MAX_WIDTH as isize / 2);
            let lowest = (diagonal(0) - margin as isize).max(middle - reach);
            let end = (diagonal(near.len() - 1) + margin as isize).min(middle + reach);
            let start = block(&near[0]) * size;
            let band =
                Band { diagonals: lowest..end, positions: start..residues.min(start + size) };
            self.bands.push((near.len(), band));
        }
        self.bands.sort_by_key(|band| Reverse(band.0));
        if residues > BLOCK {
            let least = self.bands.first().map_or(0, |band| band.0 / BAND_RATIO);
            self.bands.retain(|band| band.0 > least);
        }
    }
}

impl Run {
    /// The whole of a diagonal, if it matches so well to its ends that no gap could improve on it
    /// by much. Most amplicons are aligned so, in a twentieth of the time.
    fn gapless(query: &[u8], member: &[u8], diagonal: isize) -> Option<Self> {
        let starts = [diagonal, -diagonal].map(|start| start.max(0) as usize);
        let query = query.get(starts[0]..)?;
        let member = member.get(starts[1]..)?;
        let length = query.len().min(member.len());
        let matches = |part: Range<usize>| {
            let pairs = query[part.clone()].iter().zip(&member[part.clone()]);
            let differing: u32 = pairs.map(|(a, b)| u32::from(a != b)).sum();
            differing as usize * GAPLESS_SPACING <= part.len()
        };
        let last = length.checked_sub(2 * GAPLESS_SPACING)?;
        (matches(0..length - last) && matches(last..length) && matches(0..length)).then_some(Self {
            query: starts[0],
            member: starts[1],
            length,
        })
    }

    fn pairs<'a>(&self, query: &'a [u8], member: &'a [u8]) -> impl Iterator<Item = (u8, u8)> + 'a {
        let query = &query[self.query..][..self.length];
        let member = &member[self.member..];
        query.iter().zip(member).map(|(&a, &b)| (a, b.min(UNKNOWN)))
    }

    fn score(&self, query: &[u8], member: &[u8], scoring: &Scoring) -> i32 {
        self.pairs(query, member).map(|(a, b)| i32::from(scoring.pair(a, b))).sum()
    }
}

/// The positions that an alignment spans, in the query and in the member.
fn spans(runs: &[Run]) -> [Range<usize>; 2] {
    let (first, last) = (runs[0], runs[runs.len() - 1]);
    [first.query..last.query + last.length, first.member..last.member + last.length]
}

/// The position in the query and the length of each gap. A run of Ns seldom has the right length,
/// so a gap in or beside one does not count.
fn gaps<'a>(runs: &'a [Run], query: &'a [u8]) -> impl Iterator<Item = (usize, usize)> + 'a {
    runs.windows(2).filter_map(|pair| {
        let (end, next) = (pair[0].query + pair[0].length, pair[1]);
        let length = next.query - end + next.member - pair[0].member - pair[0].length;
        (!query[end - 1..=next.query].contains(&UNKNOWN)).then_some((end, length))
    })
}

/// Cuts an alignment down to the query's residues that none of the `parts` has. Nothing is left
/// if it mostly repeats the member's residues, or lies too far away to be of the same copy.
fn keep_new(runs: &mut Vec<Run>, parts: &[Vec<Run>], member_length: usize) {
    for part in parts {
        if runs.is_empty() {
            return;
        }
        let [query, member] = spans(runs);
        let [taken, taken_member] = spans(part);
        let repeated = member.start.max(taken_member.start)..member.end.min(taken_member.end);
        if 2 * repeated.len() > member.len()
            || query.start.abs_diff(taken.start) > 2 * member_length
        {
            return runs.clear();
        }
        let free = if query.start + query.end < taken.start + taken.end {
            0..taken.start
        } else {
            taken.end..usize::MAX
        };
        runs.retain_mut(|run| {
            let kept = run.query.max(free.start)..(run.query + run.length).min(free.end);
            let member = run.member + kept.start - run.query;
            *run = Run { query: kept.start, member, length: kept.len() };
            run.length > 0
        });
    }
}

/// Sums up the `parts`, which are in the order of the query.
fn measure(query: &[u8], member: &[u8], mut parts: Vec<Vec<Run>>, alphabet: Alphabet) -> Pair {
    let scoring = Scoring::of(alphabet);
    let head = &mut parts[0][0];
    let before = head.query.min(head.member);
    let first = head.query - before;
    let mut forced = 0;
    if before <= END_REACH {
        forced += Run { query: first, member: head.member - before, length: before }
            .score(query, member, scoring);
        *head = Run { query: first, member: head.member - before, length: head.length + before };
    }
    let start = head.query;
    let tail = parts.last_mut().and_then(|runs| runs.last_mut()).expect("no part is empty");
    let after = (query.len() - tail.query).min(member.len() - tail.member) - tail.length;
    let last = tail.query + tail.length + after;
    if after <= END_REACH {
        let end = Run { query: last - after, member: tail.member + tail.length, length: after };
        forced += end.score(query, member, scoring);
        tail.length += after;
    }
    let end = tail.query + tail.length;

    let unaligned =
        |&residue: &u8| if residue == UNKNOWN { Column::Absent } else { Column::Differs };
    let mut columns: Vec<Column> = query[first..last].iter().map(unaligned).collect();
    let known = |residues: &[u8]| residues.iter().filter(|&&residue| residue < UNKNOWN).count();
    let (mut score, mut ideal) = (0, 0);
    let (mut matches, mut compared, mut gapped) = (0, 0, 0);
    let (mut aligned, mut covered) = (0, 0);
    for runs in &parts {
        for run in runs {
            let columns = &mut columns[run.query - first..][..run.length];
            for (column, (a, b)) in columns.iter_mut().zip(run.pairs(query, member)) {
                *column = match (a.max(b) < UNKNOWN, a == b) {
                    (false, _) => Column::Absent,
                    (true, false) => Column::Differs,
                    (true, true) => Column::Agrees,
                };
            }
            let count = |kind| columns.iter().map(|&column| u32::from(column == kind)).sum::<u32>();
            let agreeing = count(Column::Agrees);
            let differing = count(Column::Differs);
            (matches, compared) = (matches + agreeing, compared + (agreeing + differing) as usize);
            let [actual, perfect] = match alphabet {
                Alphabet::Protein => {
                    let itself = Run { member: run.query, ..*run };
                    [run.score(query, member, scoring), itself.score(query, query, scoring)]
                }
                Alphabet::Dna => [1, 0].map(|other| {
                    i32::from(scoring.pair(0, 0)) * agreeing as i32
                        + i32::from(scoring.pair(0, other)) * differing as i32
                }),
            };
            (score, ideal) = (score + actual, ideal + perfect);
        }
        for (position, length) in gaps(runs, query) {
            (score, gapped) = (score - scoring.gap(length), gapped + length);
            columns[position - first] = Column::Differs;
        }
        let [in_query, in_member] = spans(runs);
        aligned += known(&query[in_query]);
        covered += in_member.len();
    }

    let identity = matches as f32 / (compared + gapped).max(1) as f32;
    let in_member = parts.iter().map(|runs| spans(runs)[1].clone());
    let places = query.len() as f32 * member.len() as f32;
    let likeness = Likeness {
        bits: scoring.bits(score as f32),
        ideal_bits: scoring.bits(ideal as f32),
        local_bits: scoring.bits((score - forced) as f32)
            - (parts.len() - 1) as f32 * places.log2(),
        matches,
        identity,
        coverage: (covered as f32 / member.len() as f32).min(1.0),
        overlap: aligned as f32 / known(&query[first..last]).max(1) as f32,
        start: start as u32,
        end: end as u32,
        member_start: in_member.clone().map(|span| span.start).min().unwrap_or(0) as u32,
        member_end: in_member.map(|span| span.end).max().unwrap_or(0) as u32,
    };
    Pair { likeness, first, columns, parts }
}
