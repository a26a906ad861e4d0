//! Settles which domains of a sequence are reported, when several claim the same residues.
//!
//! A domain claims the residues that it aligns, and not those of a long insertion, so a domain
//! that is nested in another is no rival of its host.

use std::ops::Range;

use crate::domains::Run;

/// An insertion of this many residues may hold another domain.
const LONG_INSERTION: u32 = 20;

/// A domain gives way if better rivals claim this share of its residues. Otherwise it is trimmed.
const LOST_SHARE: f32 = 0.35;

/// The two parts of a host may repeat this many of each other's columns, by overshooting.
const REPEATED_COLUMNS: u32 = 15;

/// A domain that has passed its threshold.
#[derive(Debug, Clone)]
pub struct Claim {
    pub profile: u32,
    /// Only the domains of one group are rivals.
    pub group: u32,
    pub bits: f32,
    pub runs: Vec<Run>,
    /// The numbers that the caller gave the domains of which this one consists.
    pub parts: Vec<usize>,
}

/// The positions from the first of some runs to the last.
pub fn positions(runs: &[Run]) -> Range<u32> {
    runs[0].position..runs[runs.len() - 1].position + runs[runs.len() - 1].length
}

/// The columns from the first of some runs to the last.
pub fn columns(runs: &[Run]) -> Range<u32> {
    runs[0].column..runs[runs.len() - 1].column + runs[runs.len() - 1].length
}

/// The stretches of an alignment that lie between its long insertions.
pub fn stretches(runs: &[Run]) -> impl Iterator<Item = Range<u32>> {
    runs.chunk_by(|a, b| b.position < a.position + a.length + LONG_INSERTION).map(positions)
}

/// The claims on one sequence that stand, in the order of their starts.
pub fn resolve(mut claims: Vec<Claim>) -> Vec<Claim> {
    claims.sort_by(|a, b| a.group.cmp(&b.group).then(b.bits.total_cmp(&a.bits)));
    let length = claims.iter().map(|claim| positions(&claim.runs).end).max().unwrap_or(0);
    // For each residue, the group of the latest claim that has kept it.
    let mut taken = vec![None; length as usize];
    claims.retain_mut(|claim| {
        let is_taken = |position: u32| taken[position as usize] == Some(claim.group);
        let residues = || stretches(&claim.runs).flatten();
        if residues().filter(|&at| is_taken(at)).count() as f32
            >= LOST_SHARE * residues().count() as f32
        {
            return false;
        }
        let mut free = residues().filter(|&at| !is_taken(at));
        let first = free.next().unwrap_or(0);
        claim.runs = trimmed(&claim.runs, first..free.last().unwrap_or(first) + 1);
        stretches(&claim.runs).flatten().for_each(|at| taken[at as usize] = Some(claim.group));
        !claim.runs.is_empty()
    });
    claims.sort_by_key(|claim| (claim.runs[0].position, claim.profile));
    join_hosts(claims)
}

fn trimmed(runs: &[Run], kept: Range<u32>) -> Vec<Run> {
    let cut = |run: &Run| {
        let (position, end) =
            (run.position.max(kept.start), (run.position + run.length).min(kept.end));
        (position < end).then(|| Run {
            position,
            column: run.column + position - run.position,
            length: end - position,
        })
    };
    runs.iter().filter_map(cut).collect()
}

/// Joins two domains that go on through one profile, where other domains lie between them.
fn join_hosts(claims: Vec<Claim>) -> Vec<Claim> {
    let mut joined: Vec<Claim> = Vec::new();
    for claim in claims {
        let earlier = joined.iter().rposition(|earlier| earlier.profile == claim.profile);
        let host = earlier.filter(|&host| {
            let (before, after) = (columns(&joined[host].runs), columns(&claim.runs));
            let gap = positions(&joined[host].runs).end..claim.runs[0].position;
            let middle =
                |claim: &Claim| positions(&claim.runs).start.midpoint(positions(&claim.runs).end);
            let repeated = REPEATED_COLUMNS.min(before.len().min(after.len()) as u32 / 2);
            before.end <= after.start + repeated
                && joined[host + 1..].iter().any(|nested| gap.contains(&middle(nested)))
        });
        match host {
            Some(host) => {
                joined[host].bits += claim.bits;
                joined[host].runs.extend(claim.runs);
                joined[host].parts.extend(claim.parts);
            }
            None => joined.push(claim),
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(profile: u32, group: u32, bits: f32, runs: &[[u32; 3]]) -> Claim {
        let runs = runs.iter().map(|&[position, column, length]| Run { position, column, length });
        Claim { profile, group, bits, runs: runs.collect(), parts: vec![] }
    }

    fn spans<const N: usize>(claims: [Claim; N]) -> Vec<(u32, Range<u32>)> {
        resolve(claims.into()).iter().map(|claim| (claim.profile, positions(&claim.runs))).collect()
    }

    #[test]
    fn the_better_rival_keeps_a_stretch_and_a_neighbour_is_trimmed() {
        let claims = [
            claim(0, 0, 30.0, &[[10, 0, 80]]),
            claim(1, 0, 90.0, &[[0, 0, 100]]),
            claim(2, 0, 40.0, &[[90, 0, 60]]),
        ];
        assert_eq!(spans(claims), [(1, 0..100), (2, 100..150)]);
    }

    #[test]
    fn other_groups_are_no_rivals() {
        let claims = [claim(0, 0, 30.0, &[[10, 0, 80]]), claim(1, 1, 90.0, &[[0, 0, 100]])];
        assert_eq!(spans(claims), [(1, 0..100), (0, 10..90)]);
    }

    #[test]
    fn a_nested_domain_stays_with_its_host_whether_that_comes_whole_or_in_parts() {
        let nested = claim(1, 0, 50.0, &[[50, 0, 70]]);
        let (head, tail) = ([0, 0, 50], [120, 50, 50]);
        let expected = [(0, 0..170), (1, 50..120)];
        assert_eq!(spans([claim(0, 0, 90.0, &[head, tail]), nested.clone()]), expected);
        assert_eq!(
            spans([claim(0, 0, 40.0, &[head]), nested.clone(), claim(0, 0, 40.0, &[tail])]),
            expected
        );
        let copies = [claim(0, 0, 40.0, &[head]), nested, claim(0, 0, 40.0, &[[120, 0, 50]])];
        assert_eq!(spans(copies).len(), 3);
    }
}
