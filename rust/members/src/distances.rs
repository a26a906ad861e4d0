//! How the members lie among themselves: which are near copies, and how far each is from its class.

use motifier_patterns::{Alphabet, Ragged};
use motifier_runtime::{Job, Result};

use crate::search::{Searcher, Target};
use crate::{Likeness, Members};

/// The most near copies that one search links. Those that it misses are linked through others.
const LINKS: usize = 4;

/// One in this many words is enough to find a close member. More saves time, and misses some.
const THINNING: usize = 3;

/// The members aligned in search of the nearest.
const TRIED: usize = 3;

/// An alignment of fewer bits does not show that two members are related.
const RELATED_BITS: f32 = 30.0;

/// The most residues, of the shorter of two sequences, in which near copies differ.
///
/// For proteins it is UniRef90's tenth. For nucleotides it falls from 5% of a short sequence to 1%
/// of a marker gene, since 3% of such a gene already makes another species or genus.
pub fn tolerance(alphabet: Alphabet, length: usize) -> usize {
    match alphabet {
        Alphabet::Protein => length / 10,
        Alphabet::Dna => 15.clamp(length / 100, length / 20),
    }
}

/// For each member, the first of its cluster of near copies, by single linkage.
///
/// Each cluster that has grown searches again, for members outside it (Borůvka, 1926), so that a
/// thousand near copies take a few alignments each and not a thousand.
pub fn clusters(members: &Members, job: &Job) -> Result<Vec<u32>> {
    let mut firsts: Vec<u32> = (0..members.len() as u32).collect();
    let mut searching = firsts.clone();
    while !searching.is_empty() {
        job.begin("Finding near copies", searching.len());
        let searcher = || Searcher::new(members, true).thinned(THINNING);
        let links = Ragged::build(searching.len(), job, searcher, |searcher, index, links| {
            let own = searching[index];
            let residues = members.residues(searching[index]);
            let voted = searcher.vote(residues, |other| firsts[other as usize] != own);
            let near = voted.into_iter().take(LINKS).take_while(|&target| {
                let length = residues.len().min(members.residues(target.member).len());
                let least = length - tolerance(members.alphabet, length);
                searcher.align(target).is_some_and(|pair| pair.likeness.matches as usize >= least)
            });
            links.extend(near.map(|target| target.member));
            Ok(())
        })?;

        let mut grown = Vec::new();
        for (&own, links) in searching.iter().zip(links.iter()) {
            for &other in links {
                let [a, b] = [own, other].map(|member| first_of(&mut firsts, member));
                firsts[a.max(b) as usize] = a.min(b);
                grown.push(own);
            }
        }
        for member in 0..firsts.len() {
            firsts[member] = firsts[firsts[member] as usize];
        }
        searching = grown.into_iter().map(|member| firsts[member as usize]).collect();
        searching.sort_unstable();
        searching.dedup();
    }
    Ok(firsts)
}

fn first_of(firsts: &mut [u32], mut member: u32) -> u32 {
    while firsts[member as usize] != member {
        firsts[member as usize] = firsts[firsts[member as usize] as usize];
        member = firsts[member as usize];
    }
    member
}

/// For each query, the most votes that a sample of its words gives any member.
pub fn sampled_votes(members: &Members, queries: &[&[u8]], job: &Job) -> Result<Ragged<u32>> {
    let searcher = || Searcher::new(members, false).thinned(THINNING);
    Ragged::build(queries.len(), job, searcher, |searcher, index, votes| {
        let voted = searcher.vote(queries[index], |_| true);
        votes.push(voted.first().map_or(0, |&target| searcher.votes(target)));
        Ok(())
    })
}

/// For each `chosen` member, its identity to the nearest other that shares a class with it, and to
/// the nearest such outside its cluster. It is 0 where none is found.
pub fn nearest_identities(
    members: &Members,
    clusters: &[u32],
    chosen: &[u32],
    job: &Job,
) -> Result<Ragged<f32>> {
    job.begin("Measuring classes", chosen.len());
    // Fellows of a class of proteins may share few words.
    let thinning = if members.alphabet == Alphabet::Dna { THINNING } else { 1 };
    let searcher = || Searcher::new(members, true).thinned(thinning);
    Ragged::build(chosen.len(), job, searcher, |searcher, index, identities| {
        let own = chosen[index];
        let is_fellow =
            |other| members.labels(other).iter().any(|c| members.labels(own).contains(c));
        let is_outside = |other: u32| clusters[other as usize] != clusters[own as usize];
        let fellows =
            searcher.vote(members.residues(own), |other| other != own && is_fellow(other));
        let any = nearest(searcher, fellows);
        let outside = any.and_then(|(member, _)| {
            if is_outside(member) {
                return any;
            }
            let others = searcher.ranked(|other| is_outside(other) && is_fellow(other));
            nearest(searcher, others)
        });
        identities.extend(
            [any, outside].map(|found| found.map_or(0.0, |(_, likeness)| likeness.identity)),
        );
        Ok(())
    })
}

/// The nearest of the first few members that a query has `voted` for, if it is related.
fn nearest(searcher: &mut Searcher, voted: Vec<Target>) -> Option<(u32, Likeness)> {
    let aligned = |target: Target| Some((target.member, searcher.align(target)?.likeness));
    let pairs = voted.into_iter().take(TRIED).filter_map(aligned);
    let best = pairs.max_by(|a, b| a.1.bits.total_cmp(&b.1.bits));
    best.filter(|(_, likeness)| likeness.bits >= RELATED_BITS)
}
