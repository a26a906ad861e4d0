//! Joins the two reads of a pair into their fragment, on the strand of the first.
//!
//! Mates that overlap are merged, so that no base counts twice, and what either read beyond the
//! fragment's end is adapter and is dropped. Others get a run of unknown bases between them.

use motifier_patterns::alphabet::UNKNOWN;
use motifier_patterns::strands::reverse_complement;
use motifier_patterns::{Alphabet, Ragged, Sequences};
use motifier_runtime::{Job, Result, ensure};

/// The unknown bases between mates that do not overlap: enough to break every word and frame.
const SPACER: usize = 10;

/// The log-odds of two bases that agree and that differ, in bits, if one in ten is misread.
const AGREEMENT: isize = 2;
const DISAGREEMENT: isize = -3;

/// What an overlap must score. Chance gives this to about one pair in a million.
const MIN_OVERLAP_BITS: isize = 24;

/// An overlap is scored in full only if at least half of this many bases agree.
const PROBE: usize = 32;

/// Longer overlaps are not sought, as the time could grow with their square.
const MAX_OVERLAP: usize = 2_000;

/// The fragment of each pair.
pub fn join(firsts: &Sequences, seconds: &Sequences, job: &Job) -> Result<Sequences> {
    ensure!([firsts.alphabet, seconds.alphabet] == [Alphabet::Dna; 2], "mates must be nucleotides");
    ensure!(firsts.len() == seconds.len(), "{} reads have {} mates", firsts.len(), seconds.len());
    let fragments = Ragged::build(firsts.len(), job, Vec::new, |second, index, fragment| {
        second.clear();
        second.extend(reverse_complement(&seconds[index]));
        merge(&firsts[index], second, fragment);
        Ok(())
    })?;
    let mut joined = Sequences::from_codes(Alphabet::Dna, fragments);
    joined.foreign = firsts.foreign.iter().zip(&seconds.foreign).map(|(a, b)| a | b).collect();
    Ok(joined)
}

/// Appends the fragment that starts with `first` and ends with `second`.
fn merge(first: &[u8], second: &[u8], fragment: &mut Vec<u8>) {
    let Some(length) = fragment_length(first, second) else {
        let spacer = if first.is_empty() || second.is_empty() { 0 } else { SPACER };
        return [first, &[UNKNOWN; SPACER][..spacer], second]
            .iter()
            .for_each(|p| fragment.extend(*p));
    };
    fragment.extend((0..length).map(|from_start| {
        let from_end = length - 1 - from_start;
        let of_second = second.len().checked_sub(from_end + 1).map_or(UNKNOWN, |at| second[at]);
        match (first.get(from_start).copied().unwrap_or(UNKNOWN), of_second) {
            (UNKNOWN, base) | (base, UNKNOWN) => base,
            // Reads get worse as they go on.
            (base, _) if from_start <= from_end => base,
            (_, base) => base,
        }
    }));
}

/// The length at which the mates agree best, if that is beyond chance.
fn fragment_length(first: &[u8], second: &[u8]) -> Option<usize> {
    let both = first.len() + second.len();
    let least = (MIN_OVERLAP_BITS / AGREEMENT) as usize;
    let scored = (least.max(both.saturating_sub(MAX_OVERLAP))..=both.checked_sub(least)?)
        .filter_map(|length| {
            let a = &first[length.saturating_sub(second.len())..first.len().min(length)];
            let b = &second[second.len().saturating_sub(length)..][..a.len()];
            if let (Some(a), Some(b)) = (a.first_chunk::<PROBE>(), b.first_chunk::<PROBE>())
                && 2 * probed(a, b) > PROBE
            {
                return None;
            }
            let differing = count(a, b, disagree) as isize;
            let unknown = count(a, b, |a, b| a.max(b) == UNKNOWN) as isize;
            let bits =
                AGREEMENT * (a.len() as isize - unknown - differing) + DISAGREEMENT * differing;
            (bits >= MIN_OVERLAP_BITS).then_some((bits, length))
        });
    scored.max().map(|(_, length)| length)
}

#[inline(always)]
fn disagree(a: u8, b: u8) -> bool {
    (a != b) & (a.max(b) != UNKNOWN)
}

/// The disagreements in a probe, whose fixed size makes it a few vector instructions.
#[inline(always)]
fn probed(a: &[u8; PROBE], b: &[u8; PROBE]) -> usize {
    let mut count = 0;
    for at in 0..PROBE {
        count += u8::from(disagree(a[at], b[at]));
    }
    count.into()
}

/// Counts in bytes, which vectorises.
#[inline(always)]
fn count(a: &[u8], b: &[u8], is_counted: impl Fn(u8, u8) -> bool) -> usize {
    let part = |(a, b): (&[u8], &[u8])| {
        a.iter().zip(b).map(|(&a, &b)| u8::from(is_counted(a, b))).sum::<u8>() as usize
    };
    a.chunks(128).zip(b.chunks(128)).map(part).sum()
}
