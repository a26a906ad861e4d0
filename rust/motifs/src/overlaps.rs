//! Settles which domains of a sequence are reported, when several claim the same residues.
//!
//! A domain claims the residues that it aligns, and not those of a long insertion, so a domain
//! that is nested in another is no rival of its host. A strong host's alignment often strays through
//! the nested domain all the same, and gives up those residues if it makes far less of them.

use std::ops::Range;

use crate::domains::Run;

/// An insertion of this many residues may hold another domain.
const LONG_INSERTION: u32 = 20;

/// A domain gives way if better rivals claim this share of its residues. Otherwise it is trimmed.
const LOST_SHARE: f32 = 0.35;

/// A domain takes residues from a better rival if it scores this many times the rival's bits on
/// them, and these bits more. Less would let a relative split the domain that it resembles.
const STRAY_FACTOR: f32 = 2.0;
const STRAY_BITS: f32 = 6.0;

/// The two parts of a host may repeat this many of each other's columns, by overshooting.
const REPEATED_COLUMNS: u32 = 15;

/// A domain. One below its cut-off stands only as a part of a host whose parts reach it together.
#[derive(Debug, Clone)]
pub struct Claim {
    pub profile: u32,
    /// Only the domains of one group are rivals.
    pub group: u32,
    pub bits: f32,
    pub cutoff: f32,
    pub runs: Vec<Run>,
    /// The numbers that the caller gave the domains of which this one consists.
    pub parts: Vec<usize>,
}

impl Claim {
    fn is_weak(&self) -> bool {
        self.bits < self.cutoff
    }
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

/// The claims on one sequence that stand, in the order of their starts. `bits` scores some runs of
/// an alignment to a profile.
pub fn resolve(mut claims: Vec<Claim>, bits: impl Fn(u32, &[Run]) -> f32) -> Vec<Claim> {
    claims.sort_by(|a, b| a.group.cmp(&b.group).then(b.bits.total_cmp(&a.bits)));
    for rivals in claims.chunk_by_mut(|a, b| a.group == b.group) {
        for weaker in 1..rivals.len() {
            let (better, rest) = rivals.split_at_mut(weaker);
            for better in better {
                withdraw_from(&rest[0], better, &bits);
                withdraw_from(better, &mut rest[0], &bits);
            }
        }
    }
    claims.sort_by_key(|claim| (claim.group, claim.is_weak()));
    let length = claims.iter().map(|claim| positions(&claim.runs).end).max().unwrap_or(0);
    // For each residue, the group of the latest claim that has kept it.
    let mut taken = vec![None; length as usize];
    claims.retain_mut(|claim| {
        let is_taken = |position: u32| taken[position as usize] == Some(claim.group);
        let residues = || stretches(&claim.runs).flatten();
        let lost = residues().filter(|&at| is_taken(at)).count() as f32;
        if lost >= LOST_SHARE * residues().count() as f32 {
            return false;
        }
        let mut free = residues().filter(|&at| !is_taken(at));
        let first = free.next().unwrap_or(0);
        claim.runs = trimmed(&claim.runs, first..free.last().unwrap_or(first) + 1);
        stretches(&claim.runs).flatten().for_each(|at| taken[at as usize] = Some(claim.group));
        !claim.runs.is_empty()
    });
    claims.sort_by_key(|claim| (claim.runs[0].position, claim.profile));
    join_hosts(claims).into_iter().filter(|claim| !claim.is_weak()).collect()
}

/// Takes a host's alignment out of another domain, if it has only strayed there.
fn withdraw_from(nested: &Claim, host: &mut Claim, bits: impl Fn(u32, &[Run]) -> f32) {
    let (own, taken) = (positions(&host.runs), positions(&nested.runs));
    let shared = own.start.max(taken.start)..own.end.min(taken.end);
    if shared.is_empty() || nested.is_weak() {
        return;
    }
    let [strayed, earned] =
        [&*host, nested].map(|claim| bits(claim.profile, &trimmed(&claim.runs, shared.clone())));
    if earned < STRAY_FACTOR * strayed.max(0.0) + STRAY_BITS {
        return;
    }
    // What lies beyond the nested may have strayed too.
    let sides = [0..taken.start, taken.end..u32::MAX].map(|side| trimmed(&host.runs, side));
    let kept = sides.into_iter().filter(|side| bits(host.profile, side) >= STRAY_BITS);
    let runs: Vec<Run> = kept.flatten().collect();
    if !runs.is_empty() {
        host.runs = runs;
        // What is left of a mere relative of the nested must not stand on the score of the whole.
        if shared.len() as f32 >= LOST_SHARE * own.len() as f32 {
            host.cutoff += strayed.max(0.0);
        }
    }
}

fn trimmed(runs: &[Run], kept: Range<u32>) -> Vec<Run> {
    let cut = |run: &Run| {
        let position = run.position.max(kept.start);
        let end = (run.position + run.length).min(kept.end);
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
            let before = columns(&joined[host].runs);
            let after = columns(&claim.runs);
            let gap = positions(&joined[host].runs).end..claim.runs[0].position;
            let middle =
                |claim: &Claim| positions(&claim.runs).start.midpoint(positions(&claim.runs).end);
            let repeated = REPEATED_COLUMNS.min(before.len().min(after.len()) as u32 / 2);
            before.end <= after.start + repeated
                && joined[host + 1..]
                    .iter()
                    .any(|nested| !nested.is_weak() && gap.contains(&middle(nested)))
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
        Claim { profile, group, bits, cutoff: 20.0, runs: runs.collect(), parts: vec![] }
    }

    /// Every residue scores a bit, but none does for profile 9 from position 50 to 120.
    fn spans<const N: usize>(claims: [Claim; N]) -> Vec<(u32, Range<u32>)> {
        let bits = |profile, runs: &[Run]| {
            let residues = runs.iter().flat_map(|run| run.position..run.position + run.length);
            residues.filter(|at| profile != 9 || !(50..120).contains(at)).count() as f32
        };
        let kept = resolve(claims.into(), bits);
        kept.iter().map(|claim| (claim.profile, positions(&claim.runs))).collect()
    }

    #[test]
    fn a_host_that_strays_into_a_nested_domain_gives_way() {
        let nested = claim(1, 0, 50.0, &[[50, 0, 70]]);
        let expected = [(9, 0..170), (1, 50..120)];
        assert_eq!(spans([claim(9, 0, 90.0, &[[0, 0, 170]]), nested.clone()]), expected);
        let head = claim(9, 0, 60.0, &[[0, 0, 80]]);
        let tail = claim(9, 0, 70.0, &[[45, 0, 125]]);
        assert_eq!(spans([head, tail, nested.clone()]), expected);
        let head = claim(9, 0, 30.0, &[[0, 0, 50]]);
        let tail = claim(9, 0, 30.0, &[[60, 0, 110]]);
        assert_eq!(spans([head, tail, nested]), expected);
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
    fn weak_domains_count_only_as_the_parts_of_a_host() {
        let head = claim(0, 0, 12.0, &[[0, 0, 20]]);
        let tail = claim(0, 0, 9.0, &[[90, 20, 20]]);
        let nested = |bits| claim(1, 0, bits, &[[20, 0, 70]]);
        assert_eq!(spans([head.clone(), nested(50.0), tail.clone()]), [(0, 0..110), (1, 20..90)]);
        assert_eq!(spans([head.clone(), nested(50.0)]), [(1, 20..90)]);
        assert_eq!(spans([head, nested(15.0), tail]), []);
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
